//! The functions that users give in place of a derivative, or of a function in derived code.
//!
//! Each is reached through a small body with the signature that is wanted, as a witness is.

use rustc_hash::FxHashMap;
use slang_autodiff::Direction;
use slang_diagnostics::{Code, Diagnostic, Span};
use slang_syntax::ast::{self, Attribute, DeclKind, Name};

use super::Checker;
use super::derivatives::Derivative;
use super::expressions::Meaning;
use super::generics::GenericArg;
use super::lookup::{Candidate, Overloads};
use crate::defs::{DefId, Defs};
use crate::tree::{Body, Expr, Mode, Stmt};
use crate::ty::{Item, Ty};

/// A derivative, or with `None` a primal substitute.
pub type Replaced = Option<Direction>;

const ATTRIBUTES: [(Replaced, &str, &str); 3] = [
    (Some(Direction::Forward), "ForwardDerivative", "ForwardDerivativeOf"),
    (Some(Direction::Backward), "BackwardDerivative", "BackwardDerivativeOf"),
    (None, "PrimalSubstitute", "PrimalSubstituteOf"),
];

/// A function that names the one that it stands for.
#[derive(Clone, Copy)]
pub(super) struct Offer<'a> {
    by: DefId,
    replaces: Replaced,
    /// What its attribute names.
    named: Overloads<'a>,
}

pub(super) type Offers<'a> = FxHashMap<DefId, Vec<Offer<'a>>>;

#[derive(Clone, Copy)]
pub struct Replacement<'a> {
    pub body: &'a Body<'a>,
    /// Whether `this` stays the receiver.
    pub is_bound: bool,
}

