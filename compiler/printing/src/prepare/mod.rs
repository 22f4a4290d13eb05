//! The passes that host code goes through before it is printed.
//!
//! rustc and the C++ compiler do most of the optimizing. These do what they would leave undone.

mod halves;
mod library;

use slang_ir::{Arena, FuncId, HostPartition, KernelDeclaration, KernelId, Module};
use slang_passes::{check, keep_functions, reached_from};

/// A [`HostPartition`] as its printers take it.
pub struct Prepared {
    /// Its exports and external functions are the partition's.
    pub module: Module,
    /// By the ids that its launches use.
    pub kernels: Arena<KernelId, KernelDeclaration>,
}

/// Two calls number the functions alike, which the symbols between Rust and C++ count on.
pub fn prepare(partition: &HostPartition) -> Prepared {
    let (mut module, kernels) = partition.clone().into_parts();
    let order = reached(&module);
    library::flatten(&mut module, &order);
    halves::compute_as_floats(&mut module);
    let live = reached(&module);
    keep_functions(&mut module, &live);
    // The verifier would look for the kernels of launches in the module.
    if kernels.is_empty() {
        check(&module, "prepare");
    }
    Prepared { module, kernels }
}

/// Each function comes after those that it calls, unless they call it too.
fn reached(module: &Module) -> Vec<FuncId> {
    let external = module.functions.ids().filter(|&id| module.functions[id].external);
    reached_from(module, module.exports.iter().map(|export| export.function).chain(external))
}
