//! Facts about a module that take a pass over it. Each is linear, and safe on an invalid module.

mod calls;
mod cfg;
mod constructs;
mod decorations;
mod dominators;
mod forest;
mod layout;
mod lists;
mod loops;
mod names;
mod reachable;
mod requirements;
mod uses;

pub use calls::CallGraph;
pub use cfg::Cfg;
pub use constructs::{Construct, ConstructKind, Constructs, Merge};
pub use decorations::{AppliedDecoration, Decorations, TooManyDecorations};
pub use dominators::Dominators;
pub use layout::{Layout, LayoutError, LayoutRules, Layouts, MemberLayout};
pub use lists::Lists;
pub use loops::Loops;
pub use names::Names;
pub use reachable::Reachable;
pub use requirements::{Extensions, Interfaces, Requirements, Target, Unmet};
pub use uses::{Use, Uses};
