//! Gives a member to each struct and array that has none, since no target allows those.
//!
//! Precondition:  resources have their physical types, which are never empty.
//! Postcondition: no value or variable has an empty type anywhere in its own.

use std::sync::Arc;

use slang_ir::{Constant, Field, Id, Op, StructType, Type, TypeId, Types, walk_mut};

use crate::shader::Shader;

pub(super) fn run(shader: &mut Shader) {
    let module = &mut shader.module;
    if module.types.iter().all(|(id, _)| module.types.member_count(id) != Some(0)) {
        return;
    }
    let mut filled = Vec::new();
    for ty in module.types.iter().map(|(_, ty)| ty.clone()).collect::<Vec<_>>() {
        let id = fill(&mut module.types, ty, &filled);
        filled.push(id);
    }
    let retype = |ty: &mut TypeId| *ty = filled[ty.index()];
    for global in module.globals.values_mut() {
        retype(&mut global.ty);
        fill_constant(&mut global.initial);
    }
    for function in module.functions.values_mut() {
        retype(&mut function.result);
        function.params.iter_mut().for_each(|param| retype(&mut param.ty));
        function.values.values_mut().for_each(|value| retype(&mut value.ty));
        function.locals.values_mut().for_each(|local| retype(&mut local.ty));
        walk_mut(&mut function.body, &mut |inst| {
            if matches!(&inst.op, Op::Construct(members) if members.is_empty()) {
                inst.op = Op::Zero;
            }
        });
    }
}

/// `filled` has the result for each earlier type.
fn fill(types: &mut Types, ty: Type, filled: &[TypeId]) -> TypeId {
    types.intern(match ty {
        Type::Array(element, length) => Type::Array(filled[element.index()], length.max(1)),
        Type::Struct(record) => {
            let mut record = StructType::clone(&record);
            record.fields.iter_mut().for_each(|field| field.ty = filled[field.ty.index()]);
            if record.fields.is_empty() {
                record.fields.push(Field::new("unused", TypeId::U32));
            }
            Type::Struct(Arc::new(record))
        }
        other => other,
    })
}

fn fill_constant(constant: &mut Constant) {
    match constant {
        Constant::Aggregate(members) if members.is_empty() => *constant = Constant::Zero,
        Constant::Aggregate(members) => members.iter_mut().for_each(fill_constant),
        Constant::Zero | Constant::Scalar(_) => {}
    }
}
