//! Finds, parses and declares the library, the given files, and what those import.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use slang_diagnostics::{Code, Diagnostic, FileId, SourceMap};
use slang_syntax::ast::{Decl, DeclKind, Modifiers, Name};
use slang_syntax::{Environment, Syntax};

use crate::defs::{Defs, Module, ModuleId};

use crate::library;

pub struct Loader<'a, 'l> {
    pub sources: &'l mut SourceMap,
    pub syntax: &'l mut Syntax<'a>,
    pub defs: &'l mut Defs<'a>,
    pub diagnostics: &'l mut Vec<Diagnostic>,
    pub environment: Environment<'l>,
    pub files: FxHashMap<PathBuf, Loaded>,
    /// The parts of the library that are loaded.
    pub library: Vec<&'static str>,
}

#[derive(Clone, Copy)]
pub struct Loaded {
    module: ModuleId,
    /// Its imports are still being loaded.
    open: bool,
}

impl<'a> Loader<'a, '_> {
    /// Loads `files` as one module.
    pub fn load(&mut self, files: &[FileId]) -> ModuleId {
        self.load_library(|part| part.is_core());
        let module = self.new_module();
        for &file in files {
            self.load_file(file, module);
        }
        module
    }

    pub fn load_library(&mut self, is_wanted: impl Fn(&library::Part) -> bool) {
        for part in library::PARTS
            .iter()
            .filter(|part| !self.library.contains(&part.path) && is_wanted(part))
            .collect::<Vec<_>>()
        {
            self.library.push(part.path);
            let file = self
                .sources
                .find(Path::new(part.path))
                .unwrap_or_else(|| self.sources.add(part.path, part.text));
            let tokens = self.syntax.preprocess(self.sources, file, Environment::default(), self.diagnostics);
            for decl in self.syntax.parse_file(tokens, self.diagnostics) {
                self.defs.declare(decl, Defs::root(), Defs::library());
            }
        }
    }

    fn new_module(&mut self) -> ModuleId {
        let module = self.defs.modules.push(Module::default());
        self.defs.modules[module].visible = vec![module, Defs::library()];
        module
    }

    fn load_file(&mut self, file: FileId, module: ModuleId) {
        let path = self.sources.file(file).path.clone();
        self.files.insert(identity(&path), Loaded { module, open: true });
        let tokens = self.syntax.preprocess(self.sources, file, self.environment, self.diagnostics);
        let names: FxHashSet<_> = tokens.names().collect();
        self.load_library(|part| names.iter().any(|name| part.may_declare(name)));
        let decls = self.syntax.parse_file(tokens, self.diagnostics);
        let (links, own): (Vec<&Decl<'a>>, Vec<_>) = decls
            .iter()
            .partition(|decl| matches!(decl.kind, DeclKind::Import | DeclKind::Include | DeclKind::Module));
        // A module's shader parameters come before those of its imports.
        // A file that never speaks of visibility is from before there was any, and shows everything.
        let visibility = Modifiers::PUBLIC | Modifiers::INTERNAL | Modifiers::PRIVATE;
        self.defs.modules[module].controls_access |= own.iter().any(|decl| decl.modifiers.has(visibility));
        for decl in own {
            self.defs.declare(decl, Defs::root(), module);
        }
        for decl in links {
            match decl.kind {
                DeclKind::Module => self.defs.modules[module].controls_access = true,
                _ => self.follow(decl, &path, module),
            }
        }
        self.files.insert(identity(&path), Loaded { module, open: false });
    }

    fn follow(&mut self, link: &Decl<'a>, from: &Path, module: ModuleId) {
        let is_include = matches!(link.kind, DeclKind::Include);
        let Some(path) = self.locate(link.name, from) else { return };
        let target = match self.files.get(&identity(&path)).copied() {
            Some(Loaded { open: true, .. }) if !is_include => {
                let message =
                    format!("`{}` imports itself, directly or through other modules", link.name.text);
                return self
                    .diagnostics
                    .push(Diagnostic::error(Code::ImportCycle, message).at(link.name.span));
            }
            Some(loaded) => loaded.module,
            None => match self.sources.load(&path) {
                Ok(file) => {
                    let target = if is_include { module } else { self.new_module() };
                    self.load_file(file, target);
                    target
                }
                Err(error) => {
                    let message = format!("cannot read `{}`: {error}", path.display());
                    return self
                        .diagnostics
                        .push(Diagnostic::error(Code::FileNotRead, message).at(link.name.span));
                }
            },
        };
        let mut gained = self.defs.modules[target].reexported.clone();
        gained.push(target);
        let importer = &mut self.defs.modules[module];
        if link.modifiers.has(Modifiers::EXPORTED | Modifiers::PUBLIC) {
            importer.reexported.extend(&gained);
        }
        importer.visible.extend(gained);
    }

    fn locate(&mut self, name: Name<'a>, from: &Path) -> Option<PathBuf> {
        let file =
            if name.text.ends_with(".slang") { name.text.to_owned() } else { format!("{}.slang", name.text) };
        let spellings = [file.replace('_', "-"), file];
        let folders =
            from.parent().into_iter().chain(self.environment.include_dirs.iter().map(PathBuf::as_path));
        let mut paths =
            folders.flat_map(|folder| spellings.iter().rev().map(|spelling| folder.join(spelling)));
        let found = paths.find(|path| self.sources.find(path).is_some() || path.is_file());
        if found.is_none() {
            let error =
                Diagnostic::error(Code::ModuleNotFound, format!("cannot find the module `{}`", name.text))
                    .primary(
                        name.span,
                        format!("`{}` is neither beside this file nor in an include folder", spellings[1]),
                    );
            self.diagnostics.push(error);
        }
        found
    }
}

/// The same for every path to one file.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
