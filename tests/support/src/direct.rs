//! Runs SPIR-V or WGSL with plain wgpu, as an application would.

use std::sync::LazyLock;

use wgpu::util::DeviceExt;
use wgpu::{BufferUsages as Usages, Features};

use crate::skip;

pub enum Shader {
    Spirv(Vec<u32>),
    Wgsl(Box<naga::Module>),
}

pub struct Gpu(pub wgpu::Device, pub wgpu::Queue);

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
        let required_features = types | operations | Features::PASSTHROUGH_SHADERS | Features::IMMEDIATES;
        let required_limits = wgpu::Limits { max_immediate_size: 128, ..Default::default() };
        let options = wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
        let device = pollster::block_on(adapter.map_err(|error| error.to_string())?.request_device(&options));
        device.map(|(device, queue)| Gpu(device, queue)).map_err(|error| error.to_string())
    });
    GPU.as_ref().inspect_err(|reason| skip(reason)).ok()
}

impl Gpu {
    pub fn module(&self, shader: Shader, entries: &[&str]) -> wgpu::ShaderModule {
        match shader {
            Shader::Spirv(words) => {
                let entries = entries.iter().map(|&name| wgpu::PassthroughShaderEntryPoint {
                    name: name.into(),
                    workgroup_size: (0, 0, 0),
                });
                let source = wgpu::ShaderModuleDescriptorPassthrough {
                    spirv: Some(words.into()),
                    entry_points: entries.collect(),
                    ..Default::default()
                };
                // SAFETY: the module is valid, and the test programs stay inside the buffers that are bound.
                unsafe { self.0.create_shader_module_passthrough(source) }
            }
            Shader::Wgsl(module) => {
                let source = wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(*module));
                self.0.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
            }
        }
    }

    pub fn buffer(&self, contents: &[u8], usage: Usages) -> wgpu::Buffer {
        self.0.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
    }

    /// A group with each of `bound` at the binding of its position.
    pub fn bind<'r>(
        &self,
        bound: impl IntoIterator<Item = (wgpu::BindingType, wgpu::BindingResource<'r>)>,
        visibility: wgpu::ShaderStages,
    ) -> (wgpu::BindGroupLayout, wgpu::BindGroup) {
        let entries = bound.into_iter().zip(0..).map(|((ty, resource), binding)| {
            (
                wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None },
                wgpu::BindGroupEntry { binding, resource },
            )
        });
        let (types, entries): (Vec<_>, Vec<_>) = entries.unzip();
        let layout = self
            .0
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &types });
        let group = self.0.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &layout,
            entries: &entries,
        });
        (layout, group)
    }

    /// Submits the commands, and gives what `buffers` then hold.
    pub fn finish(&self, mut encoder: wgpu::CommandEncoder, buffers: &[wgpu::Buffer]) -> Vec<Vec<u8>> {
        let read = |buffer: &wgpu::Buffer| {
            let copy = self.buffer(&vec![0; buffer.size() as usize], Usages::MAP_READ | Usages::COPY_DST);
            let (sender, mapped) = std::sync::mpsc::channel();
            encoder.copy_buffer_to_buffer(buffer, 0, &copy, 0, buffer.size());
            encoder.map_buffer_on_submit(&copy, wgpu::MapMode::Read, .., move |result| {
                sender.send(result).unwrap()
            });
            (copy, mapped)
        };
        let copies: Vec<_> = buffers.iter().map(read).collect();
        self.1.submit([encoder.finish()]);
        self.0.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        let contents = copies.iter().map(|(copy, mapped)| {
            mapped.recv().unwrap().map(|()| copy.get_mapped_range(..).unwrap().to_vec()).unwrap()
        });
        contents.collect()
    }

    /// Binds `block` as a uniform buffer at 0 and `buffers` after it, and gives what those then hold.
    pub fn run(
        &self,
        mut shader: Shader,
        entry: &str,
        groups: [u32; 3],
        block: &[u8],
        buffers: &[Vec<u8>],
    ) -> Vec<Vec<u8>> {
        if let Shader::Wgsl(module) = &mut shader {
            // One layout then suits every program.
            for (_, global) in module.global_variables.iter_mut() {
                if let naga::AddressSpace::Storage { access } = &mut global.space {
                    *access |= naga::StorageAccess::STORE;
                }
            }
        }
        let (device, module) = (&self.0, self.module(shader, &[entry]));
        let contents = [block].into_iter().chain(buffers.iter().map(Vec::as_slice));
        let bound: Vec<_> = contents
            .map(|contents| self.buffer(contents, Usages::UNIFORM | Usages::STORAGE | Usages::COPY_SRC))
            .collect();
        let entries = bound.iter().zip(0..).map(|(buffer, binding)| {
            let ty = if binding == 0 {
                wgpu::BufferBindingType::Uniform
            } else {
                wgpu::BufferBindingType::Storage { read_only: false }
            };
            (
                wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
                buffer.as_entire_binding(),
            )
        });
        let (layout, group) = self.bind(entries, wgpu::ShaderStages::COMPUTE);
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
        self.finish(encoder, &bound[1..])
    }
}
