//! Implicit conversions.

use slang_diagnostics::{Code, Diagnostic, Span};
use slang_syntax::ast::{Name, Relation};

use super::Checker;
use super::calls::has_error;
use super::lookup::Overloads;
use crate::tree::{Expr, ExprKind};
use crate::ty::{Head, Ty};

const TO_CONTENTS: u32 = 10;
const TO_BASE: u32 = 50;
const TO_INTERFACE: u32 = 60;
const BY_INIT: u32 = 150;
const FROM_LIST: u32 = 1;

impl<'a> Checker<'a> {
    pub(super) fn or_report(&mut self, result: Result<Expr<'a>, Diagnostic>, span: Span) -> Expr<'a> {
        result.unwrap_or_else(|error| {
            self.report(error);
            Expr::error(span)
        })
    }

    pub(super) fn convert(&mut self, value: Expr<'a>, to: Ty<'a>) -> Expr<'a> {
        let converted = match value.kind {
            _ if has_error(&value) || to.has_error => return Expr::error(value.span),
            ExprKind::List(elements) => self.initialize(to, elements, value.span),
            _ => self
                .try_convert(value, to)
                .map(|(value, _)| value)
                .ok_or_else(|| self.mismatch_error(value, to)),
        };
        self.or_report(converted, value.span)
    }

    pub(super) fn mismatch_error(&mut self, value: Expr<'a>, to: Ty<'a>) -> Diagnostic {
        let (wanted, found) = (self.show(to), self.show(value.ty));
        let error = Diagnostic::error(Code::TypeMismatch, format!("expected `{wanted}`, found `{found}`"))
            .at(value.span);
        if self.is_interface(to) {
            error.note(format!("`{found}` does not conform to `{wanted}`"))
        } else if self.convert_numeric(value, to, true).is_some() {
            error.help(format!("convert it explicitly, with `{wanted}(...)`"))
        } else {
            error
        }
    }

    /// The value as a `to`, and what that costs. It reports nothing.
    pub(super) fn try_convert(&mut self, value: Expr<'a>, to: Ty<'a>) -> Option<(Expr<'a>, u32)> {
        if value.ty == to || value.ty.has_error || to.has_error {
            return Some((value, 0));
        }
        if let ExprKind::List(elements) = value.kind {
            return Some((self.initialize(to, elements, value.span).ok()?, FROM_LIST));
        }
        if self.defs.has_equalities && self.reduce(to) != to {
            let reduced = self.reduce(to);
            let (value, cost) = self.try_convert(value, reduced)?;
            return Some((self.wrap(value, to, ExprKind::Retype), cost));
        }
        if let Some(converted) = self.convert_numeric(value, to, false).or_else(|| self.upcast(value, to)) {
            return Some(converted);
        }
        if let Some(converted) = self.convert_reference(value, to, false) {
            return Some((converted, BY_INIT));
        }
        if self.defs.has_equalities && self.reduce(value.ty) == to {
            return Some((self.wrap(value, to, ExprKind::Retype), 0));
        }
        if (to.is_generic || value.ty.is_generic)
            && self.constraints_on(to, Relation::Converts).contains(&value.ty)
        {
            return Some((self.wrap(value, to, ExprKind::Promised), BY_INIT));
        }
        if self.is_interface(to) && self.conforms(value.ty, to) {
            return Some((self.wrap(value, to, ExprKind::Retype), TO_INTERFACE));
        }
        if let Some(contents) = self.block_contents(value.ty) {
            let contents = self.wrap(value, contents, |block| ExprKind::Field(block, 0));
            if let Some((converted, cost)) = self.try_convert(contents, to) {
                return Some((converted, cost + TO_CONTENTS));
            }
        }
        if let ((Head::Array, &[from, _]), (Head::Array, &[element, length])) = (value.ty.parts(), to.parts())
        {
            return (from == element && length == Ty::UNSIZED).then_some((value, TO_CONTENTS));
        }
        self.convert_by_init(value, to)
    }

    /// For an `out` or `inout` argument, whose value must also convert back.
    pub(super) fn try_convert_place(&mut self, place: Expr<'a>, to: Ty<'a>) -> Option<(Expr<'a>, u32)> {
        let (converted, cost) = self.try_convert(place, to)?;
        let converts_back = match converted.kind {
            _ if cost == 0 || to.head == Head::Array => true,
            ExprKind::Convert(_) => self.numeric(place.ty)?.shape == self.numeric(to)?.shape,
            ExprKind::Field(..) => true,
            // What is written to an interface may be of any type that has it.
            ExprKind::Retype(_) => !self.is_interface(to),
            _ => false,
        };
        converts_back.then_some((converted, cost))
    }

    /// The part of a struct that is its base `to`.
    pub(super) fn upcast(&mut self, mut value: Expr<'a>, to: Ty<'a>) -> Option<(Expr<'a>, u32)> {
        let mut cost = 0;
        while value.ty != to {
            let base = self.base_struct(value.ty)?;
            value = self.wrap(value, base, |derived| ExprKind::Field(derived, 0));
            cost += TO_BASE;
        }
        Some((value, cost))
    }

    /// By an `__init` that is marked `__implicit_conversion`.
    fn convert_by_init(&mut self, value: Expr<'a>, to: Ty<'a>) -> Option<(Expr<'a>, u32)> {
        // Only the content of an `Optional` may need a second one.
        let is_chained = self
            .scope
            .converting_to
            .is_some_and(|outer| self.as_library_type(outer, "Optional") != Some(&[to]));
        // The library converts only a `BFloat16` to what is no struct.
        let may_have_one = self.as_struct(to).is_some()
            || self.defs.has_user_conversions
            || self.as_library_type(value.ty, "BFloat16").is_some();
        if is_chained || !may_have_one {
            return None;
        }
        let mut inits = self.own_members(to, "__init");
        inits.retain(|init| self.defs[init.item.def].has_attribute("__implicit_conversion"));
        if inits.is_empty() {
            return None;
        }
        let overloads = Overloads {
            name: Name { text: "__init", span: value.span },
            candidates: self.list(&inits),
            generics: None,
        };
        let outer = self.scope.converting_to.replace(to);
        let chosen = self.choose(overloads, &[value]);
        self.scope.converting_to = outer;
        let cost = chosen.as_ref().ok()?.cost + BY_INIT;
        Some((self.finish_call(chosen.ok()?, value.span).ok()?, cost))
    }

    /// The type that values of `a` and of `b` both convert to.
    pub(super) fn join(&mut self, a: Ty<'a>, b: Ty<'a>) -> Option<Ty<'a>> {
        if a == b {
            return Some(a);
        }
        if let (Some(a), Some(b)) = (self.numeric(a), self.numeric(b)) {
            let common = self.common_numeric(a, b)?;
            return Some(self.numeric_type(common.component, common.shape));
        }
        let mut converts = |from, to| {
            self.try_convert(Expr { kind: ExprKind::Default(false), ty: from, span: Span::NONE }, to)
                .is_some()
        };
        [(b, a), (a, b)].into_iter().find(|&(from, to)| converts(from, to)).map(|(_, to)| to)
    }

    /// A value that is tested, as a `bool`.
    pub(super) fn condition(&mut self, value: Expr<'a>) -> Expr<'a> {
        let is_single = self.enum_scalar(value.ty).is_some()
            || self.numeric(value.ty).is_some_and(|numeric| numeric.is_scalar());
        match self.convert_numeric(value, Ty::BOOL, true).filter(|_| is_single) {
            Some((condition, _)) => condition,
            None => self.convert(value, Ty::BOOL),
        }
    }
}
