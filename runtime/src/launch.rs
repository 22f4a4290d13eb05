//! Starting a kernel: the checks and transfers that every device needs.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use slang_abi::{BufferUse, KernelInfo};

use crate::backend::{Binding, Launch, LoadedKernel, Storage};
use crate::{Device, Error, ErrorKind, Kernel, RawBuffer, Shape, profile};

impl Kernel {
    /// Starts the kernel over a grid of threads. It may return before the work is done.
    ///
    /// `data` and `buffers` are as [`Kernel::info`] describes. `None` is an unset resource, and an error.
    pub fn launch(
        &self,
        device: &Device,
        grid: [u32; 3],
        data: &[u8],
        buffers: &[Option<&RawBuffer>],
    ) -> Result<(), Error> {
        let info = self.info(device)?;
        if info.faults.is_empty() {
            return self.launch_with(device, info, grid, data, buffers);
        }
        let (report, mut number) = (RawBuffer::new(device, 4, 1)?, [0; 4]);
        self.launch_with(device, info, grid, data, &[buffers, &[Some(&report)]].concat())?;
        report.read(0, &mut number)?;
        let fault = (u32::from_ne_bytes(number) as usize)
            .checked_sub(1)
            .and_then(|position| info.faults.get(position));
        fault.map_or(Ok(()), |fault| Err(Error::new(ErrorKind::Range, &fault.message).at(&fault.location)))
    }

    fn launch_with(
        &self,
        device: &Device,
        info: &KernelInfo,
        grid: [u32; 3],
        data: &[u8],
        buffers: &[Option<&RawBuffer>],
    ) -> Result<(), Error> {
        let kernel = self.loaded_on(device)?;
        let buffers = check(info, grid, data, buffers).map_err(|why| {
            Error::new(ErrorKind::Launch, format!("cannot launch `{}`: {why}", self.name()))
        })?;
        if grid.contains(&0) {
            profile::record(self, device, Duration::ZERO);
            return Ok(());
        }

        let launched = self.start(device, kernel, info, grid, data, &buffers);
        buffers.iter().map(|buffer| buffer.settle()).fold(launched, Result::and)
    }

    fn start(
        &self,
        device: &Device,
        kernel: &LoadedKernel,
        info: &KernelInfo,
        grid: [u32; 3],
        data: &[u8],
        buffers: &[&RawBuffer],
    ) -> Result<(), Error> {
        let memories =
            buffers.iter().map(|buffer| buffer.prepare_launch(device)).collect::<Result<Vec<_>, _>>()?;
        let bind = |index: usize| {
            let buffer = buffers[index];
            Binding {
                texture: buffer.texture(),
                storage: memories[index]
                    .as_deref()
                    .map_or(Storage::Host(buffer.host_memory()), Storage::Device),
                size: buffer.size(),
                first_name: buffers.iter().position(|other| other.is(buffer)).unwrap_or(index),
            }
        };
        let bindings: Vec<_> = (0..buffers.len()).map(bind).collect();
        for (buffer, _) in buffers.iter().zip(&info.buffers).filter(|(_, used)| used.written) {
            buffer.note_kernel_write(device);
        }

        let launch = Launch { kernel, info, grid, data, buffers: &bindings };
        let backend = &device.0.backend;
        if profile::is_recording() {
            backend.prepare(&launch)?;
            backend.wait()?;
            let started = Instant::now();
            backend.launch(&launch)?;
            backend.wait()?;
            profile::record(self, device, started.elapsed());
            Ok(())
        } else if backend.memory().is_some() {
            let queued = backend.launch(&launch);
            device.0.busy.store(true, Ordering::Relaxed);
            queued
        } else {
            // This launch holds the thread, so the other devices get their work first.
            Device::busy().try_for_each(|other| other.0.backend.flush())?;
            backend.launch(&launch)
        }
    }
}

/// Gives the buffers if the launch is one that a back end may be handed, or else says why not.
fn check<'a>(
    info: &KernelInfo,
    grid: [u32; 3],
    data: &[u8],
    buffers: &[Option<&'a RawBuffer>],
) -> Result<Vec<&'a RawBuffer>, String> {
    if (data.len(), buffers.len()) != (info.data_size as usize, info.buffers.len()) {
        return Err(format!(
            "it takes {} bytes of data and {} buffers, but got {} and {}",
            info.data_size,
            info.buffers.len(),
            data.len(),
            buffers.len()
        ));
    }
    let is_whole = grid.iter().zip(info.group_size).all(|(threads, group)| threads.is_multiple_of(group));
    if info.needs_whole_groups && !is_whole && !grid.contains(&0) {
        return Err(format!(
            "it reaches a barrier, so it needs a grid of whole groups, and {grid:?} is not a multiple of {:?}",
            info.group_size
        ));
    }
    if let Some(unset) = info.samplers.iter().find(|sampler| sampler.read(data).is_none()) {
        return Err(format!("the sampler `{}` is not set", unset.name));
    }
    buffers.iter().zip(&info.buffers).map(|(&buffer, used)| check_buffer(buffer, used)).collect()
}

fn check_buffer<'a>(buffer: Option<&'a RawBuffer>, used: &BufferUse) -> Result<&'a RawBuffer, String> {
    let kind = if used.texture.is_some() { "texture" } else { "buffer" };
    let buffer = buffer.ok_or_else(|| format!("the {kind} `{}` is not set", used.name))?;
    let shapes = [used.texture.map(|texture| texture.shape), buffer.texture().map(|texture| texture.shape)];
    if shapes[0] != shapes[1] {
        let [wanted, given] = shapes.map(|shape| shape.map_or("a buffer", Shape::description));
        return Err(format!("`{}` is {wanted}, but got {given}", used.name));
    }
    Ok(buffer)
}
