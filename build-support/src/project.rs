//! Which programs a crate has, and how each is loaded: by `slang.toml`, or as the files in `src`.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rayon::prelude::*;
use slang_compiler::diagnostics::{Code, Unsaved, identity};
use slang_compiler::{Compiler, Diagnostic, HostRoots, Library, Options, ShaderTarget, Targets};

use crate::config::{CONFIG_FILE, Config};
use crate::libraries::Libraries;
use crate::resolve::{CargoBuild, MANIFEST_FILE};
use crate::{Error, LoadedProgram, identifier, source_files};

const SOURCE_FOLDER: &str = "src";

/// The Slang side of a crate.
pub struct Project {
    /// The devices. `None` unless `slang.toml` chooses.
    pub targets: Option<Targets>,
    /// The shading languages that `slang.toml` asks for.
    pub shader_targets: Vec<ShaderTarget>,
    /// The files that may be programs.
    pub candidates: Vec<Candidate>,
    /// What `[build]` gives every program.
    pub options: Options,
    /// The folder in which the candidates were found, if they were not listed. Those that others import or
    /// include are then no programs.
    pub(crate) searched: Option<PathBuf>,
    pub(crate) config: Config,
    pub(crate) build: Option<CargoBuild>,
    root: PathBuf,
    libraries: OnceLock<Result<Libraries, String>>,
}

/// A file that may be a program.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// What the program is called.
    pub name: String,
    /// Its first file, which imports or includes the others.
    pub source: PathBuf,
    /// The C++ files that are linked with it.
    pub cpp: Vec<PathBuf>,
    /// The project's, with the program's own settings added.
    pub options: Options,
}

impl Candidate {
    /// A file as a program that is named after it.
    pub fn of_file(source: &Path, options: Options) -> Self {
        let name = identifier(&source.file_stem().unwrap_or_default().to_string_lossy());
        Self { name, source: source.into(), cpp: Vec::new(), options }
    }

    /// With the options for finding errors, which makes nothing that would have to be linked.
    pub fn for_check(mut self, is_in_crate: bool) -> Self {
        self.options.host_roots = HostRoots::Evident;
        self.options.links_cpp = !is_in_crate || !self.cpp.is_empty();
        self.options.has_application = is_in_crate;
        self
    }
}

impl Project {
    /// The nearest crate that holds `path`, or else `path` as a project without cargo.
    /// The current folder is the empty path.
    pub fn around(path: &Path) -> Result<Self, Error> {
        Self::at(&Self::root_around(path))
    }

    /// Whether the folder has a `slang.toml` or a `Cargo.toml`.
    pub fn is_root(folder: &Path) -> bool {
        [CONFIG_FILE, MANIFEST_FILE].iter().any(|file| folder.join(file).is_file())
    }

    /// The folder of [`Project::around`].
    pub fn root_around(path: &Path) -> PathBuf {
        let depth = std::path::absolute(path.join(".")).map_or(1, |absolute| absolute.components().count());
        let above = |folder: &PathBuf| match folder.file_name() {
            Some(_) => folder.parent().map(Path::to_owned),
            None => Some(folder.join("..")),
        };
        let mut folders = std::iter::successors(Some(path.to_owned()), above).take(depth);
        folders.find(|folder| Self::is_root(folder)).unwrap_or_else(|| path.into())
    }

    /// Reads the project whose root is this folder. It needs no `slang.toml`.
    pub fn at(root: &Path) -> Result<Self, Error> {
        let config = Config::read(root)?;
        let (targets, shader_targets) = config.targets()?;
        let defines = |table| -> Result<Vec<_>, Error> {
            Ok(config.settings(table)?.into_iter().map(|setting| (setting.name, setting.text)).collect())
        };
        let include_dirs = config.tables.build.include.iter().map(|folder| config.folder(folder));
        let options = Options {
            include_dirs: include_dirs.collect::<Result<_, _>>()?,
            defines: defines(&config.tables.build.defines)?,
            ..Options::default()
        };
        let mut candidates = Vec::new();
        for (name, program) in &config.tables.program {
            let own = defines(&program.defines)?;
            let common =
                options.defines.iter().filter(|(name, _)| own.iter().all(|(other, _)| other != name));
            let options = Options {
                defines: common.chain(&own).cloned().collect(),
                constants: config.settings(&program.constants)?,
                instances: config.settings(&program.instances)?,
                ..options.clone()
            };
            let cpp = program.cpp.iter().map(|file| config.file(file)).collect::<Result<_, _>>()?;
            candidates.push(Candidate {
                name: config.name(name)?,
                source: config.file(&program.source)?,
                cpp,
                options,
            });
        }
        let searched =
            candidates.is_empty().then(|| root.join(SOURCE_FOLDER)).filter(|folder| folder.is_dir());
        if let Some(folder) = &searched {
            candidates.extend(
                source_files(folder, false)?.iter().map(|file| Candidate::of_file(file, options.clone())),
            );
        }
        let (root, libraries) = (root.to_owned(), OnceLock::new());
        Ok(Self {
            targets,
            shader_targets,
            candidates,
            options,
            searched,
            config,
            build: None,
            root,
            libraries,
        })
    }

    /// The folder that the paths of `slang.toml` start from.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Whether each candidate is a program, even if another reads it.
    pub fn lists_programs(&self) -> bool {
        self.searched.is_none()
    }

