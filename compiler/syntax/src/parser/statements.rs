//! Statements.

use super::Parser;
use super::speculation::Reading;
use crate::ast::{Attribute, DeclKind, Modifiers, Stmt, StmtKind};
use crate::token::Kind;

/// Finding a name goes through all of them.
const MAX_VARIABLES: usize = 20_000;

impl<'a> Parser<'a, '_> {
    pub(super) fn boxed_statement(&mut self) -> &'a Stmt<'a> {
        self.arena.alloc(self.statement())
    }

    fn statement(&mut self) -> Stmt<'a> {
        self.nested(|parser| {
            let attributes = parser.attributes();
            let start = parser.peek().span;
            let kind = parser.statement_kind(attributes);
            Stmt { kind, attributes, span: parser.span_from(start) }
        })
    }

    fn statement_kind(&mut self, attributes: &'a [Attribute<'a>]) -> StmtKind<'a> {
        let keyword = self.text_at(0);
        let parse: fn(&mut Self) -> StmtKind<'a> = match keyword {
            "{" => return StmtKind::Block(self.block()),
            ";" => |_| StmtKind::Block(&[]),
            "if" => Self::if_statement,
            "for" => Self::for_statement,
            "while" => |parser| {
                let condition = Some(parser.parenthesized());
                StmtKind::For { start: None, condition, step: None, body: parser.boxed_statement() }
            },
            "$for" => |parser| {
                parser.expect("(");
                let counter = parser.name();
                ["in", "Range", "("].into_iter().for_each(|word| parser.expect(word));
                let bounds = parser.separated(")", Self::assignment);
                parser.expect(")");
                StmtKind::Unrolled { counter, bounds, body: parser.boxed_statement() }
            },
            "do" => Self::do_statement,
            "switch" => |parser| StmtKind::Switch { selector: parser.parenthesized(), body: parser.block() },
            "__target_switch" => |parser| StmtKind::TargetSwitch(parser.block()),
            "case" => |parser| {
                let value = parser.boxed_expression();
                parser.ended_by(":", StmtKind::Case(Some(value)))
            },
            "default" => |parser| parser.ended_by(":", StmtKind::Case(None)),
            "break" => |parser| {
                let label = (parser.at_name() && !parser.peek().starts_line).then(|| parser.name());
                parser.ended_by(";", StmtKind::Break(label))
            },
            "continue" => |parser| parser.ended_by(";", StmtKind::Continue),
            "return" => |parser| {
                let value = (!parser.at(";")).then(|| parser.boxed_expression());
                parser.ended_by(";", StmtKind::Return(value))
            },
            "defer" => |parser| StmtKind::Defer(parser.boxed_statement()),
            "throw" => |parser| {
                let error = parser.boxed_expression();
                parser.ended_by(";", StmtKind::Throw(error))
            },
            "discard" => |parser| parser.ended_by(";", StmtKind::Discard),
            "__intrinsic_asm" => |parser| {
                parser.expression();
                parser.ended_by(";", StmtKind::Unsupported("`__intrinsic_asm`"))
            },
            _ if self.at_name() && self.text_at(1) == ":" => {
                let label = self.name();
                self.advance();
                return StmtKind::Labelled(label, self.boxed_statement());
            }
            _ => return self.simple_statement(attributes),
        };
        self.advance();
        parse(self)
    }

    fn ended_by(&mut self, end: &str, kind: StmtKind<'a>) -> StmtKind<'a> {
        self.expect(end);
        kind
    }

    /// A declaration or an expression, with its `;`.
    fn simple_statement(&mut self, attributes: &'a [Attribute<'a>]) -> StmtKind<'a> {
        if !self.at_declaration() {
            let expr = self.boxed_expression();
            return self.ended_by(";", StmtKind::Expr(expr));
        }
        let mut decls = Vec::new();
        self.declaration(attributes, &mut decls);
        let variables = decls.iter().filter(|decl| matches!(decl.kind, DeclKind::Variable(_)));
        self.variables.extend(variables.map(|decl| decl.name.text));
        if self.variables.len() > MAX_VARIABLES {
            self.give_up(format!("more variables are in scope here than the limit of {MAX_VARIABLES}"));
        }
        StmtKind::Decls(self.list(&decls))
    }

    fn at_declaration(&mut self) -> bool {
        let word = self.text_at(0);
        if !self.at_name() && word != "::" {
            return false;
        }
        if word == "no_diff" && self.names_follow() && self.peek_at(2).kind == Kind::Name {
            return true;
        }
        if self.names_follow() {
            return !matches!(word, "try" | "expand" | "each" | "no_diff")
                && !matches!(self.text_at(1), "is" | "as");
        }
        if matches!(word, "struct" | "enum" | "__generic" | "__ignored_block" | "__transparent_block")
            || Modifiers::from_word(word).is_some() && self.text_at(1) == "::"
        {
            return true;
        }
        if !matches!(self.text_at(1), "." | "::" | "<" | "[" | "*") && word != "::" {
            return false;
        }
        self.looks_like(Reading::Declaration, |parser| {
            parser.single_type();
            let declarator_follows = matches!(parser.text_at(1), "=" | ";" | "," | "[" | ":");
            let is_product =
                parser.tokens[parser.at.saturating_sub(1)].text == "*" && parser.variables.contains(&word);
            parser.peek().kind == Kind::Name && declarator_follows && !is_product
        })
    }

    fn block(&mut self) -> &'a [Stmt<'a>] {
        self.expect("{");
        let (outer_variables, outer_angles) = (self.variables.len(), std::mem::take(&mut self.in_angles));
        let mut statements = Vec::new();
        while !self.at("}") && !self.at_end() {
            let start = self.at;
            let statement = self.statement();
            // The names of a broken declaration are kept, so that their uses give no errors.
            let keep = !self.drops_broken() || matches!(statement.kind, StmtKind::Decls(_));
            statements.push(if keep { statement } else { Stmt { kind: StmtKind::Error, ..statement } });
            self.recover(start);
        }
        self.variables.truncate(outer_variables);
        self.in_angles = outer_angles;
        self.expect("}");
        self.list(&statements)
    }

    fn parenthesized(&mut self) -> &'a crate::ast::Expr<'a> {
        self.expect("(");
        let expr = self.boxed_expression();
        self.expect(")");
        expr
    }

    fn if_statement(&mut self) -> StmtKind<'a> {
        self.expect("(");
        let binding = (self.at("let") && self.names_follow()).then(|| {
            self.advance();
            let name = self.name();
            self.expect("=");
            name
        });
        let condition = self.boxed_expression();
        self.expect(")");
        let accept = self.boxed_statement();
        let reject = self.eat("else").then(|| self.boxed_statement());
        match binding {
            Some(name) => StmtKind::IfLet { name, value: condition, accept, reject },
            None => StmtKind::If { condition, accept, reject },
        }
    }

    fn for_statement(&mut self) -> StmtKind<'a> {
        let outer = self.variables.len();
        self.expect("(");
        let start = (!self.eat(";")).then(|| {
            let first = self.peek().span;
            let kind = self.simple_statement(&[]);
            &*self.arena.alloc(Stmt { kind, attributes: &[], span: self.span_from(first) })
        });
        let condition = (!self.at(";")).then(|| self.boxed_expression());
        self.expect(";");
        let step = (!self.at(")")).then(|| self.boxed_expression());
        self.expect(")");
        let body = self.boxed_statement();
        self.variables.truncate(outer);
        StmtKind::For { start, condition, step, body }
    }

    fn do_statement(&mut self) -> StmtKind<'a> {
        let mut body = self.boxed_statement();
        if !self.at("catch") {
            self.expect("while");
            let condition = self.parenthesized();
            return self.ended_by(";", StmtKind::DoWhile { body, condition });
        }
        while self.eat("catch") {
            self.deepen();
            let error = if self.at("(") { self.parameters().first() } else { None };
            let kind = StmtKind::Catch { body, error, handler: self.boxed_statement() };
            body = self.arena.alloc(Stmt { kind, attributes: &[], span: self.span_from(body.span) });
        }
        body.kind
    }
}
