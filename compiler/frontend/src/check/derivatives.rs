//! `fwd_diff(f)` and `bwd_diff(f)`: each is a function without a body, with the generics of `f`.

use slang_autodiff::Direction;
use slang_diagnostics::{Code, Diagnostic, Span};
use slang_syntax::ast::{self, Decl, DeclKind, Modifiers, Name};

use super::Checker;
use super::differentials::Role;
use super::expressions::Meaning;
use super::lookup::{Candidate, Overloads};
use super::signatures::{Param, Signature};
use crate::defs::DefId;
use crate::tree::{Expr, Mode};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Derivative {
    pub primal: DefId,
    pub direction: Direction,
    /// It is still a method, and `this` has no derivative. Otherwise `this` is its first parameter.
    pub is_bound: bool,
}

pub(super) fn direction_named(name: &str) -> Option<Direction> {
    match name.strip_prefix("__").unwrap_or(name) {
        "fwd_diff" => Some(Direction::Forward),
        "bwd_diff" => Some(Direction::Backward),
        _ => None,
    }
}

/// Whether the backward function has a parameter for this one, and how that is passed.
pub fn backward_mode(mode: Mode, role: Role) -> Option<Mode> {
    match (role, mode) {
        (Role::Value, Mode::In | Mode::InOut) => Some(Mode::InOut),
        (Role::Constant, Mode::Out) => None,
        _ => Some(Mode::In),
    }
}

impl<'a> Checker<'a> {
    /// Whether a function, or the property that it is an accessor of, has one of these attributes.
    pub fn is_marked(&self, def: DefId, names: &[&str]) -> bool {
        let property =
            Some(self.defs.parent(def)).filter(|parent| matches!(parent.kind(), DeclKind::Property(_)));
        property
            .into_iter()
            .chain([&self.defs[def]])
            .any(|def| names.iter().any(|name| def.has_attribute(name)))
    }

    /// Whether the source asks for derivatives of the function's body.
    pub fn has_differentiable_body(&self, def: DefId) -> bool {
        self.derivative(def).is_some()
            || self.is_marked(def, &["Differentiable", "ForwardDifferentiable", "BackwardDifferentiable"])
    }

    pub fn is_differentiable(&mut self, def: DefId) -> bool {
        let def = self.definition_of(def);
        self.defs.is_library(def)
            || self.has_differentiable_body(def)
            || self.is_marked(def, &["TreatAsDifferentiable", "MaybeDifferentiable"])
            || self.has_replacement(def)
    }

    pub fn derivative(&self, def: DefId) -> Option<Derivative> {
        self.memo.derivatives.get(&def).copied()
    }

    /// Whether each parameter, `this` first, and last the result, is declared to have no derivative.
    pub fn exclusions(&mut self, def: DefId) -> Vec<bool> {
        let signature = self.signature(def);
        let this =
            signature.this.map(|_| self.is_marked(def, &["NoDiffThis"]) || self.derivative(def).is_some());
        let params = signature.params.iter().map(|param| param.modifiers.has(Modifiers::NO_DIFF));
        let is_constant =
            matches!(self.defs[def].kind(), DeclKind::Function(function) if function.is_constant);
        this.into_iter()
            .chain(params)
            .chain([is_constant || self.defs[def].has(Modifiers::NO_DIFF)])
            .collect()
    }

    /// The role of each parameter of the primal function, `this` first, and last that of its result.
    pub fn roles(&mut self, Derivative { primal, is_bound, .. }: Derivative) -> Vec<Role> {
        let (signature, mut excluded) = (self.signature(primal), self.exclusions(primal));
        excluded[0] |= is_bound;
        let types = signature.all().map(|(ty, _)| ty).chain([signature.result]).zip(excluded);
        self.within(primal, |checker| {
            types
                .map(|(ty, is_excluded)| if is_excluded { Role::Constant } else { checker.role(ty) })
                .collect()
        })
    }

