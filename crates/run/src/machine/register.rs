//! Registers: one scalar for each lane of a batch, stored as compactly as its shape allows.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::affine::Affine;
use super::mask::Mask;
use super::raw::{Line, Simd};

/// Loops over lanes cover whole chunks of this many, so they need no remainder.
pub(crate) const CHUNK: usize = 32;

/// An unsigned integer that holds one lane's scalar.
pub(crate) trait Lane: Pod + Into<u64> + PartialEq {
    fn cut(bits: u64) -> Self;
}

macro_rules! lanes {
    ($($type:ty),*) => {$(
        impl Lane for $type {
            #[inline(always)]
            fn cut(bits: u64) -> Self {
                bits as Self
            }
        }
    )*};
}

lanes!(u8, u16, u32, u64);

/// Evaluates `$body` with `$T` as the [`Lane`] of `$size` bytes.
macro_rules! sized {
    ($size:expr, $T:ident => $body:expr) => {
        sized!(@ $size, $T, $body, 4 => u32, 8 => u64, 1 => u8, _ => u16)
    };
    (@ $size:expr, $T:ident, $body:expr, $($bytes:pat => $type:ty),*) => {
        match $size {
            $($bytes => {
                type $T = $type;
                $body
            })*
        }
    };
}
pub(crate) use sized;

/// Runs a loop over lanes, with vector instructions if the processor has them.
#[inline(always)]
pub(crate) fn vectorized<T: ?Sized, R>(output: &mut T, body: impl FnOnce(&mut T) -> R) -> R {
    match Simd::detect() {
        Some(simd) => simd.run(output, body),
        None => body(output),
    }
}

/// How a batch's lanes lie in the grid: in rows of neighbouring work-items.
#[derive(Clone, Default)]
pub(crate) struct Tile {
    pub width: usize,
    pub rows: usize,
    /// The most lanes in any batch, in whole chunks.
    pub capacity: usize,
    /// Each lane's column and row.
    columns: Vec<u32>,
    lines: Vec<u32>,
}

impl Tile {
    pub fn new(lanes: usize) -> Self {
        Self { capacity: lanes.next_multiple_of(CHUNK), ..Self::default() }
    }

    pub fn reshape(&mut self, width: usize, rows: usize) {
        // A single row can use the numbers of any wider one.
        let period = if rows == 1 { self.capacity } else { width };
        if self.columns.is_empty() || period != if self.rows == 1 { self.capacity } else { self.width } {
            self.columns = (0..period as u32).cycle().take(self.capacity).collect();
            self.lines = (0..).flat_map(|row| std::iter::repeat_n(row, period)).take(self.capacity).collect();
        }
        (self.width, self.rows) = (width, rows);
    }

    pub fn lanes(&self) -> usize {
        self.width * self.rows
    }

    #[inline(always)]
    pub fn position(&self, lane: usize) -> (u32, u32) {
        (self.columns[lane], self.lines[lane])
    }

    /// The parts of `lanes` that are in one row each.
    #[inline(always)]
    pub fn runs(&self, lanes: Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
        let (width, mut start) = (self.width, lanes.start);
        let mut end = start - self.columns[start] as usize;
        std::iter::from_fn(
            #[inline(always)]
            move || {
                end = (end + width).min(lanes.end);
                (start < end).then(|| std::mem::replace(&mut start, end)..end)
            },
        )
    }

    /// Writes `value` for the lanes from `first` on.
    #[inline(always)]
    pub fn spread<T: Lane>(&self, value: Affine, first: usize, output: &mut [T]) {
        let positions = self.columns[first..].iter().zip(&self.lines[first..]);
        vectorized(
            output,
            #[inline(always)]
            |output| {
                if self.rows == 1 {
                    let mut next = value.at((first as u32, 0));
                    for lane in output {
                        *lane = T::cut(next);
                        next = next.wrapping_add_signed(value.dx);
                    }
                } else {
                    output
                        .iter_mut()
                        .zip(positions)
                        .for_each(|(lane, (&x, &y))| *lane = T::cut(value.at((x, y))));
                }
            },
        );
    }
}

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
    lines: Box<[Line]>,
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
        if self.lines.is_empty() {
            self.allocate(tile);
        }
        (self.shape, self.is_filled) = (Shape::Varying, true);
    }

    #[cold]
    fn allocate(&mut self, tile: &Tile) {
        self.lines =
            vec![Line::zeroed(); (tile.capacity * usize::from(self.size)).div_ceil(size_of::<Line>())].into();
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
        self.shape = Shape::Varying;
    }

    #[inline(always)]
    pub fn lanes<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(&self.lines)
    }

    #[inline(always)]
    pub fn lanes_mut<T: Pod>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.lines)
    }

    /// Takes the lanes out to be written while other registers are read. [`Self::restore`] must follow.
    #[inline(always)]
    pub fn take(&mut self, tile: &Tile) -> Box<[Line]> {
        self.overwrite(tile);
        std::mem::take(&mut self.lines)
    }

    #[inline(always)]
    pub fn restore(&mut self, lines: Box<[Line]>) {
        // What stood in for the lanes is empty, and has nothing to free.
        std::mem::forget(std::mem::replace(&mut self.lines, lines));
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
