//! One form for the sums and products of generic integers, so that `N + N` and `2 * N` are one term.

use std::collections::BTreeMap;

use slang_ir::{Literal, Prim, Scalar};

use super::Checker;
use crate::ty::{Head, Ty};

/// A product can square their number. A larger term stays as it is written.
const MAX_SUMMANDS: usize = 64;
const MAX_DEGREE: usize = 16;

/// Unknown factors in the order of their serial numbers, and the known one. All arithmetic wraps.
type Summand<'a> = (Vec<Ty<'a>>, i64);

fn summands<'a>(head: Head, args: &[Ty<'a>], scalar: Scalar) -> Option<Vec<Summand<'a>>> {
    let of = |term: Ty<'a>| {
        let known = term.as_int().map(|value| vec![(Vec::new(), value)]);
        known.or_else(|| summands(term.head, term.args, scalar)).unwrap_or_else(|| vec![(vec![term], 1)])
    };
    let negated =
        |term| of(term).into_iter().map(|(factors, count): Summand<'a>| (factors, count.wrapping_neg()));
    let all: Vec<_> = match (head, args) {
        (Head::Prim(_, own), _) if own != scalar => return None,
        (Head::Prim(Prim::Neg, _), &[a]) => negated(a).collect(),
        (Head::Prim(Prim::Add, _), &[a, b]) => [of(a), of(b)].concat(),
        (Head::Prim(Prim::Sub, _), &[a, b]) => of(a).into_iter().chain(negated(b)).collect(),
        (Head::Prim(Prim::Mul, _), &[a, b]) => {
            let (left, right) = (of(a), of(b));
            let pairs = left.iter().flat_map(|a| right.iter().map(move |b| (a, b)));
            pairs.map(|(a, b)| ([&a.0[..], &b.0].concat(), a.1.wrapping_mul(b.1))).collect()
        }
        _ => return None,
    };
    let mut merged = BTreeMap::new();
    for (mut factors, count) in all {
        factors.sort_by_key(|factor| factor.serial);
        let serials: Vec<_> = factors.iter().map(|factor| factor.serial).collect();
        let (_, sum): &mut Summand<'a> = merged.entry((serials.is_empty(), serials)).or_insert((factors, 0));
        *sum = sum.wrapping_add(count);
    }
    let merged: Vec<_> = merged.into_values().filter(|&(_, count)| count != 0).collect();
    (merged.len() <= MAX_SUMMANDS && merged.iter().all(|(factors, _)| factors.len() <= MAX_DEGREE))
        .then_some(merged)
}

impl<'a> Checker<'a> {
    /// `None` unless it is a sum, difference or product of integers.
    pub(super) fn polynomial(&mut self, prim: Prim, scalar: Scalar, args: &[Ty<'a>]) -> Option<Ty<'a>> {
        let mut sum = None;
        for (factors, count) in
            summands(Head::Prim(prim, scalar), args, scalar).filter(|_| scalar.is_integer())?
        {
            let (join, count) = if count < 0 && sum.is_some() {
                (Prim::Sub, count.wrapping_neg())
            } else {
                (Prim::Add, count)
            };
            let known = (count != 1 || factors.is_empty())
                .then(|| self.terms.constant(Literal::from_int(scalar, count.into())));
            let product = factors
                .into_iter()
                .chain(known)
                .reduce(|a, b| self.terms.intern(Head::Prim(Prim::Mul, scalar), &[a, b]))?;
            sum =
                Some(sum.map_or(product, |sum| self.terms.intern(Head::Prim(join, scalar), &[sum, product])));
        }
        Some(sum.unwrap_or_else(|| self.terms.int(0)))
    }
}
