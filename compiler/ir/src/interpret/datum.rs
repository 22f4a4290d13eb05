//! Values at run time, and their bytes.

use std::any::Any;
use std::rc::Rc;

use smallvec::SmallVec;

use super::Outcome;
use crate::layout::Layout;
use crate::{Constant, Literal, Type, TypeId, Types};

/// Copies are cheap: the members of an aggregate are shared until one is written.
#[derive(Debug)]
pub(super) enum Datum {
    Scalar(Literal),
    Aggregate(Rc<[Datum]>),
    Text(Rc<str>),
    /// A buffer or device, in the form that the [`super::memory::World`] chose.
    Handle(Rc<dyn Any>),
    /// A handle that names nothing, or a value that is not computed yet.
    Nothing,
}

impl Clone for Datum {
    #[inline]
    fn clone(&self) -> Self {
        match self {
            Self::Scalar(literal) => Self::Scalar(*literal),
            Self::Aggregate(members) => Self::Aggregate(members.clone()),
            Self::Text(text) => Self::Text(text.clone()),
            Self::Handle(handle) => Self::Handle(handle.clone()),
            Self::Nothing => Self::Nothing,
        }
    }

    #[inline(always)]
    fn clone_from(&mut self, source: &Self) {
        match source {
            Self::Scalar(literal) => self.set_scalar(*literal),
            _ => *self = source.clone(),
        }
    }
}

impl Datum {
    #[inline(always)]
    pub fn set_scalar(&mut self, literal: Literal) {
        match self {
            Self::Scalar(own) => *own = literal,
            _ => *self = Self::Scalar(literal),
        }
    }

    /// It keeps the memory of the vector that it was, if nothing shares that.
    pub fn set_vector(&mut self, components: &[Literal]) {
        match if let Self::Aggregate(members) = self { Rc::get_mut(members) } else { None } {
            Some(members) => members.iter_mut().zip(components).for_each(|(own, &new)| own.set_scalar(new)),
            None => *self = Self::aggregate(components.iter().copied().map(Self::Scalar)),
        }
    }

    pub fn aggregate(members: impl IntoIterator<Item = Datum>) -> Self {
        Self::Aggregate(members.into_iter().collect())
    }

    pub fn u32(value: u32) -> Self {
        Self::Scalar(Literal::u32(value))
    }

    /// A vector, or the scalar itself if there is one.
    pub fn vector(components: impl IntoIterator<Item = Literal>) -> Self {
        match &components.into_iter().collect::<SmallVec<[_; 4]>>()[..] {
            [only] => Self::Scalar(*only),
            all => Self::aggregate(all.iter().copied().map(Self::Scalar)),
        }
    }

    pub fn zero(types: &Types, ty: TypeId) -> Self {
        match &types[ty] {
            Type::Scalar(scalar) => Self::Scalar(Literal::zero(*scalar)),
            Type::String => Self::Text("".into()),
            Type::Struct(record) => {
                Self::aggregate(record.fields.iter().map(|field| Self::zero(types, field.ty)))
            }
            _ => types.member_count(ty).map_or(Self::Nothing, |count| {
                Self::aggregate(std::iter::repeat_n(Self::zero(types, types.member(ty, 0)), count as usize))
            }),
        }
    }

    pub fn from_constant(types: &Types, ty: TypeId, constant: &Constant) -> Self {
        match constant {
            Constant::Zero => Self::zero(types, ty),
            Constant::Scalar(literal) => Self::Scalar(*literal),
            Constant::Aggregate(members) => Self::aggregate(
                members
                    .iter()
                    .zip(0..)
                    .map(|(member, index)| Self::from_constant(types, types.member(ty, index), member)),
            ),
        }
    }

    pub fn to_constant(&self) -> Option<Constant> {
        match self {
            Self::Scalar(literal) => Some(Constant::Scalar(*literal)),
            Self::Aggregate(members) => {
                members.iter().map(Self::to_constant).collect::<Option<_>>().map(Constant::Aggregate)
            }
            Self::Nothing => Some(Constant::Zero),
            Self::Text(_) | Self::Handle(_) => None,
        }
    }

