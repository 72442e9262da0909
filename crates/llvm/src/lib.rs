//! Translates between LLVM IR and SPIR-V for OpenCL, without LLVM.

pub mod builtins;
