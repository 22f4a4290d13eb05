//! Rust identifiers for Slang names.

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use slang_printing::names::UniqueNames;

/// Strict and reserved, in every edition.
const KEYWORDS: &[&str] = &[
    "Self", "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "crate", "do",
    "dyn", "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let", "loop",
    "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref", "return", "self", "static",
    "struct", "super", "trait", "true", "try", "type", "typeof", "unsafe", "unsized", "use", "virtual",
    "where", "while", "yield",
];

/// Hands out identifiers that differ from each other and from every keyword.
#[derive(Default)]
pub(crate) struct Names {
    taken: UniqueNames,
}

impl Names {
    pub fn new(reserved: &[&str]) -> Self {
        Self { taken: UniqueNames::new(reserved) }
    }

    pub fn snake(&mut self, name: &str) -> String {
        self.snake_apart_from(name, &Self::default())
    }

    /// A snake-case name that `outer` does not hold either.
    pub fn snake_apart_from(&mut self, name: &str, outer: &Names) -> String {
        self.taken.take_apart_from(&legal(ascii(name).to_snake_case(), "item"), "_", &outer.taken)
    }

    pub fn camel(&mut self, name: &str) -> String {
        self.taken.take(&legal(ascii(name).to_upper_camel_case(), "Type"), "")
    }

    pub fn shouty(&mut self, name: &str) -> String {
        self.taken.take(&legal(ascii(name).to_shouty_snake_case(), "CONSTANT"), "_")
    }
}

/// `fallback` goes before a name that does not start with a letter.
fn legal(mut base: String, fallback: &str) -> String {
    if !base.starts_with(|first: char| first.is_ascii_alphabetic()) {
        base.insert_str(0, fallback);
    }
    if KEYWORDS.contains(&base.as_str()) {
        base.push('_');
    }
    base
}

fn ascii(name: &str) -> String {
    name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}

/// What `include_program!` calls a program, whose name is of letters, digits and `_`.
pub fn module_name(program: &str) -> String {
    match program {
        _ if program == "_" || KEYWORDS.contains(&program) => format!("{program}_"),
        _ if program.starts_with(|first: char| first.is_ascii_digit()) => format!("_{program}"),
        _ => program.into(),
    }
}
