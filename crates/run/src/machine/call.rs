//! What an instruction with a function of its own sees of the machine.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;
use spirvkit_core::limits::MAX_PRINTED_BYTES;

use super::memory::{Request, Usage};
use super::register::writable;
use super::{Bytes, Machine};
use crate::code::Operands;
use crate::finding::{Detail, Rule};
use crate::ir::Site;
use crate::printed::PRINTED;
use crate::region::{RegionId, Space};

/// A pointer of one lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pointer {
    pub address: u64,
    pub region: RegionId,
}

impl Pointer {
    pub fn offset(self, bytes: u64) -> Self {
        Self { address: self.address.wrapping_add(bytes), ..self }
    }
}

/// The work-items that do something together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    Workgroup,
    Subgroup,
}

/// One execution of an instruction by the active lanes of a batch.
///
/// Operands and results are scalars, numbered from zero. A pointer is two: its address, then its region.
/// Every result must be set for every active lane.
pub(crate) struct Call<'c, 'a> {
    pub machine: &'c mut Machine<'a>,
    pub(super) operands: &'c Operands,
}

impl<'c, 'a> Call<'c, 'a> {
    pub(super) fn new(machine: &'c mut Machine<'a>, operands: &'c Operands) -> Self {
        operands
            .outputs
            .iter()
            .for_each(|&output| machine.registers[output as usize].overwrite(&machine.tile));
        Self { machine, operands }
    }

    pub fn site(&self) -> Site {
        self.operands.site
    }

    pub fn operand_count(&self) -> usize {
        self.operands.inputs.len()
    }

    pub fn result_count(&self) -> usize {
        self.operands.outputs.len()
    }

    /// Visits the active lanes in order.
    #[inline(always)]
    pub fn for_each_lane(&mut self, mut visit: impl FnMut(&mut Self, usize)) {
        for lane in self.machine.mask.lanes.clone() {
            if self.is_active(lane) {
                visit(self, lane);
            }
        }
    }

    #[inline(always)]
    pub fn is_active(&self, lane: usize) -> bool {
        self.machine.mask.has(lane)
    }

    pub fn first_lane(&self) -> usize {
        self.machine.mask.lanes.start
    }

    /// The first active lane among `lanes`.
    pub fn first_active(&self, mut lanes: Range<usize>) -> Option<usize> {
        lanes.find(|&lane| self.is_active(lane))
    }

    /// The lanes of each group that has an active one. Lowering must have asked for whole groups.
    pub fn groups(&self, scope: Scope) -> SmallVec<[Range<usize>; 16]> {
        let lanes = self.machine.tile.lanes();
        let size = self.size_of(scope);
        let groups = (0..lanes).step_by(size).map(|start| start..lanes.min(start + size));
        groups.filter(|group| self.first_active(group.clone()).is_some()).collect()
    }

    pub fn subgroup_size(&self) -> usize {
        self.machine.launch.kernel.subgroup_size as usize
    }

    /// Reports each group of which only a part is here. `what` names the instruction.
    pub fn require_whole_groups(&mut self, scope: Scope, what: &str) {
        if self.machine.mask.count == self.machine.tile.lanes() {
            return;
        }
        for group in self.groups(scope) {
            let present = group.clone().filter(|&lane| self.is_active(lane)).count();
            if let Some((lane, absent)) =
                self.first_active(group.clone()).zip(group.clone().find(|&lane| !self.is_active(lane)))
            {
                self.machine.report(Rule::DivergentBarrier, self.site(), lane, |machine| {
                    let kind = if scope == Scope::Subgroup { "sub-group" } else { "work-group" };
                    let absent = machine.launch.grid.describe(machine.item(absent));
                    Detail::new(format!(
                        "only {present} of the {} work-items of a {kind} reach {what}; {absent} does not",
                        group.len()
                    ))
                });
            }
        }
    }

    #[inline(always)]
    pub fn get(&self, operand: usize, lane: usize) -> u64 {
        self.machine.get(self.operands.inputs[operand], lane)
    }

    /// An operand's value, if it is known to be the same in all active lanes.
    #[inline]
    pub fn uniform(&self, operand: usize) -> Option<u64> {
        self.machine.registers[self.operands.inputs[operand] as usize].uniform()
    }

    /// The pointer that starts at `operand`.
    #[inline]
    pub fn pointer(&self, operand: usize, lane: usize) -> Pointer {
        Pointer { address: self.get(operand, lane), region: RegionId(self.get(operand + 1, lane) as u32) }
    }

