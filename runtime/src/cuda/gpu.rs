//! The GPU, the one stream that all work goes through, and what must outlive that work.

use std::ops::Deref;

use cust::context::{Context, CurrentContext};
use cust::device::{Device, DeviceAttribute};
use cust::error::{CudaError, CudaResult};
use cust::memory::DeviceBuffer;
use cust::stream::{Stream, StreamFlags};

use super::driver;
use crate::{Error, ErrorKind};

pub(super) struct Gpu {
    pub name: String,
    pub ordinal: u32,
    /// Such as 90 for `sm_90`.
    pub architecture: u32,
    /// The most groups of one launch, along each axis.
    pub most_groups: [u32; 3],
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
        Ok(Self {
            name: format!("{} (sm_{architecture})", device.name()?),
            ordinal,
            architecture,
            most_groups: [number(MaxGridDimX)?, number(MaxGridDimY)?, number(MaxGridDimZ)?],
            stream: Stream::new(StreamFlags::DEFAULT, None)?,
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
        let mut memory = self.keep(unsafe { DeviceBuffer::uninitialized(size) }?);
        // SAFETY: As above.
        unsafe { memory.value.set_8_async(0, stream) }?;
        Ok(memory)
    }

    pub fn keep<T>(&'static self, value: T) -> InUse<T> {
        InUse { gpu: self, value }
    }
}

pub(super) type Memory = InUse<DeviceBuffer<u8>>;

/// Something that queued work may use. Dropping it waits for that work.
pub(super) struct InUse<T> {
    gpu: &'static Gpu,
    value: T,
}

impl<T> Deref for InUse<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Drop for InUse<T> {
    fn drop(&mut self) {
        // A kernel's fault stays with the context, so the next wait reports it too.
        let _ = self.gpu.enter().and_then(Stream::synchronize);
    }
}
