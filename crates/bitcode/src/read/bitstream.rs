//! The bitstream container: nested blocks of records, with abbreviations.

use std::rc::Rc;

use crate::codes::{abbreviation, block};
use crate::error::{Error, Result};
use crate::limits;

/// Reads fields of any width. Past the end it gives zeros, so callers check once for each record.
#[derive(Clone)]
pub(super) struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Bits<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// At least the next 57 bits.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let start = self.position / 8;
        let word = match self.bytes.get(start..start + 8).and_then(|bytes| bytes.try_into().ok()) {
            Some(bytes) => u64::from_le_bytes(bytes),
            None => last_word(self.bytes.get(start..).unwrap_or_default()),
        };
        word >> (self.position % 8)
    }

    #[inline(always)]
    fn fixed(&mut self, width: u8) -> u64 {
        let value = self.peek() & !(u64::MAX << width);
        self.position += usize::from(width);
        value
    }

    #[inline(always)]
    pub(super) fn vbr(&mut self, width: u8) -> u64 {
        self.chunks(width, 1 << (width - 1))
    }

    #[inline(always)]
    fn chunks(&mut self, width: u8, more: u64) -> u64 {
        let mut chunk = self.fixed(width);
        let (mut value, mut shift) = (chunk & !more, 0);
        while chunk & more != 0 && shift < 64 {
            chunk = self.fixed(width);
            shift += u32::from(width - 1);
            value |= (chunk & !more).unbounded_shl(shift);
        }
        value
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    fn remaining(&self) -> u64 {
        (self.bytes.len() * 8).saturating_sub(self.position) as u64
    }

    /// Reads the number of items that follow, each of at least `width` bits.
    #[inline]
    fn count(&mut self, width: u64) -> Result<usize> {
        let count = self.vbr(6);
        if count.saturating_mul(width) > self.remaining() { Err(cut_short()) } else { Ok(count as usize) }
    }
}

#[cold]
fn last_word(rest: &[u8]) -> u64 {
    rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

fn cut_short() -> Error {
    Error::damaged("the file ends in the middle of a block")
}

/// How an abbreviation gives one field. The forms share their reading, since a branch on them is hard to predict.
#[derive(Clone, Copy, Default)]
struct Scalar {
    /// The value of a literal, whose width is 0.
    literal: u64,
    width: u8,
    /// The bit of a chunk that says that another follows, or 0 for a fixed width.
    more: u64,
    is_character: bool,
}

impl Scalar {
    const CHARACTER: Self = Self { literal: 0, width: 6, more: 0, is_character: true };

    #[inline(always)]
    fn read(&self, bits: &mut Bits<'_>) -> u64 {
        const CHARACTERS: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        let value = self.literal | bits.chunks(self.width, self.more);
        if self.is_character { CHARACTERS[value as usize].into() } else { value }
    }
}

enum Tail {
    None,
    Array(Scalar),
    Blob,
}

struct Abbreviation {
    scalars: Vec<Scalar>,
    tail: Tail,
}

/// The code and fields of the record that was read last.
#[derive(Default)]
pub(super) struct Record<'a> {
    /// The code, then the fields, then spare room.
    values: Vec<u64>,
    length: usize,
    pub(super) blob: &'a [u8],
}

impl Record<'_> {
    #[inline]
    pub(super) fn code(&self) -> u64 {
        self.values[0]
    }

    #[inline]
    pub(super) fn fields(&self) -> &[u64] {
        &self.values[1..self.length]
    }

    /// Adds `count` values, for the caller to fill in.
    #[inline(always)]
    fn grow(&mut self, count: usize) -> &mut [u64] {
        let start = self.length;
        self.length += count;
        if self.values.len() < self.length {
            self.values.resize(self.length, 0);
        }
        &mut self.values[start..self.length]
    }
}

pub(super) enum Entry {
    /// The start of a block with this id. The caller enters or skips it.
    Block(u64),
    Record,
    End,
}

/// The state of one open block.
pub(super) struct Block {
    id_width: u8,
    abbreviations: Vec<Rc<Abbreviation>>,
}

pub(super) struct Stream<'a> {
    bits: Bits<'a>,
    /// What `BLOCKINFO` defines for each block id below 32; no other block is ever entered.
    shared: [Vec<Rc<Abbreviation>>; 32],
}

