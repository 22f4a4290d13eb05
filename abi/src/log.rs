//! The buffer of words in which a kernel leaves its first failure and what it prints.
//!
//! It starts with a header of zeros. Each call of `printf` counts itself there, and fills the record that has
//! its number, if the buffer has room for that: the format's position, the thread's id, then the values.

use serde::{Deserialize, Serialize};

/// The name of the buffer among a kernel's.
pub const NAME: &str = "__log";

/// The number of the first failure, or 0. The id of its thread follows.
pub const FAILURE: u32 = 0;
/// The count of calls of `printf`. Its high word follows.
pub const CALLS: u32 = 4;
/// The words before the first record.
pub const HEADER_WORDS: u32 = 8;
/// The words of a record that come before its values.
pub const RECORD_HEAD_WORDS: u32 = 4;
/// The size of the log of a kernel that prints. That of any other is its header.
pub const PRINTING_WORDS: u32 = 2 << 20;

/// What the numbers in one kernel's log stand for.
#[derive(Clone, PartialEq, Eq, Debug, Default, Serialize, Deserialize)]
pub struct Log {
    /// Every way in which the kernel can fail.
    pub failures: Vec<Failure>,
    /// The format of each `printf`. A record names one by its position.
    pub formats: Vec<Vec<Piece>>,
}

/// One place where a kernel can fail.
#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct Failure {
    /// It means the same in all kernels of a program, so their launches can share a log.
    pub number: u32,
    /// Otherwise it is a fault of range.
    pub is_assertion: bool,
    /// What the user is told.
    pub message: String,
    /// As `path:line:column`.
    pub location: String,
}

/// A part of a `printf` format.
#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum Piece {
    /// Printed as it is.
    Text(String),
    /// One conversion of C's `printf`, which takes the next value.
    Value {
        /// Any of `-`, `+`, space, `#` and `0`.
        flags: String,
        /// The 8 of `%8.3f`.
        width: Option<u32>,
        /// The 3 of `%8.3f`.
        precision: Option<u32>,
        /// The `f` of `%8.3f`.
        conversion: char,
        /// How the value lies in the record.
        stored: Stored,
    },
}

/// The type of a value in a record. The low word comes first.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum Stored {
    /// One word, widened with its sign.
    I32,
    /// One word, widened with zeros.
    U32,
    /// One word, with the bits of a `float`.
    F32,
    /// The 64-bit type that the conversion asks for.
    Wide,
}

impl Log {
    /// The size of every record: that of the largest.
    pub fn record_words(&self) -> u32 {
        let words = |piece: &Piece| match piece {
            Piece::Text(_) => 0,
            Piece::Value { stored: Stored::Wide, .. } => 2,
            Piece::Value { .. } => 1,
        };
        RECORD_HEAD_WORDS
            + self.formats.iter().map(|format| format.iter().map(words).sum()).max().unwrap_or(0)
    }

    /// How many records fit.
    pub fn capacity(&self) -> u32 {
        (PRINTING_WORDS - HEADER_WORDS) / self.record_words()
    }
}
