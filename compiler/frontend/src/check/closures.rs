//! Code as a value: lambdas, named functions, and the bodies of launches.

use slang_diagnostics::{Code, Diagnostic, Span};
use slang_ir::Id;
use slang_syntax::ast::{self, Decl, Modifiers};

use super::Checker;
use super::lookup::Overloads;
use super::scope::{Flow, OpenClosure};
use crate::defs::DefId;
use crate::tree::{Closure, Expr, ExprKind, Mode};
use crate::ty::{Head, Item, Ty};

#[derive(Clone, Copy)]
pub struct Lambda<'a> {
    /// The definition that it stands in, whose generics it shares.
    pub owner: DefId,
    pub closure: &'a Closure<'a>,
}

impl<'a> Checker<'a> {
    /// `result` is `None` if it is to be inferred.
    fn closure(
        &mut self,
        params: &'a [Decl<'a>],
        body: &ast::Stmt<'a>,
        result: Option<Ty<'a>>,
        span: Span,
    ) -> &'a Closure<'a> {
        let first_local = self.scope.locals.len();
        self.scope.closures.push(OpenClosure {
            first_local,
            captures: Vec::new(),
            is_launch: result.is_some(),
        });
        let outer = std::mem::replace(&mut self.scope.flow, Flow { result, ..Flow::default() });
        let (own, code) = self.in_block(|checker| {
            let declare = |decl| {
                let param = checker.parameter(decl);
                (
                    checker.declare_local(param.name, param.ty, !param.modifiers.has(Modifiers::CONST)),
                    param.mode,
                )
            };
            let own: Vec<_> = params.iter().map(declare).collect();
            (own, checker.statement(body))
        });
        let captures = self.scope.closures.pop().map(|closure| closure.captures).unwrap_or_default();
        let params: Vec<_> = captures.iter().map(|&(local, _)| (local, Mode::In)).chain(own).collect();
        let mut body = self.finish_body(&params, self.scope.flow.result.unwrap_or(Ty::VOID), code);
        self.scope.flow = outer;
        // The copies are never written, whatever happens to the originals.
        let mut locals = body.locals.to_vec();
        captures.iter().for_each(|(local, _)| locals[local.index()].assigned = false);
        body.locals = self.list(&locals);
        self.alloc(Closure { captures: self.list(&captures), body, span })
    }

    pub(super) fn lambda(&mut self, params: &'a [Decl<'a>], body: &ast::Stmt<'a>, span: Span) -> Expr<'a> {
        let closure = self.closure(params, body, None, span);
        self.lambdas.push(Lambda { owner: self.scope.def, closure });
        let args = self.own_item(self.scope.def).args;
        Expr {
            kind: ExprKind::Lambda(closure),
            ty: self.make(Head::Lambda(self.lambdas.len() as u32 - 1), args),
            span,
        }
    }

    /// The lambda that has the type `ty`, and its owner with the generic arguments in `ty`.
    pub fn as_lambda(&self, ty: Ty<'a>) -> Option<(&'a Closure<'a>, Item<'a>)> {
        let (Head::Lambda(index), args) = ty.parts() else { return None };
        let Lambda { owner, closure } = self.lambdas[index as usize];
        Some((closure, Item { def: owner, args }))
    }

    /// The parameters and result of a lambda or function value.
    fn callable_signature(&mut self, ty: Ty<'a>) -> (Vec<(Ty<'a>, Mode)>, Ty<'a>) {
        let (params, result, item): (Vec<_>, _, _) = match (self.as_lambda(ty), ty.parts()) {
            (Some((Closure { captures, body, .. }, owner)), _) => (
                body.params[captures.len()..]
                    .iter()
                    .map(|&(local, mode)| (body.locals[local.index()].ty, mode))
                    .collect(),
                body.result,
                owner,
            ),
            (None, (Head::Function(def), args)) => {
                let signature = self.signature(def);
                (
                    signature.params.iter().map(|param| (param.ty, param.mode)).collect(),
                    signature.result,
                    Item { def, args },
                )
            }
            _ => return (Vec::new(), Ty::ERROR),
        };
        (
            params.into_iter().map(|(ty, mode)| (self.instantiate(ty, item), mode)).collect(),
            self.instantiate(result, item),
        )
    }

    /// The `IFunc` that a lambda or function value is.
    pub(super) fn callable_interface(&mut self, ty: Ty<'a>) -> Ty<'a> {
        let (params, result) = self.callable_signature(ty);
        if params.iter().any(|&(_, mode)| mode != Mode::In) {
            return Ty::ERROR;
        }
        let params = self.make(Head::Pack, &params.into_iter().map(|(ty, _)| ty).collect::<Vec<_>>());
        self.library_type("IFunc", &[result, params])
    }

    /// Whether a lambda or function serves as this `IFunc` once its result is converted.
    pub(super) fn serves_as(&mut self, callable: Ty<'a>, interface: Ty<'a>) -> bool {
        let wanted = ["IFunc", "IMutatingFunc", "IDifferentiableFunc", "IDifferentiableMutatingFunc"]
            .into_iter()
            .find_map(|name| self.as_library_type(interface, name));
        let (Head::Lambda(_) | Head::Function(_), Some(&[result, params])) = (callable.head, wanted) else {
            return false;
        };
        let own = self.callable_interface(callable);
        own.args.get(1) == Some(&params)
            && self
                .try_convert(
                    Expr { kind: ExprKind::Default(false), ty: own.args[0], span: Span::NONE },
                    result,
                )
                .is_some()
    }

    pub(super) fn call_lambda(&mut self, lambda: Expr<'a>, args: &[Expr<'a>], span: Span) -> Expr<'a> {
        let (params, ty) = self.callable_signature(lambda.ty);
        let args = self.splice_packs(args);
        if params.len() != args.len() {
            return self.error(
                Code::NoMatchingOverload,
                span,
                format!("this lambda takes {} argument(s), not {}", params.len(), args.len()),
            );
        }
        let mut all = vec![lambda];
        for (arg, (ty, mode)) in args.into_iter().zip(params) {
            let arg = self.convert(arg, ty);
            let passed = if mode == Mode::In { Ok(arg) } else { self.check_passable(&arg).map(|()| arg) };
            all.push(self.or_report(passed, span));
        }
        Expr { kind: ExprKind::CallLambda(self.list(&all)), ty, span }
    }

    /// A function's name, used as a value.
    pub(super) fn function_value(&mut self, overloads: Overloads<'a>) -> Expr<'a> {
        let name = overloads.name;
        let with_generics = |&candidate: &super::lookup::Candidate<'a>| {
            let own =
                self.match_generic_args(candidate.item.def, overloads.generics.unwrap_or_default()).ok()?;
            Some((candidate, own.into_iter().collect::<Option<Vec<_>>>()?))
        };
        let fitting: Vec<_> = overloads.candidates.iter().filter_map(with_generics).collect();
        let Some((nearest, own)) = fitting.first().filter(|(nearest, _)| {
            fitting.get(1).is_none_or(|(next, _)| next.distance > nearest.distance)
                && self.signature(nearest.item.def).this.is_none()
        }) else {
            let error = Diagnostic::error(
                Code::WrongKindOfName,
                format!("`{}` is a function that must be called", name.text),
            )
            .at(name.span);
            return self.or_report(
                Err(error.note("a function is a value only if it is not overloaded or a method, and has its generic arguments")),
                name.span,
            );
        };
        Expr {
            kind: ExprKind::Default(false),
            ty: self.make(Head::Function(nearest.item.def), &[nearest.item.args, own].concat()),
            span: name.span,
        }
    }

    /// `__dispatch_kernel(kernel, groups, size)(args)`
    pub(super) fn dispatch_kernel(
        &mut self,
        operands: &'a [ast::Expr<'a>],
        args: &'a [ast::Expr<'a>],
        span: Span,
    ) -> Expr<'a> {
        let [kernel, groups, size] = operands else {
            return self.error(
                Code::Syntax,
                span,
                "expected `__dispatch_kernel(kernel, gridSize, blockSize)(arguments)`",
            );
        };
        let uint3 = self.vector_of(Ty::UINT, 3);
        let [groups, size] = [groups, size].map(|operand| {
            let operand = self.value(operand);
            self.convert(operand, uint3)
        });
        let call = self.call(kernel, args, span);
        let is_kernel = matches!(call.kind, ExprKind::Call(item, _) if {
            let signature = self.signature(item.def);
            signature.this.is_none() && signature.params.iter().all(|param| param.mode == Mode::In)
        });
        if !call.ty.has_error && (!is_kernel || call.ty != Ty::VOID) {
            let message = "a kernel must be a function that returns `void` and has no `out` parameters";
            return self.error(Code::InvalidEntryPoint, kernel.span, message);
        }
        Expr { kind: ExprKind::Dispatch(self.alloc([groups, size, call])), ty: Ty::VOID, span }
    }

    /// `__GPU_FOREACH(device, grid, LAMBDA(uint3 id) { ... })`
    pub(super) fn launch(&mut self, args: &'a [ast::Expr<'a>], span: Span) -> Expr<'a> {
        let [device, grid, ast::Expr { kind: ast::ExprKind::Lambda(params @ [id], body), .. }] = args else {
            return self.error(
                Code::Syntax,
                span,
                "expected `__GPU_FOREACH(device, grid, LAMBDA(uint3 id) { ... })`",
            );
        };
        let (device_type, uint3) = (self.library_type("Device", &[]), self.vector_of(Ty::UINT, 3));
        let (device, grid) = (self.value(device), self.value(grid));
        if grid.ty.head != Head::Vector && !grid.ty.has_error && grid.ty != Ty::LIST {
            let error = Diagnostic::error(
                Code::TypeMismatch,
                format!("the grid must be a `uint3`, not a `{}`", self.show(grid.ty)),
            );
            self.report(error.at(grid.span).help("for a row of threads, write `uint3(count, 1, 1)`"));
        }
        let operands = [self.convert(device, device_type), self.convert(grid, uint3)];
        let closure = self.closure(params, body, Some(Ty::VOID), span);
        let &(local, mode) = &closure.body.params[closure.captures.len()];
        let declared = closure.body.locals[local.index()].ty;
        if (declared != uint3 || mode != Mode::In) && !declared.has_error {
            self.error(Code::TypeMismatch, id.name.span, "the parameter of a launch body must be a `uint3`");
        }
        Expr { kind: ExprKind::Launch(self.alloc(operands), closure), ty: Ty::VOID, span }
    }
}
