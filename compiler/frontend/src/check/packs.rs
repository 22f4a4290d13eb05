//! Packs and tuples: `expand`, `each`, and the parts of a pack.

use slang_diagnostics::{Code, Span};
use slang_syntax::ast;

use super::Checker;
use super::expressions::Meaning;
use crate::tree::{Expr, ExprKind};
use crate::ty::{Head, PackPart, Ty};

pub(super) fn part_named(name: &str) -> Option<PackPart> {
    Some(match name {
        "__first" => PackPart::First,
        "__last" => PackPart::Last,
        "__trimFirst" => PackPart::AllButFirst,
        "__trimLast" => PackPart::AllButLast,
        _ => return None,
    })
}

impl<'a> Checker<'a> {
    /// A pack of types or of values, where a tuple stands for its elements. `None` is reported.
    fn pack(&mut self, syntax: &ast::Expr<'a>) -> Option<(Ty<'a>, Option<Expr<'a>>)> {
        let (ty, value) = match self.meaning(syntax) {
            Meaning::Value(value) => (value.ty, Some(value)),
            other => (self.meaning_as_type(other, syntax.span), None),
        };
        if let Some(&[pack]) = self.as_library_type(ty, "Tuple") {
            return Some((
                pack,
                value.map(|tuple| self.wrap(tuple, pack, |tuple| ExprKind::Field(tuple, 0))),
            ));
        }
        let is_pack = ty.is_open_pack() || ty.head == Head::Pack;
        if !is_pack && !ty.has_error {
            self.error(
                Code::TypeMismatch,
                syntax.span,
                format!("expected a pack, found `{}`", self.show(ty)),
            );
        }
        is_pack.then_some((ty, value))
    }

    pub(super) fn each(&mut self, operand: &ast::Expr<'a>, span: Span) -> Meaning<'a> {
        let Some((ty, value)) = self.pack(operand) else { return Meaning::Value(Expr::error(span)) };
        let (Head::Expand, &[element, over]) = ty.parts() else {
            return Meaning::Value(
                self.unsupported(span, "`each` of this pack anywhere but straight after `expand`"),
            );
        };
        match &mut self.scope.expansion {
            Some(expansion) => *expansion = Some(over),
            None if self.scope.in_header => {}
            None => {
                return Meaning::Value(self.error(
                    Code::TypeMismatch,
                    span,
                    "`each` must stand inside `expand`",
                ));
            }
        }
        let Some(pack) = value else { return Meaning::Type(element) };
        let each = match pack.kind {
            ExprKind::Const(values) => Expr { kind: ExprKind::Const(values.args[0]), ty: element, span },
            _ => self.wrap(pack, element, ExprKind::Each),
        };
        Meaning::Value(each)
    }

    pub(super) fn expand(&mut self, pattern: &ast::Expr<'a>, span: Span) -> Meaning<'a> {
        if let ast::ExprKind::Prefix("each", whole) = pattern.kind {
            return match self.pack(whole) {
                Some((ty, value)) => value.map_or(Meaning::Type(ty), Meaning::Value),
                None => Meaning::Value(Expr::error(span)),
            };
        }
        let outer = self.scope.expansion.replace(None);
        let meaning = self.meaning(pattern);
        let over = std::mem::replace(&mut self.scope.expansion, outer).flatten();
        match (meaning, over) {
            (Meaning::Value(Expr { ty, .. }) | Meaning::Type(ty), _) if ty.has_error => meaning,
            (Meaning::Type(element), Some(over)) => Meaning::Type(self.make(Head::Expand, &[element, over])),
            (Meaning::Value(_), Some(over)) => {
                let element = self.meaning_as_value(meaning, span);
                let ty = self.make(Head::Expand, &[element.ty, over]);
                Meaning::Value(self.wrap(element, ty, |element| ExprKind::Expand(element, over)))
            }
            _ => Meaning::Value(self.error(Code::TypeMismatch, span, "`expand` needs an `each` inside it")),
        }
    }

    /// `__first(pack)` and its kin.
    pub(super) fn pack_part(&mut self, name: &str, operand: &ast::Expr<'a>, span: Span) -> Meaning<'a> {
        let Some((part, (pack, value))) = part_named(name).zip(self.pack(operand)) else {
            return Meaning::Value(Expr::error(span));
        };
        if pack.known_elements().is_some_and(|elements| part.range(elements.len()).is_none()) {
            return Meaning::Value(self.error(Code::OutOfRange, span, "this pack is empty"));
        }
        let ty = match pack.parts() {
            (Head::Expand, &[element, _]) if part.is_element() && !element.is_generic => element,
            _ => self.make(Head::Part(part), &[pack]),
        };
        let Some(value) = value else { return Meaning::Type(ty) };
        let kind = match value.kind {
            ExprKind::Const(values) => ExprKind::Const(self.make(Head::Part(part), &[values])),
            _ => ExprKind::Part(part, self.alloc(value)),
        };
        Meaning::Value(Expr { kind, ty, span })
    }

    /// `__packBranch(pack, IfEmpty, Otherwise)`
    pub(super) fn pack_branch(&mut self, [pack, empty, other]: &[ast::Expr<'a>; 3]) -> Ty<'a> {
        let pack = match self.pack(pack) {
            Some((_, Some(Expr { kind: ExprKind::Const(values), .. }))) => values,
            other => other.map_or(Ty::ERROR, |(ty, _)| ty),
        };
        let args = [pack, self.type_expression(empty), self.type_expression(other)];
        self.make(Head::PackBranch, &args)
    }

    /// `(a, b)`
    pub(super) fn tuple(&mut self, elements: &[ast::Expr<'a>], span: Span) -> Expr<'a> {
        let elements = self.values(elements);
        if elements.iter().any(super::calls::has_error) {
            Expr::error(span)
        } else {
            self.call_library("makeTuple", &elements, span)
        }
    }
}
