//! What each primitive computes. The constant folder and the interpreter both ask here.

use std::cmp::Ordering;

use crate::{Literal, Prim};

/// Applies `prim` to scalars, which must satisfy its type rule.
#[inline]
pub fn prim(prim: Prim, operands: &[Literal]) -> Literal {
    let first = operands[0];
    let operand = |index: usize| operands.get(index).copied().unwrap_or(first);
    let scalar = first.scalar();
    if prim.is_comparison() {
        let order = if scalar.is_float() {
            first.as_float().partial_cmp(&operand(1).as_float())
        } else {
            Some(first.as_int().cmp(&operand(1).as_int()))
        };
        Literal::bool(compare(prim, order))
    } else if scalar.is_float() {
        Literal::from_float(scalar, float(prim, [0, 1, 2].map(|index| operand(index).as_float())))
    } else if prim == Prim::Not && !scalar.is_integer() {
        Literal::bool(!first.is_true())
    } else {
        Literal::from_int(scalar, integer(prim, first.as_int(), operand(1).as_int(), scalar.bits()))
    }
}

fn compare(prim: Prim, order: Option<Ordering>) -> bool {
    match prim {
        Prim::Eq => order == Some(Ordering::Equal),
        Prim::Ne => order != Some(Ordering::Equal),
        Prim::Lt => order.is_some_and(Ordering::is_lt),
        Prim::Le => order.is_some_and(Ordering::is_le),
        Prim::Gt => order.is_some_and(Ordering::is_gt),
        _ => order.is_some_and(Ordering::is_ge),
    }
}

fn integer(prim: Prim, a: i128, b: i128, bits: u32) -> i128 {
    let count = b as u32 % bits;
    match prim {
        Prim::Neg => -a,
        Prim::Not => !a,
        Prim::Add => a + b,
        Prim::Sub => a - b,
        Prim::Mul => a.wrapping_mul(b),
        Prim::Div => a.checked_div(b).unwrap_or(a),
        Prim::Rem => a.checked_rem(b).unwrap_or(0),
        Prim::And => a & b,
        Prim::Or => a | b,
        Prim::Xor => a ^ b,
        Prim::Shl => a << count,
        Prim::Shr => a >> count,
        Prim::Min => a.min(b),
        Prim::Max => a.max(b),
        Prim::Abs => a.abs(),
        Prim::CountBits => (a as u32).count_ones().into(),
        Prim::ReverseBits => (a as u32).reverse_bits().into(),
        Prim::LeadingZeros => (a as u32).leading_zeros().into(),
        Prim::TrailingZeros => (a as u32).trailing_zeros().into(),
        _ => unreachable!("`{}` takes no integers", prim.name()),
    }
}

/// Computes in `f64`. Rounding that to `f32` or `f16` is exact for the basic operations.
fn float(prim: Prim, [a, b, c]: [f64; 3]) -> f64 {
    match prim {
        Prim::Neg => -a,
        Prim::Add => a + b,
        Prim::Sub => a - b,
        Prim::Mul => a * b,
        Prim::Div => a / b,
        Prim::Rem => a % b,
        Prim::Min => a.min(b),
        Prim::Max => a.max(b),
        Prim::Abs => a.abs(),
        Prim::Floor => a.floor(),
        Prim::Ceil => a.ceil(),
        Prim::Trunc => a.trunc(),
        Prim::Round => a.round_ties_even(),
        Prim::Sqrt => a.sqrt(),
        Prim::Rsqrt => a.sqrt().recip(),
        Prim::Fma => a.mul_add(b, c),
        Prim::Exp => a.exp(),
        Prim::Exp2 => a.exp2(),
        Prim::Log => a.ln(),
        Prim::Log2 => a.log2(),
        Prim::Pow => a.powf(b),
        Prim::Sin => a.sin(),
        Prim::Cos => a.cos(),
        Prim::Tan => a.tan(),
        Prim::Asin => a.asin(),
        Prim::Acos => a.acos(),
        Prim::Atan => a.atan(),
        Prim::Atan2 => a.atan2(b),
        Prim::Sinh => a.sinh(),
        Prim::Cosh => a.cosh(),
        Prim::Tanh => a.tanh(),
        _ => unreachable!("`{}` takes no floats", prim.name()),
    }
}
