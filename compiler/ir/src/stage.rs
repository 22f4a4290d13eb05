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
    /// What the entry point returns, if anything.
    pub result: Option<Declared>,
    /// For each axis of the group, the id of the specialization constant that may replace its size.
    pub group_size_ids: [Option<u32>; 3],
    /// `[earlydepthstencil]`
    pub early_tests: bool,
}

/// A parameter of an entry point, as the user wrote it.
#[derive(Clone, PartialEq, Debug)]
pub enum EntryParameter {
    /// The next parameter of the kernel's function.
    Uniform(Option<Binding>),
    /// One that the pipeline gives or takes, for each thread.
    Varying(Declared),
}

/// A varying parameter, result or field, before it is cut into [`Varying`]s.
#[derive(Clone, PartialEq, Debug)]
pub struct Declared {
    /// As it is declared.
    pub name: String,
    /// It may be a struct or an array.
    pub ty: TypeId,
    /// What follows its `:`, if anything does.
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
    /// 0 if the name ends in no number.
    pub index: u32,
}

/// One input or output of a stage.
#[derive(Clone, PartialEq, Debug)]
pub struct Varying {
    /// For people and printed code. Stages are matched by `port`.
    pub name: String,
    /// Of its declaration.
    pub span: Span,
    /// At a location it is a scalar or vector of 16 bits or more, and no `bool`. A [`BuiltIn`] has its own.
    pub ty: TypeId,
    /// Where the pipeline has it.
    pub port: Port,
    /// The one that it has in the source, if any.
    pub semantic: Option<Semantic>,
    /// How it varies across a primitive.
    pub interpolation: Interpolation,
    /// Where in the pixel it is taken.
    pub sampling: Sampling,
}

/// What connects a [`Varying`] to the pipeline.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Port {
    /// A value that the pipeline itself makes or uses.
    BuiltIn(BuiltIn),
    /// `index` tells the two sources of a blend apart.
    Location {
        /// The number of the vertex attribute, varying or render target.
        location: u32,
        /// Its `[vk::index]`.
        index: Option<u32>,
    },
}

/// How a fragment's input comes from the outputs of its vertices.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Interpolation {
    /// Linearly in the scene.
    #[default]
    Perspective,
    /// Linearly on the screen: `noperspective`.
    Linear,
    /// One vertex's value is taken: `nointerpolation`.
    Flat,
}

/// The point of a pixel at which an input is interpolated.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Sampling {
    /// Its middle, even if the primitive does not cover that.
    #[default]
    Center,
    /// A point that the primitive covers.
    Centroid,
    /// Each sample's own, so the shader runs once for each.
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
    /// The vertex's number, with the draw's base vertex added.
    VertexIndex,
    /// The instance's number, with the draw's first instance added.
    InstanceIndex,
    /// The draw's base vertex.
    BaseVertex,
    /// The draw's first instance.
    BaseInstance,
    /// Which draw of a multi-draw call this is.
    DrawIndex,
    /// Which GPU of a device group runs the shader.
    DeviceIndex,
    /// Which view of a multiview pass is drawn.
    ViewIndex,
    /// The primitive's number in its draw.
    PrimitiveId,
    /// The layer of the render target.
    Layer,
    /// Which viewport the primitive goes to.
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
    /// Which sample of its pixel the fragment is.
    SampleIndex,
    /// `f32x2`
    SamplePosition,
    /// One bit for each sample that is covered.
    SampleMask,
    /// `bool`
    FullyCovered,
    /// `f32x3`
    Barycentrics,
    /// How many pixels one fragment covers, as the API's flags.
    ShadingRate,
    /// `u32x2`
    FragmentSize,
    /// The most times that the shader may run for one fragment.
    FragmentInvocations,
    /// `f32`
    Depth,
    /// `f32`: a depth that is promised to be no less than the fragment's own.
    DepthAtLeast,
    /// `f32`: the same, no greater.
    DepthAtMost,
    /// What the stencil test compares with, for this fragment.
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
    /// As `Dx`, but from one row to the next.
    Dy,
    /// `Dx`, which may be the same for a whole 2 by 2 quad.
    DxCoarse,
    /// `Dy`, which may be the same for a whole 2 by 2 quad.
    DyCoarse,
    /// `Dx`, from the fragment's own row of its quad.
    DxFine,
    /// `Dy`, from the fragment's own column of its quad.
    DyFine,
}
