//! Folds pure expressions, and gives equal ones one value.

use slang_ir::{Id, Literal, Op, Operands, Place, Prim, Scalar, Step, SystemValue, TypeId, ValueId, eval};
use smallvec::{SmallVec, smallvec};

use super::Simplifier;

/// An operation whose value depends on its operands alone.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Expr {
    Prim(Prim, Operands),
    Select([ValueId; 3]),
    Convert(ValueId, TypeId),
    Bitcast(ValueId, TypeId),
    Zero(TypeId),
    Construct(TypeId, Operands),
    Extract(ValueId, u32),
    /// From a place that never changes.
    Load(Place),
    BufferLength(Place),
    View(ValueId, TypeId),
    System(SystemValue),
}

impl Expr {
    /// Gives back any other operation, and every load.
    pub(super) fn from_op(op: Op, ty: TypeId) -> Result<Self, Op> {
        Ok(match op {
            Op::Prim(prim, operands) => Self::Prim(prim, operands),
            Op::Select { condition, accept, reject } => Self::Select([condition, accept, reject]),
            Op::Convert(value) => Self::Convert(value, ty),
            Op::Bitcast(value) => Self::Bitcast(value, ty),
            Op::Zero => Self::Zero(ty),
            Op::Construct(members) => Self::Construct(ty, members),
            Op::Extract(value, index) => Self::Extract(value, index),
            Op::BufferLength(place) => Self::BufferLength(place),
            Op::View(value) => Self::View(value, ty),
            Op::System(value) => Self::System(value),
            op => return Err(op),
        })
    }

    fn into_op(self) -> Op {
        match self {
            Self::Prim(prim, operands) => Op::Prim(prim, operands),
            Self::Select([condition, accept, reject]) => Op::Select { condition, accept, reject },
            Self::Convert(value, _) => Op::Convert(value),
            Self::Bitcast(value, _) => Op::Bitcast(value),
            Self::Zero(_) => Op::Zero,
            Self::Construct(_, members) => Op::Construct(members),
            Self::Extract(value, index) => Op::Extract(value, index),
            Self::Load(place) => Op::Load(place),
            Self::BufferLength(place) => Op::BufferLength(place),
            Self::View(value, _) => Op::View(value),
            Self::System(value) => Op::System(value),
        }
    }
}

