//! Two programs in one library, under strict lints. The tests link it, as an application would.

#![forbid(unsafe_code)]
#![deny(warnings, missing_docs, clippy::all, clippy::pedantic)]

slang_runtime::include_program!(
    /// Kernels, with parameters of every kind.
    pub particles
);
slang_runtime::include_program!(
    /// Host functions, with names that Rust dislikes.
    pub services
);
slang_runtime::include_program!(
    /// Kernels and host functions that take textures and samplers.
    pub images
);
slang_runtime::include_program!(
    /// Enums, constants, matrices, blocks and functions that the application supplies.
    pub typed
);
slang_runtime::include_program!(
    /// Vertex and fragment shaders beside a kernel.
    pub stripes
);
slang_runtime::include_program!(
    /// Kernels that can go wrong.
    pub risky
);
