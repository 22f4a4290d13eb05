//! How a value differs among the threads of a chunk, and what each operation makes of that.

use slang_ir::{Literal, Prim, Scalar};
use smallvec::SmallVec;

use super::Vectorizer;
use crate::lanes::{Callee, Operand, Operation, Ty, storage};

/// One operand for each register of the chunk.
pub(super) type Parts = SmallVec<[Operand; 4]>;

/// Keeps the distance across a chunk far from overflowing.
const MAX_STRIDE: i32 = 1 << 16;

#[derive(Clone, PartialEq, Debug)]
pub(super) enum Val {
    /// One scalar for all threads.
    Uniform(Operand),
    /// A scalar for the first lane of each register, and `stride` more for each next lane.
    /// Only a 32-bit integer can have a stride that is not zero.
    Linear {
        bases: Parts,
        stride: i32,
    },
    Varying(Parts),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Shape {
    Uniform,
    Linear(i32),
    Varying,
}

impl Shape {
    /// The most exact shape that can hold both.
    pub fn join(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Uniform, Self::Linear(0)) | (Self::Linear(0), Self::Uniform) => Self::Linear(0),
            _ => Self::Varying,
        }
    }
}

impl Val {
    pub fn linear(bases: Parts, stride: i32) -> Self {
        if stride == 0 && bases.iter().all(|&base| base == bases[0]) {
            Self::Uniform(bases[0])
        } else {
            Self::Linear { bases, stride }
        }
    }

    pub fn u32(value: u32) -> Self {
        Self::Uniform(Operand::u32(value))
    }

    pub fn bool(value: bool) -> Self {
        Self::Uniform(Operand::bool(value))
    }

    pub fn number(scalar: Scalar, value: i128) -> Self {
        Self::Uniform(Operand::new(Literal::from_int(scalar, value)))
    }

    pub fn zero(scalar: Scalar) -> Self {
        Self::number(scalar, 0)
    }

    pub fn is(&self, truth: bool) -> bool {
        *self == Self::bool(truth)
    }

    pub fn shape(&self) -> Shape {
        match self {
            Self::Uniform(_) => Shape::Uniform,
            Self::Linear { stride, .. } => Shape::Linear(*stride),
            Self::Varying(_) => Shape::Varying,
        }
    }

    /// `None` if the value is varying.
    pub fn stride(&self) -> Option<i32> {
        match self {
            Self::Uniform(_) => Some(0),
            Self::Linear { stride, .. } => Some(*stride),
            Self::Varying(_) => None,
        }
    }

    /// The first lane of a register, for a value that is not varying.
    pub fn base(&self, register: usize) -> Operand {
        match self {
            Self::Uniform(scalar) => *scalar,
            Self::Linear { bases, .. } => bases[register],
            Self::Varying(_) => unreachable!("a varying value has no base"),
        }
    }

    /// The bits of a literal.
    pub fn known(&self) -> Option<u64> {
        match self {
            Self::Uniform(scalar) => scalar.bits(),
            _ => None,
        }
    }
}

