//! Expressions, by precedence climbing.

use slang_diagnostics::Code;

use super::Parser;
use super::speculation::Reading;
use crate::ast::{Expr, ExprKind, Literal, Stmt, StmtKind};
use crate::literal;
use crate::token::Kind;

fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "||" => 1,
        "&&" => 2,
        "|" => 3,
        "^" => 4,
        "&" => 5,
        "==" | "!=" => 6,
        "<" | ">" | "<=" | ">=" | "is" | "as" => 7,
        "<<" | ">>" => 8,
        "+" | "-" => 9,
        "*" | "/" | "%" => 10,
        _ => return None,
    })
}

impl<'a> Parser<'a, '_> {
    pub(super) fn boxed_expression(&mut self) -> &'a Expr<'a> {
        self.arena.alloc(self.expression())
    }

    pub(super) fn expression(&mut self) -> Expr<'a> {
        let depth = self.depth;
        let mut left = self.assignment();
        while self.eat(",") {
            self.deepen();
            let right = self.assignment();
            left = self.join(",", left, right);
        }
        self.depth = depth;
        left
    }

    pub(super) fn assignment(&mut self) -> Expr<'a> {
        let left = self.conditional();
        let (operator, length) = self.operator();
        if !matches!(operator, "=" | "+=" | "-=" | "*=" | "/=" | "%=" | "&=" | "|=" | "^=" | "<<=" | ">>=") {
            return left;
        }
        self.at += length;
        let right = self.nested(Self::assignment);
        self.join(operator, left, right)
    }

    pub(super) fn conditional(&mut self) -> Expr<'a> {
        let condition = self.binary(1);
        if !self.eat("?") {
            return condition;
        }
        let accept = self.nested(Self::expression);
        self.expect(":");
        let reject = self.nested(if self.in_angles { Self::conditional } else { Self::assignment });
        self.node(condition.span, ExprKind::Conditional(self.arena.alloc([condition, accept, reject])))
    }

    /// The operator that starts here, and how many tokens it has.
    pub(super) fn operator(&self) -> (&'a str, usize) {
        let joined = |ahead: usize| if self.peek_at(ahead).follows_space { "" } else { self.text_at(ahead) };
        match self.text_at(0) {
            ">" if self.in_angles => ("", 0),
            ">" => match (joined(1), joined(2)) {
                (">", "=") => (">>=", 3),
                (">", _) => (">>", 2),
                ("=", _) => (">=", 2),
                _ => (">", 1),
            },
            other => (other, 1),
        }
    }

    fn binary(&mut self, least: u8) -> Expr<'a> {
        let depth = self.depth;
        let mut left = self.unary();
        loop {
            let (operator, length) = self.operator();
            let Some(level) = precedence(operator).filter(|&level| level >= least) else { break };
            self.at += length;
            self.deepen();
            let right =
                if matches!(operator, "is" | "as") { self.single_type() } else { self.binary(level + 1) };
            left = self.join(operator, left, right);
        }
        self.depth = depth;
        left
    }

    fn join(&self, operator: &'a str, left: Expr<'a>, right: Expr<'a>) -> Expr<'a> {
        self.node(left.span, ExprKind::Binary(operator, self.arena.alloc(left), self.arena.alloc(right)))
    }

    fn unary(&mut self) -> Expr<'a> {
        self.nested(|parser| {
            let token = parser.peek();
            let is_keyword = || {
                matches!(parser.peek_at(1).kind, Kind::Name | Kind::Number)
                    || parser.text_at(1) == "("
                        && (!parser.is_value_name(token.text) || parser.text_at(2) == "each")
            };
            match token.text {
                "-" | "+" | "!" | "~" | "++" | "--" | "*" | "&" => {}
                "try" | "no_diff" | "each" if is_keyword() => {}
                "new" if parser.names_follow() => {}
                "expand" if is_keyword() => {
                    parser.advance();
                    let pattern = parser.arena.alloc(if parser.in_angles {
                        parser.conditional()
                    } else {
                        parser.assignment()
                    });
                    return parser.node(token.span, ExprKind::Prefix(token.text, pattern));
                }
                _ => return parser.try_cast().unwrap_or_else(|| parser.postfix()),
            };
            parser.advance();
            let operand = parser.arena.alloc(parser.unary());
            parser.node(token.span, ExprKind::Prefix(token.text, operand))
        })
    }

    fn try_cast(&mut self) -> Option<Expr<'a>> {
        if !self.at("(") || self.peek_at(1).kind != Kind::Name && self.text_at(1) != "::" {
            return None;
        }
        if self.variables.contains(&self.text_at(1)) || matches!(self.text_at(1), "each" | "expand") {
            return None;
        }
        let start = self.peek().span;
        let ty = self.attempt(Reading::Cast, |parser| {
            parser.advance();
            let ty = parser.single_type();
            parser.expect(")");
            let next = parser.peek();
            let is_cast = match next.text {
                "is" | "as" => false,
                "!" | "~" | "{" => true,
                "(" | "-" | "+" | "++" | "--" | "*" | "&" => parser.is_type(&ty),
                _ => matches!(next.kind, Kind::Name | Kind::Number | Kind::Text | Kind::Character),
            };
            is_cast.then_some(ty)
        })?;
        let operand = self.unary();
        Some(self.node(start, ExprKind::Cast(self.arena.alloc(ty), self.arena.alloc(operand))))
    }

    fn is_type(&self, expr: &Expr<'a>) -> bool {
        match expr.kind {
            ExprKind::Name(name) | ExprKind::GlobalName(name) => name == "This" || self.is_type_name(name),
            ExprKind::Member(_, name) => self.is_type_name(name.text),
            ExprKind::Specialize(base, _) | ExprKind::Index(base, _) => self.is_type(base),
            _ => true,
        }
    }

    fn postfix(&mut self) -> Expr<'a> {
        let depth = self.depth;
        let mut expr = self.primary();
        loop {
            let kind = match self.text_at(0) {
                "." | "::" => {
                    self.advance();
                    ExprKind::Member(self.arena.alloc(expr), self.declared_name())
                }
                "->" => {
                    self.advance();
                    let pointee = self.node(expr.span, ExprKind::Prefix("*", self.arena.alloc(expr)));
                    ExprKind::Member(self.arena.alloc(pointee), self.declared_name())
                }
                "(" => {
                    self.advance();
                    ExprKind::Call(self.arena.alloc(expr), self.arguments())
                }
                "[" => {
                    self.advance();
                    ExprKind::Index(self.arena.alloc(expr), self.separated("]", Self::assignment))
                }
                "++" | "--" => ExprKind::Postfix(self.advance().text, self.arena.alloc(expr)),
                "<" => match self.try_generic_arguments(&expr) {
                    Some(args) => ExprKind::Specialize(self.arena.alloc(expr), args),
                    None => break,
                },
                _ => break,
            };
            expr = self.node(expr.span, kind);
            self.deepen();
        }
        self.depth = depth;
        expr
    }

    /// For an editor, those of a call without its `)` end in an `Error` at the token where they break off.
    fn arguments(&mut self) -> &'a [Expr<'a>] {
        let args = self.separated(")", Self::assignment);
        if !self.lost || self.drops_broken() {
            return args;
        }
        let span = self.tokens.get(self.at).map_or(self.previous_span(), |token| token.span);
        self.list(&[args, &[Expr { kind: ExprKind::Error, span }]].concat())
    }

    fn primary(&mut self) -> Expr<'a> {
        let token = self.peek();
        let kind = match (token.kind, token.text) {
            (Kind::Number | Kind::Character | Kind::Text, _) => self.literal(),
            (_, "true" | "false") => ExprKind::Literal(Literal::Bool(self.advance().text == "true")),
            (_, "LAMBDA") if self.text_at(1) == "(" => {
                self.advance();
                self.lambda()
            }
            (_, "spirv_asm") if self.text_at(1) == "{" => {
                self.advance();
                self.skip_balanced("{", "}");
                ExprKind::Unsupported("`spirv_asm`")
            }
            (Kind::Name, _) => ExprKind::Name(self.declared_name().text),
            (_, "::") => {
                self.advance();
                ExprKind::GlobalName(self.name().text)
            }
            (_, "{") => {
                self.advance();
                ExprKind::List(self.separated("}", Self::assignment))
            }
            (_, "(") if self.at_lambda() => self.lambda(),
            (_, "(") if token.version >= 2026 => {
                self.advance();
                match self.separated(")", Self::assignment) {
                    [only] => only.kind,
                    elements => ExprKind::Tuple(elements),
                }
            }
            (_, "(") => {
                self.advance();
                let outer = std::mem::replace(&mut self.in_angles, false);
                let inner = self.expression();
                self.in_angles = outer;
                self.expect(")");
                inner.kind
            }
            _ => {
                self.fail("an expression");
                ExprKind::Error
            }
        };
        self.node(token.span, kind)
    }

    fn literal(&mut self) -> ExprKind<'a> {
        let token = self.advance();
        let literal = match token.kind {
            Kind::Number => literal::number(token.text),
            Kind::Character => literal::character(token.text),
            _ => {
                let mut parts = vec![literal::unquote(token.text)];
                while self.peek().kind == Kind::Text {
                    parts.push(literal::unquote(self.advance().text));
                }
                parts
                    .into_iter()
                    .collect::<Result<String, _>>()
                    .map(|text| Literal::Text(self.arena.alloc_str(&text)))
            }
        };
        literal.map(ExprKind::Literal).unwrap_or_else(|message| {
            self.report(Code::InvalidToken, token.span, message);
            ExprKind::Error
        })
    }

    fn at_lambda(&self) -> bool {
        let starts_params = self.peek_at(1).kind == Kind::Name && !self.variables.contains(&self.text_at(1))
            || self.text_at(2) == ":";
        if !starts_params {
            return self.text_at(1) == ")" && self.text_at(2) == "=>";
        }
        // A parameter starts with a type or modifier, or with its name and a `:`.
        let may_go_on = self.peek_at(2).kind == Kind::Name
            || matches!(self.text_at(2), ":" | "<" | "." | "::" | "[" | "*" | "&" | "(" | "," | ")" | "=");
        may_go_on && self.balanced_length("(", ")").is_some_and(|length| self.text_at(length) == "=>")
    }

    fn lambda(&mut self) -> ExprKind<'a> {
        let outer = self.variables.len();
        let params = self.parameters();
        self.variables.extend(params.iter().map(|param| param.name.text));
        self.eat("=>");
        let body = if self.at("{") {
            self.boxed_statement()
        } else {
            let value = self.arena.alloc(self.assignment());
            self.arena.alloc(Stmt { kind: StmtKind::Return(Some(value)), attributes: &[], span: value.span })
        };
        self.variables.truncate(outer);
        ExprKind::Lambda(params, body)
    }
}
