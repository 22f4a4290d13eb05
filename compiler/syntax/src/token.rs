//! Tokens.

use slang_diagnostics::Span;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Kind {
    /// Keywords too: nearly all of Slang's depend on their context.
    Name,
    Number,
    /// A string literal, with its quotes.
    Text,
    Character,
    /// `>` always stands alone, so that `A<B<C>>` closes. The parser joins `>>` and `>=`.
    Punctuation,
    /// Reported by the parser, so that skipped `#if` sections may hold anything.
    Invalid,
    End,
}

/// A name, literal or piece of punctuation. Only this crate looks inside one.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub(crate) kind: Kind,
    pub(crate) text: &'a str,
    /// For a token of a macro's body, the span of the macro's use.
    pub(crate) span: Span,
    pub(crate) starts_line: bool,
    pub(crate) follows_space: bool,
    /// It named a macro inside that macro's own expansion, so it is never expanded.
    pub(crate) painted: bool,
    /// The year of the file's `#language`, or 0.
    pub(crate) version: u16,
}

impl<'a> Token<'a> {
    pub(crate) fn new(kind: Kind, text: &'a str, span: Span) -> Self {
        Self { kind, text, span, starts_line: false, follows_space: true, painted: false, version: 0 }
    }
}
