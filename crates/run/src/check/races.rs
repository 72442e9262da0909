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
    /// The site, and in the two lowest bits the usage.
    action: u32,
}

impl Record {
    fn site(self) -> Site {
        self.action >> 2
    }

    #[inline(always)]
    fn usage(self) -> Usage {
        [Usage::Read, Usage::Write, Usage::AtomicRead, Usage::AtomicWrite][self.action as usize & 3]
    }
}

/// The last write, and two reads: of two by different work-items, one races with any unordered write.
const WRITE: usize = 0;
const READS: [usize; 2] = [1, 2];

/// What is known of a region, in cells of `1 << shift` bytes. They shrink when an access needs it.
#[derive(Clone, Default)]
struct Cells {
    /// Each is empty until it is first needed, and most regions never need all.
    records: [Vec<[u32; 3]>; 3],
    count: usize,
    shift: u32,
    lacks_memory: bool,
}

impl Cells {
    #[inline(always)]
    fn covering(&mut self, offset: usize, size: usize, region_size: usize) -> std::ops::Range<usize> {
        let shift = (offset | size).trailing_zeros().min(4);
        if self.count == 0 || shift < self.shift {
            self.shrink(shift, region_size);
        }
        offset >> self.shift..(offset + size) >> self.shift
    }

    #[cold]
    fn shrink(&mut self, shift: u32, region_size: usize) {
        let (coarse, old_shift) = (std::mem::take(&mut self.records), self.shift);
        (self.count, self.shift) = (region_size.div_ceil(1 << shift), shift);
        for (kind, coarse) in coarse.into_iter().enumerate().filter(|(_, coarse)| !coarse.is_empty()) {
            self.allocate(kind);
            let pairs = self.records[kind].chunks_mut(1 << (old_shift - shift)).zip(coarse);
            pairs.filter(|(_, record)| *record != [0; 3]).for_each(|(cells, record)| cells.fill(record));
        }
    }

    #[cold]
    fn allocate(&mut self, kind: usize) {
        let records = (!self.lacks_memory).then(|| crate::allocation::zeroed(self.count)).flatten();
        (self.lacks_memory, self.records[kind]) = (records.is_none(), records.unwrap_or_default());
    }

    #[inline(always)]
    fn get(&self, kind: usize, cell: usize) -> Record {
        let [item, time, action] = self.records[kind].get(cell).copied().unwrap_or_default();
        Record { item, time, action }
    }

    #[inline(always)]
    fn set(&mut self, kind: usize, cell: usize, Record { item, time, action }: Record) {
        if self.records[kind].is_empty() {
            self.allocate(kind);
        }
        self.records[kind].get_mut(cell).into_iter().for_each(|stored| *stored = [item, time, action]);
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
            || (earlier.usage().is_atomic() && self.record.usage().is_atomic())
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
    fn touch(&self, cells: &mut Cells, cell: usize) -> Option<Record> {
        let rival = |kind| Some(cells.get(kind, cell)).filter(|&earlier| self.races_with(earlier));
        let (rival, kind) = if self.record.usage().writes() {
            (rival(WRITE).or_else(|| rival(READS[0])).or_else(|| rival(READS[1])), WRITE)
        } else {
            // A read by another work-group must stay, since no barrier here orders it.
            let first = cells.get(READS[0], cell);
            let is_superseded =
                self.follows(first) && (first.usage() == self.record.usage() || first.time == 0);
            (rival(WRITE), READS[usize::from(!is_superseded)])
        };
        cells.set(kind, cell, self.record);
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
            record: Record { item, time: clock.now, action: request.site << 2 | request.usage as u32 },
            is_local: mapped.space == Space::Local,
            subgroup: request.lane >> subgroup_size.ilog2(),
            subgroup_size,
            clock,
            grid: &launch.grid,
        };
        let cells = &mut regions[region.index()];
        let covered = cells.covering(offset, request.size as usize, mapped.size as usize);
        let rival = covered.fold(None, |found, cell| found.or(current.touch(cells, cell)));
        let rival = if cells.lacks_memory { self.stop_for_memory("the check for races") } else { rival };
        let Some(rival) = rival else { return };
        self.report(Rule::DataRace, request.site, request.lane, |_| {
            let (usage, size, name) =
                (request.usage.name(), bytes(request.size), launch.kernel.describe(region));
            let (other, who) = (rival.usage().name(), launch.grid.describe(rival.item.into()));
            let message =
                format!("{usage} of {size} at offset {offset} of {name} races with the {other} by {who}");
            Detail::new(message).at(region, offset as i64).related(
                format!("the {other} by {who}"),
                rival.site(),
                Some(rival.item.into()),
            )
        });
    }
}
