//! Which copy of a buffer holds which bytes.
//!
//! Each set of bytes is kept as one range, the smallest that covers it. That keeps the test for
//! an element to two comparisons, at the price of copying the gap between distant accesses.

use std::ops::Range;
use std::sync::Arc;

use super::loan::{Loans, Use};
use super::memory::HostMemory;
use crate::backend::Memory;
use crate::{Device, Error};

/// Transfers are cut at multiples of this, since a smaller one takes as long.
const PAGE: usize = 4096;

/// The least that is downloaded, since each download waits for the device.
const LEAST_DOWNLOAD: usize = 16 * PAGE;

/// The most that a fill uploads. The device repeats it.
const FILL_PATTERN: usize = 256 * PAGE;

type Bytes = Range<usize>;

const NOTHING: Bytes = 0..0;

/// A buffer's memory on a device that has its own.
struct Mirror {
    device: Device,
    memory: Arc<Memory>,
    /// The bytes that are out of date here.
    stale: Bytes,
}

pub(super) struct Copies {
    host: HostMemory,
    /// The buffer's size, rounded up to whole words.
    size: usize,
    mirrors: Vec<Mirror>,
    /// The mirror that a kernel wrote last. It holds whatever is not `readable`.
    writer: Option<usize>,
    /// The bytes that are current on the host.
    readable: Bytes,
    /// The bytes that the host may write unnoticed: readable, and stale in every mirror.
    writable: Bytes,
    /// The bytes that may not be zero.
    touched: Bytes,
    /// The mirror that the application also uses, behind our back.
    shared: Option<usize>,
    pub loans: Loans,
}

impl Copies {
    pub fn new(size: usize) -> Option<Self> {
        let host = HostMemory::new(size)?;
        let size = size.max(1).next_multiple_of(4);
        let (readable, writable, touched) = (0..size, NOTHING, NOTHING);
        Some(Self {
            host,
            size,
            mirrors: Vec::new(),
            writer: None,
            readable,
            writable,
            touched,
            shared: None,
            loans: Loans::default(),
        })
    }

    pub fn host(&self) -> &HostMemory {
        &self.host
    }

    pub fn readable(&self) -> &Bytes {
        &self.readable
    }

    pub fn writable(&self) -> &Bytes {
        &self.writable
    }

    /// Makes `wanted` current on the host.
    pub fn prepare_read(&mut self, wanted: Bytes) -> Result<(), Error> {
        let Some(writer) = self.writer.filter(|_| !covers(&self.readable, &wanted)) else { return Ok(()) };
        let Mirror { device, memory, .. } = &self.mirrors[writer];
        let transfers = device.0.backend.memory().expect("a device with a mirror has memory");
        let known = self.readable.clone();
        let grown = self.grow(&known, &wanted, LEAST_DOWNLOAD);
        let missing = if known.is_empty() {
            [grown.clone(), NOTHING]
        } else {
            [grown.start..known.start, known.end..grown.end]
        };
        for range in missing.into_iter().filter(|range| !range.is_empty()) {
            // SAFETY: The range is in the buffer and not readable, so nothing else uses it.
            transfers.download(memory, range.clone(), unsafe { self.host.bytes_mut(range) })?;
        }
        self.readable = grown;
        Ok(())
    }

    /// Makes `wanted` current on the host and stale everywhere else.
    pub fn prepare_write(&mut self, wanted: Bytes) -> Result<(), Error> {
        if !covers(&self.writable, &wanted) {
            let grown = self.grow(&self.writable, &wanted, PAGE);
            self.prepare_read(grown.clone())?;
            self.claim(grown);
        }
        Ok(())
    }

    pub fn prepare(&mut self, purpose: Use, wanted: Bytes) -> Result<(), Error> {
        match purpose {
            Use::Read => self.prepare_read(wanted),
            Use::Write => self.prepare_write(wanted),
        }
    }

    /// Prepares all the bytes for a slice.
    pub fn lend(&mut self, purpose: Use) -> Result<(), Error> {
        self.prepare(purpose, 0..self.size)?;
        self.loans.add(purpose);
        Ok(())
    }

    /// Like [`Copies::prepare_write`] of everything, for a caller that keeps none of the old bytes.
    pub fn prepare_overwrite(&mut self) {
        self.readable = 0..self.size;
        self.claim(0..self.size);
    }

    /// Makes the whole buffer current for a kernel, and gives its memory if the device has its own.
    pub fn prepare_launch(&mut self, device: &Device) -> Result<Option<Arc<Memory>>, Error> {
        let (Some(index), Some(transfers)) = (self.mirror_on(device)?, device.0.backend.memory()) else {
            return self.prepare_read(0..self.size).map(|()| None);
        };
        let stale = self.mirrors[index].stale.clone();
        if !stale.is_empty() {
            self.prepare_read(stale.clone())?;
            // SAFETY: The range is in the buffer, and the thread that owns the buffer is here.
            transfers.upload(&self.mirrors[index].memory, stale.start, unsafe { self.host.bytes(stale) })?;
            self.mirrors[index].stale = NOTHING;
            self.writable = NOTHING;
        }
        Ok(Some(self.mirrors[index].memory.clone()))
    }

    /// Notes that a kernel, for which the buffer was prepared, writes it.
    pub fn note_kernel_write(&mut self, device: &Device) {
        self.prepare_overwrite();
        if let Some(index) = self.mirrors.iter().position(|mirror| mirror.device == *device) {
            self.mirrors[index].stale = NOTHING;
            (self.writer, self.readable, self.writable) = (Some(index), NOTHING, NOTHING);
        }
    }

