//! Times a kernel as a program runs it: through the runtime, on any device.

use std::path::Path;
use std::time::Instant;

use slang_runtime::{Device, Program, RawBuffer};

use crate::Outcome;
use crate::manifest::Param;
use crate::measure::Case;

/// So many launches share one wait that the wait counts for little.
const LAUNCHES: u32 = 100;

impl Case<'_> {
    /// The microseconds for each launch of a series. A wrong output is an error.
    pub fn measure_program(&self, folder: &Path, device: &Device) -> Outcome<f64> {
        let program = Program::load(folder)?;
        let (kernel, mut data, mut buffers) = (program.kernel(&self.manifest.entry)?, Vec::new(), Vec::new());
        for (position, param) in self.launch.params.iter().enumerate() {
            match param {
                Param::Scalar { scalar, value } => data.extend(scalar.bits_of(*value).to_le_bytes()),
                Param::Buffer(buffer) => {
                    let words = buffer.words(position);
                    let memory = RawBuffer::new(device, 4, words.len())?;
                    memory.write(0, bytemuck::cast_slice(&words))?;
                    buffers.push((buffer, memory, words));
                }
            }
        }
        data.resize(kernel.info(device)?.data_size as usize, 0);
        let memories: Vec<_> = buffers.iter().map(|(_, memory, _)| memory.clone()).collect();
        let bound: Vec<_> = memories.iter().map(Some).collect();
        let launch = || kernel.launch(device, self.launch.grid, &data, &bound);

        launch()?;
        let output = buffers.iter_mut().find(|(buffer, ..)| buffer.name == self.manifest.output);
        let (buffer, memory, words) = output.ok_or("the manifest's output is not a buffer")?;
        memory.read(0, bytemuck::cast_slice_mut(words))?;
        self.verify(buffer.checksum(words))?;

        let mut least = f64::INFINITY;
        for _ in 0..self.runs.div_ceil(3) {
            let started = Instant::now();
            (0..LAUNCHES).try_for_each(|_| launch())?;
            device.wait()?;
            least = least.min(started.elapsed().as_secs_f64() * 1e6 / f64::from(LAUNCHES));
        }
        Ok(least)
    }
}
