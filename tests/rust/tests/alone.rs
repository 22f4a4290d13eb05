//! What needs a process to itself: its own allocator, its own default device, and no other thread that waits.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use slang_runtime::{Device, Error, ErrorKind};
use slang_rust_tests::risky;

static IN_USE: AtomicUsize = AtomicUsize::new(0);
static LARGEST_ALLOWED: AtomicUsize = AtomicUsize::new(usize::MAX);

struct Counting;

// SAFETY: It hands every request to the system's allocator, or refuses it.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > LARGEST_ALLOWED.load(Relaxed) {
            return std::ptr::null_mut();
        }
        IN_USE.fetch_add(layout.size(), Relaxed);
        // SAFETY: The caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        IN_USE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: The caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Every hundredth launch has an assertion, and every thousandth a new buffer.
fn launch_many(device: &Device, count: u32) -> Result<(), Error> {
    let mut values = device.buffer(&[0; 4])?;
    for number in 1..=count {
        match number % 100 {
            0 => risky::bump_below(device, [4, 1, 1], &mut values, count)?,
            _ => risky::bump(device, [4, 1, 1], &mut values)?,
        }
        if number % 1000 == 0 {
            let mut next = device.zeroed_buffer(4)?;
            risky::add(device, [4, 1, 1], &mut next, &values)?;
            values = next;
        }
    }
    assert_eq!(values.to_vec()?, [count; 4]);
    device.wait()
}

fn launches_leak_nothing(device: &Device, count: u32) -> Result<(), Error> {
    launch_many(device, 20_000)?;
    let before = IN_USE.load(Relaxed);
    launch_many(device, count)?;
    let growth = IN_USE.load(Relaxed).saturating_sub(before);
    assert!(growth < 16 << 10, "{count} launches on {device:?} kept {growth} bytes");
    Ok(())
}

fn the_default_device_is_the_last_one_chosen() -> Result<(), Error> {
    for device in ["cpu", "wgpu", "check"].into_iter().flat_map(Device::open_named) {
        device.make_default();
        assert_eq!([Device::open()?, risky::open_device()?], [device.clone(), device.clone()]);
        assert_eq!(risky::default_device()?, device.name());
    }
    Device::set_default("cpu");
    assert_eq!(risky::default_device()?, "cpu");
    Ok(())
}

#[test]
fn memory_defaults_and_the_faults_of_ended_threads() -> Result<(), Error> {
    the_default_device_is_the_last_one_chosen()?;
    let cpu = Device::open_named("cpu")?;
    launches_leak_nothing(&cpu, 1_000_000)?;
    match Device::open_named("wgpu") {
        // A software driver needs a minute for a million.
        Ok(wgpu) => launches_leak_nothing(&wgpu, if wgpu.is_emulated() { 50_000 } else { 1_000_000 })?,
        Err(reason) => slang_test_support::skip(&reason.to_string()),
    }

    let large = cpu.zeroed_buffer::<u8>(2 << 20)?;
    LARGEST_ALLOWED.store(1 << 20, Relaxed);
    let refused = large.to_vec().map(drop);
    LARGEST_ALLOWED.store(usize::MAX, Relaxed);
    assert_eq!(refused.unwrap_err().kind(), ErrorKind::Allocation);

    let device = cpu.clone();
    std::thread::spawn(move || risky::bump_below(&device, [1; 3], &mut device.buffer(&[1])?, 0))
        .join()
        .unwrap()?;
    assert_eq!(cpu.wait().unwrap_err().kind(), ErrorKind::Assertion);
    Ok(())
}
