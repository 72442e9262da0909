//! Promotion of private variables to values.
//!
//! A variable that is only accessed at constant offsets is cut into slots wherever an access begins or
//! ends, whatever the types. Each slot then gets SSA form by way of dominance frontiers.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashSet;
use spirvkit_core::analysis::{Cfg, Dominators};
use spirvkit_core::limits::MAX_SCALAR_OPERATIONS;
use spirvkit_core::spec::Op;
use spirvkit_eval::Operation;

use super::{Access, Block, Function, Inst, Kind, Program, Site, Value, Values};
use crate::region::RegionId;

/// Promotes what it can, and says whether it found anything.
/// `is_alone` says that no other function can name a module-scope variable.
pub(super) fn run(function: &mut Function, program: &mut Program, is_alone: bool) -> bool {
    let mut slots =
        Slots { variables: BTreeMap::new(), slots: Vec::new(), current: Vec::new(), undo: Vec::new() };
    for (region, accesses) in candidates(function, program, is_alone) {
        slots.add(region, accesses, program);
    }
    if slots.variables.is_empty() {
        return false;
    }
    let cfg = function.cfg();
    let dominators = Dominators::new(&cfg);
    let Some(joined) = slots.joins(function, program, &cfg, &dominators) else { return false };
    for (block, joined) in function.blocks.iter_mut().zip(&joined) {
        block.parameters.extend(joined.iter().map(|&slot| program.values.fresh(slots.slots[slot].size)));
    }
    let mut walk = vec![(0, None)];
    while let Some((index, undo_to)) = walk.pop() {
        if let Some(length) = undo_to {
            slots.undo.drain(length..).rev().for_each(|(slot, value)| slots.current[slot] = value);
            continue;
        }
        walk.push((index, Some(slots.undo.len())));
        slots.rewrite(&mut function.blocks[index as usize], index, &joined, program);
        walk.extend(dominators.children(index).iter().map(|&child| (child, None)));
    }
    true
}

/// One scalar that is accessed: its bytes, and whether it is a pointer.
type Span = (u64, u64, bool);

/// The variables whose address goes nowhere but into accesses, with those.
fn candidates(function: &Function, program: &Program, is_alone: bool) -> BTreeMap<RegionId, Vec<Span>> {
    let values = &program.values;
    let (mut found, mut escaped) = (BTreeMap::new(), FxHashSet::default());
    for block in &function.blocks {
        for inst in &block.insts {
            let mut operands = &inst.operands[..];
            if let Kind::Declare(region) = inst.kind
                && (is_alone || !program.regions[region.index()].is_module_scope)
            {
                found.insert(region, Vec::new());
            } else if let Some((region, offset, access)) = constant_access(inst, program)
                && let Some(spans) = found.get_mut(&region)
            {
                let (size, starts) = (u64::from(access.size), (offset..).step_by(access.size.into()));
                spans.extend(
                    starts.take(access.count.into()).map(|start| (start, start + size, access.is_pointer)),
                );
                operands = &operands[1..];
            }
            escaped.extend(operands.iter().filter_map(|&operand| values.as_region(operand)));
        }
        let passed = block.operands.iter().chain(block.edges.iter().flat_map(|edge| &edge.arguments));
        escaped.extend(passed.filter_map(|&value| values.as_region(value)));
    }
    found.retain(|region, _| !escaped.contains(region));
    found
}

fn constant_access(inst: &Inst, program: &Program) -> Option<(RegionId, u64, Access)> {
    let (Kind::Load(access) | Kind::Store(access)) = inst.kind else { return None };
    let region = program.values.as_region(inst.operands[0])?;
    let offset = program.regions[region.index()].offset_of(program.values.bits(inst.operands[1])?, access)?;
    Some((region, offset, access))
}

struct Slot {
    bytes: Range<u64>,
    /// The size of its values, which hold the bytes zero-extended.
    size: u8,
    /// Whether it holds the region of the pointer in the slot before it.
    is_region: bool,
    /// Whether it is never accessed as a number, which would expose the pointer in it.
    is_only_pointer: bool,
}

struct Slots {
    variables: BTreeMap<RegionId, Range<usize>>,
    slots: Vec<Slot>,
    current: Vec<Value>,
    undo: Vec<(usize, Value)>,
}

