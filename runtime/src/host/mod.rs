//! What generated host code calls `rt`. It is not for people to call.
//!
//! Included in a crate, that code uses this module. Compiled alone, for `cargo slang run`, it gets
//! [`standalone_source`]: the same modules under another parent.

pub mod ffi;
mod foreign;
mod heap;
mod support;

use bytemuck::{Pod, Zeroable};
pub use foreign::*;
pub use half::f16;
pub use heap::*;
pub use slang_abi::manifest::FORMAT_VERSION;
pub use support::*;

use crate::{Blob, Buffer, Error, ErrorKind, Sampler, Texture, c_api};

/// What C++ host code is compiled against.
pub const C_HEADER: &str = include_str!("../../include/slang_runtime.h");

/// The contents of `mod rt` in host code that is compiled without this crate.
pub fn standalone_source() -> &'static str {
    concat!(
        include_str!("standalone.rs"),
        "pub mod ffi {\n",
        include_str!("ffi.rs"),
        "}\nmod heap {\n",
        include_str!("heap.rs"),
        "}\nmod support {\n",
        include_str!("support.rs"),
        "}\n"
    )
}

#[inline(always)]
fn api() -> &'static ffi::Api {
    &c_api::API
}

// SAFETY: It is a `u32`, and every value of one is allowed.
unsafe impl Zeroable for Bool {}
// SAFETY: As for `Zeroable`.
unsafe impl Pod for Bool {}

impl From<bool> for Bool {
    fn from(value: bool) -> Self {
        Self::new(value)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        // SAFETY: A fault owns its status.
        unsafe { c_api::take_status(fault.into_status()) }.expect_err("a fault is not null")
    }
}

impl From<&crate::Device> for Device {
    fn from(device: &crate::Device) -> Self {
        Self(std::ptr::from_ref(device.0).cast())
    }
}

impl TryFrom<Device> for crate::Device {
    type Error = Error;

    fn try_from(device: Device) -> std::result::Result<Self, Error> {
        // SAFETY: Devices stay open, so the handle is null or live.
        unsafe { c_api::device(device.0) }
    }
}

impl<T: Pod> Handle<T> {
    /// For a parameter through which nothing is written.
    #[doc(hidden)]
    pub fn for_reading(buffer: &Buffer<T>) -> Self {
        Self::adopt(buffer.raw().clone().into_handle())
    }
}

impl<T: Pod> From<&mut Buffer<T>> for Handle<T> {
    fn from(buffer: &mut Buffer<T>) -> Self {
        Self::for_reading(buffer)
    }
}

impl<T: Pod> TryFrom<Handle<T>> for Buffer<T> {
    type Error = Error;

    fn try_from(handle: Handle<T>) -> std::result::Result<Self, Error> {
        // SAFETY: The handle is null or live.
        let raw = unsafe { c_api::buffer(handle.raw()) }?;
        Ok(Buffer::from_raw((*raw).clone()))
    }
}

impl Handle<u32> {
    /// A texture as host code holds it, for a field of a struct.
    pub fn of_texture(texture: &Texture) -> Self {
        Self::adopt(texture.raw().clone().into_handle())
    }
}

impl TryFrom<Handle<u32>> for Texture {
    type Error = Error;

    fn try_from(handle: Handle<u32>) -> std::result::Result<Self, Error> {
        Buffer::try_from(handle)?.raw().clone().try_into()
    }
}

pub fn sampler_of(bits: u32) -> std::result::Result<Sampler, Error> {
    Sampler::from_bits(bits).ok_or_else(|| Error::new(ErrorKind::Range, "the sampler is not set"))
}

impl From<&'static crate::Program> for Program {
    fn from(program: &'static crate::Program) -> Self {
        Self(std::ptr::from_ref(program).cast())
    }
}

/// Makes the program that a build script embedded, from its manifest and its blobs by file name.
///
/// # Safety
/// One build must have written both, in the format of [`FORMAT_VERSION`].
pub unsafe fn embedded_program(manifest: &str, blobs: &[(&str, Blob)]) -> crate::Program {
    let manifest = crate::program::parse_manifest(manifest.as_bytes()).expect("the build wrote the manifest");
    let blob_at = |location: &crate::manifest::Location| {
        Ok(blobs
            .iter()
            .find(|(file, _)| *file == location.file)
            .expect("the build wrote each blob")
            .1
            .clone())
    };
    // SAFETY: The caller's promise.
    unsafe { crate::Program::new(manifest, blob_at) }.expect("every blob was found")
}

// Generated code gets its `unsafe` from these macros, since lints pass over what another crate's
// macro writes. That lets a crate with `#![forbid(unsafe_code)]` include a program.

/// Declares that a generated struct is plain data.
#[doc(hidden)]
#[macro_export]
macro_rules! __plain_data {
    ($name:ident, $size:literal) => {
        const _: () = assert!(::std::mem::size_of::<$name>() == $size);
        // SAFETY: The struct is `repr(C)`, its fields are plain data, and its padding is explicit.
        unsafe impl $crate::bytemuck::Zeroable for $name {}
        // SAFETY: As for `Zeroable`.
        unsafe impl $crate::bytemuck::Pod for $name {}
    };
}

/// The blob of a CPU kernel, by its static library and its symbol.
#[doc(hidden)]
#[macro_export]
macro_rules! __linked_kernel {
    ($library:literal, $symbol:literal) => {{
        #[link(name = $library, kind = "static")]
        unsafe extern "C" {
            #[link_name = $symbol]
            static KERNEL: u32;
        }
        $crate::Blob::Native(::std::ptr::NonNull::new((&raw const KERNEL).cast_mut().cast()).unwrap())
    }};
}

/// Calls [`embedded_program`].
#[doc(hidden)]
#[macro_export]
macro_rules! __embedded_program {
    ($manifest:expr, $blobs:ident) => {{
        let manifest = $manifest;
        // SAFETY: Only generated code uses this, and one build wrote it, the manifest and the blobs.
        unsafe { $crate::host::embedded_program(manifest, &$blobs) }
    }};
}

pub use {__embedded_program as embed, __linked_kernel as linked_kernel, __plain_data as plain_data};
