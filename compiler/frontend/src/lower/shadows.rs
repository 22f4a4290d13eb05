//! Between a type's `Differential`, which users see, and its shadow, which has the type's own layout.

use slang_diagnostics::Code;
use slang_ir::{Step, Type, ValueId};

use super::Lowered;
use super::function::Lowering;
use crate::check::Role;
use crate::representation::PAYLOAD_FIELD;
use crate::ty::{Head, Ty};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Towards {
    Shadow,
    Differential,
}

impl<'a> Lowering<'a, '_> {
    /// Says which parts of a type, and of the types inside it, have derivatives.
    pub fn describe_shadow(&mut self, ty: Ty<'a>) -> Lowered<()> {
        if !self.program.described.insert(ty) {
            return Ok(());
        }
        let (id, role) = (self.ir_type(ty)?, self.checker.role(ty));
        let is_union = self.checker.is_abstract(ty);
        let parts = match ty.parts() {
            (Head::Array, &[element, _]) => vec![element],
            _ if is_union => self.members(ty).into_iter().map(|(member, _)| member).collect(),
            _ if matches!(self.b.module.types[id], Type::Struct(_)) => {
                self.checker.field_types(ty).unwrap_or_default()
            }
            _ => Vec::new(),
        };
        parts.into_iter().try_for_each(|part| self.describe_shadow(part))?;
        let Type::Struct(record) = &self.b.module.types[id] else { return Ok(()) };
        let (count, payload) =
            (record.fields.len() as u32, record.fields.get(PAYLOAD_FIELD as usize).map(|field| field.ty));
        self.program.rules.shadows.payloads.extend(payload.filter(|_| is_union));
        let kept: Vec<_> = match role {
            Role::Value if is_union => return Ok(()),
            // The library's containers, packs and lambdas carry whatever they hold.
            _ if !is_union && ty.as_named().is_none_or(|item| self.checker.defs.is_library(item.def)) => {
                return Ok(());
            }
            _ => self.checker.differential_fields(ty),
        };
        let kept: Vec<_> = kept
            .into_iter()
            .map(|(index, _)| self.program.representations.position(ty, index).index)
            .collect();
        let shadows = &mut self.program.rules.shadows;
        shadows.pointers.extend((role == Role::Pointer).then_some(id));
        shadows
            .constant_fields
            .extend((0..count).filter(|index| !kept.contains(index)).map(|index| (id, index)));
        Ok(())
    }

    /// Whether converting a derivative of the type needs the value that it belongs to.
    pub fn needs_primal(&mut self, ty: Ty<'a>) -> bool {
        self.checker.is_abstract(ty)
            || self.checker.held_types(ty).into_iter().any(|part| self.needs_primal(part))
    }

    /// Converts the derivative of a `ty`.
    pub fn convert_derivative(
        &mut self,
        towards: Towards,
        ty: Ty<'a>,
        primal: Option<ValueId>,
        derivative: ValueId,
    ) -> Lowered<ValueId> {
        let differential = self.checker.differential(ty, Role::Value);
        let (from, to) = if towards == Towards::Shadow { (differential, ty) } else { (ty, differential) };
        let mut innermost = ty;
        while innermost.head == Head::Array {
            innermost = innermost.args[0];
        }
        if self.checker.numeric(innermost).is_some() {
            return Ok(derivative);
        }
        let result = self.ir_type(to)?;
        let zero = self.b.zero(result);
        let result = self.b.spill(zero);
        match (ty.parts(), primal) {
            ((Head::Array, &[element, length]), _) => {
                let (primals, derivatives) =
                    (primal.map(|value| self.b.spill(value)), self.b.spill(derivative));
                let count = self.b.open_count(0..length.as_int().unwrap_or(0) as u32);
                let step = Step::Index(count.index);
                let primal = primals.map(|place| self.b.load(place.then(step)));
                let derivative = self.b.load(derivatives.then(step));
                let converted = self.convert_derivative(towards, element, primal, derivative)?;
                self.b.store(result.clone().then(step), converted);
                self.b.close_count(count);
            }
            (_, Some(primal)) if self.checker.is_abstract(ty) => {
                self.switch_on(primal, ty, |this, member| {
                    let own = this.checker.differential(member, Role::Value);
                    let (held, made) = if towards == Towards::Shadow { (own, member) } else { (member, own) };
                    let (primal, derivative) =
                        (this.retype(primal, ty, member)?, this.retype(derivative, from, held)?);
                    let converted = this.convert_derivative(towards, member, Some(primal), derivative)?;
                    let packed = this.retype(converted, made, to)?;
                    this.b.store(result.clone(), packed);
                    Ok(())
                })?
            }
            (_, None) if self.checker.is_abstract(ty) => {
                return Err(self.error(
                    Code::Unsupported,
                    "an `out` parameter of an interface type cannot be given a derivative",
                ));
            }
            _ => {
                let types = self.checker.field_types(ty).unwrap_or_default();
                for (own, other) in self.paired_fields(ty, differential) {
                    let position =
                        |this: &Self, ty, index| this.program.representations.position(ty, index).index;
                    let (at, other) = (position(self, ty, own), position(self, differential, other));
                    let (source, target) = if towards == Towards::Shadow { (other, at) } else { (at, other) };
                    let (primal, derivative) =
                        (primal.map(|value| self.b.extract(value, at)), self.b.extract(derivative, source));
                    let converted =
                        self.convert_derivative(towards, types[own as usize], primal, derivative)?;
                    self.b.store(result.clone().then(Step::Field(target)), converted);
                }
                if self.checker.as_library_type(ty, "Optional").is_some() {
                    let is_present = match primal {
                        Some(primal) => self.b.extract(primal, 0),
                        None => self.b.literal(slang_ir::Literal::bool(true)),
                    };
                    self.b.store(result.clone().then(Step::Field(0)), is_present);
                }
            }
        }
        Ok(self.b.load(result))
    }

    /// The positions of each field that has a derivative, in a type and in its differential.
    fn paired_fields(&mut self, ty: Ty<'a>, differential: Ty<'a>) -> Vec<(u32, u32)> {
        if ty.head == Head::Pack {
            return (0..ty.args.len() as u32).map(|index| (index, index)).collect();
        }
        let fields = self.checker.differential_fields(ty).into_iter();
        fields
            .filter_map(|(index, name)| Some((index, self.checker.field_named(differential, name)?.0)))
            .collect()
    }

    /// The default of `dadd`.
    pub fn differential_sum(&mut self, ty: Ty<'a>, a: ValueId, b: ValueId) -> Lowered<ValueId> {
        self.describe_shadow(ty)?;
        let sum = self.b.spill(a);
        self.program.rules.shadows.add_into(&mut self.b, sum.clone(), b);
        Ok(self.b.load(sum))
    }
}
