//! Differential testing: random programs must print on each device what the interpreter computes.
//!
//! A program becomes a file for `cargo slang test`, with the interpreter's answer as its `CHECK` line.
//! So the devices run it as they run any user's program, and a failure is a test that is ready to keep.

mod generate;
mod oracle;
mod program;
mod runner;
mod shrink;

pub use generate::{Flavour, generate};
pub use program::Program;
pub use runner::{Failure, Runner};
pub use shrink::shrink;

pub type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;
