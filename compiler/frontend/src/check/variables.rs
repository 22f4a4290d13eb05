//! Variables: globals, fields and locals.

use slang_diagnostics::Code;
use slang_syntax::ast::{self, Decl, DeclKind, Modifiers, Name, Variable};

use super::Checker;
use super::scope::Binding;
use crate::defs::DefId;
use crate::tree::{Body, Expr, ExprKind, Mode, Stmt};
use crate::ty::{Head, Ty};

fn is_unsized(ty: Ty<'_>) -> bool {
    ty.head == Head::Array && (ty.args[1] == Ty::UNSIZED || is_unsized(ty.args[0]))
}

fn is_plain_constant(value: &Expr<'_>) -> bool {
    match value.kind {
        ExprKind::Literal(_) | ExprKind::Const(_) | ExprKind::Default(_) => true,
        ExprKind::Convert(operand) => is_plain_constant(operand),
        ExprKind::Prim(_, parts) | ExprKind::Compose(parts) => parts.iter().all(is_plain_constant),
        ExprKind::Aggregate(members) => members.iter().all(|(_, member)| is_plain_constant(member)),
        _ => false,
    }
}

impl<'a> Checker<'a> {
    pub(super) fn variable_type(&mut self, def: DefId, variable: &Variable<'a>) -> Ty<'a> {
        match self.written_type(def, variable) {
            Some(ty) if !is_unsized(ty) || variable.value.is_none() => ty,
            _ if variable.value.is_none() => self.needs_type(self.defs[def].syntax),
            _ => self.body(def).map_or(Ty::ERROR, |body| body.result),
        }
    }

    fn written_type(&mut self, def: DefId, variable: &Variable<'a>) -> Option<Ty<'a>> {
        let written = variable.ty?;
        self.within(def, |checker| {
            checker.scope.in_own_type = true;
            Some(checker.value_type_expression(written))
        })
    }

    fn needs_type(&mut self, decl: &Decl<'a>) -> Ty<'a> {
        self.error(
            Code::InvalidDeclaration,
            decl.name.span,
            format!("`{}` needs a type or a value", decl.name.text),
        )
        .ty
    }

    /// A field's initializer takes `this`, with the fields before it set.
    pub(super) fn initializer_body(
        &mut self,
        def: DefId,
        variable: &Variable<'a>,
        value: &ast::Expr<'a>,
    ) -> Body<'a> {
        let mut params = Vec::new();
        if self.defs.is_field(def) {
            let this = self.self_type(self.defs[def].parent);
            params.push((self.declare_this(this, false), Mode::In));
        }
        let ty = self.written_type(def, variable);
        let value = self.initial_value(ty, value);
        self.finish_body(&params, value.ty, Stmt::Return(Some(self.alloc(value))))
    }

    fn initial_value(&mut self, ty: Option<Ty<'a>>, value: &ast::Expr<'a>) -> Expr<'a> {
        let value = self.value(value);
        match ty {
            Some(ty) => self.convert(value, ty),
            None if value.ty == Ty::LIST => {
                self.error(Code::InvalidInitializer, value.span, "an initializer list needs a declared type")
            }
            None if value.ty == Ty::VOID && !matches!(value.kind, ExprKind::Call(..)) => {
                self.error(Code::TypeMismatch, value.span, "this gives no value")
            }
            None => value,
        }
    }

    pub(super) fn local_declaration(&mut self, decl: &'a Decl<'a>) -> Stmt<'a> {
        if decl.modifiers.has(Modifiers::GROUPSHARED) && !decl.modifiers.has(Modifiers::STATIC) {
            self.error(
                Code::InvalidDeclaration,
                decl.name.span,
                "a `groupshared` variable must be global or `static`",
            );
        }
        let variable = match decl.kind {
            DeclKind::Variable(variable)
                if !decl.modifiers.has(Modifiers::STATIC | Modifiers::GROUPSHARED) =>
            {
                variable
            }
            DeclKind::Variable(variable)
                if decl.modifiers.has(Modifiers::CONST) && self.sees_constant_locals() =>
            {
                variable
            }
            DeclKind::Function(_) => {
                self.error(
                    Code::InvalidDeclaration,
                    decl.name.span,
                    "a function cannot be declared inside another; use a lambda",
                );
                self.declare_local(decl.name, Ty::ERROR, true);
                return Stmt::EMPTY;
            }
            DeclKind::Variable(variable)
                if variable.value.is_some()
                    && !decl.modifiers.has(Modifiers::CONST | Modifiers::GROUPSHARED) =>
            {
                return self.static_local(decl, variable);
            }
            _ => return self.local_definition(decl),
        };
        let declared = variable.ty.map(|ty| self.value_type_expression(ty));
        let span = decl.name.span;
        let value = match (variable.value, declared) {
            (Some(value), _) => self.initial_value(declared, value),
            (None, Some(ty)) if !is_unsized(ty) => Expr { kind: ExprKind::Default(true), ty, span },
            (None, Some(_)) => {
                self.error(Code::InvalidDeclaration, span, "this array needs a length or a value")
            }
            (None, _) => Expr { ty: self.needs_type(decl), ..Expr::error(span) },
        };
        let is_const = decl.modifiers.has(Modifiers::CONST);
        let ty = declared.filter(|&ty| !is_unsized(ty)).unwrap_or(value.ty);
        // A `let` without a value gets it later.
        let local = self.declare_local(decl.name, ty, !is_const || variable.value.is_none());
        if is_const && variable.value.is_some() {
            self.scope.locals[local].constant = self.constant_term(&value);
            if matches!(value.kind, ExprKind::Aggregate(_) | ExprKind::Compose(_)) {
                self.scope.constant_aggregates.push((local, value));
            }
        }
        self.scope.precise |= decl.modifiers.has(Modifiers::PRECISE);
        Stmt::Let(local, self.alloc(value))
    }

