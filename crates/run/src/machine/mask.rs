//! Sets of lanes.

use std::ops::Range;

use super::register::{CHUNK, vectorized};

/// A set of a batch's lanes.
#[derive(Clone, Default)]
pub(crate) struct Mask {
    /// 1 for each lane in the set, 0 for all others.
    flags: Box<[u8]>,
    /// From the first lane in the set to the last.
    pub lanes: Range<usize>,
    pub count: usize,
}

impl Mask {
    pub fn empty(capacity: usize) -> Self {
        Self { flags: vec![0; capacity].into(), ..Self::default() }
    }

    pub fn clear(&mut self) {
        let chunks = self.chunks();
        self.flags[chunks].fill(0);
        (self.lanes, self.count) = (0..0, 0);
    }

    /// Makes it the first `count` lanes.
    pub fn reset(&mut self, count: usize) {
        if self.count != count || self.lanes != (0..count) {
            self.clear();
            self.flags[..count].fill(1);
            (self.lanes, self.count) = (0..count, count);
        }
    }

    #[inline(always)]
    pub fn flags(&self) -> &[u8] {
        &self.flags
    }

    #[inline(always)]
    pub fn has(&self, lane: usize) -> bool {
        self.flags[lane] != 0
    }

    /// Whether it has every lane from its first to its last.
    #[inline(always)]
    pub fn is_dense(&self) -> bool {
        self.count == self.lanes.len()
    }

    /// The whole chunks that hold its lanes.
    #[inline(always)]
    pub fn chunks(&self) -> Range<usize> {
        self.lanes.start & !(CHUNK - 1)..(self.lanes.end + CHUNK - 1) & !(CHUNK - 1)
    }

    #[inline(always)]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.lanes.clone().filter(|&lane| self.has(lane))
    }

    pub fn add(&mut self, other: &Self) {
        let chunks = other.chunks();
        vectorized(
            &mut self.flags[chunks.clone()],
            #[inline(always)]
            |flags| {
                flags.iter_mut().zip(&other.flags[chunks]).for_each(|(flag, other)| *flag |= other);
            },
        );
        let start = if self.count == 0 { other.lanes.start } else { self.lanes.start.min(other.lanes.start) };
        (self.lanes, self.count) = (start..self.lanes.end.max(other.lanes.end), self.count + other.count);
    }

    /// How many of its lanes have a `condition` other than zero.
    #[inline]
    pub fn count_where(&self, condition: &[u8]) -> usize {
        let chunks = self.chunks();
        let (flags, condition) = (&self.flags[chunks.clone()], &condition[chunks]);
        vectorized(
            &mut (),
            #[inline(always)]
            |()| {
                let pairs = flags.as_chunks::<CHUNK>().0.iter().zip(condition.as_chunks::<CHUNK>().0);
                let count = |(flags, condition): (&[u8; CHUNK], &[u8; CHUNK])| {
                    std::hint::black_box(());
                    (0..CHUNK).fold(0u8, |sum, at| sum.wrapping_add(flags[at].min(condition[at])))
                };
                pairs.map(|pair| usize::from(count(pair))).sum()
            },
        )
    }

    /// Moves the `count` lanes that [`Self::count_where`] found to the empty set `into`.
    pub fn split(&mut self, condition: &[u8], count: usize, into: &mut Self) {
        let chunks = self.chunks();
        vectorized(
            &mut into.flags[chunks.clone()],
            #[inline(always)]
            |moved| {
                for ((moved, flag), &condition) in
                    moved.iter_mut().zip(&mut self.flags[chunks.clone()]).zip(&condition[chunks.clone()])
                {
                    *moved = condition.min(*flag);
                    *flag ^= *moved;
                }
            },
        );
        (self.count, into.count) = (self.count - count, count);
        self.trim(chunks.clone());
        into.trim(chunks);
    }

    fn trim(&mut self, chunks: Range<usize>) {
        let words =
            self.flags[chunks.clone()].as_chunks::<16>().0.iter().map(|&word| u128::from_le_bytes(word));
        let mut set = words.enumerate().filter(|&(_, word)| word != 0);
        let (first, last) = (set.clone().next(), set.next_back());
        self.lanes = first.zip(last).map_or(0..0, |((first, low), (last, high))| {
            let start = chunks.start + first * 16 + low.trailing_zeros() as usize / 8;
            start..chunks.start + last * 16 + 16 - high.leading_zeros() as usize / 8
        });
    }
}
