//! Registers: one scalar for each lane of a batch, stored as compactly as its shape allows.

use std::ops::Range;
use std::rc::Rc;

use bytemuck::Pod;

use super::affine::Affine;
use super::lanes::{CHUNK, Lane, sized, update, vectorized};
use super::mask::Mask;
use super::tile::{Lines, Tile};

/// Fewer lanes than this are copied, since sharing may cost a copy of all lanes later.
const LEAST_SHARED_LANES: usize = 96;

/// What holds for the lanes that were active when a register was written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Shape {
    #[default]
    Uniform = 0,
    Affine = 1,
    Varying = 2,
}

#[derive(Clone, Default)]
pub(crate) struct Register {
    pub shape: Shape,
    /// The bytes in a scalar.
    pub size: u8,
    /// Whether `lines` has the lanes, as it always does if they vary.
    pub is_filled: bool,
    /// Unless the lanes vary: their value. A uniform one is zero-extended.
    pub value: Affine,
    lines: Option<Lines>,
}

/// The scalars in room that is not shared.
#[inline(always)]
pub(super) fn writable<T: Pod>(lines: &mut Lines) -> &mut [T] {
    bytemuck::cast_slice_mut(Rc::get_mut(lines).unwrap_or_default())
}

impl Register {
    pub fn new(size: u8, bits: u64) -> Self {
        Self { size, value: Affine::uniform(bits), ..Self::default() }
    }

    #[inline(always)]
    pub fn uniform(&self) -> Option<u64> {
        (self.shape == Shape::Uniform).then_some(self.value.base)
    }

    #[inline(always)]
    pub fn affine(&self) -> Option<Affine> {
        (self.shape != Shape::Varying).then_some(self.value)
    }

    #[inline(always)]
    fn spare_bits(&self) -> u32 {
        64 - 8 * u32::from(self.size)
    }

    #[inline(always)]
    pub fn set_uniform(&mut self, bits: u64) {
        let bits = bits & u64::MAX >> self.spare_bits();
        self.is_filled &= self.uniform() == Some(bits);
        (self.shape, self.value) = (Shape::Uniform, Affine::uniform(bits));
    }

    #[inline(always)]
    pub fn set_affine(&mut self, value: Affine) {
        let value = value.wrapped(self.spare_bits());
        let shape = if value.dx == 0 && value.dy == 0 { Shape::Uniform } else { Shape::Affine };
        (self.shape, self.value, self.is_filled) = (shape, value, false);
    }

    /// Makes it vary, with whatever its lanes happen to hold.
    #[inline(always)]
    pub fn overwrite(&mut self, tile: &Tile) {
        if !self.is_alone() {
            self.lines = Some(tile.room(self.size));
        }
        (self.shape, self.is_filled) = (Shape::Varying, true);
    }

    /// Whether it has room that no other register shares.
    #[inline(always)]
    fn is_alone(&self) -> bool {
        self.lines.as_ref().is_some_and(|lines| Rc::strong_count(lines) == 1)
    }

    #[inline(never)]
    fn unshare(&mut self, tile: &Tile) {
        let shared = self.clone();
        self.overwrite(tile);
        update(self.lanes_mut::<u32>(), shared.lanes(), |_, lane| lane);
    }

    /// Makes [`Self::lanes`] true.
    #[inline(always)]
    pub fn fill(&mut self, tile: &Tile) {
        if !self.is_filled {
            self.spread(tile);
        }
    }

    fn spread(&mut self, tile: &Tile) {
        let (shape, value) = (self.shape, self.value);
        self.overwrite(tile);
        self.shape = shape;
        sized!(self.size, T => {
            let lanes = &mut self.lanes_mut::<T>()[..tile.capacity & !(CHUNK - 1)];
            match shape {
                Shape::Uniform => vectorized(lanes, #[inline(always)] |lanes| lanes.fill(T::cut(value.base))),
                _ => tile.spread(value, 0, lanes),
            }
        });
    }

    /// Makes it vary, with the values that it has.
    #[inline(always)]
    pub fn open(&mut self, tile: &Tile) {
        self.fill(tile);
        if !self.is_alone() {
            self.unshare(tile);
        }
        self.shape = Shape::Varying;
    }

    #[inline(always)]
    pub fn lanes<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(self.lines.as_deref().unwrap_or_default())
    }

    /// Empty unless [`Self::overwrite`] or [`Self::open`] has come before.
    #[inline(always)]
    pub fn lanes_mut<T: Pod>(&mut self) -> &mut [T] {
        self.lines.as_mut().map_or(&mut [], writable)
    }

    /// Takes the lanes out to be written while other registers are read. [`Self::restore`] must follow.
    #[inline(always)]
    pub fn take(&mut self, tile: &Tile) -> Lines {
        (self.shape, self.is_filled) = (Shape::Varying, true);
        self.lines.take().filter(|lines| Rc::strong_count(lines) == 1).unwrap_or_else(|| tile.room(self.size))
    }

