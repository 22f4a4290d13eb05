//! The lines that declare tests: `//TEST(categories):COMMAND(key=value,...):arguments`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Directive {
    pub line: u32,
    /// Its place among the file's directives, which picks the file of expected output.
    pub number: u32,
    pub categories: Vec<String>,
    pub command: String,
    pub keys: BTreeMap<String, String>,
    pub arguments: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Kind {
    /// Runs `main`, and looks at its status and output.
    Executable,
    /// The same, but the arguments are the program's and its result is dropped.
    Interpret,
    /// Launches one kernel, and looks at its buffers.
    Compute,
    /// Compiles, and looks at the diagnostics and the text that is made.
    Simple,
}

impl Directive {
    pub fn kind(&self) -> Option<Kind> {
        match self.command.as_str() {
            "EXECUTABLE" => Some(Kind::Executable),
            "INTERPRET" => Some(Kind::Interpret),
            "COMPARE_COMPUTE" | "COMPARE_COMPUTE_EX" | "CHECK_GRADIENTS" => Some(Kind::Compute),
            "SIMPLE" => Some(Kind::Simple),
            _ => None,
        }
    }
}

/// The directives of a file that are switched on, or only the one on a line.
pub fn find(text: &str, only_line: Option<u32>) -> Result<Vec<Directive>, String> {
    let (mut found, mut number) = (Vec::new(), 0);
    for (text, line) in text.lines().zip(1..) {
        let Some(comment) = text.trim_start().strip_prefix("//") else { continue };
        let (name, rest) = split_name(comment.trim_start_matches(['/', ' ', '\t']));
        match name {
            "TEST_IGNORE_FILE" => {
                found.clear();
                break;
            }
            "TEST" | "DIAGNOSTIC_TEST" | "DISABLE_TEST" | "DISABLE_DIAGNOSTIC_TEST" => {}
            _ => continue,
        }
        let (categories, rest) = split_list(rest);
        // Without the colon it is prose that starts with the word.
        let Some(rest) = rest.trim_start().strip_prefix(':') else { continue };
        if !name.starts_with("DISABLE") && only_line.is_none_or(|only| only == line) {
            let (command, rest) = split_name(rest.trim_start());
            let (keys, rest) = split_list(rest);
            let pair = |entry: &str| {
                let (key, value) = entry.split_once('=').unwrap_or((entry, ""));
                (key.trim().to_owned(), value.trim().to_owned())
            };
            let keys = keys.split(',').filter(|entry| !entry.trim().is_empty()).map(pair).collect();
            let arguments =
                rest.trim_start().trim_start_matches(':').split_whitespace().map(Into::into).collect();
            let categories = categories.split(',').map(|name| name.trim().into()).collect();
            found.push(Directive { line, number, categories, command: command.into(), keys, arguments });
        }
        number += 1;
    }
    match only_line {
        Some(line) if found.is_empty() => Err(format!("line {line} has no directive that is switched on")),
        _ => Ok(found),
    }
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(
        text.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').unwrap_or(text.len()),
    )
}

/// Splits off a leading `(...)`, if there is one.
fn split_list(text: &str) -> (&str, &str) {
    text.strip_prefix('(').and_then(|rest| rest.split_once(')')).unwrap_or(("", text))
}
