//! Launches a kernel: checks its tensors against what it does, and picks the variant that suits them.

use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rustc_hash::FxHashMap;
use slang_compiler::ir::{Id, Interface, KernelId, Partition};
use slang_compiler::{Direction, Target, with_deep_stack};
use slang_runtime::Device;
use smallvec::SmallVec;

use crate::arguments::Packed;
use crate::dlpack::Place;
use crate::element::View;
use crate::program::Program;
use crate::signature::{Role, Signature};
use crate::usage::{Access, Usage};
use crate::variant::{Known, Variant};
use crate::{TensorError, slang_error};

const MAX_GROUP_THREADS: u64 = 1024;

/// The CPU moves whole registers at strides up to this.
const MAX_KNOWN_STRIDE: u32 = 8;
/// Below this many bytes, a stride other than 1 is not worth a call of the compiler.
const SMALL_TENSOR: usize = 16 << 10;
/// An axis that is shorter than this leaves too many lanes idle.
const LEAST_LANES: u32 = 16;

#[derive(Clone, Copy)]
pub enum Grid {
    Threads([u32; 3]),
    Blocks { size: [u32; 3], count: [u32; 3] },
}

pub struct Kernel {
    pub program: Arc<Program>,
    pub id: KernelId,
    pub signature: Signature,
    /// On the CPU and on CUDA, since the code may differ.
    usages: [OnceLock<Usage>; 2],
    variants: RwLock<FxHashMap<Variant, (Device, &'static slang_runtime::Kernel)>>,
}

impl Kernel {
    pub fn new(program: Arc<Program>, id: KernelId) -> PyResult<Self> {
        let interface = with_deep_stack(|| {
            partition(&program, id, Place::Cpu).map(|it| it.interface(KernelId::from_index(0)).clone())
        })?;
        let signature = Signature::new(&program.module, interface);
        Ok(Self { program, id, signature, usages: Default::default(), variants: RwLock::default() })
    }

    pub fn title(&self) -> &str {
        &self.program.module.kernels[self.id].title
    }

    pub fn usage(&self, place: Place) -> PyResult<&Usage> {
        let slot = &self.usages[usize::from(place != Place::Cpu)];
        if let Some(known) = slot.get() {
            return Ok(known);
        }
        let usage = with_deep_stack(|| {
            Usage::of(partition(&self.program, self.id, place)?, &self.signature)
                .map_err(|error| self.program.error([error]))
        })?;
        Ok(slot.get_or_init(|| usage))
    }

    /// Whether the launch leaves a resource alone although the code stores to it.
    fn drops_stores(&self, number: usize, access: &Access) -> bool {
        self.program.options.derived == Some(Direction::Backward)
            && self.signature.resources[number].role == Role::Primal
            && !access.is_read
            && self.is_argument(number)
    }

    /// The resources that a launch on `place` gives new values. A backward pass only repeats those of a primal.
    pub fn changed(&self, place: Place) -> PyResult<impl Iterator<Item = usize>> {
        let repeats = self.program.options.derived == Some(Direction::Backward);
        let resources = self.usage(place)?.resources.iter().zip(&self.signature.resources).enumerate();
        let changed = resources.filter(move |(_, (access, resource))| {
            access.is_written && !(repeats && resource.role == Role::Primal)
        });
        Ok(changed.map(|(number, _)| number))
    }

    fn is_argument(&self, number: usize) -> bool {
        let Interface { slots, parameters, .. } = &self.signature.interface;
        let parameter = &parameters[slots[self.signature.resources[number].slot].parameter as usize];
        matches!(parameter.source, slang_compiler::ir::ParameterSource::Argument(_))
    }

