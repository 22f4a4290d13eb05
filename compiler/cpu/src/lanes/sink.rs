//! Moves computation below the guards that do not depend on it, and keeps its order.
//!
//! LLVM would do the same, but one chain of values after another, which undoes the interleaving.

use rustc_hash::FxHashSet;

use super::{Operand, Stmt};

/// Bounds the work for each guard.
const MAX_HELD: usize = 4096;

pub(crate) fn sink_below_guards(block: &mut Vec<Stmt>) {
    let mut held = Vec::new();
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().for_each(sink_below_guards);
        match &stmt {
            Stmt::Let(..) if held.len() < MAX_HELD => {
                held.push(stmt);
                continue;
            }
            Stmt::If(condition, accept, reject) if is_guard(accept, reject) || is_guard(reject, accept) => {
                release(*condition, &mut held, block);
            }
            _ => block.append(&mut held),
        }
        block.push(stmt);
    }
    block.append(&mut held);
}

fn is_guard(stays: &[Stmt], leaves: &[Stmt]) -> bool {
    stays.is_empty() && matches!(leaves, [Stmt::Break(_)])
}

/// Moves what `wanted` is computed from to the block.
fn release(wanted: Operand, held: &mut Vec<Stmt>, block: &mut Vec<Stmt>) {
    let mut needed = FxHashSet::from_iter([wanted]);
    let is_needed = |stmt: &Stmt, needed: &FxHashSet<_>| matches!(stmt, Stmt::Let(reg, _) if needed.contains(&Operand::Reg(*reg)));
    for stmt in held.iter().rev() {
        if is_needed(stmt, &needed) {
            stmt.for_each_operand(|&operand| _ = needed.insert(operand));
        }
    }
    block.extend(held.extract_if(.., |stmt| is_needed(stmt, &needed)));
}
