//! Sets of lanes.

use std::ops::Range;

use super::lanes::{CHUNK, vectorized};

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
    pub fn iter(&self) -> Lanes<'_> {
        Lanes { flags: &self.flags[..self.lanes.end], next: self.lanes.start }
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
        // No batch has enough chunks to overflow a byte. The hint keeps the vectors within a chunk.
        let (flags, condition) = (flags.as_chunks::<CHUNK>().0, condition.as_chunks::<CHUNK>().0);
        vectorized(
            &mut [0u8; CHUNK],
            #[inline(always)]
            |sums| {
                for (flags, condition) in flags.iter().zip(condition) {
                    for at in 0..CHUNK {
                        sums[at] += flags[at].min(condition[at]);
                    }
                    std::hint::black_box(());
                }
                sums.iter().fold(0, |total, &sum| total + usize::from(sum))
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
        let words = self.flags[chunks.clone()].as_chunks::<16>().0;
        let set = |at: usize| (at, u128::from_le_bytes(words[at]));
        let first = words.iter().position(|&word| u128::from_le_bytes(word) != 0).map(set);
        let last = words.iter().rposition(|&word| u128::from_le_bytes(word) != 0).map(set);
        self.lanes = first.zip(last).map_or(0..0, |((first, low), (last, high))| {
            let start = chunks.start + first * 16 + low.trailing_zeros() as usize / 8;
            start..chunks.start + last * 16 + 16 - high.leading_zeros() as usize / 8
        });
    }
}

/// The lanes of a [`Mask`], in order.
pub(crate) struct Lanes<'m> {
    flags: &'m [u8],
    next: usize,
}

impl Iterator for Lanes<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        loop {
            let (lane, flag) = (self.next, *self.flags.get(self.next)?);
            self.next += 1;
            if flag != 0 {
                return Some(lane);
            }
        }
    }
}
