//! The fast way to write a listing in which no line depends on another.

use std::io::{self, Write};
use std::ops::Range;

use spirvkit_core::Id;
use spirvkit_core::spec::Shape;

use super::Disassembler;
use super::listing::Listing;
use super::names::Names;
use super::patterns::{Pattern, Patterns, Snippet};
use crate::number::decimal_digits;

/// Small enough to stay in the processor's cache.
const BUFFER_BYTES: usize = 128 << 10;
/// Room for a line's indentation, opcode and tail, and for the padding of its last copy.
const LINE_OVERHEAD: usize = 128;

pub(super) struct PlainWriter<'a> {
    source: &'a Disassembler<'a>,
    patterns: Patterns<'a>,
    /// Lays out the instructions that have no pattern.
    listing: Listing<'a>,
    buffer: Vec<u8>,
}

impl<'a> PlainWriter<'a> {
    pub fn new(source: &'a Disassembler<'a>) -> Self {
        let module = source.printer.module;
        let buffer = vec![0; BUFFER_BYTES.min(module.bytes().len() * 4)];
        Self { source, patterns: Patterns::new(module), listing: Listing::new(source), buffer }
    }

    pub fn write(&mut self, indexes: Range<u32>, output: &mut dyn Write) -> io::Result<()> {
        let (printer, indent) = (&self.source.printer, self.listing.indent);
        let widest_id = printer.names.longest() + " %".len();
        let mut line = Cursor { buffer: &mut self.buffer, at: 0 };
        for instruction in printer.module.range(indexes) {
            let room = LINE_OVERHEAD + widest_id.saturating_mul(instruction.words().len());
            match self.patterns.of(instruction) {
                Some((pattern, ids)) if line.make_room(room, output)? => {
                    line.instruction(pattern, instruction.op().shape(), ids, &printer.names, indent)
                }
                _ => match self.listing.lone_line(instruction) {
                    text if line.make_room(text.len(), output)? => line.bytes(text),
                    text => output.write_all(text)?,
                },
            }
        }
        output.write_all(&line.buffer[..line.at])
    }
}

/// Unlike a `Vec`'s length, `at` stays in a register.
struct Cursor<'b> {
    buffer: &'b mut [u8],
    at: usize,
}

impl Cursor<'_> {
    /// Empties the buffer if need be, and tells whether `length` bytes fit then.
    #[inline(always)]
    fn make_room(&mut self, length: usize, output: &mut dyn Write) -> io::Result<bool> {
        if length <= self.buffer.len() - self.at {
            return Ok(true);
        }
        output.write_all(&self.buffer[..std::mem::take(&mut self.at)])?;
        Ok(length <= self.buffer.len())
    }

    #[inline(always)]
    fn bytes(&mut self, bytes: &[u8]) {
        self.padded(bytes, bytes.len());
    }

    #[inline(always)]
    fn padded(&mut self, bytes: &[u8], length: usize) {
        self.buffer[self.at..self.at + bytes.len()].copy_from_slice(bytes);
        self.at += length;
    }

    #[inline(always)]
    fn snippet(&mut self, snippet: &Snippet) {
        self.padded(&snippet.bytes, snippet.len.into());
    }

    /// Writes the id after the spaces that make it at least `width` bytes, and `prefix`.
    #[inline(always)]
    fn id(&mut self, id: u32, names: &Names, prefix: &[u8], width: usize) {
        let mut start = |length: usize| {
            if width > 0 {
                self.padded(&[b' '; 16], width.saturating_sub(length));
            }
            self.bytes(prefix);
        };
        if let Some((text, length)) = names.padded(Id(id)) {
            start(length);
            match text.first_chunk::<32>() {
                Some(chunk) if length <= chunk.len() => self.padded(chunk, length),
                _ => self.bytes(&text[..length]),
            }
        } else if let Some((digits, length)) = decimal_digits(id.into()) {
            start(length);
            self.padded(&digits, length);
        } else {
            let digits = id.to_string();
            start(digits.len());
            self.bytes(digits.as_bytes());
        }
    }

    #[inline(always)]
    fn instruction(&mut self, pattern: &Pattern, shape: Shape, ids: &[u32], names: &Names, indent: usize) {
        let (leading, arguments) = ids.split_at(shape.first_argument() - 1);
        match leading.last() {
            Some(&result) => {
                self.id(result, names, b"%", indent.saturating_sub("% = ".len()));
                self.bytes(b" = ");
            }
            None => self.padded(&[b' '; 16], indent),
        }
        self.snippet(&pattern.opcode);
        if let &[result_type, _] = leading {
            self.id(result_type, names, b" %", 0);
        }
        for &argument in arguments {
            self.id(argument, names, b" %", 0);
        }
        self.snippet(&pattern.tail);
    }
}
