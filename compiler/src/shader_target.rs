//! The languages that a shader can be written in, and all that the commands need to know of each.

use slang_frontend::Api;
use slang_ir::Target;
use slang_ir::layout::Defaults;

use crate::{HostRoots, Options};

/// The language of a shader that is written to a file.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ShaderTarget {
    /// Vulkan's binary form.
    Spirv,
    /// For WebGPU.
    Wgsl,
    /// For Direct3D.
    Hlsl,
    /// For Apple's devices.
    Metal,
    /// For Vulkan, as text.
    Glsl,
    /// CUDA C++ source.
    Cuda,
    /// Kernels alone. [`slang_cfamily::host`] prints host code.
    Cpp,
}

/// The names, the extensions, the partition's target, slangc's layout, and the API whose annotations count.
type Row = (&'static [&'static str], &'static [&'static str], Target, Defaults, Option<Api>);

impl ShaderTarget {
    /// In the order in which messages list them.
    pub const ALL: [Self; 7] =
        [Self::Spirv, Self::Wgsl, Self::Hlsl, Self::Metal, Self::Glsl, Self::Cuda, Self::Cpp];

    #[rustfmt::skip]
    fn row(self) -> Row {
        match self {
            Self::Spirv => (&["spirv", "spv"], &["spv", "spirv"], Target::Spirv, Defaults::SHADER, Some(Api::Vulkan)),
            Self::Wgsl => (&["wgsl"], &["wgsl"], Target::Wgsl, Defaults::SHADER, Some(Api::WebGpu)),
            Self::Hlsl => (&["hlsl"], &["hlsl"], Target::Hlsl, Defaults::DIRECT3D, Some(Api::Direct3d)),
            Self::Metal => (&["metal"], &["metal"], Target::Metal, Defaults::METAL, Some(Api::Metal)),
            Self::Glsl => (&["glsl"], &["glsl", "vert", "frag", "comp"], Target::Glsl, Defaults::SHADER, Some(Api::Vulkan)),
            Self::Cuda => (&["cuda", "cu"], &["cu"], Target::Cuda, Defaults::CUDA, None),
            Self::Cpp => (&["cpp", "c++", "cxx"], &["cpp", "cxx", "cc"], Target::Cpu, Defaults::CPP, None),
        }
    }

    /// What `-target` calls it. The first is the usual one, which `slang.toml` takes.
    pub fn names(self) -> &'static [&'static str] {
        self.row().0
    }

    /// Those of its files. The first is the usual one.
    pub fn extensions(self) -> &'static [&'static str] {
        self.row().1
    }

    pub(crate) fn device(self) -> Target {
        self.row().2
    }

    /// slangc's layout for this target.
    pub fn layout(self) -> Defaults {
        self.row().3
    }

    /// The API whose annotations count. CUDA and C++ have none.
    pub fn api(self) -> Option<Api> {
        self.row().4
    }

    /// Only SPIR-V is not.
    pub fn is_text(self) -> bool {
        self != Self::Spirv
    }

    /// What the front end needs to know, with slangc's defaults.
    pub fn options(self) -> Options {
        Options { layout: self.layout(), api: self.api(), host_roots: HostRoots::None, ..Options::default() }
    }
}
