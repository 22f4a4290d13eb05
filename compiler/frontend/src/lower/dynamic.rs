//! Interface-typed values: packing and unpacking them, and calls on them, which are switches.
//!
//! Such a value has the layout that slangc gives it: eight unused bytes, the id of its type, four
//! more unused bytes, and the bytes of the content. A content with handles has a field of its own.

use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{Case, Literal, Op, Prim, TypeId, ValueId};

use slang_syntax::ast::DeclKind;

use super::function::Lowering;
use super::places::Lvalue;
use super::{Instance, Lowered};
use crate::representation::{ID_FIELD, PAYLOAD_FIELD};
use crate::tree::{Expr, Mode};
use crate::ty::{Head, Item, Ty};

/// A call whose generic argument at `generic` is found at run time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Dispatch<'a> {
    callee: Item<'a>,
    generic: usize,
    /// The parameter that has the type. `None` if it is an extra one, before the others.
    param: Option<usize>,
}

impl<'a> Lowering<'a, '_> {
    pub fn members(&mut self, union: Ty<'a>) -> Vec<(Ty<'a>, u32)> {
        self.program.representations.unions.members(self.checker, union)
    }

    pub fn call_on_type_of(&mut self, callee: Item<'a>, args: &[Expr<'a>]) -> Lowered<Option<ValueId>> {
        let callee = self.checker.substitute_item(callee, &self.substitution);
        let (params, result, _) = self.parameters_of(callee);
        let mut args =
            self.arguments(args, [Mode::In].into_iter().chain(params.into_iter().map(|(_, mode)| mode)))?;
        let generic = self.checker.defs[callee.def].inherited - 1;
        if !self.checker.is_abstract(callee.args[generic]) {
            return self.call_with(callee, args.split_off(1), None);
        }
        self.call_instance(Instance::Dispatch(Dispatch { callee, generic, param: None }), args, result)
    }

    pub fn dispatch_of(&mut self, callee: Item<'a>) -> Lowered<Option<Dispatch<'a>>> {
        if !callee.args.iter().any(|&arg| self.checker.is_abstract(arg)) {
            return Ok(None);
        }
        let crate::defs::Def { inherited, generics, .. } = self.checker.defs[callee.def];
        let params: Vec<_> = self.checker.signature(callee.def).all().map(|(ty, _)| ty).collect();
        for (generic, (&param, &arg)) in generics.iter().zip(callee.args).enumerate() {
            let is_requirement = self.checker.defs.is_this(param);
            // The generics of a struct are fixed by its type, but those of an extension are not.
            let is_free = generic >= inherited
                || matches!(self.checker.defs.parent(param).kind(), DeclKind::Extension(..));
            let is_users = is_free && !self.checker.defs.is_library(callee.def);
            let position = params.iter().position(|ty| ty.head == Head::Param(param));
            // Two values of one interface may be of two types, so neither can speak for the other.
            let mentions = params
                .iter()
                .filter(|ty| ty.find(&mut |part| part.head == Head::Param(param)).is_some())
                .count();
            match position {
                _ if !self.checker.is_abstract(arg) => {}
                Some(param) if is_requirement || is_users && mentions == 1 => {
                    return Ok(Some(Dispatch { callee, generic, param: Some(param) }));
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
        let union = callee.args[generic];
        let extra = param.is_none().then(|| self.parameter("value", union, Mode::In)).transpose()?;
        let params = self.declare_signature(callee)?;
        let (declared, result, _) = self.parameters_of(callee);
        let value = self.read(
            param
                .map(|param| &params[param])
                .or(extra.as_ref())
                .ok_or_else(|| Diagnostic::internal("a dispatch has no value"))?,
        )?;
        if self.members(union).is_empty() && self.program.representations.unions.external.contains(&union) {
            return Err(Diagnostic::error(
                Code::MissingRequirement,
                format!("no type conforms to `{}`", self.checker.show(union)),
            )
            .at(self.origin));
        }
        self.switch_on(value, union, |this, member| {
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
            this.b.effect(Op::Return(value));
            Ok(())
        })?;
        self.return_zero();
        Ok(())
    }

    /// Runs `lower` with the type that `value` has. An unknown id counts as the last type.
    pub fn switch_on(
        &mut self,
        value: ValueId,
        union: Ty<'a>,
        mut lower: impl FnMut(&mut Self, Ty<'a>) -> Lowered<()>,
    ) -> Lowered<()> {
        let mut cases = Vec::new();
        for (member, id) in self.members(union) {
            cases.push(Case { values: vec![id.into()], body: self.nested(|this| lower(this, member))? });
        }
        let default = cases.pop().map(|last| last.body).unwrap_or_default();
        let (selector, label) = (self.b.extract(value, ID_FIELD), self.b.function.new_label());
        self.b.effect(Op::Switch { label, selector, cases, default });
        Ok(())
    }

    /// `value` as a `to`, which it is taken to be.
    pub fn retype(&mut self, value: ValueId, from: Ty<'a>, to: Ty<'a>) -> Lowered<ValueId> {
        if from == to {
            return Ok(value);
        }
        let ir_type = self.ir_type(to)?;
        match (self.checker.is_abstract(from), self.checker.is_abstract(to)) {
            (false, true) => self.pack(value, from, to),
            (true, false) => self.unpack(value, from, to),
            (true, true) => {
                let zero = self.b.zero(ir_type);
                let result = self.b.spill(zero);
                self.switch_on(value, from, |this, member| {
                    let content = this.unpack(value, from, member)?;
                    let packed = this.pack(content, member, to)?;
                    this.b.store(result.clone(), packed);
                    Ok(())
                })?;
                Ok(self.b.load(result))
            }
            (false, false) => self.retype_members(value, from, to, ir_type),
        }
    }

    fn unpack(&mut self, value: ValueId, union: Ty<'a>, ty: Ty<'a>) -> Lowered<ValueId> {
        let ir_type = self.ir_type(ty)?;
        match self.program.representations.content_field(union, ty) {
            Some(PAYLOAD_FIELD) => {
                let payload = self.b.extract(value, PAYLOAD_FIELD);
                self.reinterpret(payload, ir_type)
            }
            Some(field) => Ok(self.b.extract(value, field)),
            None => Ok(self.b.zero(ir_type)),
        }
    }

    fn pack(&mut self, value: ValueId, ty: Ty<'a>, union: Ty<'a>) -> Lowered<ValueId> {
        let ir_type = self.ir_type(union)?;
        let id = self.members(union).into_iter().find(|&(member, _)| member == ty);
        let Some(((_, id), field)) = id.zip(self.program.representations.content_field(union, ty)) else {
            if self.checker.is_interface(union) && self.checker.conforms(ty, union) {
                self.program.representations.unions.add(union, ty);
            }
            return Ok(self.b.zero(ir_type));
        };
        let id = self.b.u32(id);
        self.union_of(ir_type, id, field, value)
    }

    fn union_of(&mut self, ty: TypeId, id: ValueId, field: u32, content: ValueId) -> Lowered<ValueId> {
        let fields = (0..self.b.module.types.member_count(ty).unwrap_or(0)).map(|index| {
            match (index, self.b.module.types.member(ty, index)) {
                (ID_FIELD, _) => Ok(id),
                (_, wanted) if index == field => self.reinterpret(content, wanted),
                (_, wanted) => Ok(self.b.zero(wanted)),
            }
        });
        let fields = fields.collect::<Lowered<Vec<_>>>()?;
        Ok(self.b.construct(ty, fields))
    }

    /// `createDynamicObject`: a value of `interface` from an id and the bytes of `content`.
    pub fn dynamic_object(&mut self, interface: Ty<'a>, id: ValueId, content: ValueId) -> Lowered<ValueId> {
        if !self.checker.is_interface(interface) {
            return Err(self.error(
                Code::TypeMismatch,
                format!("`{}` is not an interface", self.checker.show(interface)),
            ));
        }
        self.program.representations.unions.admit(self.checker, interface);
        let ty = self.ir_type(interface)?;
        self.union_of(ty, id, PAYLOAD_FIELD, content)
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
            let id = self.b.extract(value, ID_FIELD);
            for (member, own) in self.members(from) {
                if self.checker.conforms(member, wanted) {
                    let matches = self.with_number(Prim::Eq, id, own.into());
                    result = self.b.prim(Prim::Or, &[result, matches]);
                }
            }
        }
        Ok(result)
    }
}
