//! Expresses `Switch`, `Continue` and `Return` by `If`, `Block` and `Break`.
//!
//! Precondition:  a kernel function.
//! Postcondition: none of those three is left, and no loop has a step.

use slang_ir::{Block, FuncId, Inst, Literal, Module, Op, Prim, walk_mut};
use slang_passes::rewrite::{expand_block, rebuild};

pub(super) fn reduce_control_flow(module: &mut Module, kernel: FuncId) {
    rebuild(module, kernel, |builder, body| {
        let end = builder.function.new_label();
        let body = builder.nested(|builder| {
            expand_block(builder, body, &mut |builder, inst| match inst.op {
                Op::Return(_) => builder.effect(Op::Break(end)),
                Op::Loop { label, mut body, step } => {
                    let next = builder.function.new_label();
                    walk_mut(&mut body, &mut |inst| {
                        if inst.op == Op::Continue(label) {
                            inst.op = Op::Break(next);
                        }
                    });
                    let first = Inst { op: Op::Block { label: next, body }, ..inst };
                    builder.effect(Op::Loop {
                        label,
                        body: [first].into_iter().chain(step).collect(),
                        step: Block::new(),
                    });
                }
                Op::Switch { label, selector, cases, mut default } => {
                    let (scalar, _) = builder.lanes(selector);
                    let body = builder.nested(|builder| {
                        for mut case in cases {
                            let mut taken = builder.literal(Literal::bool(false));
                            for bits in case.values {
                                let value = builder.literal(Literal::from_bits(scalar, bits));
                                let matches = builder.prim(Prim::Eq, &[selector, value]);
                                taken = builder.prim(Prim::Or, &[taken, matches]);
                            }
                            builder.when(taken, |builder| {
                                builder.block.append(&mut case.body);
                                builder.effect(Op::Break(label));
                            });
                        }
                        builder.block.append(&mut default);
                    });
                    builder.effect(Op::Block { label, body });
                }
                _ => builder.append(inst),
            });
        });
        builder.effect(Op::Block { label: end, body });
    });
}
