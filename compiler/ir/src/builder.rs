//! Appends instructions to a function, working out their types and folding scalar constants.

use std::ops::Range;

use slang_diagnostics::Span;
use smallvec::SmallVec;

use crate::{
    Block, Function, Inst, Label, Literal, Module, Op, Operands, Place, Prim, Scalar, Step, TypeId, ValueId,
    eval,
};

/// The function stands outside the module while it is built; a pass takes it with `mem::take`.
pub struct Builder<'m> {
    /// Where types are interned and callees are found.
    pub module: &'m mut Module,
    /// It gets the new values, locals and labels.
    pub function: Function,
    /// Where instructions go.
    pub block: Block,
    /// The span that they get.
    pub span: Span,
}

/// A loop that [`Builder::open_count`] has begun.
#[must_use = "the loop is not appended until it is closed"]
pub struct Count {
    /// The `u32` that the present round is for.
    pub index: ValueId,
    counter: Place,
    label: Label,
    outer: Block,
}

impl<'m> Builder<'m> {
    /// Starts with an empty block, at the function's span.
    pub fn new(module: &'m mut Module, function: Function) -> Self {
        Self { module, span: function.span, function, block: Block::new() }
    }

    /// Makes what was appended the function's body.
    pub fn finish(mut self) -> Function {
        self.function.body = self.block;
        self.function
    }

    /// Whether the block has ended in an exit. What is appended after one is dropped.
    pub fn has_exited(&self) -> bool {
        self.block.last().is_some_and(|inst| inst.op.is_exit())
    }

    /// Adds an instruction as it is, unless the block has already ended in an exit.
    pub fn append(&mut self, inst: Inst) {
        if !self.has_exited() {
            self.block.push(inst);
        }
    }

    /// Appends an operation without a result.
    pub fn effect(&mut self, op: Op) {
        self.append(Inst { op, result: None, span: self.span });
    }

    /// Appends an operation with a result.
    pub fn value(&mut self, op: Op, ty: TypeId) -> ValueId {
        let result = self.function.new_value(ty);
        self.append(Inst { op, result: Some(result), span: self.span });
        result
    }

    /// `result` is the callee's, which may not be written yet.
    pub fn call(&mut self, callee: crate::FuncId, args: Vec<crate::Arg>, result: TypeId) -> Option<ValueId> {
        let op = Op::Call { callee, args };
        if result == TypeId::VOID {
            self.effect(op);
            return None;
        }
        Some(self.value(op, result))
    }

    /// Collects what `build` appends as a block of its own.
    pub fn nested(&mut self, build: impl FnOnce(&mut Self)) -> Block {
        let outer = std::mem::take(&mut self.block);
        build(self);
        std::mem::replace(&mut self.block, outer)
    }

    /// An `if` without an `else`.
    pub fn when(&mut self, condition: ValueId, build: impl FnOnce(&mut Self)) {
        let accept = self.nested(build);
        self.effect(Op::If { condition, accept, reject: Block::new() });
    }

    /// Appends a loop whose body `build` makes, given the index of the round.
    pub fn count_up(&mut self, indices: Range<u32>, build: impl FnOnce(&mut Self, ValueId)) {
        let count = self.open_count(indices);
        build(self, count.index);
        self.close_count(count);
    }

    /// Begins the loop of [`Self::count_up`], for a caller that needs more than the builder to make its body.
    pub fn open_count(&mut self, indices: Range<u32>) -> Count {
        let (first, end) = (self.u32(indices.start), self.u32(indices.end));
        let (counter, label) = (self.spill(first), self.function.new_label());
        let outer = std::mem::take(&mut self.block);
        let index = self.load(counter.clone());
        let is_done = self.prim(Prim::Ge, &[index, end]);
        self.when(is_done, |builder| builder.effect(Op::Break(label)));
        Count { index, counter, label, outer }
    }

    /// Ends the loop. Its body is what was appended since it was opened.
    pub fn close_count(&mut self, Count { index, counter, label, outer }: Count) {
        let one = self.u32(1);
        let next = self.prim(Prim::Add, &[index, one]);
        self.store(counter, next);
        let body = std::mem::replace(&mut self.block, outer);
        self.effect(Op::Loop { label, body, step: Block::new() });
    }

    /// The type of a value of the function.
    pub fn type_of(&self, value: ValueId) -> TypeId {
        self.function.type_of(value)
    }

    /// The component type and count of a value that is a scalar or vector.
    pub fn lanes(&self, value: ValueId) -> (Scalar, u32) {
        self.function.lanes_of(&self.module.types, value)
    }

    /// A scalar constant, which takes no instruction.
    pub fn literal(&mut self, literal: Literal) -> ValueId {
        self.function.new_literal(literal)
    }

