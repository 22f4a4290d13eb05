//! A large compilation takes a third less time on huge pages. A small one would only pay for clearing them.

use std::path::PathBuf;

/// About 5,000 lines.
const LEAST_SOURCE_BYTES: u64 = 200_000;

const HEAP_BYTES: usize = 512 << 20;
const PAGE_BYTES: usize = 2 << 20;

/// Less than a compilation of plain code needs, which is 70 or more.
const HEAP_PER_SOURCE_BYTE: u64 = 60;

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
            let skipped = block.align_offset(PAGE_BYTES);
            libc::madvise(block.add(skipped), HEAP_BYTES - skipped, libc::MADV_HUGEPAGE);
            libc::free(block);
            prepare_pages(
                block.addr() + skipped,
                (bytes * HEAP_PER_SOURCE_BYTE).min((HEAP_BYTES - skipped) as u64) as usize,
            );
        }
    }
}

/// Has another core ask for the pages. In a virtual machine, getting fresh ones takes a quarter of the time.
fn prepare_pages(start: usize, length: usize) {
    let prepare = move || {
        for page in (start..start + length).step_by(PAGE_BYTES) {
            // SAFETY: This maps pages as a write would, and changes no byte. It fails where nothing is mapped.
            unsafe {
                libc::madvise(std::ptr::without_provenance_mut(page), PAGE_BYTES, libc::MADV_POPULATE_WRITE)
            };
        }
    };
    if std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1) {
        // Without the thread, the compiler gets each page when it first writes there.
        drop(std::thread::Builder::new().spawn(prepare));
    }
}
