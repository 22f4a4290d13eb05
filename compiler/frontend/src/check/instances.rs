//! The instances of generic functions that the caller asks for by name.

use slang_diagnostics::{Code, Diagnostic};
use slang_syntax::ast::{self, DeclKind};

use super::Checker;
use super::expressions::Meaning;
use crate::defs::DefId;
use crate::ty::Item;

impl<'a> Checker<'a> {
    /// The function that `written`, such as `sum<float, 64>`, names as seen from `scope`. A fault is reported.
    pub fn function_instance(&mut self, scope: DefId, written: &ast::Expr<'a>) -> Option<Item<'a>> {
        self.within(scope, |checker| {
            let overloads = match checker.meaning(written) {
                Meaning::Overloads(overloads) => Some(overloads),
                Meaning::Value(value) if value.ty.has_error => return None,
                _ => None,
            };
            let mut refusal =
                Diagnostic::error(Code::WrongKindOfName, "expected a function, such as `sum<float>`");
            let mut found = Vec::new();
            for candidate in overloads.iter().flat_map(|overloads| overloads.candidates) {
                let (def, given) = (candidate.item.def, overloads?.generics.unwrap_or_default());
                let is_free = matches!(checker.defs.parent(def).kind(), DeclKind::Namespace(_));
                if is_free && checker.defs[def].has_body() && !checker.defs.is_library(def) {
                    let args = checker.all_generic_args(candidate.item, given);
                    let args = args.map_err(|message| Diagnostic::error(Code::GenericArguments, message));
                    match args.and_then(|args| checker.entry_instance(def, &args)) {
                        Ok(item) => found.push(item),
                        Err(error) => refusal = error,
                    }
                }
            }
            match found[..] {
                [only] => return Some(only),
                [] => {}
                _ => {
                    refusal = Diagnostic::error(Code::AmbiguousName, "several overloads take these arguments")
                }
            }
            checker.report(refusal.primary(written.span, ""));
            None
        })
    }
}
