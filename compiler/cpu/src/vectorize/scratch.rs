//! The order of scratch memory: groupshared memory, the waves' exchange, sums, windows, private memory, frames.

use super::facts::Facts;
use super::{Chunk, streams, sums, wave};
use crate::CpuKernel;

pub(super) fn sums_offset(kernel: &CpuKernel) -> u32 {
    kernel.regions.shared_size + wave::EXCHANGE_SIZE
}

pub(super) fn windows_offset(kernel: &CpuKernel, facts: &Facts) -> u32 {
    sums_offset(kernel) + facts.sums.len() as u32 * sums::SIZE
}

pub(super) fn private_offset(kernel: &CpuKernel, facts: &Facts, chunk: Chunk) -> u32 {
    let has_streams = facts.streams.values().any(|loads| !loads.is_empty());
    windows_offset(kernel, facts) + if has_streams { streams::windows_size(chunk) } else { 0 }
}
