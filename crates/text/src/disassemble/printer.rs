//! The text of one instruction.

use spirvkit_core::spec::{Bits, Category, ExtInstSet, Op, OperandKind};
use spirvkit_core::{Context, Id, Instruction, Module, Operand};

use super::literal_type;
use super::names::Names;
use crate::SourceMap;
use crate::number::{NumberType, write_decimal};

/// Shows ids and instructions of a module, however malformed, as the disassembler would.
pub struct Printer<'m> {
    pub(super) module: &'m Module<'m>,
    pub(super) names: Names,
    pub(super) has_color: bool,
}

pub(super) const RESET: &[u8] = b"\x1b[0m";
const RED: &[u8] = b"\x1b[31m";
const GREEN: &[u8] = b"\x1b[32m";
const YELLOW: &[u8] = b"\x1b[33m";

impl<'m> Printer<'m> {
    /// A printer with friendly names. Making them takes a pass over the module.
    pub fn new(module: &'m Module<'m>) -> Self {
        Self { module, names: Names::friendly(module, module.instruction_count()), has_color: false }
    }

    /// A printer with the names that the module's text used.
    pub fn with_source(module: &'m Module<'m>, map: &SourceMap) -> Self {
        Self { module, names: Names::as_written(module, map), has_color: false }
    }

    /// A printer that shows ids as numbers.
    pub fn with_raw_ids(module: &'m Module<'m>) -> Self {
        Self { module, names: Names::default(), has_color: false }
    }

    /// The name of `id`, with its `%`.
    pub fn name(&self, id: Id) -> String {
        let mut out = Vec::new();
        self.write_name(id, &mut out);
        String::from_utf8_lossy(&out).into_owned()
    }

    /// The instruction, without indentation. Words that cannot be read show as `!N`.
    pub fn instruction(&self, instruction: Instruction<'_>) -> String {
        let mut out = Vec::new();
        if let Some(result) = instruction.result() {
            self.write_name(result, &mut out);
            out.extend_from_slice(b" = ");
        }
        self.write_body(instruction, &mut out);
        String::from_utf8_lossy(&out).into_owned()
    }

    #[inline(always)]
    pub(super) fn write_name(&self, id: Id, out: &mut Vec<u8>) {
        out.push(b'%');
        self.names.write(id, out);
    }

    #[inline(always)]
    pub(super) fn color(&self, code: &[u8], out: &mut Vec<u8>) {
        if self.has_color {
            out.extend_from_slice(code);
        }
    }

    /// The opcode and the operands, less the result.
    #[inline]
    pub(super) fn write_body(&self, instruction: Instruction<'_>, out: &mut Vec<u8>) {
        let Some(name) = instruction.op().name() else { return write_unknown(instruction, out) };
        out.extend_from_slice(name.as_bytes());
        for operand in instruction.operands().filter(|operand| operand.kind != OperandKind::IdResult) {
            out.push(b' ');
            if self.write_operand(instruction, operand, out).is_none() {
                out.pop();
                return write_words(b" !", instruction.words_from(operand.at), out);
            }
        }
    }

    /// Writes nothing, and gives `None`, for an operand that has no text but its words.
    #[inline(always)]
    pub(super) fn write_operand(
        &self,
        instruction: Instruction<'_>,
        operand: Operand<'_>,
        out: &mut Vec<u8>,
    ) -> Option<()> {
        if operand.kind.category() == Category::Id {
            self.color(YELLOW, out);
            self.write_name(operand.id(), out);
        } else {
            self.write_literal_or_name(instruction, operand, out)?;
        }
        self.color(RESET, out);
        Some(())
    }

    fn write_literal_or_name(
        &self,
        instruction: Instruction<'_>,
        operand: Operand<'_>,
        out: &mut Vec<u8>,
    ) -> Option<()> {
        let word = operand.word();
        match operand.kind {
            OperandKind::LiteralInteger => self.write_number(NumberType::U32, operand, out)?,
            OperandKind::LiteralFloat => self.write_number(NumberType::F32, operand, out)?,
            OperandKind::LiteralContextDependentNumber => {
                self.write_number(literal_type(self.module, instruction)?, operand, out)?
            }
            OperandKind::LiteralString => self.write_string(instruction, operand, out)?,
            OperandKind::LiteralExtInstInteger => {
                // `spirv-dis` has no name for the one instruction of this set, and `spirv-as` takes none.
                let named = instruction.extended().filter(|&(set, _)| set != ExtInstSet::DebugBreak);
                let entry = named.and_then(|(set, number)| crate::instructions_in_text(set).get(number));
                (entry.is_some() || instruction.is_non_semantic()).then(|| self.color(RED, out))?;
                match entry {
                    Some(entry) => out.extend_from_slice(entry.name.as_bytes()),
                    None => write_decimal(word.into(), out),
                }
            }
            OperandKind::LiteralSpecConstantOpInteger => {
                let name = Some(Op(word))
                    .filter(|op| op.is_spec_constant_operation())?
                    .name()?
                    .strip_prefix("Op")?;
                self.color(RED, out);
                out.extend_from_slice(name.as_bytes());
            }
            kind if kind.category() == Category::Mask && word.count_ones() > 1 => {
                write_mask(kind, word, out)?
            }
            kind => out.extend_from_slice(kind.enumerants().get(word)?.name.as_bytes()),
        }
        Some(())
    }

    #[inline]
    fn write_number(&self, number_type: NumberType, operand: Operand<'_>, out: &mut Vec<u8>) -> Option<()> {
        (number_type.has_text() && number_type.word_count() == operand.words.len()).then(|| {
            self.color(RED, out);
            number_type.write(operand.bits(), out);
            self.color(RESET, out);
        })
    }

    fn write_string(
        &self,
        instruction: Instruction<'_>,
        operand: Operand<'_>,
        out: &mut Vec<u8>,
    ) -> Option<()> {
        let string = operand.string();
        if instruction.op() == Op::ExtInstImport && Context::of_import(string) == Context::None {
            return None;
        }
        out.push(b'"');
        self.color(GREEN, out);
        let mut written = 0;
        for special in memchr::memchr2_iter(b'"', b'\\', string.0) {
            out.extend_from_slice(&string.0[written..special]);
            out.push(b'\\');
            written = special;
        }
        out.extend_from_slice(&string.0[written..]);
        self.color(RESET, out);
        out.push(b'"');
        Some(())
    }
}

fn write_mask(kind: OperandKind, mask: u32, out: &mut Vec<u8>) -> Option<()> {
    let names = Bits(mask).map(|bit| Some(kind.enumerants().get(bit)?.name));
    names.clone().try_for_each(|name| name.map(drop))?;
    for name in names.flatten() {
        out.extend_from_slice(name.as_bytes());
        out.push(b'|');
    }
    out.pop().map(drop)
}

fn write_words(prefix: &[u8], words: &[u32], out: &mut Vec<u8>) {
    for &word in words {
        out.extend_from_slice(prefix);
        write_decimal(word.into(), out);
    }
}

pub(super) fn write_unknown(instruction: Instruction<'_>, out: &mut Vec<u8>) {
    write_words(b"OpUnknown(", &[instruction.op().0], out);
    write_words(b", ", &[instruction.words().len() as u32], out);
    out.push(b')');
    write_words(b" ", instruction.words_from(1), out);
}
