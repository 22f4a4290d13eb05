//! Checks Slang and instantiates it as IR.
//!
//! `load` finds the modules and fills the table of definitions. `check` gives each generic
//! definition its meaning, once. `lower` makes IR of the instances that the roots reach.

#![warn(missing_docs)]

mod check;
mod defs;
mod failures;
mod library;
mod load;
mod lower;
mod options;
mod outline;

mod representation;
mod settings;
mod stored;
mod tree;
mod ty;

use slang_diagnostics::{Code, Diagnostic, FileId, SourceMap};
use slang_ir::Module;
use slang_syntax::{Bump, Syntax};

pub use options::{Api, Conformance, HostRoots, Library, Options, Setting};
pub use slang_autodiff::Direction;
pub use stored::is_stored;

/// What a language server asks.
pub mod editor {
    pub use crate::check::editor::{
        Analysis, CURSOR, Callable, Completion, Description, Link, OpenCall, Referent, analyze,
    };
    pub use crate::outline::{Kind, Symbol, outline};
}

use check::Checker;
use defs::{Defs, ModuleId};
use settings::Origins;

/// The most errors that are given, and the most warnings.
const MAX_DIAGNOSTICS: usize = 250;

/// What the front end makes of a program.
pub struct Output {
    /// `None` exactly if a diagnostic is an error.
    pub module: Option<Module>,
    /// In the order of the source.
    pub diagnostics: Vec<Diagnostic>,
}

/// Compiles `files` as one module. Includes and imports are loaded into `sources`.
///
/// It recurses as deep as the source nests: call it on a thread with a large stack.
pub fn compile(sources: &mut SourceMap, files: &[FileId], options: &Options) -> Output {
    let arena = Bump::new();
    let (mut checker, root, origins) = check(&arena, sources, files, options);
    let module = (!checker.has_errors()).then(|| lower::program(&mut checker, root, options));
    let mut module = module.filter(|_| !checker.has_errors());
    module.iter_mut().for_each(|module| failures::describe(module, sources));
    let diagnostics = checker.diagnostics.into_iter().map(|found| origins.relocate(found, sources));
    Output { module, diagnostics: in_order(diagnostics.collect()) }
}

/// Checks `files` as one module, and gives the bytes of a `.slang-module` unless a diagnostic is an error.
/// What it declares `extern` may still be missing.
pub fn store(
    sources: &mut SourceMap,
    files: &[FileId],
    options: &Options,
) -> (Option<Vec<u8>>, Vec<Diagnostic>) {
    let arena = Bump::new();
    let (checker, ..) = check(&arena, sources, files, options);
    ((!checker.has_errors()).then(|| stored::write(sources, files, options)), in_order(checker.diagnostics))
}

fn check<'a>(
    arena: &'a Bump,
    sources: &mut SourceMap,
    files: &[FileId],
    options: &Options,
) -> (Checker<'a>, ModuleId, Origins) {
    let (mut checker, root, origins) = declare(arena, Syntax::new(arena), sources, files, options);
    // With a file missing, every use of what it declares would be an error of its own.
    let is_incomplete = |diagnostic: &Diagnostic| {
        use Code::*;
        diagnostic.is_error() && matches!(diagnostic.code, FileNotRead | ModuleNotFound | Limit | UserMessage)
    };
    if !checker.diagnostics.iter().any(is_incomplete) {
        checker.check_program();
    }
    (checker, root, origins)
}

fn in_order(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.sort_by_key(|diagnostic| diagnostic.span().start);
    diagnostics.dedup_by(|a, b| a.span() == b.span() && a.message == b.message);
    let (mut errors, mut warnings) = (0, 0);
    diagnostics.retain(|diagnostic| {
        let count = if diagnostic.is_error() { &mut errors } else { &mut warnings };
        *count += 1;
        *count <= MAX_DIAGNOSTICS
    });
    let more = |things| format!("there are more {things} than the limit of {MAX_DIAGNOSTICS} that are shown");
    diagnostics
        .extend((warnings > MAX_DIAGNOSTICS).then(|| Diagnostic::warning(Code::Limit, more("warnings"))));
    diagnostics.extend((errors > MAX_DIAGNOSTICS).then(|| Diagnostic::error(Code::Limit, more("errors"))));
    diagnostics
}

/// Checks every definition of the standard library, of which a compilation reads only what it uses.
pub fn check_library(sources: &mut SourceMap) -> Vec<Diagnostic> {
    let arena = Bump::new();
    let (mut checker, ..) = declare(&arena, Syntax::new(&arena), sources, &[], &Options::default());
    checker.check_library();
    checker.diagnostics
}

/// Without files, it declares the whole library.
fn declare<'a>(
    arena: &'a Bump,
    mut syntax: Syntax<'a>,
    sources: &mut SourceMap,
    files: &[FileId],
    options: &Options,
) -> (Checker<'a>, ModuleId, Origins) {
    let (mut defs, mut diagnostics) = (Defs::new(arena), Vec::new());
    syntax.declare_builtins(library::BUILTINS);
    let named = lower::outside::aliases(options).map(|text| sources.add("<options>", text));
    // A stored module is a module of its own. It is the main one only if there is no source.
    let (mut stored, mut own): (Vec<_>, Vec<_>) =
        files.iter().partition(|&&file| is_stored(&sources.file(file).path));
    own.extend(stored.drain(..usize::from(own.is_empty()).min(stored.len())));
    let stored = stored.into_iter().map(|file| sources.file(file).path.clone());
    let references: Vec<_> = stored.chain(options.references.iter().cloned()).collect();
    let mut loader = load::Loader {
        sources,
        syntax: &mut syntax,
        defs: &mut defs,
        diagnostics: &mut diagnostics,
        references: &references,
        libraries: &options.libraries,
        files: Default::default(),
    };
    let environment = options.environment();
    let root = loader.load(&[&own, named.as_slice()].concat(), environment);
    let origins = loader.apply_settings(arena, options, root, environment);
    loader.load_library(|_| files.is_empty());
    (Checker::new(arena, defs, syntax, diagnostics, options), root, origins)
}
