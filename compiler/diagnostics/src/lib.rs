//! Source files, spans and diagnostics of the Slang compiler.
//!
//! A diagnostic is data. Only [`render`] turns it into text.

#![warn(missing_docs)]

mod code;
mod diagnostic;
mod render;
mod source;

pub use code::Code;
pub use diagnostic::{Details, Diagnostic, Label, Severity};
pub use render::render;
pub use source::{
    FileId, Include, Location, SourceFile, SourceMap, Span, Text, Unsaved, identity, read_text,
    with_line_feeds,
};
