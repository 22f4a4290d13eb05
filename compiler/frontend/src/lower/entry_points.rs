//! Entry points: the kernel that feeds one its uniform arguments and system values.

use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{FuncId, Op, Scalar, SystemValue, TargetSet, TypeId, ValueId};
use slang_syntax::ast::{self, DeclKind, Name};

use super::Lowered;
use super::function::Lowering;
use super::launches::EntryPoint;
use super::places::Lvalue;
use crate::check::{system_value, targets_named};
use crate::tree::Mode;
use crate::ty::{Item, Ty};

/// Vulkan, WebGPU and CUDA all stop here.
const MAX_GROUP_THREADS: i64 = 1024;

impl<'a> Lowering<'a, '_> {
    pub fn system_value(&mut self, value: SystemValue) -> ValueId {
        let is_scalar = matches!(
            value,
            SystemValue::GroupIndex | SystemValue::WaveLaneIndex | SystemValue::WaveLaneCount
        );
        self.b.value(Op::System(value), TypeId::vector(Scalar::U32, if is_scalar { 1 } else { 3 }))
    }

    /// Remembers the `[numthreads]` and `[require]` of a function for the launches that call it.
    pub fn note_entry_point(&mut self, id: FuncId, item: Item<'a>) -> Lowered<()> {
        if !self.checker.defs[item.def].syntax.attributes.is_empty() && !self.b.function.builtin {
            let entry = self.entry_point_attributes(item)?;
            self.program.entry_points.insert(id, entry);
        }
        Ok(())
    }

    pub fn entry_point_attributes(&mut self, item: Item<'a>) -> Lowered<EntryPoint> {
        let syntax = self.checker.defs[item.def].syntax;
        let required = syntax
            .attributes
            .iter()
            .filter(|attribute| attribute.name.text == "require")
            .flat_map(|attribute| attribute.args);
        let named: Vec<_> = required
            .filter_map(
                |arg| if let ast::ExprKind::Name(name) = arg.kind { targets_named(name) } else { None },
            )
            .collect();
        let targets =
            if named.is_empty() { TargetSet::ALL } else { named.into_iter().flatten().copied().collect() };
        let Some(attribute) = syntax.attribute("numthreads") else {
            return Ok(EntryPoint { group_size: None, targets, span: syntax.name.span });
        };
        let mut size = [1; 3];
        for (axis, arg) in size.iter_mut().zip(attribute.args) {
            let value = self.checker.attribute_value(item.def, arg);
            *axis = self.checker.instantiate(value, item).as_int().unwrap_or(1);
        }
        let is_valid = size.iter().all(|axis| (1..=MAX_GROUP_THREADS).contains(axis))
            && size.iter().product::<i64>() <= MAX_GROUP_THREADS;
        if !is_valid || !(1..=3).contains(&attribute.args.len()) {
            let message = format!(
                "`numthreads` takes up to three sizes, for a group of 1 to {MAX_GROUP_THREADS} threads"
            );
            return Err(Diagnostic::error(Code::GroupSize, message).at(attribute.name.span));
        }
        Ok(EntryPoint { group_size: Some(size.map(|axis| axis as u32)), targets, span: attribute.name.span })
    }

    /// The body of the kernel for an entry point.
    pub fn entry_wrapper(&mut self, item: Item<'a>) -> Lowered<()> {
        self.describe(item);
        self.b.function.builtin = true;
        let signature = self.checker.signature(item.def);
        if signature.result != Ty::VOID || signature.this.is_some() || signature.throws.is_some() {
            return Err(self.error(
                Code::InvalidEntryPoint,
                "a kernel must be a function that returns `void` and does not throw",
            ));
        }
        let mut args = Vec::new();
        for param in signature.params {
            self.b.span = param.name.span;
            if param.mode != Mode::In {
                return Err(self
                    .error(Code::InvalidEntryPoint, "a kernel has no `out` parameters; write to a buffer"));
            }
            let value = match self.varying(param.ty, param.semantic)? {
                Some(value) => Lvalue::Value(value),
                None => {
                    self.admit(param.ty)?;
                    self.parameter(param.name.text, param.ty, Mode::In)?
                }
            };
            args.push((value, Mode::In));
        }
        self.b.span = self.b.function.span;
        self.call_with(item, args, None).map(drop)
    }

    /// The value of a parameter or field that has a semantic, or whose fields have.
    fn varying(&mut self, ty: Ty<'a>, semantic: Option<Name<'a>>) -> Lowered<Option<ValueId>> {
        let ir_type = self.ir_type(ty)?;
        if let Some(semantic) = semantic {
            let invalid =
                |message: String| Diagnostic::error(Code::InvalidEntryPoint, message).at(semantic.span);
            let value = system_value(semantic.text)
                .ok_or_else(|| invalid(format!("a compute kernel has no `{}`", semantic.text)))?;
            let value = self.system_value(value);
            return match self.b.module.types.lanes(ir_type) {
                Some((_, lanes)) if lanes <= self.b.lanes(value).1 => self.reshape(value, ir_type).map(Some),
                _ => Err(invalid(format!("`{}` cannot be a `{}`", semantic.text, self.checker.show(ty)))),
            };
        }
        let Some(item) = self.checker.as_struct(ty) else { return Ok(None) };
        let mut members = Vec::new();
        for field in self.checker.fields(item.def) {
            let semantic = field.def.and_then(|def| {
                if let DeclKind::Variable(variable) = self.checker.defs[def].kind() {
                    variable.semantic
                } else {
                    None
                }
            });
            let field_type = self.checker.instantiate(field.ty, item);
            members.push(
                self.varying(field_type, semantic.filter(|semantic| system_value(semantic.text).is_some()))?,
            );
        }
        if members.iter().all(Option::is_none) {
            return Ok(None);
        }
        let members: Option<Vec<_>> = members.into_iter().collect();
        let members = members.ok_or_else(|| {
            self.error(Code::InvalidEntryPoint, "either every field of this has a system value, or none")
        })?;
        Ok(Some(self.b.construct(ir_type, members)))
    }
}
