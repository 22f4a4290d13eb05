//! Turns the early exits of a `Block` into `else` arms, where that copies nothing.
//!
//! Precondition:  any verified function.
//! Postcondition: the same behaviour.
//!
//! Each inlined function with an early `return` is such a block. What stays one becomes a switch,
//! which drivers optimize less well.

use slang_ir::{Block, Id, Label, Op, walk, walk_blocks_mut};
use slang_passes::rewrite::ends_in_exit;

use crate::shader::Shader;

/// Targets limit nesting, and each exit adds a level.
const MAX_ADDED_DEPTH: u32 = 6;

pub(super) fn run(shader: &mut Shader) {
    for function in shader.module.functions.values_mut().filter(|function| !function.labels.is_empty()) {
        let mut breaks = vec![0u32; function.labels.len()];
        walk(&function.body, &mut |inst| {
            if let Op::Break(label) = inst.op {
                breaks[label.index()] += 1;
            }
        });
        walk_blocks_mut(&mut function.body, &mut |block| {
            if !block.iter().any(|inst| matches!(inst.op, Op::Block { .. })) {
                return;
            }
            for mut inst in std::mem::take(block) {
                match &mut inst.op {
                    _ if ends_in_exit(block) => break,
                    Op::Block { label, body } => {
                        breaks[label.index()] -= remove_breaks(body, *label, MAX_ADDED_DEPTH);
                        if breaks[label.index()] == 0 { block.append(body) } else { block.push(inst) }
                    }
                    _ => block.push(inst),
                }
            }
        });
    }
}

/// The end of `block` is also that of `label`. Returns how many breaks it removed.
fn remove_breaks(block: &mut Block, label: Label, depth: u32) -> u32 {
    let is_break = |block: &Block| block.last().is_some_and(|inst| inst.op == Op::Break(label));
    let mut removed = u32::from(is_break(block));
    block.truncate(block.len() - removed as usize);

    let leaves_early =
        |op: &Op| matches!(op, Op::If { accept, reject, .. } if is_break(accept) != is_break(reject));
    if let Some(position) = block.iter().position(|inst| leaves_early(&inst.op)).filter(|_| depth > 0) {
        let mut rest = block.split_off(position + 1);
        if let Op::If { accept, reject, .. } = &mut block[position].op {
            let goes_on = if is_break(accept) { reject } else { accept };
            if !ends_in_exit(goes_on) {
                goes_on.append(&mut rest);
            }
        }
    }
    if let Some(Op::If { accept, reject, .. }) = block.last_mut().map(|inst| &mut inst.op) {
        let depth = depth.saturating_sub(1);
        removed += remove_breaks(accept, label, depth) + remove_breaks(reject, label, depth);
    }
    removed
}
