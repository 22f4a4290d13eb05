//! A Slang compiler: source text in, artifacts out. It knows no device and no cargo.
//!
//! A [`Compiler`] loads source into a [`Module`], and makes outputs of that. Each step adds to its
//! diagnostics, and gives [`Failed`] if one of them is an error.

#![warn(missing_docs)]

mod check_blob;
mod deep_stack;
mod partitions;
mod program;
mod shader;
mod shader_target;
mod sides;

use std::path::Path;

pub use deep_stack::{STACK_BYTES, with_deep_stack};
pub use program::{CompiledKernel, CompiledProgram, Targets};
pub use shader_target::ShaderTarget;
pub use sides::sides;
pub use slang_diagnostics::{self as diagnostics, Diagnostic, SourceMap};
use slang_diagnostics::{Code, FileId};
pub use slang_frontend::{Conformance, Direction, HostRoots, Library, Options, Setting, editor, is_stored};
pub use slang_gpu::Options as ShaderOptions;
pub use slang_ir::{self as ir, Module, Target};
pub use slang_passes::Decision;
pub use {slang_cfamily as cfamily, slang_cpu as cpu, slang_gpu as gpu, slang_host as host};

/// A step found an error, which is among [`Compiler::diagnostics`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Failed;

/// One compilation.
#[derive(Default, Debug)]
pub struct Compiler {
    /// The files that have been read, in which the diagnostics' spans lie.
    pub sources: SourceMap,
    /// In the order in which they were found. No two are equal.
    pub diagnostics: Vec<Diagnostic>,
}

impl Compiler {
    /// Reads files, and checks them as one module.
    pub fn load(&mut self, paths: &[impl AsRef<Path>], options: &Options) -> Result<Module, Failed> {
        let files = self.read(paths)?;
        self.compile(&files, options)
    }

    /// Reads files, checks them as one module, and gives the bytes of a `.slang-module`.
    pub fn store(&mut self, paths: &[impl AsRef<Path>], options: &Options) -> Result<Vec<u8>, Failed> {
        let files = self.read(paths)?;
        let (bytes, diagnostics) =
            with_deep_stack(|| slang_frontend::store(&mut self.sources, &files, options));
        self.report(diagnostics);
        bytes.ok_or(Failed)
    }

    fn read(&mut self, paths: &[impl AsRef<Path>]) -> Result<Vec<FileId>, Failed> {
        let read = |path: &Path| {
            let cannot = |cause| {
                Diagnostic::error(Code::FileNotRead, format!("cannot read `{}`: {cause}", path.display()))
            };
            self.sources.load(path).map_err(cannot)
        };
        let files: Result<Vec<_>, _> = paths.iter().map(AsRef::as_ref).map(read).collect();
        files.map_err(|error| self.fail([error]))
    }

    /// Checks files of [`Compiler::sources`] as one module.
    pub fn compile(&mut self, files: &[FileId], options: &Options) -> Result<Module, Failed> {
        let output = with_deep_stack(|| slang_frontend::compile(&mut self.sources, files, options));
        self.report(output.diagnostics);
        output.module.ok_or(Failed)
    }

    /// Gives the diagnostics so far as text, each followed by an empty line, and forgets them.
    pub fn take_messages(&mut self, color: bool) -> String {
        let render = |diagnostic| slang_diagnostics::render(&diagnostic, &self.sources, color) + "\n\n";
        self.diagnostics.drain(..).map(render).collect()
    }

    /// Several targets often find the same fault, which is shown once.
    fn report(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        self.diagnostics.extend(diagnostics);
        let mut seen = std::collections::HashSet::new();
        self.diagnostics.retain(|diagnostic| seen.insert(diagnostic.clone()));
    }

    fn fail(&mut self, errors: impl IntoIterator<Item = Diagnostic>) -> Failed {
        self.report(errors);
        Failed
    }
}
