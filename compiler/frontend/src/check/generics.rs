//! Generic parameters: their constraints, and the arguments that are written for them.

use slang_diagnostics::{Code, Diagnostic, Span};
use slang_syntax::ast::{self, DeclKind, Relation};

use super::Checker;
use super::expressions::Meaning;
use super::terms::{Substitution, Terms};
use crate::defs::DefId;
use crate::tree::{Expr, ExprKind};
use crate::ty::{Head, Item, Ty};

#[derive(Clone, Copy)]
pub struct Constraint<'a> {
    pub subject: Ty<'a>,
    pub relation: Relation,
    pub bound: Ty<'a>,
    pub optional: bool,
    pub span: Span,
}

/// An argument between `<` and `>`, before it has met its parameter.
#[derive(Clone, Copy)]
pub enum GenericArg<'a> {
    Term(Ty<'a>),
    Value(Expr<'a>),
}

impl<'a> Checker<'a> {
    /// The constraints written on `def`, but for any that is being resolved.
    pub(super) fn constraints(&mut self, def: DefId) -> Vec<Constraint<'a>> {
        self.constraints_where(def, |_| true)
    }

    fn constraints_where(
        &mut self,
        def: DefId,
        is_wanted: impl Fn(&ast::Constraint<'a>) -> bool,
    ) -> Vec<Constraint<'a>> {
        let written =
            self.defs[def].syntax.constraints.iter().enumerate().filter(|(_, written)| is_wanted(written));
        written
            .filter_map(|(index, written)| {
                self.memoized(
                    |memo| &mut memo.constraints,
                    (def, index),
                    |checker| checker.within_header(def, |checker| checker.constraint(written)),
                )
            })
            .collect()
    }

    fn constraint(&mut self, written: &ast::Constraint<'a>) -> Constraint<'a> {
        let (relation, optional, span) =
            (written.relation, written.optional, written.subject.span.to(written.bound.span));
        if relation == Relation::Holds {
            let condition = self.constant_expression(&written.subject, Ty::BOOL);
            return Constraint { subject: condition, relation, bound: condition, optional, span };
        }
        let mut subject = self.type_expression(&written.subject);
        if subject.head == Head::Expand {
            subject = subject.args[0];
        }
        let mut bound = self.type_expression(&written.bound);
        if written.relation == Relation::Conforms && !self.is_interface(bound) && !bound.has_error {
            bound = self
                .error(
                    Code::WrongKindOfName,
                    written.bound.span,
                    format!("`{}` is not an interface", self.show(bound)),
                )
                .ty;
        }
        Constraint { subject, relation, bound, optional, span }
    }

    /// The constraints that hold here and may speak of `ty`.
    pub(super) fn constraints_on(&mut self, ty: Ty<'a>, relation: Relation) -> Vec<Ty<'a>> {
        let declared_by =
            ty.find(&mut |part| matches!(part.head, Head::Param(_))).and_then(|param| match param.head {
                Head::Param(def) => Some(self.defs[def].parent),
                _ => None,
            });
        let mut scopes: Vec<_> = self.defs.ancestors(self.scope.def).collect();
        scopes.extend(declared_by.filter(|def| !scopes.contains(def)));
        // Resolving `T.A : I` asks for the bounds of `T`, which must not resolve that again.
        let name =
            if let Head::Param(def) | Head::Associated(def) = ty.head { self.defs[def].name() } else { "" };
        let may_match = |c: &ast::Constraint<'a>| {
            c.relation == relation
                && !matches!(c.subject.kind, ast::ExprKind::Member(_, last) if last.text != name)
        };
        let mut bounds = Vec::new();
        if let Some(requirement) = self.scope.requirement {
            scopes.retain(|&def| def != requirement.def);
            for constraint in self.constraints_where(requirement.def, may_match) {
                if self.instantiate(constraint.subject, requirement) == ty {
                    bounds.push(self.instantiate(constraint.bound, requirement));
                }
            }
        }
        for def in scopes {
            let relevant = self.constraints_where(def, may_match).into_iter().filter(|c| c.subject == ty);
            let is_in_force =
                |c: &Constraint<'a>| !c.optional || self.scope.established.contains(&(c.subject, c.bound));
            bounds.extend(relevant.filter(is_in_force).map(|constraint| constraint.bound));
        }
        bounds
    }

    /// `ty`, with each part that a `where A == B` in scope speaks of replaced by the other side.
    pub(super) fn reduce(&mut self, ty: Ty<'a>) -> Ty<'a> {
        if !ty.is_generic || !self.defs.has_equalities {
            return ty;
        }
        let mut args: Terms<'a> = ty.args.iter().map(|&arg| self.reduce(arg)).collect();
        if ty.head == Head::Expand {
            args[1] = ty.args[1];
        }
        let ty = if args.as_slice() == ty.args { ty } else { self.make(ty.head, &args) };
        let mut holders: Vec<_> =
            self.defs.ancestors(self.scope.def).map(|def| Item { def, args: &[] }).collect();
        holders.extend(self.scope.requirement);
        // An interface may say what its associated types are.
        ty.find(&mut |part| {
            if let (Head::Associated(def), args) = part.parts() {
                holders.extend([def, self.defs[def].parent].map(|def| Item { def, args }));
            }
            false
        });
        for holder in holders {
            for Constraint { subject, relation, bound, .. } in self.constraints(holder.def) {
                if relation != Relation::Equals {
                    continue;
                }
                let (subject, bound) = (self.instantiate(subject, holder), self.instantiate(bound, holder));
                // Always towards the simpler side, so that reducing ends.
                let rank = |side: Ty<'a>| {
                    (matches!(side.head, Head::Param(_) | Head::Associated(_)), side.depth, side.serial)
                };
                let (from, to) =
                    if rank(subject) > rank(bound) { (subject, bound) } else { (bound, subject) };
                if from == ty && to.find(&mut |part| part == from).is_none() {
                    return self.reduce(to);
                }
            }
        }
        ty
    }

    /// The first constraint of `item` that its arguments do not meet.
    pub(super) fn unmet_constraint(&mut self, item: Item<'a>) -> Option<Constraint<'a>> {
        let with = self.substitution(item);
        self.constraints(item.def).into_iter().filter(|constraint| !constraint.optional).find_map(
            |constraint| {
                let bound = self.substitute(constraint.bound, &with);
                if constraint.relation == Relation::Holds {
                    // One that is still generic is checked in each instance.
                    return (bound.as_int() == Some(0)).then_some(constraint);
                }
                let subject = self.substitute_subject(constraint.subject, &with);
                let subjects =
                    if subject.head == Head::Pack { subject.args } else { std::slice::from_ref(&subject) };
                subjects.iter().find_map(|&subject| {
                    let subject = if subject.head == Head::Expand { subject.args[0] } else { subject };
                    let instance = Constraint { subject, bound, ..constraint };
                    (!self.holds(instance)).then_some(instance)
                })
            },
        )
    }

    /// A subject that mentions a variadic parameter stands for each element.
    fn substitute_subject(&mut self, subject: Ty<'a>, with: &Substitution<'a>) -> Ty<'a> {
        let variadic =
            subject.find(&mut |part| matches!(part.head, Head::Param(def) if self.is_variadic(def)));
        let subject = variadic.map_or(subject, |over| self.make(Head::Expand, &[subject, over]));
        self.substitute(subject, with)
    }

    fn holds(&mut self, Constraint { subject, relation, bound, span, .. }: Constraint<'a>) -> bool {
        match relation {
            _ if subject.has_error || bound.has_error => true,
            Relation::Conforms => self.conforms(subject, bound),
            Relation::Holds => true,
            Relation::Equals => self.reduce(subject) == self.reduce(bound),
            Relation::Converts => self
                .try_construct(subject, &[Expr { kind: ExprKind::Default(false), ty: bound, span }], span)
                .is_ok(),
        }
    }

    pub(super) fn unmet_constraint_error(&self, constraint: Constraint<'a>, span: Span) -> Diagnostic {
        let (subject, bound) = (self.show(constraint.subject), self.show(constraint.bound));
        let message = match constraint.relation {
            Relation::Conforms => format!("`{subject}` does not conform to `{bound}`"),
            Relation::Holds => "the generic arguments do not have the right number of elements".into(),
            Relation::Equals => format!("`{subject}` is not `{bound}`"),
            Relation::Converts => format!("`{subject}` cannot be made from `{bound}`"),
        };
        Diagnostic::error(Code::UnmetConstraint, message)
            .at(span)
            .secondary(constraint.span, "required by this constraint")
    }

    pub(super) fn check_obligations(&mut self) {
        while let Some((scope, item, span)) = self.obligations.pop() {
            if let Some(unmet) = self.within(scope, |checker| checker.unmet_constraint(item)) {
                self.report(self.unmet_constraint_error(unmet, span));
            }
        }
    }

    pub(super) fn generic_args(&mut self, written: &[ast::Expr<'a>]) -> &'a [GenericArg<'a>] {
        let args: Vec<_> = written
            .iter()
            .map(|arg| match self.meaning(arg) {
                Meaning::Value(value) if !value.ty.has_error => GenericArg::Value(value),
                other => GenericArg::Term(self.meaning_as_type(other, arg.span)),
            })
            .collect();
        self.list(&args)
    }

    /// Pairs written arguments with the generics of `def`, from the first. Those left over are `None`.
    pub(super) fn match_generic_args(
        &mut self,
        def: DefId,
        mut given: &[GenericArg<'a>],
    ) -> Result<Vec<Option<Ty<'a>>>, String> {
        let params = self.defs[def].own_generics();
        let total = given.len();
        let mut matched = Vec::new();
        for (index, &param) in params.iter().enumerate() {
            let later = &params[index + 1..];
            let later_packs = later.iter().filter(|&&param| self.is_variadic(param)).count();
            let count = if self.is_variadic(param) {
                given.len().saturating_sub(later.len() - later_packs) / (later_packs + 1)
            } else {
                1
            };
            let Some((own, rest)) = given.split_at_checked(count).filter(|_| !given.is_empty()) else {
                matched.push(None);
                continue;
            };
            given = rest;
            let terms: Terms<'a> =
                own.iter().map(|&arg| self.generic_argument(param, arg)).collect::<Result<_, _>>()?;
            matched.push(Some(if self.is_variadic(param) {
                self.make(Head::Pack, &terms)
            } else {
                terms[0]
            }));
        }
        if !given.is_empty() {
            return Err(format!(
                "`{}` takes {} generic argument(s), not {total}",
                self.defs[def].name(),
                params.len()
            ));
        }
        Ok(matched)
    }

    fn generic_argument(&mut self, param: DefId, arg: GenericArg<'a>) -> Result<Ty<'a>, String> {
        let name = self.defs[param].name();
        match (self.defs[param].kind(), arg) {
            (DeclKind::ValueParam { .. }, GenericArg::Value(value)) => {
                let is_pack = value.ty.is_open_pack() || value.ty.head == Head::Pack;
                let ty = if is_pack { value.ty } else { self.type_of(param) };
                let converted = if ty.is_generic {
                    Some(value)
                } else {
                    self.try_convert(value, ty).map(|(value, _)| value)
                };
                let converted = converted.ok_or_else(|| {
                    format!("`{name}` takes a `{}`, not a `{}`", self.show(ty), self.show(value.ty))
                })?;
                self.as_argument(&converted)
                    .ok_or_else(|| format!("the argument for `{name}` is not a compile-time constant"))
            }
            (DeclKind::ValueParam { .. }, GenericArg::Term(term)) if !self.is_value_term(term) => {
                Err(format!("`{name}` takes a value, but `{}` is a type", self.show(term)))
            }
            (_, GenericArg::Term(term)) => Ok(term),
            (_, GenericArg::Value(_)) => Err(format!("`{name}` takes a type, not a value")),
        }
    }

    fn is_value_term(&self, term: Ty<'a>) -> bool {
        match term.parts() {
            (Head::Param(def), _) => matches!(self.defs[def].kind(), DeclKind::ValueParam { .. }),
            (Head::Pack | Head::Expand, parts) => parts.iter().all(|&part| self.is_value_term(part)),
            (head, _) => matches!(head, Head::Error | Head::Const(_) | Head::Prim(..)),
        }
    }

    /// The default of a generic parameter, given the arguments before it.
    pub(super) fn default_generic_argument(&mut self, param: DefId, earlier: &[Ty<'a>]) -> Option<Ty<'a>> {
        let owner = self.defs[param].parent;
        let default = self.memoized(
            |memo| &mut memo.constants,
            param,
            |checker| {
                checker.within_header(owner, |checker| match checker.defs[param].kind() {
                    _ if checker.is_variadic(param) => Some(checker.make(Head::Pack, &[])),
                    DeclKind::TypeParam { default, .. } => Some(checker.type_expression(default?)),
                    DeclKind::ValueParam { default, .. } => {
                        let ty = checker.type_of(param);
                        Some(checker.constant_expression(default?, ty))
                    }
                    _ => None,
                })
            },
        )??;
        Some(self.substitute(default, &Substitution::default().with(self.defs[owner].generics, earlier)))
    }

    /// The arguments that `generic` has, those that are given, and the defaults of the rest.
    pub(super) fn all_generic_args(
        &mut self,
        generic: Item<'a>,
        given: &[GenericArg<'a>],
    ) -> Result<Vec<Ty<'a>>, String> {
        let (matched, mut args) = (self.match_generic_args(generic.def, given)?, generic.args.to_vec());
        for (&param, arg) in self.defs[generic.def].own_generics().iter().zip(matched) {
            let arg = arg.or_else(|| self.default_generic_argument(param, &args));
            let (owner, name) = (self.defs[generic.def].name(), self.defs[param].name());
            args.push(arg.ok_or_else(|| format!("`{owner}` needs an argument for `{name}`"))?);
        }
        Ok(args)
    }

    /// The type `generic<given>`, where `generic` has only the arguments of what encloses it.
    pub(super) fn apply_generic_type(
        &mut self,
        generic: Item<'a>,
        given: &[GenericArg<'a>],
        span: Span,
    ) -> Ty<'a> {
        let args = match self.all_generic_args(generic, given) {
            Ok(args) => args,
            Err(message) => return self.error(Code::GenericArguments, span, message).ty,
        };
        let item = Item { def: generic.def, args: self.list(&args) };
        if self.scope.module != crate::defs::Defs::library()
            && !self.defs[item.def].syntax.constraints.is_empty()
        {
            self.obligations.push((self.scope.def, item, span));
        }
        let ty = self.type_of_item(item);
        let out_of_range = |size: &Ty<'a>| size.as_int().is_some_and(|size| !(1..=4).contains(&size));
        if matches!(ty.head, Head::Vector | Head::Matrix) && ty.args[1..].iter().any(out_of_range) {
            return self
                .error(Code::OutOfRange, span, "the dimensions of a vector or matrix must be from 1 to 4")
                .ty;
        }
        ty
    }

    /// An entry point with the generic arguments that the caller of the compiler gives.
    pub fn entry_instance(&mut self, def: DefId, arguments: &[Ty<'a>]) -> Result<Item<'a>, Diagnostic> {
        let (span, wanted) = (self.defs[def].span(), self.defs[def].generics.len());
        let Some(args) = arguments.get(..wanted) else {
            let error = Diagnostic::error(
                Code::GenericArguments,
                format!("this entry point needs {wanted} generic argument(s)"),
            );
            return Err(error.at(span).help("call it from an entry point or a launch that is not generic"));
        };
        let item = Item { def, args: self.list(args) };
        self.unmet_constraint(item).map_or(Ok(item), |unmet| Err(self.unmet_constraint_error(unmet, span)))
    }

    /// The type that a struct, enum, interface, alias or associated type stands for.
    pub(super) fn type_of_item(&mut self, item: Item<'a>) -> Ty<'a> {
        match self.defs[item.def].kind() {
            DeclKind::Alias(_) => {
                let target = self.type_of(item.def);
                self.instantiate(target, item)
            }
            DeclKind::AssociatedType(_) => self.make(Head::Associated(item.def), item.args),
            _ => self.named(item),
        }
    }
}
