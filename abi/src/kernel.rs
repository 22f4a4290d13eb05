//! What the runtime must know to launch a kernel on any device.

use serde::{Deserialize, Serialize};

use crate::texture::{Sampler, Shape};

/// Describes one kernel as compiled for one target.
#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct KernelInfo {
    /// The threads of a group, along x, y and z.
    pub group_size: [u32; 3],
    /// The kernel reaches a barrier, so the grid must be a multiple of the group size.
    pub needs_whole_groups: bool,
    /// The bytes of plain data that a launch passes.
    pub data_size: u32,
    /// The buffers that a launch passes, in order.
    pub buffers: Vec<BufferUse>,
    /// The samplers that lie in the plain data.
    pub samplers: Vec<SamplerUse>,
    /// Set if the kernel may print or fail. The runtime then passes the last of `buffers` itself.
    pub log: Option<crate::log::Log>,
}

/// What a kernel does with one of its buffers.
#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct BufferUse {
    /// As the user would name it.
    pub name: String,
    /// The bytes from one element to the next.
    pub stride: u32,
    /// Whether the kernel may read it.
    pub read: bool,
    /// Whether the kernel may write it.
    pub written: bool,
    /// Set if the buffer must be a texture.
    pub texture: Option<TextureUse>,
}

/// The kind of texture that a kernel expects.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct TextureUse {
    /// As the parameter's type declares it.
    pub shape: Shape,
    /// Whether the type has layers, as `Texture2DArray` does.
    pub arrayed: bool,
    /// The kernel samples it in hardware, and so needs it as an image too.
    pub filtered: bool,
}

/// One sampler among a kernel's parameters.
#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct SamplerUse {
    /// As the user would name it.
    pub name: String,
    /// Of its bits, in the plain data.
    pub offset: u32,
    /// The kernel samples with it in hardware.
    pub filters: bool,
}

impl SamplerUse {
    /// `None` if it is not set.
    pub fn read(&self, data: &[u8]) -> Option<Sampler> {
        Sampler::from_bits(u32::from_le_bytes(*data.get(self.offset as usize..)?.first_chunk()?))
    }
}
