//! The fast way to write a listing in which no line depends on another.

use std::io::{self, Write};
use std::mem::take;
use std::ops::Range;

use super::Disassembler;
use super::line::{Indent, ROOM_BYTES, write_line};
use super::listing::Listing;

/// Small enough to stay in the processor's cache.
const BUFFER_BYTES: usize = 128 << 10;

pub(super) struct PlainWriter<'a> {
    source: &'a Disassembler<'a>,
    /// Has the patterns, and lays out the instructions that have no pattern.
    listing: Listing<'a>,
    buffer: Vec<u8>,
}

impl<'a> PlainWriter<'a> {
    pub fn new(source: &'a Disassembler<'a>) -> Self {
        let module = source.printer.module;
        let buffer = vec![0; BUFFER_BYTES.min(module.bytes().len() * 4 + ROOM_BYTES)];
        Self { source, listing: Listing::new(source), buffer }
    }

    pub fn write(&mut self, indexes: Range<u32>, output: &mut dyn Write) -> io::Result<()> {
        let module = self.source.printer.module;
        let (mut index, mut filled) = (indexes.start, 0);
        while let Some(instruction) = module.range(index..indexes.end).next() {
            if self.buffer.len() - filled < ROOM_BYTES {
                output.write_all(&self.buffer[..take(&mut filled)])?;
            }
            if self.listing.patterns.learn(instruction).is_some() {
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
        let (names, size) = (&self.source.printer.names, self.buffer.len());
        let indent = Indent { column: self.listing.indent, nesting: 0 };
        let (mut room, mut left) = (&mut self.buffer[filled..], most);
        while left > 0
            && let Some(bytes) = room.first_chunk_mut()
            && let Some(pattern) = self.listing.patterns.known(words)
        {
            words = pattern.after;
            let Some(length) = write_line(bytes, pattern, names, indent) else { break };
            (room, left) = (&mut room[length..], left - 1);
        }
        (most - left, size - room.len())
    }
}
