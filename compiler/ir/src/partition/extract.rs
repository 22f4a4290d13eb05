//! Copies what is reached into a module of its own.

use rustc_hash::FxHashMap;

use super::Target;
use super::reach::Reach;
use crate::{Block, FuncId, Global, GlobalId, Id, Inst, Module, Op, Root, Space};

pub(super) struct Extracted {
    pub module: Module,
    pub functions: FxHashMap<FuncId, FuncId>,
    pub globals: FxHashMap<GlobalId, GlobalId>,
}

/// Copies the functions of `reach` and `globals`, which must be sorted and hold those of `reach`.
/// Launches still name the kernels of `source`.
pub(super) fn extract(source: &Module, reach: &Reach, globals: &[GlobalId]) -> Extracted {
    let functions: FxHashMap<_, _> = renumber(reach.functions.keys().copied());
    let global_ids: FxHashMap<_, _> = renumber(globals.iter().copied());
    let mut module = Module {
        types: source.types.clone(),
        layout: source.layout,
        is_library: source.is_library,
        formats: source.formats.clone(),
        attachments: source.attachments.clone(),
        has_divergent_descriptors: source.has_divergent_descriptors,
        ..Module::default()
    };
    module.globals =
        globals.iter().map(|&id| Global { initializer: None, ..source.globals[id].clone() }).collect();
    for global in module.globals.values_mut() {
        if matches!(global.space, Space::Specialization(_)) && !reach.target.is_graphics() {
            global.space = Space::Constant;
        }
    }
    for &id in reach.functions.keys() {
        let mut function = source.functions[id].clone();
        choose_for_target(&mut function.body, reach.target);
        crate::walk_mut(&mut function.body, &mut |inst| {
            if let Op::Call { callee, .. } = &mut inst.op {
                *callee = functions[callee];
            }
            inst.op.for_each_place_mut(|place| {
                if let Root::Global(global) = &mut place.root {
                    *global = global_ids[global];
                }
            });
        });
        module.functions.push(function);
    }
    Extracted { module, functions, globals: global_ids }
}

impl Extracted {
    /// Calls of the initializers of the globals in `reach`: in the order of the source, but each
    /// after those of the globals that it uses.
    pub fn initializer_calls(&self, source: &Module, reach: &Reach) -> Block {
        let mut calls = Block::new();
        self.add_initializer_calls(source, reach, &mut Vec::new(), &mut calls);
        calls
    }

    fn add_initializer_calls(
        &self,
        source: &Module,
        reach: &Reach,
        seen: &mut Vec<FuncId>,
        calls: &mut Block,
    ) {
        let globals = reach.globals.keys().map(|&id| &source.globals[id]);
        let mut initializers: Vec<_> =
            globals.filter_map(|global| Some((global.span, global.initializer?))).collect();
        initializers.sort_unstable();
        for (span, initializer) in initializers {
            if !seen.contains(&initializer) {
                seen.push(initializer);
                self.add_initializer_calls(
                    source,
                    &Reach::new(source, [initializer], reach.target),
                    seen,
                    calls,
                );
                let op = Op::Call { callee: self.functions[&initializer], args: Vec::new() };
                calls.push(Inst { op, result: None, span });
            }
        }
    }
}

pub(super) fn renumber<I: Id + Eq + std::hash::Hash>(kept: impl Iterator<Item = I>) -> FxHashMap<I, I> {
    kept.enumerate().map(|(index, id)| (id, I::from_index(index))).collect()
}

/// Keeps the instructions that `reach::walk_on` visits.
fn choose_for_target(block: &mut Block, target: Target) {
    let is_choice = |op: &Op| {
        matches!(op, Op::IfTarget { .. }) || matches!(op, Op::OnFault { .. } if target != Target::Host)
    };
    if !block.iter().any(|inst| is_choice(&inst.op)) {
        return block
            .iter_mut()
            .for_each(|inst| inst.op.for_each_block_mut(|nested| choose_for_target(nested, target)));
    }
    for mut inst in std::mem::take(block) {
        let mut taken = match inst.op {
            Op::IfTarget { targets, accept, .. } if targets.contains(target) => accept,
            Op::IfTarget { reject, .. } => reject,
            Op::OnFault { body, .. } if target != Target::Host => body,
            _ => {
                inst.op.for_each_block_mut(|nested| choose_for_target(nested, target));
                block.push(inst);
                continue;
            }
        };
        choose_for_target(&mut taken, target);
        block.append(&mut taken);
        if block.last().is_some_and(|last| last.op.is_exit()) {
            return;
        }
    }
}
