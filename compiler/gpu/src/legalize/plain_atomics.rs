//! Turns an atomic on a thread's own memory into a load and a store.
//!
//! Precondition:  lowered kernels.
//! Postcondition: every atomic is on a buffer or on groupshared memory.

use slang_ir::{AtomicOp, Builder, Op, Prim, Root, Space, ValueId};

use super::rewrite_where;
use crate::shader::Shader;

pub(super) fn run(shader: &mut Shader) {
    rewrite_where(
        &mut shader.module,
        |module, _, inst| match &inst.op {
            Op::Atomic { place, .. } => {
                !matches!(place.root, Root::Global(id) if module.globals[id].space != Space::Private)
            }
            _ => false,
        },
        |builder, inst| {
            let Op::Atomic { op, place, value } = inst.op else { return None };
            let old = builder.load(place.clone());
            let new = updated(builder, op, old, value);
            builder.store(place, new);
            Some(old)
        },
    );
}

/// What an atomic leaves in memory that held `old`.
pub(super) fn updated(builder: &mut Builder, op: AtomicOp, old: ValueId, operand: ValueId) -> ValueId {
    let prim = match op {
        AtomicOp::Add => Prim::Add,
        AtomicOp::Min => Prim::Min,
        AtomicOp::Max => Prim::Max,
        AtomicOp::And => Prim::And,
        AtomicOp::Or => Prim::Or,
        AtomicOp::Xor => Prim::Xor,
        AtomicOp::Exchange => return operand,
        AtomicOp::CompareExchange { expected } => {
            let is_expected = builder.prim(Prim::Eq, &[old, expected]);
            return builder.select(is_expected, operand, old);
        }
    };
    builder.prim(prim, &[old, operand])
}
