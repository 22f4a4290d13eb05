//! Runs SPIR-V or WGSL with plain wgpu, as an application would.

use std::sync::LazyLock;

use wgpu::util::DeviceExt;
use wgpu::{BufferUsages as Usages, Features};

use crate::support::skip;

pub enum Shader {
    Spirv(Vec<u32>),
    Wgsl(Box<naga::Module>),
}

pub struct Gpu(wgpu::Device, wgpu::Queue);

/// A Vulkan device with every feature that the test programs use.
pub fn gpu() -> Option<&'static Gpu> {
    static GPU: LazyLock<Result<Gpu, String>> = LazyLock::new(|| {
        let mut options = wgpu::InstanceDescriptor::new_without_display_handle();
        (options.backends, options.flags) = (wgpu::Backends::VULKAN, wgpu::InstanceFlags::empty());
        let adapter = pollster::block_on(wgpu::Instance::new(options).request_adapter(&Default::default()));
        let types =
            Features::SHADER_F16 | Features::SHADER_F64 | Features::SHADER_I16 | Features::SHADER_INT64;
        let operations =
            Features::SUBGROUP | Features::SHADER_FLOAT32_ATOMIC | Features::SHADER_INT64_ATOMIC_ALL_OPS;
        let required_features = types | operations | Features::PASSTHROUGH_SHADERS;
        let options = wgpu::DeviceDescriptor { required_features, ..Default::default() };
        let device = pollster::block_on(adapter.map_err(|error| error.to_string())?.request_device(&options));
        device.map(|(device, queue)| Gpu(device, queue)).map_err(|error| error.to_string())
    });
    GPU.as_ref().inspect_err(|reason| skip(reason)).ok()
}

impl Gpu {
    /// Binds `block` as a uniform buffer at 0 and `buffers` after it, and gives what those then hold.
    pub fn run(
        &self,
        shader: Shader,
        entry: &str,
        groups: [u32; 3],
        block: &[u8],
        buffers: &[Vec<u8>],
    ) -> Vec<Vec<u8>> {
        let Self(device, queue) = self;
        let module = match shader {
            Shader::Spirv(words) => {
                let entry =
                    wgpu::PassthroughShaderEntryPoint { name: entry.into(), workgroup_size: (0, 0, 0) };
                let source = wgpu::ShaderModuleDescriptorPassthrough {
                    spirv: Some(words.into()),
                    entry_points: vec![entry].into(),
                    ..Default::default()
                };
                // SAFETY: the module is valid, and the test programs stay inside the buffers that are bound.
                unsafe { device.create_shader_module_passthrough(source) }
            }
            Shader::Wgsl(mut module) => {
                // One layout then suits every program.
                for (_, global) in module.global_variables.iter_mut() {
                    if let naga::AddressSpace::Storage { access } = &mut global.space {
                        *access |= naga::StorageAccess::STORE;
                    }
                }
                let source = wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(*module));
                device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
            }
        };
        let usage = Usages::UNIFORM | Usages::STORAGE | Usages::COPY_SRC;
        let contents = [block].into_iter().chain(buffers.iter().map(Vec::as_slice));
        let bound: Vec<_> = contents
            .map(|contents| {
                device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
            })
            .collect();
        let entries = (0..bound.len() as u32).map(|binding| {
            let ty = if binding == 0 {
                wgpu::BufferBindingType::Uniform
            } else {
                wgpu::BufferBindingType::Storage { read_only: false }
            };
            let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
            wgpu::BindGroupLayoutEntry { binding, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None }
        });
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &entries.collect::<Vec<_>>(),
        });
        let entries = bound
            .iter()
            .zip(0..)
            .map(|(buffer, binding)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() });
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &layout,
            entries: &entries.collect::<Vec<_>>(),
        });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&layout)],
            ..Default::default()
        });
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&layout),
            module: &module,
            entry_point: Some(entry),
            compilation_options: Default::default(),
            cache: None,
        });

        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(groups[0], groups[1], groups[2]);
        drop(pass);
        let read = |buffer: &wgpu::Buffer| {
            let (size, usage, (sender, mapped)) =
                (buffer.size(), Usages::MAP_READ | Usages::COPY_DST, std::sync::mpsc::channel());
            let copy = device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage,
                mapped_at_creation: false,
            });
            encoder.copy_buffer_to_buffer(buffer, 0, &copy, 0, size);
            encoder.map_buffer_on_submit(&copy, wgpu::MapMode::Read, .., move |result| {
                sender.send(result).unwrap()
            });
            (copy, mapped)
        };
        let copies: Vec<_> = bound[1..].iter().map(read).collect();
        queue.submit([encoder.finish()]);
        device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        let contents = copies.iter().map(|(copy, mapped)| {
            mapped.recv().unwrap().map(|()| copy.get_mapped_range(..).unwrap().to_vec()).unwrap()
        });
        contents.collect()
    }
}
