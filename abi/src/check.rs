//! The blob of the `check` device: a kernel's IR, with its places in the source.

use serde::{Deserialize, Serialize};

/// One kernel, for the runtime's interpreter.
#[derive(Serialize, Deserialize)]
pub struct Blob {
    /// The text form of a module with one kernel.
    pub code: String,
    /// The globals that a launch passes, by their positions in the module.
    pub parameters: Vec<u32>,
    /// One for each instruction of the user's functions, in the order of the text.
    pub places: Vec<Option<Place>>,
    /// The paths of the source files that `places` name.
    pub files: Vec<String>,
}

impl Blob {
    /// The contents of the blob's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("a blob is plain data")
    }

    /// `None` if the bytes are not from [`Blob::to_bytes`].
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }
}

/// Where an instruction stands in the source.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Place {
    /// A position in [`Blob::files`].
    pub file: u32,
    /// From 1.
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
}
