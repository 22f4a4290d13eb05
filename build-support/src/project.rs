//! Which programs a crate has, and how they are built: `slang.toml`, or the files in `src`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use slang_compiler::diagnostics::read_text;
use slang_compiler::{Compiler, Failed, Module, Options, Targets};

use crate::{Error, identifier};

const CONFIG_FILE: &str = "slang.toml";
const SOURCE_FOLDER: &str = "src";

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    #[serde(default)]
    build: BuildConfig,
    #[serde(default)]
    program: BTreeMap<String, ProgramConfig>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct BuildConfig {
    targets: Option<Vec<String>>,
    #[serde(default)]
    include: Vec<PathBuf>,
    #[serde(default)]
    defines: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ProgramConfig {
    source: PathBuf,
    #[serde(default)]
    cpp: Vec<PathBuf>,
}

/// The Slang side of the crate in the current folder.
pub struct Project {
    /// `links_cpp` counts only for the programs that list C++ files.
    pub options: Options,
    /// `None` unless `slang.toml` chooses.
    pub targets: Option<Targets>,
    /// The files and folders that decide what the programs are.
    pub inputs: Vec<PathBuf>,
    /// The C++ files of each program that has any, by its name.
    pub cpp: BTreeMap<String, Vec<PathBuf>>,
    /// Names and sources.
    candidates: Vec<(String, PathBuf)>,
    /// The candidates were not listed, so those that others import or include are no programs.
    is_discovered: bool,
}

/// A program that has been through the front end.
pub struct LoadedProgram {
    pub name: String,
    pub compiler: Compiler,
    pub module: Result<Module, Failed>,
}

impl LoadedProgram {
    /// Loads a file, as a program that is named after it.
    pub fn from_file(source: &Path, options: &Options) -> Self {
        Self::new(name_of(source), source, options)
    }

    fn new(name: String, source: &Path, options: &Options) -> Self {
        let mut compiler = Compiler::default();
        let module = compiler.load(&[source], options);
        Self { name, compiler, module }
    }
}

impl Project {
    pub fn in_current_folder() -> Result<Self, Error> {
        let path = Path::new(CONFIG_FILE);
        let wrong = |message: String| Error::Setup(format!("{CONFIG_FILE}: {}", message.trim_end()));
        let (config, mut inputs): (Config, _) = match read_text(path) {
            Ok(text) => (toml::from_str(&text).map_err(|error| wrong(error.to_string()))?, vec![path.into()]),
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Default::default(),
            Err(cause) => return Err(Error::io("read", path)(cause)),
        };
        if let Some(name) = config.program.keys().find(|name| name.is_empty() || identifier(name) != **name) {
            return Err(wrong(format!("the program name `{name}` must be of letters, digits and `_`")));
        }
        let target = |name: &String| {
            Targets::named(name)
                .ok_or_else(|| wrong(format!("`{name}` is not a target; use `wgpu`, `cpu` or `cuda`")))
        };
        let required = config.build.targets.map(|names| names.iter().map(target).collect()).transpose()?;

        let with_cpp = config.program.iter().filter(|(_, program)| !program.cpp.is_empty());
        let cpp = with_cpp.map(|(name, program)| (name.clone(), program.cpp.clone())).collect();
        let is_discovered = config.program.is_empty();
        let candidates = if is_discovered {
            inputs.push(SOURCE_FOLDER.into());
            source_files()?.into_iter().map(|path| (name_of(&path), path)).collect()
        } else {
            config.program.into_iter().map(|(name, program)| (name, program.source)).collect()
        };
        let defines = config.build.defines.into_iter().collect();
        Ok(Self {
            options: Options { include_dirs: config.build.include, defines, ..Options::default() },
            targets: required.map(|required| Targets { required, optional: Vec::new() }),
            inputs,
            cpp,
            candidates,
            is_discovered,
        })
    }

    /// Runs the front end on each program. There is at least one.
    pub fn load(&self) -> Result<Vec<LoadedProgram>, Error> {
        let load = |(name, source): &(String, PathBuf)| {
            let links_cpp = self.options.links_cpp && self.cpp.contains_key(name);
            LoadedProgram::new(name.clone(), source, &Options { links_cpp, ..self.options.clone() })
        };
        let mut programs: Vec<_> = self.candidates.iter().map(load).collect();
        if self.is_discovered {
            let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
            let sources: Vec<_> = self.candidates.iter().map(|(_, source)| real(source)).collect();
            let read: Vec<Vec<_>> = programs
                .iter()
                .map(|program| program.compiler.sources.dependencies().map(real).collect())
                .collect();
            let reads = |reader: usize, file: usize| read[reader].contains(&sources[file]);
            // Files that read each other all stay, so that their errors are seen.
            let mut is_part = (0..sources.len())
                .map(|file| (0..sources.len()).any(|other| reads(other, file) && !reads(file, other)));
            programs.retain(|_| is_part.next() == Some(false));
        }
        let mut names: Vec<_> = programs.iter().map(|program| program.name.to_ascii_lowercase()).collect();
        names.sort();
        if let Some(pair) = names.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::Setup(format!(
                "two programs are called `{}`; give them names in {CONFIG_FILE}",
                pair[0]
            )));
        }
        if programs.is_empty() {
            return Err(Error::Setup(format!(
                "there is no program: `{SOURCE_FOLDER}` has no .slang file, and no {CONFIG_FILE} lists one"
            )));
        }
        Ok(programs)
    }
}

fn name_of(source: &Path) -> String {
    identifier(&source.file_stem().unwrap_or_default().to_string_lossy())
}

fn source_files() -> Result<Vec<PathBuf>, Error> {
    let folder = Path::new(SOURCE_FOLDER);
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let entries =
        std::fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.map_err(Error::io("read", folder))?;
    // Editors and archivers leave hidden files beside the real ones.
    let is_hidden =
        |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    files.retain(|path| {
        path.extension().is_some_and(|extension| extension == "slang") && path.is_file() && !is_hidden(path)
    });
    files.sort();
    Ok(files)
}
