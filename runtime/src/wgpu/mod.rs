//! The `wgpu` device.

mod allocation;
mod batch;
mod bind_groups;
mod gpu;
mod images;
mod interop;
mod kernel;
mod merge;
mod sampling;
mod transfer;

use std::ops::Range;
use std::sync::Mutex;

use slang_abi::KernelInfo;

use crate::backend::{Backend, Code, DeviceMemory, Launch, LoadedKernel, Memory};
use crate::{Error, ErrorKind, lock};
use allocation::Allocation;
use batch::Batch;
use gpu::Gpu;
pub(crate) use gpu::guarded;
use kernel::Kernel;

/// Opens the device, or says why there is none. Called at most once in a process.
pub(crate) fn open() -> Result<Box<dyn Backend>, Error> {
    Ok(Box::new(Wgpu::new(Gpu::open()?)?))
}

struct Wgpu {
    gpu: Gpu,
    batch: Mutex<Batch>,
    /// The buffer that downloads pass through. It is locked before `batch`.
    readback: Mutex<Option<wgpu::Buffer>>,
}

impl Wgpu {
    fn new(gpu: Gpu) -> Result<Self, Error> {
        Ok(Self { batch: Mutex::new(Batch::new(&gpu)?), readback: Mutex::new(None), gpu })
    }
}

fn allocation_of(memory: &Memory) -> &Allocation {
    memory.downcast_ref().expect("the memory is this device's")
}

fn buffer_of(memory: &Memory) -> &wgpu::Buffer {
    &allocation_of(memory).buffer
}

fn kernel_of<'a>(launch: &Launch<'a>) -> &'a Kernel {
    launch.kernel.downcast_ref().expect("this device loaded the kernel")
}

impl Backend for Wgpu {
    fn description(&self) -> String {
        format!("{} ({:?})", self.gpu.info.name, self.gpu.info.backend)
    }

    fn is_emulated(&self) -> bool {
        self.gpu.info.device_type == wgpu::DeviceType::Cpu
    }

    fn memory(&self) -> Option<&dyn DeviceMemory> {
        Some(self)
    }

    fn load(&self, name: &str, code: Code<'_>, info: &KernelInfo) -> Result<LoadedKernel, Error> {
        let Code::Bytes(blob) = code else {
            return Err(Error::new(ErrorKind::Program, format!("the wgpu blob of `{name}` is native code")));
        };
        Ok(Box::new(Kernel::load(&self.gpu, name, blob, info)?))
    }

    fn prepare(&self, launch: &Launch<'_>) -> Result<(), Error> {
        kernel_of(launch).pipeline(&self.gpu, launch).map(drop)
    }

    fn launch(&self, launch: &Launch<'_>) -> Result<(), Error> {
        let pipeline = kernel_of(launch).pipeline(&self.gpu, launch)?;
        let mut batch = lock(&self.batch);
        batch.launch(&self.gpu, &pipeline, launch)?;
        sampling::conclude(&self.gpu, &mut batch, launch)
    }

    fn flush(&self) -> Result<(), Error> {
        lock(&self.batch).flush(&self.gpu)
    }

    fn wait(&self) -> Result<(), Error> {
        lock(&self.batch).drain(&self.gpu)?;
        self.gpu.wait()
    }
}

impl DeviceMemory for Wgpu {
    fn allocate(&self, size: usize) -> Result<Memory, Error> {
        use wgpu::BufferUsages as Usages;
        // The application may come to use it too, and uniforms take multiples of 16 bytes.
        let usage = Usages::STORAGE
            | Usages::COPY_SRC
            | Usages::COPY_DST
            | Usages::VERTEX
            | Usages::INDEX
            | Usages::UNIFORM;
        Ok(Box::new(Allocation::new(&self.gpu, self.gpu.buffer((size as u64).next_multiple_of(16), usage)?)))
    }

    fn upload(&self, memory: &Memory, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        let allocation = allocation_of(memory);
        if (bytes.len() as u64) < allocation.buffer.size() {
            allocation.load_shared(&self.gpu, &mut lock(&self.batch))?;
        }
        transfer::upload(self, &allocation.buffer, offset, bytes)?;
        allocation.store_shared(&self.gpu, &mut lock(&self.batch))
    }

    fn download(&self, memory: &Memory, range: Range<usize>, into: &mut [u8]) -> Result<(), Error> {
        allocation_of(memory).load_shared(&self.gpu, &mut lock(&self.batch))?;
        transfer::download(self, buffer_of(memory), range.start, into)
    }

    fn copy(&self, from: &Memory, period: usize, to: &Memory, size: usize) -> Result<(), Error> {
        let mut batch = lock(&self.batch);
        allocation_of(from).load_shared(&self.gpu, &mut batch)?;
        batch.submit(&self.gpu, |encoder| {
            for start in (0..size).step_by(period) {
                let length = period.min(size - start) as u64;
                encoder.copy_buffer_to_buffer(buffer_of(from), 0, buffer_of(to), start as u64, length);
            }
        })?;
        allocation_of(to).store_shared(&self.gpu, &mut batch)
    }

    fn fill(&self, memory: &Memory, size: usize, word: u32) -> Option<Result<(), Error>> {
        (word == 0).then(|| {
            let mut batch = lock(&self.batch);
            batch
                .submit(&self.gpu, |encoder| encoder.clear_buffer(buffer_of(memory), 0, Some(size as u64)))?;
            allocation_of(memory).store_shared(&self.gpu, &mut batch)
        })
    }
}
