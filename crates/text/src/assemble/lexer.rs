//! Splitting assembly text into tokens.

use std::ops::Range;

use wide::i8x16;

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
    /// A bit for each later start and end of a token, in the 64 bytes from `window`.
    edges: u64,
    window: usize,
    /// Whether the text is only a part, which ends with a line.
    pub is_partial: bool,
}

/// Where blanks start and end in `window`, up to the first byte that may need a closer look.
#[inline(always)]
fn find_edges(window: &[u8; 64]) -> u64 {
    let (mut blanks, mut unusual) = (0, 0);
    for (index, &bytes) in window.as_chunks::<16>().0.iter().enumerate() {
        let bytes: i8x16 = bytemuck::cast(bytes);
        let is = |byte: u8| bytes.simd_eq(i8x16::splat(byte as i8));
        let is_blank = is(b' ') | is(b'\n') | is(b'\r') | is(b'\t');
        let is_low = bytes.simd_lt(i8x16::splat(b'-' as i8)) & !(is_blank | is(b'%'));
        blanks |= u64::from(is_blank.to_bitmask()) << (16 * index);
        unusual |= u64::from((is_low | is(b';') | is(b'\\')).to_bitmask()) << (16 * index);
    }
    (blanks ^ blanks << 1) & unusual.wrapping_sub(1) & !unusual
}

#[inline(always)]
fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r' | b';' | b',' | b'(' | b')')
}

impl<'t> Lexer<'t> {
    pub fn new(text: &'t [u8], start: usize) -> Self {
        let mut lexer = Self {
            text,
            token: &[],
            start,
            previous_end: start,
            next: start,
            edges: 0,
            window: 0,
            is_partial: false,
        };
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
        let has_two = |edges: u64| edges & edges.wrapping_sub(1) != 0;
        if !has_two(self.edges) {
            (self.window, self.edges) = (self.start, self.onward().first_chunk().map_or(0, find_edges));
            if !has_two(self.edges) {
                return self.advance_slowly();
            }
        }
        let end = self.take_edge();
        self.token = &self.text[self.start..end];
        self.next = self.take_edge();
    }

    /// Takes the token that starts at `start`, which is not before the one in hand.
    #[inline(always)]
    pub fn skip_to(&mut self, start: usize) {
        if start != self.start {
            (self.next, self.edges) = (start, 0);
            self.advance();
        }
    }

    /// Goes from a result's name to the token after its `=`.
    #[inline(always)]
    pub fn advance_past_equals(&mut self) {
        let later = self.edges & self.edges.wrapping_sub(1);
        if later == 0 {
            self.advance();
        } else {
            (self.start, self.token, self.edges) = (self.next, b"=", later);
            self.next = self.take_edge();
        }
        self.advance();
    }

    /// The text from the token's start on.
    #[inline(always)]
    pub fn onward(&self) -> &'t [u8] {
        &self.text[self.start..]
    }

    #[inline(always)]
    fn take_edge(&mut self) -> usize {
        let at = self.window + self.edges.trailing_zeros() as usize;
        self.edges &= self.edges - 1;
        at
    }

    /// Handles quotes, escapes, comments, punctuation, long tokens and the last bytes of the text.
    #[inline(never)]
    fn advance_slowly(&mut self) {
        let end = self.word_end(self.start);
        (self.token, self.next, self.edges) = (&self.text[self.start..end], self.skip_blanks(end), 0);
    }

    fn word_end(&self, start: usize) -> usize {
        let mut at = start;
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

    fn skip_blanks(&self, mut at: usize) -> usize {
        loop {
            match self.text.get(at) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => at += 1,
                Some(b';') => {
                    at += memchr::memchr2(b'\n', b'\r', &self.text[at..]).unwrap_or(self.text.len() - at)
                }
                _ => return at,
            }
        }
    }
}
