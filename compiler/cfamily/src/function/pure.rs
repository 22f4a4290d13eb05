//! The operations that only compute a value.

use slang_ir::{Inst, Op, Prim, ValueId};
use slang_printing::values::PrintsValues;

use super::Body;
use crate::expr::{self, Expr};
use crate::names::quoted;

impl Body<'_, '_> {
    pub(super) fn pure(&mut self, inst: &Inst) {
        let Some(result) = inst.result.filter(|&result| self.uses.counts[result] > 0) else { return };
        let ty = self.function.type_of(result);
        let expr = match &inst.op {
            Op::Prim(prim, operands) => self.prim(result, *prim, operands),
            &Op::Select { condition, accept, reject } => {
                // C++ finds no common type for a `bool` and a `Bool`.
                let is_bool = self.lanes(result).0 == slang_ir::Scalar::Bool;
                let arm = |arm: &Expr| if is_bool { format!("bool({arm})") } else { arm.operand() };
                self.each_lane(result, &[condition, accept, reject], |lanes| {
                    Expr::operator(format!(
                        "{} ? {} : {}",
                        lanes[0].operand(),
                        arm(&lanes[1]),
                        arm(&lanes[2])
                    ))
                })
            }
            &Op::Convert(value) | &Op::Bitcast(value) => {
                let cast = if matches!(inst.op, Op::Convert(_)) { expr::convert } else { expr::bitcast };
                let (from, to) = (self.lanes(value).0, self.lanes(result).0);
                self.each_lane(result, &[value], |lanes| cast(&lanes[0], from, to))
            }
            Op::Zero => self.printer.construct(ty, &[]),
            Op::Construct(operands) => {
                let members = self.take_all(operands);
                self.printer.construct(ty, &members)
            }
            &Op::Extract(whole, index) => return self.values[result] = Some(self.member(whole, index)),
            &Op::View(buffer) => return self.values[result] = Some(self.share(buffer)),
            &Op::System(value) => return self.values[result] = Some(super::device::system_value(value)),
            Op::BufferLength(place) if self.printer.is_host() => self.root(place.root).member(".count()"),
            Op::BufferLength(place) => {
                return self.values[result] = Some(self.root(place.root).member(".count"));
            }
            Op::Text(text) => text_literal(text),
            other => unreachable!("{other:?} is not pure"),
        };
        // Naming a type declares it, which an expression that is held back needs too.
        self.printer.type_name(self.function.type_of(result));
        self.define(result, expr);
    }

    fn prim(&mut self, result: ValueId, prim: Prim, operands: &[ValueId]) -> Expr {
        let scalar = self.lanes(operands[0]).0;
        if prim == Prim::Mul && scalar.is_float() && self.function.precise {
            return self.each_lane(result, operands, |lanes| Expr::call("slang::precise_mul", lanes));
        }
        match expr::vector_operator(prim, scalar) {
            Some(sign) => expr::infix(sign, &self.take_all(operands)),
            None => self.each_lane(result, operands, |lanes| expr::prim(prim, scalar, lanes)),
        }
    }

    /// Applies an operation on scalars to each component.
    pub(super) fn each_lane(
        &mut self,
        result: ValueId,
        operands: &[ValueId],
        apply: impl Fn(&[Expr]) -> Expr,
    ) -> Expr {
        let count = self.lanes(result).1;
        if count == 1 {
            return apply(&self.take_all(operands));
        }
        let lanes: Vec<_> = (0..count).map(|index| apply(&self.lane(operands, index))).collect();
        self.printer.construct(self.function.type_of(result), &lanes)
    }
}

/// A `String`.
pub(super) fn text_literal(text: &str) -> Expr {
    match text.contains('\0') {
        true => Expr::atom(format!("slang::String({}, {})", quoted(text), text.len())),
        false => Expr::atom(format!("slang::String({})", quoted(text))),
    }
}
