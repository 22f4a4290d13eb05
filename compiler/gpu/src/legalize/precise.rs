//! Keeps a driver from fusing the products of a `precise` function into sums, which naga cannot ask.
//!
//! Precondition:  parameters are bound.
//! Postcondition: each such product has its bits mixed with a zero that the driver cannot see.

use slang_abi::wgpu::BlockLayout;
use slang_diagnostics::{Code, Diagnostic};
use slang_ir::{Function, Inst, Module, Op, Prim, Target, TypeId};
use slang_passes::LoweredKernel;
use slang_passes::rewrite::expand;

use super::runtime_bindings::{blocks, read_block};
use crate::shader::{Shader, first_use};

/// The zero is in the launch block, so this fails unless `kernels` follow the runtime's convention.
pub(super) fn run(
    shader: &mut Shader,
    kernels: Option<&[LoweredKernel]>,
    target: Target,
) -> Result<(), Diagnostic> {
    let first = first_use(&shader.module, |function, inst| is_product(&shader.module, function, inst));
    let Some(span) = first else { return Ok(()) };
    let Some(kernels) = kernels else {
        return Err(Diagnostic::error(
            Code::Unsupported,
            format!("the `{}` target lacks `precise`", target.name()),
        )
        .primary(span, "a driver could fuse this product into a sum"));
    };
    for ((id, lowered), block) in shader.module.kernels.ids().zip(kernels).zip(blocks(shader)) {
        let function = shader.module.kernels[id].function;
        expand(&mut shader.module, function, |builder, inst| {
            let product = inst.result.filter(|_| is_product(builder.module, &builder.function, &inst));
            builder.append(inst);
            let (scalar, lanes) = builder.lanes(product?);
            let zero = read_block(builder, block, BlockLayout::new(&lowered.info).zero, TypeId::U32);
            let zero = builder.convert(zero, scalar.unsigned());
            let operands = [builder.bitcast(product?, scalar.unsigned()), builder.splat(zero, lanes)];
            let bits = builder.prim(Prim::Xor, &operands);
            Some(builder.bitcast(bits, scalar))
        });
    }
    Ok(())
}

fn is_product(module: &Module, function: &Function, inst: &Inst) -> bool {
    let Op::Prim(Prim::Mul, operands) = &inst.op else { return false };
    function.precise
        && module.types.lanes(function.type_of(operands[0])).is_some_and(|(scalar, _)| scalar.is_float())
}
