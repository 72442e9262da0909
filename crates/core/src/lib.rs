//! Read, write, build, edit and analyse SPIR-V modules.

#[cfg(target_endian = "big")]
compile_error!("spirvkit reads strings in place, which needs a little-endian host");

pub mod analysis;
#[cfg(feature = "build")]
pub mod build;
mod editor;
mod environment;
mod id;
mod instruction;
pub mod limits;
mod module;
mod operand;
#[cfg(any(feature = "build", feature = "typed"))]
pub mod parameters;
mod section;
mod string;
#[cfg(feature = "typed")]
pub mod typed;

pub use editor::{At, EditError, Editor, Place, Use};
pub use environment::{Environment, UnknownEnvironment};
pub use id::{Id, IdMap};
pub use instruction::{Context, Instruction};
pub use module::{Block, Function, Header, Instructions, Module, ReadError, words_from_bytes};
pub use operand::{Operand, OperandError, Operands};
pub use section::Section;
pub use spirvkit_spec as spec;
pub use string::{LiteralString, printable};
