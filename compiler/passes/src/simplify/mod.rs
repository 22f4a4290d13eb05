//! Forwards stores to loads, folds constants and branches, shares common subexpressions and then
//! removes dead code, in one walk forwards and one backwards.
//!
//! Precondition:  any verified function.
//! Postcondition: the same behaviour, with every float rounded as before. On a device, no index is a
//!                literal past the end of its array, except in a reference argument.

mod control;
mod memory;
mod thread_ids;
mod values;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use slang_diagnostics::Span;
use slang_ir::{Block, FuncId, Function, Id, Inst, Literal, LocalId, Module, Op, ValueId};

use crate::rewrite::{Replacements, ends_in_exit};
use memory::Content;
use values::Expr;

/// Where the code runs.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Side {
    /// Shader parameters can change, and an index out of range is a fault, which must stay.
    /// So do branches: the derivative of a side that is not taken may be NaN.
    Host,
    /// Shader parameters are constant and bound. Out of range, reads give zero and writes are dropped.
    Device,
}

/// Simplifies one function, without changing what it does on `side`.
pub(crate) fn simplify(module: &mut Module, id: FuncId, side: Side) {
    let mut function = std::mem::take(&mut module.functions[id]);
    let body = std::mem::take(&mut function.body);
    let mut simplifier = Simplifier {
        module,
        side,
        span: function.span,
        out: Block::with_capacity(body.len()),
        replacements: Replacements::default(),
        literals: FxHashMap::default(),
        available: IndexMap::default(),
        definitions: vec![u32::MAX; function.values.len()],
        contents: vec![Content::Zero; function.locals.len()],
        trail: Vec::new(),
        written: Vec::new(),
        exits: vec![0; function.labels.len()],
        function,
    };
    simplifier.run(body);
    module.functions[id] = Function { body: simplifier.out, ..simplifier.function };
    crate::remove_dead_code(module, id, side);
}

struct Simplifier<'a> {
    module: &'a Module,
    function: Function,
    side: Side,
    span: Span,
    /// The block being written.
    out: Block,
    replacements: Replacements,
    /// One value for each literal, so that equal operands have equal ids.
    literals: FxHashMap<Literal, ValueId>,
    /// The expressions whose values are visible here, outermost first.
    available: IndexMap<Expr, ValueId, FxBuildHasher>,
    /// Where each value is in `available`.
    definitions: Vec<u32>,
    /// What each local holds here.
    contents: Vec<Content>,
    /// The earlier `contents`, to go back to at the end of a block.
    trail: Vec<(LocalId, Content)>,
    /// Every write to a local so far.
    written: Vec<LocalId>,
    /// How many exits name each label.
    exits: Vec<u32>,
}

/// What was known at the start of a block.
#[derive(Clone, Copy)]
struct Scope {
    available: usize,
    trail: usize,
}

impl Simplifier<'_> {
    /// Simplifies `block` onto the end of the current one.
    fn run(&mut self, block: impl IntoIterator<Item = Inst>) {
        for inst in block {
            if ends_in_exit(&self.out) {
                break;
            }
            self.inst(inst);
        }
    }

    fn inst(&mut self, Inst { mut op, result, span }: Inst) {
        self.span = span;
        op.for_each_operand_mut(|value| {
            *value = match self.function.literal(*value) {
                Some(literal) => *self.literals.entry(literal).or_insert(*value),
                None => self.replacements.get(*value),
            }
        });
        let Some(result) = result else { return self.effect(op) };
        let ty = self.function.type_of(result);
        let value = match Expr::from_op(op, ty) {
            Ok(expr) => self.evaluate(expr, ty, Some(result)),
            Err(Op::Load(place)) => self.load(place, result),
            Err(op) => self.access(op, Some(result)).unwrap_or(result),
        };
        if value != result {
            self.replacements.insert(result, value);
        }
    }

    fn effect(&mut self, op: Op) {
        match op {
            Op::If { condition, accept, reject } => self.branch(condition, accept, reject),
            Op::Loop { label, body, step } => self.repeat(label, body, step),
            Op::Switch { label, selector, cases, default } => self.switch(label, selector, cases, default),
            Op::Block { label, body } => self.labelled(label, body),
            Op::IfTarget { .. } | Op::OnFault { .. } => self.opaque(op),
            Op::Break(label) | Op::Continue(label) => {
                self.exits[label.index()] += 1;
                self.push(op, None);
            }
            Op::Store(place, value) => self.store(place, value),
            op => _ = self.access(op, None),
        }
    }

    fn push(&mut self, op: Op, result: Option<ValueId>) {
        self.out.push(Inst { op, result, span: self.span });
    }

    fn enter(&self) -> Scope {
        Scope { available: self.available.len(), trail: self.trail.len() }
    }

    fn leave(&mut self, scope: Scope) {
        self.available.truncate(scope.available);
        for (local, content) in self.trail.drain(scope.trail..).rev() {
            self.contents[local.index()] = content;
        }
    }

    /// Simplifies a block of its own. What it writes is still to be forgotten.
    fn nested(&mut self, block: Block) -> Block {
        if block.is_empty() {
            return block;
        }
        let (scope, span) = (self.enter(), self.span);
        let outer = std::mem::replace(&mut self.out, Block::with_capacity(block.len()));
        self.run(block);
        self.leave(scope);
        self.span = span;
        std::mem::replace(&mut self.out, outer)
    }
}
