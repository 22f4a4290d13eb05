//! Describes what an application sees of the program.

use rustc_hash::FxHashMap;
use slang_diagnostics::Span;
use slang_ir::{
    Boundary, Field, FuncId, KernelId, Member, Module, NamedId, NamedKind, NamedType, Prototype, Space,
    StructRole, StructType, Type, TypeId,
};
use slang_syntax::ast::{DeclKind, Modifiers};

use super::{Instance, Program};
use crate::check::{Checker, stage_named};
use crate::defs::{DefId, Defs, ModuleId};
use crate::representation::is_loose;
use crate::ty::{Head, Item, Ty};

struct Describer<'a, 'd> {
    program: &'d mut Program<'a>,
    module: &'d mut Module,
    checker: &'d mut Checker<'a>,
    known: FxHashMap<Ty<'a>, NamedId>,
}

/// Whether `def` is written in `root`, outside any type or function, and is not generic.
fn is_free(defs: &Defs<'_>, def: DefId, root: ModuleId) -> bool {
    defs[def].module == root
        && defs[def].generics.is_empty()
        && matches!(defs.parent(def).kind(), DeclKind::Namespace(_))
}

/// The constants that the application sees, if their values are known at compile time.
pub(super) fn constants(checker: &mut Checker<'_>, root: ModuleId) -> Vec<DefId> {
    let is_shown = |checker: &mut Checker<'_>, def| {
        is_free(&checker.defs, def, root)
            && matches!(checker.defs[def].kind(), DeclKind::Variable(_))
            && checker.is_constant_variable(def)
            && checker.definition_of(def) == def
            && checker.body(def).is_some()
    };
    checker.defs.ids().filter(|&def| is_shown(checker, def)).collect()
}

pub(super) fn describe<'a>(
    program: &mut Program<'a>,
    module: &mut Module,
    checker: &mut Checker<'a>,
    root: ModuleId,
) {
    let mut describer = Describer { program, module, checker, known: FxHashMap::default() };
    describer.declared_data(root);
    describer.globals(root);
    describer.functions();
    if !describer.module.boundary.stages.is_empty() {
        describer.uniforms("", &describer.module.boundary.parameters.clone());
    }
}

