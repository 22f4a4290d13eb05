//! The operations that instructions perform.

use smallvec::SmallVec;

use crate::{
    AtomicOp, Block, FormatPiece, FragmentOp, FuncId, HostOp, KernelId, Label, Place, Prim, Root, TargetSet,
    TextureOp, ValueId,
};

/// The values that an operation takes. Up to four need no allocation.
pub type Operands = SmallVec<[ValueId; 4]>;

/// An argument of a call, which matches the parameter's [`crate::Passing`].
#[derive(Clone, PartialEq, Debug)]
pub enum Arg {
    /// The callee gets a copy.
    Value(ValueId),
    /// The callee may read and write the place.
    Reference(Place),
}

/// One arm of an [`Op::Switch`].
#[derive(Clone, PartialEq, Debug)]
pub struct Case {
    /// The bits of the selector's values that lead here. No value is in two cases.
    pub values: Vec<u64>,
    /// When it ends, so does the switch.
    pub body: Block,
}

/// What an [`Op::Fail`] reports.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct Failure {
    /// Otherwise it is a fault of range.
    pub is_assertion: bool,
    /// What the user is told.
    pub message: String,
    /// As `path:line:column`. The front end sets it last, with `number`.
    pub location: String,
    /// From 1. Failures of one program that differ have different numbers.
    pub number: u32,
}

/// The result's type is that of [`crate::Inst::result`].
#[derive(Clone, PartialEq, Debug)]
pub enum Op {
    /// A pure operation on each component.
    Prim(Prim, Operands),
    /// Picks between two scalars or vectors of one type. The condition has as many components.
    Select {
        /// A `bool`, or a vector of them.
        condition: ValueId,
        /// The result where it is true.
        accept: ValueId,
        /// The result where it is false.
        reject: ValueId,
    },
    /// Converts each component, as [`crate::Literal::convert`] does.
    Convert(ValueId),
    /// Keeps the bits of each component. The sizes are equal, and neither type is `bool`.
    Bitcast(ValueId),
    /// The zero value of any type.
    Zero,
    /// A vector, matrix, array or struct, from one operand for each member.
    Construct(Operands),
    /// One member of a vector, matrix, array or struct. Only places take run-time indices.
    Extract(ValueId, u32),

    /// Gives a copy of what a place holds.
    Load(Place),
    /// Writes a value of the place's type.
    Store(Place, ValueId),
    /// Updates a 32- or 64-bit scalar, in relaxed order, and gives the old value.
    /// Outside buffers and groupshared memory it is a plain update.
    Atomic {
        /// How the new value comes from the old.
        op: AtomicOp,
        /// The scalar that is updated.
        place: Place,
        /// The other operand, of the same type.
        value: ValueId,
    },
    /// The number of elements, as a `u32`, of the buffer at a place: a `Root::Buffer`, or the
    /// `Root::Global` of a bound buffer, with an empty path.
    BufferLength(Place),
    /// A pointer to plain data. That of a variable is valid while the variable exists, and for its thread.
    AddressOf(Place),
    /// The same buffer, as a handle of the result's type. See [`crate::Module::may_view`].
    View(ValueId),
    /// An operation on a texture or sampler.
    Texture(TextureOp, Operands),

    /// Runs a function, and gives its result if it has one.
    Call {
        /// A function of the same module.
        callee: FuncId,
        /// One for each parameter.
        args: Vec<Arg>,
    },
    /// Runs one of two blocks.
    If {
        /// A scalar `bool`.
        condition: ValueId,
        /// Runs if it is true.
        accept: Block,
        /// Runs if it is false. It may be empty.
        reject: Block,
    },
    /// Runs `body`, then `step`, for ever. `Continue` goes to `step`. No exit leaves `step`,
    /// and it does not see the values of `body`.
    Loop {
        /// What its `Break`s and `Continue`s name.
        label: Label,
        /// It holds the loop's test, as an `If` with a `Break`.
        body: Block,
        /// Runs between one round and the next.
        step: Block,
    },
    /// Runs one block, chosen by an integer. Nothing falls through.
    Switch {
        /// What its `Break`s name.
        label: Label,
        /// A scalar integer.
        selector: ValueId,
        /// At most one of them runs.
        cases: Vec<Case>,
        /// Runs if no case has the selector's value.
        default: Block,
    },
    /// Runs `body` once. It is there to be left by `Break`.
    Block {
        /// What its `Break`s name.
        label: Label,
        /// When it ends, so does the instruction.
        body: Block,
    },
    /// Leaves an enclosing loop, switch or block, at any depth.
    Break(Label),
    /// Goes to the `step` of an enclosing loop, at any depth.
    Continue(Label),
    /// Leaves the function, with a value exactly if that has a result.
    Return(Option<ValueId>),
    /// Runs `accept` on the given targets and `reject` elsewhere. No partition holds one.
    IfTarget {
        /// Those that take `accept`.
        targets: TargetSet,
        /// What their partitions keep.
        accept: Block,
        /// What the other partitions keep.
        reject: Block,
    },
    /// Runs `body`. If a host fault leaves it, `cleanup` runs and the fault goes on. No exit leaves
    /// `cleanup`, and it does not see the values of `body`. No kernel partition holds one.
    OnFault {
        /// The code that may fault.
        body: Block,
        /// It does not run if `body` ends in any other way.
        cleanup: Block,
    },
    /// Writes to standard output or, in host code, gives the text if the instruction has a result.
    /// There is one operand for each `FormatPiece::Value`.
    Print(Vec<FormatPiece>, Operands),
    /// A fault. A thread of a kernel leaves it for the runtime to find, and goes on.
    Fail(Box<Failure>),

