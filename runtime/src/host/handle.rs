//! Buffers, as generated host code holds them.
//!
//! This file is also compiled into stand-alone host code, so it uses nothing but `std` and its parent.

use std::marker::PhantomData;
use std::ptr::null;
use std::sync::atomic::Ordering::Relaxed;

use super::fault::call;
use super::{Pod, Result, Text, api, ffi};

/// A buffer of any type, lent to a launch.
#[repr(transparent)]
pub struct Bound<'a>(ffi::Buffer, PhantomData<&'a ()>);

struct Unset(ffi::BufferHead);

// SAFETY: Nothing writes it.
unsafe impl Sync for Unset {}

/// Its windows are empty, so access to an element needs no test for an unset handle.
static UNSET: Unset = Unset(ffi::BufferHead::new(std::ptr::null_mut(), 0));

/// A buffer as host code holds it: copies name the same memory, and it may be unset.
#[derive(Debug)]
pub struct Handle<T> {
    head: ffi::Buffer,
    /// From the head, so that a loop keeps it in a register.
    data: *mut T,
}

impl<T> Handle<T> {
    pub const UNSET: Self = Self { head: &raw const UNSET.0, data: std::ptr::null_mut() };

    /// Takes over a reference to a buffer whose elements are `T`s.
    pub(super) fn adopt(head: ffi::Buffer) -> Self {
        // SAFETY: Only live handles are passed here.
        Self { head, data: unsafe { (*head).data.cast() } }
    }

    /// Null if it is unset.
    #[inline(always)]
    pub(super) fn raw(&self) -> ffi::Buffer {
        if self.data.is_null() { null() } else { self.head }
    }

    #[inline(always)]
    fn head(&self) -> &ffi::BufferHead {
        // SAFETY: The handle owns a reference to the head, or it is the static one.
        unsafe { &*self.head }
    }
}

impl<T: Pod> Handle<T> {
    #[inline(always)]
    pub fn count(&self) -> u32 {
        self.head().count
    }

    /// Reads the `U` at a byte offset in an element.
    #[inline(always)]
    pub fn load<U: Pod>(&self, index: u32, offset: usize) -> Result<U> {
        let part = self.part::<U>(&self.head().readable, index, offset, false)?;
        // SAFETY: The part lies in an element of the host's copy, and any bytes are a `U`.
        Ok(unsafe { part.read_unaligned() })
    }

    /// Writes a `U` at a byte offset in an element.
    #[inline(always)]
    pub fn store<U: Pod>(&self, index: u32, offset: usize, value: U) -> Result<()> {
        let part = self.part::<U>(&self.head().writable, index, offset, true)?;
        // SAFETY: The part lies in an element of the host's copy, and any bytes are a `T`.
        unsafe { part.write_unaligned(value) };
        Ok(())
    }

    #[inline(always)]
    fn part<U>(&self, window: &ffi::Window, index: u32, offset: usize, write: bool) -> Result<*mut U> {
        if index < window.start.load(Relaxed) || index >= window.end.load(Relaxed) {
            request(self.raw(), index, write)?;
        }
        Ok(part_of(self.data.wrapping_add(index as usize), offset))
    }

    /// The elements from `index` on that can be read, or also written, without asking. There may be none.
    #[inline(always)]
    pub fn run(&self, index: u32, write: bool) -> Run<'_, T> {
        let window = if write { &self.head().writable } else { &self.head().readable };
        let end = if index < window.start.load(Relaxed) { 0 } else { window.end.load(Relaxed) };
        let (first, length) = (self.data.wrapping_add(index as usize), end.saturating_sub(index) as usize);
        Run { first, length, buffer: PhantomData }
    }

    #[inline(always)]
    pub fn windows(&self) -> Windows<'_, T> {
        let [readable, writable] = [&self.head().readable, &self.head().writable].map(|window| {
            let start = window.start.load(Relaxed);
            (start, window.end.load(Relaxed).saturating_sub(start))
        });
        Windows { handle: self, data: self.data, readable, writable }
    }

    /// A pointer to a byte of an element. It can read and write the whole buffer until the next launch.
    pub fn address(&self, index: u32, offset: usize) -> Result<u64> {
        [0, self.count().saturating_sub(1)].into_iter().try_for_each(|end| request(self.raw(), end, true))?;
        Ok(super::address(self.data.wrapping_add(index as usize).wrapping_byte_add(offset)))
    }

    pub fn fill(&self, element: T) -> Result<()> {
        call!(buffer_fill(self.raw(), (&raw const element).cast()))
    }

    pub fn copy_from<U>(&self, source: &Handle<U>) -> Result<()> {
        call!(buffer_copy(self.raw(), source.raw()))
    }

    pub fn save(&self, path: &Text) -> Result<()> {
        call!(buffer_save(self.raw(), path.raw()))
    }

    pub fn save_png(&self, path: &Text) -> Result<()> {
        call!(texture_save_png(self.raw(), path.raw()))
    }

    pub fn bind(&self) -> Bound<'_> {
        Bound(self.raw(), PhantomData)
    }
}

