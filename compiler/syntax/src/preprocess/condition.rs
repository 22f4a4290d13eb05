//! The value of an `#if`.

use slang_diagnostics::{Code, Span};

use super::Preprocessor;
use crate::ast::{Expr, ExprKind, Literal};
use crate::parser::{Parser, Shared};
use crate::token::{Kind, Token};

impl<'a> Preprocessor<'a, '_> {
    pub(super) fn evaluate(&mut self, line: &[Token<'a>], span: Span) -> bool {
        let resolved = self.resolve_defined(line);
        let expanded = self.expand_all(&resolved);
        // A macro may expand to `defined`.
        let mut tokens = self.resolve_defined(&expanded);
        tokens.push(Token::new(Kind::End, "", line.last().map_or(span, |last| last.span)));
        let tokens = self.arena.alloc_slice_copy(&tokens);
        let condition =
            Parser::new(self.arena, tokens, &mut Shared::default(), self.diagnostics).whole_expression();
        self.value(&condition) != 0
    }

    fn resolve_defined(&mut self, mut line: &[Token<'a>]) -> Vec<Token<'a>> {
        let mut tokens = Vec::new();
        while let Some((first, rest)) = line.split_first() {
            let (name, rest) = match rest {
                [open, name, close, rest @ ..]
                    if first.text == "defined" && open.text == "(" && close.text == ")" =>
                {
                    (name, rest)
                }
                [name, rest @ ..] if first.text == "defined" => (name, rest),
                _ => {
                    tokens.push(*first);
                    line = rest;
                    continue;
                }
            };
            self.note_macro(name.text);
            tokens.push(Token::new(
                Kind::Number,
                if self.macros.contains_key(name.text) { "1" } else { "0" },
                name.span,
            ));
            line = rest;
        }
        tokens
    }

    fn value(&mut self, expr: &Expr<'_>) -> i64 {
        let value = match expr.kind {
            ExprKind::Literal(Literal::Integer { value, .. }) => Some(value as i64),
            ExprKind::Literal(Literal::Bool(value)) => Some(value.into()),
            ExprKind::Name(_) | ExprKind::Error => Some(0),
            ExprKind::Prefix("-", operand) => Some(self.value(operand).wrapping_neg()),
            ExprKind::Prefix("+", operand) => Some(self.value(operand)),
            ExprKind::Prefix("~", operand) => Some(!self.value(operand)),
            ExprKind::Prefix("!", operand) => Some((self.value(operand) == 0).into()),
            ExprKind::Binary("&&", left, right) => {
                Some((self.value(left) != 0 && self.value(right) != 0).into())
            }
            ExprKind::Binary("||", left, right) => {
                Some((self.value(left) != 0 || self.value(right) != 0).into())
            }
            ExprKind::Binary(operator, left, right) => binary(operator, self.value(left), self.value(right)),
            ExprKind::Conditional([condition, accept, reject]) => {
                let taken = if self.value(condition) != 0 { accept } else { reject };
                Some(self.value(taken))
            }
            _ => None,
        };
        value.unwrap_or_else(|| {
            self.error(Code::InvalidDirective, expr.span, "this has no integer value in an `#if`");
            0
        })
    }
}

fn binary(operator: &str, a: i64, b: i64) -> Option<i64> {
    Some(match operator {
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b)?,
        "<<" => a.wrapping_shl(b as u32),
        ">>" => a.wrapping_shr(b as u32),
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        "<" => (a < b).into(),
        "<=" => (a <= b).into(),
        ">" => (a > b).into(),
        ">=" => (a >= b).into(),
        _ => return None,
    })
}
