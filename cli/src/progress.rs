//! Shows that long work is going on.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

/// Shorter work shows nothing.
const PATIENCE: Duration = Duration::from_millis(500);
const FRAME: Duration = Duration::from_millis(100);

/// Runs `work`, which must print nothing, with a line on a terminal that goes away afterwards.
pub fn during<R>(activity: String, work: impl FnOnce() -> R) -> R {
    let style = ProgressStyle::with_template("{spinner} {msg} {elapsed}").expect("the template is valid");
    let line = ProgressBar::new_spinner().with_style(style).with_message(activity);
    if line.is_hidden() {
        return work();
    }
    std::thread::scope(|scope| {
        let (_working, done) = mpsc::channel::<()>();
        scope.spawn(move || {
            let mut wait = PATIENCE;
            while done.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                line.tick();
                wait = FRAME;
            }
            line.finish_and_clear();
        });
        work()
    })
}
