//! Types, where the grammar asks for one, and generic arguments.

use super::Parser;
use super::speculation::Reading;
use crate::ast::{Expr, ExprKind, Modifiers};

impl<'a> Parser<'a, '_> {
    pub(super) fn boxed_type(&mut self) -> &'a Expr<'a> {
        self.arena.alloc(self.type_expression())
    }

    /// A type, or a conjunction of interfaces.
    pub(super) fn type_expression(&mut self) -> Expr<'a> {
        self.nested(|parser| {
            let ty = parser.single_type();
            if !parser.eat("&") {
                return ty;
            }
            let right = parser.boxed_type();
            parser.node(ty.span, ExprKind::Binary("&", parser.arena.alloc(ty), right))
        })
    }

    pub(super) fn single_type(&mut self) -> Expr<'a> {
        while matches!(
            self.text_at(0),
            "const" | "no_diff" | "unorm" | "snorm" | "dyn" | "some" | "row_major" | "column_major"
        ) && self.names_follow()
        {
            self.advance();
        }
        let start = self.peek().span;
        let kind = match self.text_at(0) {
            "::" => {
                self.advance();
                ExprKind::GlobalName(self.name().text)
            }
            "each" | "expand" if self.names_follow() => {
                ExprKind::Prefix(self.advance().text, self.boxed_type())
            }
            "functype" => {
                self.advance();
                self.expect("(");
                let params = self.separated(")", Self::type_expression);
                self.expect("->");
                ExprKind::FunctionType(params, self.boxed_type())
            }
            "__first" | "__last" | "__trimFirst" | "__trimLast" | "__packBranch" => {
                let query = self.advance().text;
                self.expect("(");
                ExprKind::Call(
                    self.arena.alloc(self.node(start, ExprKind::Name(query))),
                    self.separated(")", Self::assignment),
                )
            }
            "unsigned" | "signed" => ExprKind::Name(self.c_integer_type()),
            _ if self.at_name() => ExprKind::Name(self.advance().text),
            _ => {
                self.fail("a type");
                ExprKind::Error
            }
        };
        let mut ty = self.node(start, kind);
        let depth = self.depth;
        loop {
            let kind = match self.text_at(0) {
                "." | "::" => {
                    self.advance();
                    ExprKind::Member(self.arena.alloc(ty), self.name())
                }
                "<" => ExprKind::Specialize(self.arena.alloc(ty), self.generic_arguments()),
                "[" => {
                    self.advance();
                    ExprKind::Index(self.arena.alloc(ty), self.separated("]", Self::assignment))
                }
                "*" => {
                    self.advance();
                    ExprKind::Pointer(self.arena.alloc(ty))
                }
                _ => break,
            };
            ty = self.node(start, kind);
            self.deepen();
        }
        self.depth = depth;
        ty
    }

    fn c_integer_type(&mut self) -> &'static str {
        let signed = self.advance().text == "signed";
        self.eat("int");
        if signed { "int" } else { "uint" }
    }

    /// Whether the word here is followed by another, so that it can be a keyword.
    pub(super) fn names_follow(&self) -> bool {
        self.peek_at(1).kind == crate::token::Kind::Name
            || self.text_at(1) == "::" && self.peek_at(1).follows_space
    }

    /// Wraps `element` in the array suffixes of a declarator. The first suffix is the outermost.
    pub(super) fn array_suffixes(&mut self, element: &'a Expr<'a>) -> &'a Expr<'a> {
        if !self.eat("[") {
            return element;
        }
        let length = self.separated("]", Self::assignment);
        let inner = self.nested(|parser| parser.array_suffixes(element));
        self.arena.alloc(self.node(element.span, ExprKind::Index(inner, length)))
    }

    /// From `<` to `>`.
    pub(super) fn generic_arguments(&mut self) -> &'a [Expr<'a>] {
        self.expect("<");
        self.separated(">", |parser| {
            let is_keyword = Modifiers::from_word(parser.text_at(0)).is_some() && parser.names_follow();
            let is_pointer = parser.text_at(1) == "*" && matches!(parser.text_at(2), ">" | "," | "*");
            if is_keyword || is_pointer || matches!(parser.text_at(0), "unsigned" | "functype") {
                parser.type_expression()
            } else {
                parser.conditional()
            }
        })
    }

    /// Reads `<...>` after `base` as generic arguments, unless it is a comparison.
    pub(super) fn try_generic_arguments(&mut self, base: &Expr<'a>) -> Option<&'a [Expr<'a>]> {
        let name = match base.kind {
            ExprKind::Name(name) if !self.variables.contains(&name) => name,
            ExprKind::GlobalName(name) => name,
            ExprKind::Member(_, name) => name.text,
            _ => return None,
        };
        let known = self.is_generic_name(name);
        let in_angles = self.in_angles;
        self.attempt(Reading::GenericArguments { in_angles }, |parser| {
            let args = parser.generic_arguments();
            let next = parser.text_at(0);
            // No comparison ends in these, whatever the name is.
            if matches!(next, "." | ")" | "]" | "," | ";" | ":" | "?" | "==" | "!=" | "}" | "::")
                && (known || !in_angles)
            {
                return Some(args);
            }
            let is_logical = |arg: &Expr<'_>| matches!(arg.kind, ExprKind::Binary("&&" | "||", ..));
            let is_builtin_type = |arg: &Expr<'_>| matches!(arg.kind, ExprKind::Name(name) if (parser.shared.names.builtins.is_type)(name) && parser.is_type_name(name));
// A field or global may have the name of a generic: `p.scale < a || b > (c)`.
let plausible = if args.iter().any(is_logical) { known && !parser.is_value_name(name) } else { known || !parser.in_body || args.iter().any(is_builtin_type) };
(plausible
                && (matches!(next, "(" | "[" | "&" | "&&" | "||") || in_angles && matches!(next, ">" | "*")))
            .then_some(args)
        })
    }
}
