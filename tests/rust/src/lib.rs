//! Two programs in one library, under strict lints. The tests link it, as an application would.

#![deny(warnings, missing_docs, unsafe_code, clippy::all, clippy::pedantic)]

slang_runtime::include_program!(
    /// Kernels, with parameters of every kind.
    pub particles
);
slang_runtime::include_program!(
    /// Host functions, with names that Rust dislikes.
    pub services
);
