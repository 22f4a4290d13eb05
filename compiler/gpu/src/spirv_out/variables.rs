//! Global variables.

use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Capability, Decoration, Op, StorageClass, Word};
use slang_ir::layout::Rules;
use slang_ir::{GlobalId, Literal, Place, Root, Scalar, Space, SystemValue, TextureAccess, Type, TypeId};

use super::{Output, ids};
use crate::shader::{Class, Resource};

/// The root of a place.
#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub id: Word,
    pub class: StorageClass,
    pub rules: Option<Rules>,
    /// Its position in an array of descriptors.
    pub element: Option<u32>,
}

impl Variable {
    pub fn plain(id: Word, class: StorageClass) -> Self {
        Self { id, class, rules: None, element: None }
    }
}

impl Output<'_> {
    pub(super) fn global(&mut self, id: GlobalId) -> Variable {
        if let Some(&known) = self.variables.get(&id) {
            return known;
        }
        let global = &self.shader.module.globals[id];
        let variable = match self.shader.resources.get(&id) {
            Some(resource) => {
                let (known, variable) = (self.last_id, self.resource(&global.name, global.ty, resource));
                // The elements of an array share one variable.
                if self.options.annotate && variable.id > known {
                    self.annotate(
                        variable.id,
                        Decoration::UserTypeGOOGLE,
                        user_type(&self.shader.module.types, global.ty, resource.class),
                    );
                }
                variable
            }
            None => {
                let is_shared = global.space == Space::Workgroup;
                let class = if is_shared { StorageClass::Workgroup } else { StorageClass::Private };
                let (ty, initial) =
                    (self.ty(global.ty), (!is_shared).then(|| self.constant(&global.initial, global.ty)));
                Variable::plain(self.variable(&global.name, class, ty, initial), class)
            }
        };
        *self.variables.entry(id).or_insert(variable)
    }

    pub(super) fn variable(
        &mut self,
        name: &str,
        class: StorageClass,
        ty: Word,
        initial: Option<Word>,
    ) -> Word {
        let pointer = self.pointer(class, ty);
        let operands = [class.into()].into_iter().chain(initial.map(Operand::IdRef));
        let id = self.declare(Op::Variable, Some(pointer), operands.collect());
        self.name(id, name);
        id
    }

    fn resource(&mut self, name: &str, ty: TypeId, resource: &Resource) -> Variable {
        use Capability::*;
        let (class, narrow_access) = match resource.class {
            Class::Storage { .. } => {
                (StorageClass::StorageBuffer, [StorageBuffer8BitAccess, StorageBuffer16BitAccess])
            }
            Class::Uniform => (
                StorageClass::Uniform,
                [UniformAndStorageBuffer8BitAccess, UniformAndStorageBuffer16BitAccess],
            ),
            Class::Handle(_) => {
                let handle = self.handle_type(ty, resource);
                let variable = self.descriptor(name, StorageClass::UniformConstant, handle, resource);
                let is_write_only = matches!(self.shader.module.types[ty], Type::Texture(it) if it.access == TextureAccess::Write);
                if is_write_only && resource.element.is_none() {
                    self.decorate(variable.id, Decoration::NonReadable, None);
                }
                return variable;
            }
            Class::PushConstant => {
                (StorageClass::PushConstant, [StoragePushConstant8, StoragePushConstant16])
            }
        };
        let types = &self.shader.module.types;
        let data = if let Type::Buffer(buffer) = types[ty] { buffer.element } else { ty };
        for (size, capability) in (1..).zip(narrow_access) {
            let has_size = |ty: &Type| matches!(ty, Type::Scalar(scalar) | Type::Vector(scalar, _) if scalar.size() == size);
            if types.find_part(data, &has_size).is_some() {
                self.require(capability);
            }
        }

        let block = self.block(ty, resource.rules);
        self.descriptor(name, class, block, resource)
    }

    fn descriptor(&mut self, name: &str, class: StorageClass, block: Word, resource: &Resource) -> Variable {
        let id = match resource.element {
            None => self.bound_variable(name, class, block, resource),
            Some(element) => {
                let key = (resource.set, resource.binding, block);
                self.descriptor_arrays.get(&key).copied().unwrap_or_else(|| {
                    let array = if element.count == 0 {
                        self.require(Capability::RuntimeDescriptorArray);
                        self.declare(Op::TypeRuntimeArray, None, ids(&[block]))
                    } else {
                        let count = self.u32(element.count);
                        self.declare(Op::TypeArray, None, ids(&[block, count]))
                    };
                    let id = self.bound_variable(
                        &name.replacen(&format!("[{}]", element.index), "", 1),
                        class,
                        array,
                        resource,
                    );
                    *self.descriptor_arrays.entry(key).or_insert(id)
                })
            }
        };
        Variable {
            id,
            class,
            rules: Some(resource.rules),
            element: resource.element.map(|element| element.index),
        }
    }

    fn bound_variable(&mut self, name: &str, class: StorageClass, ty: Word, resource: &Resource) -> Word {
        let id = self.variable(name, class, ty, None);
        if resource.class != Class::PushConstant {
            self.decorate(id, Decoration::DescriptorSet, Some(resource.set));
            self.decorate(id, Decoration::Binding, Some(resource.binding));
        }
        if resource.attachment.is_some() {
            self.decorate(id, Decoration::InputAttachmentIndex, resource.attachment);
        }
        if resource.class == (Class::Storage { writable: false }) {
            self.decorate(id, Decoration::NonWritable, None);
        }
        if resource.class == (Class::Storage { writable: true }) && self.orders_buffers {
            self.decorate(id, Decoration::Coherent, None);
        }
        id
    }

    pub(super) fn builtin(&mut self, value: SystemValue, ty: TypeId, in_fragment: bool) -> Word {
        if let Some(&known) = self.builtins.get(&(value, in_fragment)) {
            return known;
        }
        let builtin = match value {
            SystemValue::DispatchThreadId => BuiltIn::GlobalInvocationId,
            SystemValue::GroupId => BuiltIn::WorkgroupId,
            SystemValue::GroupThreadId => BuiltIn::LocalInvocationId,
            SystemValue::GroupIndex => BuiltIn::LocalInvocationIndex,
            SystemValue::GroupSize => BuiltIn::WorkgroupSize,
            SystemValue::GroupCount => BuiltIn::NumWorkgroups,
            SystemValue::WaveLaneIndex => BuiltIn::SubgroupLocalInvocationId,
            SystemValue::WaveLaneCount => BuiltIn::SubgroupSize,
        };
        if matches!(value, SystemValue::WaveLaneIndex | SystemValue::WaveLaneCount) {
            self.require(Capability::GroupNonUniform);
        }
        let ty = self.ty(ty);
        let id = self.variable(&format!("{builtin:?}"), StorageClass::Input, ty, None);
        self.decorate(id, Decoration::BuiltIn, Some(builtin as u32));
        if in_fragment {
            self.decorate(id, Decoration::Flat, None);
        }
        *self.builtins.entry((value, in_fragment)).or_insert(id)
    }

    /// The constant that a place is, if it is a specialization constant.
    pub(super) fn specialization(&mut self, place: &Place) -> Option<Word> {
        let Root::Global(own) = place.root else { return None };
        let global = &self.shader.module.globals[own];
        let Space::Specialization(number) = global.space else { return None };
        Some(self.specialization_constant(number, self.shader.default_of(own), &global.name))
    }

    pub(super) fn specialization_constant(&mut self, number: u32, default: Literal, name: &str) -> Word {
        if let Some(&known) = self.specializations.get(&number) {
            return known;
        }
        let (scalar, bits) = (default.scalar(), default.as_int() as u64);
        let ty = Some(self.ty(TypeId::scalar(scalar)));
        let id = match scalar {
            Scalar::Bool if default.is_true() => self.declare(Op::SpecConstantTrue, ty, Vec::new()),
            Scalar::Bool => self.declare(Op::SpecConstantFalse, ty, Vec::new()),
            _ if scalar.size() == 8 => self.declare(Op::SpecConstant, ty, vec![Operand::LiteralBit64(bits)]),
            _ => self.declare(Op::SpecConstant, ty, vec![Operand::LiteralBit32(bits as Word)]),
        };
        self.name(id, name);
        self.decorate(id, Decoration::SpecId, Some(number));
        *self.specializations.entry(number).or_insert(id)
    }
}

/// The kind of a resource as HLSL names it, in lower case.
fn user_type(types: &slang_ir::Types, ty: TypeId, class: Class) -> String {
    match (class, &types[ty]) {
        (Class::Storage { writable }, Type::Buffer(buffer)) => [
            if writable { "rw" } else { "" },
            if buffer.is_raw { "byteaddressbuffer" } else { "structuredbuffer" },
        ]
        .concat(),
        (Class::Handle(_), Type::Sampler { .. }) => "sampler".into(),
        (Class::Handle(_), _) => types.display(ty).split('<').next().unwrap_or_default().to_ascii_lowercase(),
        _ => format!("cbuffer:<{}>", types.display(ty)),
    }
}
