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
pub use parser::Builtins;
pub use token::Token;
pub use trail::{DefinedMacro, Trail};

use parser::{Parser, Shared};

/// Parses the files of one compilation into one arena.
pub struct Syntax<'a> {
    arena: &'a Bump,
    shared: Shared<'a>,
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
        Self { arena, shared: Shared::default() }
    }

    /// It leaves a [`Trail`], and its trees keep what could be read of broken code.
    pub fn for_editor(arena: &'a Bump) -> Self {
        let mut syntax = Self::new(arena);
        syntax.shared.trail = Some(Trail::default());
        syntax
    }

    /// The preprocessor's notes, if an editor has asked for them.
    pub fn trail(&self) -> Option<&Trail<'a>> {
        self.shared.trail.as_ref()
    }

    /// Notes for an editor that `name` stands for the file that starts at the span offset `start`.
    pub fn note_file(&mut self, name: Span, start: u32) {
        self.shared.trail.iter_mut().for_each(|trail| trail.files.push((name, Span { start, end: start })));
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
            self.shared.trail.as_mut(),
            diagnostics,
        ))
    }

    /// The declarations of a file. Bodies stay as tokens until they are asked for.
    pub fn parse_file(
        &mut self,
        tokens: Tokens<'a>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> &'a [ast::Decl<'a>] {
        Parser::new(self.arena, tokens.0, &mut self.shared, diagnostics).file()
    }

    /// Each declaration of a file with its tokens. Those that share tokens, as in `int a, b;`, come together.
    pub fn split_file(
        &mut self,
        tokens: Tokens<'a>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Vec<(Vec<ast::Decl<'a>>, Tokens<'a>)> {
        Parser::new(self.arena, tokens.0, &mut self.shared, diagnostics).split_file()
    }

    /// `params` hide generics and types of the same names. `type_params` are those in scope.
    pub fn parse_body(
        &mut self,
        body: ast::Body<'a>,
        params: impl Iterator<Item = &'a str>,
        type_params: impl Iterator<Item = &'a str>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> &'a ast::Stmt<'a> {
        Parser::new(self.arena, body.0, &mut self.shared, diagnostics).body(params, type_params)
    }

    /// Tells the parser of types and generics that no parsed file declares.
    pub fn declare_builtins(&mut self, builtins: Builtins) {
        self.shared.names.builtins = builtins;
    }

    /// The names that the parsed files give to types, and those that they give to generics.
    pub fn declared_names(&self) -> [impl Iterator<Item = &'a str>; 2] {
        [&self.shared.names.types, &self.shared.names.generics].map(|names| names.iter().copied())
    }
}
