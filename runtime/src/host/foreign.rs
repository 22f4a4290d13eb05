//! What generated host code needs to call an application's C++, and to be called by it.
//!
//! One build writes both sides of each call, so they agree on the number and types of its values.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr::null_mut;
use std::thread::LocalKey;

use super::{Fault, Handle, Result, Text, ffi};

/// The globals that host code holds while it waits for a call of C++, or null.
pub struct Lent<G>(Cell<*mut G>);

impl<G> Lent<G> {
    #[expect(clippy::new_without_default, reason = "only a constant is ever made")]
    pub const fn new() -> Self {
        Self(Cell::new(null_mut()))
    }
}

/// Puts a pointer in a [`Lent`] while it exists.
struct Loan<G: 'static>(&'static LocalKey<Lent<G>>, *mut G);

impl<G> Loan<G> {
    fn new(lent: &'static LocalKey<Lent<G>>, globals: *mut G) -> Self {
        Self(lent, lent.with(|lent| lent.0.replace(globals)))
    }
}

impl<G> Drop for Loan<G> {
    fn drop(&mut self) {
        self.0.with(|lent| lent.0.set(self.1));
    }
}

/// Lets the exports that `call` reaches use `globals`, which are borrowed already.
pub fn lend_globals<G, R>(lent: &'static LocalKey<Lent<G>>, globals: &mut G, call: impl FnOnce() -> R) -> R {
    let _loan = Loan::new(lent, globals);
    call()
}

pub fn with_globals<G, R>(
    own: &'static LocalKey<RefCell<Box<G>>>,
    lent: &'static LocalKey<Lent<G>>,
    run: impl FnOnce(&mut G) -> R,
) -> R {
    let taken = Loan::new(lent, null_mut());
    // SAFETY: Whoever lent them waits in `lend_globals`, and nobody else can take them before `taken` ends.
    match unsafe { taken.1.as_mut() } {
        Some(globals) => run(globals),
        None => own.with_borrow_mut(|globals| run(globals)),
    }
}

/// The arguments of a call from C++, and after them room for its result.
pub struct Values(*const *mut c_void);

impl Values {
    /// Runs an export for C++.
    ///
    /// # Safety
    /// `run` must use each pointer only as the type that it names, and only during the call.
    pub unsafe fn serve(pointers: *const *mut c_void, run: fn(&Self) -> Result<()>) -> ffi::Status {
        run(&Self(pointers)).map_or_else(Fault::into_status, |()| null_mut())
    }

    fn pointer<T>(&self, index: usize) -> *mut T {
        // SAFETY: The promise made to `serve`, as for each use of the result.
        unsafe { self.0.add(index).read().cast() }
    }

    pub fn copy<T: Copy>(&self, index: usize) -> T {
        // SAFETY: See `pointer`.
        unsafe { self.pointer::<T>(index).read() }
    }

    #[expect(clippy::mut_from_ref, reason = "each index names a variable of its own")]
    pub fn reference<T>(&self, index: usize) -> &mut T {
        // SAFETY: See `pointer`.
        unsafe { &mut *self.pointer(index) }
    }

    pub fn text(&self, index: usize) -> Text {
        let ffi::Str { bytes, length } = self.copy(index);
        // SAFETY: See `pointer`. C++ lends the text of a `std::string`, which is never null.
        Text::from(&*String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(bytes, length) }))
    }

    pub fn buffer<T>(&self, index: usize) -> Handle<T> {
        let head: ffi::Buffer = self.copy(index);
        if head.is_null() { Handle::UNSET } else { Handle::clone(&ManuallyDrop::new(Handle::adopt(head))) }
    }

    pub fn give<T>(&self, index: usize, result: T) {
        // SAFETY: See `pointer`. Room for no result is not null either.
        unsafe { self.pointer::<T>(index).write(result) }
    }
}

/// # Safety
/// The caller must own `status`.
pub unsafe fn returned(status: ffi::Status) -> Result<()> {
    Fault::check(status)
}

/// Calls the C function `$symbol` with an array of pointers.
#[doc(hidden)]
#[macro_export]
macro_rules! __call_cpp {
    ($symbol:literal, $pointers:expr) => {{
        unsafe extern "C" {
            #[link_name = $symbol]
            fn function(pointers: *const *mut ::std::ffi::c_void) -> $crate::host::ffi::Status;
        }
        let pointers: &[*mut ::std::ffi::c_void] = &$pointers;
        // SAFETY: Only generated code uses this, and the same build wrote the function. It does not throw.
        unsafe { $crate::host::returned(function(pointers.as_ptr())) }
    }};
}

/// Defines the C function `$symbol`, which hands its [`Values`] to `$run`.
#[doc(hidden)]
#[macro_export]
macro_rules! __export_to_cpp {
    ($symbol:literal, $run:expr) => {
        const _: () = {
            #[unsafe(export_name = $symbol)]
            unsafe extern "C" fn __serve(
                pointers: *const *mut ::std::ffi::c_void,
            ) -> $crate::host::ffi::Status {
                // SAFETY: Only generated code uses this, and the same build wrote the caller.
                unsafe { $crate::host::Values::serve(pointers, $run) }
            }
        };
    };
}

pub use {__call_cpp as call_cpp, __export_to_cpp as export_to_cpp};
