// The parent of this folder's modules in stand-alone host code, where the runtime is reached only
// through the table that `main` is given. It is not a module of this crate.

use std::sync::atomic::{AtomicPtr, Ordering};

static API: AtomicPtr<ffi::Api> = AtomicPtr::new(std::ptr::null_mut());

#[inline]
fn api() -> &'static ffi::Api {
    // SAFETY: `run_main` stores the table before any other code runs, and the table is a static.
    unsafe { &*API.load(Ordering::Relaxed) }
}

/// Only generated code is compiled against this, and it passes only plain data.
pub trait Pod: Copy {}

impl<T: Copy> Pod for T {}

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct f16(u16);

impl f16 {
    pub const fn from_bits(bits: u16) -> Self {
        Self(bits)
    }

    pub const fn to_bits(self) -> u16 {
        self.0
    }
}

/// Where one program's host code keeps the program that it was started with.
pub struct ProgramSlot(AtomicPtr<std::ffi::c_void>);

impl ProgramSlot {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()))
    }

    pub fn get(&self) -> Program {
        Program(self.0.load(Ordering::Relaxed))
    }

    /// # Safety
    /// The first three arguments must be those of an `ffi::Main`.
    pub unsafe fn run_main(
        &self,
        api: *const ffi::Api,
        program: ffi::Program,
        result: *mut i32,
        main: fn() -> Result<i32>,
    ) -> ffi::Status {
        API.store(api.cast_mut(), Ordering::Relaxed);
        self.0.store(program.cast_mut(), Ordering::Relaxed);
        // SAFETY: The caller's promise.
        main().map(|status| unsafe { result.write(status) }).map_or_else(Fault::into_status, |()| std::ptr::null_mut())
    }
}
