//! The host's copy of a buffer.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ops::Range;
use std::ptr::NonNull;

/// A cache line, and the widest vector.
pub(super) const ALIGN: usize = 64;

/// Where the bytes of each buffer end, by where they start. The interpreter follows a pointer only into these.
#[cfg(has_check)]
static LIVE: std::sync::Mutex<std::collections::BTreeMap<usize, usize>> =
    std::sync::Mutex::new(std::collections::BTreeMap::new());

#[cfg(has_check)]
pub(crate) fn host_memory_holding(address: usize) -> Option<Range<usize>> {
    let live = crate::lock(&LIVE);
    live.range(..=address)
        .next_back()
        .map(|(&start, &end)| start..end)
        .filter(|range| range.contains(&address))
}

/// Zeroed bytes that never move, aligned and padded to [`ALIGN`].
pub(super) struct HostMemory {
    allocation: NonNull<u8>,
    layout: Layout,
    start: NonNull<u8>,
}

// SAFETY: It owns plain bytes, and gives access to them only through `unsafe`.
unsafe impl Send for HostMemory {}
// SAFETY: As for `Send`.
unsafe impl Sync for HostMemory {}

impl HostMemory {
    pub fn new(size: usize) -> Option<Self> {
        // Asked for the alignment, the allocator would clear the memory itself and so touch every
        // page. This way a buffer that lives on a GPU costs the host only addresses. The system's
        // allocator maps large blocks anew, where the application's might clear an old one.
        let padded = size.max(1).checked_next_multiple_of(ALIGN)?;
        let layout = Layout::from_size_align(padded.checked_add(ALIGN)?, 1).ok()?;
        // SAFETY: The size is not zero.
        let allocation = NonNull::new(unsafe { System.alloc_zeroed(layout) })?;
        // SAFETY: The offset is less than `ALIGN`, which the allocation has to spare.
        let start = unsafe { allocation.add(allocation.addr().get().wrapping_neg() % ALIGN) };
        #[cfg(target_os = "linux")]
        ask_for_huge_pages(start, size);
        #[cfg(has_check)]
        crate::lock(&LIVE).insert(start.expose_provenance().get(), start.addr().get() + size);
        Some(Self { allocation, layout, start })
    }

    pub fn start(&self) -> NonNull<u8> {
        self.start
    }

    /// # Safety
    /// `range` must lie in the padded size, and nothing may write to it while the slice is in use.
    pub unsafe fn bytes(&self, range: Range<usize>) -> &[u8] {
        // SAFETY: The caller's promise.
        unsafe { std::slice::from_raw_parts(self.start.add(range.start).as_ptr(), range.len()) }
    }

    /// # Safety
    /// `range` must lie in the padded size, and nothing else may use it while the slice is in use.
    #[expect(clippy::mut_from_ref, reason = "the caller makes the access exclusive")]
    pub unsafe fn bytes_mut(&self, range: Range<usize>) -> &mut [u8] {
        // SAFETY: The caller's promise.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(range.start).as_ptr(), range.len()) }
    }
}

/// With them a large buffer takes far fewer page faults and TLB misses. Many systems give them only on request.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(start: NonNull<u8>, size: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = start.addr().get().wrapping_neg() % HUGE_PAGE;
    let length = size.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: The range is in the allocation, and this advice changes no byte. A refusal does no harm.
        unsafe { libc::madvise(start.add(skipped).as_ptr().cast(), length, libc::MADV_HUGEPAGE) };
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        #[cfg(has_check)]
        crate::lock(&LIVE).remove(&self.start.addr().get());
        // SAFETY: It was allocated with this layout.
        unsafe { System.dealloc(self.allocation.as_ptr(), self.layout) }
    }
}
