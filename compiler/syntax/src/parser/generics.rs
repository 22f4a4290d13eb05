//! Generic parameters and their constraints.

use super::Parser;
use crate::ast::{Constraint, Decl, DeclKind, Expr, ExprKind, Relation};

#[derive(Default)]
pub(super) struct Generics<'a> {
    pub params: Vec<Decl<'a>>,
    pub constraints: Vec<Constraint<'a>>,
}

impl<'a> Parser<'a, '_> {
    /// Reads `<...>` if it stands here.
    pub(super) fn generic_parameters(&mut self, generics: &mut Generics<'a>) {
        if self.eat("<") {
            let params = self.separated(">", |parser| parser.generic_parameter(&mut generics.constraints));
            generics.params.extend(params);
        }
    }

    fn generic_parameter(&mut self, constraints: &mut Vec<Constraint<'a>>) -> Decl<'a> {
        let is_value = self.eat("let");
        let variadic = self.names_follow() && self.eat("each");
        self.eat("typename");
        let (name, ty) = if is_value {
            (self.name(), self.eat(":").then(|| self.boxed_type()))
        } else if matches!(self.text_at(1), ":" | "," | ">" | "=") {
            (self.name(), None)
        } else {
            let ty = self.boxed_type();
            (self.name(), Some(ty))
        };
        if is_value || ty.is_some() {
            let default = self.eat("=").then(|| &*self.arena.alloc(self.conditional()));
            return Decl::new(name, DeclKind::ValueParam { ty, default, variadic });
        }
        self.type_params.push(name.text);
        if self.eat(":") {
            let subject = Expr { kind: ExprKind::Name(name.text), span: name.span };
            constraints.push(Constraint {
                subject,
                relation: Relation::Conforms,
                optional: false,
                bound: self.type_expression(),
            });
        }
        Decl::new(name, DeclKind::TypeParam { default: self.eat("=").then(|| self.boxed_type()), variadic })
    }

    pub(super) fn where_clauses(&mut self, generics: &mut Generics<'a>) {
        while self.eat("where") {
            let optional = self.names_follow() && self.eat("optional");
            let is_count = matches!(self.text_at(0), "countof" | "nonempty") && self.text_at(1) == "(";
            let subject = if is_count { self.conditional() } else { self.single_type() };
            let mut add = |relation, bound| {
                generics.constraints.push(Constraint { subject, relation, bound, optional })
            };
            if is_count {
                add(Relation::Holds, subject);
            } else if self.eat("==") {
                add(Relation::Equals, self.type_expression());
            } else if self.eat("(") {
                add(Relation::Converts, self.type_expression());
                self.expect(")");
                self.eat("implicit");
            } else {
                self.bases().iter().for_each(|&bound| add(Relation::Conforms, bound));
            }
        }
    }

    /// Reads `: A, B` if it stands here.
    pub(super) fn bases(&mut self) -> &'a [Expr<'a>] {
        let mut bases = Vec::new();
        while self.eat(if bases.is_empty() { ":" } else { "," }) {
            bases.push(self.type_expression());
        }
        self.list(&bases)
    }
}
