//! Makes the floats that a fused kernel writes as final as they are between launches.
//!
//! Precondition:  buffers are resolved.
//! Postcondition: in a kernel that has [`ZERO`], each float is mixed with it on its way into a buffer.
//!
//! A driver takes a value that was just written from its register, and then contracts and reorders
//! across the write. It cannot see through an operand that only the launch brings.

use slang_ir::{Builder, GlobalId, Module, Op, Place, Prim, Root, Type, ValueId};

use crate::rewrite::expand;

/// A parameter of each fused kernel.
pub(super) const ZERO: &str = "(zero)";

/// A longer array is not kept in registers.
const MAX_ELEMENTS: u32 = 64;

pub(crate) fn round_at_stores(module: &mut Module) {
    let Some(zero) = module.globals.ids().find(|&id| module.globals[id].name == ZERO) else { return };
    for function in module.functions.ids() {
        expand(module, function, |builder, mut inst| {
            if let Op::Store(Place { root: Root::Global(global), .. }, value) = &mut inst.op
                && matches!(builder.module.types[builder.module.globals[*global].ty], Type::Buffer(_))
            {
                *value = hide(builder, *value, zero);
            }
            builder.append(inst);
            None
        });
    }
}

fn hide(builder: &mut Builder, value: ValueId, zero: GlobalId) -> ValueId {
    let ty = builder.type_of(value);
    match (builder.module.types.lanes(ty), builder.module.types.member_count(ty)) {
        (Some((scalar, lanes)), _) if scalar.is_float() => {
            let zero = builder.load(Place::new(Root::Global(zero)));
            let zero = builder.convert(zero, scalar.unsigned());
            let operands = [builder.bitcast(value, scalar.unsigned()), builder.splat(zero, lanes)];
            let bits = builder.prim(Prim::Xor, &operands);
            builder.bitcast(bits, scalar)
        }
        (None, Some(count @ 1..=MAX_ELEMENTS)) => {
            let members = (0..count).map(|index| {
                let member = builder.extract(value, index);
                hide(builder, member, zero)
            });
            let members: Vec<_> = members.collect();
            builder.construct(ty, members)
        }
        _ => value,
    }
}
