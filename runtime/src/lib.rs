//! Runs compiled Slang programs on wgpu or on SIMD CPU threads.

#[allow(dead_code)]
mod backend;
#[cfg(feature = "cpu")]
#[allow(dead_code)]
mod cpu;
mod error;
#[cfg(feature = "wgpu")]
#[allow(dead_code)]
mod wgpu;

pub use error::{Error, ErrorKind};
