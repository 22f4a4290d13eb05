//! What a name may be, as far as the grammar depends on it: in `a<b>(c)`, `(a)-b` and `expand(a)`.

use rustc_hash::FxHashSet;

use super::Parser;
use crate::ast::{Decl, DeclKind};

/// The names of types and generics that no parsed file needs to declare.
#[derive(Clone, Copy)]
pub struct Builtins {
    /// Whether a type has the name.
    pub is_type: fn(&str) -> bool,
    /// Whether a generic type or function has the name.
    pub is_generic: fn(&str) -> bool,
}

impl Default for Builtins {
    fn default() -> Self {
        Self { is_type: |_| false, is_generic: |_| false }
    }
}

/// The names declared so far, in any scope of any file.
#[derive(Default)]
pub(crate) struct KnownNames<'a> {
    pub generics: FxHashSet<&'a str>,
    pub types: FxHashSet<&'a str>,
    /// Of globals, fields and properties, and of the functions that hide a keyword.
    values: FxHashSet<&'a str>,
    pub builtins: Builtins,
}

impl<'a> Parser<'a, '_> {
    pub(super) fn learn_name(&mut self, decl: &Decl<'a>) {
        let (names, name) = (&mut self.shared.names, decl.name.text);
        if !decl.generics.is_empty() {
            names.generics.insert(name);
        }
        let kind = match decl.kind {
            DeclKind::Struct(_)
            | DeclKind::Interface(_)
            | DeclKind::Enum(_)
            | DeclKind::Alias(_)
            | DeclKind::AssociatedType(_) => &mut names.types,
            DeclKind::Variable(_) | DeclKind::Property(_) if !self.in_body => &mut names.values,
            DeclKind::Function(_) if matches!(name, "each" | "expand") => &mut names.values,
            _ => return,
        };
        kind.insert(name);
    }

    /// Whether `name` may be a value here.
    pub(super) fn is_value_name(&self, name: &str) -> bool {
        self.variables.contains(&name) || self.shared.names.values.contains(name)
    }

    /// Whether `name` is more likely a type here than a value.
    pub(super) fn is_type_name(&self, name: &str) -> bool {
        let names = &self.shared.names;
        !self.variables.contains(&name)
            && (self.type_params.contains(&name)
                || (names.types.contains(name) || (names.builtins.is_type)(name))
                    && !names.values.contains(name))
    }

    pub(super) fn is_generic_name(&self, name: &str) -> bool {
        self.shared.names.generics.contains(name) || (self.shared.names.builtins.is_generic)(name)
    }
}
