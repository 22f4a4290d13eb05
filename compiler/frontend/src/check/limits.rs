//! What stops the checker on a program that has no end. `docs/limits.md` lists these for users.
//!
//! The first limit that is passed is the last thing that the checker says. From then on every question
//! gets the error type at once, so that the work under way ends quickly.

use slang_diagnostics::{Code, Diagnostic, Span};

use super::Checker;
use crate::ty::{Head, Ty};

/// Of types in types, and of structs in structs. It is what stops most endlessly recursive generics.
pub const MAX_TYPE_DEPTH: u32 = 200;
/// Terms are shared, so each level can double what a walk over one has to visit.
const MAX_TYPE_SIZE: u32 = 10_000;
/// Of expressions and statements, with those of the definitions that they wait for. The parser's limit is lower.
const MAX_NESTING: u32 = 25_000;
/// Questions about definitions and types that wait for each other.
const MAX_OPEN_QUESTIONS: u32 = 4_000;
/// How many types one struct may hold, at any depth.
pub const MAX_CONTAINED: usize = 100_000;
/// Of all the `==` on structs together, each of which is written out.
const MAX_COMPARED_FIELDS: usize = 200_000;
pub const MAX_BASES: usize = 1_000;
pub const MAX_OVERLOADS: usize = 4_000;

#[derive(Default)]
pub struct Effort {
    nesting: u32,
    open_questions: u32,
    errors: usize,
    compared_fields: usize,
    has_given_up: bool,
}

impl<'a> Checker<'a> {
    pub fn has_given_up(&self) -> bool {
        self.effort.has_given_up
    }

    pub fn give_up(&mut self, span: Span, message: String) {
        self.report(Diagnostic::error(Code::Limit, message).at(span));
        self.effort.has_given_up = true;
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        if !self.has_given_up() {
            self.effort.errors += usize::from(diagnostic.is_error());
            // More than are shown, since some may be repeats.
            self.effort.has_given_up = self.effort.errors > 4 * crate::MAX_DIAGNOSTICS;
            self.diagnostics.push(diagnostic);
        }
    }

    /// Checks an expression or statement. `None` past a limit.
    pub(super) fn nested<T>(&mut self, span: Span, check: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.effort.nesting == MAX_NESTING {
            let message =
                format!("with what it depends on, this nests deeper than the limit of {MAX_NESTING}");
            self.give_up(span, message);
        }
        self.effort.nesting += 1;
        let result = (!self.has_given_up()).then(|| check(self));
        self.effort.nesting -= 1;
        result
    }

    /// Works out an answer that may need others of its kind. `None` past a limit.
    pub fn asking<T>(&mut self, answer: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.effort.open_questions == MAX_OPEN_QUESTIONS {
            let message = format!(
                "definitions depend on each other in a chain longer than the limit of {MAX_OPEN_QUESTIONS}"
            );
            self.give_up(self.present_span(), message);
        }
        self.effort.open_questions += 1;
        let result = (!self.has_given_up()).then(|| answer(self));
        self.effort.open_questions -= 1;
        result
    }

    pub(super) fn admits_comparison(&mut self, span: Span) -> bool {
        self.effort.compared_fields += 1;
        if self.effort.compared_fields > MAX_COMPARED_FIELDS {
            self.give_up(
                span,
                format!("`==` on structs compares more fields than the limit of {MAX_COMPARED_FIELDS}"),
            );
        }
        !self.has_given_up()
    }

    pub(super) fn admits_term(&mut self, head: Head, args: &[Ty<'a>]) -> bool {
        let message = if args.iter().any(|arg| arg.depth >= MAX_TYPE_DEPTH) {
            format!("a type nests deeper than the limit of {MAX_TYPE_DEPTH}")
        } else if args.iter().map(|arg| u64::from(arg.size)).sum::<u64>() > MAX_TYPE_SIZE.into() {
            format!("a type has more parts than the limit of {MAX_TYPE_SIZE}")
        } else {
            return true;
        };
        let users = |head| match head {
            Head::Named(def) | Head::Param(def) => Some(def).filter(|&def| !self.defs.is_library(def)),
            _ => None,
        };
        let part = || args.iter().find_map(|arg| arg.find(&mut |part| users(part.head).is_some()));
        let def = users(head).or_else(|| users(part()?.head));
        self.give_up(def.map_or(self.present_span(), |def| self.defs[def].span()), message);
        false
    }
}
