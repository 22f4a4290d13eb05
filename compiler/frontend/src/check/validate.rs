//! Asks every question about each of the user's definitions, so that unused code is checked too.

use rustc_hash::FxHashSet;
use slang_diagnostics::Code;
use slang_ir::Id;
use slang_syntax::ast::{DeclKind, Modifiers};

use super::limits::{MAX_CONTAINED, MAX_OVERLOADS, MAX_TYPE_DEPTH};
use super::{Checker, stage_named};
use crate::defs::DefId;
use crate::ty::Ty;

impl<'a> Checker<'a> {
    pub fn check_program(&mut self) {
        // Checking a body declares its local types, which are then checked in turn.
        let mut next = 0;
        while next < self.defs.len() && !self.has_given_up() {
            let def = DefId::from_index(next);
            if !self.defs.is_library(def) && self.derivative(def).is_none() {
                self.check_definition(def);
                self.check_obligations();
            }
            next += 1;
        }
    }

    /// Checks the library too, which a compilation never does beyond what it uses.
    pub fn check_library(&mut self) {
        self.defs.declare_whole_library(&mut self.syntax);
        let library: Vec<_> = self.defs.ids().filter(|&def| self.defs.is_library(def)).collect();
        library.into_iter().for_each(|def| self.check_definition(def));
    }

    pub(super) fn check_definition(&mut self, def: DefId) {
        self.constraints(def);
        self.check_unique(def);
        self.check_rules(def);
        self.check_attributes(def);
        self.check_exposure(def);
        match self.defs[def].kind() {
            DeclKind::Function(_) => self.check_function(def),
            DeclKind::Property(_) => drop(self.signature(def)),
            DeclKind::Variable(_) => self.check_variable(def),
            DeclKind::Alias(_) | DeclKind::ValueParam { .. } => drop(self.type_of(def)),
            DeclKind::Struct(_) | DeclKind::Enum(_) | DeclKind::Extension(..) => {
                self.check_bases(def);
                self.check_containment(def);
                if !self.defs[def].has(Modifiers::EXTERN) {
                    self.check_conformances(def);
                    if self.differentiates() {
                        self.within(def, |checker| checker.check_differential(def));
                    }
                }
            }
            DeclKind::Interface(_) | DeclKind::AssociatedType(_) => self.check_bases(def),
            DeclKind::EnumCase(_) => {
                let item = self.own_item(def);
                self.constant_value(item);
            }
            DeclKind::Using(_) => drop(self.within(def, |checker| checker.used_namespace(def))),
            DeclKind::Import | DeclKind::Include | DeclKind::Module => {
                self.invalid(def, "this must stand at the top level of a file")
            }
            DeclKind::Namespace(_)
            | DeclKind::ConstantBuffer(..)
            | DeclKind::TypeParam { .. }
            | DeclKind::Error => {}
        }
    }

    pub(super) fn invalid(&mut self, def: DefId, message: &str) {
        self.error(Code::InvalidDeclaration, self.defs[def].span(), message);
    }

    fn check_unique(&mut self, def: DefId) {
        let (own, parent) = (&self.defs[def], self.defs.parent(def));
        if parent.is_function()
            || matches!(own.kind(), DeclKind::Extension(..) | DeclKind::Using(_) | DeclKind::Error)
            || own.has(Modifiers::EXTERN)
        {
            return;
        }
        let namesakes = self.defs.named(own.parent, own.name());
        if namesakes.len() > MAX_OVERLOADS {
            let message = format!("`{}` has more definitions than the limit of {MAX_OVERLOADS}", own.name());
            return self.give_up(own.span(), message);
        }
        let Some(position) = namesakes.iter().position(|&other| other == def) else { return };
        let earlier_ones = namesakes[..position].to_vec();
        for other in earlier_ones {
            let (own, earlier) = (&self.defs[def], &self.defs[other]);
            let is_rival = own.module == earlier.module
                && !earlier.has(Modifiers::EXTERN)
                && !matches!(earlier.kind(), DeclKind::Error);
            let clashes = match (own.is_overloadable(), earlier.is_overloadable()) {
                (true, true) => {
                    is_rival && own.has_body() && earlier.has_body() && self.same_parameters(other, def)
                }
                _ => is_rival,
            };
            if clashes {
                return self.report_redefinition(self.defs[def].syntax.name, self.defs[other].span());
            }
        }
    }

