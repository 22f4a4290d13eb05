//! Spells a [`Shader`] in naga's IR.
//!
//! A matrix is an array of its rows, and an 8- or 16-bit integer is the 32-bit one that holds it.

mod body;
mod operations;
mod stage;
mod textures;
mod types;

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, Expression, Handle, Span, StorageAccess};
use rustc_hash::FxHashMap;
use slang_diagnostics::Diagnostic;
use slang_ir::{Constant, FuncId, GlobalId, KernelKind, Space, Type, TypeId};

use crate::internal;
use crate::shader::{Class, Shader};

/// The module is valid.
pub(crate) fn translate(shader: &Shader) -> Result<(naga::Module, ModuleInfo), Diagnostic> {
    translate_with(shader, true)
}

/// What the name of a specialization constant starts with, before its id, unless it is an override.
pub(crate) const SPECIALIZATION_PREFIX: &str = "constant_id_";

/// Only naga's WGSL writer takes `overrides`.
pub(crate) fn translate_with(
    shader: &Shader,
    overrides: bool,
) -> Result<(naga::Module, ModuleInfo), Diagnostic> {
    let mut out = Output {
        shader,
        module: naga::Module::default(),
        layouter: Default::default(),
        types: FxHashMap::default(),
        globals: FxHashMap::default(),
        functions: FxHashMap::default(),
        specializations: FxHashMap::default(),
        overrides,
    };
    let kernels = &shader.module.kernels;
    for id in slang_passes::callees_first(&shader.module) {
        let kernel = kernels.values().find(|kernel| kernel.function == id);
        let function = body::translate(&mut out, &shader.module.functions[id], kernel);
        let Some(kernel) = kernel else {
            out.functions.insert(id, out.module.functions.append(function, Span::UNDEFINED));
            continue;
        };
        out.module.entry_points.push(naga::EntryPoint {
            name: kernel.name.clone(),
            stage: match kernel.kind {
                KernelKind::Vertex => naga::ShaderStage::Vertex,
                KernelKind::Fragment => naga::ShaderStage::Fragment,
                _ => naga::ShaderStage::Compute,
            },
            early_depth_test: stage::early_depth_test(&kernel.signature)
                .filter(|_| kernel.kind == KernelKind::Fragment),
            workgroup_size: kernel.group_size.filter(|_| !kernel.kind.is_graphics()).unwrap_or_default(),
            workgroup_size_overrides: None,
            function,
            mesh_info: None,
            task_payload: None,
            incoming_ray_payload: None,
        });
    }
    out.module
        .entry_points
        .sort_by_cached_key(|entry| kernels.values().position(|kernel| kernel.name == entry.name));
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&out.module);
    Ok((out.module, info.map_err(|error| internal("naga refuses the generated shader", error.as_inner()))?))
}

/// Types and globals are added when they are first used.
struct Output<'s> {
    shader: &'s Shader,
    module: naga::Module,
    layouter: naga::proc::Layouter,
    types: FxHashMap<TypeId, Handle<naga::Type>>,
    globals: FxHashMap<GlobalId, Handle<naga::GlobalVariable>>,
    functions: FxHashMap<FuncId, Handle<naga::Function>>,
    specializations: FxHashMap<GlobalId, Expression>,
    overrides: bool,
}

impl Output<'_> {
    fn global(&mut self, id: GlobalId) -> Handle<naga::GlobalVariable> {
        if let Some(&known) = self.globals.get(&id) {
            return known;
        }
        let (global, resource) = (&self.shader.module.globals[id], self.shader.resources.get(&id));
        let space = match resource.map(|resource| resource.class) {
            Some(Class::Storage { writable: true }) => {
                AddressSpace::Storage { access: StorageAccess::LOAD | StorageAccess::STORE }
            }
            Some(Class::Storage { writable: false }) => AddressSpace::Storage { access: StorageAccess::LOAD },
            Some(Class::Handle(_)) => AddressSpace::Handle,
            Some(Class::Uniform) => AddressSpace::Uniform,
            Some(Class::PushConstant) => AddressSpace::Immediate,
            None if global.space == Space::Workgroup => AddressSpace::WorkGroup,
            None => AddressSpace::Private,
        };
        let mut handle = |inner| self.module.types.insert(naga::Type { name: None, inner }, Span::UNDEFINED);
        let ty = match (&self.shader.module.types[global.ty], resource.map(|resource| resource.class)) {
            (&Type::Texture(texture), Some(Class::Handle(format))) => {
                handle(textures::image_type(texture, format))
            }
            (&Type::Sampler { compares }, _) => handle(naga::TypeInner::Sampler { comparison: compares }),
            _ => self.ty(global.ty),
        };
        let has_initial = space == AddressSpace::Private && global.initial != Constant::Zero;
        let variable = naga::GlobalVariable {
            name: Some(identifier(&global.name)),
            space,
            binding: resource
                .filter(|resource| resource.class != Class::PushConstant)
                .map(|resource| naga::ResourceBinding { group: resource.set, binding: resource.binding }),
            ty,
            init: has_initial.then(|| self.constant(&global.initial, global.ty)),
            memory_decorations: naga::MemoryDecorations::empty(),
        };
        *self.globals.entry(id).or_insert(self.module.global_variables.append(variable, Span::UNDEFINED))
    }

    fn specialization(&mut self, global: GlobalId, id: u32) -> Expression {
        if let Some(known) = self.specializations.get(&global) {
            return known.clone();
        }
        let source = &self.shader.module.globals[global];
        let default = self.shader.default_of(global);
        let (name, ty, init) = (
            identifier(&source.name),
            self.ty(source.ty),
            self.constant(&Constant::Scalar(default), source.ty),
        );
        let expression = if self.overrides {
            let declared = naga::Override { name: Some(name), id: id.try_into().ok(), ty, init: Some(init) };
            Expression::Override(self.module.overrides.append(declared, Span::UNDEFINED))
        } else {
            let declared =
                naga::Constant { name: Some(format!("{SPECIALIZATION_PREFIX}{id}_{name}")), ty, init };
            Expression::Constant(self.module.constants.append(declared, Span::UNDEFINED))
        };
        self.specializations.entry(global).or_insert(expression).clone()
    }

    fn constant(&mut self, constant: &Constant, ty: TypeId) -> Handle<Expression> {
        let types = &self.shader.module.types;
        let expression = match constant {
            Constant::Zero => Expression::ZeroValue(self.ty(ty)),
            Constant::Scalar(literal) => Expression::Literal(types::literal(*literal)),
            Constant::Aggregate(members) => {
                let members = members
                    .iter()
                    .zip(0..)
                    .map(|(member, index)| self.constant(member, types.member(ty, index)));
                Expression::Compose { components: members.collect(), ty: self.ty(ty) }
            }
        };
        self.module.global_expressions.append(expression, Span::UNDEFINED)
    }
}

/// Keeps the words of a name such as `Tile<int, 8>.load` apart.
fn identifier(name: &str) -> String {
    name.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("_")
}
