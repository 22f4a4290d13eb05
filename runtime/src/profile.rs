//! How long each launch takes.
//!
//! While a profile is recorded, each launch is waited for, so launches do not overlap.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::{Device, Kernel, lock};

static RECORDING: AtomicBool = AtomicBool::new(false);
static LAUNCHES: Mutex<Vec<LaunchTime>> = Mutex::new(Vec::new());

/// One line of a profile.
#[derive(Clone, PartialEq, Debug)]
pub struct LaunchTime {
    /// The kernel's title: for a launch of an entry point, that entry point.
    pub kernel: String,
    /// Where the kernel is written, as `path:line`. It tells the launches of one function apart.
    pub source: String,
    /// The kind of device that ran it, such as `cpu`.
    pub device: &'static str,
    /// From handing the launch to the device until its end is seen, without compiling or transfers.
    pub time: Duration,
}

/// Starts to record the launches of all threads.
pub fn start() {
    RECORDING.store(true, Ordering::Relaxed);
}

/// Stops recording, and gives the launches since [`start`], in order.
pub fn finish() -> Vec<LaunchTime> {
    RECORDING.store(false, Ordering::Relaxed);
    std::mem::take(&mut lock(&LAUNCHES))
}

pub(crate) fn is_recording() -> bool {
    RECORDING.load(Ordering::Relaxed)
}

pub(crate) fn record(kernel: &Kernel, device: &Device, time: Duration) {
    if is_recording() {
        lock(&LAUNCHES).push(LaunchTime {
            kernel: kernel.title.clone(),
            source: kernel.source.clone(),
            device: device.name(),
            time,
        });
    }
}
