//! Spreads the tiles of a launch over rayon's threads, if there is enough work to pay for waking them.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::Error;

/// Less work than this is done by the calling thread alone.
const WORTH_SHARING: Duration = Duration::from_micros(40);

/// How long a kernel's tiles took in its last launch, in picoseconds each. Zero before the first.
#[derive(Default)]
pub(super) struct Pace(AtomicU64);

type Work<'a> = &'a (dyn Fn(Range<u64>) -> Result<(), Error> + Sync);

/// Calls `work` on ranges that together are `0..tiles`.
pub(super) fn run(tiles: u64, pace: &Pace, work: Work<'_>) -> Result<(), Error> {
    let started = Instant::now();
    let budget = WORTH_SHARING.as_nanos() as u64 * 1000;
    let mut done = 0;
    // The same kernel may be far slower with other arguments, so even a launch that looks short is watched.
    let mut picoseconds = pace.0.load(Relaxed);
    while done < tiles && (tiles - done == 1 || picoseconds.saturating_mul(tiles - done) <= budget) {
        let count = if picoseconds == 0 { 1 } else { (done * 3).max(tiles / 8) }.clamp(1, tiles - done);
        work(done..done + count)?;
        done += count;
        picoseconds = per_tile(started, done);
    }
    if done < tiles {
        let own = share(done..tiles, picoseconds, work)?;
        picoseconds = own.unwrap_or(picoseconds);
    }
    pace.0.store(picoseconds, Relaxed);
    Ok(())
}

fn per_tile(started: Instant, tiles: u64) -> u64 {
    ((started.elapsed().as_nanos() as u64).saturating_mul(1000) / tiles).max(1)
}

/// The calling thread works too. Gives the pace of its own tiles, if it got any.
fn share(tiles: Range<u64>, picoseconds: u64, work: Work<'_>) -> Result<Option<u64>, Error> {
    let threads = (rayon::current_num_threads() as u64).min(tiles.end - tiles.start);
    let next = AtomicU64::new(tiles.start);
    let failure = OnceLock::new();
    // Ranges start long, to stream through memory, and shrink to about a microsecond, to end together.
    let shortest = (1_000_000 / picoseconds).clamp(1, (tiles.end - tiles.start).div_ceil(threads * 8));
    let take_turns = || {
        let mut count = 0;
        loop {
            let length = (tiles.end.saturating_sub(next.load(Relaxed)) / (threads * 4)).max(shortest);
            let start = next.fetch_add(length, Relaxed);
            if start >= tiles.end {
                return count;
            }
            let end = (start + length).min(tiles.end);
            if let Err(error) = work(start..end) {
                _ = failure.set(error);
                return count;
            }
            count += end - start;
        }
    };
    let pace = rayon::in_place_scope(|scope| {
        (1..threads).for_each(|_| scope.spawn(|_| _ = take_turns()));
        let started = Instant::now();
        let count = take_turns();
        (count > 0).then(|| per_tile(started, count))
    });
    failure.into_inner().map_or(Ok(pace), Err)
}
