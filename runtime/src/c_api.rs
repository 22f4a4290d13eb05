//! The runtime's side of the C ABI.
//!
//! Every function here relies on one contract, which `include/slang_runtime.h` states: a handle is
//! null or live, text is UTF-8, and other pointers are valid for what they describe.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::path::Path;
use std::ptr::{null, null_mut};

use slang_abi::manifest::FORMAT_VERSION;

use crate::host::ffi::{self, Api, Piece, Status, Str};
use crate::printf::{self, Spec, Value};
use crate::{Device, Error, ErrorKind, Program, RawBuffer, Texture, library};

/// The one symbol of the C library: the table of functions, or null if it has another version.
#[unsafe(no_mangle)]
extern "C" fn slang_runtime_api(version: u32) -> *const Api {
    if version == FORMAT_VERSION { &API } else { null() }
}

/// Defines a function of the table that can fail. Its body gives a `Result`, and a last
/// parameter after `=>` receives the value.
macro_rules! fallible {
    (|$($name:ident: $type:ty),* => $result:ty| $body:expr) => {
        fallible!(|$($name: $type,)* result: *mut $result| $body.map(|value| result.write(value)))
    };
    (|$($name:ident: $type:ty),*| $body:expr) => {{
        unsafe extern "C" fn function($($name: $type),*) -> Status {
            // SAFETY: The contract of this module.
            let body = || -> Result<(), Error> { unsafe { $body } };
            body().map_or_else(into_status, |()| null_mut())
        }
        function
    }};
}

pub(crate) static API: Api = Api {
    error_new: fallible!(|kind: u32, message: Str| {
        Err(Error::new(*ErrorKind::ALL.get(kind as usize).unwrap_or(&ErrorKind::Program), message.get()))
    }),
    error_locate: fallible!(
        |error: Status, place: Str| take_status(error).map_err(|error| error.at(place.get()))
    ),
    error_kind,
    error_message,
    error_location,
    error_free,

    program_load: fallible!(|folder: Str => ffi::Program| {
        Program::load(folder.get()).map(|program| Box::into_raw(Box::new(program)).cast_const().cast())
    }),
    program_embed: fallible!(|manifest: Str, files: *const ffi::File, count: usize => ffi::Program| {
        let files = slice(files, count).iter().map(|file| (file.name.get(), slice(file.bytes, file.size)));
        Program::embedded(manifest.get(), &files.collect()).map(|program| Box::into_raw(Box::new(program)).cast_const().cast())
    }),
    program_kernel: fallible!(|handle: ffi::Program, name: Str => u32| {
        let program = program(handle)?;
        let is_at = |found| program.kernels().iter().take_while(|kernel| !std::ptr::eq(*kernel, found)).count();
        program.kernel(name.get()).map(|found| is_at(found) as u32)
    }),
    program_free,

    device_open: fallible!(|handle: ffi::Program, name: Str => ffi::Device| {
        Device::choose(name.get(), handle.cast::<Program>().as_ref()).map(|device| std::ptr::from_ref(device.0).cast())
    }),
    device_name: fallible!(|handle: ffi::Device => Str| device(handle).map(|device| Str::new(device.name()))),
    device_wait: fallible!(|handle: ffi::Device| device(handle)?.wait()),

    buffer_create: fallible!(|handle: ffi::Device, stride: usize, count: u32 => ffi::Buffer| {
        RawBuffer::new(&device(handle)?, stride, count as usize).map(RawBuffer::into_handle)
    }),
    buffer_load: fallible!(|handle: ffi::Device, stride: usize, path: Str => ffi::Buffer| {
        RawBuffer::load(&device(handle)?, stride, Path::new(path.get())).map(RawBuffer::into_handle)
    }),
    buffer_save: fallible!(|handle: ffi::Buffer, path: Str| buffer(handle)?.save(Path::new(path.get()))),
    buffer_fill: fallible!(|handle: ffi::Buffer, element: *const u8| {
        buffer(handle).and_then(|buffer| buffer.fill(slice(element, buffer.stride())))
    }),
    buffer_copy: fallible!(|to: ffi::Buffer, from: ffi::Buffer| buffer(to)?.copy_from(&*buffer(from)?)),
    buffer_access: fallible!(
        |handle: ffi::Buffer, index: u32, write: bool| buffer(handle)?.open_window(index, write)
    ),
    buffer_retain,
    buffer_release,

    launch: fallible!(|handle: ffi::Program,
                       kernel: u32,
                       on: ffi::Device,
                       grid: *const [u32; 3],
                       data: *const u8,
                       data_size: usize,
                       buffers: *const ffi::Buffer,
                       buffer_count: usize| {
        let missing = || Error::new(ErrorKind::Program, format!("the program has no kernel {kernel}"));
        let kernel = program(handle)?.kernels().get(kernel as usize).ok_or_else(missing)?;
        let buffers: Vec<_> =
            slice(buffers, buffer_count).iter().map(|&handle| borrow_buffer(handle)).collect();
        let buffers: Vec<_> = buffers.iter().map(Option::as_deref).collect();
        kernel.launch(&device(on)?, *grid, slice(data, data_size), &buffers)
    }),
    finish,

    print: fallible!(|pieces: *const Piece, count: usize| printf::write_output(&formatted(slice(
        pieces, count
    )))),
    format: fallible!(|pieces: *const Piece, count: usize => Str| {
        thread_local!(static LAST: RefCell<String> = const { RefCell::new(String::new()) });
        let text = String::from_utf8_lossy(&formatted(slice(pieces, count))).into_owned();
        crate::host::check_length(text.len())?;
        LAST.set(text);
        Ok::<_, Error>(LAST.with_borrow(|text| Str::new(text)))
    }),
    parse_int: fallible!(|text: Str => i32| library::parse_int(text.get())),
    parse_float: fallible!(|text: Str => f32| library::parse_float(text.get())),
    argument_count,
    argument: fallible!(|index: u32 => Str| library::argument(index).map(Str::new)),
    clock_seconds,
    stack_remaining,

    texture_create: fallible!(|handle: ffi::Device, info: *const [u32; 10] => ffi::Buffer| {
        Texture::from_words(&device(handle)?, *info).map(|texture| texture.raw().clone().into_handle())
    }),
    texture_load_png: fallible!(|handle: ffi::Device, path: Str => ffi::Buffer| {
        device(handle)?.load_png(path.get()).map(|texture| texture.raw().clone().into_handle())
    }),
    texture_save_png: fallible!(|handle: ffi::Buffer, path: Str| {
        Texture::try_from(RawBuffer::clone(&*buffer(handle)?))?.save_png(path.get())
    }),
};

