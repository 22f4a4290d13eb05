//! Takes a load or store apart until the pieces are ones that the physical type has.

use slang_ir::layout::Rules;
use slang_ir::{AtomicOp, Builder, Op, Operands, Place, Prim, Scalar, Step, Type, TypeId, ValueId};
use slang_passes::updated;

/// A larger array is copied by a loop.
const MAX_UNROLLED_BYTES: u32 = 256;

/// Where a part of a logical value is stored.
pub(crate) trait Location: Clone {
    fn member(self, builder: &mut Builder, step: Step) -> Self;
    /// `None` if it must be loaded member by member.
    fn load_whole(&self, builder: &mut Builder, ty: TypeId) -> Option<ValueId>;
    /// False if it must be stored member by member.
    fn store_whole(&self, builder: &mut Builder, value: ValueId) -> bool;
    fn atomic(&self, builder: &mut Builder, op: AtomicOp, value: ValueId) -> ValueId;
}

pub(super) fn follow<L: Location>(builder: &mut Builder, start: L, ty: TypeId, path: &[Step]) -> (L, TypeId) {
    path.iter().fold((start, ty), |(location, ty), &step| {
        let index = if let Step::Field(index) = step { index } else { 0 };
        (location.member(builder, step), builder.module.types.member(ty, index))
    })
}

/// Loads what `path` leads to from `start`, whose logical type is `ty`.
pub(crate) fn load(builder: &mut Builder, start: impl Location, ty: TypeId, path: &[Step]) -> ValueId {
    let (location, ty) = follow(builder, start, ty, path);
    if let Some(value) = location.load_whole(builder, ty) {
        return value;
    }
    let count = builder.module.types.member_count(ty).unwrap_or(0);
    if is_long(builder, ty) {
        let copy = builder.temporary(ty);
        builder.count_up(0..count, |builder, index| {
            let step = Step::Index(index);
            let element = load(builder, location, ty, &[step]);
            builder.store(copy.clone().then(step), element);
        });
        return builder.load(copy);
    }
    let members = (0..count).map(|index| {
        let step = step(builder, ty, index);
        load(builder, location.clone(), ty, &[step])
    });
    let members: Operands = members.collect();
    builder.construct(ty, members)
}

pub(super) fn store(builder: &mut Builder, location: impl Location, value: ValueId) {
    if location.store_whole(builder, value) {
        return;
    }
    let ty = builder.type_of(value);
    let count = builder.module.types.member_count(ty).unwrap_or(0);
    if is_long(builder, ty) {
        let copy = builder.spill(value);
        return builder.count_up(0..count, |builder, index| {
            let step = Step::Index(index);
            let (location, element) = (location.member(builder, step), builder.load(copy.then(step)));
            store(builder, location, element);
        });
    }
    for index in 0..count {
        let step = step(builder, ty, index);
        let (location, member) = (location.clone().member(builder, step), builder.extract(value, index));
        store(builder, location, member);
    }
}

fn step(builder: &mut Builder, ty: TypeId, index: u32) -> Step {
    if builder.module.types.element(ty).is_some() {
        Step::Index(builder.u32(index))
    } else {
        Step::Field(index)
    }
}

fn is_long(builder: &Builder, ty: TypeId) -> bool {
    let types = &builder.module.types;
    matches!(types[ty], Type::Array(..))
        && builder.module.layout_of(ty, Rules::C).extent(types).size > MAX_UNROLLED_BYTES
}

/// Turns a value into the type that it is stored as, or back: a `bool` by value, any other by its bits.
pub(super) fn recast(builder: &mut Builder, value: ValueId, to: TypeId) -> ValueId {
    match (builder.lanes(value).0, builder.module.types.lanes(to)) {
        (Scalar::Bool, Some((to, _))) | (_, Some((to @ Scalar::Bool, _))) => builder.convert(value, to),
        (from, to) => builder.bitcast(value, to.map_or(from, |(to, _)| to)),
    }
}

/// An atomic on `place`, which is a `u32` unless it has the type of `value`.
pub(super) fn atomic(builder: &mut Builder, mut op: AtomicOp, place: Place, value: ValueId) -> ValueId {
    let (stored, logical) = (builder.place_type(&place), builder.type_of(value));
    let works_on_bits = match op {
        AtomicOp::Add => logical != TypeId::F32,
        AtomicOp::Min | AtomicOp::Max => false,
        _ => true,
    };
    let old = if stored == logical || works_on_bits {
        if let AtomicOp::CompareExchange { expected } = &mut op {
            *expected = recast(builder, *expected, stored);
        }
        let value = recast(builder, value, stored);
        builder.value(Op::Atomic { op, place, value }, stored)
    } else {
        update_word(builder, place, |builder, old| {
            let old = recast(builder, old, logical);
            let new = updated(builder, op, old, value);
            recast(builder, new, stored)
        })
    };
    recast(builder, old, logical)
}

/// Replaces a `u32` atomically with a function of it, and gives the old value.
pub(super) fn update_word(
    builder: &mut Builder,
    place: Place,
    update: impl FnOnce(&mut Builder, ValueId) -> ValueId,
) -> ValueId {
    let (first, label) = (builder.load(place.clone()), builder.function.new_label());
    let seen = builder.spill(first);
    let body = builder.nested(|builder| {
        let expected = builder.load(seen.clone());
        let value = update(builder, expected);
        let old = builder
            .value(Op::Atomic { op: AtomicOp::CompareExchange { expected }, place, value }, TypeId::U32);
        let is_done = builder.prim(Prim::Eq, &[old, expected]);
        builder.when(is_done, |builder| builder.effect(Op::Break(label)));
        builder.store(seen.clone(), old);
    });
    builder.effect(Op::Loop { label, body, step: Vec::new() });
    builder.load(seen)
}
