//! The tracking of copies, on devices that keep their memory in vectors and count what moves.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::Use;
use crate::backend::{Backend, Code, DeviceMemory, Launch, LoadedKernel, Memory};
use crate::device::Opened;
use crate::host::{self, Handle};
use crate::{Buffer, Device, Error, lock};

#[derive(Default)]
struct Traffic {
    uploaded: AtomicUsize,
    downloaded: AtomicUsize,
    downloads: AtomicUsize,
}

/// It has memory of its own if it has traffic.
struct Fake(Option<&'static Traffic>);

fn bytes_of(memory: &Memory) -> std::sync::MutexGuard<'_, Vec<u8>> {
    lock(memory.downcast_ref::<Mutex<Vec<u8>>>().unwrap())
}

impl Backend for Fake {
    fn description(&self) -> String {
        "fake".into()
    }

    fn memory(&self) -> Option<&dyn DeviceMemory> {
        self.0.map(|traffic| traffic as _)
    }

    fn load(&self, _: &str, _: Code<'_>, _: &slang_abi::KernelInfo) -> Result<LoadedKernel, Error> {
        unreachable!("`kernel` stands in for launches")
    }

    fn launch(&self, _: &Launch<'_>) -> Result<(), Error> {
        unreachable!("`kernel` stands in for launches")
    }
}

impl DeviceMemory for Traffic {
    fn allocate(&self, size: usize) -> Result<Memory, Error> {
        assert!(size > 0 && size.is_multiple_of(4));
        Ok(Box::new(Mutex::new(vec![0u8; size])))
    }

