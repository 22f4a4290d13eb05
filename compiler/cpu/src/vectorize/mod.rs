//! Turns the code of one thread into the code of many, each in a lane of a register.
//!
//! A *chunk* is the threads that run together: several registers of them, so that the processor has
//! independent work while it waits for a result. `tiles` decides which threads those are. A value is
//! uniform, linear or varying over the chunk (`shape`), and the lanes that run are a mask (`control`).
//!
//! What a loop or a local needs is known only after its code has been seen. So a chunk is written
//! under [`Assumptions`], and written again whenever one of them turns out too hopeful.

mod atomics;
mod buffers;
mod control;
mod facts;
mod fields;
mod memory;
mod pointers;
mod scratch;
mod shape;
mod speculate;
mod streams;
mod sums;
mod tiles;
mod wave;

use rustc_hash::FxHashMap;
use slang_ir::{Function, Id, Inst, LocalId, Op, Prim, Root, Scalar, SystemValue, ValueId, WaveOp};
use smallvec::SmallVec;

use crate::CpuKernel;
use crate::lanes::{Callee, Emitter, Operand, Operation, Stmt, Target, Ty, Var, storage};
use control::Frame;
use facts::{Facts, LocalSet};
use shape::{Shape, Val};
pub(crate) use tiles::vectorize;

/// They only ever grow more cautious, so the rewriting ends.
struct Assumptions {
    /// `None` until a local is first used.
    shapes: Vec<Option<Shape>>,
    /// For each label: whether some lanes may wait at its end while others still run inside.
    waits: Vec<bool>,
    /// For each label: whether the mask may lose lanes inside it.
    shrinks: Vec<bool>,
    changed: bool,
}

/// The variables that hold a value of some shape.
#[derive(Clone)]
struct Slot {
    shape: Shape,
    scalar: Scalar,
    vars: SmallVec<[Var; 4]>,
}

/// How many threads run together, and what they have.
#[derive(Clone, Copy)]
struct Chunk {
    /// The lanes of a register.
    width: u32,
    registers: u32,
    /// Whether other chunks of the group run while this one is at a barrier.
    takes_turns: bool,
}

struct Vectorizer<'a> {
    kernel: &'a CpuKernel,
    function: &'a Function,
    facts: &'a Facts,
    chunk: Chunk,
    emit: &'a mut Emitter,
    assumed: &'a mut Assumptions,
    values: Vec<Option<Val>>,
    /// The components of system values and ballots.
    vectors: FxHashMap<ValueId, Vec<Val>>,
    system: FxHashMap<SystemValue, Vec<Val>>,
    locals: Vec<Option<Slot>>,

    /// The lanes that run. It is the literal `false` only where control cannot be.
    mask: Val,
    maybe_empty: bool,
    frames: Vec<Frame>,
    /// The locals that some waiting lane will read.
    awaited: LocalSet,
    loop_depth: u32,
    /// The loads of the latest loop that are streams, each with its step in its window.
    streams: Vec<(ValueId, Var)>,
    held: Option<fields::HeldStores>,
    /// Where to go to start the tile again in its general version. `None` once that is too late.
    retreat: Option<Target>,
}

