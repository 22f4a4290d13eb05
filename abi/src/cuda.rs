//! The CUDA blob, and how the runtime launches it.
//!
//! The blob is PTX text, or a cubin, with an entry point called [`ENTRY`]. Its parameters are, in order: the block of
//! plain data, or its address; the address and the `u32` length of each buffer; and a [`Grid`].

use crate::KernelInfo;

/// The name of the `__global__` function.
pub const ENTRY: &str = "slang_kernel";

/// The most that a kernel assumes of a buffer's address.
pub const BUFFER_ALIGN: u32 = 16;

/// What the address of a buffer must be a multiple of, if its elements are `stride` bytes apart.
pub fn alignment(stride: u32) -> u32 {
    1 << (BUFFER_ALIGN | stride).trailing_zeros()
}

/// The most that the parameters of a kernel may take on every driver.
pub const PARAMETER_BYTES: u64 = 4096;

/// The part of a grid that one CUDA launch runs.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    /// Those of the whole grid.
    pub threads: [u32; 3],
    /// The groups of the whole grid.
    pub group_count: [u32; 3],
    /// The id, in the whole grid, of this part's first group.
    pub first_group: [u32; 3],
}

/// An upper bound of what the parameters take. Data that is passed by value takes at least 16 bytes.
pub fn parameter_bytes(info: &KernelInfo, data_by_value: bool) -> u64 {
    let data = if data_by_value { info.data_size.max(16) } else { 16 };
    u64::from(data) + 16 * info.buffers.len() as u64 + size_of::<Grid>().next_multiple_of(16) as u64
}

/// Whether the block of plain data fits among CUDA's parameters. Otherwise its address is passed.
pub fn passes_data_by_value(info: &KernelInfo) -> bool {
    parameter_bytes(info, true) <= PARAMETER_BYTES
}

/// The main entry point assumes that nothing writes a buffer that it only reads. If a launch could break
/// that, there is a second one that assumes nothing.
pub fn has_aliased_entry(info: &KernelInfo) -> bool {
    info.buffers.iter().any(|buffer| buffer.written)
        && info.buffers.iter().any(|buffer| buffer.read && !buffer.written)
}

/// The name of the second entry point: see [`has_aliased_entry`].
pub fn aliased_entry(entry: &str) -> String {
    format!("{entry}_aliased")
}