    /// It needs no Python, so the caller lets other threads run meanwhile.
    ///
    /// # Safety
    /// `packed` must follow the signature, and its memory must be lent until this returns.
    pub unsafe fn launch(&self, packed: &Packed, grid: Grid) -> PyResult<()> {
        let usage = self.usage(packed.place)?;
        let (mut threads, block) = self.threads_and_block(grid, usage)?;
        let known = (0..packed.memory.len())
            .map(|number| self.examine(number, packed, threads, &usage.resources[number]));
        let known = known.collect::<PyResult<SmallVec<_>>>()?;
        if threads.contains(&0) {
            return Ok(());
        }
        // A CPU has no blocks, so one variant serves all sizes. The `check` device names them in its reports.
        let is_open =
            !usage.sees_groups && if packed.place == Place::Cpu { !is_checking() } else { block.is_none() };
        let lane_axis = if is_open { lane_axis(threads, &known, usage) } else { 0 };
        threads.swap(0, lane_axis);
        let group_size = block.filter(|_| !is_open).unwrap_or(match threads {
            [_, ..4, _] => [256, 1, 1],
            _ => [32, 8, 1],
        });
        let (device, code) = self.compiled(Variant { place: packed.place, group_size, lane_axis, known })?;
        // SAFETY: The caller's promise. `examine` has refused a write to read-only memory, and the alignment was
        // checked as it was packed. The framework frees a GPU's memory in the order of the stream.
        unsafe { code.launch_borrowed(&device, threads, &packed.data, &packed.memory, packed.stream) }
            .map_err(slang_error)
    }

    fn threads_and_block(&self, grid: Grid, usage: &Usage) -> PyResult<([u32; 3], Option<[u32; 3]>)> {
        let stated = self.program.module.kernels[self.id].group_size;
        let refuse =
            |why: String| Err(PyValueError::new_err(format!("cannot launch `{}`: {why}", self.title())));
        match grid {
            Grid::Threads(_) if stated.is_none() && usage.assumes_group_size => {
                refuse("it counts on some block size; use `launchRaw`, or give it `[numthreads]`".into())
            }
            // Such a launch would do one row of a tensor many times, and leave the others out.
            Grid::Threads(threads)
                if let Some(axis) =
                    (1..3).find(|&axis| threads[axis] > 1 && usage.axes != 0 && usage.axes >> axis == 0) =>
            {
                let name = ["x", "y", "z"][axis];
                refuse(format!(
                    "the grid is {threads:?}, but it never reads a thread's {name}; flatten the tensors"
                ))
            }
            Grid::Threads(threads) => Ok((threads, stated)),
            Grid::Blocks { size, .. } if stated.is_some_and(|stated| stated != size) => refuse(format!(
                "its `[numthreads]` is {:?}, but the block size is {size:?}",
                stated.unwrap_or_default()
            )),
            Grid::Blocks { size, .. }
                if size.iter().fold(1u64, |all, &axis| all.saturating_mul(axis.into()))
                    > MAX_GROUP_THREADS =>
            {
                refuse(format!("a block has at most {MAX_GROUP_THREADS} threads, and {size:?} is more"))
            }
            Grid::Blocks { size, count } => match [0, 1, 2].map(|axis| size[axis].checked_mul(count[axis])) {
                [Some(x), Some(y), Some(z)] => Ok(([x, y, z], Some(size))),
                _ => refuse(format!("the grid has more than {} threads along an axis", u32::MAX)),
            },
        }
    }

