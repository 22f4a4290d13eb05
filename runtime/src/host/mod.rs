//! What generated host code calls `rt`. It is not for people to call.
//!
//! Included in a crate, that code uses this module. Compiled alone, for `cargo slang run`, it gets
//! [`standalone_source`]: the same modules under another parent.

mod device;
mod fault;
pub mod ffi;
mod foreign;
mod halves;
mod handle;
mod heap;
mod plain;
mod text;

use bytemuck::{Pod, Zeroable};
pub use bytemuck::{cast, cast_mut};
pub use device::*;
pub use fault::*;
pub use foreign::*;
pub use half::f16;
pub use halves::*;
pub use handle::*;
pub use heap::*;
pub use plain::*;
pub use slang_abi::manifest::FORMAT_VERSION;
pub use text::*;

use crate::{Blob, Buffer, Channel, Error, ErrorKind, Sampler, Texture, c_api};

/// What C++ host code is compiled against.
pub const C_HEADER: &str = include_str!("../../include/slang_runtime.h");

/// The contents of `mod rt` in host code that is compiled without this crate.
pub fn standalone_source() -> &'static str {
    macro_rules! with_modules {
        ($($name:literal)*) => {
            concat!(
                include_str!("standalone.rs"),
                $("pub mod ", $name, " {\n", include_str!(concat!($name, ".rs")), "}\npub use ", $name, "::*;\n",)*
                "pub mod ffi {\n", include_str!("ffi.rs"), "}\n"
            )
        };
    }
    with_modules!("device" "fault" "halves" "handle" "heap" "plain" "text")
}

/// The sizes and strides of a `TensorView` of `count` adjacent elements.
pub fn dense_tensor<const N: usize>(
    count: usize,
    shape: &[u32],
) -> std::result::Result<([u32; N], [u32; N]), Error> {
    let product = |sizes: &[u32]| sizes.iter().fold(1u64, |all, &size| all.saturating_mul(size.into()));
    if shape.len() > N || product(shape) != count as u64 {
        let message = format!("{shape:?} is no shape of {count} elements in at most {N} dimensions");
        return Err(Error::new(ErrorKind::Range, message));
    }
    let sizes = std::array::from_fn(|dimension| shape.get(dimension).copied().unwrap_or(1));
    Ok((sizes, std::array::from_fn(|dimension| product(&sizes[dimension + 1..]) as u32)))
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

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::check(c_api::into_status(error)).expect_err("an error is not null")
    }
}

pub fn needs_application(function: &str) -> Fault {
    let message = format!("C++ cannot call `{function}`, which reaches a function that Rust supplies");
    Error::new(ErrorKind::Program, message).into()
}

impl Device {
    pub fn of(device: &crate::Device) -> Self {
        Self(std::ptr::from_ref(device.0).cast())
    }

    pub fn to_device(self) -> std::result::Result<crate::Device, Error> {
        // SAFETY: Devices stay open, so the handle is null or live.
        unsafe { c_api::device(self.0) }
    }
}

/// `U` is what the crate calls the elements.
impl<T: Pod> Handle<T> {
    pub fn of_buffer<U: Pod>(buffer: &Buffer<U>) -> Self {
        const { assert!(size_of::<T>() == size_of::<U>()) };
        Self::adopt(buffer.raw().clone().into_handle())
    }

    pub fn to_buffer<U: Pod>(&self) -> std::result::Result<Buffer<U>, Error> {
        const { assert!(size_of::<T>() == size_of::<U>()) };
        // SAFETY: The handle is null or live.
        let raw = unsafe { c_api::buffer(self.raw()) }?;
        Ok(Buffer::from_raw((*raw).clone()))
    }
}

impl Handle<u32> {
    pub fn of_texture<C: Channel>(texture: &Texture<C>) -> Self {
        Self::adopt(texture.raw().clone().into_handle())
    }

    pub fn to_texture<C: Channel>(&self) -> std::result::Result<Texture<C>, Error> {
        Texture::try_from(self.to_buffer::<u32>()?.raw().clone())?.typed()
    }
}

pub const fn zero<T: Pod>() -> T {
    // SAFETY: Any bytes are plain data.
    unsafe { std::mem::zeroed() }
}

pub fn try_array<T, const N: usize>(
    element: impl FnMut(usize) -> std::result::Result<T, Error>,
) -> std::result::Result<[T; N], Error> {
    let mut elements = (0..N).map(element).collect::<std::result::Result<Vec<_>, _>>()?.into_iter();
    Ok(std::array::from_fn(|_| elements.next().expect("there are as many")))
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

/// Declares that a generated struct is plain data, and checks its size and offsets against the compiler's.
#[doc(hidden)]
#[macro_export]
macro_rules! __plain_data {
    ($name:ty, $size:literal $(, $field:ident @ $offset:literal)*) => {
        const _: () = {
            assert!(::std::mem::size_of::<$name>() == $size);
            $(assert!(::std::mem::offset_of!($name, $field) == $offset);)*
        };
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
