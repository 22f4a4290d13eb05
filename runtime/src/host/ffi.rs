//! The C ABI between compiled host code and the runtime. `include/slang_runtime.h` declares the
//! same in C, and says what each function does.
//!
//! This file is also compiled into stand-alone host code, so it uses nothing but `std`.

use std::ffi::c_void;
use std::sync::atomic::AtomicU32;

/// Null for success, or else an error that the receiver owns.
pub type Status = *mut c_void;
pub type Device = *const c_void;
pub type Program = *const c_void;
pub type Buffer = *const BufferHead;

/// The entry point of stand-alone host code.
pub type Main = unsafe extern "C" fn(api: *const Api, program: Program, result: *mut i32) -> Status;

pub const ERROR_RANGE: u32 = 0;
pub const ERROR_ALLOCATION: u32 = 1;
pub const ERROR_RECURSION: u32 = 4;
pub const ERROR_ASSERTION: u32 = 9;

/// Borrowed UTF-8.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Str {
    pub bytes: *const u8,
    pub length: usize,
}

impl Str {
    pub const fn new(text: &str) -> Self {
        Self { bytes: text.as_ptr(), length: text.len() }
    }

    /// # Safety
    /// It must point at UTF-8 that lasts for `'a`, or be empty.
    pub unsafe fn get<'a>(self) -> &'a str {
        if self.length == 0 {
            return "";
        }
        // SAFETY: The caller's promise.
        unsafe { std::str::from_utf8_unchecked(std::slice::from_raw_parts(self.bytes, self.length)) }
    }
}

/// A blob of a program, by the name that its manifest has for it.
#[repr(C)]
pub struct File {
    pub name: Str,
    pub bytes: *const u8,
    pub size: usize,
}

/// A range of elements. `end` is never past the buffer's.
#[repr(C)]
pub struct Window {
    pub start: AtomicU32,
    pub end: AtomicU32,
}

/// The part of a buffer that host code reads for itself.
#[repr(C)]
pub struct BufferHead {
    /// The host's copy, which never moves.
    pub data: *mut u8,
    pub count: u32,
    /// The elements that may be read without asking.
    pub readable: Window,
    /// The elements that may be read and written without asking.
    pub writable: Window,
}

impl BufferHead {
    pub const fn new(data: *mut u8, count: u32) -> Self {
        let readable = Window { start: AtomicU32::new(0), end: AtomicU32::new(0) };
        let writable = Window { start: AtomicU32::new(0), end: AtomicU32::new(0) };
        Self { data, count, readable, writable }
    }
}

/// A part of a `printf`. Plain text is a `%s`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Piece {
    pub flags: Str,
    /// Negative if there is none.
    pub width: i64,
    /// Negative if there is none.
    pub precision: i64,
    pub conversion: u8,
    /// The bits of an `i64`, `u64` or `f64`, as suits the conversion.
    pub bits: u64,
    pub text: Str,
}

#[repr(C)]
pub struct Api {
    pub error_new: unsafe extern "C" fn(kind: u32, message: Str) -> Status,
    pub error_locate: unsafe extern "C" fn(error: Status, location: Str) -> Status,
    pub error_kind: unsafe extern "C" fn(error: Status) -> u32,
    pub error_message: unsafe extern "C" fn(error: Status) -> Str,
    pub error_location: unsafe extern "C" fn(error: Status) -> Str,
    pub error_free: unsafe extern "C" fn(error: Status),

    pub program_load: unsafe extern "C" fn(folder: Str, program: *mut Program) -> Status,
    pub program_embed: unsafe extern "C" fn(
        manifest: Str,
        files: *const File,
        count: usize,
        program: *mut Program,
    ) -> Status,
    pub program_kernel: unsafe extern "C" fn(program: Program, name: Str, kernel: *mut u32) -> Status,
    pub program_free: unsafe extern "C" fn(program: Program),

    pub device_open: unsafe extern "C" fn(program: Program, name: Str, device: *mut Device) -> Status,
    pub device_name: unsafe extern "C" fn(device: Device, name: *mut Str) -> Status,
    pub device_wait: unsafe extern "C" fn(device: Device) -> Status,

    pub buffer_create:
        unsafe extern "C" fn(device: Device, stride: usize, count: u32, buffer: *mut Buffer) -> Status,
    pub buffer_load:
        unsafe extern "C" fn(device: Device, stride: usize, path: Str, buffer: *mut Buffer) -> Status,
    pub buffer_save: unsafe extern "C" fn(buffer: Buffer, path: Str) -> Status,
    pub buffer_fill: unsafe extern "C" fn(buffer: Buffer, element: *const u8) -> Status,
    pub buffer_copy: unsafe extern "C" fn(destination: Buffer, source: Buffer) -> Status,
    pub buffer_access: unsafe extern "C" fn(buffer: Buffer, index: u32, write: bool) -> Status,
    pub buffer_retain: unsafe extern "C" fn(buffer: Buffer),
    pub buffer_release: unsafe extern "C" fn(buffer: Buffer),

    pub launch: unsafe extern "C" fn(
        program: Program,
        kernel: u32,
        device: Device,
        grid: *const [u32; 3],
        data: *const u8,
        data_size: usize,
        buffers: *const Buffer,
        buffer_count: usize,
    ) -> Status,
    pub finish: unsafe extern "C" fn() -> Status,

    pub print: unsafe extern "C" fn(pieces: *const Piece, count: usize) -> Status,
    pub format: unsafe extern "C" fn(pieces: *const Piece, count: usize, text: *mut Str) -> Status,
    pub parse_int: unsafe extern "C" fn(text: Str, number: *mut i32) -> Status,
    pub parse_float: unsafe extern "C" fn(text: Str, number: *mut f32) -> Status,
    pub argument_count: extern "C" fn() -> u32,
    pub argument: unsafe extern "C" fn(index: u32, text: *mut Str) -> Status,
    pub clock_seconds: extern "C" fn() -> f64,
    pub stack_remaining: extern "C" fn() -> usize,

    pub texture_create:
        unsafe extern "C" fn(device: Device, info: *const [u32; 10], texture: *mut Buffer) -> Status,
    pub texture_load_png: unsafe extern "C" fn(device: Device, path: Str, texture: *mut Buffer) -> Status,
    pub texture_save_png: unsafe extern "C" fn(texture: Buffer, path: Str) -> Status,
}