    fn examine(&self, number: usize, packed: &Packed, threads: [u32; 3], access: &Access) -> PyResult<Known> {
        let (resource, memory) = (&self.signature.resources[number], &packed.memory[number]);
        let refuse = |why: &str| Err(TensorError::new_err(format!("`{}`: {why}", resource.name)));
        let mut known = Known { drops_stores: self.drops_stores(number, access), ..Known::default() };
        let is_written = access.is_written && !known.drops_stores;
        if is_written && packed.is_read_only[number] {
            return refuse(&format!("it is read-only, and `{}` writes it", self.title()));
        }
        if resource.role == Role::Buffer {
            return Ok(known);
        }
        let view = resource.read(&packed.data, memory.clone());
        if is_written && view.is_broadcast() {
            return refuse(&format!("it is broadcast, and `{}` writes it; make it contiguous", self.title()));
        }
        if access.indices > view.rank.max(1) as usize && !access.asks_rank && !memory.is_empty() {
            return refuse(&format!(
                "its rank is {}, but `{}` uses {} indices",
                view.rank,
                self.title(),
                access.indices
            ));
        }
        let most = if memory.len() < SMALL_TENSOR { 1 } else { MAX_KNOWN_STRIDE };
        for (known, &stride) in known.strides.iter_mut().zip(&view.strides).take(access.indices) {
            *known = if stride <= most { stride as u8 } else { 0 };
        }
        if resource.role == Role::Gradient && (access.is_read || is_written) {
            let is_apart = |(other, range): (usize, &std::ops::Range<usize>)| {
                other == number || range.end <= memory.start || memory.end <= range.start
            };
            known.is_absent = view.sizes[0] == 0;
            known.is_exclusive = (0..3)
                .all(|axis| threads[axis] == 1 || access.separating_axes() >> axis & 1 != 0)
                && packed.memory.iter().enumerate().all(is_apart)
                && !may_overlap_itself(&view);
        }
        Ok(known)
    }

    fn compiled(&self, variant: Variant) -> PyResult<(Device, &'static slang_runtime::Kernel)> {
        if let Some(known) = self.variants.read().unwrap_or_else(PoisonError::into_inner).get(&variant) {
            return Ok(known.clone());
        }
        let device = match variant.place {
            Place::Cpu => Device::open_named("cpu"),
            Place::Cuda(_) if is_checking() => {
                return Err(TensorError::new_err(
                    "the `check` device takes only tensors that are on the CPU",
                ));
            }
            Place::Cuda(ordinal) => Device::open_cuda(ordinal),
        };
        let device = device.map_err(slang_error)?;
        let code = variant.compile(self, &device)?;
        Ok(self
            .variants
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(variant)
            .or_insert((device, code))
            .clone())
    }
}

/// The kernel for `place` or, if only the other kind of device can run it, for that.
fn partition(program: &Program, id: KernelId, place: Place) -> PyResult<Partition> {
    let partition = |target| Partition::new(&program.module, &[id], target);
    let [own, other] =
        if place == Place::Cpu { [Target::Cpu, Target::Cuda] } else { [Target::Cuda, Target::Cpu] };
    partition(own).or_else(|errors| partition(other).map_err(|_| program.error(errors)))
}

fn is_checking() -> bool {
    static IS_CHECKING: OnceLock<bool> = OnceLock::new();
    *IS_CHECKING.get_or_init(|| Device::default_name().as_deref() == Some(Target::Check.name()))
}

/// The axis along which most tensors have their elements close together.
fn lane_axis(threads: [u32; 3], known: &[Known], usage: &Usage) -> usize {
    let score = |axis: usize| {
        let dimensions = known
            .iter()
            .zip(&usage.resources)
            .flat_map(|(known, access)| known.strides.into_iter().zip(access.follows));
        dimensions.filter(|&(stride, axes)| stride != 0 && axes >> axis & 1 != 0).count()
    };
    // Of equals, the last wins.
    (0..3).rev().filter(|&axis| threads[axis] >= LEAST_LANES).max_by_key(|&axis| score(axis)).unwrap_or(0)
}

/// False only if each stride steps over all that the shorter ones reach.
fn may_overlap_itself(view: &View) -> bool {
    let mut dimensions: [_; slang_compiler::ir::tensor::MAX_RANK] =
        std::array::from_fn(|at| (view.strides[at].cast_signed().unsigned_abs(), view.sizes[at]));
    dimensions.sort_unstable();
    let mut reach = 0;
    dimensions.into_iter().filter(|&(_, size)| size > 1).any(|(stride, size)| {
        let overlaps = u64::from(stride) <= reach;
        reach += u64::from(stride) * u64::from(size - 1);
        overlaps
    })
}
