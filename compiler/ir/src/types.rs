//! Logical types. Where their bytes lie in memory is the business of [`crate::layout`].

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::layout::{MatrixOrder, Rules};
use crate::{Id, TextureType, define_id};

/// The type of one component.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, PartialOrd, Ord)]
pub enum Scalar {
    /// `bool`
    Bool,
    /// `int8_t`
    I8,
    /// `uint8_t`
    U8,
    /// `int16_t`
    I16,
    /// `uint16_t`
    U16,
    /// `int`
    I32,
    /// `uint`
    U32,
    /// `int64_t`
    I64,
    /// `uint64_t`, and a pointer.
    U64,
    /// `half`
    F16,
    /// `float`
    F32,
    /// `double`
    F64,
}

impl Scalar {
    /// Each stands at the position of its discriminant.
    pub const ALL: [Scalar; 12] = {
        use Scalar::*;
        [Bool, I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64]
    };

    /// Bytes in memory. A `bool` takes four.
    pub fn size(self) -> u32 {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::Bool | Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// [`Scalar::size`], in bits.
    pub fn bits(self) -> u32 {
        self.size() * 8
    }

    /// Whether it is `half`, `float` or `double`.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Signed or unsigned. `bool` is not one.
    pub fn is_integer(self) -> bool {
        !self.is_float() && self != Self::Bool
    }

    /// Whether this is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The unsigned integer of the same size.
    pub fn unsigned(self) -> Scalar {
        match self.size() {
            1 => Self::U8,
            2 => Self::U16,
            4 => Self::U32,
            _ => Self::U64,
        }
    }

    /// The name in the IR's text form, which is also Rust's.
    pub fn name(self) -> &'static str {
        ["bool", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32", "f64"][self as usize]
    }

    /// The inverse of [`Scalar::name`].
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|scalar| scalar.name() == name)
    }

    /// As the source spells it, such as `uint`.
    pub fn slang_name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::I8 => "int8_t",
            Self::U8 => "uint8_t",
            Self::I16 => "int16_t",
            Self::U16 => "uint16_t",
            Self::I32 => "int",
            Self::U32 => "uint",
            Self::I64 => "int64_t",
            Self::U64 => "uint64_t",
            Self::F16 => "half",
            Self::F32 => "float",
            Self::F64 => "double",
        }
    }
}

define_id!(
    /// Types are interned: equal types have equal ids.
    pub TypeId
);

impl TypeId {
    /// [`Type::Void`], in every table.
    pub const VOID: TypeId = TypeId(Scalar::ALL.len() as u32);
    /// `bool`, in every table.
    pub const BOOL: TypeId = TypeId::scalar(Scalar::Bool);
    /// `int`, in every table.
    pub const I32: TypeId = TypeId::scalar(Scalar::I32);
    /// `uint`, in every table.
    pub const U32: TypeId = TypeId::scalar(Scalar::U32);
    /// `float`, in every table.
    pub const F32: TypeId = TypeId::scalar(Scalar::F32);

    /// It needs no table, since every table starts with the scalars.
    pub const fn scalar(scalar: Scalar) -> TypeId {
        TypeId(scalar as u32)
    }

    /// The inverse of [`TypeId::scalar`].
    pub fn as_scalar(self) -> Option<Scalar> {
        Scalar::ALL.get(self.index()).copied()
    }

    /// The type with `lanes` components, from 1 to 4. One component is the scalar itself.
    pub const fn vector(scalar: Scalar, lanes: u32) -> TypeId {
        assert!(lanes >= 1 && lanes <= 4);
        match lanes {
            1 => TypeId::scalar(scalar),
            _ => TypeId(TypeId::VOID.0 + 1 + scalar as u32 * 3 + lanes - 2),
        }
    }
}

