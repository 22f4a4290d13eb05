//! The Slang compiler's IR: one monomorphic, typed, structured form for host and device code.
//!
//! The meaning of each construct is written beside its type: start at [`Module`], [`Function`]
//! and [`Op`]. The only way from a module to a back end is a [`Partition`].

#![warn(missing_docs)]

mod arena;
mod atomic_op;
mod boundary;
mod builder;
mod constant;
pub mod eval;
mod format;
mod function;
mod host_op;
mod image_format;
mod interface;
pub mod interpret;
pub mod layout;
mod module;
mod op;
mod partition;
mod place;
mod prim;
mod stage;
pub mod tensor;
pub mod text;
mod texture;
mod texture_op;
mod types;
mod verify;
mod visit;

pub use arena::{Arena, Id};
pub use atomic_op::AtomicOp;
pub use boundary::{Boundary, Member, NamedId, NamedKind, NamedType, Prototype};
pub use builder::{Builder, Count};
pub use constant::{Constant, Literal};
pub use format::{FormatPiece, FormatSpec};
pub use function::{Block, Function, Inst, Label, Local, LocalId, Param, Passing, Value, ValueId};
pub use host_op::HostOp;
pub use image_format::{ImageFormat, StatedFormat};
pub use interface::{Interface, Parameter, ParameterSource, Slot, SlotKind};
pub use module::{
    Binding, BindingKind, DynamicType, Export, ExportKind, FuncId, Global, GlobalId, Kernel, KernelId,
    KernelKind, Module, Space,
};
pub use op::{Arg, Barrier, Case, Failure, Op, Operands, SystemValue, WaveOp};
pub use partition::{HostPartition, KernelDeclaration, Partition, Target, TargetSet};
pub use place::{Place, Root, Step};
pub use prim::{Domain, Prim};
pub use slang_diagnostics::Span;
pub use stage::{
    BuiltIn, Declared, EntryParameter, FragmentOp, Interpolation, Port, Sampling, Semantic, Signature,
    Varying,
};
pub use texture::{TextureAccess, TextureShape, TextureType};
pub use texture_op::{Detail, Lookup, Role, TextureCall, TextureOp};
pub use types::{Access, BufferType, Field, Scalar, StructRole, StructType, Type, TypeId, Types};
pub use verify::{VerifyError, verify};
pub use visit::{walk, walk_blocks_mut, walk_mut};
