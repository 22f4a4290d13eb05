//! Loops, and those that are written out at compile time.

use slang_diagnostics::Span;
use slang_ir::Prim;
use slang_syntax::ast::{self, Name, StmtKind};

use super::Checker;
use super::scope::Enclosing;
use crate::tree::{Expr, ExprKind, JumpTarget, Loop, Stmt};
use crate::ty::Ty;

/// Where a loop starts, which is all of it that a message shows.
fn keyword(repeat: &ast::Stmt<'_>) -> Span {
    let length = if matches!(repeat.kind, StmtKind::DoWhile { .. }) { 2 } else { 3 };
    Span { end: repeat.span.start + length, ..repeat.span }
}

impl<'a> Checker<'a> {
    /// A `for` or `while`, whose `start` is checked already.
    pub(super) fn for_loop(
        &mut self,
        syntax: &ast::Stmt<'a>,
        start: Stmt<'a>,
        [condition, step]: [Option<&ast::Expr<'a>>; 2],
        body: &ast::Stmt<'a>,
        label: Option<&'a str>,
    ) -> Stmt<'a> {
        let condition = condition.map(|condition| self.test(condition));
        let (target, body) = self.loop_body(body, label);
        let is_unrolled = self.defs.is_library(self.scope.def) && !syntax.attributes.is_empty();
        if let Some(unrolled) =
            condition.filter(|_| is_unrolled).and_then(|condition| self.unrolled(condition, body))
        {
            return unrolled;
        }
        let step = step.map(|step| {
            let step = self.enclosed(Enclosing::Defer, |checker| checker.value(step));
            self.sequence(
                &[self.discard(step)],
                Expr { kind: ExprKind::Default(false), ty: Ty::VOID, span: syntax.span },
            )
        });
        let (bound, span) = (self.loop_bound(syntax), keyword(syntax));
        let repeat = Loop { target, condition, tests_last: false, step, bound, span, body: *body };
        Stmt::Block(self.list(&[start, Stmt::Loop(self.alloc(repeat))]))
    }

    pub(super) fn do_loop(
        &mut self,
        syntax: &ast::Stmt<'a>,
        body: &ast::Stmt<'a>,
        condition: &ast::Expr<'a>,
        label: Option<&'a str>,
    ) -> Stmt<'a> {
        let (target, &body) = self.loop_body(body, label);
        let condition = Some(self.test(condition));
        let (bound, span) = (self.loop_bound(syntax), keyword(syntax));
        Stmt::Loop(self.alloc(Loop { target, condition, tests_last: true, step: None, bound, span, body }))
    }

    /// `$for (counter in Range(bounds))`
    pub(super) fn unrolled_range(
        &mut self,
        counter: Name<'a>,
        bounds: &[ast::Expr<'a>],
        body: &ast::Stmt<'a>,
        span: Span,
    ) -> Stmt<'a> {
        let bounds: Vec<_> = bounds.iter().map(|bound| self.constant_expression(bound, Ty::INT)).collect();
        let range = match bounds[..] {
            [end] => [self.terms.int(0), end],
            [start, end] => [start, end],
            _ => return self.invalid_statement(span, "`Range` takes an end, or a start and an end"),
        };
        Stmt::Unrolled(self.declare_local(counter, Ty::INT, false), range, self.branch(Some(body)))
    }

    fn loop_body(&mut self, body: &ast::Stmt<'a>, label: Option<&'a str>) -> (JumpTarget, &'a Stmt<'a>) {
        let target = self.scope.jump_targets.push(());
        (target, self.enclosed(Enclosing::Loop(target, label), |checker| checker.branch(Some(body))))
    }

    fn loop_bound(&mut self, syntax: &ast::Stmt<'a>) -> Option<Ty<'a>> {
        let mut stated =
            syntax.attributes.iter().filter(|found| matches!(found.name.text, "MaxIters" | "ForceUnroll"));
        let count = stated.find_map(|attribute| attribute.args.first())?;
        Some(self.constant_expression(count, Ty::INT))
    }

    /// The library writes `[ForceUnroll] for (int i = 0; i < N; i++)` for each component of a vector.
    /// A user's `[ForceUnroll]` is only a hint, as no target needs it.
    fn unrolled(&mut self, condition: Expr<'a>, body: &'a Stmt<'a>) -> Option<Stmt<'a>> {
        let ExprKind::Prim(Prim::Lt, [Expr { kind: ExprKind::Local(counter), .. }, count]) = condition.kind
        else {
            return None;
        };
        Some(Stmt::Unrolled(*counter, [self.terms.int(0), self.constant_term(count)?], body))
    }
}
