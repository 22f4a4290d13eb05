//! How a type meets each requirement of an interface.
//!
//! A witness is a small body with the requirement's signature, which uses the type's member of the
//! same name as any code would. So conversions, default arguments and a field in the place of a
//! property all work without rules of their own.

use slang_diagnostics::{Code, Diagnostic, Span};
use slang_syntax::ast::{DeclKind, Modifiers, Name};

use super::Checker;
use super::editor::{Role, Target};
use super::expressions::Meaning;
use super::generics::GenericArg;
use super::lookup::{Candidate, Overloads};
use super::terms::Substitution;
use crate::defs::{DefId, Defs};
use crate::tree::{Body, Expr, ExprKind, Mode, Stmt};
use crate::ty::{Head, Item, Ty};

impl<'a> Checker<'a> {
    /// The code for a function or accessor of an interface, whose `This` is a known type.
    pub fn implementation(&mut self, requirement: Item<'a>) -> Option<(&'a Body<'a>, Substitution<'a>)> {
        let conformance = self.conformance_of(requirement)?;
        let Some((container, declared)) = conformance.source else {
            return self.callable_witness(requirement);
        };
        match self.witness(container.def, declared, requirement.def) {
            Some(body) => {
                let outer = self.defs[self.defs.owner(requirement.def)?].generics.len();
                let own = &self.defs[requirement.def].generics[outer..];
                Some((body, self.substitution(container).with(own, &requirement.args[outer..])))
            }
            None => Some((self.body(requirement.def)?, self.substitution(requirement))),
        }
    }

    /// Reports each requirement of the interfaces that `container` declares which it does not meet.
    pub(super) fn check_conformances(&mut self, container: DefId) {
        let this = self.self_type(container);
        let mut interfaces = Vec::new();
        self.bases(container).iter().for_each(|&base| self.collect_interfaces(base, this, &mut interfaces));
        for interface in interfaces.into_iter().filter(|_| !this.has_error) {
            let Some(item) = interface.as_named() else { continue };
            // A conformance that something else declares first is checked there.
            let known = self.within(container, |checker| checker.conformances(this, item.def));
            if known.iter().any(|c| {
                c.interface == interface && c.source.is_some_and(|(source, _)| source.def != container)
            }) {
                continue;
            }
            let args = self.with_this(item, this).args;
            let errors = self.diagnostics.len();
            let (functions, others): (Vec<_>, Vec<_>) =
                self.defs[item.def].members.iter().partition(|&&member| {
                    matches!(self.defs[member].kind(), DeclKind::Function(_) | DeclKind::Property(_))
                });
            for def in others {
                self.within(container, |checker| checker.check_associated(Item { def, args }, interface));
            }
            // With an associated type missing, the signatures of the rest mean nothing.
            for member in
                functions.into_iter().filter(|_| self.diagnostics.len() == errors).collect::<Vec<_>>()
            {
                let needed = if self.defs[member].is_function() {
                    vec![member]
                } else {
                    self.defs[member].members.clone()
                };
                if needed.into_iter().any(|def| {
                    self.witness(container, interface, def).is_none() && !self.defs[def].has_body()
                }) {
                    self.report_missing(container, interface, Item { def: member, args });
                } else if self.defs[member].is_function() {
                    self.check_stand_in(container, interface, member);
                }
            }
        }
    }

    /// A method must say that it takes the place of an interface's own, and be as differentiable.
    fn check_stand_in(&mut self, container: DefId, interface: Ty<'a>, requirement: DefId) {
        let Some(Body { code: Stmt::Expr(call) | Stmt::Return(Some(call)), .. }) =
            self.witness(container, interface, requirement)
        else {
            return;
        };
        let ExprKind::Call(method, _) = call.kind else { return };
        if self.has_differentiable_body(requirement) && !self.is_differentiable(method.def) {
            let message = format!(
                "`{}` requires `{}` to be differentiable",
                self.show(interface),
                self.defs[method.def].name()
            );
            let error = Diagnostic::error(Code::NotDifferentiable, message).at(self.defs[method.def].span());
            self.report(error.help("mark it `[Differentiable]` or `[TreatAsDifferentiable]`"));
        } else if self.defs[requirement].has_body()
            && self.defs[method.def].parent == container
            && !self.defs[method.def].has(Modifiers::OVERRIDE)
            && !self.defs.is_library(requirement)
        {
            let message = format!(
                "`{}` replaces a default of `{}`, so it needs `override`",
                self.defs[method.def].name(),
                self.show(interface)
            );
            self.invalid(method.def, &message);
        }
    }

