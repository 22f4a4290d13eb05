//! Starting a kernel: the checks and transfers that every device needs.

use std::ops::Range;
use std::ptr::NonNull;
use std::time::{Duration, Instant};

use slang_abi::{BufferUse, KernelInfo};

use crate::backend::{Binding, Launch, Storage};
use crate::buffer::Use;
use crate::log::Ledger;
use crate::{Device, Error, ErrorKind, Kernel, RawBuffer, Shape, profile};

impl Kernel {
    /// Starts the kernel over a grid of threads. It may return before the work is done.
    ///
    /// `data` and `buffers` are as [`Kernel::info`] describes, but for its log. `None` is an unset resource, and an error.
    pub fn launch(
        &self,
        device: &Device,
        grid: [u32; 3],
        data: &[u8],
        buffers: &[Option<&RawBuffer>],
    ) -> Result<(), Error> {
        self.launch_on(device, grid, data, buffers.iter().map(|buffer| buffer.map(Resource::Buffer)), None)
    }

    /// The same on memory that the application owns. On `cuda` the launch is queued on `stream`, a `CUstream`,
    /// which no wait of ours looks at; elsewhere it has ended on return.
    ///
    /// # Safety
    /// The memory must be the host's, or for `cuda` that GPU's. It must stay valid until the launch has
    /// ended, and be writable where the kernel writes. Its alignment must be that of its elements; for `cuda`
    /// see [`slang_abi::cuda::alignment`]. The stream must be one of the GPU's primary context.
    pub unsafe fn launch_borrowed(
        &self,
        device: &Device,
        grid: [u32; 3],
        data: &[u8],
        memory: &[Range<usize>],
        stream: usize,
    ) -> Result<(), Error> {
        let resources = memory.iter().map(|addresses| Some(Resource::Borrowed(addresses)));
        let launch = || self.launch_on(device, grid, data, resources, Some(stream));
        match device.name() {
            #[cfg(feature = "cuda")]
            "cuda" => crate::cuda::keeping_context(launch),
            name if device.0.backend.memory().is_some() => {
                Err(Error::new(ErrorKind::Device, format!("`{name}` cannot use borrowed memory")))
            }
            _ => launch(),
        }
    }

