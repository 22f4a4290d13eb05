//! Recursive descent over tokens, with recovery.
//!
//! After an error the parser is `lost`: it consumes nothing and reports nothing until the enclosing
//! list of statements or declarations skips to a place where it can go on.

mod bindings;
mod declarations;
mod expressions;
mod functions;
mod generics;
mod names;
mod speculation;
mod statements;
mod types;

use bumpalo::Bump;
use rustc_hash::FxHashSet;
use slang_diagnostics::{Code, Diagnostic, Span};

use crate::ast::{Decl, Expr, ExprKind, Name, Stmt};
use crate::token::{Kind, Token};
pub use names::Builtins;

/// How deep expressions, statements and declarations may nest. Each operator of a chain counts.
const MAX_DEPTH: u32 = 20_000;

/// What outlasts the parser of one file or body.
#[derive(Default)]
pub(crate) struct Shared<'a> {
    pub names: names::KnownNames<'a>,
    /// Tokens that were read in vain, and how many of those the length of the program excuses.
    taken_back: usize,
    allowance: usize,
    /// Only for an editor.
    pub trail: Option<crate::Trail<'a>>,
}

pub(crate) struct Parser<'a, 'p> {
    arena: &'a Bump,
    tokens: &'a [Token<'a>],
    at: usize,
    shared: &'p mut Shared<'a>,
    /// Outside one, a generic may be declared further down.
    in_body: bool,
    /// The variables in scope.
    variables: Vec<&'a str>,
    /// The generic type parameters in scope.
    type_params: Vec<&'a str>,
    diagnostics: &'p mut Vec<Diagnostic>,
    lost: bool,
    /// Nonzero while trying a reading that may be abandoned.
    speculating: u32,
    /// The readings that did not fit, by where they start.
    failed: FxHashSet<(usize, speculation::Reading)>,
    /// A `>` closes generic arguments here.
    in_angles: bool,
    depth: u32,
    /// It has passed a limit, and stays lost.
    gave_up: bool,
}

