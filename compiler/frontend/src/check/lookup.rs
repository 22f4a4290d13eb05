//! What a name means where it stands.

use slang_diagnostics::{Code, Diagnostic};
use slang_syntax::ast::{DeclKind, Name};
use smallvec::SmallVec;

use super::Checker;
use super::editor::{Role, Target};
use super::expressions::Meaning;
use super::generics::GenericArg;
use super::scope::Binding;
use crate::defs::{DefId, Defs};
use crate::library::{self, Key};
use crate::tree::{Expr, ExprKind};
use crate::ty::{Head, Item, Ty, builtin_type_name};

/// A definition that a name may mean.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    /// Without the arguments of its own generics.
    pub item: Item<'a>,
    /// The value whose member it is.
    pub receiver: Option<&'a Expr<'a>>,
    /// Among equally good overloads, the nearest wins.
    pub distance: u32,
}

pub type Candidates<'a> = SmallVec<[Candidate<'a>; 4]>;

#[derive(Clone, Copy)]
pub struct Overloads<'a> {
    pub name: Name<'a>,
    pub candidates: &'a [Candidate<'a>],
    /// What is written between `<` and `>`.
    pub generics: Option<&'a [GenericArg<'a>]>,
}

/// More than any distance among the members of one type.
const SCOPE_DISTANCE: u32 = 1000;

