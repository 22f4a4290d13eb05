//! Checks Slang and instantiates it as IR.

mod options;

use slang_diagnostics::{Code, Diagnostic, FileId, SourceMap};
use slang_ir::Module;

pub use options::{HostRoots, Options};

/// What the front end makes of a program.
pub struct Output {
    /// `None` exactly if a diagnostic is an error.
    pub module: Option<Module>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Compiles `files` as one module. Includes and imports are loaded into `sources`.
pub fn compile(_sources: &mut SourceMap, _files: &[FileId], _options: &Options) -> Output {
    Output { module: None, diagnostics: vec![Diagnostic::error(Code::Unsupported, "there is no parser yet")] }
}
