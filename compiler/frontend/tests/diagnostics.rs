//! Each file of `diagnostics/` gives exactly the errors that its lines are marked with, as `//~ E0300`.
//! Text after the code must stand in the rendered error.

use std::path::Path;

use slang_diagnostics::{Code, SourceMap, render};
use slang_frontend::{Options, Output, compile};

fn compile_text(path: &Path, text: String) -> (SourceMap, Output) {
    let mut sources = SourceMap::default();
    let file = sources.add(path, text);
    let thread = std::thread::Builder::new().stack_size(512 << 20);
    let output = std::thread::scope(|scope| {
        thread
            .spawn_scoped(scope, || compile(&mut sources, &[file], &Options::default()))
            .unwrap()
            .join()
            .unwrap()
    });
    (sources, output)
}

fn files(folder: &str) -> Vec<(std::path::PathBuf, String)> {
    let paths = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let files: Vec<_> = paths
        .filter(|path| path.is_file())
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
        .collect();
    assert!(!files.is_empty());
    files
}

#[test]
fn marked_lines_and_no_others_are_errors() {
    let mut faults = Vec::new();
    for (path, text) in files("tests/diagnostics") {
        let marks = text
            .lines()
            .zip(1..)
            .filter_map(|(line, number)| Some((number, line.split_once("//~ ")?.1.to_owned())));
        let mut wanted: Vec<(u32, String)> = marks.collect();
        assert!(!wanted.is_empty(), "{} marks no error", path.display());
        let (sources, output) = compile_text(&path, text);
        assert!(output.module.is_none());
        for error in output.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()) {
            let line = sources.location(error.span()).map_or(0, |at| at.line);
            let shown = render(error, &sources, false);
            // The excerpt shows the mark itself, which must not count.
            let said: String = shown.lines().map(|line| line.split("//~").next().unwrap()).collect();
            let fits = |(at, mark): &(u32, String)| {
                *at == line && mark.starts_with(&error.code.to_string()) && said.contains(mark[5..].trim())
            };
            match wanted.iter().position(fits) {
                Some(index) => drop(wanted.remove(index)),
                None => faults.push(format!("unexpected {shown}")),
            }
        }
        faults.extend(wanted.iter().map(|(line, mark)| format!("{}:{line}: missing {mark}", path.display())));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_file_that_is_cut_short_gives_diagnostics_and_no_internal_error() {
    for (path, text) in files("../../tests/language") {
        for end in (0..text.len()).step_by(97).filter(|&end| text.is_char_boundary(end)) {
            let (_, output) = compile_text(&path, text[..end].to_owned());
            assert_eq!(
                output.module.is_none(),
                output.diagnostics.iter().any(|diagnostic| diagnostic.is_error())
            );
            assert!(
                output.diagnostics.iter().all(|diagnostic| diagnostic.code != Code::Internal),
                "{} at {end}",
                path.display()
            );
        }
    }
}
