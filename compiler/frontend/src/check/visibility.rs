//! `public`, `internal` and `private`.

use slang_diagnostics::{Code, Diagnostic};
use slang_syntax::ast::{DeclKind, Modifiers, Name};

use super::Checker;
use crate::defs::DefId;
use crate::ty::Ty;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Visibility {
    Private,
    Internal,
    Public,
}

impl<'a> Checker<'a> {
    pub(super) fn visibility(&self, def: DefId) -> Visibility {
        let (own, parent) = (&self.defs[def], self.defs.parent(def));
        let follows_parent = matches!(
            own.kind(),
            DeclKind::EnumCase(_) | DeclKind::TypeParam { .. } | DeclKind::ValueParam { .. }
        ) || matches!(parent.kind(), DeclKind::Interface(_) | DeclKind::Property(_))
            || own.syntax.version >= 2026 && parent.container().is_some();
        match () {
            _ if own.has(Modifiers::PUBLIC | Modifiers::EXPORT)
                || matches!(own.kind(), DeclKind::Namespace(_)) =>
            {
                Visibility::Public
            }
            _ if own.has(Modifiers::PRIVATE) => Visibility::Private,
            _ if own.has(Modifiers::INTERNAL) => Visibility::Internal,
            _ if follows_parent => self.visibility(own.parent).max(Visibility::Internal),
            _ if self.defs.modules[own.module].controls_access => Visibility::Internal,
            _ => Visibility::Public,
        }
    }

    /// Whether the present code may use `def`.
    pub(super) fn is_accessible(&mut self, def: DefId) -> bool {
        match (self.visibility(def), self.defs.owner(def)) {
            (Visibility::Public, _) => true,
            (Visibility::Private, Some(owner)) => {
                let head = self.self_type(owner).head;
                let containers: Vec<_> = self
                    .defs
                    .ancestors(self.scope.def)
                    .filter(|&def| self.defs[def].container().is_some())
                    .collect();
                containers.into_iter().any(|container| self.self_type(container).head == head)
            }
            _ => self.defs[def].module == self.scope.module,
        }
    }

    pub(super) fn inaccessible_error(&self, def: DefId, name: Name<'a>) -> Diagnostic {
        let owner = if self.visibility(def) == Visibility::Private { "type" } else { "module" };
        Diagnostic::error(
            Code::NotVisible,
            format!("`{}` can be used only inside its own {owner}", name.text),
        )
        .at(name.span)
        .secondary(self.defs[def].span(), "it is not declared `public`")
    }

    fn field_visibilities(&self, owner: DefId) -> impl Iterator<Item = Visibility> {
        self.defs[owner]
            .members
            .iter()
            .filter(|&&member| self.defs.is_field(member))
            .map(|&field| self.visibility(field))
    }

    pub(super) fn widest_field(&self, owner: DefId) -> Visibility {
        self.field_visibilities(owner).max().unwrap_or(Visibility::Public)
    }

    /// Such a struct takes a value for each of its widest fields, and no C-style list.
    pub(super) fn has_mixed_visibility(&self, ty: Ty<'a>) -> bool {
        self.as_struct(ty).is_some_and(|item| {
            let widest = self.widest_field(item.def).min(self.visibility(item.def));
            self.field_visibilities(item.def).any(|field| field < widest)
        })
    }

    /// What is marked `public` must not show a type that is not.
    pub(super) fn check_exposure(&mut self, def: DefId) {
        let declared = &self.defs[def];
        if declared.has(Modifiers::PRIVATE) && self.defs.owner(def).is_none() {
            return self.invalid(def, "only a member of a type can be `private`");
        }
        let is_public = |def| {
            self.visibility(def) == Visibility::Public
                || matches!(self.defs[def].kind(), DeclKind::Extension(..))
        };
        if !declared.has(Modifiers::PUBLIC) || !self.defs.ancestors(def).all(is_public) {
            return;
        }
        let shown = match declared.kind() {
            DeclKind::Variable(_) | DeclKind::Alias(_) => vec![self.type_of(def)],
            DeclKind::Function(_) | DeclKind::Property(_) => {
                let signature = self.signature(def);
                signature.params.iter().map(|param| param.ty).chain([signature.result]).collect()
            }
            _ => Vec::new(),
        };
        let is_hidden =
            |part: Ty<'a>| part.as_named().is_some_and(|item| self.visibility(item.def) < Visibility::Public);
        if let Some(hidden) = shown.into_iter().find_map(|ty| ty.find(&mut |part| is_hidden(part))) {
            let message = format!(
                "`{}` is public, but shows `{}`, which is not",
                self.defs[def].name(),
                self.show(hidden)
            );
            self.error(Code::NotVisible, self.defs[def].span(), message);
        }
    }
}
