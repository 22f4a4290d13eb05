//! A whole program, or what a partition keeps of one.

use slang_diagnostics::Span;

use crate::layout::{Defaults, Layout, Rules};
use crate::{
    Access, Arena, Boundary, Constant, Function, Place, Root, Signature, StatedFormat, Step, TargetSet, Type,
    TypeId, Types, define_id,
};

define_id!(
    /// One of [`Module::functions`].
    pub FuncId
);
define_id!(
    /// One of [`Module::globals`].
    pub GlobalId
);
define_id!(
    /// One of [`Module::kernels`] or, in a host partition, of its declarations.
    pub KernelId
);

/// Owns everything that ids name. Its roots are its kernels and exports.
#[derive(Clone, Default, Debug)]
pub struct Module {
    /// Equal types have equal ids.
    pub types: Types,
    /// Those of host code and of kernels alike.
    pub functions: Arena<FuncId, Function>,
    /// Shader parameters are in the order of their declaration.
    pub globals: Arena<GlobalId, Global>,
    /// The device roots.
    pub kernels: Arena<KernelId, Kernel>,
    /// The host roots.
    pub exports: Vec<Export>,
    /// For the buffers and matrices that state no layout of their own.
    pub layout: Defaults,
    /// How to build the interface-typed values that buffers and parameters take.
    pub dynamic_types: Vec<DynamicType>,
    /// The `[format]`s of texture parameters.
    pub formats: Vec<StatedFormat>,
    /// The `[vk::input_attachment_index]` of global parameters, by their names.
    pub attachments: Vec<(String, u32)>,
    /// The program has a `NonUniformResourceIndex`, so any index of a descriptor may differ among threads.
    pub has_divergent_descriptors: bool,
    /// In SPIR-V, the user's functions without a body are imports.
    pub is_library: bool,
    /// What an application sees of the program.
    pub boundary: Boundary,
}

/// One type behind an interface. A value of the interface is a struct whose field `id` says which.
#[derive(Clone, PartialEq, Debug)]
pub struct DynamicType {
    /// The struct that stands for the interface.
    pub interface: TypeId,
    /// As Slang spells it.
    pub name: String,
    /// The type itself.
    pub ty: TypeId,
    /// What the field `id` holds for this type.
    pub id: u32,
    /// The field of the interface that holds the value. Unless that has the type `ty`, it is words
    /// with the value's bytes, under C's rules with row-major matrices.
    pub field: u32,
}

/// A constant, variable or shader parameter outside any function.
#[derive(Clone, PartialEq, Debug)]
pub struct Global {
    /// For people and printed code. Instructions name a global by its id.
    pub name: String,
    /// Of its declaration.
    pub span: Span,
    /// The type of what it holds.
    pub ty: TypeId,
    /// Who shares it, and who may write it.
    pub space: Space,
    /// What it holds before any code runs, in the spaces that start with a value.
    pub initial: Constant,
    /// A function without parameters that stores the value, where that takes run-time work.
    /// A partition calls these from its roots, so no back end sees one.
    pub initializer: Option<FuncId>,
}

impl Global {
    /// A global that starts as zero, and has no initializer.
    pub fn new(name: impl Into<String>, span: Span, ty: TypeId, space: Space) -> Self {
        Self { name: name.into(), span, ty, space, initial: Constant::Zero, initializer: None }
    }
}

/// Where a [`Global`] lives.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Space {
    /// Never written.
    Constant,
    /// A `static`: one for each thread, on the host too.
    Private,
    /// `groupshared`. It starts unspecified.
    Workgroup,
    /// A shader parameter. Kernels only read it. Host code has one for each thread, which it may
    /// write, and which each launch copies.
    Parameter(Option<Binding>),
    /// A scalar that the application may replace, by this id, when it makes a pipeline. In a
    /// partition for a target without those, it is a `Constant`.
    Specialization(u32),
    /// The stage input at this position of a [`Signature`]. Only that kernel's function reads it.
    Input(u32),
    /// The same for an output, which it only writes.
    Output(u32),
}

/// Where the user put a shader parameter.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Binding {
    /// The descriptor set, or the register space.
    pub set: u32,
    /// The number of the binding or register.
    pub index: u32,
    /// Which annotation said so.
    pub kind: BindingKind,
}

/// The annotation that a [`Binding`] comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum BindingKind {
    /// `[vk::binding]`
    Descriptor,
    /// `register`. A combined texture and sampler may have a second one.
    Register {
        /// The number of that second register.
        sampler: Option<u32>,
    },
    /// `[vk::push_constant]`, which has no set or index.
    PushConstant,
}