    fn upload(&self, memory: &Memory, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        assert!(!bytes.is_empty() && (offset | bytes.len()).is_multiple_of(4));
        self.uploaded.fetch_add(bytes.len(), Relaxed);
        bytes_of(memory)[offset..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn download(&self, memory: &Memory, range: Range<usize>, into: &mut [u8]) -> Result<(), Error> {
        assert!(!range.is_empty() && (range.start | range.end).is_multiple_of(4));
        self.downloaded.fetch_add(range.len(), Relaxed);
        self.downloads.fetch_add(1, Relaxed);
        into.copy_from_slice(&bytes_of(memory)[range]);
        Ok(())
    }

    fn copy(&self, from: &Memory, period: usize, to: &Memory, size: usize) -> Result<(), Error> {
        assert!(period > 0 && (period | size).is_multiple_of(4));
        let (from, mut to) = (bytes_of(from), bytes_of(to));
        to[..size].chunks_mut(period).for_each(|part| part.copy_from_slice(&from[..part.len()]));
        Ok(())
    }

    fn fill(&self, memory: &Memory, size: usize, word: u32) -> Option<Result<(), Error>> {
        bytes_of(memory)[..size].as_chunks_mut().0.fill(word.to_ne_bytes());
        Some(Ok(()))
    }
}

fn device(traffic: Option<&'static Traffic>) -> Device {
    Device(Box::leak(Box::new(Opened { kind: 0, number: 0, backend: Box::new(Fake(traffic)) })))
}

fn gpu() -> (Device, &'static Traffic) {
    let traffic = Box::leak(Box::default());
    (device(Some(traffic)), traffic)
}

/// Does to a buffer what a launch does, with `work` as the kernel.
fn kernel<T: bytemuck::Pod>(device: &Device, buffer: &Buffer<T>, writes: bool, work: impl FnOnce(&mut [u8])) {
    let raw = buffer.raw();
    let memory = raw.prepare_launch(device, if writes { Use::Write } else { Use::Read }).unwrap();
    if writes {
        raw.note_kernel_write(device);
    }
    match memory {
        Some(memory) => work(&mut bytes_of(&memory)[..raw.size()]),
        // SAFETY: This is the buffer's memory, and nothing else uses it meanwhile.
        None => work(unsafe { std::slice::from_raw_parts_mut(raw.host_memory().as_ptr(), raw.size()) }),
    }
}

fn ok<T>(result: host::Result<T>) -> T {
    result.map_err(Error::from).unwrap()
}

#[test]
fn any_order_of_accesses_looks_sequential() {
    // Elements of this size straddle pages and words.
    type Element = [u8; 7];
    const COUNT: usize = 40_001;
    let devices = [gpu().0, gpu().0, device(None)];
    let mut state = 1u64;
    let mut random = |bound: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    };
    for _ in 0..20 {
        let mut buffer = devices[random(3)].zeroed_buffer::<Element>(COUNT).unwrap();
        let handle = Handle::<Element>::of_buffer(&buffer);
        let mut model = vec![[0u8; 7]; COUNT];
        for _ in 0..150 {
            let (index, value) = (random(COUNT), [random(256) as u8; 7]);
            match random(16) {
                0..4 => assert_eq!(ok(handle.load::<Element>(index as u32, 0)), model[index]),
                4..8 => {
                    ok(handle.store(index as u32, 3, value[0]));
                    model[index][3] = value[0];
                }
                8 if index < COUNT / 4 => assert!(buffer.view(|all| all == model).unwrap()),
                9 if index < COUNT / 4 => {
                    buffer.edit(|all| all[index] = value).unwrap();
                    model[index] = value;
                }
                8 => assert_eq!(buffer.get(index).unwrap(), model[index]),
                9 => {
                    buffer.set(index, value).unwrap();
                    model[index] = value;
                }
                10 if index < COUNT / 8 => {
                    buffer.fill(value).unwrap();
                    model.fill(value);
                }
                10 if index < COUNT / 3 => {
                    let (device, element) = (&devices[random(3)], [1, 2, 3, 4, 5, 6, value[0]]);
                    let mut other = device.zeroed_buffer::<Element>(COUNT).unwrap();
                    other.fill(element).unwrap();
                    buffer.raw().copy_from(other.raw()).unwrap();
                    model.fill(element);
                }
                step => kernel(&devices[random(3)], &buffer, step > 12, |bytes| {
                    assert!(bytes == model.as_flattened());
                    if step > 12 {
                        bytes[index * 7..][..7].copy_from_slice(&value);
                        model[index] = value;
                    }
                }),
            }
        }
        assert!(buffer.to_vec().unwrap() == model);
    }
}

#[test]
fn only_what_is_needed_moves() {
    const COUNT: u32 = 1 << 20;
    let (device, traffic) = gpu();
    let moved = || (traffic.uploaded.swap(0, Relaxed), traffic.downloaded.swap(0, Relaxed));
    let mut buffer = device.zeroed_buffer::<u32>(COUNT as usize).unwrap();
    let handle = Handle::<u32>::of_buffer(&buffer);

    kernel(&device, &buffer, true, |_| {});
    kernel(&device, &buffer, true, |_| {});
    assert_eq!(moved(), (0, 0), "zeros and results stay on the device");

    ok(handle.store(500_000, 0, 1u32));
    kernel(&device, &buffer, false, |_| {});
    let (uploaded, downloaded) = moved();
    assert!(
        uploaded <= 8 << 10 && downloaded <= 72 << 10,
        "one element moved {uploaded} and {downloaded} bytes"
    );

    ok(handle.load::<u32>(500_000, 0));
    assert_eq!(moved(), (0, 0), "a kernel that only reads leaves the host's copy current");

    for backwards in [false, true] {
        kernel(&device, &buffer, true, |_| {});
        traffic.downloads.store(0, Relaxed);
        let sum: u32 =
            (0..COUNT).map(|i| ok(handle.load::<u32>(if backwards { COUNT - 1 - i } else { i }, 0))).sum();
        assert_eq!((sum, moved()), (1, (0, COUNT as usize * 4)), "each byte comes once");
        assert!(traffic.downloads.load(Relaxed) <= 12);
    }

    kernel(&device, &buffer, true, |_| {});
    buffer.fill(7).unwrap();
    assert_eq!(moved(), (0, 0), "what is overwritten is not fetched first");

    let other = device.zeroed_buffer::<u32>(COUNT as usize).unwrap();
    other.raw().copy_from(buffer.raw()).unwrap();
    kernel(&device, &other, false, |bytes| assert!(bytes == 7u32.to_ne_bytes().repeat(COUNT as usize)));
    assert_eq!(moved(), (0, 0), "a fill and a copy happen on the device");
}

#[test]
fn other_names_of_a_buffer_cannot_disturb_a_slice() {
    let (device, _) = gpu();
    let mut buffer = device.buffer(&[1u32, 2]).unwrap();
    let (raw, handle) = (buffer.raw().clone(), Handle::<u32>::of_buffer(&buffer));
    let reads = || {
        [
            handle.load::<u32>(0, 0).is_ok(),
            raw.read(0, &mut [0]).is_ok(),
            raw.prepare_launch(&device, Use::Read).is_ok(),
        ]
    };
    let writes = || {
        [
            handle.store(0, 0, 5u32).is_ok(),
            raw.fill(&[0; 4]).is_ok(),
            raw.prepare_launch(&device, Use::Write).is_ok(),
        ]
    };
    assert_eq!(buffer.view(|_| [writes(), reads()]).unwrap(), [[false; 3], [true; 3]]);
    assert_eq!(buffer.edit(|_| [writes(), reads()]).unwrap(), [[false; 3]; 2]);
    assert_eq!(buffer.view(|outer| buffer.view(|inner| outer == inner)).unwrap(), Ok(true));

    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| buffer.edit(|_| panic!()))).is_err());
    assert_eq!(buffer.to_vec().unwrap(), [1, 2]);
    assert_eq!([writes(), reads()], [[true; 3]; 2]);
}