    pub(super) fn declare_derivative(&mut self, derivative: Derivative) -> DefId {
        if let Some(&known) = self.memo.derivative_defs.get(&derivative) {
            return known;
        }
        let primal = *self.defs[derivative.primal].syntax;
        let is_constant = self.exclusions(derivative.primal).last() == Some(&true);
        let kind = DeclKind::Function(self.alloc(ast::Function { is_constant, ..Default::default() }));
        let operator = if derivative.direction == Direction::Forward { "fwd_diff" } else { "bwd_diff" };
        let name =
            Name { text: self.arena.alloc_str(&format!("{operator}({})", primal.name.text)), ..primal.name };
        let def = self
            .defs
            .add_beside(self.alloc(Decl { name, kind, attributes: &[], ..primal }), derivative.primal);
        let signature = self.derived_signature(derivative);
        self.memo.signatures.insert(def, Some(signature));
        self.memo.derivatives.insert(def, derivative);
        self.memo.derivative_defs.insert(derivative, def);
        def
    }

    fn derived_signature(&mut self, derivative: Derivative) -> Signature<'a> {
        let (primal, roles) = (self.signature(derivative.primal), self.roles(derivative));
        let span = self.defs[derivative.primal].span();
        let param = |text, ty, mode| Param {
            name: Name { text, span },
            ty,
            mode,
            modifiers: Modifiers::default(),
            semantic: None,
            default: None,
        };
        let all = primal
            .this
            .map(|(ty, mode)| param("this", ty, mode))
            .into_iter()
            .chain(primal.params.iter().copied());
        self.within(derivative.primal, |checker| {
            let derive = |(param, &role): (Param<'a>, &Role)| {
                let (ty, mode) = match (derivative.direction, role, param.mode) {
                    (Direction::Forward, _, mode) => (checker.paired(param.ty, role), mode),
                    (_, Role::Value, Mode::Out) => (checker.differential(param.ty, role), Mode::In),
                    (_, _, mode) => (checker.paired(param.ty, role), backward_mode(mode, role)?),
                };
                let modifiers =
                    if role == Role::Constant { Modifiers::NO_DIFF } else { Modifiers::default() };
                Some(Param {
                    ty,
                    mode,
                    modifiers,
                    semantic: None,
                    default: param.default.filter(|_| role == Role::Constant),
                    ..param
                })
            };
            let mut params: Vec<_> = all.zip(&roles).filter_map(derive).collect();
            let result = match (derivative.direction, roles[roles.len() - 1]) {
                (Direction::Forward, role) => checker.paired(primal.result, role),
                (Direction::Backward, role) => {
                    let seed = (role == Role::Value).then(|| checker.differential(primal.result, role));
                    params.extend(seed.map(|ty| param("resultDerivative", ty, Mode::In)));
                    crate::ty::Ty::VOID
                }
            };
            let this = derivative.is_bound.then(|| params.remove(0)).map(|this| (this.ty, this.mode));
            Signature { this, params: checker.list(&params), result, throws: None }
        })
    }

    pub(super) fn differentiate(
        &mut self,
        direction: Direction,
        operand: &ast::Expr<'a>,
        span: Span,
    ) -> Meaning<'a> {
        let overloads = match self.meaning(operand) {
            Meaning::Overloads(overloads) => Some(overloads),
            Meaning::Value(value) if value.ty.has_error => return Meaning::Value(value),
            Meaning::Value(value) => self.methods(value, "operator()", operand.span),
            _ => None,
        };
        let Some(overloads) = overloads else {
            return Meaning::Value(self.error(
                Code::NotDifferentiable,
                operand.span,
                "expected a function to differentiate",
            ));
        };
        let mut candidates = Vec::new();
        for &candidate in overloads.candidates {
            let (primal, signature) = (candidate.item.def, self.signature(candidate.item.def));
            if !self.defs[primal].is_function()
                || signature.throws.is_some()
                || !self.is_differentiable(primal)
            {
                continue;
            }
            let bound = candidate.receiver.filter(|_| signature.this.is_some()).map(Some);
            for receiver in bound.into_iter().chain([None]) {
                let def =
                    self.declare_derivative(Derivative { primal, direction, is_bound: receiver.is_some() });
                candidates.push(Candidate {
                    item: crate::ty::Item { def, ..candidate.item },
                    receiver,
                    ..candidate
                });
            }
        }
        let Some(first) = candidates.first() else {
            let error = Diagnostic::error(
                Code::NotDifferentiable,
                format!("`{}` is not differentiable", overloads.name.text),
            );
            self.report(
                error.at(operand.span).help("mark it `[Differentiable]`; a function that throws cannot be"),
            );
            return Meaning::Value(Expr::error(span));
        };
        let name = Name { text: self.defs[first.item.def].name(), span };
        Meaning::Overloads(Overloads { name, candidates: self.list(&candidates), ..overloads })
    }
}
