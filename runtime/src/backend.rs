//! What a kind of device implements.
//!
//! A back end knows memory and kernels. It does not know which copy of a buffer is current, and it
//! checks nothing that [`Launch`] promises: that is done once, for all devices, before it is called.

use std::any::Any;
use std::ffi::c_void;
use std::ops::Range;
use std::ptr::NonNull;

use slang_abi::KernelInfo;

use crate::Error;

/// Memory of the back end that made it. It may be dropped while launches that use it are pending.
pub(crate) type Memory = Box<dyn Any + Send + Sync>;

/// A kernel of the back end that loaded it. It may be dropped while its launches are pending.
pub(crate) type LoadedKernel = Box<dyn Any + Send + Sync>;

/// One kernel as compiled for one target.
#[derive(Clone, Copy)]
pub(crate) enum Code<'a> {
    /// The wgpu blob, or PTX.
    Bytes(&'a [u8]),
    /// The address of the kernel's symbol, in code that stays loaded until the process ends.
    Native(NonNull<c_void>),
}

/// Where a launch finds a buffer.
#[derive(Clone, Copy)]
pub(crate) enum Storage<'a> {
    /// For a back end without [`DeviceMemory`]. It is aligned as its elements are, and may be read-only
    /// unless the kernel writes it.
    Host(NonNull<u8>),
    Device(&'a Memory),
    /// An address on a CUDA GPU, in memory of the application's.
    Address(u64),
}

#[derive(Clone, Copy)]
pub(crate) struct Binding<'a> {
    pub storage: Storage<'a>,
    /// The buffer's bytes, without padding. It may be zero, and need not be a multiple of the stride.
    pub size: usize,
    /// The first binding of this launch that names the same buffer: its own index, unless it is an alias.
    /// Borrowed memory may also overlap in part, which this does not show.
    pub first_name: usize,
    /// Set if the buffer is a texture, as it is wherever the kernel takes one.
    pub texture: Option<&'a crate::TextureInfo>,
}

/// One launch. The grid is not empty, and is whole groups if the kernel needs that.
pub(crate) struct Launch<'a> {
    pub kernel: &'a LoadedKernel,
    pub info: &'a KernelInfo,
    /// In threads.
    pub grid: [u32; 3],
    /// `info.data_size` bytes, at any alignment.
    pub data: &'a [u8],
    /// One for each of `info.buffers`.
    pub buffers: &'a [Binding<'a>],
    /// The application's CUDA stream, if the launch is to go there.
    pub stream: Option<usize>,
}

/// A device. Its launches, uploads and downloads take effect in the order of the calls.
pub(crate) trait Backend: Any + Send + Sync {
    /// What people call the hardware, such as `llvmpipe (Vulkan)` or `16 threads, AVX2`.
    fn description(&self) -> String;

    /// Whether this is a driver that imitates a GPU, which is only used when it is asked for.
    fn is_emulated(&self) -> bool {
        false
    }

    /// `None` if kernels work on host memory. Then [`Backend::launch`] returns when the work is done.
    fn memory(&self) -> Option<&dyn DeviceMemory>;

    /// Called once for each kernel. It is also how the default device is chosen, so it fails if the
    /// device lacks a feature that the kernel needs, and leaves slow work to the first launch.
    fn load(&self, name: &str, code: Code<'_>, info: &KernelInfo) -> Result<LoadedKernel, Error>;

    /// Does the compiling that `launch` would do, so that a profile can leave it out.
    fn prepare(&self, _launch: &Launch<'_>) -> Result<(), Error> {
        Ok(())
    }

    /// Queues a launch. It need not start until `flush`, `wait` or a download.
    fn launch(&self, launch: &Launch<'_>) -> Result<(), Error>;

    /// Starts what is queued and does not wait. Called before the host turns to long work elsewhere.
    fn flush(&self) -> Result<(), Error> {
        Ok(())
    }

    /// Returns when all launches and transfers have ended, with the first fault among them.
    /// A profile times `launch` and `wait` together.
    fn wait(&self) -> Result<(), Error> {
        Ok(())
    }
}

/// The memory of a device that has its own. Sizes and ranges are multiples of four bytes, and not empty.
pub(crate) trait DeviceMemory {
    /// Gives `size` bytes of zeros.
    fn allocate(&self, size: usize) -> Result<Memory, Error>;

    /// Writes `bytes` at `offset`, after the launches so far and before later ones.
    fn upload(&self, memory: &Memory, offset: usize, bytes: &[u8]) -> Result<(), Error>;

    /// Waits for the launches so far, and fills `into` from `range`, which is as long.
    fn download(&self, memory: &Memory, range: Range<usize>, into: &mut [u8]) -> Result<(), Error>;

    /// Fills the first `size` bytes of `to` with the first `period` bytes of `from`, again and again.
    fn copy(&self, from: &Memory, period: usize, to: &Memory, size: usize) -> Result<(), Error>;

    /// Sets each word of the first `size` bytes. It gives `None` if the device has no command for this word.
    fn fill(&self, memory: &Memory, size: usize, word: u32) -> Option<Result<(), Error>>;
}
