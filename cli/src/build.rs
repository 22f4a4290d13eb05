//! `cargo slang build`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use slang_abi::cpu::InstructionSet;
use slang_abi::manifest::{MANIFEST_FILE, Manifest};
use slang_build::{Cache, Crate, Error, LoadedProgram, Package, write_atomically};
use slang_compiler::HostRoots;
use slang_compiler::host::{self, HostCode};

use crate::failure::{Failure, show, tell};
use crate::source_options::SourceOptions;

/// The host code, for people to read.
const HOST_SOURCE_FILE: &str = "main.host.rs";

#[derive(clap::Args)]
pub struct Arguments {
    /// The program [default: the programs of the crate in this folder]
    file: Option<PathBuf>,

    /// The program's folder or, without FILE, the folder of those [default: target/slang/<program>]
    #[arg(short, value_name = "DIR")]
    output: Option<PathBuf>,

    #[command(flatten)]
    source: SourceOptions,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let (programs, targets) = arguments.source.load(arguments.file.as_slice(), HostRoots::All)?;
    let cache = Cache::of_user()?;
    let mut outcome = Ok(());
    for LoadedProgram { name, mut compiler, module } in programs {
        match show(module.and_then(|module| compiler.program(&module, &targets)), &mut compiler) {
            Ok(program) => {
                let folder = arguments.folder_of(&name);
                let code = host::print(&program.host, &compiler.sources);
                write_program(Package::new(&name, "build", program.kernels), &code, &folder, &cache)?;
                tell(&format!("built {}\n", folder.display()));
            }
            Err(failure) => outcome = Err(failure),
        }
    }
    outcome
}

impl Arguments {
    fn folder_of(&self, program: &str) -> PathBuf {
        match (&self.output, &self.file) {
            (Some(folder), Some(_)) => folder.clone(),
            (Some(folder), None) => folder.join(program),
            (None, _) => {
                let target = std::env::var_os("CARGO_TARGET_DIR").filter(|folder| !folder.is_empty());
                Path::new(&target.unwrap_or("target".into())).join("slang").join(program)
            }
        }
    }
}

/// The bytes of each blob of a package, and of the library `main`, by file name.
pub fn compile_files(
    package: &mut Package,
    main: Option<(String, Crate)>,
    cache: &Cache,
) -> Result<BTreeMap<String, Vec<u8>>, Error> {
    package.compile_cuda()?;
    let library = |kernel| Crate::kernel_library([kernel], &InstructionSet::ALL);
    let crates: Vec<_> =
        package.native.iter().map(|kernel| (kernel.file.clone(), library(kernel))).chain(main).collect();
    let compile = |(file, code): (String, Crate)| {
        let path = cache.compile(&code, None)?;
        Ok((file, std::fs::read(&path).map_err(Error::io("read", &path))?))
    };
    let mut files = crates.into_par_iter().map(compile).collect::<Result<BTreeMap<_, _>, Error>>()?;
    files.append(&mut package.blobs);
    Ok(files)
}

fn write_program(mut package: Package, code: &HostCode, folder: &Path, cache: &Cache) -> Result<(), Failure> {
    let old_files = files_of_earlier_build(folder)?;
    let main = code.has_main().then(|| {
        let (file, symbol) = package.add_main();
        (file, Crate::host_library(slang_runtime::host::standalone_source(), &[&code.standalone(&symbol)]))
    });
    let source =
        main.as_ref().map(|(_, main)| (HOST_SOURCE_FILE.to_owned(), main.source.clone().into_bytes()));
    let mut files = compile_files(&mut package, main, cache)?;
    files.extend(source);

    let is_foreign = |(file, bytes): &(&String, &Vec<u8>)| {
        !old_files.contains(file) && std::fs::read(folder.join(file)).is_ok_and(|old| old != **bytes)
    };
    if let Some((file, _)) = files.iter().find(is_foreign) {
        return Err(in_the_way(&folder.join(file)));
    }
    std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    files.iter().try_for_each(|(file, bytes)| write_atomically(&folder.join(file), bytes))?;
    write_atomically(&folder.join(MANIFEST_FILE), &package.manifest_json())?;
    for path in old_files.iter().filter(|file| !files.contains_key(*file)).map(|file| folder.join(file)) {
        if path.is_file() {
            std::fs::remove_file(&path).map_err(Error::io("remove", &path))?;
        }
    }
    Ok(())
}

fn in_the_way(path: &Path) -> Failure {
    Failure::Input(format!(
        "`{}` is not from an earlier build; remove it, or choose another folder",
        path.display()
    ))
}

/// What an earlier build wrote in the folder. A manifest that is not ours is not to be replaced.
fn files_of_earlier_build(folder: &Path) -> Result<Vec<String>, Failure> {
    let path = folder.join(MANIFEST_FILE);
    if !path.exists() {
        return Ok(Vec::new());
    }
    let json = std::fs::read(&path).map_err(Error::io("read", &path))?;
    let manifest: Manifest = serde_json::from_slice(&json).map_err(|_| in_the_way(&path))?;
    let source = manifest.main.is_some().then(|| HOST_SOURCE_FILE.to_owned());
    let blobs =
        manifest.kernels.into_iter().flat_map(|kernel| kernel.blobs.into_values().map(|blob| blob.location));
    let files = blobs.chain(manifest.main).map(|location| location.file).chain(source);
    Ok(files.filter(|file| Path::new(file).file_name().is_some_and(|name| name == file.as_str())).collect())
}
