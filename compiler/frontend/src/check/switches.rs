//! `switch` and `__target_switch`.

use slang_diagnostics::{Code, Diagnostic, Span};
use slang_ir::{Target, TargetSet};
use slang_syntax::ast::{self, StmtKind};

use super::Checker;
use super::scope::{Binding, Enclosing};
use crate::tree::{Expr, ExprKind, Section, Stmt};
use crate::ty::Ty;

/// Each run of case labels, with the statements that follow it.
fn sections<'s, 'a>(
    mut body: &'s [ast::Stmt<'a>],
) -> impl Iterator<Item = (&'s [ast::Stmt<'a>], &'s [ast::Stmt<'a>])> {
    let is_case = |statement: &&ast::Stmt<'a>| matches!(statement.kind, StmtKind::Case(_));
    std::iter::from_fn(move || {
        let labels = body.split_off(..body.iter().take_while(is_case).count())?;
        let statements = body.split_off(..body.iter().take_while(|statement| !is_case(statement)).count())?;
        (labels.len() + statements.len() > 0).then_some((labels, statements))
    })
}

/// Whether it is text in a target's own language, which only slangc can pass on.
fn is_foreign(statement: &ast::Stmt<'_>) -> bool {
    match statement.kind {
        StmtKind::Block(statements) => statements.iter().any(is_foreign),
        StmtKind::Expr(value) | StmtKind::Return(Some(value)) => {
            matches!(value.kind, ast::ExprKind::Unsupported(_))
        }
        kind => matches!(kind, StmtKind::Unsupported(_)),
    }
}

/// The targets that a name in `__target_switch` or `[require]` stands for, if it names any.
pub fn targets_named(name: &str) -> Option<&'static [Target]> {
    Some(match name {
        "host" => &[Target::Host],
        "cpu" => &[Target::Cpu],
        "cpp" | "c" | "llvm" => &[Target::Host, Target::Cpu],
        "wgpu" => &[Target::Wgpu],
        "wgsl" => &[Target::Wgsl, Target::Wgpu],
        "spirv" => &[Target::Spirv],
        "cuda" => &[Target::Cuda],
        "hlsl" => &[Target::Hlsl],
        "metal" => &[Target::Metal],
        "glsl" => &[Target::Glsl],
        _ => return None,
    })
}

impl<'a> Checker<'a> {
    pub(super) fn switch(
        &mut self,
        selector: &ast::Expr<'a>,
        body: &[ast::Stmt<'a>],
        label: Option<&'a str>,
    ) -> Stmt<'a> {
        let mut selector = self.value(selector);
        let is_discrete = self.enum_scalar(selector.ty).is_some()
            || self
                .numeric(selector.ty)
                .is_some_and(|numeric| numeric.is_scalar() && self.has_bits(numeric.component));
        if !is_discrete && !selector.ty.has_error {
            let message =
                format!("a `switch` takes an integer or an enum, not a `{}`", self.show(selector.ty));
            selector = self.error(Code::TypeMismatch, selector.span, message);
        }
        let target = self.scope.jump_targets.push(());
        let (mut checked, mut seen) = (Vec::new(), Vec::new());
        self.in_block(|checker| {
            for (labels, statements) in sections(body) {
                let labels: Vec<_> =
                    labels.iter().map(|label| checker.case_label(label, selector.ty, &mut seen)).collect();
                let first_local = checker.scope.bindings.len();
                let statements = checker
                    .enclosed(Enclosing::Switch(target, label), |checker| checker.statements(statements));
                checker.keep_in_memory(first_local);
                checked.push(Section { labels: checker.list(&labels), body: Stmt::Block(statements) });
            }
        });
        Stmt::Switch(target, self.alloc(selector), self.list(&checked))
    }

    /// A later case sees these variables, although it may be entered without their declarations.
    fn keep_in_memory(&mut self, first_binding: usize) {
        for &(_, binding) in &self.scope.bindings[first_binding..] {
            if let Binding::Local(local) = binding {
                self.scope.locals[local].assigned = true;
            }
        }
    }

    fn case_label(
        &mut self,
        label: &ast::Stmt<'a>,
        ty: Ty<'a>,
        seen: &mut Vec<(Option<Ty<'a>>, Span)>,
    ) -> Option<Expr<'a>> {
        let StmtKind::Case(written) = label.kind else { return None };
        let value = written.map(|written| self.constant_expression(written, ty));
        match seen
            .iter()
            .find(|(earlier, _)| *earlier == value && !value.is_some_and(|value| value.has_error))
        {
            Some(&(_, first)) => {
                let error = Diagnostic::error(Code::Redefinition, "this case stands twice").at(label.span);
                self.report(error.secondary(first, "it first stands here"));
            }
            None => seen.push((value, label.span)),
        }
        value.map(|term| Expr { kind: ExprKind::Const(term), ty, span: label.span })
    }

    /// Cases for targets that we lack are not checked, since they may use those targets' own code.
    pub(super) fn target_switch(&mut self, body: &[ast::Stmt<'a>], span: Span) -> Stmt<'a> {
        let target = self.scope.jump_targets.push(());
        let (mut cases, mut fallback) =
            (Vec::new(), Stmt::Unavailable("a case in this `__target_switch`", span));
        for (labels, statements) in sections(body) {
            let is_default = labels.iter().any(|label| matches!(label.kind, StmtKind::Case(None)));
            let names = labels.iter().filter_map(|label| match label.kind {
                StmtKind::Case(Some(ast::Expr { kind: ast::ExprKind::Name(name), .. })) => {
                    targets_named(name)
                }
                _ => None,
            });
            let targets: TargetSet = names.flatten().copied().collect();
            if (is_default || targets != TargetSet::default()) && !statements.iter().any(is_foreign) {
                let code = self.in_block(|checker| {
                    checker
                        .enclosed(Enclosing::Switch(target, None), |checker| checker.statements(statements))
                });
                if is_default {
                    fallback = Stmt::Block(code)
                } else {
                    cases.push((targets, Stmt::Block(code)))
                }
            }
        }
        let choice = cases.into_iter().rfold(fallback, |rest, (targets, code)| {
            Stmt::IfTarget(targets, self.alloc(code), self.alloc(rest))
        });
        if !choice.jumps_to(target) {
            return choice;
        }
        let anything = Expr { kind: ExprKind::Default(false), ty: Ty::INT, span: Span::NONE };
        Stmt::Switch(target, self.alloc(anything), self.list(&[Section { labels: &[None], body: choice }]))
    }
}
