//! What the printers of Rust and of C++ share: passes for host code, facts about code, and text tools.

#![warn(missing_docs)]

pub mod effects;
pub mod foreign;
pub mod names;
pub mod native;
pub mod prepare;
pub mod uses;
pub mod values;
pub mod writer;
