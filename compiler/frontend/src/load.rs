//! Finds, parses and declares the library, the given files, and what those import.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use slang_diagnostics::{Code, Diagnostic, FileId, SourceMap, Span};
use slang_syntax::ast::{Decl, DeclKind, Modifiers, Name};
use slang_syntax::{Environment, Syntax};

use crate::defs::{Defs, Module, ModuleId};
use crate::stored::{self, StoredModule};
use crate::{Library, library};

pub struct Loader<'a, 'l> {
    pub sources: &'l mut SourceMap,
    pub syntax: &'l mut Syntax<'a>,
    pub defs: &'l mut Defs<'a>,
    pub diagnostics: &'l mut Vec<Diagnostic>,
    /// Stored modules that are linked in, whether or not anything imports them.
    pub references: &'l [PathBuf],
    pub libraries: &'l [Library],
    pub files: FxHashMap<PathBuf, Loaded>,
}

#[derive(Clone, Copy)]
pub struct Loaded {
    module: ModuleId,
    /// Its imports are still being loaded.
    open: bool,
}

impl<'a, 'l> Loader<'a, 'l> {
    /// Loads `files` as one module.
    pub fn load(&mut self, files: &[FileId], environment: Environment<'_>) -> ModuleId {
        self.load_library(|part| part.is_core());
        let module = self.new_module();
        for &file in files {
            self.load_file(file, module, environment);
        }
        for path in self.references {
            self.read(path, Span::NONE).map(|file| self.load_module(file, environment));
        }
        module
    }

    fn read(&mut self, path: &Path, span: Span) -> Option<FileId> {
        let file = self.sources.load(path).map_err(|cause| self.unreadable(path, &cause, span)).ok()?;
        self.syntax.note_file(span, self.sources.file(file).start);
        Some(file)
    }

    fn unreadable(&mut self, path: &Path, cause: &dyn std::fmt::Display, span: Span) {
        let message = format!("cannot read `{}`: {cause}", path.display());
        self.diagnostics.push(Diagnostic::error(Code::FileNotRead, message).at(span));
    }

    /// The module that a file belongs to, which is a new one unless the file is loaded already.
    fn load_module(&mut self, file: FileId, environment: Environment<'_>) -> Loaded {
        self.files.get(self.sources.file(file).identity()).copied().unwrap_or_else(|| {
            let module = self.new_module();
            self.load_file(file, module, environment);
            Loaded { module, open: false }
        })
    }

    fn load_file(&mut self, file: FileId, module: ModuleId, environment: Environment<'_>) {
        let source = self.sources.file(file);
        let (identity, path) = (source.identity().to_owned(), source.path.clone());
        self.files.insert(identity.clone(), Loaded { module, open: true });
        match stored::is_stored(&path).then(|| StoredModule::read(&source.text)) {
            None => self.load_source(file, module, environment),
            Some(Err(cause)) => self.unreadable(&path, &cause, Span::NONE),
            Some(Ok(stored)) => {
                let own =
                    Environment { defines: &stored.defines, version: stored.language_version, ..environment };
                for root in stored.unpack(&path, self.sources) {
                    self.load_file(root, module, own);
                }
            }
        }
        self.files.insert(identity, Loaded { module, open: false });
    }

    pub fn load_library(&mut self, is_wanted: impl Fn(&library::Part) -> bool) {
        self.defs.library.add_parts(self.sources, is_wanted);
    }

    fn new_module(&mut self) -> ModuleId {
        let module = self.defs.modules.push(Module::default());
        self.defs.modules[module].visible = vec![module, Defs::library()];
        module
    }

