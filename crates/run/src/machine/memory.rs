//! Memory as one lane at a time sees it, with the checks that are always on.

use spirvkit_core::limits::MAX_FAULTS_IN_A_BATCH;

use super::raw::Bytes;
use super::{Machine, Pointer};
use crate::code::Reg;
use crate::finding::{Detail, Rule};
use crate::ir::Site;
use crate::region::{RegionId, Space};

/// A region in a dispatch.
#[derive(Clone, Copy)]
pub(crate) struct Mapped<'a> {
    pub space: Space,
    pub base: u64,
    pub size: u64,
    /// Empty for a private region.
    pub bytes: Bytes<'a>,
}

impl Mapped<'_> {
    pub(super) fn clear(&self) {
        const ZEROS: [u8; 4096] = [0; 4096];
        for offset in (0..self.bytes.len()).step_by(ZEROS.len()) {
            self.bytes.write(offset, &ZEROS[..ZEROS.len().min(self.bytes.len() - offset)]);
        }
    }

    #[inline(always)]
    pub(super) fn allows(&self, usage: Usage) -> bool {
        !usage.writes() || self.bytes.is_writable() || self.space == Space::Private
    }
}

/// What an access does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Usage {
    #[default]
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
}

impl Usage {
    #[inline(always)]
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::AtomicWrite)
    }

    pub fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicRead | Self::AtomicWrite)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::AtomicRead => "atomic read",
            Self::AtomicWrite => "atomic write",
        }
    }
}

/// One lane's wish to access memory.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub lane: usize,
    pub pointer: Pointer,
    pub size: u64,
    pub alignment: u32,
    pub usage: Usage,
    pub site: Site,
}

impl Machine<'_> {
    /// Where in its region a request goes, or the rule that it breaks. The offset may be negative.
    #[inline]
    pub(super) fn judge(&self, request: &Request) -> Result<usize, (Rule, i64)> {
        let Pointer { region, address } = request.pointer;
        let Some(mapped) = self.memory.get(region.index()).filter(|_| region != RegionId::NULL) else {
            return Err((Rule::NullPointer, address as i64));
        };
        let offset = self.launch.kernel.address.signed(address.wrapping_sub(mapped.base));
        let rule = match offset {
            _ if offset < 0 || (offset as u64).saturating_add(request.size) > mapped.size => {
                Rule::OutOfBounds
            }
            _ if offset & i64::from(request.alignment - 1) != 0 => Rule::Misaligned,
            _ if !mapped.allows(request.usage) => Rule::ReadOnly,
            _ => return Ok(offset as usize),
        };
        Err((rule, offset))
    }

    /// The offset of a request that may go ahead. Any other is reported.
    #[inline]
    pub(super) fn admit(&mut self, request: &Request) -> Option<usize> {
        match self.judge(request) {
            Ok(offset) => {
                let region = request.pointer.region;
                self.log.written[region.index()] |= request.usage.writes();
                if self.races.is_some() && self.memory[region.index()].space != Space::Private {
                    self.watch(request, offset);
                }
                Some(offset)
            }
            Err((rule, offset)) => {
                self.refuse(request, rule, offset);
                None
            }
        }
    }

    #[cold]
    fn refuse(&mut self, request: &Request, rule: Rule, offset: i64) {
        // A search through memory would never end on the zeros that faulty reads give.
        self.faults += 1;
        self.is_halted |= self.faults > MAX_FAULTS_IN_A_BATCH;
        self.report(rule, request.site, request.lane, |machine| {
            let what = format!("{} of {}", request.usage.name(), crate::finding::bytes(request.size));
            if rule == Rule::NullPointer {
                return Detail::new(format!(
                    "{what} through a null or invalid pointer (address {offset:#x})"
                ));
            }
            let region = request.pointer.region;
            let why = match rule {
                Rule::OutOfBounds => {
                    format!("which has {}", crate::finding::bytes(machine.memory[region.index()].size))
                }
                Rule::Misaligned => format!("where it must be aligned to {}", request.alignment),
                _ => "which is read-only".to_owned(),
            };
            let name = machine.launch.kernel.describe(region);
            Detail::new(format!("{what} at offset {offset} of {name}, {why}")).at(region, offset)
        });
    }

    /// Reads bytes that [`Self::admit`] has allowed.
    pub(super) fn read_bytes(&mut self, lane: usize, region: RegionId, offset: usize, into: &mut [u8]) {
        match self.memory[region.index()] {
            Mapped { space: Space::Private, .. } => {
                self.private[region.index()].read(lane, offset, into, &self.tile)
            }
            Mapped { bytes, .. } => bytes.read(offset, into),
        }
    }

    pub(super) fn write_bytes(&mut self, lane: usize, region: RegionId, offset: usize, from: &[u8]) {
        match self.memory[region.index()] {
            Mapped { space: Space::Private, .. } => {
                self.private[region.index()].write(lane, offset, from, &self.tile)
            }
            Mapped { bytes, .. } => bytes.write(offset, from),
        }
    }

    pub(super) fn locate(&mut self, to: Reg, from: Reg) {
        match self.registers[from as usize].uniform() {
            Some(address) => self.registers[to as usize].set_uniform(self.launch.locate(address).0.into()),
            None => {
                self.set_each(to, |machine, lane| machine.launch.locate(machine.get(from, lane)).0.into());
                let register = &mut self.registers[to as usize];
                register
                    .common(&self.mask, &self.tile)
                    .into_iter()
                    .for_each(|region| register.set_uniform(region));
            }
        }
    }
}
