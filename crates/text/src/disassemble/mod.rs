//! The disassembler.

mod names;
mod printer;

use std::io::{self, Write};

pub use printer::Printer;
use spirvkit_core::spec::Op;
use spirvkit_core::{Instruction, Module};

use crate::number::NumberType;

/// How to disassemble. The default is that of `spirvkit dis`.
#[derive(Clone, Copy, Debug, Default)]
pub struct DisassembleOptions {
    /// Show ids as numbers, not as friendly names.
    pub raw_ids: bool,
    /// Leave out the header's comments.
    pub no_header: bool,
    /// Do not line up the opcodes.
    pub no_indent: bool,
}

/// The text of a module, with U+FFFD for bytes of strings that are not UTF-8.
pub fn disassemble(module: &Module<'_>, options: &DisassembleOptions) -> String {
    let mut text = Vec::new();
    let _ = disassemble_to(module, options, &mut text);
    String::from_utf8(text).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// Writes the text of a module.
pub fn disassemble_to(
    module: &Module<'_>,
    options: &DisassembleOptions,
    mut output: impl Write,
) -> io::Result<()> {
    let printer = if options.raw_ids { Printer::with_raw_ids(module) } else { Printer::new(module) };
    if !options.no_header {
        writeln!(output, "; SPIR-V\n{}{}", crate::directive::VERSION, module.header().version)?;
    }
    for instruction in module.instructions() {
        let head = instruction.result().map_or(0, |id| printer.name(id).len() + 3);
        let indent = if options.no_indent { 0 } else { 15usize.saturating_sub(head) };
        writeln!(output, "{:indent$}{}", "", printer.instruction(instruction))?;
    }
    Ok(())
}

/// The type of the literals of a constant or an `OpSwitch`, if it is declared before them.
fn literal_type(module: &Module<'_>, instruction: Instruction<'_>) -> Option<NumberType> {
    let earlier = |id| module.definition(id).filter(|found| found.index() < instruction.index());
    if instruction.op() != Op::Switch {
        return NumberType::declared_by(earlier(instruction.id(1))?);
    }
    let selector_type = earlier(earlier(instruction.id(1))?.result_type()?)?;
    NumberType::declared_by(selector_type).filter(|_| selector_type.op() == Op::TypeInt)
}