    /// A `static const` here may use them, which it could not as a definition of its own.
    fn sees_constant_locals(&self) -> bool {
        self.scope.locals.values().any(|local| local.constant.is_some())
    }

    /// It gets its value when control first passes it, so that may use the locals around it.
    fn static_local(&mut self, decl: &'a Decl<'a>, variable: &'a Variable<'a>) -> Stmt<'a> {
        let declared = variable.ty.map(|ty| self.value_type_expression(ty));
        let value =
            variable.value.map_or(Expr::error(decl.name.span), |value| self.initial_value(declared, value));
        let mut define = |name: Name<'a>, ty: Ty<'a>| {
            let syntax = Decl { name, kind: DeclKind::Variable(self.alloc(Variable::default())), ..*decl };
            let def = self.defs.add(self.alloc(syntax), self.scope.def, self.scope.module);
            self.memo.types.insert(def, Some(ty));
            (def, Expr { kind: ExprKind::Global(self.own_item(def)), ty, span: name.span })
        };
        let ((def, target), (_, is_set)) =
            (define(decl.name, value.ty), define(Name { text: "initialized", ..decl.name }, Ty::BOOL));
        self.bind(decl.name, Binding::Def(def));
        if is_plain_constant(&value) {
            let body = self.finish_body(&[], value.ty, Stmt::Return(Some(self.alloc(value))));
            self.memo.bodies.insert(def, Some(Some(self.alloc(body))));
            return Stmt::EMPTY;
        }
        let yes = Expr { kind: ExprKind::Literal(slang_ir::Literal::bool(true)), ..is_set };
        let steps = [self.assign(target, value, value.span), self.assign(is_set, yes, value.span)]
            .map(|step| self.discard(step));
        Stmt::If(self.alloc(is_set), &Stmt::EMPTY, self.alloc(Stmt::Inline(self.list(&steps))))
    }

    /// A type or static variable inside a function.
    fn local_definition(&mut self, decl: &'a Decl<'a>) -> Stmt<'a> {
        let def = self.defs.declare(decl, self.scope.def, self.scope.module);
        if !matches!(decl.kind, DeclKind::Using(_) | DeclKind::Extension(..)) {
            self.bind(decl.name, Binding::Def(def));
        }
        // Only here are the constant locals in sight that its type may use.
        let written = match decl.kind {
            DeclKind::Alias(target) if decl.generics.is_empty() => Some(target),
            DeclKind::Variable(variable) if variable.value.is_none() => variable.ty,
            _ => None,
        };
        if let Some(written) = written {
            let ty = self.type_expression(written);
            self.memo.types.insert(def, Some(ty));
        }
        Stmt::EMPTY
    }

    /// A type that a variable can have.
    pub(super) fn value_type_expression(&mut self, syntax: &ast::Expr<'a>) -> Ty<'a> {
        let ty = self.type_expression(syntax);
        if ty == Ty::VOID {
            self.error(Code::InvalidDeclaration, syntax.span, "a variable cannot be `void`").ty
        } else {
            ty
        }
    }

    /// Whether a global or static variable is a shader parameter.
    pub fn is_shader_parameter(&self, def: DefId) -> bool {
        let variable = &self.defs[def];
        let DeclKind::Variable(written) = variable.kind() else { return false };
        let is_constant = match self.api.filter(|_| self.is_specialization_constant(def)) {
            // Direct3D has no specialization constants, and slangc makes them uniform.
            Some(api) => api != crate::Api::Direct3d,
            None => {
                variable.has(Modifiers::CONST) && written.value.is_some() && !variable.has(Modifiers::UNIFORM)
            }
        };
        matches!(self.defs.parent(def).kind(), DeclKind::Namespace(_))
            && !variable.has(Modifiers::STATIC | Modifiers::GROUPSHARED)
            && !is_constant
    }
}
