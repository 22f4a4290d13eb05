//! Transfers through pinned memory, which the GPU reaches while the host goes on.
//!
//! There are two chunks, so that the host fills or empties one while the GPU works on the other.

use cust::error::CudaResult;
use cust::event::{Event, EventFlags};
use cust::memory::{AsyncCopyDestination, DeviceSlice, LockedBuffer};
use cust::stream::Stream;

const CHUNK_BYTES: usize = 2 << 20;

struct Chunk {
    bytes: LockedBuffer<u8>,
    /// Follows the last copy that uses `bytes`.
    copied: Event,
}

pub(super) struct Staging {
    chunks: [Chunk; 2],
    next: usize,
}

impl Staging {
    pub fn new() -> CudaResult<Self> {
        let chunk = || -> CudaResult<_> {
            Ok(Chunk {
                bytes: LockedBuffer::new(&0, CHUNK_BYTES)?,
                copied: Event::new(EventFlags::DISABLE_TIMING)?,
            })
        };
        Ok(Self { chunks: [chunk()?, chunk()?], next: 0 })
    }

    /// Queues a write of `bytes` at `offset`.
    pub fn upload(
        &mut self,
        stream: &Stream,
        memory: &DeviceSlice<u8>,
        offset: usize,
        bytes: &[u8],
    ) -> CudaResult<()> {
        for (part, start) in bytes.chunks(CHUNK_BYTES).zip((offset..).step_by(CHUNK_BYTES)) {
            self.next ^= 1;
            let Chunk { bytes, copied } = &mut self.chunks[self.next];
            copied.synchronize()?;
            let staged = &mut bytes[..part.len()];
            staged.copy_from_slice(part);
            // SAFETY: The chunk is not touched again before its event, and the memory outlives the stream's work.
            unsafe { memory.index(start..start + part.len()).async_copy_from(staged, stream) }?;
            copied.record(stream)?;
        }
        Ok(())
    }

    /// Waits for the stream's work, and fills `into` from `offset` on.
    pub fn download(
        &mut self,
        stream: &Stream,
        memory: &DeviceSlice<u8>,
        offset: usize,
        into: &mut [u8],
    ) -> CudaResult<()> {
        let mut arriving = None;
        for (part, start) in into.chunks_mut(CHUNK_BYTES).zip((offset..).step_by(CHUNK_BYTES)) {
            self.next ^= 1;
            let Chunk { bytes, copied } = &mut self.chunks[self.next];
            // SAFETY: The stream orders this after the chunk's last copy, and the host reads it only after its event.
            unsafe {
                memory.index(start..start + part.len()).async_copy_to(&mut bytes[..part.len()], stream)
            }?;
            copied.record(stream)?;
            self.receive(arriving.replace((self.next, part)))?;
        }
        self.receive(arriving)
    }

    fn receive(&self, arriving: Option<(usize, &mut [u8])>) -> CudaResult<()> {
        let Some((chunk, part)) = arriving else { return Ok(()) };
        self.chunks[chunk].copied.synchronize()?;
        part.copy_from_slice(&self.chunks[chunk].bytes[..part.len()]);
        Ok(())
    }
}
