//! Choosing among functions of one name.

use slang_diagnostics::{Code, Diagnostic, Span};
use slang_ir::SystemValue;
use slang_syntax::ast::Name;

use super::Checker;
use super::generics::{Constraint, GenericArg};
use super::infer::Inference;
use super::lookup::{Candidate, Overloads};
use super::semantics::system_value;
use super::signatures::Param;
use crate::defs::DefId;
use crate::tree::{Expr, ExprKind, Mode};
use crate::ty::{Head, Item, Ty};

/// A candidate that takes the arguments.
pub struct Chosen<'a> {
    pub name: Name<'a>,
    pub item: Item<'a>,
    pub receiver: Option<Expr<'a>>,
    /// One for each parameter, converted.
    pub args: Vec<Expr<'a>>,
    /// Of all conversions together.
    pub cost: u32,
    distance: u32,
    defaults: usize,
}

/// Why a candidate does not take the arguments. Later variants got further.
enum Mismatch<'a> {
    ArgumentCount,
    GenericArguments(String),
    NotInferred(DefId),
    Constraint(Constraint<'a>),
    Argument { position: usize, given: Expr<'a>, wanted: Ty<'a> },
}

impl Mismatch<'_> {
    fn progress(&self) -> usize {
        match self {
            Self::ArgumentCount => 0,
            Self::GenericArguments(_) => 1,
            Self::NotInferred(_) => 2,
            Self::Constraint(_) => 3,
            Self::Argument { position, .. } => 4 + position,
        }
    }
}

const MAX_CANDIDATES_SHOWN: usize = 4;

/// Whether evaluating it once for each element does no harm.
fn is_variable(value: &Expr<'_>) -> bool {
    matches!(value.kind, ExprKind::Local(_) | ExprKind::Global(_))
        || matches!(value.kind, ExprKind::Field(whole, _) if is_variable(whole))
}

