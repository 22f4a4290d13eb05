//! Decides which threads share a register, a chunk and a tile, and writes the code of one tile.
//!
//! If threads cannot tell who is in their group, lanes run along x whatever the group size is, and a
//! tile is one chunk. Otherwise a tile is a group, and lanes follow the group index.

use rustc_hash::FxHashMap;
use slang_abi::cpu::{InstructionSet, WAVE_WIDTH};
use slang_ir::{Id, Op, Prim, Root, Scalar, SystemValue, walk};
use slang_passes::rewrite::{contains, size};

use super::facts::{Facts, LocalSet};
use super::scratch::private_offset;
use super::shape::Val;
use super::{Assumptions, Chunk, Vectorizer, sums};
use crate::CpuKernel;
use crate::lanes::{
    Callee, Emitter, Frames, Input, Operand, Program, Stmt, Target, Ty, merge_guards, outline,
    remove_dead_code, sink_below_guards, split_at_barriers,
};
use crate::prelude::Registers;

/// The most instructions, counted once for each register, that interleaving may make. It bounds rustc's time.
const MAX_INTERLEAVED: usize = 4096;
/// The most registers with which a whole group runs as one chunk, where a barrier costs nothing.
const MAX_GROUP_REGISTERS: u32 = 32;

pub(crate) fn vectorize(kernel: &CpuKernel, set: InstructionSet) -> Program {
    let body = &kernel.function().body;
    let Registers { width, interleaved } = Registers::of(set);
    let affordable = (MAX_INTERLEAVED / size(body).max(1)).max(1) as u32;
    let interleaved = interleaved.min(1 << affordable.ilog2());
    let mut tile = Tile { kernel, facts: Facts::new(kernel), emit: Emitter::default(), width };

    let has_waves = contains(body, &mut |op| matches!(op, Op::Wave(..)));
    if !has_waves && !kernel.info.needs_whole_groups && kernel.regions.shared_size == 0 {
        return tile.rows(interleaved);
    }
    let whole = kernel.info.group_size.iter().product::<u32>().div_ceil(width);
    if has_waves {
        return tile.group(WAVE_WIDTH / width).0;
    }
    if whole <= affordable.min(MAX_GROUP_REGISTERS) {
        // A loop that lanes leave one by one would keep all registers busy until the last has left.
        let (program, loops_diverge) = tile.group(whole);
        if !loops_diverge {
            return program;
        }
    }
    tile.group(interleaved.min(whole)).0
}

struct Tile<'a> {
    kernel: &'a CpuKernel,
    facts: Facts,
    emit: Emitter,
    width: u32,
}

