//! Indices of the form `a < b && c < d ? index : ~0u`, as a tensor makes them.
//!
//! Nothing has an element at `~0u`, so such an access is one at `index` with more range tests. On the CPU that
//! keeps the index linear, and lets the tests be made once for many threads.

use rustc_hash::FxHashMap;
use slang_ir::{Function, Literal, Op, Prim, TypeId, ValueId, walk};

/// An index that is out of every range unless all its limits hold.
pub struct Bounded {
    /// What it is when they hold.
    pub index: ValueId,
    /// Each is a `u32`, and what it must be less than.
    pub limits: Vec<[ValueId; 2]>,
}

/// By the value that the `?:` gives.
pub type BoundedIndices = FxHashMap<ValueId, Bounded>;

const MAX_LIMITS: usize = 8;

/// Finds every index of that form in a function.
pub fn find_bounded_indices(function: &Function) -> BoundedIndices {
    let (mut conditions, mut found) = (FxHashMap::<ValueId, Vec<_>>::default(), BoundedIndices::default());
    walk(&function.body, &mut |inst| {
        let Some(result) = inst.result else { return };
        match &inst.op {
            Op::Prim(Prim::Lt, pair) if function.type_of(pair[0]) == TypeId::U32 => {
                conditions.insert(result, vec![[pair[0], pair[1]]]);
            }
            Op::Prim(Prim::And, pair) => {
                let both = conditions.get(&pair[0]).zip(conditions.get(&pair[1]));
                let both = both.map(|(left, right)| [&left[..], right].concat());
                conditions.extend(both.filter(|both| both.len() <= MAX_LIMITS).map(|both| (result, both)));
            }
            &Op::Select { condition, accept, reject }
                if function.literal(reject) == Some(Literal::u32(u32::MAX)) =>
            {
                let limits = conditions.get(&condition).cloned();
                found.extend(limits.map(|limits| (result, Bounded { index: accept, limits })));
            }
            _ => {}
        }
    });
    found
}