    #[inline(always)]
    pub fn set(&mut self, result: usize, lane: usize, bits: u64) {
        self.machine.registers[self.operands.outputs[result] as usize].set(lane, bits);
    }

    /// Sets a result for all lanes, in place of [`Self::set`].
    pub fn set_uniform(&mut self, result: usize, bits: u64) {
        self.machine.registers[self.operands.outputs[result] as usize].set_uniform(bits);
    }

    /// Sets a result to a function of each lane's operands, which is called once if those are uniform.
    pub fn set_each(&mut self, result: usize, value: impl Fn(&Self, usize) -> u64) {
        if (0..self.operand_count()).all(|operand| self.uniform(operand).is_some()) {
            return self.set_uniform(result, value(self, self.first_lane()));
        }
        self.for_each_lane(|call, lane| call.set(result, lane, value(call, lane)));
    }

    /// Stops the batch at the end of the current block.
    pub fn halt(&mut self) {
        self.machine.is_halted = true;
    }

    /// Makes a result uniform if its active lanes are all the same, which is cheaper to work on.
    pub fn compact(&mut self, result: usize) {
        let register = &mut self.machine.registers[self.operands.outputs[result] as usize];
        if let Some(bits) = register.common(&self.machine.mask, &self.machine.tile) {
            register.set_uniform(bits);
        }
    }

    /// Adds to what a lane has printed, and says whether there was room.
    pub fn print(&mut self, lane: usize, text: Vec<u8>) -> bool {
        let used = self.machine.launch.printed_bytes.fetch_add(text.len().max(16), Relaxed);
        if used + text.len() > MAX_PRINTED_BYTES {
            self.report(Rule::Printf, lane, || {
                format!("the dispatch prints more than {MAX_PRINTED_BYTES} bytes")
            });
            return false;
        }
        let item = self.machine.item(lane);
        self.machine.log.printed.add(item, &text).or_else(|| self.machine.stop_for_memory(PRINTED)).is_some()
    }

    /// Records a finding about one lane.
    pub fn report(&mut self, rule: Rule, lane: usize, message: impl FnOnce() -> String) {
        self.machine.report(rule, self.site(), lane, |_| Detail::new(message()));
    }

    fn request(&self, lane: usize, pointer: Pointer, size: u64, usage: Usage) -> Request {
        Request { lane, pointer, size, alignment: 1, usage, site: self.site() }
    }

    /// The offset in its region of `size` bytes at `pointer`, if they are inside it. Reports nothing.
    pub fn offset_of(&self, pointer: Pointer, size: u64) -> Option<usize> {
        self.machine.judge(&self.request(0, pointer, size, Usage::Read)).ok()
    }

    /// How many bytes of its region lie at or after `pointer`.
    pub fn bytes_from(&self, pointer: Pointer) -> u64 {
        self.offset_of(pointer, 0)
            .map_or(0, |offset| self.machine.memory[pointer.region.index()].size - offset as u64)
    }

    /// The space that a region is in. The null pointer's has none.
    pub fn space(&self, region: RegionId) -> Option<Space> {
        self.machine
            .memory
            .get(region.index())
            .filter(|_| region != RegionId::NULL)
            .map(|mapped| mapped.space)
    }

    /// Reads memory with all checks, and says whether it could. If not, `into` is as it was.
    pub fn read(&mut self, lane: usize, pointer: Pointer, into: &mut [u8]) -> bool {
        let offset = self.machine.admit(&self.request(lane, pointer, into.len() as u64, Usage::Read));
        offset.map(|offset| self.machine.read_bytes(lane, pointer.region, offset, into)).is_some()
    }

    /// Writes memory with all checks, and says whether it could.
    pub fn write(&mut self, lane: usize, pointer: Pointer, from: &[u8]) -> bool {
        let Some(offset) = self.machine.admit(&self.request(lane, pointer, from.len() as u64, Usage::Write))
        else {
            return false;
        };
        self.machine.write_bytes(lane, pointer.region, offset, from);
        if self.machine.shadows.is_some() {
            crate::check::copy_shadow(self, lane, (pointer.region, offset), (RegionId::NULL, 0), from.len());
        }
        true
    }

    /// A pointer to the first byte of a region.
    pub fn start_of(&self, region: RegionId) -> Pointer {
        Pointer { address: self.machine.memory[region.index()].base, region }
    }

