//! Removing what nothing needs.

mod code;
mod globals;

pub use code::remove_dead_code;
pub use globals::{Sweep, is_continuation, remove_dead_globals};
