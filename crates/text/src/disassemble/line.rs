//! Writing an instruction from its pattern.

use spirvkit_core::Id;

use super::names::Names;
use super::patterns::{Pattern, Snippet};
use crate::number::decimal_digits;

/// A longer line is left to the general code.
const LINE_BYTES: usize = 1024;
/// The most that one copy writes, padding included.
const COPY_BYTES: usize = 32;
pub(super) const ROOM_BYTES: usize = LINE_BYTES + COPY_BYTES;

/// Where the opcode starts, and how many spaces then push it further.
#[derive(Clone, Copy)]
pub(super) struct Indent {
    pub column: usize,
    pub nesting: usize,
}

/// Writes a line and its end at the start of `room`, and gives their length if they fit.
#[inline(always)]
pub(super) fn write_line(
    room: &mut [u8; ROOM_BYTES],
    pattern: Pattern<'_, '_>,
    names: &Names,
    indent: Indent,
) -> Option<usize> {
    let mut line = Line { bytes: room, length: 0, names };
    line.instruction(pattern, indent);
    (line.length <= LINE_BYTES).then_some(line.length)
}

/// Text that wraps around when it is too long, so that no copy has to check for room.
struct Line<'b> {
    bytes: &'b mut [u8; ROOM_BYTES],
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
    fn instruction(&mut self, Pattern { form, ids, text, rest, .. }: Pattern<'_, '_>, indent: Indent) {
        let (result_type, result, arguments) = match (form.result_words, ids) {
            (2, [result_type, result, arguments @ ..]) => (Some(*result_type), Some(*result), arguments),
            (1, [result, arguments @ ..]) => (None, Some(*result), arguments),
            _ => (None, None, ids),
        };
        if let Some(result) = result {
            self.id(result, b"%", Some(indent.column.saturating_sub("% = ".len())));
            self.padded(b" =  ", " = ".len());
        } else {
            self.padded(&[b' '; 16], indent.column);
        }
        for done in (0..indent.nesting).step_by(COPY_BYTES) {
            self.padded(&[b' '; COPY_BYTES], COPY_BYTES.min(indent.nesting - done));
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
            if form.ending.has_ids() { self.id(word, b" %", None) } else { self.number(word, b" ", None) }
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
