//! Fuses a float product into each sum that uses it, unless the kernel is `precise`.
//!
//! Precondition:  every value is a scalar.
//! Postcondition: the same values, but for the rounding of those products.
//!
//! It is decided here, before vectorizing, so that every version of the kernel rounds alike. A product's
//! other uses do not count, since fusing launches changes how many there are.

use rustc_hash::FxHashMap;
use slang_ir::{FuncId, Module, Op, Prim, ValueId};
use slang_passes::rewrite::expand;
use slang_passes::{Side, remove_dead_code};

pub(super) fn contract(module: &mut Module, kernel: FuncId) {
    let function = &module.functions[kernel];
    if function.precise {
        return;
    }
    let mut products = FxHashMap::<ValueId, [ValueId; 2]>::default();
    expand(module, kernel, |builder, mut inst| {
        if let (Op::Prim(prim, operands), Some(result)) = (&inst.op, inst.result)
            && let &[left, right] = operands.as_slice()
            && builder.lanes(result).0.is_float()
        {
            let fused = match (prim, products.get(&left), products.get(&right)) {
                // A product less itself must be zero.
                _ if left == right => None,
                (Prim::Add, _, Some(&[a, b])) => Some([a, b, left]),
                (Prim::Add, Some(&[a, b]), _) => Some([a, b, right]),
                (Prim::Sub, _, Some(&[a, b])) => Some([builder.prim(Prim::Neg, &[a]), b, left]),
                (Prim::Sub, Some(&[a, b]), _) => Some([a, b, builder.prim(Prim::Neg, &[right])]),
                _ => None,
            };
            if *prim == Prim::Mul {
                products.insert(result, [left, right]);
            }
            if let Some(operands) = fused {
                inst.op = Op::Prim(Prim::Fma, operands.into_iter().collect());
            }
        }
        builder.append(inst);
        None
    });
    remove_dead_code(module, kernel, Side::Device);
}
