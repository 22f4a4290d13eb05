//! Gives shader parameters the sets, bindings and offsets that slangc gives them.
//!
//! Precondition:  lowered kernels.
//! Postcondition: code names only resources: buffers, and blocks that hold the plain data.
//!
//! Plain global parameters share one uniform buffer, which comes first. The other parameters follow
//! in order, used or not, and then each entry point's, whose plain data is a push constant in SPIR-V.
//! Each takes the first free run of bindings in set 0, and a `ParameterBlock` the first free set.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use slang_diagnostics::{Code, Diagnostic, Span};
use slang_ir::layout::{Layout, MatrixOrder, Rules};
use slang_ir::{
    Access, Binding, Constant, Field, Global, GlobalId, Id, Op, ParameterSource, Place, Root, Space,
    StructRole, StructType, Type, TypeId, Types,
};
use slang_passes::LoweredKernel;

use super::{Dialect, rewrite_where};
use crate::shader::{Class, Element, Resource, Shader};

pub(super) fn run(
    shader: &mut Shader,
    kernels: &[LoweredKernel],
    declared: usize,
    dialect: Dialect,
) -> Result<(), Diagnostic> {
    let module = &shader.module;
    let parameters = module.globals.iter().filter_map(|(id, global)| {
        let Space::Parameter(explicit) = global.space else { return None };
        let (name, owner) = (global.name.clone(), Owner::Global(id));
        Some(Parameter { name, ty: global.ty, span: global.span, owner, explicit })
    });
    let globals: Vec<_> = parameters.take(declared).collect();
    let mut slots = FxHashMap::default();
    let mut entries = Vec::new();
    for (id, kernel) in module.kernels.ids().zip(kernels) {
        let (parameters, span) = (&kernel.interface.parameters, module.kernels[id].span);
        let owner = |source| match source {
            ParameterSource::Global(global) => Owner::Global(global),
            ParameterSource::Argument(position) => Owner::Argument(id.index(), position),
        };
        for (slot, &global) in kernel.interface.slots.iter().zip(&kernel.slots) {
            slots.insert((owner(parameters[slot.parameter as usize].source), slot.path.clone()), global);
        }
        let own =
            parameters.iter().filter(|parameter| matches!(parameter.source, ParameterSource::Argument(_)));
        let own = own.map(|own| Parameter {
            name: own.name.clone(),
            ty: own.ty,
            span,
            owner: owner(own.source),
            explicit: None,
        });
        entries.push(own.collect::<Vec<_>>());
    }

    let mut binder = Binder {
        shader,
        dialect,
        slots,
        taken: BTreeSet::new(),
        sets: BTreeSet::new(),
        moved: FxHashMap::default(),
    };
    binder.reserve(&globals, &entries);
    binder.bind_globals(&globals);
    entries.iter().for_each(|entry| binder.bind_entry(entry, dialect));
    let moved = binder.moved;

    let mut arrayed = None;
    let resources = &shader.resources;
    let is_special = |root: Root| matches!(root, Root::Global(id) if moved.contains_key(&id) || resources.get(&id).is_some_and(|found| found.element.is_some()));
    rewrite_where(
        &mut shader.module,
        |_, _, inst| {
            let mut found = false;
            inst.op.for_each_place(|place| found |= is_special(place.root));
            found
        },
        |builder, mut inst| {
            if let Op::Load(place) = &mut inst.op
                && let Root::Global(slot) = place.root
                && let Some(Data { block, path }) = moved.get(&slot)
            {
                let whole = Place::new(Root::Global(*block));
                let mut inside = path.iter().fold(whole, |place, &index| builder.member_place(place, index));
                inside.path.append(&mut place.path);
                *place = inside;
            }
            inst.op.for_each_place(|place| arrayed = arrayed.or(is_special(place.root).then_some(inst.span)));
            builder.append(inst);
            None
        },
    );
    match arrayed {
        Some(span) if dialect == Dialect::Naga => {
            Err(Diagnostic::error(Code::Unsupported, "WGSL has no arrays of buffers, textures or samplers")
                .primary(span, "an element of one is used here")
                .help("declare each as a parameter of its own"))
        }
        _ => Ok(()),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    Global(GlobalId),
    /// A kernel, and the position of its parameter.
    Argument(usize, u32),
}

struct Parameter {
    name: String,
    ty: TypeId,
    span: Span,
    owner: Owner,
    explicit: Option<Binding>,
}

/// Where plain data lies: the members that lead to it from a block.
#[derive(Clone)]
struct Data {
    block: GlobalId,
    path: Vec<u32>,
}

impl Data {
    fn member(&self, index: u32) -> Self {
        Self { block: self.block, path: [&self.path[..], &[index]].concat() }
    }
}

/// A part of a parameter, on the way to its slots.
#[derive(Clone)]
struct Part {
    name: String,
    span: Span,
    ty: TypeId,
    key: (Owner, Vec<u32>),
    /// `None` if the part holds no plain data outside blocks.
    data: Option<Data>,
    element: Option<Element>,
}

struct Binder<'s> {
    shader: &'s mut Shader,
    dialect: Dialect,
    slots: FxHashMap<(Owner, Vec<u32>), GlobalId>,
    /// Bindings of set 0.
    taken: BTreeSet<u32>,
    sets: BTreeSet<u32>,
    moved: FxHashMap<GlobalId, Data>,
}

