//! The formats that the Slang compiler writes and the runtime reads.

#![warn(missing_docs)]

pub mod check;
pub mod cpu;
pub mod cuda;
mod kernel;
pub mod log;
pub mod manifest;
pub mod stages;
pub mod texture;
pub mod wgpu;

pub use kernel::{BufferUse, KernelInfo, SamplerUse, TextureUse};
