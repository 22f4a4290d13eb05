//! The work of a build script, and its conversation with cargo.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use slang_abi::manifest::MANIFEST_FILE;
use slang_compiler::host::{self, EmbeddedBlob};
use slang_compiler::{Target, Targets, cfamily, with_deep_stack};

use crate::{Cache, Crate, Error, LoadedProgram, Nvrtc, Package, Project, cpp, nvrtc, write_atomically};

/// Compiles the crate's Slang programs for `slang_runtime::include_program!`. Call it from `build.rs`.
///
/// The programs are those of `slang.toml` or, without one, each `src/*.slang` that no other imports
/// or includes. Warnings go to cargo. After an error it prints the diagnostics and exits.
pub fn build() {
    match with_deep_stack(build_programs) {
        Ok(true) => return,
        Ok(false) => {}
        Err(error) => eprintln!("error: {error}"),
    }
    std::process::exit(1)
}

/// Gives whether the Slang source was free of errors.
fn build_programs() -> Result<bool, Error> {
    let mut project = Project::in_current_folder()?;
    (project.options.links_cpp, project.options.has_application) = (true, true);
    project.inputs.iter().try_for_each(|path| watch(path))?;
    let mut targets = project.targets.clone().unwrap_or_else(runtime_targets);
    if targets.required.iter().chain(&targets.optional).any(|&target| target == Target::Cuda) {
        nvrtc::VARIABLES.iter().for_each(|name| println!("cargo::rerun-if-env-changed={name}"));
    }
    if targets.optional.contains(&Target::Cuda)
        && let Err(missing) = Nvrtc::get()
    {
        println!("cargo::warning=the kernels get no code for `cuda`: {missing}");
        targets.optional.retain(|&target| target != Target::Cuda);
    }
    let out = PathBuf::from(variable("OUT_DIR")?).join("slang");
    let owner = format!("{}-{}", variable("CARGO_PKG_NAME")?, variable("CARGO_PKG_VERSION")?);

    let (mut packages, mut is_clean) = (Vec::new(), true);
    for LoadedProgram { name, mut compiler, module } in project.load()? {
        compiler.sources.dependencies().try_for_each(watch)?;
        let Ok(program) = module.and_then(|module| compiler.program(&module, &targets)) else {
            eprint!("{}", compiler.take_messages(false));
            is_clean = false;
            continue;
        };
        compiler.take_messages(false).trim_end().lines().for_each(|line| println!("cargo::warning={line}"));
        let mut package = Package::new(&name, &owner, program.kernels);
        package.compile_cuda()?;
        let (prefix, cpp) = (package.symbol_prefix(), project.cpp.get(&name));
        if let Some(files) = cpp {
            let bridge = cfamily::bridge(&program.host, &name, prefix, &compiler.sources);
            cpp::build(&package, &bridge, files, &out.join(&name))?;
        }
        let code = host::print_beside_cpp(&program.host, &compiler.sources, cpp.map(|_| prefix));
        packages.push((package, code));
    }
    if is_clean {
        // No program has this name, since it is not an identifier.
        let cache = Cache::trusting(out.join("compiled-kernels"))?;
        packages.par_iter().try_for_each(|(package, code)| write_program(package, code, &out, &cache))?;
        remove_dropped_programs(&out, &packages)?;
        instruct("rustc-link-search=native", &out)?;
    }
    Ok(is_clean)
}

fn write_program(package: &Package, code: &host::HostCode, out: &Path, cache: &Cache) -> Result<(), Error> {
    let folder = out.join(&package.manifest.name);
    std::fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
    write_atomically(&folder.join(MANIFEST_FILE), &package.manifest_json())?;
    package.blobs.iter().try_for_each(|(file, bytes)| write_atomically(&folder.join(file), bytes))?;

    let library = package.symbol_prefix();
    if !package.native.is_empty() {
        let object = cache.compile(&Crate::kernel_object(&package.native, &variable("TARGET")?), None)?;
        // An archive, unlike a bare object, travels inside an rlib to whatever links that.
        let archived =
            cc::Build::new().cargo_metadata(false).out_dir(out).object(object).try_compile(library);
        archived.map_err(|error| Error::Setup(format!("cannot archive the CPU kernels: {error}")))?;
    }
    let files = package.blobs.keys().map(|file| EmbeddedBlob::File(file));
    let symbols = package
        .native
        .iter()
        .map(|kernel| EmbeddedBlob::Symbol { file: &kernel.file, symbol: &kernel.symbol });
    let module = code.embedded(MANIFEST_FILE, library, &files.chain(symbols).collect::<Vec<_>>());
    write_atomically(&folder.join(MODULE_FILE), module.as_bytes())
}

/// What `include_program!` includes.
const MODULE_FILE: &str = "module.rs";

/// Cargo keeps `OUT_DIR`, so without this a program whose source is gone could still be included.
fn remove_dropped_programs(out: &Path, packages: &[(Package, host::HostCode)]) -> Result<(), Error> {
    for entry in std::fs::read_dir(out).map_err(Error::io("read", out))?.flatten() {
        let module = entry.path().join(MODULE_FILE);
        if module.is_file()
            && !packages.iter().any(|(package, _)| entry.file_name() == *package.manifest.name)
        {
            std::fs::remove_file(&module).map_err(Error::io("remove", &module))?;
        }
    }
    Ok(())
}

/// The devices that the crate's `slang-runtime` was built with, as its build script reports them.
fn runtime_targets() -> Targets {
    match std::env::var("DEP_SLANG_RUNTIME_DEVICES") {
        Ok(names) => {
            Targets { required: Vec::new(), optional: names.split(',').filter_map(Targets::named).collect() }
        }
        Err(_) => Targets::any(),
    }
}

pub(crate) fn variable(name: &str) -> Result<String, Error> {
    std::env::var(name)
        .map_err(|cause| Error::Setup(format!("{name}: {cause}; `slang_build::build` is for build scripts")))
}

pub(crate) fn watch(path: &Path) -> Result<(), Error> {
    instruct("rerun-if-changed", path)
}

/// Cargo reads lines of UTF-8, so another path would be lost, or read as a second instruction.
fn instruct(key: &str, path: &Path) -> Result<(), Error> {
    let text = path.to_str().filter(|text| !text.contains(['\n', '\r']));
    let text = text.ok_or_else(|| Error::Setup(format!("cargo cannot be told of the path {path:?}")))?;
    println!("cargo::{key}={text}");
    Ok(())
}
