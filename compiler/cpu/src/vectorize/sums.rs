//! Atomic additions to a buffer whose results are unused, as those of gradients and histograms are.
//!
//! Each core adds them up in its scratch memory, and hands the sums on at the end of its tiles. Atomics
//! are relaxed, so no thread can tell, provided that the sums also go before any fence, and before
//! any other use of that buffer.

use slang_ir::{AtomicOp, Id, Inst, Op, Place, Prim, Scalar, walk};
use slang_passes::rewrite::contains;

use super::memory::Access;
use super::shape::Val;
use super::wave::identity;
use super::{Vectorizer, buffers, scratch};
use crate::CpuKernel;
use crate::lanes::{Callee, Emitter, Input, Operand, Operation, storage};

/// Bounds the scratch memory. Additions to further buffers are made at once.
const MAX_BUFFERS: usize = 4;
/// That of `Sums` in the prelude, for the widest registers.
pub(super) const SIZE: u32 = 4096 * (64 + 4 + 4) + 64;

/// A buffer whose additions of one type wait.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Sums {
    buffer: u32,
    scalar: Scalar,
}

impl Sums {
    /// Those that `inst` could add to.
    fn of(kernel: &CpuKernel, is_used: &[bool], inst: &Inst) -> Option<Self> {
        let (Op::Atomic { op: AtomicOp::Add, place, .. }, result) = (&inst.op, inst.result?) else {
            return None;
        };
        let function = kernel.function();
        let scalar = storage(function.type_of(result).as_scalar()?);
        // Adding the terms up first rounds in another way.
        let is_exact_enough = scalar == Scalar::U32 || scalar == Scalar::F32 && !function.precise;
        (is_exact_enough && !is_used[result.index()])
            .then_some(Self { buffer: kernel.regions.buffer_of(place.root)?, scalar })
    }
}

pub(super) fn find_sums(kernel: &CpuKernel, is_used: &[bool]) -> Vec<Sums> {
    let (body, mut found) = (&kernel.function().body, Vec::<Sums>::new());
    // A pointer may name any buffer.
    if !contains(body, &mut |op| op.uses_pointer()) {
        walk(body, &mut |inst| {
            let is_new = |sums: &Sums| found.iter().all(|known| known.buffer != sums.buffer);
            found.extend(Sums::of(kernel, is_used, inst).filter(is_new));
        });
    }
    found.truncate(MAX_BUFFERS);
    found
}

fn address(emit: &mut Emitter, kernel: &CpuKernel, position: usize) -> Operand {
    let start = emit.input(Input::Scratch);
    emit.advance(start, Operand::u32(scratch::sums_offset(kernel) + position as u32 * SIZE), Scalar::U8)
}

/// What runs before the first tile.
pub(super) fn open(emit: &mut Emitter, kernel: &CpuKernel, all: &[Sums]) {
    for (position, &Sums { buffer, .. }) in all.iter().enumerate() {
        let args = [
            address(emit, kernel, position),
            emit.input(Input::Buffer(buffer)),
            buffers::length_in(emit, kernel, buffer, Scalar::U32),
            buffers::has_one_name(emit, kernel, buffer),
        ];
        emit.effect(Callee::scalar("open_sums", Scalar::U32), &args);
    }
}

/// Adds what waits to its buffer: to all of them, or `only` to one.
pub(super) fn settle(emit: &mut Emitter, kernel: &CpuKernel, all: &[Sums], only: Option<u32>) {
    for (position, sums) in all.iter().enumerate() {
        if only.is_none_or(|buffer| buffer == sums.buffer) {
            let args = [address(emit, kernel, position)];
            emit.effect(Callee::scalar("settle", sums.scalar), &args);
        }
    }
}

impl Vectorizer<'_> {
    /// Says whether `inst` is an addition that now waits. If not, what it could see is settled.
    pub(super) fn defer_or_settle(&mut self, inst: &Inst) -> bool {
        let (kernel, all) = (self.kernel, &self.facts.sums);
        let own = Sums::of(kernel, &self.facts.is_used, inst);
        match (&inst.op, all.iter().position(|&sums| Some(sums) == own)) {
            (Op::Atomic { place, value, .. }, Some(position)) => {
                self.defer(position, place, &self.value(*value));
                return true;
            }
            (Op::Load(place) | Op::Store(place, _) | Op::Atomic { place, .. }, _) => {
                if let Some(buffer) = kernel.regions.buffer_of(place.root) {
                    settle(self.emit, kernel, all, Some(buffer));
                }
            }
            (Op::Barrier(barrier), _) if barrier.buffers => settle(self.emit, kernel, all, None),
            _ => {}
        }
        false
    }

    fn defer(&mut self, position: usize, place: &Place, value: &Val) {
        let scalar = self.facts.sums[position].scalar;
        let (Access { offset, .. }, mask) = self.write_access(place, scalar);
        let value = self.select(&mask, value, &identity(Prim::Add, scalar), scalar);
        // Registers that name the same words are added up first.
        let mut additions: Vec<[Operand; 3]> = Vec::new();
        for at in 0..self.chunk.registers as usize {
            let parts = [(&offset, Scalar::U32), (&value, scalar), (&mask, Scalar::Bool)];
            let [offsets, terms, lanes] = parts.map(|(part, scalar)| self.register(part, at, scalar));
            match additions.iter_mut().find(|[known, ..]| *known == offsets) {
                Some([_, sum, all]) => {
                    *sum = self.emit.on_lanes(Operation::Prim(Prim::Add, scalar), &[*sum, terms]);
                    *all = self.emit.on_lanes(Operation::Prim(Prim::Or, Scalar::Bool), &[*all, lanes]);
                }
                None => additions.push([offsets, terms, lanes]),
            }
        }
        let sums = address(self.emit, self.kernel, position);
        for [offsets, terms, lanes] in additions {
            self.emit.effect(Callee::lanes("defer", scalar), &[sums, offsets, terms, lanes]);
        }
    }
}