impl<'a> Checker<'a> {
    pub(super) fn lookup(&mut self, name: Name<'a>) -> Meaning<'a> {
        if self.is_cursor(name) {
            self.offer_scope();
        }
        match self.scope.bindings.iter().rev().find(|(bound, _)| *bound == name.text) {
            Some(&(_, Binding::Local(local))) => {
                self.note(name, Target::Local(self.scope.locals[local]), Role::Uses);
                return Meaning::Value(self.use_local(local, name.span));
            }
            Some(&(_, Binding::Def(def))) => {
                let item = Item { def, args: self.own_item(self.scope.def).args };
                return self.candidate_meaning(Candidate { item, receiver: None, distance: 0 }, name);
            }
            None => {}
        }
        if name.text == "This"
            && let Some(owner) = self.defs.container_around(self.scope.def)
        {
            return Meaning::Type(self.self_type(owner));
        }
        let found = self.visible(name.text);
        if !found.is_empty() {
            return self.meaning_of(found, name);
        }
        // In an extension of a vector, its components are members too.
        let this = self.scope.this.filter(|&this| self.scope.locals[this].ty.head == Head::Vector);
        let component = this.filter(|_| builtin_type_name(name.text).is_none()).and_then(|this| {
            let this = self.use_local(this, name.span);
            self.swizzle(this, name)
        });
        component.map_or_else(|| self.builtin_name(name), Meaning::Value)
    }

    /// The nearest definitions of `name`. Functions of outer scopes join those of inner ones.
    pub(super) fn visible(&mut self, name: &'a str) -> Candidates<'a> {
        let mut found = Candidates::new();
        let (mut def, mut distance) = (self.scope.def, 0);
        loop {
            let is_header = self.scope.in_header && def == self.scope.def;
            let mut here = self.declared_in(def, name, is_header);
            here.retain(|candidate| !self.scope.in_own_type || candidate.item.def != self.scope.def);
            here.iter_mut().for_each(|candidate| candidate.distance += distance);
            let is_function = |candidate: &Candidate<'a>| self.defs[candidate.item.def].is_overloadable();
            if found.is_empty() && !here.iter().all(is_function) {
                return here;
            }
            found.extend(here.into_iter().filter(is_function));
            if def == Defs::root() {
                return found;
            }
            (def, distance) = (self.defs[def].parent, distance + SCOPE_DISTANCE);
        }
    }

    fn declared_in(&mut self, scope: DefId, name: &'a str, is_header: bool) -> Candidates<'a> {
        if let Some(&def) =
            self.defs[scope].own_generics().iter().find(|&&param| self.defs[param].name() == name)
        {
            return smallvec::smallvec![Candidate {
                item: Item { def, args: &[] },
                receiver: None,
                distance: 0
            }];
        }
        // An extension cannot be of a type that it declares itself.
        if is_header && self.is_resolving(scope) {
            return Candidates::new();
        }
        if self.defs[scope].container().is_none() || is_header {
            return self.namespace_members(scope, name);
        }
        let this = self.self_type(scope);
        let mut members = self.members(this, name);
        if members.is_empty() && matches!(self.defs[scope].kind(), DeclKind::Extension(..)) {
            // The extension may not apply to its own target, if that is in error.
            return self.namespace_members(scope, name);
        }
        let is_method = !members.is_empty() && self.defs.owner(self.scope.def) == Some(scope);
        // It counts as used, and so as captured, only once the member turns out to need it.
        let receiver = self.scope.this.filter(|_| is_method).map(|local| {
            self.alloc(Expr { kind: ExprKind::Local(local), ty: this, span: self.scope.locals[local].span })
        });
        members.iter_mut().for_each(|member| member.receiver = receiver);
        members
    }

    /// What a namespace or function itself declares as `name`, or brings in by `using`.
    pub(super) fn namespace_members(&mut self, scope: DefId, name: &'a str) -> Candidates<'a> {
        let mut namespaces: SmallVec<[DefId; 2]> = smallvec::smallvec![scope];
        let mut found = Candidates::new();
        let mut next = 0;
        while let Some(&namespace) = namespaces.get(next) {
            let usings = if self.defs.has_usings { self.defs.named(namespace, "using").len() } else { 0 };
            for index in 0..usings {
                let used = self.used_namespace(self.defs.named(namespace, "using")[index]);
                namespaces.extend(used.filter(|used| !namespaces.contains(used)));
            }
            if namespace == Defs::root() {
                self.declare_from_library(Key::Global, name);
            }
            for index in 0..self.defs.named(namespace, name).len() {
                let def = self.defs.named(namespace, name)[index];
                // In `typedef Foo Foo;`, the first is an outer one.
                let is_itself = def == self.scope.def
                    && matches!(self.defs[def].kind(), DeclKind::Alias(_))
                    && namespace != Defs::root();
                if self.is_in_sight(def) && !is_itself {
                    let def = if self.defs[def].is_function() { def } else { self.definition_of(def) };
                    let item = Item { def, args: self.own_item(self.defs[def].parent).args };
                    let distance = next.min(1) as u32
                        + 2 * u32::from(self.defs[def].module != self.scope.module)
                        + 4 * u32::from(self.defs.is_library(def));
                    found.push(Candidate { item, receiver: None, distance });
                }
            }
            next += 1;
        }
        found
    }

    fn is_in_sight(&self, def: DefId) -> bool {
        matches!(self.defs[def].kind(), DeclKind::Namespace(_))
            || self.defs.modules[self.scope.module].visible.contains(&self.defs[def].module)
    }

    pub(super) fn used_namespace(&mut self, using: DefId) -> Option<DefId> {
        let DeclKind::Using(target) = self.defs[using].kind() else { return None };
        // A `using` in a namespace is a part of that namespace; one at the top belongs to its module.
        if !self.is_in_sight(using)
            || self.defs[using].parent == Defs::root() && self.defs[using].module != self.scope.module
        {
            return None;
        }
        self.memoized(
            |memo| &mut memo.usings,
            using,
            |checker| match checker.within(using, |checker| checker.meaning(target)) {
                Meaning::Namespace(namespace) => Some(namespace),
                Meaning::Value(value) if value.ty.has_error => None,
                _ => {
                    checker.error(Code::WrongKindOfName, target.span, "`using` takes a namespace");
                    None
                }
            },
        )?
    }

    /// The meaning of a name that has at least one candidate.
    pub(super) fn meaning_of(&mut self, mut found: Candidates<'a>, name: Name<'a>) -> Meaning<'a> {
        if found.len() > 1 {
            let accessible: Candidates<'a> =
                found.iter().copied().filter(|candidate| self.is_accessible(candidate.item.def)).collect();
            found = if accessible.is_empty() { found } else { accessible };
        }
        found.sort_by_key(|candidate| candidate.distance);
        let nearest = found[0];
        if self.defs[nearest.item.def].is_overloadable() {
            if found.iter().any(|candidate| matches!(self.defs[candidate.item.def].kind(), DeclKind::Error)) {
                return Meaning::Value(Expr::error(name.span));
            }
            found.retain(|candidate| self.defs[candidate.item.def].is_overloadable());
            return Meaning::Overloads(Overloads { name, candidates: self.list(&found), generics: None });
        }
        let differs = |other: &&Candidate<'a>| {
            let (a, b) = (&self.defs[nearest.item.def], &self.defs[other.item.def]);
            other.distance == nearest.distance
                && (a.module != b.module || a.parent != b.parent)
                && self.defs.owner(other.item.def).is_none()
        };
        if let Some(other) = found.iter().find(differs) {
            let error = Diagnostic::error(Code::AmbiguousName, format!("`{}` is ambiguous", name.text))
                .at(name.span)
                .secondary(self.defs[nearest.item.def].span(), "it may mean this")
                .secondary(self.defs[other.item.def].span(), "or this");
            self.report(error);
        }
        self.candidate_meaning(nearest, name)
    }

    /// The meaning of one definition that is not a function.
    pub(super) fn candidate_meaning(&mut self, candidate: Candidate<'a>, name: Name<'a>) -> Meaning<'a> {
        let (item, span) = (candidate.item, name.span);
        self.note(name, Target::Def(item), Role::Uses);
        if !self.is_accessible(item.def) {
            self.report(self.inaccessible_error(item.def, name));
        }
        Meaning::Value(match self.defs[item.def].kind() {
            DeclKind::Namespace(_) => return Meaning::Namespace(item.def),
            DeclKind::TypeParam { .. } => return Meaning::Type(self.param_term(item.def)),
            DeclKind::Struct(_)
            | DeclKind::Enum(_)
            | DeclKind::Interface(_)
            | DeclKind::Alias(_)
            | DeclKind::AssociatedType(_) => {
                let is_generic = !self.defs[item.def].own_generics().is_empty();
                return if is_generic {
                    Meaning::Generic(item)
                } else {
                    Meaning::Type(self.type_of_item(item))
                };
            }
            DeclKind::ValueParam { .. } => {
                let (term, ty) = (self.param_term(item.def), self.type_of(item.def));
                let ty =
                    if term.head == Head::Expand { self.make(Head::Expand, &[ty, term.args[1]]) } else { ty };
                Expr { kind: ExprKind::Const(term), ty, span }
            }
            DeclKind::EnumCase(_) => {
                let ty = self.named(Item { def: self.defs[item.def].parent, args: item.args });
                Expr { kind: ExprKind::Const(self.constant_value(item).unwrap_or(Ty::ERROR)), ty, span }
            }
            DeclKind::Variable(_) if self.defs.is_field(item.def) => self.field(candidate, name),
            DeclKind::Variable(_) => self.global(item, name),
            DeclKind::Property(_) => self.property(candidate, name),
            _ => Expr::error(span),
        })
    }

    pub(super) fn global(&mut self, item: Item<'a>, name: Name<'a>) -> Expr<'a> {
        let ty = self.type_of(item.def);
        let ty = self.instantiate(ty, item);
        let is_scalar = self.scalar_of(ty).is_some();
        let constant = match self.requirement_this(item) {
            Some(_) => is_scalar.then(|| self.make(Head::Associated(item.def), item.args)),
            None if is_scalar => self.constant_value(item),
            None => None,
        };
        Expr { kind: constant.map_or(ExprKind::Global(item), ExprKind::Const), ty, span: name.span }
    }

