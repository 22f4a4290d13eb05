//! What the printers of Rust and of C++ share: facts about the code, and plain text tools.

#![warn(missing_docs)]

pub mod effects;
pub mod foreign;
pub mod names;
pub mod native;
pub mod uses;
pub mod values;
pub mod writer;
