//! The worker process: it compiles a batch of tests, or runs one.

use std::path::Path;

use slang_build::{Cache, Error, Nvrtc, Package};
use slang_compiler::diagnostics::Code;
use slang_compiler::ir::layout::Defaults;
use slang_compiler::{Compiler, Failed, HostRoots, Module, Options, Target, Targets};
use slang_runtime::{Device, Program, RawBuffer, Texture, library};

use super::arguments::{ComputeArguments, backend};
use super::builder::Builder;
use super::directive::Kind;
use super::gradients::GradientCheck;
use super::inputs::Inputs;
use super::judge::Observed;
use super::process::{JOB_FILE, Job, Native, PROGRESS_FILE, RESULT_FILE, read_json, write_json};
use super::textures::TestTexture;
use super::{CPP, HostMode, NVRTC, SPIRV, Test, Verdict, bind, dump, inputs};
use crate::Failure;
use crate::compile::Flags;
use crate::execute::{Executable, describe_fault};
use crate::run_targets::{skip_unlaunched, targets_for};

pub fn work(folder: &Path) -> Result<(), Failure> {
    let (job, result) = (folder.join(JOB_FILE), folder.join(RESULT_FILE));
    let written = match read_json(&job).map_err(Error::io("read", &job))? {
        Job::Build { tests, cache, limit, optimize } => {
            let builder = Builder {
                cache: Cache::trusting(cache)?,
                limit,
                optimize,
                progress: folder.join(PROGRESS_FILE),
            };
            write_json(&result, &builder.build(&tests)?)
        }
        Job::Run { test, slot, built } => write_json(&result, &test.observe(slot, built)),
    };
    Ok(written.map_err(Error::io("write", &result))?)
}

/// A test that has been compiled as far as it can be without rustc.
pub(super) struct Prepared {
    compiler: Compiler,
    module: Module,
    pub executable: Executable,
}

impl Test {
    pub(super) fn may_need_rustc(&self) -> bool {
        match self.directive.kind() {
            Some(Kind::Compute) => self.runs_on() == "cpu",
            Some(Kind::Executable | Kind::Interpret) => self.device != NVRTC,
            Some(Kind::Simple) | None => false,
        }
    }

    /// The device of the runtime whose code the test needs.
    fn runs_on(&self) -> &str {
        match self.device.as_str() {
            CPP => "cpu",
            NVRTC => "cuda",
            SPIRV => "wgpu",
            name => name,
        }
    }

    fn arguments(&self) -> Vec<String> {
        let folder =
            self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        self.directive
            .arguments
            .iter()
            .map(|word| word.replace("$dirname", &folder.to_string_lossy()))
            .collect()
    }

    fn options(&self) -> Result<Options, String> {
        let arguments = self.arguments();
        match self.directive.kind() {
            Some(Kind::Compute) => {
                let compute = ComputeArguments::new(&arguments)?;
                let options = Flags::parse(&compute.compiler_flags)?
                    .options(backend(&arguments).layout, HostRoots::None);
                let Inputs { conformances, specializations, .. } = inputs::parse(&self.source()?)?;
                let specializations = [options.specializations.clone(), specializations].concat();
                let probed = self.gradient_check()?.map(|check| check.directions).unwrap_or_default();
                Ok(Options {
                    entry_points: vec![compute.entry],
                    probed,
                    conformances,
                    specializations,
                    ..options
                })
            }
            Some(Kind::Interpret) => {
                let main = arguments.iter().skip_while(|word| *word != "-entry").nth(1).cloned();
                Ok(Options { main, ..Options::default() })
            }
            _ => Ok(Flags::parse(&arguments)?.options(Defaults::RUNTIME, HostRoots::All)),
        }
    }

    fn gradient_check(&self) -> Result<Option<GradientCheck>, String> {
        (self.directive.command == "CHECK_GRADIENTS")
            .then(|| GradientCheck::new(&self.directive.arguments))
            .transpose()
    }

    fn needs_features(&self) -> bool {
        ComputeArguments::new(&self.directive.arguments).is_ok_and(|compute| compute.needs_features)
    }

