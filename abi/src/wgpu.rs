//! The wgpu blob, and how the runtime binds it.
//!
//! A kernel has one bind group. Binding [`BLOCK_BINDING`] is the launch block, and buffer `i` of its
//! [`crate::KernelInfo`] is at [`buffer_binding`]`(i)`. What the kernel does not use is left out.

use serde::{Deserialize, Serialize};

/// Changes whenever this module or the version of naga does.
pub const VERSION: u32 = 3;

/// The binding of the launch block, which [`BlockLayout`] describes.
pub const BLOCK_BINDING: u32 = 0;

/// A launch block up to this size is a uniform buffer, which any adapter allows. A larger one is
/// a read-only storage buffer.
pub const MAX_UNIFORM_BLOCK: u32 = 16 << 10;

/// The binding of the kernel's buffer at this position.
pub fn buffer_binding(index: u32) -> u32 {
    index + 1
}

/// Of the image of the texture that is buffer `index`, if the kernel filters it.
pub fn image_binding(info: &crate::KernelInfo, index: usize) -> u32 {
    buffer_binding((info.buffers.len() + index) as u32)
}

/// The binding of the kernel's sampler at this position. Samplers follow the images.
pub fn sampler_binding(info: &crate::KernelInfo, index: usize) -> u32 {
    image_binding(info, info.buffers.len() + index)
}

/// A blob is this, in postcard's format, with naga's `Module` for `M`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Blob<M> {
    /// It comes first, so that it can be read alone.
    pub version: u32,
    /// A device takes the first whose features it has. The last needs the fewest.
    pub variants: Vec<Variant<M>>,
}

/// A kernel, for adapters with certain features. `M` is naga's module.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variant<M> {
    /// What an adapter needs in order to run it.
    pub features: Vec<Feature>,
    /// It has one entry point. It checks its own indices and divisors.
    pub module: M,
    /// The same kernel, in which buffers of one element type have one naga type, so that two can
    /// be merged when they name the same memory. `None` if that is true of `module`.
    pub mergeable: Option<M>,
    /// SPIR-V that Vulkan runs in place of `module`, which then only says how it is bound.
    pub spirv: Option<Vec<u32>>,
}

/// What a kernel may need, and an adapter may lack.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum Feature {
    /// `half` in shaders.
    Float16,
    /// `double` in shaders.
    Float64,
    /// 64-bit integers in shaders.
    Int64,
    /// Atomic operations on 64-bit integers.
    Int64Atomics,
    /// Atomic operations on `float`.
    Float32Atomics,
    /// Wave operations, which wgpu calls subgroup operations.
    Waves,
}

impl Feature {
    /// In the order of their declaration.
    pub const ALL: [Self; 6] =
        [Self::Float16, Self::Float64, Self::Int64, Self::Int64Atomics, Self::Float32Atomics, Self::Waves];

    /// In the words of a Slang user.
    pub fn description(self) -> &'static str {
        match self {
            Self::Float16 => "`half`",
            Self::Float64 => "`double`",
            Self::Int64 => "64-bit integers",
            Self::Int64Atomics => "64-bit atomics",
            Self::Float32Atomics => "float atomics",
            Self::Waves => "wave operations",
        }
    }
}

/// The offsets in a launch block, which starts with the kernel's plain data. The rest is `u32`s.
///
/// A grid with too many groups is cut into several dispatches, each with a block of its own.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct BlockLayout {
    /// Three words: the id, in the whole grid, of the first group of this dispatch.
    pub first_group: u32,
    /// One word that is zero, which a driver cannot know.
    pub zero: u32,
    /// Three words: the threads from the start of this dispatch to the end of the grid.
    pub remaining: u32,
    /// Three words: the groups of the whole grid.
    pub group_count: u32,
    /// One word for each buffer: its length in elements.
    pub lengths: u32,
    /// A multiple of 16.
    pub size: u32,
}

impl BlockLayout {
    /// Puts what the runtime adds after the kernel's plain data.
    pub fn new(info: &crate::KernelInfo) -> Self {
        let start = info.data_size.next_multiple_of(16);
        let lengths = start + 48;
        Self {
            first_group: start,
            zero: start + 12,
            remaining: start + 16,
            group_count: start + 32,
            lengths,
            size: (lengths + 4 * info.buffers.len() as u32).next_multiple_of(16),
        }
    }
}
