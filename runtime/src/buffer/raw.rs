//! Buffers of elements whose type only the caller knows.

use std::cell::RefCell;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::copies::Copies;
use super::loan::Use;
use crate::backend::Memory;
use crate::host::ffi::{BufferHead, Window};
use crate::log::Ledger;
use crate::{Device, Error, ErrorKind, TextureInfo, bulk, lock};

/// The head comes first, so that a handle of the C ABI points at both.
#[repr(C)]
struct Shared {
    head: BufferHead,
    stride: usize,
    texture: Option<TextureInfo>,
    copies: Mutex<Copies>,
    /// Set if the application also uses its memory on a device. See [`Copies::settle`].
    is_lent: AtomicBool,
    /// Those with launches that wrote it and may have failed. It is never locked with `copies`.
    ledgers: Mutex<Vec<Ledger>>,
    /// Whether there are any. Host code then has no window, so that its next access finds the fault.
    has_ledgers: AtomicBool,
}

thread_local! {
    /// The buffers that the application also uses, and into which this thread's host code has a window.
    static SHARED_WINDOWS: RefCell<Vec<RawBuffer>> = const { RefCell::new(Vec::new()) };
}

// SAFETY: The pointer in `head` is to the memory that `copies` owns, and it never changes.
unsafe impl Send for Shared {}
// SAFETY: As for `Send`. The windows are atomic.
unsafe impl Sync for Shared {}

/// A handle to a buffer, for callers that learn the element type at run time. Clones name the same
/// memory. It follows its launches from device to device.
///
/// Threads that use one buffer at once, one of them writing, get unspecified contents, as the
/// threads of a kernel do.
#[derive(Clone)]
pub struct RawBuffer(Arc<Shared>);

impl RawBuffer {
    /// Makes `count` elements of `stride` zero bytes each.
    pub fn new(device: &Device, stride: usize, count: usize) -> Result<Self, Error> {
        Self::allocate(device, stride, count, None)
    }

    pub(crate) fn allocate(
        device: &Device,
        stride: usize,
        count: usize,
        texture: Option<TextureInfo>,
    ) -> Result<Self, Error> {
        let buffer = Self::on_host(stride, count, texture)?;
        lock(&buffer.0.copies).mirror_on(device)?;
        Ok(buffer)
    }

    /// Makes a buffer whose contents are in `memory`, which the application also uses.
    #[cfg(feature = "wgpu")]
    pub(crate) fn around(
        device: &Device,
        stride: usize,
        count: usize,
        memory: Memory,
    ) -> Result<Self, Error> {
        let buffer = Self::on_host(stride, count, None)?;
        buffer.0.is_lent.store(true, Ordering::Relaxed);
        buffer.update(|copies| copies.share(device, Some(memory)))?;
        Ok(buffer)
    }

    /// Gives its memory on a device that has its own, for the application to use from now on.
    #[cfg(feature = "wgpu")]
    pub(crate) fn share(&self, device: &Device) -> Result<Arc<Memory>, Error> {
        self.0.is_lent.store(true, Ordering::Relaxed);
        self.update_for(Use::Write, |copies| copies.share(device, None))
    }

    pub(crate) fn settle(&self) -> Result<(), Error> {
        if self.0.is_lent.load(Ordering::Relaxed) { self.update(Copies::settle) } else { Ok(()) }
    }

    /// For the end of host code, after which the application expects to see what that wrote.
    pub(crate) fn close_shared_windows() -> Result<(), Error> {
        SHARED_WINDOWS.take().iter().map(Self::settle).fold(Ok(()), Result::and)
    }

    pub(crate) fn ledgers(&self) -> Vec<Ledger> {
        if self.has_ledgers() { lock(&self.0.ledgers).clone() } else { Vec::new() }
    }

    /// Has the next access by the host settle `ledger` first.
    pub(crate) fn await_ledger(&self, ledger: &Ledger) {
        {
            let mut ledgers = lock(&self.0.ledgers);
            if ledgers.iter().any(|known| known.is(ledger)) {
                return;
            }
            ledgers.retain(|known| !known.is_settled());
            ledgers.push(ledger.clone());
            self.0.has_ledgers.store(true, Ordering::Relaxed);
        }
        self.update(|_| ());
    }

    fn has_ledgers(&self) -> bool {
        self.0.has_ledgers.load(Ordering::Relaxed)
    }

    /// [`RawBuffer::update`], for an access by the host, at which the faults of kernels surface.
    pub(super) fn access<R>(
        &self,
        purpose: Use,
        change: impl FnOnce(&mut Copies) -> Result<R, Error>,
    ) -> Result<R, Error> {
        if self.has_ledgers() {
            let ledgers = {
                let mut ledgers = lock(&self.0.ledgers);
                self.0.has_ledgers.store(false, Ordering::Relaxed);
                std::mem::take(&mut *ledgers)
            };
            ledgers.iter().map(Ledger::settle).fold(Ok(()), Result::and)?;
        }
        self.update_for(purpose, change)
    }

