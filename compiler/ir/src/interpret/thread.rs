//! One thread of control. Its stack is explicit, so it can pause, and recursion needs no native stack.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::datum::Datum;
use super::memory::{self, Address, Memory, Touch, Variable, World};
use super::straight::Straight;
use super::{Call, Fault, Outcome};
use crate::{
    Arg, AtomicOp, Block, FuncId, Function, Id, Inst, Label, Literal, Module, Op, Passing, Place, Root, Step,
    TextureOp, ValueId, eval,
};

/// Why [`Thread::run`] returned.
pub(super) enum Pause<'m> {
    /// The first function has returned this.
    Done(Datum),
    /// The caller must do this, and then call [`Thread::resume`] or [`Thread::fail`].
    At(&'m Inst),
}

/// A block that is being run.
struct Cursor<'m> {
    block: &'m Block,
    next: usize,
    /// Which block of its operation this is. In a loop it counts bodies and steps.
    turn: u64,
    role: Role<'m>,
}

enum Role<'m> {
    Plain,
    Function,
    Labelled(Label),
    Loop { label: Label, body: &'m Block, step: &'m Block },
    Guarded { cleanup: &'m Block },
    Cleanup(Fault),
}

struct Frame<'m> {
    id: FuncId,
    function: &'m Function,
    values: Vec<Datum>,
    first_local: usize,
    /// By position. The entries of value parameters are unused.
    references: Vec<Address>,
    /// The instruction that is being run.
    current: Option<&'m Inst>,
}

/// The type of the local at a position among those of all frames.
fn local_type(frames: &[Frame<'_>], position: usize) -> Option<crate::TypeId> {
    let frame = frames.iter().rfind(|frame| frame.first_local <= position)?;
    Some(frame.function.locals.get(crate::LocalId::from_index(position - frame.first_local))?.ty)
}

pub(super) struct Thread<'m> {
    module: &'m Module,
    frames: Vec<Frame<'m>>,
    cursors: Vec<Cursor<'m>>,
    locals: Vec<Datum>,
}

impl<'m> Thread<'m> {
    /// `arguments` are for the parameters of `function`, which are all values.
    pub fn new(
        module: &'m Module,
        function: FuncId,
        arguments: impl IntoIterator<Item = Datum>,
        world: &mut impl World,
    ) -> Result<Self, Fault> {
        let mut thread = Self { module, frames: Vec::new(), cursors: Vec::new(), locals: Vec::new() };
        thread.enter(function, arguments, Vec::new(), world).map_err(|message| thread.fault(message))?;
        Ok(thread)
    }

