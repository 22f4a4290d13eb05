//! Removes the functions and globals that nothing reaches, and renumbers the rest in their order.

use slang_ir::{Arena, FuncId, GlobalId, Id, Interface, Module, Op, ParameterSource, Root, Space, walk_mut};

use crate::rewrite::for_each_root_mut;

/// `reached` must hold the function of each kernel and export, and all that its functions call.
pub fn keep_functions(module: &mut Module, reached: &[FuncId]) {
    let mut live = vec![false; module.functions.len()];
    reached.iter().for_each(|function| live[function.index()] = true);
    let Some(ids) = compact(&mut module.functions, &live) else { return };
    for function in module.functions.values_mut() {
        walk_mut(&mut function.body, &mut |inst| {
            if let Op::Call { callee, .. } = &mut inst.op {
                *callee = ids[callee.index()];
            }
        });
    }
    module.kernels.values_mut().for_each(|kernel| kernel.function = ids[kernel.function.index()]);
    module.exports.iter_mut().for_each(|export| export.function = ids[export.function.index()]);
}

/// Shader parameters all stay.
pub(crate) fn remove_dead_globals<'s>(
    module: &mut Module,
    interfaces: &mut [Interface],
    slots: impl Iterator<Item = &'s mut GlobalId>,
) {
    let mut live: Vec<_> =
        module.globals.values().map(|global| matches!(global.space, Space::Parameter(_))).collect();
    if !live.contains(&false) {
        return;
    }
    for_each_global_use(module, |global| live[global.index()] = true);
    let Some(ids) = compact(&mut module.globals, &live) else { return };
    let renumber = |global: &mut GlobalId| *global = ids[global.index()];
    for_each_global_use(module, renumber);
    slots.for_each(renumber);
    for parameter in interfaces.iter_mut().flat_map(|interface| &mut interface.parameters) {
        if let ParameterSource::Global(global) = &mut parameter.source {
            renumber(global);
        }
    }
}

fn for_each_global_use(module: &mut Module, mut visit: impl FnMut(&mut GlobalId)) {
    for function in module.functions.values_mut() {
        for_each_root_mut(&mut function.body, |root| {
            if let Root::Global(global) = root {
                visit(global);
            }
        });
    }
}

/// Keeps the live items and gives their new ids, or `None` if all are live.
pub(crate) fn compact<I: Id, T>(arena: &mut Arena<I, T>, live: &[bool]) -> Option<Vec<I>> {
    if !live.contains(&false) {
        return None;
    }
    let mut ids = Vec::with_capacity(live.len());
    for (item, &live) in std::mem::take(arena).into_values().zip(live) {
        ids.push(if live { arena.push(item) } else { I::from_index(0) });
    }
    Some(ids)
}
