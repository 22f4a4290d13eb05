//! Works out which lanes take part in each wave operation.
//!
//! Precondition:  a kernel without calls.
//! Postcondition: before each wave operation, a local holds the mask of the lanes that are active by the
//!                structure of the code. It starts as the mask of the lanes that run the kernel.
//!
//! CUDA's threads diverge and meet again as the hardware likes, so `__activemask` may name too few.
//! Here each branch around a wave operation takes a ballot. For that, every lane must reach the end of
//! such a construct: an exit from one only notes where it goes, and the code that it skips tests the note.

use slang_ir::{
    Block, Builder, Case, FuncId, Id, Inst, Label, LocalId, Module, Op, Place, Prim, Scalar, TypeId, ValueId,
    WaveOp, walk, walk_blocks_mut,
};
use slang_passes::rewrite::{contains, rebuild};

/// Gives the local, if the kernel has wave operations. No pass may remove its stores afterwards.
pub(super) fn track_active_lanes(module: &mut Module, kernel: FuncId) -> Option<LocalId> {
    if !has_wave(&module.functions[kernel].body) {
        return None;
    }
    let mut named = |name: &str| {
        let local = slang_ir::Local { name: Some(name.into()), ty: TypeId::U32 };
        module.functions[kernel].locals.push(local)
    };
    let tracker = Tracker { active: named("active_lanes"), pending: named("pending_exit") };
    rebuild(module, kernel, |builder, body| {
        let lanes = builder.load(Place::local(tracker.active));
        tracker.block(builder, body, lanes);
    });
    Some(tracker.active)
}

pub(super) fn has_wave(block: &Block) -> bool {
    contains(block, &mut |op| matches!(op, Op::Wave(..)))
}

/// The note of a lane that has taken no exit.
const RUNNING: u32 = 0;

/// The note of a lane that has taken this exit.
fn note_of(exit: &Op) -> Option<u32> {
    match exit {
        Op::Return(_) => Some(1),
        Op::Break(label) => Some(2 + 2 * label.index() as u32),
        Op::Continue(label) => Some(3 + 2 * label.index() as u32),
        _ => None,
    }
}

/// The notes of the exits that leave `block`.
fn exits_from(block: &Block) -> Vec<u32> {
    let (mut inner, mut exits) = (Vec::new(), Vec::new());
    walk(block, &mut |inst| match inst.op {
        Op::Loop { label, .. } | Op::Switch { label, .. } | Op::Block { label, .. } => inner.push(label),
        Op::Break(label) | Op::Continue(label) if inner.contains(&label) => {}
        _ => exits.extend(note_of(&inst.op)),
    });
    exits
}

struct Tracker {
    active: LocalId,
    pending: LocalId,
}

impl Tracker {
    /// Appends `block`, which exactly `lanes` enter. All of them reach its end.
    fn block(&self, builder: &mut Builder, mut block: Block, lanes: ValueId) {
        if !has_wave(&block) {
            return self.plain(builder, block);
        }
        let may_exit = |inst: &Inst| !exits_from(&vec![inst.clone()]).is_empty();
        let rest = block.iter().position(may_exit).map_or(Block::new(), |last| block.split_off(last + 1));
        for inst in block {
            builder.span = inst.span;
            self.inst(builder, inst, lanes);
        }
        if !rest.is_empty() {
            let is_running = self.has_note(builder, RUNNING);
            self.branch(builder, is_running, rest, Block::new(), lanes);
        }
    }

    fn inst(&self, builder: &mut Builder, inst: Inst, lanes: ValueId) {
        let mut is_tracked = false;
        inst.op.for_each_block(|nested| is_tracked |= has_wave(nested));
        match inst.op {
            Op::Wave(..) => {
                builder.store(Place::local(self.active), lanes);
                builder.append(inst);
            }
            _ if !is_tracked => self.plain(builder, vec![inst]),
            Op::If { condition, accept, reject } => self.branch(builder, condition, accept, reject, lanes),
            Op::Loop { label, body, step } => self.repeat(builder, label, body, step, lanes),
            Op::Block { label, body } => {
                let mut body = builder.nested(|builder| self.block(builder, body, lanes));
                builder.block.append(&mut body);
                self.arrive(builder, &Op::Break(label));
            }
            Op::Switch { label, selector, cases, default } => {
                let chain = as_branches(builder, selector, cases, default);
                self.inst(builder, Inst { op: Op::Block { label, body: chain }, ..inst }, lanes);
            }
            _ => unreachable!("a lowered kernel has no other construct"),
        }
    }

