//! Kernels as CUDA or C++: the passes that they need, and the order of an output.

mod active_lanes;
mod entry;
mod hidden;
mod limits;

use slang_abi::KernelInfo;
use slang_diagnostics::{Diagnostic, SourceMap};
use slang_ir::{Kernel, KernelKind, Partition, SlotKind, Space};
use slang_passes::{Inline, Lowered, check, hoist_checks, lower_kernels, remove_plain_atomics};
use slang_printing::effects::Effects;
use slang_printing::writer::{Writer, emit};

use crate::names::identifier;
use crate::prelude::Section;
use crate::printer::{Dialect, Printer};
use entry::Entry;

/// The dialect that kernels are printed in.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Language {
    /// CUDA C++, for a GPU.
    Cuda,
    /// Plain C++, for the CPU.
    Cpp,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Convention<'a> {
    Direct,
    /// A `symbol` replaces the name of the partition's one kernel.
    Runtime {
        symbol: Option<&'a str>,
    },
}

/// Eight warps, which lets any CUDA GPU fill a multiprocessor before it runs out of blocks.
const DEFAULT_GROUP_SIZE: [u32; 3] = [256, 1, 1];

/// Kernels that an application calls, with a parameter for each slot and no range checks. With
/// `for_runtime` they follow [`runtime_kernel`] instead, under their own names.
pub fn kernels(
    partition: Partition,
    language: Language,
    for_runtime: bool,
    sources: &SourceMap,
) -> Result<String, Diagnostic> {
    let convention = if for_runtime { Convention::Runtime { symbol: None } } else { Convention::Direct };
    print(partition, language, convention, sources).map(|(source, _)| source)
}

/// The one kernel of a partition as `slang_abi` says, with the same answer as on every device.
pub fn runtime_kernel(
    partition: Partition,
    language: Language,
    symbol: &str,
    sources: &SourceMap,
) -> Result<(String, KernelInfo), Diagnostic> {
    let (source, mut infos) =
        print(partition, language, Convention::Runtime { symbol: Some(symbol) }, sources)?;
    Ok((source, infos.remove(0)))
}

fn print(
    partition: Partition,
    language: Language,
    convention: Convention<'_>,
    sources: &SourceMap,
) -> Result<(String, Vec<KernelInfo>), Diagnostic> {
    let source = partition.module();
    let has_size: Vec<_> = source.kernels.values().map(|kernel| kernel.group_size.is_some()).collect();
    let has_waves = source.functions.values().any(|function| active_lanes::has_wave(&function.body));
    // Ranges are only known within a function, and a GPU pays for each check that stays.
    let is_guarded_gpu = language == Language::Cuda && convention != Convention::Direct;
    let is_direct = |kernel: &Kernel| match convention {
        Convention::Direct => true,
        Convention::Runtime { symbol } => symbol.is_none() && kernel.kind == KernelKind::Cuda,
    };
    let options = slang_passes::Options {
        inline: if has_waves || is_guarded_gpu { Inline::Everything } else { Inline::Required },
        guard_bounds: convention != Convention::Direct,
        has_log: !source.kernels.values().any(is_direct),
        default_group_size: DEFAULT_GROUP_SIZE,
    };
    let Lowered { mut module, kernels } = lower_kernels(partition, options)?;
    remove_plain_atomics(&mut module);
    if options.guard_bounds {
        hoist_checks(&mut module);
    }
    let roots: Vec<_> = module.kernels.values().map(|kernel| kernel.function).collect();
    let track = |&root| Some((root, active_lanes::track_active_lanes(&mut module, root)?));
    let active_lanes = roots.iter().filter_map(track).collect();
    check(&module, "track_active_lanes");

    // C++ keeps `main` for the program. slangc gives such a kernel this name too.
    let names =
        module.kernels.values().map(|kernel| if kernel.name == "main" { "main_0" } else { &kernel.name });
    let dialect = if language == Language::Cuda { Dialect::Cuda } else { Dialect::Cpp };
    let (mut printer, mut names) =
        Printer::new(&module, sources, dialect, Effects::of_kernels(&module), &names.collect::<Vec<_>>());
    if let Convention::Runtime { symbol: Some(symbol) } = convention {
        names = vec![symbol.into()];
    }
    if !module.kernels.values().any(is_direct) {
        printer.buffer_alignment = slang_abi::cuda::BUFFER_ALIGN;
    }
    printer.active_lanes = active_lanes;
    printer.sections.insert(Section::Kernel);
    for kernel in &kernels {
        for (slot, &global) in kernel.interface.slots.iter().zip(&kernel.slots) {
            if let SlotKind::Data { layout, .. } = slot.kind {
                printer.slot_layouts.insert(global, layout);
            }
        }
    }

    let mut out = Writer::default();
    out.lines("namespace code {\n");
    printer.shared_globals(&mut out);
    let reached = printer.pass_globals(&kernels);
    slang_passes::callees_first(&module).into_iter().for_each(|id| printer.function(id, &mut out));
    out.lines("} // namespace code\n");
    for (((kernel, lowered), name), has_size) in
        module.kernels.values().zip(&kernels).zip(&names).zip(has_size)
    {
        let (is_direct, globals) = (is_direct(kernel), &reached[&kernel.function]);
        let entry = Entry { kernel, lowered, name, globals, is_direct, has_size: has_size || !is_direct };
        limits::check(&module, &entry, language)?;
        printer.entry(&entry, &mut out);
    }
    let namespace = format!("kernels_{}", identifier(names.first().map_or("", String::as_str)));
    let infos = kernels.iter().map(|kernel| kernel.info.clone()).collect();
    Ok((printer.frame(&namespace).around(out.text()), infos))
}

impl Printer<'_> {
    /// Defines the globals that all threads share.
    fn shared_globals(&mut self, out: &mut Writer) {
        let is_cuda = self.dialect == Dialect::Cuda;
        for (id, global) in self.module.globals.iter() {
            let qualifiers = match global.space {
                Space::Constant if is_cuda => "static __device__ const",
                Space::Constant => "static const",
                Space::Workgroup if is_cuda => "static __shared__ __align__(16)",
                // A host thread runs one group at a time.
                Space::Workgroup => "static thread_local",
                _ => continue,
            };
            let (ty, mut initial) = (self.memory_type(global.ty), String::new());
            if global.space == Space::Constant {
                initial = format!(" = {}", self.constant(global.ty, &global.initial));
            }
            emit!(out, "{qualifiers} {ty} {}{initial};\n", self.globals[id]);
        }
    }
}
