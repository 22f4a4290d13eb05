//! The GPU back ends: a partition in; SPIR-V, WGSL or a wgpu blob out.
//!
//! `legalize` turns lowered kernels into a `Shader`, which `spirv_out` and `naga_out` only spell.

mod features;
mod legalize;
mod naga_out;
mod shader;
mod spirv_out;
mod wgsl_out;

use slang_abi::KernelInfo;
use slang_abi::wgpu::{Blob, VERSION};
use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{Partition, SlotKind, Target};

use legalize::{Convention, Dialect, Profile};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Debug)]
pub struct Options {
    /// Follow our runtime's bindings, and give the same answer on every device, as the wgpu blob
    /// does. Otherwise bindings are slangc's and nothing is guarded.
    pub heterogeneous: bool,
    /// In SPIR-V, a lone entry point is called `main` unless this is set, as with slangc's
    /// `-fvk-use-entrypoint-name`.
    pub keep_entry_name: bool,
}

impl Options {
    fn profile(&self, dialect: Dialect) -> Profile {
        let convention = if self.heterogeneous { Convention::Runtime } else { Convention::Slangc };
        Profile { dialect, convention, mergeable_buffers: false }
    }
}

/// Compiles a kernel for our runtime's `wgpu` device. [`slang_abi::wgpu`] has the format.
///
/// # Panics
/// Unless the partition is for [`Target::Wgpu`] and has one kernel.
pub fn wgpu_blob(partition: Partition) -> Result<(Vec<u8>, KernelInfo), Diagnostic> {
    assert_eq!((partition.target(), partition.module().kernels.len()), (Target::Wgpu, 1));
    let profile =
        Profile { dialect: Dialect::Naga, convention: Convention::Runtime, mergeable_buffers: false };
    let input = legalize::lower(partition, profile)?;
    let kernel = &input.lowered.kernels[0];
    let info = kernel.info.clone();
    let elements: Vec<_> = (kernel.interface.slots.iter())
        .filter_map(|slot| if let SlotKind::Buffer { ty, .. } = slot.kind { Some(ty.element) } else { None })
        .collect();
    let may_alias = elements.iter().enumerate().any(|(index, element)| elements[..index].contains(element));
    let second = may_alias.then(|| input.clone());

    let shader = legalize::legalize(input, profile)?;
    let mergeable = second.filter(|_| !shader.atomics.is_empty()).map(|input| {
        let shader = legalize::legalize(input, Profile { mergeable_buffers: true, ..profile })?;
        naga_out::translate(&shader).map(|(module, _)| module)
    });
    let blob = Blob {
        version: VERSION,
        features: features::used(&shader.module).into_iter().map(|(feature, _)| feature).collect(),
        module: naga_out::translate(&shader)?.0,
        mergeable: mergeable.transpose()?,
    };
    Ok((postcard::to_stdvec(&blob).map_err(|error| internal("cannot encode the wgpu blob", &error))?, info))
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