#[inline(always)]
fn part_of<T, U>(element: *mut T, offset: usize) -> *mut U {
    assert!(offset <= size_of::<T>() && size_of::<U>() <= size_of::<T>() - offset);
    element.wrapping_byte_add(offset).cast()
}

/// Neighbouring elements of a buffer, which stay current until the next launch. It is accessed as a
/// [`Handle`] is, but never faults.
pub struct Run<'a, T> {
    first: *mut T,
    length: usize,
    buffer: PhantomData<&'a Handle<T>>,
}

impl<T: Pod> Run<'_, T> {
    #[inline(always)]
    pub fn length(&self) -> usize {
        self.length
    }

    #[inline(always)]
    pub fn load<U: Pod>(&self, position: usize, offset: usize) -> Result<U> {
        // SAFETY: The part lies in an element of the host's copy, and any bytes are a `U`.
        Ok(unsafe { part_of::<T, U>(self.element(position), offset).read_unaligned() })
    }

    #[inline(always)]
    pub fn store<U: Pod>(&self, position: usize, offset: usize, value: U) -> Result<()> {
        // SAFETY: The part lies in an element of the host's copy, and any bytes are a `T`.
        unsafe { part_of::<T, U>(self.element(position), offset).write_unaligned(value) };
        Ok(())
    }

    #[inline(always)]
    fn element(&self, position: usize) -> *mut T {
        assert!(position < self.length);
        // SAFETY: A window lies in its buffer.
        unsafe { self.first.add(position) }
    }
}

/// A buffer's windows, as a start and a length that a loop can keep in registers. They hold until the
/// next launch, and what lies outside is left to the handle.
pub struct Windows<'a, T> {
    handle: &'a Handle<T>,
    data: *mut T,
    readable: (u32, u32),
    writable: (u32, u32),
}

impl<T: Pod> Windows<'_, T> {
    #[inline(always)]
    pub fn load<U: Pod>(&self, index: u32, offset: usize) -> Result<U> {
        if index.wrapping_sub(self.readable.0) >= self.readable.1 {
            std::hint::cold_path();
            return self.handle.load(index, offset);
        }
        // SAFETY: The part lies in an element of the host's copy, and any bytes are a `U`.
        Ok(unsafe { part_of::<T, U>(self.data.add(index as usize), offset).read_unaligned() })
    }

    #[inline(always)]
    pub fn store<U: Pod>(&self, index: u32, offset: usize, value: U) -> Result<()> {
        if index.wrapping_sub(self.writable.0) >= self.writable.1 {
            std::hint::cold_path();
            return self.handle.store(index, offset, value);
        }
        // SAFETY: The part lies in an element of the host's copy, and any bytes are a `T`.
        unsafe { part_of::<T, U>(self.data.add(index as usize), offset).write_unaligned(value) };
        Ok(())
    }
}

/// Checks the range of an element outside the window, and waits or copies for it.
#[cold]
#[inline(never)]
fn request(buffer: ffi::Buffer, index: u32, write: bool) -> Result<()> {
    call!(buffer_access(buffer, index, write))
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        // SAFETY: The handle is null or live.
        unsafe { (api().buffer_retain)(self.raw()) };
        Self { head: self.head, data: self.data }
    }
}

impl<T> Drop for Handle<T> {
    #[inline]
    fn drop(&mut self) {
        if !self.data.is_null() {
            // SAFETY: The handle owns a reference.
            unsafe { (api().buffer_release)(self.head) }
        }
    }
}
