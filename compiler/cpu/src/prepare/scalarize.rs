//! Breaks every vector, matrix, array and struct value into scalars.
//!
//! Precondition:  everything is inlined.
//! Postcondition: every value is a scalar, except that a `System` value or a ballot may be a vector,
//!                which is only extracted from.
//!
//! A large value is not broken up: it is kept in a local of its own, and copied by loops.

use rustc_hash::FxHashMap;
use slang_ir::{Builder, FuncId, Inst, Module, Op, Operands, Place, Step, Type, TypeId, ValueId, WaveOp};
use slang_passes::rewrite::{Replacements, expand_block, rebuild};

/// The most scalars that a value is broken into.
const MAX_SCALARS: u64 = 64;

#[derive(Clone)]
enum Parts {
    Scalars(Operands),
    /// A place that keeps its contents while the value is visible.
    Memory(Place),
    Zero,
}

#[derive(Default)]
struct Scalarizer {
    scalars: Replacements,
    parts: FxHashMap<ValueId, Parts>,
    counts: FxHashMap<TypeId, u64>,
}

pub(super) fn scalarize(module: &mut Module, kernel: FuncId) {
    let mut scalarizer = Scalarizer::default();
    rebuild(module, kernel, |builder, body| {
        expand_block(builder, body, &mut |builder, inst| scalarizer.inst(builder, inst));
    });
}

fn is_scalar(builder: &Builder, ty: TypeId) -> bool {
    matches!(builder.module.types[ty], Type::Scalar(_))
}

fn members(builder: &Builder, ty: TypeId) -> std::ops::Range<u32> {
    0..builder.module.types.member_count(ty).unwrap_or(0)
}

impl Scalarizer {
    fn inst(&mut self, builder: &mut Builder, mut inst: Inst) {
        self.scalars.apply(&mut inst.op);
        let Some(result) = inst.result else {
            return match inst.op {
                Op::Store(place, value) => self.store(builder, place, self.parts_of(value)),
                _ => builder.append(inst),
            };
        };
        let ty = builder.type_of(result);
        let parts = match inst.op {
            Op::Zero => self.zero(builder, ty),
            Op::Load(place) if self.is_large(builder, ty) => {
                let copy = builder.temporary(ty);
                self.store(builder, copy.clone(), Parts::Memory(place));
                Parts::Memory(copy)
            }
            Op::Load(place) => self.view(builder, place),
            Op::Construct(members) => self.construct(builder, ty, &members),
            Op::Extract(whole, index) => {
                self.member(builder, self.parts_of(whole), builder.type_of(whole), index)
            }
            Op::System(_) | Op::Wave(WaveOp::Ballot, _) | Op::AddressOf(_) => {
                builder.append(inst);
                Parts::Scalars(builder.components(result))
            }
            op => self.componentwise(builder, &op, result),
        };
        match parts {
            Parts::Scalars(scalars) if is_scalar(builder, ty) => self.scalars.insert(result, scalars[0]),
            parts => _ = self.parts.insert(result, parts),
        }
    }

    fn componentwise(&mut self, builder: &mut Builder, op: &Op, result: ValueId) -> Parts {
        let (scalar, lanes) = builder.lanes(result);
        let components = (0..lanes as usize).map(|lane| {
            let mut op = op.clone();
            op.for_each_operand_mut(|value| {
                if let Some(Parts::Scalars(components)) = self.parts.get(value) {
                    *value = components[lane];
                }
            });
            builder.value(op, TypeId::scalar(scalar))
        });
        Parts::Scalars(components.collect())
    }

    fn parts_of(&self, value: ValueId) -> Parts {
        self.parts.get(&value).cloned().unwrap_or_else(|| Parts::Scalars(Operands::from_slice(&[value])))
    }

    /// How many scalars the type has. An empty member counts as one, which bounds the work on it too.
    fn weight(&mut self, builder: &Builder, ty: TypeId) -> u64 {
        if let Some(&count) = self.counts.get(&ty) {
            return count;
        }
        let types = &builder.module.types;
        let count = match types.element(ty) {
            Some(element) => self.weight(builder, element).saturating_mul(members(builder, ty).end.into()),
            None => members(builder, ty)
                .map(|index| self.weight(builder, types.member(ty, index)))
                .fold(0, u64::saturating_add),
        };
        *self.counts.entry(ty).or_insert(count.max(1))
    }

