//! What the benchmarks share.

use std::time::{Duration, Instant};

/// The shortest of `rounds` runs of `work`, which leaves out most of what else the machine did.
pub fn best_time<T>(rounds: u32, mut work: impl FnMut() -> T) -> Duration {
    let run = |_| {
        let start = Instant::now();
        drop(std::hint::black_box(work()));
        start.elapsed()
    };
    (0..rounds).map(run).min().unwrap_or_default()
}
