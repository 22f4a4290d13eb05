//! How host code calls the runtime, and how it fails.
//!
//! This file is also compiled into stand-alone host code, so it uses nothing but `std` and its parent.

use std::ptr::NonNull;

use super::api;
use super::ffi::{self, Str};

pub type Result<T> = std::result::Result<T, Fault>;

/// Calls a function of the table, with a last argument for its result if there is one.
macro_rules! call {
    ($function:ident($($argument:expr),*) -> _) => {{
        let mut result = std::mem::MaybeUninit::uninit();
        // SAFETY: The function writes the result unless it fails.
        call!($function($($argument,)* result.as_mut_ptr())).map(|()| unsafe { result.assume_init() })
    }};
    ($function:ident($($argument:expr),*)) => {
        // SAFETY: Handles are null or live, and borrowed arguments outlast the call.
        super::Fault::check(unsafe { (super::api().$function)($($argument),*) })
    };
}
pub(super) use call;

/// An error of the runtime, on its way out through host code.
pub struct Fault(NonNull<std::ffi::c_void>);

impl Fault {
    pub(super) fn new(kind: u32, message: &str) -> Self {
        call!(error_new(kind, Str::new(message))).expect_err("a new error is not null")
    }

    #[inline]
    pub(super) fn check(status: ffi::Status) -> Result<()> {
        NonNull::new(status).map_or(Ok(()), |error| Err(Self(error)))
    }

    pub fn into_status(self) -> ffi::Status {
        std::mem::ManuallyDrop::new(self).0.as_ptr()
    }

    #[cold]
    fn locate(self, location: &str) -> Self {
        call!(error_locate(self.into_status(), Str::new(location))).expect_err("an error stays one")
    }
}

impl Drop for Fault {
    fn drop(&mut self) {
        // SAFETY: The fault owns the error.
        unsafe { (api().error_free)(self.0.as_ptr()) }
    }
}

pub trait At {
    /// Says where in the Slang source a fault happened, unless that is known already.
    fn at(self, location: &str) -> Self;
}

impl<T> At for Result<T> {
    #[inline(always)]
    fn at(self, location: &str) -> Self {
        self.map_err(|fault| fault.locate(location))
    }
}

pub fn out_of_range(index: u32, length: u32) -> String {
    format!("index {index} is out of range for a length of {length}")
}

#[cold]
pub fn fail(kind: u32, message: &str) -> Result<()> {
    Err(Fault::new(kind, message))
}

/// Checks an index into an array, vector or matrix.
#[inline(always)]
pub fn index(index: u32, length: u32) -> Result<usize> {
    #[cold]
    fn fault(index: u32, length: u32) -> Fault {
        Fault::new(ffi::ERROR_RANGE, &out_of_range(index, length))
    }
    if index < length { Ok(index as usize) } else { Err(fault(index, length)) }
}

/// Ends an exported function: its launches' faults are its own.
pub fn finish<T>(result: Result<T>) -> Result<T> {
    let finished = call!(finish());
    result.and_then(|value| finished.map(|()| value))
}

/// The lowest address that this thread's stack may reach.
#[derive(Clone, Copy)]
pub struct Stack(usize);

impl Stack {
    /// What is kept back for the runtime and the drivers under it.
    const MARGIN: usize = 256 << 10;

    pub fn current() -> Self {
        Self(Self::here().saturating_sub((api().stack_remaining)()))
    }

    /// Faults unless there is room for a call that takes `bytes`.
    #[inline(always)]
    pub fn reserve(self, bytes: usize) -> Result<()> {
        #[cold]
        fn fault() -> Fault {
            Fault::new(
                ffi::ERROR_RECURSION,
                "the stack is full: calls are nested too deeply, or locals are too large",
            )
        }
        if Self::here().saturating_sub(self.0) > bytes.saturating_add(Self::MARGIN) {
            Ok(())
        } else {
            Err(fault())
        }
    }

    /// The address escapes, so that endless recursion cannot be optimized into an endless loop.
    #[inline(always)]
    fn here() -> usize {
        let marker = 0u8;
        std::hint::black_box(&raw const marker) as usize
    }
}
