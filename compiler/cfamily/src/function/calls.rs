//! Calls of Slang functions.

use slang_ir::{Arg, FuncId, Inst, Place, Root};
use slang_printing::values::PrintsValues;

use super::Body;
use super::places::Purpose;
use crate::expr::Expr;

/// The hidden parameter by which a function of the library knows where the user's code called it.
pub(crate) const CALL_SITE: &str = "where";

impl Body<'_, '_> {
    pub(super) fn call(&mut self, inst: &Inst, callee: FuncId, args: &[Arg]) {
        let effects = self.printer.effects.functions[callee].clone();
        if effects.may_write() {
            self.flush();
        }
        let hidden = self.printer.hidden.get(&callee).into_iter().flatten();
        let pass = |name: &str| Expr::atom(if name == CALL_SITE { self.location() } else { name.into() });
        let mut arguments: Vec<_> = hidden.map(|hidden| pass(&hidden.name)).collect();
        let mut copies = Vec::new();
        for (arg, &is_written) in args.iter().zip(&effects.writes) {
            arguments.push(match arg {
                Arg::Value(value) => self.take(*value),
                Arg::Reference(place) => {
                    let is_variable = matches!(place.root, Root::Local(_) | Root::Param(_) | Root::Global(_));
                    if is_variable && !self.printer.effects.is_shared(place, callee, args) {
                        let located = self.locate(place, Purpose::Read);
                        self.read(&located)
                    } else {
                        self.copy(place, is_written.then_some(&mut copies))
                    }
                }
            });
        }
        // Without the namespace, the types of the arguments could find a function of the prelude's or of `std`.
        let mut call = Expr::call(&format!("code::{}", self.printer.functions[callee]), &arguments);
        if !copies.is_empty() {
            // They are destroyed, and so written back, in the order of the arguments.
            copies.reverse();
            call = Expr::atom(format!("[&] {{\n    {}\n    return {call};\n}}()", copies.join("\n    ")));
        }
        if let Some(bytes) = effects.reserve() {
            call = Expr::atom(format!("(slang::StackRoom({bytes}u, {}), {call})", self.location()));
        }
        self.evaluate(inst, &call);
    }

    /// A copy of a place. If it is to be written back, `copies` gets the declaration that does that.
    fn copy(&mut self, place: &Place, copies: Option<&mut Vec<String>>) -> Expr {
        let located = self.locate(place, Purpose::Read);
        let (value, copy) = (self.read(&located), self.fresh("copy"));
        let ty = self.printer.memory_type(self.printer.module.place_type(self.function, place));
        self.statement(&format!("{ty} {copy} = {value};"));
        if let Some(copies) = copies {
            let located = self.locate(place, Purpose::Write);
            let write = self.write(&located, &Expr::atom(&copy));
            copies.push(format!("const slang::Finally after_{copy}_{{[&] {{ {write} }}}};"));
        }
        Expr::atom(copy)
    }

    /// Where a fault of the current instruction is reported.
    pub(super) fn location(&self) -> String {
        if self.function.builtin { CALL_SITE.into() } else { self.printer.location(self.span) }
    }
}
