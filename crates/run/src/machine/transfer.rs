//! Loads and stores for a whole batch.

use super::Machine;
use super::affine::Affine;
use super::lanes::{Lane, sized, vectorized};
use super::memory::Usage;
use super::plan::Pattern;
use super::raw::Bytes;
use super::register::writable;
use super::tile::Runs;
use crate::code::{Reg, Transfer};
use crate::region::{Space, number};

impl Machine<'_> {
    #[inline(never)]
    pub(super) fn load(&mut self, transfer: &Transfer) {
        let Some((region, pattern)) = self.plan(&transfer.place, Usage::Read) else {
            return self.load_each(transfer);
        };
        let (mapped, size) = (self.memory[region.index()], transfer.place.access.size);
        let parts = transfer.values.iter().zip((0..).step_by(size.into()));
        let single = match pattern {
            Pattern::Regular(offsets) => {
                (offsets.dx == 0 && offsets.dy == 0).then_some(offsets.base as usize)
            }
            Pattern::Scattered => {
                (self.mask.count == 1).then(|| self.offsets[self.mask.lanes.start] as usize)
            }
        };
        match (mapped.space, single, pattern) {
            (Space::Private, Some(offset), _) => {
                parts.for_each(|(&to, skip)| self.load_word(region, offset + skip, to))
            }
            (Space::Private, ..) => {
                self.list_offsets(pattern, region);
                parts.for_each(|(&to, skip)| self.gather_words(region, skip, to));
            }
            (_, Some(offset), _) => sized!(size, T => for (&to, skip) in parts {
                self.registers[to as usize].set_uniform(Into::<u64>::into(mapped.bytes.get::<T>(offset + skip)));
            }),
            (_, _, Pattern::Regular(offsets)) => {
                sized!(size, T => self.load_rows::<T>(mapped.bytes, offsets, &transfer.values))
            }
            (_, _, Pattern::Scattered) => sized!(size, T => for (&to, skip) in parts {
                let (to, chunks) = (&mut self.registers[to as usize], self.mask.chunks());
                to.overwrite(&self.tile);
                mapped.bytes.from(skip).gather(&self.offsets[chunks.clone()], &mut to.lanes_mut::<T>()[chunks]);
            }),
        }
    }

    #[inline(always)]
    fn load_rows<T: Lane>(&mut self, bytes: Bytes<'_>, offsets: Affine, values: &[Reg]) {
        let size = size_of::<T>();
        if size <= 4 && values.len() == 4 && offsets.dx == 4 * size as i64 {
            let runs = self.tile.runs_of(offsets, self.mask.lanes.clone());
            let staging = bytemuck::cast_slice_mut::<_, T>(&mut self.staging).as_chunks_mut::<4>().0;
            for_each_run(
                staging,
                runs,
                #[inline(always)]
                move |row, start| bytes.read_blocks(start, row),
            );
            return self.unzip::<T>(values);
        }
        for (&to, skip) in values.iter().zip((0..).step_by(size)) {
            let (to, bytes, step) = (&mut self.registers[to as usize], bytes.from(skip), offsets.dx as isize);
            to.overwrite(&self.tile);
            let (output, runs) = (to.lanes_mut::<T>(), self.tile.runs_of(offsets, self.mask.lanes.clone()));
            match step {
                0 => for_each_run(
                    output,
                    runs,
                    #[inline(always)]
                    move |row, start| fill(row, bytes.get(start)),
                ),
                _ if step == size as isize => for_each_run(
                    output,
                    runs,
                    #[inline(always)]
                    move |row, start| bytes.read_blocks(start, row),
                ),
                _ => for_each_run(
                    output,
                    runs,
                    #[inline(always)]
                    move |row, start| bytes.read_spaced(start, step, row),
                ),
            }
        }
    }

    /// Moves the four-component vectors in `staging` into registers.
    fn unzip<T: Lane>(&mut self, values: &[Reg]) {
        let chunks = self.mask.chunks();
        let mut taken: [_; 4] =
            std::array::from_fn(|at| self.registers[values[at] as usize].take(&self.tile));
        let vectors = &bytemuck::cast_slice::<_, T>(&self.staging).as_chunks::<4>().0[chunks.clone()];
        let [x, y, z, w] = taken.each_mut().map(|lines| &mut writable::<T>(lines)[chunks.clone()]);
        vectorized(
            x,
            #[inline(always)]
            |x| {
                for ((((x, y), z), w), vector) in x.iter_mut().zip(y).zip(z).zip(w).zip(vectors) {
                    [*x, *y, *z, *w] = *vector;
                }
            },
        );
        values.iter().zip(taken).for_each(|(&to, lines)| self.registers[to as usize].restore(lines));
    }

    #[inline(never)]
    fn load_each(&mut self, transfer: &Transfer) {
        transfer.values.iter().for_each(|&to| self.registers[to as usize].overwrite(&self.tile));
        let size = usize::from(transfer.place.access.size);
        self.for_each_lane(|machine, lane| {
            let request = machine.request(&transfer.place, lane, Usage::Read);
            let offset = machine.admit(&request);
            for (at, &to) in transfer.values.iter().enumerate() {
                let mut bytes = [0; 8];
                if let Some(offset) = offset {
                    machine.read_bytes(lane, request.pointer.region, offset + at * size, &mut bytes[..size]);
                }
                machine.registers[to as usize].set(lane, number(&bytes));
            }
        });
    }

    #[inline(never)]
    pub(super) fn store(&mut self, transfer: &Transfer) {
        let Some((region, pattern)) = self.plan(&transfer.place, Usage::Write) else {
            return self.store_each(transfer);
        };
        let (mapped, size) = (self.memory[region.index()], transfer.place.access.size);
        let parts = transfer.values.iter().zip((0..).step_by(size.into()));
        match (mapped.space, pattern) {
            (Space::Private, Pattern::Regular(Affine { base, dx: 0, dy: 0 })) => {
                parts.for_each(|(&from, skip)| self.store_word(region, base as usize + skip, from));
            }
            (Space::Private, _) => {
                self.list_offsets(pattern, region);
                parts.for_each(|(&from, skip)| self.scatter_words(region, skip, from));
            }
            (_, Pattern::Regular(offsets))
                if self.mask.is_dense()
                    && offsets.dx == transfer.place.access.bytes() as i64
                    && (transfer.values.len() == 1 || transfer.values.len() == 4 && size <= 4) =>
            {
                sized!(size, T => self.store_rows::<T>(mapped.bytes, offsets, &transfer.values));
            }
            (_, Pattern::Regular(offsets)) if self.is_transposed(offsets, transfer) => {
                sized!(size, T => self.store_columns::<T>(mapped.bytes, offsets, transfer.values[0]));
            }
            _ if self.list_offsets(pattern, region) => {
                sized!(size, T => self.scatter::<T>(mapped.bytes, &transfer.values))
            }
            _ => self.store_each(transfer),
        }
    }

    #[inline(always)]
    fn store_rows<T: Lane>(&mut self, bytes: Bytes<'_>, offsets: Affine, values: &[Reg]) {
        for &from in values {
            self.registers[from as usize].fill(&self.tile);
        }
        let (chunks, lanes) =
            (self.mask.chunks(), |at: usize| self.registers[values[at] as usize].lanes::<T>());
        let mut source = lanes(0);
        if values.len() == 4 {
            let [x, y, z, w] = [0, 1, 2, 3].map(|at| &lanes(at)[chunks.clone()]);
            let staging = bytemuck::cast_slice_mut::<_, T>(&mut self.staging);
            vectorized(
                &mut staging.as_chunks_mut::<4>().0[chunks],
                #[inline(always)]
                |vectors| {
                    for ((((vector, &x), &y), &z), &w) in vectors.iter_mut().zip(x).zip(y).zip(z).zip(w) {
                        *vector = [x, y, z, w];
                    }
                },
            );
            source = staging;
        }
        let (runs, count) = (self.tile.runs_of(offsets, self.mask.lanes.clone()), values.len());
        vectorized(
            &mut (),
            #[inline(always)]
            move |()| {
                for (run, start) in runs {
                    bytes.write_blocks(start, &source[run.start * count..run.end * count]);
                }
            },
        );
    }

    /// Whether all lanes store a scalar, and those of a column are neighbours in memory.
    #[inline(always)]
    fn is_transposed(&self, offsets: Affine, transfer: &Transfer) -> bool {
        let size = i64::from(transfer.place.access.size);
        (offsets.dy, transfer.values.len(), self.mask.count) == (size, 1, self.tile.lanes())
            && offsets.dx >= size * self.tile.rows as i64
    }

    /// Column by column, a cache line is fetched once and not for each row.
    #[inline(never)]
    fn store_columns<T: Lane>(&mut self, bytes: Bytes<'_>, offsets: Affine, from: Reg) {
        let (from, width) = (&mut self.registers[from as usize], self.tile.width);
        from.fill(&self.tile);
        let lanes = &from.lanes::<T>()[..self.tile.lanes()];
        for column in 0..width {
            let start = offsets.at((column as u32, 0)) as usize;
            for row in 0..self.tile.rows {
                bytes.put(start + row * size_of::<T>(), lanes[row * width + column]);
            }
        }
    }

    fn scatter<T: Lane>(&mut self, bytes: Bytes<'_>, values: &[Reg]) {
        for (&from, skip) in values.iter().zip((0..).step_by(size_of::<T>())) {
            let (from, lanes) = (&mut self.registers[from as usize], || self.mask.lanes.clone());
            from.fill(&self.tile);
            bytes.from(skip).scatter(
                &self.offsets[lanes()],
                &self.mask.flags()[lanes()],
                &from.lanes::<T>()[lanes()],
            );
        }
    }

    #[inline(never)]
    fn store_each(&mut self, transfer: &Transfer) {
        let size = usize::from(transfer.place.access.size);
        self.for_each_lane(|machine, lane| {
            let request = machine.request(&transfer.place, lane, Usage::Write);
            let Some(offset) = machine.admit(&request) else { return };
            for (at, &from) in transfer.values.iter().enumerate() {
                let bytes = machine.get(from, lane).to_le_bytes();
                machine.write_bytes(lane, request.pointer.region, offset + at * size, &bytes[..size]);
            }
        });
    }
}

#[inline(always)]
fn for_each_run<T>(lanes: &mut [T], runs: Runs, visit: impl Fn(&mut [T], usize)) {
    vectorized(
        lanes,
        #[inline(always)]
        move |lanes| {
            for (run, start) in runs {
                visit(&mut lanes[run], start);
            }
        },
    );
}

/// The compiler's own loop is only fast for longer rows than a work-group's.
#[inline(always)]
fn fill<T: Lane>(row: &mut [T], value: T) {
    let (blocks, rest) = row.as_chunks_mut::<16>();
    for block in blocks {
        *block = [value; 16];
        std::hint::black_box(());
    }
    if !rest.is_empty() {
        rest.fill(value);
    }
}
