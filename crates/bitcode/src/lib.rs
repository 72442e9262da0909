//! LLVM IR without LLVM: a compact in-memory form, a reader for the bitcode of LLVM 15 to 22, and
//! writers of bitcode and text for LLVM 17 and later.
//!
//! A [`Module`] is a set of tables that refer to each other by small `Copy` ids. Index the module
//! (or a function's [`Body`]) with an id to get what it names.
//!
//! ```no_run
//! let module = spirvkit_bitcode::read(&std::fs::read("kernel.bc")?)?;
//! for function in &module.functions {
//!     println!("{}: {}", function.name, module.types.display(function.ty));
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod codes;
mod error;
mod ir;

mod portable;
mod print;
mod read;
mod write;

use spirvkit_core::limits;

pub use error::{Error, ErrorKind};
pub use ir::*;
pub use print::print;
pub use read::read;
pub use write::write;

/// Whether a file starts as bitcode does, bare or wrapped.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    matches!(bytes.first_chunk(), Some(&(codes::MAGIC | codes::WRAPPER_MAGIC)))
}
