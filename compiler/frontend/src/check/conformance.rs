//! Which interfaces a type conforms to, and which extensions apply to it.

use slang_syntax::ast::{DeclKind, Relation};

use super::Checker;
use super::infer::Inference;
use crate::defs::DefId;
use crate::library::Key;
use crate::ty::{Head, Item, Ty};

#[derive(Clone, Copy)]
pub struct Conformance<'a> {
    pub interface: Ty<'a>,
    /// The type or extension that declares it, and the interface in that declaration's own terms.
    /// `None` if it is only assumed, as of a generic parameter.
    pub source: Option<(Item<'a>, Ty<'a>)>,
}

impl<'a> Checker<'a> {
    /// Whether the values of `ty` are of some type that is not known here.
    pub fn is_abstract(&self, ty: Ty<'a>) -> bool {
        matches!(ty.head, Head::Param(_) | Head::Associated(_) | Head::PackBranch) || self.is_interface(ty)
    }

    pub fn conforms(&mut self, ty: Ty<'a>, bound: Ty<'a>) -> bool {
        match bound.parts() {
            _ if ty.has_error || bound.has_error || ty == bound => true,
            (Head::Both, both) => both.iter().all(|&part| self.conforms(ty, part)),
            (Head::Named(def), _) if self.defs[def].is_interface() => {
                let bound = self.reduce(bound);
                self.conformances(ty, def).iter().any(|found| self.reduce(found.interface) == bound)
                    || self.serves_as(ty, bound)
            }
            _ => self.base_struct(ty).is_some_and(|base| self.conforms(base, bound)),
        }
    }

    pub(super) fn conforms_to_builtin(&mut self, ty: Ty<'a>, interface: &'a str) -> bool {
        self.library_conformance(ty, interface).is_some()
    }

