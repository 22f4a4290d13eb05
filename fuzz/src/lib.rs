//! What the fuzz targets share.

use slang_diagnostics::{Diagnostic, FileId, SourceMap, render};

/// Gives libFuzzer's signal handler a stack of its own. Without one, an overflow ends it before it saves the input.
pub fn catch_overflows() {
    let bytes = vec![0_u8; 1 << 20].leak();
    let stack = libc::stack_t { ss_sp: bytes.as_mut_ptr().cast(), ss_size: bytes.len(), ss_flags: 0 };
    // SAFETY: The memory is never freed, and nothing else uses it.
    assert_eq!(unsafe { libc::sigaltstack(&stack, std::ptr::null_mut()) }, 0);
    // SAFETY: Zero is the default action. libFuzzer takes the flag over from the action that it replaces.
    unsafe {
        let action = libc::sigaction { sa_flags: libc::SA_ONSTACK, ..std::mem::zeroed() };
        assert_eq!(libc::sigaction(libc::SIGSEGV, &action, std::ptr::null_mut()), 0);
    }
}

/// A map with one file, whose bytes are read as those of a file on disk without a byte order mark are.
pub fn source(name: &str, bytes: &[u8]) -> (SourceMap, FileId) {
    let mut sources = SourceMap::default();
    let file = sources.add(name, String::from_utf8_lossy(bytes));
    (sources, file)
}

/// Showing a diagnostic must not fail either. The first few stand for all, since it is slow.
pub fn show(diagnostics: &[Diagnostic], sources: &SourceMap) {
    for diagnostic in diagnostics.iter().take(3) {
        assert!(render(diagnostic, sources, false).contains(&diagnostic.code.to_string()));
    }
}
