//! The lane IR: what the vectorizer writes and the printer reads.
//!
//! Every operation is a call of a prelude function on scalars or on registers of lanes, and all
//! control flow is uniform. Integers are kept as their unsigned bits; it is the function that is signed.

mod dead_code;
mod emitter;
mod merge_guards;
mod outline;
mod phases;
mod sink;

use slang_ir::{Literal, Scalar, define_id};
use smallvec::SmallVec;

pub(crate) use dead_code::remove_dead_code;
pub(crate) use emitter::{Emitter, Operation};
pub(crate) use merge_guards::{RUN_AT_LEAST, RUN_AT_MOST, RUN_BELOW, merge_guards};
pub(crate) use outline::outline;
pub(crate) use phases::split_at_barriers;
pub(crate) use sink::sink_below_guards;

define_id!(
    /// An immutable value, visible further down its block.
    pub(crate) Reg
);
define_id!(
    /// A mutable variable, visible everywhere.
    pub(crate) Var
);
define_id!(pub(crate) Target);

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Ty {
    Scalar(Scalar),
    /// One register. For `bool` that is a mask.
    Lanes(Scalar),
    Pointer,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Operand {
    Reg(Reg),
    Literal(Literal),
}

impl Operand {
    pub fn new(literal: Literal) -> Self {
        Self::Literal(Literal::from_bits(storage(literal.scalar()), literal.bits()))
    }

    pub fn u32(value: u32) -> Self {
        Self::Literal(Literal::u32(value))
    }

    pub fn bool(value: bool) -> Self {
        Self::Literal(Literal::bool(value))
    }

    pub fn bits(self) -> Option<u64> {
        match self {
            Self::Literal(literal) => Some(literal.bits()),
            Self::Reg(_) => None,
        }
    }
}

/// The type that holds a scalar's bits.
pub(crate) fn storage(scalar: Scalar) -> Scalar {
    if scalar.is_integer() || scalar == Scalar::F16 { scalar.unsigned() } else { scalar }
}

/// A function of the prelude, which is named `[v_]stem[_detail]_scalar`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Callee {
    pub on_lanes: bool,
    pub stem: &'static str,
    pub detail: &'static str,
    pub scalar: Scalar,
}

impl Callee {
    pub fn scalar(stem: &'static str, scalar: Scalar) -> Self {
        Self { on_lanes: false, stem, detail: "", scalar }
    }

    pub fn lanes(stem: &'static str, scalar: Scalar) -> Self {
        Self { on_lanes: true, ..Self::scalar(stem, scalar) }
    }

    pub fn with(self, detail: &'static str) -> Self {
        Self { detail, ..self }
    }
}

impl std::fmt::Display for Callee {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let prefix = if self.on_lanes { "v_" } else { "" };
        let joint = if self.detail.is_empty() { "" } else { "_" };
        write!(f, "{prefix}{}{joint}{}_{}", self.stem, self.detail, self.scalar.name())
    }
}

/// What the code around the statements provides.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Input {
    /// The tile's position along an axis, in tiles.
    Tile(usize),
    Grid(usize),
    /// Which part of the group is running, when barriers make the parts take turns.
    Chunk,
    Data,
    Constants,
    Scratch,
    Buffer(u32),
    Length(u32),
}

pub(crate) type Args = SmallVec<[Operand; 4]>;

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Expr {
    Input(Input),
    Get(Var),
    Call(Callee, Args),
    /// Reads what `Stmt::Save` left at this offset of the chunk's frame.
    Restore(u32),
}

#[derive(Clone, Debug)]
pub(crate) enum Stmt {
    /// It has no effect.
    Let(Reg, Expr),
    /// A call with an effect, which may give a value.
    Do(Option<Reg>, Callee, Args),
    Set(Var, Operand),
    If(Operand, Vec<Stmt>, Vec<Stmt>),
    Block(Target, Vec<Stmt>),
    Loop(Target, Vec<Stmt>),
    Break(Target),
    /// Waits for the other chunks of the group. `split_at_barriers` replaces it with the three below.
    Barrier,
    Save(u32, Reg),
    /// Goes on with another phase.
    Goto(usize),
    /// Lets the other chunks run, and then goes on with a phase.
    Yield(usize),
    /// Runs as a function of its own, which nothing jumps out of. Its variables and these registers outlast it.
    Outlined(Vec<Reg>, Vec<Stmt>),
}

impl Stmt {
    pub fn for_each_operand(&self, visit: impl FnMut(&Operand)) {
        match self {
            Self::Let(_, Expr::Call(_, args)) | Self::Do(_, _, args) => args.iter().for_each(visit),
            Self::Set(_, operand) | Self::If(operand, ..) => [operand].into_iter().for_each(visit),
            _ => {}
        }
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Vec<Stmt>> {
        let blocks = match self {
            Self::If(_, accept, reject) => [Some(accept), Some(reject)],
            Self::Block(_, body) | Self::Loop(_, body) | Self::Outlined(_, body) => [Some(body), None],
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Vec<Stmt>> {
        let blocks = match self {
            Self::If(_, accept, reject) => [Some(accept), Some(reject)],
            Self::Block(_, body) | Self::Loop(_, body) | Self::Outlined(_, body) => [Some(body), None],
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }
}

/// Calls `visit` on every statement, each before those nested in it.
pub(crate) fn walk<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.blocks().for_each(|nested| walk(nested, visit));
    }
}

/// What runs one tile.
pub(crate) struct Program {
    /// These run once around a range of tiles. They have registers of their own, and no variables.
    pub before: Vec<Stmt>,
    pub after: Vec<Stmt>,
    /// One, unless barriers have split the code. Each chunk starts in the first, and ends with any that ends.
    pub phases: Vec<Vec<Stmt>>,
    pub regs: slang_ir::Arena<Reg, Ty>,
    pub vars: slang_ir::Arena<Var, Ty>,
    pub tile: [u32; 3],
    pub scratch_size: u64,
    /// Set if there are phases.
    pub frames: Option<Frames>,
}

/// Where in scratch memory each chunk keeps its values between phases.
#[derive(Clone, Copy)]
pub(crate) struct Frames {
    pub offset: u64,
    pub size: u32,
    pub count: u32,
}
