//! Atomics on floats in buffers, as gradients need them: one lock serves many lanes.

use slang_ir::{AtomicOp, Place, Prim, Scalar};

use super::Vectorizer;
use super::shape::Val;
use crate::lanes::{Callee, Ty};
use crate::regions::Region;

impl Vectorizer<'_> {
    /// `None` for any other atomic. An atomic through a pointer takes no lock, so none beside it may.
    pub(super) fn locked_atomic(
        &mut self,
        op: AtomicOp,
        place: &Place,
        value: &Val,
        scalar: Scalar,
        is_used: bool,
    ) -> Option<Val> {
        let is_buffer = matches!(self.kernel.regions.locations.get(&place.root)?.region, Region::Buffer(_));
        if !scalar.is_float() || !is_buffer || self.facts.has_pointer_atomics {
            return None;
        }
        let (access, mask) = self.write_access(place, scalar);
        let (pointer, offset) = (access.pointer, &access.offset);
        if op == AtomicOp::Add && !is_used && offset.stride() == Some(0) {
            self.add_sums(&access, value, &mask);
            return Some(Val::zero(scalar));
        }
        let (detail, ..) = self.describe_atomic(op, value);
        Some(Val::Varying(self.each_register(|this, at| {
            let (stem, offsets) = match offset.stride() {
                Some(1) => ("adjacent", offset.base(at)),
                _ => ("locked", this.register(offset, at, Scalar::U32)),
            };
            let args =
                [pointer, offsets, this.register(value, at, scalar), this.register(&mask, at, Scalar::Bool)];
            this.emit.effect_with_value(Callee::lanes(stem, scalar).with(detail), &args, Ty::Lanes(scalar))
        })))
    }

    /// The lanes of each register name one scalar, which gets their sum.
    fn add_sums(&mut self, access: &super::memory::Access, value: &Val, mask: &Val) {
        let (scalar, accumulate) = (access.scalar, Callee::scalar("accumulate", access.scalar));
        if let Val::Uniform(offset) = access.offset {
            let args = [access.pointer, offset, self.reduce(Prim::Add, scalar, value, mask), self.any(mask)];
            return self.emit.effect(accumulate, &args);
        }
        let terms = self.select(mask, value, &Val::zero(scalar), scalar);
        for at in 0..self.chunk.registers as usize {
            let (terms, mask) = (self.register(&terms, at, scalar), self.register(mask, at, Scalar::Bool));
            let sum = self.emit.pure(
                Callee::lanes("reduce", scalar).with(Prim::Add.name()),
                &[terms],
                Ty::Scalar(scalar),
            );
            let any = self.emit.pure(Callee::lanes("any", Scalar::Bool), &[mask], Ty::Scalar(Scalar::Bool));
            self.emit.effect(accumulate, &[access.pointer, access.offset.base(at), sum, any]);
        }
    }
}
