//! Facts about a module that take a pass over it. Each is linear, and safe on an invalid module.

mod calls;
mod decorations;
mod lists;
mod reachable;

pub use calls::CallGraph;
pub use decorations::{AppliedDecoration, Decorations};
pub use lists::Lists;
pub use reachable::Reachable;
