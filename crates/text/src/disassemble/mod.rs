//! The disassembler.

mod blocks;
mod line;
mod listing;
mod names;
mod parallel;
mod patterns;
mod plain;
mod printer;
mod survey;

use std::io::{self, Write};

use listing::Listing;
use names::Names;
use plain::PlainWriter;
pub use printer::Printer;
use spirvkit_core::spec::{Generator, Op};
use spirvkit_core::{Instruction, Module};
pub use survey::Damage;
use survey::Survey;

use crate::directive::{KEEP_IDS, VERSION};
use crate::number::NumberType;

/// How to disassemble. The default is that of `spirvkit dis` into a file.
#[derive(Clone, Copy, Debug, Default)]
pub struct DisassembleOptions {
    /// Show ids as numbers, not as friendly names.
    pub raw_ids: bool,
    /// Leave out the header's comments.
    pub no_header: bool,
    /// Do not line up the opcodes.
    pub no_indent: bool,
    /// Indent blocks by their nesting in structured control flow.
    pub nested_indent: bool,
    /// Show blocks in the order of their structure, not of the module.
    pub reorder_blocks: bool,
    /// Show each instruction's offset in bytes.
    pub offsets: bool,
    /// Add section titles, and show decorations beside their targets.
    pub comments: bool,
    /// Colour the text with terminal escapes.
    pub color: bool,
    /// Show every instruction with an unknown value as `OpUnknown`, and do not protect its ids from
    /// being renumbered when the text is assembled.
    pub handle_unknown_opcodes: bool,
}

/// The text of a module, with U+FFFD for bytes of strings that are not UTF-8.
///
/// [`Disassembler`] writes the exact bytes, and tells whether the module is damaged.
pub fn disassemble(module: &Module<'_>, options: &DisassembleOptions) -> String {
    let mut text = Vec::new();
    Disassembler::new(module, options).write_to(&mut text).expect("writing to memory cannot fail");
    String::from_utf8(text).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// A module that is ready to be streamed as text.
pub struct Disassembler<'m> {
    printer: Printer<'m>,
    options: DisassembleOptions,
    survey: Survey,
    /// Whether raw words may hold ids, so that the assembler must not renumber any.
    keeps_ids: bool,
}

impl<'m> Disassembler<'m> {
    /// Looks the module over, and names its ids.
    pub fn new(module: &'m Module<'m>, options: &DisassembleOptions) -> Self {
        let survey = Survey::of(module);
        let keeps_ids =
            survey.has_raw_words || !(survey.unknown.is_empty() || options.handle_unknown_opcodes);
        let naming_end = if options.raw_ids || keeps_ids { 0 } else { survey.naming_end };
        let printer =
            Printer { module, names: Names::friendly(module, naming_end), has_color: options.color };
        Self { printer, options: *options, survey, keeps_ids }
    }

    /// What is malformed. The text shows as much of those instructions as can be read.
    pub fn damage(&self) -> &[Damage] {
        &self.survey.damage
    }

    /// Whether the text shows words that the grammar does not explain, among which may be ids.
    pub fn has_raw_words(&self) -> bool {
        self.keeps_ids
    }

    /// Writes the text, in large pieces: `output` needs no buffer.
    pub fn write_to(&self, mut output: impl Write + Send) -> io::Result<()> {
        output.write_all(self.header().as_bytes())?;
        let DisassembleOptions { nested_indent, reorder_blocks, offsets, comments, color, .. } = self.options;
        if nested_indent || reorder_blocks || offsets || comments || color {
            return Listing::new(self).write(&mut output);
        }
        let module = self.printer.module;
        parallel::write_in_order(parallel::threads_for(module), module.instruction_count(), output, || {
            let mut writer = PlainWriter::new(self);
            move |indexes, output: &mut dyn Write| writer.write(indexes, output)
        })
    }

    fn header(&self) -> String {
        let header = self.printer.module.header();
        let mut text = String::new();
        if !self.options.no_header {
            let generator = match Generator::from_word(header.generator) {
                Some(Generator { vendor, tool: Some(tool), .. }) => format!("{vendor} {tool}"),
                Some(Generator { vendor, .. }) => vendor.into(),
                None => format!("Unknown({})", header.generator >> 16),
            };
            text += &format!("; SPIR-V\n{VERSION}{}\n", header.version);
            text += &format!("; Generator: {generator}; {}\n", header.generator & 0xffff);
            text += &format!("; Bound: {}\n; Schema: {}\n", header.bound, header.schema);
        }
        if self.keeps_ids {
            text += &format!("{KEEP_IDS}{}\n", header.bound);
        }
        text
    }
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
