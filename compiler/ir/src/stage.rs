//! How an entry point meets the pipeline around it.

use std::ops::Range;

use slang_diagnostics::Span;

use crate::{Binding, TypeId};

/// What an entry point declares, beyond the uniform arguments that its function takes.
#[derive(Clone, PartialEq, Default, Debug)]
pub struct Signature {
    /// A vertex or fragment kernel reads these as globals of [`crate::Space::Input`].
    pub inputs: Vec<Varying>,
    /// It writes each of these, as a global of [`crate::Space::Output`], before it returns.
    pub outputs: Vec<Varying>,
    /// As the user wrote them.
    pub parameters: Vec<EntryParameter>,
    pub result: Option<Declared>,
    /// For each axis of the group, the id of the specialization constant that may replace its size.
    pub group_size_ids: [Option<u32>; 3],
    /// `[earlydepthstencil]`
    pub early_tests: bool,
}

#[derive(Clone, PartialEq, Debug)]
pub enum EntryParameter {
    /// The next parameter of the kernel's function.
    Uniform(Option<Binding>),
    Varying(Declared),
}

/// A varying parameter, result or field, before it is cut into [`Varying`]s.
#[derive(Clone, PartialEq, Debug)]
pub struct Declared {
    pub name: String,
    pub ty: TypeId,
    pub semantic: Option<Semantic>,
    /// The locations that it takes as an input and as an output.
    pub locations: [Range<u32>; 2],
    /// Its `[vk::index]`, or 0.
    pub index: u32,
    /// The fields of a struct, or the first element of an array.
    pub members: Vec<Declared>,
}

/// `TEXCOORD3` is `TEXCOORD` and 3.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Semantic {
    /// In upper case.
    pub name: String,
    pub index: u32,
}

/// One input or output of a stage.
#[derive(Clone, PartialEq, Debug)]
pub struct Varying {
    pub name: String,
    pub span: Span,
    /// At a location it is a scalar or vector of 16 bits or more, and no `bool`. A [`BuiltIn`] has its own.
    pub ty: TypeId,
    pub port: Port,
    pub semantic: Option<Semantic>,
    pub interpolation: Interpolation,
    pub sampling: Sampling,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Port {
    BuiltIn(BuiltIn),
    /// `index` tells the two sources of a blend apart.
    Location {
        location: u32,
        index: Option<u32>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Interpolation {
    #[default]
    Perspective,
    Linear,
    Flat,
}

#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Sampling {
    #[default]
    Center,
    Centroid,
    Sample,
}

/// Each is a `u32` unless it says otherwise.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum BuiltIn {
    /// `f32x4`
    Position,
    /// Counts from the draw's base vertex where the API can tell that, and else is `VertexIndex`.
    VertexId,
    /// The same for instances.
    InstanceId,
    VertexIndex,
    InstanceIndex,
    BaseVertex,
    BaseInstance,
    DrawIndex,
    DeviceIndex,
    ViewIndex,
    PrimitiveId,
    Layer,
    Viewport,
    /// `f32`
    PointSize,
    /// `f32x2`
    PointCoord,
    /// An array of `f32`.
    ClipDistances,
    /// An array of `f32`.
    CullDistances,
    /// `bool`
    FrontFacing,
    SampleIndex,
    /// `f32x2`
    SamplePosition,
    SampleMask,
    /// `bool`
    FullyCovered,
    /// `f32x3`
    Barycentrics,
    ShadingRate,
    /// `u32x2`
    FragmentSize,
    FragmentInvocations,
    /// `f32`
    Depth,
    /// `f32`: a depth that is promised to be no less than the fragment's own.
    DepthAtLeast,
    /// `f32`: the same, no greater.
    DepthAtMost,
    StencilReference,
}

/// What only a fragment kernel can do.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum FragmentOp {
    /// The fragment writes nothing from here on. It is no exit: a target may let the thread run
    /// on, to serve its neighbours' derivatives.
    Discard,
    /// These take and give `f32` components: the change from one pixel to the next.
    Dx,
    Dy,
    DxCoarse,
    DyCoarse,
    DxFine,
    DyFine,
}
