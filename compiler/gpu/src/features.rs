//! Finds what a shader needs that WebGPU leaves optional.

use std::cell::RefCell;

use slang_abi::wgpu::Feature;
use slang_diagnostics::Span;
use slang_ir::{Id, Module, Op, Scalar, SystemValue, Type, TypeId, walk};

/// Each feature, with its first use.
pub(crate) fn used(module: &Module) -> Vec<(Feature, Span)> {
    let found = RefCell::new(Vec::new());
    let note = |feature: Feature, span: Span| {
        if !found.borrow().iter().any(|&(known, _)| known == feature) {
            found.borrow_mut().push((feature, span));
        }
    };
    let mut seen = vec![false; module.types.iter().count()];
    let mut note_type = |ty: TypeId, span: Span| {
        if std::mem::replace(&mut seen[ty.index()], true) {
            return;
        }
        let data = if let Type::Buffer(buffer) = module.types[ty] { buffer.element } else { ty };
        module.types.find_part(data, &|part| {
            if let Type::Scalar(scalar) | Type::Vector(scalar, _) | Type::Matrix { scalar, .. } = part {
                match scalar {
                    Scalar::F16 => note(Feature::Float16, span),
                    Scalar::F64 => note(Feature::Float64, span),
                    Scalar::I64 | Scalar::U64 => note(Feature::Int64, span),
                    _ => {}
                }
            }
            false
        });
    };
    for function in module.functions.values() {
        walk(&function.body, &mut |inst| {
            inst.result.iter().for_each(|&result| note_type(function.type_of(result), inst.span));
            inst.op.for_each_operand(|&operand| note_type(function.type_of(operand), inst.span));
            inst.op.for_each_place(|place| note_type(module.root_type(function, place.root), inst.span));
            match inst.op {
                Op::Wave(..) | Op::System(SystemValue::WaveLaneIndex | SystemValue::WaveLaneCount) => {
                    note(Feature::Waves, inst.span)
                }
                Op::Atomic { value, .. }
                    if module.types.lanes(function.type_of(value)).is_some_and(|(s, _)| s.size() == 8) =>
                {
                    note(Feature::Int64Atomics, inst.span)
                }
                _ => {}
            }
        });
    }
    found.into_inner()
}