pub(crate) fn into_status(error: Error) -> Status {
    Box::into_raw(Box::new(error)).cast()
}

/// # Safety
/// The caller must own `status`.
pub(crate) unsafe fn take_status(status: Status) -> Result<(), Error> {
    // SAFETY: A status that is not null comes from `into_status`.
    if status.is_null() { Ok(()) } else { Err(*unsafe { Box::from_raw(status.cast()) }) }
}

unsafe fn slice<'a, T>(start: *const T, length: usize) -> &'a [T] {
    // SAFETY: The contract of this module. C may pass null for nothing, which a slice cannot hold.
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, length) } }
}

unsafe fn program<'a>(handle: ffi::Program) -> Result<&'a Program, Error> {
    // SAFETY: The contract of this module.
    unsafe { handle.cast::<Program>().as_ref() }
        .ok_or_else(|| Error::new(ErrorKind::Program, "the program is not set"))
}

/// # Safety
/// The handle must be null or live.
pub(crate) unsafe fn device(handle: ffi::Device) -> Result<Device, Error> {
    // SAFETY: The caller's promise.
    let opened = unsafe { handle.cast::<crate::device::Opened>().as_ref() };
    opened.map(Device).ok_or_else(Error::unset_device)
}

/// # Safety
/// The handle must be null, or live while the result is used.
pub(crate) unsafe fn buffer(handle: ffi::Buffer) -> Result<ManuallyDrop<RawBuffer>, Error> {
    // SAFETY: The caller's promise.
    unsafe { borrow_buffer(handle) }.ok_or_else(Error::unset_buffer)
}

unsafe fn borrow_buffer(handle: ffi::Buffer) -> Option<ManuallyDrop<RawBuffer>> {
    // SAFETY: The contract of this module. The reference is never dropped, so the caller keeps it.
    (!handle.is_null()).then(|| ManuallyDrop::new(unsafe { RawBuffer::from_handle(handle) }))
}

unsafe fn formatted(pieces: &[Piece]) -> Vec<u8> {
    let mut text = Vec::new();
    // SAFETY: The contract of this module.
    pieces.iter().for_each(|piece| unsafe { format_piece(piece, &mut text) });
    text
}

unsafe fn format_piece(piece: &Piece, out: &mut Vec<u8>) {
    // SAFETY: The contract of this module.
    let (flags, text) = unsafe { (piece.flags.get(), piece.text.get()) };
    let value = match piece.conversion {
        b's' => Value::Text(text),
        b'd' | b'i' => Value::Signed(piece.bits.cast_signed()),
        b'u' | b'o' | b'x' | b'X' | b'c' => Value::Unsigned(piece.bits),
        _ => Value::Float(f64::from_bits(piece.bits)),
    };
    let (width, precision) = (piece.width.try_into().ok(), piece.precision.try_into().ok());
    Spec { flags, width, precision, conversion: piece.conversion.into() }.format(value, out);
}

unsafe extern "C" fn error_kind(error: Status) -> u32 {
    // SAFETY: The contract of this module.
    unsafe { &*error.cast::<Error>() }.kind() as u32
}

unsafe extern "C" fn error_message(error: Status) -> Str {
    // SAFETY: The contract of this module.
    Str::new(unsafe { &*error.cast::<Error>() }.message())
}

unsafe extern "C" fn error_location(error: Status) -> Str {
    // SAFETY: The contract of this module.
    Str::new(unsafe { &*error.cast::<Error>() }.location().unwrap_or(""))
}

unsafe extern "C" fn error_free(error: Status) {
    // SAFETY: The contract of this module.
    drop(unsafe { take_status(error) });
}

unsafe extern "C" fn program_free(program: ffi::Program) {
    if !program.is_null() {
        // SAFETY: The contract of this module: it comes from `program_load` or `program_embed`.
        drop(unsafe { Box::from_raw(program.cast_mut().cast::<Program>()) });
    }
}

unsafe extern "C" fn buffer_retain(handle: ffi::Buffer) {
    // SAFETY: The contract of this module.
    std::mem::forget(unsafe { borrow_buffer(handle) }.as_deref().cloned());
}

unsafe extern "C" fn buffer_release(handle: ffi::Buffer) {
    // SAFETY: The contract of this module: the caller gives up a reference.
    drop(unsafe { borrow_buffer(handle) }.map(ManuallyDrop::into_inner));
}

extern "C" fn finish() -> Status {
    library::finish().map_or_else(into_status, |()| null_mut())
}

extern "C" fn argument_count() -> u32 {
    library::arguments().len() as u32
}

extern "C" fn clock_seconds() -> f64 {
    library::clock_seconds()
}

extern "C" fn stack_remaining() -> usize {
    /// For a platform that does not tell: half of the smallest stack that a thread commonly has.
    const GUESS: usize = 512 << 10;
    stacker::remaining_stack().unwrap_or(GUESS)
}
