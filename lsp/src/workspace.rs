//! Which programs the open files belong to, and which of those have to be checked again.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use lsp_types as lsp;
use slang_build::{CONFIG_FILE, Cache, Project};
use slang_compiler::diagnostics::identity;
use slang_compiler::{Module, SourceMap};

use crate::diagnostics::Finding;
use crate::documents::Document;
use crate::locations::Encoding;
use crate::program::{Program, files_read};

/// What a project is made from: when its manifests were written, and the programs that it may find.
type Inputs = (Vec<Option<SystemTime>>, BTreeSet<PathBuf>);

/// Its maps have the [`identity`] of a file as their key.
pub struct Workspace {
    pub folders: Vec<PathBuf>,
    pub encoding: Encoding,
    pub documents: BTreeMap<PathBuf, Document>,
    /// The programs of the open files.
    pub checked: Vec<Checked>,
    /// By their folders.
    pub projects: HashMap<PathBuf, KnownProject>,
    pub published: HashMap<PathBuf, lsp::PublishDiagnosticsParams>,
    /// To be shown to the user.
    pub warnings: Vec<String>,
    pub cache: OnceCell<Option<Cache>>,
    /// Freeing these takes time, so it waits until the diagnostics are out.
    pub outdated: Vec<(Module, SourceMap)>,
    /// `None` if the programs of the open files have to be found again.
    owners: Option<HashMap<PathBuf, Vec<Program>>>,
}

pub struct Checked {
    pub program: Program,
    pub findings: Vec<Finding>,
    /// The last result without errors, which still says where functions run while the user types.
    pub sound: Option<(Module, SourceMap)>,
    is_stale: bool,
    /// With those that it looked for in vain.
    files: HashSet<PathBuf>,
}

#[derive(Default)]
pub struct KnownProject {
    inputs: Inputs,
    /// The last one that could be read.
    project: Option<Rc<Project>>,
    pub findings: Vec<Finding>,
}

/// The files that each program reads, for as long as nothing changes.
#[derive(Default)]
pub struct Readers(Vec<(Program, HashSet<PathBuf>)>);

impl Workspace {
    pub fn new(folders: Vec<PathBuf>, encoding: Encoding) -> Self {
        let (documents, checked, projects, published, warnings, cache, outdated, owners) = Default::default();
        let folders = folders.iter().map(|folder| identity(folder)).collect();
        Self { folders, encoding, documents, checked, projects, published, warnings, cache, outdated, owners }
    }

    /// The text of a file has changed.
    pub fn touch(&mut self, path: &Path) {
        let file = identity(path);
        self.checked.iter_mut().for_each(|checked| checked.is_stale |= checked.files.contains(&file));
        let is_current = |(root, known): (&PathBuf, &KnownProject)| known.inputs == inputs_of(root);
        if !self.projects.iter().all(is_current) {
            self.reconsider();
        }
    }

    /// Files may have come or gone.
    pub fn reconsider(&mut self) {
        self.owners = None;
    }

    /// Checks one program. It gives `false` if all are up to date.
    pub fn check_next(&mut self) -> bool {
        self.plan();
        let Some(index) = self.checked.iter().position(|checked| checked.is_stale) else { return false };
        // First, so that a program which crashes the compiler is not tried without end.
        self.checked[index].is_stale = false;
        let loaded = self.checked[index].program.check(&self.unsaved());
        let root = identity(&loaded.candidate.source);
        let findings = self.findings(&loaded.compiler, &root);
        let sources = loaded.compiler.sources;
        let mut files = files_read(&sources);
        files.extend(sources.missed().iter().map(|path| identity(path)).chain([root]));

        let checked = &mut self.checked[index];
        let is_open = |file: &PathBuf| self.documents.contains_key(file);
        // With an import more or less, an open file may belong to another program.
        if !checked.files.is_empty() && checked.files.symmetric_difference(&files).any(is_open) {
            self.owners = None;
        }
        (checked.findings, checked.files, checked.program.candidate) = (findings, files, loaded.candidate);
        if let Ok(module) = loaded.module {
            self.outdated.extend(checked.sound.replace((module, sources)));
        }
        true
    }

    /// The programs in which a file is checked. There is at least one.
    pub fn programs_of(&mut self, file: &Path) -> Vec<Program> {
        self.plan();
        let known = self.owners.as_ref().and_then(|owners| owners.get(file).cloned());
        known.unwrap_or_else(|| self.find_programs(file, &mut Readers::default()))
    }

