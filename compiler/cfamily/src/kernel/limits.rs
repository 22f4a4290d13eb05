//! Refuses a kernel that its language cannot express, or that no CUDA GPU can launch.

use slang_abi::cuda;
use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{Barrier, Module, Op, Space, walk};

use super::{Entry, Language};

const THREADS: u64 = 1024;
const DEPTH: u64 = 64;
const GROUPSHARED_BYTES: u64 = 48 << 10;

pub(super) fn check(module: &Module, entry: &Entry<'_>, language: Language) -> Result<(), Diagnostic> {
    match language {
        Language::Cuda => check_cuda(module, entry),
        Language::Cpp => check_cpp(module, entry),
    }
}

fn check_cuda(module: &Module, entry: &Entry<'_>) -> Result<(), Diagnostic> {
    let (kernel, info) = (entry.kernel, &entry.lowered.info);
    let size = |ty| u64::from(slang_printing::native::size(module, ty));
    let globals = entry.globals.iter().map(|&id| &module.globals[id]);
    let shared = globals.filter(|global| global.space == Space::Workgroup);
    let parameters = cuda::parameter_bytes(info, entry.is_direct);
    let amounts = [
        (
            info.group_size.iter().fold(1u64, |all, &axis| all.saturating_mul(axis.into())),
            THREADS,
            "threads in a group",
        ),
        (info.group_size[2].into(), DEPTH, "threads along z in a group"),
        (
            shared.map(|it| size(it.ty).next_multiple_of(16)).sum(),
            GROUPSHARED_BYTES,
            "bytes of groupshared memory",
        ),
        (parameters, cuda::PARAMETER_BYTES, "bytes of parameters"),
    ];
    if let Some((amount, limit, things)) = amounts.into_iter().find(|(amount, limit, _)| amount > limit) {
        return Err(Diagnostic::error(Code::Limit, format!("CUDA allows at most {limit} {things}"))
            .primary(kernel.span, format!("`{}` has {amount}", kernel.title)));
    }
    Ok(())
}

/// C++ runs the threads of a group one after another.
fn check_cpp(module: &Module, entry: &Entry<'_>) -> Result<(), Diagnostic> {
    let mut first = None;
    for id in slang_passes::reached_from(module, std::iter::once(entry.kernel.function)) {
        walk(&module.functions[id].body, &mut |inst| match inst.op {
            Op::Wave(..) => first = first.or(Some(("wave operations", inst.span))),
            Op::Barrier(Barrier { sync: true, .. }) => first = first.or(Some(("group barriers", inst.span))),
            _ => {}
        });
    }
    let Some((what, span)) = first else { return Ok(()) };
    Err(Diagnostic::error(Code::Unsupported, format!("the `cpp` target has no {what}"))
        .primary(span, "C++ runs the threads of a group one after another")
        .help("use the `cpu` target, whose SIMD kernels have them"))
}
