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
                    match checker.instance_with(def, given) {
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

    fn instance_with(
        &mut self,
        def: DefId,
        given: &[super::generics::GenericArg<'a>],
    ) -> Result<Item<'a>, Diagnostic> {
        let wrong = |message| Diagnostic::error(Code::GenericArguments, message);
        let mut args = Vec::new();
        for (&param, arg) in
            self.defs[def].own_generics().iter().zip(self.match_generic_args(def, given).map_err(wrong)?)
        {
            let arg = arg.or_else(|| self.default_generic_argument(param, &args));
            let (owner, name) = (self.defs[def].name(), self.defs[param].name());
            args.push(arg.ok_or_else(|| wrong(format!("`{owner}` needs an argument for `{name}`")))?);
        }
        self.entry_instance(def, &args)
    }
}
