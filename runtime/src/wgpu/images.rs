//! Makes wgpu's images of our textures, and describes its images in our terms.

use slang_abi::texture::{Encoding, Format, Shape, TextureInfo};
use wgpu::{Features, TextureFormat, TextureUsages as Usages};

use super::gpu::Gpu;
use crate::{Error, ErrorKind};

/// What some formats and samplers need.
pub(super) const FEATURES: Features = Features::FLOAT32_FILTERABLE
    .union(Features::TEXTURE_FORMAT_16BIT_NORM)
    .union(Features::ADDRESS_MODE_CLAMP_TO_BORDER);

/// Makes an image that kernels filter.
pub(super) fn create(gpu: &Gpu, info: &TextureInfo, action: &str) -> Result<wgpu::Texture, Error> {
    let refuse = |why: &str| Error::new(ErrorKind::Launch, format!("cannot {action}: {why}"));
    if matches!(info.format.encoding, Encoding::Uint | Encoding::Sint) {
        return Err(refuse("it holds integers, and the kernel takes floats"));
    }
    let format = image_format(info.format);
    let is_wide = (info.format.encoding, info.format.bits) == (Encoding::Float, 32);
    let needed = if is_wide { Features::FLOAT32_FILTERABLE } else { format.required_features() };
    if !gpu.device.features().contains(needed) {
        return Err(refuse(&format!(
            "{} cannot filter {format:?}; use `half` or 8-bit texels",
            gpu.info.name
        )));
    }
    create_image(gpu, info, Usages::TEXTURE_BINDING | Usages::COPY_DST, action)
}

/// Makes an image with every usage that its format promises.
pub(super) fn create_shared(gpu: &Gpu, info: &TextureInfo) -> Result<wgpu::Texture, Error> {
    if info.samples > 1 || matches!(info.shape, Shape::D1 | Shape::Buffer) {
        return Err(unshared("it must be 2D, 3D or a cube, with one sample"));
    }
    let promised = image_format(info.format).guaranteed_format_features(gpu.device.features()).allowed_usages;
    let mut wanted = Usages::TEXTURE_BINDING | Usages::STORAGE_BINDING | Usages::COPY_SRC | Usages::COPY_DST;
    wanted.set(Usages::RENDER_ATTACHMENT, info.shape != Shape::D3);
    create_image(gpu, info, promised & wanted, "share a texture")
}

/// What an application's texture is in our terms.
pub(super) fn describe(texture: &wgpu::Texture, shape: Shape) -> Result<TextureInfo, Error> {
    let Some(&(_, encoding, bits, channels)) = FORMATS.iter().find(|row| row.0 == texture.format()) else {
        return Err(unshared(&format!("kernels have no format like {:?}", texture.format())));
    };
    let (depth, layers) = match (shape, texture.dimension(), texture.sample_count()) {
        (Shape::D3, wgpu::TextureDimension::D3, 1) => (texture.depth_or_array_layers(), 1),
        (Shape::D2 | Shape::Cube, wgpu::TextureDimension::D2, 1) => (1, texture.depth_or_array_layers()),
        _ => return Err(unshared("it must be 2D, 3D or a cube, as its shape says, with one sample")),
    };
    let (format, size) = (Format { encoding, bits, channels }, [texture.width(), texture.height(), depth]);
    Ok(TextureInfo { shape, format, size, layers, levels: texture.mip_level_count(), samples: 1 })
}

fn unshared(why: &str) -> Error {
    Error::new(ErrorKind::Allocation, format!("cannot share the texture: {why}"))
}

fn create_image(gpu: &Gpu, info: &TextureInfo, usage: Usages, action: &str) -> Result<wgpu::Texture, Error> {
    let [width, height, depth] = info.size;
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: depth * info.layers },
        mip_level_count: info.levels,
        sample_count: 1,
        dimension: if info.shape == Shape::D3 {
            wgpu::TextureDimension::D3
        } else {
            wgpu::TextureDimension::D2
        },
        format: image_format(info.format),
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    gpu.guarded(ErrorKind::Allocation, action, || gpu.device.create_texture(&descriptor))
}

/// The formats whose texels lie as ours do, with their encoding, bits and channels.
#[rustfmt::skip]
const FORMATS: [(TextureFormat, Encoding, u32, u32); 23] = {
    use {Encoding::*, TextureFormat::*};
    [
        (Rgba8Unorm, Unorm, 8, 4), (Rg16Unorm, Unorm, 16, 2), (Rgba16Unorm, Unorm, 16, 4),
        (Rgba8Snorm, Snorm, 8, 4), (Rg16Snorm, Snorm, 16, 2), (Rgba16Snorm, Snorm, 16, 4),
        (Rgba8Uint, Uint, 8, 4), (Rg16Uint, Uint, 16, 2), (Rgba16Uint, Uint, 16, 4),
        (Rgba8Sint, Sint, 8, 4), (Rg16Sint, Sint, 16, 2), (Rgba16Sint, Sint, 16, 4),
        (Rg16Float, Float, 16, 2), (Rgba16Float, Float, 16, 4),
        (R32Float, Float, 32, 1), (Rg32Float, Float, 32, 2), (Rgba32Float, Float, 32, 4),
        (R32Uint, Uint, 32, 1), (Rg32Uint, Uint, 32, 2), (Rgba32Uint, Uint, 32, 4),
        (R32Sint, Sint, 32, 1), (Rg32Sint, Sint, 32, 2), (Rgba32Sint, Sint, 32, 4),
    ]
};

fn image_format(format: Format) -> TextureFormat {
    let stored = (format.encoding, format.bits, format.stored_channels());
    FORMATS.iter().find(|row| (row.1, row.2, row.3) == stored).expect("each of our formats has one").0
}
