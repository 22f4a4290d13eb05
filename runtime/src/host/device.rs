//! Devices and launches, as generated host code holds them.
//!
//! This file is also compiled into stand-alone host code, so it uses nothing but `std` and its parent.

use std::ptr::null;

use super::fault::call;
use super::{Bound, Handle, Pod, Result, Text, api, ffi};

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

pub fn clock_seconds() -> f64 {
    (api().clock_seconds)()
}
