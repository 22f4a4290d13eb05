//! The types and functions that generated host code is written in, over the C ABI.
//!
//! This file is also compiled into stand-alone host code, so it uses nothing but `std` and its parent.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr::{NonNull, null};
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

use super::ffi::{self, Piece, Str};
use super::{Pod, api};

pub type Result<T> = std::result::Result<T, Fault>;

/// Calls a function of the table, with a last argument for its result if there is one.
macro_rules! call {
    ($function:ident($($argument:expr),*) -> _) => {{
        let mut result = MaybeUninit::uninit();
        // SAFETY: The function writes the result unless it fails.
        call!($function($($argument,)* result.as_mut_ptr())).map(|()| unsafe { result.assume_init() })
    }};
    ($function:ident($($argument:expr),*)) => {
        // SAFETY: Handles are null or live, and borrowed arguments outlast the call.
        Fault::check(unsafe { (api().$function)($($argument),*) })
    };
}

/// An error of the runtime, on its way out through host code.
pub struct Fault(NonNull<std::ffi::c_void>);

impl Fault {
    pub(super) fn new(kind: u32, message: &str) -> Self {
        call!(error_new(kind, Str::new(message))).expect_err("a new error is not null")
    }

    #[inline]
    pub(super) fn check(status: ffi::Status) -> Result<()> {
        NonNull::new(status).map_or(Ok(()), |error| Err(Self(error)))
    }

    pub fn into_status(self) -> ffi::Status {
        std::mem::ManuallyDrop::new(self).0.as_ptr()
    }

    #[cold]
    fn locate(self, location: &str) -> Self {
        call!(error_locate(self.into_status(), Str::new(location))).expect_err("an error stays one")
    }
}

impl Drop for Fault {
    fn drop(&mut self) {
        // SAFETY: The fault owns the error.
        unsafe { (api().error_free)(self.0.as_ptr()) }
    }
}

pub trait At {
    /// Says where in the Slang source a fault happened, unless that is known already.
    fn at(self, location: &str) -> Self;
}

impl<T> At for Result<T> {
    #[inline(always)]
    fn at(self, location: &str) -> Self {
        self.map_err(|fault| fault.locate(location))
    }
}

pub fn out_of_range(index: u32, length: u32) -> String {
    format!("index {index} is out of range for a length of {length}")
}

#[cold]
pub fn fail(kind: u32, message: &str) -> Result<()> {
    Err(Fault::new(kind, message))
}

/// Checks an index into an array, vector or matrix.
#[inline(always)]
pub fn index(index: u32, length: u32) -> Result<usize> {
    #[cold]
    fn fault(index: u32, length: u32) -> Fault {
        Fault::new(ffi::ERROR_RANGE, &out_of_range(index, length))
    }
    if index < length { Ok(index as usize) } else { Err(fault(index, length)) }
}

/// A `bool` as it lies in memory: four bytes, of which any that is set makes it true.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub struct Bool(u32);

impl Bool {
    #[inline(always)]
    pub const fn new(value: bool) -> Self {
        Self(value as u32)
    }

    #[inline(always)]
    pub const fn get(self) -> bool {
        self.0 != 0
    }
}

/// Slang's `String`: immutable, and cheap to copy.
#[derive(Clone, Debug)]
pub enum Text {
    Static(&'static str),
    Shared(Rc<str>),
}

impl Text {
    pub const EMPTY: Self = Self::Static("");

    pub fn as_str(&self) -> &str {
        match self {
            Self::Static(text) => text,
            Self::Shared(text) => text,
        }
    }

    fn raw(&self) -> Str {
        Str::new(self.as_str())
    }

    /// # Safety
    /// The runtime must have promised that the text lasts.
    unsafe fn lasting(text: Str) -> Self {
        // SAFETY: The caller's promise.
        Self::Static(unsafe { text.get() })
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self::Shared(text.into())
    }
}

pub fn concat(first: &Text, second: &Text) -> Result<Text> {
    let parts = [first.as_str(), second.as_str()];
    if parts[0].len() + parts[1].len() > 256 << 20 {
        return Err(Fault::new(ffi::ERROR_ALLOCATION, "the string is longer than the limit of 256 MiB"));
    }
    Ok(Text::Shared(parts.concat().into()))
}

pub fn parse_int(text: &Text) -> Result<i32> {
    call!(parse_int(text.raw()) -> _)
}

pub fn parse_float(text: &Text) -> Result<f32> {
    call!(parse_float(text.raw()) -> _)
}

pub fn argument_count() -> u32 {
    (api().argument_count)()
}

pub fn argument(index: u32) -> Result<Text> {
    // SAFETY: Arguments last as long as the process.
    call!(argument(index) -> _).map(|text| unsafe { Text::lasting(text) })
}

pub fn clock_seconds() -> f64 {
    (api().clock_seconds)()
}

/// Ends an exported function: its launches' faults are its own.
pub fn finish<T>(result: Result<T>) -> Result<T> {
    let finished = call!(finish());
    result.and_then(|value| finished.map(|()| value))
}

/// A part of a `printf`.
#[repr(transparent)]
pub struct Print<'a>(Piece, PhantomData<&'a str>);

