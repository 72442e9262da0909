//! Loads and stores for a whole batch. One check covers all lanes; if it fails, each lane gets its own.

use super::affine::{Affine, Bounds};
use super::lanes::{Lane, sized, vectorized};
use super::memory::{Request, Usage};
use super::private::WORD;
use super::raw::Bytes;
use super::register::{Register, Shape, writable};
use super::{Machine, Pointer};
use crate::code::{Place, Reg, Transfer};
use crate::region::{RegionId, Space, number};

/// Where the active lanes go in a region, all of them within the rules.
#[derive(Clone, Copy)]
pub(super) enum Pattern {
    Regular(Affine),
    /// The machine's `offsets` have them, and zeros for the other lanes in their chunks.
    Scattered,
}

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn plan(&mut self, place: &Place, usage: Usage) -> Option<(RegionId, Pattern)> {
        let region = RegionId(self.registers[place.region as usize].common(&self.mask, &self.tile)? as u32);
        let mapped = self.memory.get(region.index()).filter(|mapped| mapped.allows(usage))?;
        let (access, origin) = (place.access, (place.access.displacement as u64).wrapping_sub(mapped.base));
        let last = mapped.size.checked_sub(access.bytes())?;
        let mut low_bits = u64::from(access.alignment - 1);
        if mapped.space == Space::Private {
            self.private[region.index()].is_declared().then_some(())?;
            low_bits |= usize::from(access.size).min(WORD) as u64 - 1;
        }
        let pattern = match self.regular_offsets(place, origin, last) {
            Some(offsets) if offsets.low_bits() & low_bits == 0 => Pattern::Regular(offsets),
            _ => self.scattered_offsets(place, origin, last, low_bits).then_some(Pattern::Scattered)?,
        };
        if self.races.is_some() {
            self.watch_lanes(place, usage, region, pattern)?;
        }
        self.log.written[region.index()] |= usage.writes();
        Some((region, pattern))
    }

    #[inline(never)]
    fn watch_lanes(&mut self, place: &Place, usage: Usage, region: RegionId, pattern: Pattern) -> Option<()> {
        if self.memory[region.index()].bytes.is_writable() {
            self.list_offsets(pattern, region).then_some(())?;
            let (pointer, size) = (Pointer { region, address: 0 }, place.access.bytes());
            self.for_each_lane(|machine, lane| {
                let request = Request { lane, pointer, size, alignment: 1, usage, site: place.site };
                machine.watch(&request, machine.offsets[lane] as usize);
            });
        }
        Some(())
    }

    #[inline(always)]
    fn regular_offsets(&self, place: &Place, origin: u64, last: u64) -> Option<Affine> {
        let (base, index) = (&self.registers[place.base as usize], &self.registers[place.index as usize]);
        let spare = |register: &Register| 64 - 8 * u32::from(register.size);
        if let Some((bits, number)) = base.uniform().zip(index.uniform()) {
            let offset = bits.wrapping_add(origin).wrapping_add(scaled(place, index.size, number));
            let offset = offset << spare(base) >> spare(base);
            return (offset <= last).then_some(Affine::uniform(offset));
        }
        let (start, number, bounds) = (base.affine()?, index.affine()?, Bounds::of(&self.mask, &self.tile));
        let number = if index.size == 8 {
            number
        } else {
            number.extent(spare(index), place.access.is_index_signed, bounds)?.wide
        };
        let offsets = start.plus(number.times(place.access.scale)).plus(Affine::uniform(origin));
        let extent = offsets.wrapped(spare(base)).extent(spare(base), true, bounds)?;
        (extent.least >= 0 && extent.most as u64 <= last).then_some(extent.wide)
    }

    /// Fills in the offsets, and says whether they are all allowed.
    #[inline(never)]
    fn scattered_offsets(&mut self, place: &Place, origin: u64, last: u64, low_bits: u64) -> bool {
        let Ok(last) = u32::try_from(last) else { return false };
        self.registers[place.index as usize].fill(&self.tile);
        if self.registers[place.base as usize].shape != Shape::Uniform {
            self.registers[place.base as usize].fill(&self.tile);
        }
        let (base, index) = (&self.registers[place.base as usize], &self.registers[place.index as usize]);
        let (chunks, scale) = (self.mask.chunks(), place.access.scale);
        let list = List { flags: &self.mask.flags()[chunks.clone()], last, low_bits: low_bits as u32 };
        let offsets = &mut self.offsets[chunks.clone()];
        let start =
            base.uniform().map(|bits| crate::ir::integer(base.size).signed(bits.wrapping_add(origin)));
        match (start, index.size) {
            (Some(start), 4) if scale > 0 => {
                list.indexed(offsets, &index.lanes()[chunks], start, scale, place.access.is_index_signed)
            }
            _ => {
                let wrap = crate::ir::integer(base.size).mask();
                macro_rules! general {
                    ($Base:ty, $Index:ty) => {{
                        let indexes = index.lanes::<$Index>()[chunks.clone()].iter();
                        let steps = indexes.map(|&index| (index as u64).wrapping_mul(scale as u64));
                        match start {
                            Some(start) => {
                                list.wide(offsets, steps.map(|step| step.wrapping_add(start as u64) & wrap))
                            }
                            None => {
                                let sum = |(step, &base): (u64, &$Base)| {
                                    step.wrapping_add(base as u64).wrapping_add(origin) & wrap
                                };
                                list.wide(offsets, steps.zip(&base.lanes::<$Base>()[chunks]).map(sum))
                            }
                        }
                    }};
                }
                match (base.size, index.size, place.access.is_index_signed) {
                    (8, 8, _) => general!(i64, i64),
                    (8, _, true) => general!(i64, i32),
                    (8, _, false) => general!(i64, u32),
                    _ => general!(i32, i32),
                }
            }
        }
    }

    /// Turns any pattern into a list of offsets, and says whether they fit in one.
    pub(super) fn list_offsets(&mut self, pattern: Pattern, region: RegionId) -> bool {
        if let Pattern::Regular(offsets) = pattern {
            let chunks = self.mask.chunks();
            self.tile.spread(offsets, chunks.start, &mut self.offsets[chunks]);
        }
        u32::try_from(self.memory[region.index()].size).is_ok()
    }

    pub(super) fn request(&self, place: &Place, lane: usize, usage: Usage) -> Request {
        let step = scaled(place, self.registers[place.index as usize].size, self.get(place.index, lane));
        let address =
            self.get(place.base, lane).wrapping_add(step).wrapping_add_signed(place.access.displacement);
        let pointer = Pointer { region: RegionId(self.get(place.region, lane) as u32), address };
        Request {
            lane,
            pointer,
            size: place.access.bytes(),
            alignment: place.access.alignment,
            usage,
            site: place.site,
        }
    }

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
            vectorized(
                bytemuck::cast_slice_mut::<_, T>(&mut self.staging),
                #[inline(always)]
                |staging| {
                    for (run, start) in runs {
                        bytes.read_blocks(start, &mut staging[4 * run.start..4 * run.end]);
                    }
                },
            );
            return self.unzip::<T>(values);
        }
        for (&to, skip) in values.iter().zip((0..).step_by(size)) {
            let (to, bytes) = (&mut self.registers[to as usize], bytes.from(skip));
            to.overwrite(&self.tile);
            let runs = self.tile.runs_of(offsets, self.mask.lanes.clone());
            vectorized(
                to.lanes_mut::<T>(),
                #[inline(always)]
                |output| match offsets.dx {
                    0 => {
                        for (run, start) in runs {
                            fill(&mut output[run], bytes.get(start));
                        }
                    }
                    step if step == size as i64 => {
                        for (run, start) in runs {
                            bytes.read_blocks(start, &mut output[run]);
                        }
                    }
                    step => runs
                        .for_each(|(run, start)| bytes.read_spaced(start, step as isize, &mut output[run])),
                },
            );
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
            _ if self.list_offsets(pattern, region) => {
                sized!(size, T => self.scatter::<T>(mapped.bytes, &transfer.values))
            }
            _ => self.store_each(transfer),
        }
    }

    #[inline(always)]
    fn store_rows<T: Lane>(&mut self, bytes: Bytes<'_>, offsets: Affine, values: &[Reg]) {
        values.iter().for_each(|&from| self.registers[from as usize].fill(&self.tile));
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
            |()| {
                for (run, start) in runs {
                    bytes.write_blocks(start, &source[run.start * count..run.end * count]);
                }
            },
        );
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

