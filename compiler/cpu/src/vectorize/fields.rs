//! Stores of several fields of neighbouring elements, such as the components of a `float4`.
//!
//! One at a time, each would be masked stores all over the same memory. So they are held back until
//! something could see them, and then shuffled into whole registers together.

use slang_ir::{Op, Prim, Scalar};

use super::Vectorizer;
use super::memory::{Access, MAX_SHUFFLED_STRIDE};
use super::shape::Val;
use crate::lanes::{Callee, Operand, Operation};
use crate::regions::Region;

/// Where an access lies when each lane has the element after that of the lane before.
#[derive(Clone)]
pub(super) struct Field {
    /// The start of the element, in words from the buffer's.
    pub element: Val,
    /// In words from there.
    pub position: u32,
}

pub(super) struct HeldStores {
    pointer: Operand,
    element: Val,
    mask: Val,
    /// The bits to store at each position.
    words: [Option<Val>; MAX_SHUFFLED_STRIDE as usize],
}

impl Vectorizer<'_> {
    /// An access such as `words[id.x * 4 + 1]` counts as a field too, though the rest of its element may be out of range.
    pub(super) fn field_of(&mut self, access: &Access) -> Option<Field> {
        if access.field.is_some() || !matches!(access.region, Region::Buffer(_)) || access.scalar.size() != 4
        {
            return access.field.clone();
        }
        let stride = access.offset.stride().filter(|stride| (2..=MAX_SHUFFLED_STRIDE).contains(stride))?;
        let position = (i32::try_from(self.emit.as_sum(access.offset.base(0)).1).ok()? % stride) as u32;
        Some(Field { element: self.word(Prim::Sub, &access.offset, &Val::u32(position)), position })
    }

    /// As [`Self::field_of`], if the whole of each element may be read.
    pub(super) fn readable_field(&mut self, access: &Access) -> Option<Field> {
        if access.field.is_some() || !access.valid.is(true) || access.readable.bits().is_some() {
            return access.field.clone();
        }
        let field = self.field_of(access)?;
        let last = self.word(Prim::Add, &field.element, &Val::u32(field.element.stride()? as u32 - 1));
        (self.settle_range(&field.element, access.readable) && self.settle_range(&last, access.readable))
            .then_some(field)
    }

    /// Says whether the store is now held back.
    pub(super) fn hold_store(&mut self, access: &Access, value: &Val, mask: &Val) -> bool {
        let (pointer, field) = (access.pointer, self.field_of(access));
        let joins = |held: &HeldStores| {
            (held.pointer, &held.mask) == (pointer, mask)
                && field.as_ref().is_some_and(|field| field.element == held.element)
        };
        if !self.held.as_ref().is_some_and(joins) {
            self.release_stores();
        }
        let Some(Field { element, position }) = field else { return false };
        let word = match access.scalar {
            Scalar::F32 => self.apply(Operation::Bitcast(Scalar::F32, Scalar::U32), &[value]),
            _ => value.clone(),
        };
        let first = || HeldStores { pointer, element, mask: mask.clone(), words: Default::default() };
        self.held.get_or_insert_with(first).words[position as usize] = Some(word);
        true
    }

    /// Whether stores may stay held while `op` is written.
    pub(super) fn keeps_stores_held(&self, op: &Op) -> bool {
        match op {
            Op::Load(place) => self.register_local(place.root).is_some(),
            Op::Store(..) => !op.uses_pointer(),
            _ => op.is_pure(),
        }
    }

    pub(super) fn release_stores(&mut self) {
        let Some(HeldStores { pointer, element, mask, words }) = self.held.take() else { return };
        let stride = Operand::u32(element.stride().expect("elements are neighbours") as u32);
        let present = words.iter().rfold(0, |bits, word| bits << 1 | u32::from(word.is_some()));
        for at in 0..self.chunk.registers as usize {
            let mask = self.register(&mask, at, Scalar::Bool);
            let mut args = vec![pointer, element.base(at), stride, Operand::u32(present), mask];
            for word in &words {
                args.push(self.register(word.as_ref().unwrap_or(&Val::u32(0)), at, Scalar::U32));
            }
            self.emit.effect(Callee::lanes("store_fields", Scalar::U32), &args);
        }
    }
}
