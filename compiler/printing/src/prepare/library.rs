//! Inlines the library's functions into each other, and unrolls their loops.
//!
//! Precondition:  host code.
//! Postcondition: the same behaviour. A fault has the same location, which for the library is the user's call.
//!
//! The library is written for these passes, in layers of small functions that loop over components.

use rustc_hash::FxHashSet;
use slang_ir::{FuncId, Function, HostOp, Module, Op, Scalar, Type};
use slang_passes::rewrite::{contains, size};
use slang_passes::{Inline, Inliner, Side, optimize, unroll_nests};

/// In instructions. Beside a longer function, a call costs little.
const LONGEST_INLINED: usize = 1000;

/// `order` has callees before their callers.
pub(super) fn flatten(module: &mut Module, order: &[FuncId]) {
    let (mut into_library, mut into_others) = (Inliner::new(Inline::Chosen), Inliner::new(Inline::Chosen));
    let (mut flattened, mut formulas) = (FxHashSet::default(), FxHashSet::default());
    for &id in order {
        if !only_computes(&module.functions[id], &flattened) {
            let calls = |test: &dyn Fn(FuncId) -> bool| {
                contains(
                    &module.functions[id].body,
                    &mut |op| matches!(*op, Op::Call { callee, .. } if test(callee)),
                )
            };
            // The inliner gives an external function copies, and a fault would skip writing those back.
            if calls(&|callee| formulas.contains(&callee))
                && !calls(&|callee| module.functions[callee].external)
            {
                _ = into_others.inline_calls(module, id);
            }
            continue;
        }
        // Past its limit the inliner leaves calls as they are, which host code may have.
        _ = into_library.inline_calls(module, id);
        optimize(module, id, Side::Host);
        unroll_nests(module, id, Side::Host, |_| true);
        flattened.insert(id);
        if size(&module.functions[id].body) <= LONGEST_INLINED {
            into_library.choose(module, id);
            // A `half` that crosses a call is narrowed to its bits, and widened again.
            if is_formula_of_halves(module, &module.functions[id]) {
                into_others.choose(module, id);
                formulas.insert(id);
            }
        }
    }
}

/// Whether it is the library's, and reaches neither the user's code nor the runtime but for elements.
fn only_computes(function: &Function, flattened: &FxHashSet<FuncId>) -> bool {
    let does_more = &mut |op: &Op| match op {
        Op::Call { callee, .. } => !flattened.contains(callee),
        Op::Host(operation, _) => *operation != HostOp::CheckIndex,
        Op::Launch { .. } | Op::OnFault { .. } | Op::Print(..) => true,
        _ => op.uses_pointer(),
    };
    function.builtin && !function.external && !contains(&function.body, does_more)
}

/// Such a function cannot fault, so it needs no location of its own.
fn is_formula_of_halves(module: &Module, function: &Function) -> bool {
    let is_half = |ty: &Type| {
        matches!(
            ty,
            Type::Scalar(Scalar::F16)
                | Type::Vector(Scalar::F16, _)
                | Type::Matrix { scalar: Scalar::F16, .. }
        )
    };
    function.params.iter().any(|param| is_half(&module.types[param.ty]))
        && function.body.iter().all(|inst| inst.op.is_pure() || matches!(inst.op, Op::Return(_)))
}
