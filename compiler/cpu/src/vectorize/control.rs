//! Control flow: a branch that all lanes agree on stays a branch, and any other becomes masks.
//!
//! Lanes that leave a construct while others stay *wait* at its end. Code whose mask has run empty is
//! skipped, unless running it costs less than the test.

use slang_ir::{Block, Id, Inst, Label, Op, Prim, Root, Scalar};
use slang_passes::rewrite::contains;

use super::facts::LocalSet;
use super::shape::{Shape, Val};
use super::{Slot, Vectorizer};
use crate::lanes::{Operand, Stmt, Target};
use crate::loops::is_visible_write;

/// The most instructions that are run without first testing for an empty mask.
const MAX_CHEAP: usize = 16;

/// A construct that encloses the code being written: a label, or an arm of a varying branch.
pub(super) struct Frame {
    label: Option<Label>,
    target: Target,
    jumps: u32,
    /// Whether lanes may be waiting at its end, so that no jump may pass it.
    has_waiting: bool,
    /// Collects the lanes that reach a label's end.
    arrived: Option<Slot>,
    has_arrivals: bool,
    /// Whether some lanes have left for a construct further out.
    leaks: bool,
}

fn is_cheap(block: &[Inst], budget: &mut usize) -> bool {
    block.iter().all(|inst| {
        let cost = match &inst.op {
            Op::Loop { .. } | Op::Barrier(_) | Op::Wave(..) | Op::Atomic { .. } => return false,
            Op::Load(place) | Op::Store(place, _)
                if !matches!(place.root, Root::Local(_)) || !place.path.is_empty() =>
            {
                8
            }
            Op::Prim(Prim::Div | Prim::Rem | Prim::Sqrt, _) => 6,
            Op::Load(_) => 0,
            _ => 1,
        };
        let mut fits = budget.checked_sub(cost).map(|left| *budget = left).is_some();
        inst.op.for_each_block(|nested| fits = fits && is_cheap(nested, budget));
        fits
    })
}

