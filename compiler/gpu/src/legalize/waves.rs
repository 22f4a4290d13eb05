//! Rewrites the wave operations that a target lacks.
//!
//! Precondition:  lowered kernels.
//! Postcondition: only `Ballot` takes a `bool`, and for naga there is no `IsFirst`.

use slang_ir::{Op, Prim, Scalar, SystemValue, TypeId, WaveOp};

use super::{Dialect, rewrite_where};
use crate::shader::Shader;

pub(super) fn run(shader: &mut Shader, dialect: Dialect) {
    // Anything that tells lanes apart will do, and only a group has the cheaper one.
    let has_groups =
        shader.module.kernels.values().all(|kernel| !kernel.kind.is_graphics() && !shader.module.is_library);
    let identity = if has_groups { SystemValue::GroupIndex } else { SystemValue::WaveLaneIndex };
    rewrite_where(
        &mut shader.module,
        |module, function, inst| match &inst.op {
            Op::Wave(WaveOp::Ballot, _) => false,
            Op::Wave(WaveOp::IsFirst, _) => dialect == Dialect::Naga,
            Op::Wave(_, operands) => {
                matches!(module.types.lanes(function.type_of(operands[0])), Some((Scalar::Bool, _)))
            }
            _ => false,
        },
        |builder, inst| {
            let Op::Wave(op, mut operands) = inst.op else { return None };
            if op == WaveOp::IsFirst {
                let own = builder.value(Op::System(identity), TypeId::U32);
                let first = builder.value(Op::Wave(WaveOp::ReadFirst, [own][..].into()), TypeId::U32);
                return Some(builder.prim(Prim::Eq, &[own, first]));
            }
            operands[0] = builder.convert(operands[0], Scalar::U32);
            let ty = builder.type_of(operands[0]);
            let result = builder.value(Op::Wave(op, operands), ty);
            Some(builder.convert(result, Scalar::Bool))
        },
    );
}
