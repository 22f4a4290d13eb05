//! The atomic updates, of memory and of texels.

use crate::{Prim, ValueId};

/// What an [`crate::Op::Atomic`] stores, given the old value and its operand.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum AtomicOp<Expected = ValueId> {
    /// Also for `f32` and, on a target with pointers, for `f64`.
    Add,
    /// The lesser of the two.
    Min,
    /// The greater of the two.
    Max,
    /// The bits that both have.
    And,
    /// The bits that either has.
    Or,
    /// The bits that just one has.
    Xor,
    /// Also for `f32` and, on a target with pointers, for `f64`.
    Exchange,
    /// Stores only if the old value equals `expected`. It never fails spuriously.
    CompareExchange {
        /// Of the place's type.
        expected: Expected,
    },
}

impl AtomicOp<()> {
    /// Every operation, with no value for a compare-exchange.
    pub const ALL: [Self; 8] = {
        use AtomicOp::*;
        [Add, Min, Max, And, Or, Xor, Exchange, CompareExchange { expected: () }]
    };

    /// The inverse of [`AtomicOp::name`].
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|op| op.name() == name)
    }

    /// The same operation. Only a compare-exchange asks for `expected`.
    pub fn expecting(self, expected: impl FnOnce() -> ValueId) -> AtomicOp {
        match self {
            Self::Add => AtomicOp::Add,
            Self::Min => AtomicOp::Min,
            Self::Max => AtomicOp::Max,
            Self::And => AtomicOp::And,
            Self::Or => AtomicOp::Or,
            Self::Xor => AtomicOp::Xor,
            Self::Exchange => AtomicOp::Exchange,
            Self::CompareExchange { .. } => AtomicOp::CompareExchange { expected: expected() },
        }
    }
}

impl<Expected: Copy> AtomicOp<Expected> {
    /// As the IR's text spells it, and `[__intrinsic]` after `atomic_`.
    pub fn name(self) -> &'static str {
        let replaces = if self.expected().is_some() { "compare_exchange" } else { "exchange" };
        self.prim().map_or(replaces, Prim::name)
    }

    /// What a compare-exchange must find.
    pub fn expected(self) -> Option<Expected> {
        if let Self::CompareExchange { expected } = self { Some(expected) } else { None }
    }

    /// Whether it is defined on floats.
    pub fn takes_float(self) -> bool {
        matches!(self, Self::Add | Self::Exchange)
    }

    /// What combines the old value with the operand, unless that simply replaces it.
    pub fn prim(self) -> Option<Prim> {
        Some(match self {
            Self::Add => Prim::Add,
            Self::Min => Prim::Min,
            Self::Max => Prim::Max,
            Self::And => Prim::And,
            Self::Or => Prim::Or,
            Self::Xor => Prim::Xor,
            Self::Exchange | Self::CompareExchange { .. } => return None,
        })
    }
}
