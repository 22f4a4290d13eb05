//! Collects launches, and submits many as one compute pass.

use std::collections::HashSet;

use slang_abi::wgpu::{BLOCK_BINDING, BlockLayout, buffer_binding};
use wgpu::BufferUsages as Usages;

use super::bind_groups::Bound;
use super::buffer_of;
use super::gpu::Gpu;
use super::kernel::Pipeline;
use super::sampling::{self, Samplers};
use crate::backend::{Launch, Storage};
use crate::{Error, ErrorKind};

/// The launch blocks of one submission. At the usual alignment of 256 that is 1024 dispatches.
const BLOCKS_SIZE: u64 = 256 << 10;

/// How many submissions the host may run ahead. It bounds the memory that a loop without a wait takes.
const MAX_IN_FLIGHT: u32 = 16;

struct Dispatch {
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    block_offset: Option<u32>,
    groups: [u32; 3],
}

pub(super) struct Batch {
    dispatches: Vec<Dispatch>,
    /// Goes to `block_buffer` with the submission. The queue orders that after the one before.
    blocks: Vec<u8>,
    block_buffer: wgpu::Buffer,
    /// What `block_buffer` starts with. The steps of a solver or a frame often pass the same again.
    uploaded_blocks: Vec<u8>,
    /// The buffers that `dispatches` bind.
    bound: HashSet<wgpu::Buffer>,
    pub samplers: Samplers,
    /// The bytes that uploads have staged since the last submission.
    pub staged: usize,
    /// The submissions since the last wait.
    in_flight: u32,
    /// Whether a launch has been submitted since the last wait.
    is_busy: bool,
}

fn block_buffer(gpu: &Gpu, size: u64) -> Result<wgpu::Buffer, Error> {
    gpu.buffer(size, Usages::UNIFORM | Usages::STORAGE | Usages::COPY_DST)
}

impl Batch {
    pub fn new(gpu: &Gpu) -> Result<Self, Error> {
        Ok(Self {
            dispatches: Vec::new(),
            blocks: Vec::new(),
            block_buffer: block_buffer(gpu, BLOCKS_SIZE)?,
            uploaded_blocks: Vec::new(),
            bound: HashSet::new(),
            samplers: Samplers::new(),
            staged: 0,
            in_flight: 0,
            is_busy: false,
        })
    }

    /// Whether a launch that is not yet submitted binds `buffer`.
    pub fn binds(&self, buffer: &wgpu::Buffer) -> bool {
        self.bound.contains(buffer)
    }

    pub fn launch(&mut self, gpu: &Gpu, pipeline: &Pipeline, launch: &Launch<'_>) -> Result<(), Error> {
        let (layout, size) = (BlockLayout::new(launch.info), launch.info.group_size);
        if u64::from(layout.size) > self.block_buffer.size() {
            self.flush(gpu)?;
            self.block_buffer = block_buffer(gpu, layout.size.into())?;
            self.uploaded_blocks.clear();
            gpu.bind_groups.clear();
        }
        let lengths = (launch.buffers.iter().zip(&launch.info.buffers))
            .map(|(binding, buffer)| binding.size.checked_div(buffer.stride as usize).unwrap_or(0) as u32);
        let lengths: Vec<_> = lengths.collect();
        let buffers =
            pipeline.buffers.iter().map(|&index| bound_buffer(gpu, pipeline, launch, index, lengths[index]));
        let bound = Bound {
            pipeline: pipeline.compiled.clone(),
            buffers: buffers.collect::<Result<_, _>>()?,
            handles: sampling::prepare(gpu, self, launch, &pipeline.buffers)?,
        };
        let bindings =
            gpu.bind_groups.get_or_make(&bound, || self.bind_group(gpu, pipeline, &bound, layout.size))?;
        let count = [0, 1, 2].map(|axis| launch.grid[axis].div_ceil(size[axis]));
        let most = gpu.limits.max_compute_workgroups_per_dimension;
        let starts = |axis: usize| (0..count[axis]).step_by(most as usize);
        for first in starts(2).flat_map(|z| starts(1).flat_map(move |y| starts(0).map(move |x| [x, y, z]))) {
            let offset = self.reserve_block(gpu, layout.size)?;
            let mut write = |at: u32, bytes: &[u8]| {
                self.blocks[offset + at as usize..][..bytes.len()].copy_from_slice(bytes)
            };
            let remaining = [0, 1, 2].map(|axis| launch.grid[axis] - first[axis] * size[axis]);
            write(0, launch.data);
            write(layout.first_group, bytemuck::bytes_of(&first));
            write(layout.remaining, bytemuck::bytes_of(&remaining));
            write(layout.group_count, bytemuck::bytes_of(&count));
            write(layout.lengths, bytemuck::cast_slice(&lengths));
            let dispatch = Dispatch {
                bindings: bindings.clone(),
                pipeline: pipeline.compiled.clone(),
                block_offset: pipeline.has_block.then_some(offset as u32),
                groups: [0, 1, 2].map(|axis| (count[axis] - first[axis]).min(most)),
            };
            self.dispatches.push(dispatch);
            self.bound.extend(bound.buffers.iter().cloned());
        }
        // An idle GPU starts at once. Launches that follow can wait for each other.
        if std::mem::replace(&mut self.is_busy, true) { Ok(()) } else { self.flush(gpu) }
    }

