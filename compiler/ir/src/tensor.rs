//! The library's tensors, which to the IR are structs around a buffer.

use crate::{Type, TypeId, Types};

/// The most dimensions that a tensor has.
pub const MAX_RANK: usize = 5;

/// Which of the library's tensors a struct is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum TensorKind {
    /// A `TensorView`, whose fields are at the positions of [`view`].
    View,
    /// A `DiffTensorView`, whose fields are at the positions of [`diff`].
    Diff,
    /// A `TorchTensor`, whose one field is a view.
    Torch,
}

/// The positions of a `TensorView`'s fields.
pub mod view {
    /// The buffer.
    pub const ELEMENTS: u32 = 0;
    /// `[u32; MAX_RANK]`, with 1 past the rank.
    pub const SIZES: u32 = 1;
    /// `[u32; MAX_RANK]`, in elements. One that goes backwards wraps.
    pub const STRIDES: u32 = 2;
    /// `u32`: where in the buffer the element is whose indices are all zero.
    pub const START: u32 = 3;
    /// `u32`
    pub const RANK: u32 = 4;
}

/// The positions of a `DiffTensorView`'s fields.
pub mod diff {
    /// The view of the values.
    pub const PRIMAL: u32 = 0;
    /// A view whose first size is 0 if there are no derivatives.
    pub const DIFF: u32 = 1;
    /// `bool`: stores leave the primal alone.
    pub const DROPS_STORES: u32 = 2;
    /// `bool`: no two threads touch one derivative.
    pub const IS_EXCLUSIVE: u32 = 3;
}

impl Types {
    /// `None` for any type but one of the library's tensors.
    pub fn tensor_kind(&self, id: TypeId) -> Option<TensorKind> {
        let Type::Struct(record) = &self[id] else { return None };
        let (kind, fields): (_, &[_]) = match record.name.split_once('<')?.0 {
            "TensorView" => (TensorKind::View, &["elements", "sizes", "strides", "start", "rank"]),
            "DiffTensorView" => (TensorKind::Diff, &["primal", "diff", "dropsStores", "isExclusive"]),
            "TorchTensor" => (TensorKind::Torch, &["view"]),
            _ => return None,
        };
        // A program may have a struct of its own with such a name.
        let is_whole =
            kind == TensorKind::View || self.tensor_kind(record.fields.first()?.ty) == Some(TensorKind::View);
        (is_whole && record.fields.iter().map(|field| &field.name).eq(fields)).then_some(kind)
    }
}
