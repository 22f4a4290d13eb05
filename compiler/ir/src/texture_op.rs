//! The table of operations on textures, and the operands that each takes.

use smallvec::{SmallVec, smallvec};

use crate::{AtomicOp, Function, Scalar, TextureShape, TextureType, Type, TypeId, Types, ValueId};

/// How a sample finds its mip level.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Detail {
    /// From the neighbouring fragments, plus [`Role::Level`]. Other stages have derivatives of zero.
    Implicit,
    /// [`Role::Level`] gives it.
    Level,
    /// From [`Role::GradientX`] and [`Role::GradientY`].
    Gradient,
}

/// A way to read a texture. It gives four channels, except that `Compare` gives one `f32`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Lookup {
    /// One texel, by its position and without a sampler.
    Load,
    /// Filtered, at a coordinate.
    Sample(Detail),
    /// The filtered results of comparing depths with [`Role::Reference`].
    Compare(Detail),
    /// One channel of each of the four texels around a coordinate.
    Gather,
    /// The results of comparing each of those four with [`Role::Reference`].
    GatherCompare,
}

/// Those after `HasWords` are only for targets that have samplers, and take [`TextureOp::roles`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum TextureOp {
    /// The same thing as another type: a texture as [`TextureType::WORDS`] or with another access, or
    /// a sampler as a `u32`. Host code may also make a sampler of a `u32`.
    Cast,
    /// `(handle, u32)`: an element of the array without a length whose first is the handle. Only for Vulkan.
    Element,
    /// `() -> bool`: whether our runtime binds the kernel, so that `Cast` is allowed.
    HasWords,
    /// The sides, and then the layers, as `u32`s.
    Size,
    /// The number of mip levels, or of samples if it is multisampled.
    Count,
    /// Gives what the lookup finds.
    Read(Lookup),
    /// Whether the texels that a lookup would read have memory.
    IsResident(Lookup),
    /// An `f32x2`: the level that `Detail::Implicit` reads, and the same before it is clamped.
    LevelOfDetail,
    /// Writes [`Role::Value`] to one texel.
    Store,
    /// Updates a texel of one channel, in relaxed order, and gives the old value.
    /// A compare-exchange takes [`Role::Expected`].
    Atomic(AtomicOp<()>),
}

/// What an operand is for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    /// The handle, which is always the first operand.
    Texture,
    /// How the texture is filtered and addressed.
    Sampler,
    /// `i32`s that name a texel, and then its layer.
    Position,
    /// An `i32`: the mip level, or the sample of a multisampled texture.
    Index,
    /// `f32`s, and then the layer.
    Coordinate,
    /// An `f32`: the mip level, or the bias of an implicit one.
    Level,
    /// The change of the coordinate from one pixel to the next.
    GradientX,
    /// The change of the coordinate from one row of pixels to the next.
    GradientY,
    /// The finest level that may be read. A literal zero asks for nothing.
    MinLevel,
    /// What a depth is compared with.
    Reference,
    /// The `i32` literal that says which channel is gathered.
    Channel,
    /// An `i32`: the texels to move along one axis.
    Offset(u32),
    /// What a compare-exchange must find.
    Expected,
    /// What is stored, or combined with the texel.
    Value,
}

impl Lookup {
    const NAMES: [(Lookup, &str); 9] = [
        (Self::Load, "load"),
        (Self::Sample(Detail::Implicit), "sample"),
        (Self::Sample(Detail::Level), "sample_level"),
        (Self::Sample(Detail::Gradient), "sample_gradient"),
        (Self::Compare(Detail::Implicit), "compare"),
        (Self::Compare(Detail::Level), "compare_level"),
        (Self::Compare(Detail::Gradient), "compare_gradient"),
        (Self::Gather, "gather"),
        (Self::GatherCompare, "gather_compare"),
    ];

    /// How it finds its mip level. Loads and gathers have no such choice.
    pub fn detail(self) -> Option<Detail> {
        if let Self::Sample(detail) | Self::Compare(detail) = self { Some(detail) } else { None }
    }

