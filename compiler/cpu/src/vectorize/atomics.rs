//! Atomics. Those on floats in buffers, as gradients need them, take one lock for many lanes.

use slang_ir::{AtomicOp, Place, Prim, Scalar};

use super::Vectorizer;
use super::memory::Access;
use super::shape::Val;
use crate::lanes::{Callee, Operand, Ty, storage};
use crate::regions::Region;

impl Vectorizer<'_> {
    /// The second operand of an atomic in the prelude, which only a compare-exchange reads.
    pub(super) fn expected(&self, op: AtomicOp, value: &Val) -> Val {
        op.expected().map_or_else(|| value.clone(), |expected| self.value(expected))
    }

    pub(super) fn atomic(
        &mut self,
        op: AtomicOp,
        place: &Place,
        value: &Val,
        scalar: Scalar,
        is_used: bool,
    ) -> Val {
        let (access, mask) = self.write_access(place, scalar);
        // An atomic through a pointer takes no lock, so none beside it may.
        if scalar.is_float() && matches!(access.region, Region::Buffer(_)) && !self.facts.has_pointer_atomics
        {
            if op == AtomicOp::Add && !is_used && access.offset.stride() == Some(0) {
                self.add_sums(&access, value, &mask);
                return Val::zero(scalar);
            }
            return self.locked_atomic(op, &access, value, &mask);
        }
        if let (AtomicOp::Add, &Val::Uniform(offset), Region::Buffer(_), Scalar::U32, true) =
            (op, &access.offset, access.region, storage(scalar), is_used)
        {
            return self.append(access.pointer, offset, value, &mask);
        }
        // A group runs on one processor, so its own memory needs no lock.
        let stem = if access.region == Region::Shared { "update" } else { "atomic" };
        let (callee, expected) = (Callee::lanes(stem, scalar).with(op.name()), self.expected(op, value));
        let (mut value, mut mask, mut registers) = (value.clone(), mask, self.chunk.registers as usize);
        if let (Some(prim), Val::Uniform(_), false, true) =
            (op.prim(), &access.offset, is_used, scalar.is_integer())
        {
            // One update does for all lanes.
            value = Val::Uniform(self.reduce(prim, scalar, &value, &mask));
            let (any, lanes) = (Val::Uniform(self.any(&mask)), self.lane_numbers());
            let is_first = self.word(Prim::Eq, &lanes, &Val::u32(0));
            (mask, registers) = (self.and(&any, &is_first), 1);
        }
        let olds = (0..registers).map(|at| {
            let [value, expected] = [&value, &expected].map(|operand| self.register(operand, at, scalar));
            let (offsets, mask) =
                (self.register(&access.offset, at, Scalar::U32), self.register(&mask, at, Scalar::Bool));
            let args = [access.pointer, offsets, value, expected, mask];
            self.emit.effect_with_value(callee, &args, Ty::Lanes(storage(scalar)))
        });
        Val::Varying(olds.collect())
    }

    /// One addition to a counter reserves the places of all lanes.
    fn append(&mut self, pointer: Operand, offset: Operand, value: &Val, mask: &Val) -> Val {
        let terms = self.select(mask, value, &Val::u32(0), Scalar::U32);
        let args = [pointer, offset, self.reduce(Prim::Add, Scalar::U32, value, mask), self.any(mask)];
        let word = Ty::Scalar(Scalar::U32);
        let mut start = self.emit.effect_with_value(Callee::scalar("reserve", Scalar::U32), &args, word);
        Val::Varying(self.each_register(|this, at| {
            let terms = this.register(&terms, at, Scalar::U32);
            let places =
                this.emit.pure(Callee::lanes("places", Scalar::U32), &[start, terms], Ty::Lanes(Scalar::U32));
            let taken =
                this.emit.pure(Callee::lanes("reduce", Scalar::U32).with(Prim::Add.name()), &[terms], word);
            start = this.emit.word(Prim::Add, start, taken);
            places
        }))
    }

    fn locked_atomic(&mut self, op: AtomicOp, access: &Access, value: &Val, mask: &Val) -> Val {
        let &Access { pointer, scalar, ref offset, .. } = access;
        Val::Varying(self.each_register(|this, at| {
            let (stem, offsets) = match offset.stride() {
                Some(1) => ("adjacent", offset.base(at)),
                _ => ("scattered", this.register(offset, at, Scalar::U32)),
            };
            let args =
                [pointer, offsets, this.register(value, at, scalar), this.register(mask, at, Scalar::Bool)];
            this.emit.effect_with_value(Callee::lanes(stem, scalar).with(op.name()), &args, Ty::Lanes(scalar))
        }))
    }

    /// The lanes of each register name one scalar, which gets their sum.
    fn add_sums(&mut self, access: &Access, value: &Val, mask: &Val) {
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
