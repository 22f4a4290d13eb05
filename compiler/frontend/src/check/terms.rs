//! Making terms in their simplest form, and putting arguments for their parameters.

use slang_ir::{Literal, Prim, Scalar, eval};
use slang_syntax::ast::DeclKind;
use smallvec::SmallVec;

use super::Checker;
use crate::defs::DefId;
use crate::ty::{Head, Item, Ty, computing_type};

pub type Terms<'a> = SmallVec<[Ty<'a>; 4]>;

/// Arguments for generic parameters. Parameters that it lacks stay as they are.
#[derive(Clone, Default)]
pub struct Substitution<'a> {
    args: SmallVec<[(DefId, Ty<'a>); 4]>,
    /// Inside `expand`: each variadic parameter stands for this element of its pack.
    pub element: Option<usize>,
}

impl<'a> Substitution<'a> {
    pub fn with(mut self, params: &[DefId], args: &[Ty<'a>]) -> Self {
        self.args.extend(params.iter().copied().zip(args.iter().copied()));
        self
    }

    /// The argument for a `Head::Param`; for a variadic one, the whole pack.
    pub fn argument(&self, param: Ty<'a>) -> Option<Ty<'a>> {
        self.args.iter().rev().find(|(known, _)| param.head == Head::Param(*known)).map(|&(_, arg)| arg)
    }

    fn present(&self, param: Ty<'a>) -> Option<Ty<'a>> {
        let arg = match (self.argument(param)?, self.element) {
            (pack, Some(index)) if pack.head == Head::Pack => {
                pack.args.get(index).copied().unwrap_or(Ty::ERROR)
            }
            (arg, _) => arg,
        };
        Some(if arg.head == Head::Expand { arg.args[0] } else { arg })
    }
}

impl<'a> Checker<'a> {
    pub fn substitution(&self, item: Item<'a>) -> Substitution<'a> {
        Substitution::default().with(self.defs[item.def].generics, item.args)
    }

    /// `ty`, which is written inside the definition of `item`, with the item's arguments.
    pub fn instantiate(&mut self, ty: Ty<'a>, item: Item<'a>) -> Ty<'a> {
        if ty.is_generic { self.substitute(ty, &self.substitution(item)) } else { ty }
    }

    pub fn substitute(&mut self, ty: Ty<'a>, with: &Substitution<'a>) -> Ty<'a> {
        match ty.parts() {
            _ if !ty.is_generic => ty,
            _ if self.has_given_up() => Ty::ERROR,
            (Head::Param(_), _) => with.present(ty).unwrap_or(ty),
            (Head::Expand, &[pattern, over]) => {
                let pack =
                    with.argument(over).unwrap_or_else(|| self.terms.intern(Head::Expand, &[over, over]));
                let elements = if pack.head == Head::Pack { pack.args } else { std::slice::from_ref(&pack) };
                let expanded = elements.iter().enumerate().map(|(index, element)| {
                    let pattern =
                        self.substitute(pattern, &Substitution { element: Some(index), ..with.clone() });
                    if element.head == Head::Expand {
                        self.make(Head::Expand, &[pattern, element.args[1]])
                    } else {
                        pattern
                    }
                });
                let expanded: Terms<'a> = expanded.collect();
                self.make(Head::Pack, &expanded)
            }
            (head, args) => {
                let args = self.substitute_all(args, with);
                self.make(head, &args)
            }
        }
    }

    pub fn substitute_all(&mut self, terms: &[Ty<'a>], with: &Substitution<'a>) -> Terms<'a> {
        terms.iter().map(|&term| self.substitute(term, with)).collect()
    }

    pub fn substitute_item(&mut self, item: Item<'a>, with: &Substitution<'a>) -> Item<'a> {
        if !item.args.iter().any(|arg| arg.is_generic) {
            return item;
        }
        let args = self.substitute_all(item.args, with);
        Item { def: item.def, args: self.list(&args) }
    }

    pub fn is_variadic(&self, param: DefId) -> bool {
        matches!(
            self.defs[param].kind(),
            DeclKind::TypeParam { variadic: true, .. } | DeclKind::ValueParam { variadic: true, .. }
        )
    }

    /// A generic parameter as its own argument.
    pub(super) fn param_term(&mut self, param: DefId) -> Ty<'a> {
        let term = self.terms.intern(Head::Param(param), &[]);
        if self.is_variadic(param) { self.terms.intern(Head::Expand, &[term, term]) } else { term }
    }

    /// `def` as it is seen from inside: each generic parameter stands for itself.
    pub fn own_item(&mut self, def: DefId) -> Item<'a> {
        let args: Terms<'a> = self.defs[def].generics.iter().map(|&param| self.param_term(param)).collect();
        Item { def, args: self.list(&args) }
    }

    /// The term, simplified as far as its arguments allow.
    pub fn make(&mut self, head: Head, args: &[Ty<'a>]) -> Ty<'a> {
        if args.iter().any(|arg| arg.has_error) || !self.admits_term(head, args) {
            return Ty::ERROR;
        }
        self.simplify(head, args).unwrap_or_else(|| self.terms.intern(head, args))
    }

    fn simplify(&mut self, head: Head, args: &[Ty<'a>]) -> Option<Ty<'a>> {
        match (head, args) {
            (Head::Each, &[component, shape]) => match shape.parts() {
                (Head::Scalar(_), _) => Some(component),
                (Head::Vector, &[_, count]) => Some(self.make(Head::Vector, &[component, count])),
                (Head::Matrix, &[_, rows, columns]) => {
                    Some(self.make(Head::Matrix, &[component, rows, columns]))
                }
                _ => None,
            },
            (Head::Pack, &[only]) if only.is_open_pack() => Some(only),
            (Head::Part(part), &[pack]) => {
                let elements = pack.known_elements()?;
                let kept = &elements[part.range(elements.len())?];
                Some(if part.is_element() { kept[0] } else { self.make(Head::Pack, kept) })
            }
            (Head::Pack, _) if args.iter().any(|arg| arg.head == Head::Pack) => {
                let parts = args.iter().flat_map(|arg| {
                    if arg.head == Head::Pack { arg.args } else { std::slice::from_ref(arg) }
                });
                Some(self.make(Head::Pack, &parts.copied().collect::<Terms<'a>>()))
            }
            (Head::Associated(def), _) => {
                let requirement = Item { def, args: self.list(args) };
                self.asking(|checker| checker.resolve_associated(requirement)).unwrap_or(Some(Ty::ERROR))
            }
            (Head::Prim(prim, scalar), _) => self.simplify_prim(prim, scalar, args),
            (Head::Convert { from, to }, &[value]) => {
                Some(self.terms.constant(value.as_literal()?.convert(from).convert(to)))
            }
            (Head::Select, &[condition, accept, reject]) => {
                Some(if condition.as_int()? != 0 { accept } else { reject })
            }
            (Head::SizeOf | Head::AlignOf, &[ty, layout]) if !ty.is_generic && !layout.is_generic => {
                let mut representations = std::mem::take(&mut self.representations);
                let extent = representations.extent(self, ty, layout);
                self.representations = representations;
                Some(self.terms.int(if head == Head::SizeOf { extent.size } else { extent.align }.into()))
            }
            (Head::PackBranch, &[pack, empty, other]) => {
                Some(if pack.known_elements()?.is_empty() { empty } else { other })
            }
            (Head::CountOf, &[pack]) => Some(self.terms.int(pack.known_elements()?.len() as i64)),
            _ => None,
        }
    }

    fn simplify_prim(&mut self, prim: Prim, scalar: Scalar, args: &[Ty<'a>]) -> Option<Ty<'a>> {
        let known: Option<SmallVec<[Literal; 3]>> = args
            .iter()
            .map(|arg| Some(arg.as_literal()?.convert(scalar).convert(computing_type(prim, scalar))))
            .collect();
        let Some(operands) = known else { return self.polynomial(prim, scalar, args) };
        let result = eval::prim(prim, &operands);
        Some(self.terms.constant(if prim.is_comparison() { result } else { result.convert(scalar) }))
    }

    /// The type that a struct, enum or interface item stands for.
    pub fn named(&mut self, item: Item<'a>) -> Ty<'a> {
        let head = match self.defs[item.def].name() {
            _ if !self.defs.is_library(item.def) => Head::Named(item.def),
            "vector" => Head::Vector,
            "matrix" => return self.make(Head::Matrix, &item.args[..3]),
            "Array" => Head::Array,
            "__Each" => Head::Each,
            _ => Head::Named(item.def),
        };
        self.make(head, item.args)
    }

    pub(super) fn vector_of(&mut self, component: Ty<'a>, count: usize) -> Ty<'a> {
        let count = self.terms.int(count as i64);
        self.make(Head::Vector, &[component, count])
    }
}
