//! The way into host code: what an export needs before and after its function runs.

use slang_ir::{Export, ExportKind};

use crate::Printer;
use crate::function::{APPLICATION, hidden_arguments};
use crate::names::Names;
use crate::writer::{Writer, emit};

impl Printer<'_> {
    pub fn export(&mut self, export: &Export, name: &str, out: &mut Writer) {
        let function = &self.module.functions[export.function];
        let effects = self.effects.functions[export.function].clone();
        let (mut arguments, mut parameters) = self.parameters(export.function, &mut Names::default());
        parameters.splice(..0, effects.uses_application.then(|| APPLICATION.to_owned()));
        let result = self.types.name(function.result);
        out.open(&format!("pub fn {name}({}) -> rt::Result<{result}>", parameters.join(", ")));

        if let Some(needed) = self.effects.entry_reserve(self.module, export.function) {
            out.lines("let stack = rt::Stack::current();");
            emit!(out, "stack.reserve({needed}){}?;", self.location(function.span));
        }
        arguments.splice(..0, hidden_arguments(&effects));
        let mut call = format!("{}({})", self.functions[export.function], arguments.join(", "));
        if effects.uses_globals {
            call = self.with_globals("", &call);
        }
        if !effects.faults {
            call = format!("Ok({call})");
        }
        // A dispatch stub only starts its kernel. Code that cannot fault neither launches nor prints.
        if export.kind != ExportKind::Dispatch && effects.faults {
            call = format!("rt::finish({call})");
        }
        out.lines(&call);
        out.close_item();
    }
}
