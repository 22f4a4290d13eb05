//! A program's vertex and fragment shaders, for an application's own render passes.

use std::borrow::Cow;
use std::collections::BTreeMap;

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{
    AddressSpace, GlobalVariable, Handle, ImageClass, ImageDimension, ScalarKind, StorageAccess, TypeInner,
};
use wgpu::{BindGroupLayoutEntry, BindingType, ShaderStages, TextureViewDimension};

use crate::wgpu_device::guarded;
use crate::{Error, ErrorKind};

/// What the generated `graphics::shaders` gives.
#[derive(Clone, Debug)]
pub struct Shaders {
    /// It has every vertex and fragment entry point of the program.
    pub module: wgpu::ShaderModule,
    /// By the number of the group.
    pub bind_group_layouts: Vec<wgpu::BindGroupLayout>,
    /// Has all of `bind_group_layouts`, so it suits any pair of the entry points.
    pub pipeline_layout: wgpu::PipelineLayout,
    device: wgpu::Device,
}

impl Shaders {
    #[doc(hidden)]
    pub fn new(device: &wgpu::Device, blob: &[u8]) -> Result<Self, Error> {
        let damaged =
            || Error::new(ErrorKind::Program, "the shaders were built for another version of the runtime");
        let Ok((slang_abi::wgpu::VERSION, module)) = postcard::from_bytes::<(u32, naga::Module)>(blob) else {
            return Err(damaged());
        };
        let info = Validator::new(ValidationFlags::empty(), Capabilities::all()).validate(&module);
        let (groups, immediate_size) = layout_entries(&module, &info.map_err(|_| damaged())?);
        guarded(device, ErrorKind::Launch, "make the shaders", || {
            let layout = |group| {
                let entries = groups.get(&group).map_or(&[][..], Vec::as_slice);
                device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries })
            };
            let layouts: Vec<_> = (0..groups.keys().last().map_or(0, |last| last + 1)).map(layout).collect();
            // A pass need not set a group that has nothing in it.
            let used =
                layouts.iter().zip(0..).map(|(layout, group)| groups.contains_key(&group).then_some(layout));
            let bind_group_layouts = &used.collect::<Vec<_>>();
            let descriptor =
                wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts, immediate_size };
            let source = wgpu::ShaderSource::Naga(Cow::Owned(module));
            Self {
                module: device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
                pipeline_layout: device.create_pipeline_layout(&descriptor),
                bind_group_layouts: layouts,
                device: device.clone(),
            }
        })
    }

    /// The vertex stage of a render pipeline.
    pub fn vertex<'a>(
        &'a self,
        entry_point: &'a str,
        buffers: &'a [Option<wgpu::VertexBufferLayout<'a>>],
    ) -> wgpu::VertexState<'a> {
        wgpu::VertexState {
            module: &self.module,
            entry_point: Some(entry_point),
            compilation_options: Default::default(),
            buffers,
        }
    }

    /// The fragment stage of a render pipeline.
    pub fn fragment<'a>(
        &'a self,
        entry_point: &'a str,
        targets: &'a [Option<wgpu::ColorTargetState>],
    ) -> wgpu::FragmentState<'a> {
        wgpu::FragmentState {
            module: &self.module,
            entry_point: Some(entry_point),
            compilation_options: Default::default(),
            targets,
        }
    }

    /// Makes a bind group of resources by their bindings. The generated `Group` structs call this.
    pub fn bind_group<'a>(
        &self,
        group: usize,
        resources: impl IntoIterator<Item = (u32, wgpu::BindingResource<'a>)>,
    ) -> Result<wgpu::BindGroup, Error> {
        let missing = || Error::new(ErrorKind::Range, format!("the shaders have no bind group {group}"));
        let layout = self.bind_group_layouts.get(group).ok_or_else(missing)?;
        let entries =
            resources.into_iter().map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
        let descriptor =
            wgpu::BindGroupDescriptor { label: None, layout, entries: &entries.collect::<Vec<_>>() };
        guarded(&self.device, ErrorKind::Launch, "make a bind group", || {
            self.device.create_bind_group(&descriptor)
        })
    }
}

