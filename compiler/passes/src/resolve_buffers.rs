//! Turns the buffer handles that `simplify` could not follow into tags.
//!
//! Precondition:  parameters are bound, and no handle enters or leaves a function (see `inline`).
//! Postcondition: no value, local or `static` holds a buffer, and no place has a `Root::Buffer`.
//!
//! A tag is the number of a buffer's global, plus one; zero names no buffer. An access through a tag
//! is a switch over the buffers of that type whose handles the function takes.

use rustc_hash::FxHashMap;
use slang_ir::{
    Access, BufferType, Builder, Case, FuncId, GlobalId, Id, Inst, Module, Op, Place, Root, Space,
    StructType, Type, TypeId, Types, ValueId, walk,
};

use crate::rewrite::expand;

/// Returns the functions that it changed.
pub fn resolve_buffers(module: &mut Module) -> Vec<FuncId> {
    let changed: Vec<_> = module.functions.ids().filter(|&id| holds_handles(module, id)).collect();
    let mut tagged = FxHashMap::default();
    for &id in &changed {
        let candidates = taken_handles(module, id);
        // Handles keep their types to the end, so the original of a replaced one can still say what it was.
        let mut tags = FxHashMap::default();
        expand(module, id, |builder, inst| resolve(builder, inst, &candidates, &mut tags));
        let Module { functions, types, .. } = module;
        let function = &mut functions[id];
        function.values.values_mut().for_each(|value| value.ty = with_tags(types, value.ty, &mut tagged));
        function.locals.values_mut().for_each(|local| local.ty = with_tags(types, local.ty, &mut tagged));
    }
    for global in module.globals.values_mut().filter(|global| !matches!(global.space, Space::Parameter(_))) {
        global.ty = with_tags(&mut module.types, global.ty, &mut tagged);
    }
    changed
}

fn holds_handles(module: &Module, id: FuncId) -> bool {
    let function = &module.functions[id];
    let mut found = function.locals.values().any(|local| !module.types.is_plain_data(local.ty));
    walk(&function.body, &mut |inst| {
        found =
            found || inst.result.is_some_and(|result| !module.types.is_plain_data(function.type_of(result)));
    });
    found
}

/// The bound buffer whose handle `op` loads.
fn handle_source(module: &Module, op: &Op) -> Option<(GlobalId, BufferType)> {
    let Op::Load(Place { root: Root::Global(id), path }) = op else { return None };
    match (module.globals[*id].space, &module.types[module.globals[*id].ty]) {
        (Space::Parameter(_), Type::Buffer(ty)) if path.is_empty() => Some((*id, *ty)),
        _ => None,
    }
}

fn taken_handles(module: &Module, id: FuncId) -> Vec<(GlobalId, BufferType)> {
    let mut buffers = Vec::new();
    walk(&module.functions[id].body, &mut |inst| buffers.extend(handle_source(module, &inst.op)));
    buffers.sort_unstable_by_key(|&(global, _)| global);
    buffers.dedup();
    buffers
}

fn tag_of(global: GlobalId) -> u32 {
    global.index() as u32 + 1
}

fn resolve(
    builder: &mut Builder,
    mut inst: Inst,
    candidates: &[(GlobalId, BufferType)],
    tags: &mut FxHashMap<ValueId, ValueId>,
) -> Option<ValueId> {
    let mut accessed = None;
    inst.op.for_each_place(|place| {
        if let Root::Buffer(handle) = place.root
            && let Type::Buffer(ty) = builder.module.types[builder.type_of(handle)]
        {
            accessed = Some((tags.get(&handle).copied().unwrap_or(handle), ty));
        }
    });
    inst.op.for_each_operand_mut(|value| *value = tags.get(value).copied().unwrap_or(*value));
    let tag = match inst.op {
        Op::ReadOnly(tag) => Some(tag),
        _ => handle_source(builder.module, &inst.op).map(|(global, _)| builder.u32(tag_of(global))),
    };
    if let (Some(handle), Some(tag)) = (inst.result, tag) {
        tags.insert(handle, tag);
        return None;
    }
    let Some((selector, wanted)) = accessed else {
        builder.append(inst);
        return None;
    };

    let result_type = inst.result.map(|result| builder.type_of(result));
    let outcome = result_type.map(|ty| {
        let zero = builder.zero(ty);
        builder.spill(zero)
    });
    let fits = |ty: &BufferType| {
        (ty.element, ty.rules) == (wanted.element, wanted.rules)
            && (wanted.access == Access::Read || ty.access == wanted.access)
    };
    let cases = candidates.iter().filter(|(_, ty)| fits(ty)).map(|&(global, _)| {
        let mut op = inst.op.clone();
        op.for_each_place_mut(|place| place.root = Root::Global(global));
        let body = builder.nested(|builder| match outcome.clone().zip(result_type) {
            Some((outcome, ty)) => {
                let value = builder.value(op, ty);
                builder.store(outcome, value);
            }
            None => builder.effect(op),
        });
        Case { values: vec![tag_of(global).into()], body }
    });
    let cases = cases.collect();
    let label = builder.function.new_label();
    builder.effect(Op::Switch { label, selector, cases, default: Vec::new() });
    outcome.map(|place| builder.load(place))
}

/// The type with a `u32` in place of each buffer.
fn with_tags(types: &mut Types, ty: TypeId, done: &mut FxHashMap<TypeId, TypeId>) -> TypeId {
    if types.is_plain_data(ty) {
        return ty;
    }
    if let Some(&tagged) = done.get(&ty) {
        return tagged;
    }
    let tagged = match types[ty].clone() {
        Type::Buffer(_) => TypeId::U32,
        Type::Array(element, length) => {
            let element = with_tags(types, element, done);
            types.intern(Type::Array(element, length))
        }
        Type::Struct(record) => {
            let mut record = StructType::clone(&record);
            record.fields.iter_mut().for_each(|field| field.ty = with_tags(types, field.ty, done));
            types.intern(Type::Struct(record.into()))
        }
        _ => ty,
    };
    done.insert(ty, tagged);
    tagged
}
