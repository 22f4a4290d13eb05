//! Defining and expanding macros.

use std::cell::Cell;
use std::rc::Rc;

use slang_diagnostics::{Code, Span};

use super::directives::spell;
use super::{Preprocessor, tokens_of};
use crate::DefinedMacro;
use crate::ast::Name;
use crate::token::{Kind, Token};

/// Those of arguments count too, and so does each [`BYTES_PER_TOKEN`] of the text that `#` and `##` make.
pub(super) const MAX_EXPANDED_TOKENS: usize = 2_000_000;
const BYTES_PER_TOKEN: usize = 8;
const MAX_ARGUMENT_DEPTH: usize = 1000;

pub(super) struct Macro<'a> {
    pub name: &'a str,
    /// `None` for a macro that is used without parentheses.
    params: Option<Vec<&'a str>>,
    /// The last parameter takes the remaining arguments.
    variadic: bool,
    body: Vec<Token<'a>>,
    /// Its expansion is being read.
    is_expanding: Cell<bool>,
}

pub(super) enum Pending<'a> {
    Token(Token<'a>),
    /// The expansion of this macro ends here.
    ExpansionEnd(Rc<Macro<'a>>),
}

impl<'a> Preprocessor<'a, '_> {
    pub(super) fn define(&mut self, line: &[Token<'a>], span: Span) {
        let Some(name) = self.macro_name(line, span) else { return };
        let mut definition = Macro {
            name,
            params: None,
            variadic: false,
            body: line[1..].to_vec(),
            is_expanding: Cell::new(false),
        };
        if line.get(1).is_some_and(|next| next.text == "(" && !next.follows_space) {
            let Some(close) = line.iter().position(|token| token.text == ")") else {
                return self.error(Code::InvalidDirective, span, "the parameters of this macro have no `)`");
            };
            let mut params = Vec::new();
            for param in line[2..close].split(|token| token.text == ",").filter(|_| close > 2) {
                let was_variadic = definition.variadic;
                definition.variadic = param.last().is_some_and(|last| last.text == "...");
                params.push(match &param[..param.len() - usize::from(definition.variadic)] {
                    [] if definition.variadic && !was_variadic => "__VA_ARGS__",
                    [name] if name.kind == Kind::Name && !was_variadic => name.text,
                    _ => {
                        return self.error(
                            Code::InvalidDirective,
                            span,
                            "expected names as this macro's parameters",
                        );
                    }
                });
            }
            definition.params = Some(params);
            definition.body = line[close + 1..].to_vec();
        }
        if let Some(trail) = &mut self.trail {
            let (name, extent) =
                (Name { text: name, span: line[0].span }, span.to(line[line.len() - 1].span));
            trail.macros.push(DefinedMacro { name, extent, text: spell(line) });
        }
        if self.trail.is_some() {
            let is_param =
                |token: &Token<'_>| definition.params.iter().flatten().any(|&param| param == token.text);
            self.note_skipped(
                &definition.body.iter().copied().filter(|token| !is_param(token)).collect::<Vec<_>>(),
            );
        }
        self.macros.insert(name, Rc::new(definition));
    }

    fn next_unexpanded(&mut self) -> Token<'a> {
        loop {
            match self.pending.pop() {
                Some(Pending::Token(token)) => return token,
                Some(Pending::ExpansionEnd(definition)) => definition.is_expanding.set(false),
                None => return self.next_from_file(),
            }
        }
    }

    pub(super) fn next_expanded(&mut self) -> Token<'a> {
        loop {
            let token = self.next_unexpanded();
            if token.kind != Kind::Name || token.painted {
                return token;
            }
            let Some(definition) = self.macros.get(token.text).cloned() else {
                return self.builtin_macro(token);
            };
            if definition.is_expanding.get() {
                return Token { painted: true, ..token };
            }
            let mut args = Vec::new();
            if definition.params.is_some() {
                let next = self.next_unexpanded();
                if next.text != "(" {
                    self.pending.push(Pending::Token(next));
                    return token;
                }
                match self.arguments(token, &definition) {
                    Some(found) => args = found,
                    None => continue,
                }
            }
            self.note_macro(token.text);
            if self.spend(1 + args.iter().map(Vec::len).sum::<usize>(), token.span) {
                let expansion = self.substitute(&definition, &args, token);
                definition.is_expanding.set(true);
                self.pending.push(Pending::ExpansionEnd(definition));
                self.pending.extend(expansion.into_iter().rev().map(Pending::Token));
            }
        }
    }

    /// Counts tokens against the limit, and says whether to go on.
    fn spend(&mut self, tokens: usize, span: Span) -> bool {
        match self.expansion_budget.checked_sub(tokens) {
            Some(budget) => self.expansion_budget = budget,
            None => self.abandon(
                span,
                format!("macros expand to more than the limit of {MAX_EXPANDED_TOKENS} tokens"),
            ),
        }
        !self.abandoned
    }

    /// Expands `tokens` on their own.
    pub(super) fn expand_all(&mut self, tokens: &[Token<'a>]) -> Vec<Token<'a>> {
        let Some(last) = tokens.last() else { return Vec::new() };
        if self.argument_depth == MAX_ARGUMENT_DEPTH {
            self.abandon(
                last.span,
                format!("macro arguments nest deeper than the limit of {MAX_ARGUMENT_DEPTH}"),
            );
        }
        self.argument_depth += 1;
        self.pending.push(Pending::Token(Token::new(Kind::End, "", last.span)));
        self.pending.extend(tokens.iter().rev().copied().map(Pending::Token));
        let expanded = std::iter::repeat_with(|| self.next_expanded())
            .take_while(|token| token.kind != Kind::End)
            .collect();
        self.argument_depth -= 1;
        expanded
    }

    fn builtin_macro(&mut self, token: Token<'a>) -> Token<'a> {
        let location = || self.sources.location(token.span);
        let (kind, text) = match token.text {
            "__LINE__" => (Kind::Number, location().map_or(0, |at| at.line).to_string()),
            "__FILE__" => {
                (Kind::Text, quote(&location().map(|at| at.path.to_string_lossy()).unwrap_or_default()))
            }
            _ => return token,
        };
        Token { kind, text: self.arena.alloc_str(&text), ..token }
    }

    /// Reads up to the closing parenthesis.
    fn arguments(&mut self, name: Token<'a>, definition: &Macro<'a>) -> Option<Vec<Vec<Token<'a>>>> {
        let wanted = definition.params.as_ref().map_or(0, Vec::len);
        let (mut args, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
        loop {
            let token = self.next_unexpanded();
            match token.text {
                _ if token.kind == Kind::End => {
                    self.pending.push(Pending::Token(token));
                    self.error(
                        Code::InvalidMacroUse,
                        name.span,
                        format!("the arguments of `{}` have no `)`", name.text),
                    );
                    return None;
                }
                ")" if depth == 0 => break,
                "," if depth == 0 && !(definition.variadic && args.len() + 1 == wanted) => {
                    args.push(std::mem::take(&mut current));
                }
                text => {
                    depth += i32::from(text == "(") - i32::from(text == ")");
                    current.push(token);
                }
            }
        }
        if wanted > 0 || !current.is_empty() || !args.is_empty() {
            args.push(current);
        }
        if definition.variadic && args.len() + 1 == wanted {
            args.push(Vec::new());
        }
        if args.len() != wanted {
            let message = format!("the macro `{}` takes {wanted} argument(s), not {}", name.text, args.len());
            self.error(Code::InvalidMacroUse, name.span, message);
            args.resize(wanted, Vec::new());
        }
        Some(args)
    }

    fn substitute(
        &mut self,
        definition: &Macro<'a>,
        args: &[Vec<Token<'a>>],
        name: Token<'a>,
    ) -> Vec<Token<'a>> {
        let params = definition.params.as_deref().unwrap_or_default();
        let position = |token: &Token<'_>| params.iter().position(|&param| param == token.text);
        let mut expanded_args = vec![None; args.len()];
        let mut result: Vec<Token<'a>> = Vec::new();
        // Whether `##` came last, and whether anything stands to its left.
        let (mut pasting, mut has_left) = (false, false);
        let mut body = definition.body.iter().peekable();
        while let Some(token) = body.next() {
            if token.text == "##" {
                pasting = true;
                continue;
            }
            let start = result.len();
            let next = body.peek().copied();
            if let Some(index) = next.filter(|_| token.text == "#").and_then(position) {
                body.next();
                if !self.spend(bytes_of(&args[index]) / BYTES_PER_TOKEN, name.span) {
                    return Vec::new();
                }
                result.push(Token::new(
                    Kind::Text,
                    self.arena.alloc_str(&quote(&spell(&args[index]))),
                    name.span,
                ));
            } else if let Some(index) = position(token) {
                if pasting || next.is_some_and(|next| next.text == "##") {
                    result.extend(&args[index]);
                } else {
                    result
                        .extend(&*expanded_args[index].get_or_insert_with(|| self.expand_all(&args[index])));
                }
            } else {
                result.push(Token { span: name.span, ..*token });
            }
            let pasted = if pasting { bytes_of(&result[start.saturating_sub(1)..]) } else { 0 };
            if !self.spend((result.len() - start).max(1) + pasted / BYTES_PER_TOKEN, name.span) {
                return Vec::new();
            }
            let added = result.len() > start;
            if added {
                result[start].follows_space =
                    if start == 0 { name.follows_space } else { token.follows_space };
            }
            if pasting && has_left && added {
                let joined = self.arena.alloc_str(&[result[start - 1].text, result[start].text].concat());
                let follows_space = result[start - 1].follows_space;
                result.splice(start - 1..=start, tokens_of(joined, name.span));
                if let Some(first) = result.get_mut(start - 1) {
                    first.follows_space = follows_space;
                }
            }
            has_left = !result.is_empty() && (added || (pasting && has_left));
            pasting = false;
        }
        result
    }
}

fn bytes_of(tokens: &[Token<'_>]) -> usize {
    tokens.iter().map(|token| token.text.len()).sum()
}

fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