/// The entries of each group, and the bytes of immediate data.
fn layout_entries(
    module: &naga::Module,
    info: &ModuleInfo,
) -> (BTreeMap<u32, Vec<BindGroupLayoutEntry>>, u32) {
    let (mut groups, mut immediate_size) = (BTreeMap::<_, Vec<_>>::new(), 0);
    for (handle, global) in module.global_variables.iter() {
        let size = || module.types[global.ty].inner.size(module.to_ctx());
        let users = module.entry_points.iter().enumerate();
        let visibility = users
            .filter(|&(index, _)| !info.get_entry_point(index)[handle].is_empty())
            .map(|(_, entry)| {
                if entry.stage == naga::ShaderStage::Vertex {
                    ShaderStages::VERTEX
                } else {
                    ShaderStages::FRAGMENT
                }
            })
            .fold(ShaderStages::NONE, ShaderStages::union);
        match &global.binding {
            Some(naga::ResourceBinding { group, binding }) => {
                let ty = binding_type(module, info, handle);
                groups.entry(*group).or_default().push(BindGroupLayoutEntry {
                    binding: *binding,
                    visibility,
                    ty,
                    count: None,
                });
            }
            None if global.space == AddressSpace::Immediate => immediate_size = immediate_size.max(size()),
            None => {}
        }
    }
    (groups, immediate_size)
}

fn binding_type(module: &naga::Module, info: &ModuleInfo, handle: Handle<GlobalVariable>) -> BindingType {
    use wgpu::{BufferBindingType, SamplerBindingType, StorageTextureAccess, TextureSampleType};

    let global = &module.global_variables[handle];
    let (dimension, arrayed, class) = match &module.types[global.ty].inner {
        TypeInner::Sampler { comparison: true } => {
            return BindingType::Sampler(SamplerBindingType::Comparison);
        }
        TypeInner::Sampler { .. } => return BindingType::Sampler(SamplerBindingType::Filtering),
        &TypeInner::Image { dim, arrayed, class } => (dim, arrayed, class),
        contents => {
            let ty = match global.space {
                AddressSpace::Storage { access } => {
                    BufferBindingType::Storage { read_only: !access.contains(StorageAccess::STORE) }
                }
                _ => BufferBindingType::Uniform,
            };
            let min_binding_size = wgpu::BufferSize::new(contents.size(module.to_ctx()).into());
            return BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size };
        }
    };
    let view_dimension = match (dimension, arrayed) {
        (ImageDimension::D1, _) => TextureViewDimension::D1,
        (ImageDimension::D2, false) => TextureViewDimension::D2,
        (ImageDimension::D2, true) => TextureViewDimension::D2Array,
        (ImageDimension::D3, _) => TextureViewDimension::D3,
        (ImageDimension::Cube, false) => TextureViewDimension::Cube,
        (ImageDimension::Cube, true) => TextureViewDimension::CubeArray,
    };
    let (sample_type, multisampled) = match class {
        ImageClass::Sampled { kind: ScalarKind::Sint, multi } => (TextureSampleType::Sint, multi),
        ImageClass::Sampled { kind: ScalarKind::Uint, multi } => (TextureSampleType::Uint, multi),
        ImageClass::Sampled { multi, .. } => {
            let samples =
                |index| info.get_entry_point(index).sampling_set.iter().any(|pair| pair.image == handle);
            (TextureSampleType::Float { filterable: (0..module.entry_points.len()).any(samples) }, multi)
        }
        ImageClass::Depth { multi } => (TextureSampleType::Depth, multi),
        ImageClass::External => return BindingType::ExternalTexture,
        ImageClass::Storage { format, access } => {
            let access = match (access.contains(StorageAccess::LOAD), access.contains(StorageAccess::STORE)) {
                _ if access.contains(StorageAccess::ATOMIC) => StorageTextureAccess::Atomic,
                (true, true) => StorageTextureAccess::ReadWrite,
                (true, false) => StorageTextureAccess::ReadOnly,
                (false, _) => StorageTextureAccess::WriteOnly,
            };
            let format = wgpu_naga_bridge::map_storage_format_from_naga(format);
            return BindingType::StorageTexture { access, format, view_dimension };
        }
    };
    BindingType::Texture { sample_type, view_dimension, multisampled }
}