    #[inline(always)]
    pub fn restore(&mut self, lines: Lines) {
        // What stood in for the lanes is empty, and has nothing to free.
        std::mem::forget(self.lines.replace(lines));
    }

    #[inline(always)]
    pub fn get(&self, lane: usize, tile: &Tile) -> u64 {
        match self.shape {
            Shape::Uniform => self.value.base,
            Shape::Varying => sized!(self.size, T => Into::<u64>::into(self.lanes::<T>()[lane])),
            Shape::Affine => self.value.at(tile.position(lane)) & u64::MAX >> self.spare_bits(),
        }
    }

    /// Sets one lane of a register that varies.
    #[inline(always)]
    pub fn set(&mut self, lane: usize, bits: u64) {
        sized!(self.size, T => self.lanes_mut::<T>()[lane] = T::cut(bits));
    }

    pub fn widen(&mut self, wide: &mut [u64], chunks: Range<usize>, tile: &Tile) {
        if let Some(bits) = self.uniform() {
            return vectorized(
                &mut wide[chunks],
                #[inline(always)]
                |wide| wide.fill(bits),
            );
        }
        self.fill(tile);
        sized!(self.size, T => vectorized(&mut wide[chunks.clone()], #[inline(always)] |wide| {
            wide.iter_mut().zip(&self.lanes::<T>()[chunks]).for_each(|(wide, &lane)| *wide = Into::<u64>::into(lane));
        }));
    }

    pub fn narrow(&mut self, wide: &[u64], mask: &Mask, tile: &Tile) {
        if mask.count == 1 {
            return self.set_uniform(wide[mask.lanes.start]);
        }
        self.overwrite(tile);
        sized!(self.size, T => vectorized(&mut self.lanes_mut::<T>()[mask.chunks()], #[inline(always)] |lanes| {
            lanes.iter_mut().zip(&wide[mask.chunks()]).for_each(|(lane, &wide)| *lane = T::cut(wide));
        }));
    }

    /// The value of the active lanes, if they all have the same.
    #[inline(always)]
    pub fn common(&self, mask: &Mask, tile: &Tile) -> Option<u64> {
        if self.shape == Shape::Uniform { Some(self.value.base) } else { self.find_common(mask, tile) }
    }

    #[inline(never)]
    fn find_common(&self, mask: &Mask, tile: &Tile) -> Option<u64> {
        let first = self.get(mask.lanes.start, tile);
        (self.get(mask.lanes.end - 1, tile) == first && mask.iter().all(|lane| self.get(lane, tile) == first))
            .then_some(first)
    }

    /// Gives the active lanes their values in `source`. The others get any value.
    #[inline]
    pub fn copy(&mut self, source: &Self, mask: &Mask, tile: &Tile) {
        match source.shape {
            Shape::Uniform => self.set_uniform(source.value.base),
            Shape::Affine => self.set_affine(source.value),
            Shape::Varying if mask.lanes.len() >= LEAST_SHARED_LANES => {
                let old = std::mem::replace(self, source.clone()).lines;
                old.into_iter().for_each(|lines| tile.give_back(lines, self.size));
            }
            Shape::Varying => {
                self.overwrite(tile);
                let (size, chunks) = (usize::from(self.size), mask.chunks());
                let bytes = chunks.start * size..chunks.end * size;
                self.lanes_mut::<u8>()[bytes.clone()].copy_from_slice(&source.lanes()[bytes]);
            }
        }
    }

    /// Gives the active lanes their values in `source`. The others keep theirs.
    pub fn blend(&mut self, source: &mut Self, mask: &Mask, tile: &Tile) {
        if source.affine().is_some_and(|value| self.affine() == Some(value)) {
            return;
        }
        self.open(tile);
        let (chunks, same) = (mask.chunks(), source.uniform());
        let flags = &mask.flags()[chunks.clone()];
        if same.is_none() {
            source.fill(tile);
        }
        sized!(self.size, T => vectorized(&mut self.lanes_mut::<T>()[chunks.clone()], #[inline(always)] |lanes| {
            // Arithmetic, because a conditional store would not be turned into a vector blend.
            let choose = |flag: u8, new: T, old: T| old ^ (old ^ new) & T::cut(flag.into()).wrapping_neg();
            let lanes = lanes.iter_mut().zip(flags);
            match same {
                Some(bits) => lanes.for_each(|(lane, &flag)| *lane = choose(flag, T::cut(bits), *lane)),
                None => lanes.zip(&source.lanes()[chunks]).for_each(|((lane, &flag), &new)| *lane = choose(flag, new, *lane)),
            }
        }));
    }
}