/// What a [`TypeId`] stands for.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Type {
    /// The result of a function that returns nothing. No value has this type.
    Void,
    /// One number or `bool`.
    Scalar(Scalar),
    /// Two to four components.
    Vector(Scalar, u32),
    /// Behaves as an array of `rows` vectors of `columns` components (scalars, for one column).
    /// It has no arithmetic; it differs from that array only in its layout.
    Matrix {
        /// The type of each component.
        scalar: Scalar,
        /// The 3 of `float3x4`.
        rows: u32,
        /// The 4 of `float3x4`.
        columns: u32,
    },
    /// The length may be zero.
    Array(TypeId, u32),
    /// Fields, which are reached by their positions.
    Struct(Arc<StructType>),
    /// A handle. Copies name the same memory, and the zero value names none.
    Buffer(BufferType),
    /// A handle, as a buffer is.
    Texture(TextureType),
    /// Says how a texture is sampled. The zero value is not set.
    Sampler {
        /// Whether it is a `SamplerComparisonState`.
        compares: bool,
    },
    /// A host-only handle.
    Device,
    /// A host-only handle to a growable row of items, which lives as long as any copy of the handle.
    /// The zero value names none. An object of a class is a list of one item. The places that name
    /// an item give its type, so an item can hold a handle to its own kind.
    List,
    /// Host-only immutable text. The zero value is empty.
    String,
}

/// Two structs are one type if their names, roles and fields are equal.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct StructType {
    /// As the user would write it, such as `Tile<int, 8>`. It need not be unique.
    pub name: String,
    /// Whether it is a block of shader parameters.
    pub role: StructRole,
    /// There may be none.
    pub fields: Vec<Field>,
}

/// The blocks have one field and behave as plain structs. They matter to bindings and layout.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum StructRole {
    /// An ordinary struct.
    Plain,
    /// A `ConstantBuffer<T>`, whose `T` lies by these rules.
    ConstantBuffer(Rules),
    /// A `ParameterBlock<T>`, whose plain data lies by these rules.
    ParameterBlock(Rules),
}

/// A member of a [`StructType`].
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Field {
    /// For people and printed code. Instructions name a field by its position.
    pub name: String,
    /// The type of what it holds.
    pub ty: TypeId,
    /// Overrides the module's order for the matrices in this field.
    pub matrix_order: Option<MatrixOrder>,
    /// Where the user put it, by `[vk::offset]` or `packoffset`. Only shaders for a graphics API have these.
    pub offset: Option<u32>,
}

impl Field {
    /// A field that leaves its layout to the rules.
    pub fn new(name: impl Into<String>, ty: TypeId) -> Self {
        Self { name: name.into(), ty, matrix_order: None, offset: None }
    }
}

/// All that a buffer's type says. Its length is not known until it is bound.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct BufferType {
    /// Plain data: see [`Types::is_plain_data`].
    pub element: TypeId,
    /// Whether its elements may be written.
    pub access: Access,
    /// How the elements lie in memory.
    pub rules: Rules,
    /// It was declared as a `ByteAddressBuffer`, which matters to reflection alone.
    pub is_raw: bool,
}

/// What a shader may do with a buffer.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Access {
    /// As with a `StructuredBuffer`.
    Read,
    /// As with an `RWStructuredBuffer`.
    ReadWrite,
}

/// The table of types. Scalars and vectors have the same ids in every table.
#[derive(Clone, Debug)]
pub struct Types(IndexSet<Type, FxBuildHasher>);

impl Default for Types {
    fn default() -> Self {
        let scalars = Scalar::ALL.map(Type::Scalar);
        let vectors = Scalar::ALL.iter().flat_map(|&s| (2..=4).map(move |n| Type::Vector(s, n)));
        Self(scalars.into_iter().chain([Type::Void]).chain(vectors).collect())
    }
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.0[id.index()]
    }
}

impl Types {
    /// The id of a type, which is added if it is new.
    pub fn intern(&mut self, ty: Type) -> TypeId {
        TypeId::from_index(self.0.insert_full(ty).0)
    }