impl<'a> Describer<'a, '_> {
    /// The public types, and those that the vertex and fragment stages take.
    fn declared_data(&mut self, root: ModuleId) {
        for def in self.checker.defs.ids() {
            let declared = &self.checker.defs[def];
            if !is_free(&self.checker.defs, def, root) {
                continue;
            }
            let (name, span) = (declared.name(), declared.span());
            let is_public = declared.has(Modifiers::PUBLIC | Modifiers::EXPORT);
            let is_stage = declared.stage().and_then(stage_named).is_some_and(|kind| kind.is_graphics());
            match declared.kind() {
                DeclKind::Struct(_) | DeclKind::Enum(_) if is_public => {
                    let ty = self.checker.self_type(def);
                    self.show(name, span, ty);
                }
                DeclKind::Function(function) if is_stage && function.body.is_some() => {
                    self.module.boundary.stages.push(name.into());
                    let mut uniform = Vec::new();
                    for (param, decl) in self.checker.signature(def).params.iter().zip(function.params) {
                        let member = self.show(param.name.text, param.name.span, param.ty);
                        let is_uniform = |member: &Member| {
                            decl.modifiers.has(Modifiers::UNIFORM) || !is_loose(&self.module.types, member.ty)
                        };
                        uniform.extend(member.filter(is_uniform));
                    }
                    self.uniforms(name, &uniform);
                }
                _ => {}
            }
        }
    }

    /// A type that has no representation is left out, since that is an error only where it is used.
    fn show(&mut self, name: &str, span: Span, ty: Ty<'a>) -> Option<Member> {
        let id = self.program.representations.ir_type(self.checker, &mut self.module.types, ty).ok()?;
        let member = self.member(name, span, ty, id);
        self.module.boundary.data.push(member.clone());
        Some(member)
    }

    /// A stage binds resources one by one, and the plain data among them as one buffer. This adds that
    /// buffer's struct.
    fn uniforms(&mut self, owner: &str, members: &[Member]) -> Option<Member> {
        let members: Vec<_> = members.iter().filter_map(|member| self.data_of(member)).collect();
        members.first()?;
        let name = format!("{owner} uniforms").trim_start().to_owned();
        let fields = members.iter().map(|member| Field::new(&member.name, member.ty)).collect();
        let record = StructType { name: name.clone(), role: StructRole::Plain, fields };
        let ty = self.module.types.intern(Type::Struct(record.into()));
        let Boundary { types, data, .. } = &mut self.module.boundary;
        if let Some(known) = data.iter().find(|known| known.ty == ty) {
            return Some(known.clone());
        }
        let named =
            types.push(NamedType { name: name.clone(), span: Span::NONE, kind: NamedKind::Struct(members) });
        data.push(Member { name, span: Span::NONE, ty, named: Some(named) });
        data.last().cloned()
    }

    /// The part of a parameter that goes into the buffer of what holds it.
    fn data_of(&mut self, member: &Member) -> Option<Member> {
        if is_loose(&self.module.types, member.ty) {
            return Some(member.clone());
        }
        let (ty, named) = match self.module.types[member.ty].clone() {
            Type::Array(ty, length) => {
                let element = self.data_of(&Member { ty, ..member.clone() })?;
                (self.module.types.intern(Type::Array(element.ty, length)), element.named)
            }
            Type::Struct(block) if block.role != StructRole::Plain => {
                let contents = self.data_of(&Member { ty: block.fields[0].ty, ..member.clone() });
                self.module.boundary.data.extend(contents);
                return None;
            }
            Type::Struct(record) => {
                let NamedKind::Struct(members) = self.module.boundary.types[member.named?].kind.clone()
                else {
                    return None;
                };
                self.uniforms(&record.name, &members).map(|data| (data.ty, data.named))?
            }
            _ => return None,
        };
        Some(Member { ty, named, ..member.clone() })
    }

    fn globals(&mut self, root: ModuleId) {
        let mut globals: Vec<_> = self.program.globals.iter().map(|(&item, &id)| (id, item)).collect();
        globals.sort_unstable_by_key(|&(id, _)| id);
        let constants = constants(self.checker, root);
        for (id, item) in globals {
            let global = self.module.globals[id].clone();
            let is_constant = global.space == Space::Constant
                && constants.contains(&item.def)
                && self.module.types.is_plain_data(global.ty);
            if is_constant || matches!(global.space, Space::Parameter(_)) {
                let ty = self.checker.type_of(item.def);
                let ty = self.checker.instantiate(ty, item);
                let member = self.member(&global.name, global.span, ty, global.ty);
                match is_constant {
                    true => self.module.boundary.constants.push((member, global.initial)),
                    false => self.module.boundary.parameters.push(member),
                }
            }
        }
    }

    fn functions(&mut self) {
        let crosses = |id: FuncId| {
            let function = &self.module.functions[id];
            function.external && !function.builtin
                || self.module.exports.iter().any(|export| export.function == id)
        };
        let instances = self.program.instances.iter().filter_map(|(instance, &id)| match instance {
            Instance::Function(item) if crosses(id) => Some((id, *item)),
            _ => None,
        });
        let mut functions: Vec<_> = instances.collect();
        functions.sort_unstable_by_key(|&(id, _)| id);
        for (id, item) in functions {
            self.prototype(item, id, None);
        }
        for (kernel, item) in self.program.kernels.clone() {
            self.prototype(item, self.module.kernels[kernel].function, Some(kernel));
        }
    }

    fn prototype(&mut self, item: Item<'a>, id: FuncId, kernel: Option<KernelId>) {
        let (function, signature) = (self.module.functions[id].clone(), self.checker.signature(item.def));
        let mut params = Vec::new();
        for (position, param) in function.params.iter().enumerate() {
            // A kernel's function lacks the system values, and one without a body lacks names.
            let written = match kernel {
                Some(_) => signature.params.iter().find(|written| written.name.text == param.name),
                None => signature.params.get(position).filter(|_| signature.this.is_none()),
            };
            params.push(match written {
                Some(written) => {
                    let ty = self.checker.instantiate(written.ty, item);
                    self.member(written.name.text, written.name.span, ty, param.ty)
                }
                None => Member { name: param.name.clone(), span: Span::NONE, ty: param.ty, named: None },
            });
        }
        let result = self.checker.instantiate(signature.result, item);
        let result = self.named(result, function.result);
        let defs = &self.checker.defs;
        let is_supplied = function.external
            && is_free(defs, item.def, defs[item.def].module)
            && !defs[item.def].has(Modifiers::EXTERN_CPP);
        let name = kernel.map_or(function.name, |kernel| self.module.kernels[kernel].name.clone());
        self.module.boundary.prototypes.push(Prototype {
            name,
            span: function.span,
            params,
            result,
            is_supplied,
        });
    }

    fn member(&mut self, name: &str, span: Span, ty: Ty<'a>, id: TypeId) -> Member {
        Member { name: name.into(), span, ty: id, named: self.named(ty, id) }
    }

    /// `id` is the IR's type for `ty`.
    fn named(&mut self, ty: Ty<'a>, id: TypeId) -> Option<NamedId> {
        if let Some(&known) = self.known.get(&ty) {
            return Some(known);
        }
        let lowered = self.module.types[id].clone();
        let is_wrapper = match &lowered {
            Type::Buffer(buffer) => !buffer.is_raw,
            Type::Struct(record) => record.role != StructRole::Plain,
            _ => matches!(ty.head, Head::Array | Head::Vector),
        };
        if is_wrapper {
            let inner = if matches!(lowered, Type::Scalar(_)) { id } else { self.module.types.member(id, 0) };
            return self.named(*ty.args.first()?, inner);
        }
        let item = ty.as_named()?;
        let declared = &self.checker.defs[item.def];
        let is_library = self.checker.defs.is_library(item.def);
        let span = if is_library { Span::NONE } else { declared.span() };
        let kind = match (declared.kind(), lowered) {
            (_, Type::List) => NamedKind::Object,
            (_, Type::Struct(_)) if is_library && declared.name() == "List" => NamedKind::Object,
            (DeclKind::Enum(_), Type::Scalar(scalar)) => {
                let cases = declared.members.clone().into_iter().filter_map(|def| {
                    let case = &self.checker.defs[def];
                    let (name, span) = (case.name(), case.span());
                    matches!(case.kind(), DeclKind::EnumCase(_)).then_some(())?;
                    let value = self.checker.constant_value(Item { def, args: item.args })?.as_literal()?;
                    Some((name.to_owned(), span, value.convert(scalar)))
                });
                NamedKind::Enum(cases.collect())
            }
            (DeclKind::Struct(_), Type::Struct(record)) => {
                let fields = record.fields.iter();
                let bare = |field: &slang_ir::Field| Member {
                    name: field.name.clone(),
                    span: Span::NONE,
                    ty: field.ty,
                    named: None,
                };
                let mut members: Vec<_> = fields.map(bare).collect();
                for (field, number) in self.checker.fields(item.def).iter().zip(0..) {
                    let position = self.program.representations.position(ty, number);
                    if position.bits.is_none() {
                        let member = &mut members[position.index as usize];
                        let written = self.checker.instantiate(field.ty, item);
                        let def = field.def.filter(|_| !is_library);
                        member.span = def.map_or(Span::NONE, |def| self.checker.defs[def].span());
                        member.named = self.named(written, member.ty);
                    }
                }
                NamedKind::Struct(members)
            }
            _ => return None,
        };
        let id = self.module.boundary.types.push(NamedType { name: self.checker.show(ty), span, kind });
        self.known.insert(ty, id);
        Some(id)
    }
}
