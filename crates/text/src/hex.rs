//! Modules written as hexadecimal numbers: dumps, and arrays in C source.

use std::ops::Range;

use spirvkit_core::spec::MAGIC;
use spirvkit_core::{Module, words_from_bytes};

use crate::assemble::{decode, quoted};
use crate::{Error, Errors};

/// The words in a hex dump or a C array, or `None` if the text is neither.
///
/// Numbers are all words or all bytes, and the first spell the magic number. Without a prefix
/// (`0x`, `x` or `\x`) the digits are one run of bytes, however they are spaced.
pub fn read_hex_dump(text: impl AsRef<[u8]>) -> Option<Result<Vec<u32>, Errors>> {
    let text = decode(text.as_ref());
    let tokens = Tokens { text: &text, at: 0 };
    let mut declaration = tokens.clone();
    let starts_array = |token: &Range<usize>| matches!(text[token.start], b'{' | b'%' | b'"' | b';' | b'!');
    let (layout, numbers) = Layout::of(tokens.clone()).map(|layout| (layout, tokens)).or_else(|| {
        declaration.find(starts_array).filter(|token| text[token.start] == b'{')?;
        Some((Layout::of(declaration.clone())?, declaration))
    })?;
    Some(layout.read(numbers).map_err(|error| Errors(vec![error])))
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Words,
    Bytes,
    Digits,
}

impl Layout {
    fn of(tokens: Tokens<'_>) -> Option<Self> {
        [Self::Words, Self::Bytes, Self::Digits].into_iter().find(|layout| {
            let mut digits = Vec::new();
            let mut first = tokens.clone().take(8);
            while digits.len() < 8
                && first.next().and_then(|span| layout.push(&tokens.text[span], &mut digits)).is_some()
            {
            }
            Module::is_binary(&to_bytes(&digits))
        })
    }

    /// Appends the digits of a token, highest first.
    #[inline(always)]
    fn push(self, token: &[u8], digits: &mut Vec<u8>) -> Option<()> {
        let (number, width) = match (self, token) {
            (Self::Digits, _) => (token, token.len()),
            (_, [b'0' | b'\\', b'x' | b'X', number @ ..] | [b'x' | b'X', number @ ..]) => {
                let number = number.strip_suffix(b"u").or(number.strip_suffix(b"U")).unwrap_or(number);
                (number, if self == Self::Words { 8 } else { 2 })
            }
            _ => return None,
        };
        let start = digits.len();
        digits.resize(start + width.checked_sub(number.len()).filter(|_| !number.is_empty())?, 0);
        let mut all = 0;
        digits.extend(number.iter().map(|&digit| {
            all |= sort_of(digit);
            sort_of(digit)
        }));
        if all >= LETTER {
            digits.truncate(start);
        }
        (all < LETTER).then_some(())
    }

    fn read(self, tokens: Tokens<'_>) -> Result<Vec<u32>, Error> {
        let (text, mut digits, mut last) = (tokens.text, Vec::new(), 0..0);
        for span in tokens.take_while(|span| text[span.start] != b'}') {
            last = span.clone();
            self.push(&text[span], &mut digits).ok_or_else(|| {
                let wanted = match self {
                    Self::Words => "a word like 0x07230203",
                    Self::Bytes => "a byte like 0x07",
                    Self::Digits => "hexadecimal digits",
                };
                Error::at(
                    text,
                    last.clone(),
                    format_args!("expected {wanted}, but found {}", quoted(&text[last.clone()])),
                )
            })?;
        }
        let bytes = to_bytes(&digits);
        let words = words_from_bytes(&bytes).ok().filter(|_| digits.len() % 2 == 0);
        let words = words.ok_or_else(|| Error::at(text, last, "the dump ends inside a 32-bit word"))?;
        Ok(words.iter().map(|&word| if words[0] == MAGIC { word } else { word.swap_bytes() }).collect())
    }
}

const LETTER: u8 = 16;
const SEPARATOR: u8 = 32;
const OTHER: u8 = 64;

/// The value of a hexadecimal digit, or else [`LETTER`], [`SEPARATOR`] or [`OTHER`].
#[inline(always)]
fn sort_of(byte: u8) -> u8 {
    static SORTS: [u8; 256] = {
        let (mut sorts, mut byte) = ([OTHER; 256], 0u8);
        while byte < 128 {
            sorts[byte as usize] = match (byte as char).to_digit(16) {
                Some(digit) => digit as u8,
                None if byte.is_ascii_alphabetic() => LETTER,
                None if byte.is_ascii_whitespace() || byte == b',' => SEPARATOR,
                None => OTHER,
            };
            byte += 1;
        }
        sorts
    };
    SORTS[usize::from(byte)]
}

fn to_bytes(digits: &[u8]) -> Vec<u8> {
    digits.as_chunks().0.iter().map(|[high, low]| high << 4 | low).collect()
}

/// The spans of words and punctuation, less commas, comments and preprocessor lines.
#[derive(Clone)]
struct Tokens<'t> {
    text: &'t [u8],
    at: usize,
}

impl Iterator for Tokens<'_> {
    type Item = Range<usize>;

    #[inline(always)]
    fn next(&mut self) -> Option<Range<usize>> {
        loop {
            self.at += self.text[self.at..].iter().position(|&byte| sort_of(byte) != SEPARATOR)?;
            let rest = &self.text[self.at..];
            let (length, is_token) = match rest {
                [b'/', b'/', ..] | [b'#', ..] => {
                    (memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()), false)
                }
                [b'/', b'*', ..] => {
                    (memchr::memmem::find(rest, b"*/").map_or(rest.len(), |at| at + 2), false)
                }

                [first, others @ ..] if sort_of(*first) <= LETTER || *first == b'\\' => {
                    (1 + others.iter().take_while(|&&byte| sort_of(byte) <= LETTER).count(), true)
                }
                _ => (1, true),
            };
            self.at += length;
            if is_token {
                return Some(self.at - length..self.at);
            }
        }
    }
}