impl Slots {
    fn add(&mut self, region: RegionId, mut spans: Vec<Span>, program: &mut Program) {
        spans.sort_unstable();
        spans.dedup();
        let mut cuts: Vec<u64> = spans.iter().flat_map(|&(start, end, _)| [start, end]).collect();
        cuts.sort_unstable();
        cuts.dedup();
        let overlap =
            |pair: &[Span]| pair[0].1 > pair[1].0 && (pair[0].0, pair[0].1) != (pair[1].0, pair[1].1);
        let has_pieces = spans.windows(2).any(overlap);
        // Pieces of a value could not be told apart as initialised or not.
        if program.checks.uninit && has_pieces {
            return;
        }
        let first = self.slots.len();
        for pair in cuts.windows(2).filter(|pair| pair[1] - pair[0] <= 8) {
            let (bytes, size) = (pair[0]..pair[1], (pair[1] - pair[0]).next_power_of_two() as u8);
            let has = |is_pointer| spans.binary_search(&(pair[0], pair[1], is_pointer)).is_ok();
            let is_only_pointer = !has_pieces && !has(false);
            self.slots.push(Slot { bytes: bytes.clone(), size, is_region: false, is_only_pointer });
            if has(true) {
                self.slots.push(Slot { bytes, size: RegionId::SIZE, is_region: true, is_only_pointer });
            }
        }
        self.current.extend(self.slots[first..].iter().map(|slot| program.values.constant(slot.size, 0)));
        self.variables.insert(region, first..self.slots.len());
    }

    fn covering(&self, region: RegionId, bytes: Range<u64>) -> Option<Range<usize>> {
        let all = self.variables.get(&region)?;
        let before = |end| all.start + self.slots[all.clone()].partition_point(|slot| slot.bytes.start < end);
        Some(before(bytes.start)..before(bytes.end))
    }

    /// The slots that an instruction reads or writes.
    fn touched(&self, inst: &Inst, program: &Program) -> Option<Range<usize>> {
        if let Kind::Declare(region) = inst.kind {
            return self.variables.get(&region).cloned();
        }
        let (region, offset, access) = constant_access(inst, program)?;
        self.covering(region, offset..offset + access.bytes())
    }

    /// For each block, the slots whose values meet there. `None` if they are so many that memory is better.
    fn joins(
        &self,
        function: &Function,
        program: &Program,
        cfg: &Cfg,
        dominators: &Dominators,
    ) -> Option<Vec<Vec<usize>>> {
        let mut budget = MAX_SCALAR_OPERATIONS;
        let mut writers = vec![Vec::new(); self.slots.len()];
        let mut declarer = vec![0; self.slots.len()];
        let mut crosses_blocks = vec![false; self.slots.len()];
        for (index, block) in (0..).zip(&function.blocks) {
            for inst in &block.insts {
                for slot in self.touched(inst, program).unwrap_or_default() {
                    match inst.kind {
                        _ if writers[slot].last() == Some(&index) => {}
                        Kind::Load(_) => crosses_blocks[slot] = true,
                        _ => writers[slot].push(index),
                    }
                    if let Kind::Declare(_) = inst.kind {
                        declarer[slot] = index;
                    }
                }
            }
        }
        let frontiers = dominators.frontiers(cfg);
        let mut joined = vec![Vec::new(); function.blocks.len()];
        for (slot, mut waiting) in writers.into_iter().enumerate().filter(|&(slot, _)| crosses_blocks[slot]) {
            while let Some(block) = waiting.pop() {
                for &join in &frontiers[block] {
                    let is_alive = dominators.strictly_dominates(declarer[slot], join);
                    if is_alive && joined[join as usize].last() != Some(&slot) {
                        joined[join as usize].push(slot);
                        budget = budget.checked_sub(cfg.predecessors(join).len())?;
                        waiting.push(join);
                    }
                }
            }
        }
        Some(joined)
    }

    fn set(&mut self, slot: usize, value: Value) {
        self.undo.push((slot, std::mem::replace(&mut self.current[slot], value)));
    }

