//! Brings a lowered kernel to the small language that the vectorizer takes.
//!
//! That is one function over scalars, whose only control flow is `If`, `Block`, `Break`, and `Loop`
//! without a step. Its only globals are slots, constants, groupshared memory and what pointers name.
//! A local that is not a scalar lives in memory. There are no transcendental functions, and `f16` is only moved and converted.

mod addresses;
mod contract;
mod control;
mod formula;
mod half;
mod math;
mod own_counters;
mod scalarize;
mod statics;
mod unswitch;

use slang_diagnostics::Diagnostic;
use slang_ir::{FuncId, Module};
use slang_passes::{Side, check, forward_elements, optimize, remove_plain_atomics, unroll_loops};

/// Each round unrolls one level of a nest of loops.
const UNROLL_ROUNDS: usize = 4;

pub(crate) fn prepare(module: &mut Module, kernel: FuncId) -> Result<(), Diagnostic> {
    remove_plain_atomics(module);
    statics::statics_to_locals(module, kernel);
    scalarize::scalarize(module, kernel);
    addresses::flatten_addresses(module, kernel);
    check(module, "scalarize");
    optimize(module, kernel, Side::Device);
    for _ in 0..UNROLL_ROUNDS {
        // Folding makes indices known, and only the second run can split what they index.
        optimize(module, kernel, Side::Device);
        if !unroll_loops(module, kernel) {
            break;
        }
        optimize(module, kernel, Side::Device);
    }
    if unswitch::unswitch(module, kernel) {
        optimize(module, kernel, Side::Device);
        forward_elements(module, kernel);
    }
    check(module, "unroll_loops and unswitch");
    half::widen_half(module, kernel);
    math::expand_math(module, kernel)?;
    control::reduce_control_flow(module, kernel);
    own_counters::own_counters(module, kernel);
    optimize(module, kernel, Side::Device);
    contract::contract(module, kernel);
    check(module, "prepare");
    Ok(())
}
