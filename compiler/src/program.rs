//! A program for our runtime: its host code, and a blob for each kernel and target.

use std::collections::BTreeMap;

use slang_abi::KernelInfo;
use slang_cfamily::Language;
use slang_cpu::CpuKernel;
use slang_diagnostics::{Code, Diagnostic, SourceMap};
use slang_ir::{HostPartition, KernelId, Module, Partition, Target};
use slang_passes::{Decision, fuse_launches, has_neighbouring_launches};

use crate::check_blob::check_blob;
use crate::{Compiler, Failed, with_deep_stack};

/// The devices that a program is built for. Each is one of [`Targets::DEVICES`].
#[derive(Clone, Default, Debug)]
pub struct Targets {
    /// A kernel that one of these cannot express is an error.
    pub required: Vec<Target>,
    /// Such a kernel gets no blob for it, and a warning, provided that it gets some blob.
    pub optional: Vec<Target>,
}

/// What [`Compiler::program`] gives.
#[derive(Clone, Debug)]
pub struct CompiledProgram {
    /// The host code, still as IR, for a printer or the interpreter.
    pub host: HostPartition,
    /// One for each of the host partition's, in its order.
    pub kernels: Vec<CompiledKernel>,
    /// Which launches were fused, and why the others were not.
    pub fusion: Vec<Decision>,
    /// The module that the host partition's kernels come from, if fusion made a new one.
    pub fused: Option<Module>,
}

/// One kernel, with its code for each target that was asked for and can run it.
#[derive(Clone, Debug)]
pub struct CompiledKernel {
    /// Unique in the program.
    pub name: String,
    /// What a profile calls it.
    pub title: String,
    /// Where it is written, as `path:line`.
    pub source: String,
    /// The blob that `slang_abi::wgpu` describes.
    pub wgpu: Option<(Vec<u8>, KernelInfo)>,
    /// SIMD code, which rustc has yet to compile.
    pub cpu: Option<CpuKernel>,
    /// The source, which NVRTC has yet to compile.
    pub cuda: Option<(String, KernelInfo)>,
    /// The blob that `slang_abi::check` describes.
    pub check: Option<(Vec<u8>, KernelInfo)>,
    /// Why a target that was asked for has no blob, by the target's name.
    pub refusals: BTreeMap<String, String>,
}

impl Targets {
    /// One for each kind of device that the runtime has.
    pub const DEVICES: [Target; 4] = [Target::Wgpu, Target::Cpu, Target::Cuda, Target::Check];

    /// Every target of the runtime that needs nothing of NVIDIA's, where the kernel allows.
    pub fn any() -> Self {
        Self { required: Vec::new(), optional: vec![Target::Wgpu, Target::Cpu, Target::Check] }
    }

    /// The target of the runtime that has this name.
    pub fn named(name: &str) -> Option<Target> {
        Self::DEVICES.into_iter().find(|target| target.name() == name)
    }

    /// The required ones, and then the optional ones.
    pub fn iter(&self) -> impl Iterator<Item = Target> {
        self.required.iter().chain(&self.optional).copied()
    }

    /// Whether it is required or optional.
    pub fn contains(&self, target: Target) -> bool {
        self.iter().any(|own| own == target)
    }
}

impl Compiler {
    /// Fuses launches, splits off the host code, and compiles each kernel for the targets.
    pub fn program(&mut self, module: &Module, targets: &Targets) -> Result<CompiledProgram, Failed> {
        with_deep_stack(|| {
            let mut fused = has_neighbouring_launches(module).then(|| module.clone());
            let fusion = fused.as_mut().map(fuse_launches).unwrap_or_default();
            let fused = fused.filter(|_| fusion.iter().any(|decision| decision.refusal.is_none()));
            let module = fused.as_ref().unwrap_or(module);

            let devices: Vec<_> = targets
                .iter()
                .map(|target| if target == Target::Check { Target::Cpu } else { target })
                .collect();
            let host = self.host_partition(module, &devices)?;
            host.module()
                .functions
                .values()
                .try_for_each(slang_cpu::check_nesting)
                .map_err(|error| self.fail([error]))?;
            // Every kernel is compiled before the first failure counts, so that all are reported.
            let kernels: Vec<_> =
                host.kernels().values().map(|kernel| self.kernel(module, kernel.source, targets)).collect();
            Ok(CompiledProgram {
                kernels: kernels.into_iter().collect::<Result<_, _>>()?,
                host,
                fusion,
                fused,
            })
        })
    }