    pub(super) fn builtin_name(&mut self, name: Name<'a>) -> Meaning<'a> {
        if name.text == "void" {
            return Meaning::Type(Ty::VOID);
        }
        let Some((scalar, sizes)) = builtin_type_name(name.text) else {
            return Meaning::Value(self.undefined(name));
        };
        let mut args = vec![Ty::scalar(scalar)];
        args.extend(sizes.into_iter().flatten().map(|size| self.terms.int(size)));
        Meaning::Type(match args.len() {
            1 => args[0],
            2 => self.make(Head::Vector, &args),
            _ => self.make(Head::Matrix, &args),
        })
    }

    fn undefined(&mut self, name: Name<'a>) -> Expr<'a> {
        if let Some((_, feature)) = UNSUPPORTED.iter().find(|(start, _)| name.text.starts_with(start)) {
            return self.unsupported(name.span, feature);
        }
        if name.text == "this" {
            return self.error(
                Code::UndefinedName,
                name.span,
                "there is no `this` outside a method, or in a static one",
            );
        }
        let locals = self.scope.bindings.iter().map(|&(bound, _)| bound);
        let declared = self.defs.ancestors(self.scope.def).flat_map(|scope| self.member_names(scope));
        let error =
            Diagnostic::error(Code::UndefinedName, format!("cannot find `{}`", name.text)).at(name.span);
        let error = error.suggest(name.text, locals.chain(declared).chain(library::global_names()));
        self.report(error);
        Expr::error(name.span)
    }

    pub(super) fn member_names(&self, scope: DefId) -> impl Iterator<Item = &'a str> {
        self.defs[scope]
            .members
            .iter()
            .filter(|&&def| self.is_in_sight(def))
            .map(|&def| self.defs[def].name())
    }
}

/// How the names start that Slang has and we lack, so that the error can say so.
const UNSUPPORTED: &[(&str, &str)] = &[
    ("TextureBuffer", "`TextureBuffer`"),
    ("TextureFootprint", "texture footprints"),
    ("FeedbackTexture", "sampler feedback"),
    ("RasterizerOrdered", "rasterizer-ordered resources"),
    ("DescriptorHandle", "`DescriptorHandle`"),
    ("ResourceDescriptorHeap", "descriptor heaps"),
    ("SamplerDescriptorHeap", "descriptor heaps"),
    ("RayQuery", "`RayQuery`"),
    ("HitObject", "`HitObject`"),
    ("CoopVec", "cooperative vectors"),
    ("CoopMat", "cooperative matrices"),
    ("FloatE4M3", "8-bit floats"),
    ("FloatE5M2", "8-bit floats"),
    ("getRealtimeClock", "clocks in kernels"),
    ("EvaluateAttribute", "interpolation at a chosen place"),
    ("GetAttributeAtVertex", "`GetAttributeAtVertex`"),
    ("IsHelperLane", "`IsHelperLane`"),
    ("beginInvocationInterlock", "fragment interlocks"),
    ("endInvocationInterlock", "fragment interlocks"),
    ("type_param", "`type_param`"),
];
