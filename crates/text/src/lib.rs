//! SPIR-V as text: the assembler, the disassembler, and a printer for diagnostics.
//!
//! ```
//! use spirvkit_text::{AssembleOptions, Printer, assemble};
//!
//! let module = assemble("%t = OpTypeInt 32 0\n%c = OpConstant %t 7", &AssembleOptions::default())?;
//! let printer = Printer::new(&module);
//! assert_eq!(printer.instruction(module.instruction(1)), "%uint_7 = OpConstant %uint 7");
//! # Ok::<(), spirvkit_text::Errors>(())
//! ```

mod assemble;
mod directive;
mod disassemble;
mod hex;
mod interner;
mod number;

pub use assemble::{
    AssembleOptions, Error, Errors, SourceMap, assemble, assemble_from, assemble_with_map, decode,
};
pub use disassemble::{Damage, DisassembleOptions, Disassembler, Printer, disassemble};
pub use hex::read_hex_dump;
use spirvkit_core::spec::{ExtInstSet, Table};

/// Every version of the shader debug set goes by the names of the newest.
fn instructions_in_text(set: ExtInstSet) -> &'static Table {
    if set == ExtInstSet::ShaderDebugInfo100 { ExtInstSet::ShaderDebugInfo } else { set }.instructions()
}
