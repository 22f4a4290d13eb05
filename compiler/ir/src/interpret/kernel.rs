//! Runs a kernel over a grid, one group at a time.

use std::rc::Rc;

use super::datum::Datum;
use super::memory::World;
use super::thread::{Pause, Thread};
use super::wave::{self, Lane};
use super::{Fault, Outcome};
use crate::{
    Barrier, GlobalId, Id, Inst, KernelId, Module, Op, ParameterSource, Partition, SlotKind, Space,
    SystemValue, WaveOp,
};

/// What [`kernel`] runs with.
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
const DEFAULT_GROUP_SIZE: [u32; 3] = [64, 1, 1];

/// Runs one kernel of a partition by the rules of our runtime. Groupshared memory starts as zeros.
///
/// A thread runs until it meets a barrier or wave operation, so one that spins on another never ends.
///
/// # Panics
/// If `launch` does not match the kernel's interface.
pub fn kernel(
    partition: &Partition,
    kernel: KernelId,
    launch: &Launch,
    memory: &mut [Vec<u8>],
) -> Result<(), Fault> {
    let module = partition.module();
    let declared = &module.kernels[kernel];
    let (arguments, globals) =
        bind(partition, kernel, launch).map_err(|message| Fault { message, span: declared.span })?;
    let size = declared.group_size.unwrap_or(DEFAULT_GROUP_SIZE);
    let count = [0, 1, 2].map(|axis| launch.grid[axis].div_ceil(size[axis]));
    let mut world = GroupMemory {
        module,
        buffers: memory,
        pointed_buffers: Vec::new(),
        shared: Vec::new(),
        private: Vec::new(),
        thread: 0,
    };
    for group in positions(count) {
        let mut members = Vec::new();
        for (local, index) in positions(size).zip(0..) {
            let id = [0, 1, 2].map(|axis| (group[axis] * size[axis]).saturating_add(local[axis]));
            if (0..3).all(|axis| id[axis] < launch.grid[axis]) {
                let thread = Thread::new(module, declared.function, arguments.clone(), &mut world)?;
                members.push(Member { thread, id, local, index, state: State::Ready });
            }
        }
        (world.shared, world.private) = (globals.clone(), vec![globals.clone(); members.len()]);
        Group { members, id: group, size, count, wave_width: launch.wave_width }.run(&mut world)?;
    }
    Ok(())
}

