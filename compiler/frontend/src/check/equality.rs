//! `==` and `!=` on arrays and structs that have no operator of their own.

use slang_diagnostics::Span;
use slang_ir::{Literal, Prim};

use super::Checker;
use crate::tree::{Expr, ExprKind, Loop, Stmt};
use crate::ty::{Head, Ty};

impl<'a> Checker<'a> {
    /// Compares member by member, each with whatever `==` it has here.
    pub(super) fn memberwise_equality(
        &mut self,
        left: Expr<'a>,
        right: Expr<'a>,
        negate: bool,
        span: Span,
    ) -> Option<Expr<'a>> {
        let has_members = left.ty.head == Head::Array
            || self.as_struct(left.ty).is_some_and(|item| !self.defs[item.def].has_attribute("__opaque"));
        let class = [left.ty, right.ty].into_iter().find(|&ty| self.is_class(ty));
        let equal = match negate {
            false if let Some(class) = class => {
                let operands = [self.try_convert(left, class)?.0, self.try_convert(right, class)?.0];
                self.call_library("__isSameObject", &operands, span)
            }
            // A type's own `==` settles its `!=` too.
            true => self.all_equal(left, right, span)?,
            false
                if has_members
                    && self.try_convert(right, left.ty).is_some()
                    && !self.contains_itself(left.ty) =>
            {
                let (right, mut setup) = (self.convert(right, left.ty), Vec::new());
                let (left, right) = (self.remember(left, &mut setup), self.remember(right, &mut setup));
                let equal = if left.ty.head == Head::Array {
                    self.elements_equal(left, right, &mut setup, span)?
                } else {
                    self.fields_equal(left, right, span)?
                };
                self.sequence(&setup, equal)
            }
            false => return None,
        };
        Some(if negate { self.prim(Prim::Not, &[equal], Ty::BOOL, span) } else { Expr { span, ..equal } })
    }

    /// `left == right` as one `bool`, also for vectors and matrices.
    fn all_equal(&mut self, left: Expr<'a>, right: Expr<'a>, span: Span) -> Option<Expr<'a>> {
        let equal = self.try_operator("==", &[left, right], span)?;
        if equal.ty == Ty::BOOL || equal.ty.has_error {
            return Some(equal);
        }
        self.numeric(equal.ty)?;
        Some(self.call_library("all", &[equal], span))
    }

    fn fields_equal(&mut self, left: Expr<'a>, right: Expr<'a>, span: Span) -> Option<Expr<'a>> {
        let mut equal = Expr { kind: ExprKind::Literal(Literal::bool(true)), ty: Ty::BOOL, span };
        for (ty, index) in self.field_types(left.ty)?.into_iter().zip(0..) {
            let [a, b] =
                [left, right].map(|whole| self.wrap(whole, ty, |whole| ExprKind::Field(whole, index)));
            self.admits_comparison(span).then_some(())?;
            let same = self.asking(|checker| checker.all_equal(a, b, span))??;
            equal = if index == 0 { same } else { self.short_circuit(equal, same, false, span) };
        }
        Some(equal)
    }

    /// `for (i = 0; equal && i < length; i++) equal = left[i] == right[i];`
    fn elements_equal(
        &mut self,
        left: Expr<'a>,
        right: Expr<'a>,
        setup: &mut Vec<Stmt<'a>>,
        span: Span,
    ) -> Option<Expr<'a>> {
        let literal =
            |value: Literal| Expr { kind: ExprKind::Literal(value), ty: Ty::scalar(value.scalar()), span };
        let [equal, index] = [Literal::bool(true), Literal::u32(0)].map(|start| {
            let variable = self.remember(literal(start), setup);
            if let ExprKind::Local(local) = variable.kind {
                self.scope.locals[local].mutable = true;
            }
            variable
        });
        let (a, b) = (self.index(left, &[index], span), self.index(right, &[index], span));
        let same = self.all_equal(a, b, span)?;
        let length = Expr { kind: ExprKind::Const(left.ty.args[1]), ty: Ty::UINT, span };
        let in_range = self.prim(Prim::Lt, &[index, length], Ty::BOOL, span);
        let compare = self.assign(equal, same, span);
        let repeat = Loop {
            bound: None,
            span,
            target: self.scope.jump_targets.push(()),
            condition: Some(self.short_circuit(equal, in_range, false, span)),
            tests_last: false,
            step: Some(self.update("++", index, None, false, span)),
            body: Stmt::Expr(self.alloc(compare)),
        };
        setup.push(Stmt::Loop(self.alloc(repeat)));
        Some(equal)
    }
}