    pub(super) fn prepare(&self, slot: usize) -> Result<Prepared, Verdict> {
        let is_compute = self.directive.kind() == Some(Kind::Compute);
        let mut compiler = Compiler::default();
        let loaded = compiler.load(&[&self.path], &self.options().map_err(Verdict::failed)?);
        let mut module = loaded.map_err(|Failed| Verdict::failed(errors_of(&mut compiler)))?;
        if !is_compute && self.device != NVRTC {
            skip_unlaunched(&mut module);
        }
        let default =
            if self.device == "auto" { Device::default_name() } else { Some(self.runs_on().into()) };
        let mut targets = match Targets::named(self.runs_on()) {
            Some(target) if self.device == NVRTC => Targets { required: vec![target], optional: Vec::new() },
            _ => targets_for(&module, default.as_deref()),
        };
        if self.device == CPP {
            targets.required.clear();
            targets.optional.retain(|&target| target != Target::Cpu);
        }
        for target in targets.required.iter_mut().chain(&mut targets.optional) {
            if self.device == SPIRV && *target == Target::Wgpu {
                *target = Target::Spirv;
            }
        }
        let compiled = compiler.program(&module, &targets).and_then(|mut program| {
            let fused = program.fused.take();
            let mut executable = Executable::new("test", &slot.to_string(), program);
            if self.device == CPP {
                executable.print_cpp_kernels(&mut compiler, fused.as_ref().unwrap_or(&module))?;
            }
            Ok(executable)
        });
        let mut executable = compiled.map_err(|Failed| {
            let lacks_feature =
                self.needs_features() && compiler.diagnostics.iter().any(|it| it.code == Code::Unsupported);
            if lacks_feature {
                Verdict::skipped(errors_of(&mut compiler))
            } else {
                Verdict::failed(errors_of(&mut compiler))
            }
        })?;
        match self.host {
            _ if is_compute || self.device == NVRTC => {}
            HostMode::Compiled => executable.print_host(&compiler.sources).map_err(Verdict::failed)?,
            HostMode::Cpp => executable.print_cpp_host(&compiler.sources).map_err(Verdict::failed)?,
            HostMode::Interpreted => {}
        }
        Ok(Prepared { compiler, module, executable })
    }

    fn observe(&self, slot: usize, built: Native) -> Result<Observed, Verdict> {
        let kind = self.directive.kind();
        if kind == Some(Kind::Simple) {
            return self.observe_compiler().map_err(Verdict::failed);
        }
        let mut prepared = self.prepare(slot)?;
        if self.device == NVRTC {
            return Err(compile_for_gpu(&prepared.executable.package));
        }
        if self.device == "cuda" && !prepared.executable.package.cuda.is_empty() {
            Device::open_named("cuda").map_err(Verdict::skipped)?;
            Nvrtc::get().map_err(Verdict::skipped)?;
        }
        prepared.executable.package.compile_cuda().map_err(Verdict::failed)?;
        if built.is_none() {
            prepared.executable.do_without_rustc();
        }
        if self.device != "auto" {
            Device::set_default(self.runs_on());
        }
        let program = prepared.executable.load(&built.unwrap_or_default()).map_err(Verdict::failed)?;
        if kind == Some(Kind::Compute) {
            return self.observe_kernel(&prepared, &program, &Device::open().map_err(Verdict::skipped)?);
        }

        let is_interpret = kind == Some(Kind::Interpret);
        library::set_arguments(if is_interpret { self.arguments() } else { Vec::new() })
            .expect("no program has run yet");
        let (main, sources) =
            (prepared.executable.main().map_err(Verdict::failed)?, &prepared.compiler.sources);
        match prepared.executable.run(main, &program, sources) {
            Ok(status) => {
                Ok(Observed { status: if is_interpret { 0 } else { status }, ..Observed::default() })
            }
            Err(fault) => match Device::open() {
                Err(missing) if missing.message() == fault.message() => Err(Verdict::skipped(missing)),
                _ => Ok(Observed { status: 1, errors: describe_fault(&fault, sources), dump: None }),
            },
        }
    }

