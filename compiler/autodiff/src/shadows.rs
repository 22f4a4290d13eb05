//! Which types have derivatives, and the arithmetic of those.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use slang_ir::{
    Builder, Field, Function, Module, Passing, Place, Prim, Scalar, Step, StructRole, StructType, Type,
    TypeId, Types, ValueId,
};

/// Longer arrays are added in a loop.
const MAX_WRITTEN_OUT: u32 = 8;

/// What a shadow holds.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Carrier {
    /// The derivative of a float.
    Float,
    /// The place where the derivatives of what a pointer names are kept.
    Pointer,
}

/// Says what the shadow of each type is: the value that holds its derivatives.
#[derive(Default)]
pub struct Shadows {
    /// The fields that carry no derivative, whatever their type.
    pub constant_fields: FxHashSet<(TypeId, u32)>,
    /// The structs of words that hold interface-typed values. The shadow of a word is a `float`'s bits.
    pub payloads: FxHashSet<TypeId>,
    /// The structs that are differentiable pointers.
    pub pointers: FxHashSet<TypeId>,
}

/// A struct of the given members.
pub fn pack(types: &mut Types, members: impl IntoIterator<Item = TypeId>) -> TypeId {
    let fields =
        members.into_iter().enumerate().map(|(index, ty)| Field::new(format!("_{index}"), ty)).collect();
    types.intern(Type::Struct(Arc::new(StructType {
        name: "Values".into(),
        role: StructRole::Plain,
        fields,
    })))
}

/// One struct that holds all the values.
pub fn pack_values(builder: &mut Builder, members: &[ValueId]) -> ValueId {
    let ty = pack(&mut builder.module.types, members.iter().map(|&member| builder.function.type_of(member)));
    builder.construct(ty, members.iter().copied())
}

/// The `I` and `O` of a function.
pub(crate) fn ends(types: &mut Types, function: &Function) -> [TypeId; 2] {
    let written = function.params.iter().filter(|param| param.passing == Passing::Reference);
    let result = Some(function.result).filter(|&ty| ty != TypeId::VOID);
    [
        pack(types, function.params.iter().map(|param| param.ty)),
        pack(types, written.map(|param| param.ty).chain(result)),
    ]
}

impl Shadows {
    /// Whether any part of the type has a shadow of this kind.
    pub fn carries(&self, types: &Types, ty: TypeId, carrier: Carrier) -> bool {
        match &types[ty] {
            Type::Scalar(scalar) | Type::Vector(scalar, _) | Type::Matrix { scalar, .. } => {
                carrier == Carrier::Float && scalar.is_float()
            }
            Type::Array(element, _) => self.carries(types, *element, carrier),
            Type::Struct(_) if self.pointers.contains(&ty) => carrier == Carrier::Pointer,
            Type::Struct(record) => {
                (0..record.fields.len() as u32).any(|index| self.member_carries(types, ty, index, carrier))
            }
            _ => false,
        }
    }

    /// Whether a member has a derivative where the whole has one.
    pub(crate) fn member_carries(&self, types: &Types, whole: TypeId, index: u32, carrier: Carrier) -> bool {
        let holds_bits =
            self.payloads.contains(&whole) || matches!(types[whole], Type::Vector(Scalar::U32, _));
        holds_bits && carrier == Carrier::Float
            || !self.constant_fields.contains(&(whole, index))
                && self.carries(types, types.member(whole, index), carrier)
    }

    /// Whether the shadow of a place's root has a part for the place.
    pub(crate) fn is_reached(
        &self,
        module: &Module,
        function: &Function,
        place: &Place,
        carrier: Carrier,
    ) -> bool {
        let (types, mut ty) = (&module.types, module.root_type(function, place.root));
        place.path.iter().all(|step| {
            let index = if let Step::Field(index) = step { *index } else { 0 };
            let whole = ty;
            ty = types.member(whole, index);
            self.member_carries(types, whole, index, carrier)
        })
    }

    /// A shadow that has NaN in each float.
    pub(crate) fn poison(&self, builder: &mut Builder, ty: TypeId) -> ValueId {
        let types = &builder.module.types;
        match (types.lanes(ty), types.member_count(ty)) {
            _ if !self.carries(types, ty, Carrier::Float) || self.payloads.contains(&ty) => builder.zero(ty),
            (Some((scalar, 1)), _) => builder.literal(slang_ir::Literal::from_float(scalar, f64::NAN)),
            (_, count) => {
                let mut members: Vec<(TypeId, ValueId)> = Vec::new();
                for index in 0..count.unwrap_or(0) {
                    let member = builder.module.types.member(ty, index);
                    let same = members.last().copied().filter(|&(last, _)| last == member);
                    members.push(same.unwrap_or_else(|| (member, self.poison(builder, member))));
                }
                builder.construct(ty, members.into_iter().map(|(_, value)| value))
            }
        }
    }

    /// Adds the shadow at `from` to that at `to`.
    fn add_places(&self, builder: &mut Builder, to: Place, from: Place) {
        let ty = builder.place_type(&to);
        let count = builder.module.types.member_count(ty).unwrap_or(0);
        if count <= MAX_WRITTEN_OUT || !matches!(builder.module.types[ty], Type::Array(..)) {
            let value = builder.load(from);
            return self.add_into(builder, to, value);
        }
        builder.count_up(0..count, |builder, index| {
            self.add_places(builder, to.then(Step::Index(index)), from.then(Step::Index(index)));
        });
    }

    /// Adds a shadow to the one at `place`, member by member.
    pub fn add_into(&self, builder: &mut Builder, place: Place, value: ValueId) {
        let (ty, types) = (builder.type_of(value), &builder.module.types);
        if types.lanes(ty).is_some() {
            let old = builder.load(place.clone());
            let sum = add(builder, old, value);
            return builder.store(place, sum);
        }
        if matches!(types[ty], Type::Array(_, count) if count > MAX_WRITTEN_OUT) {
            let from = builder.spill(value);
            return self.add_places(builder, place, from);
        }
        for index in 0..types.member_count(ty).unwrap_or(0) {
            if self.member_carries(&builder.module.types, ty, index, Carrier::Float) {
                let (place, member) =
                    (builder.member_place(place.clone(), index), builder.extract(value, index));
                self.add_into(builder, place, member);
            }
        }
    }
}

/// The sum of two shadows that are scalars or vectors.
pub(crate) fn add(builder: &mut Builder, a: ValueId, b: ValueId) -> ValueId {
    if builder.lanes(a).0.is_float() {
        return builder.prim(Prim::Add, &[a, b]);
    }
    let floats = [a, b].map(|bits| builder.bitcast(bits, Scalar::F32));
    let sum = builder.prim(Prim::Add, &floats);
    builder.bitcast(sum, Scalar::U32)
}
