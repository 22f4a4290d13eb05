//! The GPU, the one stream that all work goes through, and its memory.

use std::mem::ManuallyDrop;
use std::ops::Deref;

use cust::context::{Context, CurrentContext};
use cust::device::{Device, DeviceAttribute};
use cust::error::{CudaError, CudaResult};
use cust::memory::DeviceBuffer;
use cust::stream::{Stream, StreamFlags};

use super::driver;
use crate::{Error, ErrorKind};

/// How much freed memory stays with the pool at a wait. To get it back from the system takes longer than most kernels.
const KEPT_BYTES: u64 = 256 << 20;

pub(super) struct Gpu {
    pub name: String,
    pub ordinal: u32,
    /// Such as 90 for `sm_90`.
    pub architecture: u32,
    /// The most groups of one launch, along each axis.
    pub most_groups: [u32; 3],
    /// Whether the stream can allocate and free, which then needs no wait.
    has_pool: bool,
    stream: Stream,
    context: Context,
}

/// For `map_err`. `action` says what could not be done.
pub(super) fn failure(kind: ErrorKind, action: impl std::fmt::Display) -> impl FnOnce(CudaError) -> Error {
    move |cause| {
        let kind = if cause == CudaError::OutOfMemory { ErrorKind::Allocation } else { kind };
        Error::new(kind, format!("cannot {action}: {}", driver::last_failure()))
    }
}

impl Gpu {
    /// One of the GPUs that `CUDA_VISIBLE_DEVICES` leaves. Its context is the one that other CUDA libraries use.
    pub fn open(ordinal: u32) -> CudaResult<Self> {
        use DeviceAttribute::*;
        cust::init(cust::CudaFlags::empty())?;
        let device = Device::get_device(ordinal)?;
        let number = |attribute| device.get_attribute(attribute).map(i32::cast_unsigned);
        let context = Context::new(device)?;
        let architecture = number(ComputeCapabilityMajor)? * 10 + number(ComputeCapabilityMinor)?;
        let stream = Stream::new(StreamFlags::DEFAULT, None)?;
        // SAFETY: Nothing reads the byte.
        let trial = unsafe { DeviceBuffer::<u8>::uninitialized_async(1, &stream) };
        Ok(Self {
            name: format!("{} (sm_{architecture})", device.name()?),
            ordinal,
            architecture,
            most_groups: [number(MaxGridDimX)?, number(MaxGridDimY)?, number(MaxGridDimZ)?],
            has_pool: trial.and_then(|byte| byte.drop_async(&stream)).is_ok()
                && driver::keep_in_pool(device, KEPT_BYTES),
            stream,
            context,
        })
    }

    /// Every use of the driver starts here, since each host thread has a current context of its own.
    pub fn enter(&self) -> CudaResult<&Stream> {
        CurrentContext::set_current(&self.context).map(|()| &self.stream)
    }

    pub fn allocate_zeros(&'static self, size: usize) -> CudaResult<Memory> {
        let stream = self.enter()?;
        // SAFETY: The stream clears the bytes before any later work, and nothing else reads them.
        let bytes = unsafe {
            if self.has_pool {
                DeviceBuffer::uninitialized_async(size, stream)
            } else {
                DeviceBuffer::uninitialized(size)
            }
        }?;
        let mut memory = Memory { gpu: self, bytes: ManuallyDrop::new(bytes) };
        // SAFETY: As above.
        unsafe { memory.bytes.set_8_async(0, stream) }?;
        Ok(memory)
    }
}

/// Bytes that are freed after the work that is queued when they are dropped.
pub(super) struct Memory {
    gpu: &'static Gpu,
    bytes: ManuallyDrop<DeviceBuffer<u8>>,
}

impl Deref for Memory {
    type Target = DeviceBuffer<u8>;

    fn deref(&self) -> &Self::Target {
        &self.bytes
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: The field is not used again.
        let bytes = unsafe { ManuallyDrop::take(&mut self.bytes) };
        // A kernel's fault stays with the context, so the next wait reports it too.
        let _ = match self.gpu.enter() {
            Ok(stream) if self.gpu.has_pool => bytes.drop_async(stream),
            stream => stream.and_then(Stream::synchronize),
        };
    }
}
