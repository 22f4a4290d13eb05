//! The operations that only compute a value.

use slang_ir::{Inst, Op, Root, TypeId, ValueId};
use slang_printing::values::PrintsValues;

use super::Body;
use crate::expr::{self, Expr};
use crate::types::to_member;

impl Body<'_, '_> {
    pub(super) fn pure(&mut self, inst: &Inst) {
        let Some(result) = inst.result.filter(|&result| self.uses.counts[result] > 0) else { return };
        let ty = self.function.type_of(result);
        let expr = match &inst.op {
            &Op::Prim(prim, ref operands) => {
                let (scalar, _) = self.lanes(operands[0]);
                if expr::repeats_operand(prim, scalar) {
                    self.share(operands[0]);
                }
                self.each_lane(result, operands, |lanes| expr::prim(prim, scalar, lanes))
            }
            &Op::Select { condition, accept, reject } => {
                self.each_lane(result, &[condition, accept, reject], |lanes| {
                    Expr::operator(format!(
                        "if {} {{ {} }} else {{ {} }}",
                        lanes[0].text(),
                        lanes[1].text(),
                        lanes[2].text()
                    ))
                })
            }
            &Op::Convert(value) | &Op::Bitcast(value) => {
                let cast = if matches!(inst.op, Op::Convert(_)) { expr::convert } else { expr::bitcast };
                let (from, to) = (self.lanes(value).0, self.lanes(result).0);
                self.each_lane(result, &[value], |lanes| cast(&lanes[0], from, to))
            }
            Op::Zero => Expr::atom(self.printer.types.zero(ty)),
            // `[]` would say nothing of its type.
            Op::Construct(operands) if operands.is_empty() => Expr::atom(self.printer.types.zero(ty)),
            Op::Construct(operands) => {
                let members = operands
                    .iter()
                    .map(|&operand| to_member(self.function.type_of(operand), self.owned(operand)));
                let members = members.collect();
                Expr::atom(self.printer.types.construct(ty, members))
            }
            &Op::Extract(whole, index) => {
                self.values[result] = Some(self.member(whole, index));
                return;
            }
            &Op::View(buffer) => {
                self.values[result] = Some(self.share(buffer));
                return;
            }
            Op::Texture(_, operands) => {
                self.values[result] = Some(self.share(operands[0]));
                return;
            }
            Op::BufferLength(place) => {
                let Root::Buffer(buffer) = place.root else { unreachable!("host code binds no buffer") };
                Expr::atom(format!("{}.count()", self.take(buffer).receiver()))
            }
            Op::Text(text) => Expr::atom(format!("rt::Text::Static({text:?})")),
            other => unreachable!("a host partition has no {other:?}"),
        };
        self.define(result, expr);
    }

    /// Applies an operation on scalars to each component.
    fn each_lane(&mut self, result: ValueId, operands: &[ValueId], apply: impl Fn(&[Expr]) -> Expr) -> Expr {
        let (scalar, count) = self.lanes(result);
        if count == 1 {
            return apply(&self.take_all(operands));
        }
        let lane = |index| to_member(TypeId::scalar(scalar), apply(&self.lane(operands, index)).text());
        Expr::atom(format!("[{}]", (0..count).map(lane).collect::<Vec<_>>().join(", ")))
    }
}
