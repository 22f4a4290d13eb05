//! Lets 8- and 16-bit integers be held in 32 bits, since WebGPU has no others.
//!
//! Precondition:  no resource holds one, and shift counts are masked.
//! Postcondition: they are computed in 32 bits and wrapped, so a `Convert` to one changes no value.
//!                The only `Bitcast` that names one is between `u16` and `f16`.

use slang_ir::{Builder, Op, Prim, Scalar, TypeId, ValueId, WaveOp};

use super::{rewrite_where, with};
use crate::shader::Shader;

/// The type that holds a scalar in naga.
pub(crate) fn holder(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::I8 | Scalar::I16 => Scalar::I32,
        Scalar::U8 | Scalar::U16 => Scalar::U32,
        _ => scalar,
    }
}

pub(super) fn run(shader: &mut Shader) {
    rewrite_where(
        &mut shader.module,
        |module, function, inst| {
            let is_narrow = |value: ValueId| {
                module
                    .types
                    .lanes(function.type_of(value))
                    .is_some_and(|(scalar, _)| holder(scalar) != scalar)
            };
            match inst.op {
                Op::Bitcast(value) if is_narrow(value) => true,
                Op::Prim(..)
                | Op::Convert(_)
                | Op::Bitcast(_)
                | Op::Wave(WaveOp::Reduce(_) | WaveOp::Prefix(_), _) => inst.result.is_some_and(is_narrow),
                _ => false,
            }
        },
        |builder, inst| {
            let (scalar, lanes) = builder.lanes(inst.result?);
            let wide = match inst.op {
                Op::Bitcast(value) if scalar == Scalar::F16 => {
                    let bits = wrap(builder, value, Scalar::U16);
                    return Some(builder.bitcast(bits, scalar));
                }
                Op::Bitcast(value) if builder.lanes(value).0 == Scalar::F16 => {
                    builder.bitcast(value, Scalar::U16)
                }
                Op::Convert(value) | Op::Bitcast(value) => value,
                mut op => {
                    op.for_each_operand_mut(|operand| *operand = builder.convert(*operand, holder(scalar)));
                    builder.value(op, TypeId::vector(holder(scalar), lanes))
                }
            };
            Some(wrap(builder, wide, scalar))
        },
    );
}

fn wrap(builder: &mut Builder, value: ValueId, to: Scalar) -> ValueId {
    if builder.lanes(value).0 == to {
        return value;
    }
    let wide = builder.convert(value, holder(to));
    let wrapped = if to.is_signed() {
        let unused = i128::from(32 - to.bits());
        let raised = with(builder, Prim::Shl, wide, unused);
        with(builder, Prim::Shr, raised, unused)
    } else {
        with(builder, Prim::And, wide, (1 << to.bits()) - 1)
    };
    builder.convert(wrapped, to)
}