/// Every position in a box, with x changing fastest.
fn positions([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

/// The arguments of the kernel's function, and the first value of each global.
fn bind(partition: &Partition, kernel: KernelId, launch: &Launch) -> Outcome<(Vec<Datum>, Vec<Datum>)> {
    let (module, interface) = (partition.module(), partition.interface(kernel));
    let types = &module.types;
    let mut values: Vec<_> =
        interface.parameters.iter().map(|parameter| Datum::zero(types, parameter.ty)).collect();
    for slot in &interface.slots {
        *values[slot.parameter as usize].at_mut(&slot.path) = match slot.kind {
            SlotKind::Buffer { index, .. } => Datum::Handle(Rc::new(launch.buffers[index as usize])),
            SlotKind::Data { offset, layout } => {
                Datum::decode(types, layout, offset as usize, &mut |offset, into| {
                    into.copy_from_slice(&launch.data[offset..][..into.len()]);
                    Ok(())
                })?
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

struct GroupMemory<'a> {
    module: &'a Module,
    buffers: &'a mut [Vec<u8>],
    pointed_buffers: Vec<Datum>,
    shared: Vec<Datum>,
    private: Vec<Vec<Datum>>,
    /// The member that is running.
    thread: usize,
}

impl GroupMemory<'_> {
    fn bytes(&mut self, buffer: &Datum) -> Outcome<&mut Vec<u8>> {
        Ok(&mut self.buffers[*buffer.handle::<usize>("buffer")?])
    }
}

impl World for GroupMemory<'_> {
    const CHECKS_RANGE: bool = false;
    const MAX_DEPTH: usize = usize::MAX;

    fn global(&mut self, id: GlobalId) -> Outcome<&mut Datum> {
        let is_private = self.module.globals[id].space == Space::Private;
        Ok(if is_private { &mut self.private[self.thread][id.index()] } else { &mut self.shared[id.index()] })
    }

    fn pointed_buffers(&mut self) -> Outcome<&mut Vec<Datum>> {
        Ok(&mut self.pointed_buffers)
    }

    fn size(&mut self, buffer: &Datum) -> Outcome<usize> {
        Ok(self.bytes(buffer)?.len())
    }

    fn read(&mut self, buffer: &Datum, offset: usize, into: &mut [u8]) -> Outcome {
        self.bytes(buffer).map(|all| into.copy_from_slice(&all[offset..][..into.len()]))
    }

    fn write(&mut self, buffer: &Datum, offset: usize, bytes: &[u8]) -> Outcome {
        self.bytes(buffer).map(|all| all[offset..][..bytes.len()].copy_from_slice(bytes))
    }
}

#[derive(Clone, Copy)]
enum State<'m> {
    Ready,
    AtWave(WaveOp, &'m Inst),
    AtBarrier,
    Done,
}

struct Member<'m> {
    thread: Thread<'m>,
    id: [u32; 3],
    local: [u32; 3],
    index: u32,
    state: State<'m>,
}

struct Group<'m> {
    /// The threads that are inside the grid.
    members: Vec<Member<'m>>,
    id: [u32; 3],
    size: [u32; 3],
    count: [u32; 3],
    wave_width: u32,
}

impl Group<'_> {
    fn run(mut self, world: &mut GroupMemory) -> Result<(), Fault> {
        loop {
            for position in 0..self.members.len() {
                world.thread = position;
                self.advance(position, world)?;
            }
            let width = self.wave_width;
            let waves = self.members.chunk_by_mut(|a, b| a.index / width == b.index / width);
            if waves.map(|wave| exchange(wave, width)).filter(|&exchanged| exchanged).count() > 0 {
                continue;
            }
            let Some(first) = self.members.iter().find(|member| matches!(member.state, State::AtBarrier))
            else {
                return Ok(());
            };
            let arrived =
                self.members.iter().filter(|member| member.thread.compare_progress(&first.thread).is_eq());
            if arrived.count() != self.size.iter().product::<u32>() as usize {
                return Err(first.thread.fault("only a part of a group reaches this barrier".into()));
            }
            self.members.iter_mut().for_each(|member| member.state = State::Ready);
        }
    }

    /// Runs a member until it needs the others.
    fn advance(&mut self, position: usize, world: &mut GroupMemory) -> Result<(), Fault> {
        let member = &mut self.members[position];
        while matches!(member.state, State::Ready) {
            let Pause::At(inst) = member.thread.run(world)? else {
                member.state = State::Done;
                break;
            };
            let vector = |components: [u32; 3]| Datum::aggregate(components.map(Datum::u32));
            match inst.op {
                Op::Wave(op, _) => member.state = State::AtWave(op, inst),
                Op::Barrier(Barrier { sync: true, .. }) => member.state = State::AtBarrier,
                Op::Barrier(_) => {}
                Op::System(value) => member.thread.resume(match value {
                    SystemValue::DispatchThreadId => vector(member.id),
                    SystemValue::GroupId => vector(self.id),
                    SystemValue::GroupThreadId => vector(member.local),
                    SystemValue::GroupIndex => Datum::u32(member.index),
                    SystemValue::GroupSize => vector(self.size),
                    SystemValue::GroupCount => vector(self.count),
                    SystemValue::WaveLaneIndex => Datum::u32(member.index % self.wave_width),
                    SystemValue::WaveLaneCount => Datum::u32(self.wave_width),
                }),
                _ => return Err(member.thread.fault("the interpreter cannot run this in a kernel".into())),
            }
        }
        Ok(())
    }
}

/// Does the wave operation that the hindmost threads wait at, if any. The others are ahead in the
/// program, so these are the ones that would be active if the wave ran in lockstep.
fn exchange(wave: &mut [Member], width: u32) -> bool {
    let waiting = wave.iter().filter(|member| matches!(member.state, State::AtWave(..)));
    let Some(hindmost) = waiting.min_by(|a, b| a.thread.compare_progress(&b.thread)) else { return false };
    let State::AtWave(op, inst) = hindmost.state else { return false };
    let active: Vec<_> =
        (0..wave.len()).filter(|&i| wave[i].thread.compare_progress(&hindmost.thread).is_eq()).collect();
    let lane = |member: &Member| {
        let mut operands = Vec::new();
        inst.op.for_each_operand(|&operand| operands.push(member.thread.get(operand).clone()));
        Lane { index: member.index % width, operands }
    };
    let lanes: Vec<_> = active.iter().map(|&position| lane(&wave[position])).collect();
    for (own, &position) in active.iter().enumerate() {
        wave[position].thread.resume(wave::result(op, &lanes, own));
        wave[position].state = State::Ready;
    }
    true
}