    /// How `ty` conforms to an interface of the library.
    pub(super) fn library_conformance(&mut self, ty: Ty<'a>, interface: &'a str) -> Option<Conformance<'a>> {
        let interface = self.library_def(interface);
        self.conformances(ty, interface).first().copied()
    }

    /// The instances of the interface `wanted` that `ty` conforms to.
    pub(super) fn conformances(&mut self, ty: Ty<'a>, wanted: DefId) -> &'a [Conformance<'a>] {
        // What holds of a generic type depends on the constraints in scope.
        let key = (ty, wanted, ty.is_generic.then_some(self.scope.def));
        let is_settled = !ty.is_generic
            || !self.scope.in_header && self.scope.established.is_empty() && self.scope.requirement.is_none();
        if let Some(known) = self.memo.conformances.get(&key).filter(|_| is_settled) {
            return known;
        }
        if self.open_goals.contains(&(ty, wanted)) {
            self.cut_short += 1;
            return &[];
        }
        let cut_short = self.cut_short;
        self.open_goals.push((ty, wanted));
        let found = self.asking(|checker| checker.search_conformances(ty, wanted)).unwrap_or_default();
        self.open_goals.pop();
        if is_settled && cut_short == self.cut_short {
            self.memo.conformances.insert(key, found);
        }
        found
    }

    fn search_conformances(&mut self, ty: Ty<'a>, wanted: DefId) -> &'a [Conformance<'a>] {
        let mut found = Vec::new();
        for bound in self.assumed_bounds(ty) {
            let instances = self.instances_of(wanted, bound, ty);
            found.extend(instances.into_iter().map(|interface| Conformance { interface, source: None }));
        }
        if let (Head::PackBranch, &[_, empty, other]) = ty.parts() {
            let shared =
                self.conformances(empty, wanted).iter().filter(|own| self.conforms(other, own.interface));
            found.extend(shared.map(|&own| Conformance { source: None, ..own }));
        }
        if let Some(item) = ty.as_named().filter(|_| !self.is_interface(ty)) {
            self.add_declared(item, wanted, &mut found);
        }
        for &extension in self.extensions_for(wanted) {
            if let Some(item) = self.apply_extension(extension, ty) {
                self.add_declared(item, wanted, &mut found);
            }
        }
        let mut seen = Vec::new();
        found.retain(|conformance| {
            !seen.contains(&conformance.interface) && {
                seen.push(conformance.interface);
                true
            }
        });
        self.list(&found)
    }

    /// The extensions that declare a conformance to `wanted`.
    fn extensions_for(&mut self, wanted: DefId) -> &'a [DefId] {
        if let Some(known) = self.memo.extensions.get(&wanted) {
            return known;
        }
        let (mut extensions, cut_short) = (self.defs.conforming_extensions.clone(), self.cut_short);
        extensions.retain(|&mut extension| {
            self.bases(extension).iter().any(|&base| self.derives_from(base, wanted))
        });
        if self.defs.is_library(wanted) {
            extensions.insert_many(0, self.declare_from_library(Key::Conformance, self.defs[wanted].name()));
        }
        let extensions = self.list(&extensions);
        if cut_short == self.cut_short {
            self.memo.extensions.insert(wanted, extensions);
        }
        extensions
    }

    /// The interfaces that `ty` has without declaring them.
    fn assumed_bounds(&mut self, ty: Ty<'a>) -> Vec<Ty<'a>> {
        let mut bounds = if ty.is_generic { self.constraints_on(ty, Relation::Conforms) } else { Vec::new() };
        match ty.parts() {
            _ if self.is_interface(ty) => bounds.push(ty),
            (Head::Param(param), _) if self.defs.is_this(param) => {
                bounds.push(self.own_interface(self.defs[param].parent));
            }
            (Head::Associated(def), args) => {
                let item = Item { def, args };
                let mut declared = self.bases(def).to_vec();
                let own = self.own_item(def);
                let own = self.terms.intern(Head::Associated(def), own.args);
                for holder in [def, self.defs[def].parent] {
                    let relevant = self
                        .constraints(holder)
                        .into_iter()
                        .filter(|c| c.subject == own && c.relation == Relation::Conforms);
                    declared.extend(relevant.map(|constraint| constraint.bound));
                }
                bounds.extend(declared.into_iter().map(|bound| self.instantiate(bound, item)));
            }
            (Head::Lambda(_) | Head::Function(_), _) => bounds.push(self.callable_interface(ty)),
            _ if self.enum_scalar(ty).is_some() => bounds.push(self.library_type("__EnumType", &[])),
            _ => {}
        }
        bounds
    }

    fn own_interface(&mut self, interface: DefId) -> Ty<'a> {
        let args = self.own_item(interface).args;
        self.make(Head::Named(interface), &args[..args.len() - 1])
    }

    fn add_declared(&mut self, container: Item<'a>, wanted: DefId, found: &mut Vec<Conformance<'a>>) {
        let this = self.self_type(container.def);
        for &base in self.bases(container.def) {
            for declared in self.instances_of(wanted, base, this) {
                found.push(Conformance {
                    interface: self.instantiate(declared, container),
                    source: Some((container, declared)),
                });
            }
        }
    }

    /// The instances of `wanted` among `bound` and its bases, where `this` conforms to `bound`.
    fn instances_of(&mut self, wanted: DefId, bound: Ty<'a>, this: Ty<'a>) -> Vec<Ty<'a>> {
        if !self.derives_from(bound, wanted) {
            return Vec::new();
        }
        let mut all = Vec::new();
        self.collect_interfaces(bound, this, &mut all);
        all.retain(|interface| interface.is_named(wanted));
        all
    }

    /// Adds each interface that `this` has by having `bound` as a base.
    pub(super) fn collect_interfaces(&mut self, bound: Ty<'a>, this: Ty<'a>, all: &mut Vec<Ty<'a>>) {
        match bound.parts() {
            _ if all.contains(&bound) => {}
            _ if all.len() > super::limits::MAX_BASES => self.give_up(
                self.present_span(),
                format!("a type has more bases than the limit of {}", super::limits::MAX_BASES),
            ),
            (Head::Both, both) => both.iter().for_each(|&part| self.collect_interfaces(part, this, all)),
            (Head::Named(def), args) => {
                let mut item = Item { def, args };
                if self.defs[def].is_interface() {
                    all.push(bound);
                    item = self.with_this(item, this);
                }
                // A generic parameter is no base, and its argument could be the type itself.
                for &base in
                    self.bases(def).iter().filter(|base| matches!(base.head, Head::Named(_) | Head::Both))
                {
                    let base = self.instantiate(base, item);
                    self.collect_interfaces(base, this, all);
                }
            }
            _ => {}
        }
    }

    /// An interface with the arguments that its members take.
    pub(super) fn with_this(&self, interface: Item<'a>, this: Ty<'a>) -> Item<'a> {
        Item { def: interface.def, args: self.list(&[interface.args, &[this]].concat()) }
    }

    /// The extension with the arguments that make it one of `ty`, if there are any.
    pub(super) fn apply_extension(&mut self, extension: DefId, ty: Ty<'a>) -> Option<Item<'a>> {
        if self.is_resolving(extension) {
            self.cut_short += 1;
            return None;
        }
        let target = self.type_of(extension);
        if target.has_error || !target.is_generic && target != ty {
            return None;
        }
        let outer = self.own_item(self.defs[extension].parent).args;
        let mut inference = Inference::new(self, extension, outer, None);
        self.unify(&mut inference, target, ty, false);
        let item = self.complete(inference).ok()?;
        (self.instantiate(target, item) == ty && self.unmet_constraint(item).is_none()).then_some(item)
    }

    /// The `This` of a member of an interface.
    pub fn requirement_this(&self, requirement: Item<'a>) -> Option<Ty<'a>> {
        let interface = self.defs.owner(requirement.def).filter(|&owner| self.defs[owner].is_interface())?;
        requirement.args.get(self.defs[interface].generics.len() - 1).copied()
    }

    /// How the `This` of a requirement conforms to the requirement's interface.
    pub(super) fn conformance_of(&mut self, requirement: Item<'a>) -> Option<Conformance<'a>> {
        let interface = self.defs.owner(requirement.def)?;
        let (&this, args) = requirement.args[..self.defs[interface].generics.len()].split_last()?;
        let found =
            self.conformances(this, interface).iter().copied().find(|found| found.interface.args == args);
        found.or_else(|| {
            let interface = self.make(Head::Named(interface), args);
            self.serves_as(this, interface).then_some(Conformance { interface, source: None })
        })
    }

    /// The type or constant that a known type has for an associated one.
    pub(super) fn resolve_associated(&mut self, requirement: Item<'a>) -> Option<Ty<'a>> {
        let this = self.requirement_this(requirement)?;
        if self.is_differential(requirement.def) && self.is_own_differential(requirement.def, this) {
            return Some(this);
        }
        if self.is_abstract(this)
            && self.conformance_of(requirement).is_none_or(|found| found.source.is_none())
        {
            return None;
        }
        // If it is missing, the check of the conformance says so.
        let Some(found) = self.associated_member(requirement) else { return Some(Ty::ERROR) };
        match self.defs[found.def].kind() {
            DeclKind::Variable(_) | DeclKind::EnumCase(_) => {
                Some(self.constant_value(found).unwrap_or(Ty::ERROR))
            }
            DeclKind::ValueParam { .. } | DeclKind::TypeParam { .. } => Some(found.args[0]),
            _ => Some(self.type_of_item(found)),
        }
    }

    /// The member that a known type has for an associated type or a static variable of an interface.
    pub fn associated_member(&mut self, requirement: Item<'a>) -> Option<Item<'a>> {
        let this = self.requirement_this(requirement)?;
        let name = self.defs[requirement.def].name();
        let wants_type = matches!(self.defs[requirement.def].kind(), DeclKind::AssociatedType(_));
        let source = self
            .conformance_of(requirement)
            .and_then(|conformance| conformance.source)
            .map(|(source, _)| source);
        let mut members = self.own_members(this, name);
        members.retain(|member| match self.defs[member.item.def].kind() {
            DeclKind::Struct(_) | DeclKind::Enum(_) | DeclKind::Alias(_) => wants_type,
            DeclKind::Variable(_) | DeclKind::EnumCase(_) => {
                !wants_type && !self.defs.is_field(member.item.def)
            }
            _ => false,
        });
        // A derived struct has more fields than the differential of its base.
        let is_differential = self.is_differential(requirement.def);
        members.retain(|member| !is_differential || member.distance < super::members::BASE_DISTANCE);
        let is_elsewhere = |def: DefId| source.is_none_or(|source| source.def != self.defs[def].parent);
        if let Some(member) =
            members.iter().min_by_key(|member| (is_elsewhere(member.item.def), member.distance))
        {
            let own = &requirement.args[self.defs[requirement.def].inherited..];
            return Some(Item { def: member.item.def, args: self.list(&[member.item.args, own].concat()) });
        }
        let source = source?;
        if is_differential && self.defs.parent(requirement.def).name() == "IDifferentiable" {
            return self.declare_differential(source.def).map(|def| Item { def, args: source.args });
        }
        // A generic parameter of the same name serves too.
        let position =
            self.defs[source.def].generics.iter().position(|&param| self.defs[param].name() == name)?;
        Some(Item { def: self.defs[source.def].generics[position], args: &source.args[position..=position] })
    }
}
