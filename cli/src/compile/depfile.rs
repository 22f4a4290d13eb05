//! `-depfile`: what each output was made from, as rules that make and ninja read.

use std::collections::BTreeSet;
use std::path::Path;

use slang_compiler::SourceMap;

pub(super) fn rules(outputs: &[&Path], sources: &SourceMap) -> String {
    let absolute = |path: &Path| escaped(&std::path::absolute(path).unwrap_or_else(|_| path.into()));
    let inputs: BTreeSet<_> = sources.dependencies().map(absolute).collect();
    let inputs = Vec::from_iter(inputs).join(" ");
    outputs.iter().map(|output| format!("{}: {inputs}\n", escaped(output))).collect()
}

fn escaped(path: &Path) -> String {
    let mut text = String::new();
    for character in path.to_string_lossy().chars() {
        match character {
            ' ' | '#' | ':' | '[' | ']' | '\\' => text.push('\\'),
            '$' => text.push('$'),
            _ => {}
        }
        text.push(character);
    }
    text
}
