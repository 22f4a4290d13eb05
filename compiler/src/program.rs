//! A program for our runtime: its host code, and a blob for each kernel and target.

use std::collections::BTreeMap;

use slang_abi::KernelInfo;
use slang_cpu::CpuKernel;
use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{HostPartition, KernelId, Module, Partition, Target};

use crate::{Compiler, Failed, with_deep_stack};

/// The devices that a program is built for. Each is [`Target::Wgpu`] or [`Target::Cpu`].
#[derive(Clone, Default, Debug)]
pub struct Targets {
    /// A kernel that one of these cannot express is an error.
    pub required: Vec<Target>,
    /// Such a kernel gets no blob for it, and a warning, provided that it gets some blob.
    pub optional: Vec<Target>,
}

#[derive(Clone, Debug)]
pub struct CompiledProgram {
    pub host: HostPartition,
    /// One for each of the host partition's, in its order.
    pub kernels: Vec<CompiledKernel>,
}

#[derive(Clone, Debug)]
pub struct CompiledKernel {
    pub name: String,
    /// What a profile calls it.
    pub title: String,
    pub wgpu: Option<(Vec<u8>, KernelInfo)>,
    pub cpu: Option<CpuKernel>,
    /// Why a target that was asked for has no blob, by the target's name.
    pub refusals: BTreeMap<String, String>,
}

impl Targets {
    /// Every target of the runtime, where the kernel allows.
    pub fn any() -> Self {
        Self { required: Vec::new(), optional: vec![Target::Wgpu, Target::Cpu] }
    }

    /// The target of the runtime that has this name.
    pub fn named(name: &str) -> Option<Target> {
        Self::any().optional.into_iter().find(|target| target.name() == name)
    }
}

impl Compiler {
    pub fn program(&mut self, module: &Module, targets: &Targets) -> Result<CompiledProgram, Failed> {
        with_deep_stack(|| {
            let devices = [targets.required.as_slice(), &targets.optional].concat();
            let host = self.host_partition(module, &devices)?;
            // Every kernel is compiled before the first failure counts, so that all are reported.
            let kernels: Vec<_> =
                host.kernels().values().map(|kernel| self.kernel(module, kernel.source, targets)).collect();
            Ok(CompiledProgram { kernels: kernels.into_iter().collect::<Result<_, _>>()?, host })
        })
    }

    fn kernel(&mut self, module: &Module, id: KernelId, targets: &Targets) -> Result<CompiledKernel, Failed> {
        let kernel = &module.kernels[id];
        let mut compiled = CompiledKernel {
            name: kernel.name.clone(),
            title: kernel.title.clone(),
            wgpu: None,
            cpu: None,
            refusals: BTreeMap::new(),
        };
        let mut refused = Vec::new();
        for &target in targets.required.iter().chain(&targets.optional) {
            if !kernel.belongs_to(target) {
                compiled
                    .refusals
                    .insert(target.name().into(), "its `[require]` leaves that target out".into());
            } else if let Err(errors) = compiled.add_blob(module, id, target) {
                if targets.required.contains(&target) {
                    return Err(self.fail(errors));
                }
                refused.push((target, errors));
            }
        }
        for (target, errors) in refused {
            if compiled.wgpu.is_none() && compiled.cpu.is_none() {
                return Err(self.fail(errors));
            }
            let (name, first) = (target.name(), &errors[0]);
            let warning = Diagnostic::warning(
                first.code,
                format!("the kernel `{}` cannot run on `{name}`", kernel.name),
            );
            let span = if first.span().is_none() { kernel.span } else { first.span() };
            self.report([warning.primary(span, &first.message)]);
            compiled.refusals.insert(name.into(), first.message.clone());
        }
        Ok(compiled)
    }
}

impl CompiledKernel {
    fn add_blob(&mut self, module: &Module, id: KernelId, target: Target) -> Result<(), Vec<Diagnostic>> {
        let partition = || Partition::new(module, &[id], target);
        let outcome = match target {
            Target::Wgpu => slang_gpu::wgpu_blob(partition()?).map(|blob| self.wgpu = Some(blob)),
            Target::Cpu => slang_cpu::compile(partition()?).map(|kernel| self.cpu = Some(kernel)),
            _ => Err(Diagnostic::error(
                Code::Unsupported,
                format!("the runtime has no `{}` device", target.name()),
            )),
        };
        outcome.map_err(|error| vec![error])
    }
}
