//! Spreads the tiles of a launch over rayon's threads, if there is enough work to pay for that.
//!
//! The calling thread works too, and never waits for a helper that has not started. Helpers linger for
//! a moment after a launch, so that those of a host loop do not each wake them.

use std::error::Error as _;
use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crate::{Error, lock};

/// The least work that is shared with helpers that are asleep.
const WORTH_WAKING: Duration = Duration::from_micros(30);
/// The least work that is shared while launches follow each other closely.
const WORTH_SHARING: Duration = Duration::from_micros(3);
/// How long a thread spins before it sleeps.
const LINGER: Duration = Duration::from_micros(100);

/// How long a kernel's tiles took in its last launch, in picoseconds each. Zero before the first.
#[derive(Default)]
pub(super) struct Pace(AtomicU64);

type Work<'a> = dyn Fn(Range<u64>) -> Result<(), Error> + Sync + 'a;

/// The latest launch that wants help, and a count of such launches.
static POSTED: Mutex<Option<Arc<Job>>> = Mutex::new(None);
static POSTS: AtomicU64 = AtomicU64::new(0);
/// The helpers that have been asked for and have not left.
static HELPERS: AtomicUsize = AtomicUsize::new(0);
static LAST_END: Mutex<Option<Instant>> = Mutex::new(None);

/// Calls `work` on ranges that together are `0..tiles`.
pub(super) fn run(tiles: u64, pace: &Pace, work: &Work<'_>) -> Result<(), Error> {
    let started = Instant::now();
    let follows_closely = lock(&LAST_END).is_some_and(|end| started.duration_since(end) < LINGER);
    let budget = if follows_closely { WORTH_SHARING } else { WORTH_WAKING }.as_nanos() as u64 * 1000;
    let (mut done, mut picoseconds) = (0, pace.0.load(Relaxed));
    // The same kernel may be far slower with other arguments, so even a launch that looks short is watched.
    while done < tiles && (tiles - done == 1 || picoseconds.saturating_mul(tiles - done) <= budget) {
        let count = if picoseconds == 0 { 1 } else { (done * 3).max(tiles / 8) }.clamp(1, tiles - done);
        work(done..done + count)?;
        done += count;
        picoseconds = per_tile(started, done);
    }
    if done < tiles {
        picoseconds = share(done..tiles, picoseconds, work)?.unwrap_or(picoseconds);
    }
    pace.0.store(picoseconds, Relaxed);
    *lock(&LAST_END) = Some(Instant::now());
    Ok(())
}

/// The size of rayon's pool, or 1 if the system refuses to start that. Asked directly, rayon would then panic.
pub(super) fn thread_count() -> usize {
    static HAS_POOL: OnceLock<bool> = OnceLock::new();
    // An error without a cause says that the pool is there already.
    let start =
        || rayon::ThreadPoolBuilder::new().build_global().err().is_none_or(|error| error.source().is_none());
    let is_in_pool = rayon::current_thread_index().is_some();
    if is_in_pool || *HAS_POOL.get_or_init(start) { rayon::current_num_threads() } else { 1 }
}

fn per_tile(started: Instant, tiles: u64) -> u64 {
    ((started.elapsed().as_nanos() as u64).saturating_mul(1000) / tiles).max(1)
}

/// Gives the pace of the calling thread's own tiles, if it got any.
fn share(tiles: Range<u64>, picoseconds: u64, work: &Work<'_>) -> Result<Option<u64>, Error> {
    let count = tiles.end - tiles.start;
    let threads = (thread_count() as u64).min(count);
    let boundary =
        |part: u64| tiles.start + (u128::from(count) * u128::from(part) / u128::from(threads)) as u64;
    let job = Arc::new(Job {
        // SAFETY: only the lifetime changes. `work` is called for claimed tiles alone, and this function
        // does not return until all tiles are finished.
        work: unsafe { std::mem::transmute::<*const Work<'_>, *const Work<'static>>(work) },
        shares: (0..threads)
            .map(|part| Share { next: boundary(part).into(), end: boundary(part + 1) })
            .collect(),
        shortest: (1_000_000 / picoseconds).clamp(1, count.div_ceil(threads * 4)),
        unfinished: count.into(),
        joined: AtomicUsize::new(1),
        failure: OnceLock::new(),
        caller: thread::current(),
    });
    if threads > 1 {
        *lock(&POSTED) = Some(job.clone());
        POSTS.fetch_add(1, SeqCst);
        for _ in HELPERS.fetch_max(threads as usize - 1, SeqCst)..threads as usize - 1 {
            rayon::spawn(help);
        }
    }
    let started = Instant::now();
    let own = job.take_part(0);
    let pace = (own > 0).then(|| per_tile(started, own));
    let is_finished = || job.unfinished.load(Acquire) == 0;
    if !spin_until(is_finished) {
        while !is_finished() {
            thread::park();
        }
    }
    job.failure.get().cloned().map_or(Ok(pace), Err)
}

