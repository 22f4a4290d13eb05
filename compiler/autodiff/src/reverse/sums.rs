//! The shadows of values and locals, while the backward pass adds to them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use slang_ir::{Builder, Place, Root, Type, TypeId, ValueId};
use smallvec::SmallVec;

use crate::Shadows;
use crate::shadows::add;

/// What is added to the member at a path. Keeping the path spares the zeros around it.
#[derive(Clone)]
pub(super) struct Term {
    pub path: SmallVec<[u32; 2]>,
    pub value: ValueId,
}

pub(super) type Sum = SmallVec<[Term; 1]>;

pub(super) fn whole(value: ValueId) -> Term {
    Term { path: SmallVec::new(), value }
}

pub(super) struct Sums<'s> {
    shadows: &'s Shadows,
    /// What the present block has added to each value.
    pending: BTreeMap<ValueId, Sum>,
    /// Where inner blocks leave what they add to a value.
    spilled: FxHashMap<ValueId, Place>,
    locals: FxHashMap<Root, Root>,
    /// The places that the present stretch has cleared, which need no addition.
    cleared: Vec<Place>,
}

pub(super) struct Outer(BTreeMap<ValueId, Sum>);

impl<'s> Sums<'s> {
    pub fn new(shadows: &'s Shadows) -> Self {
        Self {
            shadows,
            pending: Default::default(),
            spilled: Default::default(),
            locals: Default::default(),
            cleared: Vec::new(),
        }
    }

    pub fn enter(&mut self) -> Outer {
        self.cleared.clear();
        Outer(std::mem::take(&mut self.pending))
    }

    pub fn leave(&mut self, builder: &mut Builder, outer: Outer) {
        for (value, sum) in std::mem::replace(&mut self.pending, outer.0) {
            let place = self
                .spilled
                .entry(value)
                .or_insert_with(|| builder.temporary(builder.type_of(value)))
                .clone();
            self.add_into(builder, &place, sum);
        }
        self.cleared.clear();
    }

    pub fn add(&mut self, builder: &mut Builder, to: ValueId, term: Term) {
        let sum = self.pending.entry(to).or_default();
        let is_number = builder.module.types.lanes(builder.type_of(term.value)).is_some();
        match sum.iter_mut().find(|known| is_number && known.path == term.path) {
            Some(known) => known.value = add(builder, known.value, term.value),
            None => sum.push(term),
        }
    }

    /// All that the uses of a value have added. The next trip of a loop starts from zero.
    pub fn take(&mut self, builder: &mut Builder, value: ValueId) -> Sum {
        if let Some(place) = self.spilled.remove(&value) {
            let term = whole(self.clear(builder, place));
            self.add(builder, value, term);
        }
        self.pending.remove(&value).unwrap_or_default()
    }

    pub fn shadow_of(&mut self, builder: &mut Builder, root: Root) -> Root {
        *self
            .locals
            .entry(root)
            .or_insert_with(|| builder.temporary(builder.module.root_type(&builder.function, root)).root)
    }

    /// Sets a shadow to zero, and gives what it held.
    pub fn clear(&mut self, builder: &mut Builder, place: Place) -> ValueId {
        let old = builder.load(place.clone());
        let zero = builder.zero(builder.type_of(old));
        builder.store(place.clone(), zero);
        self.cleared.push(place);
        old
    }

    pub fn add_into(&mut self, builder: &mut Builder, whole: &Place, sum: Sum) {
        for Term { path, value } in sum {
            let place =
                path.into_iter().fold(whole.clone(), |place, index| builder.member_place(place, index));
            let is_zero = self.cleared.contains(&place);
            self.cleared.retain(|cleared| cleared.root != place.root);
            if is_zero { builder.store(place, value) } else { self.shadows.add_into(builder, place, value) }
        }
    }

    /// The sum as one value.
    pub fn total(&mut self, builder: &mut Builder, ty: TypeId, sum: Sum) -> ValueId {
        let Some(count) =
            builder.module.types.member_count(ty).filter(|_| sum.iter().any(|term| !term.path.is_empty()))
        else {
            return match &sum[..] {
                [] => builder.zero(ty),
                [only] => only.value,
                _ => self.total_in_memory(builder, ty, sum),
            };
        };
        let is_array = matches!(builder.module.types[ty], Type::Array(..));
        if is_array {
            return self.total_in_memory(builder, ty, sum);
        }
        let (wholes, parts): (Sum, Sum) = sum.into_iter().partition(|term| term.path.is_empty());
        let members: Vec<_> = (0..count)
            .map(|index| {
                let own = parts.iter().filter(|term| term.path[0] == index);
                let own = own.map(|term| Term { path: term.path[1..].into(), value: term.value }).collect();
                self.total(builder, builder.module.types.member(ty, index), own)
            })
            .collect();
        let assembled = builder.construct(ty, members);
        self.total(builder, ty, wholes.into_iter().chain([whole(assembled)]).collect())
    }

    fn total_in_memory(&mut self, builder: &mut Builder, ty: TypeId, sum: Sum) -> ValueId {
        let zero = builder.zero(ty);
        let place = builder.spill(zero);
        self.cleared.push(place.clone());
        self.add_into(builder, &place, sum);
        builder.load(place)
    }
}
