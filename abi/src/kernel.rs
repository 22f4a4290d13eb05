//! What the runtime must know to launch a kernel on any device.

use serde::{Deserialize, Serialize};

/// Describes one kernel as compiled for one target.
#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct KernelInfo {
    pub group_size: [u32; 3],
    /// The kernel reaches a barrier, so the grid must be a multiple of the group size.
    pub needs_whole_groups: bool,
    /// The bytes of plain data that a launch passes.
    pub data_size: u32,
    /// The buffers that a launch passes, in order.
    pub buffers: Vec<BufferUse>,
}

#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct BufferUse {
    /// As the user would name it.
    pub name: String,
    /// The bytes from one element to the next.
    pub stride: u32,
    pub read: bool,
    pub written: bool,
}
