//! Working out generic arguments from the types that they must produce.

use slang_syntax::ast::Relation;

use super::Checker;
use super::terms::{Substitution, Terms};
use crate::defs::DefId;
use crate::ty::{Head, Item, Ty};

pub struct Inference<'a> {
    def: DefId,
    outer: &'a [Ty<'a>],
    params: &'a [DefId],
    found: Vec<Found<'a>>,
    /// The sizes of vectors that were given a scalar.
    one_by_default: Vec<usize>,
}

#[derive(Clone, Copy)]
enum Found<'a> {
    Nothing,
    /// An argument converts to it, so a later one may widen it.
    AtLeast(Ty<'a>),
    Exactly(Ty<'a>),
}

impl<'a> Inference<'a> {
    /// For the own generics of `def`, some of which may be `written` already.
    pub fn new(
        checker: &Checker<'a>,
        def: DefId,
        outer: &'a [Ty<'a>],
        written: Option<Vec<Option<Ty<'a>>>>,
    ) -> Self {
        let params = checker.defs[def].own_generics();
        let found = match written {
            Some(written) => {
                written.into_iter().map(|arg| arg.map_or(Found::Nothing, Found::Exactly)).collect()
            }
            None => vec![Found::Nothing; params.len()],
        };
        Self { def, outer, params, found, one_by_default: Vec::new() }
    }

    fn position(&self, ty: Ty<'a>) -> Option<usize> {
        self.params.iter().position(|&param| ty.head == Head::Param(param))
    }

    fn get(&self, index: usize) -> Option<Ty<'a>> {
        match self.found[index] {
            Found::Nothing => None,
            Found::AtLeast(ty) | Found::Exactly(ty) => Some(ty),
        }
    }
}

impl<'a> Checker<'a> {
    /// Learns what it can from `actual` standing where `pattern` is declared. Whether the two fit
    /// in the end is for the caller to check. With `converts`, `actual` may still be converted.
    pub(super) fn unify(
        &mut self,
        inference: &mut Inference<'a>,
        pattern: Ty<'a>,
        actual: Ty<'a>,
        converts: bool,
    ) {
        if !pattern.is_generic || actual == Ty::LIST {
            return;
        }
        if let Some(index) = inference.position(pattern) {
            inference.found[index] = match inference.found[index] {
                Found::Exactly(_) => return,
                _ if !converts => Found::Exactly(actual),
                Found::Nothing => Found::AtLeast(actual),
                Found::AtLeast(earlier) => Found::AtLeast(self.join(earlier, actual).unwrap_or(earlier)),
            };
            return;
        }
        match (pattern.parts(), actual.parts()) {
            ((Head::Each, &[component, shape]), _) => {
                if let Some(numeric) = self.numeric(actual) {
                    self.unify(inference, component, numeric.component, converts);
                    self.unify(inference, shape, numeric.shape, converts);
                }
            }
            ((Head::Expand, &[element, over]), _) => self.unify_pack(inference, element, over, actual),
            ((Head::Pack, patterns), (Head::Pack, actuals))
                if patterns.iter().any(|part| part.head == Head::Expand) =>
            {
                self.unify_around_pack(inference, patterns, actuals);
            }
            ((head, patterns), (other, actuals)) if head == other && !matches!(head, Head::Associated(_)) => {
                for (index, (&pattern, &actual)) in patterns.iter().zip(actuals).enumerate() {
                    self.unify(
                        inference,
                        pattern,
                        actual,
                        converts && index == 0 && matches!(head, Head::Vector | Head::Matrix),
                    );
                }
            }
            ((Head::Named(def), _), _) if self.defs[def].is_interface() => {
                if let Some(conformance) = self.conformances(actual, def).first() {
                    // The result of a lambda or function converts to that of an `IFunc`.
                    if let (Head::Lambda(_) | Head::Function(_), [wanted, ..], [result, ..]) =
                        (actual.head, pattern.args, conformance.interface.args)
                    {
                        self.unify(inference, *wanted, *result, true);
                    }
                    self.unify(inference, pattern, conformance.interface, false);
                }
            }
            ((Head::Both, both), _) => {
                both.iter().for_each(|&part| self.unify(inference, part, actual, false))
            }
            _ if converts => self.unify_converted(inference, pattern, actual),
            _ => {}
        }
    }

    fn unify_converted(&mut self, inference: &mut Inference<'a>, pattern: Ty<'a>, actual: Ty<'a>) {
        if matches!(pattern.head, Head::Vector | Head::Matrix) && self.is_scalar(actual) {
            self.unify(inference, pattern.args[0], actual, true);
            let sizes = pattern.args[1..]
                .iter()
                .filter(|_| pattern.head == Head::Vector)
                .filter_map(|&size| inference.position(size));
            inference.one_by_default.extend(sizes.collect::<Vec<_>>());
        } else if self.buffer_access(pattern).is_some() && self.buffer_access(actual).is_some() {
            pattern
                .args
                .iter()
                .zip(actual.args)
                .for_each(|(&pattern, &actual)| self.unify(inference, pattern, actual, false));
        } else if let Some(inner) = self.base_struct(actual).or_else(|| self.block_contents(actual)) {
            self.unify(inference, pattern, inner, true);
        } else if let Some(&[value]) = self
            .as_library_type(pattern, "Optional")
            .filter(|_| self.as_library_type(actual, "__None").is_none())
        {
            self.unify(inference, value, actual, true);
        }
    }

