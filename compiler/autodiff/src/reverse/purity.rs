//! Whether a function may be run again.

use rustc_hash::FxHashSet;
use slang_ir::{Access, FuncId, Function, Module, Op, Place, Root, Space, Type, TypeId, walk};
use slang_passes::reached_from;
use slang_passes::rewrite::for_each_write;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) enum Purity {
    Pure,
    /// It reads memory that a kernel may change.
    Reads,
    /// It has an effect outside its own parameters, or depends on other threads.
    Writes,
}

/// `written` is as for [`never_changes`].
pub(crate) fn purity(module: &Module, id: FuncId, written: &[TypeId]) -> Purity {
    let (mut worst, mut open, mut seen) = (Purity::Pure, vec![id], FxHashSet::default());
    while let Some(id) = open.pop() {
        let function = &module.functions[id];
        if function.external {
            return Purity::Writes;
        }
        walk(&function.body, &mut |inst| {
            if let Op::Call { callee, .. } = inst.op {
                open.extend(seen.insert(callee).then_some(callee));
            }
            worst = worst.max(of_op(module, function, &inst.op, written));
        });
    }
    worst
}

fn of_op(module: &Module, function: &Function, op: &Op, written: &[TypeId]) -> Purity {
    let is_own = |place: &Place| matches!(place.root, Root::Local(_) | Root::Param(_));
    let (mut has_blocks, mut writes) = (false, false);
    op.for_each_block(|_| has_blocks = true);
    op.for_each_place(|place| writes |= !is_own(place));
    match op {
        Op::Load(place) if is_own(place) || never_changes(module, function, place, written) => Purity::Pure,
        Op::Load(_) => Purity::Reads,
        Op::Texture(op, _) if !op.writes() && !op.takes_derivatives() => Purity::Reads,
        Op::Store(..) | Op::Call { .. } if !writes => Purity::Pure,
        _ if op.is_pure() || op.is_exit() || has_blocks => Purity::Pure,
        _ => Purity::Writes,
    }
}

/// A read-only buffer may be another name for a writable one, if its element type is among `written`.
pub(crate) fn never_changes(module: &Module, function: &Function, place: &Place, written: &[TypeId]) -> bool {
    match place.root {
        Root::Global(id) => matches!(module.globals[id].space, Space::Constant | Space::Parameter(_)),
        Root::Buffer(handle) => {
            matches!(module.types[function.type_of(handle)], Type::Buffer(buffer) if buffer.access == Access::Read && !written.contains(&buffer.element))
        }
        _ => false,
    }
}

/// The element types of the buffers that a function, or any that it calls, may write.
pub(crate) fn written_elements(module: &Module, id: FuncId) -> Vec<TypeId> {
    let mut written = Vec::new();
    for function in reached_from(module, [id].into_iter()).into_iter().map(|id| &module.functions[id]) {
        walk(&function.body, &mut |inst| {
            for_each_write(&inst.op, |place| {
                if let Root::Buffer(handle) = place.root {
                    written.extend(module.types.element(function.type_of(handle)));
                }
            })
        });
    }
    written.sort_unstable();
    written.dedup();
    written
}