/// Gives up after [`LINGER`].
fn spin_until(condition: impl Fn() -> bool) -> bool {
    let started = Instant::now();
    while !condition() {
        if started.elapsed() > LINGER {
            return false;
        }
        std::hint::spin_loop();
    }
    true
}

/// Works on each launch that is posted, until none comes for a while.
fn help() {
    loop {
        let seen = POSTS.load(SeqCst);
        let job = lock(&POSTED).clone();
        if let Some(job) = job {
            job.take_part(job.joined.fetch_add(1, Relaxed));
        }
        if !spin_until(|| POSTS.load(Relaxed) != seen) {
            HELPERS.fetch_sub(1, SeqCst);
            // A launch that was posted just now may have counted on this helper.
            if POSTS.load(SeqCst) == seen {
                return;
            }
            HELPERS.fetch_add(1, SeqCst);
        }
    }
}

/// The tiles that one thread starts on. It then meets the same memory in each launch, and streams through it.
#[repr(align(128))]
struct Share {
    next: AtomicU64,
    end: u64,
}

struct Job {
    work: *const Work<'static>,
    shares: Box<[Share]>,
    /// Ranges shrink to this many tiles, about a microsecond, so that threads end together.
    shortest: u64,
    unfinished: AtomicU64,
    joined: AtomicUsize,
    failure: OnceLock<Error>,
    caller: Thread,
}

// SAFETY: `work` is `Sync`, and is the only field that is not both.
unsafe impl Send for Job {}
// SAFETY: as for `Send`.
unsafe impl Sync for Job {}

impl Job {
    /// Runs one share and then what is left of the others. Gives the number of tiles that it ran.
    fn take_part(&self, position: usize) -> u64 {
        let mut count = 0;
        let (before, after) = self.shares.split_at(position % self.shares.len());
        for share in after.iter().chain(before) {
            while let left @ 1.. = share.end.saturating_sub(share.next.load(Relaxed)) {
                let length = (left / 4).max(self.shortest);
                let start = share.next.fetch_add(length, Relaxed).min(share.end);
                let range = start..(start + length).min(share.end);
                count += range.end - range.start;
                // SAFETY: the launch is still waiting, since these tiles are not finished.
                if let Some(Err(error)) = (!range.is_empty()).then(|| unsafe { (*self.work)(range) }) {
                    _ = self.failure.set(error);
                }
            }
        }
        if count > 0 && self.unfinished.fetch_sub(count, AcqRel) == count && position > 0 {
            self.caller.unpark();
        }
        count
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    #[test]
    fn each_tile_runs_once_while_several_threads_launch() {
        thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| {
                    for (tiles, picoseconds) in [1, 2, 7, 1000]
                        .into_iter()
                        .zip([0, 1, u64::MAX].into_iter().cycle())
                        .cycle()
                        .take(200)
                    {
                        let runs: Vec<_> = (0..tiles).map(|_| AtomicU64::new(0)).collect();
                        let work = |range: Range<u64>| {
                            range.for_each(|tile| _ = runs[tile as usize].fetch_add(1, Relaxed));
                            Ok(())
                        };
                        run(tiles, &Pace(picoseconds.into()), &work).unwrap();
                        assert!(runs.iter().all(|count| count.load(Relaxed) == 1));
                    }
                });
            }
        });
    }

    #[test]
    fn a_failure_on_any_thread_fails_the_launch() {
        let work = |range: Range<u64>| {
            if range.contains(&900) { Err(Error::new(ErrorKind::Allocation, "no room")) } else { Ok(()) }
        };
        assert_eq!(run(1000, &Pace(u64::MAX.into()), &work).unwrap_err().kind(), ErrorKind::Allocation);
    }
}
