//! The `cuda` device, on NVIDIA's driver.

mod driver;
mod gpu;
mod launch;
mod staging;

use std::any::Any;
use std::ops::Range;
use std::sync::Mutex;

use cust::error::CudaResult;
use cust::memory::AsyncCopyDestination;
use cust::module::Module;
use cust::stream::Stream;
use slang_abi::KernelInfo;

use crate::backend::{Backend, Code, DeviceMemory, Launch, LoadedKernel, Memory};
use crate::{Device, Error, ErrorKind, lock};
pub(crate) use driver::keeping_context;
use gpu::{Gpu, failure};
use staging::Staging;

/// Opens the device, or says why there is none. Called at most once in a process.
pub(crate) fn open() -> Result<Box<dyn Backend>, Error> {
    open_gpu(0)
}

impl Device {
    /// Opens a GPU by CUDA's number for it. The first is the device called `cuda`.
    pub fn open_cuda(ordinal: u32) -> Result<Self, Error> {
        let is_same = |device: &Device| device.gpu().is_some_and(|gpu| gpu.ordinal == ordinal);
        keeping_context(|| match ordinal {
            0 => Self::open_named("cuda"),
            _ => Self::adopt("cuda", is_same, || open_gpu(ordinal)),
        })
    }

    /// Such as 90 for `sm_90`, if this is a CUDA GPU.
    pub fn cuda_architecture(&self) -> Option<u32> {
        self.gpu().map(|gpu| gpu.architecture)
    }

    fn gpu(&self) -> Option<&'static Gpu> {
        (&*self.0.backend as &dyn Any).downcast_ref::<Cuda>().map(|cuda| cuda.gpu)
    }
}

fn open_gpu(ordinal: u32) -> Result<Box<dyn Backend>, Error> {
    let missing = |cause| Error::new(ErrorKind::Device, format!("there is no NVIDIA driver: {cause}"));
    driver::library().map_err(missing)?;
    let open = || -> CudaResult<_> {
        // A device stays open until the process ends.
        let gpu: &Gpu = Box::leak(Box::new(Gpu::open(ordinal)?));
        Ok(Cuda { gpu, staging: Mutex::new(Staging::new()?), scratch: Mutex::new(gpu.allocate_zeros(4096)?) })
    };
    Ok(Box::new(open().map_err(failure(ErrorKind::Device, "open a CUDA GPU"))?))
}

struct Cuda {
    gpu: &'static Gpu,
    /// Memory that each launch may use for itself. It is locked before `staging`.
    scratch: Mutex<gpu::Memory>,
    staging: Mutex<Staging>,
}

struct Kernel {
    name: String,
    module: Module,
    gpu: &'static Gpu,
}

impl Drop for Kernel {
    /// Queued launches use the module. A fault of theirs stays with the context, so the next wait reports it too.
    fn drop(&mut self) {
        let _ = self.gpu.enter().and_then(Stream::synchronize);
    }
}

fn memory_of(memory: &Memory) -> &gpu::Memory {
    memory.downcast_ref().expect("the memory is this device's")
}

impl Backend for Cuda {
    fn description(&self) -> String {
        self.gpu.name.clone()
    }

    fn memory(&self) -> Option<&dyn DeviceMemory> {
        Some(self)
    }

    /// The driver compiles the PTX here, since only that tells whether it can.
    fn load(&self, name: &str, code: Code<'_>, _info: &KernelInfo) -> Result<LoadedKernel, Error> {
        let damaged = || Error::new(ErrorKind::Program, format!("the CUDA blob of `{name}` is not PTX"));
        let Code::Bytes(image) = code else { return Err(damaged()) };
        // The driver tells PTX from a cubin itself, and cust adds the zero that ends text.
        let module = self.gpu.enter().and_then(|_| Module::from_cubin(image, &[]));
        let module =
            module.map_err(failure(ErrorKind::Launch, format_args!("load `{name}` on {}", self.gpu.name)))?;
        Ok(Box::new(Kernel { name: name.into(), module, gpu: self.gpu }))
    }

    /// The driver may put off loading a kernel until it is looked up.
    fn prepare(&self, launch: &Launch<'_>) -> Result<(), Error> {
        self.start(launch, |module| self.gpu.enter().and_then(|_| launch::entry(module, launch).map(drop)))
    }

    fn launch(&self, launch: &Launch<'_>) -> Result<(), Error> {
        self.start(launch, |module| launch::launch(self, module, launch))
    }

    fn wait(&self) -> Result<(), Error> {
        self.gpu
            .enter()
            .and_then(Stream::synchronize)
            .map_err(failure(ErrorKind::Launch, "finish the GPU's work"))
    }
}

impl Cuda {
    fn start(&self, launch: &Launch<'_>, step: impl FnOnce(&Module) -> CudaResult<()>) -> Result<(), Error> {
        let Kernel { name, module, .. } =
            launch.kernel.downcast_ref().expect("this device loaded the kernel");
        step(module).map_err(failure(ErrorKind::Launch, format_args!("launch `{name}`")))
    }
}

impl DeviceMemory for Cuda {
    fn allocate(&self, size: usize) -> Result<Memory, Error> {
        let memory = self.gpu.allocate_zeros(size);
        Ok(Box::new(
            memory
                .map_err(failure(ErrorKind::Allocation, format_args!("allocate {size} bytes on the GPU")))?,
        ))
    }

    fn upload(&self, memory: &Memory, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        let upload = |stream| lock(&self.staging).upload(stream, memory_of(memory), offset, bytes);
        self.gpu.enter().and_then(upload).map_err(failure(ErrorKind::Device, "copy to the GPU"))
    }

    fn download(&self, memory: &Memory, range: Range<usize>, into: &mut [u8]) -> Result<(), Error> {
        let download = |stream| lock(&self.staging).download(stream, memory_of(memory), range.start, into);
        self.gpu.enter().and_then(download).map_err(failure(ErrorKind::Launch, "copy from the GPU"))
    }

    fn copy(&self, from: &Memory, period: usize, to: &Memory, size: usize) -> Result<(), Error> {
        let copy = |stream, start: usize| {
            let length = period.min(size - start);
            let (from, mut to) =
                (memory_of(from).index(..length), memory_of(to).index(start..start + length));
            // SAFETY: Only the stream's work uses the two, and they are freed after it.
            unsafe { to.async_copy_from(&from, stream) }
        };
        let copies = |stream| (0..size).step_by(period).try_for_each(|start| copy(stream, start));
        self.gpu.enter().and_then(copies).map_err(failure(ErrorKind::Device, "copy on the GPU"))
    }

    fn fill(&self, memory: &Memory, size: usize, word: u32) -> Option<Result<(), Error>> {
        // SAFETY: Only the stream's work uses the memory, and it is freed after that.
        let fill = |stream| unsafe { memory_of(memory).index(..size).set_32_async(word, stream) };
        Some(self.gpu.enter().and_then(fill).map_err(failure(ErrorKind::Device, "fill memory on the GPU")))
    }
}
