//! The shape of a batch, and the room for its lanes.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use bytemuck::Zeroable;

use super::affine::Affine;
use super::lanes::{CHUNK, Lane, vectorized};
use super::raw::Line;

/// The lanes of a register. Copies of a value share them until one is written.
pub(super) type Lines = Rc<[Line]>;

/// How a batch's lanes lie in the grid: in rows of neighbouring work-items.
#[derive(Default)]
pub(crate) struct Tile {
    pub width: usize,
    pub rows: usize,
    /// The most lanes in any batch, in whole chunks.
    pub capacity: usize,
    /// Each lane's column and row.
    columns: Vec<u32>,
    lines: Vec<u32>,
    /// Room that no register has, by the logarithm of the size of a scalar.
    unused: RefCell<[Vec<Lines>; 4]>,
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

    /// Room for scalars of `size` bytes, with any contents.
    #[inline(never)]
    pub fn room(&self, size: u8) -> Lines {
        let count = (self.capacity * usize::from(size)).div_ceil(size_of::<Line>());
        let reused = self.unused.borrow_mut()[size.ilog2() as usize].pop();
        reused.unwrap_or_else(|| std::iter::repeat_n(Line::zeroed(), count).collect())
    }

    #[inline]
    pub fn give_back(&self, lines: Lines, size: u8) {
        if Rc::strong_count(&lines) == 1 {
            self.unused.borrow_mut()[size.ilog2() as usize].push(lines);
        }
    }

    pub fn lanes(&self) -> usize {
        self.width * self.rows
    }

    #[inline(always)]
    pub fn position(&self, lane: usize) -> (u32, u32) {
        (self.columns[lane], self.lines[lane])
    }

    /// The parts of `lanes` that are in one row each, with what `value` is at the start of each.
    #[inline(always)]
    pub fn runs_of(&self, value: Affine, lanes: Range<usize>) -> Runs {
        let (column, row) = self.position(lanes.start);
        Runs {
            row_end: lanes.start - column as usize,
            lanes,
            width: self.width,
            next: value.at((column, row)),
            row_start: value.at((0, row)),
            row_step: value.dy,
        }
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
                    let (mut next, step) = (T::cut(value.at((first as u32, 0))), T::cut(value.dx as u64));
                    for lane in output {
                        (*lane, next) = (next, next.plus(step));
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

/// See [`Tile::runs_of`].
pub(crate) struct Runs {
    lanes: Range<usize>,
    row_end: usize,
    width: usize,
    next: u64,
    row_start: u64,
    row_step: i64,
}

impl Iterator for Runs {
    type Item = (Range<usize>, usize);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.lanes.is_empty() {
            return None;
        }
        self.row_end += self.width;
        self.row_start = self.row_start.wrapping_add_signed(self.row_step);
        let run = std::mem::replace(&mut self.lanes.start, self.row_end)..self.row_end.min(self.lanes.end);
        Some((run, std::mem::replace(&mut self.next, self.row_start) as usize))
    }
}