impl Vectorizer<'_> {
    fn value(&self, id: ValueId) -> Val {
        match self.function.literal(id) {
            Some(literal) => Val::Uniform(Operand::new(literal)),
            None => self.values[id.index()].clone().expect("a value is defined before its use"),
        }
    }

    fn scalar_of(&self, id: ValueId) -> Scalar {
        self.kernel.module.types.lanes(self.function.type_of(id)).expect("values are scalars").0
    }

    fn inst(&mut self, inst: &Inst) {
        if !self.keeps_stores_held(&inst.op) {
            self.release_stores();
        }
        if self.defer_or_settle(inst) {
            return;
        }
        let Some(result) = inst.result else { return self.effect(inst) };
        let scalar = self.scalar_of(result);
        let value = match &inst.op {
            op if op.uses_pointer() => self.pointer_inst(inst),
            Op::Prim(prim, operands) => {
                let (scalar, operands) =
                    (self.scalar_of(operands[0]), operands.iter().map(|&id| self.value(id)));
                let operands: SmallVec<[Val; 3]> = operands.collect();
                let guess = self.speculate(*prim, scalar, &operands, self.facts.feeds_index[result.index()]);
                guess.unwrap_or_else(|| {
                    self.prim(*prim, scalar, &operands.iter().collect::<SmallVec<[_; 3]>>())
                })
            }
            &Op::Select { condition, accept, reject } => {
                self.select(&self.value(condition), &self.value(accept), &self.value(reject), scalar)
            }
            &Op::Convert(value) => self.convert(&self.value(value), self.scalar_of(value), scalar),
            &Op::Bitcast(value) => match self.scalar_of(value) {
                from if storage(from) == storage(scalar) => self.value(value),
                from => self.apply(Operation::Bitcast(from, scalar), &[&self.value(value)]),
            },
            Op::Extract(vector, index) => self.vectors[vector][*index as usize].clone(),
            Op::System(value) => return self.define_vector(result, self.system[value].clone()),
            Op::Wave(WaveOp::Ballot, operands) => {
                let votes = self.ballot(&self.value(operands[0]));
                return self.define_vector(
                    result,
                    [votes, Operand::u32(0), Operand::u32(0), Operand::u32(0)].map(Val::Uniform).into(),
                );
            }
            Op::Wave(op, operands) => self.wave(*op, operands, scalar),
            Op::Load(place) => match self.register_local(place.root) {
                Some(local) => self.load_local(local, scalar),
                None => self.load_stream(result, place, scalar).unwrap_or_else(|| self.load(place, scalar)),
            },
            Op::Atomic { op, place, value } => {
                let (value, is_used) = (self.value(*value), self.facts.is_used[result.index()]);
                self.atomic(*op, place, &value, scalar, is_used)
            }
            Op::BufferLength(place) => self.buffer_length(place.root),
            op => unreachable!("`prepare` leaves no {op:?}"),
        };
        self.values[result.index()] = Some(value);
    }

    fn define_vector(&mut self, result: ValueId, components: Vec<Val>) {
        self.values[result.index()] = Some(components[0].clone());
        self.vectors.insert(result, components);
    }

    fn effect(&mut self, inst: &Inst) {
        match &inst.op {
            op if op.uses_pointer() => drop(self.pointer_inst(inst)),
            Op::Store(place, id) => match self.register_local(place.root) {
                Some(local) => self.store_local(local, self.value(*id), self.scalar_of(*id)),
                None => self.store(place, &self.value(*id), self.scalar_of(*id)),
            },
            Op::If { condition, accept, reject } => match self.value(*condition) {
                Val::Uniform(condition) => self.uniform_branch(condition, accept, reject),
                condition => self.varying_branch(inst, &condition, accept, reject),
            },
            Op::Block { label, body } => self.labelled(*label, body, false),
            Op::Loop { label, body, .. } => self.labelled(*label, body, true),
            Op::Break(label) => self.leave(*label),
            Op::Barrier(barrier) => {
                if barrier.buffers {
                    self.emit.effect(Callee::scalar("fence", Scalar::U32), &[]);
                }
                if barrier.sync && self.chunk.takes_turns {
                    self.skip_if_empty();
                    self.emit.barrier();
                }
            }
            op => unreachable!("`prepare` leaves no {op:?}"),
        }
    }

    /// The local, if the root is one that is not kept in memory.
    fn register_local(&self, root: Root) -> Option<LocalId> {
        match root {
            Root::Local(local) if !self.kernel.regions.locations.contains_key(&root) => Some(local),
            _ => None,
        }
    }

    fn new_slot(&mut self, shape: Shape, scalar: Scalar) -> Slot {
        let ty =
            if shape == Shape::Varying { Ty::Lanes(storage(scalar)) } else { Ty::Scalar(storage(scalar)) };
        let count = if shape == Shape::Uniform { 1 } else { self.chunk.registers };
        Slot { shape, scalar, vars: (0..count).map(|_| self.emit.vars.push(ty)).collect() }
    }

    fn read(&mut self, slot: &Slot) -> Val {
        let mut parts = slot.vars.iter().map(|&var| self.emit.get(var));
        match slot.shape {
            Shape::Uniform => Val::Uniform(parts.next().expect("a slot has a variable")),
            Shape::Linear(stride) => Val::linear(parts.collect(), stride),
            Shape::Varying => Val::Varying(parts.collect()),
        }
    }

    /// The slot's shape must be able to hold the value.
    fn write(&mut self, slot: &Slot, value: &Val) {
        for (register, &var) in slot.vars.iter().enumerate() {
            let part = if slot.shape == Shape::Varying {
                self.register(value, register, slot.scalar)
            } else {
                value.base(register)
            };
            self.emit.push(Stmt::Set(var, part));
        }
    }

    /// Starts each local at zero. Writing them all also tells rustc that no tile reads another's.
    fn start_locals(&mut self) {
        for (local, declared) in self.function.locals.iter() {
            let Some((scalar, 1)) = self.kernel.module.types.lanes(declared.ty) else { continue };
            if self.facts.read_before_written.contains(local) {
                self.assumed.shapes[local.index()].get_or_insert(Shape::Uniform);
            }
            if let Some(shape) = self.assumed.shapes[local.index()] {
                let slot = self.new_slot(shape, scalar);
                self.write(&slot, &Val::zero(scalar));
                self.locals[local.index()] = Some(slot);
            }
        }
    }

    /// The slot of a local, made able to hold `shape`.
    fn local_slot(&mut self, local: LocalId, shape: Shape, scalar: Scalar) -> Slot {
        let old = self.assumed.shapes[local.index()];
        let shape = old.map_or(shape, |old| old.join(shape));
        if old != Some(shape) {
            self.assumed.shapes[local.index()] = Some(shape);
            self.assumed.changed = true;
            self.locals[local.index()] = Some(self.new_slot(shape, scalar));
        }
        self.locals[local.index()].clone().expect("a local with a shape has a slot")
    }

    fn load_local(&mut self, local: LocalId, scalar: Scalar) -> Val {
        let slot =
            self.local_slot(local, self.assumed.shapes[local.index()].unwrap_or(Shape::Uniform), scalar);
        self.read(&slot)
    }

    /// Lanes that do not run keep their value only if they will read it. So a loop's counter stays
    /// uniform even when lanes leave the loop one by one.
    fn store_local(&mut self, local: LocalId, mut value: Val, scalar: Scalar) {
        if self.awaited.contains(local) && !self.mask.is(true) {
            let slot = self.local_slot(local, Shape::Varying, scalar);
            let old = self.read(&slot);
            value = self.select(&self.mask.clone(), &value, &old, scalar);
        }
        let slot = self.local_slot(local, value.shape(), scalar);
        self.write(&slot, &value);
    }

    fn and(&mut self, left: &Val, right: &Val) -> Val {
        self.prim(Prim::And, Scalar::Bool, &[left, right])
    }

    fn or(&mut self, left: &Val, right: &Val) -> Val {
        self.prim(Prim::Or, Scalar::Bool, &[left, right])
    }

    fn word(&mut self, prim: Prim, left: &Val, right: &Val) -> Val {
        self.prim(prim, Scalar::U32, &[left, right])
    }
}
