//! Arithmetic and conversions on scalars, vectors and matrices. The IR has none for matrices.

use slang_diagnostics::Code;
use slang_ir::{Domain, Op, Operands, Prim, Scalar, Target, Type, TypeId, ValueId};

use super::Lowered;
use super::function::Lowering;
use crate::ty::computing_type;

impl Lowering<'_, '_> {
    /// The component type of a scalar, vector or matrix.
    pub fn scalar_in(&self, ty: TypeId) -> Option<Scalar> {
        match self.b.module.types[ty] {
            Type::Scalar(scalar) | Type::Vector(scalar, _) | Type::Matrix { scalar, .. } => Some(scalar),
            _ => None,
        }
    }

    /// Applies an operation on scalars and vectors to operands that may be matrices of one shape.
    pub fn by_rows(
        &mut self,
        operands: &[ValueId],
        mut apply: impl FnMut(&mut Self, &[ValueId]) -> Lowered<ValueId>,
    ) -> Lowered<ValueId> {
        let Type::Matrix { rows, columns, .. } = self.b.module.types[self.b.type_of(operands[0])] else {
            return apply(self, operands);
        };
        let mut results = Operands::new();
        for row in 0..rows {
            let is_matrix = |this: &Self, operand| {
                matches!(this.b.module.types[this.b.type_of(operand)], Type::Matrix { .. })
            };
            let own: Operands = operands
                .iter()
                .map(|&operand| if is_matrix(self, operand) { self.b.extract(operand, row) } else { operand })
                .collect();
            results.push(apply(self, &own)?);
        }
        let ty = Type::Matrix { scalar: self.b.lanes(results[0]).0, rows, columns };
        let ty = self.b.module.types.intern(ty);
        Ok(self.b.construct(ty, results))
    }

    pub fn apply(&mut self, prim: Prim, operands: &[ValueId]) -> Lowered<ValueId> {
        self.by_rows(operands, |this, operands| match this.b.lanes(operands[0]).0 {
            Scalar::F16 if prim.domain() == Domain::Transcendental => {
                Ok(this.apply_as(Scalar::F32, prim, operands))
            }
            Scalar::F64 if prim.domain() == Domain::Transcendental && !this.program.differentiates => {
                this.apply_to_doubles(prim, operands)
            }
            scalar if computing_type(prim, scalar) != scalar => {
                Ok(this.apply_as(computing_type(prim, scalar), prim, operands))
            }
            scalar if prim.domain().contains(scalar) => Ok(this.b.prim(prim, operands)),
            // Generic code may do arithmetic on what turns out to be a `bool`.
            Scalar::Bool if prim.domain().contains(Scalar::I32) => {
                Ok(this.apply_as(Scalar::I32, prim, operands))
            }
            scalar => Err(this.error(
                Code::InvalidOperands,
                format!("`{}` cannot be applied to a `{}`", prim.name(), scalar.slang_name()),
            )),
        })
    }

    /// Computes in another type, and converts back.
    fn apply_as(&mut self, wide: Scalar, prim: Prim, operands: &[ValueId]) -> ValueId {
        let own = self.b.lanes(operands[0]).0;
        let operands: Operands = operands.iter().map(|&operand| self.b.convert(operand, wide)).collect();
        let result = self.b.prim(prim, &operands);
        if prim.is_comparison() { result } else { self.b.convert(result, own) }
    }

    /// Only the host has these for `double`. Kernels use the library's.
    fn apply_to_doubles(&mut self, prim: Prim, operands: &[ValueId]) -> Lowered<ValueId> {
        if operands.iter().all(|&operand| self.b.function.literal(operand).is_some()) {
            return Ok(self.b.prim(prim, operands));
        }
        let result = self.b.temporary(self.b.type_of(operands[0]));
        let accept = self.b.nested(|b| {
            let value = b.prim(prim, operands);
            b.store(result.clone(), value);
        });
        let name = &*self.checker.arena.alloc_str(&format!("__{}_double", prim.name()));
        let reject = self.nested(|this| {
            let components: Vec<_> = operands.iter().map(|&operand| this.b.components(operand)).collect();
            let lane = |lane| {
                this.call_library(
                    name,
                    &components.iter().map(|operand: &Operands| operand[lane]).collect::<Vec<_>>(),
                )
            };
            let lanes = (0..components[0].len()).map(lane).collect::<Lowered<Vec<_>>>()?;
            let value = this.b.vector(&lanes);
            this.b.store(result.clone(), value);
            Ok(())
        })?;
        self.b.effect(Op::IfTarget { targets: [Target::Host].into_iter().collect(), accept, reject });
        Ok(self.b.load(result))
    }

    /// The condition is one `bool`, or one for each component.
    pub fn select(&mut self, condition: ValueId, accept: ValueId, reject: ValueId) -> Lowered<ValueId> {
        self.by_rows(&[accept, reject, condition], |this, operands| {
            let (lanes, mut condition) = (this.b.lanes(operands[0]).1, operands[2]);
            if this.b.lanes(condition).1 == 1 {
                condition = this.b.splat(condition, lanes);
            }
            Ok(this.b.select(condition, operands[0], operands[1]))
        })
    }

    /// The components of a scalar, vector or matrix, row by row.
    pub fn flatten(&mut self, value: ValueId) -> Vec<ValueId> {
        match self.b.module.types[self.b.type_of(value)] {
            Type::Matrix { rows, .. } => (0..rows)
                .flat_map(|row| {
                    let row = self.b.extract(value, row);
                    self.b.components(row)
                })
                .collect(),
            _ => self.b.components(value).into_vec(),
        }
    }

    /// The rows and columns of a matrix. A scalar or vector is one row.
    fn dimensions(&self, ty: TypeId) -> (usize, usize) {
        match self.b.module.types[ty] {
            Type::Matrix { rows, columns, .. } => (rows as usize, columns as usize),
            Type::Vector(_, lanes) => (1, lanes as usize),
            _ => (1, 1),
        }
    }

    pub fn compose(&mut self, components: &[ValueId], ty: TypeId) -> Lowered<ValueId> {
        let (rows, columns) = self.dimensions(ty);
        if components.len() != rows * columns {
            let message = format!(
                "a `{}` cannot be made of {} component(s)",
                self.b.module.types.display(ty),
                components.len()
            );
            return Err(self.error(Code::InvalidInitializer, message));
        }
        let rows: Operands = components.chunks(columns).map(|row| self.b.vector(row)).collect();
        Ok(if matches!(self.b.module.types[ty], Type::Matrix { .. }) {
            self.b.construct(ty, rows)
        } else {
            rows[0]
        })
    }

    /// Converts the components, and repeats a single one or drops those that `to` lacks.
    pub fn reshape(&mut self, value: ValueId, to: TypeId) -> Lowered<ValueId> {
        let from = self.b.type_of(value);
        let Some(scalar) = self.scalar_in(to).filter(|_| from != to) else { return Ok(value) };
        let value = self.by_rows(&[value], |this, row| Ok(this.b.convert(row[0], scalar)))?;
        if self.b.type_of(value) == to {
            return Ok(value);
        }
        let (components, (_, width), (rows, columns)) =
            (self.flatten(value), self.dimensions(from), self.dimensions(to));
        let kept: Vec<_> = match components[..] {
            [only] => vec![only; rows * columns],
            _ => components
                .chunks(width)
                .take(rows)
                .flat_map(|row| row.iter().take(columns))
                .copied()
                .collect(),
        };
        self.compose(&kept, to)
    }
}
