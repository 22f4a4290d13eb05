//! Building structs, arrays and packs, with defaults for what is not given.

use slang_diagnostics::Code;
use slang_ir::{Place, Step, Type, ValueId};
use slang_syntax::ast::DeclKind;

use super::function::Lowering;
use super::places::Lvalue;
use super::{Instance, Lowered};
use crate::check::Field;
use crate::tree::{Expr, Mode};
use crate::ty::{Head, Item, Ty};

impl<'a> Lowering<'a, '_> {
    fn has_initializer(&self, field: &Field<'a>) -> bool {
        field.def.is_some_and(|def| matches!(self.checker.defs[def].kind(), DeclKind::Variable(variable) if variable.value.is_some()))
    }

    /// Whether no initializer or `__init()` has a say in the default of a concrete type.
    pub fn defaults_to_zero(&mut self, ty: Ty<'a>) -> bool {
        if ty.head == Head::Array {
            return self.defaults_to_zero(ty.args[0]);
        }
        if self.checker.is_class(ty) {
            return true;
        }
        let is_plain = self.checker.as_struct(ty).is_none_or(|item| {
            !self.checker.fields(item.def).iter().any(|field| self.has_initializer(field))
                && self.checker.default_init(ty, self.b.span).is_none()
        });
        is_plain
            && self.checker.field_types(ty).into_iter().flatten().all(|field| self.defaults_to_zero(field))
    }

    pub fn default(&mut self, ty: Ty<'a>, runs_init: bool) -> Lowered<ValueId> {
        self.spend(1)?;
        let (ty, ir_type) = (self.concrete(ty), self.ir_type(ty)?);
        if self.defaults_to_zero(ty) {
            return Ok(self.b.zero(ir_type));
        }
        match self.checker.default_init(ty, self.b.span).filter(|_| runs_init) {
            Some(call) => self.value(&call),
            None => self.assemble(ty, Vec::new()),
        }
    }

    pub fn aggregate(&mut self, ty: Ty<'a>, members: &[(u32, Expr<'a>)]) -> Lowered<ValueId> {
        let mut given = Vec::with_capacity(members.len());
        for (index, member) in members {
            let value = self.value(member)?;
            match ty.head {
                Head::Pack if member.ty.is_open_pack() => {
                    for element in 0..self.concrete(member.ty).args.len() as u32 {
                        given.push((given.len() as u32, self.b.extract(value, element)));
                    }
                }
                Head::Pack => given.push((given.len() as u32, value)),
                _ => given.push((*index, value)),
            }
        }
        let ty = self.concrete(ty);
        self.assemble(ty, given)
    }

    /// `given` is in the order of its indices.
    fn assemble(&mut self, ty: Ty<'a>, given: Vec<(u32, ValueId)>) -> Lowered<ValueId> {
        let ir_type = self.ir_type(ty)?;
        let field_types = self.checker.field_types(ty);
        let count = field_types
            .as_ref()
            .map_or(self.b.module.types.member_count(ir_type).unwrap_or(1) as usize, Vec::len);
        if given.len() > count {
            return Err(self.error(
                Code::InvalidInitializer,
                format!("too many values for a `{}`", self.checker.show(ty)),
            ));
        }
        if let Type::Scalar(_) = self.b.module.types[ir_type] {
            return Ok(given.first().map_or_else(|| self.b.zero(ir_type), |&(_, only)| only));
        }
        let is_class = self.checker.is_class(ty);
        if given.len() == count && !is_class && !self.program.representations.has_bit_fields(ty) {
            return Ok(self.b.construct(ir_type, given.into_iter().map(|(_, value)| value)));
        }
        let start = if is_class { self.allocate_object(ty)? } else { self.b.zero(ir_type) };
        let whole = self.b.spill(start);
        match field_types {
            Some(field_types) => self.fill_fields(&whole, ty, &field_types, &given)?,
            None => self.fill_elements(&whole, ty, count as u32, &given)?,
        }
        Ok(self.b.load(whole))
    }

    fn fill_fields(
        &mut self,
        whole: &Place,
        ty: Ty<'a>,
        field_types: &[Ty<'a>],
        given: &[(u32, ValueId)],
    ) -> Lowered<()> {
        for (&field_type, index) in field_types.iter().zip(0..) {
            let initializer = self.checker.as_struct(ty).and_then(|item| {
                let field = self.checker.fields(item.def)[index as usize];
                Some(Item { def: field.def.filter(|_| self.has_initializer(&field))?, args: item.args })
            });
            let value = match (given.iter().find(|(at, _)| *at == index), initializer) {
                (Some(&(_, value)), _) => value,
                (None, Some(field)) => {
                    let this = vec![(Lvalue::Place(whole.clone()), Mode::In)];
                    let value = self.call_instance(Instance::Initializer(field), this, field_type)?;
                    self.or_unit(value)?
                }
                (None, None) if self.defaults_to_zero(field_type) => continue,
                (None, None) => self.default(field_type, true)?,
            };
            let field = self.field(Lvalue::Place(whole.clone()), ty, index, field_type)?;
            self.write(&field, value)?;
        }
        Ok(())
    }

    fn fill_elements(
        &mut self,
        whole: &Place,
        ty: Ty<'a>,
        count: u32,
        given: &[(u32, ValueId)],
    ) -> Lowered<()> {
        for &(index, value) in given {
            let element = self.b.member_place(whole.clone(), index);
            self.b.store(element, value);
        }
        if self.defaults_to_zero(ty) {
            return Ok(());
        }
        let rest = self.b.open_count(given.len() as u32..count);
        let value = self.default(ty.args[0], true)?;
        self.b.store(whole.clone().then(Step::Index(rest.index)), value);
        self.b.close_count(rest);
        Ok(())
    }
}
