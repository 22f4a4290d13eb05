//! The GPU back ends: a partition in; SPIR-V, WGSL or a wgpu blob out.
//!
//! `legalize` turns lowered kernels into a `Shader`, which `spirv_out` and `naga_out` only spell.

mod blob;
mod features;
mod legalize;
mod limits;
mod naga_out;
mod shader;
mod spirv_out;
mod wgsl_out;

use slang_abi::KernelInfo;
use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{Partition, Target};

use legalize::{Convention, Dialect, Profile};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Debug)]
pub struct Options {
    /// Follow our runtime's bindings, and give the same answer on every device, as the wgpu blob
    /// does. Otherwise bindings are slangc's and nothing is guarded.
    pub heterogeneous: bool,
    /// In SPIR-V, a lone entry point is called `main` unless this is set, as with slangc's
    /// `-fvk-use-entrypoint-name`.
    pub keep_entry_name: bool,
    /// In SPIR-V, a discarded fragment goes on as a helper, in place of ending.
    pub demote: bool,
}

impl Options {
    fn profile(&self, dialect: Dialect) -> Profile {
        let convention = if self.heterogeneous { Convention::Runtime } else { Convention::Slangc };
        Profile::new(dialect, convention)
    }
}

/// Compiles a kernel for our runtime's `wgpu` device. [`slang_abi::wgpu`] has the format.
///
/// # Panics
/// Unless the partition is for [`Target::Wgpu`] and has one kernel.
pub fn wgpu_blob(partition: Partition) -> Result<(Vec<u8>, KernelInfo), Diagnostic> {
    assert_eq!((partition.target(), partition.module().kernels.len()), (Target::Wgpu, 1));
    let input = legalize::lower(partition, blob::PROFILE)?;
    let info = input.lowered.kernels[0].info.clone();
    Ok((blob::write(input)?, info))
}

/// Compiles any number of kernels to standard WGSL.
///
/// # Panics
/// Unless the partition is for [`Target::Wgsl`].
pub fn wgsl(partition: Partition, options: &Options) -> Result<String, Diagnostic> {
    assert_eq!(partition.target(), Target::Wgsl);
    let profile = options.profile(Dialect::Naga);
    wgsl_out::write(&legalize::legalize(legalize::lower(partition, profile)?, profile)?)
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
    let profile = options.profile(Dialect::Spirv);
    let mut shader = legalize::legalize(legalize::lower(partition, profile)?, profile)?;
    limits::SPIRV.check(&shader.module)?;
    if shader.module.kernels.len() == 1 && !options.keep_entry_name && !options.heterogeneous {
        shader.module.kernels.values_mut().for_each(|kernel| kernel.name = "main".into());
    }
    Ok(spirv_out::write(&shader))
}

/// A fault of ours that a library caught.
fn internal(what: &str, error: &dyn std::error::Error) -> Diagnostic {
    let causes = std::iter::successors(Some(error), |error| error.source());
    causes
        .fold(Diagnostic::error(Code::Internal, what), |diagnostic, cause| diagnostic.note(cause.to_string()))
}
