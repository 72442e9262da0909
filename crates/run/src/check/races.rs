//! Data races. Memory remembers who last wrote and read it, and when; barriers and atomics move the clock.

use spirvkit_core::spec::MemorySemantics;

use crate::finding::{Detail, Rule, bytes};
use crate::grid::Grid;
use crate::ir::Site;
use crate::launch::Launch;
use crate::machine::{Machine, Request, Scope, Usage};
use crate::region::Space;

/// One access. A time of zero means none.
#[derive(Clone, Copy, Default)]
struct Record {
    item: u32,
    time: u32,
    site: Site,
    usage: Usage,
}

/// What is known of a few bytes. Of two reads by different work-items, one races with any unordered write.
#[derive(Clone, Copy, Default)]
struct Cell {
    write: Record,
    reads: [Record; 2],
}

/// A region's cells, each of `1 << shift` bytes. They shrink when an access needs it.
#[derive(Clone, Default)]
struct Cells {
    cells: Vec<Cell>,
    shift: u32,
}

impl Cells {
    #[inline]
    fn covering(&mut self, offset: usize, size: usize, region_size: usize) -> &mut [Cell] {
        let shift = (offset | size).trailing_zeros().min(4);
        if self.cells.is_empty() {
            *self = Self { cells: vec![Cell::default(); region_size.div_ceil(1 << shift)], shift };
        } else if shift < self.shift {
            let split = |&cell| std::iter::repeat_n(cell, 1 << (self.shift - shift));
            *self = Self { cells: self.cells.iter().flat_map(split).collect(), shift };
        }
        &mut self.cells[offset >> self.shift..(offset + size) >> self.shift]
    }
}

/// The times of the last barriers that covered global and local memory.
type Barriers = [u32; 2];

#[derive(Default)]
struct Clock {
    now: u32,
    batch_start: u32,
    group: Barriers,
    subgroups: Vec<Barriers>,
    /// For each batch that synchronised through atomics: when it started, and when it last did so.
    synchronised: Vec<(u32, u32)>,
    /// What fences have covered since the last barrier.
    fenced: MemorySemantics,
    has_fence: bool,
    has_atomic: bool,
}

pub(crate) struct Races {
    regions: Vec<Cells>,
    clock: Clock,
}

impl Races {
    pub fn new(launch: &Launch<'_>) -> Self {
        Self { regions: vec![Cells::default(); launch.memory.len()], clock: Clock::default() }
    }

    pub fn tick(&mut self) {
        self.clock.now = self.clock.now.saturating_add(1);
    }

    pub fn begin_batch(&mut self) {
        self.tick();
        let (now, synchronised) = (self.clock.now, std::mem::take(&mut self.clock.synchronised));
        self.clock = Clock { now, batch_start: now, synchronised, ..Clock::default() };
    }

    fn synchronise(&mut self) {
        self.tick();
        let clock = &mut self.clock;
        clock.synchronised.pop_if(|(start, _)| *start == clock.batch_start);
        clock.synchronised.push((clock.batch_start, clock.now));
    }

    /// A relaxed atomic orders other accesses only together with a fence.
    pub fn atomic(&mut self, is_ordering: bool) {
        self.clock.has_atomic = true;
        if is_ordering || self.clock.has_fence {
            self.synchronise();
        }
    }

    pub fn fence(&mut self, semantics: MemorySemantics) {
        (self.clock.fenced, self.clock.has_fence) = (self.clock.fenced | semantics, true);
        if self.clock.has_atomic {
            self.synchronise();
        }
    }

    pub fn barrier(&mut self, scope: Scope, subgroups: &[usize], semantics: MemorySemantics) {
        self.tick();
        let clock = &mut self.clock;
        let semantics = semantics | std::mem::take(&mut clock.fenced);
        let global = MemorySemantics::CrossWorkgroupMemory
            | MemorySemantics::UniformMemory
            | MemorySemantics::ImageMemory;
        clock
            .subgroups
            .resize(clock.subgroups.len().max(subgroups.last().map_or(0, |last| last + 1)), [0; 2]);
        for (space, covered) in [global, MemorySemantics::WorkgroupMemory].into_iter().enumerate() {
            match scope {
                _ if !semantics.intersects(covered) => {}
                Scope::Workgroup => clock.group[space] = clock.now,
                Scope::Subgroup => {
                    subgroups.iter().for_each(|&subgroup| clock.subgroups[subgroup][space] = clock.now)
                }
            }
        }
    }
}

