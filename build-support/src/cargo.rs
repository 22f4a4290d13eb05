//! A build script's conversation with cargo.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use slang_abi::cpu::{INSTRUCTION_SET_VARIABLE, InstructionSet};
use slang_compiler::Targets;

use crate::Error;
use crate::resolve::CargoBuild;

impl CargoBuild {
    pub fn from_environment() -> Result<Self, Error> {
        let features = std::env::var("CARGO_CFG_FEATURE").unwrap_or_default();
        Ok(Self {
            manifest_folder: variable("CARGO_MANIFEST_DIR")?.into(),
            out: Path::new(&variable("OUT_DIR")?).join("slang"),
            target: variable("TARGET")?,
            features: features.split_terminator(',').map(String::from).collect(),
        })
    }
}

pub(crate) fn variable(name: &str) -> Result<String, Error> {
    std::env::var(name)
        .map_err(|cause| Error::Setup(format!("{name}: {cause}; `slang_build::build` is for build scripts")))
}

/// The devices that the crate's `slang-runtime` was built with, as its build script reports them.
pub(crate) fn runtime_targets() -> Targets {
    match std::env::var("DEP_SLANG_RUNTIME_DEVICES") {
        Ok(names) => {
            Targets { required: Vec::new(), optional: names.split(',').filter_map(Targets::named).collect() }
        }
        Err(_) => Targets::any(),
    }
}

/// Portable code takes rustc as long as the others together, so a dev build for this machine leaves it
/// out unless this machine would run it.
pub(crate) fn instruction_sets() -> Result<&'static [InstructionSet], Error> {
    if variable("PROFILE")? != "debug" || variable("HOST")? != variable("TARGET")? {
        return Ok(&InstructionSet::ALL);
    }
    println!("cargo::rerun-if-env-changed={INSTRUCTION_SET_VARIABLE}");
    Ok(match InstructionSet::in_use() {
        Ok(InstructionSet::Avx512 | InstructionSet::Avx2) => &[InstructionSet::Avx512, InstructionSet::Avx2],
        _ => &InstructionSet::ALL,
    })
}

/// `level` is `warning` or `error`. After an error cargo fails the build.
pub(crate) fn report(level: &str, text: &str) {
    let lines = text.trim_end().lines().map(|line| format!("cargo::{level}={line}\n"));
    print!("{}", lines.collect::<String>());
}

/// Cargo reads lines of UTF-8, so another path would be lost, or read as a second instruction.
pub(crate) fn instruct(key: &str, path: &Path) -> Result<(), Error> {
    let text = path.to_str().filter(|text| !text.contains(['\n', '\r']));
    let text = text.ok_or_else(|| Error::Setup(format!("cargo cannot be told of the path {path:?}")))?;
    println!("cargo::{key}={text}");
    Ok(())
}

pub(crate) fn watch(path: &Path) -> Result<(), Error> {
    instruct("rerun-if-changed", path)
}

/// Has the script run again when any of `paths` comes to exist.
///
/// Cargo counts a watched path that is missing as changed in every build. But in a watched folder it passes
/// over a link that leads nowhere, and follows one that does.
#[cfg(unix)]
pub(crate) fn watch_missing(paths: &BTreeSet<PathBuf>, build: &CargoBuild) -> Result<(), Error> {
    let folder = build.out.join("missing-files");
    let link_all = || {
        if folder.exists() {
            std::fs::remove_dir_all(&folder)?;
        }
        std::fs::create_dir(&folder)?;
        let here = std::env::current_dir()?;
        for (number, path) in paths.iter().filter(|path| !path.is_dir()).enumerate() {
            std::os::unix::fs::symlink(here.join(path), folder.join(number.to_string()))?;
        }
        // Making the links is no change.
        std::fs::File::open(&folder)?.set_modified(std::time::UNIX_EPOCH)
    };
    // Some file systems have no links.
    if link_all().is_ok() { watch(&folder) } else { watch_surroundings(paths, build) }
}

#[cfg(not(unix))]
pub(crate) use watch_surroundings as watch_missing;

/// Watches the folders in which `paths` would appear, except for the crate's own and any that has the output.
pub(crate) fn watch_surroundings(paths: &BTreeSet<PathBuf>, build: &CargoBuild) -> Result<(), Error> {
    let folders: BTreeSet<_> =
        paths.iter().filter_map(|path| path.ancestors().find(|above| above.is_dir())).collect();
    let out = build.out.canonicalize().map_err(Error::io("find", &build.out))?;
    let is_quiet = |folder: &&Path| folder.canonicalize().is_ok_and(|folder| !out.starts_with(folder));
    folders.into_iter().filter(is_quiet).try_for_each(watch)
}
