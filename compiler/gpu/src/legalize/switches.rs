//! Gives every switch a 32-bit selector.
//!
//! Precondition:  any verified function.
//! Postcondition: a selector of another width has become the position of its case.

use slang_ir::{Literal, Op, Prim, TypeId};

use super::rewrite_where;
use crate::shader::Shader;

pub(super) fn run(shader: &mut Shader) {
    rewrite_where(
        &mut shader.module,
        |_, function, inst| matches!(inst.op, Op::Switch { selector, .. } if ![TypeId::U32, TypeId::I32].contains(&function.type_of(selector))),
        |builder, mut inst| {
            let Op::Switch { selector, cases, .. } = &mut inst.op else { return None };
            let mut chosen = builder.u32(cases.len() as u32);
            for (case, position) in cases.iter_mut().zip(0u32..) {
                for bits in std::mem::replace(&mut case.values, vec![position.into()]) {
                    let value = builder.literal(Literal::from_bits(builder.lanes(*selector).0, bits));
                    let (matches, position) =
                        (builder.prim(Prim::Eq, &[*selector, value]), builder.u32(position));
                    chosen = builder.select(matches, position, chosen);
                }
            }
            *selector = chosen;
            builder.append(inst);
            None
        },
    );
}
