//! Whether a function may be run again.

use rustc_hash::FxHashSet;
use slang_ir::{Access, FuncId, Function, Module, Op, Place, Root, Space, Type, walk};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) enum Purity {
    Pure,
    /// It reads memory that a kernel may change.
    Reads,
    /// It has an effect outside its own parameters, or depends on other threads.
    Writes,
}

pub(crate) fn purity(module: &Module, id: FuncId) -> Purity {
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
            worst = worst.max(of_op(module, function, &inst.op));
        });
    }
    worst
}

fn of_op(module: &Module, function: &Function, op: &Op) -> Purity {
    let is_own = |place: &Place| matches!(place.root, Root::Local(_) | Root::Param(_));
    let (mut has_blocks, mut writes) = (false, false);
    op.for_each_block(|_| has_blocks = true);
    op.for_each_place(|place| writes |= !is_own(place));
    match op {
        Op::Load(place) if is_own(place) || never_changes(module, function, place) => Purity::Pure,
        Op::Load(_) => Purity::Reads,
        Op::Texture(op, _) if !op.writes() && !op.takes_derivatives() => Purity::Reads,
        Op::Store(..) | Op::Call { .. } if !writes => Purity::Pure,
        _ if op.is_pure() || op.is_exit() || has_blocks => Purity::Pure,
        _ => Purity::Writes,
    }
}

pub(crate) fn never_changes(module: &Module, function: &Function, place: &Place) -> bool {
    match place.root {
        Root::Global(id) => matches!(module.globals[id].space, Space::Constant | Space::Parameter(_)),
        Root::Buffer(handle) => {
            matches!(module.types[function.type_of(handle)], Type::Buffer(buffer) if buffer.access == Access::Read)
        }
        _ => false,
    }
}
