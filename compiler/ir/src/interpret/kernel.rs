//! Runs a kernel over a grid, one group at a time.

use std::cell::Cell;
use std::rc::Rc;

use super::checker::{Checker, Finding};
use super::datum::Datum;
use super::group::Group;
use super::memory::{Address, Touch, World};
use super::{Call, Fault, Outcome};
use crate::{
    Access, GlobalId, Id, Interface, KernelId, Module, ParameterSource, Partition, Slot, SlotKind, Space,
    TextureAccess, Type,
};

/// What a kernel runs with.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// In threads.
    pub grid: [u32; 3],
    /// The block of plain data that the kernel's [`crate::Interface`] describes.
    pub data: &'a [u8],
    /// For each buffer of the interface, the position of its bytes in `memory`. Two may be equal.
    pub buffers: &'a [usize],
    /// From 1 to 128. A wave is a run of threads by their index in the group.
    pub wave_width: u32,
}

/// The group size of a kernel that leaves it open.
pub const DEFAULT_GROUP_SIZE: [u32; 3] = [64, 1, 1];

/// Runs one kernel of a partition, as [`Code::run`] does without checks.
pub fn kernel(
    partition: &Partition,
    kernel: KernelId,
    launch: &Launch,
    memory: &mut [Vec<u8>],
) -> Result<(), Fault> {
    let code = Code { module: partition.module(), kernel, interface: partition.interface(kernel) };
    let memory: Vec<_> =
        memory.iter_mut().map(|bytes| Cell::from_mut(&mut bytes[..]).as_slice_of_cells()).collect();
    code.run(launch, Buffers { passed: memory, holding: &|_| None }, false).map_err(
        |Finding { message, witnesses, .. }| Fault {
            message,
            calls: witnesses.into_iter().next().map(|witness| witness.calls).unwrap_or_default(),
        },
    )
}

/// The memory of a launch.
pub struct Buffers<'a> {
    /// What [`Launch::buffers`] counts.
    pub passed: Vec<&'a [Cell<u8>]>,
    /// Gives any other buffer that holds an address.
    pub holding: &'a dyn Fn(usize) -> Option<&'a [Cell<u8>]>,
}

/// A kernel, of a module that is as a [`Partition`] leaves it.
#[derive(Clone, Copy)]
pub struct Code<'a> {
    /// It has all that the kernel reaches.
    pub module: &'a Module,
    /// Which of the module's kernels runs.
    pub kernel: KernelId,
    /// How the launch's bytes and buffers become its parameters.
    pub interface: &'a Interface,
}

impl Code<'_> {
    /// Runs by the rules of our runtime. With `checks` it stops at an index out of range, a data race, a `Fail`
    /// or a read of groupshared memory that was not written. Without, that memory starts as zeros.
    ///
    /// A thread runs until it meets a barrier or wave operation, so one that spins on another never ends.
    ///
    /// # Panics
    /// If `launch` does not match the kernel's interface.
    pub fn run(self, launch: &Launch, memory: Buffers, checks: bool) -> Result<(), Finding> {
        let (module, declared) = (self.module, &self.module.kernels[self.kernel]);
        let refuse = |message| Finding { message, witnesses: Vec::new(), help: None, failure: None };
        let (arguments, globals) = bind(self, launch).map_err(refuse)?;
        let group_size = declared.group_size.unwrap_or(DEFAULT_GROUP_SIZE);
        let groups = [0, 1, 2].map(|axis| launch.grid[axis].div_ceil(group_size[axis]));
        let grid = Grid { threads: launch.grid, group_size, groups, wave_width: launch.wave_width };
        let checker = checks.then(|| Checker::new(self, grid, launch.buffers)).transpose().map_err(refuse)?;
        let mut world = GroupMemory {
            module,
            buffers: memory.passed,
            holding: &|address| (memory.holding)(address),
            pointed_buffers: Vec::new(),
            shared: Vec::new(),
            private: Vec::new(),
            index: 0,
            checker,
        };
        let has_statics = module.globals.values().any(|global| global.space == Space::Private);
        let mut group = Group::new(module, grid);
        for (number, id) in Grid::positions(groups).enumerate() {
            world.shared.clone_from(&globals);
            if has_statics {
                world.private = vec![globals.clone(); grid.group_threads() as usize];
            }
            world.checker.iter_mut().for_each(|checker| checker.start_group(number as u32));
            group.run(id, declared.function, &arguments, &mut world)?;
        }
        Ok(())
    }

    /// Whether the type of a slot lets the kernel write it.
    pub fn may_write(self, slot: &Slot) -> bool {
        match &self.module.types[slot.ty] {
            Type::Buffer(buffer) => buffer.access == Access::ReadWrite,
            Type::Texture(texture) => texture.access != TextureAccess::Read,
            _ => false,
        }
    }
}

/// How the threads of a launch are arranged.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub threads: [u32; 3],
    pub group_size: [u32; 3],
    pub groups: [u32; 3],
    pub wave_width: u32,
}

