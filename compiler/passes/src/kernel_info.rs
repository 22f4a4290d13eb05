//! Finds what the runtime must know about a lowered kernel.

use rustc_hash::FxHashMap;
use slang_abi::texture::Shape;
use slang_abi::{BufferUse, KernelFault, KernelInfo, SamplerUse, TextureUse};
use slang_ir::{Barrier, GlobalId, Interface, KernelId, Module, Op, Overrun, Root, SlotKind, Type, walk};

use crate::call_order::reached_from;

/// A handle that hardware may use, by its position among the buffers or the samplers.
enum Filtering {
    Texture(usize),
    Sampler(usize),
}

pub(crate) fn kernel_info(
    module: &Module,
    id: KernelId,
    interface: &Interface,
    slots: &[GlobalId],
    handles: &[GlobalId],
) -> KernelInfo {
    let kernel = &module.kernels[id];
    let mut buffers = Vec::new();
    let mut positions = FxHashMap::default();
    let (mut samplers, mut filtering) = (Vec::new(), FxHashMap::default());
    for ((slot, &global), &handle) in interface.slots.iter().zip(slots).zip(handles) {
        let mut texture = None;
        match (&module.types[slot.ty], slot.kind) {
            (Type::Texture(ty), _) => {
                texture = Some(TextureUse {
                    shape: Shape::ALL[ty.shape as usize],
                    arrayed: ty.arrayed,
                    filtered: false,
                });
                filtering.insert(Root::Global(handle), Filtering::Texture(buffers.len()));
            }
            (Type::Sampler { .. }, SlotKind::Data { offset, .. }) => {
                filtering.insert(Root::Global(handle), Filtering::Sampler(samplers.len()));
                samplers.push(SamplerUse { name: slot.name.clone(), offset, filters: false });
            }
            _ => {}
        }
        if let SlotKind::Buffer { ty, .. } = slot.kind {
            let stride = module.layout_of(ty.element, ty.rules).extent(&module.types).stride();
            positions.insert(Root::Global(global), buffers.len());
            buffers.push(BufferUse { name: slot.name.clone(), stride, read: false, written: false, texture });
        }
    }
    let mut needs_whole_groups = false;
    for function in reached_from(module, std::iter::once(kernel.function)) {
        walk(&module.functions[function].body, &mut |inst| {
            let (place, read, written) = match &inst.op {
                Op::Load(place) => (place, true, false),
                Op::Store(place, _) => (place, false, true),
                Op::Atomic { place, .. } | Op::AddressOf(place) => (place, true, true),
                Op::Barrier(Barrier { sync, .. }) => return needs_whole_groups |= sync,
                _ => return,
            };
            match filtering.get(&place.root) {
                Some(&Filtering::Texture(position)) => {
                    buffers[position].read = true;
                    buffers[position].texture.iter_mut().for_each(|texture| texture.filtered = true);
                }
                Some(&Filtering::Sampler(position)) => samplers[position].filters = true,
                None => {}
            }
            if let Some(&position) = positions.get(&place.root) {
                buffers[position].read |= read;
                buffers[position].written |= written;
            }
        });
    }
    let group_size = kernel.group_size.expect("lowering has chosen a group size");
    let reports = buffers.last().is_some_and(|buffer| buffer.name == Overrun::REPORT);
    let fault = |Overrun { message, location, .. }: &Overrun| KernelFault {
        message: message.clone(),
        location: location.clone(),
    };
    let faults = module.overruns.iter().filter(|_| reports).map(fault).collect();
    KernelInfo { group_size, needs_whole_groups, data_size: interface.data_size, buffers, samplers, faults }
}
