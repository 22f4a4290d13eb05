//! Reads system values once, at the start of each kernel.
//!
//! Precondition:  lowered kernels.
//! Postcondition: only kernel functions have `System`, at most once for each value, and never for
//!                `GroupSize`. Other functions read a `static` that the kernel has set.

use indexmap::IndexMap;
use slang_diagnostics::{Code, Diagnostic, Span};
use slang_ir::{
    Builder, Global, Id, Op, Place, Prim, Root, Space, SystemValue, TypeId, ValueId, WaveOp, walk,
};
use slang_passes::reached_from;
use slang_passes::rewrite::{expand, rebuild};

use super::Dialect;
use crate::shader::Shader;

pub(super) fn run(shader: &mut Shader, dialect: Dialect) -> Result<(), Diagnostic> {
    let module = &mut shader.module;
    let mut uses = vec![IndexMap::new(); module.functions.len()];
    for (id, function) in module.functions.iter() {
        walk(&function.body, &mut |inst| {
            if let (Op::System(value), Some(result)) = (&inst.op, inst.result) {
                uses[id.index()].entry(*value).or_insert((function.type_of(result), inst.span));
            }
        });
    }

    let mut statics = IndexMap::new();
    for id in module.functions.ids().filter(|id| !uses[id.index()].is_empty()) {
        if module.kernels.values().any(|kernel| kernel.function == id) {
            continue;
        }
        for (&value, &(ty, _)) in &uses[id.index()] {
            statics.entry(value).or_insert_with(|| {
                let global = Global::new(format!("{value:?}"), Span::NONE, ty, Space::Private);
                Place::new(Root::Global(module.globals.push(global)))
            });
        }
        expand(module, id, |builder, inst| {
            let Op::System(value) = inst.op else {
                builder.append(inst);
                return None;
            };
            Some(builder.load(statics[&value].clone()))
        });
    }

    for id in module.kernels.ids() {
        let (function, size) = (module.kernels[id].function, module.kernels[id].group_size.unwrap_or([1; 3]));
        let mut needed = uses[function.index()].clone();
        if !statics.is_empty() {
            needed
                .extend(reached_from(module, [function].into_iter()).iter().flat_map(|id| &uses[id.index()]));
        }
        if let Some(&(_, span)) = needed
            .get(&SystemValue::GroupSize)
            .filter(|_| module.kernels[id].signature.group_size_ids != [None; 3])
        {
            let error = Diagnostic::error(
                Code::Unsupported,
                "the size of this group is known only when a pipeline is made",
            );
            return Err(error.at(span).help("read the specialization constant itself"));
        }
        let (mut start, mut values) = (Vec::new(), IndexMap::new());
        rebuild(module, function, |builder, body| {
            start = builder.nested(|builder| {
                for (value, (ty, span)) in needed {
                    builder.span = span;
                    let read = read(builder, value, ty, size, dialect);
                    values.insert(value, read);
                    statics.get(&value).into_iter().for_each(|place| builder.store(place.clone(), read));
                }
            });
            builder.block = body;
        });
        expand(module, function, |builder, inst| {
            let Op::System(value) = inst.op else {
                builder.append(inst);
                return None;
            };
            Some(values[&value])
        });
        module.functions[function].body.splice(..0, start);
    }
    Ok(())
}

fn read(builder: &mut Builder, value: SystemValue, ty: TypeId, size: [u32; 3], dialect: Dialect) -> ValueId {
    match value {
        SystemValue::GroupSize => {
            let size = size.map(|threads| builder.u32(threads));
            builder.vector(&size)
        }
        // naga gives the lane only to groups of one dimension. Here every lane is still active.
        SystemValue::WaveLaneIndex if dialect == Dialect::Naga && size[1..] != [1, 1] => {
            let one = builder.u32(1);
            builder.value(Op::Wave(WaveOp::Prefix(Prim::Add), [one][..].into()), ty)
        }
        _ => builder.value(Op::System(value), ty),
    }
}
