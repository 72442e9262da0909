//! Writes LLVM's bitstream container.

use crate::codes::{self, abbreviation};

/// The width of abbreviation ids within every block.
const ID_WIDTH: u32 = 4;

/// How an abbreviation writes a field.
#[derive(Clone, Copy)]
pub(crate) enum Encoding {
    /// In chunks of this many bits.
    Variable(u32),
    /// As many more fields as there are, each in chunks of this many bits.
    Array(u32),
    Blob,
}

#[derive(Default)]
pub(crate) struct Stream {
    bytes: Vec<u8>,
    /// Fewer than 32 bits that are not in `bytes` yet.
    pending: u64,
    pending_count: u32,
    /// Where each open block's content starts.
    open: Vec<usize>,
}

impl Stream {
    /// A stream that starts with the magic number.
    pub fn file(capacity: usize) -> Self {
        let mut bytes = Vec::with_capacity(capacity);
        bytes.extend(codes::MAGIC);
        Self { bytes, ..Self::default() }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.align();
        self.bytes
    }

    #[inline]
    pub fn fixed(&mut self, value: u64, width: u32) {
        self.pending |= value << self.pending_count;
        self.pending_count += width;
        if self.pending_count >= 32 {
            self.bytes.extend_from_slice(&(self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.pending_count -= 32;
        }
    }

    #[inline]
    pub fn variable(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    fn align(&mut self) {
        self.fixed(0, self.pending_count.wrapping_neg() % 32);
    }

    pub fn enter(&mut self, block: u64) {
        self.fixed(abbreviation::ENTER_BLOCK, if self.open.is_empty() { 2 } else { ID_WIDTH });
        self.variable(block, 8);
        self.variable(ID_WIDTH.into(), 4);
        self.align();
        self.fixed(0, 32);
        self.open.push(self.bytes.len());
    }

    pub fn leave(&mut self) {
        self.fixed(abbreviation::END_BLOCK, ID_WIDTH);
        self.align();
        if let Some(start) = self.open.pop() {
            let words = (self.bytes.len() - start) as u32 / 4;
            self.bytes[start - 4..start].copy_from_slice(&words.to_le_bytes());
        }
    }

    #[inline]
    pub fn record(&mut self, code: u64, fields: &[u64]) {
        self.fixed(abbreviation::UNABBREVIATED, ID_WIDTH);
        self.variable(code, 6);
        self.array(fields, 6);
    }

    /// A record of `fields` and then the bytes of `text`.
    pub fn text(&mut self, code: u64, fields: &[u64], text: &str) {
        self.fixed(abbreviation::UNABBREVIATED, ID_WIDTH);
        self.variable(code, 6);
        self.variable((fields.len() + text.len()) as u64, 6);
        fields.iter().copied().chain(text.bytes().map(u64::from)).for_each(|field| self.variable(field, 6));
    }

    #[inline]
    fn array(&mut self, fields: &[u64], width: u32) {
        self.variable(fields.len() as u64, 6);
        fields.iter().for_each(|&field| self.variable(field, width));
    }

    /// Defines the next abbreviation, for records with this code.
    pub fn define(&mut self, code: u64, encodings: &[Encoding]) {
        let arrays = encodings.iter().filter(|encoding| matches!(encoding, Encoding::Array(_))).count();
        self.fixed(abbreviation::DEFINE, ID_WIDTH);
        self.variable((1 + encodings.len() + arrays) as u64, 5);
        self.fixed(1, 1);
        self.variable(code, 8);
        // Each operand is a clear bit, for "not a literal", and the number of its encoding.
        for &encoding in encodings {
            if let Encoding::Array(_) = encoding {
                self.fixed(3 << 1, 4);
            }
            match encoding {
                Encoding::Variable(width) | Encoding::Array(width) => {
                    self.fixed(2 << 1, 4);
                    self.variable(width.into(), 5);
                }
                Encoding::Blob => self.fixed(5 << 1, 4),
            }
        }
    }

    /// A record by the block's abbreviation number `index`, which has these encodings.
    #[inline(always)]
    pub fn abbreviated(&mut self, index: usize, encodings: &[Encoding], fields: &[u64]) {
        self.fixed(abbreviation::FIRST_DEFINED + index as u64, ID_WIDTH);
        for (position, &encoding) in encodings.iter().enumerate() {
            match encoding {
                Encoding::Variable(width) => self.variable(fields[position], width),
                Encoding::Array(width) => self.array(&fields[position..], width),
                Encoding::Blob => {}
            }
        }
    }

    /// A record that ends in a blob, by what must be the first abbreviation of its block.
    pub fn blob(&mut self, code: u64, fields: &[u64], blob: &[u8]) {
        let encodings = [vec![Encoding::Variable(6); fields.len()], vec![Encoding::Blob]].concat();
        self.define(code, &encodings);
        self.abbreviated(0, &encodings, fields);
        self.variable(blob.len() as u64, 6);
        self.align();
        self.bytes.extend_from_slice(blob);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
    }
}
