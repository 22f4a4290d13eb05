//! Splits the code of a chunk at its barriers, so that the chunks of a group can take turns.
//!
//! Constructs that hold a barrier become jumps between phases; all others stay as they are. What one
//! phase leaves for another goes through the chunk's frame.

use rustc_hash::{FxHashMap, FxHashSet};
use slang_ir::Id;

use super::{Emitter, Expr, Operand, Reg, Stmt, Target, Ty, Var, walk};

/// Returns the phases and the size of a frame. `width` is the lanes of a register.
pub(crate) fn split_at_barriers(emitter: &mut Emitter, width: u32) -> (Vec<Vec<Stmt>>, u32) {
    let mut splitter = Splitter { phases: vec![Vec::new()], current: 0, ends: FxHashMap::default() };
    splitter.block(std::mem::take(&mut emitter.out));
    let mut phases = splitter.phases;

    let uses: Vec<_> = phases.iter().map(|phase| Uses::of(phase)).collect();
    let mut size = 0u32;
    let mut allocate = |ty: Ty| {
        let bytes = if let Ty::Lanes(scalar) = ty { scalar.size() * width } else { 8 };
        size = size.next_multiple_of(bytes) + bytes;
        size - bytes
    };
    let mut frame = Frame::default();
    for uses in &uses {
        uses.foreign
            .iter()
            .for_each(|&reg| _ = frame.regs.entry(reg).or_insert_with(|| allocate(emitter.regs[reg])));
        uses.exposed
            .iter()
            .for_each(|&var| _ = frame.vars.entry(var).or_insert_with(|| allocate(emitter.vars[var])));
    }
    for (phase, uses) in phases.iter_mut().zip(uses) {
        let mut kept: Vec<_> = uses.set.iter().copied().filter(|var| frame.vars.contains_key(var)).collect();
        kept.sort_unstable();
        let mut restored: Vec<_> = kept.iter().chain(&uses.exposed).copied().collect();
        restored.sort_unstable();
        restored.dedup();
        let mut start: Vec<_> =
            uses.foreign.iter().map(|&reg| Stmt::Let(reg, Expr::Restore(frame.regs[&reg]))).collect();
        for var in restored {
            let reg = emitter.regs.push(emitter.vars[var]);
            start
                .extend([Stmt::Let(reg, Expr::Restore(frame.vars[&var])), Stmt::Set(var, Operand::Reg(reg))]);
        }
        frame.add_saves(emitter, phase, &kept);
        phase.splice(..0, start);
    }
    (phases, size.next_multiple_of(slang_abi::cpu::SCRATCH_ALIGN as u32))
}

struct Splitter {
    phases: Vec<Vec<Stmt>>,
    current: usize,
    /// The phase that follows each construct that was taken apart.
    ends: FxHashMap<Target, usize>,
}

fn has_barrier(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Barrier) || stmt.blocks().flatten().any(has_barrier)
}

impl Splitter {
    fn new_phase(&mut self) -> usize {
        self.phases.push(Vec::new());
        self.phases.len() - 1
    }

    /// Ends the current phase with `last`, and starts writing `next`.
    fn finish(&mut self, last: Stmt, next: usize) {
        self.phases[self.current].push(last);
        self.current = next;
    }

    fn block(&mut self, block: Vec<Stmt>) {
        for mut stmt in block {
            if !has_barrier(&stmt) {
                self.redirect(&mut stmt);
                self.phases[self.current].push(stmt);
                continue;
            }
            let end = self.new_phase();
            match stmt {
                Stmt::If(condition, accept, reject) => {
                    let other = self.new_phase();
                    self.phases[self.current].push(Stmt::If(condition, Vec::new(), vec![Stmt::Goto(other)]));
                    self.block(accept);
                    self.finish(Stmt::Goto(end), other);
                    self.block(reject);
                    self.finish(Stmt::Goto(end), end);
                }
                Stmt::Block(target, body) => {
                    self.ends.insert(target, end);
                    self.block(body);
                    self.finish(Stmt::Goto(end), end);
                }
                Stmt::Loop(target, body) => {
                    self.ends.insert(target, end);
                    let head = self.new_phase();
                    self.finish(Stmt::Goto(head), head);
                    self.block(body);
                    self.finish(Stmt::Goto(head), end);
                }
                _ => self.finish(Stmt::Yield(end), end),
            }
        }
    }

    fn redirect(&self, stmt: &mut Stmt) {
        if let Stmt::Break(target) = stmt
            && let Some(&end) = self.ends.get(target)
        {
            *stmt = Stmt::Goto(end);
        }
        stmt.blocks_mut().flatten().for_each(|nested| self.redirect(nested));
    }
}

/// What one phase takes from the others, and may give them.
#[derive(Default)]
struct Uses {
    /// The registers that it uses and does not define.
    foreign: Vec<Reg>,
    /// The variables that it may read before it sets them.
    exposed: Vec<Var>,
    set: FxHashSet<Var>,
}

impl Uses {
    fn of(phase: &[Stmt]) -> Self {
        let mut uses = Self::default();
        let mut seen = FxHashSet::default();
        walk(phase, &mut |stmt| {
            stmt.for_each_operand(|operand| match *operand {
                Operand::Reg(reg) if seen.insert(reg.index()) => uses.foreign.push(reg),
                _ => {}
            });
            if let Stmt::Let(reg, _) | Stmt::Do(Some(reg), ..) = stmt {
                seen.insert(reg.index());
            }
        });
        uses.note_variables(phase, &mut FxHashSet::default());
        uses
    }

    fn note_variables(&mut self, block: &[Stmt], assigned: &mut FxHashSet<Var>) {
        let mut assigned_here = Vec::new();
        for stmt in block {
            match *stmt {
                Stmt::Let(_, Expr::Get(var)) if !assigned.contains(&var) => self.exposed.push(var),
                Stmt::Set(var, _) if assigned.insert(var) => assigned_here.push(var),
                _ => stmt.blocks().for_each(|nested| self.note_variables(nested, assigned)),
            }
        }
        assigned_here.iter().for_each(|var| _ = assigned.remove(var));
        self.set.extend(assigned_here);
    }
}

#[derive(Default)]
struct Frame {
    regs: FxHashMap<Reg, u32>,
    vars: FxHashMap<Var, u32>,
}

impl Frame {
    /// Saves a register where it is defined, and the variables `kept` wherever the phase is left.
    fn add_saves(&self, emitter: &mut Emitter, block: &mut Vec<Stmt>, kept: &[Var]) {
        for mut stmt in std::mem::take(block) {
            stmt.blocks_mut().for_each(|nested| self.add_saves(emitter, nested, kept));
            let mut save = None;
            match stmt {
                Stmt::Let(reg, _) | Stmt::Do(Some(reg), ..) => {
                    save = self.regs.get(&reg).map(|&at| Stmt::Save(at, reg))
                }
                Stmt::Goto(_) | Stmt::Yield(_) => {
                    for &var in kept {
                        let reg = emitter.regs.push(emitter.vars[var]);
                        block.extend([Stmt::Let(reg, Expr::Get(var)), Stmt::Save(self.vars[&var], reg)]);
                    }
                }
                _ => {}
            }
            block.push(stmt);
            block.extend(save);
        }
    }
}