    /// A `u32` constant, such as an index.
    pub fn u32(&mut self, value: u32) -> ValueId {
        self.literal(Literal::u32(value))
    }

    /// The zero value of any type. For a scalar it is a literal.
    pub fn zero(&mut self, ty: TypeId) -> ValueId {
        match self.module.types.lanes(ty) {
            Some((scalar, 1)) => self.literal(Literal::zero(scalar)),
            _ => self.value(Op::Zero, ty),
        }
    }

    /// Applies a primitive. If all the operands are literals, so is the result.
    pub fn prim(&mut self, prim: Prim, operands: &[ValueId]) -> ValueId {
        let literals: Option<SmallVec<[Literal; 3]>> =
            operands.iter().map(|&v| self.function.literal(v)).collect();
        if let Some(literals) = literals {
            return self.literal(eval::prim(prim, &literals));
        }
        let (scalar, lanes) = self.lanes(operands[0]);
        let ty = TypeId::vector(if prim.is_comparison() { Scalar::Bool } else { scalar }, lanes);
        self.value(Op::Prim(prim, Operands::from_slice(operands)), ty)
    }

    /// `condition ? accept : reject`. A literal condition picks at once.
    pub fn select(&mut self, condition: ValueId, accept: ValueId, reject: ValueId) -> ValueId {
        match self.function.literal(condition) {
            Some(known) if known.is_true() => accept,
            Some(_) => reject,
            None => self.value(Op::Select { condition, accept, reject }, self.type_of(accept)),
        }
    }

    /// Converts each component of a scalar or vector.
    pub fn convert(&mut self, value: ValueId, to: Scalar) -> ValueId {
        match (self.lanes(value), self.function.literal(value)) {
            ((from, _), _) if from == to => value,
            (_, Some(known)) => self.literal(known.convert(to)),
            ((_, lanes), None) => self.value(Op::Convert(value), TypeId::vector(to, lanes)),
        }
    }

    /// Keeps the bits of each component of a scalar or vector.
    pub fn bitcast(&mut self, value: ValueId, to: Scalar) -> ValueId {
        match (self.lanes(value), self.function.literal(value)) {
            ((from, _), _) if from == to => value,
            (_, Some(known)) => self.literal(Literal::from_bits(to, known.bits())),
            ((_, lanes), None) => self.value(Op::Bitcast(value), TypeId::vector(to, lanes)),
        }
    }

    /// A vector, matrix, array or struct, from one value for each member.
    pub fn construct(&mut self, ty: TypeId, members: impl IntoIterator<Item = ValueId>) -> ValueId {
        self.value(Op::Construct(members.into_iter().collect()), ty)
    }

    /// A vector of scalars, or the scalar itself if there is one.
    pub fn vector(&mut self, components: &[ValueId]) -> ValueId {
        if let [only] = components {
            return *only;
        }
        let ty = TypeId::vector(self.lanes(components[0]).0, components.len() as u32);
        self.construct(ty, components.iter().copied())
    }

    /// Repeats a scalar.
    pub fn splat(&mut self, value: ValueId, lanes: u32) -> ValueId {
        self.vector(&[value; 4][..lanes as usize])
    }

    /// The member of a value at this position.
    pub fn extract(&mut self, value: ValueId, index: u32) -> ValueId {
        let ty = self.module.types.member(self.type_of(value), index);
        self.value(Op::Extract(value, index), ty)
    }

    /// The components of a vector, or a scalar alone.
    pub fn components(&mut self, value: ValueId) -> Operands {
        match self.lanes(value).1 {
            1 => Operands::from_slice(&[value]),
            lanes => (0..lanes).map(|lane| self.extract(value, lane)).collect(),
        }
    }

    /// The type of what a place holds.
    pub fn place_type(&self, place: &Place) -> TypeId {
        self.module.place_type(&self.function, place)
    }

    /// The place of a field, or of an element at a known index.
    pub fn member_place(&mut self, place: Place, index: u32) -> Place {
        match self.module.types.element(self.place_type(&place)) {
            Some(_) => place.then(Step::Index(self.u32(index))),
            None => place.then(Step::Field(index)),
        }
    }

    /// Reads a place.
    pub fn load(&mut self, place: Place) -> ValueId {
        let ty = self.place_type(&place);
        self.value(Op::Load(place), ty)
    }

    /// Writes a place, whose type must be the value's.
    pub fn store(&mut self, place: Place, value: ValueId) {
        self.effect(Op::Store(place, value));
    }

    /// A new local.
    pub fn temporary(&mut self, ty: TypeId) -> Place {
        Place::local(self.function.new_local(ty))
    }

    /// A new local that holds `value`.
    pub fn spill(&mut self, value: ValueId) -> Place {
        let place = self.temporary(self.type_of(value));
        self.store(place.clone(), value);
        place
    }
}
