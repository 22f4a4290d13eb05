//! How diagnostics reach the user, or the user's editor.

use std::io::IsTerminal;
use std::sync::OnceLock;

use clap::builder::styling::AnsiColor;
use serde_json::{Value, json};
use slang_compiler::diagnostics::{Label, Span, render};
use slang_compiler::{Compiler, Diagnostic, SourceMap};

#[derive(clap::ValueEnum, Clone, Copy, PartialEq, Default)]
pub enum MessageFormat {
    /// Text with source excerpts
    #[default]
    Human,
    /// One object to a line, in the shape of rustc's
    Json,
}

static FORMAT: OnceLock<MessageFormat> = OnceLock::new();

impl MessageFormat {
    pub fn install(self) {
        FORMAT.get_or_init(|| self);
    }
}

fn is_json() -> bool {
    FORMAT.get() == Some(&MessageFormat::Json)
}

/// As cargo decides it.
pub fn uses_color() -> bool {
    match std::env::var("CARGO_TERM_COLOR").as_deref() {
        Ok("always") => true,
        Ok("never") => false,
        _ => {
            std::io::stderr().is_terminal()
                && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        }
    }
}

/// Gives the word `error` at the start of a message the colour that it has in a diagnostic.
pub fn highlighted(text: String) -> String {
    let style = AnsiColor::BrightRed.on_default().bold();
    match text.strip_prefix("error").filter(|_| uses_color()) {
        Some(rest) => format!("{style}error{style:#}{rest}"),
        None => text,
    }
}

/// The compiler's diagnostics so far, which it then forgets.
pub fn take(compiler: &mut Compiler) -> String {
    if !is_json() {
        return compiler.take_messages(uses_color());
    }
    compiler
        .diagnostics
        .drain(..)
        .map(|diagnostic| format!("{}\n", to_json(&diagnostic, &compiler.sources)))
        .collect()
}

/// An error that has no place in the source.
pub fn plain_error(message: &str) -> String {
    let text = format!("error: {message}\n");
    if is_json() { format!("{}\n", entry("error", message, Some(&text))) } else { highlighted(text) }
}

fn entry(level: &str, message: &str, rendered: Option<&str>) -> Value {
    json!({ "level": level, "message": message, "code": null, "spans": [], "children": [], "rendered": rendered })
}

fn to_json(diagnostic: &Diagnostic, sources: &SourceMap) -> Value {
    let level = if diagnostic.is_error() { "error" } else { "warning" };
    let mut value = entry(level, &diagnostic.message, Some(&(render(diagnostic, sources, false) + "\n")));
    let primary = diagnostic.primary.iter().map(|label| (label, true));
    let labels = primary.chain(diagnostic.secondary.iter().map(|label| (label, false)));
    let children = [("note", &diagnostic.notes), ("help", &diagnostic.help)];
    value["code"] = json!({ "code": diagnostic.code.to_string() });
    value["spans"] = labels.filter_map(|(label, is_primary)| span(label, is_primary, sources)).collect();
    value["children"] = children
        .into_iter()
        .flat_map(|(level, texts)| texts.iter().map(|text| entry(level, text, None)))
        .collect();
    value
}

fn span(label: &Label, is_primary: bool, sources: &SourceMap) -> Option<Value> {
    let start = sources.location(label.span)?;
    let end =
        sources.location(Span { start: label.span.end, ..label.span }).filter(|end| end.path == start.path);
    let end = end.unwrap_or(start);
    Some(json!({
        "file_name": start.path.to_string_lossy(),
        "line_start": start.line,
        "column_start": start.column,
        "line_end": end.line,
        "column_end": end.column,
        "is_primary": is_primary,
        "label": Some(&label.message).filter(|text| !text.is_empty()),
    }))
}
