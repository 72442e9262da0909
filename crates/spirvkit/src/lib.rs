//! The SPIR-V toolchain in pure Rust.
//!
//! [`Module`] reads and writes binaries, and [`spec`] is the grammar. Each heavier part is a module
//! behind the cargo feature of the same name.

#[cfg(feature = "val")]
pub mod checked;
#[cfg(feature = "cli")]
pub mod cli;

pub use spirvkit_core::*;
#[cfg(feature = "llvm")]
pub use spirvkit_llvm as llvm;
#[cfg(feature = "opt")]
pub use spirvkit_opt as opt;
#[cfg(feature = "reflect")]
pub use spirvkit_reflect as reflect;
#[cfg(feature = "run")]
pub use spirvkit_run as run;
#[cfg(feature = "text")]
pub use spirvkit_text as text;
#[cfg(feature = "val")]
pub use spirvkit_val as val;
