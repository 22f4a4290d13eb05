//! Calls of Slang functions.

use slang_ir::{Arg, FuncId, Inst, Place, Root};

use super::Body;
use super::places::Purpose;
use crate::expr::Expr;

/// The hidden parameter by which a function of the library knows where the user's code called it.
pub(crate) const CALL_SITE: &str = "where";

impl Body<'_, '_> {
    pub(super) fn call(&mut self, inst: &Inst, callee: FuncId, args: &[Arg]) {
        let effects = self.printer.effects.functions[callee].clone();
        if effects.uses_globals || effects.is_unsafe || effects.writes.contains(&true) {
            self.flush();
        }
        let hidden = self.printer.hidden.get(&callee).into_iter().flatten();
        let pass = |name: &str| Expr::atom(if name == CALL_SITE { self.location() } else { name.into() });
        let mut arguments: Vec<_> = hidden.map(|hidden| pass(&hidden.name)).collect();
        for (arg, &is_written) in args.iter().zip(&effects.writes) {
            arguments.push(match arg {
                Arg::Value(value) => self.take(*value),
                Arg::Reference(place) => {
                    let is_shared = self.printer.effects.is_shared(place, callee, args);
                    self.reference(
                        place,
                        is_shared
                            || matches!(place.root, Root::Buffer(_) | Root::Address(..) | Root::Item { .. }),
                        is_written,
                    )
                }
            });
        }
        let mut call = Expr::call(&self.printer.functions[callee], &arguments);
        if effects.guarded {
            let bytes = effects.stack_bytes.min(u32::MAX.into());
            call = Expr::atom(format!("(slang::StackRoom({bytes}u, {}), {call})", self.location()));
        }
        self.evaluate(inst, &call);
    }

    fn reference(&mut self, place: &Place, is_copied: bool, is_written: bool) -> Expr {
        let located = self.locate(place, Purpose::Read);
        let value = self.read(&located);
        if !is_copied {
            return value;
        }
        let ty = self.printer.memory_type(self.printer.module.place_type(self.function, place));
        let copy = self.fresh("copy");
        self.statement(&format!("const {ty} {copy} = {value};"));
        if !is_written {
            return Expr::atom(copy);
        }
        let (located, changed) = (self.locate(place, Purpose::Write), Expr::atom(self.fresh("changed")));
        let write = self.write(&located, &changed);
        Expr::atom(format!("slang::copy_in_and_out({copy}, [&](const {ty}& {changed}) {{ {write} }}).get()"))
    }

    /// Where a fault of the current instruction is reported.
    pub(super) fn location(&self) -> String {
        if self.function.builtin { CALL_SITE.into() } else { self.printer.location(self.span) }
    }
}