    /// Appends code without wave operations, in which an exit that leaves it goes to its end.
    fn plain(&self, builder: &mut Builder, mut body: Block) {
        let exits = exits_from(&body);
        if exits.is_empty() {
            return builder.block.append(&mut body);
        }
        let label = builder.function.new_label();
        walk_blocks_mut(&mut body, &mut |block| {
            let note = block.last().and_then(|inst| note_of(&inst.op)).filter(|note| exits.contains(note));
            if let Some((note, exit)) = note.and_then(|note| Some((note, block.pop()?))) {
                let store = Op::Store(Place::local(self.pending), builder.u32(note));
                block.extend([store, Op::Break(label)].map(|op| Inst { op, ..exit }));
            }
        });
        builder.effect(Op::Block { label, body });
    }

    fn branch(
        &self,
        builder: &mut Builder,
        condition: ValueId,
        accept: Block,
        reject: Block,
        lanes: ValueId,
    ) {
        let (mut taken, mut others) = (lanes, lanes);
        if has_wave(&accept) || has_wave(&reject) {
            taken = self.ballot(builder, condition, lanes);
            others = builder.prim(Prim::Xor, &[lanes, taken]);
        }
        let accept = builder.nested(|builder| self.block(builder, accept, taken));
        let reject = builder.nested(|builder| self.block(builder, reject, others));
        builder.effect(Op::If { condition, accept, reject });
    }

    fn repeat(&self, builder: &mut Builder, label: Label, body: Block, step: Block, lanes: ValueId) {
        let looping = builder.spill(lanes);
        let body = builder.nested(|builder| {
            let lanes = builder.load(looping.clone());
            self.block(builder, body, lanes);
            self.arrive(builder, &Op::Continue(label));
            let stays = self.has_note(builder, RUNNING);
            let lanes = self.ballot(builder, stays, lanes);
            let leave = builder.nested(|builder| builder.effect(Op::Break(label)));
            builder.effect(Op::If { condition: stays, accept: Block::new(), reject: leave });
            builder.store(looping, lanes);
            self.block(builder, step, lanes);
        });
        builder.effect(Op::Loop { label, body, step: Block::new() });
        self.arrive(builder, &Op::Break(label));
    }

    /// The lanes that took `exit` run again from here.
    fn arrive(&self, builder: &mut Builder, exit: &Op) {
        let has_arrived = self.has_note(builder, note_of(exit).expect("it is an exit"));
        builder.when(has_arrived, |builder| {
            let running = builder.u32(RUNNING);
            builder.store(Place::local(self.pending), running);
        });
    }

    fn has_note(&self, builder: &mut Builder, note: u32) -> ValueId {
        let operands = [builder.load(Place::local(self.pending)), builder.u32(note)];
        builder.prim(Prim::Eq, &operands)
    }

    fn ballot(&self, builder: &mut Builder, condition: ValueId, lanes: ValueId) -> ValueId {
        builder.store(Place::local(self.active), lanes);
        let votes = Op::Wave(WaveOp::Ballot, [condition][..].into());
        let votes = builder.value(votes, TypeId::vector(Scalar::U32, 4));
        builder.extract(votes, 0)
    }
}

/// A switch as a chain of `If`s.
fn as_branches(builder: &mut Builder, selector: ValueId, cases: Vec<Case>, default: Block) -> Block {
    let scalar = builder.lanes(selector).0;
    cases.into_iter().rfold(default, |reject, case| {
        builder.nested(|builder| {
            let mut condition = builder.literal(slang_ir::Literal::bool(false));
            for bits in case.values {
                let value = builder.literal(slang_ir::Literal::from_bits(scalar, bits));
                let is_equal = builder.prim(Prim::Eq, &[selector, value]);
                condition = builder.prim(Prim::Or, &[condition, is_equal]);
            }
            builder.effect(Op::If { condition, accept: case.body, reject });
        })
    })
}
