//! The GPU back ends: a partition in; SPIR-V, WGSL or a wgpu blob out.

use slang_abi::KernelInfo;
use slang_diagnostics::{Code, Diagnostic};
use slang_ir::Partition;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Debug)]
pub struct Options {
    /// Follow our runtime's bindings, and give the same answer on every device, as the wgpu blob
    /// does. Otherwise bindings are slangc's and nothing is guarded.
    pub heterogeneous: bool,
    /// In SPIR-V, a lone entry point is called `main` unless this is set, as with slangc's
    /// `-fvk-use-entrypoint-name`.
    pub keep_entry_name: bool,
}

/// Compiles the one kernel of a partition for [`slang_ir::Target::Wgpu`].
pub fn wgpu_blob(_partition: Partition) -> Result<(Vec<u8>, KernelInfo), Diagnostic> {
    Err(Diagnostic::error(Code::Unsupported, "this build has no wgpu back end"))
}

/// Compiles a partition for [`slang_ir::Target::Wgsl`].
pub fn wgsl(_partition: Partition, _options: &Options) -> Result<String, Diagnostic> {
    Err(Diagnostic::error(Code::Unsupported, "this build has no WGSL back end"))
}

/// Compiles a partition for [`slang_ir::Target::Spirv`].
pub fn spirv(_partition: Partition, _options: &Options) -> Result<Vec<u8>, Diagnostic> {
    Err(Diagnostic::error(Code::Unsupported, "this build has no SPIR-V back end"))
}