/// A root of device code.
#[derive(Clone, PartialEq, Debug)]
pub struct Kernel {
    /// Unique in the module, and an identifier.
    pub name: String,
    /// What people call it: for a launch, the entry point that it calls or else the function that
    /// it stands in. It need not be unique.
    pub title: String,
    /// Of the entry point or launch.
    pub span: Span,
    /// What it was in the source.
    pub kind: KernelKind,
    /// What each thread runs. It takes the uniform arguments by value and returns nothing, and
    /// nothing calls it. It does not check that the thread is inside the grid.
    pub function: FuncId,
    /// `None` if the program cannot tell, so the back end chooses.
    pub group_size: Option<[u32; 3]>,
    /// Where it may run, by `[require]`.
    pub targets: TargetSet,
    /// Its stage inputs and outputs, and what reflection needs.
    pub signature: Signature,
}

impl Kernel {
    /// The first parameter of a kernel that `__dispatch_kernel` launches: the `u32x3` size of its groups.
    /// The grid of such a launch counts groups. Only host code that Python calls has one.
    pub const GROUP_SIZE: &str = "__groupSize";
}

/// What a [`Kernel`] was made from.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum KernelKind {
    /// A compute entry point.
    Compute,
    /// The body of a `__GPU_FOREACH`.
    Launch,
    /// A `[CUDAKernel]` function.
    Cuda,
    /// A vertex entry point.
    Vertex,
    /// A fragment entry point.
    Fragment,
    /// A function that a SPIR-V library exports under the kernel's `title`. It keeps its parameters
    /// and result, and any stage may call it.
    Export,
}

impl KernelKind {
    /// Whether it is a stage of a render pipeline.
    pub fn is_graphics(self) -> bool {
        matches!(self, Self::Vertex | Self::Fragment)
    }

    /// Whether its code may run in a fragment shader, as a library's may.
    pub fn may_be_fragment(self) -> bool {
        matches!(self, Self::Fragment | Self::Export)
    }
}

/// A root of host code: a function that is called from outside.
#[derive(Clone, PartialEq, Debug)]
pub struct Export {
    /// The name in Slang.
    pub name: String,
    /// What a call of it runs.
    pub function: FuncId,
    /// Why it is a root.
    pub kind: ExportKind,
}

/// What an [`Export`] was made from.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ExportKind {
    /// It has no parameters, and returns `i32` or nothing.
    Main,
    /// It must run on the host.
    Host,
    /// A root of whichever targets can run it. A host partition has made it `Host` or dropped it.
    Anywhere,
    /// Made by the host partition for an entry point. It takes a `Device`, a `u32x3` grid and the
    /// uniform arguments, and launches.
    Dispatch,
}

impl Module {
    /// The parameters that a launch gives to a kernel's function.
    pub fn uniform_params(&self, kernel: &Kernel) -> &[crate::Param] {
        if kernel.kind == KernelKind::Export { &[] } else { &self.functions[kernel.function].params }
    }

    /// The layout of a type under these rules, with the module's order for matrices.
    pub fn layout_of(&self, ty: TypeId, rules: Rules) -> Layout {
        Layout::new(ty, rules, self.layout.matrix_order)
    }

    /// Whether the second buffer type has the elements of the first, in the same places, and no more access.
    pub fn may_view(&self, buffer: TypeId, view: TypeId) -> bool {
        let (Type::Buffer(from), Type::Buffer(to)) = (&self.types[buffer], &self.types[view]) else {
            return false;
        };
        let is_packed = |rules| from.element == TypeId::U32 && rules != Rules::Std140;
        from.element == to.element
            && (from.rules == to.rules || is_packed(from.rules) && is_packed(to.rules))
            && (from.access == to.access || to.access == Access::Read)
    }

    /// The type of a root. For `Root::Buffer` it is the buffer's.
    pub fn root_type(&self, function: &Function, root: Root) -> TypeId {
        match root {
            Root::Local(local) => function.locals[local].ty,
            Root::Param(position) => function.params[position as usize].ty,
            Root::Global(global) => self.globals[global].ty,
            Root::Buffer(buffer) => function.type_of(buffer),
            Root::Address(_, ty) | Root::Item { ty, .. } => ty,
        }
    }

    /// The type at the end of a place's path.
    pub fn place_type(&self, function: &Function, place: &Place) -> TypeId {
        place.path.iter().fold(self.root_type(function, place.root), |ty, step| match step {
            Step::Field(index) => self.types.member(ty, *index),
            Step::Index(_) => self.types.member(ty, 0),
        })
    }
}
