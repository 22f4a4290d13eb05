//! What looks like a call but takes types, text or code as its arguments.

use slang_diagnostics::{Code, Span};
use slang_syntax::ast;

use super::Checker;
use super::expressions::Meaning;

use crate::tree::{Expr, ExprKind};
use crate::ty::{Head, Ty};

impl<'a> Checker<'a> {
    /// `None` if `name` is none of them, or a declaration hides it.
    pub(super) fn special_call(
        &mut self,
        name: &'a str,
        args: &'a [ast::Expr<'a>],
        span: Span,
    ) -> Option<Expr<'a>> {
        let check: fn(&mut Self, &'a [ast::Expr<'a>], Span) -> Expr<'a> = match name {
            "__GPU_FOREACH" => Self::launch,
            "printf" => Self::printf,
            "format" => Self::format,
            "__getAddress" if args.len() == 1 => |checker, args, span| {
                let place = checker.value(&args[0]);
                checker.address_of(place, span)
            },
            "getStringHash" => Self::string_hash,
            "static_assert" => Self::static_assert,
            "assert" => Self::assert,
            "sizeof" => |checker, args, span| checker.measure(Head::SizeOf, args, span),
            "alignof" => |checker, args, span| checker.measure(Head::AlignOf, args, span),
            "countof" => |checker, args, span| checker.measure(Head::CountOf, args, span),
            "nonempty" => |checker, args, span| {
                let count = checker.measure(Head::CountOf, args, span);
                checker.condition(count)
            },
            _ => return None,
        };
        let is_hidden =
            self.scope.bindings.iter().any(|(bound, _)| *bound == name) || !self.visible(name).is_empty();
        (!is_hidden).then(|| check(self, args, span))
    }

    fn measure(&mut self, head: Head, args: &[ast::Expr<'a>], span: Span) -> Expr<'a> {
        let (operand, layout) = match args {
            [operand] => (operand, Ty::VOID),
            [operand, layout] if head != Head::CountOf => {
                let (ty, bound) = (self.type_expression(layout), self.library_type("IBufferDataLayout", &[]));
                if !self.conforms(ty, bound) {
                    return self.error(
                        Code::UnmetConstraint,
                        layout.span,
                        "expected a layout, such as `Std430DataLayout`",
                    );
                }
                (operand, ty)
            }
            _ => return self.error(Code::NoMatchingOverload, span, "this takes one type or value"),
        };
        let ty = match self.meaning(operand) {
            Meaning::Value(value) if value.ty != Ty::LIST => value.ty,
            other => self.meaning_as_type(other, operand.span),
        };
        let term = match (head, ty.parts()) {
            (Head::CountOf, (Head::Array | Head::Vector, &[_, length])) => length,
            (Head::CountOf, (Head::Pack | Head::Expand | Head::Part(_) | Head::Error, _)) => {
                self.make(head, &[ty])
            }
            (Head::CountOf, _) => match self.as_library_type(ty, "Tuple") {
                Some(pack) => self.make(head, pack),
                None => {
                    return self.error(
                        Code::TypeMismatch,
                        span,
                        "`countof` takes a pack, a tuple or an array",
                    );
                }
            },
            _ => self.make(head, &[ty, layout]),
        };
        Expr { kind: ExprKind::Const(term), ty: Ty::INT, span }
    }

    /// The number that slangc gives the text, which applications compare with their own.
    fn string_hash(&mut self, args: &'a [ast::Expr<'a>], span: Span) -> Expr<'a> {
        let ([_], Some(text)) = (args, args.first().and_then(ast::Expr::as_text)) else {
            return self.unsupported(span, "`getStringHash` of anything but a string literal");
        };
        let hash =
            text.bytes().fold(0i32, |hash, byte| hash.wrapping_mul(65599).wrapping_add((byte as i8).into()));
        Expr { kind: ExprKind::Const(self.terms.int(hash.into())), ty: Ty::INT, span }
    }

    fn static_assert(&mut self, args: &'a [ast::Expr<'a>], span: Span) -> Expr<'a> {
        let ([condition, _], Some(message)) = (args, args.last().and_then(ast::Expr::as_text)) else {
            return self.error(
                Code::NoMatchingOverload,
                span,
                "expected `static_assert(condition, \"message\")`",
            );
        };
        let condition = self.value(condition);
        let condition = self.condition(condition);
        Expr { kind: ExprKind::StaticAssert(self.alloc(condition), message), ty: Ty::VOID, span }
    }

    fn assert(&mut self, args: &'a [ast::Expr<'a>], span: Span) -> Expr<'a> {
        let (condition, message) = match args {
            [condition] => (condition, ""),
            [condition, message] if let Some(message) = message.as_text() => (condition, message),
            _ => {
                let expected = "expected `assert(condition)` or `assert(condition, \"message\")`";
                return self.error(Code::NoMatchingOverload, span, expected);
            }
        };
        let value = self.value(condition);
        let value = Expr { span: condition.span, ..self.condition(value) };
        Expr { kind: ExprKind::Assert(self.alloc(value), message), ty: Ty::VOID, span }
    }
}
