//! Loads in which each lane walks its own stretch of a buffer, as when each thread sums one row.
//!
//! Those would be gathers. Instead a window holds the next elements of every lane, read a register at
//! a time and transposed.

use rustc_hash::FxHashMap;
use slang_ir::{Block, Inst, Label, Op, Place, Prim, Root, Scalar, Step, TypeId, ValueId, walk};
use slang_passes::BoundedIndices;

use super::shape::Val;
use super::{Chunk, Vectorizer, scratch};
use crate::CpuKernel;
use crate::lanes::{Callee, Input, Operand, Stmt, Ty, storage};
use crate::loops::{counters, only_reads};

/// Bounds the scratch memory, which should stay in the nearest cache.
const MAX_STREAMS: usize = 4;

/// The results of the loads that are streams, by their innermost loop.
pub(super) type Streams = FxHashMap<Label, Vec<ValueId>>;

/// A register for each of the next `width` steps, and two that say what to prefetch.
fn window_size(width: u32) -> u32 {
    (width + 2) * width * 4
}

/// The scratch memory for the windows of a chunk.
pub(super) fn windows_size(chunk: Chunk) -> u32 {
    MAX_STREAMS as u32 * chunk.registers * window_size(chunk.width)
}

pub(super) fn find_streams(kernel: &CpuKernel, bounded: &BoundedIndices) -> Streams {
    let mut streams = Streams::default();
    walk(&kernel.function().body, &mut |inst| {
        if let Op::Loop { label, body, .. } = &inst.op
            && only_reads(body)
        {
            let mut loads = loads_in_step(kernel, bounded, body);
            loads.truncate(MAX_STREAMS);
            streams.insert(*label, loads);
        }
    });
    streams
}

/// The loads of 32-bit elements that run in each trip, with an index that grows by one.
fn loads_in_step(kernel: &CpuKernel, bounded: &BoundedIndices, body: &Block) -> Vec<ValueId> {
    let function = kernel.function();
    let counters = counters(function, body);
    let counts_each_trip = |local| {
        body.iter().any(|inst| matches!(&inst.op, Op::Store(place, _) if place.root == Root::Local(local)))
    };
    let is_word = |value: &ValueId| matches!(function.type_of(*value), TypeId::U32 | TypeId::I32);
    // How much each value of the body grows in a trip, if that is known. Any other value stays the same.
    let mut steps = FxHashMap::<ValueId, Option<u64>>::default();
    let mut loads = Vec::new();
    for Inst { op, result, .. } in body {
        let Some(result) = result else { continue };
        let step_of = |value: &ValueId| steps.get(value).copied().unwrap_or(Some(0));
        let step = match op {
            Op::Load(Place { root: Root::Local(local), .. }) if counters.contains_key(local) => {
                counters[local].filter(|_| is_word(result) && counts_each_trip(*local))
            }
            Op::Prim(Prim::Add, terms) if is_word(result) => {
                step_of(&terms[0]).zip(step_of(&terms[1])).map(|(a, b)| a.wrapping_add(b))
            }
            Op::Convert(value) if is_word(value) && is_word(result) => step_of(value),
            _ => {
                let mut is_invariant = op.is_pure() || matches!(op, Op::Load(_));
                op.for_each_operand(|value| is_invariant &= step_of(value) == Some(0));
                is_invariant.then_some(0)
            }
        };
        if let Op::Load(Place { root, path }) = op
            && let ([Step::Index(index)], Some(buffer)) = (path.as_slice(), kernel.regions.buffer_of(*root))
            && kernel.info.buffers[buffer as usize].stride == 4
            && (is_word(result) || function.type_of(*result) == TypeId::F32)
            && step_of(bounded.get(index).map_or(index, |bounded| &bounded.index)) == Some(1)
        {
            loads.push(*result);
        }
        steps.insert(*result, step);
    }
    loads
}

impl Vectorizer<'_> {
    /// Prepares the streams of a loop that is about to start.
    pub(super) fn start_streams(&mut self, label: Label) {
        let loads = self.facts.streams.get(&label).into_iter().flatten();
        let streams = loads.map(|&load| {
            let step = self.emit.vars.push(Ty::Scalar(Scalar::U32));
            self.emit.push(Stmt::Set(step, Operand::u32(0)));
            (load, step)
        });
        self.streams = streams.collect();
    }

    /// The value of a load, if it is a stream whose lanes are far apart.
    pub(super) fn load_stream(&mut self, result: ValueId, place: &Place, scalar: Scalar) -> Option<Val> {
        let stream = self.streams.iter().position(|&(load, _)| load == result)?;
        let (Step::Index(written), Some(buffer)) = (place.path[0], self.kernel.regions.buffer_of(place.root))
        else {
            return None;
        };
        let (index, Chunk { width, registers, .. }) = (self.unbounded(written), self.chunk);
        if matches!(index.stride(), Some(0 | 1)) {
            return None;
        }
        let [pointer, length, scratch] = [Input::Buffer(buffer), Input::Length(buffer), Input::Scratch]
            .map(|input| self.emit.input(input));
        // Registers that lie above each other may well walk the same rows.
        let firsts = self.select(&self.mask.clone(), &index, &Val::u32(0), Scalar::U32);
        let firsts = self.each_register(|this, at| this.register(&firsts, at, Scalar::U32));
        let owner = |at: usize| firsts.iter().position(|&other| other == firsts[at]).unwrap_or(at);
        let windows = self.each_register(|this, at| {
            let position = stream as u32 * registers + owner(at) as u32;
            let offset = scratch::windows_offset(this.kernel, this.facts) + position * window_size(width);
            this.emit.advance(scratch, Operand::u32(offset), Scalar::U8)
        });

        let step = self.emit.get(self.streams[stream].1);
        let next = self.emit.word(Prim::Add, step, Operand::u32(1));
        let next = self.emit.word(Prim::Rem, next, Operand::u32(width));
        self.emit.push(Stmt::Set(self.streams[stream].1, next));
        let is_used_up = self.emit.word(Prim::Eq, step, Operand::u32(0));
        let mark = self.emit.mark();
        for at in (0..windows.len()).filter(|&at| owner(at) == at) {
            let args = [pointer, length, firsts[at], Operand::u32(registers), windows[at]];
            self.emit.effect(Callee::scalar("fill_window", Scalar::U32), &args);
        }
        let fill = self.emit.cut(mark);
        self.emit.push(Stmt::If(is_used_up, fill, Vec::new()));

        let (callee, ty) = (Callee::lanes("stream", storage(scalar)), Ty::Lanes(storage(scalar)));
        let parts = windows.iter().map(|&window| self.emit.read(callee, &[window, step], ty));
        let (value, valid) = (Val::Varying(parts.collect()), self.within_bounds(written));
        Some(self.select(&valid, &value, &Val::zero(scalar), scalar))
    }
}