    fn observe_kernel(
        &self,
        prepared: &Prepared,
        program: &Program,
        device: &Device,
    ) -> Result<Observed, Verdict> {
        let compute = ComputeArguments::new(&self.arguments()).map_err(Verdict::failed)?;
        let mut kernels = prepared.executable.host.kernels().values().zip(program.kernels());
        let (declared, kernel) = kernels
            .next()
            .ok_or_else(|| Verdict::failed(format!("`{}` is not a compute kernel", compute.entry)))?;
        if let Some(check) = self.gradient_check().map_err(Verdict::failed)? {
            let fault = check.run(kernel, device).map_err(Verdict::failed)?;
            return Err(fault.map_or(Verdict::PASSED, Verdict::failed));
        }
        let source = &prepared.module.kernels[declared.source];
        let inputs = self.source().and_then(|text| inputs::parse(&text)).map_err(Verdict::failed)?;
        let bound = bind::bind(&prepared.module, source, &declared.interface, &inputs.values)
            .map_err(Verdict::failed)?;
        if let Err(lack) = kernel.check(device) {
            return Err(if self.needs_features() { Verdict::skipped(lack) } else { Verdict::failed(lack) });
        }

        let group = source.group_size.unwrap_or([1; 3]);
        let grid: Option<Vec<u32>> =
            compute.dispatch.iter().zip(group).map(|(groups, size)| groups.checked_mul(size)).collect();
        let grid = grid
            .and_then(|grid| grid.try_into().ok())
            .ok_or_else(|| Verdict::failed("the dispatch is too large"))?;
        let launch = || -> Result<String, slang_runtime::Error> {
            let make = |bytes: &[u8]| {
                RawBuffer::new(device, 1, bytes.len())
                    .and_then(|buffer| buffer.write(0, bytes).map(|()| buffer))
            };
            let image = |texture: &TestTexture| texture.make(device).map(|made| made.raw().clone());
            let buffers =
                bound.buffers.iter().map(|it| it.texture.as_ref().map_or_else(|| make(&it.bytes), image));
            let buffers = buffers.collect::<Result<Vec<_>, _>>()?;
            let slots = bound.slots.iter().zip(&kernel.info(device)?.buffers).map(|(slot, used)| {
                match (slot, used.texture) {
                    (&Some(index), _) => Ok(buffers[index].clone()),
                    (None, Some(texture)) => image(&TestTexture::blank(texture.shape)),
                    (None, None) => make(&[]),
                }
            });
            let slots = slots.collect::<Result<Vec<_>, _>>()?;
            kernel.launch(device, grid, &bound.data, &slots.iter().map(Some).collect::<Vec<_>>())?;
            device.wait()?;
            let mut text = String::new();
            for (buffer, given) in buffers.iter().zip(&bound.buffers).filter(|(_, given)| given.is_output) {
                let mut bytes = vec![0; buffer.size()];
                buffer.read(0, &mut bytes)?;
                if given.texture.is_some() {
                    bytes = Texture::try_from(buffer.clone())?.read(0)?;
                }
                if given.is_pointed_to {
                    bytes.clone_from(&given.bytes);
                }
                dump::dump(&bytes, given.scalar.filter(|_| compute.output_using_type), &mut text);
            }
            Ok(text)
        };
        Ok(Observed { dump: Some(launch().map_err(Verdict::failed)?), ..Observed::default() })
    }

    /// Without a `-target` it only checks. Text that is made goes to standard output.
    fn observe_compiler(&self) -> Result<Observed, String> {
        let flags = Flags::parse(&self.arguments())?;
        let (mut compiler, outputs) = (Compiler::default(), flags.outputs_in_memory());
        let made = flags.make(&mut compiler, std::slice::from_ref(&self.path), &outputs);
        for (output, bytes) in outputs.iter().zip(made.iter().flatten()) {
            if output.target.is_text() {
                crate::failure::output(bytes).map_err(|failure| failure.to_string())?;
            }
        }
        Ok(Observed { status: made.is_err().into(), errors: compiler.take_messages(false), dump: None })
    }
}

/// The test passes if NVRTC makes machine code of each kernel.
fn compile_for_gpu(package: &Package) -> Verdict {
    let compile = |source: &String| Nvrtc::get()?.cubin(source, "sm_90").map(drop);
    match package.cuda.values().try_for_each(compile) {
        Ok(()) => Verdict::PASSED,
        Err(missing @ Error::NoNvrtc(_)) => Verdict::skipped(missing),
        Err(error) => Verdict::failed(error),
    }
}

/// The errors alone, so that the first line of a failure says what is wrong.
fn errors_of(compiler: &mut Compiler) -> String {
    compiler.diagnostics.retain(|diagnostic| diagnostic.is_error());
    compiler.take_messages(false)
}
