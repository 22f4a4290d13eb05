//! What kernels print, and how they fail, on its way to the host.
//!
//! A launch leaves both in a buffer, which is read only when the host waits anyway or is about to print. Each
//! host thread has a [`Ledger`] of its own, so threads that share a device do not get each other's faults.

mod read;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use slang_abi::KernelInfo;
use slang_abi::log::{HEADER_WORDS, Log, PRINTING_WORDS};

use crate::{Device, Error, Kernel, RawBuffer, lock};

/// A thread waits for its launches rather than have more logs unread, and twice as many are kept for later use.
const MAX_LOGS: usize = 8;

/// Logs whose headers are zero.
static SPARE: Mutex<Vec<(Device, RawBuffer)>> = Mutex::new(Vec::new());

/// The ledgers of threads that have ended without waiting. They go to whichever thread waits next.
static ORPHANS: Mutex<Vec<Ledger>> = Mutex::new(Vec::new());

thread_local!(static OWN: Owned = Owned(Ledger::default()));

struct Owned(Ledger);

impl Drop for Owned {
    fn drop(&mut self) {
        if !self.0.is_settled() {
            lock(&ORPHANS).push(self.0.clone());
        }
    }
}

/// What the launches of one host thread have yet to tell it.
#[derive(Clone, Default)]
pub(crate) struct Ledger(Arc<Mutex<Entries>>);

#[derive(Default)]
struct Entries {
    /// The oldest comes first.
    unread: VecDeque<Unread>,
    /// The first that has been read since the last one surfaced.
    fault: Option<Error>,
}

/// The log of one launch that prints, or of a run of one program's launches that do not.
struct Unread {
    device: Device,
    buffer: RawBuffer,
    program: u64,
    /// With their titles.
    kernels: Vec<(String, Arc<KernelInfo>)>,
    prints: bool,
}

impl Unread {
    fn logs(&self) -> impl Iterator<Item = (&str, &Log)> {
        self.kernels.iter().filter_map(|(title, info)| Some((title.as_str(), info.log.as_ref()?)))
    }
}

impl Ledger {
    /// That of this thread. While the thread's variables are dropped, it is one for the next wait to find.
    pub fn own() -> Self {
        OWN.try_with(|own| own.0.clone()).unwrap_or_else(|_| {
            let ledger = Self::default();
            lock(&ORPHANS).push(ledger.clone());
            ledger
        })
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn is_settled(&self) -> bool {
        let entries = lock(&self.0);
        entries.unread.is_empty() && entries.fault.is_none()
    }

    /// Has `launch` start a kernel with its log. An error of the kernel's own is kept for later.
    pub fn record(
        &self,
        kernel: &Kernel,
        info: &Arc<KernelInfo>,
        device: &Device,
        launch: impl FnOnce(&RawBuffer) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut entries = lock(&self.0);
        let log = entries.log_for(kernel, info, device)?;
        let launched = launch(&log);
        if device.0.backend.memory().is_some() {
            return launched;
        }
        // The launch has ended. The `check` device tells of a failure itself, and more fully than the log.
        let (is_first, told) =
            (entries.read_all_but(1), launched.as_ref().err().filter(|error| error.is_failure()));
        entries.read_all_but(0);
        match told {
            Some(fault) if is_first => entries.fault = Some(fault.clone()),
            Some(_) => {}
            None => return launched,
        }
        Ok(())
    }

    /// Waits for the launches, writes their output, and gives their first fault.
    pub fn settle(&self) -> Result<(), Error> {
        let mut entries = lock(&self.0);
        entries.read_all_but(0);
        entries.fault.take().map_or(Ok(()), Err)
    }
}

impl Entries {
    fn log_for(
        &mut self,
        kernel: &Kernel,
        info: &Arc<KernelInfo>,
        device: &Device,
    ) -> Result<RawBuffer, Error> {
        let prints = info.log.as_ref().is_some_and(|log| !log.formats.is_empty());
        let may_share = |last: &Unread| {
            !prints && !last.prints && last.program == kernel.program && last.device == *device
        };
        if !self.unread.back().is_some_and(may_share) {
            if self.unread.len() == MAX_LOGS {
                self.read_all_but(0);
            }
            let buffer = empty_log(device, if prints { PRINTING_WORDS } else { HEADER_WORDS })?;
            self.unread.push_back(Unread {
                device: device.clone(),
                buffer,
                program: kernel.program,
                kernels: Vec::new(),
                prints,
            });
        }
        let last = self.unread.back_mut().expect("there is one now");
        if !last.kernels.iter().any(|(_, known)| Arc::ptr_eq(known, info)) {
            last.kernels.push((kernel.title.clone(), info.clone()));
        }
        Ok(last.buffer.clone())
    }

    /// Leaves the latest `kept` logs unread, and says whether there is still no fault.
    fn read_all_but(&mut self, kept: usize) -> bool {
        for unread in self.unread.drain(..self.unread.len() - kept) {
            let fault = match unread.read() {
                Ok(fault) => {
                    let mut spare = lock(&SPARE);
                    let excess = spare.len().saturating_sub(2 * MAX_LOGS - 1);
                    spare.splice(..excess, []);
                    spare.push((unread.device, unread.buffer));
                    fault
                }
                Err(error) => Some(error),
            };
            self.fault = self.fault.take().or(fault);
        }
        self.fault.is_none()
    }
}

fn empty_log(device: &Device, words: u32) -> Result<RawBuffer, Error> {
    let mut spare = lock(&SPARE);
    match spare.iter().rposition(|(own, buffer)| own == device && buffer.count() == words) {
        Some(position) => Ok(spare.remove(position).1),
        None => RawBuffer::new(device, 4, words as usize),
    }
}

/// Writes what this thread's launches print, for host code that is about to print too.
pub(crate) fn write_pending_output() {
    let _ = OWN.try_with(|own| {
        let mut entries = lock(&own.0.0);
        if entries.unread.iter().any(|unread| unread.prints) {
            entries.read_all_but(0);
        }
    });
}

/// Settles this thread's ledger, and those of threads that have ended.
pub(crate) fn settle() -> Result<(), Error> {
    let orphans = std::mem::take(&mut *lock(&ORPHANS));
    let own = || OWN.try_with(|own| own.0.settle()).unwrap_or(Ok(()));
    orphans.iter().map(Ledger::settle).fold(Ok(()), Result::and).and(own())
}
