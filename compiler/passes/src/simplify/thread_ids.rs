//! Knows CUDA's way to a thread's place in the grid: `blockIdx * blockDim + threadIdx`.
//!
//! A kernel that asks for nothing else is then the same for every group size, and its indices are linear.

use slang_ir::{Operands, Prim, Scalar, SystemValue, TypeId, ValueId};

use super::Simplifier;
use super::values::Expr;

/// One component of a scalar or vector.
type Lane = (ValueId, u32);

impl Simplifier<'_> {
    pub(super) fn fold_thread_id(&mut self, prim: Prim, operands: &[ValueId], ty: TypeId) -> Option<ValueId> {
        let (Prim::Add, Some((scalar @ (Scalar::U32 | Scalar::I32), lanes))) =
            (prim, self.module.types.lanes(ty))
        else {
            return None;
        };
        let axis_of = |lane| {
            either_way(operands, |origin, local| {
                let axis = self.system_axis((local, lane), SystemValue::GroupThreadId)?;
                let (Expr::Prim(Prim::Mul, factors), lane) = self.source((origin, lane))? else {
                    return None;
                };
                either_way(factors, |group, size| {
                    let axes = [(group, SystemValue::GroupId), (size, SystemValue::GroupSize)];
                    axes.iter()
                        .all(|&(value, name)| self.system_axis((value, lane), name) == Some(axis))
                        .then_some(axis)
                })
            })
        };
        let axes = (0..lanes).map(axis_of).collect::<Option<Vec<_>>>()?;
        let id =
            self.evaluate(Expr::System(SystemValue::DispatchThreadId), TypeId::vector(Scalar::U32, 3), None);
        let components: Operands = axes
            .into_iter()
            .map(|axis| {
                let component = self.evaluate(Expr::Extract(id, axis), TypeId::U32, None);
                self.evaluate(Expr::Convert(component, TypeId::scalar(scalar)), TypeId::scalar(scalar), None)
            })
            .collect();
        Some(if lanes == 1 {
            components[0]
        } else {
            self.evaluate(Expr::Construct(ty, components), ty, None)
        })
    }

    fn system_axis(&self, lane: Lane, name: SystemValue) -> Option<u32> {
        self.source(lane).filter(|(expr, _)| **expr == Expr::System(name)).map(|(_, axis)| axis)
    }

    /// What computes a component, behind any swizzles and changes of sign, and which of its components that is.
    fn source(&self, (value, lane): Lane) -> Option<(&Expr, u32)> {
        let is_word = |value| {
            matches!(
                self.module.types.lanes(self.function.type_of(value)),
                Some((Scalar::U32 | Scalar::I32, _))
            )
        };
        match self.definition(value).filter(|_| is_word(value))? {
            &Expr::Extract(whole, index) => self.source((whole, index)),
            Expr::Construct(_, members) => self.source((members[lane as usize], 0)),
            &Expr::Convert(original, _) => self.source((original, lane)),
            expr => Some((expr, lane)),
        }
    }
}

fn either_way<T>(pair: &[ValueId], test: impl Fn(ValueId, ValueId) -> Option<T>) -> Option<T> {
    test(pair[0], pair[1]).or_else(|| test(pair[1], pair[0]))
}
