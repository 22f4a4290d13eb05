//! Lines that start with `#`.

use std::path::PathBuf;

use slang_diagnostics::{Code, Diagnostic, Span};

use super::Preprocessor;
use crate::token::{Kind, Token};

const MAX_INCLUDE_DEPTH: usize = 200;
/// For one file, counting a header each time that it is read, and as at least [`LEAST_INCLUDED_BYTES`].
pub(super) const MAX_INCLUDED_BYTES: usize = 128 << 20;
const LEAST_INCLUDED_BYTES: usize = 4096;

pub(super) struct Conditional {
    pub span: Span,
    pub active: bool,
    /// A branch has been taken, or none may be.
    settled: bool,
    has_else: bool,
}

impl<'a> Preprocessor<'a, '_> {
    pub(super) fn directive(&mut self, hash: Span) {
        let file = self.file();
        let mut line = Vec::new();
        while !file.ahead.starts_line {
            line.push(file.advance());
        }
        let skipping = file.is_skipping();
        let Some((name, rest)) = line.split_first() else { return };
        let span = hash.to(name.span);
        match name.text {
            "if" | "ifdef" | "ifndef" => {
                let active = !skipping && self.condition(name.text, rest, span);
                let conditional = Conditional { span, active, settled: active || skipping, has_else: false };
                self.file().conditionals.push(conditional);
            }
            "elif" | "else" | "endif" => self.next_branch(name.text, rest, span),
            _ if skipping => self.note_skipped(rest),
            "define" => self.define(rest, span),
            "undef" => {
                if let Some(name) = self.macro_name(rest, span) {
                    self.note_macro(name);
                    self.macros.remove(name);
                }
            }
            "include" => self.include(rest, span),
            "error" => self.error(Code::UserMessage, span, format!("#error {}", spell(rest))),
            "warning" => {
                self.diagnostics.push(
                    Diagnostic::warning(Code::UserMessage, format!("#warning {}", spell(rest))).at(span),
                );
            }
            "pragma" if rest.first().is_some_and(|word| word.text == "once") => {
                let id = self.file().id;
                let path = self.sources.file(id).identity().into();
                self.included_once.insert(path);
            }
            "pragma" if rest.first().is_some_and(|word| word.text == "pack_matrix") => {
                let warning = Diagnostic::warning(
                    Code::Unsupported,
                    "`#pragma pack_matrix` has no effect, as in slangc",
                );
                self.diagnostics
                    .push(warning.at(span).help("write `row_major`, or pass `-matrix-layout-row-major`"));
            }
            "language" | "lang" => match rest.last().map(|version| version.text) {
                Some("legacy" | "2018") => self.version = 0,
                Some("2025") => self.version = 2025,
                Some("2026" | "latest") => self.version = 2026,
                _ => self.error(
                    Code::InvalidDirective,
                    span,
                    "expected `#language slang` and `legacy`, `2025` or `2026`",
                ),
            },
            "pragma" | "line" | "version" | "extension" => {}
            other => self.error(Code::InvalidDirective, span, format!("`#{other}` is not a directive")),
        }
    }

    fn next_branch(&mut self, directive: &str, rest: &[Token<'a>], span: Span) {
        let Some(mut conditional) = self.file().conditionals.pop() else {
            return self.error(Code::InvalidDirective, span, format!("this `#{directive}` has no `#if`"));
        };
        if directive == "endif" {
            return;
        }
        if conditional.has_else {
            self.error(Code::InvalidDirective, span, format!("`#{directive}` cannot follow `#else`"));
        }
        conditional.has_else = directive == "else";
        conditional.active =
            !conditional.settled && (conditional.has_else || self.condition("if", rest, span));
        conditional.settled |= conditional.active;
        self.file().conditionals.push(conditional);
    }

    fn condition(&mut self, directive: &str, rest: &[Token<'a>], span: Span) -> bool {
        if directive == "if" {
            return self.evaluate(rest, span);
        }
        let Some(name) = self.macro_name(rest, span) else { return false };
        self.note_macro(name);
        self.macros.contains_key(name) == (directive == "ifdef")
    }

    pub(super) fn macro_name(&mut self, rest: &[Token<'a>], span: Span) -> Option<&'a str> {
        let name = rest.first().filter(|token| token.kind == Kind::Name);
        if name.is_none() {
            self.error(Code::InvalidDirective, span, "expected the name of a macro");
        }
        name.map(|token| token.text)
    }

    fn include(&mut self, rest: &[Token<'a>], span: Span) {
        let expanded = if rest.first().is_some_and(|first| first.kind == Kind::Name) {
            self.expand_all(rest)
        } else {
            rest.to_vec()
        };
        let name = match expanded.as_slice() {
            [quoted] if quoted.kind == Kind::Text => quoted.text.trim_matches('"').to_owned(),
            [open, name @ .., close] if open.text == "<" && close.text == ">" => spell(name),
            _ => return self.error(Code::InvalidDirective, span, "expected a file name in quotes"),
        };
        let span = rest.last().map_or(span, |last| span.to(last.span));
        if self.files.len() > MAX_INCLUDE_DEPTH {
            return self.abandon(span, format!("includes nest deeper than the limit of {MAX_INCLUDE_DEPTH}"));
        }
        // Files written on Windows separate folders with backslashes.
        let name = name.replace('\\', "/");
        let from = self.file().id;
        let current = &self.sources.file(from).path;
        let folders = current.parent().into_iter().chain(self.include_dirs.iter().map(PathBuf::as_path));
        let search = || self.sources.locate(folders.map(|folder| folder.join(&name)));
        let Some(path) = self.sources.included(from, &name).or_else(search) else {
            return self.error(Code::FileNotRead, span, format!("cannot find `{name}`"));
        };
        match self.sources.load(&path) {
            Ok(id) => {
                self.sources.add_include(from, &name, id);
                let file = self.sources.file(id);
                let start = Span { start: file.start, end: file.start };
                self.trail.iter_mut().for_each(|trail| trail.files.push((span, start)));
                let is_read = !self.included_once.contains(file.identity());
                let bytes = if is_read { file.text.len() } else { 0 };
                match self.include_budget.checked_sub(bytes.max(LEAST_INCLUDED_BYTES)) {
                    Some(budget) => self.include_budget = budget,
                    None => {
                        let limit = MAX_INCLUDED_BYTES >> 20;
                        return self
                            .abandon(span, format!("includes add more than the limit of {limit} MiB"));
                    }
                }
                if is_read {
                    self.open(id);
                }
            }
            Err(error) => {
                self.error(Code::FileNotRead, span, format!("cannot read `{}`: {error}", path.display()))
            }
        }
    }
}

/// The tokens as text, with a space where they had any.
pub(super) fn spell(tokens: &[Token<'_>]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.follows_space && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(token.text);
    }
    text
}