impl Grid {
    /// Every position in a box, with x changing fastest.
    pub fn positions([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
        (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
    }

    /// The one of [`Grid::positions`] that has this number.
    pub fn position([width, height, _]: [u32; 3], number: u32) -> [u32; 3] {
        [number % width, number / width % height, number / width / height]
    }

    pub fn group_threads(&self) -> u32 {
        self.group_size.iter().product()
    }

    pub fn thread_id(&self, group: [u32; 3], local: [u32; 3]) -> [u32; 3] {
        [0, 1, 2].map(|axis| (group[axis] * self.group_size[axis]).saturating_add(local[axis]))
    }
}

/// The arguments of the kernel's function, and the first value of each global.
fn bind(Code { module, interface, .. }: Code, launch: &Launch) -> Outcome<(Vec<Datum>, Vec<Datum>)> {
    let types = &module.types;
    let mut values: Vec<_> =
        interface.parameters.iter().map(|parameter| Datum::zero(types, parameter.ty)).collect();
    for slot in &interface.slots {
        *values[slot.parameter as usize].at_mut(&slot.path) = match slot.kind {
            SlotKind::Buffer { index, .. } => Datum::Handle(Rc::new(launch.buffers[index as usize])),
            SlotKind::Data { offset, layout } => {
                Datum::decode_from(types, layout, &launch.data[offset as usize..])?
            }
        };
    }
    let mut globals: Vec<_> = module
        .globals
        .values()
        .map(|global| Datum::from_constant(types, global.ty, &global.initial))
        .collect();
    let mut arguments = Vec::new();
    for (parameter, value) in interface.parameters.iter().zip(values) {
        match parameter.source {
            ParameterSource::Argument(_) => arguments.push(value),
            ParameterSource::Global(id) => globals[id.index()] = value,
        }
    }
    Ok((arguments, globals))
}

pub(super) struct GroupMemory<'a> {
    module: &'a Module,
    /// Those of the launch, then those that pointers have led to.
    buffers: Vec<&'a [Cell<u8>]>,
    holding: &'a dyn Fn(usize) -> Option<&'a [Cell<u8>]>,
    pointed_buffers: Vec<Datum>,
    shared: Vec<Datum>,
    private: Vec<Vec<Datum>>,
    /// That of the running thread, in its group.
    index: u32,
    pub checker: Option<Checker<'a>>,
}

impl<'a> GroupMemory<'a> {
    pub fn switch_to(&mut self, index: u32) {
        self.index = index;
        self.checker.iter_mut().for_each(|checker| checker.index = index);
    }

    fn bytes(&self, buffer: &Datum) -> Outcome<&'a [Cell<u8>]> {
        Ok(self.buffers[*buffer.handle::<usize>("buffer")?])
    }
}

impl World for GroupMemory<'_> {
    const MAX_DEPTH: usize = usize::MAX;

    fn checks_range(&self) -> bool {
        self.checker.is_some()
    }

    fn observe(&mut self, touch: Touch, address: &Address, calls: impl Iterator<Item = Call>) -> Outcome {
        self.checker.as_mut().map_or(Ok(()), |checker| checker.observe(touch, address, calls))
    }

    fn names_memory(&self) -> bool {
        true
    }

    fn buffer_name(&self, buffer: &Datum) -> Option<&str> {
        self.checker.as_ref()?.buffer_name(*buffer.handle("buffer").ok()?)
    }

    fn global(&mut self, id: GlobalId) -> Outcome<&mut Datum> {
        let is_private = self.module.globals[id].space == Space::Private;
        Ok(&mut (if is_private { &mut self.private[self.index as usize] } else { &mut self.shared })
            [id.index()])
    }

    fn pointed_buffers(&mut self) -> Outcome<&mut Vec<Datum>> {
        Ok(&mut self.pointed_buffers)
    }

    fn address_of(&mut self, buffer: &Datum) -> Option<u64> {
        Some(self.bytes(buffer).ok()?.as_ptr().expose_provenance() as u64)
    }

    fn buffer_at(&mut self, address: u64) -> Option<(Datum, usize)> {
        let address = usize::try_from(address).ok()?;
        let offset_in = |cells: &[Cell<u8>]| {
            address.checked_sub(cells.as_ptr().addr()).filter(|&offset| offset < cells.len())
        };
        let known = self.buffers.iter().position(|cells| offset_in(cells).is_some());
        if known.is_none() {
            self.buffers.push((self.holding)(address)?);
        }
        let position = known.unwrap_or(self.buffers.len() - 1);
        Some((Datum::Handle(Rc::new(position)), offset_in(self.buffers[position])?))
    }

    fn size(&mut self, buffer: &Datum) -> Outcome<usize> {
        Ok(self.bytes(buffer)?.len())
    }

    fn read(&mut self, buffer: &Datum, offset: usize, into: &mut [u8]) -> Outcome {
        let cells = &self.bytes(buffer)?[offset..][..into.len()];
        into.iter_mut().zip(cells).for_each(|(byte, cell)| *byte = cell.get());
        Ok(())
    }

    fn write(&mut self, buffer: &Datum, offset: usize, bytes: &[u8]) -> Outcome {
        let cells = &self.bytes(buffer)?[offset..][..bytes.len()];
        bytes.iter().zip(cells).for_each(|(&byte, cell)| cell.set(byte));
        Ok(())
    }
}
