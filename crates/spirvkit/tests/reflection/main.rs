//! Reflection, the analyses behind it, and the `info` and `cfg` commands.
#![cfg(all(feature = "cli", feature = "reflect"))]

mod analyses;
mod commands;
mod damage;
mod library;

use spirvkit::Module;
use spirvkit::text::{self, AssembleOptions};

const DEVICE_POINTERS: &str = include_str!("device-pointers.spvasm");
const FUTURE_ENUMERANTS: &str = include_str!("future-enumerants.spvasm");
const KERNEL: &str = include_str!("kernel.spvasm");
const SHADERS: &str = include_str!("shaders.spvasm");

/// Ids that are written as numbers keep them.
fn assemble(source: &str) -> Module<'static> {
    let options = AssembleOptions { preserve_numeric_ids: true, ..AssembleOptions::default() };
    text::assemble(source.as_bytes(), &options).unwrap()
}
