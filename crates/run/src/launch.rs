//! One dispatch: its memory, and the threads that share its batches.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use spirvkit_core::limits::MAX_LOCAL_BYTES;
use spirvkit_eval::Scalar;

use crate::children::Child;
use crate::clock;
use crate::finding::{Entry, Log, Rule};
use crate::grid::Grid;
use crate::lower::Slot;
use crate::machine::{Bytes, Machine, Mapped};
use crate::object::Object;
use crate::prepared::Prepared;
use crate::printed::PRINTED;
use crate::queue::Queue;
use crate::region::{RegionId, Space, address_after, number};
use crate::{Argument, Dispatch, Error, Finding, ParameterKind, Related, Report, Result, allocation};

/// A thread takes more batches at a time until they last this long.
const TURN: Duration = Duration::from_micros(100);
/// How often a caller with no work left asks whether to interrupt the other threads.
const INTERRUPT_PERIOD: Duration = Duration::from_millis(10);

/// How many threads there are to use. A process that was forked has none of the pool that its parent started.
fn pool_size() -> u64 {
    static OWNER: OnceLock<u32> = OnceLock::new();
    let is_forked = cfg!(unix) && *OWNER.get_or_init(std::process::id) != std::process::id();
    if is_forked { 1 } else { rayon::current_num_threads() as u64 }
}

/// What all threads of a dispatch share.
pub(crate) struct Launch<'a> {
    pub kernel: &'a Prepared,
    /// The function that each work-item runs, and the values of its parameters.
    pub function: usize,
    pub values: Vec<u64>,
    pub grid: Grid,
    /// For each region. Local ones have a size but no bytes.
    pub memory: Vec<Mapped<'a>>,
    pub local_regions: Vec<RegionId>,
    /// Held while a batch makes atomic accesses to global memory.
    pub atomics: Mutex<()>,
    pub printed_bytes: AtomicUsize,
    /// One for each parameter, and then the module's own pipes.
    pub objects: Vec<Object>,
    pub queue: Mutex<Queue<Child>>,
    /// With 32-bit addresses: the regions in the order of those.
    by_address: Vec<RegionId>,
    /// The region that each argument is in.
    argument_regions: Vec<RegionId>,
    deadline: Option<Instant>,
    interrupt: Option<&'a (dyn Fn() -> bool + Sync)>,
    is_stopped: AtomicBool,
    /// What there was not enough memory for.
    shortage: OnceLock<&'static str>,
    pub next_batch: AtomicU64,
}

