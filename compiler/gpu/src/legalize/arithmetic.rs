//! Rewrites the primitives that a target lacks, or defines otherwise than the IR.
//!
//! Precondition:  lowered kernels.
//! Postcondition: shift counts are below the width. There is no signed `Rem`, unsigned `Neg` or `Abs`,
//!                `Xor` of `bool`s or, for naga, `Ne` of floats. No divisor is known to be zero, and
//!                under the runtime's convention none can be, nor can a division overflow.

use slang_ir::{Builder, Literal, Op, Prim, Scalar, ValueId};

use super::{Convention, Dialect, Profile, like, rewrite_where, with};
use crate::shader::Shader;

pub(super) fn run(shader: &mut Shader, profile: Profile) {
    rewrite_where(
        &mut shader.module,
        |module, function, inst| {
            let Op::Prim(prim, operands) = &inst.op else { return false };
            let Some((scalar, _)) = module.types.lanes(function.type_of(operands[0])) else { return false };
            match prim {
                Prim::Shl | Prim::Shr => {
                    function.literal(operands[1]).is_none_or(|count| count.bits() >= scalar.bits().into())
                }
                Prim::Div | Prim::Rem => scalar.is_integer(),
                Prim::Neg | Prim::Abs => scalar.is_integer() && !scalar.is_signed(),
                Prim::Xor => scalar == Scalar::Bool,
                // naga writes an ordered comparison, which is false for NaN.
                Prim::Ne => scalar.is_float() && profile.dialect == Dialect::Naga,
                _ => false,
            }
        },
        |builder, inst| {
            let Op::Prim(prim, operands) = inst.op else { return None };
            let (first, last) = (operands[0], operands[operands.len() - 1]);
            Some(match prim {
                Prim::Shl | Prim::Shr => {
                    let count = with(builder, Prim::And, last, i128::from(builder.lanes(last).0.bits() - 1));
                    builder.prim(prim, &[first, count])
                }
                Prim::Div | Prim::Rem => divide(builder, prim, first, last, profile),
                Prim::Neg => {
                    let zero = like(builder, first, 0);
                    builder.prim(Prim::Sub, &[zero, first])
                }
                Prim::Xor => builder.prim(Prim::Ne, &operands),
                Prim::Ne => {
                    let equal = builder.prim(Prim::Eq, &operands);
                    builder.prim(Prim::Not, &[equal])
                }
                _ => first,
            })
        },
    );
}

fn divide(
    builder: &mut Builder,
    prim: Prim,
    dividend: ValueId,
    mut divisor: ValueId,
    profile: Profile,
) -> ValueId {
    let (scalar, lanes) = builder.lanes(divisor);
    let needs_guard = match builder.function.literal(divisor) {
        Some(known) => matches!(known.as_int(), 0 | -1),
        // naga refuses a vector in which it sees a zero. Drivers fold the guard of a constant.
        None => profile.convention == Convention::Runtime || (profile.dialect == Dialect::Naga && lanes > 1),
    };
    if needs_guard {
        let mut is_undefined = with(builder, Prim::Eq, divisor, 0);
        if scalar.is_signed() {
            let is_least = with(builder, Prim::Eq, dividend, Literal::integer_range(scalar).0);
            let negates = with(builder, Prim::Eq, divisor, -1);
            let overflows = builder.prim(Prim::And, &[is_least, negates]);
            is_undefined = builder.prim(Prim::Or, &[is_undefined, overflows]);
        }
        let one = like(builder, divisor, 1);
        divisor = builder.select(is_undefined, one, divisor);
    }
    if prim == Prim::Div || !scalar.is_signed() {
        return builder.prim(prim, &[dividend, divisor]);
    }
    // Vulkan leaves the remainder of a negative operand undefined.
    let quotient = builder.prim(Prim::Div, &[dividend, divisor]);
    let whole = builder.prim(Prim::Mul, &[quotient, divisor]);
    builder.prim(Prim::Sub, &[dividend, whole])
}
