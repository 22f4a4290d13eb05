//! `smallLaunches` as an application would write it on wgpu alone.

use std::borrow::Cow;
use std::ops::Range;

use slang_runtime::Device;
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BufferBindingType, BufferUsages};

use crate::Result;

/// `step.wgsl` as naga IR, which spares wgpu the feature `wgsl`.
const SHADER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/step.naga"));

/// The bytes from one launch's argument to the next. Every adapter can bind at this alignment.
const STRIDE: u32 = 256;

pub struct PlainWgpu {
    device: &'static wgpu::Device,
    queue: &'static wgpu::Queue,
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    pub values: wgpu::Buffer,
    groups: u32,
    launches: u32,
}

impl PlainWgpu {
    /// All arguments are uploaded here, so the timed calls only record and submit.
    pub fn new(device: &Device, start: &[u32], launches: u32) -> Result<Self> {
        let (device, queue) = device.as_wgpu().ok_or("the device is not one of wgpu's")?;
        let buffer = |words: &[u32], usage| {
            device.create_buffer_init(&BufferInitDescriptor {
                label: None,
                contents: bytemuck::cast_slice(words),
                usage,
            })
        };
        let steps: Vec<_> = (0..launches).flat_map(|step| [step; STRIDE as usize / 4]).collect();
        let steps = buffer(&steps, BufferUsages::UNIFORM);
        let values = buffer(start, BufferUsages::STORAGE | BufferUsages::COPY_SRC);

        let entry = |binding, ty| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty,
                has_dynamic_offset: binding == 0,
                min_binding_size: wgpu::BufferSize::new(4),
            },
            count: None,
        };
        let entries = &[
            entry(0, BufferBindingType::Uniform),
            entry(1, BufferBindingType::Storage { read_only: false }),
        ];
        let layout =
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
        let step = wgpu::BufferBinding { buffer: &steps, offset: 0, size: wgpu::BufferSize::new(4) };
        let entries = &[
            wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::Buffer(step) },
            wgpu::BindGroupEntry { binding: 1, resource: values.as_entire_binding() },
        ];
        let bindings =
            device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout: &layout, entries });

        let source = wgpu::ShaderSource::Naga(Cow::Owned(postcard::from_bytes(SHADER)?));
        let groups = wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: 0,
        };
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&device.create_pipeline_layout(&groups)),
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        Ok(Self {
            device,
            queue,
            pipeline,
            bindings,
            values,
            groups: start.len().div_ceil(64) as u32,
            launches,
        })
    }

    pub fn submit_each(&self) -> Result<()> {
        (0..self.launches).for_each(|step| self.submit(step..step + 1));
        self.wait()
    }

    pub fn submit_one_pass(&self) -> Result<()> {
        self.submit(0..self.launches);
        self.wait()
    }

    fn submit(&self, steps: Range<u32>) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        for step in steps {
            pass.set_bind_group(0, &self.bindings, &[step * STRIDE]);
            pass.dispatch_workgroups(self.groups, 1, 1);
        }
        drop(pass);
        self.queue.submit([encoder.finish()]);
    }

    fn wait(&self) -> Result<()> {
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(())
    }
}
