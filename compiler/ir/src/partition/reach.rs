//! What some roots reach on one target, and by which calls.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use slang_diagnostics::Span;

use super::Target;
use crate::{Block, FuncId, GlobalId, Inst, KernelId, Module, Op, Root, Space};

/// Where something is first used.
#[derive(Clone, Copy)]
pub(super) struct Use {
    pub function: FuncId,
    pub span: Span,
}

pub(super) struct Reach {
    pub target: Target,
    /// Breadth first, so that chains are short. Roots have no use.
    pub functions: IndexMap<FuncId, Option<Use>, FxBuildHasher>,
    pub globals: IndexMap<GlobalId, Use, FxBuildHasher>,
    pub launches: IndexMap<KernelId, Use, FxBuildHasher>,
}

impl Reach {
    pub fn new(module: &Module, roots: impl IntoIterator<Item = FuncId>, target: Target) -> Self {
        let functions = roots.into_iter().map(|root| (root, None)).collect();
        let mut reach =
            Reach { target, functions, globals: IndexMap::default(), launches: IndexMap::default() };
        let mut next = 0;
        while let Some((&function, _)) = reach.functions.get_index(next) {
            next += 1;
            walk_on(&module.functions[function].body, target, &mut |inst| {
                reach.note(module, inst, Use { function, span: inst.span });
            });
        }
        reach
    }

    fn note(&mut self, module: &Module, inst: &Inst, here: Use) {
        match inst.op {
            Op::Call { callee, .. } => drop(self.functions.entry(callee).or_insert(Some(here))),
            Op::Launch { kernel, .. } => drop(self.launches.entry(kernel).or_insert(here)),
            _ => {}
        }
        inst.op.for_each_place(|place| {
            let Root::Global(global) = place.root else { return };
            self.globals.entry(global).or_insert(here);
            if let Some(initializer) = module.globals[global].initializer {
                self.functions.entry(initializer).or_insert(Some(here));
            }
        });
    }

    /// Calls `visit` on each instruction that is reached.
    pub fn for_each_inst(&self, module: &Module, mut visit: impl FnMut(Use, &Inst)) {
        for &function in self.functions.keys() {
            let body = &module.functions[function].body;
            walk_on(body, self.target, &mut |inst| visit(Use { function, span: inst.span }, inst));
        }
    }

    pub fn uses_pointers(&self, module: &Module) -> bool {
        let mut found = false;
        self.for_each_inst(module, |_, inst| found |= inst.op.uses_pointer());
        found
    }

    /// The globals that are reached, in the module's order.
    pub fn sorted_globals(&self) -> Vec<GlobalId> {
        let mut globals: Vec<_> = self.globals.keys().copied().collect();
        globals.sort_unstable();
        globals
    }

    pub fn parameters(&self, module: &Module) -> impl Iterator<Item = GlobalId> {
        self.sorted_globals()
            .into_iter()
            .filter(|&id| matches!(module.globals[id].space, Space::Parameter(_)))
    }

    /// The uses that lead from a root to `last`, the root's first.
    pub fn chain(&self, last: Use) -> Vec<Use> {
        let mut chain: Vec<_> =
            std::iter::successors(Some(last), |step| self.functions[&step.function]).collect();
        chain.reverse();
        chain
    }
}

/// Walks the instructions that `target` runs.
pub(super) fn walk_on<'a>(block: &'a Block, target: Target, visit: &mut impl FnMut(&'a Inst)) {
    for inst in block {
        match &inst.op {
            Op::IfTarget { targets, accept, reject } => {
                let taken = if targets.contains(target) { accept } else { reject };
                walk_on(taken, target, visit);
                if taken.last().is_some_and(|last| last.op.is_exit()) {
                    return;
                }
            }
            Op::OnFault { body, .. } if target != Target::Host => walk_on(body, target, visit),
            op => {
                visit(inst);
                op.for_each_block(|nested| walk_on(nested, target, visit));
            }
        }
    }
}
