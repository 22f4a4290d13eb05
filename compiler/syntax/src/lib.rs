//! The Slang preprocessor and parser.
//!
//! Parsing always gives a tree; what could not be read is an `Error` node with a diagnostic.
//! It has two steps. [`Syntax::parse_file`] reads declarations and keeps each body as tokens.
//! [`Syntax::parse_body`] reads one body, when it is needed. By then the names of all generics and
//! types are known, which is what settles `a<b>(c)` and `(a)-b`.

#![warn(missing_docs)]

pub mod ast;
mod lexer;
mod literal;
mod packed;
mod parser;
mod preprocess;
mod token;
mod trail;

use std::path::PathBuf;

pub use bumpalo::Bump;
use slang_diagnostics::{Diagnostic, FileId, SourceMap, Span};

pub use packed::Packer;
pub use token::Token;
pub use trail::{DefinedMacro, Trail};

use parser::{KnownNames, Parser};

/// Parses the files of one compilation into one arena.
pub struct Syntax<'a> {
    arena: &'a Bump,
    names: KnownNames<'a>,
}

/// A file after the preprocessor.
#[derive(Clone, Copy)]
pub struct Tokens<'a>(&'a [Token<'a>]);

impl<'a> Tokens<'a> {
    /// The identifiers and keywords, in order and with repeats.
    pub fn names(self) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(|token| token.kind == token::Kind::Name).map(|token| token.text)
    }
}

/// What the command line gives the preprocessor.
#[derive(Clone, Copy, Default)]
pub struct Environment<'e> {
    /// Searched for an `#include`, after the folder of the file that has it.
    pub include_dirs: &'e [PathBuf],
    /// Macros, as names and replacement text.
    pub defines: &'e [(String, String)],
    /// The year of the language for files without `#language`, or 0 for the one before 2025.
    pub version: u16,
}

impl<'a> Syntax<'a> {
    /// Knows no names yet. Every token and tree will live in `arena`.
    pub fn new(arena: &'a Bump) -> Self {
        Self { arena, names: KnownNames::default() }
    }

    /// It leaves a [`Trail`], and its trees keep what could be read of broken code.
    pub fn for_editor(arena: &'a Bump) -> Self {
        let mut syntax = Self::new(arena);
        syntax.names.trail = Some(Trail::default());
        syntax
    }

    /// The preprocessor's notes, if an editor has asked for them.
    pub fn trail(&self) -> Option<&Trail<'a>> {
        self.names.trail.as_ref()
    }

    /// Notes for an editor that `name` stands for the file that starts at the span offset `start`.
    pub fn note_file(&mut self, name: Span, start: u32) {
        self.names.trail.iter_mut().for_each(|trail| trail.files.push((name, Span { start, end: start })));
    }

    /// The tokens of a file, with its includes read and its macros expanded.
    pub fn preprocess(
        &mut self,
        sources: &mut SourceMap,
        file: FileId,
        environment: Environment<'_>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Tokens<'a> {
        Tokens(preprocess::run(
            self.arena,
            sources,
            file,
            environment,
            self.names.trail.as_mut(),
            diagnostics,
        ))
    }

    /// The declarations of a file. Bodies stay as tokens until they are asked for.
    pub fn parse_file(
        &mut self,
        tokens: Tokens<'a>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> &'a [ast::Decl<'a>] {
        Parser::new(self.arena, tokens.0, &mut self.names, diagnostics).file()
    }

    /// Each declaration of a file with its tokens. Those that share tokens, as in `int a, b;`, come together.
    pub fn split_file(
        &mut self,
        tokens: Tokens<'a>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Vec<(Vec<ast::Decl<'a>>, Tokens<'a>)> {
        Parser::new(self.arena, tokens.0, &mut self.names, diagnostics).split_file()
    }

    /// `params` hide generics and types of the same names.
    pub fn parse_body(
        &mut self,
        body: ast::Body<'a>,
        params: impl Iterator<Item = &'a str>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> &'a ast::Stmt<'a> {
        Parser::new(self.arena, body.0, &mut self.names, diagnostics).body(params)
    }

    /// Tells the parser of types and generics that no parsed file declares.
    pub fn declare_builtins(&mut self, is_type: fn(&str) -> bool, is_generic: fn(&str) -> bool) {
        self.names.is_builtin_type = Some(is_type);
        self.names.is_builtin_generic = Some(is_generic);
    }
}
