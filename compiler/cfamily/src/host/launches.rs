//! For each kernel, a function that packs its arguments as its interface says and starts it.

use slang_ir::{Id, KernelDeclaration, KernelId, SlotKind};
use slang_printing::writer::{Writer, emit};

use crate::expr::{Expr, list};
use crate::names::Names;
use crate::printer::Printer;

impl Printer<'_> {
    pub(super) fn launch_stub(&mut self, id: KernelId, kernel: &KernelDeclaration, out: &mut Writer) {
        let interface = &kernel.interface;
        let (mut names, mut values) = (Names::inner(), Vec::new());
        let mut signature = String::from("const char* where, slang::Device device_, Array<uint, 3> grid_");
        for parameter in &interface.parameters {
            let name = names.apart_from(&parameter.name, &self.type_scope, &mut self.macros);
            signature += &format!(", {} {name}", self.parameter_type(parameter.ty));
            values.push(Expr::atom(name));
        }
        out.open(&format!("static void {}({signature})", self.launches[id]));
        emit!(out, "slang::Bytes<{}, 16> data_{{}};", interface.data_size);
        let mut buffers = Vec::new();
        for slot in &interface.slots {
            let whole =
                (values[slot.parameter as usize].clone(), interface.parameters[slot.parameter as usize].ty);
            let (value, _) = slot.path.iter().fold(whole, |(value, ty), &index| {
                (value.member(&self.member_suffix(ty, index)), self.module.types.member(ty, index))
            });
            match slot.kind {
                SlotKind::Buffer { .. } => buffers.push(value.member(".raw()")),
                SlotKind::Data { offset, layout } => {
                    out.lines(&self.pack(layout, &format!("data_.bytes + {offset}"), &value));
                }
            }
        }
        let (kernel, size, buffers) = (id.index(), interface.data_size, list(buffers));
        emit!(out, "device_.launch(program(), {kernel}, grid_, data_.bytes, {size}, {{{buffers}}}, where);");
        out.close_item();
    }
}