    /// Whether it takes a [`Role::Reference`].
    pub fn compares(self) -> bool {
        matches!(self, Self::Compare(_) | Self::GatherCompare)
    }

    fn roles(self, texture: TextureType) -> Roles {
        if self == Self::Load {
            let index = (texture.multisampled || texture.has_levels()).then_some(Role::Index);
            return [Role::Position].into_iter().chain(index).collect();
        }
        let mut roles: Roles = smallvec![Role::Sampler, Role::Coordinate];
        roles.extend_from_slice(match self.detail() {
            Some(Detail::Implicit) => &[Role::Level, Role::MinLevel],
            Some(Detail::Level) => &[Role::Level],
            Some(Detail::Gradient) => &[Role::GradientX, Role::GradientY, Role::MinLevel],
            None if self == Self::Gather => &[Role::Channel],
            None => &[],
        });
        roles.extend(self.compares().then_some(Role::Reference));
        roles.extend(
            (0..texture.dimensions()).filter(|_| texture.shape != TextureShape::Cube).map(Role::Offset),
        );
        roles
    }
}

pub type Roles = SmallVec<[Role; 12]>;

impl TextureOp {
    const NAMES: [(TextureOp, &str); 7] = [
        (Self::Cast, "cast"),
        (Self::Element, "element"),
        (Self::HasWords, "has_words"),
        (Self::Size, "size"),
        (Self::Count, "count"),
        (Self::LevelOfDetail, "level_of_detail"),
        (Self::Store, "store"),
    ];

