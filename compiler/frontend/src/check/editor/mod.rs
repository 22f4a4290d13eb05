//! Answers for an editor. The checker takes notes while it works, but only if it has [`Notes`].
//!
//! The trees here are those of [`Syntax::for_editor`], which keeps what it could read of broken code.
//! So the diagnostics of this work mean little, and are shown to nobody.

mod completion;
mod description;
mod links;
mod open_call;

use slang_diagnostics::{Diagnostic, FileId, SourceMap, Span};
use slang_ir::Id;
use slang_syntax::ast::{self, DeclKind, Name};
use slang_syntax::{Bump, Syntax, Trail};

pub use completion::{CURSOR, Completion};
pub use description::Description;
pub use links::{Link, Referent};
pub use open_call::{Callable, OpenCall};

use super::Checker;
use super::expressions::Meaning;
use crate::Options;
use crate::defs::DefId;
use crate::tree::Local;
use crate::ty::{Item, Ty};

#[derive(Default)]
pub struct Notes<'a> {
    mentions: Vec<Mention<'a>>,
    /// What stood in the place of [`CURSOR`].
    typed: String,
    completions: Vec<Completion>,
    /// Where the open call is cut off.
    cut: Option<u32>,
    open_call: Option<OpenCall>,
}

#[derive(Clone, Copy)]
struct Mention<'a> {
    name: Name<'a>,
    target: Target<'a>,
    role: Role,
}

#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    Def(Item<'a>),
    Local(Local<'a>),
    /// Of what may have no declaration, such as a swizzle or `float3`.
    Value(Ty<'a>),
    Type(Ty<'a>),
}

/// Of several mentions in one place, the first kind says the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Declares,
    Uses,
    /// An overload, before one is chosen.
    MayUse,
    Gives,
}

impl<'a> Checker<'a> {
    #[inline]
    pub(super) fn note(&mut self, name: Name<'a>, target: Target<'a>, role: Role) {
        if let Some(notes) = &mut self.notes {
            notes.mentions.push(Mention { name, target, role });
        }
    }

    pub(super) fn note_meaning(&mut self, syntax: &ast::Expr<'a>, meaning: Meaning<'a>) {
        let named = if let ast::ExprKind::Specialize(base, _) = syntax.kind { base } else { syntax };
        let name = match named.kind {
            ast::ExprKind::Name(text) | ast::ExprKind::GlobalName(text) => Name { text, span: named.span },
            ast::ExprKind::Member(_, name) => name,
            _ => return,
        };
        match meaning {
            Meaning::Value(value) if !value.ty.has_error => {
                self.note(name, Target::Value(value.ty), Role::Gives)
            }
            Meaning::Type(ty) if !ty.has_error => self.note(name, Target::Type(ty), Role::Gives),
            Meaning::Overloads(overloads) => {
                let nearest = overloads.candidates.iter().map(|candidate| candidate.distance).min();
                for candidate in overloads.candidates.iter().filter(|other| Some(other.distance) == nearest) {
                    self.note(name, Target::Def(candidate.item), Role::MayUse);
                }
            }
            _ => {}
        }
    }

    /// Checks the user's code. With `near`, it leaves out the bodies that have no token there.
    fn survey(&mut self, near: Option<u32>) {
        let mut next = 0;
        while next < self.defs.len() && !self.has_given_up() {
            let def = DefId::from_index(next);
            next += 1;
            if self.defs.is_library(def) || self.derivative(def).is_some() {
                continue;
            }
            let syntax = self.defs[def].syntax;
            match (syntax.kind, near) {
                (DeclKind::Function(function), Some(near))
                    if !function.body.is_some_and(|body| body.touches(near)) =>
                {
                    self.constraints(def);
                    self.signature(def);
                }
                _ => self.check_definition(def),
            }
            // A compilation looks at these only if it needs them.
            let default = match syntax.kind {
                DeclKind::TypeParam { default, .. } | DeclKind::ValueParam { default, .. } => default,
                _ => None,
            };
            for written in syntax.attributes.iter().flat_map(|attribute| attribute.args).chain(default) {
                self.within(def, |checker| checker.meaning(written));
            }
            let is_keyword = matches!(syntax.kind, DeclKind::Extension(..) | DeclKind::Using(_))
                || matches!(self.defs.parent(def).kind(), DeclKind::Property(_))
                || matches!(syntax.name.text, "__init" | "__subscript");
            if !is_keyword {
                let item = self.own_item(def);
                self.note(syntax.name, Target::Def(item), Role::Declares);
                // A prototype uses the function that it stands for.
                let definition = Item { def: self.definition_of(def), ..item };
                if definition.def != def {
                    self.note(syntax.name, Target::Def(definition), Role::Uses);
                }
            }
        }
    }

    fn trail(&self) -> &Trail<'a> {
        self.syntax.trail().expect("an analysis has an editor's syntax")
    }

    /// Where the name of a declaration is written.
    fn declaration(&self, target: Target<'a>) -> Option<Span> {
        match target {
            Target::Def(Item { def, .. }) => {
                let def = self.derivative(def).map_or(def, |derivative| derivative.primal);
                let name = self.defs[def].syntax.name;
                // A field of a made-up `Differential` is the library's, and is spelled where its primal is.
                self.trail().spelling(name.text).or(self.defs.is_library(def).then_some(name.span))
            }
            Target::Local(local) => self.trail().spelling(local.name),
            Target::Value(_) | Target::Type(_) => None,
        }
    }
}

/// A program that is loaded, but not checked. It answers one question.
pub struct Analysis<'a, 's> {
    /// The program's files, in which the spans of an answer lie.
    pub sources: &'s mut SourceMap,
    checker: Checker<'a>,
}

/// Loads `file` as [`crate::compile`] does, and needs as deep a stack.
pub fn analyze<R>(
    sources: &mut SourceMap,
    file: FileId,
    options: &Options,
    ask: impl FnOnce(&mut Analysis<'_, '_>) -> R,
) -> R {
    let arena = Bump::new();
    let (mut checker, ..) = crate::declare(&arena, Syntax::for_editor(&arena), sources, &[file], options);
    checker.notes = Some(Box::default());
    ask(&mut Analysis { sources, checker })
}

impl<'a> Analysis<'a, '_> {
    /// Before a question, those of loading.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.checker.diagnostics
    }

    /// Where `name` stands in a macro, or in code that an `#if` leaves out.
    pub fn skipped(&self, name: &str) -> impl Iterator<Item = Span> {
        self.checker
            .trail()
            .skipped
            .iter()
            .filter(move |skipped| skipped.text == name)
            .map(|skipped| skipped.span)
    }

    fn take_notes(&mut self, notes: Notes<'a>, near: Option<u32>) -> Notes<'a> {
        self.checker.notes = Some(Box::new(notes));
        self.checker.survey(near);
        self.checker.notes.take().map(|notes| *notes).unwrap_or_default()
    }
}

fn touches(span: Span, offset: u32) -> bool {
    (span.start..=span.end).contains(&offset)
}
