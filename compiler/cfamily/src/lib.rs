//! The C-family back end: one printer for CUDA, for kernels as C++, and for host code as C++.
//!
//! An output is C++17. It starts with the sections of `prelude/` that it uses, and has the user's code
//! in a namespace of its own, so that several outputs can be compiled as one file.

#![warn(missing_docs)]

mod expr;
mod function;
mod host;
mod kernel;
mod names;
mod packing;
mod prelude;
mod printer;
mod types;

pub use host::{Bridge, HostCode, bridge, host};
pub use kernel::{Language, kernels, runtime_kernel};
pub use slang_printing::foreign::check as check_signatures;
