//! The language server, driven over standard input and output.

mod completion;
mod diagnostics;
mod editor;
mod navigation;
mod survival;
