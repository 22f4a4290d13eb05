//! Takes turns among the threads of one group.

use super::checker::{Finding, Witness};
use super::datum::Datum;
use super::kernel::{Grid, GroupMemory};
use super::memory::{World, range_fault};
use super::thread::{Pause, Thread};
use super::wave::{self, Lane};
use super::{Call, Fault};
use crate::{Barrier, FuncId, HostOp, Inst, Module, Op, SystemValue};

#[derive(Clone, Copy)]
enum State<'m> {
    Ready,
    /// At a wave operation, or at a fence, where the lanes of a wave meet too.
    AtWave(&'m Inst),
    AtBarrier(Barrier),
    Done,
}

struct Member<'m> {
    thread: Thread<'m>,
    id: [u32; 3],
    local: [u32; 3],
    index: u32,
    state: State<'m>,
}

pub(super) struct Group<'m> {
    module: &'m Module,
    grid: Grid,
    id: [u32; 3],
    /// The threads that are inside the grid.
    members: Vec<Member<'m>>,
}

impl<'m> Group<'m> {
    pub fn new(module: &'m Module, grid: Grid) -> Self {
        Self { module, grid, id: [0; 3], members: Vec::new() }
    }

    /// Runs the group with this id to its end.
    pub fn run(
        &mut self,
        id: [u32; 3],
        function: FuncId,
        arguments: &[Datum],
        world: &mut GroupMemory,
    ) -> Result<(), Finding> {
        self.id = id;
        self.members.clear();
        for (local, index) in Grid::positions(self.grid.group_size).zip(0..) {
            let id = self.grid.thread_id(self.id, local);
            if (0..3).all(|axis| id[axis] < self.grid.threads[axis]) {
                let thread = Thread::new(self.module, function, arguments.iter().cloned(), world)
                    .map_err(|fault| self.finding(id, fault, world))?;
                self.members.push(Member { thread, id, local, index, state: State::Ready });
                // A thread that needs no other ends here, and frees its variables before the next has any.
                self.advance(self.members.len() - 1, world)
                    .map_err(|fault| self.finding(id, fault, world))?;
            }
        }
        loop {
            for position in 0..self.members.len() {
                self.advance(position, world)
                    .map_err(|fault| self.finding(self.members[position].id, fault, world))?;
            }
            let width = self.grid.wave_width;
            let waves = self.members.chunk_by_mut(|a, b| a.index / width == b.index / width);
            if waves.map(|wave| exchange(wave, width, world)).filter(|&exchanged| exchanged).count() > 0 {
                continue;
            }
            let waiting = self.members.iter().find_map(|member| match member.state {
                State::AtBarrier(barrier) => Some((member, barrier)),
                _ => None,
            });
            let Some((first, barrier)) = waiting else { return Ok(()) };
            self.require_all_beside(first)?;
            world.checker.iter_mut().for_each(|checker| checker.pass(barrier, 0));
            self.members.iter_mut().for_each(|member| member.state = State::Ready);
        }
    }

    fn witness(&self, thread: [u32; 3], action: &'static str, calls: Vec<Call>) -> Witness {
        Witness { thread, group: self.id, action, calls }
    }

    fn finding(&self, thread: [u32; 3], Fault { message, calls }: Fault, world: &mut GroupMemory) -> Finding {
        let known = world.checker.as_mut().and_then(|checker| checker.finding.take());
        known.unwrap_or_else(|| Finding {
            message,
            witnesses: vec![self.witness(thread, "does this", calls)],
            help: None,
            failure: None,
        })
    }

    /// Fails unless the whole group waits where `first` does.
    fn require_all_beside(&self, first: &Member) -> Result<(), Finding> {
        let is_beside = |member: &&Member| member.thread.compare_progress(&first.thread).is_eq();
        let (arrived, size) = (self.members.iter().filter(is_beside).count(), self.grid.group_threads());
        if arrived == size as usize {
            return Ok(());
        }
        let witness =
            |member: &Member, action| self.witness(member.id, action, member.thread.calls().rev().collect());
        let absent = self.members.iter().find(|member| !is_beside(member)).map(|member| match member.state {
            State::Done => witness(member, "has ended without reaching it"),
            _ => witness(member, "waits in another branch, call or trip of a loop"),
        });
        Err(Finding {
            message: format!("only a part of a group reaches this barrier: {arrived} of its {size} threads"),
            witnesses: [witness(first, "waits")].into_iter().chain(absent).collect(),
            failure: None,
            help: Some(
                "move the barrier to where every thread of the group goes, and let none return before it",
            ),
        })
    }

