//! Which types stand behind each interface, under which numbers, and where in its values.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use slang_ir::layout::{Layout, MatrixOrder, Rules};
use slang_ir::{Field, Id, Scalar, Type, TypeId, Types};
use slang_syntax::ast::DeclKind;

use super::{Built, Representations, plain_struct};
use crate::check::Checker;
use crate::ty::{Head, Ty};

/// The most bytes that share the payload of an interface-typed value. A larger type has its own field.
const MAX_PAYLOAD: u32 = 4096;

pub const ID_FIELD: u32 = 1;
pub const PAYLOAD_FIELD: u32 = 3;

type Set<'a> = IndexSet<Ty<'a>, FxBuildHasher>;

/// A type that the caller of the compiler names, because values of it come from outside.
#[derive(Clone, Copy)]
pub struct Registered<'a> {
    pub ty: Ty<'a>,
    pub interface: Option<Ty<'a>>,
    pub id: Option<u32>,
}

#[derive(Clone, Default)]
pub struct Unions<'a> {
    pub registered: Vec<Registered<'a>>,
    /// It does not change during one round of lowering.
    members: IndexMap<Ty<'a>, Set<'a>, FxBuildHasher>,
    /// What this round stores in an interface that does not hold it yet.
    found: Vec<(Ty<'a>, Ty<'a>)>,
    /// The interfaces whose values come from outside, in this round.
    pub external: Set<'a>,
}

impl<'a> Unions<'a> {
    /// Takes what a round found, and says whether anything was new.
    pub fn absorb(&mut self, round: &Unions<'a>) -> bool {
        for &(interface, ty) in &round.found {
            self.members.entry(interface).or_default().insert(ty);
        }
        // As they are registered or declared, so that ids do not depend on the order of use.
        for members in self.members.values_mut() {
            let registered =
                |ty: Ty<'a>| self.registered.iter().position(|known| known.ty == ty).unwrap_or(usize::MAX);
            let key = |ty: Ty<'a>| {
                (registered(ty), ty.as_named().map_or(usize::MAX, |item| item.def.index()), ty.serial)
            };
            members.sort_by(|&a, &b| key(a).cmp(&key(b)));
        }
        !round.found.is_empty()
    }

    pub fn add(&mut self, interface: Ty<'a>, ty: Ty<'a>) {
        if !self.members.get(&interface).is_some_and(|members| members.contains(&ty)) {
            self.found.push((interface, ty));
        }
    }

    /// The types that a value of an interface, or of an associated type of one, may have.
    fn types(&self, checker: &mut Checker<'a>, union: Ty<'a>) -> Vec<Ty<'a>> {
        let (Head::Associated(def), args) = union.parts() else {
            return self.members.get(&union).into_iter().flatten().copied().collect();
        };
        let this = checker.defs[def].inherited - 1;
        let mut members = Set::default();
        for owner in self.types(checker, args[this]) {
            let associated = checker.make(union.head, &[&args[..this], &[owner], &args[this + 1..]].concat());
            members.extend(if checker.is_abstract(associated) {
                self.types(checker, associated)
            } else {
                vec![associated]
            });
        }
        members.into_iter().collect()
    }

    /// Each type of a union with its id: the registered one, or else the lowest that is free.
    pub fn members(&self, checker: &mut Checker<'a>, union: Ty<'a>) -> Vec<(Ty<'a>, u32)> {
        let stated: Vec<_> = self.registered.iter().filter(|known| known.interface == Some(union)).collect();
        let mut free = (0..).filter(|&id| stated.iter().all(|known| known.id != Some(id)));
        let numbered = |ty| {
            (
                ty,
                stated
                    .iter()
                    .find(|known| known.ty == ty)
                    .and_then(|known| known.id)
                    .or_else(|| free.next())
                    .unwrap_or(0),
            )
        };
        self.types(checker, union).into_iter().map(numbered).collect()
    }

    /// Values of `ty` come from outside. So each interface in it holds the types that are registered
    /// for it, or if there are none, every struct that conforms to it.
    pub fn admit(&mut self, checker: &mut Checker<'a>, ty: Ty<'a>) {
        if !checker.is_interface(ty) {
            return checker.held_types(ty).into_iter().for_each(|part| self.admit(checker, part));
        }
        if !self.external.insert(ty) {
            return;
        }
        let is_for_it =
            |known: &&Registered<'a>| known.interface.is_none_or(|interface| checker.conforms(interface, ty));
        let registered: Vec<_> = self.registered.iter().filter(is_for_it).copied().collect();
        let mut candidates: Vec<_> = registered.iter().map(|known| known.ty).collect();
        if registered.iter().all(|known| known.interface.is_none()) {
            let defs = &checker.defs;
            let is_plain_struct = |&def: &_| {
                matches!(defs[def].kind(), DeclKind::Struct(_))
                    && !defs[def].has(slang_syntax::ast::Modifiers::CLASS)
                    && defs[def].generics.is_empty()
                    && !defs.is_library(def)
            };
            let structs: Vec<_> = defs.ids().filter(is_plain_struct).collect();
            candidates.extend(structs.into_iter().map(|def| checker.self_type(def)));
        }
        for candidate in candidates {
            if checker.conforms(candidate, ty) {
                self.add(ty, candidate);
                self.admit(checker, candidate);
            }
        }
    }
}

