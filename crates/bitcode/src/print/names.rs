//! Names and strings. Whatever bytes they hold, they stay one token.

use std::borrow::Cow;
use std::fmt::{Display, Write, from_fn};

use rustc_hash::FxHashSet;

/// A string in quotes, with every byte that is not plain ASCII escaped.
pub(super) fn quoted(bytes: impl Iterator<Item = u8> + Clone) -> impl Display {
    let is_plain = |byte| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\');
    from_fn(move |f| write!(f, "\"{}\"", escaped(bytes.clone(), |_, byte| is_plain(byte))))
}

/// The name of metadata, which has no quoted form.
pub(super) fn bare(name: &str) -> impl Display {
    escaped(name.bytes(), fits_identifier)
}

fn escaped(bytes: impl Iterator<Item = u8> + Clone, is_plain: impl Fn(usize, u8) -> bool) -> impl Display {
    from_fn(move |f| {
        bytes.clone().enumerate().try_for_each(|(position, byte)| match is_plain(position, byte) {
            true => f.write_char(byte.into()),
            false => write!(f, "\\{byte:02X}"),
        })
    })
}

fn fits_identifier(position: usize, byte: u8) -> bool {
    byte.is_ascii_alphabetic() || b"-$._".contains(&byte) || position > 0 && byte.is_ascii_digit()
}

/// What the things in one namespace are called: each by a name of its own, or else by the next number.
pub(super) struct Labels<'m>(Vec<Label<'m>>);

enum Label<'m> {
    Name(Cow<'m, str>),
    Number(u32),
}

impl<'m> Labels<'m> {
    /// `names` has an empty name for what is to be numbered, and `None` for what is never referred to.
    /// Names are cut to `longest` bytes.
    pub fn new(names: impl Iterator<Item = Option<&'m str>>, longest: usize) -> Self {
        let (mut taken, mut numbers, mut suffixes) = (FxHashSet::default(), 0.., 1_u64..);
        let label = |name: Option<&'m str>| match name {
            None => Label::Number(0),
            Some("") => Label::Number(numbers.next().unwrap_or_default()),
            Some(name) => {
                let stem = &name[..name.floor_char_boundary(longest)];
                let mut name = Cow::Borrowed(stem);
                while !taken.insert(name.clone()) {
                    name = format!("{stem}.{}", suffixes.next().unwrap_or_default()).into();
                }
                Label::Name(name)
            }
        };
        Self(names.map(label).collect())
    }

    /// The label without its `%` or `@`.
    pub fn get(&self, index: usize) -> impl Display {
        from_fn(move |f| match &self.0[index] {
            Label::Number(number) => number.fmt(f),
            Label::Name(name) if name.bytes().enumerate().all(|(at, byte)| fits_identifier(at, byte)) => {
                f.write_str(name)
            }
            Label::Name(name) => quoted(name.bytes()).fmt(f),
        })
    }
}