    /// A kernel as C++ that exports `symbol`, which the `cpu` device runs in place of SIMD code.
    pub fn cpp_kernel(
        &mut self,
        module: &Module,
        id: KernelId,
        symbol: &str,
    ) -> Result<(String, KernelInfo), Failed> {
        with_deep_stack(|| {
            let partition = Partition::new(module, &[id], Target::Cpu).map_err(|errors| self.fail(errors))?;
            let code = slang_cfamily::runtime_kernel(partition, Language::Cpp, symbol, &self.sources);
            code.map_err(|error| self.fail([error]))
        })
    }

    /// One kernel of a program. It needs a deep stack.
    pub fn kernel(
        &mut self,
        module: &Module,
        id: KernelId,
        targets: &Targets,
    ) -> Result<CompiledKernel, Failed> {
        let kernel = &module.kernels[id];
        let mut compiled = CompiledKernel {
            name: kernel.name.clone(),
            title: kernel.title.clone(),
            source: self.sources.line_name(kernel.span),
            wgpu: None,
            cpu: None,
            cuda: None,
            check: None,
            refusals: BTreeMap::new(),
        };
        let mut refused = Vec::new();
        for target in targets.iter() {
            if target != Target::Check && !kernel.belongs_to(target) {
                compiled
                    .refusals
                    .insert(target.name().into(), "its `[require]` leaves that target out".into());
            } else if let Err(errors) = compiled.add_blob(module, id, target, &self.sources) {
                if targets.required.contains(&target) {
                    return Err(self.fail(errors));
                }
                refused.push((target, errors));
            }
        }
        for (target, errors) in refused {
            if compiled.wgpu.is_none() && compiled.cpu.is_none() && compiled.cuda.is_none() {
                return Err(self.fail(errors));
            }
            let (name, first) = (target.name(), &errors[0]);
            compiled.refusals.insert(name.into(), first.message.clone());
            let warning = Diagnostic::warning(
                first.code,
                format!("the kernel `{}` cannot run on `{name}`", kernel.name),
            );
            let span = if first.span().is_none() { kernel.span } else { first.span() };
            self.report([warning.primary(span, &first.message)]);
        }
        Ok(compiled)
    }
}

impl CompiledKernel {
    fn add_blob(
        &mut self,
        module: &Module,
        id: KernelId,
        target: Target,
        sources: &SourceMap,
    ) -> Result<(), Vec<Diagnostic>> {
        let partition = || Partition::new(module, &[id], target);
        let outcome = match target {
            Target::Wgpu | Target::Spirv => {
                slang_gpu::wgpu_blob(partition()?).map(|blob| self.wgpu = Some(blob))
            }
            Target::Cpu => slang_cpu::compile(partition()?).map(|kernel| self.cpu = Some(kernel)),
            Target::Cuda => {
                slang_cfamily::runtime_kernel(partition()?, Language::Cuda, slang_abi::cuda::ENTRY, sources)
                    .map(|kernel| self.cuda = Some(kernel))
            }
            Target::Check => return check_blob(module, id, sources).map(|blob| self.check = blob),
            _ => Err(Diagnostic::error(
                Code::Unsupported,
                format!("the runtime has no `{}` device", target.name()),
            )),
        };
        outcome.map_err(|error| vec![error])
    }
}
