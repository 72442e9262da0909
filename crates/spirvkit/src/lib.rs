//! The SPIR-V toolchain in pure Rust.
