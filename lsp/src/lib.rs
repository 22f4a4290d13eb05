//! A language server on the compiler's own front end.
//!
//! It keeps no syntax and no types between messages: the front end is quick enough to load a program for
//! each. Diagnostics are those of `cargo slang check`. A question about one place checks only the body around it.

#![warn(missing_docs)]

mod completion;
mod diagnostics;
mod documents;
mod hover;
mod imports;
mod locations;
mod navigation;
mod program;
mod rename;
mod search;
mod server;
mod signatures;
mod symbols;
mod workspace;

pub use server::serve;

/// The error is shown to the user.
type Answer<T> = Result<T, String>;
