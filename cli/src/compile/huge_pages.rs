//! A large compilation takes a third less time on huge pages. A small one would only pay for clearing them.

use std::path::PathBuf;

/// About 5,000 lines.
const LEAST_SOURCE_BYTES: u64 = 200_000;

const HEAP_BYTES: usize = 512 << 20;

/// Has glibc reserve the heap in one piece, and asks for huge pages there.
pub fn use_for(files: &[PathBuf]) {
    let bytes: u64 = files.iter().flat_map(std::fs::metadata).map(|file| file.len()).sum();
    if bytes < LEAST_SOURCE_BYTES {
        return;
    }
    // SAFETY: The block is freed once and never read. The rest is advice, which changes no byte and may be refused.
    unsafe {
        libc::mallopt(libc::M_MMAP_MAX, 0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, -1);
        let block = libc::malloc(HEAP_BYTES);
        if !block.is_null() {
            let skipped = block.align_offset(2 << 20);
            libc::madvise(block.add(skipped), HEAP_BYTES - skipped, libc::MADV_HUGEPAGE);
            libc::free(block);
        }
    }
}
