//! The fast way to write a listing in which no line depends on another.

use std::io::{self, Write};
use std::mem::take;
use std::ops::Range;

use spirvkit_core::Id;

use super::Disassembler;
use super::listing::Listing;
use super::names::Names;
use super::patterns::{Ending, Pattern, Patterns, Snippet};
use crate::number::decimal_digits;

/// Small enough to stay in the processor's cache.
const BUFFER_BYTES: usize = 128 << 10;
/// A longer line is left to [`Listing`].
const LINE_BYTES: usize = 1024;
/// The most that one copy writes, padding included.
const COPY_BYTES: usize = 32;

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
        let buffer = vec![0; BUFFER_BYTES.min(module.bytes().len() * 4 + LINE_BYTES + COPY_BYTES)];
        Self { source, patterns: Patterns::new(module), listing: Listing::new(source), buffer }
    }

    pub fn write(&mut self, indexes: Range<u32>, output: &mut dyn Write) -> io::Result<()> {
        let module = self.source.printer.module;
        let (mut index, mut filled) = (indexes.start, 0);
        while let Some(instruction) = module.range(index..indexes.end).next() {
            if self.buffer.len() - filled < LINE_BYTES + COPY_BYTES {
                output.write_all(&self.buffer[..take(&mut filled)])?;
            }
            if self.patterns.learn(instruction).is_some() {
                let words = &module.words()[module.word_offset(index)..];
                let (lines, bytes) = self.known_lines(words, indexes.end - index, filled);
                (index, filled) = (index + lines, bytes);
                if lines > 0 {
                    continue;
                }
            }
            let text = self.listing.lone_line(instruction);
            if let Some(place) = self.buffer[filled..].get_mut(..text.len()) {
                place.copy_from_slice(text);
                filled += text.len();
            } else {
                output.write_all(&self.buffer[..take(&mut filled)])?;
                output.write_all(text)?;
            }
            index += 1;
        }
        output.write_all(&self.buffer[..filled])
    }

    /// Writes up to `most` lines, while their patterns are known and there is room. Tells how many
    /// they were, and how far the buffer is filled then.
    #[inline(never)]
    fn known_lines(&mut self, mut words: &[u32], most: u32, filled: usize) -> (u32, usize) {
        let (names, indent, size) = (&self.source.printer.names, self.listing.indent, self.buffer.len());
        let (mut room, mut left) = (&mut self.buffer[filled..], most);
        while left > 0
            && let Some(bytes) = room.first_chunk_mut()
            && let Some(pattern) = self.patterns.known(words)
        {
            let mut line = Line { bytes, length: 0, names };
            words = pattern.after;
            line.instruction(pattern, indent);
            let length @ ..=LINE_BYTES = line.length else { break };
            (room, left) = (&mut room[length..], left - 1);
        }
        (most - left, size - room.len())
    }
}

/// Text that wraps around when it is too long, so that no copy has to check for room.
struct Line<'b> {
    bytes: &'b mut [u8; LINE_BYTES + COPY_BYTES],
    length: usize,
    names: &'b Names,
}

impl Line<'_> {
    #[inline(always)]
    fn padded<const N: usize>(&mut self, bytes: &[u8; N], length: usize) {
        self.bytes[self.length % LINE_BYTES..][..N].copy_from_slice(bytes);
        self.length += length;
    }

    #[inline(always)]
    fn text<const N: usize>(&mut self, bytes: &[u8; N]) {
        self.padded(bytes, N);
    }

    #[inline(always)]
    fn snippet(&mut self, snippet: &Snippet) {
        self.padded(&snippet.bytes, snippet.len.into());
    }

    /// Writes `prefix`, after the spaces that make what follows it `width` bytes if it has `length`.
    #[inline(always)]
    fn start<const N: usize>(&mut self, prefix: &[u8; N], length: usize, width: Option<usize>) {
        if let Some(width) = width {
            self.padded(&[b' '; 16], width.saturating_sub(length));
        }
        self.text(prefix);
    }

    #[inline(always)]
    fn number<const N: usize>(&mut self, number: u32, prefix: &[u8; N], width: Option<usize>) {
        if let Some((digits, length)) = decimal_digits(number.into()) {
            self.start(prefix, length, width);
            self.padded(&digits, length);
        } else {
            let (digits, length) = long_digits(number);
            self.start(prefix, length, width);
            self.padded(&digits, length);
        }
    }

    #[inline(always)]
    fn id<const N: usize>(&mut self, id: u32, prefix: &[u8; N], width: Option<usize>) {
        let Some((text, length)) = self.names.padded(Id(id)) else { return self.number(id, prefix, width) };
        self.start(prefix, length, width);
        match text.first_chunk::<COPY_BYTES>() {
            Some(chunk) if length <= COPY_BYTES => self.padded(chunk, length),
            _ => {
                copy_name(&text[..length], &mut self.bytes[self.length % LINE_BYTES..]);
                self.length += length;
            }
        }
    }

    #[inline(always)]
    fn instruction(&mut self, Pattern { form, ids, text, rest, .. }: Pattern<'_, '_>, indent: usize) {
        let (result_type, result, arguments) = match (form.result_words, ids) {
            (2, [result_type, result, arguments @ ..]) => (Some(*result_type), Some(*result), arguments),
            (1, [result, arguments @ ..]) => (None, Some(*result), arguments),
            _ => (None, None, ids),
        };
        if let Some(result) = result {
            self.id(result, b"%", Some(indent.saturating_sub("% = ".len())));
            self.padded(b" =  ", " = ".len());
        } else {
            self.padded(&[b' '; 16], indent);
        }
        self.snippet(&form.opcode);
        if let Some(result_type) = result_type {
            self.id(result_type, b" %", None);
        }
        for &argument in arguments {
            self.id(argument, b" %", None);
        }
        if let Some(text) = text {
            self.snippet(text);
        }
        for &word in rest {
            match form.ending {
                Ending::Extended => self.id(word, b" %", None),
                _ => self.number(word, b" ", None),
            }
        }
        self.text(b"\n");
    }
}

#[cold]
fn long_digits(number: u32) -> ([u8; 16], usize) {
    let (mut digits, length) = ([0; 16], number.ilog10() as usize + 1);
    digits[..length].iter_mut().rfold(number, |rest, digit| {
        *digit = b'0' + (rest % 10) as u8;
        rest / 10
    });
    (digits, length)
}

/// A name that does not fit makes its line too long, and is not needed.
#[cold]
fn copy_name(name: &[u8], room: &mut [u8]) {
    if let Some(place) = room.get_mut(..name.len()) {
        place.copy_from_slice(name);
    }
}
