//! Fuses a float product into the sum that is its only use, unless the kernel is `precise`.
//!
//! Precondition:  every value is a scalar.
//! Postcondition: the same values, but for the rounding of those products.
//!
//! It is decided here, before vectorizing, so that every version of the kernel rounds alike.

use rustc_hash::FxHashMap;
use slang_ir::{FuncId, Id, Module, Op, Prim, ValueId, walk};
use slang_passes::rewrite::expand;
use slang_passes::{Side, remove_dead_code};

pub(super) fn contract(module: &mut Module, kernel: FuncId) {
    let function = &module.functions[kernel];
    if function.precise {
        return;
    }
    let mut uses = vec![0u32; function.values.len()];
    walk(&function.body, &mut |inst| inst.op.for_each_operand(|value| uses[value.index()] += 1));
    let mut products = FxHashMap::<ValueId, [ValueId; 2]>::default();
    expand(module, kernel, |builder, mut inst| {
        if let (Op::Prim(prim, operands), Some(result)) = (&inst.op, inst.result)
            && let &[left, right] = operands.as_slice()
            && builder.lanes(result).0.is_float()
        {
            let fused = match (prim, products.get(&left), products.get(&right)) {
                (Prim::Add, _, Some(&[a, b])) => Some([a, b, left]),
                (Prim::Add, Some(&[a, b]), _) => Some([a, b, right]),
                (Prim::Sub, _, Some(&[a, b])) => Some([builder.prim(Prim::Neg, &[a]), b, left]),
                (Prim::Sub, Some(&[a, b]), _) => Some([a, b, builder.prim(Prim::Neg, &[right])]),
                _ => None,
            };
            if *prim == Prim::Mul && uses[result.index()] == 1 {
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
