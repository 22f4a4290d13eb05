//! Which functions are host code, which are device code, and why.

use std::collections::{BTreeMap, HashSet, VecDeque};

use slang_diagnostics::{SourceMap, Span};
use slang_ir::{ExportKind, FuncId, HostPartition, KernelKind, Module, Op, Partition, Target, walk};

/// Why a function is host code, and why it is device code, by its declaration.
pub type Reasons = BTreeMap<(Span, String), [Option<String>; 2]>;

/// `module` is as the user wrote it, before any launch is fused.
pub fn sides(module: &Module, sources: &SourceMap) -> Reasons {
    let Ok(host) = HostPartition::new(module) else { return Reasons::new() };
    let mut reasons = Reasons::new();
    let roots = host.module().exports.iter().filter_map(|export| match export.kind {
        ExportKind::Dispatch => None,
        ExportKind::Main => Some((export.function, "the program starts here".into())),
        _ => Some((export.function, "an application can call it".into())),
    });
    follow(host.module(), roots.collect(), 0, &mut reasons);
    for (id, kernel) in module.kernels.iter() {
        let is_built = host.kernels().values().any(|declared| declared.source == id)
            || kernel.kind != KernelKind::Launch;
        let targets: &[_] = if kernel.kind.is_graphics() {
            &[Target::Spirv]
        } else {
            &[Target::Cpu, Target::Wgpu, Target::Cuda]
        };
        for &target in targets.iter().filter(|&&target| is_built && kernel.belongs_to(target)) {
            let Ok(partition) = Partition::new(module, &[id], target) else { continue };
            let why = match kernel.kind {
                KernelKind::Launch => format!("the launch at {} calls it", sources.line_name(kernel.span)),
                _ => format!("the entry point `{}` reaches it", kernel.name),
            };
            let roots = partition.module().kernels.values().map(|own| (own.function, why.clone()));
            follow(partition.module(), roots.collect(), 1, &mut reasons);
        }
    }
    reasons
}

/// Notes the shortest way to each of the user's functions. The library's pass their own reason on.
fn follow(module: &Module, mut queue: VecDeque<(FuncId, String)>, side: usize, reasons: &mut Reasons) {
    let mut seen: HashSet<_> = queue.iter().map(|&(root, _)| root).collect();
    while let Some((id, mut why)) = queue.pop_front() {
        let function = &module.functions[id];
        let kernel = module.kernels.values().next();
        if !function.builtin && kernel.is_none_or(|kernel| kernel.function != id) {
            if kernel.is_some_and(|kernel| kernel.span == function.span) {
                why = "it is an entry point".into();
            } else if function.external {
                why += ", and the application supplies it";
            }
            reasons.entry((function.span, function.name.clone())).or_default()[side].get_or_insert(why);
            why = format!("`{}` calls it", function.name);
        }
        walk(&function.body, &mut |inst| {
            if let Op::Call { callee, .. } = inst.op
                && seen.insert(callee)
            {
                queue.push_back((callee, why.clone()));
            }
        });
    }
}