impl Simplifier<'_> {
    /// The value of `expr`. If that takes an instruction, its result is `result` or a new value.
    pub(super) fn evaluate(&mut self, mut expr: Expr, ty: TypeId, result: Option<ValueId>) -> ValueId {
        if let Some(value) = self.fold(&mut expr, ty) {
            return value;
        }
        let position = self.available.len() as u32;
        let entry = match self.available.entry(expr) {
            indexmap::map::Entry::Occupied(entry) => return *entry.get(),
            indexmap::map::Entry::Vacant(entry) => entry,
        };
        let op = entry.key().clone().into_op();
        let result = *entry.insert(result.unwrap_or_else(|| self.function.new_value(ty)));
        self.definitions.resize(self.function.values.len(), u32::MAX);
        self.definitions[result.index()] = position;
        self.push(op, Some(result));
        result
    }

    pub(super) fn definition(&self, value: ValueId) -> Option<&Expr> {
        let (expr, &defined) = self.available.get_index(*self.definitions.get(value.index())? as usize)?;
        (defined == value).then_some(expr)
    }

    pub(super) fn literal(&mut self, literal: Literal) -> ValueId {
        *self.literals.entry(literal).or_insert_with(|| self.function.new_literal(literal))
    }

    /// Finds a simpler value for `expr`, or else may put it in a standard form.
    fn fold(&mut self, expr: &mut Expr, ty: TypeId) -> Option<ValueId> {
        let lanes = self.module.types.lanes(ty);
        match expr {
            Expr::Prim(prim, operands) => {
                let prim = *prim;
                let folded = self.fold_constants(operands, ty, |known| eval::prim(prim, known));
                folded
                    .or_else(|| self.fold_thread_id(prim, operands, ty))
                    .or_else(|| self.fold_prim(prim, operands, ty))
            }
            Expr::Select(operands) => self.fold_select(*operands, ty),
            &mut Expr::Convert(value, _) | &mut Expr::Bitcast(value, _)
                if self.function.type_of(value) == ty =>
            {
                Some(value)
            }
            &mut Expr::Convert(value, _) => {
                let (to, _) = lanes?;
                self.fold_constants(&[value], ty, |known| known[0].convert(to)).or_else(|| {
                    let &Expr::Convert(original, _) = self.definition(value)? else { return None };
                    let (middle, _) = self.module.types.lanes(self.function.type_of(value))?;
                    let is_lossless = to.is_integer() && middle.is_integer() && middle.size() >= to.size();
                    (is_lossless && self.function.type_of(original) == ty).then_some(original)
                })
            }
            &mut Expr::Bitcast(value, _) => {
                let (to, _) = lanes?;
                self.fold_constants(&[value], ty, |known| Literal::from_bits(to, known[0].bits()))
            }
            Expr::Zero(_) => {
                lanes.filter(|&(_, count)| count == 1).map(|(scalar, _)| self.literal(Literal::zero(scalar)))
            }
            Expr::Construct(_, members) => {
                let &Expr::Extract(whole, 0) = self.definition(*members.first()?)? else { return None };
                let is_member =
                    |(&member, index)| self.definition(member) == Some(&Expr::Extract(whole, index));
                (self.function.type_of(whole) == ty && members.iter().zip(0..).all(is_member))
                    .then_some(whole)
            }
            &mut Expr::Extract(whole, index) => self.fold_extract(whole, index, ty),
            Expr::Load(place) => self.read_constant(place, ty),
            Expr::BufferLength(place) => {
                self.bind(place);
                None
            }
            Expr::View(..) | Expr::System(_) => None,
        }
    }

    fn fold_extract(&mut self, whole: ValueId, index: u32, ty: TypeId) -> Option<ValueId> {
        let whole_type = self.function.type_of(whole);
        let expr = match self.definition(whole)? {
            Expr::Construct(_, members) => return Some(members[index as usize]),
            Expr::Zero(_) => Expr::Zero(ty),
            Expr::Load(place) if self.module.types.lanes(whole_type).is_none() => {
                let place = place.clone();
                Expr::Load(place.then(match self.module.types.element(whole_type) {
                    Some(_) => Step::Index(self.literal(Literal::u32(index))),
                    None => Step::Field(index),
                }))
            }
            _ => return None,
        };
        Some(self.evaluate(expr, ty, None))
    }

    /// One component of a scalar or vector, if it is known.
    fn component(&self, value: ValueId, lane: u32) -> Option<Literal> {
        self.function.literal(value).or_else(|| match self.definition(value)? {
            Expr::Construct(_, members) => self.function.literal(*members.get(lane as usize)?),
            Expr::Zero(ty) => Some(Literal::zero(self.module.types.lanes(*ty)?.0)),
            _ => None,
        })
    }

    fn fold_constants(
        &mut self,
        operands: &[ValueId],
        ty: TypeId,
        apply: impl Fn(&[Literal]) -> Literal,
    ) -> Option<ValueId> {
        let (_, lanes) = self.module.types.lanes(ty)?;
        let mut components = Operands::new();
        for lane in 0..lanes {
            let known: Option<SmallVec<[Literal; 3]>> =
                operands.iter().map(|&value| self.component(value, lane)).collect();
            components.push(self.literal(apply(&known?)));
        }
        Some(if lanes == 1 {
            components[0]
        } else {
            self.evaluate(Expr::Construct(ty, components), ty, None)
        })
    }

    fn fold_select(&mut self, [condition, accept, reject]: [ValueId; 3], ty: TypeId) -> Option<ValueId> {
        if let Some(known) = self.function.literal(condition) {
            return Some(if known.is_true() { accept } else { reject });
        }
        if accept == reject {
            return Some(accept);
        }
        if ty != TypeId::BOOL {
            return None;
        }
        let truth = |value| self.function.literal(value).map(Literal::is_true);
        let expr = if accept == condition || truth(accept) == Some(true) {
            Expr::Prim(Prim::Or, smallvec![condition, reject])
        } else if reject == condition || truth(reject) == Some(false) {
            Expr::Prim(Prim::And, smallvec![condition, accept])
        } else {
            return None;
        };
        Some(self.evaluate(expr, ty, None))
    }

    /// The identities that hold for every value, NaN and negative zero included.
    fn fold_prim(&mut self, prim: Prim, operands: &mut Operands, ty: TypeId) -> Option<ValueId> {
        use Prim::*;
        if let (Not | Neg, Some(Expr::Prim(inner, original))) = (prim, self.definition(operands[0])) {
            return (*inner == prim).then(|| original[0]);
        }
        if matches!(prim, Add | Mul | And | Or | Xor | Eq | Ne)
            && self.function.literal(operands[0]).is_some()
        {
            operands.swap(0, 1);
        }
        let &[left, right] = operands.as_slice() else { return None };
        let known = self.function.literal(right)?;
        let scalar = known.scalar();
        let (is_zero, is_one) = (known.bits() == 0, known == Literal::from_int(scalar, 1));
        match prim {
            Sub | Or | Xor | Shl | Shr if is_zero => Some(left),
            Mul | Div if is_one => Some(left),
            _ if scalar.is_float() => None,
            Add if is_zero => Some(left),
            Mul | And if is_zero => Some(right),
            And if scalar == Scalar::Bool => Some(left),
            Or if scalar == Scalar::Bool => Some(right),
            Add => {
                let Expr::Prim(Add, inner) = self.definition(left)? else { return None };
                let (base, sum) = (inner[0], eval::prim(Add, &[self.function.literal(inner[1])?, known]));
                let sum = self.literal(sum);
                Some(self.evaluate(Expr::Prim(Add, smallvec![base, sum]), ty, None))
            }
            _ => None,
        }
    }
}
