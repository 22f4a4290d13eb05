//! Spells a [`Shader`] in naga's IR.
//!
//! A matrix is an array of its rows, and an 8- or 16-bit integer is the 32-bit one that holds it.

mod body;
mod operations;
mod textures;
mod types;

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, Expression, Handle, Span, StorageAccess};
use rustc_hash::FxHashMap;
use slang_diagnostics::Diagnostic;
use slang_ir::{Constant, FuncId, GlobalId, Space, Type, TypeId};

use crate::internal;
use crate::shader::{Class, Shader};

/// The module is valid.
pub(crate) fn translate(shader: &Shader) -> Result<(naga::Module, ModuleInfo), Diagnostic> {
    let mut out = Output {
        shader,
        module: naga::Module::default(),
        layouter: Default::default(),
        types: FxHashMap::default(),
        globals: FxHashMap::default(),
        functions: FxHashMap::default(),
    };
    let kernels = &shader.module.kernels;
    for id in slang_passes::callees_first(&shader.module) {
        let function = body::translate(&mut out, &shader.module.functions[id]);
        let Some(kernel) = kernels.values().find(|kernel| kernel.function == id) else {
            out.functions.insert(id, out.module.functions.append(function, Span::UNDEFINED));
            continue;
        };
        out.module.entry_points.push(naga::EntryPoint {
            name: kernel.name.clone(),
            stage: naga::ShaderStage::Compute,
            early_depth_test: None,
            workgroup_size: kernel.group_size.unwrap_or([1; 3]),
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
                .map(|resource| naga::ResourceBinding { group: resource.set, binding: resource.binding }),
            ty,
            init: has_initial.then(|| self.constant(&global.initial, global.ty)),
            memory_decorations: naga::MemoryDecorations::empty(),
        };
        *self.globals.entry(id).or_insert(self.module.global_variables.append(variable, Span::UNDEFINED))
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
