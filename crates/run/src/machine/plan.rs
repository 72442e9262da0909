//! Where the lanes of a batch access memory. One check covers them all; if it fails, each lane gets its own.

use super::affine::{Affine, Bounds};
use super::lanes::vectorized;
use super::memory::{Request, Usage};
use super::private::WORD;
use super::register::{Register, Shape};
use super::{Machine, Pointer};
use crate::code::Place;
use crate::region::{RegionId, Space};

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
            self.list_offsets(pattern, region).then_some(())?;
            self.watch_lanes(place, usage, region);
        }
        self.log.written[region.index()] |= usage.writes();
        Some((region, pattern))
    }

    #[inline(never)]
    fn watch_lanes(&mut self, place: &Place, usage: Usage, region: RegionId) {
        if self.memory[region.index()].bytes.is_writable() {
            let (pointer, size) = (Pointer { region, address: 0 }, place.access.bytes());
            self.for_each_lane(|machine, lane| {
                let request = Request { lane, pointer, size, alignment: 1, usage, site: place.site };
                machine.watch(&request, machine.offsets[lane] as usize);
            });
        }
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
    #[inline(always)]
    pub(super) fn list_offsets(&mut self, pattern: Pattern, region: RegionId) -> bool {
        if let Pattern::Regular(Affine { base, dx, dy }) = pattern {
            self.spread_offsets(base, dx, dy);
        }
        u32::try_from(self.memory[region.index()].size).is_ok()
    }

    /// It takes numbers, so that its callers can keep their pattern in the processor's registers.
    #[inline(never)]
    fn spread_offsets(&mut self, base: u64, dx: i64, dy: i64) {
        let chunks = self.mask.chunks();
        self.tile.spread(Affine { base, dx, dy }, chunks.start, &mut self.offsets[chunks]);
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