impl Tile<'_> {
    /// A fast version for the inside of the grid, and a general one that takes one register at a time.
    fn rows(&mut self, registers: u32) -> Program {
        // Registers that lie above each other diverge less than a long row, and share a stencil's loads.
        let axis = usize::from(!self.kernel.is_flat && self.uses_rows());
        let (width, mut tile) = (self.width, [self.width, 1, 1]);
        tile[axis] *= registers;
        let step = if axis == 0 { width } else { 1 };
        let ids = |this: &mut Vectorizer, first_register: Operand| {
            [0, 1, 2].map(|along| {
                let position = this.emit.input(Input::Tile(along));
                let origin = this.emit.word(Prim::Mul, position, Operand::u32(tile[along]));
                let bases = this.each_register(|this, register| {
                    let register = this.emit.word(Prim::Add, first_register, Operand::u32(register as u32));
                    let distance = this.emit.word(
                        Prim::Mul,
                        register,
                        Operand::u32(if along == axis { step } else { 0 }),
                    );
                    this.emit.word(Prim::Add, origin, distance)
                });
                Val::linear(bases, i32::from(along == 0))
            })
        };

        let (whole, done) = (self.emit.mark(), self.emit.new_target());
        // A group narrower than a register suggests a grid that is too, which is not worth a second version.
        if registers > 1 && self.kernel.info.group_size.iter().product::<u32>() >= 8 {
            let (fast, retreat) = (self.emit.mark(), self.emit.new_target());
            self.chunk(Chunk { width, registers, takes_turns: false }, Some(retreat), |this| {
                let ids = ids(this, Operand::u32(0));
                for (along, id) in ids.iter().enumerate().take(axis + 1) {
                    let grid = this.emit.input(Input::Grid(along));
                    this.settle_range(id, grid);
                }
                this.number_from_grid(ids);
                Val::bool(true)
            });
            self.emit.push(Stmt::Break(done));
            let fast = self.emit.cut(fast);
            self.emit.push(Stmt::Block(retreat, fast));
        }
        self.repeat(registers, |tile, register| {
            tile.chunk(Chunk { width, registers: 1, takes_turns: false }, None, |this| {
                let ids = ids(this, register);
                let mask =
                    ids.iter().enumerate().take(axis + 1).fold(Val::bool(true), |mask, (along, id)| {
                        let grid = Val::Uniform(this.emit.input(Input::Grid(along)));
                        let is_inside = this.word(Prim::Lt, id, &grid);
                        this.and(&mask, &is_inside)
                    });
                this.number_from_grid(ids);
                mask
            });
        });
        let whole = self.emit.cut(whole);
        self.emit.push(Stmt::Block(done, whole));
        self.finish(tile, Chunk { width, registers, takes_turns: false }, 1)
    }

    /// Whether the kernel asks for its position along y, other than to name a thread in its log.
    fn uses_rows(&self) -> bool {
        let is_log = |root| matches!(root, Root::Global(id) if self.kernel.module.globals[id].name == slang_abi::log::NAME);
        let (mut rows, mut found) = (Vec::new(), false);
        walk(&self.kernel.function().body, &mut |inst| match &inst.op {
            Op::Extract(_, 1) => rows.extend(inst.result),
            Op::Store(place, _) if is_log(place.root) => {}
            op => op.for_each_operand(|value| found |= rows.contains(value)),
        });
        found
    }

    /// Also says whether lanes may leave some loop at different times.
    fn group(&mut self, registers: u32) -> (Program, bool) {
        let info = &self.kernel.info;
        let (threads, lanes) = (info.group_size.iter().product::<u32>(), registers * self.width);
        let count = threads.div_ceil(lanes);
        let chunk = Chunk { width: self.width, registers, takes_turns: count > 1 && info.needs_whole_groups };
        let mut loops_diverge = false;
        let mut write = |tile: &mut Self, position| {
            loops_diverge = tile.chunk(chunk, None, |this| this.number_from_group(position))
        };
        if chunk.takes_turns {
            self.emit.chunks = count;
            let position = self.emit.input(Input::Chunk);
            write(self, position);
        } else {
            self.repeat(count, write);
        }
        (self.finish(info.group_size, chunk, count), loops_diverge)
    }

    fn repeat(&mut self, count: u32, body: impl FnOnce(&mut Self, Operand)) {
        if count == 1 {
            return body(self, Operand::u32(0));
        }
        let counter = self.emit.vars.push(Ty::Scalar(Scalar::U32));
        self.emit.push(Stmt::Set(counter, Operand::u32(0)));
        let (mark, target) = (self.emit.mark(), self.emit.new_target());
        let index = self.emit.get(counter);
        body(self, index);
        let next = self.emit.word(Prim::Add, index, Operand::u32(1));
        self.emit.push(Stmt::Set(counter, next));
        let goes_on = self.emit.word(Prim::Lt, next, Operand::u32(count));
        self.emit.guard(goes_on, target);
        let body = self.emit.cut(mark);
        self.emit.push(Stmt::Loop(target, body));
    }

    /// Writes the kernel for one chunk. `start` numbers its threads, and gives those that run.
    fn chunk(
        &mut self,
        chunk: Chunk,
        retreat: Option<Target>,
        start: impl Fn(&mut Vectorizer) -> Val,
    ) -> bool {
        let function = self.kernel.function();
        let labels = vec![false; function.labels.len()];
        let mut assumed = Assumptions {
            shapes: vec![None; function.locals.len()],
            waits: labels.clone(),
            shrinks: labels,

            changed: false,
        };
        loop {
            let mark = self.emit.mark();
            let mut vectorizer = Vectorizer {
                kernel: self.kernel,
                function,
                facts: &self.facts,
                chunk,
                emit: &mut self.emit,
                assumed: &mut assumed,
                values: vec![None; function.values.len()],
                vectors: FxHashMap::default(),
                system: FxHashMap::default(),
                locals: vec![None; function.locals.len()],
                mask: Val::bool(true),
                maybe_empty: false,
                frames: Vec::new(),
                awaited: LocalSet::empty(function),
                loop_depth: 0,
                streams: Vec::new(),
                held: None,
                retreat,
            };
            let mask = start(&mut vectorizer);
            vectorizer.start_locals();
            vectorizer.clear_private_memory();
            vectorizer.arm(&mask, &function.body, None);
            if !std::mem::take(&mut assumed.changed) {
                break;
            }
            self.emit.cut(mark);
        }
        let mut loops_diverge = false;
        walk(&function.body, &mut |inst| {
            loops_diverge |= matches!(inst.op, Op::Loop { label, .. } if assumed.shrinks[label.index()])
        });
        loops_diverge
    }

    /// A tile has `count` chunks, of which the largest is `chunk`.
    fn finish(&mut self, tile: [u32; 3], chunk: Chunk, count: u32) -> Program {
        let turns = chunk.takes_turns.then_some(count);
        let lanes = chunk.width * chunk.registers * turns.unwrap_or(1);
        let mut emit = std::mem::take(&mut self.emit);
        merge_guards(&mut emit.out);
        remove_dead_code(&mut emit);
        sink_below_guards(&mut emit.out);
        let private_size = u64::from(self.kernel.regions.private_size) * u64::from(lanes);
        let offset =
            (u64::from(private_offset(self.kernel, &self.facts, chunk)) + private_size).next_multiple_of(64);
        let (mut phases, frames) = match turns {
            Some(count) => {
                let (phases, size) = split_at_barriers(&mut emit, self.width);
                (phases, Some(Frames { offset, size, count }))
            }
            None => (vec![emit.out], None),
        };
        let scratch_size =
            offset + frames.map_or(0, |frames| u64::from(frames.size) * u64::from(frames.count));
        phases.iter_mut().for_each(outline);
        let [mut before, mut after] = [Emitter::default(), Emitter::default()];
        sums::open(&mut before, self.kernel, &self.facts.sums);
        sums::settle(&mut after, self.kernel, &self.facts.sums, None);
        after.effect(Callee::scalar("finish_stores", Scalar::U32), &[]);
        Program {
            before: before.out,
            after: after.out,
            phases,
            regs: emit.regs,
            vars: emit.vars,
            tile,
            scratch_size,
            frames,
        }
    }
}

