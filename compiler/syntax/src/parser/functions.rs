//! Functions, parameters, properties and subscripts.

use slang_diagnostics::Code;

use super::Parser;
use super::generics::Generics;
use crate::ast::{Body, Decl, DeclKind, Expr, ExprKind, Function, Modifiers, Name, Property, Variable};
use crate::token::{Kind, Token};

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
        decls: &mut Vec<Decl<'a>>,
    ) -> DeclKind<'a> {
        self.generic_parameters(generics);
        let params = self.parameters().iter().map(|param| self.with_generic_length(param, generics));
        let params: Vec<_> = params.collect();
        let params = self.list(&params);
        let mut throws = self.eat("throws").then(|| self.boxed_type());
        let mut is_constant = false;
        if self.eat("->") {
            is_constant = self.eat("no_diff");
            result = Some(self.result_type(decls));
        }
        throws = throws.or_else(|| self.eat("throws").then(|| self.boxed_type()));
        let mut annotations = Variable::default();
        self.annotations(&mut annotations);
        self.where_clauses(generics);
        let body = self.optional_body();
        DeclKind::Function(self.arena.alloc(Function {
            params,
            result,
            is_constant,
            throws,
            semantic: annotations.semantic,
            body,
        }))
    }

    fn optional_body(&mut self) -> Option<Body<'a>> {
        if self.at("{") {
            return Some(Body(self.unclosed_body().unwrap_or_else(|| self.skip_balanced("{", "}"))));
        }
        self.expect(";");
        if self.at("{") {
            self.report(
                Code::Syntax,
                self.previous_span(),
                "this `;` stands between a function and its body",
            );
            return Some(Body(self.skip_balanced("{", "}")));
        }
        None
    }

    /// For an editor, a body that lacks a `}` goes as far as its indentation, so that the rest of the file is read.
    fn unclosed_body(&mut self) -> Option<&'a [Token<'a>]> {
        let trail = self.shared.trail.as_ref().filter(|_| self.balanced_length("{", "}").is_none())?;
        let rest = &self.tokens[self.at..];
        let is_at_margin = |token: &Token<'_>| token.starts_line && trail.is_at_margin(token.text);
        let is_indented = !rest.get(1).is_some_and(is_at_margin);
        let is_last = |token: &Token<'_>| {
            token.kind == Kind::End || is_at_margin(token) && (is_indented || token.text == "}")
        };
        let end = 1 + rest[1..].iter().position(is_last)?;
        let body = &rest[..end + usize::from(rest[end].text == "}")];
        self.at += body.len();
        Some(body)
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
        let mut head = self.head(&[]);
        let mut variable = Variable::default();
        let name;
        if self.text_at(1) == ":" {
            name = self.name();
            self.advance();
            if self.eat("no_diff") {
                head.modifiers = head.modifiers | crate::ast::Modifiers::NO_DIFF;
            }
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

    /// It has the property's type, which need not be written.
    fn accessor_parameter(&mut self) -> Decl<'a> {
        if matches!(self.text_at(1), ")" | ",") {
            return Decl::new(self.name(), DeclKind::Variable(self.arena.alloc(Variable::default())));
        }
        self.parameter()
    }

    /// A parameter `T a[]` takes an array of any length, so its function is generic in that length.
    fn with_generic_length(&mut self, param: &Decl<'a>, generics: &mut Generics<'a>) -> Decl<'a> {
        let DeclKind::Variable(
            variable @ &Variable { ty: Some(&Expr { kind: ExprKind::Index(element, []), span }), .. },
        ) = param.kind
        else {
            return *param;
        };
        if param.modifiers.has(Modifiers::UNIFORM) {
            return *param;
        }
        let name = Name { text: self.arena.alloc_str(&format!("length of {}", param.name.text)), span };
        let int = self.arena.alloc(Expr { kind: ExprKind::GlobalName("int"), span });
        generics
            .params
            .push(Decl::new(name, DeclKind::ValueParam { ty: Some(int), default: None, variadic: false }));
        let length = self.list(&[Expr { kind: ExprKind::Name(name.text), span }]);
        let ty = Some(&*self.arena.alloc(Expr { kind: ExprKind::Index(element, length), span }));
        Decl { kind: DeclKind::Variable(self.arena.alloc(Variable { ty, ..*variable })), ..*param }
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
        if !self.at("->") {
            self.report(
                Code::Syntax,
                self.previous_span(),
                "a subscript needs `->` and the type of its elements",
            );
        }
        let missing = self.arena.alloc(self.node(self.previous_span(), ExprKind::Error));
        let ty = if self.eat("->") { self.boxed_type() } else { missing };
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
                let params = if self.eat("(") { self.separated(")", Self::accessor_parameter) } else { &[] };
                let function = Function { params, body: self.optional_body(), ..Function::default() };
                accessors.push(self.finish(&head, name, DeclKind::Function(self.arena.alloc(function))));
                self.eat(";");
            }
            self.expect("}");
        }
        // A `ref` names a place, which serves to get and to set.
        if let Some(&reference) = accessors.iter().find(|accessor| accessor.name.text == "ref") {
            accessors.retain(|accessor| accessor.name.text != "ref");
            for text in ["get", "set"] {
                if accessors.iter().all(|accessor| accessor.name.text != text) {
                    let modifiers = reference.modifiers | Modifiers::REFERENCE;
                    accessors.push(Decl { name: Name { text, ..reference.name }, modifiers, ..reference });
                }
            }
        }
        if accessors.is_empty() {
            let getter = DeclKind::Function(self.arena.alloc(Function::default()));
            accessors.push(Decl::new(Name { text: "get", span: ty.span }, getter));
        }
        DeclKind::Property(self.arena.alloc(Property { params, ty, accessors: self.list(&accessors) }))
    }
}
