//! The memory of a buffer or texture on the GPU.
//!
//! A texture's home on the GPU is its buffer. Its image is a copy of that, which is made again before
//! a launch samples it if anything has written the buffer since.
//!
//! A texture that the application also uses is the other way round: its home is the image, and the buffer
//! is filled from that before each use, and copied back after each write.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use slang_abi::texture::TextureInfo;

use super::batch::Batch;
use super::bind_groups::BindGroups;
use super::gpu::Gpu;
use crate::Error;

#[derive(Default)]
pub(super) struct Image {
    pub texture: OnceLock<wgpu::Texture>,
    /// The texture, seen as one layer or cube and as an array.
    pub views: [OnceLock<wgpu::TextureView>; 2],
    pub is_current: AtomicBool,
}

impl Image {
    /// An image that is the home of its texture.
    pub fn of(texture: wgpu::Texture) -> Self {
        Self { texture: texture.into(), is_current: true.into(), ..Self::default() }
    }

    pub fn texture(&self) -> &wgpu::Texture {
        self.texture.get().expect("a shared image has its texture")
    }
}

/// The memory of a buffer or texture.
pub(super) struct Allocation {
    pub buffer: wgpu::Buffer,
    /// For a texture that is sampled in hardware.
    copy: Image,
    /// For a texture that the application also uses.
    pub shared: OnceLock<(Image, TextureInfo)>,
    bind_groups: BindGroups,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.bind_groups.forget(&self.buffer, self.image().texture.get().is_some());
    }
}

impl Allocation {
    pub fn new(gpu: &Gpu, buffer: wgpu::Buffer) -> Self {
        Self { buffer, copy: Image::default(), shared: OnceLock::new(), bind_groups: gpu.bind_groups.clone() }
    }

    pub fn image(&self) -> &Image {
        self.shared.get().map_or(&self.copy, |(image, _)| image)
    }

    /// Comes before a use of the buffer.
    pub fn load_shared(&self, gpu: &Gpu, batch: &mut Batch) -> Result<(), Error> {
        let Some((image, info)) = self.shared.get() else { return Ok(()) };
        batch.submit(gpu, |encoder| {
            for (words, texels, size) in levels(&self.buffer, image.texture(), info) {
                encoder.copy_texture_to_buffer(texels, words, size);
            }
        })
    }

    /// Comes after a write to the buffer.
    pub fn store_shared(&self, gpu: &Gpu, batch: &mut Batch) -> Result<(), Error> {
        self.copy.is_current.store(false, Relaxed);
        let Some((image, info)) = self.shared.get() else { return Ok(()) };
        batch.submit(gpu, |encoder| copy(encoder, &self.buffer, image.texture(), info))
    }
}

pub(super) fn copy(
    encoder: &mut wgpu::CommandEncoder,
    buffer: &wgpu::Buffer,
    texture: &wgpu::Texture,
    info: &TextureInfo,
) {
    for (words, texels, size) in levels(buffer, texture, info) {
        encoder.copy_buffer_to_texture(words, texels, size);
    }
}

/// Where each mip level lies in the buffer and in the image, and its size.
fn levels<'a>(
    buffer: &'a wgpu::Buffer,
    texture: &'a wgpu::Texture,
    info: &TextureInfo,
) -> impl Iterator<Item = (wgpu::TexelCopyBufferInfo<'a>, wgpu::TexelCopyTextureInfo<'a>, wgpu::Extent3d)> {
    info.mip_levels().zip(0..).map(|(level, mip_level)| {
        let [width, height, depth_or_array_layers] = level.size;
        let layout = wgpu::TexelCopyBufferLayout {
            offset: level.start,
            bytes_per_row: Some(level.pitch as u32),
            rows_per_image: Some(height),
        };
        (
            wgpu::TexelCopyBufferInfo { buffer, layout },
            wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() },
            wgpu::Extent3d { width, height, depth_or_array_layers },
        )
    })
}
