//! The checker: what each declaration means, found on demand and remembered.
//!
//! A generic body is checked once, against its constraints. The result is a typed tree that
//! [`crate::lower`] instantiates. Syntax is never changed.

mod attributes;
mod builtins;
mod calls;
mod closures;
mod conformance;
mod constants;
mod construct;
mod convert;
mod declarations;
mod derivatives;
mod differentials;
mod display;
pub mod editor;
mod equality;
mod expressions;
mod format;
mod generics;
mod infer;
mod instances;
mod library;
mod limits;
mod lookup;
mod loops;
mod members;
mod numeric;
mod operators;
mod overloads;
mod packs;
mod places;
mod pointers;
mod polynomials;
mod replacements;
mod rules;
mod scope;
mod semantics;
mod signatures;
mod statements;
mod switches;
mod terms;
mod validate;
mod variables;
mod visibility;
mod witnesses;

use std::hash::Hash;

use bumpalo::Bump;
use rustc_hash::FxHashMap;
use slang_diagnostics::{Code, Diagnostic, Span};
use slang_syntax::Syntax;

use closures::Lambda;
pub use declarations::Field;
pub use derivatives::{Derivative, backward_mode};
pub use differentials::Role;
pub use replacements::Replaced;
pub use semantics::{stage_named, system_value};
use signatures::Signature;

pub use switches::targets_named;
pub use terms::Substitution;

use crate::defs::{DefId, Defs};
use crate::representation::Representations;
use crate::tree::{Body, Expr, ExprKind};
use crate::ty::{Interner, Item, Ty};
use conformance::Conformance;
use generics::Constraint;
use scope::Scope;

pub struct Checker<'a> {
    pub arena: &'a Bump,
    pub defs: Defs<'a>,
    pub terms: Interner<'a>,
    pub diagnostics: Vec<Diagnostic>,
    pub lambdas: Vec<Lambda<'a>>,
    pub api: Option<crate::Api>,
    /// Whether the bodies of stages that we lack are checked too.
    pub checks_every_stage: bool,
    syntax: Syntax<'a>,
    scope: Scope<'a>,
    memo: Memo<'a>,
    /// Uses of generic types whose constraints are still to be checked, each with its scope.
    /// Checking them at once would ask for what is being worked out, as in `struct S : I<S>`.
    obligations: Vec<(DefId, Item<'a>, Span)>,
    /// Conformances that are being searched for, to stop circular ones.
    open_goals: Vec<(Ty<'a>, DefId)>,
    /// How many questions got no answer because they were being worked out already. What is
    /// computed while this grows may be incomplete, and is not remembered.
    cut_short: usize,
    effort: limits::Effort,
    /// Only for an editor.
    notes: Option<Box<editor::Notes<'a>>>,
    /// For `sizeof`.
    representations: Representations<'a>,
}

/// `None` marks an answer that is being worked out.
type Table<K, V> = FxHashMap<K, Option<V>>;

#[derive(Default)]
struct Memo<'a> {
    /// Of a variable, value parameter or property; the target of an alias or extension.
    types: Table<DefId, Ty<'a>>,
    bases: Table<DefId, &'a [Ty<'a>]>,
    fields: Table<DefId, &'a [Field<'a>]>,
    constraints: Table<(DefId, usize), Constraint<'a>>,
    signatures: Table<DefId, Signature<'a>>,
    bodies: Table<DefId, Option<&'a Body<'a>>>,
    constants: Table<DefId, Option<Ty<'a>>>,
    usings: Table<DefId, Option<DefId>>,
    witnesses: Table<(DefId, Ty<'a>, DefId), Option<&'a Body<'a>>>,
    conformances: FxHashMap<(Ty<'a>, DefId, Option<DefId>), &'a [Conformance<'a>]>,
    extensions: FxHashMap<DefId, &'a [DefId]>,
    derivatives: FxHashMap<DefId, Derivative>,
    derivative_defs: FxHashMap<Derivative, DefId>,
    /// By the function that they stand for.
    offers: Option<replacements::Offers<'a>>,
}

impl<'a> Checker<'a> {
    pub fn new(
        arena: &'a Bump,
        defs: Defs<'a>,
        syntax: Syntax<'a>,
        diagnostics: Vec<Diagnostic>,
        options: &crate::Options,
    ) -> Self {
        Self {
            arena,
            defs,
            terms: Interner::new(arena),
            diagnostics,
            lambdas: Vec::new(),
            api: options.api,
            checks_every_stage: options.host_roots == crate::HostRoots::Evident,
            syntax,
            scope: Scope::new(Defs::root(), Defs::library()),
            memo: Memo::default(),
            obligations: Vec::new(),
            open_goals: Vec::new(),
            cut_short: 0,
            effort: limits::Effort::default(),
            notes: None,
            representations: Representations::new(options),
        }
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub fn error(&mut self, code: Code, span: Span, message: impl Into<String>) -> Expr<'a> {
        self.report(Diagnostic::error(code, message).at(span));
        Expr::error(span)
    }

    fn unsupported(&mut self, span: Span, feature: &str) -> Expr<'a> {
        self.error(Code::Unsupported, span, format!("cargo-slang does not support {feature}"))
    }

    /// The remembered answer for `key`, or else `compute`'s. `None` if the answer depends on itself, or is past a limit.
    fn memoized<K: Copy + Eq + Hash, V: Copy>(
        &mut self,
        table: for<'m> fn(&'m mut Memo<'a>) -> &'m mut Table<K, V>,
        key: K,
        compute: impl FnOnce(&mut Self) -> V,
    ) -> Option<V> {
        if let Some(&known) = table(&mut self.memo).get(&key) {
            self.cut_short += usize::from(known.is_none());
            return known;
        }
        table(&mut self.memo).insert(key, None);
        let value = self.asking(compute)?;
        table(&mut self.memo).insert(key, Some(value));
        Some(value)
    }

    fn report_cycle(&mut self, def: DefId) {
        let message = format!("`{}` is defined in terms of itself", self.defs[def].name());
        self.error(Code::CyclicDefinition, self.defs[def].span(), message);
    }

    fn alloc<T>(&self, value: T) -> &'a T {
        self.arena.alloc(value)
    }

    pub fn list<T: Copy>(&self, items: &[T]) -> &'a [T] {
        self.arena.alloc_slice_copy(items)
    }

    /// An operation on `operand`, with its span.
    fn wrap(
        &self,
        operand: Expr<'a>,
        ty: Ty<'a>,
        kind: impl FnOnce(&'a Expr<'a>) -> ExprKind<'a>,
    ) -> Expr<'a> {
        Expr { kind: kind(self.alloc(operand)), ty, span: operand.span }
    }
}
