//! A root file with its options: what the front end runs on.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use slang_build::{Candidate, LoadedProgram, Project};
use slang_compiler::diagnostics::{Unsaved, identity};
use slang_compiler::editor::{Analysis, analyze};
use slang_compiler::{Compiler, Options, SourceMap};

use crate::locations::Place;

#[derive(Clone)]
pub struct Program {
    /// `None` if its `slang.toml` has never been right.
    pub project: Option<Rc<Project>>,
    pub candidate: Candidate,
}

impl PartialEq for Program {
    fn eq(&self, other: &Self) -> bool {
        let key = |program: &Self| (program.project.as_ref().map(Rc::as_ptr), program.candidate.name.clone());
        key(self) == key(other) && self.candidate.source == other.candidate.source
    }
}

impl Program {
    pub fn of_crate(project: &Rc<Project>, candidate: &Candidate) -> Self {
        Self { project: Some(Rc::clone(project)), candidate: candidate.clone().for_check(true) }
    }

    /// A file that no program of its crate reads. It still gets the crate's include folders and macros.
    pub fn alone(project: Option<Rc<Project>>, path: &Path) -> Self {
        let options = project.as_ref().map(|project| project.options.clone()).unwrap_or_default();
        Self { project, candidate: Candidate::of_file(path, options).for_check(false) }
    }

    /// What `cargo slang check` does.
    pub fn check(&self, unsaved: &Unsaved) -> LoadedProgram {
        let mut loaded = match &self.project {
            Some(project) => project.load_unsaved(&self.candidate, unsaved),
            None => LoadedProgram::new(self.candidate.clone(), self.compiler(unsaved)),
        };
        loaded.module = loaded.module.and_then(|module| loaded.compiler.check(&module).map(|()| module));
        loaded
    }

    /// `None` if the root cannot be read.
    pub fn analyze<R>(
        &self,
        unsaved: &Unsaved,
        mut ask: impl FnMut(&mut Analysis<'_, '_>) -> R,
    ) -> Option<R> {
        let mut attempt = |options: &Options, project: Option<&Project>| {
            let mut sources = self.compiler(unsaved).sources;
            let root = sources.load(&self.candidate.source).ok()?;
            analyze(&mut sources, root, options, |analysis| {
                (!project.is_some_and(|project| project.needs_libraries(analysis.diagnostics())))
                    .then(|| ask(analysis))
            })
        };
        attempt(&self.candidate.options, self.project.as_deref())
            .or_else(|| attempt(&self.with_libraries(), None))
    }

    /// Asks about a place, which `ask` gets as a span offset.
    pub fn ask<R>(
        &self,
        unsaved: &Unsaved,
        place: &Place,
        mut ask: impl FnMut(&mut Analysis<'_, '_>, u32) -> Option<R>,
    ) -> Option<R> {
        self.analyze(unsaved, |analysis| ask(analysis, place.span_offset(analysis.sources)?))?
    }

    /// The first time, this asks cargo.
    pub fn with_libraries(&self) -> Options {
        let libraries = self.project.as_ref().and_then(|project| project.importable().ok());
        Options { libraries: libraries.unwrap_or_default(), ..self.candidate.options.clone() }
    }

    pub fn reads(&self, unsaved: &Unsaved) -> HashSet<PathBuf> {
        self.analyze(unsaved, |analysis| files_read(analysis.sources)).unwrap_or_default()
    }

    pub fn compiler(&self, unsaved: &Unsaved) -> Compiler {
        let mut bare = Compiler::default();
        bare.sources.unsaved = unsaved.clone();
        self.project.as_ref().map_or(bare, |project| project.compiler(unsaved))
    }
}

pub fn files_read(sources: &SourceMap) -> HashSet<PathBuf> {
    sources.dependencies().map(identity).collect()
}
