//! Where the checker stands: in which definition, and with which locals in sight.

use slang_diagnostics::{Code, Diagnostic, Span};
use slang_ir::{Arena, Id};
use slang_syntax::ast::Name;

use super::Checker;
use super::editor::{Role, Target};
use crate::defs::{DefId, ModuleId};
use crate::tree::{Body, Expr, ExprKind, JumpTarget, Local, LocalId, Mode, Stmt};
use crate::ty::{Item, Ty};

pub struct Scope<'a> {
    pub def: DefId,
    pub module: ModuleId,
    /// The bases or constraints of `def` are being read, so its members are out of sight.
    pub in_header: bool,
    /// The type of the variable `def` is being read, so it is out of sight itself: `Light Light;`.
    pub in_own_type: bool,
    pub locals: Arena<LocalId, Local<'a>>,
    /// The innermost is last.
    pub bindings: Vec<(&'a str, Binding)>,
    /// Where the bindings of the innermost block start.
    pub block_start: usize,
    /// The initializers of the constant locals that are not scalars.
    pub constant_aggregates: Vec<(LocalId, Expr<'a>)>,
    /// The optional constraints that an enclosing `if` has found to hold.
    pub established: Vec<(Ty<'a>, Ty<'a>)>,
    /// In a witness: the requirement, whose own constraints hold here too.
    pub requirement: Option<Item<'a>>,
    pub this: Option<LocalId>,
    pub flow: Flow<'a>,
    pub jump_targets: Arena<JumpTarget, ()>,
    /// The lambdas and launch bodies around the present code.
    pub closures: Vec<OpenClosure>,
    /// Inside `expand`: the variadic parameter that its `each` go over, once one is seen.
    pub expansion: Option<Option<Ty<'a>>>,
    /// The call being checked stands directly under a `try`.
    pub under_try: bool,
    /// The type whose `__init` is being tried as a conversion, which must not lead to another.
    pub converting_to: Option<Ty<'a>>,
    pub precise: bool,
}

#[derive(Clone, Copy)]
pub enum Binding {
    Local(LocalId),
    /// A type or static variable.
    Def(DefId),
}

/// Where control may go from the present statement. A closure has its own.
#[derive(Default)]
pub struct Flow<'a> {
    /// `None` in a lambda, until its first `return`.
    pub result: Option<Ty<'a>>,
    pub throws: Option<Ty<'a>>,
    pub enclosing: Vec<Enclosing<'a>>,
}

#[derive(Clone, Copy)]
pub enum Enclosing<'a> {
    Loop(JumpTarget, Option<&'a str>),
    Switch(JumpTarget, Option<&'a str>),
    /// With the type that it catches, or `None` for all.
    Handler(JumpTarget, Option<Ty<'a>>),
    Defer,
}

pub struct OpenClosure {
    /// Locals before this one are captured.
    pub first_local: usize,
    pub captures: Vec<(LocalId, Span)>,
    pub is_launch: bool,
}

impl Scope<'_> {
    pub fn new(def: DefId, module: ModuleId) -> Self {
        Self {
            def,
            module,
            in_header: false,
            in_own_type: false,
            locals: Arena::default(),
            bindings: Vec::new(),
            block_start: 0,
            constant_aggregates: Vec::new(),
            established: Vec::new(),
            requirement: None,
            this: None,
            flow: Flow::default(),
            jump_targets: Arena::default(),
            closures: Vec::new(),
            expansion: None,
            under_try: false,
            converting_to: None,
            precise: false,
        }
    }
}

impl<'a> Checker<'a> {
    /// Runs `check` as if it stood inside `def`.
    pub(super) fn within<T>(&mut self, def: DefId, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, Scope::new(def, self.defs[def].module));
        let result = check(self);
        self.scope = outer;
        result
    }

    pub(super) fn within_header<T>(&mut self, def: DefId, check: impl FnOnce(&mut Self) -> T) -> T {
        self.within(def, |checker| {
            checker.scope.in_header = true;
            check(checker)
        })
    }

    /// The name of the definition that is being checked.
    pub fn present_span(&self) -> Span {
        self.defs[self.scope.def].span()
    }

    /// Runs `check` in a block of its own.
    pub(super) fn in_block<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope.block_start, self.scope.bindings.len());
        let result = check(self);
        self.scope.bindings.truncate(self.scope.block_start);
        self.scope.block_start = outer;
        result
    }

    /// A local that no name finds.
    pub(super) fn hidden_local(&mut self, ty: Ty<'a>, span: Span) -> LocalId {
        self.scope.locals.push(Local { name: "", ty, span, mutable: false, assigned: false, constant: None })
    }

    pub(super) fn declare_local(&mut self, name: Name<'a>, ty: Ty<'a>, mutable: bool) -> LocalId {
        let local = self.hidden_local(ty, name.span);
        self.scope.locals[local] = Local { name: name.text, mutable, ..self.scope.locals[local] };
        self.bind(name, Binding::Local(local));
        self.note(name, Target::Local(self.scope.locals[local]), Role::Declares);
        local
    }

    pub(super) fn bind(&mut self, name: Name<'a>, binding: Binding) {
        let block = &self.scope.bindings[self.scope.block_start..];
        if let Some(&(_, earlier)) =
            block.iter().find(|(bound, _)| *bound == name.text && !name.text.is_empty())
        {
            let first = match earlier {
                Binding::Local(local) => self.scope.locals[local].span,
                Binding::Def(def) => self.defs[def].span(),
            };
            self.report_redefinition(name, first);
        }
        self.scope.bindings.push((name.text, binding));
    }

    pub(super) fn report_redefinition(&mut self, name: Name<'a>, first: Span) {
        let error = Diagnostic::error(Code::Redefinition, format!("`{}` is defined twice", name.text));
        self.report(error.primary(name.span, "defined again here").secondary(first, "first defined here"));
    }

    /// Reads a local, which the closures in between then capture.
    pub(super) fn use_local(&mut self, local: LocalId, span: Span) -> Expr<'a> {
        for closure in &mut self.scope.closures {
            if local.index() < closure.first_local
                && !closure.captures.iter().any(|&(known, _)| known == local)
            {
                closure.captures.push((local, span));
            }
        }
        Expr { kind: ExprKind::Local(local), ty: self.scope.locals[local].ty, span }
    }

    /// Gives `value` a name, so that it can be used again: `setup` gets the declaration.
    pub(super) fn remember(&mut self, value: Expr<'a>, setup: &mut Vec<Stmt<'a>>) -> Expr<'a> {
        let local = self.hidden_local(value.ty, value.span);
        setup.push(Stmt::Let(local, self.alloc(value)));
        Expr { kind: ExprKind::Local(local), ..value }
    }

    pub(super) fn sequence(&self, setup: &[Stmt<'a>], value: Expr<'a>) -> Expr<'a> {
        self.wrap(value, value.ty, |value| ExprKind::Sequence(self.list(setup), value))
    }

    pub(super) fn finish_body(&self, params: &[(LocalId, Mode)], result: Ty<'a>, code: Stmt<'a>) -> Body<'a> {
        let locals = self.list(self.scope.locals.values().as_slice());
        Body {
            locals,
            params: self.list(params),
            result,
            throws: self.scope.flow.throws,
            precise: self.scope.precise,
            code,
        }
    }
}
