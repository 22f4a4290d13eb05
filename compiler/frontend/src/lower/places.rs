//! What can be read and written. Only some of it is memory in the IR.

use std::rc::Rc;

use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{Literal, Place, Prim, Root, Scalar, Step, Type, TypeId, ValueId};

use super::Lowered;
use super::function::Lowering;
use crate::tree::{Expr, ExprKind, Mode};
use crate::ty::{Head, Item, Ty};

/// An expression whose indices and arguments have been evaluated, but which has not been read.
#[derive(Clone)]
pub(super) enum Lvalue<'a> {
    /// It cannot be written.
    Value(ValueId),
    Place(Place),
    /// A member of what is not memory.
    Member(Rc<Lvalue<'a>>, Step),
    /// Components of what is not memory, as a value of the given type.
    Swizzle(Rc<Lvalue<'a>>, &'a [u8], TypeId),
    /// A value of the given type whose members, or components, lie in these.
    Parts(Vec<Lvalue<'a>>, TypeId),
    Bits {
        word: Rc<Lvalue<'a>>,
        offset: u32,
        width: u32,
        scalar: Scalar,
    },
    Accessor(Item<'a>, Vec<Lvalue<'a>>),
    /// `inner` seen as the second of the types.
    Converted {
        inner: Rc<Lvalue<'a>>,
        types: [Ty<'a>; 2],
        is_numeric: bool,
    },
}

impl<'a> Lowering<'a, '_> {
    pub fn lvalue(&mut self, expr: &Expr<'a>) -> Lowered<Lvalue<'a>> {
        self.at(expr, |this| this.lvalue_here(expr))
    }

    fn lvalue_here(&mut self, expr: &Expr<'a>) -> Lowered<Lvalue<'a>> {
        Ok(match expr.kind {
            ExprKind::Local(local) => self.local(local)?,
            ExprKind::Global(item) => self.global(item)?,
            ExprKind::Field(base, index) => {
                let (whole, ty) = (self.lvalue(base)?, self.concrete(base.ty));
                self.field(whole, ty, index, expr.ty)?
            }
            ExprKind::Pointee(pointer) => self.pointee(pointer, expr.ty)?,
            ExprKind::Item(list, index) => self.list_item(list, index, expr.ty)?,
            ExprKind::Each(pack) => {
                let index = self
                    .substitution
                    .element
                    .ok_or_else(|| Diagnostic::internal("`each` stands outside `expand`"))?;
                if self.concrete(pack.ty).args.len() <= index {
                    return Err(
                        self.error(Code::GenericArguments, "the packs of this `expand` differ in length")
                    );
                }
                let pack = self.lvalue(pack)?;
                self.member(pack, Step::Field(index as u32))
            }
            ExprKind::Index(base, index) if self.checker.buffer_access(base.ty).is_some() => {
                let (buffer, index) = (self.value(base)?, self.value(index)?);
                Lvalue::Place(Place::new(Root::Buffer(buffer)).then(Step::Index(index)))
            }
            ExprKind::Index(base, index) => {
                let (whole, index, ty) = (self.lvalue(base)?, self.value(index)?, self.ir_type(base.ty)?);
                if self.b.module.types.unsized_element(ty).is_some() {
                    return self.descriptor(&whole, index);
                }
                self.element(whole, ty, index)
            }
            ExprKind::Swizzle(base, lanes) => {
                let (whole, whole_type, ty) =
                    (self.lvalue(base)?, self.ir_type(base.ty)?, self.ir_type(expr.ty)?);
                self.swizzle(whole, whole_type, lanes, ty)?
            }
            ExprKind::Accessor(&item, args) => {
                let has_receiver = self.checker.signature(item.def).this.is_some();
                let mut evaluated = Vec::new();
                for arg in args {
                    evaluated.push(if has_receiver && evaluated.is_empty() {
                        self.lvalue(arg)?
                    } else {
                        Lvalue::Value(self.value(arg)?)
                    });
                }
                Lvalue::Accessor(self.checker.substitute_item(item, &self.substitution), evaluated)
            }
            ExprKind::Convert(inner) | ExprKind::Retype(inner)
                if !matches!(inner.kind, ExprKind::Literal(_)) =>
            {
                let (types, inner) = ([self.concrete(inner.ty), self.concrete(expr.ty)], self.lvalue(inner)?);
                let is_numeric = matches!(expr.kind, ExprKind::Convert(_));
                if types[0] == types[1] {
                    inner
                } else {
                    Lvalue::Converted { inner: Rc::new(inner), types, is_numeric }
                }
            }
            ExprKind::Expand(pattern, over) => Lvalue::Parts(
                self.for_each_element(over, |this| this.lvalue(pattern))?,
                self.ir_type(expr.ty)?,
            ),
            ExprKind::Aggregate(members)
                if expr.ty.head == Head::Pack
                    && members.iter().all(|(_, member)| member.ty.head != Head::Expand) =>
            {
                let parts = members.iter().map(|(_, member)| self.lvalue(member)).collect::<Lowered<_>>()?;
                Lvalue::Parts(parts, self.ir_type(expr.ty)?)
            }
            _ => Lvalue::Value(self.value(expr)?),
        })
    }

    /// The field at `index`, of type `field_type`, of a struct or pack of type `ty`.
    pub fn field(
        &mut self,
        whole: Lvalue<'a>,
        ty: Ty<'a>,
        index: u32,
        field_type: Ty<'a>,
    ) -> Lowered<Lvalue<'a>> {
        if self.checker.is_class(ty) {
            let (fields, ty) = (self.object_fields(&whole, ty)?, self.checker.make(Head::Fields, &[ty]));
            return self.field(Lvalue::Place(fields), ty, index, field_type);
        }
        self.ir_type(ty)?;
        let position = self.program.representations.position(ty, index);
        let member = self.member(whole, Step::Field(position.index));
        let Some((offset, width)) = position.bits else { return Ok(member) };
        let field_type = self.ir_type(field_type)?;
        Ok(Lvalue::Bits {
            word: Rc::new(member),
            offset,
            width,
            scalar: self.scalar_in(field_type).unwrap_or(Scalar::U32),
        })
    }

    /// A vector of one component is that scalar in the IR.
    fn element(&mut self, whole: Lvalue<'a>, ty: TypeId, index: ValueId) -> Lvalue<'a> {
        if matches!(self.b.module.types[ty], Type::Scalar(_)) {
            whole
        } else {
            self.member(whole, Step::Index(index))
        }
    }

    fn member(&mut self, whole: Lvalue<'a>, step: Step) -> Lvalue<'a> {
        let known = match step {
            Step::Field(index) => Some(index),
            Step::Index(index) => self.b.function.literal(index).map(|index| index.bits() as u32),
        };
        match (whole, known) {
            (Lvalue::Place(place), _) => Lvalue::Place(place.then(step)),
            (Lvalue::Value(value), Some(index))
                if Some(index) < self.b.module.types.member_count(self.b.type_of(value)) =>
            {
                Lvalue::Value(self.b.extract(value, index))
            }
            (Lvalue::Value(value), _) => Lvalue::Place(self.b.spill(value).then(step)),
            (Lvalue::Parts(mut parts, _), Some(index)) if (index as usize) < parts.len() => {
                parts.swap_remove(index as usize)
            }
            (whole, _) => Lvalue::Member(Rc::new(whole), step),
        }
    }

    fn swizzle(
        &mut self,
        whole: Lvalue<'a>,
        whole_type: TypeId,
        lanes: &'a [u8],
        ty: TypeId,
    ) -> Lowered<Lvalue<'a>> {
        if !matches!(whole, Lvalue::Value(_) | Lvalue::Place(_) | Lvalue::Parts(..)) {
            return Ok(Lvalue::Swizzle(Rc::new(whole), lanes, ty));
        }
        let mut parts = self.swizzle_parts(whole, whole_type, lanes)?;
        Ok(match &self.b.module.types[whole_type] {
            Type::Struct(_) => {
                Lvalue::Parts(vec![Lvalue::Parts(parts, self.b.module.types.member(ty, 0))], ty)
            }
            _ if parts.len() == 1 => parts.remove(0),
            _ => Lvalue::Parts(parts, ty),
        })
    }

    fn swizzle_parts(&mut self, whole: Lvalue<'a>, ty: TypeId, lanes: &[u8]) -> Lowered<Vec<Lvalue<'a>>> {
        let mut parts = Vec::new();
        for lane in lanes.iter().map(|&lane| u32::from(lane)) {
            parts.push(match self.b.module.types[ty] {
                Type::Struct(_) => self.member(whole.clone(), Step::Field(lane)),
                Type::Matrix { scalar, columns, .. } => {
                    let (row, column) = (self.b.u32(lane / columns), self.b.u32(lane % columns));
                    let row = self.member(whole.clone(), Step::Index(row));
                    self.element(row, TypeId::vector(scalar, columns), column)
                }
                _ if lane >= self.b.module.types.lanes(ty).map_or(0, |(_, count)| count) => {
                    return Err(self.error(
                        Code::OutOfRange,
                        format!("a `{}` has no such component", self.b.module.types.display(ty)),
                    ));
                }
                _ => {
                    let lane = self.b.u32(lane);
                    self.element(whole.clone(), ty, lane)
                }
            });
        }
        Ok(parts)
    }

    /// Memory with the value of `lvalue`: its own, or else a copy.
    pub fn materialize(&mut self, lvalue: Lvalue<'a>) -> Lowered<Place> {
        match lvalue {
            Lvalue::Place(place) => Ok(place),
            other => self.read(&other).map(|value| self.b.spill(value)),
        }
    }

    pub fn read(&mut self, lvalue: &Lvalue<'a>) -> Lowered<ValueId> {
        Ok(match lvalue {
            Lvalue::Value(value) => *value,
            Lvalue::Place(place) => self.b.load(place.clone()),
            Lvalue::Member(whole, step) => {
                let whole = Lvalue::Value(self.read(whole)?);
                let member = self.member(whole, *step);
                self.read(&member)?
            }
            &Lvalue::Swizzle(ref whole, lanes, ty) => {
                let whole = self.read(whole)?;
                let parts = self.swizzle(Lvalue::Value(whole), self.b.type_of(whole), lanes, ty)?;
                self.read(&parts)?
            }
            Lvalue::Parts(parts, ty) => {
                let parts = parts.iter().map(|part| self.read(part)).collect::<Lowered<Vec<_>>>()?;
                self.b.construct(*ty, parts)
            }
            &Lvalue::Bits { width: 0, scalar, .. } => self.b.literal(Literal::zero(scalar)),
            &Lvalue::Bits { ref word, offset, width, scalar } => {
                let word = self.read(word)?;
                // The field goes to the top of the word, and comes down with its sign or with zeros.
                let (holder, _) = self.b.lanes(word);
                let signed = Scalar::ALL
                    .into_iter()
                    .find(|s| s.is_signed() && s.size() == holder.size())
                    .filter(|_| scalar.is_signed());
                let word = self.b.convert(word, signed.unwrap_or(holder));
                let top = self.with_number(Prim::Shl, word, (holder.bits() - offset - width).into());
                let field = self.with_number(Prim::Shr, top, (holder.bits() - width).into());
                self.b.convert(field, scalar)
            }
            Lvalue::Accessor(property, args) => {
                let value = self.call_accessor(*property, "get", args.clone())?;
                self.or_unit(value)?
            }
            &Lvalue::Converted { ref inner, types: [from, to], is_numeric } => {
                let value = self.read(inner)?;
                self.convert_between(value, from, to, is_numeric)?
            }
        })
    }

    pub fn write(&mut self, lvalue: &Lvalue<'a>, value: ValueId) -> Lowered<()> {
        match lvalue {
            Lvalue::Value(_) => return Err(self.error(Code::NotAssignable, "this cannot be written")),
            Lvalue::Place(place) => self.b.store(place.clone(), value),
            Lvalue::Member(whole, step) => {
                let copy = self.materialize((**whole).clone())?;
                self.b.store(copy.clone().then(*step), value);
                let changed = self.b.load(copy);
                self.write(whole, changed)?;
            }
            &Lvalue::Swizzle(ref whole, lanes, ty) => {
                let copy = self.materialize((**whole).clone())?;
                let parts = self.swizzle(Lvalue::Place(copy.clone()), self.b.place_type(&copy), lanes, ty)?;
                self.write(&parts, value)?;
                let changed = self.b.load(copy);
                self.write(whole, changed)?;
            }
            Lvalue::Parts(parts, _) => {
                for (part, index) in parts.iter().zip(0..) {
                    let member = self.b.extract(value, index);
                    self.write(part, member)?;
                }
            }
            &Lvalue::Bits { ref word, offset, width, .. } => {
                let old = self.read(word)?;
                let mask = (((1u128 << width) - 1) << offset) as u64;
                let value = self.b.convert(value, self.b.lanes(old).0);
                let moved = self.with_number(Prim::Shl, value, offset.into());
                let parts =
                    [self.with_number(Prim::And, old, !mask), self.with_number(Prim::And, moved, mask)];
                let new = self.b.prim(Prim::Or, &parts);
                self.write(word, new)?;
            }
            Lvalue::Accessor(property, args) => {
                self.call_accessor(*property, "set", [args.as_slice(), &[Lvalue::Value(value)]].concat())?;
            }
            &Lvalue::Converted { ref inner, types: [from, to], is_numeric } => {
                let value = self.convert_between(value, to, from, is_numeric)?;
                self.write(inner, value)?;
            }
        }
        Ok(())
    }

    fn convert_between(
        &mut self,
        value: ValueId,
        from: Ty<'a>,
        to: Ty<'a>,
        is_numeric: bool,
    ) -> Lowered<ValueId> {
        if is_numeric {
            self.ir_type(to).and_then(|to| self.reshape(value, to))
        } else {
            self.retype(value, from, to)
        }
    }

    fn call_accessor(
        &mut self,
        property: Item<'a>,
        name: &'a str,
        args: Vec<Lvalue<'a>>,
    ) -> Lowered<Option<ValueId>> {
        let accessor = self.checker.accessor(property.def, name);
        let def = accessor.ok_or_else(|| self.error(Code::NotAssignable, format!("this has no `{name}`")))?;
        let item = Item { def, args: property.args };
        let modes: Vec<Mode> = self.parameters_of(item).0.into_iter().map(|(_, mode)| mode).collect();
        self.call_with(item, args.into_iter().zip(modes).collect(), None)
    }

    /// `prim(value, number)` on an integer.
    pub fn with_number(&mut self, prim: Prim, value: ValueId, bits: u64) -> ValueId {
        let number = self.b.literal(Literal::from_bits(self.b.lanes(value).0, bits));
        self.b.prim(prim, &[value, number])
    }
}
