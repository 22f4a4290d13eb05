//! Scalars, vectors and matrices: which convert to which, and at what cost.

use slang_ir::{Literal, Scalar};

use super::Checker;
use crate::tree::{Expr, ExprKind};
use crate::ty::{Head, Ty};

/// A scalar, vector or matrix type, taken apart as [`Head::Each`] puts one together.
#[derive(Clone, Copy)]
pub struct Numeric<'a> {
    pub component: Ty<'a>,
    pub shape: Ty<'a>,
}

impl Numeric<'_> {
    pub fn is_scalar(self) -> bool {
        self.shape == Ty::BOOL
    }

    /// How many components it has, if that is known.
    pub fn count(self) -> Option<i64> {
        match self.shape.parts() {
            (Head::Scalar(_), _) => Some(1),
            (Head::Vector | Head::Matrix, [_, sizes @ ..]) => {
                sizes.iter().map(|size| size.as_int()).product()
            }
            _ => None,
        }
    }
}

/// The cost of a conversion that may lose anything. Overloads compare sums of costs.
const LOSSY: u32 = 900;

fn scalar_cost(from: Scalar, to: Scalar, literal: Option<Literal>) -> u32 {
    let (least, greatest) = Literal::integer_range(to);
    let literal_fits =
        from.is_integer() && literal.is_some_and(|value| (least..=greatest).contains(&value.as_int()));
    let widens = to.bits() > from.bits();
    // Among conversions of one kind, the nearest size is best, and 32 bits best of all.
    let distance = from.size().abs_diff(to.size());
    let unusual = to.size().abs_diff(4) + u32::from(to.size() < 4) * 4;
    match (from.is_float(), to.is_float()) {
        _ if from == to => 0,
        _ if to == Scalar::Bool => LOSSY + 50,
        (true, true) if widens => 150 + distance,
        (true, true) => LOSSY - 50 + distance,
        (true, false) => LOSSY + unusual + u32::from(!to.is_signed()),
        (false, true) => 400 + unusual * 10,
        _ if from == Scalar::Bool => 120 + unusual + u32::from(!to.is_signed()),
        _ if literal_fits => 30 + unusual + 20 * u32::from(to.is_signed() != from.is_signed()),
        _ if widens => {
            150 + distance
                + if to.is_signed() == from.is_signed() {
                    0
                } else if to.is_signed() {
                    50
                } else {
                    100
                }
        }
        _ if to.bits() == from.bits() => {
            if to.is_signed() {
                300
            } else {
                250
            }
        }
        _ => LOSSY - 50 + distance + u32::from(to.is_signed() != from.is_signed()),
    }
}

/// The type in which an operator computes: floats before integers, then the wider, then the unsigned.
fn common_scalar(a: Scalar, b: Scalar) -> Scalar {
    std::cmp::max_by_key(a, b, |scalar| {
        (scalar.is_float(), scalar.is_integer(), scalar.bits(), !scalar.is_signed())
    })
}

impl<'a> Checker<'a> {
    pub fn numeric(&mut self, ty: Ty<'a>) -> Option<Numeric<'a>> {
        let (component, shape) = match ty.parts() {
            (Head::Scalar(_), _) => (ty, Ty::BOOL),
            (Head::Vector, &[component, count]) => {
                (component, self.terms.intern(Head::Vector, &[Ty::BOOL, count]))
            }
            (Head::Matrix, &[component, rows, columns]) => {
                (component, self.terms.intern(Head::Matrix, &[Ty::BOOL, rows, columns]))
            }
            (Head::Each, &[component, shape]) => (component, shape),
            (Head::Param(_) | Head::Associated(_), _) if self.conforms_to_builtin(ty, "__BuiltinType") => {
                (ty, Ty::BOOL)
            }
            _ => return None,
        };
        Some(Numeric { component, shape })
    }

    /// Also true of a generic parameter that is a built-in type.
    pub(super) fn is_scalar(&mut self, ty: Ty<'a>) -> bool {
        self.numeric(ty).is_some_and(Numeric::is_scalar)
    }

    pub(super) fn numeric_type(&mut self, component: Ty<'a>, shape: Ty<'a>) -> Ty<'a> {
        self.make(Head::Each, &[component, shape])
    }

    /// The type that two numeric types meet in.
    pub(super) fn common_numeric(&mut self, a: Numeric<'a>, b: Numeric<'a>) -> Option<Numeric<'a>> {
        let component = match (a.component.as_scalar(), b.component.as_scalar()) {
            (Some(a), Some(b)) => Ty::scalar(common_scalar(a, b)),
            (None, Some(_)) => a.component,
            (Some(_), None) => b.component,
            (None, None) => Some(a.component).filter(|&a| a == b.component)?,
        };
        let shape = match (a.count(), b.count()) {
            _ if a.shape == b.shape || b.is_scalar() => a.shape,
            _ if a.is_scalar() => b.shape,
            (_, Some(1)) => a.shape,
            (Some(1), _) => b.shape,
            _ => return None,
        };
        Some(Numeric { component, shape })
    }

    /// Converts between numeric types and enums. An `explicit` conversion may also drop components.
    pub(super) fn convert_numeric(
        &mut self,
        value: Expr<'a>,
        to: Ty<'a>,
        explicit: bool,
    ) -> Option<(Expr<'a>, u32)> {
        let mut cost = 0;
        let mut as_numeric = |checker: &mut Self, ty: Ty<'a>, is_source: bool| match checker.enum_scalar(ty) {
            Some(scalar) => {
                cost += 100;
                (explicit || is_source).then_some(Numeric { component: Ty::scalar(scalar), shape: Ty::BOOL })
            }
            None => checker.numeric(ty),
        };
        let (source, target) = (as_numeric(self, value.ty, true)?, as_numeric(self, to, false)?);
        let literal = if let ExprKind::Literal(literal) = value.kind { Some(literal) } else { None };
        cost += match (source.component.as_scalar(), target.component.as_scalar()) {
            (Some(from), Some(to)) => scalar_cost(from, to, literal),
            _ if source.component == target.component => 0,
            (Some(_), None) => LOSSY,
            (None, _) => explicit.then_some(LOSSY)?,
        };
        let fits_inside = || {
            let sizes = target.shape.args.iter().zip(source.shape.args).skip(1);
            let is_smaller = sizes
                .into_iter()
                .all(|(to, from)| to.as_int().zip(from.as_int()).is_none_or(|(to, from)| to <= from));
            target.is_scalar() || target.shape.head == source.shape.head && is_smaller
        };
        cost += match (source.count(), target.count()) {
            _ if source.shape == target.shape => 0,
            (Some(1), _) => {
                if target.shape.head == Head::Matrix {
                    10
                } else {
                    2
                }
            }
            _ if explicit && fits_inside() => LOSSY,
            _ => return None,
        };
        Some((if value.ty == to { value } else { self.wrap(value, to, ExprKind::Convert) }, cost))
    }

    /// Whether every component of this type is an integer or a `bool`.
    pub(super) fn has_bits(&mut self, component: Ty<'a>) -> bool {
        component.as_scalar().map_or_else(
            || self.conforms_to_builtin(component, "__BuiltinLogicalType"),
            |scalar| !scalar.is_float(),
        )
    }
}