impl<'a> Print<'a> {
    pub fn text(text: &'a str) -> Self {
        Self(Piece { text: Str::new(text), ..Self::number(b's', 0).0 }, PhantomData)
    }

    /// The bits are those of an `i64`, `u64` or `f64`, as suits the conversion.
    pub fn number(conversion: u8, bits: u64) -> Self {
        Self(
            Piece { flags: Str::new(""), width: -1, precision: -1, conversion, bits, text: Str::new("") },
            PhantomData,
        )
    }

    pub fn flags(self, flags: &'a str) -> Self {
        Self(Piece { flags: Str::new(flags), ..self.0 }, PhantomData)
    }

    pub fn width(self, width: u32) -> Self {
        Self(Piece { width: width.into(), ..self.0 }, PhantomData)
    }

    pub fn precision(self, precision: u32) -> Self {
        Self(Piece { precision: precision.into(), ..self.0 }, PhantomData)
    }
}

pub fn print(pieces: &[Print<'_>]) -> Result<()> {
    call!(print(pieces.as_ptr().cast(), pieces.len()))
}

/// The lowest address that this thread's stack may reach.
#[derive(Clone, Copy)]
pub struct Stack(usize);

impl Stack {
    /// What is kept back for the runtime and the drivers under it.
    const MARGIN: usize = 256 << 10;

    pub fn current() -> Self {
        Self(Self::here().saturating_sub((api().stack_remaining)()))
    }

    /// Faults unless there is room for a call that takes `bytes`.
    #[inline(always)]
    pub fn reserve(self, bytes: usize) -> Result<()> {
        #[cold]
        fn fault() -> Fault {
            Fault::new(
                ffi::ERROR_RECURSION,
                "the stack is full: calls are nested too deeply, or locals are too large",
            )
        }
        if Self::here().saturating_sub(self.0) > bytes.saturating_add(Self::MARGIN) {
            Ok(())
        } else {
            Err(fault())
        }
    }

    /// The address escapes, so that endless recursion cannot be optimized into an endless loop.
    #[inline(always)]
    fn here() -> usize {
        let marker = 0u8;
        std::hint::black_box(&raw const marker) as usize
    }
}

/// The program that host code was compiled with.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Program(pub(super) ffi::Program);

#[repr(transparent)]
#[derive(Clone, Copy, Debug)]
pub struct Device(pub(super) ffi::Device);

impl Device {
    pub const UNSET: Self = Self(null());

    pub fn open(program: Program, name: &Text) -> Result<Self> {
        call!(device_open(program.0, name.raw()) -> _).map(Self)
    }

    pub fn name(self) -> Result<Text> {
        // SAFETY: The names of devices are constants.
        call!(device_name(self.0) -> _).map(|name| unsafe { Text::lasting(name) })
    }

    pub fn wait(self) -> Result<()> {
        call!(device_wait(self.0))
    }

    pub fn buffer<T: Pod>(self, count: u32) -> Result<Handle<T>> {
        call!(buffer_create(self.0, size_of::<T>(), count) -> _).map(Handle::adopt)
    }

    pub fn load_buffer<T: Pod>(self, path: &Text) -> Result<Handle<T>> {
        call!(buffer_load(self.0, size_of::<T>(), path.raw()) -> _).map(Handle::adopt)
    }

    pub fn texture(self, info: &[u32; 10]) -> Result<Handle<u32>> {
        call!(texture_create(self.0, info) -> _).map(Handle::adopt)
    }

    pub fn load_png(self, path: &Text) -> Result<Handle<u32>> {
        call!(texture_load_png(self.0, path.raw()) -> _).map(Handle::adopt)
    }

    pub fn launch(
        self,
        program: Program,
        kernel: u32,
        grid: [u32; 3],
        data: &[u8],
        buffers: &[Bound<'_>],
    ) -> Result<()> {
        call!(launch(
            program.0,
            kernel,
            self.0,
            &grid,
            data.as_ptr(),
            data.len(),
            buffers.as_ptr().cast(),
            buffers.len()
        ))
    }
}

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

/// Writes plain data at a byte offset.
#[inline(always)]
pub fn put<T: Pod>(bytes: &mut [u8], offset: usize, value: T) {
    // SAFETY: The slice is as long as a `T`, which has no hidden padding.
    unsafe { bytes[offset..][..size_of::<T>()].as_mut_ptr().cast::<T>().write_unaligned(value) }
}

/// Reads plain data at a byte offset.
#[inline(always)]
pub fn take<T: Pod>(bytes: &[u8], offset: usize) -> T {
    // SAFETY: The slice is as long as a `T`, and any bytes are one.
    unsafe { bytes[offset..][..size_of::<T>()].as_ptr().cast::<T>().read_unaligned() }
}
