//! The call whose arguments are being written.

use slang_diagnostics::Span;
use slang_syntax::ast;

use super::{Analysis, Notes, Target};
use crate::check::Checker;
use crate::check::expressions::Meaning;
use crate::tree::Expr;
use crate::ty::{Item, Ty};

/// What [`Checker::special_call`] takes, which nothing declares.
const SPECIAL: [(&str, &str, &[&str]); 4] = [
    ("void", "__GPU_FOREACH", &["Device device", "uint3 grid", "LAMBDA(uint3 id) { ... }"]),
    ("void", "printf", &["String format", "..."]),
    ("String", "format", &["String format", "..."]),
    ("void", "static_assert", &["bool condition", "String message"]),
];

/// What an editor shows between the parentheses of a call.
pub struct OpenCall {
    /// The functions that the callee may be.
    pub overloads: Vec<Callable>,
    /// How many arguments come before the present one.
    pub argument: usize,
}

/// One overload of an [`OpenCall`].
pub struct Callable {
    /// Such as `float lerp(float a, out int b)`.
    pub label: String,
    /// Each is a part of the label.
    pub params: Vec<String>,
    /// Where it is declared, if anywhere.
    pub declaration: Option<Span>,
}

impl Callable {
    fn new(head: String, params: Vec<String>, declaration: Option<Span>) -> Self {
        Self { label: format!("{head}({})", params.join(", ")), params, declaration }
    }
}

impl Analysis<'_, '_> {
    /// The innermost call that a `;` at the span offset cuts off. The caller has put that there.
    pub fn open_call(&mut self, offset: u32) -> Option<OpenCall> {
        self.take_notes(Notes { cut: Some(offset), ..Notes::default() }, Some(offset)).open_call
    }
}

impl<'a> Checker<'a> {
    /// Looks at the parts of a call that has no `)`. The parser has marked where it ends with one more argument.
    pub(in crate::check) fn unfinished_call(
        &mut self,
        callee: &ast::Expr<'a>,
        args: &[ast::Expr<'a>],
    ) -> Option<Expr<'a>> {
        let cut = self.notes.as_ref()?.cut;
        let (end, args) = args.split_last().filter(|(end, _)| matches!(end.kind, ast::ExprKind::Error))?;
        let meaning = self.meaning(callee);
        if cut == Some(end.span.start) {
            let overloads = self.callables(callee, meaning);
            self.notes.as_mut()?.open_call =
                Some(OpenCall { overloads, argument: args.len().saturating_sub(1) });
        }
        self.values(args);
        Some(Expr::error(callee.span))
    }

    fn callables(&mut self, callee: &ast::Expr<'a>, meaning: Meaning<'a>) -> Vec<Callable> {
        let candidates = match meaning {
            Meaning::Overloads(overloads) => overloads.candidates,
            Meaning::Value(value) if !value.ty.has_error => self
                .methods(value, "operator()", value.span)
                .map_or(&[][..], |overloads| overloads.candidates),
            Meaning::Type(ty) => return self.constructors(ty),
            Meaning::Generic(item) => {
                let item = self.with_own_generics(item);
                let ty = self.type_of_item(item);
                return self.constructors(ty);
            }
            Meaning::Value(_) | Meaning::Namespace(_) => {
                let named = SPECIAL
                    .iter()
                    .filter(|(_, name, _)| matches!(callee.kind, ast::ExprKind::Name(text) if text == *name));
                let special = |&(result, name, params): &(&str, &str, &[&str])| {
                    Callable::new(
                        format!("{result} {name}"),
                        params.iter().map(|&param| param.into()).collect(),
                        None,
                    )
                };
                return named.map(special).collect();
            }
        };
        candidates.iter().map(|candidate| self.callable(candidate.item)).collect()
    }

    fn constructors(&mut self, ty: Ty<'a>) -> Vec<Callable> {
        let mut found: Vec<_> = self.inits(ty).iter().map(|init| self.callable(init.item)).collect();
        if let Some(item) = self.as_struct(ty).filter(|_| found.is_empty()) {
            let mut params = Vec::new();
            for field in self.fields(item.def) {
                let ty = self.instantiate(field.ty, item);
                params.push(format!(
                    "{} {}",
                    self.show(ty),
                    field.def.map_or("base", |def| self.defs[def].name())
                ));
            }
            found.push(Callable::new(self.show(ty), params, self.declaration(Target::Def(item))));
        }
        found
    }

    pub(super) fn callable(&mut self, item: Item<'a>) -> Callable {
        let item = self.with_own_generics(item);
        let result = self.signature(item.def).result;
        let result = self.instantiate(result, item);
        let head = match self.defs[item.def].name() {
            "__init" => self.show(result),
            name if self.defs.is_library(item.def) && self.defs.owner(item.def).is_none() => {
                format!("{} {name}", self.show(result))
            }
            _ => format!("{} {}", self.show(result), self.show_item(item)),
        };
        Callable::new(head, self.show_parameters(item), self.declaration(Target::Def(item)))
    }
}