/// What an index of `size` bytes adds to an address.
#[inline(always)]
fn scaled(place: &Place, size: u8, index: u64) -> u64 {
    let index = if size == 4 && place.access.is_index_signed { index as i32 as u64 } else { index };
    index.wrapping_mul(place.access.scale as u64)
}

/// The rules for a list of offsets.
#[derive(Clone, Copy)]
struct List<'l> {
    flags: &'l [u8],
    last: u32,
    low_bits: u32,
}

impl List<'_> {
    #[inline(always)]
    fn wide(self, output: &mut [u32], offsets: impl Iterator<Item = u64>) -> bool {
        vectorized(
            output,
            #[inline(always)]
            |output| {
                let (mut all, mut most) = (0, 0);
                for ((lane, offset), &flag) in output.iter_mut().zip(offsets).zip(self.flags) {
                    let offset = offset & u64::from(flag).wrapping_neg();
                    (*lane, all, most) = (offset as u32, all | offset, most.max(offset as u32));
                }
                all >> 32 == 0 && all as u32 & self.low_bits == 0 && most <= self.last
            },
        )
    }

    /// The usual case, `start + index * scale`, in which the bounds can be put on the 32-bit index.
    #[inline(always)]
    fn indexed(self, output: &mut [u32], indexes: &[u32], start: i64, scale: i64, is_signed: bool) -> bool {
        let (least, most) = if is_signed { (i32::MIN.into(), i32::MAX.into()) } else { (0, u32::MAX.into()) };
        let first = start.div_euclid(scale).saturating_neg().max(least);
        let last = i64::from(self.last).saturating_sub(start).div_euclid(scale).min(most);
        first <= last
            && vectorized(
                output,
                #[inline(always)]
                |output| {
                    let (mut all, mut furthest) = (0, 0);
                    for ((lane, &index), &flag) in output.iter_mut().zip(indexes).zip(self.flags) {
                        let active = u32::from(flag).wrapping_neg();
                        *lane = index.wrapping_mul(scale as u32).wrapping_add(start as u32) & active;
                        (all, furthest) =
                            (all | *lane, furthest.max(index.wrapping_sub(first as u32) & active));
                    }
                    all & self.low_bits == 0 && i64::from(furthest) <= last - first
                },
            )
    }
}
