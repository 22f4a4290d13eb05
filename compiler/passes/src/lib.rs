//! The IR passes that Slang's back ends share. [`lower_kernels`] is the pipeline.

#![warn(missing_docs)]

mod bind_parameters;
mod bounded_indices;
mod call_order;
mod dead_code;
mod dead_items;
mod forward_elements;
mod fusion;
mod guard_bounds;
mod hoist_checks;
mod inline;
mod interpreted;
mod kernel_info;
mod log;
mod narrow_loads;
mod plain_atomics;
mod pointers;
mod ranges;
mod resolve_buffers;
pub mod rewrite;
mod simplify;
mod split_aggregates;
mod texture_words;
mod unroll;

use slang_abi::KernelInfo;
use slang_diagnostics::Diagnostic;
use slang_ir::{FuncId, GlobalId, Interface, Kernel, KernelKind, Module, Partition, Target};

use bind_parameters::bind_parameters;
use guard_bounds::guard_bounds;
use log::{Listener, lower_to_log};
use narrow_loads::narrow_loads;
use resolve_buffers::resolve_buffers;
use simplify::simplify;
use split_aggregates::split_aggregates;

pub use bounded_indices::{Bounded, BoundedIndices, find_bounded_indices};
pub use call_order::{callees_first, reached_from};
pub use dead_code::remove_dead_code;
pub use dead_items::keep_functions;
pub use forward_elements::forward_elements;
pub use fusion::{Decision, fuse_launches, has_neighbouring_launches};
pub use hoist_checks::hoist_checks;
pub use inline::{Inline, Inliner};
pub use interpreted::{Interpreted, prepare_interpreted};
pub use plain_atomics::{remove_plain_atomics, updated};
pub use simplify::Side;
pub use unroll::{unroll_loops, unroll_nests};

/// What a back end asks of [`lower_kernels`].
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Which calls are replaced by their bodies.
    pub inline: Inline,
    /// Whether to guard each access that may be out of range, and to reach textures as our runtime keeps them on a GPU too.
    pub guard_bounds: bool,
    /// Whether our runtime launches the kernels, and so reads their output and failures.
    pub has_log: bool,
    /// For kernels that have none of their own.
    pub default_group_size: [u32; 3],
}

impl Options {
    /// One function for each kernel, whose range checks the CPU's vectorizer makes itself.
    pub const CPU: Self = Self {
        inline: Inline::Everything,
        guard_bounds: false,
        has_log: true,
        default_group_size: [64, 1, 1],
    };
}

/// Kernels as a back end wants them.
///
/// Kernel functions have no parameters, and every kernel has a group size. No value, local or
/// `static` holds a buffer: one appears only as the `Root::Global` of a place. A reference argument
/// is a whole local or a whole reference parameter. Every function and every global is used, except
/// that all shader parameters stay, since bindings depend on them; code names only those that are slots.
/// Only a target that has pointers sees any, and none names a local.
#[derive(Clone, Debug)]
pub struct Lowered {
    /// The code of all the kernels.
    pub module: Module,
    /// One for each kernel of the module.
    pub kernels: Vec<LoweredKernel>,
}

/// How one kernel of a [`Lowered`] gets its parameters.
#[derive(Clone, Debug)]
pub struct LoweredKernel {
    /// What a launch passes.
    pub interface: Interface,
    /// The `Space::Parameter` global of each of `interface.slots`.
    pub slots: Vec<GlobalId>,
    /// The same, except that a texture or sampler is itself here where `slots` has its words or bits.
    pub handles: Vec<GlobalId>,
    /// What the runtime needs in order to launch it.
    pub info: KernelInfo,
}

/// Runs the passes that every device target needs. [`Lowered`] says what they leave.
pub fn lower_kernels(partition: Partition, options: Options) -> Result<Lowered, Diagnostic> {
    let target = partition.target();
    let (mut module, mut interfaces) = partition.into_parts();
    for kernel in module.kernels.values_mut() {
        kernel.group_size.get_or_insert(options.default_group_size);
    }

    let is_launched = |kernel: &Kernel| !kernel.kind.is_graphics() && kernel.kind != KernelKind::Export;
    let has_log = options.has_log && module.kernels.values().all(is_launched);
    let logs = lower_to_log(
        &mut module,
        &mut interfaces,
        if has_log { Listener::Runtime } else { Listener::Nobody },
    )?;
    check(&module, "lower_to_log");

    let mut slots = bind_parameters(&mut module, &interfaces);
    check(&module, "bind_parameters");

    let (mut handles, has_words) = (slots.clone(), options.guard_bounds || !target.has_samplers());
    let views = texture_words::choose_words(&mut module, &mut slots, has_words);

    let uses_pointers = pointers::uses_pointers(&module);
    let mut inliner = Inliner::new(if uses_pointers { Inline::Everything } else { options.inline });
    for function in call_order::callees_first(&module) {
        inliner.inline_calls(&mut module, function)?;
        if uses_pointers {
            pointers::promote_addressed_locals(&mut module, function);
        }
        optimize(&mut module, function, Side::Device);
    }
    let reached = call_order::callees_first(&module);
    keep_functions(&mut module, &reached);
    check(&module, "inline_calls and optimize");

    for function in module.functions.ids().filter(|_| uses_pointers) {
        pointers::resolve_pointers(&mut module, function, target)?;
        check(&module, "resolve_pointers");
    }

    if !has_words {
        texture_words::refuse_casts(&module)?;
    }
    for function in resolve_buffers(&mut module, &views) {
        optimize(&mut module, function, Side::Device);
    }
    fusion::round_at_stores(&mut module);
    check(&module, "resolve_buffers and round_at_stores");

    for function in module.functions.ids().filter(|_| options.guard_bounds || target == Target::Cpu) {
        if forward_elements(&mut module, function) {
            optimize(&mut module, function, Side::Device);
            check(&module, "forward_elements");
        }
    }
    if options.guard_bounds {
        module.functions.ids().for_each(|function| guard_bounds(&mut module, function));
        check(&module, "guard_bounds");
    }
    dead_items::remove_dead_globals(
        &mut module,
        &mut interfaces,
        slots.iter_mut().chain(&mut handles).flatten(),
    );

    let parts = interfaces.into_iter().zip(logs).zip(slots.into_iter().zip(handles));
    let kernels = module.kernels.ids().zip(parts).map(|(kernel, ((interface, log), (slots, handles)))| {
        let info =
            KernelInfo { log, ..kernel_info::kernel_info(&module, kernel, &interface, &slots, &handles) };
        LoweredKernel { interface, slots, handles, info }
    });
    Ok(Lowered { kernels: kernels.collect(), module })
}

/// The clean-up that follows any pass which leaves naive code.
pub fn optimize(module: &mut Module, function: FuncId, side: Side) {
    split_aggregates(module, function);
    simplify(module, function, side);
    narrow_loads(module, function);
}

/// In a debug build, panics if `pass` has left invalid IR.
pub fn check(module: &Module, pass: &str) {
    if cfg!(debug_assertions)
        && let Err(error) = slang_ir::verify(module)
    {
        panic!("after {pass}: {error}\n{module}");
    }
}
