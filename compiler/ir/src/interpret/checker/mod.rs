//! Finds data races, and reads of groupshared memory that nothing has written.
//!
//! Two accesses to the same bytes race unless both read, both are atomic, or something orders them:
//! - one thread makes both;
//! - their group has met at a barrier for that kind of memory in between, or their wave at a fence;
//! - the group of the first has passed a fence and then made an atomic update, and the group of the second
//!   has made one. That covers locks and hand-overs between groups, and may pass one that is faulty.
//!
//! So a verdict does not depend on the order in which the interpreter happens to run the threads.

mod report;
mod shadow;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::kernel::{Code, Grid};
use super::memory::{Address, Touch, Variable};
use super::{Call, Outcome};
use crate::layout::{Layout, Rules};
use crate::{AtomicOp, Barrier, Global, GlobalId, Id, Module, Op, Slot, SlotKind, Space, Type, TypeId, walk};
pub use report::{Finding, Witness};
use shadow::{Access, Shadow};

/// The two kinds of memory that a barrier tells apart.
const BUFFERS: usize = 0;
const GROUPSHARED: usize = 1;

/// What the running group has done to order one kind of memory. An access with a lower clock came before.
#[derive(Clone, Default)]
struct Order {
    synced: u32,
    /// The last fence of each wave.
    waves: Vec<u32>,
    fenced: u32,
    has_updated: bool,
}

#[derive(Clone, Copy)]
enum Region {
    /// By its position in the launch's memory.
    Buffer(usize),
    Shared(GlobalId),
}

pub(super) struct Checker<'a> {
    module: &'a Module,
    grid: Grid,
    /// For each buffer, a slot that names it, a raw one if there is any, and whether any may write it.
    slots: Vec<Option<(&'a Slot, bool)>>,
    /// For each groupshared variable, the layout of the whole, then the stride and layout of each level of its arrays.
    levels: Vec<Option<Vec<(u32, Layout)>>>,
    /// The globals, and then the buffers.
    shadows: Vec<Shadow>,
    /// The bytes of one part of a shadow: those of the smallest scalar that the kernel moves.
    part_size: usize,
    /// Each is the site of the caller and a place in the callee.
    sites: IndexSet<(u32, Call), FxBuildHasher>,
    /// The parts that the scalars of a type cover, from its start.
    parts: FxHashMap<Layout, std::rc::Rc<[usize]>>,
    /// By group and kind of memory, the last fence that an atomic update has followed.
    released: FxHashMap<(u32, usize), u32>,
    order: [Order; 2],
    clock: u32,
    first_thread: u32,
    /// The index of the running thread in its group.
    pub index: u32,
    /// All that is known of the fault that [`Checker::observe`] gave.
    pub finding: Option<Finding>,
}

impl<'a> Checker<'a> {
    /// `buffers` is as in [`super::Launch`].
    pub fn new(code: Code<'a>, grid: Grid, buffers: &[usize]) -> Outcome<Self> {
        let mut factors = grid.groups.into_iter().chain(grid.group_size);
        factors
            .try_fold(1, u32::checked_mul)
            .ok_or("a launch that is checked must have under 2^32 threads")?;
        let mut slots = vec![None; buffers.iter().max().map_or(0, |last| last + 1)];
        for slot in &code.interface.slots {
            if let SlotKind::Buffer { index, ty } = slot.kind {
                let (known, may_write) = slots[buffers[index as usize]].get_or_insert((slot, false));
                *known = if ty.is_raw { slot } else { known };
                *may_write |= code.may_write(slot);
            }
        }
        let levels = |global: &Global| {
            let (types, whole) = (&code.module.types, code.module.layout_of(global.ty, Rules::C));
            let inner = |&(_, outer): &(u32, Layout)| {
                matches!(types[outer.ty], Type::Array(..)).then(|| outer.elements(types))
            };
            (global.space == Space::Workgroup)
                .then(|| std::iter::successors(Some((0, whole)), inner).collect())
        };
        Ok(Self {
            module: code.module,
            levels: code.module.globals.values().map(levels).collect(),
            grid,
            shadows: Vec::new(),
            slots,
            part_size: smallest_scalar_moved(code.module),
            sites: IndexSet::default(),
            parts: FxHashMap::default(),
            released: FxHashMap::default(),
            order: Default::default(),
            clock: 0,
            first_thread: 0,
            index: 0,
            finding: None,
        })
    }

