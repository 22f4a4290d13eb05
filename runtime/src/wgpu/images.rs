//! The images and samplers with which a kernel filters in hardware.
//!
//! A texture's home on the GPU is its buffer. Its image is a copy of that, which is made again before
//! a launch samples it if anything has written the buffer since.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use slang_abi::texture::{AddressMode, Encoding, Filter, Format, Sampler, Shape, TextureInfo};
use slang_abi::wgpu::{image_binding, sampler_binding};
use slang_abi::{KernelInfo, TextureUse};
use wgpu::{Features, TextureFormat, TextureViewDimension as Dimension};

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
    pub fn note_write(&self) {
        self.is_current.store(false, Relaxed);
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

/// The handles of a launch by their bindings, with each image up to date. It notes the launch's writes.
pub(super) fn prepare(
    gpu: &Gpu,
    batch: &mut Batch,
    launch: &Launch<'_>,
) -> Result<Vec<(u32, Handle)>, Error> {
    let (info, mut handles) = (launch.info, Vec::new());
    let allocation = |index: usize| match launch.buffers[index].storage {
        Storage::Device(memory) => allocation_of(memory),
        Storage::Host(_) => unreachable!("this back end has memory of its own"),
    };
    for (index, used) in filtered(info) {
        let (home, name) = (allocation(index), &info.buffers[index].name);
        let described = launch.buffers[index].texture.expect("the launch has been checked");
        let action = format!("sample `{name}`");
        let texture = get_or_try(&home.image.texture, || create(gpu, described, &action))?;
        if !home.image.is_current.load(Relaxed) {
            batch.submit(gpu, |encoder| copy(encoder, &home.buffer, texture, described))?;
            home.image.is_current.store(true, Relaxed);
        }
        let view = get_or_try(&home.image.views[usize::from(used.arrayed)], || {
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
    (0..info.buffers.len())
        .filter(|&index| info.buffers[index].written)
        .for_each(|index| allocation(index).image.note_write());
    Ok(handles)
}

fn get_or_try<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T, Error>) -> Result<&T, Error> {
    cell.get().map_or_else(|| make().map(|made| cell.get_or_init(|| made)), Ok)
}

fn create(gpu: &Gpu, info: &TextureInfo, action: &str) -> Result<wgpu::Texture, Error> {
    let refuse = |why: &str| Error::new(ErrorKind::Launch, format!("cannot {action}: {why}"));
    let format =
        image_format(info.format).ok_or_else(|| refuse("it holds integers, and the kernel takes floats"))?;
    let is_wide = (info.format.encoding, info.format.bits) == (Encoding::Float, 32);
    let needed = if is_wide { Features::FLOAT32_FILTERABLE } else { format.required_features() };
    if !gpu.device.features().contains(needed) {
        return Err(refuse(&format!(
            "{} cannot filter {format:?}; use `half` or 8-bit texels",
            gpu.info.name
        )));
    }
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
        format,
        usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    gpu.guarded(ErrorKind::Allocation, action, || gpu.device.create_texture(&descriptor))
}

fn image_format(format: Format) -> Option<TextureFormat> {
    use TextureFormat::*;
    Some(match (format.encoding, format.bits, format.stored_channels()) {
        (Encoding::Uint | Encoding::Sint, ..) => return None,
        (Encoding::Unorm, 8, _) => Rgba8Unorm,
        (Encoding::Unorm, _, 2) => Rg16Unorm,
        (Encoding::Unorm, ..) => Rgba16Unorm,
        (Encoding::Snorm, 8, _) => Rgba8Snorm,
        (Encoding::Snorm, _, 2) => Rg16Snorm,
        (Encoding::Snorm, ..) => Rgba16Snorm,
        (Encoding::Float, 16, 2) => Rg16Float,
        (Encoding::Float, 16, _) => Rgba16Float,
        (Encoding::Float, _, 1) => R32Float,
        (Encoding::Float, _, 2) => Rg32Float,
        (Encoding::Float, ..) => Rgba32Float,
    })
}

fn copy(
    encoder: &mut wgpu::CommandEncoder,
    buffer: &wgpu::Buffer,
    texture: &wgpu::Texture,
    info: &TextureInfo,
) {
    for (level, mip_level) in info.mip_levels().zip(0..) {
        let [width, height, depth_or_array_layers] = level.size;
        let layout = wgpu::TexelCopyBufferLayout {
            offset: level.start,
            bytes_per_row: Some(level.pitch as u32),
            rows_per_image: Some(height),
        };
        encoder.copy_buffer_to_texture(
            wgpu::TexelCopyBufferInfo { buffer, layout },
            wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() },
            wgpu::Extent3d { width, height, depth_or_array_layers },
        );
    }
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
