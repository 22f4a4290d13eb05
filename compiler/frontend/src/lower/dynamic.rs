//! Interface-typed values. Each is a tag and one field for every type that the program stores in
//! that interface, and a call on one is a switch.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use slang_diagnostics::Code;
use slang_ir::{Case, Literal, Op, Prim, TypeId, ValueId};

use super::Lowered;
use super::function::Lowering;
use super::places::Lvalue;
use crate::check::Checker;
use crate::tree::{Expr, Mode};
use crate::ty::{Head, Item, Ty};

type Set<'a> = IndexSet<Ty<'a>, FxBuildHasher>;

#[derive(Clone, Default)]
pub(super) struct Unions<'a> {
    /// The types that each interface holds. It does not change during one round of lowering.
    members: IndexMap<Ty<'a>, Set<'a>, FxBuildHasher>,
    /// What this round stores in an interface that has no field for it yet.
    found: Vec<(Ty<'a>, Ty<'a>)>,
    /// A type's tag is its position plus one, in every union. Zero is no value.
    tags: Set<'a>,
}

impl<'a> Unions<'a> {
    /// Takes what a round found, and says whether anything was new.
    pub fn absorb(&mut self, round: &Unions<'a>) -> bool {
        for &(interface, ty) in &round.found {
            self.members.entry(interface).or_default().insert(ty);
        }
        !round.found.is_empty()
    }

    /// The types that a value of an interface, or of an associated type of one, may have.
    pub fn members(&self, checker: &mut Checker<'a>, union: Ty<'a>) -> Vec<Ty<'a>> {
        let (Head::Associated(def), args) = union.parts() else {
            return self.members.get(&union).into_iter().flatten().copied().collect();
        };
        let this = checker.defs[def].inherited - 1;
        let mut members = Set::default();
        for owner in self.members(checker, args[this]) {
            let associated = checker.make(union.head, &[&args[..this], &[owner], &args[this + 1..]].concat());
            members.extend(if checker.is_abstract(associated) {
                self.members(checker, associated)
            } else {
                vec![associated]
            });
        }
        members.into_iter().collect()
    }

    fn tag(&mut self, ty: Ty<'a>) -> u32 {
        self.tags.insert_full(ty).0 as u32 + 1
    }
}

/// A call whose generic argument at `generic` is found at run time, from the argument at `param`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Dispatch<'a> {
    callee: Item<'a>,
    generic: usize,
    param: usize,
}