    // Device only.
    /// Gives an id or size that places the thread in its launch.
    System(SystemValue),
    /// Orders memory within a group, and may wait for the group.
    Barrier(Barrier),
    /// An operation across the threads of a wave.
    Wave(WaveOp, Operands),
    /// What only a fragment shader can do.
    Fragment(FragmentOp, Operands),

    // Host only.
    /// A call of the host library.
    Host(HostOp, Operands),
    /// A `String`.
    Text(String),
    /// Starts a kernel on a `Device` over a `u32x3` grid of threads. The arguments are those of
    /// the kernel's function; in a host partition they are all of [`crate::Interface::parameters`].
    Launch {
        /// What each thread runs.
        kernel: KernelId,
        /// Where it runs.
        device: ValueId,
        /// The number of threads, not of groups, along each axis.
        grid: ValueId,
        /// Copied when the launch is made.
        args: Operands,
    },
}

impl Op {
    /// Whether control never goes on to the next instruction.
    pub fn is_exit(&self) -> bool {
        matches!(self, Op::Break(_) | Op::Continue(_) | Op::Return(_))
    }

    /// Whether it takes or follows a pointer.
    pub fn uses_pointer(&self) -> bool {
        let mut found = matches!(self, Op::AddressOf(_));
        self.for_each_place(|place| found |= matches!(place.root, Root::Address(..)));
        found
    }

    /// Whether the result depends on the operands alone, and nothing else happens.
    pub fn is_pure(&self) -> bool {
        matches!(
            self,
            Op::Prim(..)
                | Op::Select { .. }
                | Op::Convert(_)
                | Op::Bitcast(_)
                | Op::Zero
                | Op::Construct(_)
                | Op::Extract(..)
                | Op::BufferLength(_)
                | Op::View(_)
                | Op::Texture(TextureOp::Cast | TextureOp::HasWords, _)
                | Op::System(_)
                | Op::Text(_)
        )
    }
}

/// Ids are those of the whole grid, however the runtime splits it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum SystemValue {
    /// `u32x3`
    DispatchThreadId,
    /// `u32x3`
    GroupId,
    /// `u32x3`
    GroupThreadId,
    /// `u32`: the thread's place in its group, with x changing fastest.
    GroupIndex,
    /// `u32x3`
    GroupSize,
    /// `u32x3`: how many groups cover the grid.
    GroupCount,
    /// `u32`
    WaveLaneIndex,
    /// `u32`
    WaveLaneCount,
}

/// Orders the chosen kinds of memory among the threads of a group.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Barrier {
    /// Whether it orders `groupshared` memory.
    pub groupshared: bool,
    /// Whether it orders the memory of buffers.
    pub buffers: bool,
    /// Whether the threads also wait for each other. Only a whole group may reach such a barrier.
    pub sync: bool,
}

/// Operations among the active threads of a wave. Data operands are scalars or vectors.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum WaveOp {
    /// Combines the operand over all of them, by `Add`, `Mul`, `Min`, `Max`, `And`, `Or` or `Xor`.
    Reduce(Prim),
    /// Combines the operand over the lower lanes, by `Add` or `Mul`.
    Prefix(Prim),
    /// A `u32x4` with a bit for each lane whose `bool` is true.
    Ballot,
    /// The operand of the lowest active lane.
    ReadFirst,
    /// The first operand of the lane that the second, a `u32`, names. It may differ among lanes.
    ReadLane,
    /// Whether this is the lowest active lane. No operands.
    IsFirst,
}
