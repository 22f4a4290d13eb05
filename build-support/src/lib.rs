//! Builds Slang programs from `build.rs`.
//!
//! Call [`build`] there, and `slang_runtime::include_program!` in the crate. The rest of this
//! crate is what `cargo slang` shares with it.

#![warn(missing_docs)]

mod build_script;
mod cache;
mod cargo;
mod config;
mod cpp;
mod embed;
mod files;
mod libraries;
mod native;
mod nvrtc;
mod package;
mod program;
mod project;
mod resolve;
mod stamp;

pub use build_script::build;
pub use cache::Cache;
pub use config::CONFIG_FILE;
pub use files::{source_files, write_atomically};
pub use native::Crate;
pub use nvrtc::{Nvrtc, available_targets};
pub use package::{NativeKernel, Package, identifier};
pub use program::{LoadedProgram, Shader};
pub use project::{Candidate, Project};

/// A failure that is not a diagnostic of the Slang source.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file or folder could not be used.
    #[error("cannot {action} `{}`: {cause}", path.display())]
    Io {
        /// What was tried, as a verb, such as `read`.
        action: &'static str,
        /// What it was tried on.
        path: std::path::PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A `slang.toml` is wrong. The compiler has its text, and the diagnostic.
    #[error("{}", render(.0))]
    Config(Box<slang_compiler::Compiler>),
    /// The project or the environment is set up wrongly.
    #[error("{0}")]
    Setup(String),
    /// There is no rustc to compile generated Rust with.
    #[error("rustc was not found; install Rust, or name the compiler in RUSTC")]
    NoRustc,
    /// What rustc printed when it refused generated code.
    #[error("rustc failed on generated code:\n{0}")]
    Rustc(String),
    /// There is no compiler for generated C++.
    #[error("no C++ compiler was found; install one as `c++`, or name it in CXX")]
    NoCpp,
    /// What the C++ compiler printed when it failed.
    #[error("the C++ compiler failed on generated code:\n{0}")]
    Cpp(String),
    /// Why NVRTC could not be loaded.
    #[error(
        "CUDA needs NVRTC to build, and {0}; install the CUDA toolkit, conda-forge's `cuda-nvrtc` or \
         PyPI's `nvidia-cuda-nvrtc`, and name the library's folder in SLANG_NVRTC"
    )]
    NoNvrtc(String),
    /// NVRTC's log of a compilation that failed.
    #[error("NVRTC failed on generated code:\n{0}")]
    Nvrtc(String),
}

fn render(compiler: &slang_compiler::Compiler) -> String {
    let render = |found| slang_compiler::diagnostics::render(found, &compiler.sources, false);
    compiler.diagnostics.iter().map(render).collect()
}

impl Error {
    /// For `map_err`: `action` is a verb, such as `read`.
    pub fn io(action: &'static str, path: &std::path::Path) -> impl Fn(std::io::Error) -> Self {
        move |cause| Self::Io { action, path: path.to_owned(), cause }
    }
}