    fn plan(&mut self) {
        if self.owners.is_some() {
            return;
        }
        let (mut readers, mut owners) = (Readers::default(), HashMap::new());
        let mut earlier = std::mem::take(&mut self.checked);
        // The library means nothing as a user's program.
        for file in self.documents.keys().filter(|file| !self.is_copy(file)).cloned().collect::<Vec<_>>() {
            let programs = self.find_programs(&file, &mut readers);
            for program in &programs {
                if let Some(index) = earlier.iter().position(|checked| checked.program == *program) {
                    self.checked.push(earlier.swap_remove(index));
                } else if self.checked.iter().all(|checked| checked.program != *program) {
                    let (findings, sound, files) = Default::default();
                    self.checked.push(Checked {
                        program: program.clone(),
                        findings,
                        sound,
                        is_stale: true,
                        files,
                    });
                }
            }
            owners.insert(file, programs);
        }
        let roots: HashSet<_> = self.documents.values().map(|document| root_of(&document.path)).collect();
        self.projects.retain(|root, _| roots.contains(root));
        self.owners = Some(owners);
    }

    /// Those of its crate that read it, or else the module that it is a part of, or else the file alone.
    pub fn find_programs(&mut self, file: &Path, readers: &mut Readers) -> Vec<Program> {
        let path = self.documents.get(file).map_or(file, |document| &document.path).to_owned();
        let project = self.project_of(&path);
        let mut all = Vec::new();
        if let Some(project) = &project {
            let shipped = project.shipped_modules().unwrap_or_default();
            all.extend(
                project
                    .candidates
                    .iter()
                    .chain(&shipped)
                    .map(|candidate| Program::of_crate(project, candidate)),
            );
        }
        let (own, others): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|program| identity(&program.candidate.source) == file);
        let mut found: Vec<_> =
            others.into_iter().filter(|program| self.reads(program, file, readers)).collect();
        // A file that another includes may be nothing on its own. Of files in `src`, only the roots are programs.
        let is_listed = project.as_ref().is_some_and(|project| project.lists_programs());
        let is_part = self.is_part(file);
        if found.is_empty() && is_part {
            found.extend(self.find_whole(file, readers));
        }
        if found.is_empty() || is_listed && !is_part {
            found.splice(..0, own);
        }
        let sources: Vec<_> = found.iter().map(|program| identity(&program.candidate.source)).collect();
        let is_inner = |source: &PathBuf, program: &Program, readers: &mut Readers| {
            let mut pairs = found.iter().zip(&sources);
            !is_listed
                && pairs.any(|(other, its)| {
                    self.reads(other, source, readers) && !self.reads(program, its, readers)
                })
        };
        let roots =
            found.iter().zip(&sources).filter(|(program, source)| !is_inner(source, program, readers));
        let roots: Vec<_> = roots.map(|(program, _)| program.clone()).collect();
        if roots.is_empty() { vec![Program::alone(project, &path)] } else { roots }
    }

    fn is_part(&self, file: &Path) -> bool {
        let implements = |text: &str| text.lines().any(|line| line.trim_start().starts_with("implementing "));
        file.extension().is_some_and(|extension| extension != "slang")
            || self.text_of(file).is_some_and(|text| implements(&text))
    }

    /// A file nearby that includes `part`, directly or not.
    fn find_whole(&mut self, part: &Path, readers: &mut Readers) -> Option<Program> {
        let mut files = self.files_around(Some(part)).ok()?;
        let shared =
            |file: &PathBuf| file.components().zip(part.components()).take_while(|(a, b)| a == b).count();
        files.sort_by_key(|file| std::cmp::Reverse(shared(file)));
        files.into_iter().find_map(|file| {
            let may_include = self.text_of(&file)?.contains("include") && !self.is_part(&file);
            let program = may_include.then(|| Program::alone(self.project_of(&file), &file))?;
            self.reads(&program, part, readers).then_some(program)
        })
    }

    fn reads(&self, program: &Program, file: &Path, readers: &mut Readers) -> bool {
        let index = readers.0.iter().position(|(known, _)| known == program).unwrap_or_else(|| {
            readers.0.push((program.clone(), program.reads(&self.unsaved())));
            readers.0.len() - 1
        });
        readers.0[index].1.contains(file)
    }

    pub fn project_of(&mut self, path: &Path) -> Option<Rc<Project>> {
        let root = root_of(path);
        let (inputs, mut known) = (inputs_of(&root), self.projects.remove(&root).unwrap_or_default());
        if known.inputs != inputs {
            (known.inputs, known.findings) = (inputs, Vec::new());
            match Project::at(&root) {
                Ok(project) => known.project = Some(Rc::new(project)),
                Err(slang_build::Error::Config(compiler)) => {
                    known.findings = self.findings(&compiler, &identity(path))
                }
                Err(error) => self.warnings.push(error.to_string()),
            }
        }
        self.projects.entry(root).or_insert(known).project.clone()
    }
}

pub fn root_of(path: &Path) -> PathBuf {
    Project::root_around(path.parent().unwrap_or(path))
}

fn inputs_of(root: &Path) -> Inputs {
    let written = |name| root.join(name).metadata().and_then(|about| about.modified()).ok();
    let sources =
        std::fs::read_dir(root.join("src")).into_iter().flatten().flatten().map(|entry| entry.path());
    let sources = sources.filter(|path| path.extension().is_some_and(|extension| extension == "slang"));
    ([CONFIG_FILE, "Cargo.toml", "Cargo.lock"].map(written).into(), sources.collect())
}