    /// The mirror that is current, if there is one and the buffer is large enough to be worth keeping there.
    pub fn current_mirror(&self) -> Option<(Device, Arc<Memory>)> {
        let mirror =
            self.mirrors.iter().find(|mirror| mirror.stale.is_empty() && self.size >= LEAST_DOWNLOAD)?;
        Some((mirror.device.clone(), mirror.memory.clone()))
    }

    /// Sets each element in the current mirror, and says whether it did.
    pub fn fill_mirror(&mut self, element: &[u8]) -> Result<bool, Error> {
        let mirror = self.current_mirror().filter(|_| element.len() <= FILL_PATTERN);
        let Some((device, memory)) = mirror else { return Ok(false) };
        let transfers = device.0.backend.memory().expect("a device with a mirror has memory");
        let four = element.repeat(4);
        let (words, _) = four.as_chunks();
        let word = words.iter().all(|word| *word == words[0]).then(|| u32::from_ne_bytes(words[0]));
        if let Some(filled) = word.and_then(|word| transfers.fill(&memory, self.size, word)) {
            filled?;
        } else {
            let pattern = four.repeat(FILL_PATTERN.min(self.size).div_ceil(four.len()));
            let source = transfers.allocate(pattern.len())?;
            transfers.upload(&source, 0, &pattern)?;
            transfers.copy(&source, pattern.len(), &memory, self.size)?;
        }
        self.note_kernel_write(&device);
        self.settle().map(|()| true)
    }

    /// Copies another buffer's `source`, and says whether this one has a mirror on that device.
    pub fn copy_to_mirror(&mut self, device: &Device, source: &Memory) -> Result<bool, Error> {
        let Some(mirror) = self.mirrors.iter().find(|mirror| mirror.device == *device) else {
            return Ok(false);
        };
        let transfers = device.0.backend.memory().expect("a device with a mirror has memory");
        transfers.copy(source, self.size, &mirror.memory, self.size)?;
        self.note_kernel_write(device);
        self.settle().map(|()| true)
    }

    /// Finds or makes the mirror on a device, unless its kernels work on host memory.
    pub fn mirror_on(&mut self, device: &Device) -> Result<Option<usize>, Error> {
        let Some(transfers) = device.0.backend.memory() else { return Ok(None) };
        if let Some(index) = self.mirrors.iter().position(|mirror| mirror.device == *device) {
            return Ok(Some(index));
        }
        let memory = Arc::new(transfers.allocate(self.size)?);
        self.mirrors.push(Mirror { device: device.clone(), memory, stale: self.touched.clone() });
        Ok(Some(self.mirrors.len() - 1))
    }

    /// Shares the mirror on `device` from now on. It is `memory`, if the buffer is new and that is given.
    #[cfg(feature = "wgpu")]
    pub fn share(&mut self, device: &Device, memory: Option<Memory>) -> Result<Arc<Memory>, Error> {
        if self.shared.is_some_and(|index| self.mirrors[index].device != *device) {
            return Err(Error::new(crate::ErrorKind::Device, "it is shared with another device already"));
        }
        self.mirrors.extend(memory.map(|memory| Mirror {
            device: device.clone(),
            memory: memory.into(),
            stale: NOTHING,
        }));
        let index = self.mirror_on(device)?.expect("only a device with memory shares it");
        self.shared = Some(index);
        self.settle().map(|()| self.mirrors[index].memory.clone())
    }

    /// Hands all our work on a shared mirror to its queue, and takes it that the application then writes it.
    pub fn settle(&mut self) -> Result<(), Error> {
        let Some(index) = self.shared else { return Ok(()) };
        if !self.loans.is_empty() {
            // A download would change a slice under its user. The last loan settles when it ends.
            return self.mirrors[index].device.0.backend.flush();
        }
        let device = self.mirrors[index].device.clone();
        self.prepare_launch(&device)?;
        self.note_kernel_write(&device);
        device.0.backend.flush()
    }

    /// Whether reading it all needs no download.
    pub fn is_on_host(&self) -> bool {
        covers(&self.readable, &(0..self.size))
    }

    fn claim(&mut self, range: Bytes) {
        for mirror in &mut self.mirrors {
            mirror.stale = hull(&mirror.stale, &range);
        }
        self.touched = hull(&self.touched, &range);
        self.writable = range;
    }

    /// Extends `known` to cover `wanted`. It at least doubles, so a loop over the buffer gets here
    /// only a few times.
    fn grow(&self, known: &Bytes, wanted: &Bytes, least: usize) -> Bytes {
        let Range { mut start, mut end } = hull(known, wanted);
        let length = least.max(known.len().saturating_mul(2));
        if !known.is_empty() && start < known.start {
            start = start.min(end.saturating_sub(length));
        } else {
            end = end.max(start.saturating_add(length)).min(self.size);
        }
        start / PAGE * PAGE..end.next_multiple_of(PAGE).min(self.size)
    }
}

fn covers(outer: &Bytes, inner: &Bytes) -> bool {
    inner.is_empty() || (outer.start <= inner.start && inner.end <= outer.end)
}

fn hull(a: &Bytes, b: &Bytes) -> Bytes {
    match (a.is_empty(), b.is_empty()) {
        (true, _) => b.clone(),
        (_, true) => a.clone(),
        _ => a.start.min(b.start)..a.end.max(b.end),
    }
}
