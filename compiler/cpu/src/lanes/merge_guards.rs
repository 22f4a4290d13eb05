//! Makes one guard do for all that test neighbouring runs of lanes against one limit, as a stencil's do.
//!
//! A guard that fails only starts the general version, so the first may be made as strict as all of them.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Args, Callee, Expr, Operand, Reg, Stmt};

/// The conditions that only guards use. Each takes a base, a number to add to it, a length and a limit.
/// It holds if the run does not wrap, and all of it is on the right side of the limit.
pub(crate) const RUN_BELOW: &str = "run_below";
pub(crate) const RUN_AT_MOST: &str = "run_at_most";
pub(crate) const RUN_AT_LEAST: &str = "run_at_least";

/// Runs with a wider gap between them are not merged: one may be in a branch that is never taken.
const MAX_GAP: u32 = 256;

#[derive(Default)]
struct Merger {
    tests: FxHashMap<Reg, (Callee, Args)>,
    /// The guards that have been passed on the way here, by their callee, base and limit.
    passed: IndexMap<(Callee, Operand, Operand), Reg, FxBuildHasher>,
}

/// It leaves the conditions of the guards that it removes.
pub(crate) fn merge_guards(block: &mut Vec<Stmt>) {
    let mut merger = Merger::default();
    merger.merge(block);
    merger.widen(block);
}

impl Merger {
    fn merge(&mut self, block: &mut Vec<Stmt>) {
        let outer = self.passed.len();
        block.retain_mut(|stmt| {
            match stmt {
                Stmt::Let(reg, Expr::Call(callee, args))
                    if [RUN_BELOW, RUN_AT_MOST, RUN_AT_LEAST].contains(&callee.stem) =>
                {
                    self.tests.insert(*reg, (*callee, args.clone()));
                }
                Stmt::If(Operand::Reg(reg), ..) if self.tests.contains_key(reg) => return !self.absorb(*reg),
                _ => stmt.blocks_mut().for_each(|nested| self.merge(nested)),
            }
            true
        });
        self.passed.truncate(outer);
    }

    /// Says whether an earlier guard now does for the one on `condition`.
    fn absorb(&mut self, condition: Reg) -> bool {
        let run = |args: &Args| [1, 2].map(|at| args[at].bits().expect("a run's extent is literal") as u32);
        let (callee, args) = &self.tests[&condition];
        let [start, length] = run(args);
        let first = *self.passed.entry((*callee, args[0], args[3])).or_insert(condition);
        let (_, earlier) = self.tests.get_mut(&first).expect("a guard's condition is listed");
        let [earlier_start, earlier_length] = run(earlier);
        let distance = start.wrapping_sub(earlier_start) as i32;
        let gap = distance.unsigned_abs().saturating_sub(if distance < 0 { length } else { earlier_length });
        if first == condition || gap > MAX_GAP {
            return false;
        }
        let (low, high) = (distance.min(0), (earlier_length as i32).max(distance + length as i32));
        earlier[1] = Operand::u32(earlier_start.wrapping_add_signed(low));
        earlier[2] = Operand::u32((high - low) as u32);
        true
    }

    fn widen(&self, block: &mut [Stmt]) {
        for stmt in block {
            stmt.blocks_mut().for_each(|nested| self.widen(nested));
            if let Stmt::Let(reg, Expr::Call(_, args)) = stmt
                && let Some((_, widened)) = self.tests.get(reg)
            {
                args.clone_from(widened);
            }
        }
    }
}
