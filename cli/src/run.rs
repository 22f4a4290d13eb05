//! `cargo slang run`

use std::path::{Path, PathBuf};

use slang_build::{Cache, Crate, LoadedProgram};
use slang_compiler::{Options, SourceMap};
use slang_runtime::{Device, Program, library, profile};

use crate::execute::{
    DEVICE_NAMES, Executable, Libraries, describe_fault, host_crate, kernel_crate, targets_for,
};
use crate::failure::{Failure, show, tell};
use crate::source_options::SourceOptions;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .slang file, or a folder that `build` wrote
    #[arg(value_name = "FILE")]
    program: PathBuf,

    /// What `Device.open()` gives [default: SLANG_DEVICE, or else auto]
    #[arg(long, value_parser = DEVICE_NAMES)]
    device: Option<String>,

    /// Write the time of each launch to this file, as JSON
    #[arg(long, value_name = "OUT")]
    profile: Option<PathBuf>,

    /// Interpret host code, as is done when there is no rustc
    #[arg(long)]
    interpret: bool,

    #[command(flatten)]
    source: SourceOptions,

    /// What `Args` gives the program
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<String>,
}

/// Gives the program's own exit status.
pub fn run(arguments: Arguments) -> Result<i32, Failure> {
    if let Some(name) = &arguments.device {
        Device::set_default(name);
    }
    library::set_arguments(arguments.arguments.clone()).expect("no program has run yet");
    if arguments.program.is_dir() {
        if arguments.interpret || !arguments.source.include.is_empty() || !arguments.source.define.is_empty()
        {
            return Err(Failure::Usage(
                "`--interpret`, `-I` and `-D` need source, and a folder is built already".into(),
            ));
        }
        let program = Program::load(&arguments.program)?;
        return arguments.observe(&SourceMap::default(), || program.run_main());
    }

    let options = arguments.source.added_to(Options::default());
    let LoadedProgram { name, mut compiler, module } = LoadedProgram::from_file(&arguments.program, &options);
    let compiled = module.and_then(|module| {
        compiler.program(&module, &targets_for(&module, Device::default_name().as_deref()))
    });
    let mut executable = Executable::new(&name, "run", show(compiled, &mut compiler)?);
    let main = executable.main()?;
    if !arguments.interpret {
        executable.print_host(&compiler.sources)?;
    }
    executable.package.compile_cuda()?;
    let cache = Cache::of_user()?;
    let libraries = compile(&mut executable, &cache)?;
    let program = executable.load(&libraries)?;
    arguments.observe(&compiler.sources, || executable.run(main, &program, &compiler.sources))
}

/// Host code and kernels are two libraries, so that both compile at once and an edit redoes one.
fn compile(executable: &mut Executable, cache: &Cache) -> Result<Libraries, Failure> {
    let native = &executable.package.native;
    let kernels = (!native.is_empty()).then(|| kernel_crate(native)).transpose()?;
    let host = executable.host_module.as_deref().map(|module| host_crate(&[module]));
    let compile = |code: Option<Crate>| code.map(|code| cache.compile(&code, None)).transpose();
    let (host, kernels) = std::thread::scope(|scope| {
        let host = scope.spawn(|| compile(host));
        let kernels = compile(kernels);
        (host.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), kernels)
    });
    match host.and_then(|host| Ok(Libraries { host, kernels: kernels? })) {
        Err(slang_build::Error::NoRustc) => {
            executable.do_without_rustc();
            Ok(Libraries::default())
        }
        libraries => Ok(libraries?),
    }
}

impl Arguments {
    /// Runs `main`, reports its fault, and writes the profile of the launches before that too.
    fn observe(
        &self,
        sources: &SourceMap,
        main: impl FnOnce() -> Result<i32, slang_runtime::Error>,
    ) -> Result<i32, Failure> {
        if self.profile.is_some() {
            profile::start();
        }
        let outcome = main().map_err(|fault| {
            tell(&describe_fault(&fault, sources));
            Failure::Reported
        });
        self.profile.as_deref().map_or(Ok(()), write_profile)?;
        outcome
    }
}

fn write_profile(path: &Path) -> Result<(), Failure> {
    let row = |launch: profile::LaunchTime| serde_json::json!({ "kernel": launch.kernel, "device": launch.device, "seconds": launch.time.as_secs_f64() });
    let launches: Vec<_> = profile::finish().into_iter().map(row).collect();
    let json = format!("{:#}\n", serde_json::json!({ "launches": launches }));
    Ok(std::fs::write(path, json).map_err(slang_build::Error::io("write", path))?)
}