    fn rewrite(&mut self, block: &mut Block, index: u32, joined: &[Vec<usize>], program: &mut Program) {
        for (&slot, &parameter) in joined[index as usize].iter().rev().zip(block.parameters.iter().rev()) {
            self.set(slot, parameter);
        }
        for inst in std::mem::take(&mut block.insts) {
            let access =
                constant_access(&inst, program).filter(|(region, ..)| self.variables.contains_key(region));
            let mut out = Output { insts: &mut block.insts, values: &mut program.values, site: inst.site };
            match (access, &inst.kind) {
                (Some((region, offset, access)), Kind::Load(_)) => {
                    self.load(&mut out, region, offset, access, &inst.results)
                }
                (Some((region, offset, access)), _) => {
                    self.store(&mut out, region, offset, access, &inst.operands[Access::PLACE..])
                }
                (None, &Kind::Declare(region)) if self.variables.contains_key(&region) => {
                    self.declare(&mut out, region, program.checks.uninit);
                }
                _ => block.insts.push(inst),
            }
        }
        for edge in &mut block.edges {
            edge.arguments.extend(joined[edge.target as usize].iter().map(|&slot| self.current[slot]));
        }
    }

    fn declare(&mut self, out: &mut Output<'_>, region: RegionId, is_tracked: bool) {
        for index in self.variables[&region].clone() {
            let slot = &self.slots[index];
            let value = match is_tracked && !slot.is_region {
                true => out.add(Kind::Undefined(region, slot.bytes.start), &[], slot.size),
                false => out.values.constant(slot.size, 0),
            };
            self.set(index, value);
        }
    }

    fn load(&self, out: &mut Output<'_>, region: RegionId, offset: u64, access: Access, results: &[Value]) {
        for (&result, start) in
            results[..access.count.into()].iter().zip((offset..).step_by(access.size.into()))
        {
            let (mut value, mut origin) = (out.values.constant(access.size, 0), None);
            for index in self.covering(region, start..start + u64::from(access.size)).unwrap_or_default() {
                let (slot, held) = (&self.slots[index], self.current[index]);
                if slot.is_region {
                    origin = Some(held);
                } else {
                    value = out.values.deposit(out.insts, value, held, slot.bytes.start - start, out.site);
                }
            }
            out.values.replace(result, value);
            if access.is_pointer {
                let origin = origin.unwrap_or_else(|| out.add(Kind::Locate, &[value], RegionId::SIZE));
                out.values.replace(results[1], origin);
            }
        }
    }

    fn store(
        &mut self,
        out: &mut Output<'_>,
        region: RegionId,
        offset: u64,
        access: Access,
        stored: &[Value],
    ) {
        for (&value, start) in
            stored[..access.count.into()].iter().zip((offset..).step_by(access.size.into()))
        {
            let mut value = out.values.resolve(value);
            let slots = self.covering(region, start..start + u64::from(access.size)).unwrap_or_default();
            if access.is_pointer && !self.slots[slots.start].is_only_pointer {
                value = out.add(Kind::Expose, stored, access.size);
            }
            for index in slots {
                let slot = &self.slots[index];
                let held = match (slot.is_region, access.is_pointer) {
                    (true, true) => stored[1],
                    (true, false) => out.add(Kind::Locate, &[self.current[index - 1]], RegionId::SIZE),
                    _ => out.piece(value, slot.bytes.start - start, slot),
                };
                self.set(index, held);
            }
        }
    }
}

struct Output<'o> {
    insts: &'o mut Vec<Inst>,
    values: &'o mut Values,
    site: Site,
}

impl Output<'_> {
    fn add(&mut self, kind: Kind, operands: &[Value], size: u8) -> Value {
        let result = self.values.fresh(size);
        self.insts.push(Inst::new(kind, operands, &[result], self.site));
        result
    }

    fn piece(&mut self, value: Value, offset: u64, slot: &Slot) -> Value {
        let piece = self.values.extract(self.insts, value, offset, slot.size, self.site);
        let mask =
            self.values.constant(slot.size, u64::MAX >> (64 - 8 * (slot.bytes.end - slot.bytes.start)));
        let and = Operation::new(Op::BitwiseAnd, self.values.scalar(piece), &[]);
        self.values.compute(self.insts, and, &[piece, mask], self.site)
    }
}
