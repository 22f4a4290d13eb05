//! Copies between host memory and buffers.

use std::sync::mpsc;

use wgpu::BufferUsages as Usages;

use super::Wgpu;
use crate::{Error, ErrorKind, bulk, lock};

/// A larger copy goes in pieces, so that it does not need as much memory again for staging.
const PIECE: usize = 16 << 20;

pub(super) fn upload(device: &Wgpu, buffer: &wgpu::Buffer, offset: usize, bytes: &[u8]) -> Result<(), Error> {
    let (gpu, mut batch) = (&device.gpu, lock(&device.batch));
    for (piece, start) in bytes.chunks(PIECE).zip((offset as u64..).step_by(PIECE)) {
        // A staged write runs before all the launches of its submission.
        if batch.staged >= PIECE || batch.binds(buffer) {
            batch.flush(gpu)?;
        }
        gpu.guarded(ErrorKind::Allocation, "write to the GPU", || {
            gpu.queue.write_buffer(buffer, start, piece)
        })?;
        batch.staged += piece.len();
    }
    Ok(())
}

pub(super) fn download(
    device: &Wgpu,
    buffer: &wgpu::Buffer,
    offset: usize,
    into: &mut [u8],
) -> Result<(), Error> {
    let (gpu, mut kept) = (&device.gpu, lock(&device.readback));
    let needed = into.len().min(PIECE).next_power_of_two() as u64;
    // It is put back only after success, since a failure may leave it mapped.
    let readback = match kept.take().filter(|readback| readback.size() >= needed) {
        Some(readback) => readback,
        None => gpu.buffer(needed, Usages::MAP_READ | Usages::COPY_DST)?,
    };
    let failed = |why: &dyn std::fmt::Display| {
        Error::new(ErrorKind::Device, format!("cannot read from the GPU: {why}"))
    };
    for (piece, start) in into.chunks_mut(PIECE).zip((offset as u64..).step_by(PIECE)) {
        let (size, (sender, mapped)) = (piece.len() as u64, mpsc::channel());
        {
            let mut batch = lock(&device.batch);
            batch.submit(gpu, |encoder| {
                encoder.copy_buffer_to_buffer(buffer, start, &readback, 0, size);
                encoder.map_buffer_on_submit(&readback, wgpu::MapMode::Read, ..size, move |result| {
                    _ = sender.send(result)
                });
            })?;
            batch.drain(gpu)?;
        }
        gpu.wait()?;
        mapped.recv().map_err(|error| failed(&error))?.map_err(|error| failed(&error))?;
        bulk::copy(&readback.get_mapped_range(..size).map_err(|error| failed(&error))?, piece);
        gpu.guarded(ErrorKind::Device, "read from the GPU", || readback.unmap())?;
    }
    *kept = Some(readback);
    Ok(())
}
