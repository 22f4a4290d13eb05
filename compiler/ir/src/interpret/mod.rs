//! The one evaluator of the IR. It is slow, and it is the reference for what a program means.
//!
//! [`constant`] folds at compile time, [`kernel`] runs a grid of threads, and [`host`] runs host code.

mod constant;
mod datum;
mod host;
mod kernel;
mod list;
mod memory;
mod pointer;
#[cfg(test)]
mod tests;
mod thread;
mod wave;

use slang_diagnostics::Span;

pub use constant::constant;
pub use host::{Host, Printed, host};
pub use kernel::{Launch, kernel};

/// Why a run ended early.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Fault {
    pub message: String,
    /// In the user's code.
    pub span: Span,
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}

/// The error is the message of a [`Fault`].
type Outcome<T = ()> = Result<T, String>;
