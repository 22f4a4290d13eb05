//! The C-style preprocessor: the tokens of a file and its includes, with macros expanded.

mod condition;
mod directives;
mod macros;

use std::path::PathBuf;
use std::rc::Rc;

use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};
use slang_diagnostics::{Code, Diagnostic, FileId, SourceMap, Span};

use crate::ast::Name;
use crate::lexer::Lexer;
use crate::token::{Kind, Token};
use crate::{Environment, Trail};
use directives::Conditional;
use macros::{Macro, Pending};

/// Of a file with its includes, once macros are expanded.
const MAX_TOKENS: usize = 4_000_000;

const PREDEFINED: [(&str, &str); 4] =
    [("__SLANG__", "1"), ("__SLANG_COMPILER__", "1"), ("__HLSL__", "1"), ("__CARGO_SLANG__", "1")];

/// The result ends with a `Kind::End`.
pub(crate) fn run<'a>(
    arena: &'a Bump,
    sources: &mut SourceMap,
    file: FileId,
    environment: Environment<'_>,
    trail: Option<&mut Trail<'a>>,
    diagnostics: &mut Vec<Diagnostic>,
) -> &'a [Token<'a>] {
    let expected = (sources.file(file).text.len() / 2).min(MAX_TOKENS + 1);
    let mut tokens = bumpalo::collections::Vec::with_capacity_in(expected, arena);
    let mut preprocessor = Preprocessor {
        arena,
        sources,
        include_dirs: environment.include_dirs,
        trail,
        diagnostics,
        files: Vec::new(),
        included_once: FxHashSet::default(),
        macros: FxHashMap::default(),
        pending: Vec::new(),

        expansion_budget: macros::MAX_EXPANDED_TOKENS,
        include_budget: directives::MAX_INCLUDED_BYTES,
        argument_depth: 0,
        abandoned: false,
        version: environment.version,
    };
    let given = environment.defines.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    for (name, value) in PREDEFINED.into_iter().chain(given) {
        let definition = tokens_of(arena.alloc_str(&format!("{name} {value}")), Span::NONE);
        preprocessor.define(&definition, Span::NONE);
    }
    preprocessor.open(file);
    loop {
        let token = preprocessor.next_expanded();
        if tokens.len() == MAX_TOKENS {
            preprocessor
                .abandon(token.span, format!("the file has more than the limit of {MAX_TOKENS} tokens"));
        }
        if preprocessor.abandoned {
            return arena.alloc([Token::new(Kind::End, "", token.span)]);
        }
        tokens.push(Token { version: preprocessor.version, ..token });
        if token.kind == Kind::End {
            return tokens.into_bump_slice();
        }
    }
}

/// The tokens of text that stands in no file, each with `span`.
fn tokens_of(text: &str, span: Span) -> Vec<Token<'_>> {
    let mut lexer = Lexer::new(text, 0);
    let tokens = std::iter::repeat_with(|| lexer.next()).take_while(|token| token.kind != Kind::End);
    tokens.map(|token| Token { span, starts_line: false, ..token }).collect()
}

struct OpenFile<'a> {
    id: FileId,
    lexer: Lexer<'a>,
    ahead: Token<'a>,
    conditionals: Vec<Conditional>,
}

impl<'a> OpenFile<'a> {
    fn advance(&mut self) -> Token<'a> {
        std::mem::replace(&mut self.ahead, self.lexer.next())
    }

    fn is_skipping(&self) -> bool {
        self.conditionals.last().is_some_and(|conditional| !conditional.active)
    }
}

struct Preprocessor<'a, 'p> {
    arena: &'a Bump,
    sources: &'p mut SourceMap,
    include_dirs: &'p [PathBuf],
    trail: Option<&'p mut Trail<'a>>,
    diagnostics: &'p mut Vec<Diagnostic>,
    /// The innermost include is last. The outermost file is never closed.
    files: Vec<OpenFile<'a>>,
    included_once: FxHashSet<PathBuf>,
    macros: FxHashMap<&'a str, Rc<Macro<'a>>>,
    /// Read before the file, last first.
    pending: Vec<Pending<'a>>,
    expansion_budget: usize,
    include_budget: usize,
    argument_depth: usize,
    abandoned: bool,
    version: u16,
}

impl<'a> Preprocessor<'a, '_> {
    fn open(&mut self, id: FileId) {
        let file = self.sources.file(id);
        let text = &*self.arena.alloc_str(&file.text);
        self.trail.iter_mut().for_each(|trail| trail.texts.push((text, file.start)));
        let mut lexer = Lexer::new(text, file.start);
        let ahead = lexer.next();
        self.files.push(OpenFile { id, lexer, ahead, conditionals: Vec::new() });
    }

    fn file(&mut self) -> &mut OpenFile<'a> {
        self.files.last_mut().expect("the outermost file stays open")
    }

    /// The next token of the files that is neither a directive nor skipped by one.
    fn next_from_file(&mut self) -> Token<'a> {
        loop {
            let file = self.file();
            let token = file.advance();
            if token.starts_line && token.text == "#" {
                self.directive(token.span);
            } else if token.kind == Kind::End {
                for unclosed in std::mem::take(&mut file.conditionals) {
                    self.error(Code::InvalidDirective, unclosed.span, "this `#if` has no `#endif`");
                }
                if self.files.len() == 1 {
                    return token;
                }
                self.files.pop();
            } else if !file.is_skipping() {
                return token;
            } else {
                self.note_skipped(&[token]);
            }
        }
    }

    fn note_skipped(&mut self, tokens: &[Token<'a>]) {
        if let Some(trail) = &mut self.trail {
            let names = tokens.iter().filter(|token| token.kind == Kind::Name);
            trail.skipped.extend(names.map(|token| Name { text: token.text, span: token.span }));
        }
    }

    fn note_macro(&mut self, name: &'a str) {
        if let Some(trail) = &mut self.trail {
            trail.macro_uses.extend(self.macros.get(name).map(|definition| (name, definition.name)));
        }
    }

    fn error(&mut self, code: Code, span: Span, message: impl Into<String>) {
        if !self.abandoned {
            self.diagnostics.push(Diagnostic::error(code, message).at(span));
        }
    }

    /// Reports a limit and gives up on the rest of the input, whose errors would mean nothing.
    fn abandon(&mut self, span: Span, message: String) {
        if std::mem::replace(&mut self.abandoned, true) {
            return;
        }
        self.diagnostics.push(Diagnostic::error(Code::Limit, message).at(span));
        self.macros.clear();
        for file in &mut self.files {
            file.lexer = Lexer::new("", span.end);
            file.ahead = file.lexer.next();
            file.conditionals.clear();
        }
    }
}
