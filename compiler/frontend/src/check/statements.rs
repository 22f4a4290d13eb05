//! Statements.

use slang_diagnostics::{Code, Span};

use slang_syntax::ast::{self, Modifiers, Name, StmtKind};

use super::Checker;
use super::expressions::Meaning;
use super::scope::Enclosing;
use crate::tree::{Catch, Expr, ExprKind, JumpTarget, Stmt};
use crate::ty::Ty;

impl<'a> Checker<'a> {
    pub(super) fn statement(&mut self, syntax: &ast::Stmt<'a>) -> Stmt<'a> {
        self.nested(syntax.span, |checker| checker.labelled_statement(syntax, None)).unwrap_or(Stmt::EMPTY)
    }

    pub(super) fn statements(&mut self, syntax: &[ast::Stmt<'a>]) -> &'a [Stmt<'a>] {
        let statements: Vec<_> = syntax.iter().map(|statement| self.statement(statement)).collect();
        self.list(&statements)
    }

    /// A statement that is a scope of its own, with or without braces.
    pub(super) fn branch(&mut self, syntax: Option<&ast::Stmt<'a>>) -> &'a Stmt<'a> {
        let statement = match syntax {
            None => Stmt::EMPTY,
            Some(block @ ast::Stmt { kind: StmtKind::Block(_), .. }) => self.statement(block),
            Some(single) => {
                Stmt::Block(self.in_block(|checker| checker.statements(std::slice::from_ref(single))))
            }
        };
        self.alloc(statement)
    }

    pub(super) fn enclosed<T>(&mut self, by: Enclosing<'a>, check: impl FnOnce(&mut Self) -> T) -> T {
        self.scope.flow.enclosing.push(by);
        let result = check(self);
        self.scope.flow.enclosing.pop();
        result
    }

    pub(super) fn test(&mut self, syntax: &ast::Expr<'a>) -> Expr<'a> {
        let value = self.value(syntax);
        self.condition(value)
    }

    pub(super) fn invalid_statement(&mut self, span: Span, message: &str) -> Stmt<'a> {
        self.error(Code::InvalidControlFlow, span, message);
        Stmt::EMPTY
    }

    fn labelled_statement(&mut self, syntax: &ast::Stmt<'a>, label: Option<&'a str>) -> Stmt<'a> {
        let span = syntax.span;
        match syntax.kind {
            StmtKind::Block(statements) => {
                Stmt::Block(self.in_block(|checker| checker.statements(statements)))
            }
            StmtKind::Expr(expr) => {
                let value = self.value(expr);
                if matches!(value.kind, ExprKind::Call(callee, _) if self.defs[callee.def].has_attribute("NoDiscard"))
                {
                    self.error(
                        Code::InvalidControlFlow,
                        span,
                        "the result of this `[NoDiscard]` function is not used",
                    );
                }
                self.discard(value)
            }
            StmtKind::Decls(decls) => {
                let statements: Vec<_> = decls.iter().map(|decl| self.local_declaration(decl)).collect();
                Stmt::Inline(self.list(&statements))
            }
            StmtKind::If { condition, accept, reject } => {
                let condition = self.test(condition);
                let known = self.scope.established.len();
                self.establish(&condition);
                let accept = self.branch(Some(accept));
                self.scope.established.truncate(known);
                Stmt::If(self.alloc(condition), accept, self.branch(reject))
            }
            StmtKind::IfLet { name, value, accept, reject } => self.if_let(name, value, accept, reject),
            StmtKind::For { start, condition, step, body } => self.in_block(|checker| {
                let start = start.map_or(Stmt::EMPTY, |start| checker.statement(start));
                checker.for_loop(syntax, start, [condition, step], body, label)
            }),
            StmtKind::Unrolled { counter, bounds, body } => {
                self.in_block(|checker| checker.unrolled_range(counter, bounds, body, span))
            }
            StmtKind::DoWhile { body, condition } => self.do_loop(syntax, body, condition, label),
            StmtKind::Switch { selector, body } => self.switch(selector, body, label),
            StmtKind::TargetSwitch(body) => self.target_switch(body, span),
            StmtKind::Case(_) => self.invalid_statement(span, "a case must stand directly inside a `switch`"),
            StmtKind::Labelled(label, statement) => self.labelled_statement(statement, Some(label.text)),
            StmtKind::Break(label) => self.jump(span, label, false).map_or(Stmt::EMPTY, Stmt::Break),
            StmtKind::Continue => self.jump(span, None, true).map_or(Stmt::EMPTY, Stmt::Continue),
            StmtKind::Discard => Stmt::Discard(span),
            StmtKind::Return(value) => self.return_statement(value, span),
            StmtKind::Defer(deferred) => {
                Stmt::Defer(self.enclosed(Enclosing::Defer, |checker| checker.branch(Some(deferred))))
            }
            StmtKind::Throw(error) => {
                let mut error = self.value(error);
                if let (Err(_), Some(declared)) = (self.handler_for(error.ty, span), self.scope.flow.throws) {
                    error = self.convert(error, declared);
                }
                let handler = self.handler_for(error.ty, span).map_err(|uncaught| self.report(uncaught));
                Stmt::Throw(self.alloc(error), handler.unwrap_or_default())
            }
            StmtKind::Catch { body, error, handler } => {
                let error = error.map(|error| self.parameter(error));
                let target = self.scope.jump_targets.push(());
                let &body = self
                    .enclosed(Enclosing::Handler(target, error.map(|error| error.ty)), |checker| {
                        checker.branch(Some(body))
                    });
                self.in_block(|checker| {
                    let error = error.map(|error| checker.declare_local(error.name, error.ty, false));
                    let &handler = checker.branch(Some(handler));
                    Stmt::Catch(checker.alloc(Catch { target, body, error, handler }))
                })
            }
            StmtKind::Unsupported(feature) => {
                self.unsupported(span, feature);
                Stmt::EMPTY
            }
            StmtKind::Error => Stmt::EMPTY,
        }
    }

    /// Notes the optional constraints that hold where `condition` is true.
    fn establish(&mut self, condition: &Expr<'a>) {
        match condition.kind {
            ExprKind::Is(value, bound) => self.scope.established.push((value.ty, bound)),
            ExprKind::Conditional([left, right, Expr { kind: ExprKind::Literal(settled), .. }])
                if !settled.is_true() =>
            {
                self.establish(left);
                self.establish(right);
            }
            _ => {}
        }
    }

    fn if_let(
        &mut self,
        name: Name<'a>,
        value: &ast::Expr<'a>,
        accept: &ast::Stmt<'a>,
        reject: Option<&ast::Stmt<'a>>,
    ) -> Stmt<'a> {
        let (value, mut code) = (self.value(value), Vec::new());
        let optional = self.remember(value, &mut code);
        let [present, content] = ["hasValue", "value"].map(|text| {
            let member = self.member(Meaning::Value(optional), Name { text, span: value.span });
            self.meaning_as_value(member, value.span)
        });
        let accept = self.in_block(|checker| {
            let local = checker.declare_local(name, content.ty, false);
            let statements = [Stmt::Let(local, checker.alloc(content)), *checker.branch(Some(accept))];
            Stmt::Block(checker.list(&statements))
        });
        let present = self.condition(present);
        code.push(Stmt::If(self.alloc(present), self.alloc(accept), self.branch(reject)));
        Stmt::Block(self.list(&code))
    }

    fn jump(&mut self, span: Span, label: Option<Name<'a>>, continues: bool) -> Option<JumpTarget> {
        let is_named = |own: Option<&str>| label.is_none_or(|label| own == Some(label.text));
        let mut message = match (label, continues) {
            (Some(_), _) => "no enclosing loop or `switch` has this label",
            (None, true) => "`continue` must stand inside a loop",
            (None, false) => "`break` must stand inside a loop or `switch`",
        };
        for &enclosing in self.scope.flow.enclosing.iter().rev() {
            match enclosing {
                Enclosing::Loop(target, own) if is_named(own) => return Some(target),
                Enclosing::Switch(target, own) if is_named(own) && !continues => return Some(target),
                Enclosing::Defer => {
                    message = "control cannot leave a `defer`";
                    break;
                }
                _ => {}
            }
        }
        self.invalid_statement(span, message);
        None
    }

    fn return_statement(&mut self, value: Option<&ast::Expr<'a>>, span: Span) -> Stmt<'a> {
        if self.scope.flow.enclosing.iter().any(|enclosing| matches!(enclosing, Enclosing::Defer)) {
            return self.invalid_statement(span, "control cannot leave a `defer`");
        }
        let is_init = self.defs[self.scope.def].name() == "__init" && self.scope.closures.is_empty();
        let value = match (value, self.scope.this) {
            (Some(value), _) => self.value(value),
            (None, Some(this)) if is_init => self.use_local(this, span),
            (None, _) => Expr { kind: ExprKind::Default(false), ty: Ty::VOID, span },
        };
        let accessor = &self.defs[self.scope.def];
        if accessor.has(Modifiers::REFERENCE) && accessor.name() == "set" && self.scope.closures.is_empty() {
            let new_value = self.value(&ast::Expr { kind: ast::ExprKind::Name("newValue"), span });
            let write = self.assign(value, new_value, span);
            return Stmt::Inline(self.list(&[self.discard(write), Stmt::Return(None)]));
        }
        let result = *self.scope.flow.result.get_or_insert(value.ty);
        if result == Ty::LIST {
            return self.invalid_statement(span, "a lambda cannot return an initializer list; name its type");
        }
        let value = self.convert(value, result);
        Stmt::Return(Some(self.alloc(value)))
    }
}
