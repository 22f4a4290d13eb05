//! A loaded blob, and its pipelines.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use naga::{AddressSpace, StorageAccess};
use slang_abi::KernelInfo;
use slang_abi::wgpu::{BLOCK_BINDING, Blob, BlockLayout, Feature, VERSION, Variant, buffer_binding};

use super::gpu::{Gpu, PASSTHROUGH, wgpu_feature};
use super::merge;
use crate::backend::Launch;
use crate::{Error, ErrorKind, lock};

pub(super) struct Kernel {
    name: String,
    variant: Variant<naga::Module>,
    /// How `variant.module` binds each buffer.
    uses: Vec<Option<Use>>,
    /// By the buffer that stands for each one. The key is empty if none are merged.
    pipelines: Mutex<HashMap<Vec<usize>, Arc<Pipeline>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Uniform,
    Read,
    Write,
}

pub(super) struct Pipeline {
    pub name: String,
    pub compiled: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
    pub has_block: bool,
    /// The buffers that it binds, by their positions in a launch.
    pub buffers: Vec<usize>,
}

fn use_of(module: &naga::Module, binding: u32) -> Option<Use> {
    Some(match module.global_variables[merge::global_at(module, binding)?].space {
        AddressSpace::Storage { access } if access.contains(StorageAccess::STORE) => Use::Write,
        AddressSpace::Storage { .. } => Use::Read,
        _ => Use::Uniform,
    })
}

fn buffer_uses(module: &naga::Module, info: &KernelInfo) -> Vec<Option<Use>> {
    (0..info.buffers.len() as u32).map(|index| use_of(module, buffer_binding(index))).collect()
}

impl Kernel {
    pub fn load(gpu: &Gpu, name: &str, bytes: &[u8], info: &KernelInfo) -> Result<Self, Error> {
        let damaged = |why: &str| Error::new(ErrorKind::Program, format!("the wgpu blob of `{name}` {why}"));
        if postcard::from_bytes::<u32>(bytes).is_ok_and(|version| version != VERSION) {
            return Err(damaged("is for another version of the runtime; build it again"));
        }
        let blob: Blob<naga::Module> = postcard::from_bytes(bytes).map_err(|_| damaged("is damaged"))?;
        let lacked = |variant: &Variant<_>| -> Option<Feature> {
            variant
                .features
                .iter()
                .copied()
                .find(|&feature| !gpu.device.features().contains(wgpu_feature(feature)))
        };
        let refuse = |need: String| Err(Error::new(ErrorKind::Launch, format!("`{name}` needs {need}")));
        if let Some(feature) = blob.variants.last().and_then(lacked) {
            return refuse(format!("{}, which {} lacks", feature.description(), gpu.info.name));
        }
        let variant = blob
            .variants
            .into_iter()
            .find(|variant| lacked(variant).is_none())
            .ok_or_else(|| damaged("is empty"))?;
        let takes_spirv =
            gpu.info.backend == wgpu::Backend::Vulkan && gpu.device.features().contains(PASSTHROUGH);
        if variant.spirv.is_some() && !takes_spirv {
            return refuse(format!(
                "a Vulkan driver that takes SPIR-V as it is, and {} is none",
                gpu.info.name
            ));
        }
        let mut layouter = naga::proc::Layouter::default();
        layouter.update(variant.module.to_ctx()).map_err(|_| damaged("is damaged"))?;
        let globals = || variant.module.global_variables.iter().map(|(_, global)| global);
        let shared = globals()
            .filter(|global| global.space == AddressSpace::WorkGroup)
            .map(|global| u64::from(layouter[global.ty].size));
        let storage =
            globals().filter(|global| matches!(global.space, AddressSpace::Storage { .. })).count() as u64;
        let (limits, size) = (&gpu.limits, info.group_size.map(u64::from));
        for (needed, limit, unit) in [
            (size[0], limits.max_compute_workgroup_size_x, "threads along x in a group"),
            (size[1], limits.max_compute_workgroup_size_y, "threads along y in a group"),
            (size[2], limits.max_compute_workgroup_size_z, "threads along z in a group"),
            (
                size.into_iter().fold(1, u64::saturating_mul),
                limits.max_compute_invocations_per_workgroup,
                "threads in a group",
            ),
            (shared.sum(), limits.max_compute_workgroup_storage_size, "bytes of groupshared memory"),
            (storage, limits.max_storage_buffers_per_shader_stage, "buffers"),
        ] {
            if needed > u64::from(limit) {
                return refuse(format!("{needed} {unit}, and the limit of {} is {limit}", gpu.info.name));
            }
        }
        Ok(Self {
            name: name.into(),
            uses: buffer_uses(&variant.module, info),
            variant,
            pipelines: Mutex::default(),
        })
    }

    /// The pipeline that suits the way in which the buffers of `launch` name each other.
    pub fn pipeline(&self, gpu: &Gpu, launch: &Launch<'_>) -> Result<Arc<Pipeline>, Error> {
        let key = self.merging(launch);
        let mut pipelines = lock(&self.pipelines);
        if let Some(known) = pipelines.get(&key) {
            return Ok(Arc::clone(known));
        }
        let pipeline = Arc::new(self.compile(gpu, launch.info, &key)?);
        pipelines.insert(key, Arc::clone(&pipeline));
        Ok(pipeline)
    }