impl Binder<'_> {
    fn types(&mut self) -> &mut Types {
        &mut self.shader.module.types
    }

    fn binding_count(&mut self, ty: TypeId) -> u32 {
        binding_count(&mut self.shader.module.types, ty, self.dialect)
    }

    fn reserve(&mut self, globals: &[Parameter], entries: &[Vec<Parameter>]) {
        for parameter in globals.iter().chain(entries.iter().flatten()) {
            let count = self.binding_count(parameter.ty);
            if let Some(Binding { set: 0, index }) = parameter.explicit {
                self.taken.extend(index..index.saturating_add(count));
            }
            let has_data = matches!(parameter.owner, Owner::Global(_))
                && data_type(self.types(), parameter.ty).is_some();
            let default_set = (count > 0 || has_data).then_some(0);
            self.sets.extend(parameter.explicit.map(|binding| binding.set).or(default_set));
        }
    }

    fn allocate(&mut self, count: u32) -> Binding {
        let mut index = 0;
        while let Some(&used) = self.taken.range(index..index + count).next_back() {
            index = used + 1;
        }
        self.taken.extend(index..index + count);
        Binding { set: 0, index }
    }

    fn allocate_set(&mut self) -> u32 {
        let set = (0..)
            .zip(&self.sets)
            .find(|(free, used)| free != *used)
            .map_or(self.sets.len() as u32, |(free, _)| free);
        self.sets.insert(set);
        set
    }

    fn bind_globals(&mut self, parameters: &[Parameter]) {
        let rules = self.shader.module.layout.uniform;
        let block = self.shared_block("GlobalParams", parameters).map(|(ty, span)| {
            let at = self.allocate(1);
            self.block("globalParams", span, ty, resource(Class::Uniform, at, None, rules))
        });
        for (parameter, part) in parameters.iter().zip(self.parts(parameters, block)) {
            let count = self.binding_count(parameter.ty);
            let mut next = parameter.explicit.unwrap_or_else(|| self.allocate(count));
            self.bind(part, &mut next, parameter.explicit.map(|binding| binding.set));
        }
    }

    fn bind_entry(&mut self, parameters: &[Parameter], dialect: Dialect) {
        let data = self.shared_block("EntryPointParams", parameters);
        let is_uniform = data.is_some() && dialect == Dialect::Naga;
        let count: u32 = parameters.iter().map(|parameter| self.binding_count(parameter.ty)).sum();
        self.sets.extend(is_uniform.then_some(0));
        let mut next = self.allocate(count + u32::from(is_uniform));
        let block = data.map(|(ty, span)| {
            let (class, rules) = match self.shader.module.layout.uniform {
                rules if is_uniform => (Class::Uniform, rules),
                Rules::Std140 => (Class::PushConstant, Rules::Std430),
                rules => (Class::PushConstant, rules),
            };
            self.block("entryPointParams", span, ty, resource(class, next, None, rules))
        });
        next.index += u32::from(is_uniform);
        self.parts(parameters, block).into_iter().for_each(|part| self.bind(part, &mut next, None));
    }

    /// The struct of the plain data of `parameters`, and the span of the first.
    fn shared_block(&mut self, name: &str, parameters: &[Parameter]) -> Option<(TypeId, Span)> {
        let fields = parameters.iter().map(|own| Field::new(&own.name, own.ty));
        Some((data_struct(self.types(), name, fields.collect())?, parameters[0].span))
    }

    fn parts(&mut self, parameters: &[Parameter], block: Option<GlobalId>) -> Vec<Part> {
        let block = block.map(|block| Data { block, path: Vec::new() });
        let data = self.field_data(block, parameters.iter().map(|parameter| parameter.ty));
        let parts = parameters.iter().zip(data).map(|(own, data)| Part {
            name: own.name.clone(),
            span: own.span,
            ty: own.ty,
            key: (own.owner, Vec::new()),
            data,
            element: None,
        });
        parts.collect()
    }

    /// Where the data of each field lies, if that of their struct lies at `whole`.
    fn field_data(&mut self, whole: Option<Data>, fields: impl Iterator<Item = TypeId>) -> Vec<Option<Data>> {
        let mut positions = 0..;
        fields
            .map(|ty| {
                data_type(self.types(), ty).and_then(|_| Some(whole.as_ref()?.member(positions.next()?)))
            })
            .collect()
    }

    fn block(&mut self, name: &str, span: Span, ty: TypeId, resource: Resource) -> GlobalId {
        let space = Space::Parameter(None);
        let block = Global { name: name.into(), span, ty, space, initial: Constant::Zero, initializer: None };
        let block = self.shader.module.globals.push(block);
        self.shader.resources.insert(block, resource);
        block
    }

    /// Binds the resources in `part` from `next` on. `own_set` is for a `ParameterBlock` that has one.
    fn bind(&mut self, part: Part, next: &mut Binding, own_set: Option<u32>) {
        let slot = self.slots.get(&part.key).copied();
        let member = |index: u32, ty: TypeId, data: Option<Data>| Part {
            ty,
            data,
            key: (part.key.0, [&part.key.1[..], &[index]].concat()),
            ..part.clone()
        };
        match self.types()[part.ty].clone() {
            Type::Buffer(buffer) => {
                let class = Class::Storage { writable: buffer.access == Access::ReadWrite };
                self.shader
                    .resources
                    .extend(slot.map(|slot| (slot, resource(class, *next, part.element, buffer.rules))));
                next.index = next.index.saturating_add(1);
            }
            Type::Texture(_) | Type::Sampler { .. } => {
                let bound = resource(Class::Handle(None), *next, part.element, Rules::C);
                self.shader.resources.extend(slot.map(|slot| (slot, bound)));
                next.index = next.index.saturating_add(1);
            }
            Type::Struct(record)
                if self.dialect == Dialect::Spirv && self.types().combined_texture(part.ty).is_some() =>
            {
                self.bind(member(1, record.fields[1].ty, None), &mut next.clone(), None);
                self.bind(member(0, record.fields[0].ty, None), next, None);
            }
            _ if is_plain(self.types(), part.ty) => match (slot, part.data) {
                (Some(slot), Some(data)) => _ = self.moved.insert(slot, data),
                // It takes no bytes, so there is nothing to bind.
                (Some(slot), None) => self.shader.module.globals[slot].space = Space::Constant,
                (None, _) => {}
            },
            Type::Array(ty, length) => {
                let (first, outer) = (*next, part.element.unwrap_or(Element { index: 0, count: 1 }));
                for index in 0..length {
                    let element =
                        Some(Element { index: outer.index * length + index, count: outer.count * length });
                    let data = part.data.as_ref().map(|data| data.member(index));
                    self.bind(Part { element, ..member(index, ty, data) }, &mut first.clone(), None);
                }
                next.index = next.index.saturating_add(self.binding_count(ty));
            }
            Type::Struct(record) => {
                let (rules, mut in_own_set) = match record.role {
                    StructRole::ConstantBuffer(rules) => (rules, None),
                    StructRole::ParameterBlock(rules) => (
                        rules,
                        Some(Binding { set: own_set.unwrap_or_else(|| self.allocate_set()), index: 0 }),
                    ),
                    StructRole::Plain => {
                        let data =
                            self.field_data(part.data.clone(), record.fields.iter().map(|field| field.ty));
                        for ((field, data), index) in record.fields.iter().zip(data).zip(0..) {
                            let name = format!("{}_{}", part.name, field.name);
                            self.bind(Part { name, ..member(index, field.ty, data) }, next, None);
                        }
                        return;
                    }
                };
                let (next, contents) = (in_own_set.as_mut().unwrap_or(next), &record.fields[0]);
                let data = data_type(self.types(), contents.ty).and_then(|ty| {
                    let is_whole =
                        matches!(self.types()[ty], Type::Struct(_)) && contents.matrix_order.is_none();
                    let ty = if is_whole {
                        ty
                    } else {
                        data_struct(self.types(), &record.name, vec![contents.clone()])?
                    };
                    let block = self.block(
                        &part.name,
                        part.span,
                        ty,
                        resource(Class::Uniform, *next, part.element, rules),
                    );
                    next.index = next.index.saturating_add(1);
                    Some(Data { block, path: if is_whole { Vec::new() } else { vec![0] } })
                });
                self.bind(member(0, contents.ty, data), next, None);
            }
            _ => {}
        }
    }
}

