//! The rules that run after the scan, a file for each group.

mod arithmetic;
mod atomics;
mod scopes;
mod stages;

/// What every group's file uses.
mod prelude {
    pub use crate::context::{Context, Site};
    pub use crate::rule::*;
    pub use crate::spec::*;
    pub use crate::types::*;
    pub use crate::want::*;
    pub use spirvkit_core::Id;
}

pub static GROUPS: &[&crate::rule::Group] =
    &[&arithmetic::GROUP, &scopes::GROUP, &stages::GROUP, &atomics::GROUP];
