//! The CPU back end: a kernel's partition in, SIMD Rust out.

use slang_abi::KernelInfo;
pub use slang_abi::cpu::InstructionSet;
use slang_diagnostics::{Code, Diagnostic};
use slang_ir::Partition;

/// One kernel, ready for [`assemble`].
#[derive(Clone, Debug)]
pub struct CpuKernel {
    pub info: KernelInfo,
}

/// What the text of [`assemble`] becomes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Form {
    /// A crate for an object file, which an application links.
    Object,
    /// A crate for a shared library of its own.
    Library,
    /// The contents of a `mod` in another crate, which must be compiled with [`CODEGEN_FLAGS`].
    Module,
}

/// The rustc flags that the text of [`assemble`] needs in every form.
pub const CODEGEN_FLAGS: &[&str] = &["--edition=2024", "-Copt-level=3"];

impl Form {
    /// The rustc flags to give besides [`CODEGEN_FLAGS`], the input, the output and the target.
    pub fn rustc_flags(self) -> &'static [&'static str] {
        match self {
            Form::Object => &["--crate-type=lib", "--emit=obj", "-Cpanic=abort", "-Ccodegen-units=1"],
            Form::Library => &["--crate-type=cdylib", "-Cpanic=abort"],
            Form::Module => &[],
        }
    }
}

/// Compiles the one kernel of a partition for [`slang_ir::Target::Cpu`].
pub fn compile(_partition: Partition) -> Result<CpuKernel, Diagnostic> {
    Err(Diagnostic::error(Code::Unsupported, "this build has no CPU back end"))
}

/// Writes Rust that exports each kernel as a [`slang_abi::cpu::Kernel`] static with the given symbol name.
///
/// The x86 instruction sets are left out when the text is compiled for another architecture.
pub fn assemble(_kernels: &[(&str, &CpuKernel)], _sets: &[InstructionSet], _form: Form) -> String {
    String::new()
}
