//! The images and samplers with which a kernel filters in hardware.
//!
//! A texture's home on the GPU is its buffer. Its image is a copy of that, which is made again before
//! a launch samples it if anything has written the buffer since.
//!
//! A texture that the application also uses is the other way round: its home is the image, and the buffer
//! is filled from that before each use, and copied back after each write.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use slang_abi::texture::{AddressMode, Encoding, Filter, Format, Sampler, Shape, TextureInfo};
use slang_abi::wgpu::{image_binding, sampler_binding};
use slang_abi::{KernelInfo, TextureUse};
use wgpu::{Features, TextureFormat, TextureUsages as Usages, TextureViewDimension as Dimension};

use super::allocation_of;
use super::batch::Batch;
use super::gpu::Gpu;
use crate::backend::{Launch, Storage};
use crate::{Error, ErrorKind};

/// What some formats and samplers need.
pub(super) const FEATURES: Features = Features::FLOAT32_FILTERABLE
    .union(Features::TEXTURE_FORMAT_16BIT_NORM)
    .union(Features::ADDRESS_MODE_CLAMP_TO_BORDER);

#[derive(Default)]
pub(super) struct Image {
    texture: OnceLock<wgpu::Texture>,
    /// The texture, seen as one layer or cube and as an array.
    views: [OnceLock<wgpu::TextureView>; 2],
    is_current: AtomicBool,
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
}

impl Allocation {
    pub fn new(buffer: wgpu::Buffer) -> Self {
        Self { buffer, copy: Image::default(), shared: OnceLock::new() }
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

fn allocation<'a>(launch: &Launch<'a>, index: usize) -> &'a Allocation {
    match launch.buffers[index].storage {
        Storage::Device(memory) => allocation_of(memory),
        Storage::Host(_) | Storage::Address(_) => unreachable!("this back end has memory of its own"),
    }
}

/// What a launch binds besides buffers.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Handle {
    View(wgpu::TextureView),
    Sampler(wgpu::Sampler),
}

impl Handle {
    pub fn resource(&self) -> wgpu::BindingResource<'_> {
        match self {
            Self::View(view) => wgpu::BindingResource::TextureView(view),
            Self::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
        }
    }
}

pub(super) type Samplers = HashMap<Sampler, wgpu::Sampler>;

fn filtered(info: &KernelInfo) -> impl Iterator<Item = (usize, TextureUse)> {
    let textures = info.buffers.iter().enumerate().filter_map(|(index, used)| Some((index, used.texture?)));
    textures.filter(|(_, texture)| texture.filtered)
}

fn dimension(texture: TextureUse) -> Dimension {
    match (texture.shape, texture.arrayed) {
        (Shape::D3, _) => Dimension::D3,
        (Shape::Cube, false) => Dimension::Cube,
        (Shape::Cube, true) => Dimension::CubeArray,
        (_, false) => Dimension::D2,
        (_, true) => Dimension::D2Array,
    }
}

pub(super) fn layout_entries(info: &KernelInfo) -> impl Iterator<Item = wgpu::BindGroupLayoutEntry> {
    let images = filtered(info).map(|(index, texture)| {
        let sample_type = wgpu::TextureSampleType::Float { filterable: true };
        let ty = wgpu::BindingType::Texture {
            sample_type,
            view_dimension: dimension(texture),
            multisampled: false,
        };
        (image_binding(info, index), ty)
    });
    let samplers = (0..info.samplers.len()).filter(|&index| info.samplers[index].filters).map(|index| {
        (sampler_binding(info, index), wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering))
    });
    let visibility = wgpu::ShaderStages::COMPUTE;
    images.chain(samplers).map(move |(binding, ty)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility,
        ty,
        count: None,
    })
}

/// The handles of a launch by their bindings, with each image up to date.
pub(super) fn prepare(
    gpu: &Gpu,
    batch: &mut Batch,
    launch: &Launch<'_>,
    bound_buffers: &[usize],
) -> Result<Vec<(u32, Handle)>, Error> {
    let (info, mut handles) = (launch.info, Vec::new());
    for &index in bound_buffers {
        allocation(launch, index).load_shared(gpu, batch)?;
    }
    for (index, used) in filtered(info) {
        let (home, name) = (allocation(launch, index), &info.buffers[index].name);
        let image = home.image();
        let described = launch.buffers[index].texture.expect("the launch has been checked");
        let action = format!("sample `{name}`");
        let texture = get_or_try(&image.texture, || create(gpu, described, &action))?;
        if !image.is_current.load(Relaxed) {
            batch.submit(gpu, |encoder| copy(encoder, &home.buffer, texture, described))?;
            image.is_current.store(true, Relaxed);
        }
        let view = get_or_try(&image.views[usize::from(used.arrayed)], || {
            let layers = (!used.arrayed).then_some(if used.shape == Shape::Cube { 6 } else { 1 });
            let descriptor = wgpu::TextureViewDescriptor {
                dimension: Some(dimension(used)),
                array_layer_count: layers,
                ..Default::default()
            };
            gpu.guarded(ErrorKind::Launch, &action, || texture.create_view(&descriptor))
        })?;
        handles.push((image_binding(info, index), Handle::View(view.clone())));
    }
    for (index, used) in info.samplers.iter().enumerate().filter(|(_, used)| used.filters) {
        let state = used.read(launch.data).expect("the launch has been checked");
        if let Entry::Vacant(entry) = batch.samplers.entry(state) {
            let action = format!("make the sampler `{}`", used.name);
            let made =
                gpu.guarded(ErrorKind::Launch, &action, || gpu.device.create_sampler(&descriptor(state)))?;
            entry.insert(made);
        }
        handles.push((sampler_binding(info, index), Handle::Sampler(batch.samplers[&state].clone())));
    }
    Ok(handles)
}

/// Notes the writes of a launch that has been queued.
pub(super) fn conclude(gpu: &Gpu, batch: &mut Batch, launch: &Launch<'_>) -> Result<(), Error> {
    let mut written = launch.info.buffers.iter().enumerate().filter(|(_, used)| used.written);
    written.try_for_each(|(index, _)| allocation(launch, index).store_shared(gpu, batch))
}

fn get_or_try<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T, Error>) -> Result<&T, Error> {
    cell.get().map_or_else(|| make().map(|made| cell.get_or_init(|| made)), Ok)
}

fn create(gpu: &Gpu, info: &TextureInfo, action: &str) -> Result<wgpu::Texture, Error> {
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

fn copy(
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

fn descriptor(state: Sampler) -> wgpu::SamplerDescriptor<'static> {
    let [address_mode_u, address_mode_v, address_mode_w] = state.address.map(|mode| match mode {
        AddressMode::Repeat => wgpu::AddressMode::Repeat,
        AddressMode::Mirror => wgpu::AddressMode::MirrorRepeat,
        AddressMode::Clamp => wgpu::AddressMode::ClampToEdge,
        AddressMode::Border => wgpu::AddressMode::ClampToBorder,
    });
    let filter =
        |filter| if filter == Filter::Linear { wgpu::FilterMode::Linear } else { wgpu::FilterMode::Nearest };
    wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        address_mode_w,
        mag_filter: filter(state.magnify),
        min_filter: filter(state.minify),
        mipmap_filter: match state.mip {
            Filter::Linear => wgpu::MipmapFilterMode::Linear,
            Filter::Nearest => wgpu::MipmapFilterMode::Nearest,
        },
        border_color: state
            .address
            .contains(&AddressMode::Border)
            .then_some(wgpu::SamplerBorderColor::TransparentBlack),
        ..Default::default()
    }
}
