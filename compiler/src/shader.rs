//! Outputs that are one file, for an application's own use of a graphics or compute API.

use slang_abi::stages::Stages;
use slang_cfamily::Language;
use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{KernelId, KernelKind, Module, Partition, Target};

use crate::{Compiler, Failed, ShaderOptions, ShaderTarget, with_deep_stack};

impl Compiler {
    /// The JSON that describes the parameters and entry points of a shader of all the module's kernels.
    pub fn reflection(
        &mut self,
        module: &Module,
        target: ShaderTarget,
        options: &ShaderOptions,
    ) -> Result<String, Failed> {
        let mut kernels = wanted_kernels(module, None, target.device(), options);
        kernels.retain(|&id| module.kernels[id].kind != KernelKind::Export);
        with_deep_stack(|| slang_gpu::reflection(module, &kernels, target.device(), options))
            .map_err(|error| self.fail([error]))
    }

    /// Compiles the vertex and fragment entry points of a module that was loaded for WGSL.
    pub fn stages(&mut self, module: &Module) -> Result<(Vec<u8>, Stages), Failed> {
        with_deep_stack(|| {
            let mut kernels = wanted_kernels(module, None, Target::Wgsl, &ShaderOptions::default());
            kernels.retain(|&id| module.kernels[id].kind.is_graphics());
            let partition =
                Partition::new(module, &kernels, Target::Wgsl).map_err(|errors| self.fail(errors))?;
            slang_gpu::stages(partition)
                .map_err(|error| self.fail([Partition::trace(module, &kernels, Target::Wgsl, error)]))
        })
    }

    /// Makes one shader of the module's kernels, or of those that `only` names.
    pub fn shader(
        &mut self,
        module: &Module,
        only: Option<&str>,
        target: ShaderTarget,
        options: &ShaderOptions,
    ) -> Result<Vec<u8>, Failed> {
        with_deep_stack(|| {
            let device = target.device();
            if options.heterogeneous {
                self.host_partition(module, &[device])?;
            }
            let kernels = wanted_kernels(module, only, device, options);
            let export = module.kernels.values().find(|kernel| kernel.kind == KernelKind::Export);
            if let Some(export) = export.filter(|_| device != Target::Spirv) {
                let error = Diagnostic::error(Code::Unsupported, "only SPIR-V can be a library");
                return Err(
                    self.fail([error.at(export.span).help("for other targets, write a `.slang-module`")])
                );
            }
            if kernels.is_empty() {
                let error = Diagnostic::error(
                    Code::InvalidEntryPoint,
                    format!("there is no entry point for `{}`", device.name()),
                )
                .help("mark a function with `[shader(\"compute\")]`, or name it with `-entry`");
                let for_host = "add `-heterogeneous` to get host code as C++";
                return Err(self.fail([if target == ShaderTarget::Cpp {
                    error.note(for_host)
                } else {
                    error
                }]));
            }
            let partition = Partition::new(module, &kernels, device).map_err(|errors| self.fail(errors))?;
            let output = match target {
                ShaderTarget::Spirv => slang_gpu::spirv(partition, options),
                ShaderTarget::Cuda | ShaderTarget::Cpp => {
                    let language = if target == ShaderTarget::Cuda { Language::Cuda } else { Language::Cpp };
                    slang_cfamily::kernels(partition, language, options.heterogeneous, &self.sources)
                        .map(String::into_bytes)
                }
                _ => slang_gpu::text(partition, options).map(String::into_bytes),
            };
            output.map_err(|error| self.fail([Partition::trace(module, &kernels, device, error)]))
        })
    }
}

fn wanted_kernels(
    module: &Module,
    only: Option<&str>,
    device: Target,
    options: &ShaderOptions,
) -> Vec<KernelId> {
    let is_wanted = |&id: &KernelId| {
        let kernel = &module.kernels[id];
        kernel.belongs_to(device)
            && if options.heterogeneous {
                !kernel.kind.is_graphics()
            } else {
                kernel.kind != KernelKind::Launch
            }
            && only.is_none_or(|name| name == kernel.name || kernel.kind == KernelKind::Export)
    };
    module.kernels.ids().filter(is_wanted).collect()
}
