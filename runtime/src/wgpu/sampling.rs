//! The images and samplers that a launch binds, for a kernel that filters in hardware.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use slang_abi::texture::{AddressMode, Filter, Sampler, Shape};
use slang_abi::wgpu::{image_binding, sampler_binding};
use slang_abi::{KernelInfo, TextureUse};
use wgpu::TextureViewDimension as Dimension;

use super::allocation::{Allocation, copy};
use super::batch::Batch;
use super::gpu::Gpu;
use super::{allocation_of, images};
use crate::backend::{Launch, Storage};
use crate::{Error, ErrorKind};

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
        let texture = get_or_try(&image.texture, || images::create(gpu, described, &action))?;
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