impl<'a> Checker<'a> {
    /// Reports nothing, so that a caller may try something else.
    pub(super) fn choose(
        &mut self,
        overloads: Overloads<'a>,
        args: &[Expr<'a>],
    ) -> Result<Chosen<'a>, Diagnostic> {
        let args = self.splice_packs(args);
        let (mut best, mut failures): (Vec<Chosen<'a>>, _) = (Vec::new(), Vec::new());
        for &candidate in overloads.candidates {
            let is_library = |item: Item<'a>| self.defs.is_library(item.def);
            if best.iter().any(|chosen| is_library(chosen.item))
                && self.defs[candidate.item.def].has_attribute("__fallback")
            {
                continue;
            }
            match self.try_candidate(candidate, overloads, &args) {
                Ok(chosen) => best.push(chosen),
                Err(mismatch) => failures.push((candidate.item, mismatch)),
            }
        }
        if best.len() > 1 {
            self.keep_best(&mut best);
        }
        match best.len() {
            0 => Err(self.no_match_error(overloads.name, &args, failures)),
            1 => Ok(best.remove(0)),
            _ => {
                let message = format!(
                    "this call of `{}` with ({}) is ambiguous",
                    overloads.name.text,
                    self.show_types_of(&args)
                );
                let error = Diagnostic::error(Code::AmbiguousCall, message).at(overloads.name.span);
                Err(best
                    .iter()
                    .take(MAX_CANDIDATES_SHOWN)
                    .fold(error, |error, tied| self.mention(error, tied.item, "it may be")))
            }
        }
    }

    pub(super) fn splice_packs(&mut self, args: &[Expr<'a>]) -> Vec<Expr<'a>> {
        let mut spliced = Vec::with_capacity(args.len());
        for &arg in args {
            match (arg.ty.parts(), arg.kind) {
                ((Head::Pack, elements), _) if arg.ty.known_elements().is_some() && is_variable(&arg) => {
                    spliced.extend(
                        elements
                            .iter()
                            .zip(0..)
                            .map(|(&ty, index)| self.wrap(arg, ty, |pack| ExprKind::Field(pack, index))),
                    );
                }
                _ => spliced.push(arg),
            }
        }
        spliced
    }

    fn keep_best(&mut self, best: &mut Vec<Chosen<'a>>) {
        fn keep_least<'a, K: Ord + Copy>(best: &mut Vec<Chosen<'a>>, key: impl FnMut(&Chosen<'a>) -> K) {
            let keys: Vec<K> = best.iter().map(key).collect();
            let (least, mut keys) = (keys.iter().min().copied(), keys.iter().copied());
            best.retain(|_| keys.next() == least);
        }
        keep_least(best, |chosen| {
            let lacks_receiver = chosen.receiver.is_none() && self.signature(chosen.item.def).this.is_some();
            (!self.is_accessible(chosen.item.def), lacks_receiver, chosen.cost, chosen.distance)
        });
        if best.len() > 1 {
            let items: Vec<_> = best.iter().map(|chosen| chosen.item).collect();
            keep_least(best, |chosen| {
                let def = chosen.item.def;
                let beaten_by = items
                    .iter()
                    .filter(|other| self.is_narrower(other.def, def) && !self.is_narrower(def, other.def))
                    .count();
                (
                    !self.defs[def].own_generics().is_empty(),
                    beaten_by,
                    chosen.defaults,
                    self.defs[def].own_generics().len(),
                )
            });
        }
        // What is left may be declarations of one function, or one requirement of several interfaces.
        if best.len() > 1 {
            let first = best[0].item;
            let is_same = |checker: &mut Self, other: Item<'a>| {
                checker.definition_of(other.def) == checker.definition_of(first.def)
                    && other.args == first.args
                    || [first, other].iter().all(|&item| checker.requirement_this(item).is_some())
                        && other.def != first.def
            };
            if best.iter().all(|other| is_same(self, other.item)) {
                let owners: Vec<_> = best.iter().map(|chosen| self.defs[chosen.item.def].parent).collect();
                keep_least(best, |chosen| {
                    let own = self.defs[chosen.item.def].parent;
                    owners
                        .iter()
                        .any(|&other| self.bases(other).iter().any(|&base| self.derives_from(base, own)))
                });
                best.truncate(1);
            }
        }
    }

    /// Whether `general` takes whatever `narrow` takes.
    fn is_narrower(&mut self, narrow: DefId, general: DefId) -> bool {
        let (narrow_owner, general_owner) = (self.defs[narrow].parent, self.defs[general].parent);
        self.within(narrow, |checker| {
            let outer = match checker.defs[general_owner].kind() {
                slang_syntax::ast::DeclKind::Extension(..)
                    if checker.defs[narrow_owner].container().is_some() =>
                {
                    let this = checker.self_type(narrow_owner);
                    let Some(extension) = checker.apply_extension(general_owner, this) else { return false };
                    extension.args
                }
                _ => checker.own_item(general_owner).args,
            };
            let params = checker.signature(narrow).params.iter();
            let args: Vec<_> = params
                .map(|param| Expr { kind: ExprKind::Default(false), ty: param.ty, span: Span::NONE })
                .collect();
            let candidate =
                Candidate { item: Item { def: general, args: outer }, receiver: None, distance: 0 };
            let overloads = Overloads { name: Name::default(), candidates: &[], generics: None };
            checker.try_candidate(candidate, overloads, &args).is_ok_and(|chosen| chosen.cost == 0)
        })
    }

    fn try_candidate(
        &mut self,
        candidate: Candidate<'a>,
        overloads: Overloads<'a>,
        args: &[Expr<'a>],
    ) -> Result<Chosen<'a>, Mismatch<'a>> {
        let def = candidate.item.def;
        let params = self.signature(def).params;
        let given = self.distribute(params, args).ok_or(Mismatch::ArgumentCount)?;
        let item = self.infer_call(candidate.item, overloads.generics, params, &given)?;
        if let Some(unmet) = self.unmet_constraint(item) {
            return Err(Mismatch::Constraint(unmet));
        }
        let (receiver, distance) = (candidate.receiver.copied(), candidate.distance);
        let mut chosen =
            Chosen { name: overloads.name, item, receiver, args: Vec::new(), cost: 0, distance, defaults: 0 };
        for (position, (param, given)) in params.iter().zip(given).enumerate() {
            let wanted = self.instantiate(param.ty, item);
            let wanted = self.reduce(wanted);
            let span = overloads.name.span;
            let Some(given) = given else {
                chosen.defaults += 1;
                let default = Item { def: param.default.ok_or(Mismatch::ArgumentCount)?, args: item.args };
                chosen.args.push(Expr { kind: ExprKind::DefaultArgument(default), ty: wanted, span });
                continue;
            };
            let converted = match (given.kind, param.mode) {
                (ExprKind::System(_), _) => self.convert_numeric(given, wanted, true),
                (ExprKind::List(elements), _)
                    if param.ty.head == Head::Expand || wanted.head == Head::Pack =>
                {
                    self.pack_of(elements, wanted, span)
                }
                (_, Mode::In) => self.try_convert(given, wanted),
                _ => self.try_convert_place(given, wanted),
            };
            let (arg, cost) = converted.ok_or(Mismatch::Argument { position, given, wanted })?;
            chosen.args.push(arg);
            chosen.cost += cost;
        }
        Ok(chosen)
    }

    /// What each parameter is given: nothing if it has a default, and a list if it is a pack.
    fn distribute(&mut self, params: &[Param<'a>], mut args: &[Expr<'a>]) -> Option<Vec<Option<Expr<'a>>>> {
        let is_pack = |param: &Param<'a>| param.ty.is_open_pack() || param.ty.head == Head::Pack;
        let supplies_group =
            args.len() < params.len() && self.scope.closures.iter().any(|closure| closure.is_launch);
        let mut given = Vec::with_capacity(params.len());
        for (index, param) in params.iter().enumerate() {
            let span = args.first().map_or(param.name.span, |arg| arg.span);
            given.push(
                match param
                    .semantic
                    .filter(|_| supplies_group)
                    .and_then(|semantic| system_value(semantic.text))
                {
                    Some(SystemValue::GroupIndex) => {
                        Some(Expr { kind: ExprKind::System(SystemValue::GroupIndex), ty: Ty::UINT, span })
                    }
                    Some(value @ (SystemValue::GroupId | SystemValue::GroupThreadId)) => {
                        Some(Expr { kind: ExprKind::System(value), ty: self.vector_of(Ty::UINT, 3), span })
                    }
                    _ if is_pack(param) => {
                        let later = &params[index + 1..];
                        let later_packs = later.iter().filter(|param| is_pack(param)).count();
                        let own = args.split_off(
                            ..args.len().saturating_sub(later.len() - later_packs) / (later_packs + 1),
                        )?;
                        Some(Expr { kind: ExprKind::List(self.list(own)), ty: Ty::LIST, span })
                    }
                    _ => match args.split_off_first() {
                        None if param.default.is_none() => return None,
                        arg => arg.copied(),
                    },
                },
            );
        }
        args.is_empty().then_some(given)
    }

    fn infer_call(
        &mut self,
        candidate: Item<'a>,
        written: Option<&[GenericArg<'a>]>,
        params: &[Param<'a>],
        given: &[Option<Expr<'a>>],
    ) -> Result<Item<'a>, Mismatch<'a>> {
        let written = written
            .map(|written| self.match_generic_args(candidate.def, written))
            .transpose()
            .map_err(Mismatch::GenericArguments)?;
        if self.defs[candidate.def].own_generics().is_empty() {
            return Ok(candidate);
        }
        let mut inference = Inference::new(self, candidate.def, candidate.args, written);
        for (param, given) in params.iter().zip(given) {
            let Some(given) = given else { continue };
            let actual = match (given.kind, param.ty.head) {
                (ExprKind::List(elements), Head::Expand | Head::Pack) => {
                    self.make(Head::Pack, &elements.iter().map(|element| element.ty).collect::<Vec<_>>())
                }
                (ExprKind::List(elements @ [first, ..]), Head::Array | Head::Vector) => {
                    let length = self.terms.int(elements.len() as i64);
                    self.make(param.ty.head, &[first.ty, length])
                }
                _ => given.ty,
            };
            self.unify(&mut inference, param.ty, actual, param.mode == Mode::In);
        }
        self.complete(inference).map_err(Mismatch::NotInferred)
    }

    fn pack_of(&mut self, elements: &[Expr<'a>], pack: Ty<'a>, span: Span) -> Option<(Expr<'a>, u32)> {
        if let [whole] = elements
            && whole.ty == pack
        {
            return Some((*whole, 0));
        }
        if pack.head != Head::Pack || pack.args.len() != elements.len() {
            return None;
        }
        let (mut members, mut total) = (Vec::new(), 0);
        for ((&element, &ty), index) in elements.iter().zip(pack.args).zip(0..) {
            let (member, cost) = self.try_convert(element, ty)?;
            members.push((index, member));
            total += cost;
        }
        Some((Expr { kind: ExprKind::Aggregate(self.list(&members)), ty: pack, span }, total))
    }

    fn no_match_error(
        &mut self,
        name: Name<'a>,
        args: &[Expr<'a>],
        mut failures: Vec<(Item<'a>, Mismatch<'a>)>,
    ) -> Diagnostic {
        let furthest = failures.iter().map(|(_, mismatch)| mismatch.progress()).max();
        failures.retain(|(_, mismatch)| Some(mismatch.progress()) == furthest);
        let error = |code, message| Diagnostic::error(code, message).at(name.span);
        let error = match failures.as_slice() {
            [(_, Mismatch::ArgumentCount)] => error(
                Code::NoMatchingOverload,
                format!("`{}` does not take {} argument(s)", name.text, args.len()),
            ),
            [(_, Mismatch::GenericArguments(message))] => error(Code::GenericArguments, message.clone()),
            [(item, Mismatch::NotInferred(_))]
                if self.signature(item.def).params.iter().any(|param| param.ty.head == Head::Each) =>
            {
                let error = error(
                    Code::NoMatchingOverload,
                    format!(
                        "`{}` takes scalars, vectors or matrices, not ({})",
                        name.text,
                        self.show_types_of(args)
                    ),
                );
                if args.iter().any(|arg| arg.ty.is_generic) {
                    error.help("a generic parameter counts as a scalar with a constraint such as `__BuiltinFloatingPointType`")
                } else {
                    error
                }
            }
            [(_, Mismatch::NotInferred(param))] => {
                let message = format!(
                    "cannot infer `{}` of `{}` from ({})",
                    self.defs[*param].name(),
                    name.text,
                    self.show_types_of(args)
                );
                error(Code::GenericArguments, message)
            }
            [(_, Mismatch::Constraint(unmet))] => self.unmet_constraint_error(*unmet, name.span),
            [(_, Mismatch::Argument { given, wanted, .. })] => self.mismatch_error(*given, *wanted),
            _ => error(
                Code::NoMatchingOverload,
                format!("no `{}` takes ({})", name.text, self.show_types_of(args)),
            ),
        };
        failures
            .iter()
            .take(MAX_CANDIDATES_SHOWN)
            .fold(error, |error, (item, _)| self.mention(error, *item, "there is"))
    }

    fn mention(&mut self, error: Diagnostic, item: Item<'a>, lead: &str) -> Diagnostic {
        let text = format!("{lead} `{}`", self.show_signature(item));
        if self.defs.is_library(item.def) {
            error.note(text)
        } else {
            error.secondary(self.defs[item.def].span(), text)
        }
    }
}
