//! Writes scalar IR with Rust's operators, so that a formula reads as one.

use std::cell::RefCell;

use slang_ir::{Block, Builder, Literal, Op, Prim, Scalar, ValueId};

/// A scalar value of the function that is being built.
#[derive(Clone, Copy)]
pub(super) struct Term<'a, 'm> {
    pub builder: &'a RefCell<Builder<'m>>,
    pub value: ValueId,
}

/// A term, or a number that takes the type of the term beside it.
pub(super) trait Operand<'a, 'm>: Copy {
    fn beside(self, other: Term<'a, 'm>) -> Term<'a, 'm>;
}

impl<'a, 'm> Operand<'a, 'm> for Term<'a, 'm> {
    fn beside(self, _: Self) -> Self {
        self
    }
}

impl<'a, 'm> Operand<'a, 'm> for f64 {
    fn beside(self, other: Term<'a, 'm>) -> Term<'a, 'm> {
        other.with(|builder| builder.literal(Literal::from_float(builder.lanes(other.value).0, self)))
    }
}

impl<'a, 'm> Operand<'a, 'm> for u64 {
    fn beside(self, other: Term<'a, 'm>) -> Term<'a, 'm> {
        other.with(|builder| builder.literal(Literal::from_int(builder.lanes(other.value).0, self.into())))
    }
}

macro_rules! binary {
    (operators $($operator:ident $name:ident $prim:ident,)*) => {$(
        impl<'a, 'm, R: Operand<'a, 'm>> std::ops::$operator<R> for Term<'a, 'm> {
            type Output = Self;

            fn $name(self, right: R) -> Self {
                self.apply(Prim::$prim, &[self, right.beside(self)])
            }
        }
    )*};
    (methods $($name:ident $prim:ident,)*) => {$(
        pub fn $name(self, right: impl Operand<'a, 'm>) -> Self {
            self.apply(Prim::$prim, &[self, right.beside(self)])
        }
    )*};
}

binary!(operators Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, BitAnd bitand And, BitOr bitor Or,
    BitXor bitxor Xor, Shl shl Shl, Shr shr Shr,);

impl<'a, 'm> Term<'a, 'm> {
    binary!(methods equals Eq, differs Ne, below Lt, above Gt,);

    fn with(self, build: impl FnOnce(&mut Builder<'m>) -> ValueId) -> Self {
        Self { value: build(&mut self.builder.borrow_mut()), ..self }
    }

    fn apply(self, prim: Prim, operands: &[Self]) -> Self {
        self.with(|builder| builder.prim(prim, &operands.iter().map(|term| term.value).collect::<Vec<_>>()))
    }

    pub fn unary(self, prim: Prim) -> Self {
        self.apply(prim, &[self])
    }

    pub fn abs(self) -> Self {
        self.unary(Prim::Abs)
    }

    /// A number of this term's type.
    pub fn number(self, number: impl Operand<'a, 'm>) -> Self {
        number.beside(self)
    }

    pub fn fma(self, factor: impl Operand<'a, 'm>, addend: impl Operand<'a, 'm>) -> Self {
        self.apply(Prim::Fma, &[self, factor.beside(self), addend.beside(self)])
    }

    /// The lowest power comes first.
    pub fn polynomial(self, coefficients: &[f64]) -> Self {
        let terms = coefficients.iter().rev().map(|&coefficient| self.number(coefficient));
        terms.reduce(|sum, coefficient| sum.fma(self, coefficient)).expect("a polynomial has a coefficient")
    }

    /// This term, or `other` where `condition` holds.
    pub fn unless(self, condition: Self, other: impl Operand<'a, 'm>) -> Self {
        let other = other.beside(self);
        self.with(|builder| builder.select(condition.value, other.value, self.value))
    }

    /// The terms, or what `other` gives where `condition` holds. Only then does its code run.
    pub fn unless_rarely<const N: usize>(
        terms: [Self; N],
        condition: Self,
        other: impl FnOnce() -> [Self; N],
    ) -> [Self; N] {
        let cell = condition.builder;
        let places = terms.map(|term| cell.borrow_mut().spill(term.value));
        let outer = std::mem::take(&mut cell.borrow_mut().block);
        let others = other();
        let mut builder = cell.borrow_mut();
        places.iter().zip(others).for_each(|(place, term)| builder.store(place.clone(), term.value));
        let accept = std::mem::replace(&mut builder.block, outer);
        builder.effect(Op::If { condition: condition.value, accept, reject: Block::new() });
        places.map(|place| Self { value: builder.load(place), ..condition })
    }

    pub fn convert(self, to: Scalar) -> Self {
        self.with(|builder| builder.convert(self.value, to))
    }

    pub fn bitcast(self, to: Scalar) -> Self {
        self.with(|builder| builder.bitcast(self.value, to))
    }
}
