//! Plain data as it lies in memory.
//!
//! This file is also compiled into stand-alone host code, so it uses nothing but `std` and its parent.

use super::Pod;

/// A `bool` as it lies in memory: four bytes, of which any that is set makes it true.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub struct Bool(u32);

impl Bool {
    #[inline(always)]
    pub const fn new(value: bool) -> Self {
        Self(value as u32)
    }

    #[inline(always)]
    pub const fn get(self) -> bool {
        self.0 != 0
    }
}

/// Writes plain data at a byte offset.
#[inline(always)]
pub fn put<T: Pod>(bytes: &mut [u8], offset: usize, value: T) {
    // SAFETY: The slice is as long as a `T`, which has no hidden padding.
    unsafe { bytes[offset..][..size_of::<T>()].as_mut_ptr().cast::<T>().write_unaligned(value) }
}

/// Reads plain data at a byte offset.
#[inline(always)]
pub fn take<T: Pod>(bytes: &[u8], offset: usize) -> T {
    // SAFETY: The slice is as long as a `T`, and any bytes are one.
    unsafe { bytes[offset..][..size_of::<T>()].as_ptr().cast::<T>().read_unaligned() }
}
