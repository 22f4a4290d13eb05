//! Whether each root can run where it is asked to.

use slang_diagnostics::Diagnostic;
use slang_ir::{Export, ExportKind, HostPartition, Kernel, KernelKind, Module, Partition, Target, TargetSet};

use crate::{Compiler, Failed, with_deep_stack};

/// The targets that `check` tries for a kernel: those of the runtime, or else the first that it allows.
const CHECKED: [&[Target]; 4] =
    [&[Target::Wgpu, Target::Cpu], &[Target::Spirv], &[Target::Wgsl], &[Target::Cuda]];

impl Compiler {
    /// Partitions the host code and each kernel, and makes no output.
    pub fn check(&mut self, module: &Module) -> Result<(), Failed> {
        with_deep_stack(|| {
            let mut outcome = self.host_partition(module, &CHECKED.concat()).map(drop);
            for (id, kernel) in module.kernels.iter() {
                let is_allowed = |target: &&Target| kernel.belongs_to(**target);
                let targets = CHECKED.iter().find(|targets| targets.iter().any(|target| is_allowed(&target)));
                // One target's refusal is enough: the others would say the same in other words.
                let partitions = targets.into_iter().flat_map(|targets| targets.iter().filter(is_allowed));
                if let Some(errors) = partitions
                    .map(|&target| Partition::errors(module, id, target))
                    .find(|errors| !errors.is_empty())
                {
                    outcome = Err(self.fail(errors));
                }
            }
            outcome
        })
    }

    /// The host's share. An export that the host cannot run must suit one of `devices`.
    pub(crate) fn host_partition(
        &mut self,
        module: &Module,
        devices: &[Target],
    ) -> Result<HostPartition, Failed> {
        let host = HostPartition::new(module).map_err(|errors| self.fail(errors))?;
        let is_dropped = |export: &&Export| {
            let same = |other: &&Export| other.name == export.name && other.kind != ExportKind::Dispatch;
            export.kind == ExportKind::Anywhere
                && host.module().exports.iter().filter(same).count()
                    < module.exports.iter().filter(same).count()
        };
        let errors: Vec<_> = module
            .exports
            .iter()
            .filter(is_dropped)
            .flat_map(|export| runs_nowhere(module, export, devices))
            .collect();
        let errors = [errors, slang_cfamily::check_signatures(host.module())].concat();
        if errors.is_empty() { Ok(host) } else { Err(self.fail(errors)) }
    }
}

/// Why neither the host nor any of `devices` can run an export. It is empty if one of them can.
fn runs_nowhere(module: &Module, export: &Export, devices: &[Target]) -> Vec<Diagnostic> {
    let mut alone =
        Module { exports: vec![Export { kind: ExportKind::Host, ..export.clone() }], ..module.clone() };
    let Err(mut errors) = HostPartition::new(&alone) else { return Vec::new() };
    let kernel = alone.kernels.push(Kernel {
        name: export.name.clone(),
        title: export.name.clone(),
        span: module.functions[export.function].span,
        kind: KernelKind::Compute,
        function: export.function,
        group_size: None,
        targets: TargetSet::ALL,
        signature: Default::default(),
    });
    for (position, &device) in devices.iter().enumerate() {
        match Partition::new(&alone, &[kernel], device) {
            Ok(_) => return Vec::new(),
            Err(reasons) if position == 0 => errors.extend(reasons),
            Err(_) => {}
        }
    }
    let note = format!("`{}` is exported, but no target of this build can run it", export.name);
    errors.into_iter().map(|error| error.note(&note)).collect()
}
