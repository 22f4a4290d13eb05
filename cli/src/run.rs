//! `cargo slang run`

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use slang_abi::manifest::MANIFEST_FILE;
use slang_build::{CONFIG_FILE, Cache, Crate, LoadedProgram};
use slang_compiler::SourceMap;
use slang_runtime::{Device, Program, library, profile};

use crate::execute::{Executable, Libraries, describe_fault, host_crate, kernel_crate};
use crate::failure::{Failure, show, tell};
use crate::run_targets::{device_names, skip_unlaunched, targets_for};
use crate::source_options::{Purpose, SourceOptions};
use crate::{messages, progress, watch};

#[derive(clap::Args)]
pub struct Arguments {
    /// A .slang file, or a folder that `build` wrote
    #[arg(value_name = "FILE")]
    program: PathBuf,

    /// What `Device.open()` gives [default: SLANG_DEVICE, or else auto]
    #[arg(long, value_parser = PossibleValuesParser::new(device_names()))]
    device: Option<String>,

    /// Time the launches, and print a table or write JSON to OUT
    #[arg(long, value_name = "OUT")]
    profile: Option<Option<PathBuf>>,

    /// Run again whenever a file of the program changes
    #[arg(long)]
    watch: bool,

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
    if arguments.watch {
        let Err(failure) = watch::run(|| arguments.files());
        return Err(failure);
    }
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

    let mut loaded = arguments.source.load(Some(&arguments.program), Purpose::Build)?;
    let LoadedProgram { name, mut compiler, module, .. } = loaded.programs.remove(0);
    let compiled = module.and_then(|mut module| {
        skip_unlaunched(&mut module);
        compiler.program(&module, &targets_for(&module, Device::default_name().as_deref()))
    });
    let mut executable = Executable::new(&name, "run", show(compiled, &mut compiler)?);
    let main = executable.main()?;
    if !arguments.interpret {
        executable.print_host(&compiler.sources)?;
    }
    let cache = Cache::of_user()?;
    let libraries = progress::during(format!("compiling {name}"), || compile(&mut executable, &cache))?;
    let program = executable.load(&libraries)?;
    arguments.observe(&compiler.sources, || executable.run(main, &program, &compiler.sources))
}

/// Host code and kernels are two libraries, so that both compile at once and an edit redoes one.
fn compile(executable: &mut Executable, cache: &Cache) -> Result<Libraries, Failure> {
    executable.package.compile_cuda()?;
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
    /// The files that decide what the program is, with those that would if they existed.
    fn files(&self) -> Vec<PathBuf> {
        if self.program.is_dir() {
            return vec![self.program.join(MANIFEST_FILE)];
        }
        let mut files = vec![self.program.clone()];
        files.extend(self.program.ancestors().skip(1).map(|folder| folder.join(CONFIG_FILE)));
        if let Ok(loaded) = self.source.load(Some(&self.program), Purpose::Build) {
            let (sources, config) =
                (&loaded.programs[0].compiler.sources, loaded.root.map(|root| root.join(CONFIG_FILE)));
            files.extend(sources.dependencies().map(PathBuf::from).chain(sources.missed()).chain(config));
        }
        files
    }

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
            tell(&messages::highlighted(describe_fault(&fault, sources)));
            Failure::Reported
        });
        match &self.profile {
            Some(Some(path)) => crate::profile::write_json(&profile::finish(), path)?,
            Some(None) => tell(&crate::profile::table(&profile::finish())),
            None => {}
        }
        outcome
    }
}