    /// [`RawBuffer::update`], unless a slice of the buffer forbids this use.
    fn update_for<R>(
        &self,
        purpose: Use,
        change: impl FnOnce(&mut Copies) -> Result<R, Error>,
    ) -> Result<R, Error> {
        self.update(|copies| copies.loans.check(purpose).and_then(|()| change(copies)))
    }

    pub(super) fn is_on_host(&self) -> bool {
        !self.has_ledgers() && self.0.copies.try_lock().is_ok_and(|copies| copies.is_on_host())
    }

    fn on_host(stride: usize, count: usize, texture: Option<TextureInfo>) -> Result<Self, Error> {
        let refuse = |why: &str| {
            let message = format!("cannot allocate a buffer of {count} elements of {stride} bytes: {why}");
            Error::new(ErrorKind::Allocation, message)
        };
        let elements = u32::try_from(count).map_err(|_| refuse("the limit is 4294967295 elements"))?;
        let copies =
            stride.checked_mul(count).and_then(Copies::new).ok_or_else(|| refuse("out of memory"))?;
        let head = BufferHead::new(copies.host().start().as_ptr(), elements);
        Ok(Self(Arc::new(Shared {
            head,
            stride,
            texture,
            copies: Mutex::new(copies),
            is_lent: AtomicBool::new(false),
            ledgers: Mutex::default(),
            has_ledgers: AtomicBool::new(false),
        })))
    }

    /// Makes a buffer of the bytes of a file, which must be a whole number of elements.
    pub fn load(device: &Device, stride: usize, path: &Path) -> Result<Self, Error> {
        let failed = |cause| Error::io("read", path, cause);
        let mut file = std::fs::File::open(path).map_err(failed)?;
        let size = file.metadata().map_err(failed)?.len();
        if size.checked_rem(stride as u64).unwrap_or(size) != 0 {
            let cause = format!("its {size} bytes are not a whole number of {stride}-byte elements");
            return Err(Error::io("read", path, cause));
        }
        let count = size.checked_div(stride as u64).unwrap_or(0).try_into().unwrap_or(usize::MAX);
        let buffer = Self::new(device, stride, count)?;
        buffer.overwrite(|bytes| file.read_exact(bytes))?.map_err(failed)?;
        // A pipe or a growing file has more than its size says.
        if file.read(&mut [0]).map_err(failed)? != 0 {
            return Err(Error::io("read", path, "it is not a file of a fixed size"));
        }
        Ok(buffer)
    }

