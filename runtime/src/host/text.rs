//! Strings, and the parts of the host library that take or give them.
//!
//! This file is also compiled into stand-alone host code, so it uses nothing but `std` and its parent.

use std::marker::PhantomData;
use std::rc::Rc;

use super::fault::call;
use super::ffi::{self, Piece, Str};
use super::{Fault, Result, api};

/// Slang's `String`: immutable, and cheap to copy.
#[derive(Clone, Debug)]
pub enum Text {
    Static(&'static str),
    Shared(Rc<str>),
}

impl Text {
    pub const EMPTY: Self = Self::Static("");

    pub fn as_str(&self) -> &str {
        match self {
            Self::Static(text) => text,
            Self::Shared(text) => text,
        }
    }

    pub(super) fn raw(&self) -> Str {
        Str::new(self.as_str())
    }

    /// # Safety
    /// The runtime must have promised that the text lasts.
    pub(super) unsafe fn lasting(text: Str) -> Self {
        // SAFETY: The caller's promise.
        Self::Static(unsafe { text.get() })
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self::Shared(text.into())
    }
}

pub fn check_length(bytes: usize) -> Result<()> {
    if bytes > 256 << 20 {
        return Err(Fault::new(ffi::ERROR_ALLOCATION, "the string is longer than the limit of 256 MiB"));
    }
    Ok(())
}

pub fn concat(first: &Text, second: &Text) -> Result<Text> {
    let parts = [first.as_str(), second.as_str()];
    check_length(parts[0].len() + parts[1].len())?;
    Ok(Text::Shared(parts.concat().into()))
}

pub fn parse_int(text: &Text) -> Result<i32> {
    call!(parse_int(text.raw()) -> _)
}

pub fn parse_float(text: &Text) -> Result<f32> {
    call!(parse_float(text.raw()) -> _)
}

pub fn argument_count() -> u32 {
    (api().argument_count)()
}

pub fn argument(index: u32) -> Result<Text> {
    // SAFETY: Arguments last as long as the process.
    call!(argument(index) -> _).map(|text| unsafe { Text::lasting(text) })
}

/// A part of a `printf`.
#[repr(transparent)]
pub struct Print<'a>(Piece, PhantomData<&'a str>);

impl<'a> Print<'a> {
    pub fn text(text: &'a str) -> Self {
        Self(Piece { text: Str::new(text), ..Self::number(b's', 0).0 }, PhantomData)
    }

    /// The bits are those of an `i64`, `u64` or `f64`, as suits the conversion.
    pub fn number(conversion: u8, bits: u64) -> Self {
        Self(
            Piece { flags: Str::new(""), width: -1, precision: -1, conversion, bits, text: Str::new("") },
            PhantomData,
        )
    }

    pub fn flags(self, flags: &'a str) -> Self {
        Self(Piece { flags: Str::new(flags), ..self.0 }, PhantomData)
    }

    pub fn width(self, width: u32) -> Self {
        Self(Piece { width: width.into(), ..self.0 }, PhantomData)
    }

    pub fn precision(self, precision: u32) -> Self {
        Self(Piece { precision: precision.into(), ..self.0 }, PhantomData)
    }
}

pub fn print(pieces: &[Print<'_>]) -> Result<()> {
    call!(print(pieces.as_ptr().cast(), pieces.len()))
}

pub fn format(pieces: &[Print<'_>]) -> Result<Text> {
    // SAFETY: The text is copied before the next call.
    call!(format(pieces.as_ptr().cast(), pieces.len()) -> _).map(|text: Str| unsafe { text.get() }.into())
}