    /// The bytes of a global region, if accesses within them need no other check.
    pub fn unwatched(&mut self, region: RegionId, usage: Usage) -> Option<Bytes<'a>> {
        let mapped = self.machine.memory[region.index()];
        let is_watched = self.machine.races.is_some() && mapped.bytes.is_writable();
        (mapped.allows(usage) && !is_watched).then_some(())?;
        self.machine.log.written[region.index()] |= usage.writes();
        Some(mapped.bytes)
    }

    /// Makes [`Self::operand`] true of these operands.
    pub fn fill_operands(&mut self, operands: impl Iterator<Item = usize>) {
        operands.for_each(|at| {
            self.machine.registers[self.operands.inputs[at] as usize].fill(&self.machine.tile)
        });
    }

    /// The lanes of a 32-bit operand. Those that are not active have any value.
    #[inline]
    pub fn operand(&self, operand: usize) -> &[u32] {
        self.machine.registers[self.operands.inputs[operand] as usize].lanes()
    }

    /// How much an operand grows from each lane to the next in its row, if that is always the same.
    #[inline]
    pub fn step_in_row(&self, operand: usize) -> Option<i64> {
        Some(self.machine.registers[self.operands.inputs[operand] as usize].affine()?.dx)
    }

    pub fn row_length(&self) -> usize {
        self.machine.tile.width
    }

    /// The parts of `lanes` that are in one row each.
    #[inline]
    pub fn rows(&self, lanes: Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
        self.machine.tile.runs_of(Default::default(), lanes).map(|(run, _)| run)
    }

    /// From the first active lane to the last.
    pub fn lanes(&self) -> Range<usize> {
        self.machine.mask.lanes.clone()
    }

    /// Whether all of [`Self::lanes`] are active.
    pub fn is_dense(&self) -> bool {
        self.machine.mask.is_dense()
    }

    /// 1 for each active lane, and 0 for the others.
    pub fn flags(&self) -> &[u8] {
        self.machine.mask.flags()
    }

    /// Lets `write` set the lanes of the results, which are all of 32 bits.
    #[inline]
    pub fn with_results(&mut self, write: impl FnOnce(&Self, &mut [&mut [u32]])) {
        let (machine, outputs) = (&mut *self.machine, &self.operands.outputs);
        let mut taken: SmallVec<[_; 4]> =
            outputs.iter().map(|&output| machine.registers[output as usize].take(&machine.tile)).collect();
        write(self, &mut taken.iter_mut().map(writable).collect::<SmallVec<[_; 4]>>());
        outputs.iter().zip(taken).for_each(|(&to, lines)| self.machine.registers[to as usize].restore(lines));
    }

    /// Copies `size` bytes with all checks, and says whether it could. What is uninitialised stays so.
    pub fn copy(&mut self, lane: usize, [to, from]: [Pointer; 2], size: u64, alignments: [u32; 2]) -> bool {
        let source = Request { alignment: alignments[1], ..self.request(lane, from, size, Usage::Read) };
        let target = Request { alignment: alignments[0], ..self.request(lane, to, size, Usage::Write) };
        let (Some(source), Some(target)) = (self.machine.admit(&source), self.machine.admit(&target)) else {
            return false;
        };
        let mut bytes = SmallVec::<[u8; 64]>::from_elem(0, size as usize);
        self.machine.read_bytes(lane, from.region, source, &mut bytes);
        self.machine.write_bytes(lane, to.region, target, &bytes);
        if self.machine.shadows.is_some() {
            crate::check::copy_shadow(self, lane, (to.region, target), (from.region, source), bytes.len());
        }
        true
    }

    /// Sets the first result from the first two operands, for all lanes at once. `compute` gets the lanes
    /// of each as 64-bit numbers, and 1 for each lane that is active. It runs once for each group, with the
    /// slices cut to that. Operands are only true in active lanes.
    #[inline(always)]
    pub fn for_each_group(&mut self, size: usize, compute: impl Fn([&[u64]; 2], &[u8], &mut [u64])) {
        let inputs = &self.operands.inputs[..self.operand_count().min(2)];
        self.machine.widened(inputs, Some(self.operands.outputs[0]), |machine, [a, b, ..], output| {
            let (active, lanes) = (&machine.mask.lanes, machine.tile.lanes());
            for start in (active.start - active.start % size..active.end).step_by(size) {
                let group = start..lanes.min(start.saturating_add(size));
                compute(
                    [&a[group.clone()], &b[group.clone()]],
                    &machine.mask.flags()[group.clone()],
                    &mut output[group],
                );
            }
        });
    }

    /// The most lanes in a group.
    pub fn size_of(&self, scope: Scope) -> usize {
        if scope == Scope::Subgroup { self.subgroup_size() } else { self.machine.tile.lanes() }
    }
}
