//! What is true of the scalar code, whatever it is vectorized for.

use rustc_hash::FxHashMap;
use slang_ir::{Block, Function, Id, Inst, LocalId, Op, Root, Step, walk};
use slang_passes::rewrite::contains;
use slang_passes::{BoundedIndices, find_bounded_indices};

use super::streams::{Streams, find_streams};
use super::sums::{Sums, find_sums};
use crate::CpuKernel;

#[derive(Clone, PartialEq, Default)]
pub(super) struct LocalSet(Vec<u64>);

impl LocalSet {
    pub fn empty(function: &Function) -> Self {
        Self(vec![0; function.locals.len().div_ceil(64)])
    }

    pub fn contains(&self, local: LocalId) -> bool {
        self.0[local.index() / 64] >> (local.index() % 64) & 1 != 0
    }

    fn set(&mut self, local: LocalId, present: bool) {
        let (word, bit) = (&mut self.0[local.index() / 64], local.index() % 64);
        *word = *word & !(1 << bit) | u64::from(present) << bit;
    }

    pub fn add_all(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, more)| *word |= more);
    }
}

/// The locals that a thread will read before it writes them, from two points of an `If`.
pub(super) struct BranchLiveness {
    pub at_reject: LocalSet,
    pub after: LocalSet,
}

pub(super) struct Facts {
    pub read_before_written: LocalSet,
    /// The live locals at the end of each label.
    pub live_after: Vec<LocalSet>,
    branches: FxHashMap<*const Inst, BranchLiveness>,
    /// For each value: whether an index is computed from it.
    pub feeds_index: Vec<bool>,
    /// For each value: whether it is computed from a buffer's contents.
    pub is_data: Vec<bool>,
    pub is_used: Vec<bool>,
    pub streams: Streams,
    pub sums: Vec<Sums>,
    pub has_pointer_atomics: bool,
    /// There is no fence, and no pointer through which a thread could read what it stores.
    pub orders_nothing: bool,
    pub bounded: BoundedIndices,
}

impl Facts {
    pub fn new(kernel: &CpuKernel) -> Self {
        let function = kernel.function();
        let none = LocalSet::empty(function);
        let bounded = find_bounded_indices(function);
        let mut facts = Self {
            read_before_written: none.clone(),
            live_after: vec![none.clone(); function.labels.len()],
            branches: FxHashMap::default(),
            feeds_index: vec![false; function.values.len()],
            is_used: vec![false; function.values.len()],
            is_data: find_data(kernel),
            streams: find_streams(kernel, &bounded),
            sums: Vec::new(),
            orders_nothing: !contains(&function.body, &mut |op| {
                op.uses_pointer() || matches!(op, Op::Barrier(barrier) if barrier.buffers)
            }),
            has_pointer_atomics: contains(&function.body, &mut |op| {
                matches!(op, Op::Atomic { .. }) && op.uses_pointer()
            }),
            bounded,
        };
        let mut loop_heads = facts.live_after.clone();
        loop {
            let before = loop_heads.clone();
            facts.read_before_written = facts.liveness(&function.body, none.clone(), &mut loop_heads);
            if before == loop_heads {
                break;
            }
        }
        facts.trace_uses(function);
        facts.sums = find_sums(kernel, &facts.is_used);
        facts
    }

    pub fn branch(&self, inst: &Inst) -> &BranchLiveness {
        &self.branches[&std::ptr::from_ref(inst)]
    }

    /// From what is live at the end of a block to what is live at its start.
    fn liveness(&mut self, block: &Block, mut live: LocalSet, loop_heads: &mut [LocalSet]) -> LocalSet {
        for inst in block.iter().rev() {
            match &inst.op {
                Op::Load(place) | Op::Store(place, _) => {
                    if let (Root::Local(local), true) = (place.root, place.path.is_empty()) {
                        live.set(local, matches!(inst.op, Op::Load(_)));
                    }
                }
                Op::If { accept, reject, .. } => {
                    let (at_reject, after) = (self.liveness(reject, live.clone(), loop_heads), live.clone());
                    live = self.liveness(accept, live, loop_heads);
                    live.add_all(&at_reject);
                    self.branches.insert(inst, BranchLiveness { at_reject, after });
                }
                Op::Block { label, body } => {
                    self.live_after[label.index()] = live.clone();
                    live = self.liveness(body, live, loop_heads);
                }
                Op::Loop { label, body, .. } => {
                    self.live_after[label.index()] = live;
                    live = self.liveness(body, loop_heads[label.index()].clone(), loop_heads);
                    loop_heads[label.index()] = live.clone();
                }
                Op::Break(label) => live = self.live_after[label.index()].clone(),
                _ => {}
            }
        }
        live
    }

    fn trace_uses(&mut self, function: &Function) {
        let mut insts = Vec::new();
        walk(&function.body, &mut |inst| insts.push(inst));
        let mut index_locals = LocalSet::empty(function);
        for inst in insts.into_iter().rev() {
            inst.op.for_each_operand(|value| self.is_used[value.index()] = true);
            inst.op.for_each_place(|place| {
                for step in &place.path {
                    if let Step::Index(index) = step {
                        self.feeds_index[index.index()] = true;
                    }
                }
            });
            let feeds = inst.result.is_some_and(|result| self.feeds_index[result.index()]);
            match &inst.op {
                Op::Load(slang_ir::Place { root: Root::Local(local), .. }) if feeds => {
                    index_locals.set(*local, true)
                }
                Op::Store(slang_ir::Place { root: Root::Local(local), .. }, value) => {
                    self.feeds_index[value.index()] |= index_locals.contains(*local);
                }
                op if feeds => op.for_each_operand(|value| self.feeds_index[value.index()] = true),
                _ => {}
            }
        }
    }
}

fn find_data(kernel: &CpuKernel) -> Vec<bool> {
    let mut is_data = vec![false; kernel.function().values.len()];
    walk(&kernel.function().body, &mut |inst| {
        let Some(result) = inst.result else { return };
        let mut found = matches!(&inst.op, Op::Load(place) if kernel.regions.buffer_of(place.root).is_some());
        inst.op.for_each_operand(|value| found |= is_data[value.index()]);
        is_data[result.index()] = found;
    });
    is_data
}