impl<'a, 'p> Parser<'a, 'p> {
    pub fn new(
        arena: &'a Bump,
        tokens: &'a [Token<'a>],
        shared: &'p mut Shared<'a>,
        diagnostics: &'p mut Vec<Diagnostic>,
    ) -> Self {
        shared.allowance += speculation::RETRIES_PER_TOKEN * tokens.len();
        Self {
            arena,
            tokens,
            at: 0,
            shared,
            in_body: false,
            type_params: Vec::new(),
            variables: Vec::new(),
            diagnostics,
            lost: false,
            speculating: 0,
            failed: FxHashSet::default(),
            in_angles: false,
            depth: 0,
            gave_up: false,
        }
    }

    pub fn file(mut self) -> &'a [Decl<'a>] {
        let mut decls = Vec::new();
        loop {
            self.declarations(&mut decls);
            if self.at_end() {
                return self.list(&decls);
            }
            self.fail("a declaration");
            self.lost = false;
            self.advance();
        }
    }

    pub fn split_file(mut self) -> Vec<(Vec<Decl<'a>>, crate::Tokens<'a>)> {
        let mut pieces = Vec::new();
        while !self.at_end() {
            let (start, mut decls) = (self.at, Vec::new());
            if !self.eat(";") {
                self.declaration(&[], &mut decls);
                pieces.push((decls, crate::Tokens(&self.tokens[start..self.at])));
            }
        }
        pieces
    }

    pub fn body(
        mut self,
        params: impl Iterator<Item = &'a str>,
        type_params: impl Iterator<Item = &'a str>,
    ) -> &'a Stmt<'a> {
        self.in_body = true;
        self.type_params.extend(type_params);
        self.variables.extend(params);
        self.boxed_statement()
    }

    pub fn whole_expression(mut self) -> Expr<'a> {
        let expr = self.expression();
        if !self.at_end() {
            self.fail("the end of the line");
        }
        expr
    }

    /// Whether what was just read is to be dropped, since it would only give more errors.
    fn drops_broken(&self) -> bool {
        self.lost && self.shared.trail.is_none()
    }

    fn peek_at(&self, ahead: usize) -> Token<'a> {
        match self.tokens.get(self.at + ahead) {
            Some(token) if !self.lost => *token,
            _ => Token::new(Kind::End, "", self.previous_span()),
        }
    }

    fn peek(&self) -> Token<'a> {
        self.peek_at(0)
    }

    fn text_at(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.at + ahead).filter(|_| !self.lost).map_or("", |token| token.text)
    }

    fn at(&self, text: &str) -> bool {
        self.text_at(0) == text
    }

    fn at_name(&self) -> bool {
        self.peek().kind == Kind::Name
    }

    /// Also true while lost, which ends every loop.
    fn at_end(&self) -> bool {
        self.peek().kind == Kind::End
    }

    fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.at += usize::from(token.kind != Kind::End);
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, text: &str) {
        if self.eat(text) || self.lost {
            return;
        }
        // A line that lacks its `;` is complete otherwise, so the next one can be read as it is.
        if text == ";" && self.speculating == 0 && (self.peek().starts_line || self.at("}")) {
            let error =
                Diagnostic::error(Code::Syntax, format!("expected `;`, found {}", describe(self.peek())));
            return self
                .diagnostics
                .push(error.at(self.peek().span).secondary(self.previous_span(), "add `;` after this"));
        }
        self.fail(&format!("`{text}`"));
    }

    fn name(&mut self) -> Name<'a> {
        let token = self.peek();
        if token.kind != Kind::Name {
            self.fail("a name");
            return Name { text: "", span: token.span };
        }
        self.at += 1;
        Name { text: token.text, span: token.span }
    }

    fn previous_span(&self) -> Span {
        self.tokens.get(self.at.saturating_sub(1)).map_or(Span::NONE, |token| token.span)
    }

    fn span_from(&self, start: Span) -> Span {
        start.to(self.previous_span())
    }

    fn fail(&mut self, expected: &str) {
        if !self.lost && self.speculating == 0 {
            let found = self.peek();
            let error = match found.kind {
                Kind::Invalid => Diagnostic::error(Code::InvalidToken, describe_invalid(found.text)),
                _ => {
                    Diagnostic::error(Code::Syntax, format!("expected {expected}, found {}", describe(found)))
                }
            };
            let span = Span { end: found.span.end.min(found.span.start + 80), ..found.span };
            self.diagnostics.push(error.at(if found.text.is_ascii() { span } else { found.span }));
        }
        self.lost = true;
    }

    /// Reports a fault that leaves the parser in step.
    fn report(&mut self, code: Code, span: Span, message: impl Into<String>) {
        if self.speculating > 0 {
            self.lost = true;
        } else if !self.lost {
            self.diagnostics.push(Diagnostic::error(code, message).at(span));
        }
    }

    /// Counts one level of nesting. The caller puts `depth` back.
    fn deepen(&mut self) {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            self.give_up(format!("this nests deeper than the limit of {MAX_DEPTH}"));
        }
    }

    fn give_up(&mut self, message: String) {
        if !self.gave_up {
            self.diagnostics.push(Diagnostic::error(Code::Limit, message).at(self.peek().span));
        }
        (self.gave_up, self.lost) = (true, true);
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.depth;
        self.deepen();
        let result = parse(self);
        self.depth = depth;
        result
    }

    /// If lost, skips the rest of the statement or declaration that began at `start`.
    fn recover(&mut self, start: usize) {
        if !self.lost || self.speculating > 0 || self.gave_up {
            return;
        }
        self.lost = false;
        let braces = |token: &Token<'_>| i32::from(token.text == "{") - i32::from(token.text == "}");
        let mut depth: i32 = self.tokens[start..self.at].iter().map(braces).sum();
        while !self.at_end() && (depth > 0 || !self.at("}")) {
            let token = self.advance();
            depth += braces(&token);
            if depth <= 0 && matches!(token.text, ";" | "}") {
                return;
            }
        }
    }

    /// Items between commas, up to and including `close`. A comma may trail.
    fn separated<T: Copy>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> T) -> &'a [T] {
        let outer = std::mem::replace(&mut self.in_angles, close == ">");
        let mut items = Vec::new();
        while !self.at(close) && !self.at_end() {
            items.push(item(self));
            if !self.eat(",") {
                break;
            }
        }
        self.in_angles = outer;
        self.expect(close);
        self.list(&items)
    }

    /// How many tokens there are from an opening bracket to its partner, with both.
    fn balanced_length(&self, open: &str, close: &str) -> Option<usize> {
        let mut depth = 0;
        let last = self.tokens[self.at..].iter().position(|token| {
            depth += i32::from(token.text == open) - i32::from(token.text == close);
            depth == 0
        });
        last.map(|last| last + 1)
    }

    /// Skips from an opening bracket to its partner, and gives those tokens.
    fn skip_balanced(&mut self, open: &str, close: &str) -> &'a [Token<'a>] {
        let start = self.at;
        match self.balanced_length(open, close) {
            Some(length) => self.at += length,
            None => {
                match self.tokens[start..].iter().position(|token| token.kind == Kind::Invalid) {
                    Some(invalid) => {
                        self.at += invalid;
                        self.fail("");
                    }
                    None if self.speculating > 0 => {}
                    None => {
                        let (opened, end) = (self.peek().span, self.tokens[self.tokens.len() - 1].span);
                        let error = Diagnostic::error(
                            Code::Syntax,
                            format!("expected `{close}`, found the end of the input"),
                        );
                        self.diagnostics
                            .push(error.at(end).secondary(opened, format!("this `{open}` is never closed")));
                    }
                }
                (self.at, self.lost) = (self.tokens.len(), true);
                return &[];
            }
        }
        &self.tokens[start..self.at]
    }

    fn list<T: Copy>(&self, items: &[T]) -> &'a [T] {
        self.arena.alloc_slice_copy(items)
    }

    fn node(&self, start: Span, kind: ExprKind<'a>) -> Expr<'a> {
        Expr { kind, span: self.span_from(start) }
    }
}

fn describe(token: Token<'_>) -> String {
    match token.kind {
        Kind::End => "the end of the input".into(),
        Kind::Text => "a string".into(),
        _ => format!("`{}`", token.text),
    }
}

fn describe_invalid(text: &str) -> String {
    match text.chars().next() {
        Some('/') => "this comment is never closed".into(),
        Some('"' | '\'' | 'R') => "this literal has no closing quote".into(),
        Some('\u{fffd}') => crate::literal::NOT_UTF8.into(),
        Some('\0') => "the file holds a NUL byte; save it as UTF-8".into(),
        _ => format!("the character {text:?} has no meaning here"),
    }
}
