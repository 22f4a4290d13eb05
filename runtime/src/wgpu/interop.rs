//! Devices, buffers and textures that an application's own wgpu code uses too.

use bytemuck::Pod;

use super::allocation::{Allocation, Image};
use super::gpu::Gpu;
use super::{Wgpu, allocation_of, buffer_of, images};
use crate::{Buffer, Channel, Device, Error, ErrorKind, RawBuffer, Texture, lock};

impl Device {
    /// Runs kernels on an application's device, with the features and limits that it was made with.
    ///
    /// One wgpu device is one `Device`, which keeps it open until the process ends.
    pub fn from_wgpu(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self, Error> {
        let is_same = |known: &Device| known.as_wgpu().is_some_and(|(known, _)| known == device);
        Self::adopt("wgpu", is_same, || Ok(Box::new(Wgpu::new(Gpu::new(device.clone(), queue.clone()))?)))
    }

    /// The device and queue on which it runs, if it is one of wgpu's.
    pub fn as_wgpu(&self) -> Option<(&'static wgpu::Device, &'static wgpu::Queue)> {
        self.wgpu_backend().ok().map(|backend| (&backend.gpu.device, &backend.gpu.queue))
    }

    /// Shares an application's buffer, without a copy.
    ///
    /// Kernels need its `STORAGE` usage. Reading it on the host needs `COPY_SRC`, and writing `COPY_DST`.
    pub fn buffer_from_wgpu<T: Pod>(&self, buffer: &wgpu::Buffer) -> Result<Buffer<T>, Error> {
        let Wgpu { gpu, .. } = self.wgpu_backend()?;
        let (size, stride) = (buffer.size(), size_of::<T>() as u64);
        if size == 0 || !size.is_multiple_of(4) || !size.is_multiple_of(stride) {
            let message = format!(
                "cannot share a buffer of {size} bytes: it must hold whole words, and whole {stride}-byte elements"
            );
            return Err(Error::new(ErrorKind::Range, message));
        }
        let count = usize::try_from(size / stride).unwrap_or(usize::MAX);
        let memory = Box::new(Allocation::new(gpu, buffer.clone()));
        RawBuffer::around(self, size_of::<T>(), count, memory).map(Buffer::from_raw)
    }

    /// Shares an application's texture. Kernels sample it in place, which needs its `TEXTURE_BINDING` usage.
    ///
    /// Other reads go through a copy on the GPU, which needs `COPY_SRC`, and writes also need `COPY_DST`.
    /// `shape` tells a cube from an array of layers.
    pub fn texture_from_wgpu<C: Channel>(
        &self,
        texture: &wgpu::Texture,
        shape: crate::Shape,
    ) -> Result<Texture<C>, Error> {
        self.wgpu_backend()?;
        let shared = self.texture(images::describe(texture, shape)?)?;
        let memory = shared.raw().share(self)?;
        allocation_of(&memory).shared.get_or_init(|| (Image::of(texture.clone()), *shared.info()));
        Ok(shared)
    }

    fn wgpu_backend(&self) -> Result<&'static Wgpu, Error> {
        let backend: &'static dyn std::any::Any = &*self.0.backend;
        let other =
            || Error::new(ErrorKind::Device, format!("the `{}` device is not one of wgpu's", self.name()));
        backend.downcast_ref().ok_or_else(other)
    }
}

impl<T: Pod> Buffer<T> {
    /// Shares the buffer's memory on `device` with the application, from now on and without a copy.
    ///
    /// It can hold vertices, indices, uniforms and storage, and be copied. Its size is rounded up to 16 bytes.
    pub fn to_wgpu(&mut self, device: &Device) -> Result<wgpu::Buffer, Error> {
        device.wgpu_backend()?;
        self.raw().share(device).map(|memory| buffer_of(&memory).clone())
    }
}

impl<C: Channel> Texture<C> {
    /// Shares the texture with the application from now on, as [`Device::texture_from_wgpu`] does.
    pub fn to_wgpu(&mut self, device: &Device) -> Result<wgpu::Texture, Error> {
        let Wgpu { gpu, batch, .. } = device.wgpu_backend()?;
        let memory = self.raw().share(device)?;
        let allocation = allocation_of(&memory);
        if allocation.shared.get().is_none() {
            let image = Image::of(images::create_shared(gpu, self.info())?);
            allocation.shared.get_or_init(|| (image, *self.info()));
            allocation.store_shared(gpu, &mut lock(batch))?;
        }
        Ok(allocation.image().texture().clone())
    }
}
