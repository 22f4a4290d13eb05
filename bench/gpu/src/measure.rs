//! Runs one compiled form of a kernel, checks its output, and times it with events.

use std::ffi::c_void;

use cust::event::{Event, EventFlags};
use cust::memory::{AsyncCopyDestination, DeviceBuffer, LockedBuffer};
use cust::module::Module;
use cust::stream::{Stream, StreamFlags};
use slang_abi::cuda::Grid;

use crate::Outcome;
use crate::manifest::{Launch, Manifest, Param};

/// Who made the code, which decides how its parameters are passed.
#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    Ours,
    Slangc,
    Port,
}

pub struct Case<'a> {
    pub manifest: &'a Manifest,
    pub launch: &'a Launch,
    pub group: [u32; 3],
    pub runs: u32,
}

impl Case<'_> {
    pub fn verify(&self, checksum: f64) -> Outcome<()> {
        let expected = self.launch.checksum;
        let is_near = (checksum - expected).abs() <= self.manifest.tolerance * expected.abs();
        if is_near { Ok(()) } else { Err(format!("the checksum is {checksum}, not {expected}").into()) }
    }

    /// The least microseconds that a launch of `image` took. A wrong output is an error.
    pub fn measure(&self, author: Author, image: &[u8]) -> Outcome<f64> {
        let (stream, module) = (Stream::new(StreamFlags::DEFAULT, None)?, Module::from_cubin(image, &[])?);
        let function = module.get_function(&self.manifest.entry)?;
        let (mut parameters, mut data, mut buffers) = (Vec::<Vec<u32>>::new(), Vec::new(), Vec::new());
        for (position, param) in self.launch.params.iter().enumerate() {
            match param {
                Param::Scalar { scalar, value } if author == Author::Ours => {
                    data.push(scalar.bits_of(*value))
                }
                Param::Scalar { scalar, value } => parameters.push(vec![scalar.bits_of(*value)]),
                Param::Buffer(buffer) => {
                    let words = LockedBuffer::from_slice(&buffer.words(position))?;
                    // SAFETY: The copy fills the memory, and ends before `words` is touched or dropped.
                    let mut memory = unsafe { DeviceBuffer::uninitialized(words.len()) }?;
                    // SAFETY: As above.
                    unsafe { memory.async_copy_from(&words, &stream) }?;
                    stream.synchronize()?;
                    let [low, high]: [u32; 2] = bytemuck::cast(memory.as_device_ptr().as_raw());
                    parameters.extend(match author {
                        Author::Ours => vec![vec![low, high], vec![buffer.length]],
                        Author::Slangc => vec![vec![low, high, buffer.length, 0]],
                        Author::Port => vec![vec![low, high]],
                    });
                    buffers.push((buffer, memory, words));
                }
            }
        }
        let groups = [0, 1, 2].map(|axis| self.launch.grid[axis].div_ceil(self.group[axis]));
        if author == Author::Ours {
            data.resize(data.len().max(1).next_multiple_of(4), 0);
            parameters.insert(0, data);
        }
        let grid = Grid { threads: self.launch.grid, group_count: groups, first_group: [0; 3] };
        let last = (author == Author::Ours).then_some(std::ptr::from_ref(&grid).cast());
        let pointers = parameters.iter().map(|words| words.as_ptr()).chain(last);
        let pointers: Vec<*mut c_void> = pointers.map(|pointer| pointer.cast_mut().cast()).collect();
        // SAFETY: The parameters are as this author's kernel takes them, and the buffers outlive the launches.
        let launch = || unsafe {
            stream.launch(&function, <(_, _, _)>::from(groups), <(_, _, _)>::from(self.group), 0, &pointers)
        };

        launch()?;
        let output = buffers.iter_mut().find(|(buffer, ..)| buffer.name == self.manifest.output);
        let (buffer, memory, words) = output.ok_or("the manifest's output is not a buffer")?;
        // SAFETY: The words are read only after the stream has ended.
        unsafe { memory.async_copy_to(words, &stream) }?;
        stream.synchronize()?;
        self.verify(buffer.checksum(words))?;

        let (start, end) = (Event::new(EventFlags::DEFAULT)?, Event::new(EventFlags::DEFAULT)?);
        let mut least = f64::INFINITY;
        for _ in 0..self.runs {
            // The GPU is still busy with this one when the next is queued, so the host's time is not counted.
            launch()?;
            start.record(&stream)?;
            launch()?;
            end.record(&stream)?;
            end.synchronize()?;
            least = least.min(f64::from(end.elapsed_time_f32(&start)?) * 1000.0);
        }
        Ok(least)
    }
}