impl Vectorizer<'_> {
    pub(super) fn block(&mut self, block: &Block) {
        let mut mask_is_new = true;
        for (position, inst) in block.iter().enumerate() {
            if self.mask.is(false) {
                break;
            }
            if mask_is_new && self.maybe_empty && !is_cheap(&block[position..], &mut { MAX_CHEAP }) {
                self.skip_if_empty();
            }
            self.inst(inst);
            mask_is_new = matches!(inst.op, Op::If { .. } | Op::Block { .. } | Op::Loop { .. });
        }
        self.release_stores();
    }

    /// The jump to the nearest place where lanes may be waiting.
    fn skip(&mut self) -> Stmt {
        let frame =
            self.frames.iter_mut().rfind(|frame| frame.has_waiting).expect("the kernel's body is an arm");
        frame.jumps += 1;
        Stmt::Break(frame.target)
    }

    pub(super) fn skip_if_empty(&mut self) {
        if std::mem::take(&mut self.maybe_empty) && !self.mask.is(true) {
            let (any, skip) = (self.any(&self.mask.clone()), self.skip());
            self.emit.push(Stmt::If(any, Vec::new(), vec![skip]));
        }
    }

    /// Goes on with the lanes that came through a construct which others have left.
    fn resume(&mut self, mask: Val) {
        if mask.is(false) {
            let skip = self.skip();
            self.emit.push(skip);
        }
        (self.mask, self.maybe_empty) = (mask, true);
    }

    fn mask_slot(&mut self, start: &Val) -> Slot {
        let slot = self.new_slot(Shape::Varying, Scalar::Bool);
        self.write(&slot, start);
        slot
    }

    pub(super) fn uniform_branch(&mut self, condition: Operand, accept: &Block, reject: &Block) {
        if let Some(bit) = condition.bits() {
            return self.block(if bit != 0 { accept } else { reject });
        }
        let entry = (self.mask.clone(), self.maybe_empty);
        let joined = self.new_slot(Shape::Varying, Scalar::Bool);
        let (mut ends, mut maybe_empty) = (Vec::new(), false);
        let [accept, reject] = [accept, reject].map(|arm| {
            let mark = self.emit.mark();
            (self.mask, self.maybe_empty) = entry.clone();
            self.block(arm);
            if !self.mask.is(false) {
                self.write(&joined, &self.mask.clone());
                ends.push(self.mask.clone());
                maybe_empty |= self.maybe_empty;
            }
            self.emit.cut(mark)
        });
        self.emit.push(Stmt::If(condition, accept, reject));
        self.maybe_empty = maybe_empty;
        self.mask = match ends.as_slice() {
            [] => Val::bool(false),
            ends if ends.iter().all(|end| *end == entry.0) => entry.0,
            _ => self.read(&joined),
        };
    }

    pub(super) fn varying_branch(&mut self, inst: &Inst, condition: &Val, accept: &Block, reject: &Block) {
        let (entry, maybe_empty) = (self.mask.clone(), self.maybe_empty);
        let live = self.facts.branch(inst);
        let otherwise = self.prim(Prim::Not, Scalar::Bool, &[condition]);
        let masks = [condition, &otherwise].map(|taken| self.and(&entry, taken));
        let accepted = self.arm(&masks[0], accept, Some(&live.at_reject));
        let rejected = self.arm(&masks[1], reject, (!accepted.is(false)).then_some(&live.after));
        if accepted == masks[0] && rejected == masks[1] {
            (self.mask, self.maybe_empty) = (entry, maybe_empty);
        } else {
            let mask = self.or(&accepted, &rejected);
            self.resume(mask);
        }
    }

    /// Runs a block for some lanes, while others wait to read `awaited`. Gives those that reach its end.
    pub(super) fn arm(&mut self, mask: &Val, block: &Block, awaited: Option<&LocalSet>) -> Val {
        if block.is_empty() {
            return mask.clone();
        }
        let (mark, target, outer) = (self.emit.mark(), self.emit.new_target(), self.awaited.clone());
        awaited.iter().for_each(|locals| self.awaited.add_all(locals));
        self.frames.push(Frame {
            label: None,
            target,
            jumps: 0,
            has_waiting: true,
            arrived: None,
            has_arrivals: false,
            leaks: false,
        });
        (self.mask, self.maybe_empty) = (mask.clone(), true);
        self.block(block);
        self.awaited = outer;
        let Frame { jumps, leaks, .. } = self.frames.pop().expect("the frame was pushed");
        let ends_in_skip = jumps > 0
            && self.emit.out.pop_if(|last| matches!(last, Stmt::Break(to) if *to == target)).is_some();
        let end = self.mask.clone();
        if jumps == u32::from(ends_in_skip) {
            return if leaks { end } else { mask.clone() };
        }
        let reached = (leaks && !end.is(false)).then(|| self.mask_slot(&end));
        let body = self.emit.cut(mark);
        reached.iter().for_each(|slot| self.write(slot, &Val::bool(false)));
        self.emit.push(Stmt::Block(target, body));
        match reached {
            Some(slot) => self.read(&slot),
            None if leaks => end,
            None => mask.clone(),
        }
    }

    pub(super) fn labelled(&mut self, label: Label, body: &Block, repeats: bool) {
        if repeats {
            self.skip_if_empty();
            self.start_streams(label);
            if contains(body, &mut is_visible_write) {
                self.retreat = None;
            }
        }
        let (entry, maybe_empty, outer) = (self.mask.clone(), self.maybe_empty, self.awaited.clone());
        let has_waiting = self.assumed.waits[label.index()];
        if has_waiting {
            self.awaited.add_all(&self.facts.live_after[label.index()]);
        }
        let arrived = self.mask_slot(&Val::bool(false));
        let carried = (repeats && self.assumed.shrinks[label.index()]).then(|| self.mask_slot(&entry));
        let (mark, target) = (self.emit.mark(), self.emit.new_target());
        let (label, arrived) = (Some(label), Some(arrived));
        self.frames.push(Frame {
            label,
            target,
            jumps: 0,
            has_waiting,
            arrived,
            has_arrivals: false,
            leaks: false,
        });
        if let Some(slot) = &carried {
            self.mask = self.read(slot);
        }

        self.loop_depth += u32::from(repeats);
        self.block(body);
        self.loop_depth -= u32::from(repeats);
        match (self.mask.is(false), repeats) {
            (true, _) => {}
            (false, false) => self.arrive(self.frames.len() - 1),
            (false, true) => {
                self.skip_if_empty();
                carried.iter().for_each(|slot| self.write(slot, &self.mask.clone()));
            }
        }

        let frame = self.frames.pop().expect("the frame was pushed");
        let body = self.emit.cut(mark);
        self.emit.push(if repeats { Stmt::Loop(target, body) } else { Stmt::Block(target, body) });
        self.awaited = outer;
        match frame.arrived {
            Some(arrived) if frame.leaks => {
                let mask = self.read(&arrived);
                self.resume(mask);
            }
            _ if frame.has_arrivals || frame.jumps > 0 => {
                (self.mask, self.maybe_empty) = (entry, maybe_empty)
            }
            _ => self.mask = Val::bool(false),
        }
    }

    fn arrive(&mut self, frame: usize) {
        self.frames[frame].has_arrivals = true;
        let arrived = self.frames[frame].arrived.clone().expect("a label collects its lanes");
        let earlier = self.read(&arrived);
        let all = self.or(&earlier, &self.mask.clone());
        self.write(&arrived, &all);
    }

    pub(super) fn leave(&mut self, label: Label) {
        let position = self
            .frames
            .iter()
            .rposition(|frame| frame.label == Some(label))
            .expect("the label encloses its break");
        self.arrive(position);
        let jump = if self.frames[position + 1..].iter().any(|frame| frame.has_waiting) {
            let assumed = &mut *self.assumed;
            assumed.changed |= !std::mem::replace(&mut assumed.waits[label.index()], true);
            for label in self.frames[position..].iter().filter_map(|frame| frame.label) {
                assumed.changed |= !std::mem::replace(&mut assumed.shrinks[label.index()], true);
            }
            self.frames[position + 1..].iter_mut().for_each(|frame| frame.leaks = true);
            self.skip()
        } else {
            Stmt::Break(self.frames[position].target)
        };
        self.emit.push(jump);
        self.mask = Val::bool(false);
    }
}