    fn launch_on<'a>(
        &self,
        device: &Device,
        grid: [u32; 3],
        data: &[u8],
        buffers: impl Iterator<Item = Option<Resource<'a>>>,
        stream: Option<usize>,
    ) -> Result<(), Error> {
        let ((_, info), buffers) = (self.blob(device)?, buffers.collect::<Vec<_>>());
        let own = || buffers.iter().flatten().filter_map(Resource::buffer);
        // A fault follows the data: it surfaces at whatever is computed from a buffer that its kernel wrote.
        let mut ledgers: Vec<_> = own().flat_map(RawBuffer::ledgers).collect();
        if info.log.is_none() {
            self.launch_with(device, info, grid, data, &buffers, stream)?;
        } else {
            let ledger = Ledger::own();
            ledger.record(self, info, device, |log| {
                let with_log = [&buffers[..], &[Some(Resource::Buffer(log))]].concat();
                self.launch_with(device, info, grid, data, &with_log, stream)
            })?;
            // The application will look at borrowed memory without us.
            if stream.is_some() {
                ledger.settle()?;
            }
            ledgers.push(ledger);
        }
        for ledger in ledgers.iter().filter(|ledger| !ledger.is_settled()) {
            let written = buffers.iter().zip(&info.buffers).filter(|(_, used)| used.written);
            written
                .filter_map(|(resource, _)| resource.as_ref()?.buffer())
                .for_each(|buffer| buffer.await_ledger(ledger));
        }
        Ok(())
    }

    fn launch_with(
        &self,
        device: &Device,
        info: &KernelInfo,
        grid: [u32; 3],
        data: &[u8],
        buffers: &[Option<Resource<'_>>],
        stream: Option<usize>,
    ) -> Result<(), Error> {
        let kernel = self.loaded_on(device)?;
        let buffers = check(info, grid, data, buffers).map_err(|why| {
            Error::new(ErrorKind::Launch, format!("cannot launch `{}`: {why}", self.name()))
        })?;
        if grid.contains(&0) {
            profile::record(self, device, Duration::ZERO);
            return Ok(());
        }

        let launched =
            self.start(device, Launch { kernel, info, grid, data, buffers: &[], stream }, &buffers);
        buffers.iter().filter_map(Resource::buffer).map(RawBuffer::settle).fold(launched, Result::and)
    }

    /// `launch` has no bindings yet.
    fn start(&self, device: &Device, launch: Launch<'_>, buffers: &[Resource<'_>]) -> Result<(), Error> {
        let prepare = |(resource, used): (&Resource<'_>, &BufferUse)| {
            Some(resource.buffer()?.prepare_launch(device, if used.written { Use::Write } else { Use::Read }))
        };
        let memories =
            buffers.iter().zip(&launch.info.buffers).filter_map(prepare).collect::<Result<Vec<_>, _>>()?;
        let (mut memories, has_memory) = (memories.iter(), device.0.backend.memory().is_some());
        let bind = |(index, resource): (usize, &'_ Resource<'_>)| {
            let (storage, size) = match *resource {
                Resource::Buffer(buffer) => {
                    let memory = memories.next().and_then(Option::as_deref);
                    (memory.map_or(Storage::Host(buffer.host_memory()), Storage::Device), buffer.size())
                }
                Resource::Borrowed(addresses) if has_memory => {
                    (Storage::Address(addresses.start as u64), addresses.len())
                }
                Resource::Borrowed(addresses) => {
                    let start = NonNull::new(std::ptr::with_exposed_provenance_mut(addresses.start));
                    (Storage::Host(start.unwrap_or(NonNull::dangling())), addresses.len())
                }
            };
            let first_name = buffers.iter().position(|other| other.is(resource)).unwrap_or(index);
            Binding {
                texture: buffers[index].buffer().and_then(RawBuffer::texture),
                storage,
                size,
                first_name,
            }
        };
        let bindings: Vec<_> = buffers.iter().enumerate().map(bind).collect();
        for (resource, _) in buffers.iter().zip(&launch.info.buffers).filter(|(_, used)| used.written) {
            resource.buffer().inspect(|buffer| buffer.note_kernel_write(device));
        }

        let launch = Launch { buffers: &bindings, ..launch };
        let backend = &device.0.backend;
        if profile::is_recording() {
            backend.prepare(&launch)?;
            backend.wait()?;
            let started = Instant::now();
            let ended = backend.launch(&launch).and_then(|()| backend.wait());
            profile::record(self, device, started.elapsed());
            ended
        } else if has_memory {
            backend.launch(&launch).map(|()| device.note_launch())
        } else {
            // This launch holds the thread, so the other devices get their work first.
            Device::busy().try_for_each(|other| other.0.backend.flush())?;
            backend.launch(&launch)
        }
    }
}

#[derive(Clone, Copy)]
enum Resource<'a> {
    Buffer(&'a RawBuffer),
    /// The addresses of memory that the application owns.
    Borrowed(&'a Range<usize>),
}

impl<'a> Resource<'a> {
    fn buffer(&self) -> Option<&'a RawBuffer> {
        if let Self::Buffer(buffer) = *self { Some(buffer) } else { None }
    }

    fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Buffer(own), Self::Buffer(other)) => own.is(other),
            (Self::Borrowed(own), Self::Borrowed(other)) => own == other,
            _ => false,
        }
    }
}

/// Gives the buffers if the launch is one that a back end may be handed, or else says why not.
fn check<'a>(
    info: &KernelInfo,
    grid: [u32; 3],
    data: &[u8],
    buffers: &[Option<Resource<'a>>],
) -> Result<Vec<Resource<'a>>, String> {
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

fn check_buffer<'a>(buffer: Option<Resource<'a>>, used: &BufferUse) -> Result<Resource<'a>, String> {
    let kind = if used.texture.is_some() { "texture" } else { "buffer" };
    let buffer = buffer.ok_or_else(|| format!("the {kind} `{}` is not set", used.name))?;
    let shapes = [
        used.texture.map(|texture| texture.shape),
        buffer.buffer().and_then(RawBuffer::texture).map(|texture| texture.shape),
    ];
    if shapes[0] != shapes[1] {
        let [wanted, given] = shapes.map(|shape| shape.map_or("a buffer", Shape::description));
        return Err(format!("`{}` is {wanted}, but got {given}", used.name));
    }
    Ok(buffer)
}
