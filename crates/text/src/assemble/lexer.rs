//! Splitting assembly text into tokens.

use std::ops::Range;

/// Holds one token, and knows where the next one starts.
#[derive(Clone)]
pub(super) struct Lexer<'t> {
    text: &'t [u8],
    /// The token in hand, which is empty only at the end of the text.
    pub token: &'t [u8],
    /// Where the token starts.
    pub start: usize,
    /// Where the token before it ended.
    pub previous_end: usize,
    next: usize,
    /// Whether the text is only a part, which ends with a line.
    pub is_partial: bool,
}

const fn each_byte(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// Marks bytes below `limit`. Only the lowest mark is sure to be right.
#[inline(always)]
fn bytes_below(chunk: u64, limit: u8) -> u64 {
    chunk.wrapping_sub(each_byte(limit)) & !chunk & each_byte(0x80)
}

#[inline(always)]
fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r' | b';' | b',' | b'(' | b')')
}

impl<'t> Lexer<'t> {
    pub fn new(text: &'t [u8], start: usize) -> Self {
        let mut lexer = Self { text, token: &[], start, previous_end: start, next: start, is_partial: false };
        lexer.next = lexer.skip_blanks(start);
        lexer.advance();
        lexer
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.token.len()
    }

    #[inline(always)]
    pub fn is_at_end(&self) -> bool {
        self.token.is_empty()
    }

    /// Whether the token is the first of a new instruction, or the text has ended.
    #[inline(always)]
    pub fn is_past_instruction(&self) -> bool {
        match self.token {
            [b'%', ..] => self.is_before_equals(),
            [] | [b'O', b'p', b'A'..=b'Z', ..] => true,
            _ => false,
        }
    }

    #[inline(always)]
    fn is_before_equals(&self) -> bool {
        match self.text.get(self.next) {
            Some(b'=') => self.text.get(self.next + 1).is_none_or(|&byte| ends_word(byte)),
            Some(_) => false,
            None => self.is_partial,
        }
    }

    /// Whether the rest of the text could change the meaning of the tokens so far.
    #[inline(always)]
    pub fn is_starved(&self) -> bool {
        self.next == self.text.len() && self.is_partial
    }

    #[inline(always)]
    pub fn advance(&mut self) {
        self.previous_end = self.start + self.token.len();
        self.start = self.next;
        let end = self.word_end(self.start);
        self.token = &self.text[self.start..end];
        self.next = self.skip_blanks(end);
    }

    #[inline(always)]
    fn chunk(&self, at: usize) -> Option<u64> {
        self.text.get(at..at + 8)?.try_into().ok().map(u64::from_le_bytes)
    }

    #[inline(always)]
    fn word_end(&self, start: usize) -> usize {
        let mut at = start + usize::from(self.text.get(start) == Some(&b'%'));
        while let Some(chunk) = self.chunk(at) {
            let special = bytes_below(chunk, b'-')
                | bytes_below(chunk ^ each_byte(b';'), 1)
                | bytes_below(chunk ^ each_byte(b'\\'), 1);
            if special != 0 {
                let skipped = special.trailing_zeros() / 8;
                at += skipped as usize;
                if matches!((chunk >> (8 * skipped)) as u8, b' ' | b'\n') {
                    return at;
                }
                break;
            }
            at += 8;
        }
        self.unusual_word_end(start, at)
    }

    /// Handles quotes, escapes, punctuation and the last bytes of the text.
    #[inline(never)]
    fn unusual_word_end(&self, start: usize, mut at: usize) -> usize {
        let mut is_quoted = false;
        while let Some(&byte) = self.text.get(at) {
            match byte {
                b'\\' => at += 1,
                b'"' => is_quoted = !is_quoted,
                _ if is_quoted => {
                    let rest = &self.text[at..];
                    at += memchr::memchr2(b'"', b'\\', rest).unwrap_or(rest.len()) - 1;
                }
                _ if ends_word(byte) => return at.max(start + 1),
                _ => {}
            }
            at += 1;
        }
        self.text.len()
    }

    #[inline(always)]
    fn skip_blanks(&self, mut at: usize) -> usize {
        loop {
            match self.text.get(at) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => {
                    let spaces =
                        self.chunk(at + 1).map_or(0, |chunk| (chunk ^ each_byte(b' ')).trailing_zeros() / 8);
                    at += 1 + spaces as usize;
                }
                Some(b';') => at = self.line_end(at),
                _ => return at,
            }
        }
    }

    #[inline(never)]
    fn line_end(&self, at: usize) -> usize {
        memchr::memchr(b'\n', &self.text[at..]).map_or(self.text.len(), |length| at + length)
    }
}