    /// There is none for a buffer that only a pointer leads to.
    fn slot(&self, position: usize) -> Option<(&'a Slot, bool)> {
        *self.slots.get(position)?
    }

    pub fn buffer_name(&self, position: usize) -> Option<&'a str> {
        self.slot(position).map(|(slot, _)| slot.name.as_str())
    }

    /// Groups are numbered with x changing fastest.
    pub fn start_group(&mut self, number: u32) {
        let waves = vec![0; self.grid.group_threads().div_ceil(self.grid.wave_width) as usize];
        let order = Order { waves, ..Order::default() };
        (self.first_thread, self.clock) = (number * self.grid.group_threads(), 0);
        self.order = [order.clone(), order];
    }

    /// The group has met at `barrier` or, if that does not wait, the wave of the thread at `index` has.
    pub fn pass(&mut self, barrier: Barrier, index: u32) {
        self.clock = self.clock.saturating_add(1);
        let kinds = self.order.iter_mut().zip([barrier.buffers, barrier.groupshared]);
        for (order, _) in kinds.filter(|&(_, is_ordered)| is_ordered) {
            let wave = &mut order.waves[(index / self.grid.wave_width) as usize];
            *(if barrier.sync { &mut order.synced } else { wave }) = self.clock;
            order.fenced = self.clock;
        }
    }

    pub fn observe(&mut self, touch: Touch, address: &Address, calls: impl Iterator<Item = Call>) -> Outcome {
        let Some((region, offset, layout)) = self.locate(address) else { return Ok(()) };
        let site = calls.fold(0, |caller, call| self.sites.insert_full((caller, call)).0 as u32 + 1);
        let access = Access { thread: self.first_thread + self.index, clock: self.clock, site: site.max(1) };
        let first = offset / self.part_size;
        if let Type::Scalar(scalar) = self.module.types[layout.ty] {
            let mut parts = first..first + (scalar.size() as usize).div_ceil(self.part_size);
            return parts.try_for_each(|part| self.touch(touch, region, part, access));
        }
        self.parts_of(layout).iter().try_for_each(|part| self.touch(touch, region, first + part, access))
    }

    /// Where an access lies, if threads share that memory and may write it.
    fn locate(&self, address: &Address) -> Option<(Region, usize, Layout)> {
        let shared = |variable: &Variable, path: &[u32]| {
            let &Variable::Global(id) = variable else { return None };
            let levels = self.levels[id.index()].as_deref()?;
            let (outer, inner) = path.split_at(path.len().min(levels.len() - 1));
            let start: u32 = outer.iter().zip(&levels[1..]).map(|(index, (stride, _))| index * stride).sum();
            let (offset, layout) = levels[outer.len()].1.at(&self.module.types, inner);
            let offset = start + offset;
            Some((Region::Shared(id), offset as usize, layout))
        };
        match address {
            Address::Bytes { buffer, offset, layout } => {
                let position = *buffer.handle::<usize>("buffer").ok()?;
                self.slot(position).is_none_or(|(_, may_write)| may_write).then_some((
                    Region::Buffer(position),
                    *offset,
                    *layout,
                ))
            }
            Address::Variable { variable, path } => shared(variable, path),
            Address::Punned { variable, path, offset, layout, .. } => {
                shared(variable, path).map(|(region, start, _)| (region, start + offset, *layout))
            }
            Address::Item { .. } | Address::Nowhere => None,
        }
    }

    fn parts_of(&mut self, layout: Layout) -> std::rc::Rc<[usize]> {
        let (types, part_size) = (&self.module.types, self.part_size);
        let list = || {
            let (mut parts, mut pending) = (Vec::new(), vec![(0, layout)]);
            while let Some((offset, layout)) = pending.pop() {
                if let Type::Scalar(scalar) = types[layout.ty] {
                    parts.extend(offset / part_size..(offset + scalar.size() as usize).div_ceil(part_size));
                }
                let members = (0..types.member_count(layout.ty).unwrap_or(0)).rev();
                let members = members.map(|index| layout.member(types, index));
                pending.extend(members.map(|(start, member)| (offset + start as usize, member)));
            }
            parts.into()
        };
        self.parts.entry(layout).or_insert_with(list).clone()
    }

    fn touch(&mut self, touch: Touch, region: Region, part: usize, access: Access) -> Outcome {
        let (kind, number) = match region {
            Region::Buffer(position) => (BUFFERS, self.levels.len() + position),
            Region::Shared(global) => (GROUPSHARED, global.index()),
        };
        if self.shadows.len() <= number {
            self.shadows.resize_with(number + 1, Shadow::default);
        }
        // Each group has its own groupshared memory.
        let first_thread = if kind == GROUPSHARED { self.first_thread } else { 0 };
        let is_live = |earlier: &Access| earlier.thread >= first_thread;
        // The library stores a part of a word of a byte buffer this way, and leaves the rest to other threads.
        let is_partial = matches!(touch, Touch::Atomic(AtomicOp::And | AtomicOp::Or))
            && matches!(region, Region::Buffer(position) if self.is_raw(position));

        let shadow = &self.shadows[number];
        let clashes = [
            (std::slice::from_ref(&shadow.write), true, "wrote it"),
            (&shadow.reads[..], touch != Touch::Read && !is_partial, "read it"),
            (&shadow.atomics[..], !matches!(touch, Touch::Atomic(_)), "updated it atomically"),
        ];
        let raced = clashes.into_iter().filter(|&(_, clashes, _)| clashes).find_map(|(planes, _, action)| {
            let mut earlier = planes.iter().filter_map(|plane| plane.get(part)).filter(is_live);
            Some((earlier.find(|&other| !self.is_ordered(other, kind))?, action))
        });
        if let Some(earlier) = raced {
            return self.report_race(region, part, (access, touch), earlier);
        }
        let is_set = || {
            [&shadow.write, &shadow.atomics[0]].iter().any(|plane| plane.get(part).filter(is_live).is_some())
        };
        if kind == GROUPSHARED
            && !matches!(touch, Touch::Write | Touch::Atomic(AtomicOp::Exchange))
            && !is_set()
        {
            return self.report_unset(region, part, (access, touch));
        }

        let (order, shadow) = (&mut self.order[kind], &mut self.shadows[number]);
        let [first, second] = match touch {
            Touch::Write => return shadow.write.set(part, access),
            Touch::Read => &mut shadow.reads,
            Touch::Atomic(_) if is_partial => return Ok(()),
            Touch::Atomic(_) => {
                order.has_updated = true;
                if order.fenced > 0 {
                    self.released.insert((self.first_thread / self.grid.group_threads(), kind), order.fenced);
                }
                &mut shadow.atomics
            }
        };
        match first.get(part).filter(is_live) {
            // No barrier of this group can order that one.
            Some(kept) if kept.thread < self.first_thread => Ok(()),
            Some(kept) if kept.thread != access.thread && kept.clock >= order.synced => {
                second.set(part, access)
            }
            _ => first.set(part, access),
        }
    }

    /// Whether `earlier` is sure to come before what the running thread does now.
    fn is_ordered(&self, earlier: Access, kind: usize) -> bool {
        let order = &self.order[kind];
        if let Some(index) = earlier.thread.checked_sub(self.first_thread) {
            let [own, other] = [self.index, index].map(|index| (index / self.grid.wave_width) as usize);
            if index == self.index
                || earlier.clock < order.synced
                || own == other && earlier.clock < order.waves[own]
            {
                return true;
            }
        }
        let released = self.released.get(&(earlier.thread / self.grid.group_threads(), kind));
        order.has_updated && released.is_some_and(|&fence| earlier.clock < fence)
    }

    fn is_raw(&self, position: usize) -> bool {
        matches!(self.slot(position), Some((Slot { kind: SlotKind::Buffer { ty, .. }, .. }, _)) if ty.is_raw)
    }
}

/// In bytes, and at most a word.
fn smallest_scalar_moved(module: &Module) -> usize {
    let has_scalar_of = |ty: TypeId, size: u32| {
        let is_small = |ty: &Type| matches!(ty, Type::Scalar(scalar) | Type::Vector(scalar, _) | Type::Matrix { scalar, .. } if scalar.size() == size);
        module.types.find_part(ty, &is_small).is_some()
    };
    let mut smallest = 4;
    for function in module.functions.values() {
        walk(&function.body, &mut |inst| {
            if let Op::Load(place) | Op::Store(place, _) = &inst.op {
                let ty = module.place_type(function, place);
                smallest =
                    [1, 2].into_iter().find(|&size| has_scalar_of(ty, size)).unwrap_or(4).min(smallest);
            }
        });
    }
    smallest as usize
}
