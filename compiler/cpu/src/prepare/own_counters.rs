//! Gives each loop its own copy of its counters, which is copied back wherever the loop is left.
//!
//! Precondition:  `reduce_control_flow` has run.
//! Postcondition: no counter of a loop is read after it.
//!
//! The counter then stays uniform while lanes leave one by one, and each takes its value along.

use rustc_hash::FxHashSet;
use slang_ir::{FuncId, Inst, Module, Op, Place, Root, walk};
use slang_passes::rewrite::{expand, expand_block, for_each_root_mut};

use crate::loops::counters;

pub(super) fn own_counters(module: &mut Module, kernel: FuncId) {
    expand(module, kernel, |builder, inst| {
        let Op::Loop { label, mut body, step } = inst.op else {
            builder.append(inst);
            return None;
        };
        let mut shared: Vec<_> = counters(&builder.function, &body)
            .into_iter()
            .filter_map(|(local, step)| step.map(|_| local))
            .collect();
        shared.sort_unstable();
        let copies = shared.into_iter().map(|local| {
            let start = builder.load(Place::local(local));
            (Root::Local(local), builder.spill(start).root)
        });
        let copies: Vec<_> = copies.collect();
        for_each_root_mut(&mut body, |root| {
            *root = copies.iter().find(|(outer, _)| outer == root).map_or(*root, |&(_, own)| own)
        });
        let mut inner = FxHashSet::default();
        walk(&body, &mut |inst| {
            if let Op::Block { label, .. } | Op::Loop { label, .. } = inst.op {
                inner.insert(label);
            }
        });
        let body = builder.nested(|builder| {
            expand_block(builder, body, &mut |builder, inst| {
                if matches!(inst.op, Op::Break(target) if !inner.contains(&target)) {
                    for &(outer, own) in &copies {
                        let count = builder.load(Place::new(own));
                        builder.store(Place::new(outer), count);
                    }
                }
                builder.append(inst);
            });
        });
        builder.append(Inst { op: Op::Loop { label, body, step }, ..inst });
        None
    });
}
