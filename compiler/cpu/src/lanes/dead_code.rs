//! Removes the registers and variables that no effect or branch depends on.
//!
//! The vectorizer writes each form of a value and each mask that might be wanted, and counts on this.

use slang_ir::Id;

use super::{Emitter, Expr, Operand, Stmt, walk};

pub(crate) fn remove_dead_code(emitter: &mut Emitter) {
    // Registers are numbered first, then variables.
    let first_var = emitter.regs.len();
    let node = |stmt: &Stmt| match stmt {
        Stmt::Let(reg, _) => Some(reg.index()),
        Stmt::Set(var, _) => Some(first_var + var.index()),
        _ => None,
    };
    let mut needs = vec![smallvec::SmallVec::<[usize; 3]>::new(); first_var + emitter.vars.len()];
    let mut pending = Vec::new();
    walk(&emitter.out, &mut |stmt| {
        let mut need = |needed| match node(stmt) {
            Some(node) => needs[node].push(needed),
            None => pending.push(needed),
        };
        if let Stmt::Let(_, Expr::Get(var)) = stmt {
            need(first_var + var.index());
        }
        stmt.for_each_operand(|operand| {
            if let Operand::Reg(reg) = operand {
                need(reg.index());
            }
        });
    });
    let mut live = vec![false; needs.len()];
    while let Some(next) = pending.pop() {
        if !std::mem::replace(&mut live[next], true) {
            pending.extend_from_slice(&needs[next]);
        }
    }
    retain(&mut emitter.out, &|stmt| node(stmt).is_none_or(|node| live[node]));
}

fn retain(block: &mut Vec<Stmt>, keep: &impl Fn(&Stmt) -> bool) {
    block.retain(keep);
    block.iter_mut().flat_map(Stmt::blocks_mut).for_each(|nested| retain(nested, keep));
}