    fn is_large(&mut self, builder: &Builder, ty: TypeId) -> bool {
        self.weight(builder, ty) > MAX_SCALARS
    }

    fn zero(&mut self, builder: &mut Builder, ty: TypeId) -> Parts {
        if self.is_large(builder, ty) {
            return Parts::Zero;
        }
        let mut scalars = Vec::new();
        scalar_types(builder, ty, &mut scalars);
        Parts::Scalars(scalars.into_iter().map(|scalar| builder.zero(scalar)).collect())
    }

    /// What is at a place now. If that is large, it is good only until the place is written.
    fn view(&mut self, builder: &mut Builder, place: Place) -> Parts {
        if self.is_large(builder, builder.place_type(&place)) {
            return Parts::Memory(place);
        }
        let mut scalars = Operands::new();
        load_scalars(builder, place, &mut scalars);
        Parts::Scalars(scalars)
    }

    fn construct(&mut self, builder: &mut Builder, ty: TypeId, members: &[ValueId]) -> Parts {
        if !self.is_large(builder, ty) {
            let scalars = members.iter().flat_map(|&member| match self.parts_of(member) {
                Parts::Scalars(scalars) => scalars,
                _ => unreachable!("the members of a small value are small"),
            });
            return Parts::Scalars(scalars.collect());
        }
        let whole = builder.temporary(ty);
        for (&member, index) in members.iter().zip(0..) {
            let place = builder.member_place(whole.clone(), index);
            self.store(builder, place, self.parts_of(member));
        }
        Parts::Memory(whole)
    }

    fn member(&mut self, builder: &mut Builder, whole: Parts, ty: TypeId, index: u32) -> Parts {
        match whole {
            Parts::Zero => self.zero(builder, builder.module.types.member(ty, index)),
            Parts::Memory(place) => {
                let place = builder.member_place(place, index);
                self.view(builder, place)
            }
            Parts::Scalars(scalars) => {
                let mut seen = Vec::new();
                (0..index).for_each(|before| {
                    scalar_types(builder, builder.module.types.member(ty, before), &mut seen)
                });
                let start = seen.len();
                scalar_types(builder, builder.module.types.member(ty, index), &mut seen);
                Parts::Scalars(Operands::from_slice(&scalars[start..seen.len()]))
            }
        }
    }

    fn store(&mut self, builder: &mut Builder, place: Place, parts: Parts) {
        let ty = builder.place_type(&place);
        match (parts, builder.module.types.element(ty)) {
            (Parts::Scalars(scalars), _) => store_scalars(builder, place, &mut scalars.into_iter()),
            (parts, Some(element)) => builder.count_up(members(builder, ty), |builder, index| {
                let part = match parts {
                    Parts::Memory(source) => self.view(builder, source.then(Step::Index(index))),
                    _ => self.zero(builder, element),
                };
                self.store(builder, place.then(Step::Index(index)), part);
            }),
            (parts, None) => {
                for index in members(builder, ty) {
                    let part = self.member(builder, parts.clone(), ty, index);
                    self.store(builder, place.clone().then(Step::Field(index)), part);
                }
            }
        }
    }
}

fn scalar_types(builder: &Builder, ty: TypeId, scalars: &mut Vec<TypeId>) {
    if is_scalar(builder, ty) {
        scalars.push(ty);
    }
    members(builder, ty)
        .for_each(|index| scalar_types(builder, builder.module.types.member(ty, index), scalars));
}

fn load_scalars(builder: &mut Builder, place: Place, scalars: &mut Operands) {
    let ty = builder.place_type(&place);
    if is_scalar(builder, ty) {
        return scalars.push(builder.load(place));
    }
    for index in members(builder, ty) {
        let member = builder.member_place(place.clone(), index);
        load_scalars(builder, member, scalars);
    }
}

fn store_scalars(builder: &mut Builder, place: Place, scalars: &mut impl Iterator<Item = ValueId>) {
    let ty = builder.place_type(&place);
    if is_scalar(builder, ty) {
        return builder.store(place, scalars.next().expect("a value has a scalar for each of its type's"));
    }
    for index in members(builder, ty) {
        let member = builder.member_place(place.clone(), index);
        store_scalars(builder, member, scalars);
    }
}
