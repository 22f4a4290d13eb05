//! The CPU back end: a kernel's partition in, SIMD Rust out.
//!
//! [`compile`] does all that is the same for every instruction set: the shared passes, `prepare`,
//! and placing memory in `regions`. [`assemble`] then runs `vectorize` for each set, and prints the
//! `lanes` IR that it gives as calls of the `prelude`.

#![warn(missing_docs)]

mod lanes;
mod loops;
mod nesting;
mod prelude;
mod prepare;
mod print;
mod regions;
mod vectorize;

use slang_abi::KernelInfo;
pub use slang_abi::cpu::InstructionSet;
use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{FuncId, Module, Partition, Target};
use slang_passes::{Lowered, Options, lower_kernels};

pub use nesting::check_nesting;
pub use print::assemble;
use regions::Regions;

/// One kernel, ready for [`assemble`].
#[derive(Clone, Debug)]
pub struct CpuKernel {
    /// What the runtime needs in order to launch it.
    pub info: KernelInfo,
    module: Module,
    function: FuncId,
    regions: Regions,
    /// Whether the group size says that the grid is a single row.
    is_flat: bool,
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

/// The rustc flags that the text of [`assemble`] needs in every form. Without a frame pointer, LLVM does not
/// align the stack, and a spilled register straddles two cache lines.
pub const CODEGEN_FLAGS: &[&str] = &["--edition=2024", "-Copt-level=3", "-Cforce-frame-pointers=yes"];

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

/// Compiles the one kernel of a partition for [`Target::Cpu`].
pub fn compile(partition: Partition) -> Result<CpuKernel, Diagnostic> {
    let kernels = &partition.module().kernels;
    let (Some((id, kernel)), 1, Target::Cpu) = (kernels.iter().next(), kernels.len(), partition.target())
    else {
        return Err(Diagnostic::error(
            Code::Internal,
            "the CPU back end takes one kernel, partitioned for it",
        ));
    };
    let (span, is_flat) = (kernel.span, kernel.group_size.is_some_and(|[_, height, _]| height == 1));
    let Lowered { mut module, mut kernels } = lower_kernels(partition, Options::CPU)?;
    let (function, lowered) = (module.kernels[id].function, kernels.remove(0));
    check_nesting(&module.functions[function])?;
    prepare::prepare(&mut module, function)?;
    let regions = Regions::new(&module, function, &lowered).map_err(|error| error.at(span))?;
    Ok(CpuKernel { info: lowered.info, module, function, regions, is_flat })
}

impl CpuKernel {
    fn function(&self) -> &slang_ir::Function {
        &self.module.functions[self.function]
    }
}
