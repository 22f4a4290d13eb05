//! Decides where each global, and each local that is not a scalar, lies in memory.

use rustc_hash::FxHashMap;
use slang_abi::cpu::SCRATCH_ALIGN;
use slang_diagnostics::{Code, Diagnostic};
use slang_ir::layout::{Layout, Rules};
use slang_ir::{Constant, FuncId, Module, Root, SlotKind, Space, Type, Types, walk};
use slang_passes::LoweredKernel;

const MAX_GROUP_THREADS: u64 = 1 << 16;
/// Of constants, of groupshared memory, and of the local arrays of the threads that run together.
const MAX_REGION_BYTES: u64 = 1 << 28;
/// The most threads that a kernel without barriers runs together.
const MAX_LANES: u64 = 64;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Region {
    /// The buffer at this position of the launch.
    Buffer(u32),
    /// The launch's block of plain data.
    Data,
    Constants,
    Shared,
    /// Each thread has its own. In memory, each scalar of a local is followed by that of the next lane.
    /// What a pointer names is a global, and lies in one piece, followed by that of the next lane.
    Private,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Location {
    pub region: Region,
    pub offset: u32,
    /// For a buffer, that of an element.
    pub layout: Layout,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Regions {
    pub locations: FxHashMap<Root, Location>,
    pub constants: Vec<u8>,
    pub shared_size: u32,
    /// For one thread.
    pub private_size: u32,
}

impl Regions {
    pub fn new(module: &Module, function: FuncId, kernel: &LoweredKernel) -> Result<Self, Diagnostic> {
        let threads = kernel.info.group_size.into_iter().map(u64::from).fold(1, u64::saturating_mul);
        if threads > MAX_GROUP_THREADS {
            let message = format!("a group on the CPU has at most {MAX_GROUP_THREADS} threads");
            return Err(Diagnostic::error(Code::Limit, message));
        }
        let mut regions = Self::default();
        for (slot, &global) in kernel.interface.slots.iter().zip(&kernel.slots) {
            let (region, offset, layout) = match slot.kind {
                SlotKind::Data { offset, layout } => (Region::Data, offset, layout),
                SlotKind::Buffer { index, ty } => {
                    (Region::Buffer(index), 0, module.layout_of(ty.element, ty.rules))
                }
            };
            regions.locations.insert(Root::Global(global), Location { region, offset, layout });
        }
        let function = &module.functions[function];
        let mut roots = Vec::new();
        walk(&function.body, &mut |inst| inst.op.for_each_place(|place| roots.push(place.root)));
        let together =
            if kernel.info.needs_whole_groups { threads.next_multiple_of(MAX_LANES) } else { MAX_LANES };
        for root in roots {
            let ty = module.root_type(function, root);
            let layout = module.layout_of(ty, Rules::C);
            let (region, offset) = match root {
                _ if regions.locations.contains_key(&root) => continue,
                Root::Address(..) => continue,
                Root::Global(id) if module.globals[id].space == Space::Workgroup => {
                    let size = layout.extent(&module.types).size;
                    (
                        Region::Shared,
                        grow(&mut regions.shared_size, size, SCRATCH_ALIGN as u64, 1, "groupshared memory")?,
                    )
                }
                Root::Global(id) if module.globals[id].space != Space::Private => {
                    let mut end = regions.constants.len() as u32;
                    let offset = grow(&mut end, layout.extent(&module.types).size, 8, 1, "constants")?;
                    regions.constants.resize(end as usize, 0);
                    encode(
                        &module.types,
                        &module.globals[id].initial,
                        layout,
                        &mut regions.constants[offset as usize..],
                    );
                    (Region::Constants, offset)
                }
                Root::Local(_) if matches!(module.types[ty], Type::Scalar(_)) => continue,
                _ => {
                    let size = layout.extent(&module.types).size;
                    (
                        Region::Private,
                        grow(&mut regions.private_size, size, 8, together, "local arrays in each thread")?,
                    )
                }
            };
            regions.locations.insert(root, Location { region, offset, layout });
        }
        Ok(regions)
    }

    /// The position in the launch of the buffer that a root is, if it is one.
    pub fn buffer_of(&self, root: Root) -> Option<u32> {
        if let Region::Buffer(buffer) = self.locations.get(&root)?.region { Some(buffer) } else { None }
    }
}

/// Adds `size` bytes to a region, of which there are `copies`, and gives their offset.
fn grow(end: &mut u32, size: u32, align: u64, copies: u64, what: &str) -> Result<u32, Diagnostic> {
    let (new_end, limit) =
        (u64::from(*end) + u64::from(size).next_multiple_of(align), MAX_REGION_BYTES / copies);
    if new_end > limit {
        return Err(Diagnostic::error(
            Code::Limit,
            format!("on the CPU, this kernel may have at most {limit} bytes of {what}"),
        ));
    }
    Ok(std::mem::replace(end, new_end as u32))
}

/// Writes over zeros, little-endian.
fn encode(types: &Types, constant: &Constant, layout: Layout, bytes: &mut [u8]) {
    match constant {
        Constant::Zero => {}
        Constant::Scalar(literal) => {
            let size = literal.scalar().size() as usize;
            bytes[..size].copy_from_slice(&literal.bits().to_le_bytes()[..size]);
        }
        Constant::Aggregate(members) => {
            for (member, index) in members.iter().zip(0..) {
                let (offset, layout) = layout.member(types, index);
                encode(types, member, layout, &mut bytes[offset as usize..]);
            }
        }
    }
}
