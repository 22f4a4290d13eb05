//! Data that is stored as an array of 32-bit words, and put together from them.

use std::sync::Arc;

use slang_ir::layout::Layout;
use slang_ir::{
    AtomicOp, Builder, Field, GlobalId, Place, Prim, Root, Scalar, Step, StructRole, StructType, Type,
    TypeId, Types, ValueId,
};
use smallvec::SmallVec;

use super::access::{self, Location, recast, update_word};
use crate::legalize::with;

/// A struct of at least `size` bytes, as the `u32x4`s that a uniform buffer needs an array to have.
pub(crate) fn quads_type(types: &mut Types, name: &str, size: u32) -> TypeId {
    let ty = types.intern(Type::Array(TypeId::vector(Scalar::U32, 4), size.div_ceil(16)));
    let fields = vec![Field::new("words", ty)];
    types.intern(Type::Struct(Arc::new(StructType { name: name.into(), role: StructRole::Plain, fields })))
}

#[derive(Clone, Copy)]
enum Store {
    /// A [`quads_type`].
    Quads,
    Buffer {
        is_atomic: bool,
    },
}

/// A location at a byte offset.
#[derive(Clone)]
pub(crate) struct Words {
    global: GlobalId,
    store: Store,
    layout: Layout,
    /// The offset is this, plus each index times its stride.
    offset: u32,
    indices: SmallVec<[(ValueId, u32); 2]>,
}

impl Words {
    pub fn in_quads(global: GlobalId, offset: u32, layout: Layout) -> Self {
        Self { global, store: Store::Quads, layout, offset, indices: SmallVec::new() }
    }

    pub(super) fn in_buffer(global: GlobalId, layout: Layout, is_atomic: bool) -> Self {
        Self { store: Store::Buffer { is_atomic }, ..Self::in_quads(global, 0, layout) }
    }

    pub(super) fn stride(&self, builder: &Builder) -> u32 {
        self.layout.extent(&builder.module.types).stride()
    }

    pub(super) fn advanced(mut self, builder: &Builder, index: ValueId, stride: u32) -> Self {
        match builder.function.literal(index) {
            Some(known) => self.offset = self.offset.wrapping_add((known.bits() as u32).wrapping_mul(stride)),
            None => self.indices.push((index, stride)),
        }
        self
    }

    /// The offset divided by `unit`, and the remainder.
    fn divide(&self, builder: &mut Builder, unit: u32) -> (ValueId, ValueId) {
        let is_exact = self.indices.iter().all(|(_, stride)| stride % unit == 0);
        let scale = if is_exact { unit } else { 1 };
        let mut sum = builder.u32(self.offset / scale);
        for &(index, stride) in &self.indices {
            let term = with(builder, Prim::Mul, index, (stride / scale).into());
            sum = builder.prim(Prim::Add, &[sum, term]);
        }
        if is_exact {
            return (sum, builder.u32(self.offset % unit));
        }
        (with(builder, Prim::Shr, sum, unit.ilog2().into()), with(builder, Prim::And, sum, (unit - 1).into()))
    }

    /// The word that holds the first byte, and that byte's position in it.
    fn word(&self, builder: &mut Builder) -> (Place, ValueId) {
        let whole = Place::new(Root::Global(self.global));
        let Store::Buffer { is_atomic } = self.store else {
            let (quad, byte) = self.divide(builder, 16);
            let place = whole.then(Step::Field(0)).then(Step::Index(quad));
            return (
                place.then(Step::Index(with(builder, Prim::Shr, byte, 2))),
                with(builder, Prim::And, byte, 3),
            );
        };
        let (word, byte) = self.divide(builder, 4);
        let place = whole.then(Step::Index(word));
        (if is_atomic { place.then(Step::Field(0)) } else { place }, byte)
    }

    fn high_word(&self, builder: &mut Builder) -> Place {
        Self { offset: self.offset.wrapping_add(4), ..self.clone() }.word(builder).0
    }
}

impl Location for Words {
    fn member(self, builder: &mut Builder, step: Step) -> Self {
        match step {
            Step::Field(index) => {
                let (offset, layout) = self.layout.member(&builder.module.types, index);
                Self { offset: self.offset.wrapping_add(offset), layout, ..self }
            }
            Step::Index(index) => {
                let (stride, layout) = self.layout.elements(&builder.module.types);
                Self { layout, ..self.advanced(builder, index, stride) }
            }
        }
    }

    fn load_whole(&self, builder: &mut Builder, ty: TypeId) -> Option<ValueId> {
        if self.stride(builder) == 0 {
            return Some(builder.zero(ty));
        }
        let Type::Scalar(scalar) = builder.module.types[ty] else { return None };
        let (place, byte) = self.word(builder);
        let mut bits = builder.load(place);
        if self.stride(builder) < 4 {
            let shift = with(builder, Prim::Mul, byte, 8);
            bits = builder.prim(Prim::Shr, &[bits, shift]);
        }
        if scalar == Scalar::Bool && self.stride(builder) == 1 {
            bits = with(builder, Prim::And, bits, 0xff);
        }
        bits = builder.convert(bits, scalar.unsigned());
        if scalar.size() == 8 {
            let place = self.high_word(builder);
            let high = builder.load(place);
            let high = builder.convert(high, Scalar::U64);
            let high = with(builder, Prim::Shl, high, 32);
            bits = builder.prim(Prim::Or, &[bits, high]);
        }
        Some(recast(builder, bits, ty))
    }

    fn store_whole(&self, builder: &mut Builder, value: ValueId) -> bool {
        let Type::Scalar(scalar) = builder.module.types[builder.type_of(value)] else {
            return self.stride(builder) == 0;
        };
        let (place, byte) = self.word(builder);
        let bits = recast(builder, value, TypeId::scalar(scalar.unsigned()));
        let low = builder.convert(bits, Scalar::U32);
        if scalar.size() < 4 {
            let (shift, ones) = (with(builder, Prim::Mul, byte, 8), builder.u32((1 << scalar.bits()) - 1));
            let [mask, placed] = [ones, low].map(|bits| builder.prim(Prim::Shl, &[bits, shift]));
            let others = builder.prim(Prim::Not, &[mask]);
            update_word(builder, place, |builder, old| {
                let kept = builder.prim(Prim::And, &[old, others]);
                builder.prim(Prim::Or, &[kept, placed])
            });
            return true;
        }
        builder.store(place, low);
        if scalar.size() == 8 {
            let (place, high) = (self.high_word(builder), with(builder, Prim::Shr, bits, 32));
            let high = builder.convert(high, Scalar::U32);
            builder.store(place, high);
        }
        true
    }

    fn atomic(&self, builder: &mut Builder, op: AtomicOp, value: ValueId) -> ValueId {
        let place = self.word(builder).0;
        access::atomic(builder, op, place, value)
    }
}