    fn check_function(&mut self, def: DefId) {
        self.signature(def);
        if self.checks_every_stage || self.defs[def].stage().is_none_or(|stage| stage_named(stage).is_some())
        {
            self.body(def);
        }
        self.check_semantics(def);
        if self.differentiates() {
            self.check_replacements(def);
        }
        if self.defs[def].name() == "__init" && self.defs.owner(def).is_none() {
            self.invalid(def, "an `__init` must stand inside a type");
        }
    }

    fn check_variable(&mut self, def: DefId) {
        self.type_of(def);
        let has_value = self.body(def).is_some();
        let variable = &self.defs[def];
        if self.defs.is_field(def)
            && !variable.has(Modifiers::EXTERN)
            && !matches!(self.defs.parent(def).kind(), DeclKind::Struct(_))
        {
            self.invalid(def, "only a struct can have fields; use a `property`");
        } else if variable.has(Modifiers::GROUPSHARED) && has_value {
            self.invalid(def, "a `groupshared` variable cannot have an initial value");
        } else if self.is_constant_variable(def)
            && !has_value
            && !variable.has(Modifiers::EXTERN)
            && !self.defs.parent(def).is_interface()
        {
            self.invalid(def, "a constant needs a value");
        }
    }

    fn check_bases(&mut self, def: DefId) {
        let written = self.defs[def].container().map_or(&[][..], |container| container.bases);
        for (index, &base) in self.bases(def).iter().enumerate() {
            let is_allowed = match self.defs[def].kind() {
                DeclKind::Struct(_) => {
                    index == 0
                        && self.as_struct(base).is_some()
                        && !self.is_class(base)
                        && !self.defs[def].has(Modifiers::CLASS)
                }
                DeclKind::Enum(_) => {
                    index == 0
                        && (base.is_generic || base.as_scalar().is_some_and(|scalar| !scalar.is_float()))
                }
                _ => false,
            };
            if !is_allowed && !base.has_error && !self.is_interface(base) {
                let span = written.get(index).map_or(self.defs[def].span(), |base| base.span);
                self.error(
                    Code::InvalidDeclaration,
                    span,
                    format!("`{}` cannot be a base here", self.show(base)),
                );
            }
        }
    }

    /// One cycle gives one error: at its last struct, or at the first field with a buffer or a type that keeps growing.
    fn check_containment(&mut self, def: DefId) {
        let this = self.self_type(def);
        if self.as_struct(this).is_none_or(|item| item.def != def) || !self.contains_itself(this) {
            return;
        }
        if !this.is_generic && self.leads_to(this, this, true).is_none() && !self.has_errors() {
            let message = format!("structs nest deeper than the limit of {MAX_TYPE_DEPTH}, or without end");
            return self.give_up(self.defs[def].span(), message);
        }
        let is_by_value = self.leads_to(this, this, false) == Some(true);
        let Some(field) =
            self.fields(def).iter().find(|field| self.leads_to(field.ty, this, true) != Some(false))
        else {
            return;
        };
        let other = field.ty.find(&mut |part| {
            part.as_named().is_some_and(|item| item.def != def && !self.defs.is_library(item.def))
        });
        let is_reported_there = other.is_some_and(|other| {
            other.as_named().is_some_and(|item| (item.def > def) == is_by_value)
                && self.contains_itself(other)
        });
        if !is_reported_there {
            let span = self.defs[field.def.filter(|_| !is_by_value).unwrap_or(def)].span();
            self.error(Code::CyclicDefinition, span, format!("`{}` contains itself", self.defs[def].name()));
        }
    }

    /// Whether a struct holds itself, by value or in a buffer, so that it would have no end.
    pub(super) fn contains_itself(&mut self, ty: Ty<'a>) -> bool {
        self.leads_to(ty, ty, true) != Some(false)
    }

    /// Whether `ty` is among what `start` holds. `None` if that has no end.
    fn leads_to(&mut self, start: Ty<'a>, ty: Ty<'a>, through_buffers: bool) -> Option<bool> {
        let (mut level, mut seen) = (vec![start], FxHashSet::default());
        for _ in 0..MAX_TYPE_DEPTH {
            let mut inner = Vec::new();
            for outer in level {
                let is_buffer = through_buffers && self.buffer_access(outer).is_some();
                let parts = if is_buffer { vec![outer.args[0]] } else { self.held_types(outer) };
                inner.extend(parts.into_iter().filter(|&part| seen.insert(part)));
                if seen.len() > MAX_CONTAINED {
                    return None;
                }
            }
            if inner.is_empty() || inner.contains(&ty) {
                return Some(!inner.is_empty());
            }
            level = inner;
        }
        None
    }
}