    /// How the crate loads `file`, if that is one of its programs or of the modules that it ships.
    pub fn candidate_for(&self, file: &Path) -> Result<Option<Candidate>, Error> {
        let mut known = self.candidates.iter().cloned().chain(self.shipped_modules()?);
        let found = known.find(|candidate| identity(&candidate.source) == identity(file));
        Ok(found.map(|candidate| Candidate { source: file.into(), ..candidate }))
    }

    /// The files of `[library]`. An importer's macros and include folders apply to them, and not this crate's.
    pub fn shipped_modules(&self) -> Result<Vec<Candidate>, Error> {
        let Some(library) = &self.config.tables.library else { return Ok(Vec::new()) };
        let files = source_files(&self.config.folder(&library.modules)?, true)?;
        Ok(files.iter().map(|file| Candidate::of_file(file, Options::default())).collect())
    }

    /// Runs the front end on each program.
    pub fn load_programs(&self) -> Result<Vec<LoadedProgram>, Error> {
        let programs = self.load_all(&self.candidates, self.searched.is_some());
        self.check_names(programs.iter().map(|program| program.name.as_str()))?;
        Ok(programs)
    }

    /// With `roots_only`, it leaves out those that another of them reads.
    pub fn load_all(&self, candidates: &[Candidate], roots_only: bool) -> Vec<LoadedProgram> {
        let mut programs: Vec<_> = candidates.par_iter().map(|candidate| self.load(candidate)).collect();
        if roots_only {
            let mut is_root =
                roots(candidates, programs.iter().map(|program| program.compiler.sources.dependencies()))
                    .into_iter();
            programs.retain(|_| is_root.next() == Some(true));
        }
        programs
    }

    /// Runs the front end on a candidate, with its files as they are on disk.
    pub fn load(&self, candidate: &Candidate) -> LoadedProgram {
        self.load_unsaved(candidate, &Unsaved::new())
    }

    /// Asks cargo for the dependencies only if an import needs them, since that takes time.
    pub fn load_unsaved(&self, candidate: &Candidate, unsaved: &Unsaved) -> LoadedProgram {
        let program = LoadedProgram::new(candidate.clone(), self.compiler(unsaved));
        if !self.needs_libraries(&program.compiler.diagnostics) {
            return program;
        }
        let (mut candidate, mut compiler) = (candidate.clone(), self.compiler(unsaved));
        match self.importable() {
            Ok(libraries) => candidate.options.libraries = libraries,
            Err(cause) => compiler.diagnostics.push(Diagnostic::error(Code::OtherTool, cause)),
        }
        LoadedProgram::new(candidate, compiler)
    }

    /// One in which the spans of a candidate's settings lie in `slang.toml`.
    pub fn compiler(&self, unsaved: &Unsaved) -> Compiler {
        let mut compiler = self.config.compiler();
        compiler.sources.unsaved = unsaved.clone();
        compiler
    }

    /// Whether loading again with [`Project::importable`] may help.
    pub fn needs_libraries(&self, diagnostics: &[Diagnostic]) -> bool {
        diagnostics.iter().any(|found| found.code == Code::ModuleNotFound)
            && self.root.join(MANIFEST_FILE).is_file()
    }

    /// The modules that the crate and its dependencies ship. The first call asks cargo.
    pub fn importable(&self) -> Result<Vec<Library>, &str> {
        if self.root.join(MANIFEST_FILE).is_file() {
            self.libraries().map(Libraries::to_vec)
        } else {
            Ok(Vec::new())
        }
    }

    pub(crate) fn libraries(&self) -> Result<&Libraries, &str> {
        let find = || Libraries::of_crate(&self.root, self.build.as_ref()).map_err(|cause| cause.to_string());
        self.libraries.get_or_init(find).as_ref().map_err(String::as_str)
    }

    /// What the search for libraries read, if there was one.
    pub(crate) fn searched_libraries(&self) -> Option<&Libraries> {
        self.libraries.get()?.as_ref().ok()
    }

    pub(crate) fn check_names<'n>(&self, programs: impl Iterator<Item = &'n str>) -> Result<(), Error> {
        // Some file systems ignore case.
        let mut names: Vec<_> = programs.map(str::to_ascii_lowercase).collect();
        names.sort();
        if let Some([name, _]) = names.array_windows().find(|[first, second]| first == second) {
            return Err(Error::Setup(format!(
                "two programs are called `{name}`; give them names in {CONFIG_FILE}"
            )));
        }
        if names.is_empty() && self.config.tables.library.is_none() {
            return Err(Error::Setup(format!(
                "there is no program: `{}` has no .slang file, and no {CONFIG_FILE} lists one",
                self.root.join(SOURCE_FOLDER).display()
            )));
        }
        Ok(())
    }
}

/// For each candidate, whether no other reads it. `read` has the files that each one reads.
pub(crate) fn roots<'p>(
    candidates: &[Candidate],
    read: impl Iterator<Item = impl Iterator<Item = &'p Path>>,
) -> Vec<bool> {
    let sources: Vec<_> = candidates.iter().map(|candidate| identity(&candidate.source)).collect();
    let read: Vec<Vec<_>> = read.map(|files| files.map(identity).collect()).collect();
    let reads = |reader: usize, file: usize| read[reader].contains(&sources[file]);
    // Files that read each other all stay, so that their errors are seen.
    let all = 0..sources.len();
    all.clone().map(|file| !all.clone().any(|other| reads(other, file) && !reads(file, other))).collect()
}