impl<'a> Lowering<'a, '_> {
    fn members(&mut self, union: Ty<'a>) -> Vec<Ty<'a>> {
        self.program.representations.unions.members(self.checker, union)
    }

    pub fn dispatch_of(&mut self, callee: Item<'a>) -> Lowered<Option<Dispatch<'a>>> {
        if !callee.args.iter().any(|&arg| self.checker.is_abstract(arg)) {
            return Ok(None);
        }
        let crate::defs::Def { inherited, generics, .. } = self.checker.defs[callee.def];
        let signature = self.checker.signature(callee.def);
        let params: Vec<_> = signature
            .this
            .map(|(ty, _)| ty)
            .into_iter()
            .chain(signature.params.iter().map(|param| param.ty))
            .collect();
        for (generic, (&param, &arg)) in generics.iter().zip(callee.args).enumerate() {
            let is_this = self.checker.defs[param].name() == "This";
            let is_requirement = is_this && self.checker.defs.parent(param).is_interface();
            let is_users = !self.checker.defs.is_library(callee.def) && (is_this || generic >= inherited);
            let position = params.iter().position(|ty| ty.head == Head::Param(param));
            // Two values of one interface may be of two types, so neither can speak for the other.
            let mentions = params
                .iter()
                .filter(|ty| ty.find(&mut |part| part.head == Head::Param(param)).is_some())
                .count();
            match position {
                _ if !self.checker.is_abstract(arg) => {}
                Some(param) if is_requirement || is_users && mentions == 1 => {
                    return Ok(Some(Dispatch { callee, generic, param }));
                }
                None if is_requirement => {
                    let name = self.checker.show_item(callee);
                    return Err(self.error(
                        Code::Unsupported,
                        format!("`{name}` is static, so it needs a known type and not an interface"),
                    ));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    pub fn dispatcher(&mut self, Dispatch { callee, generic, param }: Dispatch<'a>) -> Lowered<()> {
        self.describe(callee);
        self.b.function.builtin = true;
        let params = self.declare_signature(callee)?;
        let (declared, result, _) = self.parameters_of(callee);
        let value = self.read(&params[param])?;
        self.switch_on(value, callee.args[generic], |this, member, _| {
            let mut args = callee.args.to_vec();
            args[generic] = member;
            let opened = Item { def: callee.def, args: this.checker.list(&args) };
            let (wanted, opened_result, _) = this.parameters_of(opened);
            let args = params.iter().zip(&declared).zip(wanted).map(|((param, &(from, mode)), (to, _))| {
                let converted = || Lvalue::Converted {
                    inner: param.clone().into(),
                    types: [from, to],
                    is_numeric: false,
                };
                (if from == to { param.clone() } else { converted() }, mode)
            });
            let value = this.call_with(opened, args.collect::<Vec<(_, Mode)>>(), this.thrown.clone())?;
            let value = value.map(|value| this.retype(value, opened_result, result)).transpose()?;
            Ok(this.b.effect(Op::Return(value)))
        })?;
        self.return_zero();
        Ok(())
    }

    /// Runs `lower` with the type that `value` has, and the position of the field that holds it.
    fn switch_on(
        &mut self,
        value: ValueId,
        union: Ty<'a>,
        mut lower: impl FnMut(&mut Self, Ty<'a>, u32) -> Lowered<()>,
    ) -> Lowered<()> {
        let mut cases = Vec::new();
        for (member, field) in self.members(union).into_iter().zip(1..) {
            let tag = self.program.representations.unions.tag(member);
            cases.push(Case {
                values: vec![tag.into()],
                body: self.nested(|this| lower(this, member, field))?,
            });
        }
        let (selector, label) = (self.b.extract(value, 0), self.b.function.new_label());
        self.b.effect(Op::Switch { label, selector, cases, default: Vec::new() });
        Ok(())
    }

    /// `value` as a `to`. It is zero if the value turns out to be of another type.
    pub fn retype(&mut self, value: ValueId, from: Ty<'a>, to: Ty<'a>) -> Lowered<ValueId> {
        if from == to {
            return Ok(value);
        }
        let ir_type = self.ir_type(to)?;
        match (self.checker.is_abstract(from), self.checker.is_abstract(to)) {
            (false, true) => self.pack(value, from, to, ir_type),
            (true, false) => Ok(match self.members(from).iter().position(|&member| member == to) {
                Some(position) => self.b.extract(value, position as u32 + 1),
                None => self.b.zero(ir_type),
            }),
            (true, true) => {
                let zero = self.b.zero(ir_type);
                let result = self.b.spill(zero);
                self.switch_on(value, from, |this, member, field| {
                    let content = this.b.extract(value, field);
                    let packed = this.pack(content, member, to, ir_type)?;
                    Ok(this.b.store(result.clone(), packed))
                })?;
                Ok(self.b.load(result))
            }
            (false, false) => self.retype_members(value, from, to, ir_type),
        }
    }

    fn pack(&mut self, value: ValueId, ty: Ty<'a>, union: Ty<'a>, ir_type: TypeId) -> Lowered<ValueId> {
        let Some(position) = self.members(union).iter().position(|&member| member == ty) else {
            if self.checker.is_interface(union) && self.checker.conforms(ty, union) {
                self.program.representations.unions.found.push((union, ty));
            }
            return Ok(self.b.zero(ir_type));
        };
        let tag = self.program.representations.unions.tag(ty);
        let fields: Vec<_> = (0..self.b.module.types.member_count(ir_type).unwrap_or(0))
            .map(|field| match field {
                0 => self.b.u32(tag),
                _ if field as usize == position + 1 => value,
                _ => self.b.zero(self.b.module.types.member(ir_type, field)),
            })
            .collect();
        Ok(self.b.construct(ir_type, fields))
    }

    /// From `Box<Circle>` to `Box<IShape>` and back, or from a struct to its base.
    fn retype_members(
        &mut self,
        value: ValueId,
        from: Ty<'a>,
        to: Ty<'a>,
        ir_type: TypeId,
    ) -> Lowered<ValueId> {
        let mut parts = |ty: Ty<'a>| match ty.parts() {
            (Head::Array, &[element, length]) => Some(vec![element; length.as_int()? as usize]),
            _ => self.checker.field_types(ty),
        };
        match (parts(from), parts(to)) {
            (Some(own), Some(wanted))
                if from.head == to.head
                    && own.len() == wanted.len()
                    && !self.program.representations.has_bit_fields(to) =>
            {
                let members = own.into_iter().zip(wanted).zip(0..).map(|((from, to), index)| {
                    let member = self.b.extract(value, index);
                    self.retype(member, from, to)
                });
                let members = members.collect::<Lowered<Vec<_>>>()?;
                Ok(self.b.construct(ir_type, members))
            }
            (Some(own), _) if self.checker.conforms(from, to) => {
                let base = self.b.extract(value, 0);
                self.retype(base, own[0], to)
            }
            _ => Ok(self.b.zero(ir_type)),
        }
    }

    pub fn is(&mut self, operand: &Expr<'a>, ty: Ty<'a>) -> Lowered<ValueId> {
        let (from, wanted) = (self.concrete(operand.ty), self.concrete(ty));
        let is_type_only = matches!(operand.kind, crate::tree::ExprKind::Default(_));
        let value = if is_type_only { None } else { Some(self.value(operand)?) };
        let holds = self.checker.conforms(from, wanted);
        let mut result = self.b.literal(Literal::bool(holds));
        if let Some(value) = value.filter(|_| self.checker.is_abstract(from) && !holds) {
            let tag = self.b.extract(value, 0);
            for member in self.members(from) {
                if self.checker.conforms(member, wanted) {
                    let own = self.program.representations.unions.tag(member);
                    let matches = self.with_number(Prim::Eq, tag, own.into());
                    result = self.b.prim(Prim::Or, &[result, matches]);
                }
            }
        }
        Ok(result)
    }
}
