//! The signatures and bodies of functions.

use slang_diagnostics::{Code, Diagnostic};

use slang_syntax::ast::{self, Decl, DeclKind, Modifiers, Name};

use super::Checker;
use super::editor::{Role, Target};
use crate::defs::DefId;
use crate::tree::{Body, Expr, ExprKind, Mode, Stmt};
use crate::ty::Ty;

#[derive(Clone, Copy)]
pub struct Signature<'a> {
    pub this: Option<(Ty<'a>, Mode)>,
    pub params: &'a [Param<'a>],
    pub result: Ty<'a>,
    pub throws: Option<Ty<'a>>,
}

#[derive(Clone, Copy)]
pub struct Param<'a> {
    pub name: Name<'a>,
    pub ty: Ty<'a>,
    pub mode: Mode,
    pub modifiers: Modifiers,
    pub semantic: Option<Name<'a>>,
    /// The parameter as a definition, if it has a default value.
    pub default: Option<DefId>,
}

impl<'a> Signature<'a> {
    /// The type and mode of each parameter, `this` first.
    pub fn all(self) -> impl Iterator<Item = (Ty<'a>, Mode)> {
        self.this.into_iter().chain(self.params.iter().map(|param| (param.ty, param.mode)))
    }
}

impl<'a> Checker<'a> {
    /// Of a function, accessor, property or subscript, in its own generic terms.
    pub fn signature(&mut self, def: DefId) -> Signature<'a> {
        let known = self.memoized(
            |memo| &mut memo.signatures,
            def,
            |checker| checker.within(def, |checker| checker.read_signature(def)),
        );
        known.unwrap_or_else(|| {
            self.report_cycle(def);
            Signature { this: None, params: &[], result: Ty::ERROR, throws: None }
        })
    }

    fn read_signature(&mut self, def: DefId) -> Signature<'a> {
        let name = self.defs[def].name();
        let this = self.defs.owner(def).map(|owner| self.self_type(owner));
        let is_static = self.defs[def].has(Modifiers::STATIC) || name == "__init";
        let (params, result, throws) = match self.defs[def].kind() {
            DeclKind::Function(function) if matches!(self.defs.parent(def).kind(), DeclKind::Property(_)) => {
                return self.accessor_signature(def, function);
            }
            DeclKind::Function(function) => {
                let result = match function.result {
                    Some(result) => self.type_expression(result),
                    None => this.filter(|_| name == "__init").unwrap_or(Ty::VOID),
                };
                (function.params, result, function.throws.map(|error| self.type_expression(error)))
            }
            DeclKind::Property(property) => (property.params, self.type_expression(property.ty), None),
            _ => (&[][..], Ty::ERROR, None),
        };
        let params: Vec<_> = params.iter().map(|param| self.parameter(param)).collect();
        let this = this.filter(|_| !is_static).map(|ty| (ty, self.this_mode(def, false)));
        Signature { this, params: self.list(&params), result, throws }
    }

    fn this_mode(&self, def: DefId, mutates_by_default: bool) -> Mode {
        let has = |name| self.defs[def].has_attribute(name);
        let mutates = has("mutating") || has("__ref") || mutates_by_default && !has("nonmutating");
        // The fields of an object are written through any copy of its handle.
        let is_class = self.defs.owner(def).is_some_and(|owner| self.defs[owner].has(Modifiers::CLASS));
        if mutates && !is_class { Mode::InOut } else { Mode::In }
    }

    fn accessor_signature(&mut self, def: DefId, accessor: &ast::Function<'a>) -> Signature<'a> {
        let property = self.signature(self.defs[def].parent);
        let is_setter = self.defs[def].name() == "set";
        let this = property.this.map(|(ty, _)| {
            (
                ty,
                if is_setter || !self.defs[def].has(Modifiers::REFERENCE) {
                    self.this_mode(def, is_setter)
                } else {
                    Mode::In
                },
            )
        });
        if !is_setter {
            return Signature { this, ..property };
        }
        let name = accessor
            .params
            .first()
            .map_or(Name { text: "newValue", span: self.defs[def].span() }, |param| param.name);
        let value = Param {
            name,
            ty: property.result,
            mode: Mode::In,
            modifiers: Modifiers::default(),
            semantic: None,
            default: None,
        };
        Signature {
            this,
            params: self.list(&[property.params, &[value]].concat()),
            result: Ty::VOID,
            throws: None,
        }
    }

    pub(super) fn parameter(&mut self, decl: &'a Decl<'a>) -> Param<'a> {
        let DeclKind::Variable(variable) = decl.kind else {
            unreachable!("the parser makes each parameter a variable")
        };
        let modifiers = decl.modifiers;
        let mode = match (modifiers.has(Modifiers::OUT), modifiers.has(Modifiers::IN)) {
            _ if modifiers.has(Modifiers::INOUT) => Mode::InOut,
            (true, true) => Mode::InOut,
            (true, false) => Mode::Out,
            (false, _) => Mode::In,
        };
        let ty = variable.ty.map_or(Ty::ERROR, |ty| self.value_type_expression(ty));
        let default = variable.value.map(|_| self.defs.add(decl, self.scope.def, self.scope.module));
        // A `groupshared` parameter names the caller's memory.
        let mode = if modifiers.has(Modifiers::GROUPSHARED) { Mode::InOut } else { mode };
        let (Name { text: name, span }, constant) = (decl.name, None);
        let local = crate::tree::Local { name, ty, span, mutable: true, assigned: false, constant };
        self.note(decl.name, Target::Local(local), Role::Declares);
        Param { name: decl.name, ty, mode, modifiers, semantic: variable.semantic, default }
    }

    /// The checked body of a function, or the initializer of a variable or parameter as a body.
    pub fn body(&mut self, def: DefId) -> Option<&'a Body<'a>> {
        let known = self.memoized(
            |memo| &mut memo.bodies,
            def,
            |checker| {
                checker.within(def, |checker| {
                    let body = match checker.defs[def].kind() {
                        DeclKind::Function(function) => checker.function_body(def, function.body?),
                        DeclKind::Variable(variable) => {
                            checker.initializer_body(def, variable, variable.value?)
                        }
                        _ => return None,
                    };
                    Some(checker.alloc(body))
                })
            },
        );
        known.unwrap_or_else(|| {
            self.report_cycle(def);
            None
        })
    }

    pub(super) fn declare_this(&mut self, ty: Ty<'a>, mutable: bool) -> crate::tree::LocalId {
        let this =
            self.declare_local(Name { text: "this", span: self.defs[self.scope.def].span() }, ty, mutable);
        self.scope.this = Some(this);
        this
    }

    fn function_body(&mut self, def: DefId, tokens: ast::Body<'a>) -> Body<'a> {
        let signature = self.signature(def);
        let span = self.defs[def].span();
        let mut params: Vec<_> = signature
            .this
            .map(|(ty, mode)| (self.declare_this(ty, mode != Mode::In), mode))
            .into_iter()
            .collect();
        for param in signature.params {
            params.push((
                self.declare_local(param.name, param.ty, !param.modifiers.has(Modifiers::CONST)),
                param.mode,
            ));
        }
        let constructed =
            (self.defs[def].name() == "__init").then(|| self.declare_this(signature.result, true));
        self.scope.precise = self.defs[def].has(Modifiers::PRECISE)
            || signature.params.iter().any(|p| p.modifiers.has(Modifiers::PRECISE));
        self.scope.flow.result = Some(signature.result);
        self.scope.flow.throws = signature.throws;

        let errors = self.diagnostics.len();
        let generics = self.defs[def].generics.iter().map(|&param| &self.defs[param]);
        let type_params = generics.filter(|param| matches!(param.kind(), DeclKind::TypeParam { .. }));
        let syntax = self.syntax.parse_body(
            tokens,
            signature.params.iter().map(|param| param.name.text),
            type_params.map(|param| param.name()),
            &mut self.diagnostics,
        );
        let mut code = self.statement(syntax);
        if let Some(this) = constructed {
            let kind = if self.is_class(signature.result) {
                ExprKind::Aggregate(&[])
            } else {
                ExprKind::Default(false)
            };
            let start = Expr { kind, ty: signature.result, span };
            let end = self.use_local(this, span);
            code = Stmt::Block(self.list(&[
                Stmt::Let(this, self.alloc(start)),
                code,
                Stmt::Return(Some(self.alloc(end))),
            ]));
        } else if signature.result != Ty::VOID && self.diagnostics.len() == errors && code.can_complete() {
            let message = format!("`{}` may end without returning a value", self.defs[def].name());
            self.report(
                Diagnostic::warning(Code::MissingReturn, message).primary(span, "it then returns zero"),
            );
        }
        self.finish_body(&params, signature.result, code)
    }

    /// The definition with a body that a prototype or an `extern` declaration stands for.
    pub fn definition_of(&mut self, def: DefId) -> DefId {
        let is_prototype = self.defs[def].is_function() && !self.defs[def].has_body();
        if !is_prototype && !self.defs[def].has(Modifiers::EXTERN)
            || self.defs.is_library(def)
            || self.derivative(def).is_some()
        {
            return def;
        }
        let namesakes = self.defs.named(self.defs[def].parent, self.defs[def].name()).to_vec();
        let defines = |checker: &mut Self, other: DefId| {
            let is_exported = checker.defs[other].has(Modifiers::EXPORT);
            if checker.defs[def].is_function() {
                checker.defs[other].has_body()
                    && (is_prototype || is_exported)
                    && checker.same_parameters(def, other)
            } else {
                is_exported
            }
        };
        namesakes.into_iter().find(|&other| other != def && defines(self, other)).unwrap_or(def)
    }

    /// Whether two functions take the same generics and parameters.
    pub(super) fn same_parameters(&mut self, first: DefId, second: DefId) -> bool {
        let (a, b) = (self.signature(first), self.signature(second));
        let kinds = |def: DefId| {
            self.defs[def].generics.iter().map(|&param| std::mem::discriminant(&self.defs[param].kind()))
        };
        if a.params.len() != b.params.len() || !kinds(first).eq(kinds(second)) {
            return false;
        }
        let as_first = crate::ty::Item { def: second, args: self.own_item(first).args };
        let (own, other) = (self.constraints(first), self.constraints(second));
        a.params.iter().zip(b.params).all(|(a, b)| {
            (a.mode == Mode::In) == (b.mode == Mode::In) && a.ty == self.instantiate(b.ty, as_first)
        }) && own.len() == other.len()
            && own.iter().zip(&other).all(|(a, b)| a.bound == self.instantiate(b.bound, as_first))
    }
}
