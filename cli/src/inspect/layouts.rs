//! Where the fields lie in each struct that a kernel takes.

use slang_compiler::Module;
use slang_compiler::ir::layout::{Layout, Rules};
use slang_compiler::ir::{HostPartition, SlotKind, StructRole, Type};

use crate::table::columns;

pub(super) fn describe(host: &HostPartition) -> String {
    let (module, mut structs) = (host.module(), Vec::new());
    for slot in host.kernels().values().flat_map(|kernel| &kernel.interface.slots) {
        let layout = match slot.kind {
            SlotKind::Data { layout, .. } => layout,
            SlotKind::Buffer { ty, .. } => module.layout_of(ty.element, ty.rules),
        };
        collect(module, layout, &mut structs);
    }
    if !module.boundary.stages.is_empty() {
        for member in module.boundary.data.iter().chain(&module.boundary.parameters) {
            collect(module, module.layout_of(member.ty, Rules::C), &mut structs);
        }
    }
    structs.into_iter().map(|layout| record(module, layout)).collect()
}

fn collect(module: &Module, layout: Layout, structs: &mut Vec<Layout>) {
    match &module.types[layout.ty] {
        Type::Struct(record) if !structs.contains(&layout) => {
            let is_shown = record.role == StructRole::Plain && module.types.is_plain_data(layout.ty);
            structs.extend(is_shown.then_some(layout));
            layout.fields(&module.types).for_each(|(_, field)| collect(module, field, structs));
        }
        Type::Array(..) => collect(module, layout.elements(&module.types).1, structs),
        Type::Buffer(buffer) => collect(module, module.layout_of(buffer.element, buffer.rules), structs),
        _ => {}
    }
}

fn record(module: &Module, layout: Layout) -> String {
    let (types, extent) = (&module.types, layout.extent(&module.types));
    let Type::Struct(record) = &types[layout.ty] else { unreachable!("only structs are collected") };
    let mut rows = vec![["offset", "size", "field", "type"].map(String::from)];
    rows.extend(layout.parts(types).into_iter().map(|part| {
        let (name, ty) = part.field.map_or(("(padding)".into(), String::new()), |field| {
            (field.name.clone(), types.display(field.ty))
        });
        [part.offset.to_string(), part.size.to_string(), name, ty]
    }));
    let rules = if layout.rules == Rules::C { String::new() } else { format!(", as {:?}", layout.rules) };
    format!(
        "  {}: {} bytes, aligned to {}{rules}\n{}\n",
        record.name,
        extent.size,
        extent.align,
        columns(4, &rows)
    )
}
