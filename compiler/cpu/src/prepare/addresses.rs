//! Turns the path behind a pointer into arithmetic on the pointer.
//!
//! Precondition:  every value is a scalar.
//! Postcondition: no place that has a `Root::Address` has a path, and its address is not taken.

use slang_ir::layout::Rules;
use slang_ir::{Builder, FuncId, Literal, Module, Op, Place, Prim, Root, Scalar, Step, ValueId};
use slang_passes::rewrite::{contains, expand};

pub(super) fn flatten_addresses(module: &mut Module, kernel: FuncId) {
    if !contains(&module.functions[kernel].body, &mut |op| op.uses_pointer()) {
        return;
    }
    expand(module, kernel, |builder, mut inst| {
        inst.op.for_each_place_mut(|place| flatten(builder, place));
        if let Op::AddressOf(Place { root: Root::Address(pointer, _), .. }) = inst.op {
            return Some(pointer);
        }
        builder.append(inst);
        None
    });
}

fn flatten(builder: &mut Builder, place: &mut Place) {
    let Root::Address(mut pointer, ty) = place.root else { return };
    let mut layout = builder.module.layout_of(ty, Rules::C);
    for step in place.path.drain(..) {
        let (bytes, count);
        ((bytes, layout), count) = match step {
            Step::Field(index) => (layout.member(&builder.module.types, index), builder.u32(1)),
            Step::Index(index) => (layout.elements(&builder.module.types), index),
        };
        pointer = advance(builder, pointer, count, bytes);
    }
    place.root = Root::Address(pointer, layout.ty);
}

fn advance(builder: &mut Builder, pointer: ValueId, count: ValueId, stride: u32) -> ValueId {
    let factors = [
        builder.convert(count, Scalar::U64),
        builder.literal(Literal::from_bits(Scalar::U64, stride.into())),
    ];
    let bytes = builder.prim(Prim::Mul, &factors);
    builder.prim(Prim::Add, &[pointer, bytes])
}
