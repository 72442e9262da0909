//! Literal strings (section 2.2.1).

use std::borrow::Cow;
use std::fmt;

/// The bytes of a string operand, without the closing zero. They need not be UTF-8.
///
/// `Display` shows the text as it is, and `Debug` in quotes with control characters escaped.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LiteralString<'a>(pub &'a [u8]);

impl<'a> LiteralString<'a> {
    /// The string that starts `words`. Without a closing zero it takes them all.
    #[inline]
    pub fn read(words: &'a [u32]) -> Self {
        let bytes: &[u8] = bytemuck::cast_slice(words);
        Self(std::ffi::CStr::from_bytes_until_nul(bytes).map_or(bytes, |string| string.to_bytes()))
    }

    /// How many words it takes in a module.
    #[inline]
    pub fn word_count(self) -> usize {
        self.0.len() / 4 + 1
    }

    /// Appends its words.
    pub fn write(self, words: &mut Vec<u32>) {
        let start = words.len();
        words.resize(start + self.word_count(), 0);
        bytemuck::cast_slice_mut(&mut words[start..])[..self.0.len()].copy_from_slice(self.0);
    }

    /// The text, with U+FFFD for bytes that are not UTF-8.
    pub fn text(self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.0)
    }
}

impl<'a> From<&'a str> for LiteralString<'a> {
    fn from(text: &'a str) -> Self {
        Self(text.as_bytes())
    }
}

impl PartialEq<&str> for LiteralString<'_> {
    fn eq(&self, text: &&str) -> bool {
        self.0 == text.as_bytes()
    }
}

impl fmt::Display for LiteralString<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text())
    }
}

impl fmt::Debug for LiteralString<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.text(), f)
    }
}

/// `text` with its control characters escaped, so that it is safe to show on a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    let escape = |c: char| if c.is_control() { c.escape_debug().to_string() } else { c.to_string() };
    if text.contains(char::is_control) { text.chars().map(escape).collect() } else { text.into() }
}
