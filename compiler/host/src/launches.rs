//! For each kernel, a function that packs its arguments as its interface says and starts it.

use slang_ir::{Id, KernelDeclaration, KernelId, SlotKind};

use crate::Printer;
use crate::expr::Expr;
use crate::names::Names;
use crate::types::to_member;
use crate::writer::{Writer, emit};

impl Printer<'_> {
    pub fn launch_stub(&mut self, id: KernelId, kernel: &KernelDeclaration, out: &mut Writer) {
        let interface = &kernel.interface;
        let mut names = Names::new(&["device", "grid", "data", "program"]);
        let mut signature = vec!["device: rt::Device".to_owned(), "grid: [u32; 3]".to_owned()];
        let mut values = Vec::new();
        for parameter in &interface.parameters {
            let name = names.snake(&parameter.name);
            signature.push(format!("{name}: {}", self.types.parameter_name(parameter.ty)));
            values.push(if self.types.is_borrowed(parameter.ty) {
                Expr::pointer(name)
            } else {
                Expr::place(name)
            });
        }
        out.open(&format!("fn {}({}) -> rt::Result<()>", self.launches[id], signature.join(", ")));
        emit!(out, "let data = &mut [0u8; {}];", interface.data_size);
        let mut buffers = Vec::new();
        for slot in &interface.slots {
            let mut value = values[slot.parameter as usize].clone();
            let mut ty = interface.parameters[slot.parameter as usize].ty;
            for &index in &slot.path {
                value = value.member(&self.types.member_suffix(ty, index));
                ty = self.module.types.member(ty, index);
            }
            match slot.kind {
                SlotKind::Buffer { .. } => buffers.push(format!("{}.bind()", value.receiver())),
                SlotKind::Data { offset, layout } => {
                    let value = if slot.path.is_empty() { to_member(ty, value.text()) } else { value.text() };
                    out.lines(&self.types.pack(layout, "data", &offset.to_string(), &value));
                }
            }
        }
        emit!(out, "device.launch(program(), {}, grid, data, &[{}])", id.index(), buffers.join(", "));
        out.close_item();
    }
}
