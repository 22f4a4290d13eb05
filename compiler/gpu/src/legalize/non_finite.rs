//! Makes infinities and NaNs at run time, since WGSL refuses them in constant expressions.
//!
//! Precondition:  lowered kernels.
//! Postcondition: every literal that code or an initial value holds is finite, except a specialization constant's.

use slang_ir::{Builder, Constant, Function, GlobalId, Literal, Place, Root, Scalar, Space, ValueId};
use slang_passes::rewrite::rebuild;

use super::rewrite_where;
use crate::shader::Shader;

pub(super) fn run(shader: &mut Shader) {
    let module = &mut shader.module;
    let mut stores: Vec<(GlobalId, Vec<u32>, Literal)> = Vec::new();
    for id in module.globals.ids() {
        let global = &mut module.globals[id];
        if matches!(global.space, Space::Specialization(_)) {
            continue;
        }
        take_non_finite(&mut global.initial, &mut Vec::new(), &mut |path, literal| {
            global.space = Space::Private;
            stores.push((id, path.into(), literal));
        });
    }
    for kernel in module.kernels.ids().filter(|_| !stores.is_empty()) {
        rebuild(module, module.kernels[kernel].function, |builder, mut body| {
            for (global, path, literal) in &stores {
                let whole = Place::new(Root::Global(*global));
                let place = path.iter().fold(whole, |place, &index| builder.member_place(place, index));
                let value = builder.literal(*literal);
                builder.store(place, value);
            }
            builder.block.append(&mut body);
        });
    }

    let non_finite =
        |function: &Function, value| function.literal(value).filter(|known| !known.as_float().is_finite());
    rewrite_where(
        module,
        |_, function, inst| {
            let mut found = false;
            inst.op.for_each_operand(|&operand| found |= non_finite(function, operand).is_some());
            found
        },
        |builder, mut inst| {
            inst.op.for_each_operand_mut(|operand| {
                if let Some(literal) = non_finite(&builder.function, *operand) {
                    *operand = compute(builder, literal);
                }
            });
            builder.append(inst);
            None
        },
    );
}

fn take_non_finite(constant: &mut Constant, path: &mut Vec<u32>, found: &mut impl FnMut(&[u32], Literal)) {
    match constant {
        Constant::Scalar(literal) if !literal.as_float().is_finite() => {
            found(path, *literal);
            *constant = Constant::Zero;
        }
        Constant::Aggregate(members) => {
            for (member, index) in members.iter_mut().zip(0..) {
                path.push(index);
                take_non_finite(member, path, found);
                path.pop();
            }
        }
        _ => {}
    }
}

fn compute(builder: &mut Builder, literal: Literal) -> ValueId {
    // A `double` goes by way of `float`, so that it needs no 64-bit integers.
    let source = if literal.scalar() == Scalar::F64 { literal.convert(Scalar::F32) } else { literal };
    let bits = builder.literal(Literal::from_bits(source.scalar().unsigned(), source.bits()));
    let variable = builder.spill(bits);
    let bits = builder.load(variable);
    let value = builder.bitcast(bits, source.scalar());
    builder.convert(value, literal.scalar())
}