impl<'a> Launch<'a> {
    /// `variables` has the contents of the program-scope variables that can be written.
    pub fn new(
        kernel: &'a Prepared,
        variables: &'a mut [(RegionId, Vec<u8>)],
        dispatch: &Dispatch<'a>,
        arguments: &'a mut [Argument<'_>],
    ) -> Result<Self> {
        if dispatch.timeout.is_some() && !clock::EXISTS {
            return Err(Error::Usage("a timeout needs a clock, which this target lacks".into()));
        }
        let map = |region: &'a crate::region::Region| {
            let bytes = Bytes::read_only(region.contents.as_deref().unwrap_or_default());
            Mapped { space: region.space, base: region.base, size: region.size, bytes }
        };
        let mut launch = Self {
            kernel,
            function: 0,
            values: Vec::new(),
            grid: Grid::new(kernel, dispatch, kernel.local_size)?,
            memory: kernel.regions.iter().map(map).collect(),
            local_regions: (0..)
                .zip(&kernel.regions)
                .filter(|(_, region)| region.space == Space::Local)
                .map(|(id, _)| RegionId(id))
                .collect(),
            atomics: Mutex::new(()),
            printed_bytes: AtomicUsize::new(0),
            objects: crate::object::unbound(kernel),
            queue: Mutex::default(),
            by_address: Vec::new(),
            argument_regions: Vec::new(),
            deadline: dispatch.timeout.and_then(|timeout| Instant::now().checked_add(timeout)),
            interrupt: dispatch.interrupt,
            is_stopped: AtomicBool::new(false),
            shortage: OnceLock::new(),
            next_batch: AtomicU64::new(0),
        };
        for (region, contents) in variables {
            launch.memory[region.index()].bytes = Bytes::writable(contents);
        }
        launch.bind(arguments)?;
        if launch.local_bytes() > MAX_LOCAL_BYTES {
            return Err(Error::Usage(format!(
                "a work-group has at most {MAX_LOCAL_BYTES} bytes of local memory"
            )));
        }
        Ok(launch)
    }

    fn local_bytes(&self) -> u64 {
        self.local_regions.iter().fold(0, |sum, region| sum.saturating_add(self.memory[region.index()].size))
    }

    fn bind(&mut self, arguments: &'a mut [Argument<'_>]) -> Result<()> {
        let kernel = self.kernel;
        let wrong = |why: String| Error::Usage(format!("{why}\n{}", kernel.signature()));
        let needed =
            kernel.parameters.iter().rposition(|parameter| !parameter.is_optional).map_or(0, |last| last + 1);
        if !(needed..=kernel.parameters.len()).contains(&arguments.len()) {
            let (count, given) = (kernel.parameters.len(), arguments.len());
            return Err(wrong(format!(
                "the kernel takes {count} argument{}, not {given}",
                if count == 1 { "" } else { "s" }
            )));
        }
        let mut free_address =
            kernel.regions.iter().map(|region| address_after(region.base, region.size)).max().unwrap_or(0);
        for (index, argument) in arguments.iter_mut().enumerate() {
            if let Slot::Object(region) = kernel.slots[index] {
                let region = self.bind_object(index, region, argument).map_err(wrong)?;
                self.argument_regions.push(region);
                continue;
            }
            let given = argument.describe();
            let region = self
                .bind_one(index, argument)
                .ok_or_else(|| wrong(kernel.parameters[index].refusal(index, &given)))?;
            if let Slot::Pointer(own) = kernel.slots[index] {
                let mapped = &mut self.memory[region.index()];
                if kernel.address == Scalar::I32 && region == own {
                    (mapped.base, free_address) =
                        (free_address, address_after(free_address, mapped.size.min(1 << 32)));
                }
                self.values.extend([mapped.base, region.0.into()]);
            }
            self.argument_regions.push(region);
        }
        if kernel.address == Scalar::I32 {
            if free_address > 1 << 32 {
                return Err(Error::Usage(
                    "the buffers do not fit in the kernel's 32-bit address space".into(),
                ));
            }
            self.by_address = (0..self.memory.len() as u32).map(RegionId).collect();
            self.by_address.sort_by_key(|region| self.memory[region.index()].base);
        }
        Ok(())
    }

    /// Gives the region that the argument is in, or `None` if it does not fit its parameter.
    fn bind_one(&mut self, index: usize, argument: &'a mut Argument<'_>) -> Option<RegionId> {
        let (parameter, slot) = (&self.kernel.parameters[index], &self.kernel.slots[index]);
        let (&(Slot::Pointer(region) | Slot::Region(region)), is_buffer) =
            (slot, matches!(parameter.kind, ParameterKind::Buffer { .. }))
        else {
            match (slot, parameter.kind, argument) {
                (Slot::Scalars(scalars), ParameterKind::Value { size, vector }, Argument::Value(bytes))
                    if bytes.len() == size
                        || vector.is_some_and(|(scalar, count)| bytes.len() == scalar.bytes() * count) =>
                {
                    self.values.extend(
                        scalars.iter().map(|&(offset, size)| number(&bytes[offset..][..size.into()])),
                    );
                }

                _ => return None,
            }
            return Some(RegionId::NULL);
        };
        let is_read_only = self.kernel.regions[region.index()].is_read_only;
        let bytes = match argument {
            Argument::Buffer(bytes) if is_buffer => {
                if is_read_only {
                    Bytes::read_only(bytes)
                } else {
                    Bytes::writable(bytes)
                }
            }
            Argument::Input(bytes) if is_buffer => Bytes::read_only(bytes),
            Argument::Value(bytes) if self.kernel.is_shader && is_read_only => Bytes::read_only(bytes),
            &mut Argument::Local(size) if !is_buffer => {
                self.memory[region.index()].size = size as u64;
                return Some(region);
            }
            &mut Argument::SameAs(other) if is_buffer => {
                let same = self.argument_regions.get(other).filter(|same| {
                    **same != RegionId::NULL && self.memory[same.index()].space == Space::Global
                })?;
                if let Slot::Pointer(_) = slot {
                    return Some(*same);
                }
                self.memory[same.index()].bytes
            }
            Argument::Null if parameter.is_optional || !self.kernel.is_shader => return Some(RegionId::NULL),
            _ => return None,
        };
        self.memory[region.index()] =
            Mapped { size: bytes.len() as u64, bytes, ..self.memory[region.index()] };
        Some(region)
    }

    /// The region that `address` is in, or is nearest to.
    pub fn locate(&self, address: u64) -> RegionId {
        if self.by_address.is_empty() {
            let nearest = address.wrapping_add(1 << (RegionId::SPACING_BITS - 1)) >> RegionId::SPACING_BITS;
            return if nearest < self.memory.len() as u64 {
                RegionId(nearest as u32)
            } else {
                RegionId::NULL
            };
        }
        let after =
            self.by_address.partition_point(|region| self.memory[region.index()].base <= address + 128);
        self.by_address[after - 1]
    }

    pub fn is_out_of_time(&self) -> bool {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
            || self.interrupt.is_some_and(|is_wanted| is_wanted());
        self.is_stopped.fetch_or(is_late, Relaxed) || is_late
    }

    /// Ends the dispatch with an error.
    #[cold]
    pub fn stop_for_memory(&self, what: &'static str) {
        self.shortage.get_or_init(|| what);
        self.is_stopped.store(true, Relaxed);
    }

    pub fn check_memory(&self) -> Result<()> {
        self.shortage.get().map_or(Ok(()), |what| Err(allocation::shortage(what)))
    }

    /// Runs all batches. The checks need one order of events, so they get one thread.
    pub fn run(&self, dispatch: &Dispatch<'_>) -> Log {
        let is_checked = self.kernel.checks.races || self.kernel.checks.uninit;
        let most = if is_checked {
            1
        } else {
            self.grid.batch_count().min(dispatch.threads.map_or(u64::MAX, |threads| threads as u64))
        };
        let threads = if most <= 1 { 1 } else { most.min(pool_size()) };
        let bytes = self.kernel.footprint.of_batch(self.grid.batch_lanes())
            + allocation::with_shadows(self.local_bytes(), self.kernel.checks);
        let Some(threads) = (1..=threads).rfind(|threads| allocation::is_available(threads * bytes)) else {
            self.stop_for_memory("its private and local variables");
            return Log::new(self.memory.len());
        };
        if threads == 1 {
            return self.work(1, dispatch.progress);
        }
        let mut others: Vec<_> = (1..threads).map(|_| Log::default()).collect();
        let own = rayon::in_place_scope(|scope| {
            let (busy, ended) = mpsc::channel::<()>();
            for (log, busy) in others.iter_mut().zip(std::iter::repeat_n(busy, threads as usize - 1)) {
                scope.spawn(move |_| {
                    *log = self.work(threads, None);
                    drop(busy);
                });
            }
            let own = self.work(threads, dispatch.progress);
            // A thread of the pool must not block: the others' work may be in its own queue.
            if let Some(is_wanted) = self.interrupt.filter(|_| rayon::current_thread_index().is_none()) {
                while ended.recv_timeout(INTERRUPT_PERIOD) == Err(RecvTimeoutError::Timeout) {
                    self.is_stopped.fetch_or(is_wanted(), Relaxed);
                }
            }
            own
        });
        others.into_iter().fold(own, Log::merge)
    }

    fn work(&self, threads: u64, progress: Option<&dyn Fn(f64)>) -> Log {
        let mut local = vec![0; self.local_bytes() as usize];
        let mut machine = Machine::new(self, &mut local);
        let (count, mut turn) = (self.grid.batch_count(), 1);
        while !self.is_stopped.load(Relaxed) {
            let (first, started) = (self.next_batch.fetch_add(turn, Relaxed), clock::now());
            if first >= count {
                break;
            }
            self.grid
                .batches(first..count.min(first + turn))
                .take_while(|_| !self.is_stopped.load(Relaxed))
                .for_each(|batch| machine.run_batch(batch));
            progress.inspect(|progress| progress(first as f64 / count as f64));
            // Turns shrink towards the end, so that the threads finish together.
            turn = if clock::elapsed(started) < TURN { turn * 2 } else { turn }
                .min((count - first) / (4 * threads))
                .max(1);
        }
        machine.log
    }

    pub fn report(&self, log: Log) -> Report {
        let mut entries: Vec<_> = log.findings.into_iter().collect();
        entries.sort_by_key(|&((rule, site), ref entry)| (entry.item, site, rule));
        let mut has_timeout = false;
        entries.retain(|&((rule, _), _)| rule != Rule::Timeout || !std::mem::replace(&mut has_timeout, true));
        let output = log.printed.sorted().unwrap_or_else(|| {
            self.stop_for_memory(PRINTED);
            Vec::new()
        });
        Report {
            findings: entries
                .into_iter()
                .map(|((rule, site), entry)| self.finding(rule, site, entry))
                .collect(),
            output,
            written: self.argument_regions.iter().map(|region| log.written[region.index()]).collect(),
        }
    }

    fn finding(&self, rule: Rule, site: u32, Entry { item, count, detail }: Entry) -> Finding {
        let related = |(note, site, item): (_, _, Option<u64>)| Related {
            note,
            location: self.kernel.location(site),
            work_item: item.map(|item| self.grid.global_id(item)),
        };
        Finding {
            rule,
            message: format!("{}: {}", self.grid.describe(item), detail.message),
            work_item: self.grid.global_id(item),
            count: if rule == Rule::Timeout { 1 } else { count },
            location: self.kernel.location(site),
            memory: detail.memory.map(|(region, offset)| (self.kernel.describe(region), offset)),
            related: detail.related.map(related),
        }
    }
}
