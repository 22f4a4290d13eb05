//! Finds what the runtime must know about a lowered kernel.

use rustc_hash::FxHashMap;
use slang_abi::texture::Shape;
use slang_abi::{BufferUse, KernelInfo, SamplerUse, TextureUse};
use slang_ir::{Barrier, GlobalId, Interface, KernelId, Module, Op, Root, SlotKind, Type, walk};

use crate::call_order::reached_from;
use crate::rewrite::contains;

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
    let mut info = declared(module, id, interface);
    let (mut positions, mut filtering, mut samplers) = (FxHashMap::default(), FxHashMap::default(), 0);
    for ((slot, &global), &handle) in interface.slots.iter().zip(slots).zip(handles) {
        match (&module.types[slot.ty], slot.kind) {
            (Type::Texture(_), SlotKind::Buffer { index, .. }) => {
                filtering.insert(Root::Global(handle), Filtering::Texture(index as usize));
            }
            (Type::Sampler { .. }, _) => {
                filtering.insert(Root::Global(handle), Filtering::Sampler(samplers));
                samplers += 1;
            }
            _ => {}
        }
        if let SlotKind::Buffer { index, .. } = slot.kind {
            positions.insert(Root::Global(global), index as usize);
        }
    }
    let KernelInfo { buffers, samplers, .. } = &mut info;
    for function in reached_from(module, std::iter::once(module.kernels[id].function)) {
        walk(&module.functions[function].body, &mut |inst| {
            let (place, read, written) = match &inst.op {
                Op::Load(place) => (place, true, false),
                Op::Store(place, _) => (place, false, true),
                Op::Atomic { place, .. } | Op::AddressOf(place) => (place, true, true),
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
    info
}

/// All but its log, and how the kernel uses its buffers and samplers.
pub(crate) fn declared(module: &Module, id: KernelId, interface: &Interface) -> KernelInfo {
    let kernel = &module.kernels[id];
    let (mut buffers, mut samplers) = (Vec::new(), Vec::new());
    for slot in &interface.slots {
        let (name, declared) = (slot.name.clone(), &module.types[slot.ty]);
        match slot.kind {
            SlotKind::Buffer { ty, .. } => {
                let texture = match declared {
                    Type::Texture(ty) => Some(TextureUse {
                        shape: Shape::ALL[ty.shape as usize],
                        arrayed: ty.arrayed,
                        filtered: false,
                    }),
                    _ => None,
                };
                let stride = module.layout_of(ty.element, ty.rules).extent(&module.types).stride();
                buffers.push(BufferUse { name, stride, read: false, written: false, texture });
            }
            SlotKind::Data { offset, .. } if matches!(declared, Type::Sampler { .. }) => {
                samplers.push(SamplerUse { name, offset, filters: false });
            }
            SlotKind::Data { .. } => {}
        }
    }
    let needs_whole_groups =
        reached_from(module, std::iter::once(kernel.function)).into_iter().any(|function| {
            contains(&module.functions[function].body, &mut |op| {
                matches!(op, Op::Barrier(Barrier { sync: true, .. }))
            })
        });
    let group_size = kernel.group_size.expect("lowering has chosen a group size");
    KernelInfo {
        group_size,
        needs_whole_groups,
        data_size: interface.data_size,
        buffers,
        samplers,
        log: None,
    }
}
