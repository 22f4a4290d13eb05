//! The GPU back ends: a partition in; SPIR-V, a shading language or a wgpu blob out.
//!
//! `legalize` turns lowered kernels into a `Shader`, which `spirv_out` and `naga_out` only spell.

#![warn(missing_docs)]

mod blob;
mod features;
mod legalize;
mod limits;
mod naga_out;
mod parameters;
mod shader;
mod spirv_out;
mod stages;
mod text_out;

use slang_abi::KernelInfo;
use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{KernelId, KernelKind, Module, Partition, Target};

use legalize::{Convention, Input, Profile};
use parameters::Plan;
pub use parameters::{Kind as RegisterClass, Shift};
use shader::Shader;
pub use stages::stages;

/// How a shader is bound and annotated.
#[derive(Clone, Default, PartialEq, Eq, Hash, Debug)]
pub struct Options {
    /// Follow our runtime's bindings, and give the same answer on every device, as the wgpu blob
    /// does. Otherwise bindings are slangc's and nothing is guarded.
    pub heterogeneous: bool,
    /// In SPIR-V, a lone entry point is called `main` unless this is set, as with slangc's
    /// `-fvk-use-entrypoint-name`.
    pub keep_entry_name: bool,
    /// In SPIR-V, a discarded fragment goes on as a helper, in place of ending.
    pub demote: bool,
    /// In SPIR-V, says which type and semantic each variable was declared with, as `-fspv-reflect` does.
    pub annotate: bool,
    /// For Vulkan. Of two for one class and set, the last counts.
    pub shifts: Vec<Shift>,
    /// For Vulkan, the set and binding of the buffer that plain global parameters share.
    pub globals_binding: Option<(u32, u32)>,
    /// In HLSL, each `ParameterBlock` has a register space of its own.
    pub register_spaces: bool,
}

fn legal_shader(partition: Partition, options: &Options) -> Result<Shader, Diagnostic> {
    let (module, target) = (partition.module(), partition.target());
    let plan = (!options.heterogeneous)
        .then(|| Plan::new(module, module.kernels.values(), target, options))
        .transpose()?;
    let profile =
        Profile::new(target, if options.heterogeneous { Convention::Runtime } else { Convention::Slangc });
    legalize::legalize(Input { plan, ..legalize::lower(partition, profile)? }, profile)
}

/// Describes the parameters of a module and of some of its kernels, as slangc's `-reflection-json` does.
pub fn reflection(
    module: &Module,
    kernels: &[KernelId],
    target: Target,
    options: &Options,
) -> Result<String, Diagnostic> {
    Ok(format!("{:#}\n", parameters::reflect(module, kernels, target, options)?))
}

/// Compiles a kernel for our runtime's `wgpu` device. [`slang_abi::wgpu`] has the format.
///
/// For [`Target::Spirv`] the blob holds our own SPIR-V, which only Vulkan can run.
///
/// # Panics
/// Unless the partition is for that or [`Target::Wgpu`], and has one kernel.
pub fn wgpu_blob(partition: Partition) -> Result<(Vec<u8>, KernelInfo), Diagnostic> {
    let target = partition.target();
    assert!(matches!(target, Target::Wgpu | Target::Spirv) && partition.module().kernels.len() == 1);
    let input = legalize::lower(partition, blob::PROFILE)?;
    let info = input.lowered.kernels[0].info.clone();
    Ok((if target == Target::Spirv { blob::write_passthrough(input)? } else { blob::write(input)? }, info))
}

/// Compiles kernels to the language of the partition's target.
///
/// # Panics
/// Unless that is WGSL, HLSL, Metal or GLSL.
pub fn text(partition: Partition, options: &Options) -> Result<String, Diagnostic> {
    let target = partition.target();
    assert!(matches!(target, Target::Wgsl | Target::Hlsl | Target::Metal | Target::Glsl));
    text_out::write(legal_shader(partition, options)?, target)
}

/// Compiles one or more kernels to SPIR-V 1.3, for Vulkan 1.1 or later.
///
/// # Panics
/// Unless the partition is for [`Target::Spirv`].
pub fn spirv(partition: Partition, options: &Options) -> Result<Vec<u8>, Diagnostic> {
    assert_eq!(partition.target(), Target::Spirv);
    if partition.module().kernels.is_empty() {
        return Err(Diagnostic::error(Code::InvalidEntryPoint, "SPIR-V for Vulkan needs an entry point")
            .help("mark a function with `[shader(\"compute\")]`, or name one with `-entry`"));
    }
    let mut shader = legal_shader(partition, options)?;
    limits::SPIRV.check(&shader.module)?;
    let mut entry_points =
        shader.module.kernels.values_mut().filter(|kernel| kernel.kind != KernelKind::Export);
    if let (Some(lone), None) = (entry_points.next(), entry_points.next())
        && !options.keep_entry_name
        && !options.heterogeneous
    {
        lone.name = "main".into();
    }
    drop(entry_points);
    Ok(spirv_out::write(&shader, options))
}

/// A fault of ours that a library caught.
fn internal(what: &str, error: &dyn std::error::Error) -> Diagnostic {
    let causes = std::iter::successors(Some(error), |error| error.source());
    causes
        .fold(Diagnostic::error(Code::Internal, what), |diagnostic, cause| diagnostic.note(cause.to_string()))
}
