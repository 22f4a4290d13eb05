//! The one evaluator of the IR. It is slow, and it is the reference for what a program means.
//!
//! [`constant`] folds at compile time, [`Code::run`] runs a grid of threads, and [`host`] runs host code.

mod checker;
mod constant;
mod datum;
mod group;
mod host;
mod kernel;
mod list;
mod memory;
mod pointer;
mod straight;
#[cfg(test)]
mod tests;
mod thread;
mod wave;

use slang_diagnostics::Span;

pub use checker::{Finding, Witness};
pub use constant::constant;
pub use host::{Host, Printed, Values, call, host};
pub use kernel::{Buffers, Code, DEFAULT_GROUP_SIZE, Launch, kernel};

/// Why a run ended early.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Fault {
    /// What the user is told.
    pub message: String,
    /// The user's functions that were running, the innermost first.
    pub calls: Vec<Call>,
}

/// Where one function stands.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Call {
    /// The function that is running.
    pub function: crate::FuncId,
    /// Of the instruction that it has got to.
    pub span: Span,
}

impl Fault {
    /// In the user's code.
    pub fn span(&self) -> Span {
        self.calls.first().map_or(Span::NONE, |call| call.span)
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}

/// The error is the message of a [`Fault`].
type Outcome<T = ()> = Result<T, String>;
