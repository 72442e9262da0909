//! The SPIR-V grammar as Rust.
//!
//! Every enum and mask is an open newtype over a `u32`, so values from a newer grammar survive.
//!
//! ```
//! use spirvkit_spec::{Capability, FunctionControl, GroupOperation, Op};
//!
//! assert_eq!(Op::from_name("OpIAdd"), Some(Op::IAdd));
//! assert_eq!(GroupOperation(99).to_string(), "GroupOperation(99)");
//! assert_eq!((FunctionControl::Inline | FunctionControl::Pure).to_string(), "Inline|Pure");
//! assert_eq!(Op::ReadPipe.entry().unwrap().capabilities, [Capability::Pipes]);
//! ```
#![no_std]

#[macro_use]
mod newtypes;
#[macro_use]
mod table;
#[rustfmt::skip]
mod generated;
mod grammar;
mod opcodes;
mod plain;
mod version;
mod walk;

pub use generated::enums::*;
pub use generated::extended::*;
pub use generated::instructions::{Class, Op};
pub use generated::kinds::OperandKind;
pub use grammar::{Category, Entry, Generator, OperandInfo, Quantifier};
pub use newtypes::{Bits, UnknownName};
pub use opcodes::Shape;
pub use plain::PlainOperands;
pub use table::Table;
pub use version::Version;
pub use walk::OperandWalk;

/// The first word of every module.
pub const MAGIC: u32 = 0x0723_0203;
