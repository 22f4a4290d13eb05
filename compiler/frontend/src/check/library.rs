//! The declarations of the library that the compiler itself knows by name.

use slang_diagnostics::Span;
use slang_syntax::ast::Name;

use super::Checker;
use super::lookup::{Candidate, Overloads};
use crate::defs::{DefId, DefList, Defs};
use crate::library::Key;
use crate::tree::Expr;
use crate::ty::{Head, Item, Ty};

impl<'a> Checker<'a> {
    pub(super) fn declare_from_library(&mut self, key: Key, name: &str) -> DefList {
        self.defs.declare_from_library(&mut self.syntax, key, name)
    }

    fn library_defs(&mut self, name: &'a str) -> impl Iterator<Item = DefId> {
        self.declare_from_library(Key::Global, name);
        self.defs.named(Defs::root(), name).iter().copied().filter(|&def| self.defs.is_library(def))
    }

    /// A type, or a function that has no overloads.
    pub fn library_def(&mut self, name: &'a str) -> DefId {
        self.library_defs(name).next().expect("the library declares it")
    }

    /// A generic or plain type of the library.
    pub fn library_type(&mut self, name: &'a str, args: &[Ty<'a>]) -> Ty<'a> {
        let def = self.library_def(name);
        self.make(Head::Named(def), args)
    }

    /// The arguments of `ty`, if it is the library's type `name`.
    pub fn as_library_type(&self, ty: Ty<'a>, name: &str) -> Option<&'a [Ty<'a>]> {
        ty.as_named()
            .filter(|item| self.defs.is_library(item.def) && self.defs[item.def].name() == name)
            .map(|item| item.args)
    }

    /// Calls the library's function `name`, whatever the user has declared.
    pub(super) fn call_library(&mut self, name: &'a str, args: &[Expr<'a>], span: Span) -> Expr<'a> {
        let candidates: Vec<_> = self
            .library_defs(name)
            .map(|def| Candidate { item: Item { def, args: &[] }, receiver: None, distance: 0 })
            .collect();
        self.call_overloads(
            Overloads { name: Name { text: name, span }, candidates: self.list(&candidates), generics: None },
            args,
            span,
        )
    }
}