fn resource(class: Class, at: Binding, element: Option<Element>, rules: Rules) -> Resource {
    Resource { class, set: at.set, binding: at.index, element, rules }
}

/// Whether a type is one slot of plain data.
fn is_plain(types: &Types, ty: TypeId) -> bool {
    let is_block = |ty: &Type| matches!(ty, Type::Struct(record) if record.role != StructRole::Plain);
    types.is_plain_data(ty) && types.find_part(ty, &is_block).is_none()
}

/// What is left of a type without its buffers and blocks, unless that takes no bytes.
fn data_type(types: &mut Types, ty: TypeId) -> Option<TypeId> {
    if is_plain(types, ty) {
        let layout = Layout::new(ty, Rules::C, MatrixOrder::RowMajor);
        return (layout.extent(types).size > 0).then_some(ty);
    }
    match types[ty].clone() {
        Type::Array(element, length @ 1..) => {
            data_type(types, element).map(|element| types.intern(Type::Array(element, length)))
        }
        Type::Struct(record) if record.role == StructRole::Plain => {
            data_struct(types, &record.name, record.fields.clone())
        }
        _ => None,
    }
}

fn data_struct(types: &mut Types, name: &str, fields: Vec<Field>) -> Option<TypeId> {
    let fields: Vec<_> = fields
        .into_iter()
        .filter_map(|field| Some(Field { ty: data_type(types, field.ty)?, ..field }))
        .collect();
    let record =
        (!fields.is_empty()).then(|| StructType { name: name.into(), role: StructRole::Plain, fields })?;
    Some(types.intern(Type::Struct(Arc::new(record))))
}

/// How many bindings a type takes in the set that it is in.
fn binding_count(types: &mut Types, ty: TypeId, dialect: Dialect) -> u32 {
    match types[ty].clone() {
        Type::Buffer(_) | Type::Texture(_) | Type::Sampler { .. } => 1,
        _ if dialect == Dialect::Spirv && types.combined_texture(ty).is_some() => 1,
        Type::Array(element, _) => binding_count(types, element, dialect),
        Type::Struct(record) if !matches!(record.role, StructRole::ParameterBlock(_)) => {
            let has_data =
                record.role != StructRole::Plain && data_type(types, record.fields[0].ty).is_some();
            u32::from(has_data)
                + record.fields.iter().map(|field| binding_count(types, field.ty, dialect)).sum::<u32>()
        }
        _ => 0,
    }
}
