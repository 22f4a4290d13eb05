//! Cuts long code into functions, since rustc's time grows with the square of a function's length.

use rustc_hash::FxHashMap;

use super::{Operand, Reg, Stmt, Target, walk};

/// Up to this many statements stay one function, which runs faster since LLVM shares more in it.
const MAX_WHOLE: usize = 12_000;
/// The statements of a piece. A shorter run is not worth a call.
const PIECE: std::ops::Range<usize> = 100..1000;

type Uses = FxHashMap<Reg, usize>;

pub(crate) fn outline(code: &mut Vec<Stmt>) {
    if size(code) > MAX_WHOLE {
        cut(code, &uses(code));
    }
}

fn size(block: &[Stmt]) -> usize {
    let mut count = 0;
    walk(block, &mut |_| count += 1);
    count
}

fn uses(block: &[Stmt]) -> Uses {
    let mut uses = Uses::default();
    walk(block, &mut |stmt| {
        stmt.for_each_operand(|operand| {
            if let Operand::Reg(reg) = operand {
                *uses.entry(*reg).or_default() += 1;
            }
        });
        if let Stmt::Save(_, reg) = stmt {
            *uses.entry(*reg).or_default() += 1;
        }
    });
    uses
}

/// Whether control may go from `stmt` to anywhere but the next statement.
fn may_leave(stmt: &Stmt) -> bool {
    let (mut inner, mut leaves) = (Vec::<Target>::new(), false);
    walk(std::slice::from_ref(stmt), &mut |stmt| match stmt {
        Stmt::Block(target, _) | Stmt::Loop(target, _) => inner.push(*target),
        Stmt::Break(target) => leaves |= !inner.contains(target),
        Stmt::Goto(_) | Stmt::Yield(_) => leaves = true,
        _ => {}
    });
    leaves
}

fn cut(block: &mut Vec<Stmt>, all: &Uses) {
    let (mut run, mut length) = (Vec::new(), 0);
    for mut stmt in std::mem::take(block) {
        let own = size(std::slice::from_ref(&stmt));
        let stays = own >= PIECE.end || may_leave(&stmt);
        if stays || length + own >= PIECE.end {
            finish(std::mem::take(&mut run), std::mem::take(&mut length), all, block);
        }
        if stays {
            stmt.blocks_mut().filter(|_| own >= PIECE.start).for_each(|nested| cut(nested, all));
            block.push(stmt);
        } else {
            run.push(stmt);
            length += own;
        }
    }
    finish(run, length, all, block);
}

fn finish(mut run: Vec<Stmt>, length: usize, all: &Uses, block: &mut Vec<Stmt>) {
    if length < PIECE.start {
        return block.append(&mut run);
    }
    let own = uses(&run);
    let defined = run.iter().filter_map(|stmt| match stmt {
        Stmt::Let(reg, _) | Stmt::Do(Some(reg), ..) => Some(*reg),
        _ => None,
    });
    block.push(Stmt::Outlined(defined.filter(|reg| own.get(reg) != all.get(reg)).collect(), run));
}