impl Vectorizer<'_> {
    /// Each thread's position in the chunk.
    pub(super) fn lane_numbers(&mut self) -> Val {
        Val::linear(self.each_register(|this, register| Operand::u32(register as u32 * this.chunk.width)), 1)
    }

    fn number_from_grid(&mut self, ids: [Val; 3]) {
        let size = self.kernel.info.group_size.map(Val::u32);
        let [group, local] =
            [Prim::Div, Prim::Rem].map(|prim| [0, 1, 2].map(|axis| self.word(prim, &ids[axis], &size[axis])));
        let index = [2, 1, 0].into_iter().fold(Val::u32(0), |outer, axis| {
            let scaled = self.word(Prim::Mul, &outer, &size[axis]);
            self.word(Prim::Add, &scaled, &local[axis])
        });
        self.define_system_values(ids, group, local, index);
    }

    /// Gives the lanes that hold a thread of the grid.
    fn number_from_group(&mut self, chunk: Operand) -> Val {
        let info = &self.kernel.info;
        let (size, lanes) = (info.group_size, self.chunk.width * self.chunk.registers);
        let first = Val::Uniform(self.emit.word(Prim::Mul, chunk, Operand::u32(lanes)));
        let numbers = self.lane_numbers();
        let index = self.word(Prim::Add, &numbers, &first);
        let threads: u32 = size.iter().product();
        let mut mask = if threads.is_multiple_of(lanes) {
            Val::bool(true)
        } else {
            self.word(Prim::Lt, &index, &Val::u32(threads))
        };

        let local = [0, 1, 2].map(|axis| {
            let quotient = self.word(Prim::Div, &index, &Val::u32(size[..axis].iter().product()));
            let is_last = size[axis] > 1 && size[axis + 1..].iter().all(|&later| later == 1);
            if is_last { quotient } else { self.word(Prim::Rem, &quotient, &Val::u32(size[axis])) }
        });
        let group = [0, 1, 2].map(|axis| Val::Uniform(self.emit.input(Input::Tile(axis))));
        let ids = [0, 1, 2].map(|axis| {
            let origin = self.word(Prim::Mul, &group[axis], &Val::u32(size[axis]));
            if !info.needs_whole_groups && size[axis] > 1 {
                let grid = Val::Uniform(self.emit.input(Input::Grid(axis)));
                let room = self.word(Prim::Sub, &grid, &origin);
                let is_inside = self.word(Prim::Lt, &local[axis], &room);
                mask = self.and(&mask, &is_inside);
            }
            self.word(Prim::Add, &local[axis], &origin)
        });
        self.define_system_values(ids, group, local, index);
        mask
    }

    fn define_system_values(&mut self, ids: [Val; 3], group: [Val; 3], local: [Val; 3], index: Val) {
        let size = self.kernel.info.group_size.map(Val::u32);
        let count = [0, 1, 2].map(|axis| {
            let grid = Val::Uniform(self.emit.input(Input::Grid(axis)));
            let last = self.word(Prim::Sub, &grid, &Val::u32(1));
            let last_group = self.word(Prim::Div, &last, &size[axis]);
            self.word(Prim::Add, &last_group, &Val::u32(1))
        });
        let lane = self.word(Prim::Rem, &index, &Val::u32(WAVE_WIDTH));
        self.system.extend([
            (SystemValue::DispatchThreadId, ids.into()),
            (SystemValue::GroupId, group.into()),
            (SystemValue::GroupThreadId, local.into()),
            (SystemValue::GroupIndex, vec![index]),
            (SystemValue::GroupSize, size.into()),
            (SystemValue::GroupCount, count.into()),
            (SystemValue::WaveLaneIndex, vec![lane]),
            (SystemValue::WaveLaneCount, vec![Val::u32(WAVE_WIDTH)]),
        ]);
    }
}
