//! Runs compiled Slang programs on wgpu, on CUDA or on SIMD CPU threads.
//!
//! A build script compiles a program with `slang_build::build()`, and [`include_program!`] makes it a
//! module, with a function for each entry point and each exported host function. Those take a
//! [`Device`] and [`Buffer`]s, and return an [`Error`] for any fault.
//!
//! ```
//! let device = slang_runtime::Device::open()?;
//! let values = device.buffer(&[1.0f32, 2.0])?;
//! assert_eq!(values.to_vec()?, [1.0, 2.0]);
//! # Ok::<(), slang_runtime::Error>(())
//! ```

#![warn(missing_docs)]

// Each device reads only its own part of a launch.
#[cfg_attr(not(all(feature = "cpu", feature = "wgpu", feature = "cuda")), allow(dead_code))]
mod backend;
mod buffer;
mod bulk;
mod c_api;
#[cfg(has_check)]
mod check;
#[cfg(feature = "cpu")]
mod cpu;
#[cfg(feature = "cuda")]
mod cuda;
mod device;
mod error;
#[cfg(feature = "wgpu")]
pub mod graphics;
#[doc(hidden)]
pub mod host;
mod launch;
pub mod library;
mod log;
mod matrix;
pub mod printf;
pub mod profile;
mod program;
mod shared_library;
mod texture;
#[cfg(feature = "wgpu")]
#[path = "wgpu/mod.rs"]
mod wgpu_device;

pub use buffer::{Buffer, RawBuffer};
pub use bytemuck;
pub use device::Device;
pub use error::{Error, ErrorKind};
#[cfg(feature = "glam")]
pub use glam;
pub use half::f16;
pub use host::Bool;
pub use matrix::Matrix;
pub use program::{Blob, Kernel, Program};
pub use shared_library::Library;
pub use slang_abi::manifest;
pub use texture::{
    AddressMode, Channel, Comparison, Encoding, Filter, Format, Sampler, Shape, Texture, TextureInfo, Untyped,
};
#[cfg(feature = "wgpu")]
pub use wgpu;

/// Declares `mod $name`, with the program that `slang_build::build()` made under that name.
///
/// `include_program!(demo)` is private, and `include_program!(pub demo)` is public.
#[macro_export]
macro_rules! include_program {
    ($(#[$attribute:meta])* $visibility:vis $name:ident) => {
        $(#[$attribute])*
        $visibility mod $name {
            use $crate as slang_runtime;

            include!(concat!(env!("OUT_DIR"), "/slang/", stringify!($name), "/module.rs"));
        }
    };
}

/// Locks `mutex`. What the runtime guards stays consistent if a thread panics, so poison is ignored.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
