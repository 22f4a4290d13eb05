//! The types of textures and samplers.
//!
//! A texture has two faces. A graphics API sees an image, which each [`crate::TextureOp`] reaches. Our runtime
//! keeps it as a buffer of words, which [`crate::TextureOp::Cast`] gives and the library decodes.

use crate::layout::Rules;
use crate::{Access, BufferType, Scalar, Type, TypeId, Types};

/// How the texels of a texture are addressed.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum TextureShape {
    /// A row.
    D1,
    /// A picture.
    D2,
    /// A volume.
    D3,
    /// Six square faces, sampled by a direction.
    Cube,
    /// A typed buffer: one row, which cannot be sampled.
    Buffer,
}

/// What a shader may do with a texture.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum TextureAccess {
    /// As with a `Texture2D`. Only these can be sampled.
    Read,
    /// As with an `RWTexture2D`.
    ReadWrite,
    /// As with a `WTexture2D`.
    Write,
}

/// All that a texture's type says. Its size and format are not known until it is bound.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct TextureType {
    /// What the user reads and writes. Operations have four components of [`TextureType::channel`].
    pub scalar: Scalar,
    /// The number of components that the user reads and writes, from 1 to 4.
    pub lanes: u32,
    /// Which axes it has.
    pub shape: TextureShape,
    /// Whether it is read, written or both.
    pub access: TextureAccess,
    /// It has layers, which one more coordinate chooses from.
    pub arrayed: bool,
    /// Each texel has several samples.
    pub multisampled: bool,
    /// It holds depths, which a sampler may compare with.
    pub depth: bool,
    /// The first field of a struct whose second is its sampler. Vulkan binds the two as one.
    pub combined: bool,
}

impl TextureType {
    /// A texture as our runtime keeps it.
    pub const WORDS: BufferType =
        BufferType { element: TypeId::U32, access: Access::ReadWrite, rules: Rules::C, is_raw: false };

    /// The component type that operations on it take and give.
    pub fn channel(self) -> Scalar {
        self.scalar.channel()
    }

    /// The components of a coordinate, without the layer.
    pub fn dimensions(self) -> u32 {
        match self.shape {
            TextureShape::D1 | TextureShape::Buffer => 1,
            TextureShape::D2 => 2,
            TextureShape::D3 | TextureShape::Cube => 3,
        }
    }

    /// The components of its size, without the layers.
    pub fn sides(self) -> u32 {
        self.dimensions() - u32::from(self.shape == TextureShape::Cube)
    }

    /// Whether it can have mip levels.
    pub fn has_levels(self) -> bool {
        self.access == TextureAccess::Read && !self.multisampled && self.shape != TextureShape::Buffer
    }

    pub(crate) fn display(self, types: &Types) -> String {
        let when = |is_set, word| if is_set { word } else { "" };
        [
            ["", "RW", "W"][self.access as usize],
            when(self.depth, "Depth"),
            ["Texture1D", "Texture2D", "Texture3D", "TextureCube", "Buffer"][self.shape as usize],
            when(self.multisampled, "MS"),
            when(self.arrayed, "Array"),
            &format!("<{}>", types.display(TypeId::vector(self.scalar, self.lanes))),
        ]
        .concat()
    }
}

impl Scalar {
    /// The type in which a texture's operations hold this one.
    pub fn channel(self) -> Scalar {
        match self {
            _ if self.is_float() => Scalar::F32,
            _ if self.is_signed() => Scalar::I32,
            _ => Scalar::U32,
        }
    }
}

impl Types {
    /// The element of an array of textures or samplers without a length, which is a struct of its first.
    pub fn unsized_element(&self, id: TypeId) -> Option<TypeId> {
        let Type::Struct(record) = &self[id] else { return None };
        record.fields.first().filter(|_| record.name.ends_with("[]")).map(|first| first.ty)
    }

    /// Whether a type is the library's `SubpassInput`, or its form with several samples.
    pub fn is_subpass_input(&self, id: TypeId) -> bool {
        let is_attachment =
            |field: &crate::Field| field.name == "attachment" && matches!(self[field.ty], Type::Texture(_));
        matches!(&self[id], Type::Struct(record) if record.name.starts_with("SubpassInput") && record.fields.iter().any(is_attachment))
    }

    /// The texture of a combined texture and sampler, such as a `Sampler2D`.
    pub fn combined_texture(&self, id: TypeId) -> Option<TextureType> {
        let Type::Struct(record) = &self[id] else { return None };
        match self[record.fields.first()?.ty] {
            Type::Texture(texture) if texture.combined => Some(texture),
            _ => None,
        }
    }
}
