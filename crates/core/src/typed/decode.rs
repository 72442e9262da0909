//! Words as operands.

use std::marker::PhantomData;

use crate::parameters::Enumerant;
use crate::{Id, Instruction, LiteralString};

/// Reads operands in turn. Views check first that the words are there.
pub(crate) struct Reader<'a> {
    instruction: Instruction<'a>,
    at: usize,
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn at(instruction: Instruction<'a>, at: usize) -> Self {
        Self { instruction, at }
    }

    #[inline]
    pub fn skip<T: Decode<'a>>(mut self) -> Self {
        T::decode(&mut self);
        self
    }

    #[inline]
    pub fn read<T: Decode<'a>>(mut self) -> T {
        T::decode(&mut self)
    }

    #[inline]
    pub fn rest(&self) -> &'a [u32] {
        self.instruction.words_from(self.at)
    }

    /// Whether all words have been read, and no more.
    #[inline]
    pub fn is_at_end(&self) -> bool {
        self.at == self.instruction.words().len()
    }
}

/// An operand that can be read from words.
pub(crate) trait Decode<'a> {
    fn decode(reader: &mut Reader<'a>) -> Self;
}

impl Decode<'_> for u32 {
    #[inline]
    fn decode(reader: &mut Reader<'_>) -> Self {
        reader.at += 1;
        reader.instruction.word(reader.at - 1)
    }
}

impl Decode<'_> for Id {
    #[inline]
    fn decode(reader: &mut Reader<'_>) -> Self {
        Self(u32::decode(reader))
    }
}

impl Decode<'_> for f32 {
    #[inline]
    fn decode(reader: &mut Reader<'_>) -> Self {
        Self::from_bits(u32::decode(reader))
    }
}

impl<T: Enumerant> Decode<'_> for T {
    #[inline]
    fn decode(reader: &mut Reader<'_>) -> Self {
        u32::decode(reader).into()
    }
}

impl<'a> Decode<'a> for LiteralString<'a> {
    #[inline]
    fn decode(reader: &mut Reader<'a>) -> Self {
        let string = Self::read(reader.rest());
        reader.at += string.word_count();
        string
    }
}

impl<'a, T: Decode<'a>> Decode<'a> for Option<T> {
    #[inline]
    fn decode(reader: &mut Reader<'a>) -> Self {
        (!reader.rest().is_empty()).then(|| T::decode(reader))
    }
}

impl<'a, T: bytemuck::Pod> Decode<'a> for &'a [T] {
    #[inline]
    fn decode(reader: &mut Reader<'a>) -> Self {
        let rest = reader.rest();
        reader.at += rest.len();
        bytemuck::cast_slice(rest)
    }
}

impl Decode<'_> for (Id, Id) {
    #[inline]
    fn decode(reader: &mut Reader<'_>) -> Self {
        (Id::decode(reader), Id::decode(reader))
    }
}

/// Operands that repeat in twos, as a phi's values and parents do.
#[derive(Clone, Debug)]
pub struct Pairs<'a, T>(std::slice::Iter<'a, [u32; 2]>, PhantomData<T>);

impl<'a, T> Decode<'a> for Pairs<'a, T> {
    #[inline]
    fn decode(reader: &mut Reader<'a>) -> Self {
        Self(<&[u32]>::decode(reader).as_chunks().0.iter(), PhantomData)
    }
}

impl<T: From<u32>> Iterator for Pairs<'_, T> {
    type Item = (Id, T);

    #[inline]
    fn next(&mut self) -> Option<(Id, T)> {
        self.0.next().map(|&[first, second]| (Id(first), second.into()))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<T: From<u32>> ExactSizeIterator for Pairs<'_, T> {}
