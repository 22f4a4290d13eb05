//! Buffers, which look like arrays to the host wherever their launches run.

mod copies;
mod loan;
mod memory;
mod raw;
mod readback;
#[cfg(test)]
mod tests;

use std::marker::PhantomData;

use bytemuck::Pod;
pub(crate) use loan::Use;
#[cfg(has_check)]
pub(crate) use memory::host_memory_holding;
pub use raw::RawBuffer;

use crate::{Device, Error, ErrorKind};

/// An array that kernels read and write.
///
/// Any device can use it. Reading waits for the launches that wrote it, and no others, and
/// bytes are only copied when they are needed elsewhere.
#[derive(Debug)]
pub struct Buffer<T> {
    raw: RawBuffer,
    element: PhantomData<T>,
}

impl Device {
    /// Makes a buffer with a copy of `values`.
    pub fn buffer<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>, Error> {
        let mut buffer = self.zeroed_buffer(values.len())?;
        buffer.write(0, values)?;
        Ok(buffer)
    }

    /// Makes a buffer of `count` zeros.
    pub fn zeroed_buffer<T: Pod>(&self, count: usize) -> Result<Buffer<T>, Error> {
        RawBuffer::new(self, size_of::<T>(), count).map(Buffer::from_raw)
    }
}

impl<T: Pod> Buffer<T> {
    pub(crate) fn from_raw(raw: RawBuffer) -> Self {
        Self { raw, element: PhantomData }
    }

    /// The same memory without its type, for [`crate::Kernel::launch`].
    pub fn raw(&self) -> &RawBuffer {
        &self.raw
    }

    /// Starts the copy that the next launch on `device` would need.
    pub fn move_to(&self, device: &Device) -> Result<(), Error> {
        self.raw.prepare_launch(device, Use::Read).map(drop)
    }

    /// The number of elements, which never changes.
    pub fn len(&self) -> usize {
        self.raw.count() as usize
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A copy of all the elements, as the launches so far leave them.
    pub fn to_vec(&self) -> Result<Vec<T>, Error> {
        let mut values = zeros(self.len())?;
        self.read(0, &mut values)?;
        Ok(values)
    }

    /// [`Buffer::to_vec`], for any executor. The caller's thread does not wait for the device.
    pub async fn to_vec_async(&self) -> Result<Vec<T>, Error>
    where
        T: Send,
    {
        self.raw.read_with(|raw| Self::from_raw(raw.clone()).to_vec()).await
    }

    /// One element. An index out of range is an error. For many, [`Self::view`] is faster.
    pub fn get(&self, index: usize) -> Result<T, Error> {
        let mut value = [T::zeroed()];
        self.read(index, &mut value)?;
        Ok(value[0])
    }

    /// Replaces one element. An index out of range is an error.
    pub fn set(&mut self, index: usize, value: T) -> Result<(), Error> {
        self.write(index, &[value])
    }

    /// Fills `into` with the elements from `first` on.
    pub fn read(&self, first: usize, into: &mut [T]) -> Result<(), Error> {
        self.raw.read(self.offset(first, into.len())?, bytemuck::cast_slice_mut(into))
    }

    /// Replaces the elements from `first` on.
    pub fn write(&mut self, first: usize, values: &[T]) -> Result<(), Error> {
        self.raw.write(self.offset(first, values.len())?, bytemuck::cast_slice(values))
    }

    /// Sets every element to `value`.
    pub fn fill(&mut self, value: T) -> Result<(), Error> {
        self.raw.fill(bytemuck::bytes_of(&value))
    }

    /// Copies all of `source`, which must be as long.
    pub fn copy_from(&mut self, source: &Buffer<T>) -> Result<(), Error> {
        self.raw.copy_from(&source.raw)
    }

    fn offset(&self, first: usize, count: usize) -> Result<usize, Error> {
        if first.checked_add(count).is_none_or(|end| end > self.len()) {
            let message =
                format!("{count} elements at {first} are out of range for a length of {}", self.len());
            return Err(Error::new(ErrorKind::Range, message));
        }
        Ok(first * size_of::<T>())
    }
}

/// Where `vec!` would abort the process, this is an error.
pub(crate) fn zeros<T: Pod>(count: usize) -> Result<Vec<T>, Error> {
    let refusal = |()| format!("there is no memory for {count} values of {} bytes", size_of::<T>());
    bytemuck::try_zeroed_vec(count).map_err(|cause| Error::new(ErrorKind::Allocation, refusal(cause)))
}
