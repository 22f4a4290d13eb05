//! The names that could stand at the cursor. Each is found by the lookup that would find it there.

use std::collections::BTreeSet;

use slang_diagnostics::Span;
use slang_syntax::ast::{Modifiers, Name};

use super::{Analysis, Notes, Target};
use crate::check::Checker;
use crate::check::lookup::Candidates;
use crate::check::scope::Binding;
use crate::defs::DefId;
use crate::outline::Kind;
use crate::tree::Expr;
use crate::ty::{Head, Ty};

/// The name that the caller writes in the place of the word at the cursor.
pub const CURSOR: &str = "__cursor";

const KEYWORDS: &str = "LAMBDA __GPU_FOREACH __init __subscript alignof associatedtype break case catch class const \
    continue countof default defer discard do else enum export extension extern false for groupshared if import \
    inout interface internal let namespace out printf private property public return sizeof static \
    static_assert struct switch throw throws true try typealias uniform using var void where while";
const SHAPED_SCALARS: [&str; 6] = ["bool", "int", "uint", "half", "float", "double"];

/// One entry of an editor's list of suggestions.
pub struct Completion {
    /// What is inserted.
    pub name: String,
    /// It chooses the icon.
    pub kind: Kind,
    /// Its declaration, or nothing.
    pub detail: String,
    /// Where it is declared, if anywhere.
    pub declaration: Option<Span>,
    /// The lower, the likelier.
    pub rank: u8,
    /// With another letter typed, there would be other swizzles.
    pub is_swizzle: bool,
}

impl Completion {
    fn plain(name: String, kind: Kind) -> Self {
        Self { name, kind, detail: String::new(), declaration: None, rank: 3, is_swizzle: false }
    }
}

impl Analysis<'_, '_> {
    /// [`CURSOR`] stands at the span offset, in the place of `typed`. There are none if it is not looked up.
    pub fn complete(&mut self, offset: u32, typed: &str) -> Vec<Completion> {
        let checker = &mut self.checker;
        checker.defs.library.add_parts(self.sources, |_| true);
        checker.defs.declare_whole_library(&mut checker.syntax);
        let mut found =
            self.take_notes(Notes { typed: typed.into(), ..Notes::default() }, Some(offset)).completions;
        let mut seen = BTreeSet::new();
        found.retain(|completion| seen.insert(completion.name.clone()));
        found
    }
}

impl<'a> Checker<'a> {
    #[inline]
    pub(in crate::check) fn is_cursor(&self, name: Name<'a>) -> bool {
        self.notes.is_some() && name.text == CURSOR
    }

    pub(in crate::check) fn offer_scope(&mut self) {
        for (name, binding) in
            self.scope.bindings.clone().into_iter().rev().filter(|(name, _)| !name.is_empty())
        {
            let target = match binding {
                Binding::Local(local) => Target::Local(self.scope.locals[local]),
                Binding::Def(def) => Target::Def(self.own_item(def)),
            };
            self.offer(name, target, 0);
        }
        self.offer_found(Self::visible, |_, _| true);
        let macros = self
            .trail()
            .macros
            .iter()
            .map(|defined| defined.name.text)
            .filter(|name| !name.starts_with("__"));
        let mut words: Vec<_> = macros.map(|name| Completion::plain(name.into(), Kind::Macro)).collect();
        words.extend(KEYWORDS.split_whitespace().map(|word| Completion::plain(word.into(), Kind::Keyword)));
        let shapes = ["2", "3", "4", "2x2", "3x3", "4x4", "3x4", "4x3"];
        let shaped = SHAPED_SCALARS.iter().flat_map(|scalar| shapes.map(|shape| format!("{scalar}{shape}")));
        let scalars = slang_ir::Scalar::ALL.iter().map(|scalar| scalar.slang_name().to_owned());
        words.extend(scalars.chain(shaped).map(|name| Completion::plain(name, Kind::Struct)));
        self.notes.iter_mut().for_each(|notes| notes.completions.append(&mut words));
    }

    pub(in crate::check) fn offer_namespace(&mut self, namespace: DefId) {
        self.offer_found(|checker, name| checker.namespace_members(namespace, name), |_, _| true);
    }

    pub(in crate::check) fn offer_members(&mut self, ty: Ty<'a>, receiver: Option<Expr<'a>>) {
        receiver.into_iter().for_each(|value| self.offer_swizzles(value));
        let suits = |checker: &Self, def: DefId| {
            let member = &checker.defs[def];
            let needs_value =
                matches!(Kind::of(member.syntax, true), Some(Kind::Field | Kind::Method | Kind::Property))
                    && !member.has(Modifiers::STATIC);
            needs_value == receiver.is_some()
        };
        self.offer_found(|checker, name| checker.members(ty, name), suits);
    }

    /// Offers each declared name that `find` finds.
    fn offer_found(
        &mut self,
        find: impl Fn(&mut Self, &'a str) -> Candidates<'a>,
        suits: impl Fn(&Self, DefId) -> bool,
    ) {
        let is_word = |name: &str| name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        let is_hidden =
            |def: DefId, name: &str| name.starts_with(if self.defs.is_library(def) { "_" } else { "__" });
        let names = self.defs.ids().map(|def| (def, self.defs[def].name()));
        let names: BTreeSet<_> = names
            .filter(|&(def, name)| !name.is_empty() && is_word(name) && !is_hidden(def, name))
            .map(|(_, name)| name)
            .collect();
        for name in names {
            let mut found = find(self, name);
            found.retain(|candidate| {
                suits(self, candidate.item.def) && self.is_accessible(candidate.item.def)
            });
            if let Some(nearest) = found.iter().min_by_key(|candidate| candidate.distance) {
                let rank = 1 + u8::from(self.defs.is_library(nearest.item.def));
                self.offer(name, Target::Def(nearest.item), rank);
            }
        }
    }

    fn offer(&mut self, name: &str, target: Target<'a>, rank: u8) {
        if let Some((kind, detail)) = self.declaration_text(name, target) {
            let (declaration, is_swizzle) = (self.declaration(target), matches!(target, Target::Value(_)));
            let completion = Completion { name: name.into(), kind, detail, declaration, rank, is_swizzle };
            self.notes.as_mut().expect("there is a cursor").completions.push(completion);
        }
    }

    /// A vector has hundreds, so it offers the usual ones, and those that go on from what is typed.
    fn offer_swizzles(&mut self, value: Expr<'a>) {
        let typed = self.notes.as_ref().map(|notes| notes.typed.clone()).unwrap_or_default();
        let (usual, steps): (&[&str], Vec<String>) = match value.ty.head {
            Head::Vector => {
                (&["xy", "xyz", "xyzw", "rg", "rgb", "rgba"], "xyzwrgba".chars().map(String::from).collect())
            }
            Head::Matrix => {
                (&[], (0..16).map(|element| format!("_m{}{}", element / 4, element % 4)).collect())
            }
            Head::Named(_) => (&[], (0..16).map(|element| format!("_{element}")).collect()),
            _ => return,
        };
        let longer = steps.iter().map(|step| format!("{typed}{step}"));
        for text in steps
            .iter()
            .cloned()
            .chain(usual.iter().map(|&text| text.into()))
            .chain([typed.clone()])
            .chain(longer)
        {
            let name = Name { text: self.arena.alloc_str(&text), span: value.span };
            if !text.is_empty()
                && let Some(part) = self.swizzle(value, name)
            {
                self.offer(&text, Target::Value(part.ty), 0);
            }
        }
    }
}