    /// `expand element` against a pack: each variadic parameter gets one argument for each of its types.
    fn unify_pack(&mut self, inference: &mut Inference<'a>, element: Ty<'a>, over: Ty<'a>, actual: Ty<'a>) {
        let actuals = if actual.head == Head::Pack { actual.args } else { std::slice::from_ref(&actual) };
        let is_open = |index: &usize| {
            let param = Head::Param(inference.params[*index]);
            let is_used = over.head == param || element.find(&mut |part| part.head == param).is_some();
            is_used && self.is_variadic(inference.params[*index]) && inference.get(*index).is_none()
        };
        let mut packs: Vec<(usize, Terms<'a>)> =
            (0..inference.params.len()).filter(is_open).map(|index| (index, Terms::new())).collect();
        for &actual in actuals {
            let expanded = (actual.head == Head::Expand).then(|| actual.args[1]);
            self.unify(inference, element, if expanded.is_some() { actual.args[0] } else { actual }, true);
            for (index, pack) in &mut packs {
                let found = inference.get(*index).unwrap_or(Ty::VOID);
                pack.push(expanded.map_or(found, |over| self.make(Head::Expand, &[found, over])));
                inference.found[*index] = Found::Nothing;
            }
        }
        for (index, pack) in packs {
            inference.found[index] = Found::Exactly(self.make(Head::Pack, &pack));
        }
    }

    /// `A, expand each T, B` against a list of types.
    fn unify_around_pack(
        &mut self,
        inference: &mut Inference<'a>,
        patterns: &[Ty<'a>],
        mut actuals: &[Ty<'a>],
    ) {
        for (index, &pattern) in patterns.iter().enumerate() {
            let later = &patterns[index + 1..];
            let later_packs = later.iter().filter(|pattern| pattern.head == Head::Expand).count();
            let count = if pattern.head == Head::Expand {
                actuals.len().saturating_sub(later.len() - later_packs) / (later_packs + 1)
            } else {
                1
            };
            let Some((own, rest)) = actuals.split_at_checked(count) else { return };
            let actual = if pattern.head == Head::Expand { self.make(Head::Pack, own) } else { own[0] };
            self.unify(inference, pattern, actual, false);
            actuals = rest;
        }
    }

    /// Fills the gaps from constraints and defaults. The error is a parameter that is still unknown.
    pub(super) fn complete(&mut self, mut inference: Inference<'a>) -> Result<Item<'a>, DefId> {
        if inference.params.is_empty() {
            return Ok(Item { def: inference.def, args: inference.outer });
        }
        for constraint in self.constraints(inference.def) {
            let is_unknown = |inference: &Inference<'a>, ty: Ty<'a>| {
                ty.find(&mut |part| {
                    inference.position(part).is_some_and(|index| inference.get(index).is_none())
                })
                .is_some()
            };
            if constraint.relation == Relation::Conforms {
                self.widen_to_fit(&mut inference, constraint.subject, constraint.bound);
            }
            for (known, open) in
                [(constraint.subject, constraint.bound), (constraint.bound, constraint.subject)]
            {
                let informs = known == constraint.subject || constraint.relation == Relation::Equals;
                if informs && !is_unknown(&inference, known) && is_unknown(&inference, open) {
                    let args =
                        (0..inference.params.len()).map(|index| inference.get(index).unwrap_or(Ty::ERROR));
                    let args: Terms<'a> = inference.outer.iter().copied().chain(args).collect();
                    let known = self.substitute(
                        known,
                        &Substitution::default().with(self.defs[inference.def].generics, &args),
                    );
                    self.unify(&mut inference, open, known, false);
                }
            }
        }
        let mut args: Terms<'a> = inference.outer.into();
        for (index, &param) in inference.params.iter().enumerate() {
            let arg = inference.get(index).or_else(|| self.default_generic_argument(param, &args));
            let arg = arg.or_else(|| inference.one_by_default.contains(&index).then(|| self.terms.int(1)));
            args.push(arg.ok_or(param)?);
        }
        Ok(Item { def: inference.def, args: self.list(&args) })
    }

    /// Lets `sin(1)` mean `sin(1.0)`: a number that does not meet its bound converts to one that does.
    fn widen_to_fit(&mut self, inference: &mut Inference<'a>, subject: Ty<'a>, bound: Ty<'a>) {
        let Some(index) = inference.position(subject).filter(|_| !bound.is_generic) else { return };
        let Found::AtLeast(found) = inference.found[index] else { return };
        if let Some(scalar) = self.scalar_of(found)
            && !scalar.is_float()
            && !self.conforms(found, bound)
            && let Some(wider) = [Ty::scalar(scalar), Ty::INT, Ty::FLOAT]
                .into_iter()
                .find(|&wider| self.conforms(wider, bound))
        {
            inference.found[index] = Found::AtLeast(wider);
        }
    }
}