    /// For each buffer, the first used one that is the same. Empty if none that is written has two names.
    fn merging(&self, launch: &Launch<'_>) -> Vec<usize> {
        let (bindings, all) = (launch.buffers, 0..launch.buffers.len());
        let leader = |index: usize| {
            let mut names = bindings[index].first_name..index;
            names
                .find(|&name| {
                    self.uses[name].is_some() && bindings[name].first_name == bindings[index].first_name
                })
                .unwrap_or(index)
        };
        let conflicts = |index: usize| {
            let first = leader(index);
            first != index
                && self.uses[index].is_some()
                && [first, index].iter().any(|&name| self.uses[name] == Some(Use::Write))
        };
        if all.clone().any(conflicts) { all.map(leader).collect() } else { Vec::new() }
    }

    fn shader(
        &self,
        device: &wgpu::Device,
        module: naga::Module,
        layout: &[wgpu::BindGroupLayoutEntry],
    ) -> wgpu::ShaderModule {
        let label = Some(self.name.as_str());
        if let Some(words) = &self.variant.spirv {
            let entries = module.entry_points.iter().map(|entry| wgpu::PassthroughShaderEntryPoint {
                name: entry.name.as_str().into(),
                workgroup_size: entry.workgroup_size.into(),
            });
            let (spirv, entry_points) = (Some(without_gaps(words.clone(), layout).into()), entries.collect());
            let source =
                wgpu::ShaderModuleDescriptorPassthrough { label, spirv, entry_points, ..Default::default() };
            // SAFETY: it is trusted and guarded as the module below is, and has that module's bindings.
            return unsafe { device.create_shader_module_passthrough(source) };
        }
        let source =
            wgpu::ShaderModuleDescriptor { label, source: wgpu::ShaderSource::Naga(Cow::Owned(module)) };
        // SAFETY: a blob is trusted like the native code of its program. The compiler has guarded every
        // index and divisor in it, and it has no ray queries. Only a kernel that never ends breaks
        // wgpu's terms, and that is a fault of the program on every device.
        unsafe { device.create_shader_module_trusted(source, wgpu::ShaderRuntimeChecks::unchecked()) }
    }

    fn compile(&self, gpu: &Gpu, info: &KernelInfo, leaders: &[usize]) -> Result<Pipeline, Error> {
        let mut module = self
            .variant
            .mergeable
            .as_ref()
            .filter(|_| !leaders.is_empty())
            .unwrap_or(&self.variant.module)
            .clone();
        if self.variant.spirv.is_some() && !leaders.is_empty() {
            let message = format!("`{}` is SPIR-V, which cannot get one buffer under two names", self.name);
            return Err(Error::new(ErrorKind::Launch, message));
        }
        for (alias, &leader) in leaders.iter().enumerate().filter(|&(alias, &leader)| alias != leader) {
            if !merge::merge(&mut module, buffer_binding(alias as u32), buffer_binding(leader as u32)) {
                let [first, second] = [leader, alias].map(|index| &info.buffers[index].name);
                let message = format!(
                    "`{}` gets one buffer as `{first}` and as `{second}`, whose element types differ",
                    self.name
                );
                return Err(Error::new(ErrorKind::Launch, message));
            }
        }
        let block = use_of(&module, BLOCK_BINDING);
        let buffers: Vec<_> = buffer_uses(&module, info)
            .into_iter()
            .enumerate()
            .filter_map(|(index, used)| Some((index, used?)))
            .collect();
        let bound = buffers.iter().map(|&(index, used)| (buffer_binding(index as u32), used));
        let entries = block.map(|used| (BLOCK_BINDING, used)).into_iter().chain(bound);
        let entries = entries.map(|(binding, used)| layout_entry(binding, used, info));
        let entries: Vec<_> = entries.chain(super::sampling::layout_entries(info)).collect();

        let (device, label) = (&gpu.device, Some(self.name.as_str()));
        gpu.guarded(ErrorKind::Launch, &format!("compile `{}` for the GPU", self.name), || {
            let entry_point = module.entry_points.first().map(|entry| entry.name.clone());
            let module = self.shader(device, module, &entries);
            let layout = device
                .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
            let groups = wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts: &[Some(&layout)],
                immediate_size: 0,
            };
            let compiled = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&device.create_pipeline_layout(&groups)),
                module: &module,
                entry_point: entry_point.as_deref(),
                // Groupshared memory starts unspecified.
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &[],
                    zero_initialize_workgroup_memory: false,
                },
                cache: None,
            });
            Pipeline {
                name: self.name.clone(),
                compiled,
                layout,
                has_block: block.is_some(),
                buffers: buffers.iter().map(|&(index, _)| index).collect(),
            }
        })
    }
}

/// wgpu gives Vulkan the bindings of a layout without gaps, and renumbers only the shaders that it writes itself.
fn without_gaps(mut spirv: Vec<u32>, layout: &[wgpu::BindGroupLayoutEntry]) -> Vec<u32> {
    const HEADER_WORDS: usize = 5;
    const DECORATE: u32 = 4 << 16 | 71;
    const BINDING: u32 = 33;
    let mut at = HEADER_WORDS;
    while let Some(rest @ [_, ..]) = spirv.get_mut(at..) {
        if let [DECORATE, _, BINDING, binding, ..] = rest {
            *binding = layout.iter().filter(|entry| entry.binding < *binding).count() as u32;
        }
        at += (rest[0] >> 16).max(1) as usize;
    }
    spirv
}

fn layout_entry(binding: u32, used: Use, info: &KernelInfo) -> wgpu::BindGroupLayoutEntry {
    let ty = match used {
        Use::Uniform => wgpu::BufferBindingType::Uniform,
        _ => wgpu::BufferBindingType::Storage { read_only: used == Use::Read },
    };
    let is_block = binding == BLOCK_BINDING;
    let min_binding_size = wgpu::BufferSize::new(BlockLayout::new(info).size.into()).filter(|_| is_block);
    let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: is_block, min_binding_size };
    wgpu::BindGroupLayoutEntry { binding, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None }
}