impl<'a> Representations<'a> {
    /// The field of a union that holds a `ty`, if it is one of its types.
    pub fn content_field(&self, union: Ty<'a>, ty: Ty<'a>) -> Option<u32> {
        self.contents.get(&(union, ty)).copied()
    }

    pub(super) fn build_union(
        &mut self,
        checker: &mut Checker<'a>,
        types: &mut Types,
        union: Ty<'a>,
    ) -> Built<(Type, u64)> {
        let stated = union.as_named().and_then(|item| {
            let size = checker.defs[item.def].syntax.attribute("anyValueSize")?.args.first()?;
            checker.attribute_value(item.def, size).as_int()
        });
        let (mut size, mut own_fields, mut total) =
            (stated.unwrap_or(0).clamp(0, MAX_PAYLOAD.into()) as u32, Vec::new(), 0);
        for (member, _) in self.unions.members(checker, union) {
            let (id, scalars) = self.measure(checker, types, member)?;
            let bytes = Layout::new(id, Rules::C, MatrixOrder::RowMajor).extent(types).size;
            // Derivatives in the payload are added word by word.
            let has_odd_floats = |part: &Type| matches!(part, Type::Scalar(s) | Type::Vector(s, _) | Type::Matrix { scalar: s, .. } if s.is_float() && s.size() != 4);
            let needs_own = types.find_part(id, &has_odd_floats).is_some()
                && checker.role(union) == crate::check::Role::Value;
            if types.is_plain_data(id) && bytes <= MAX_PAYLOAD && !needs_own {
                size = size.max(bytes);
                self.contents.insert((union, member), PAYLOAD_FIELD);
            } else {
                own_fields.push(Field::new(checker.show(member), id));
                self.contents.insert((union, member), PAYLOAD_FIELD + own_fields.len() as u32);
                total += scalars;
            }
        }
        let words =
            (0..size.div_ceil(4)).map(|index| Field::new(format!("word{index}"), TypeId::U32)).collect();
        let payload = types.intern(plain_struct(format!("AnyValue{size}"), words));
        let header = [
            ("unused", TypeId::vector(Scalar::U32, 2)),
            ("id", TypeId::U32),
            ("padding", TypeId::U32),
            ("payload", payload),
        ];
        let fields = header.into_iter().map(|(name, ty)| Field::new(name, ty)).chain(own_fields).collect();
        Ok((plain_struct(checker.show(union), fields), total + u64::from(size)))
    }
}
