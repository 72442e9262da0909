//! One dispatch: its memory, and the threads that share its batches.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use spirvkit_core::limits::MAX_LOCAL_BYTES;

use crate::children::Child;
use crate::clock;
use crate::finding::{Entry, Log, Rule};
use crate::grid::Grid;
use crate::machine::{Bytes, Machine, Mapped};
use crate::object::Object;
use crate::prepared::Prepared;
use crate::printed::PRINTED;
use crate::queue::Queue;
use crate::region::{RegionId, Space};
use crate::{Argument, Dispatch, Error, Finding, Related, Report, Result, allocation};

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
    pub by_address: Vec<RegionId>,
    /// The region that each argument is in.
    pub argument_regions: Vec<RegionId>,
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