    /// Adds a block of zeros and gives its offset.
    fn reserve_block(&mut self, gpu: &Gpu, size: u32) -> Result<usize, Error> {
        let align = gpu
            .limits
            .min_uniform_buffer_offset_alignment
            .max(gpu.limits.min_storage_buffer_offset_alignment);
        let mut offset = self.blocks.len().next_multiple_of(align as usize);
        if offset as u64 + u64::from(size) > self.block_buffer.size() {
            self.submit(gpu, |_| {})?;
            offset = 0;
        }
        self.blocks.resize(offset + size as usize, 0);
        Ok(offset)
    }

    fn bind_group(
        &self,
        gpu: &Gpu,
        pipeline: &Pipeline,
        bound: &Bound,
        block_size: u32,
    ) -> Result<wgpu::BindGroup, Error> {
        let block = wgpu::BufferBinding {
            buffer: &self.block_buffer,
            offset: 0,
            size: wgpu::BufferSize::new(block_size.into()),
        };
        let block =
            wgpu::BindGroupEntry { binding: BLOCK_BINDING, resource: wgpu::BindingResource::Buffer(block) };
        let buffers =
            pipeline.buffers.iter().zip(&bound.buffers).map(|(&index, buffer)| wgpu::BindGroupEntry {
                binding: buffer_binding(index as u32),
                resource: buffer.as_entire_binding(),
            });
        let handles = bound
            .handles
            .iter()
            .map(|(binding, handle)| wgpu::BindGroupEntry { binding: *binding, resource: handle.resource() });
        let entries: Vec<_> =
            pipeline.has_block.then_some(block).into_iter().chain(buffers).chain(handles).collect();
        let descriptor = wgpu::BindGroupDescriptor {
            label: Some(&pipeline.name),
            layout: &pipeline.layout,
            entries: &entries,
        };
        gpu.guarded(ErrorKind::Launch, "bind a launch's buffers", || {
            gpu.device.create_bind_group(&descriptor)
        })
    }

    /// Submits what is waiting, if anything is.
    pub fn flush(&mut self, gpu: &Gpu) -> Result<(), Error> {
        if self.dispatches.is_empty() && self.staged == 0 { Ok(()) } else { self.submit(gpu, |_| {}) }
    }

    /// Flushes, for a caller that is about to wait.
    pub fn drain(&mut self, gpu: &Gpu) -> Result<(), Error> {
        self.flush(gpu)?;
        (self.in_flight, self.is_busy) = (0, false);
        Ok(())
    }

    /// Submits the staged uploads, then the launches, then what `after` records.
    pub fn submit(&mut self, gpu: &Gpu, after: impl FnOnce(&mut wgpu::CommandEncoder)) -> Result<(), Error> {
        let submitted = gpu.guarded(ErrorKind::Launch, "submit work to the GPU", || {
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            if !self.dispatches.is_empty() {
                if self.blocks != self.uploaded_blocks {
                    gpu.queue.write_buffer(&self.block_buffer, 0, &self.blocks);
                    std::mem::swap(&mut self.blocks, &mut self.uploaded_blocks);
                }
                let mut pass = encoder.begin_compute_pass(&Default::default());
                for Dispatch { pipeline, bindings, block_offset, groups: [x, y, z] } in &self.dispatches {
                    pass.set_pipeline(pipeline);
                    pass.set_bind_group(0, bindings, block_offset.as_slice());
                    pass.dispatch_workgroups(*x, *y, *z);
                }
            }
            after(&mut encoder);
            gpu.queue.submit([encoder.finish()]);
        });
        self.dispatches.clear();
        self.blocks.clear();
        self.bound.clear();
        if submitted.is_err() {
            self.uploaded_blocks.clear();
        }
        self.staged = 0;
        self.in_flight = (self.in_flight + 1) % MAX_IN_FLIGHT;
        submitted.and_then(|()| if self.in_flight == 0 { gpu.wait() } else { Ok(()) })
    }
}

fn bound_buffer(
    gpu: &Gpu,
    pipeline: &Pipeline,
    launch: &Launch<'_>,
    index: usize,
    length: u32,
) -> Result<wgpu::Buffer, Error> {
    let declared = &launch.info.buffers[index];
    let buffer = match launch.buffers[index].storage {
        Storage::Device(memory) if length > 0 => buffer_of(memory).clone(),
        // wgpu binds at least one element, and the kernel may read the first and ignore it.
        _ => gpu.buffer(u64::from(declared.stride.max(1)).next_multiple_of(4), Usages::STORAGE)?,
    };
    let (size, limit) = (buffer.size(), gpu.limits.max_storage_buffer_binding_size);
    if size > limit {
        let message = format!(
            "`{}` of `{}` has {size} bytes, past this adapter's limit of {limit} (`max_storage_buffer_binding_size`)",
            declared.name, pipeline.name
        );
        return Err(Error::new(ErrorKind::Allocation, message));
    }
    Ok(buffer)
}
