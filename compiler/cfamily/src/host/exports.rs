//! The way into host code: the functions that a C++ application calls.

use slang_ir::{Export, ExportKind, GlobalId};
use slang_printing::writer::{Writer, emit};

use crate::expr::list;
use crate::names::Names;
use crate::printer::Printer;

impl Printer<'_> {
    pub(super) fn export(
        &mut self,
        export: &Export,
        name: &str,
        declarations: &mut Writer,
        out: &mut Writer,
    ) {
        let (id, function) = (export.function, &self.module.functions[export.function]);
        let (arguments, parameters) = self.parameters(id, &mut Names::inner());
        let head = format!("{} {name}({})", self.type_name(function.result), list(parameters));
        declarations.lines(match export.kind {
            ExportKind::Dispatch => "// Launches the kernel over a grid of threads, and does not wait.",
            _ => "// Runs host code, and waits for its launches.",
        });
        emit!(declarations, "{head};\n");

        out.open(&head);
        if let Some(needed) = self.effects.entry_reserve(self.module, id) {
            emit!(out, "const slang::StackRoom room_({needed}u, {});", self.location(function.span));
        }
        let call = format!("code::{}({})", self.functions[id], list(arguments));
        // Code that cannot fault neither launches nor prints.
        if export.kind != ExportKind::Dispatch && self.effects.functions[id].faults {
            emit!(out, "return slang::finish([&] {{ return {call}; }});");
        } else {
            emit!(out, "return {call};");
        }
        out.close_item();
    }

    pub(super) fn setter(&mut self, id: GlobalId, name: &str, declarations: &mut Writer, out: &mut Writer) {
        let head = format!("void {name}({} value_)", self.parameter_type(self.module.globals[id].ty));
        emit!(declarations, "// Sets a shader parameter for this thread's launches.\n{head};\n");
        out.module(&head, &format!("code::{} = value_;", self.globals[id]));
    }
}
