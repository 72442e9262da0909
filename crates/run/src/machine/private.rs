//! Private variables that stay in memory. Each word of one is a register, so it keeps its shape.

use super::Machine;
use super::lanes::{Lane, sized, vectorized};
use super::register::Register;
use super::tile::Tile;
use crate::code::Reg;
use crate::region::RegionId;

pub(super) const WORD: usize = 4;

#[derive(Clone, Default)]
pub(super) struct Variable {
    /// Empty until the variable is first declared.
    words: Vec<Register>,
    /// The batch that last declared it.
    batch: Option<u64>,
}

impl Variable {
    pub fn is_declared(&self) -> bool {
        self.batch.is_some()
    }

    #[inline(always)]
    fn word(&self, lane: usize, offset: usize, tile: &Tile) -> u32 {
        self.words.get(offset / WORD).map_or(0, |word| word.get(lane, tile) as u32)
    }

    pub fn read(&self, lane: usize, offset: usize, into: &mut [u8], tile: &Tile) {
        for (offset, byte) in (offset..).zip(into) {
            *byte = self.word(lane, offset, tile).to_le_bytes()[offset % WORD];
        }
    }

    pub fn write(&mut self, lane: usize, offset: usize, from: &[u8], tile: &Tile) {
        for (offset, &byte) in (offset..).zip(from) {
            if let Some(word) = self.words.get_mut(offset / WORD) {
                word.open(tile);
                word.lanes_mut()[lane * WORD + offset % WORD] = byte;
            }
        }
    }

    /// A scalar that does not straddle words, or is two of them.
    #[inline(always)]
    fn get<T: Lane>(&self, lane: usize, offset: usize, tile: &Tile) -> T {
        let high = if size_of::<T>() > WORD { self.word(lane, offset + WORD, tile) } else { 0 };
        T::cut((u64::from(high) << 32 | u64::from(self.word(lane, offset, tile))) >> (offset % WORD * 8))
    }

    #[inline(always)]
    fn put<T: Lane>(&mut self, lane: usize, offset: usize, value: T, tile: &Tile) {
        for (at, part) in bytemuck::bytes_of(&value).chunks(WORD).enumerate() {
            let word = &mut self.words[offset / WORD + at];
            word.open(tile);
            word.lanes_mut()[lane * WORD + offset % WORD..][..part.len()].copy_from_slice(part);
        }
    }
}

impl Machine<'_> {
    /// Clears the variable once a batch, so that nothing depends on which batches a thread ran before.
    pub(super) fn declare(&mut self, region: RegionId) {
        let (variable, size) = (&mut self.private[region.index()], self.memory[region.index()].size);
        if variable.batch.replace(self.batch.number) != Some(self.batch.number) {
            variable.words.resize((size as usize).div_ceil(WORD), Register::new(WORD as u8, 0));
            variable.words.iter_mut().for_each(|word| word.set_uniform(0));
        }
        if let Some(shadows) = &mut self.shadows {
            shadows.reset_private(region, size, self.mask.iter());
        }
    }

    /// Loads from the same offset in all lanes.
    pub(super) fn load_word(&mut self, region: RegionId, offset: usize, to: Reg) {
        let (variable, to, tile) =
            (&mut self.private[region.index()], &mut self.registers[to as usize], &self.tile);
        let words = offset / WORD..(offset + usize::from(to.size)).div_ceil(WORD);
        if usize::from(to.size) == WORD {
            return to.copy(&variable.words[words.start], &self.mask, tile);
        }
        if variable.words[words.clone()].iter().all(|word| word.uniform().is_some()) {
            return to
                .set_uniform(sized!(to.size, T => Into::<u64>::into(variable.get::<T>(0, offset, tile))));
        }
        variable.words[words.clone()].iter_mut().for_each(|word| word.fill(tile));
        let chunks = self.mask.chunks();
        let [low, high] =
            [words.start, words.end - 1].map(|word| &variable.words[word].lanes::<u32>()[chunks.clone()]);
        to.overwrite(tile);
        sized!(to.size, T => vectorized(&mut to.lanes_mut::<T>()[chunks], #[inline(always)] |output| {
            for (lane, (&low, &high)) in output.iter_mut().zip(low.iter().zip(high)) {
                *lane = T::cut(u64::from(high) << 32 | u64::from(low >> (offset % WORD * 8)));
            }
        }));
    }

    /// Stores to the same offset in all lanes.
    pub(super) fn store_word(&mut self, region: RegionId, offset: usize, from: Reg) {
        let (from, tile, mask) = (&mut self.registers[from as usize], &self.tile, &self.mask);
        let size = usize::from(from.size);
        let words = &mut self.private[region.index()].words[offset / WORD..(offset + size).div_ceil(WORD)];
        for (at, word) in words.iter_mut().enumerate() {
            let mut source = &mut *from;
            if size != WORD {
                merge(
                    &mut self.spare,
                    word,
                    from,
                    Piece { skipped: at * 32, shift: offset % WORD * 8 },
                    mask.chunks(),
                    tile,
                );
                source = &mut self.spare;
            }
            if mask.count == self.live {
                word.copy(source, mask, tile)
            } else {
                word.blend(source, mask, tile)
            }
        }
    }

    /// Loads from each lane's own offset, plus `displacement`.
    pub(super) fn gather_words(&mut self, region: RegionId, displacement: usize, to: Reg) {
        let (variable, to) = (&self.private[region.index()], &mut self.registers[to as usize]);
        to.overwrite(&self.tile);
        sized!(to.size, T => {
            let output = to.lanes_mut::<T>();
            for lane in self.mask.iter() {
                output[lane] = variable.get(lane, self.offsets[lane] as usize + displacement, &self.tile);
            }
        });
    }

    pub(super) fn scatter_words(&mut self, region: RegionId, displacement: usize, from: Reg) {
        let (variable, from) = (&mut self.private[region.index()], &mut self.registers[from as usize]);
        from.fill(&self.tile);
        sized!(from.size, T => for lane in self.mask.iter() {
            variable.put(lane, self.offsets[lane] as usize + displacement, from.lanes::<T>()[lane], &self.tile);
        });
    }
}

/// The bits of a value from `skipped` on go into a word from bit `shift` on.
#[derive(Clone, Copy)]
struct Piece {
    skipped: usize,
    shift: usize,
}

/// Makes `into` the word with a piece of `value` put in.
fn merge(
    into: &mut Register,
    word: &mut Register,
    value: &mut Register,
    piece: Piece,
    chunks: std::ops::Range<usize>,
    tile: &Tile,
) {
    let untouched = !((u64::MAX >> (64 - 8 * value.size) << piece.shift) as u32);
    let merged = |old: u32, new: u64| old & untouched | ((new >> piece.skipped) as u32) << piece.shift;
    let old = if untouched == 0 { Some(0) } else { word.uniform() };
    if let Some((old, new)) = old.zip(value.uniform()) {
        return into.set_uniform(merged(old as u32, new).into());
    }
    word.fill(tile);
    value.fill(tile);
    into.overwrite(tile);
    sized!(value.size, T => vectorized(&mut into.lanes_mut::<u32>()[chunks.clone()], #[inline(always)] |output| {
        let inputs = word.lanes::<u32>()[chunks.clone()].iter().zip(&value.lanes::<T>()[chunks]);
        output.iter_mut().zip(inputs).for_each(|(lane, (&old, &new))| *lane = merged(old, Into::<u64>::into(new)));
    }));
}
