//! The time, on targets that have it.

use std::time::{Duration, Instant};

/// On bare WebAssembly, asking for the time panics.
pub(crate) const EXISTS: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

pub(crate) fn now() -> Option<Instant> {
    EXISTS.then(Instant::now)
}

/// Zero if there is no start.
pub(crate) fn elapsed(since: Option<Instant>) -> Duration {
    since.map(|start| start.elapsed()).unwrap_or_default()
}
