//! The rules that run after the scan, a file for each group.

mod access_chains;
mod annotations;
mod arithmetic;
mod atomics;
mod block_layout;
mod builtin_table;
mod builtins;
mod composites;
mod constants;
mod control_flow;
mod conversions;
mod cooperative_matrices;
mod cooperative_vectors;
mod declarations;
mod decorations;
mod dot_products;
mod entry_points;
mod extended;
mod functions;
mod graphs;
mod groups;
mod heaps;
mod images;
mod interfaces;
mod kernels;
mod locations;
pub mod logical_pointers;
mod memory;
mod mesh;
mod modes;
mod predicated;
mod rays;
mod resources;
mod restricted_types;
mod scopes;
mod stages;
mod structured_control_flow;
mod tensor_addressing;
mod tensors;
mod type_declarations;
mod variables;

/// What every group's file uses.
mod prelude {
    pub use crate::context::{Context, Site};
    pub use crate::rule::*;
    pub use crate::spec::*;
    pub use crate::types::*;
    pub use crate::want::*;
    pub use spirvkit_core::Id;
}

/// Rules that one declaration, missing or wrong, breaks at many instructions.
pub const ONCE_A_MODULE: &[crate::Rule] = &[
    atomics::WIDTH,
    dot_products::CAPABILITY,
    extended::IMPORT,
    images::CAPABILITY,
    images::FORMAT,
    images::PROCESSING,
];

pub static GROUPS: &[&crate::rule::Group] = &[
    &declarations::GROUP,
    &type_declarations::GROUP,
    &constants::GROUP,
    &variables::GROUP,
    &memory::GROUP,
    &access_chains::GROUP,
    &logical_pointers::GROUP,
    &functions::GROUP,
    &control_flow::GROUP,
    &structured_control_flow::GROUP,
    &composites::GROUP,
    &conversions::GROUP,
    &restricted_types::GROUP,
    &cooperative_matrices::GROUP,
    &cooperative_vectors::GROUP,
    &tensor_addressing::GROUP,
    &arithmetic::GROUP,
    &annotations::GROUP,
    &decorations::GROUP,
    &resources::GROUP,
    &heaps::GROUP,
    &block_layout::GROUP,
    &entry_points::GROUP,
    &modes::GROUP,
    &interfaces::GROUP,
    &locations::GROUP,
    &builtins::GROUP,
    &mesh::GROUP,
    &scopes::GROUP,
    &stages::GROUP,
    &atomics::GROUP,
    &images::GROUP,
    &groups::GROUP,
    &kernels::GROUP,
    &dot_products::GROUP,
    &rays::GROUP,
    &extended::GROUP,
    &tensors::GROUP,
    &graphs::GROUP,
    &predicated::GROUP,
];
