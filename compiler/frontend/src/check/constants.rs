//! Which expressions are compile-time constants, and their values as terms.

use slang_diagnostics::Code;
use slang_ir::{Prim, Scalar};
use slang_syntax::ast::{self, DeclKind, Modifiers};

use super::Checker;
use super::terms::Terms;
use crate::defs::DefId;
use crate::tree::{Expr, ExprKind, Stmt};
use crate::ty::{Head, Item, Ty};

impl<'a> Checker<'a> {
    /// The value of `syntax` as a `ty`, which must be a constant.
    pub fn constant_expression(&mut self, syntax: &ast::Expr<'a>, ty: Ty<'a>) -> Ty<'a> {
        let value = self.value(syntax);
        let is_integer =
            |checker: &mut Self, ty| checker.scalar_of(ty).is_some_and(|scalar| !scalar.is_float());
        let value = match is_integer(self, ty) {
            true if is_integer(self, value.ty) => self.wrap(value, ty, ExprKind::Convert),
            true if value.ty.as_scalar().is_some() => {
                self.error(Code::TypeMismatch, value.span, "expected an integer")
            }
            _ => self.convert(value, ty),
        };
        self.as_argument(&value).unwrap_or_else(|| {
            self.error(Code::NotConstant, syntax.span, "this is not a compile-time constant").ty
        })
    }

    /// The value of an attribute's argument, as seen from inside `def`.
    pub fn attribute_value(&mut self, def: DefId, argument: &ast::Expr<'a>) -> Ty<'a> {
        self.within(def, |checker| checker.constant_expression(argument, Ty::INT))
    }

    /// The constant as a length or generic argument, where its integer type does not matter.
    pub(super) fn as_argument(&mut self, value: &Expr<'a>) -> Option<Ty<'a>> {
        let mut term = self.constant_term(value)?;
        while matches!(term.head, Head::Convert { from, to } if from.is_integer() && to.is_integer() && to.bits() >= 32)
        {
            term = term.args[0];
        }
        Some(term)
    }

    /// The scalar that holds a scalar or an enum.
    pub fn scalar_of(&mut self, ty: Ty<'a>) -> Option<Scalar> {
        ty.as_scalar().or_else(|| self.enum_scalar(ty))
    }

    /// The value of a scalar or enum expression, if it is known once the generics are.
    pub(super) fn constant_term(&mut self, value: &Expr<'a>) -> Option<Ty<'a>> {
        if value.ty.has_error {
            return Some(Ty::ERROR);
        }
        match value.kind {
            ExprKind::Const(term) => return Some(term),
            ExprKind::Expand(pattern, over) => {
                return self.constant_term(pattern).map(|term| self.make(Head::Expand, &[term, over]));
            }
            _ => {}
        }
        let scalar = self.scalar_of(value.ty)?;
        match value.kind {
            ExprKind::Literal(literal)
            | ExprKind::Convert(&Expr { kind: ExprKind::Literal(literal), .. }) => {
                Some(self.terms.constant(literal.convert(scalar)))
            }
            ExprKind::Default(_) => Some(self.terms.constant(slang_ir::Literal::zero(scalar))),
            ExprKind::Local(local) => self.scope.locals.get(local)?.constant,
            ExprKind::Prim(prim, operands) => self.prim_term(prim, operands),
            ExprKind::Call(callee, operands) => {
                self.prim_term(Prim::from_name(self.intrinsic(callee.def)?)?, operands)
            }
            ExprKind::Convert(operand) => {
                let (from, term) = (self.scalar_of(operand.ty)?, self.constant_term(operand)?);
                Some(if from == scalar {
                    term
                } else {
                    self.make(Head::Convert { from, to: scalar }, &[term])
                })
            }
            ExprKind::Conditional(parts) => {
                let parts = self.constant_terms(parts)?;
                Some(self.make(Head::Select, &parts))
            }
            ExprKind::Index(..) | ExprKind::Field(..) | ExprKind::Swizzle(..) => {
                // An element may be defined as itself.
                let term = self.asking(|checker| {
                    checker.constant_part(value).and_then(|part| checker.constant_term(&part))
                });
                term.unwrap_or(Some(Ty::ERROR))
            }
            _ => None,
        }
    }

    /// The initializer of a known element or field of a `static const`.
    fn constant_part(&mut self, value: &Expr<'a>) -> Option<Expr<'a>> {
        let (whole, index) = match value.kind {
            ExprKind::Global(item) if item.args.is_empty() && self.is_constant_variable(item.def) => {
                let Stmt::Return(Some(initial)) = self.body(item.def)?.code else { return None };
                return Some(*initial);
            }
            ExprKind::Local(local) => {
                return self
                    .scope
                    .constant_aggregates
                    .iter()
                    .find(|(known, _)| *known == local)
                    .map(|&(_, value)| value);
            }
            ExprKind::Index(whole, index) => (whole, self.constant_term(index)?.as_int()? as u32),
            ExprKind::Field(whole, index) => (whole, index),
            ExprKind::Swizzle(whole, &[index]) if whole.ty.head == Head::Vector => (whole, index.into()),
            _ => return None,
        };
        match self.constant_part(whole)?.kind {
            ExprKind::Aggregate(members) => {
                members.iter().find(|(at, _)| *at == index).map(|&(_, member)| member)
            }
            ExprKind::Compose(parts) if parts.iter().all(|part| part.ty == value.ty) => {
                parts.get(index as usize).copied()
            }
            _ => None,
        }
    }

    fn constant_terms(&mut self, values: &[Expr<'a>]) -> Option<Terms<'a>> {
        values.iter().map(|value| self.constant_term(value)).collect()
    }

    fn prim_term(&mut self, prim: Prim, operands: &[Expr<'a>]) -> Option<Ty<'a>> {
        let scalar = self.scalar_of(operands.first()?.ty).filter(|&scalar| prim.domain().contains(scalar))?;
        let terms = self.constant_terms(operands)?;
        if matches!(prim, Prim::Div | Prim::Rem) && scalar.is_integer() && terms[1].as_int() == Some(0) {
            return Some(self.error(Code::OutOfRange, operands[1].span, "this constant divides by zero").ty);
        }
        let operands = terms;
        Some(self.make(Head::Prim(prim, scalar), &operands))
    }

    /// The name by which lowering knows a library function that has no body.
    pub fn intrinsic(&self, def: DefId) -> Option<&'a str> {
        match self.defs[def].syntax.attribute("__intrinsic").filter(|_| self.defs.is_library(def))?.args {
            [ast::Expr { kind: ast::ExprKind::Name(name), .. }] => Some(name),
            _ => None,
        }
    }

    pub fn is_constant_variable(&self, def: DefId) -> bool {
        self.defs[def].has(Modifiers::CONST)
            && !self.defs.is_field(def)
            && !self.is_shader_parameter(def)
            && !self.is_specialized(def)
    }

    /// The specialization constant that an argument of an attribute of `def` names, if it is just that.
    pub fn specialized_argument(&mut self, def: DefId, argument: &ast::Expr<'a>) -> Option<DefId> {
        let ast::ExprKind::Name(name) = argument.kind else { return None };
        let named = self.within(def, |checker| checker.visible(name).first().map(|found| found.item.def));
        named.filter(|&named| self.is_specialized(named))
    }

    pub fn default_of_specialized(&mut self, def: DefId) -> Ty<'a> {
        let Some(Stmt::Return(Some(value))) = self.body(def).map(|body| body.code) else { return Ty::ERROR };
        self.within(def, |checker| checker.constant_term(value)).unwrap_or(Ty::ERROR)
    }

    /// Whether the application may replace a variable's value when it makes a pipeline.
    pub fn is_specialized(&self, def: DefId) -> bool {
        self.api.is_some() && self.is_specialization_constant(def) && !self.is_shader_parameter(def)
    }

    /// The value of an enum case, or of a `static const` scalar or enum with a constant initializer.
    pub fn constant_value(&mut self, item: Item<'a>) -> Option<Ty<'a>> {
        let def = item.def;
        let known = self.memoized(
            |memo| &mut memo.constants,
            def,
            |checker| match checker.defs[def].kind() {
                DeclKind::EnumCase(value) => Some(checker.case_value(def, value)),
                _ if checker.is_constant_variable(def) => {
                    let Stmt::Return(Some(value)) = checker.body(def)?.code else { return None };
                    checker.within(def, |checker| checker.constant_term(value))
                }
                _ => None,
            },
        );
        let term = known.unwrap_or_else(|| {
            self.report_cycle(def);
            Some(Ty::ERROR)
        })?;
        Some(self.instantiate(term, item))
    }

    fn case_value(&mut self, case: DefId, written: Option<&ast::Expr<'a>>) -> Ty<'a> {
        let owner = self.defs[case].parent;
        let ty = self.self_type(owner);
        let scalar = self.enum_scalar(ty).unwrap_or(Scalar::I32);
        if let Some(written) = written {
            return self.within(case, |checker| checker.constant_expression(written, Ty::scalar(scalar)));
        }
        // From the nearest case with a value, so that a long enum does not recurse.
        let cases = &self.defs[owner].members;
        let earlier = &cases[..cases.binary_search(&case).unwrap_or(0)];
        let is_flags = self.defs[owner].has_attribute("Flags");
        let stated = earlier.iter().rposition(|other| {
            matches!(self.defs[*other].kind(), DeclKind::EnumCase(Some(_)))
                || !is_flags
                    && scalar != Scalar::Bool
                    && matches!(self.memo.constants.get(other), Some(Some(Some(known))) if !known.is_generic)
        });
        let (steps, stated) = (earlier.len() - stated.unwrap_or(0), stated.map(|index| earlier[index]));
        let start = match stated {
            Some(other) => {
                let item = self.own_item(other);
                self.constant_value(item).unwrap_or(Ty::ERROR)
            }
            None => self.terms.int(is_flags.into()),
        };
        let (prim, steps) = match (is_flags, start.as_int()) {
            (true, Some(0)) => return self.terms.int(1 << (steps - 1).min(63)),
            (true, _) => (Prim::Shl, steps),
            (false, _) => (Prim::Add, steps),
        };
        let steps = self.terms.int(steps as i64);
        self.make(
            Head::Prim(prim, if scalar == Scalar::Bool { Scalar::I32 } else { scalar }),
            &[start, steps],
        )
    }
}
