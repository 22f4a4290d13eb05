//! Computes `f16` operations in `f32`, and rounds each result.
//!
//! Precondition:  every value is a scalar.
//! Postcondition: `f16` values are only moved, converted to `f32`, or converted from `f32` and `f64`.

use slang_ir::{FuncId, Module, Op, Scalar, TypeId, WaveOp};
use slang_passes::rewrite::expand;

const HALF: TypeId = TypeId::scalar(Scalar::F16);

pub(super) fn widen_half(module: &mut Module, kernel: FuncId) {
    expand(module, kernel, |builder, mut inst| {
        let ty = inst.result.map(|result| builder.type_of(result));
        let mut takes_half = false;
        inst.op.for_each_operand(|&value| takes_half |= builder.type_of(value) == HALF);
        match (&inst.op, ty) {
            (&Op::Convert(value), Some(ty))
                if takes_half || (ty == HALF && builder.lanes(value).0 != Scalar::F64) =>
            {
                let wide = builder.convert(value, Scalar::F32);
                Some(builder.value(Op::Convert(wide), ty))
            }
            (Op::Prim(..) | Op::Wave(WaveOp::Reduce(_) | WaveOp::Prefix(_), _), Some(ty)) if takes_half => {
                inst.op.for_each_operand_mut(|value| *value = builder.convert(*value, Scalar::F32));
                let wide = builder.value(inst.op, if ty == HALF { TypeId::F32 } else { ty });
                Some(builder.value(Op::Convert(wide), ty))
            }
            _ => {
                builder.append(inst);
                None
            }
        }
    });
}