    /// The id of a type that is already in the table.
    pub fn find(&self, ty: &Type) -> Option<TypeId> {
        self.0.get_index_of(ty).map(TypeId::from_index)
    }

    /// Every type, each after the types that it is made of.
    pub fn iter(&self) -> impl Iterator<Item = (TypeId, &Type)> {
        self.0.iter().enumerate().map(|(index, ty)| (TypeId::from_index(index), ty))
    }

    /// The component type and count of a scalar or vector.
    pub fn lanes(&self, id: TypeId) -> Option<(Scalar, u32)> {
        match self[id] {
            Type::Scalar(scalar) => Some((scalar, 1)),
            Type::Vector(scalar, lanes) => Some((scalar, lanes)),
            _ => None,
        }
    }

    /// How many members a vector, matrix, array or struct has.
    pub fn member_count(&self, id: TypeId) -> Option<u32> {
        match &self[id] {
            Type::Vector(_, count) | Type::Array(_, count) | Type::Matrix { rows: count, .. } => Some(*count),
            Type::Struct(record) => Some(record.fields.len() as u32),
            _ => None,
        }
    }

    /// What indexing a vector, matrix, array or buffer gives.
    pub fn element(&self, id: TypeId) -> Option<TypeId> {
        match self[id] {
            Type::Vector(scalar, _) => Some(TypeId::scalar(scalar)),
            Type::Matrix { scalar, columns, .. } => Some(TypeId::vector(scalar, columns)),
            Type::Array(element, _) | Type::Buffer(BufferType { element, .. }) => Some(element),
            _ => None,
        }
    }

    /// The type of a field, or else of an element.
    ///
    /// # Panics
    /// If the type has neither.
    pub fn member(&self, id: TypeId, index: u32) -> TypeId {
        match &self[id] {
            Type::Struct(record) => record.fields[index as usize].ty,
            _ => self.element(id).expect("the type has members"),
        }
    }

    /// The first type that passes `test`, among `id` and what it holds by value.
    pub fn find_part(&self, id: TypeId, test: &impl Fn(&Type) -> bool) -> Option<TypeId> {
        match &self[id] {
            ty if test(ty) => Some(id),
            Type::Array(element, _) => self.find_part(*element, test),
            Type::Struct(record) => record.fields.iter().find_map(|field| self.find_part(field.ty, test)),
            _ => None,
        }
    }

    /// Whether the type holds no handle, so that its bytes are all there is to it.
    pub fn is_plain_data(&self, id: TypeId) -> bool {
        let is_handle = |ty: &Type| {
            matches!(
                ty,
                Type::Buffer(_)
                    | Type::Texture(_)
                    | Type::Sampler { .. }
                    | Type::Device
                    | Type::String
                    | Type::List
            )
        };
        self.find_part(id, &is_handle).is_none()
    }

    /// The type as Slang spells it, for messages.
    pub fn display(&self, id: TypeId) -> String {
        match &self[id] {
            Type::Void => "void".into(),
            Type::Scalar(scalar) => scalar.slang_name().into(),
            Type::Vector(scalar, lanes) => format!("{}{lanes}", scalar.slang_name()),
            Type::Matrix { scalar, rows, columns } => format!("{}{rows}x{columns}", scalar.slang_name()),
            Type::Array(element, length) => format!("{}[{length}]", self.display(*element)),
            Type::Struct(record) => record.name.clone(),
            Type::Buffer(buffer) => {
                let prefix = if buffer.access == Access::ReadWrite { "RW" } else { "" };
                format!("{prefix}StructuredBuffer<{}>", self.display(buffer.element))
            }
            Type::Texture(texture) => texture.display(self),
            Type::Sampler { compares: false } => "SamplerState".into(),
            Type::Sampler { compares: true } => "SamplerComparisonState".into(),
            Type::Device => "Device".into(),
            Type::String => "String".into(),
            Type::List => "class or List".into(),
        }
    }
}