impl<'a> Checker<'a> {
    fn offers(&mut self, primal: DefId) -> Vec<Offer<'a>> {
        if self.memo.offers.is_none() {
            self.memo.offers = Some(Offers::default());
            let users: Vec<_> = self.defs.ids().filter(|&def| !self.defs.is_library(def)).collect();
            for (by, (replaces, _, name)) in
                users.into_iter().flat_map(|def| ATTRIBUTES.map(|kind| (def, kind)))
            {
                let Some(named) = self.defs[by]
                    .syntax
                    .attribute(name)
                    .and_then(|attribute| self.functions_in(by, attribute))
                else {
                    continue;
                };
                for candidate in named.candidates {
                    let def = self.definition_of(candidate.item.def);
                    self.memo.offers.get_or_insert_default().entry(def).or_default().push(Offer {
                        by,
                        replaces,
                        named,
                    });
                }
            }
        }
        self.memo.offers.as_ref().and_then(|offers| offers.get(&primal)).cloned().unwrap_or_default()
    }

    /// The functions that an attribute of `def` names.
    fn functions_in(&mut self, def: DefId, attribute: &Attribute<'a>) -> Option<Overloads<'a>> {
        self.within(def, |checker| {
            let meaning = match attribute.args {
                [written] => checker
                    .accessor_named(written)
                    .map(Meaning::Overloads)
                    .unwrap_or_else(|| checker.meaning(written)),
                _ => Meaning::Namespace(Defs::root()),
            };
            match meaning {
                Meaning::Overloads(overloads) => return Some(overloads),
                Meaning::Value(value) if value.ty.has_error => {}
                _ => drop(checker.error(
                    Code::InvalidAttribute,
                    attribute.name.span,
                    "this attribute takes a function",
                )),
            }
            None
        })
    }

    /// `property.get` or `__subscript.set`.
    fn accessor_named(&mut self, written: &ast::Expr<'a>) -> Option<Overloads<'a>> {
        let ast::ExprKind::Member(&ast::Expr { kind: ast::ExprKind::Name(property), .. }, name) =
            written.kind
        else {
            return None;
        };
        let found = if matches!(name.text, "get" | "set") { self.visible(property) } else { return None };
        let accessor = |found: Candidate<'a>| {
            matches!(self.defs[found.item.def].kind(), DeclKind::Property(_)).then_some(())?;
            Some(Candidate {
                item: Item { def: self.accessor(found.item.def, name.text)?, ..found.item },
                ..found
            })
        };
        let candidates: Vec<_> = found.into_iter().filter_map(accessor).collect();
        (!candidates.is_empty()).then(|| Overloads {
            name,
            candidates: self.list(&candidates),
            generics: None,
        })
    }

    pub fn has_replacement(&mut self, def: DefId) -> bool {
        self.differentiates()
            && (ATTRIBUTES.iter().any(|(_, name, _)| self.defs[def].has_attribute(name))
                || !self.offers(def).is_empty())
    }

    /// What stands for `primal`, if anything does and fits this instance.
    pub fn replacement(&mut self, primal: Item<'a>, replaces: Replaced) -> Option<Replacement<'a>> {
        if let Some(stated) = self.stated_replacement(primal, replaces) {
            return stated.ok();
        }
        let offers = self.offers(primal.def).into_iter().filter(|offer| offer.replaces == replaces);
        offers.into_iter().find_map(|offer| self.accept_offer(primal, offer).ok())
    }

    fn stated_replacement(
        &mut self,
        primal: Item<'a>,
        replaces: Replaced,
    ) -> Option<Result<Replacement<'a>, Diagnostic>> {
        let attribute = self.defs[primal.def]
            .syntax
            .attribute(ATTRIBUTES.iter().find(|(kind, ..)| *kind == replaces)?.1)?;
        let (named, with) = (self.functions_in(primal.def, attribute)?, self.substitution(primal));
        let candidates = named
            .candidates
            .iter()
            .map(|&found| Candidate { item: self.substitute_item(found.item, &with), ..found });
        let candidates: Vec<_> = candidates.collect();
        let generics = named.generics.map(|written| {
            let terms = written.iter().map(|&arg| match arg {
                GenericArg::Term(term) => Some(term),
                GenericArg::Value(value) => self.as_argument(&value),
            });
            let terms: Vec<_> = terms.map(|term| term.unwrap_or(Ty::ERROR)).collect();
            let args: Vec<_> =
                terms.into_iter().map(|term| GenericArg::Term(self.substitute(term, &with))).collect();
            self.list(&args)
        });
        let overloads = Overloads { candidates: self.list(&candidates), generics, ..named };
        Some(self.forward_to(primal, replaces, overloads, primal.def).map(|(found, _)| found))
    }

    fn accept_offer(
        &mut self,
        primal: Item<'a>,
        Offer { by, replaces, named }: Offer<'a>,
    ) -> Result<Replacement<'a>, Diagnostic> {
        let (name, span) = (self.defs[by].syntax.name, named.name.span);
        let misfit = Diagnostic::error(
            Code::NotDifferentiable,
            format!("`{}` does not fit `{}`", name.text, named.name.text),
        )
        .at(span);
        let written = named
            .generics
            .and_then(|written| self.match_generic_args(primal.def, written).ok())
            .unwrap_or_default();
        let own = &primal.args[self.defs[primal.def].inherited..];
        if written
            .iter()
            .zip(own)
            .any(|(written, own)| written.is_some_and(|ty| !ty.is_generic && !own.is_generic && ty != *own))
        {
            return Err(misfit);
        }
        let this = self
            .defs
            .owner(primal.def)
            .map(|owner| self.self_type(owner))
            .map(|this| self.instantiate(this, primal));
        let members = this
            .map(|this| self.within(primal.def, |checker| checker.members(this, name.text)))
            .unwrap_or_default();
        let alone = Candidate { item: Item { def: by, args: &[] }, receiver: None, distance: 0 };
        let found = members
            .into_iter()
            .find(|member| member.item.def == by)
            .or((self.defs[by].inherited == 0).then_some(alone));
        let Some(candidate) = found else { return Err(misfit) };
        let overloads =
            Overloads { name: Name { span, ..name }, candidates: self.list(&[candidate]), generics: None };
        match self.forward_to(primal, replaces, overloads, by)? {
            // Among overloads, only the types say which is meant.
            (_, 1..) if named.candidates.len() > 1 => Err(misfit),
            (found, _) => Ok(found),
        }
    }

    /// Also gives the cost of the conversions. `scope` is where the functions are accessible.
    fn forward_to(
        &mut self,
        primal: Item<'a>,
        replaces: Replaced,
        overloads: Overloads<'a>,
        scope: DefId,
    ) -> Result<(Replacement<'a>, u32), Diagnostic> {
        let is_method = self.signature(primal.def).this.is_some();
        let mut attempt = |is_bound| {
            let def = replaces.map_or(primal.def, |direction| {
                self.declare_derivative(Derivative { primal: primal.def, direction, is_bound })
            });
            let (body, cost) = self
                .within(scope, |checker| checker.calling_body(Item { def, ..primal }, overloads, is_bound))?;
            Ok((Replacement { body, is_bound }, cost))
        };
        attempt(is_method).or_else(|error| {
            if is_method { attempt(false).map_err(|_: Diagnostic| error) } else { Err(error) }
        })
    }

    /// A body with the signature of `wanted`, which calls one of `overloads`.
    fn calling_body(
        &mut self,
        wanted: Item<'a>,
        overloads: Overloads<'a>,
        is_bound: bool,
    ) -> Result<(&'a Body<'a>, u32), Diagnostic> {
        let (signature, span) = (self.signature(wanted.def), overloads.name.span);
        let (mut params, mut args) = (Vec::new(), Vec::<Expr<'a>>::new());
        for (ty, mode) in signature.all() {
            let ty = self.instantiate(ty, wanted);
            let local = self.declare_local(Name { text: "", span }, ty, true);
            params.push((local, mode));
            args.push(self.use_local(local, span));
        }
        let receiver = is_bound.then(|| self.alloc(args.remove(0)));
        let candidates = self.list(
            &overloads.candidates.iter().map(|&found| Candidate { receiver, ..found }).collect::<Vec<_>>(),
        );
        let same: Vec<_> =
            wanted.args[self.defs[wanted.def].inherited..].iter().map(|&arg| GenericArg::Term(arg)).collect();
        let explicit =
            Overloads { candidates, generics: overloads.generics.or(Some(self.list(&same))), ..overloads };
        let chosen = self
            .choose(explicit, &args)
            .or_else(|_| self.choose(Overloads { candidates, ..overloads }, &args))?;
        let modes = self.signature(chosen.item.def).params.iter().map(|param| param.mode != Mode::In);
        if modes
            .zip(&params[usize::from(is_bound)..])
            .any(|(is_written, (_, mode))| !is_written && *mode != Mode::In)
        {
            return Err(Diagnostic::error(
                Code::NotDifferentiable,
                format!("a parameter of `{}` must be `inout`", overloads.name.text),
            )
            .at(span));
        }
        let (cost, result) = (chosen.cost, self.instantiate(signature.result, wanted));
        let call = self.finish_call(chosen, span)?;
        let code = match result == Ty::VOID {
            true => Stmt::Expr(self.alloc(call)),
            false => {
                let (value, _) =
                    self.try_convert(call, result).ok_or_else(|| self.mismatch_error(call, result))?;
                Stmt::Return(Some(self.alloc(value)))
            }
        };
        Ok((self.alloc(self.finish_body(&params, result, code)), cost))
    }

    /// Reports the attributes of `def` that name a function which does not fit.
    pub(super) fn check_replacements(&mut self, def: DefId) {
        for (replaces, stated, offered) in ATTRIBUTES {
            let attribute =
                self.defs[def].syntax.attribute(stated).or(self.defs[def].syntax.attribute(offered));
            let Some(attribute) = attribute else { continue };
            if self.defs.owner(def).is_some_and(|owner| self.defs[owner].is_interface())
                && !self.defs[def].has_body()
            {
                self.error(
                    Code::InvalidAttribute,
                    attribute.name.span,
                    "a requirement has no code, so it can neither have nor be a derivative",
                );
                continue;
            }
            let own = self.own_item(def);
            let outcome = self.stated_replacement(own, replaces).map(|found| found.map(drop));
            if let Some(Err(error)) = outcome.or_else(|| self.check_offer(def, replaces, attribute)) {
                self.report_misfit(error, attribute.name.span);
            }
        }
    }

    fn check_offer(
        &mut self,
        by: DefId,
        replaces: Replaced,
        attribute: &Attribute<'a>,
    ) -> Option<Result<(), Diagnostic>> {
        let (named, mut failure) = (self.functions_in(by, attribute)?, None);
        for candidate in named.candidates {
            let primal = self.own_item(candidate.item.def);
            // It may be meant for only some instances.
            if primal.args.len() != self.defs[by].generics.len()
                || !primal.args.is_empty() && self.defs[by].parent != self.defs[primal.def].parent
            {
                return None;
            }
            match self.accept_offer(primal, Offer { by, replaces, named }) {
                Ok(_)
                    if replaces.is_none()
                        && self.has_differentiable_body(primal.def)
                        && !self.is_differentiable(by) =>
                {
                    let message = "the substitute of a differentiable function must be differentiable";
                    return Some(Err(Diagnostic::error(Code::NotDifferentiable, message)));
                }
                Ok(_) => return None,
                Err(error) => failure = failure.or(Some(Err(error))),
            }
        }
        failure
    }

    fn report_misfit(&mut self, error: Diagnostic, span: Span) {
        self.report(error.primary(span, "the functions that this attribute joins must fit each other"));
    }
}
