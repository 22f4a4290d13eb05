//! What the fuzz targets share.

use slang_diagnostics::{Diagnostic, FileId, SourceMap, render};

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
