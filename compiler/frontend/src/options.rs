//! What a caller can ask of the front end.

use std::collections::BTreeMap;
use std::path::PathBuf;

use slang_diagnostics::Span;
use slang_ir::layout;

/// How a program is read, and which of its functions are roots.
#[derive(Clone, Default, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    /// Searched for includes and imports, after the folder of the file that asks.
    pub include_dirs: Vec<PathBuf>,
    /// Stored modules whose exports are linked in, and which imports find by name.
    pub references: Vec<PathBuf>,
    /// Macros, as names and replacement text.
    pub defines: Vec<(String, String)>,
    /// The year of the language for files without `#language`, or 0 for the one before 2025.
    pub language_version: u16,
    /// For the buffers and matrices that state no layout of their own.
    pub layout: layout::Defaults,
    /// Whose annotations count. With none, there are no vertex or fragment kernels, except for `check`.
    pub api: Option<Api>,
    /// For Vulkan, negates the `y` of a vertex's `SV_Position`.
    pub invert_y: bool,
    /// For Vulkan, gives a fragment the `w` of `SV_Position` that Direct3D does.
    pub reciprocal_w: bool,
    /// Packs bit-fields from the highest bit down, and only with others of their size.
    pub msvc_bit_fields: bool,
    /// Functions that are entry points even without `[shader]`. If there are any, other
    /// entry points are left out.
    pub entry_points: Vec<String>,
    /// The stage of some of those, by name. It overrides their `[shader]`.
    pub stages: BTreeMap<String, String>,
    /// Which host functions are compiled.
    pub host_roots: HostRoots,
    /// If there are any, each entry point is a function to test these derivatives of, and its kernel is a probe.
    pub probed: Vec<slang_autodiff::Direction>,
    /// The kernel of each entry point runs this derivative of it, whose parameters have derivatives of zero.
    pub derived: Option<slang_autodiff::Direction>,
    /// The function that stands in for `main`.
    pub main: Option<String>,
    /// For a SPIR-V library: `export` functions are roots, and functions without a body are imports.
    pub is_library: bool,
    /// Host code is linked with C++, which defines and calls the `__extern_cpp` functions.
    pub links_cpp: bool,
    /// Types whose values may come from outside, in buffers and parameters of an interface type.
    pub conformances: Vec<Conformance>,
    /// The generic arguments of the entry points, as Slang types.
    pub specializations: Vec<String>,
    /// For an entry point whose arguments do not start at the first of those, where they do.
    pub first_specializations: BTreeMap<String, usize>,
    /// An application includes the program, and supplies its host functions that have no body.
    /// The module then gets a [`slang_ir::Boundary`].
    pub has_application: bool,
    /// Searched for imports, after the include folders.
    pub libraries: Vec<Library>,
    /// The values of `extern static const` variables.
    pub constants: Vec<Setting>,
    /// Instances of generic functions, such as `sum<float, 64>`, which become roots under their own names.
    pub instances: Vec<Setting>,
}

impl Options {
    pub(crate) fn environment(&self) -> slang_syntax::Environment<'_> {
        slang_syntax::Environment {
            include_dirs: &self.include_dirs,
            defines: &self.defines,
            version: self.language_version,
        }
    }
}

/// A folder of modules that `import name.module;` finds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Library {
    /// The first part of the names that import from it.
    pub name: String,
    /// Where its modules are.
    pub folder: PathBuf,
    /// The folder of the library whose files know it by this name, or `None` for the program's files.
    pub user: Option<PathBuf>,
}

/// A name, and the Slang that the project gives for it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Setting {
    /// That of the constant or instance.
    pub name: String,
    /// A Slang expression.
    pub text: String,
    /// Where the user wrote it.
    pub span: Span,
}

/// A type that an interface-typed value from outside may hold.
#[derive(Clone, Default, Debug, PartialEq, Eq, Hash)]
pub struct Conformance {
    /// As Slang spells it.
    pub ty: String,
    /// An interface for which any type is named holds no others from outside. `None` adds the type
    /// to every interface that it conforms to.
    pub interface: Option<String>,
    /// What `createDynamicObject` and buffers call the type.
    pub id: Option<u32>,
}

/// Which host code is instantiated, and with it the launch bodies that it reaches.
#[derive(Clone, Copy, Default, Debug, PartialEq, Eq, Hash)]
pub enum HostRoots {
    /// `main`, exports, and public functions that reach a launch.
    #[default]
    All,
    /// The same, but `main` only if it is exported or reaches a launch. For `check`.
    Evident,
    /// `[TorchEntryPoint]` functions alone. They, and `[AutoPyBindCUDA]` kernels, count in imported modules too.
    Python,
    /// None. For `compile` without `-heterogeneous`.
    None,
}

/// The graphics API that a shader is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Api {
    /// For SPIR-V and GLSL.
    Vulkan,
    /// For WGSL.
    WebGpu,
    /// For HLSL.
    Direct3d,
    /// For Metal's shading language.
    Metal,
}