    /// Writes the buffer's bytes to a file.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        self.view(0..self.size(), |bytes| std::fs::write(path, bytes))?
            .map_err(|cause| Error::io("write", path, cause))
    }

    /// The number of elements.
    pub fn count(&self) -> u32 {
        self.0.head.count
    }

    /// The bytes from one element to the next.
    pub fn stride(&self) -> usize {
        self.0.stride
    }

    /// The number of bytes.
    pub fn size(&self) -> usize {
        self.stride() * self.count() as usize
    }

    /// What it is, if it holds the words of a texture.
    pub fn texture(&self) -> Option<&TextureInfo> {
        self.0.texture.as_ref()
    }

    /// Whether both name the same memory.
    pub fn is(&self, other: &RawBuffer) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// The bytes of an element, or the fault of an index that is out of range.
    pub fn element(&self, index: u32) -> Result<Range<usize>, Error> {
        if index >= self.count() {
            return Err(Error::new(ErrorKind::Range, crate::host::out_of_range(index, self.count())));
        }
        let start = index as usize * self.stride();
        Ok(start..start + self.stride())
    }

    /// Fills `into` with the bytes at `offset`, as the launches so far leave them.
    pub fn read(&self, offset: usize, into: &mut [u8]) -> Result<(), Error> {
        self.view(self.range(offset, into.len())?, |bytes| bulk::copy(bytes, into))
    }

    /// Writes `bytes` at `offset`, after the launches so far.
    pub fn write(&self, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        let range = self.range(offset, bytes.len())?;
        if range.len() == self.size() {
            return self.overwrite(|all| bulk::copy(bytes, all));
        }
        self.edit(range, |part| bulk::copy(bytes, part))
    }

    pub(crate) fn edit(&self, range: Range<usize>, change: impl FnOnce(&mut [u8])) -> Result<(), Error> {
        let range = self.range(range.start, range.len())?;
        self.access(Use::Write, |copies| {
            copies.prepare_write(range.clone())?;
            // SAFETY: The range is in the buffer, and the lock is held.
            change(unsafe { copies.host().bytes_mut(range) });
            copies.settle()
        })
    }

    /// Sets every element to the given bytes.
    ///
    /// # Panics
    /// If they are not one element.
    pub fn fill(&self, element: &[u8]) -> Result<(), Error> {
        assert_eq!(element.len(), self.stride());
        if self.update_for(Use::Write, |copies| copies.fill_mirror(element))? {
            return Ok(());
        }
        self.overwrite(|bytes| bulk::fill(bytes, element))
    }

    /// Copies all of `source`, which must have as many elements of the same size.
    pub fn copy_from(&self, source: &RawBuffer) -> Result<(), Error> {
        if (source.count(), source.stride()) != (self.count(), self.stride()) {
            let describe =
                |buffer: &Self| format!("{} elements of {} bytes", buffer.count(), buffer.stride());
            let message = format!("cannot copy {} into a buffer of {}", describe(source), describe(self));
            return Err(Error::new(ErrorKind::Range, message));
        }
        // The locks are taken in turn, so copies in both directions cannot wait for each other.
        let mirror = lock(&source.0.copies).current_mirror();
        let on_device = |(device, memory): (_, Arc<_>)| {
            // This does not wait, so a kernel's fault follows the data, as it does through a launch.
            source.ledgers().iter().for_each(|ledger| self.await_ledger(ledger));
            self.update_for(Use::Write, |copies| copies.copy_to_mirror(&device, &memory))
        };
        if !self.is(source) && !mirror.map_or(Ok(false), on_device)? {
            source.access(Use::Read, |copies| copies.prepare_read(0..source.size()))?;
            // SAFETY: The two allocations are distinct, and `source` keeps its own alive.
            let bytes = unsafe { std::slice::from_raw_parts(source.0.head.data, source.size()) };
            self.overwrite(|all| bulk::copy(bytes, all))?;
        }
        source.settle()
    }

    /// Brings an element into the window in which host code reads or writes it directly.
    pub(crate) fn open_window(&self, index: u32, write: bool) -> Result<(), Error> {
        let range = self.element(index)?;
        if self.0.is_lent.load(Ordering::Relaxed) {
            SHARED_WINDOWS.with_borrow_mut(|open| {
                if !open.iter().any(|known| known.is(self)) {
                    open.push(self.clone());
                }
            });
        }
        let purpose = if write { Use::Write } else { Use::Read };
        self.access(purpose, |copies| copies.prepare(purpose, range))
    }

    pub(crate) fn host_memory(&self) -> NonNull<u8> {
        NonNull::new(self.0.head.data).expect("an allocation is not null")
    }

    /// Makes the buffer current for a kernel, and gives its memory if the device has its own.
    pub(crate) fn prepare_launch(&self, device: &Device, purpose: Use) -> Result<Option<Arc<Memory>>, Error> {
        self.update_for(purpose, |copies| copies.prepare_launch(device))
    }

    pub(crate) fn note_kernel_write(&self, device: &Device) {
        self.update(|copies| copies.note_kernel_write(device));
    }

    /// The handle of the C ABI, which owns this reference.
    pub(crate) fn into_handle(self) -> *const BufferHead {
        Arc::into_raw(self.0).cast()
    }

    /// # Safety
    /// `handle` must be from [`RawBuffer::into_handle`], and own a reference, which this takes.
    pub(crate) unsafe fn from_handle(handle: *const BufferHead) -> Self {
        // SAFETY: The caller's promise.
        Self(unsafe { Arc::from_raw(handle.cast()) })
    }

    fn range(&self, offset: usize, length: usize) -> Result<Range<usize>, Error> {
        let end = offset.checked_add(length).filter(|&end| end <= self.size()).ok_or_else(|| {
            let message =
                format!("{length} bytes at {offset} are out of range for a buffer of {}", self.size());
            Error::new(ErrorKind::Range, message)
        })?;
        Ok(offset..end)
    }

    pub(crate) fn view<R>(&self, range: Range<usize>, look: impl FnOnce(&[u8]) -> R) -> Result<R, Error> {
        self.access(Use::Read, |copies| {
            copies.prepare_read(range.clone())?;
            // SAFETY: Callers pass a range of the buffer, and the lock is held.
            let seen = look(unsafe { copies.host().bytes(range) });
            copies.settle().map(|()| seen)
        })
    }

    fn overwrite<R>(&self, write: impl FnOnce(&mut [u8]) -> R) -> Result<R, Error> {
        self.access(Use::Write, |copies| {
            copies.prepare_overwrite();
            // SAFETY: The range is the buffer, and the lock is held.
            let written = write(unsafe { copies.host().bytes_mut(0..self.size()) });
            copies.settle().map(|()| written)
        })
    }

    /// Changes the state of the copies, and shows host code the elements that it may now touch.
    pub(super) fn update<R>(&self, change: impl FnOnce(&mut Copies) -> R) -> R {
        let mut copies = lock(&self.0.copies);
        let result = change(&mut copies);
        self.publish(&self.0.head.readable, copies.readable(), copies.loans.allow(Use::Read));
        self.publish(&self.0.head.writable, copies.writable(), copies.loans.allow(Use::Write));
        result
    }

    fn publish(&self, window: &Window, bytes: &Range<usize>, is_allowed: bool) {
        let count = self.count() as usize;
        let (start, end) = match self.stride() {
            _ if self.has_ledgers() || !is_allowed => (0, 0),
            0 => (0, count),
            stride => (bytes.start.div_ceil(stride), bytes.end / stride),
        };
        window.start.store(start.min(count) as u32, Ordering::Relaxed);
        window.end.store(end.min(count) as u32, Ordering::Relaxed);
    }
}

impl std::fmt::Debug for RawBuffer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RawBuffer").field("count", &self.count()).field("stride", &self.stride()).finish()
    }
}
