//! The places in memory that operations touch.

use smallvec::SmallVec;

use crate::{GlobalId, LocalId, TypeId, ValueId};

/// Memory: a root and a path into it. The root decides the address space.
///
/// An index out of range is a fault in host code. In a kernel that our runtime runs, the read
/// gives zero and the write is dropped.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Place {
    /// Where the path starts.
    pub root: Root,
    /// Empty for the whole of the root.
    pub path: SmallVec<[Step; 2]>,
}

/// The variable or memory that a [`Place`] lies in.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Root {
    /// A variable of the function.
    Local(LocalId),
    /// The parameter at this position, which is passed by reference.
    Param(u32),
    /// If the global is a buffer, an empty path is the handle and a `Step::Index` is an element.
    /// The front end never writes the latter; passes do, for a buffer that is bound.
    Global(GlobalId),
    /// The elements of the buffer that this value names. The path starts with a `Step::Index`.
    Buffer(ValueId),
    /// The plain data that a pointer names, under C's rules. A pointer is a `u64` that counts bytes.
    /// Nothing checks that it is valid.
    Address(ValueId, TypeId),
    /// An item of a `List`, at a `u32` index. All items of one list have one type.
    Item {
        /// The list's handle.
        list: ValueId,
        /// The item's position.
        index: ValueId,
        /// The item's type, which the handle's does not say.
        ty: TypeId,
    },
}

/// A move from a [`Place`] to a part of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Step {
    /// A field of a struct.
    Field(u32),
    /// An element of a buffer, array or vector, or a row of a matrix. The index is a `u32`.
    Index(ValueId),
}

impl Place {
    /// The whole of a root.
    pub fn new(root: Root) -> Self {
        Self { root, path: SmallVec::new() }
    }

    /// The whole of a local.
    pub fn local(local: LocalId) -> Self {
        Self::new(Root::Local(local))
    }

    /// A part of this place.
    pub fn then(mut self, step: Step) -> Self {
        self.path.push(step);
        self
    }
}