    /// Runs a member until it needs the others.
    fn advance(&mut self, position: usize, world: &mut GroupMemory) -> Result<(), Fault> {
        let (grid, member) = (&self.grid, &mut self.members[position]);
        world.switch_to(member.index);
        while matches!(member.state, State::Ready) {
            let Pause::At(inst) = member.thread.run(world)? else {
                member.state = State::Done;
                break;
            };
            let vector = |components: [u32; 3]| Datum::aggregate(components.map(Datum::u32));
            match &inst.op {
                &Op::Barrier(barrier) if barrier.sync => member.state = State::AtBarrier(barrier),
                Op::Wave(..) | Op::Barrier(_) => member.state = State::AtWave(inst),
                Op::System(value) => member.thread.resume(match value {
                    SystemValue::DispatchThreadId => vector(member.id),
                    SystemValue::GroupId => vector(self.id),
                    SystemValue::GroupThreadId => vector(member.local),
                    SystemValue::GroupIndex => Datum::u32(member.index),
                    SystemValue::GroupSize => vector(grid.group_size),
                    SystemValue::GroupCount => vector(grid.groups),
                    SystemValue::WaveLaneIndex => Datum::u32(member.index % grid.wave_width),
                    SystemValue::WaveLaneCount => Datum::u32(grid.wave_width),
                }),
                Op::Fail(failure) => {
                    if let Some(checker) = &mut world.checker {
                        let fault = member.thread.fault(failure.message.clone());
                        let witness = Witness {
                            thread: member.id,
                            group: self.id,
                            action: "fails",
                            calls: fault.calls.clone(),
                        };
                        let (message, failure) = (failure.message.clone(), Some(failure.number));
                        checker.finding =
                            Some(Finding { message, witnesses: vec![witness], help: None, failure });
                        return Err(fault);
                    }
                }
                Op::Host(HostOp::CheckIndex, operands) => {
                    let [index, length] =
                        [0, 1].map(|position| member.thread.get(operands[position]).as_u32());
                    if index >= length && world.checks_range() {
                        return Err(member.thread.fault(range_fault(index, length)));
                    }
                }
                _ => return Err(member.thread.fault("the interpreter cannot run this in a kernel".into())),
            }
        }
        Ok(())
    }
}

/// Does the wave operation that the hindmost threads wait at, if any. The others are ahead in the
/// program, so these are the ones that would be active if the wave ran in lockstep.
fn exchange(wave: &mut [Member], width: u32, world: &mut GroupMemory) -> bool {
    let waiting = wave.iter().filter(|member| matches!(member.state, State::AtWave(_)));
    let Some(hindmost) = waiting.min_by(|a, b| a.thread.compare_progress(&b.thread)) else { return false };
    let State::AtWave(inst) = hindmost.state else { return false };
    let active: Vec<_> =
        (0..wave.len()).filter(|&i| wave[i].thread.compare_progress(&hindmost.thread).is_eq()).collect();
    if let (Op::Barrier(fence), Some(checker)) = (&inst.op, &mut world.checker) {
        checker.pass(*fence, hindmost.index);
    }
    let lane = |member: &Member| {
        let mut operands = Vec::new();
        inst.op.for_each_operand(|&operand| operands.push(member.thread.get(operand).clone()));
        Lane { index: member.index % width, operands }
    };
    let lanes: Vec<_> = active.iter().map(|&position| lane(&wave[position])).collect();
    for (own, &position) in active.iter().enumerate() {
        if let Op::Wave(op, _) = inst.op {
            wave[position].thread.resume(wave::result(op, &lanes, own));
        }
        wave[position].state = State::Ready;
    }
    true
}
