//! Turns an atomic on a thread's own memory into a load and a store.
//!
//! Precondition:  lowered kernels.
//! Postcondition: every atomic is on a buffer, on groupshared memory or through a pointer.

use slang_ir::{AtomicOp, Builder, Module, Op, Prim, Root, Space, ValueId};

use crate::rewrite::{contains, expand};

/// Rewrites the atomics on locals, reference parameters and `static`s, in every function.
pub fn remove_plain_atomics(module: &mut Module) {
    let is_plain = |module: &Module, op: &Op| match op {
        Op::Atomic { place, .. } => match place.root {
            Root::Global(id) => module.globals[id].space == Space::Private,
            root => matches!(root, Root::Local(_) | Root::Param(_)),
        },
        _ => false,
    };
    for id in module.functions.ids() {
        if !contains(&module.functions[id].body, &mut |op| is_plain(module, op)) {
            continue;
        }
        expand(module, id, |builder, inst| match &inst.op {
            Op::Atomic { op, place, value } if is_plain(builder.module, &inst.op) => {
                let old = builder.load(place.clone());
                let new = updated(builder, *op, old, *value);
                builder.store(place.clone(), new);
                Some(old)
            }
            _ => {
                builder.append(inst);
                None
            }
        });
    }
}

/// What an atomic leaves in memory that held `old`.
pub fn updated(builder: &mut Builder, op: AtomicOp, old: ValueId, operand: ValueId) -> ValueId {
    if let AtomicOp::CompareExchange { expected } = op {
        let is_expected = builder.prim(Prim::Eq, &[old, expected]);
        return builder.select(is_expected, operand, old);
    }
    op.prim().map_or(operand, |prim| builder.prim(prim, &[old, operand]))
}
