//! Binds kernels as [`slang_abi::wgpu`] says, and lets them run on a part of a grid.
//!
//! Precondition:  lowered kernels without calls.
//! Postcondition: each kernel has resources of its own. Plain data and lengths come from its launch
//!                block, ids are those of the whole grid, and threads past the grid return at once.

use rustc_hash::FxHashMap;
use slang_abi::wgpu::{
    BLOCK_BINDING, BlockLayout, MAX_UNIFORM_BLOCK, buffer_binding, image_binding, sampler_binding,
};
use slang_ir::layout::Rules;
use slang_ir::{
    Builder, Global, GlobalId, Kernel, Op, Prim, Root, Scalar, SlotKind, Space, SystemValue, TypeId, ValueId,
};
use slang_passes::LoweredKernel;
use slang_passes::rewrite::{expand, rebuild};

use super::memory::{Words, load, quads_type};
use crate::shader::{Class, Resource, Shader};

const GRID: TypeId = TypeId::vector(Scalar::U32, 3);

pub(super) fn run(shader: &mut Shader, kernels: &[LoweredKernel]) {
    for (id, lowered) in shader.module.kernels.ids().zip(kernels) {
        bind(shader, &shader.module.kernels[id].clone(), lowered);
    }
}

/// The launch block of each kernel.
pub(super) fn blocks(shader: &Shader) -> Vec<GlobalId> {
    let is_block =
        |id: &GlobalId| shader.resources.get(id).is_some_and(|found| found.binding == BLOCK_BINDING);
    shader.module.globals.ids().filter(is_block).collect()
}

/// Loads a `u32` or a `u32x3` from a launch block.
pub(super) fn read_block(builder: &mut Builder, block: GlobalId, offset: u32, ty: TypeId) -> ValueId {
    let layout = builder.module.layout_of(ty, Rules::C);
    load(builder, Words::in_quads(block, offset, layout), ty, &[])
}

fn bind(shader: &mut Shader, kernel: &Kernel, lowered: &LoweredKernel) {
    let offsets = BlockLayout::new(&lowered.info);
    let ty = quads_type(&mut shader.module.types, "Launch", offsets.size);
    let (name, space) = (format!("{}_launch", kernel.name), Space::Parameter(None));
    let block = Global::new(name, kernel.span, ty, space);
    let block = shader.module.globals.push(block);
    let class =
        if offsets.size <= MAX_UNIFORM_BLOCK { Class::Uniform } else { Class::Storage { writable: false } };
    let resource = Resource {
        class,
        set: 0,
        binding: BLOCK_BINDING,
        element: None,
        rules: Rules::Std140,
        attachment: None,
    };
    shader.resources.insert(block, resource);

    let mut slots = FxHashMap::default();
    for (slot, &shared) in lowered.interface.slots.iter().zip(&lowered.slots) {
        let mut own = block;
        if let SlotKind::Buffer { index, ty } = slot.kind {
            own = shader.module.globals.push(shader.module.globals[shared].clone());
            let class = Class::Storage { writable: lowered.info.buffers[index as usize].written };
            shader
                .resources
                .insert(own, Resource { class, binding: buffer_binding(index), rules: ty.rules, ..resource });
        }
        slots.insert(Root::Global(shared), (slot.kind, own));
    }

    let mut handles = FxHashMap::default();
    for ((slot, &handle), &view) in lowered.interface.slots.iter().zip(&lowered.handles).zip(&lowered.slots) {
        let binding = match slot.kind {
            _ if handle == view => continue,
            SlotKind::Buffer { index, .. } => image_binding(&lowered.info, index as usize),
            SlotKind::Data { offset, .. } => sampler_binding(
                &lowered.info,
                lowered.info.samplers.iter().take_while(|it| it.offset != offset).count(),
            ),
        };
        let own = shader.module.globals.push(shader.module.globals[handle].clone());
        shader.resources.insert(own, Resource { class: Class::Handle(None), binding, ..resource });
        handles.insert(Root::Global(handle), own);
    }

    let group_size = lowered.info.group_size;
    expand(&mut shader.module, kernel.function, |builder, mut inst| {
        match &inst.op {
            Op::Load(place) => {
                if let Some(&(SlotKind::Data { offset, layout }, _)) = slots.get(&place.root) {
                    return Some(load(
                        builder,
                        Words::in_quads(block, offset, layout),
                        layout.ty,
                        &place.path,
                    ));
                }
            }
            Op::BufferLength(place) => {
                if let Some(&(SlotKind::Buffer { index, .. }, _)) = slots.get(&place.root) {
                    return Some(read_block(builder, block, offsets.lengths + 4 * index, TypeId::U32));
                }
            }
            Op::System(SystemValue::GroupCount) => {
                return Some(read_block(builder, block, offsets.group_count, GRID));
            }
            &Op::System(id @ (SystemValue::GroupId | SystemValue::DispatchThreadId)) => {
                let mut first = read_block(builder, block, offsets.first_group, GRID);
                if id == SystemValue::DispatchThreadId {
                    let size = group_size.map(|threads| builder.u32(threads));
                    let size = builder.vector(&size);
                    first = builder.prim(Prim::Mul, &[first, size]);
                }
                let in_dispatch = builder.value(Op::System(id), GRID);
                return Some(builder.prim(Prim::Add, &[first, in_dispatch]));
            }
            _ => {}
        }
        inst.op.for_each_place_mut(|place| {
            if let Some(&own) = slots.get(&place.root).map(|(_, own)| own).or(handles.get(&place.root)) {
                place.root = Root::Global(own);
            }
        });
        builder.append(inst);
        None
    });

    // With whole groups no thread is past the grid, and a test would make the barriers look divergent.
    if !lowered.info.needs_whole_groups {
        rebuild(&mut shader.module, kernel.function, |builder, mut body| {
            let id = builder.value(Op::System(SystemValue::DispatchThreadId), GRID);
            for axis in (0..3).filter(|&axis| group_size[axis as usize] > 1) {
                let position = builder.extract(id, axis);
                let end = read_block(builder, block, offsets.remaining + 4 * axis, TypeId::U32);
                let is_outside = builder.prim(Prim::Ge, &[position, end]);
                builder.when(is_outside, |builder| builder.effect(Op::Return(None)));
            }
            builder.block.append(&mut body);
        });
    }
}
