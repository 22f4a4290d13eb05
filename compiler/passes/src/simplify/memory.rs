//! Follows values through locals, and through memory that never changes.

use slang_ir::{Constant, Id, LocalId, Op, Operands, Place, Root, Space, Step, Type, TypeId, ValueId};

use super::values::Expr;
use super::{Side, Simplifier};
use crate::rewrite::for_each_write;

/// What a local holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    Unknown,
    Zero,
    Value(ValueId),
}

impl Simplifier<'_> {
    pub(super) fn forget(&mut self, local: LocalId) {
        self.remember(local, Content::Unknown);
    }

    fn remember(&mut self, local: LocalId, content: Content) {
        let old = std::mem::replace(&mut self.contents[local.index()], content);
        if old != content {
            self.trail.push((local, old));
        }
    }

    pub(super) fn load(&mut self, mut place: Place, result: ValueId) -> ValueId {
        let ty = self.function.type_of(result);
        self.bind(&mut place);
        if self.is_dropped(&place) {
            return self.evaluate(Expr::Zero(ty), ty, None);
        }
        if self.is_constant(&place) {
            return self.evaluate(Expr::Load(place), ty, Some(result));
        }
        if let Root::Local(local) = place.root {
            let whole = self.function.locals[local].ty;
            let known = match self.contents[local.index()] {
                Content::Unknown => None,
                Content::Zero => Some(self.evaluate(Expr::Zero(whole), whole, None)),
                Content::Value(value) => Some(value),
            };
            if let Some(value) = known.and_then(|value| self.follow(value, &place.path, ty)) {
                return value;
            }
            if place.path.is_empty() {
                self.remember(local, Content::Value(result));
            }
        }
        self.push(Op::Load(place), Some(result));
        result
    }

    /// The part of `value` at `path`, if that needs no copy in memory.
    fn follow(&mut self, value: ValueId, path: &[Step], ty: TypeId) -> Option<ValueId> {
        let Some((&step, rest)) = path.split_first() else { return Some(value) };
        let whole = self.function.type_of(value);
        if let Some(index) = self.known_index(step).filter(|&index| self.has_member(whole, index)) {
            let member =
                self.evaluate(Expr::Extract(value, index), self.module.types.member(whole, index), None);
            return self.follow(member, rest, ty);
        }
        match self.definition(value).filter(|_| self.side == Side::Device)? {
            Expr::Load(source) => {
                let mut place = source.clone();
                place.path.extend_from_slice(path);
                Some(self.evaluate(Expr::Load(place), ty, None))
            }
            _ => None,
        }
    }

    pub(super) fn store(&mut self, mut place: Place, value: ValueId) {
        self.bind(&mut place);
        if self.is_dropped(&place) {
            return;
        }
        if let Root::Local(local) = place.root {
            self.written.push(local);
            self.remember(
                local,
                if place.path.is_empty() { Content::Value(value) } else { Content::Unknown },
            );
        }
        self.push(Op::Store(place, value), None);
    }

    /// Any other operation with an effect. Returns what replaces its result, if it is dropped.
    pub(super) fn access(&mut self, mut op: Op, result: Option<ValueId>) -> Option<ValueId> {
        op.for_each_place_mut(|place| self.bind(place));
        if let (Op::Atomic { place, .. }, Some(result)) = (&op, result)
            && self.is_dropped(place)
        {
            let ty = self.function.type_of(result);
            return Some(self.evaluate(Expr::Zero(ty), ty, None));
        }
        for_each_write(&op, |place| {
            if let Root::Local(local) = place.root {
                self.written.push(local);
                self.forget(local);
            }
        });
        self.push(op, result);
        None
    }

    /// Names a buffer by its shader parameter, if it is known to be one.
    pub(super) fn bind(&self, place: &mut Place) {
        let (Root::Buffer(mut handle), Side::Device) = (place.root, self.side) else { return };
        while let Some(&Expr::View(inner, _)) = self.definition(handle) {
            handle = inner;
        }
        if let Some(Expr::Load(source)) = self.definition(handle)
            && source.path.is_empty()
        {
            place.root = source.root;
        }
    }

    /// Whether the place holds the same value for as long as the function runs, and reading it cannot fault.
    fn is_constant(&self, place: &Place) -> bool {
        let Root::Global(id) = place.root else { return false };
        let global = &self.module.globals[id];
        match (global.space, self.side) {
            (Space::Constant | Space::Specialization(_) | Space::Input(_), Side::Device) => true,
            (Space::Constant, Side::Host) => {
                place.path.iter().all(|&step| self.known_index(step).is_some())
                    && !self.is_out_of_range(place)
            }
            // Even the elements of a read-only buffer may be written under another name.
            (Space::Parameter(_), Side::Device) => {
                place.path.is_empty() || !matches!(self.module.types[global.ty], Type::Buffer(_))
            }
            _ => false,
        }
    }

    fn is_dropped(&self, place: &Place) -> bool {
        self.side == Side::Device && !place.path.is_empty() && self.is_out_of_range(place)
    }

    fn is_out_of_range(&self, place: &Place) -> bool {
        let mut ty = self.module.root_type(&self.function, place.root);
        place.path.iter().any(|&step| {
            let index = self.known_index(step).unwrap_or(0);
            let is_missing = !self.has_member(ty, index);
            ty = self.module.types.member(ty, index);
            is_missing
        })
    }

    fn has_member(&self, ty: TypeId, index: u32) -> bool {
        self.module.types.member_count(ty).is_none_or(|count| index < count)
    }

    fn known_index(&self, step: Step) -> Option<u32> {
        match step {
            Step::Field(index) => Some(index),
            Step::Index(index) => Some(self.function.literal(index)?.bits() as u32),
        }
    }

    /// The scalar or vector at a known place in a constant.
    pub(super) fn read_constant(&mut self, place: &Place, ty: TypeId) -> Option<ValueId> {
        let (module, Root::Global(id)) = (self.module, place.root) else { return None };
        if module.globals[id].space != Space::Constant || module.types.lanes(ty).is_none() {
            return None;
        }
        let mut constant = &module.globals[id].initial;
        for &step in &place.path {
            if let Constant::Aggregate(members) = constant {
                constant = members.get(self.known_index(step)? as usize)?;
            }
        }
        Some(self.constant(constant, ty))
    }

    fn constant(&mut self, constant: &Constant, ty: TypeId) -> ValueId {
        let expr = match constant {
            Constant::Zero => Expr::Zero(ty),
            Constant::Scalar(literal) => return self.literal(*literal),
            Constant::Aggregate(members) => {
                let component = self.module.types.member(ty, 0);
                Expr::Construct(
                    ty,
                    members.iter().map(|member| self.constant(member, component)).collect::<Operands>(),
                )
            }
        };
        self.evaluate(expr, ty, None)
    }
}
