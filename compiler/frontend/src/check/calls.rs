//! Calls and subscripts.

use slang_diagnostics::{Code, Diagnostic, Span};
use slang_ir::Access;
use slang_syntax::ast::{self, DeclKind, Name};

use super::Checker;
use super::editor::{Role, Target};
use super::expressions::Meaning;
use super::generics::GenericArg;
use super::lookup::{Candidate, Overloads};
use super::overloads::Chosen;
use super::scope::Enclosing;
use crate::tree::{Expr, ExprKind, JumpTarget, Mode};
use crate::ty::{Head, Item, Ty};

impl<'a> Checker<'a> {
    pub(super) fn call(&mut self, callee: &ast::Expr<'a>, args: &'a [ast::Expr<'a>], span: Span) -> Expr<'a> {
        if let Some(unfinished) = self.unfinished_call(callee, args) {
            return unfinished;
        }
        if let ast::ExprKind::Name(name) = callee.kind
            && let Some(special) = self.special_call(name, args, span)
        {
            return special;
        }
        if let ast::ExprKind::Call(inner, operands) = callee.kind
            && matches!(inner.kind, ast::ExprKind::Name("__dispatch_kernel"))
        {
            return self.dispatch_kernel(operands, args, span);
        }
        let under_try = std::mem::take(&mut self.scope.under_try);
        let meaning = self.meaning(callee);
        let args = self.values(args);
        if args.iter().any(has_error) {
            return Expr::error(span);
        }
        self.scope.under_try = under_try;
        let call = match meaning {
            Meaning::Overloads(overloads) => self.call_overloads(overloads, &args, span),
            Meaning::Value(value) => self.call_value(value, &args, span),
            Meaning::Generic(generic) => self.construct_generic(generic, &args, span),
            other => {
                let ty = self.meaning_as_type(other, callee.span);
                self.construct(ty, &args, span)
            }
        };
        self.scope.under_try = false;
        call
    }

    pub(super) fn call_overloads(
        &mut self,
        overloads: Overloads<'a>,
        args: &[Expr<'a>],
        span: Span,
    ) -> Expr<'a> {
        let call = self.choose(overloads, args).and_then(|chosen| self.finish_call(chosen, span));
        self.or_report(call, span)
    }

    /// The members `name` of a value, as overloads.
    pub(super) fn methods(&mut self, receiver: Expr<'a>, name: &'a str, span: Span) -> Option<Overloads<'a>> {
        let mut members = self.members(receiver.ty, name);
        members.retain(|member| self.defs[member.item.def].is_overloadable());
        let receiver = self.alloc(receiver);
        members.iter_mut().for_each(|member| member.receiver = Some(receiver));
        (!members.is_empty()).then(|| Overloads {
            name: Name { text: name, span },
            candidates: self.list(&members),
            generics: None,
        })
    }

    pub(super) fn call_value(&mut self, callee: Expr<'a>, args: &[Expr<'a>], span: Span) -> Expr<'a> {
        match callee.ty.parts() {
            (Head::Error, _) => Expr::error(span),
            (Head::Lambda(_), _) => self.call_lambda(callee, args, span),
            (Head::Function(def), all) => {
                let (outer, own) = all.split_at(self.defs[def].inherited);
                let candidates =
                    self.list(&[Candidate { item: Item { def, args: outer }, receiver: None, distance: 0 }]);
                let generics =
                    Some(self.list(&own.iter().map(|&arg| GenericArg::Term(arg)).collect::<Vec<_>>()));
                let name = Name { text: self.defs[def].name(), span };
                self.call_overloads(Overloads { name, candidates, generics }, args, span)
            }
            _ => match self.methods(callee, "operator()", span) {
                Some(overloads) => self.call_overloads(overloads, args, span),
                None => self.error(
                    Code::WrongKindOfName,
                    callee.span,
                    format!("a `{}` cannot be called", self.show(callee.ty)),
                ),
            },
        }
    }

    pub(super) fn finish_call(&mut self, chosen: Chosen<'a>, span: Span) -> Result<Expr<'a>, Diagnostic> {
        let Chosen { name, item, receiver, mut args, .. } = chosen;
        self.note(name, Target::Def(item), Role::Uses);
        if !self.is_accessible(item.def) {
            return Err(self.inaccessible_error(item.def, name));
        }
        let signature = self.signature(item.def);
        for (param, arg) in signature.params.iter().zip(&args).filter(|(param, _)| param.mode != Mode::In) {
            self.check_passable(arg).map_err(|error| {
                error.note(format!("`{}` writes its parameter `{}`", name.text, param.name.text))
            })?;
        }
        if let Some((this, mode)) = signature.this {
            let this = self.instantiate(this, item);
            let receiver = self.receiver_as(receiver, this, name)?;
            if mode != Mode::In {
                self.check_writable(&receiver)
                    .map_err(|error| error.note(format!("`{}` is `[mutating]`", name.text)))?;
            }
            args.insert(0, receiver);
        }
        let ty = self.instantiate(signature.result, item);
        if let DeclKind::Property(_) = self.defs[item.def].kind() {
            return Ok(Expr { kind: ExprKind::Accessor(self.alloc(item), self.list(&args)), ty, span });
        }
        let is_dynamic =
            signature.this.is_none() && signature.throws.is_none() && self.requirement_this(item).is_some();
        if let Some(receiver) = receiver.filter(|receiver| {
            is_dynamic && self.is_abstract(receiver.ty) && !matches!(receiver.ty.head, Head::Param(_))
        }) {
            args.insert(0, self.receiver_as(Some(receiver), receiver.ty, name)?);
            return Ok(Expr { kind: ExprKind::CallOnTypeOf(self.alloc(item), self.list(&args)), ty, span });
        }
        let call = Expr { kind: ExprKind::Call(self.alloc(item), self.list(&args)), ty, span };
        let Some(error) = signature.throws else { return Ok(call) };
        if !std::mem::take(&mut self.scope.under_try) {
            return Err(Diagnostic::error(
                Code::InvalidControlFlow,
                format!("`{}` may throw, so its call needs `try`", name.text),
            )
            .at(span));
        }
        let error = self.instantiate(error, item);
        let handler = self.handler_for(error, span)?;
        Ok(self.wrap(call, ty, |call| ExprKind::Try(call, handler)))
    }

    /// Where an error of this type goes from here: to a handler, or with `None` out of the function.
    pub(super) fn handler_for(
        &mut self,
        error: Ty<'a>,
        span: Span,
    ) -> Result<Option<JumpTarget>, Diagnostic> {
        for enclosing in self.scope.flow.enclosing.iter().rev() {
            match *enclosing {
                Enclosing::Handler(target, caught) if caught.is_none_or(|caught| caught == error) => {
                    return Ok(Some(target));
                }
                Enclosing::Defer => {
                    return Err(Diagnostic::error(
                        Code::InvalidControlFlow,
                        "an error cannot leave a `defer` or the step of a `for`",
                    )
                    .at(span));
                }
                _ => {}
            }
        }
        if error.has_error
            || self.scope.flow.throws.is_some_and(|declared| declared == error || declared.has_error)
        {
            return Ok(None);
        }
        let error = self.show(error);
        let uncaught =
            Diagnostic::error(Code::InvalidControlFlow, format!("nothing catches this `{error}`")).at(span);
        Err(uncaught.help(format!("add a `catch`, or declare the function `throws {error}`")))
    }

    pub(super) fn index(&mut self, base: Expr<'a>, args: &[Expr<'a>], span: Span) -> Expr<'a> {
        if base.ty.has_error || args.iter().any(has_error) {
            return Expr::error(span);
        }
        if let Some(element) = self.builtin_index(base, args, span) {
            return element;
        }
        if let (Some(_), &[index]) = (self.pointee(base.ty), args) {
            return self.pointer_element(base, index, span);
        }
        if let (Some(&[ty]), &[index]) = (self.as_library_type(base.ty, "List"), args) {
            let index = self.convert(index, Ty::UINT);
            return Expr { kind: ExprKind::Item(self.alloc(base), self.alloc(index)), ty, span };
        }
        if let Some(contents) = self.block_contents(base.ty) {
            return self.index(self.wrap(base, contents, |block| ExprKind::Field(block, 0)), args, span);
        }
        match self.methods(base, "__subscript", span).or_else(|| self.methods(base, "operator[]", span)) {
            Some(overloads) => self.call_overloads(overloads, args, span),
            None => {
                let message =
                    format!("a `{}` cannot be indexed by ({})", self.show(base.ty), self.show_types_of(args));
                self.error(Code::InvalidOperands, span, message)
            }
        }
    }

    /// An element of an array, vector, matrix or structured buffer.
    pub(super) fn builtin_index(
        &mut self,
        base: Expr<'a>,
        args: &[Expr<'a>],
        span: Span,
    ) -> Option<Expr<'a>> {
        let (ty, length) = match base.ty.parts() {
            (Head::Array | Head::Vector, &[element, length]) => (element, length.as_int()),
            (Head::Matrix, &[component, rows, columns]) => {
                (self.make(Head::Vector, &[component, columns]), rows.as_int())
            }
            (_, &[element, ..]) if self.buffer_access(base.ty).is_some() => (element, None),
            _ => return None,
        };
        let &[index] = args else { return None };
        if self.scalar_of(index.ty).is_none() && !self.numeric(index.ty)?.is_scalar() {
            return None;
        }
        if let (Some(length), ExprKind::Literal(written)) = (length, index.kind)
            && !written.scalar().is_float()
            && !(0..length.into()).contains(&written.as_int())
        {
            let message = format!("the index {} is outside a `{}`", written.as_int(), self.show(base.ty));
            return Some(self.error(Code::OutOfRange, index.span, message));
        }
        let index = self.alloc(self.wrap(index, Ty::UINT, ExprKind::Convert));
        Some(Expr { kind: ExprKind::Index(self.alloc(base), index), ty, span })
    }

    /// What a structured buffer allows. Its first two generic arguments are its element and layout.
    pub fn buffer_access(&self, ty: Ty<'a>) -> Option<Access> {
        match ty
            .as_named()
            .filter(|item| self.defs.is_library(item.def))
            .map(|item| self.defs[item.def].name())?
        {
            "StructuredBuffer" => Some(Access::Read),
            "RWStructuredBuffer" => Some(Access::ReadWrite),
            _ => None,
        }
    }
}

pub(super) fn has_error(value: &Expr<'_>) -> bool {
    value.ty.has_error || matches!(value.kind, ExprKind::List(elements) if elements.iter().any(has_error))
}
