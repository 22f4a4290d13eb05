//! Finds what the runtime must know about a lowered kernel.

use rustc_hash::FxHashMap;
use slang_abi::{BufferUse, KernelInfo};
use slang_ir::{Barrier, GlobalId, Interface, KernelId, Module, Op, Root, SlotKind, walk};

use crate::call_order::reached_from;

pub(crate) fn kernel_info(
    module: &Module,
    id: KernelId,
    interface: &Interface,
    slots: &[GlobalId],
) -> KernelInfo {
    let kernel = &module.kernels[id];
    let mut buffers = Vec::new();
    let mut positions = FxHashMap::default();
    for (slot, &global) in interface.slots.iter().zip(slots) {
        if let SlotKind::Buffer { ty, .. } = slot.kind {
            let stride = module.layout_of(ty.element, ty.rules).extent(&module.types).stride();
            positions.insert(Root::Global(global), buffers.len());
            buffers.push(BufferUse { name: slot.name.clone(), stride, read: false, written: false });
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
            if let Some(&position) = positions.get(&place.root) {
                buffers[position].read |= read;
                buffers[position].written |= written;
            }
        });
    }
    let group_size = kernel.group_size.expect("lowering has chosen a group size");
    KernelInfo { group_size, needs_whole_groups, data_size: interface.data_size, buffers }
}