    pub fn scalar(&self) -> Literal {
        self.component(0)
    }

    pub fn as_u32(&self) -> u32 {
        self.scalar().bits() as u32
    }

    /// A component of a vector, or a scalar itself.
    #[inline(always)]
    pub fn component(&self, lane: usize) -> Literal {
        match self.members().get(lane).unwrap_or(self) {
            Self::Scalar(literal) => *literal,
            _ => unreachable!("the value was verified to be a scalar or vector"),
        }
    }

    /// The components of a vector, or a scalar alone.
    pub fn components(&self) -> impl Iterator<Item = Literal> {
        (0..self.members().len().max(1)).map(|lane| self.component(lane))
    }

    pub fn members(&self) -> &[Datum] {
        if let Self::Aggregate(members) = self { members } else { &[] }
    }

    pub fn members_mut(&mut self) -> &mut [Datum] {
        if let Self::Aggregate(members) = self { Rc::make_mut(members) } else { &mut [] }
    }

    pub fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }

    pub fn handle<T: 'static>(&self, kind: &str) -> Outcome<&T> {
        let handle = if let Self::Handle(handle) = self { handle.downcast_ref() } else { None };
        handle.ok_or_else(|| format!("the {kind} is not set"))
    }

    /// Whether both are one handle, or both name nothing.
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Handle(own), Self::Handle(other)) => Rc::ptr_eq(own, other),
            pair => matches!(pair, (Self::Nothing, Self::Nothing)),
        }
    }

    pub fn at(&self, path: &[u32]) -> &Datum {
        path.iter().fold(self, |datum, &index| &datum.members()[index as usize])
    }

    pub fn at_mut(&mut self, path: &[u32]) -> &mut Datum {
        path.iter().fold(self, |datum, &index| &mut datum.members_mut()[index as usize])
    }

    /// Reads plain data at `offset`. `read` fills its slice from an offset.
    pub fn decode(
        types: &Types,
        layout: Layout,
        offset: usize,
        read: &mut impl FnMut(usize, &mut [u8]) -> Outcome,
    ) -> Outcome<Self> {
        if let Type::Scalar(scalar) = types[layout.ty] {
            let mut bytes = [0; 8];
            read(offset, &mut bytes[..scalar.size() as usize])?;
            return Ok(Self::Scalar(Literal::from_bits(scalar, u64::from_le_bytes(bytes))));
        }
        let members = (0..types.member_count(layout.ty).unwrap_or(0)).map(|index| {
            let (start, member) = layout.member(types, index);
            Self::decode(types, member, offset + start as usize, read)
        });
        members.collect::<Outcome<Vec<_>>>().map(Self::aggregate)
    }

    /// Writes plain data at `offset`, and leaves padding alone.
    pub fn encode(
        &self,
        types: &Types,
        layout: Layout,
        offset: usize,
        write: &mut impl FnMut(usize, &[u8]) -> Outcome,
    ) -> Outcome {
        if let Self::Scalar(literal) = self {
            return write(offset, &literal.bits().to_le_bytes()[..literal.scalar().size() as usize]);
        }
        self.members().iter().zip(0..).try_for_each(|(datum, index)| {
            let (start, member) = layout.member(types, index);
            datum.encode(types, member, offset + start as usize, write)
        })
    }

    pub fn decode_from(types: &Types, layout: Layout, bytes: &[u8]) -> Outcome<Self> {
        Self::decode(types, layout, 0, &mut |offset, into| {
            into.copy_from_slice(&bytes[offset..][..into.len()]);
            Ok(())
        })
    }

    pub fn bytes(&self, types: &Types, layout: Layout) -> Outcome<Vec<u8>> {
        let mut bytes = vec![0; layout.extent(types).size as usize];
        self.encode_into(types, layout, &mut bytes).map(|()| bytes)
    }

    pub fn encode_into(&self, types: &Types, layout: Layout, into: &mut [u8]) -> Outcome {
        self.encode(types, layout, 0, &mut |offset, bytes| {
            into[offset..][..bytes.len()].copy_from_slice(bytes);
            Ok(())
        })
    }
}
