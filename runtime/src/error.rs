//! Faults, as values.

use std::fmt;
use std::path::Path;

/// What went wrong, for code that reacts to it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An index is past the end, or two lengths differ.
    Range,
    /// There is no memory for a buffer, or it is past a limit of the device.
    Allocation,
    /// A kernel could not be started, or failed as it ran.
    Launch,
    /// A device is unknown, unavailable or lost.
    Device,
    /// Host calls are nested too deeply.
    Recursion,
    /// A file could not be read or written.
    Io,
    /// Text is not the number that it was asked to be.
    Parse,
    /// A built program is damaged, or was built for another version of the runtime.
    Program,
    /// The `check` device has found a race, an index out of range or the like.
    Check,
    /// The condition of an `assert` is false.
    Assertion,
}

impl ErrorKind {
    /// In the order of their numbers in the C ABI.
    pub(crate) const ALL: [Self; 10] = {
        use ErrorKind::*;
        [Range, Allocation, Launch, Device, Recursion, Io, Parse, Program, Check, Assertion]
    };
}

/// A fault. It is a pointer, so that a `Result` that holds one stays small.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    location: Option<String>,
}

impl Error {
    /// The message starts in lower case and has no full stop. Any further lines are notes.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), location: None }))
    }

    /// The fault of host code that uses a `Device` variable to which nothing was assigned.
    pub fn unset_device() -> Self {
        Self::new(ErrorKind::Device, "the device is not set")
    }

    /// The fault of host code that uses a buffer variable to which nothing was assigned.
    pub fn unset_buffer() -> Self {
        Self::new(ErrorKind::Range, "the buffer is not set")
    }

    pub(crate) fn io(action: &str, path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Io, format!("cannot {action} `{}`: {cause}", path.display()))
    }

    /// Whether a kernel that gave it has failed by its own account.
    pub(crate) fn is_failure(&self) -> bool {
        matches!(self.kind(), ErrorKind::Assertion | ErrorKind::Range)
    }

    /// What went wrong, for code to match on.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What went wrong, for people to read.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where in the Slang source it happened, as `path:line:column`.
    pub fn location(&self) -> Option<&str> {
        self.0.location.as_deref()
    }

    /// Says where it happened, unless that is known already.
    pub fn at(mut self, location: &str) -> Self {
        self.0.location.get_or_insert_with(|| location.to_owned());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = self.message().lines();
        f.write_str(lines.next().unwrap_or_default())?;
        self.location().map_or(Ok(()), |location| write!(f, "\n --> {location}"))?;
        lines.try_for_each(|note| write!(f, "\n{note}"))
    }
}

/// This is what a `main` that returns the error prints, so it is for people too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {}