/// An access that is being made.
struct Current<'c> {
    record: Record,
    is_local: bool,
    subgroup: usize,
    subgroup_size: u64,
    clock: &'c Clock,
    grid: &'c Grid,
}

impl Current<'_> {
    /// Whether the earlier access has surely happened, as far as this work-item can know.
    #[inline]
    fn follows(&self, earlier: Record) -> bool {
        let is_of_batch = earlier.time >= self.clock.batch_start;
        earlier.time == 0
            || earlier.item == self.record.item
            || if is_of_batch {
                earlier.time < self.clock.group[usize::from(self.is_local)]
            } else {
                self.is_local
            }
    }

    #[inline]
    fn races_with(&self, earlier: Record) -> bool {
        !(self.follows(earlier)
            || (earlier.usage.is_atomic() && self.record.usage.is_atomic())
            || self.is_synchronised_with(earlier))
    }

    #[cold]
    fn is_synchronised_with(&self, earlier: Record) -> bool {
        let clock = self.clock;
        let barrier = clock.subgroups.get(self.subgroup).map_or(0, |times| times[usize::from(self.is_local)]);
        if (clock.batch_start..barrier).contains(&earlier.time) {
            let subgroup =
                self.grid.local_number(self.grid.position(earlier.item.into())) / self.subgroup_size;
            if subgroup == self.subgroup as u64 {
                return true;
            }
        }
        let released = clock.synchronised
            [..clock.synchronised.partition_point(|&(start, _)| start <= earlier.time)]
            .last();
        let acquired = clock.synchronised.last().filter(|&&(start, _)| start == clock.batch_start);
        [released, acquired].iter().all(|event| event.is_some_and(|&(_, time)| time > earlier.time))
    }

    /// Notes the access, and gives one that it races with.
    #[inline]
    fn touch(&self, cell: &mut Cell) -> Option<Record> {
        let mut rival = Some(cell.write).filter(|&write| self.races_with(write));
        if self.record.usage.writes() {
            rival = rival.or_else(|| cell.reads.into_iter().find(|&read| self.races_with(read)));
            cell.write = self.record;
        } else {
            // A read by another work-group must stay, since no barrier here orders it.
            let is_superseded = self.follows(cell.reads[0])
                && (cell.reads[0].usage == self.record.usage || cell.reads[0].time == 0);
            cell.reads[usize::from(!is_superseded)] = self.record;
        }
        rival
    }
}

impl Machine<'_> {
    /// Checks an access to global or local memory that is within bounds.
    #[inline]
    pub fn watch(&mut self, request: &Request, offset: usize) {
        let (region, launch, item) = (request.pointer.region, self.launch, self.item(request.lane) as u32);
        let mapped = &launch.memory[region.index()];
        let Some(Races { regions, clock }) =
            self.races.as_mut().filter(|_| mapped.space == Space::Local || mapped.bytes.is_writable())
        else {
            return;
        };
        let subgroup_size = u64::from(launch.kernel.subgroup_size);
        let current = Current {
            record: Record { item, time: clock.now, site: request.site, usage: request.usage },
            is_local: mapped.space == Space::Local,
            subgroup: request.lane >> subgroup_size.ilog2(),
            subgroup_size,
            clock,
            grid: &launch.grid,
        };
        let cells = regions[region.index()].covering(offset, request.size as usize, mapped.size as usize);
        let Some(rival) = cells.iter_mut().fold(None, |found, cell| found.or(current.touch(cell))) else {
            return;
        };
        self.report(Rule::DataRace, request.site, request.lane, |_| {
            let (usage, size, name) =
                (request.usage.name(), bytes(request.size), launch.kernel.describe(region));
            let (other, who) = (rival.usage.name(), launch.grid.describe(rival.item.into()));
            let message =
                format!("{usage} of {size} at offset {offset} of {name} races with the {other} by {who}");
            Detail::new(message).at(region, offset as i64).related(
                format!("the {other} by {who}"),
                rival.site,
                Some(rival.item.into()),
            )
        });
    }
}
