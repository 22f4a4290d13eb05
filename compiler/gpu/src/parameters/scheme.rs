//! What each type of shader parameter takes up, on each target.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use slang_ir::layout::{Layout, MatrixOrder, Rules};
use slang_ir::{Access, Field, StructRole, StructType, Target, TextureAccess, Type, TypeId, Types};

/// Things that are numbered apart. The first four are Direct3D's registers `b`, `t`, `u` and `s`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Kind {
    /// On Metal, every buffer.
    ConstantBuffer,
    /// On Metal, every texture.
    ShaderResource,
    /// Direct3D's writable buffers and textures.
    UnorderedAccess,
    /// The samplers of Direct3D and Metal.
    Sampler,
    /// A binding of Vulkan or WebGPU.
    Slot,
    /// A block of Vulkan's push constants.
    PushConstant,
    /// The index of a subpass input.
    Attachment,
    /// A whole set or register space.
    Set,
}

impl Kind {
    pub(crate) const ALL: [Kind; 8] = {
        use Kind::*;
        [ConstantBuffer, ShaderResource, UnorderedAccess, Sampler, Slot, PushConstant, Attachment, Set]
    };

    /// Whether it lies in the set of whatever holds it.
    pub(crate) fn is_in_set(self) -> bool {
        !matches!(self, Kind::PushConstant | Kind::Attachment | Kind::Set)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Debug)]
pub(crate) struct Counts([u32; Kind::ALL.len()]);

impl Index<Kind> for Counts {
    type Output = u32;

    fn index(&self, kind: Kind) -> &u32 {
        &self.0[kind as usize]
    }
}

impl IndexMut<Kind> for Counts {
    fn index_mut(&mut self, kind: Kind) -> &mut u32 {
        &mut self.0[kind as usize]
    }
}

impl std::ops::Add for Counts {
    type Output = Counts;

    fn add(self, other: Counts) -> Counts {
        Counts(Kind::ALL.map(|kind| self[kind].saturating_add(other[kind])))
    }
}

impl Counts {
    pub fn one(kind: Option<Kind>) -> Self {
        Self(Kind::ALL.map(|other| u32::from(Some(other) == kind)))
    }