impl Vectorizer<'_> {
    pub(super) fn each_register(&mut self, mut part: impl FnMut(&mut Self, usize) -> Operand) -> Parts {
        (0..self.chunk.registers as usize).map(|register| part(self, register)).collect()
    }

    /// One register of a value, with every lane filled in.
    pub(super) fn register(&mut self, value: &Val, register: usize, scalar: Scalar) -> Operand {
        let scalar = storage(scalar);
        let stride = match value {
            Val::Varying(parts) => return parts[register],
            _ => value.stride().unwrap_or(0),
        };
        let splat = |this: &mut Self, base| {
            this.emit.pure(Callee::lanes("splat", scalar), &[base], Ty::Lanes(scalar))
        };
        if stride == 0 {
            return splat(self, value.base(register));
        }
        // The registers of a chunk then share one broadcast, and add constants to it.
        let (base, number) = self.emit.as_sum(value.base(register));
        let ramp = [Operand::u32(number), Operand::u32(stride as u32)];
        let ramp = self.emit.pure(Callee::lanes("ramp", scalar), &ramp, Ty::Lanes(scalar));
        base.map_or(ramp, |base| {
            let base = splat(self, Operand::Reg(base));
            self.emit.on_lanes(Operation::Prim(Prim::Add, scalar), &[base, ramp])
        })
    }

    /// Applies an operation to the first lane of each register.
    pub(super) fn on_bases(&mut self, operation: Operation, operands: &[&Val], stride: i32) -> Val {
        let bases = self.each_register(|this, register| {
            let args: Parts = operands.iter().map(|operand| operand.base(register)).collect();
            this.emit.on_scalars(operation, &args)
        });
        Val::linear(bases, stride)
    }

    /// Applies an operation that keeps nothing linear.
    pub(super) fn apply(&mut self, operation: Operation, operands: &[&Val]) -> Val {
        if operands.iter().all(|operand| operand.stride() == Some(0)) {
            return self.on_bases(operation, operands, 0);
        }
        Val::Varying(self.each_register(|this, register| {
            let operands = operands.iter().enumerate();
            let args: Parts = operands
                .map(|(at, operand)| this.register(operand, register, operation.operand(at)))
                .collect();
            this.emit.on_lanes(operation, &args)
        }))
    }

    pub(super) fn prim(&mut self, prim: Prim, scalar: Scalar, operands: &[&Val]) -> Val {
        let special = match (prim, scalar, operands) {
            (Prim::And | Prim::Or, Scalar::Bool, &[left, right]) => {
                let neutral = prim == Prim::And;
                let picks = |kept: &Val, other: &Val| other.is(neutral) || kept.is(!neutral) || kept == other;
                [(left, right), (right, left)]
                    .into_iter()
                    .find(|(kept, other)| picks(kept, other))
                    .map(|(kept, _)| kept.clone())
            }
            (Prim::Neg, Scalar::I32 | Scalar::U32, &[value]) => {
                Some(self.word(Prim::Sub, &Val::u32(0), value))
            }
            (Prim::Abs, _, &[value]) if scalar.is_integer() && !scalar.is_signed() => Some(value.clone()),
            (_, Scalar::I32 | Scalar::U32, &[left, right]) => self.on_words(prim, scalar, left, right),
            // A literal that comes second needs no test for NaN.
            (Prim::Min | Prim::Max, _, &[left, right]) if left.known().is_some() => {
                Some(self.apply(Operation::Prim(prim, scalar), &[right, left]))
            }
            _ => None,
        };
        special.unwrap_or_else(|| self.apply(Operation::Prim(prim, scalar), operands))
    }

    fn on_words(&mut self, prim: Prim, scalar: Scalar, left: &Val, right: &Val) -> Option<Val> {
        let known = right.known().map(|bits| bits as u32);
        let width = self.chunk.width;
        match (prim, known) {
            (Prim::Add | Prim::Sub | Prim::Shr, Some(0)) | (Prim::Mul, Some(1)) => return Some(left.clone()),
            (Prim::Mul | Prim::And, Some(0)) => return Some(right.clone()),
            (Prim::Add | Prim::Mul | Prim::And, None) if left.known().is_some() => {
                return Some(self.prim(prim, scalar, &[right, left]));
            }
            (Prim::Shl, Some(count)) if left.stride().is_some() => {
                return Some(self.word(Prim::Mul, left, &Val::u32(1 << (count % 32))));
            }
            (Prim::Div, Some(divisor)) if scalar == Scalar::U32 && divisor.is_power_of_two() => {
                return Some(self.word(Prim::Shr, left, &Val::u32(divisor.ilog2())));
            }
            (Prim::Rem, Some(divisor)) if scalar == Scalar::U32 && divisor.is_power_of_two() => {
                return Some(self.word(Prim::And, left, &Val::u32(divisor - 1)));
            }
            (Prim::Div | Prim::Rem, Some(divisor @ 2..=0x7fff_ffff))
                if left.stride() != Some(0)
                    && (scalar == Scalar::I32
                        || !divisor.is_multiple_of(width)
                        || !self.is_aligned_ramp(left)) =>
            {
                return Some(self.divide(prim, scalar, left, divisor));
            }
            _ => {}
        }
        let (left_stride, right_stride) = (left.stride()?, right.stride()?);
        let stride = match (prim, known) {
            (Prim::Add, _) => left_stride + right_stride,
            (Prim::Sub, _) => left_stride - right_stride,
            (Prim::Mul, Some(factor)) => left_stride.checked_mul(factor as i32)?,
            // The low bits of an aligned ramp are the lane, and the others are the same in all lanes.
            _ if !self.is_aligned_ramp(left) => return None,
            (Prim::And, Some(mask)) if mask % width == width - 1 => 1,
            (Prim::And, Some(mask)) if mask.is_multiple_of(width) => 0,
            (Prim::Shr, Some(count)) if count % 32 >= width.ilog2() => 0,
            (Prim::Div | Prim::Rem, Some(divisor @ 1..))
                if scalar == Scalar::U32 && divisor.is_multiple_of(width) =>
            {
                i32::from(prim == Prim::Rem)
            }
            _ => return None,
        };
        (-MAX_STRIDE..=MAX_STRIDE)
            .contains(&stride)
            .then(|| self.on_bases(Operation::Prim(prim, scalar), &[left, right], stride))
    }

    /// Whether each register counts up by one from a multiple of the width.
    fn is_aligned_ramp(&self, value: &Val) -> bool {
        matches!(value, Val::Linear { bases, stride: 1 } if bases.iter().all(|&base| self.emit.trailing_zeros(base) >= self.chunk.width.ilog2()))
    }

    /// Divides by a positive constant with a multiplication, as Granlund and Montgomery show.
    fn divide(&mut self, prim: Prim, scalar: Scalar, dividend: &Val, divisor: u32) -> Val {
        let size = self.prim(Prim::Abs, scalar, &[dividend]);
        let bits = divisor.next_power_of_two().ilog2();
        let factor =
            Val::u32(((((1u64 << bits) - u64::from(divisor)) << 32) / u64::from(divisor) + 1) as u32);
        let high = Val::Varying(self.each_register(|this, register| {
            let args = [&size, &factor].map(|value| this.register(value, register, Scalar::U32));
            this.emit.pure(Callee::lanes("mul_high", Scalar::U32), &args, Ty::Lanes(Scalar::U32))
        }));
        let rest = self.word(Prim::Sub, &size, &high);
        let half = self.word(Prim::Shr, &rest, &Val::u32(1));
        let sum = self.word(Prim::Add, &half, &high);
        let mut quotient = self.word(Prim::Shr, &sum, &Val::u32(bits - 1));
        if scalar == Scalar::I32 {
            let is_negative = self.prim(Prim::Lt, scalar, &[dividend, &Val::u32(0)]);
            let negated = self.prim(Prim::Neg, scalar, &[&quotient]);
            quotient = self.select(&is_negative, &negated, &quotient, scalar);
        }
        if prim == Prim::Div {
            return quotient;
        }
        let multiple = self.word(Prim::Mul, &quotient, &Val::u32(divisor));
        self.word(Prim::Sub, dividend, &multiple)
    }

    pub(super) fn select(&mut self, condition: &Val, accept: &Val, reject: &Val, scalar: Scalar) -> Val {
        let (operation, operands) = (Operation::Select(scalar), [condition, accept, reject]);
        match (condition.known(), accept.stride()) {
            (Some(bit), _) => operands[if bit != 0 { 1 } else { 2 }].clone(),
            (None, Some(stride)) if condition.stride() == Some(0) && reject.stride() == Some(stride) => {
                self.on_bases(operation, &operands, stride)
            }
            _ => self.apply(operation, &operands),
        }
    }

    pub(super) fn convert(&mut self, value: &Val, from: Scalar, to: Scalar) -> Val {
        if from == to || (from.is_integer() && to.is_integer() && from.size() == to.size()) {
            value.clone()
        } else if to == Scalar::Bool {
            self.prim(Prim::Ne, from, &[value, &Val::zero(from)])
        } else if from == Scalar::Bool {
            self.select(value, &Val::number(to, 1), &Val::zero(to), to)
        } else {
            self.apply(Operation::Convert(from, to), &[value])
        }
    }

    /// Folds the registers of a value into one, as a tree.
    pub(super) fn combine(&mut self, prim: Prim, scalar: Scalar, value: &Val) -> Operand {
        let mut parts = self.each_register(|this, register| this.register(value, register, scalar));
        while parts.len() > 1 {
            let pairs = parts.chunks(2);
            parts = pairs
                .map(|pair| {
                    if pair.len() == 2 {
                        self.emit.on_lanes(Operation::Prim(prim, scalar), pair)
                    } else {
                        pair[0]
                    }
                })
                .collect();
        }
        parts[0]
    }

    /// Whether a `bool` is true in any lane.
    pub(super) fn any(&mut self, value: &Val) -> Operand {
        if let Val::Uniform(scalar) = value {
            return *scalar;
        }
        let lanes = self.combine(Prim::Or, Scalar::Bool, value);
        self.emit.pure(Callee::lanes("any", Scalar::Bool), &[lanes], Ty::Scalar(Scalar::Bool))
    }
}