    /// Also loads the parts of the library that the file may use.
    pub fn parse(&mut self, file: FileId, environment: Environment<'_>) -> &'a [Decl<'a>] {
        let tokens = self.syntax.preprocess(self.sources, file, environment, self.diagnostics);
        let mut names = Vec::from_iter(FxHashSet::from_iter(tokens.names()));
        names.sort_unstable();
        self.load_library(|part| part.may_declare(&names));
        self.syntax.parse_file(tokens, self.diagnostics)
    }

    fn load_source(&mut self, file: FileId, module: ModuleId, environment: Environment<'_>) {
        let decls = self.parse(file, environment);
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
                DeclKind::Include => self.include(decl.name, file, module, environment),
                _ => self.import(decl, file, module, environment),
            }
        }
    }

    fn include(&mut self, name: Name<'a>, from: FileId, module: ModuleId, environment: Environment<'_>) {
        let path = self.sources.included(from, name.text).or_else(|| self.locate(name, from, environment));
        let Some(file) = path.and_then(|path| self.read(&path, name.span)) else { return };
        self.sources.add_include(from, name.text, file);
        match self.files.get(self.sources.file(file).identity()) {
            Some(loaded) => self.defs.modules[module].visible.push(loaded.module),
            None => self.load_file(file, module, environment),
        }
    }

    fn import(&mut self, link: &Decl<'a>, from: FileId, module: ModuleId, environment: Environment<'_>) {
        let path = self.locate(link.name, from, environment);
        let Some(file) = path.and_then(|path| self.read(&path, link.name.span)) else { return };
        let Loaded { module: target, open: false } = self.load_module(file, environment) else {
            let message = format!("`{}` imports itself, directly or through other modules", link.name.text);
            return self.diagnostics.push(Diagnostic::error(Code::ImportCycle, message).at(link.name.span));
        };
        let mut gained = self.defs.modules[target].reexported.clone();
        gained.push(target);
        let importer = &mut self.defs.modules[module];
        if link.modifiers.has(Modifiers::EXPORTED | Modifiers::PUBLIC) {
            importer.reexported.extend(&gained);
        }
        importer.visible.extend(gained);
    }

    /// A reference comes first. Source comes before a stored module, which may be out of date.
    fn locate(&mut self, name: Name<'a>, from: FileId, environment: Environment<'_>) -> Option<PathBuf> {
        let stem = name.text.strip_suffix(".slang").unwrap_or(name.text);
        let stems = [stem.to_owned(), stem.replace('_', "-")];
        let files = |extension| stems.iter().map(move |stem| format!("{stem}.{extension}"));
        let is_named = |path: &&PathBuf| {
            files(stored::EXTENSION).any(|file| path.file_name() == Path::new(&file).file_name())
        };
        let beside = self.sources.file(from).path.parent();
        let folders = beside.into_iter().chain(environment.include_dirs.iter().map(PathBuf::as_path));
        let paths = |extension| {
            folders.clone().flat_map(move |folder| files(extension).map(|file| folder.join(file)))
        };
        let referenced = self.references.iter().find(is_named).cloned();
        let libraries = self.libraries_of(from);
        let (first, rest) = stem.split_once('/').unwrap_or((stem, stem));
        let library = libraries.iter().find(|library| library.name == first);
        let shipped = library.into_iter().flat_map(|library| {
            [rest.to_owned(), rest.replace('_', "-")].map(|stem| library.folder.join(stem + ".slang"))
        });
        let own = referenced.into_iter().chain(paths("slang")).chain(paths(stored::EXTENSION));
        // What a program has under the same name must not get into a library.
        let found = match library {
            Some(Library { user: Some(_), .. }) => self.sources.locate(shipped.chain(own)),
            _ => self.sources.locate(own.chain(shipped)),
        };
        if found.is_none() {
            let error =
                Diagnostic::error(Code::ModuleNotFound, format!("cannot find the module `{}`", name.text));
            self.diagnostics.push(match library {
                Some(Library { folder, .. }) => {
                    error.primary(name.span, format!("there is no `{rest}.slang` in `{}`", folder.display()))
                }
                None => error
                    .primary(
                        name.span,
                        format!("`{stem}.slang` is neither beside this file nor in an include folder"),
                    )
                    .suggest(first, libraries.iter().map(|library| library.name.as_str())),
            });
        }
        found
    }

    /// The libraries that a file can import from, under the names that its crate has for them.
    fn libraries_of(&self, file: FileId) -> Vec<&'l Library> {
        let path = &self.sources.file(file).path;
        let users = self.libraries.iter().filter_map(|library| library.user.as_ref());
        let user =
            users.filter(|folder| path.starts_with(folder)).max_by_key(|folder| folder.as_os_str().len());
        self.libraries.iter().filter(|library| library.user.as_ref() == user).collect()
    }
}
