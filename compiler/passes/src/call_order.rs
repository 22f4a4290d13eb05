//! Orders functions by their calls.

use slang_ir::{FuncId, Id, Module, Op, walk};

/// The functions that the kernels reach, each after those that it calls.
pub fn callees_first(module: &Module) -> Vec<FuncId> {
    reached_from(module, module.kernels.values().map(|kernel| kernel.function))
}

/// The functions that `roots` reach, each after those that it calls. There must be no recursion.
pub fn reached_from(module: &Module, roots: impl Iterator<Item = FuncId>) -> Vec<FuncId> {
    let mut order = Vec::new();
    let mut seen = vec![false; module.functions.len()];
    let mut stack: Vec<_> = roots.map(|root| (root, false)).collect();
    while let Some((function, callees_done)) = stack.pop() {
        if callees_done {
            order.push(function);
        } else if !std::mem::replace(&mut seen[function.index()], true) {
            stack.push((function, true));
            walk(&module.functions[function].body, &mut |inst| {
                if let Op::Call { callee, .. } = inst.op {
                    stack.push((callee, false));
                }
            });
        }
    }
    order
}
