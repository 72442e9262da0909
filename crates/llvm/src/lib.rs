//! Translates between LLVM IR and SPIR-V for OpenCL, without LLVM.
//!
//! ```no_run
//! use spirvkit_llvm::{FromLlvmOptions, from_llvm};
//!
//! let translation = from_llvm(&std::fs::read("kernel.bc")?, &FromLlvmOptions::default())?;
//! std::fs::write("kernel.spv", translation.bytes())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod builtins;
mod from_llvm;
mod to_llvm;

pub use from_llvm::{
    ExtensionChoices, FromLlvmError, FromLlvmOptions, Translation, from_llvm, from_llvm_module,
};
pub use spirvkit_bitcode as bitcode;
pub use spirvkit_eval::{Scalar, SpecValue, Specialization};
pub use to_llvm::{BuiltinStyle, ToLlvmError, ToLlvmOptions, to_llvm};