    /// Each operation, with its name in the text form and the library.
    fn named() -> impl Iterator<Item = (Self, [&'static str; 2])> {
        let lookups = Lookup::NAMES.into_iter().flat_map(|(lookup, name)| {
            [(Self::Read(lookup), ["", name]), (Self::IsResident(lookup), ["resident_", name])]
        });
        let atomics = AtomicOp::ALL.map(|op| (Self::Atomic(op), ["atomic_", op.name()]));
        Self::NAMES.into_iter().map(|(op, name)| (op, ["", name])).chain(atomics).chain(lookups)
    }

    /// As the IR's text spells it, and `[__intrinsic]` after `texture_`.
    pub fn name(self) -> String {
        Self::named().find(|row| row.0 == self).expect("every operation has a name").1.concat()
    }

    /// The inverse of [`TextureOp::name`].
    pub fn from_name(name: &str) -> Option<Self> {
        Self::named().find(|(_, [prefix, rest])| name.strip_prefix(prefix) == Some(rest)).map(|row| row.0)
    }

    /// The read that it makes or asks about, if any.
    pub fn lookup(self) -> Option<Lookup> {
        if let Self::Read(lookup) | Self::IsResident(lookup) = self { Some(lookup) } else { None }
    }

    /// Whether it is only for targets that have samplers.
    pub fn needs_hardware(self) -> bool {
        !matches!(self, Self::Cast | Self::Element | Self::HasWords)
    }

    /// Whether it changes a texel.
    pub fn writes(self) -> bool {
        matches!(self, Self::Store | Self::Atomic(_))
    }

    /// Whether the result depends on the neighbouring fragments.
    pub fn takes_derivatives(self) -> bool {
        self == Self::LevelOfDetail || self.lookup().and_then(Lookup::detail) == Some(Detail::Implicit)
    }

    /// The operands, of which the first is the texture.
    pub fn roles(self, texture: TextureType) -> Roles {
        let mut roles: Roles = smallvec![Role::Texture];
        match self {
            Self::Cast | Self::Element | Self::HasWords | Self::Count => {}
            Self::Size => roles.extend(texture.has_levels().then_some(Role::Index)),
            Self::Read(lookup) | Self::IsResident(lookup) => roles.extend(lookup.roles(texture)),
            Self::LevelOfDetail => roles.extend([Role::Sampler, Role::Coordinate]),
            Self::Store | Self::Atomic(_) => {
                roles.extend(Lookup::Load.roles(texture));
                roles.extend(
                    matches!(self, Self::Atomic(AtomicOp::CompareExchange { .. })).then_some(Role::Expected),
                );
                roles.push(Role::Value);
            }
        }
        roles
    }

    /// `None` for a handle.
    pub fn operand_type(self, role: Role, texture: TextureType) -> Option<TypeId> {
        let (dimensions, layer) = (texture.dimensions(), u32::from(texture.arrayed));
        Some(match role {
            Role::Texture | Role::Sampler => return None,
            Role::Position => TypeId::vector(Scalar::I32, dimensions + layer),
            Role::Coordinate if self != Self::LevelOfDetail => {
                TypeId::vector(Scalar::F32, dimensions + layer)
            }
            Role::Coordinate | Role::GradientX | Role::GradientY => TypeId::vector(Scalar::F32, dimensions),
            Role::Index | Role::Channel | Role::Offset(_) => TypeId::I32,
            Role::Level | Role::MinLevel | Role::Reference => TypeId::F32,
            Role::Expected | Role::Value => {
                TypeId::vector(texture.channel(), if self == Self::Store { 4 } else { 1 })
            }
        })
    }

    /// Of an operation that needs hardware.
    pub fn result_type(self, texture: TextureType) -> TypeId {
        match self {
            Self::Cast | Self::Element | Self::Store => TypeId::VOID,
            Self::HasWords | Self::IsResident(_) => TypeId::BOOL,
            Self::Size => TypeId::vector(Scalar::U32, texture.sides() + u32::from(texture.arrayed)),
            Self::Count => TypeId::U32,
            Self::Read(Lookup::Compare(_)) => TypeId::F32,
            Self::Read(_) => TypeId::vector(texture.channel(), 4),
            Self::LevelOfDetail => TypeId::vector(Scalar::F32, 2),
            Self::Atomic(_) => TypeId::scalar(texture.channel()),
        }
    }
}

/// A verified operation that needs hardware, with its operands by their roles.
#[derive(Clone)]
pub struct TextureCall {
    /// What is done.
    pub op: TextureOp,
    /// The type of the first operand.
    pub texture: TextureType,
    /// In the order of [`TextureOp::roles`].
    pub operands: SmallVec<[(Role, ValueId); 12]>,
}

impl TextureCall {
    /// Pairs the operands of an [`crate::Op::Texture`] with their roles.
    pub fn new(types: &Types, function: &Function, op: TextureOp, operands: &[ValueId]) -> Self {
        let Type::Texture(texture) = types[function.type_of(operands[0])] else {
            unreachable!("the first operand is the texture")
        };
        Self { op, texture, operands: op.roles(texture).into_iter().zip(operands.iter().copied()).collect() }
    }

    /// The operand with this role, if the operation takes one.
    pub fn get(&self, role: Role) -> Option<ValueId> {
        self.operands.iter().find(|operand| operand.0 == role).map(|operand| operand.1)
    }

    /// The operand, unless it is a literal zero.
    pub fn nonzero(&self, function: &Function, role: Role) -> Option<ValueId> {
        self.get(role).filter(|&value| function.literal(value).is_none_or(|known| known.bits() != 0))
    }

    /// One operand for each axis, unless nothing moves.
    pub fn offset(&self, function: &Function) -> Option<SmallVec<[ValueId; 3]>> {
        let axes = (0..3).map(Role::Offset);
        let moves = axes.clone().any(|axis| self.nonzero(function, axis).is_some());
        moves.then(|| axes.filter_map(|axis| self.get(axis)).collect())
    }
}

impl std::ops::Index<Role> for TextureCall {
    type Output = ValueId;

    fn index(&self, role: Role) -> &ValueId {
        &self.operands.iter().find(|operand| operand.0 == role).expect("the operation has this operand").1
    }
}
