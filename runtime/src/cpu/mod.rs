//! The `cpu` device: it calls the variant of a compiled kernel that suits the processor.

mod schedule;

use std::cell::RefCell;

use slang_abi::KernelInfo;
use slang_abi::cpu::{self as abi, InstructionSet};

use crate::backend::{Backend, Binding, Code, DeviceMemory, Launch, LoadedKernel, Storage};
use crate::{Error, ErrorKind};
use schedule::Pace;

/// Opens the device, or says why there is none. Called at most once in a process.
pub(crate) fn open() -> Result<Box<dyn Backend>, Error> {
    let set = InstructionSet::in_use().map_err(|message| Error::new(ErrorKind::Device, message))?;
    Ok(Box::new(Cpu { set }))
}

/// Calls `work` with each number below `count`. Unlike rayon's iterators it runs no other task meanwhile, so
/// the caller may hold a lock.
pub(crate) fn spread(count: usize, work: impl Fn(usize) + Sync) {
    let each = |numbers: std::ops::Range<u64>| {
        numbers.for_each(|number| work(number as usize));
        Ok(())
    };
    schedule::run(count as u64, &Pace::default(), &each).expect("the work has no errors");
}

struct Cpu {
    set: InstructionSet,
}

struct Kernel {
    entry: abi::Entry,
    tile: [u32; 3],
    scratch_size: u64,
    pace: Pace,
}

impl Backend for Cpu {
    fn description(&self) -> String {
        format!("{} threads, {}", schedule::thread_count(), self.set.name())
    }

    fn memory(&self) -> Option<&dyn DeviceMemory> {
        None
    }

    fn load(&self, name: &str, code: Code<'_>, _info: &KernelInfo) -> Result<LoadedKernel, Error> {
        let refuse = |why: &str| Error::new(ErrorKind::Program, format!("the CPU code of `{name}` {why}"));
        let Code::Native(address) = code else {
            #[cfg(has_check)]
            return crate::check::Interpreted::load(name, code);
            #[cfg(not(has_check))]
            return Err(refuse("is not native code, and only the `check` feature can interpret it"));
        };
        // SAFETY: the symbol is a kernel, which starts with its version in every version.
        if unsafe { address.cast::<u32>().read() } != abi::VERSION {
            return Err(refuse("was built for another version of the runtime"));
        }
        // SAFETY: a kernel of this version has this type.
        let variant = unsafe { address.cast::<abi::Kernel>().read() }.variants[self.set as usize];
        let entry = variant.entry.ok_or_else(|| refuse(&format!("was not built for {}", self.set.name())))?;
        Ok(Box::new(Kernel {
            entry,
            tile: variant.tile,
            scratch_size: variant.scratch_size,
            pace: Pace::default(),
        }))
    }

    fn launch(&self, launch: &Launch<'_>) -> Result<(), Error> {
        #[cfg(has_check)]
        if let Some(kernel) = launch.kernel.downcast_ref::<crate::check::Interpreted>() {
            return kernel.run(launch, false);
        }
        let kernel: &Kernel = launch.kernel.downcast_ref().expect("this back end loaded the kernel");
        let buffers =
            launch.buffers.iter().zip(&launch.info.buffers).map(|(binding, used)| bind(binding, used));
        let buffers = buffers.collect::<Result<Vec<_>, _>>()?;
        let counts = [0, 1, 2].map(|axis| u64::from(launch.grid[axis].div_ceil(kernel.tile[axis])));
        let tiles = counts.into_iter().try_fold(1, u64::checked_mul).filter(|&tiles| tiles < 1 << 62);
        let tiles =
            tiles.ok_or_else(|| Error::new(ErrorKind::Launch, "the grid is too large for the CPU"))?;
        let (grid, data) = (launch.grid, launch.data.as_ptr());
        let shared = Shared(abi::Launch { grid, data, buffers: buffers.as_ptr() });
        schedule::run(tiles, &kernel.pace, &|range| {
            with_scratch(kernel.scratch_size, |scratch| {
                // SAFETY: `load` chose a variant that this processor runs. The launch matches the kernel, as
                // `Launch` promises, the tiles are in its grid, and the scratch memory is this thread's.
                unsafe { (kernel.entry)(shared.get(), scratch, range.start, range.end) }
            })
        })
    }
}

fn bind(binding: &Binding<'_>, used: &slang_abi::BufferUse) -> Result<abi::Buffer, Error> {
    let Storage::Host(data) = binding.storage else { unreachable!("this back end has no memory of its own") };
    if binding.size as u64 >= abi::BUFFER_SIZE_LIMIT {
        let message = format!(
            "`{}` has {} bytes, and a buffer on the CPU must be under 4 GiB",
            used.name, binding.size
        );
        return Err(Error::new(ErrorKind::Launch, message));
    }
    let length = binding.size.checked_div(used.stride as usize).unwrap_or(0);
    Ok(abi::Buffer { data: data.as_ptr(), length: length as u32 })
}

/// A launch that several threads run.
struct Shared(abi::Launch);

// SAFETY: kernels only read the launch itself, and reach its buffers through raw pointers.
unsafe impl Sync for Shared {}

impl Shared {
    fn get(&self) -> *const abi::Launch {
        &self.0
    }
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u8; abi::SCRATCH_ALIGN]);

/// Each thread keeps its scratch memory from one launch to the next.
fn with_scratch(size: u64, run: impl FnOnce(*mut u8)) -> Result<(), Error> {
    thread_local!(static SCRATCH: RefCell<Vec<Line>> = const { RefCell::new(Vec::new()) });
    let lines = usize::try_from(size.div_ceil(size_of::<Line>() as u64)).unwrap_or(usize::MAX);
    SCRATCH.with_borrow_mut(|scratch| {
        if scratch.len() < lines {
            let refusal = |_| {
                Error::new(
                    ErrorKind::Allocation,
                    format!("there is no room for the {size} bytes that a group needs"),
                )
            };
            scratch.try_reserve_exact(lines - scratch.len()).map_err(refusal)?;
            scratch.resize(lines, Line([0; abi::SCRATCH_ALIGN]));
        }
        run(scratch.as_mut_ptr().cast());
        Ok(())
    })
}
