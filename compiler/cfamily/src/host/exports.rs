//! The way into host code: the functions that a C++ application calls.

use slang_ir::ExportKind;
use slang_printing::writer::{Writer, emit};

use super::Api;
use crate::expr::list;
use crate::names::Names;
use crate::printer::Printer;

impl Printer<'_> {
    /// Declares an export and opens its definition. It gives the names of the parameters.
    pub(super) fn open_export(&mut self, position: usize, api: &mut Api, out: &mut Writer) -> Vec<String> {
        let export = &self.module.exports[position];
        let function = &self.module.functions[export.function];
        let result = self.type_name(function.result);
        if let Some(name) = &function.cpp_name {
            let (arguments, parameters) = self.cpp_parameters(export.function);
            out.open(&format!("extern \"C\" {result} {name}({parameters})"));
            return arguments;
        }
        let (arguments, parameters) = self.parameters(export.function, &mut Names::inner());
        let head = format!("{result} {}({})", api.exports[position], list(parameters));
        api.declarations.lines(match export.kind {
            ExportKind::Dispatch => "// Launches the kernel over a grid of threads, and does not wait.",
            _ => "// Runs host code, and waits for its launches.",
        });
        emit!(api.declarations, "{head};\n");
        out.open(&head);
        arguments
    }

    pub(super) fn export(&mut self, position: usize, api: &mut Api, out: &mut Writer) {
        let arguments = self.open_export(position, api, out);
        let (id, kind) = (self.module.exports[position].function, self.module.exports[position].kind);
        if let Some(needed) = self.effects.entry_reserve(self.module, id) {
            emit!(
                out,
                "const slang::StackRoom room_({needed}u, {});",
                self.location(self.module.functions[id].span)
            );
        }
        let call = format!("code::{}({})", self.functions[id], list(arguments));
        // Code that cannot fault neither launches nor prints.
        if kind != ExportKind::Dispatch && self.effects.functions[id].faults {
            emit!(out, "return slang::finish([&] {{ return {call}; }});");
        } else {
            emit!(out, "return {call};");
        }
        out.close_item();
    }

    pub(super) fn setters(&mut self, api: &mut Api, out: &mut Writer) {
        for (id, name) in &api.setters {
            let head = format!("void {name}({} value_)", self.parameter_type(self.module.globals[*id].ty));
            emit!(api.declarations, "// Sets a shader parameter for this thread's launches.\n{head};\n");
            out.module(&head, &format!("code::{} = value_;", self.globals[*id]));
        }
    }
}