    pub fn kinds(self) -> impl Iterator<Item = Kind> {
        Kind::ALL.into_iter().filter(move |&kind| self[kind] > 0)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Scheme {
    pub target: Target,
    /// For Vulkan, the classes of register that are numbered as in Direct3D, and then shifted.
    pub shifted: [bool; 4],
    /// Whether a `ParameterBlock` has a set of its own. If not, it is a `ConstantBuffer`.
    pub block_sets: bool,
}

/// A `ConstantBuffer`, a `ParameterBlock` or push constants.
#[derive(Clone, Copy)]
pub(crate) struct Container {
    /// What its plain data takes, if it has any.
    pub buffer: Option<Kind>,
    pub has_set: bool,
    pub rules: Rules,
    /// For its contents.
    pub scheme: Scheme,
    /// What it and its contents take where it stands.
    pub counts: Counts,
}

impl Scheme {
    pub fn is_vulkan(self) -> bool {
        matches!(self.target, Target::Spirv | Target::Glsl)
    }

    pub fn unshifted(self) -> Self {
        Self { shifted: [false; 4], ..self }
    }

    /// What something that Direct3D puts in a register of `class` takes here.
    pub fn kind(self, class: Kind) -> Kind {
        let keeps_class = matches!(self.target, Target::Hlsl | Target::Metal) || self.shifted[class as usize];
        if keeps_class { class } else { Kind::Slot }
    }

    /// What push constants take.
    pub fn pushed(self) -> Kind {
        if self.numbers_elements() { Kind::ConstantBuffer } else { Kind::PushConstant }
    }

    /// What a buffer, texture or sampler takes. For Vulkan, a combined texture and sampler is one too.
    pub fn descriptor(self, types: &Types, ty: TypeId) -> Option<Kind> {
        let is_metal = self.target == Target::Metal;
        Some(self.kind(match types[ty] {
            Type::Buffer(_) if is_metal => Kind::ConstantBuffer,
            Type::Buffer(buffer) if buffer.access == Access::Read => Kind::ShaderResource,
            Type::Texture(texture) if is_metal || texture.access == TextureAccess::Read => {
                Kind::ShaderResource
            }
            Type::Buffer(_) | Type::Texture(_) => Kind::UnorderedAccess,
            Type::Sampler { .. } => Kind::Sampler,
            _ => return types.combined_texture(ty).filter(|_| self.is_vulkan()).map(|_| Kind::Slot),
        }))
    }

    /// `None` unless `ty` is a block. One that is pushed has its data in push constants.
    pub fn container(self, types: &Types, ty: TypeId, is_pushed: bool) -> Option<Container> {
        let Type::Struct(record) = &types[ty] else { return None };
        let (rules, wants_set) = match record.role {
            StructRole::Plain => return None,
            StructRole::ConstantBuffer(rules) => (rules, false),
            StructRole::ParameterBlock(rules) => (rules, self.block_sets),
        };
        let (contents, scheme) = (record.fields[0].ty, if wants_set { self.unshifted() } else { self });
        let kind = if is_pushed { self.pushed() } else { scheme.kind(Kind::ConstantBuffer) };
        let buffer = (has_data(types, contents) || self.target == Target::Metal).then_some(kind);
        let mut counts = Counts::one(buffer) + scheme.counts(types, contents);
        let has_set = wants_set && counts.kinds().any(Kind::is_in_set);
        if has_set {
            let inner = Counts(Kind::ALL.map(|kind| if kind.is_in_set() { 0 } else { counts[kind] }));
            counts = Counts::one(Some(Kind::Set)) + inner;
        }
        let rules = if is_pushed { pushed_rules(rules) } else { rules };
        Some(Container { buffer, has_set, rules, scheme, counts })
    }

    pub fn counts(self, types: &Types, ty: TypeId) -> Counts {
        if let Some(container) = self.container(types, ty, false) {
            return container.counts;
        }
        match (&types[ty], self.descriptor(types, ty)) {
            (&Type::Array(element, length), _) => self.repeated(self.counts(types, element), length),
            (Type::Struct(record), None) => {
                let own = Counts::one(types.is_subpass_input(ty).then_some(Kind::Attachment));
                record.fields.iter().fold(own, |sum, field| sum + self.counts(types, field.ty))
            }
            (_, kind) => Counts::one(kind),
        }
    }

    /// In Vulkan and WebGPU an array has one binding. Elsewhere each element has its own.
    pub fn repeated(self, each: Counts, length: u32) -> Counts {
        let factor = |kind| if kind == Kind::Set || self.numbers_elements() { length } else { 1 };
        Counts(Kind::ALL.map(|kind| each[kind].saturating_mul(factor(kind))))
    }

    pub fn numbers_elements(self) -> bool {
        matches!(self.target, Target::Hlsl | Target::Metal)
    }
}

pub(crate) fn pushed_rules(uniform: Rules) -> Rules {
    if uniform == Rules::Std140 { Rules::Std430 } else { uniform }
}

/// Whether a type is one slot of plain data.
pub(crate) fn is_plain(types: &Types, ty: TypeId) -> bool {
    let is_block = |ty: &Type| matches!(ty, Type::Struct(record) if record.role != StructRole::Plain);
    types.is_plain_data(ty) && types.find_part(ty, &is_block).is_none()
}

/// Whether a type has any bytes outside its buffers and blocks.
pub(crate) fn has_data(types: &Types, ty: TypeId) -> bool {
    match &types[ty] {
        _ if is_plain(types, ty) => Layout::new(ty, Rules::C, MatrixOrder::RowMajor).extent(types).size > 0,
        &Type::Array(element, length) => length > 0 && has_data(types, element),
        Type::Struct(record) if record.role == StructRole::Plain => {
            record.fields.iter().any(|field| has_data(types, field.ty))
        }
        _ => false,
    }
}

/// What is left of a type without its buffers and blocks, unless that takes no bytes.
pub(crate) fn data_type(types: &mut Types, ty: TypeId) -> Option<TypeId> {
    match types[ty].clone() {
        _ if !has_data(types, ty) => None,
        _ if is_plain(types, ty) => Some(ty),
        Type::Array(element, length) => {
            data_type(types, element).map(|element| types.intern(Type::Array(element, length)))
        }
        Type::Struct(record) => data_struct(types, &record.name, record.fields.clone()),
        _ => None,
    }
}

/// A struct of the data of those `fields` that have any.
pub(crate) fn data_struct(types: &mut Types, name: &str, fields: Vec<Field>) -> Option<TypeId> {
    let fields: Vec<_> = fields
        .into_iter()
        .filter_map(|field| Some(Field { ty: data_type(types, field.ty)?, ..field }))
        .collect();
    let record =
        (!fields.is_empty()).then(|| StructType { name: name.into(), role: StructRole::Plain, fields })?;
    Some(types.intern(Type::Struct(Arc::new(record))))
}
