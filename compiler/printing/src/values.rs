//! The expression that stands for each value of a function.
//!
//! A pure value with one use is held back, to be written inside the expression that uses it.
//! Whatever is still held back when a statement could change a variable gets a variable first.

use std::ops::{Index, IndexMut};

use slang_ir::{Arena, Function, Inst, ValueId};

use crate::uses::Uses;

/// A longer expression gets a line of its own.
const LONGEST_HELD_EXPRESSION: usize = 72;

/// For each value that has been defined, its expression in the output language.
pub struct Values<Expr> {
    exprs: Arena<ValueId, Option<Expr>>,
    held: Vec<ValueId>,
}

impl<Expr> Values<Expr> {
    /// No value is defined yet.
    pub fn new(function: &Function) -> Self {
        Self { exprs: function.values.ids().map(|_| None).collect(), held: Vec::new() }
    }

    /// Forgets what is still held back: nothing after its block can use it.
    pub fn end_block(&mut self) {
        self.held.clear();
    }
}

impl<Expr> Index<ValueId> for Values<Expr> {
    type Output = Option<Expr>;

    fn index(&self, value: ValueId) -> &Option<Expr> {
        &self.exprs[value]
    }
}

impl<Expr> IndexMut<ValueId> for Values<Expr> {
    fn index_mut(&mut self, value: ValueId) -> &mut Option<Expr> {
        &mut self.exprs[value]
    }
}

/// A printer of one function's body. It spells things, and the provided methods decide where values are computed.
pub trait PrintsValues {
    /// An expression of the output language.
    type Expr: Clone;

    /// The table that the provided methods keep.
    fn values(&mut self) -> &mut Values<Self::Expr>;

    /// Those of the function being printed.
    fn uses(&self) -> &Uses;

    /// The length of an expression's text.
    fn width(expr: &Self::Expr) -> usize;

    /// The expression for a value that is a literal.
    fn literal(&mut self, value: ValueId) -> Option<Self::Expr>;

    /// Writes the declaration of a variable for `value`, which `expr` initializes, and gives the variable.
    fn declare(&mut self, value: ValueId, expr: &Self::Expr) -> Self::Expr;

    /// The expression for a member of a value, to be written any number of times.
    fn member(&mut self, whole: ValueId, index: u32) -> Self::Expr;
    /// Writes `expr` as a statement.
    fn discard(&mut self, expr: &Self::Expr);

    /// The expression for a value, to be written once.
    fn take(&mut self, value: ValueId) -> Self::Expr {
        self.values().held.retain(|&held| held != value);
        self.literal(value)
            .or_else(|| self.values()[value].clone())
            .expect("a value is defined before it is used")
    }

    /// The expressions for some values, each to be written once.
    fn take_all(&mut self, values: &[ValueId]) -> Vec<Self::Expr> {
        values.iter().map(|&value| self.take(value)).collect()
    }

    /// The components at one index of some vectors.
    fn lane(&mut self, vectors: &[ValueId], index: u32) -> Vec<Self::Expr> {
        vectors.iter().map(|&vector| self.member(vector, index)).collect()
    }

    /// The expression for a value, to be written any number of times.
    fn share(&mut self, value: ValueId) -> Self::Expr {
        if self.values().held.contains(&value) {
            let expr = self.take(value);
            self.bind(value, &expr);
        }
        self.take(value)
    }

    /// Computes a value here, into a variable.
    fn bind(&mut self, value: ValueId, expr: &Self::Expr) {
        self.values()[value] = Some(self.declare(value, expr));
    }

    /// Defines a value whose expression has no effect and cannot fault.
    fn define(&mut self, value: ValueId, expr: Self::Expr) {
        if self.uses().counts[value] == 1 && Self::width(&expr) <= LONGEST_HELD_EXPRESSION {
            self.values()[value] = Some(expr);
            self.values().held.push(value);
        } else {
            self.bind(value, &expr);
        }
    }

    /// Evaluates `expr` here, for its effect and for the instruction's result.
    fn evaluate(&mut self, inst: &Inst, expr: &Self::Expr) {
        match inst.result {
            Some(result) => self.bind(result, expr),
            None => self.discard(expr),
        }
    }

    /// Computes the values that are held back.
    fn flush(&mut self) {
        while let Some(&value) = self.values().held.first() {
            self.share(value);
        }
    }
}
