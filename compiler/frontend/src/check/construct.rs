//! Making a value of a given type: `T(a, b)`, `(T)a` and `{ a, b }`.

use slang_diagnostics::{Code, Diagnostic, Span};
use slang_syntax::ast::{DeclKind, Modifiers, Name};

use super::Checker;
use super::infer::Inference;
use super::lookup::{Candidates, Overloads};
use super::numeric::Numeric;
use crate::tree::{Expr, ExprKind};
use crate::ty::{Head, Item, Ty};

/// The elements of a list that are still to be placed.
type Cursor<'c, 'a> = &'c mut &'a [Expr<'a>];

/// What a scalar in a list means where a vector is due.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    /// All of its components.
    OneEach,
    /// The first of them, as in C.
    Flat,
}

/// A member that an initializer list may set.
#[derive(Clone, Copy)]
struct Slot<'a> {
    index: u32,
    ty: Ty<'a>,
    has_default: bool,
}

impl<'a> Checker<'a> {
    pub(super) fn construct(&mut self, ty: Ty<'a>, args: &[Expr<'a>], span: Span) -> Expr<'a> {
        if ty.has_error {
            return Expr::error(span);
        }
        let value = self.try_construct(ty, args, span);
        self.or_report(value, span)
    }

    /// `Pair(1, 2.0)`, where the generic arguments of `Pair` follow from the values.
    pub(super) fn construct_generic(&mut self, generic: Item<'a>, args: &[Expr<'a>], span: Span) -> Expr<'a> {
        let mut inference = Inference::new(self, generic.def, generic.args, None);
        let inits = self.defs.named(generic.def, "__init").to_vec();
        let patterns: Vec<_> =
            match inits.iter().find(|&&init| self.signature(init).params.len() == args.len()) {
                Some(&init) => self.signature(init).params.iter().map(|param| param.ty).collect(),
                None if matches!(self.defs[generic.def].kind(), DeclKind::Struct(_)) => {
                    self.fields(generic.def).iter().map(|field| field.ty).collect()
                }
                None => Vec::new(),
            };
        for (&pattern, arg) in patterns.iter().zip(args) {
            self.unify(&mut inference, pattern, arg.ty, true);
        }
        let ty = match self.complete(inference) {
            Ok(item) => {
                self.obligations.push((self.scope.def, item, span));
                self.type_of_item(item)
            }
            Err(_) => self.apply_generic_type(generic, &[], span),
        };
        self.construct(ty, args, span)
    }

    pub(super) fn try_construct(
        &mut self,
        ty: Ty<'a>,
        args: &[Expr<'a>],
        span: Span,
    ) -> Result<Expr<'a>, Diagnostic> {
        let ty = self.reduce(ty);
        if let Some(value) = self.construct_builtin(ty, args, span) {
            return Ok(Expr { span, ..value });
        }
        let inits = self.inits(ty);
        let declares_inits = ty
            .as_named()
            .is_some_and(|item| inits.iter().any(|init| self.defs[init.item.def].parent == item.def));
        let by_init = if inits.is_empty() { None } else { Some(self.call_init(&inits, args, span)) };
        let failure = match (by_init, args) {
            (Some(Ok(value)), _) => return Ok(value),
            (_, [arg]) if self.try_convert(*arg, ty).is_some() => return Ok(self.convert(*arg, ty)),
            (_, [Expr { kind: ExprKind::Literal(zero), .. }])
                if zero.bits() == 0
                    && !self.is_class(ty)
                    && self.members_of(ty).is_some_and(|slots| slots.len() != 1) =>
            {
                return Ok(Expr { kind: ExprKind::Default(true), ty, span });
            }
            (_, []) if ty.is_generic && self.is_abstract(ty) => {
                return Ok(Expr { kind: ExprKind::Default(true), ty, span });
            }
            (Some(Err(error)), _) if declares_inits || self.is_abstract(ty) => return Err(error),
            (_, []) if self.is_class(ty) => return Ok(Expr { kind: ExprKind::Aggregate(&[]), ty, span }),
            (_, []) if !self.is_abstract(ty) && !self.has_mixed_visibility(ty) => {
                return Ok(Expr { kind: ExprKind::Default(true), ty, span });
            }
            _ => format!("cannot make a `{}` from ({})", self.show(ty), self.show_types_of(args)),
        };
        let error = Diagnostic::error(Code::InvalidInitializer, failure).at(span);
        match self.members_of(ty).filter(|_| !matches!(ty.head, Head::Vector)) {
            Some(slots) => {
                let value = match self.memberwise(ty, self.list(args), span) {
                    Err(_) if ty.head == Head::Matrix => return Err(error),
                    other => other?,
                };
                let ExprKind::Aggregate(given) = value.kind else { return Ok(value) };
                let is_complete = slots.iter().skip(given.len()).all(|slot| slot.has_default);
                // As in a list, the fields of a C-style struct may be left out.
                let is_c_style =
                    self.as_struct(ty).is_some() && !self.has_mixed_visibility(ty) && !self.is_class(ty);
                if is_complete || is_c_style { Ok(value) } else { Err(error) }
            }
            None => Err(error),
        }
    }

    fn construct_builtin(&mut self, ty: Ty<'a>, args: &[Expr<'a>], span: Span) -> Option<Expr<'a>> {
        match *args {
            [_] if ty == Ty::VOID => {
                return Some(self.sequence(
                    &[crate::tree::Stmt::Expr(self.alloc(args[0]))],
                    Expr { kind: ExprKind::Default(false), ty, span },
                ));
            }
            // Rounded here, so that it does not become a `double` with its other digits.
            [Expr { kind: ExprKind::Literal(literal), .. }] if ty.as_scalar().is_some() => {
                return Some(Expr { kind: ExprKind::Literal(literal.convert(ty.as_scalar()?)), ty, span });
            }
            [arg] if arg.ty == ty => return Some(arg),
            [arg] if matches!(ty.head, Head::Vector | Head::Matrix) && arg.ty == ty.args[0] => {
                return Some(self.wrap(arg, ty, ExprKind::Convert));
            }
            [arg] => {
                let numeric = self.convert_numeric(arg, ty, true).map(|(value, _)| value);
                if let Some(value) = numeric.or_else(|| self.convert_reference(arg, ty, true)) {
                    return Some(value);
                }
            }
            _ => {}
        }
        let target = self.numeric(ty)?;
        if args.is_empty() {
            return Some(Expr { kind: ExprKind::Default(false), ty, span });
        }
        let (mut parts, mut count) = (Vec::new(), Some(0));
        for &arg in args {
            let is_component = arg.ty == target.component || self.enum_scalar(arg.ty).is_some();
            let shape =
                if is_component { Numeric { shape: Ty::BOOL, ..target } } else { self.numeric(arg.ty)? };
            count = count.zip(shape.count()).map(|(sum, more)| sum + more);
            let part = self.numeric_type(target.component, shape.shape);
            parts.push(if arg.ty == part { arg } else { self.convert_numeric(arg, part, true)?.0 });
        }
        // Before Slang 2026, a scalar beside a pair fills the other half of a vector of four.
        if (count, target.count(), parts.len()) == (Some(3), Some(4), 2)
            && self.defs[self.scope.def].syntax.version < 2026
        {
            let pair = self.vector_of(target.component, 2);
            parts.iter_mut().for_each(|part| *part = self.wrap(*part, pair, ExprKind::Convert));
            count = Some(4);
        }
        let fits = count.zip(target.count()).is_none_or(|(given, wanted)| given == wanted);
        (fits && !target.is_scalar()).then(|| Expr { kind: ExprKind::Compose(self.list(&parts)), ty, span })
    }

    /// A known type meets the `__init`s that its interfaces require with these, so those are left out.
    pub(super) fn inits(&mut self, ty: Ty<'a>) -> Candidates<'a> {
        if self.is_abstract(ty) { self.members(ty, "__init") } else { self.own_members(ty, "__init") }
    }

    fn call_init(
        &mut self,
        inits: &Candidates<'a>,
        args: &[Expr<'a>],
        span: Span,
    ) -> Result<Expr<'a>, Diagnostic> {
        let overloads =
            Overloads { name: Name { text: "__init", span }, candidates: self.list(inits), generics: None };
        let chosen = self.choose(overloads, args)?;
        self.finish_call(chosen, span)
    }

    /// A call of the `__init()` of a struct, if it has one.
    pub fn default_init(&mut self, ty: Ty<'a>, span: Span) -> Option<Expr<'a>> {
        let (inits, def) = (self.inits(ty), self.as_struct(ty)?.def);
        if inits.is_empty() {
            None
        } else {
            self.within(def, |checker| checker.call_init(&inits, &[], span).ok())
        }
    }

    /// The value of `{ elements }` as a `ty`.
    pub(super) fn initialize(
        &mut self,
        ty: Ty<'a>,
        elements: &'a [Expr<'a>],
        span: Span,
    ) -> Result<Expr<'a>, Diagnostic> {
        match *elements {
            [] if self.has_mixed_visibility(ty) => {}
            [] => {
                // In an `__init`, `this = {}` must not call that `__init` again.
                let is_own =
                    self.defs[self.scope.def].name() == "__init" && self.scope.flow.result == Some(ty);
                let ty = if ty.head == Head::Array && ty.args[1] == Ty::UNSIZED {
                    self.array_of(ty.args[0], 0)
                } else {
                    ty
                };
                return Ok(Expr { kind: ExprKind::Default(!is_own), ty, span });
            }
            [only] if only.ty == ty => return Ok(only),
            _ if let Some(&[item]) = self.as_library_type(ty, "List") => {
                let array = self.make(Head::Array, &[item, Ty::UNSIZED]);
                return self
                    .memberwise(array, elements, span)
                    .and_then(|items| self.try_construct(ty, &[items], span));
            }
            _ => {}
        }
        if let Some(value) = self
            .numeric(ty)
            .and_then(|_| self.construct_builtin(ty, elements, span))
            .filter(|_| matches!(ty.head, Head::Vector | Head::Matrix))
        {
            return Ok(value);
        }
        if self.has_init_with_parameters(ty) || self.is_abstract(ty) || self.has_mixed_visibility(ty) {
            return self.try_construct(ty, elements, span);
        }
        match (self.members_of(ty), elements) {
            (None, &[only]) => self
                .try_convert(only, ty)
                .map(|(value, _)| value)
                .ok_or_else(|| self.mismatch_error(only, ty)),
            _ => self.memberwise(ty, elements, span),
        }
    }

    fn has_init_with_parameters(&mut self, ty: Ty<'a>) -> bool {
        self.as_struct(ty).is_some()
            && self.inits(ty).iter().any(|init| !self.signature(init.item.def).params.is_empty())
    }

    fn array_of(&mut self, element: Ty<'a>, length: usize) -> Ty<'a> {
        let length = self.terms.int(length as i64);
        self.make(Head::Array, &[element, length])
    }

    fn memberwise(
        &mut self,
        ty: Ty<'a>,
        mut elements: &'a [Expr<'a>],
        span: Span,
    ) -> Result<Expr<'a>, Diagnostic> {
        let reading = if self.fits_one_each(ty, elements) { Reading::OneEach } else { Reading::Flat };
        let value = self.take_members(ty, &mut elements, reading, span)?;
        match elements.first() {
            Some(extra) => Err(Diagnostic::error(
                Code::InvalidInitializer,
                format!("too many values for a `{}`", self.show(ty)),
            )
            .at(extra.span)),
            None => Ok(value),
        }
    }

    /// Whether each value suits one field of a struct, or one row of a matrix.
    fn fits_one_each(&mut self, ty: Ty<'a>, elements: &[Expr<'a>]) -> bool {
        let fits = |checker: &mut Self, value: Expr<'a>, ty| {
            value.ty == Ty::LIST || checker.try_convert(value, ty).is_some()
        };
        let types_of =
            |checker: &mut Self, ty| checker.members_of(ty).into_iter().flatten().map(|slot| slot.ty);
        let mut wanted: Vec<_> = types_of(self, ty).collect();
        match ty.head {
            Head::Matrix if ty.args[1].as_int() == Some(elements.len() as i64) => {
                wanted = wanted.repeat(elements.len())
            }
            Head::Named(_) if !elements.is_empty() => {}
            _ => return false,
        }
        // The fields of a base count as the struct's own, unless the base is given whole.
        let mut derived = ty;
        while let Some(base) = self.base_struct(derived)
            && wanted.first() == Some(&base)
            && !fits(self, elements[0], base)
        {
            wanted.splice(..1, types_of(self, base));
            derived = base;
        }
        elements.len() <= wanted.len()
            && elements.iter().zip(wanted).all(|(&value, ty)| fits(self, value, ty))
    }

    /// The members of a struct that can be set from here. For a vector, matrix or array it is one
    /// slot, which stands for each element.
    fn members_of(&mut self, ty: Ty<'a>) -> Option<Vec<Slot<'a>>> {
        let element = match ty.parts() {
            (Head::Array | Head::Vector, &[element, _]) => element,
            (Head::Matrix, &[component, _, columns]) => self.make(Head::Vector, &[component, columns]),
            _ => {
                let item =
                    self.as_struct(ty).filter(|item| !self.defs[item.def].has_attribute("__opaque"))?;
                let mut slots = Vec::new();
                for (field, index) in self.fields(item.def).iter().zip(0..) {
                    let has_default = field.def.is_some_and(
                        |def| matches!(self.defs[def].kind(), DeclKind::Variable(v) if v.value.is_some()),
                    );
                    let is_hidden = field.def.is_some_and(|def| {
                        has_default && (!self.is_accessible(def) || self.defs[def].has(Modifiers::CONST))
                    });
                    let is_inner = field.def.is_some_and(|def| {
                        self.visibility(def) < self.visibility(item.def).min(self.widest_field(item.def))
                    });
                    if !is_hidden && !is_inner {
                        slots.push(Slot { index, ty: self.instantiate(field.ty, item), has_default });
                    }
                }
                return Some(slots);
            }
        };
        Some(vec![Slot { index: 0, ty: element, has_default: false }])
    }

    /// Fills the members of `ty` from the front of `elements`, until either runs out.
    fn take_members(
        &mut self,
        mut ty: Ty<'a>,
        elements: Cursor<'_, 'a>,
        reading: Reading,
        span: Span,
    ) -> Result<Expr<'a>, Diagnostic> {
        let slots = self.members_of(ty).unwrap_or_default();
        let repeats = matches!(ty.head, Head::Array | Head::Vector | Head::Matrix);
        let count = if repeats {
            ty.args[1].as_int().map_or(usize::MAX, |count| count as usize)
        } else {
            slots.len()
        };
        let mut members: Vec<(u32, Expr<'a>)> = Vec::new();
        while members.len() < count && !elements.is_empty() {
            let slot =
                if repeats { Slot { index: members.len() as u32, ..slots[0] } } else { slots[members.len()] };
            // The first row of `T[][]` gives the length of the others.
            let wanted = members.first().filter(|_| repeats).map_or(slot.ty, |(_, first)| first.ty);
            let before = elements.len();
            members.push((slot.index, self.take_value(wanted, elements, reading, span)?));
            if repeats && elements.len() == before {
                break;
            }
        }
        if ty.head == Head::Array {
            let element = members.first().map_or(ty.args[0], |(_, first)| first.ty);
            ty = if ty.args[1] == Ty::UNSIZED {
                self.array_of(element, members.len())
            } else {
                self.make(Head::Array, &[element, ty.args[1]])
            };
        }
        Ok(Expr { kind: ExprKind::Aggregate(self.list(&members)), ty, span })
    }

    /// One value of `ty`: the next element, or as many elements as its members need.
    fn take_value(
        &mut self,
        ty: Ty<'a>,
        elements: Cursor<'_, 'a>,
        reading: Reading,
        span: Span,
    ) -> Result<Expr<'a>, Diagnostic> {
        let next = elements[0];
        let has_members =
            self.members_of(ty).is_some() && !self.is_class(ty) && !self.has_init_with_parameters(ty);
        let is_component = has_members && reading == Reading::Flat && self.is_scalar(next.ty);
        let whole = match next.kind {
            ExprKind::List(inner) => Some(self.initialize(ty, inner, next.span)?),
            _ if is_component => None,
            _ => self.try_convert(next, ty).map(|(value, _)| value),
        };
        match whole {
            Some(value) => {
                *elements = &elements[1..];
                Ok(value)
            }
            None if has_members && !self.contains_itself(ty) => {
                self.take_members(ty, elements, reading, span)
            }
            None => Err(self.mismatch_error(next, ty)),
        }
    }
}