impl<'a> Stream<'a> {
    /// A stream over `bytes`, which follow the magic number.
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bits: Bits::new(bytes), shared: Default::default() }
    }

    pub(super) fn byte_position(&self) -> usize {
        (self.bits.position / 8).min(self.bits.bytes.len())
    }

    /// The id of the next block at the top level. What is too short for a block is padding.
    pub(super) fn next_outermost(&mut self) -> Option<u64> {
        (self.bits.remaining() > 64 && self.bits.fixed(2) == abbreviation::ENTER_BLOCK)
            .then(|| self.bits.vbr(8))
    }

    /// Reads the rest of a block's header: the width of its abbreviation ids and its length in bits.
    fn header(&mut self) -> Result<(u8, usize)> {
        let id_width = self.bits.vbr(4);
        self.bits.align();
        let length = self.bits.fixed(32) * 32;
        if length > self.bits.remaining() {
            return Err(cut_short());
        }
        if !(2..=32).contains(&id_width) {
            return Err(Error::damaged(format_args!("a block has abbreviation ids of {id_width} bits")));
        }
        Ok((id_width as u8, length as usize))
    }

    pub(super) fn enter(&mut self, id: u64) -> Result<Block> {
        let abbreviations = self.shared.get(id as usize).cloned().unwrap_or_default();
        Ok(Block { id_width: self.header()?.0, abbreviations })
    }

    /// Passes over a block, and gives its size in bytes.
    pub(super) fn skip(&mut self) -> Result<usize> {
        let length = self.header()?.1;
        self.bits.position += length;
        Ok(length / 8)
    }

    #[inline]
    pub(super) fn next(&mut self, block: &mut Block, record: &mut Record<'a>) -> Result<Entry> {
        loop {
            let entry = match self.bits.fixed(block.id_width) {
                abbreviation::END_BLOCK => {
                    self.bits.align();
                    Entry::End
                }
                abbreviation::ENTER_BLOCK => Entry::Block(self.bits.vbr(8)),
                abbreviation::DEFINE => {
                    block.abbreviations.push(self.define()?);
                    continue;
                }
                id => {
                    self.record(id, block, record)?;
                    Entry::Record
                }
            };
            return if self.bits.position > self.bits.bytes.len() * 8 { Err(cut_short()) } else { Ok(entry) };
        }
    }

    /// Reads the next record of a block whose inner blocks do not matter. Returns false at its end.
    #[inline]
    pub(super) fn next_record(&mut self, block: &mut Block, record: &mut Record<'a>) -> Result<bool> {
        loop {
            match self.next(block, record)? {
                Entry::Record => return Ok(true),
                Entry::End => return Ok(false),
                Entry::Block(_) => self.skip()?,
            };
        }
    }

    #[inline]
    fn record(&mut self, id: u64, block: &Block, record: &mut Record<'a>) -> Result<()> {
        // A local copy stays in registers.
        let mut bits = self.bits.clone();
        (record.length, record.blob) = (0, &[]);
        if id == abbreviation::UNABBREVIATED {
            record.grow(1)[0] = bits.vbr(6);
            let count = bits.count(6)?;
            for value in record.grow(count) {
                *value = bits.vbr(6);
            }
        } else {
            let abbreviation = block.abbreviations.get((id - abbreviation::FIRST_DEFINED) as usize);
            let abbreviation =
                abbreviation.ok_or_else(|| Error::damaged("a record has an undefined abbreviation"))?;
            for (value, scalar) in
                record.grow(abbreviation.scalars.len()).iter_mut().zip(&abbreviation.scalars)
            {
                *value = scalar.read(&mut bits);
            }
            match abbreviation.tail {
                Tail::None => {}
                Tail::Array(element) => {
                    let count = bits.count(1)?;
                    for value in record.grow(count) {
                        *value = element.read(&mut bits);
                    }
                }
                Tail::Blob => {
                    let length = bits.count(8)?;
                    bits.align();
                    record.blob = bits
                        .bytes
                        .get(bits.position / 8..)
                        .and_then(|rest| rest.get(..length))
                        .ok_or_else(cut_short)?;
                    bits.position += length * 8;
                    bits.align();
                }
            }
        }
        self.bits = bits;
        Ok(())
    }

    fn define(&mut self) -> Result<Rc<Abbreviation>> {
        let malformed = || Error::damaged("an abbreviation is malformed");
        let count = self.bits.vbr(5);
        if count > limits::MAX_ABBREVIATION_OPERANDS {
            return Err(malformed());
        }
        let (mut scalars, mut tail) = (Vec::new(), Tail::None);
        for left in (0..count).rev() {
            let bits = &mut self.bits;
            let encoding = if bits.fixed(1) == 1 { None } else { Some(bits.fixed(3)) };
            match (encoding, left) {
                (None, _) => scalars.push(Scalar { literal: bits.vbr(8), ..Scalar::default() }),
                (Some(encoding @ (1 | 2)), _) => scalars.push(match (encoding, bits.vbr(5)) {
                    (_, width @ 0) | (1, width @ 1..=32) => {
                        Scalar { width: width as u8, ..Scalar::default() }
                    }
                    (2, width @ 2..=32) => {
                        Scalar { width: width as u8, more: 1 << (width - 1), ..Scalar::default() }
                    }
                    _ => return Err(malformed()),
                }),
                (Some(3), 1) => tail = Tail::Array(Scalar::CHARACTER),
                (Some(4), _) => scalars.push(Scalar::CHARACTER),
                (Some(5), 0) if matches!(tail, Tail::None) => tail = Tail::Blob,
                _ => return Err(malformed()),
            }
        }
        if let Tail::Array(element) = &mut tail {
            *element = scalars.pop().filter(|last| last.width > 0).ok_or_else(malformed)?;
        }
        if scalars.is_empty() { Err(malformed()) } else { Ok(Rc::new(Abbreviation { scalars, tail })) }
    }

    /// Reads a `BLOCKINFO` block, whose abbreviations are for other blocks.
    pub(super) fn block_info(&mut self) -> Result<()> {
        const SET_BLOCK_ID: u64 = 1;
        let mut info = self.enter(block::BLOCKINFO)?;
        let (mut record, mut target) = (Record::default(), usize::MAX);
        loop {
            let more = self.next_record(&mut info, &mut record)?;
            match self.shared.get_mut(target) {
                Some(shared)
                    if shared.len() + info.abbreviations.len() > limits::MAX_SHARED_ABBREVIATIONS =>
                {
                    return Err(Error::unsupported(format_args!(
                        "a kind of block has more than {} abbreviations",
                        limits::MAX_SHARED_ABBREVIATIONS
                    )));
                }
                Some(shared) => shared.append(&mut info.abbreviations),
                None => info.abbreviations.clear(),
            }
            if !more {
                return Ok(());
            }
            if let (SET_BLOCK_ID, [id]) = (record.code(), record.fields()) {
                target = *id as usize;
            }
        }
    }
}