    fn check_associated(&mut self, requirement: Item<'a>, interface: Ty<'a>) {
        let container = self.scope.def;
        let kind = self.defs[requirement.def].kind();
        if !matches!(kind, DeclKind::AssociatedType(_) | DeclKind::Variable(_))
            || !self.defs[requirement.def].own_generics().is_empty()
        {
            return;
        }
        let Some(found) = self.associated_member(requirement) else {
            return self.report_missing(container, interface, requirement);
        };
        self.note(self.defs[requirement.def].syntax.name, Target::Def(found), Role::Uses);
        let span = self.defs[found.def].span();
        if let DeclKind::Variable(_) = kind {
            let wanted = self.type_of(requirement.def);
            let wanted = self.instantiate(wanted, requirement);
            if let DeclKind::Variable(_) = self.defs[found.def].kind() {
                let ty = self.type_of(found.def);
                let ty = self.instantiate(ty, found);
                self.convert(Expr { kind: ExprKind::Default(false), ty, span }, wanted);
            }
            return;
        }
        let ty = self.make(Head::Associated(requirement.def), requirement.args);
        let mut unmet = self.unmet_constraint(requirement);
        for &bound in self.bases(requirement.def) {
            let bound = self.instantiate(bound, requirement);
            if !self.conforms(ty, bound) {
                let relation = slang_syntax::ast::Relation::Conforms;
                unmet = Some(super::generics::Constraint {
                    subject: ty,
                    optional: false,
                    relation,
                    bound,
                    span: self.defs[requirement.def].span(),
                });
            }
        }
        if let Some(unmet) = unmet {
            self.report(self.unmet_constraint_error(unmet, span));
        }
    }

    fn report_missing(&mut self, container: DefId, interface: Ty<'a>, requirement: Item<'a>) {
        let this = self.self_type(container);
        let name = self.defs[requirement.def].name();
        let namesakes = self.own_members(this, name);
        if namesakes.iter().any(|member| matches!(self.defs[member.item.def].kind(), DeclKind::Error)) {
            return;
        }
        let wanted = if self.defs[requirement.def].is_function() {
            self.show_signature(requirement)
        } else {
            name.into()
        };
        let message =
            format!("`{}` lacks `{wanted}`, which `{}` requires", self.show(this), self.show(interface));
        let error = Diagnostic::error(Code::MissingRequirement, message)
            .secondary(self.defs[requirement.def].span(), "required here");
        let error = match namesakes.iter().find(|member| self.defs[member.item.def].parent == container) {
            Some(member) => {
                error.primary(self.defs[member.item.def].span(), "this does not fit the requirement")
            }
            None => error.at(self.conformance_span(container, interface)),
        };
        self.report(error);
    }

    fn conformance_span(&mut self, container: DefId, interface: Ty<'a>) -> Span {
        let (Some(written), Some(wanted)) = (self.defs[container].container(), interface.as_named()) else {
            return Span::NONE;
        };
        let position = self.bases(container).iter().position(|&base| self.derives_from(base, wanted.def));
        position
            .and_then(|index| written.bases.get(index))
            .map_or(self.defs[container].span(), |base| base.span)
    }

    /// `None` if the type has nothing of its own that fits.
    fn witness(&mut self, container: DefId, interface: Ty<'a>, requirement: DefId) -> Option<&'a Body<'a>> {
        let build = |checker: &mut Self| {
            let this = checker.self_type(container);
            let span = checker.conformance_span(container, interface);
            let args = checker.with_this(interface.as_named()?, this).args;
            checker.within(container, |checker| {
                checker.forwarding_body(Item { def: requirement, args }, this, span)
            })
        };
        self.memoized(|memo| &mut memo.witnesses, (container, interface, requirement), build)?
    }

