//! Global and static variables.

use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{
    Binding, BindingKind, Builder, FuncId, Function, Global, GlobalId, Module, Op, Place, Root, Space,
    TypeId, interpret,
};
use slang_syntax::ast::{Decl, DeclKind, Modifiers, Register};

use super::function::Lowering;
use super::places::Lvalue;
use super::{Instance, Lowered};
use crate::Api;
use crate::defs::DefId;
use crate::ty::Item;

impl<'a> Lowering<'a, '_> {
    pub fn global(&mut self, item: Item<'a>) -> Lowered<Lvalue<'a>> {
        let mut item = self.checker.substitute_item(item, &self.substitution);
        if self.checker.requirement_this(item).is_some() {
            let member = self.checker.associated_member(item);
            item = member.ok_or_else(|| {
                self.error(Code::Unsupported, "a static member needs a known type and not an interface")
            })?;
        }
        let id = match self.program.globals.get(&item) {
            Some(&known) => known,
            None => self.declare_global(item)?,
        };
        Ok(Lvalue::Place(Place::new(Root::Global(id))))
    }

    fn declare_global(&mut self, item: Item<'a>) -> Lowered<GlobalId> {
        let ty = self.checker.type_of(item.def);
        let ty = self.checker.instantiate(ty, item);
        let has_value = self.checker.body(item.def).is_some();
        let is_constant = self.checker.is_constant_variable(item.def);
        let space = match () {
            _ if self.checker.is_shader_parameter(item.def) => {
                self.admit(ty)?;
                let attributes = self.checker.defs[item.def].syntax.attributes;
                let attachment = self.stated_number(attributes, "vk_input_attachment_index", item.def)?;
                self.b
                    .module
                    .attachments
                    .extend(attachment.map(|index| (self.checker.show_item(item), index)));
                self.note_formats(None, &self.checker.show_item(item), attributes, ty)?;
                Space::Parameter(self.stated_binding(self.checker.defs[item.def].syntax, item.def)?)
            }
            _ if self.checker.is_specialized(item.def) => {
                Space::Specialization(self.specialization_id(item.def)?)
            }
            _ if self.checker.defs[item.def].has(Modifiers::GROUPSHARED) => Space::Workgroup,
            _ if is_constant && !has_value => {
                return Err(self.error(
                    Code::MissingBody,
                    format!("no module exports a value for `{}`", self.checker.show_item(item)),
                ));
            }
            _ => Space::Private,
        };
        let (name, span) = (self.checker.show_item(item), self.checker.defs[item.def].span());
        let global = Global::new(name, span, self.ir_type(ty)?, space);
        let id = self.b.module.globals.push(global);
        self.program.globals.insert(item, id);
        if has_value {
            let function = self.instance(Instance::Initializer(item));
            self.program.initializers.push((id, function, is_constant));
        } else if space == Space::Private && !self.defaults_to_zero(ty) {
            let outer = (std::mem::take(&mut self.b.function), std::mem::take(&mut self.b.block));
            self.b.function =
                Function::new(self.b.module.globals[id].name.clone(), self.b.module.globals[id].ty, span);
            let value = self.default(ty, true)?;
            self.b.effect(Op::Return(Some(value)));
            let body = std::mem::replace(&mut self.b.block, outer.1);
            let function = Function { body, ..std::mem::replace(&mut self.b.function, outer.0) };
            self.program.initializers.push((id, self.b.module.functions.push(function), false));
        }
        Ok(id)
    }

    /// Values of `ty` come from outside the program.
    pub fn admit(&mut self, ty: crate::ty::Ty<'a>) -> Lowered<()> {
        self.ir_type(ty)?;
        self.program.representations.unions.admit(self.checker, ty);
        Ok(())
    }

    /// `scope` is where the arguments of its attributes are looked up.
    pub fn stated_binding(&mut self, syntax: &Decl<'a>, scope: DefId) -> Lowered<Option<Binding>> {
        let has_descriptors = !matches!(self.checker.api, Some(Api::Direct3d | Api::Metal));
        let register = if let DeclKind::Variable(variable) = syntax.kind { variable.register } else { None };
        let is_pushed =
            ["vk_push_constant", "push_constant"].iter().any(|name| syntax.attribute(name).is_some());
        if is_pushed && (has_descriptors || register.is_none()) {
            return Ok(Some(Binding { set: 0, index: 0, kind: BindingKind::PushConstant }));
        }
        if let Some(attribute) = syntax.attribute("vk_binding").filter(|_| has_descriptors) {
            let set = if attribute.args.len() > 1 { self.count_in(attribute, 1, scope)? } else { 0 };
            return Ok(Some(Binding {
                index: self.count_in(attribute, 0, scope)?,
                set,
                kind: BindingKind::Descriptor,
            }));
        }
        Ok(register.map(|Register { index, space, sampler }| Binding {
            index,
            set: space,
            kind: BindingKind::Register { sampler },
        }))
    }

    /// Its `[vk::constant_id]`, or else the first id that none states and no earlier one has taken.
    pub fn specialization_id(&mut self, def: DefId) -> Lowered<u32> {
        let all: Vec<_> =
            self.checker.defs.ids().filter(|&other| self.checker.is_specialized(other)).collect();
        let (mut stated, mut own, mut earlier) = (Vec::new(), None, 0);
        for other in all {
            let id =
                self.stated_number(self.checker.defs[other].syntax.attributes, "vk_constant_id", other)?;
            if other == def && id.is_some_and(|id| stated.contains(&id)) {
                return Err(self.error(Code::InvalidAttribute, "another specialization constant has this id"));
            }
            own = if other == def { id } else { own };
            earlier += usize::from(id.is_none() && other < def);
            stated.extend(id);
        }
        Ok(own.or_else(|| (0..).filter(|id| !stated.contains(id)).nth(earlier)).unwrap_or_default())
    }
}

/// Runs each initializer now if it can, and else has the roots call it.
///
/// Each entry is a global, the function that gives its value, and whether it is never written.
pub(super) fn evaluate_initializers(
    module: &mut Module,
    initializers: &[(GlobalId, FuncId, bool)],
) -> Vec<Diagnostic> {
    // One may read another, so go round until no more become known. Users' come before what they use.
    let mut pending: Vec<_> = initializers.iter().rev().copied().collect();
    loop {
        let before = pending.len();
        pending.retain(|&(id, function, is_constant)| {
            let Some(value) = interpret::constant(module, function) else { return true };
            module.globals[id].initial = value;
            if is_constant {
                module.globals[id].space = Space::Constant;
            }
            false
        });
        if pending.len() == before {
            break;
        }
    }
    let mut errors = Vec::new();
    for (id, callee, _) in pending {
        let Global { name, span, ty, space, .. } = module.globals[id].clone();
        if space != Space::Private {
            errors.push(
                Diagnostic::error(
                    Code::NotConstant,
                    format!("the default of `{name}` is not known at compile time"),
                )
                .at(span),
            );
            continue;
        }
        let mut builder = Builder::new(module, Function::new(name, TypeId::VOID, span));
        let value = builder.value(Op::Call { callee, args: Vec::new() }, ty);
        builder.store(Place::new(Root::Global(id)), value);
        let function = Function { builtin: true, ..builder.finish() };
        module.globals[id].initializer = Some(module.functions.push(function));
    }
    errors
}
