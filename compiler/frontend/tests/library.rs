//! A compilation checks only the part of the library that it uses, so this checks the rest.

use slang_diagnostics::{SourceMap, render};

#[test]
fn the_whole_library_is_free_of_diagnostics() {
    let mut sources = SourceMap::default();
    let diagnostics = slang_frontend::check_library(&mut sources);
    let rendered: Vec<_> = diagnostics.iter().map(|diagnostic| render(diagnostic, &sources, false)).collect();
    assert!(rendered.is_empty(), "{}", rendered.join("\n"));
}