    pub fn function(&self) -> &'m Function {
        self.frame().function
    }

    pub fn get(&self, value: ValueId) -> &Datum {
        &self.frame().values[value.index()]
    }

    /// Gives the current instruction its result, if it has one.
    pub fn resume(&mut self, result: Datum) {
        let frame = self.frames.last_mut().expect("the thread is running");
        if let Some(value) = frame.current.and_then(|inst| inst.result) {
            frame.values[value.index()] = result;
        }
    }

    /// Makes the current instruction fault. This is an error unless there is a cleanup to run first.
    pub fn fail(&mut self, message: String) -> Result<(), Fault> {
        self.unwind(self.fault(message))
    }

    pub fn fault(&self, message: String) -> Fault {
        Fault { message, calls: self.calls().rev().collect() }
    }

    /// Where each of the user's functions stands, the outermost first.
    pub fn calls(&self) -> impl DoubleEndedIterator<Item = Call> {
        let user = self.frames.iter().filter(|frame| !frame.function.builtin);
        user.filter_map(|frame| Some(Call { function: frame.id, span: frame.current?.span }))
    }

    /// Orders paused threads of one kernel by how far they are. Equal ones are active together.
    pub fn compare_progress(&self, other: &Self) -> Ordering {
        let key = |cursor: &Cursor| (cursor.turn, cursor.next);
        self.cursors.iter().map(key).cmp(other.cursors.iter().map(key))
    }

    pub fn run(&mut self, world: &mut impl World) -> Result<Pause<'m>, Fault> {
        loop {
            let done = self.run_straight();
            world.spend(done as u64 + 1).map_err(|message| self.fault(message))?;
            let cursor = self.cursors.last_mut().expect("the thread is running");
            let Some(inst) = cursor.block.get(cursor.next) else {
                match self.end_block()? {
                    Some(pause) => return Ok(pause),
                    None => continue,
                }
            };
            cursor.next += 1;
            self.frames.last_mut().expect("the thread is running").current = Some(inst);
            match self.step(inst, world) {
                Ok(Some(pause)) => return Ok(pause),
                Ok(None) => {}
                Err(message) => self.fail(message)?,
            }
        }
    }

    fn run_straight(&mut self) -> usize {
        let (cursor, frame) =
            self.cursors.last_mut().zip(self.frames.last_mut()).expect("the thread is running");
        let (types, locals) = (&self.module.types, &mut self.locals[frame.first_local..]);
        let mut straight = Straight { types, function: frame.function, values: &mut frame.values, locals };
        let done = straight.run(&cursor.block[cursor.next..]);
        cursor.next += done;
        done
    }

    fn frame(&self) -> &Frame<'m> {
        self.frames.last().expect("the thread is running")
    }

    fn open(&mut self, block: &'m Block, turn: u64, role: Role<'m>) {
        self.cursors.push(Cursor { block, next: 0, turn, role });
    }

    fn close(&mut self) -> Option<Role<'m>> {
        let role = self.cursors.pop()?.role;
        if matches!(role, Role::Function) {
            let frame = self.frames.pop()?;
            self.locals.truncate(frame.first_local);
        }
        Some(role)
    }

    fn end_block(&mut self) -> Result<Option<Pause<'m>>, Fault> {
        let cursor = self.cursors.last_mut().expect("the thread is running");
        match cursor.role {
            Role::Loop { body, step, .. } => {
                cursor.turn += 1;
                (cursor.block, cursor.next) = (if cursor.turn % 2 == 1 { step } else { body }, 0);
            }
            Role::Function => return Ok(self.leave(Datum::Nothing)),
            _ => {
                if let Some(Role::Cleanup(fault)) = self.close() {
                    self.unwind(fault)?;
                }
            }
        }
        Ok(None)
    }

    fn unwind(&mut self, mut fault: Fault) -> Result<(), Fault> {
        while let Some(role) = self.close() {
            match role {
                Role::Guarded { cleanup } => {
                    self.open(cleanup, 1, Role::Cleanup(fault));
                    return Ok(());
                }
                // The first fault is the cause of any that a cleanup adds.
                Role::Cleanup(first) => fault = first,
                _ => {}
            }
        }
        Err(fault)
    }

    fn enter<W: World>(
        &mut self,
        callee: FuncId,
        arguments: impl IntoIterator<Item = Datum>,
        references: Vec<Address>,
        world: &mut W,
    ) -> Outcome {
        let function = &self.module.functions[callee];
        if function.external {
            return Err(format!("`{}` has no body", function.name));
        }
        if self.frames.len() >= W::MAX_DEPTH {
            return Err(format!("calls are nested more than {} deep", W::MAX_DEPTH));
        }
        world.spend(function.values.len() as u64)?;
        function.locals.values().try_for_each(|local| world.allocate(local.ty))?;
        let mut values: Vec<_> = function
            .values
            .values()
            .map(|value| value.literal.map_or(Datum::Nothing, Datum::Scalar))
            .collect();
        let mut arguments = arguments.into_iter();
        for param in &function.params {
            if let Passing::Value(value) = param.passing {
                values[value.index()] = arguments.next().expect("each value parameter has an argument");
            }
        }
        self.frames.push(Frame {
            id: callee,
            function,
            values,
            first_local: self.locals.len(),
            references,
            current: None,
        });
        self.locals.extend(function.locals.values().map(|local| Datum::zero(&self.module.types, local.ty)));
        self.open(&function.body, 0, Role::Function);
        Ok(())
    }

    fn leave(&mut self, result: Datum) -> Option<Pause<'m>> {
        while self.close().is_some_and(|role| !matches!(role, Role::Function)) {}
        if self.frames.is_empty() {
            return Some(Pause::Done(result));
        }
        self.resume(result);
        None
    }

    /// Closes the blocks inside the one that `target` names.
    fn exit_to(&mut self, target: Label) {
        let is_target = |cursor: &Cursor| matches!(cursor.role, Role::Labelled(label) | Role::Loop { label, .. } if label == target);
        while self.cursors.pop_if(|cursor| !is_target(cursor)).is_some() {}
    }

    fn memory<'a, W>(&'a mut self, world: &'a mut W) -> Memory<'a, W> {
        Memory { module: self.module, locals: &mut self.locals, world }
    }

    /// The address of a place that is about to be touched.
    fn reach(&mut self, touch: Touch, place: &Place, world: &mut impl World) -> Outcome<Address> {
        let address = self.address(if touch == Touch::Read { "read" } else { "write" }, place, world)?;
        world.observe(touch, &address, self.calls()).map(|()| address)
    }

    fn address(&mut self, verb: &str, place: &Place, world: &mut impl World) -> Outcome<Address> {
        self.find(place, world).map_err(|cause| {
            let name = match place.root {
                _ if !world.names_memory() => return cause,
                Root::Local(local) => self.function().locals[local].name.as_deref(),
                Root::Param(position) => Some(self.function().params[position as usize].name.as_str()),
                Root::Global(global) => Some(self.module.globals[global].name.as_str()),
                Root::Buffer(buffer) => world.buffer_name(self.get(buffer)),
                Root::Address(..) | Root::Item { .. } => None,
            };
            match name.filter(|name| !name.is_empty()) {
                Some(name) => format!("cannot {verb} `{name}`: {cause}"),
                None => format!("cannot {verb}: {cause}"),
            }
        })
    }

    fn find(&mut self, place: &Place, world: &mut impl World) -> Outcome<Address> {
        let frame = self.frames.last().expect("the thread is running");
        let mut memory = Memory { module: self.module, locals: &mut self.locals, world };
        let mut indices = place.path.iter().map(|step| match *step {
            Step::Field(index) => index,
            Step::Index(index) => frame.values[index.index()].as_u32(),
        });
        let whole = |variable| Address::Variable { variable, path: SmallVec::new() };
        let mut ty = self.module.root_type(frame.function, place.root);
        let mut address = match place.root {
            Root::Local(local) => whole(Variable::Local(frame.first_local + local.index())),
            Root::Global(global) => whole(Variable::Global(global)),
            Root::Param(position) => frame.references[position as usize].clone(),
            Root::Address(pointer, ty) => {
                let pointer = frame.values[pointer.index()].scalar().bits();
                memory.follow(pointer, ty, |position| local_type(&self.frames, position))?
            }
            Root::Item { list, index, .. } => {
                let (list, index) =
                    (frame.values[list.index()].clone(), frame.values[index.index()].as_u32());
                Address::Item { list, index, path: SmallVec::new() }
            }
            Root::Buffer(buffer) => {
                let element =
                    memory.element(frame.values[buffer.index()].clone(), ty, indices.next().unwrap_or(0))?;
                ty = self.module.types.member(ty, 0);
                element
            }
        };
        for index in indices {
            memory.enter_member(&mut address, ty, index)?;
            ty = self.module.types.member(ty, index);
        }
        Ok(address)
    }

    fn step(&mut self, inst: &'m Inst, world: &mut impl World) -> Outcome<Option<Pause<'m>>> {
        match &inst.op {
            Op::Store(place, value) => {
                let (address, datum) = (self.reach(Touch::Write, place, world)?, self.get(*value).clone());
                self.memory(world).store(&address, datum)?;
            }
            Op::Call { callee, args } => {
                let (mut arguments, mut references) = (SmallVec::<[_; 4]>::new(), Vec::new());
                for (position, arg) in args.iter().enumerate() {
                    match arg {
                        Arg::Value(value) => arguments.push(self.get(*value).clone()),
                        Arg::Reference(place) => {
                            references.resize(position, Address::Nowhere);
                            references.push(self.address("use", place, world)?);
                        }
                    }
                }
                self.enter(*callee, arguments, references, world)?;
            }
            Op::If { condition, accept, .. } if self.get(*condition).scalar().is_true() => {
                self.open(accept, 0, Role::Plain)
            }
            Op::If { reject, .. } => self.open(reject, 1, Role::Plain),
            Op::Loop { label, body, step } => self.open(body, 0, Role::Loop { label: *label, body, step }),
            Op::Block { label, body } => self.open(body, 0, Role::Labelled(*label)),
            Op::OnFault { body, cleanup } => self.open(body, 0, Role::Guarded { cleanup }),
            Op::Switch { label, selector, cases, default } => {
                let bits = self.get(*selector).scalar().bits();
                let chosen = cases.iter().position(|case| case.values.contains(&bits)).unwrap_or(cases.len());
                self.open(
                    cases.get(chosen).map_or(default, |case| &case.body),
                    chosen as u64,
                    Role::Labelled(*label),
                );
            }
            Op::Break(label) => {
                self.exit_to(*label);
                self.close();
            }
            Op::Continue(label) => {
                self.exit_to(*label);
                let body = self.cursors.last_mut().expect("the loop encloses its `continue`");
                body.next = body.block.len();
            }
            Op::Return(value) => {
                return Ok(self.leave(value.map_or(Datum::Nothing, |value| self.get(value).clone())));
            }
            _ => match self.compute(inst, world)? {
                Some(result) => self.resume(result),
                None => return Ok(Some(Pause::At(inst))),
            },
        }
        Ok(None)
    }

    /// The result of `inst`, unless only the caller can tell it.
    fn compute(&mut self, inst: &Inst, world: &mut impl World) -> Outcome<Option<Datum>> {
        let (module, function) = (self.module, self.function());
        let Some(ty) = inst.result.map(|result| function.type_of(result)) else { return Ok(None) };
        Ok(Some(match &inst.op {
            Op::Zero => world.allocate(ty).map(|()| Datum::zero(&module.types, ty))?,
            Op::View(value) => self.get(*value).clone(),
            Op::Texture(TextureOp::HasWords, _) => Datum::Scalar(Literal::bool(true)),
            Op::Texture(TextureOp::Cast, operands) => match self.get(operands[0]) {
                Datum::Nothing => Datum::zero(&module.types, ty),
                handle => handle.clone(),
            },
            Op::Text(text) => Datum::Text(text.as_str().into()),
            Op::Load(place) => {
                let address = self.reach(Touch::Read, place, world)?;
                self.memory(world).load(&address, ty)?
            }
            Op::AddressOf(place) => {
                let address = self.address("point into", place, world)?;
                let mut memory = Memory { module, locals: &mut self.locals, world };
                let pointer = memory.pointer_to(address, |position| local_type(&self.frames, position))?;
                Datum::Scalar(Literal::from_bits(crate::Scalar::U64, pointer))
            }
            Op::Atomic { op, place, value } => {
                let address = self.reach(Touch::Atomic(*op), place, world)?;
                let old = self.memory(world).load(&address, ty)?;
                let new = self.updated(*op, old.scalar(), self.get(*value).scalar());
                self.memory(world).store(&address, Datum::Scalar(new))?;
                old
            }
            Op::BufferLength(place) => {
                let buffer_type = module.root_type(function, place.root);
                let buffer = match place.root {
                    Root::Buffer(buffer) => self.get(buffer).clone(),
                    _ => {
                        let address = self.find(place, world)?;
                        self.memory(world).load(&address, buffer_type)?
                    }
                };
                Datum::u32(memory::length(module, world, &buffer, buffer_type)?)
            }
            _ => return Ok(None),
        }))
    }

    fn updated(&self, op: AtomicOp, old: Literal, operand: Literal) -> Literal {
        let prim = match (op, op.prim()) {
            (_, Some(prim)) => prim,
            (AtomicOp::CompareExchange { expected }, _) if self.get(expected).scalar() != old => return old,
            _ => return operand,
        };
        eval::prim(prim, &[old, operand])
    }
}
