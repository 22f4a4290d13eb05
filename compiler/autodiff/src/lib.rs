//! Automatic differentiation of the IR.
//!
//! A derivative has the type of its value, and is called its shadow. A function is seen as `I -> O`, where
//! `I` is a [`pack`] of its parameters, and `O` one of its reference parameters and then its result.
//!
//! | Derived function | Takes | Gives |
//! |---|---|---|
//! | forward | `I`, and its shadow | a pack of `O` and its shadow |
//! | backward | `I`, and the shadow of `O` | the shadow of `I` |
//!
//! Where `I` holds a differentiable pointer, a pack of two `I` stands in its place. The second has the
//! pointers that derivatives go to.

#![warn(missing_docs)]

mod activity;
mod flatten;
mod forward;
mod lost;
mod partials;
mod reverse;
mod shadows;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use slang_diagnostics::Diagnostic;
use slang_ir::{FuncId, Module, TypeId};

pub use shadows::{Carrier, Shadows, pack, pack_values};

/// Which derivative of a function is meant.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Direction {
    /// `fwd_diff`: from the derivatives of the inputs to those of the outputs.
    Forward,
    /// `bwd_diff`: from the derivatives of the outputs to those of the inputs.
    Backward,
}

/// How a call is differentiated, where its callee has no derivative of its own.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Treatment {
    /// Its body is differentiated.
    #[default]
    Body,
    /// Its derivative is zero.
    Constant,
    /// The same, but that is an error if a derivative would have passed through it to an output.
    Opaque,
    /// The same, but it is an error if a derivative reaches it at all.
    Sink,
}

/// What the source says of a function.
#[derive(Clone, Default, Debug)]
pub struct Marks {
    /// How calls of it are differentiated.
    pub treatment: Treatment,
    /// The positions of the parameters that carry no derivative, whatever their type.
    pub constant_params: Vec<usize>,
    /// Whether its result carries no derivative, whatever its type.
    pub constant_result: bool,
    /// The user's own derived functions.
    pub forward: Option<FuncId>,
    /// From `[BackwardDerivative]`, as `forward` is from `[ForwardDerivative]`.
    pub backward: Option<FuncId>,
    /// What is called in its place in derived code.
    pub substitute: Option<FuncId>,
    /// Whether the backward pass would rather run it again than keep its values.
    pub recompute: Option<bool>,
}

/// What the front end asks for, and what it knows that the IR does not say.
#[derive(Default)]
pub struct Rules {
    /// A function without marks is differentiated by its body.
    pub marks: FxHashMap<FuncId, Marks>,
    /// The functions that are still to be written, each with what it is the derivative of.
    pub wanted: BTreeMap<FuncId, (FuncId, Direction)>,
    /// Functions that are only searched for lost derivatives.
    pub checked: Vec<FuncId>,
    /// Which parts of which types carry derivatives.
    pub shadows: Shadows,
}

/// Writes each function that is wanted.
pub fn differentiate(module: &mut Module, rules: Rules) -> Vec<Diagnostic> {
    let (wanted, checked): (Vec<_>, _) = (rules.wanted.keys().copied().collect(), rules.checked.clone());
    let mut deriver = Deriver {
        module,
        rules,
        flat: FxHashMap::default(),
        helpers: FxHashMap::default(),
        derived: FxHashMap::default(),
    };
    let mut errors: Vec<_> = wanted.into_iter().filter_map(|id| deriver.write(id).err()).collect();
    errors.extend(checked.into_iter().filter_map(|id| deriver.root(id, Direction::Forward).err()));
    errors
}

type Derived<T> = Result<T, Diagnostic>;

struct Deriver<'m> {
    module: &'m mut Module,
    rules: Rules,
    /// The copy of each function that has its calls inlined. `None` while that is being made.
    flat: FxHashMap<(FuncId, Direction), Option<Derived<FuncId>>>,
    /// The identity function of a type, by whether it is a sink.
    helpers: FxHashMap<(TypeId, bool), FuncId>,
    /// The direction of each function that has been written.
    derived: FxHashMap<FuncId, Direction>,
}

impl Deriver<'_> {
    /// Writes `id`, if it is still wanted.
    fn write(&mut self, id: FuncId) -> Derived<()> {
        let Some((primal, direction)) = self.rules.wanted.remove(&id) else { return Ok(()) };
        self.derived.insert(id, direction);
        let derived = self.derive(primal, direction)?;
        self.module.functions[id] = std::mem::take(&mut self.module.functions[derived]);
        Ok(())
    }

    fn derive(&mut self, primal: FuncId, direction: Direction) -> Derived<FuncId> {
        let root = self.root(primal, direction)?;
        match direction {
            Direction::Forward => self.forward(root, Carrier::Float),
            Direction::Backward => self.reverse(root)?,
        }
        let name = &mut self.module.functions[root].name;
        *name = format!("{}_diff({name})", if direction == Direction::Forward { "fwd" } else { "bwd" });
        slang_passes::optimize(self.module, root, slang_passes::Side::Host);
        Ok(root)
    }
}

impl Rules {
    fn treatment(&self, id: FuncId) -> Treatment {
        self.marks.get(&id).map_or(Treatment::Body, |marks| marks.treatment)
    }

    fn custom(&self, id: FuncId, direction: Direction) -> Option<FuncId> {
        let marks = self.marks.get(&id)?;
        if direction == Direction::Forward { marks.forward } else { marks.backward }
    }
}
