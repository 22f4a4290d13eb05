//! Reading without holding the caller's thread.

use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use super::RawBuffer;
use crate::{Error, ErrorKind, lock};

impl RawBuffer {
    /// Runs `read` at once if the host has the contents, and else on a thread that waits for the device.
    /// So it suits every device and every executor, and nothing has to poll the device.
    pub(crate) async fn read_with<T: Send + 'static>(
        &self,
        read: impl FnOnce(&RawBuffer) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        if self.is_on_host() {
            return read(self);
        }
        let state = Arc::new(Mutex::new((None, Waker::noop().clone())));
        let (buffer, shared) = (self.clone(), Arc::clone(&state));
        let work = move || {
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| read(&buffer)));
            let (_, waker) = std::mem::replace(&mut *lock(&shared), (Some(outcome), Waker::noop().clone()));
            waker.wake();
        };
        let unable = |cause| Error::new(ErrorKind::Allocation, format!("cannot start a thread: {cause}"));
        std::thread::Builder::new().name("slang readback".into()).spawn(work).map_err(unable)?;
        let outcome = std::future::poll_fn(|context| {
            let (outcome, waker) = &mut *lock(&state);
            waker.clone_from(context.waker());
            outcome.take().map_or(Poll::Pending, Poll::Ready)
        });
        outcome.await.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
