//! Gives each slot of a kernel's interface a global of its own.
//!
//! Precondition:  a kernel partition.
//! Postcondition: kernel functions have no parameters, and the only shader parameters that code names
//!                are slots: buffers, or plain data without blocks.
//!
//! A global parameter that is a single slot stays as it is. The slots of any other are new globals
//! without a binding, which the kernels share.

use rustc_hash::FxHashMap;
use slang_ir::{
    Builder, Global, GlobalId, Inst, Interface, Module, Op, Operands, ParameterSource, Passing, Place, Root,
    Space, Step, TypeId, ValueId,
};

use crate::rewrite::{Replacements, expand, rebuild};

/// The slots of one parameter, by their paths.
type Slots = FxHashMap<Vec<u32>, GlobalId>;

/// Returns the global of each slot of each kernel.
pub(crate) fn bind_parameters(module: &mut Module, interfaces: &[Interface]) -> Vec<Vec<GlobalId>> {
    let mut shared: FxHashMap<GlobalId, Slots> = FxHashMap::default();
    let mut bound = Vec::new();
    for (id, interface) in module.kernels.ids().zip(interfaces) {
        let (function, span) = (module.kernels[id].function, module.kernels[id].span);
        let mut own = vec![Slots::default(); module.functions[function].params.len()];
        let globals = interface.slots.iter().map(|slot| {
            let parameter = &interface.parameters[slot.parameter as usize];
            let (slots, span) = match parameter.source {
                ParameterSource::Global(global) if slot.path.is_empty() => return global,
                ParameterSource::Global(global) => {
                    (shared.entry(global).or_default(), module.globals[global].span)
                }
                ParameterSource::Argument(position) => (&mut own[position as usize], span),
            };
            *slots.entry(slot.path.clone()).or_insert_with(|| {
                let ty = slot.path.iter().fold(parameter.ty, |ty, &index| module.types.member(ty, index));
                let (name, space) = (slot.name.clone(), Space::Parameter(None));
                module.globals.push(Global::new(name, span, ty, space))
            })
        });
        bound.push(globals.collect());
        if module.kernels[id].kind == slang_ir::KernelKind::Export {
            continue;
        }
        rebuild(module, function, |builder, mut body| {
            let mut replacements = Replacements::default();
            for (param, slots) in std::mem::take(&mut builder.function.params).into_iter().zip(&own) {
                if let Passing::Value(value) = param.passing {
                    replacements.insert(value, assemble(builder, slots, &mut Vec::new(), param.ty));
                }
            }
            slang_ir::walk_mut(&mut body, &mut |inst| replacements.apply(&mut inst.op));
            builder.block.append(&mut body);
        });
    }
    if !shared.is_empty() {
        for function in module.functions.ids() {
            expand(module, function, |builder, inst| redirect(builder, inst, &shared));
        }
    }
    bound
}

fn redirect(builder: &mut Builder, mut inst: Inst, shared: &FxHashMap<GlobalId, Slots>) -> Option<ValueId> {
    inst.op.for_each_place_mut(|place| {
        if let Root::Global(global) = place.root
            && let Some(slots) = shared.get(&global)
        {
            *place = find_slot(builder, slots, builder.module.globals[global].ty, &place.path);
        }
    });
    builder.append(inst);
    None
}

/// Follows `steps` into a slot. If they stop short of one, or choose one at run time, the place is in a copy.
fn find_slot(builder: &mut Builder, slots: &Slots, mut ty: TypeId, steps: &[Step]) -> Place {
    let mut path = Vec::new();
    let mut place = loop {
        if let Some(&global) = slots.get(&path) {
            break Place::new(Root::Global(global));
        }
        let index =
            steps.get(path.len()).and_then(|&step| crate::split_aggregates::known_member(builder, ty, step));
        let Some(index) = index else {
            let value = assemble(builder, slots, &mut path, ty);
            break builder.spill(value);
        };
        ty = builder.module.types.member(ty, index);
        path.push(index);
    };
    place.path.extend_from_slice(&steps[path.len()..]);
    place
}

/// The value of the part of a parameter at `path`.
fn assemble(builder: &mut Builder, slots: &Slots, path: &mut Vec<u32>, ty: TypeId) -> ValueId {
    if let Some(&global) = slots.get(path) {
        return builder.load(Place::new(Root::Global(global)));
    }
    let members = (0..builder.module.types.member_count(ty).unwrap_or(0)).map(|index| {
        path.push(index);
        let member = assemble(builder, slots, path, builder.module.types.member(ty, index));
        path.pop();
        member
    });
    let members: Operands = members.collect();
    builder.value(Op::Construct(members), ty)
}
