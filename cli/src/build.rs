//! `cargo slang build`

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use slang_abi::manifest::{MANIFEST_FILE, Manifest, Seal};
use slang_build::{Cache, Error, Package, Shader, write_atomically};
use slang_compiler::host::{self, HostCode};

use crate::execute::host_crate;
use crate::failure::{Failure, show, tell};
use crate::progress;
use crate::source_options::{Purpose, SourceOptions};

/// The host code, for people to read.
const HOST_SOURCE_FILE: &str = "main.host.rs";

/// Lists the files of a build while it writes them, so that the next knows them as ours if it is cut short.
const UNFINISHED_FILE: &str = "unfinished-build.json";

/// What `manifest.json` holds.
#[derive(Serialize, Deserialize)]
struct Listing {
    #[serde(flatten)]
    manifest: Manifest,
    #[serde(flatten, skip_deserializing)]
    seal: Seal,
    /// The files for graphics APIs, which the runtime does not read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    shaders: Vec<String>,
}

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
    let loaded = arguments.source.load(arguments.file.as_deref(), Purpose::Build)?;
    let (targets, cache) = (loaded.targets(), Cache::of_user()?);
    let (mut outcome, mut compiled) = (Ok(()), Vec::new());
    for mut program in loaded.programs {
        let module = program.module.as_ref().map_err(|&failed| failed);
        let made = module.and_then(|module| program.compiler.program(module, &targets));
        let made = made.and_then(|made| Ok((made, program.shaders(&loaded.shader_targets)?)));
        match show(made, &mut program.compiler) {
            Ok((made, shaders)) => {
                let code = host::print(&made.host, &program.compiler.sources);
                let folder = arguments.folder_of(&program.name, loaded.root.as_deref());
                compiled.push((Package::new(&program.name, "build", made.kernels), shaders, code, folder));
            }
            Err(failure) => outcome = Err(failure),
        }
    }
    let write = |(package, shaders, code, folder): (_, _, _, PathBuf)| {
        write_program(package, shaders, &code, &folder, &cache).map(|()| folder)
    };
    let written: Vec<_> =
        progress::during("compiling".into(), || compiled.into_par_iter().map(write).collect());
    for folder in written {
        tell(&format!("built {}\n", folder?.display()));
    }
    outcome
}

impl Arguments {
    fn folder_of(&self, program: &str, root: Option<&Path>) -> PathBuf {
        match (&self.output, &self.file) {
            (Some(folder), Some(_)) => folder.clone(),
            (Some(folder), None) => folder.join(program),
            (None, _) => {
                let target = std::env::var_os("CARGO_TARGET_DIR").filter(|folder| !folder.is_empty());
                let own = root.filter(|_| self.file.is_none()).unwrap_or(Path::new("")).join("target");
                target.map_or(own, PathBuf::from).join("slang").join(program)
            }
        }
    }
}

fn write_program(
    mut package: Package,
    shaders: Vec<Shader>,
    code: &HostCode,
    folder: &Path,
    cache: &Cache,
) -> Result<(), Failure> {
    let unfinished = folder.join(UNFINISHED_FILE);
    let old_files = files_of_earlier_builds(folder)?;
    let main = code.has_main().then(|| {
        let (file, symbol) = package.add_main();
        (file, host_crate(&[&code.standalone(&symbol)]))
    });
    let source =
        main.as_ref().map(|(_, main)| (HOST_SOURCE_FILE.to_owned(), main.source.clone().into_bytes()));
    let mut files = package.compile_files(main, cache)?;
    let listing = Listing {
        seal: Seal::new(&package.manifest, &files, slang_runtime::Program::INTERFACE),
        manifest: package.manifest,
        shaders: shaders.iter().map(|shader| shader.file.clone()).collect(),
    };
    files.extend(source.into_iter().chain(shaders.into_iter().map(|shader| (shader.file, shader.bytes))));

    let is_foreign = |(file, bytes): &(&String, &Vec<u8>)| {
        !old_files.contains(file) && std::fs::read(folder.join(file)).is_ok_and(|old| old != **bytes)
    };
    if let Some((file, _)) = files.iter().find(is_foreign) {
        return Err(in_the_way(&folder.join(file)));
    }
    std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    let ours: Vec<_> = old_files.iter().chain(files.keys()).collect();
    write_atomically(&unfinished, &serde_json::to_vec(&ours).expect("it is plain data"))?;
    files.iter().try_for_each(|(file, bytes)| write_atomically(&folder.join(file), bytes))?;
    write_atomically(
        &folder.join(MANIFEST_FILE),
        &serde_json::to_vec_pretty(&listing).expect("it is plain data"),
    )?;
    let outdated = old_files.iter().filter(|file| !files.contains_key(*file)).map(|file| folder.join(file));
    for path in outdated.chain([unfinished]).filter(|path| !path.is_dir()) {
        // A build that runs at the same time may have removed it.
        unless_missing(std::fs::remove_file(&path)).map_err(Error::io("remove", &path))?;
    }
    Ok(())
}

fn unless_missing<T>(result: std::io::Result<T>) -> std::io::Result<Option<T>> {
    result
        .map(Some)
        .or_else(|cause| if cause.kind() == std::io::ErrorKind::NotFound { Ok(None) } else { Err(cause) })
}

fn in_the_way(path: &Path) -> Failure {
    Failure::Input(format!(
        "`{}` is not from an earlier build; remove it, or choose another folder",
        path.display()
    ))
}

/// A file that an earlier build may have left. One that is not ours is not to be replaced.
fn read_earlier<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Failure> {
    let json = unless_missing(std::fs::read(path)).map_err(Error::io("read", path))?;
    json.map(|json| serde_json::from_slice(&json).map_err(|_| in_the_way(path))).transpose()
}

fn files_of_earlier_builds(folder: &Path) -> Result<Vec<String>, Failure> {
    let mut files: Vec<String> = read_earlier(&folder.join(UNFINISHED_FILE))?.unwrap_or_default();
    if let Some(Listing { manifest, shaders, .. }) = read_earlier(&folder.join(MANIFEST_FILE))? {
        let source = manifest.main.is_some().then(|| HOST_SOURCE_FILE.to_owned());
        let blobs = manifest.kernels.into_iter().flat_map(|kernel| kernel.blobs.into_values());
        let locations = blobs.map(|blob| blob.location).chain(manifest.main);
        files.extend(locations.map(|location| location.file).chain(source).chain(shaders));
    }
    files.retain(|file| Path::new(file).file_name().is_some_and(|name| name == file.as_str()));
    Ok(files)
}
