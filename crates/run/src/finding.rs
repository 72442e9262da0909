//! What a dispatch finds wrong with a kernel.

use std::fmt;

use rustc_hash::FxHashMap;
use spirvkit_core::spec::Op;

use crate::ir::Site;
use crate::printed::Printed;
use crate::region::RegionId;

/// The kind of a [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Rule {
    /// An access outside the buffer or variable that its pointer came from.
    OutOfBounds,
    /// An access through a null pointer, or one that points to nothing.
    NullPointer,
    /// An access that lacks the alignment that it states.
    Misaligned,
    /// A write to read-only memory.
    ReadOnly,
    /// A barrier or group operation that only some of a group reach.
    DivergentBarrier,
    /// An `OpUnreachable` was reached.
    Unreachable,
    /// An `OpAbortKHR` was reached.
    Abort,
    /// A `printf` whose arguments do not fit its format, or that prints too much.
    Printf,
    /// An image, sampler, pipe, reservation or event that is not what its instruction needs.
    InvalidObject,
    /// Two work-items access the same bytes in no order, and one of them writes.
    DataRace,
    /// An uninitialised value decides a branch or an address, or is written out.
    Uninitialised,
    /// The dispatch ran out of time.
    Timeout,
}

impl Rule {
    /// The name in messages and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::OutOfBounds => "out-of-bounds",
            Self::NullPointer => "null-pointer",
            Self::Misaligned => "misaligned",
            Self::ReadOnly => "read-only",
            Self::DivergentBarrier => "divergent-barrier",
            Self::Unreachable => "unreachable",
            Self::Abort => "abort",
            Self::Printf => "printf",
            Self::InvalidObject => "invalid-object",
            Self::DataRace => "data-race",
            Self::Uninitialised => "uninitialised",
            Self::Timeout => "timeout",
        }
    }
}

/// An instruction, and its place in the source if the module has debug information.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// Its index in the module.
    pub instruction: u32,
    /// Its opcode.
    pub op: Op,
    /// The source file.
    pub file: Option<String>,
    /// The line, from 1.
    pub line: Option<u32>,
    /// The column, from 1.
    pub column: Option<u32>,
}

/// The other access of a race, or where an uninitialised value comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Related {
    /// What it is.
    pub note: String,
    /// Where it is.
    pub location: Location,
    /// The global id of the other work-item.
    pub work_item: Option<[u64; 3]>,
}

/// A fault in a kernel. All faults of one rule at one instruction make one finding.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
    pub rule: Rule,
    /// What happened, and to which work-item.
    pub message: String,
    /// The global id of the first work-item that has it.
    pub work_item: [u64; 3],
    /// How often it happened.
    pub count: u64,
    /// Where it happened.
    pub location: Location,
    /// The buffer or variable, and the offset in it.
    pub memory: Option<(String, i64)>,
    /// The other place that it involves.
    pub related: Option<Related>,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, "{}:{line}", spirvkit_core::printable(self.file.as_deref().unwrap_or("source")))?;
            self.column.map_or(Ok(()), |column| write!(f, ":{column}"))?;
            f.write_str(", ")?;
        }
        write!(f, "instruction {} ({})", self.instruction, self.op)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}: {}", self.location, self.rule.name(), self.message)?;
        self.related.iter().try_for_each(|related| write!(f, "; {} is at {}", related.note, related.location))
    }
}

/// The parts of a finding that depend on the work-item.
#[derive(Clone, Default)]
pub(crate) struct Detail {
    pub message: String,
    pub memory: Option<(RegionId, i64)>,
    pub related: Option<(String, Site, Option<u64>)>,
}

impl Detail {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    pub fn at(self, region: RegionId, offset: i64) -> Self {
        Self { memory: Some((region, offset)), ..self }
    }

    pub fn related(self, note: String, site: Site, item: Option<u64>) -> Self {
        Self { related: Some((note, site, item)), ..self }
    }
}

pub(crate) fn bytes(count: u64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}

pub(crate) struct Entry {
    pub item: u64,
    pub count: u64,
    pub detail: Detail,
}

/// What one thread has seen.
#[derive(Default)]
pub(crate) struct Log {
    pub findings: FxHashMap<(Rule, Site), Entry>,
    pub printed: Printed,
    /// For each region.
    pub written: Vec<bool>,
}

impl Log {
    pub fn new(regions: usize) -> Self {
        Self { written: vec![false; regions], ..Self::default() }
    }

    /// Counts a fault, and says whether its work-item is the first to have it.
    pub fn count(&mut self, rule: Rule, site: Site, item: u64) -> bool {
        let entry = self.findings.entry((rule, site)).or_insert(Entry {
            item: u64::MAX,
            count: 0,
            detail: Detail::default(),
        });
        entry.count += 1;
        item < entry.item
    }

    pub fn describe(&mut self, rule: Rule, site: Site, item: u64, detail: Detail) {
        self.findings.entry((rule, site)).and_modify(|entry| (entry.item, entry.detail) = (item, detail));
    }

    pub fn merge(mut self, other: Self) -> Self {
        for (key, mut entry) in other.findings {
            if let Some(own) = self.findings.remove(&key) {
                entry = Entry {
                    count: own.count + entry.count,
                    ..std::cmp::min_by_key(own, entry, |entry| entry.item)
                };
            }
            self.findings.insert(key, entry);
        }
        self.printed.merge(other.printed);
        self.written.iter_mut().zip(other.written).for_each(|(own, other)| *own |= other);
        self
    }
}
