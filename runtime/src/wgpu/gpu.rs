//! A wgpu device whose errors are values.

use std::sync::{Arc, OnceLock};

use slang_abi::wgpu::Feature;
use wgpu::{ErrorFilter, Features};

use super::bind_groups::BindGroups;
use crate::{Error, ErrorKind};

pub(super) struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub info: wgpu::AdapterInfo,
    pub limits: wgpu::Limits,
    pub bind_groups: BindGroups,
    /// Why the device was lost, once it has been.
    lost: Arc<OnceLock<String>>,
}

/// What a blob of SPIR-V needs. It keeps its 16-bit integers.
pub(super) const PASSTHROUGH: Features = Features::PASSTHROUGH_SHADERS.union(Features::SHADER_I16);

pub(super) fn wgpu_feature(feature: Feature) -> Features {
    match feature {
        Feature::Float16 => Features::SHADER_F16,
        Feature::Float64 => Features::SHADER_F64,
        Feature::Int64 => Features::SHADER_INT64,
        Feature::Int64Atomics => Features::SHADER_INT64_ATOMIC_ALL_OPS,
        Feature::Float32Atomics => Features::SHADER_FLOAT32_ATOMIC,
        Feature::Waves => Features::SUBGROUP,
    }
}

impl Gpu {
    /// Takes the fastest adapter. wgpu ranks a software driver last.
    pub fn open() -> Result<Self, Error> {
        let unavailable = |why: &dyn std::fmt::Display| {
            Error::new(ErrorKind::Device, format!("wgpu has no usable adapter: {why}"))
        };
        // A debug build of the application must not turn on the driver's validation layers.
        let flags = wgpu::InstanceFlags::empty();
        let instance = wgpu::Instance::new(
            wgpu::InstanceDescriptor { flags, ..wgpu::InstanceDescriptor::new_without_display_handle() }
                .with_env(),
        );
        let power_preference =
            wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let request =
            instance.request_adapter(&wgpu::RequestAdapterOptions { power_preference, ..Default::default() });
        let adapter = pollster::block_on(request).map_err(|error| unavailable(&error))?;
        let request = adapter.request_device(&wgpu::DeviceDescriptor {
            required_features: adapter.features()
                & Feature::ALL
                    .into_iter()
                    .map(wgpu_feature)
                    .fold(super::images::FEATURES | PASSTHROUGH, Features::union),
            required_limits: adapter.limits(),
            ..Default::default()
        });
        let (device, queue) = pollster::block_on(request).map_err(|error| unavailable(&error))?;
        let gpu = Self::new(device, queue);
        let reason = Arc::clone(&gpu.lost);
        gpu.device.set_device_lost_callback(move |_, message| _ = reason.set(message));
        Ok(gpu)
    }

    /// It leaves the device's callbacks alone, since they may be the application's.
    pub fn new(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self {
            info: device.adapter_info(),
            limits: device.limits(),
            device,
            queue,
            bind_groups: BindGroups::default(),
            lost: Arc::default(),
        }
    }

    pub fn guarded<T>(&self, kind: ErrorKind, action: &str, calls: impl FnOnce() -> T) -> Result<T, Error> {
        let result = guarded(&self.device, kind, action, calls);
        self.check_lost().and(result)
    }

    fn check_lost(&self) -> Result<(), Error> {
        // wgpu reports a loss to no error scope, and the callback of the application's device is not ours.
        if self.device.as_core().is_none_or(|core| core.is_valid()) {
            return Ok(());
        }
        let why = self.lost.get().map_or("it was destroyed, or its driver failed", String::as_str);
        Err(Error::new(ErrorKind::Device, format!("the GPU was lost: {why}")))
    }

    pub fn buffer(&self, size: u64, usage: wgpu::BufferUsages) -> Result<wgpu::Buffer, Error> {
        let limit = self.limits.max_buffer_size;
        if size > limit {
            let message = format!(
                "a buffer of {size} bytes is past this adapter's limit of {limit} (`max_buffer_size`)"
            );
            return Err(Error::new(ErrorKind::Allocation, message));
        }
        let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.guarded(ErrorKind::Allocation, "make a buffer", || self.device.create_buffer(&descriptor))
    }

    /// Returns when all that has been submitted is done.
    pub fn wait(&self) -> Result<(), Error> {
        // `wgpu::Device::poll` panics if the device is lost, and the one beneath it does not.
        let foreign = || Error::new(ErrorKind::Device, "cannot wait for a device that is not native");
        let core = self.device.as_core().ok_or_else(foreign)?;
        let status = core.poll(wgpu::wgt::PollType::wait_indefinitely());
        self.check_lost()?;
        status
            .map(drop)
            .map_err(|error| Error::new(ErrorKind::Device, format!("cannot wait for the GPU: {error}")))
    }
}

/// Runs calls of wgpu. Outside this, an error of theirs would be a panic.
pub(crate) fn guarded<T>(
    device: &wgpu::Device,
    kind: ErrorKind,
    action: &str,
    calls: impl FnOnce() -> T,
) -> Result<T, Error> {
    let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
    let scopes = filters.map(|filter| device.push_error_scope(filter));
    let result = calls();
    let errors = scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop()));
    match errors.reduce(|first, _| first) {
        None => Ok(result),
        Some(wgpu::Error::OutOfMemory { .. }) => {
            Err(Error::new(ErrorKind::Allocation, format!("cannot {action}: the GPU is out of memory")))
        }
        Some(error) => Err(Error::new(kind, format!("cannot {action}: {}", error.to_string().trim_end()))),
    }
}
