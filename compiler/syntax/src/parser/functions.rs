//! Functions, parameters, properties and subscripts.

use super::Parser;
use super::generics::Generics;
use crate::ast::{Body, Decl, DeclKind, Expr, Function, Name, Property, Variable};

impl<'a> Parser<'a, '_> {
    /// A name, or `operator` with its symbol.
    pub(super) fn declared_name(&mut self) -> Name<'a> {
        let name = self.name();
        if name.text != "operator" || self.at_name() {
            return name;
        }
        let (symbol, length) = match (self.text_at(0), self.text_at(1)) {
            ("(", ")") => ("()", 2),
            ("[", "]") => ("[]", 2),
            ("?", ":") => ("?:", 2),
            _ => self.operator(),
        };
        self.at += length;
        Name { text: self.arena.alloc_str(&format!("operator{symbol}")), span: self.span_from(name.span) }
    }

    /// What follows the name of a function.
    pub(super) fn function(
        &mut self,
        mut result: Option<&'a Expr<'a>>,
        generics: &mut Generics<'a>,
    ) -> DeclKind<'a> {
        self.generic_parameters(generics);
        let params = self.parameters();
        let mut throws = self.eat("throws").then(|| self.boxed_type());
        if self.eat("->") {
            result = Some(self.boxed_type());
        }
        throws = throws.or_else(|| self.eat("throws").then(|| self.boxed_type()));
        let mut annotations = Variable::default();
        self.annotations(&mut annotations);
        self.where_clauses(generics);
        let body = self.optional_body();
        DeclKind::Function(self.arena.alloc(Function {
            params,
            result,
            throws,
            semantic: annotations.semantic,
            body,
        }))
    }

    fn optional_body(&mut self) -> Option<Body<'a>> {
        if self.at("{") {
            return Some(Body(self.skip_balanced("{", "}")));
        }
        self.expect(";");
        None
    }

    /// From `(` to `)`.
    pub(super) fn parameters(&mut self) -> &'a [Decl<'a>] {
        self.expect("(");
        if self.at("void") && self.text_at(1) == ")" {
            self.advance();
        }
        self.separated(")", Self::parameter)
    }

    fn parameter(&mut self) -> Decl<'a> {
        let head = self.head(&[]);
        let mut variable = Variable::default();
        let name;
        if self.text_at(1) == ":" {
            name = self.name();
            self.advance();
            variable.ty = Some(self.boxed_type());
        } else {
            let ty = self.boxed_type();
            name = if self.at_name() { self.name() } else { Name { text: "", span: ty.span } };
            variable.ty = Some(self.array_suffixes(ty));
        }
        self.annotations(&mut variable);
        variable.value = self.eat("=").then(|| &*self.arena.alloc(self.assignment()));
        self.finish(&head, name, DeclKind::Variable(self.arena.alloc(variable)))
    }

    /// What follows `property`.
    pub(super) fn property(&mut self) -> (Name<'a>, DeclKind<'a>) {
        let (name, ty) = if self.text_at(1) == ":" {
            let name = self.name();
            self.advance();
            (name, self.boxed_type())
        } else {
            let ty = self.boxed_type();
            (self.name(), ty)
        };
        (name, self.accessors(&[], ty))
    }

    /// What follows `__subscript`.
    pub(super) fn subscript(&mut self, generics: &mut Generics<'a>) -> DeclKind<'a> {
        self.generic_parameters(generics);
        let params = self.parameters();
        self.expect("->");
        let ty = self.boxed_type();
        self.where_clauses(generics);
        self.accessors(params, ty)
    }

    fn accessors(&mut self, params: &'a [Decl<'a>], ty: &'a Expr<'a>) -> DeclKind<'a> {
        let mut accessors = Vec::new();
        if !self.eat(";") {
            self.expect("{");
            while !self.at("}") && !self.at_end() {
                let head = self.head(&[]);
                if !matches!(self.text_at(0), "get" | "set" | "ref") {
                    self.fail("`get`, `set` or `ref`");
                }
                let name = self.name();
                let params = if self.at("(") { self.parameters() } else { &[] };
                let function = Function { params, body: self.optional_body(), ..Function::default() };
                accessors.push(self.finish(&head, name, DeclKind::Function(self.arena.alloc(function))));
                self.eat(";");
            }
            self.expect("}");
        }
        if accessors.is_empty() {
            let getter = DeclKind::Function(self.arena.alloc(Function::default()));
            accessors.push(Decl::new(Name { text: "get", span: ty.span }, getter));
        }
        DeclKind::Property(self.arena.alloc(Property { params, ty, accessors: self.list(&accessors) }))
    }
}
