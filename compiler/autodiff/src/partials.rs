//! The derivative of each operation on scalars and vectors.
//!
//! All work component by component, so each is its own transpose: the factor that takes an operand's shadow
//! to the result's also takes the result's back to the operand's.

use std::f64::consts::LN_2;

use slang_ir::{Builder, Literal, Op, Prim, ValueId};

/// The root of 1e-7, whose slope slangc gives to the root of zero. An infinite one would make a NaN of the
/// derivative of a zero vector's `length`.
const LEAST_ROOT: f64 = 3.162_277_660_168_379e-4;

/// Gives a value of the primal code, where it is needed.
pub(crate) type Primal<'p> = &'p mut dyn FnMut(&mut Builder, ValueId) -> ValueId;

/// Whether a primitive on floats has a derivative other than zero.
pub(crate) fn varies(prim: Prim) -> bool {
    !prim.is_comparison() && !matches!(prim, Prim::Floor | Prim::Ceil | Prim::Trunc | Prim::Round)
}

/// The operands of a `Prim` or `Select` that may have shadows.
pub(crate) fn operands(op: &Op) -> slang_ir::Operands {
    match op {
        Op::Prim(_, operands) => operands.clone(),
        Op::Select { accept, reject, .. } => [*accept, *reject][..].into(),
        _ => Default::default(),
    }
}

/// `shadow` times the derivative of `result` by the one of [`operands`] at `position`.
pub(crate) fn scale(
    builder: &mut Builder,
    primal: Primal,
    op: &Op,
    result: ValueId,
    position: usize,
    shadow: ValueId,
) -> ValueId {
    let mut rule = Rule { builder, primal, shadow };
    match op {
        Op::Prim(prim, operands) => rule.prim(*prim, operands, result, position),
        Op::Select { condition, .. } => {
            let condition = (rule.primal)(rule.builder, *condition);
            let zero = rule.number(0.0);
            let [accept, reject] = if position == 0 { [shadow, zero] } else { [zero, shadow] };
            rule.builder.select(condition, accept, reject)
        }
        _ => unreachable!("{op:?} has no operands to scale"),
    }
}

struct Rule<'r, 'm> {
    builder: &'r mut Builder<'m>,
    primal: Primal<'r>,
    shadow: ValueId,
}

impl Rule<'_, '_> {
    fn number(&mut self, number: f64) -> ValueId {
        let (scalar, lanes) = self.builder.lanes(self.shadow);
        let literal =
            self.builder.literal(Literal::from_float(slang_ir::Scalar::F64, number).convert(scalar));
        self.builder.splat(literal, lanes)
    }

    fn prim(&mut self, prim: Prim, operands: &[ValueId], result: ValueId, position: usize) -> ValueId {
        use Prim::*;
        let (shadow, first) = (self.shadow, operands[0]);
        let (second, other) =
            (*operands.get(1).unwrap_or(&first), *operands.get(position ^ 1).unwrap_or(&first));
        // `t` is the shadow. `a` and `b` are the operands, `own` and `other` the same by position, and `r` the result.
        macro_rules! term {
            (t) => { shadow };
            (a) => { (self.primal)(self.builder, first) };
            (b) => { (self.primal)(self.builder, second) };
            (r) => { (self.primal)(self.builder, result) };
            (own) => { (self.primal)(self.builder, operands[position]) };
            (other) => { (self.primal)(self.builder, other) };
            ({ $number:expr }) => { self.number($number) };
            ($number:literal) => { self.number($number) };
            ((if $condition:tt $accept:tt $reject:tt)) => {{
                let [condition, accept, reject] = [term!($condition), term!($accept), term!($reject)];
                self.builder.select(condition, accept, reject)
            }};
            (($prim:ident $($operand:tt)+)) => {{
                let operands = [$(term!($operand)),+];
                self.builder.prim($prim, &operands)
            }};
        }
        match (prim, position) {
            (Add, _) | (Sub | Rem, 0) | (Fma, 2) => term!(t),
            (Neg | Sub, _) => term!((Neg t)),
            (Mul | Fma, _) => term!((Mul t other)),
            (Div, 0) => term!((Div t b)),
            (Div, _) => term!((Neg (Mul (Div t b) r))),
            (Rem, _) => term!((Neg (Mul t (Trunc (Div a b))))),
            // Operands that tie share it.
            (Min, _) => term!((if (Lt own other) t (if (Eq own other) (Mul t 0.5) 0.0))),
            (Max, _) => term!((if (Gt own other) t (if (Eq own other) (Mul t 0.5) 0.0))),
            (Abs, _) => term!((if (Gt a 0.0) t (if (Lt a 0.0) (Neg t) 0.0))),
            (Sqrt, _) => term!((Div (Mul t 0.5) (if (Eq r 0.0) {LEAST_ROOT} r))),
            (Rsqrt, _) => term!((Mul (Mul (Mul t {-0.5}) r) (Mul r r))),
            (Exp, _) => term!((Mul t r)),
            (Exp2, _) => term!((Mul t (Mul r {LN_2}))),
            (Log, _) => term!((Div t a)),
            (Log2, _) => term!((Div t (Mul a {LN_2}))),
            (Pow, 0) => term!((if (Eq a 0.0) (if (Eq b 1.0) t 0.0) (Mul t (Mul b (Pow a (Sub b 1.0)))))),
            (Pow, _) => term!((if (Gt a 0.0) (Mul t (Mul r (Log a))) 0.0)),
            (Sin, _) => term!((Mul t (Cos a))),
            (Cos, _) => term!((Neg (Mul t (Sin a)))),
            (Tan, _) => term!((Mul t (Add 1.0 (Mul r r)))),
            (Asin, _) => term!((Div t (Sqrt (Sub 1.0 (Mul a a))))),
            (Acos, _) => term!((Neg (Div t (Sqrt (Sub 1.0 (Mul a a)))))),
            (Atan, _) => term!((Div t (Add 1.0 (Mul a a)))),
            (Atan2, 0) => term!((Div (Mul t b) (Add (Mul a a) (Mul b b)))),
            (Atan2, _) => term!((Neg (Div (Mul t a) (Add (Mul a a) (Mul b b))))),
            (Sinh, _) => term!((Mul t (Cosh a))),
            (Cosh, _) => term!((Mul t (Sinh a))),
            (Tanh, _) => term!((Mul t (Sub 1.0 (Mul r r)))),
            (Floor | Ceil | Trunc | Round | Eq | Ne | Lt | Le | Gt | Ge, _)
            | (
                Not | And | Or | Xor | Shl | Shr | CountBits | ReverseBits | LeadingZeros | TrailingZeros,
                _,
            ) => term!(0.0),
        }
    }
}
