//! Evaluation at compile time.

use rustc_hash::FxHashMap;

use super::Outcome;
use super::datum::Datum;
use super::memory::World;
use super::thread::{Pause, Thread};
use crate::layout::Rules;
use crate::{Constant, FuncId, GlobalId, Module, Space, TypeId};

/// Instructions that one evaluation may run. Each word of a new variable counts as one.
const BUDGET: u64 = 4_000_000;

/// The result of a function without parameters.
///
/// It is `None` if the function faults, runs too long, or touches anything that is not known at
/// compile time: a global that is not `Space::Constant` or has an initializer, an external
/// function, `IfTarget`, or a host or device operation.
pub fn constant(module: &Module, function: FuncId) -> Option<Constant> {
    let mut world = Folding { module, budget: BUDGET, globals: FxHashMap::default() };
    world.allocate(module.functions[function].result).ok()?;
    match Thread::new(module, function, Vec::new(), &mut world).ok()?.run(&mut world).ok()? {
        Pause::Done(result) => result.to_constant(),
        Pause::At(_) => None,
    }
}

struct Folding<'m> {
    module: &'m Module,
    budget: u64,
    globals: FxHashMap<GlobalId, Datum>,
}

fn unknown<T>() -> Outcome<T> {
    Err("the value is not known at compile time".into())
}

impl World for Folding<'_> {
    const MAX_DEPTH: usize = 512;

    fn spend(&mut self, steps: u64) -> Outcome {
        self.budget = self.budget.checked_sub(steps).map_or_else(unknown, Ok)?;
        Ok(())
    }

    fn allocate(&mut self, ty: TypeId) -> Outcome {
        self.spend(u64::from(self.module.layout_of(ty, Rules::C).extent(&self.module.types).size / 4))
    }

    fn global(&mut self, id: GlobalId) -> Outcome<&mut Datum> {
        let (types, global) = (&self.module.types, &self.module.globals[id]);
        if global.space != Space::Constant || global.initializer.is_some() {
            return unknown();
        }
        if !self.globals.contains_key(&id) {
            self.allocate(global.ty)?;
        }
        Ok(self.globals.entry(id).or_insert_with(|| Datum::from_constant(types, global.ty, &global.initial)))
    }

    fn pointed_buffers(&mut self) -> Outcome<&mut Vec<Datum>> {
        unknown()
    }

    fn size(&mut self, _: &Datum) -> Outcome<usize> {
        unknown()
    }

    fn read(&mut self, _: &Datum, _: usize, _: &mut [u8]) -> Outcome {
        unknown()
    }

    fn write(&mut self, _: &Datum, _: usize, _: &[u8]) -> Outcome {
        unknown()
    }
}