    /// The code for a `where To(From)`, whose types are known.
    pub fn conversion(&mut self, from: Ty<'a>, to: Ty<'a>, span: Span) -> Body<'a> {
        self.within(Defs::root(), |checker| {
            let local = checker.hidden_local(from, span);
            let value = checker.use_local(local, span);
            let converted = checker.construct(to, &[value], span);
            checker.finish_body(&[(local, Mode::In)], to, Stmt::Return(Some(checker.alloc(converted))))
        })
    }

    /// For a lambda or function, which is an `IFunc` without saying so.
    fn callable_witness(&mut self, requirement: Item<'a>) -> Option<(&'a Body<'a>, Substitution<'a>)> {
        let this = self.requirement_this(requirement)?;
        let body =
            self.within(requirement.def, |checker| checker.forwarding_body(requirement, this, Span::NONE))?;
        Some((body, Substitution::default()))
    }

    fn forwarding_body(&mut self, requirement: Item<'a>, this: Ty<'a>, span: Span) -> Option<&'a Body<'a>> {
        let signature = self.signature(requirement.def);
        self.scope.requirement = Some(requirement);
        let receiver = signature.this.map(|(_, mode)| (this, mode));
        let declared: Vec<_> = signature
            .params
            .iter()
            .map(|param| {
                let ty = self.instantiate(param.ty, requirement);
                (if ty.is_open_pack() { self.reduce(ty) } else { ty }, param.mode)
            })
            .collect();
        let (mut params, mut args) = (Vec::new(), Vec::new());
        for (ty, mode) in receiver.into_iter().chain(declared) {
            let local = self.declare_local(Name { text: "", span }, ty, mode != Mode::In);
            params.push((local, mode));
            args.push(self.use_local(local, span));
        }
        let receiver = receiver.map(|_| args.remove(0));
        let result = self.instantiate(signature.result, requirement);
        self.scope.flow.throws = signature.throws.map(|error| self.instantiate(error, requirement));
        self.scope.under_try = signature.throws.is_some();

        let value = self.forward(requirement, this, receiver, &args, span)?;
        let code = if result == Ty::VOID {
            Stmt::Expr(self.alloc(value))
        } else {
            let converted = self.try_convert(value, result)?.0;
            Stmt::Return(Some(self.alloc(converted)))
        };
        Some(self.alloc(self.finish_body(&params, result, code)))
    }

    fn forward(
        &mut self,
        requirement: Item<'a>,
        this: Ty<'a>,
        receiver: Option<Expr<'a>>,
        args: &[Expr<'a>],
        span: Span,
    ) -> Option<Expr<'a>> {
        let is_accessor = matches!(self.defs.parent(requirement.def).kind(), DeclKind::Property(_));
        let member = if is_accessor { self.defs[requirement.def].parent } else { requirement.def };
        let name = Name { text: self.defs[member].name(), span };
        let (args, new_value) = match args.split_last() {
            Some((value, indices)) if is_accessor && self.defs[requirement.def].name() == "set" => {
                (indices, Some(*value))
            }
            _ => (args, None),
        };
        let builtin = match name.text {
            "__init" => return self.try_construct(this, args, span).ok(),
            "operator()" if matches!(this.head, Head::Lambda(_) | Head::Function(_)) => {
                return Some(self.call_value(receiver?, args, span));
            }
            "__subscript" => self.builtin_index(receiver?, args, span),
            _ => None,
        };
        let value = match builtin {
            Some(element) => element,
            None => {
                let (members, receiver) =
                    (self.members(this, name.text), receiver.map(|receiver| self.alloc(receiver)));
                let usable = members.into_iter().filter(|found| self.may_stand_for(found.item.def, member));
                let candidates: Vec<_> = usable.map(|found| Candidate { receiver, ..found }).collect();
                if self.defs[member].is_overloadable() {
                    self.forward_call(member, name, &candidates, args)?
                } else {
                    let nearest = *candidates.iter().min_by_key(|candidate| candidate.distance)?;
                    let Meaning::Value(value) = self.candidate_meaning(nearest, name) else { return None };
                    value
                }
            }
        };
        let Some(new_value) = new_value else { return Some(value) };
        self.check_writable(&value).ok()?;
        let new_value = self.try_convert(new_value, value.ty)?.0;
        Some(Expr { kind: ExprKind::Assign(self.alloc(value), self.alloc(new_value)), ty: value.ty, span })
    }

    fn forward_call(
        &mut self,
        requirement: DefId,
        name: Name<'a>,
        candidates: &[Candidate<'a>],
        args: &[Expr<'a>],
    ) -> Option<Expr<'a>> {
        let generics: Vec<_> = self.defs[requirement]
            .own_generics()
            .iter()
            .map(|&param| GenericArg::Term(self.param_term(param)))
            .collect();
        let is_usable = |c: &&Candidate<'a>| self.defs[c.item.def].is_overloadable();
        let candidates = self.list(&candidates.iter().filter(is_usable).copied().collect::<Vec<_>>());
        let explicit = Overloads { name, candidates, generics: Some(self.list(&generics)) };
        let chosen = self
            .choose(explicit, args)
            .or_else(|_| self.choose(Overloads { generics: None, ..explicit }, args))
            .ok()?;
        // A condition on a pack is checked in each instance, so the requirement must have one to be checked too.
        let has_condition = |checker: &mut Self, def| {
            checker.constraints(def).iter().any(|found| found.relation == slang_syntax::ast::Relation::Holds)
        };
        if has_condition(self, chosen.item.def) && !generics.is_empty() && !has_condition(self, requirement) {
            return None;
        }
        self.finish_call(chosen, name.span).ok()
    }

    /// A member of an interface may serve only with code of its own, and only where that cannot
    /// lead back to `requirement`.
    fn may_stand_for(&mut self, member: DefId, requirement: DefId) -> bool {
        let (owner, required_by) = (self.defs[member].parent, self.defs[requirement].parent);
        if !self.defs[owner].is_interface() {
            return true;
        }
        let has_code = |def: DefId| {
            self.defs[def].has_body() || self.defs[def].members.iter().any(|&part| self.defs[part].has_body())
        };
        owner != required_by
            && has_code(member)
            && (!has_code(requirement)
                || self.bases(owner).iter().any(|&base| self.derives_from(base, required_by)))
    }
}
