//! Makes a conversion from float to integer saturate, with NaN giving 0.
//!
//! Precondition:  lowered kernels.
//! Postcondition: the operand of each such conversion is in range.

use slang_ir::{Literal, Op, Prim, Scalar};

use super::{like, rewrite_where, with};
use crate::shader::Shader;

pub(super) fn run(shader: &mut Shader) {
    rewrite_where(
        &mut shader.module,
        |module, function, inst| {
            let (&Op::Convert(value), Some(result)) = (&inst.op, inst.result) else { return false };
            let [from, to] = [value, result].map(|value| module.types.lanes(function.type_of(value)));
            from.zip(to).is_some_and(|((from, _), (to, _))| from.is_float() && to.is_integer())
        },
        |builder, inst| {
            let (Op::Convert(mut value), Some(result)) = (inst.op, inst.result) else { return None };
            // The bounds are powers of two, which `f32` holds exactly and `f16` may not hold at all.
            if builder.lanes(value).0 == Scalar::F16 {
                value = builder.convert(value, Scalar::F32);
            }
            let to = builder.lanes(result).0;
            let (least, greatest) = Literal::integer_range(to);
            let over = with(builder, Prim::Ge, value, greatest + 1);
            let above_least = with(builder, Prim::Gt, value, least);
            let not_over = builder.prim(Prim::Not, &[over]);
            let inside = builder.prim(Prim::And, &[above_least, not_over]);
            let zero = like(builder, value, 0);
            let safe = builder.select(inside, value, zero);
            let mut converted = builder.convert(safe, to);
            if to.is_signed() {
                let (under, least) = (with(builder, Prim::Le, value, least), like(builder, converted, least));
                converted = builder.select(under, least, converted);
            }
            let greatest = like(builder, converted, greatest);
            Some(builder.select(over, greatest, converted))
        },
    );
}
