//! The values of slots: where they join, and which one each load sees.
//!
//! Joins are placed at iterated dominance frontiers, and become `OpPhi`s only if a load sees them.

use std::cell::LazyCell;

use spirvkit_core::analysis::{Dominators, Lists};
use spirvkit_core::spec::Op;
use spirvkit_core::{At, Id, Place};

use super::parts::{Parts, Role};
use crate::body::Body;
use crate::work::Work;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Join {
    slot: u32,
    block: u32,
    type_id: Id,
}

pub struct Placement {
    dominators: Dominators,
    pub order: Vec<u32>,
    joins: Vec<Join>,
    /// For each block the numbers of its joins.
    joins_in: Lists<u32>,
}

impl Placement {
    /// Fails with the slots that need a join although no `OpPhi` can have their type.
    pub fn new(work: &Work<'_>, body: &Body, parts: &Parts) -> Result<Self, Vec<u32>> {
        let dominators = Dominators::new(&body.cfg);
        let (mut joins, mut unjoinable) = (Vec::new(), Vec::new());
        if body.blocks.len() > 1 {
            let (writers, readers) = writers_and_readers(work, body, parts);
            let frontiers = LazyCell::new(|| dominators.frontiers(&body.cfg));
            let (mut last_slots, mut pending) = (vec![NONE; body.blocks.len()], Vec::new());
            for slot in (0..parts.all.len() as u32).filter(|&slot| !readers[slot].is_empty()) {
                if let [writer] = writers[slot]
                    && readers[slot].iter().all(|&reader| dominators.strictly_dominates(writer, reader))
                {
                    continue;
                }
                let (first, type_id) = (joins.len(), parts[slot].type_id);
                pending.extend(&writers[slot]);
                while let Some(writer) = pending.pop() {
                    for &block in &frontiers[writer] {
                        if std::mem::replace(&mut last_slots[block as usize], slot) != slot {
                            joins.push(Join { slot, block, type_id });
                            pending.push(block);
                        }
                    }
                }
                if joins.len() > first && !work.can_join(type_id) {
                    unjoinable.push(slot);
                }
            }
        }
        if !unjoinable.is_empty() {
            return Err(unjoinable);
        }
        let joins_in = Lists::from_pairs(
            body.blocks.len(),
            (0..).zip(&joins).map(|(number, join)| (join.block, number)),
        );
        Ok(Self { order: body.dominance_order(&dominators), dominators, joins, joins_in })
    }
}

/// For each slot the blocks that write it, and those that read it before they write it.
fn writers_and_readers(work: &Work<'_>, body: &Body, parts: &Parts) -> (Lists<u32>, Lists<u32>) {
    let (mut writers, mut readers) = (Vec::new(), Vec::new());
    let mut last = vec![(NONE, NONE); parts.all.len()];
    for (block, _) in body.numbered() {
        for access in &parts.accesses[block] {
            let writes = work.op(access.place) != Op::Load;
            let reads = !writes || parts[access.part].role == Role::Inside;
            parts.for_each_slot(access.part, &mut |slot| {
                let (writer, reader) = &mut last[slot as usize];
                if reads && *writer != block && std::mem::replace(reader, block) != block {
                    readers.push((slot, block));
                }
                if writes && std::mem::replace(writer, block) != block {
                    writers.push((slot, block));
                }
            });
        }
    }
    let by_slot = |pairs: Vec<_>| Lists::from_pairs(parts.all.len(), pairs.iter().copied());
    (by_slot(writers), by_slot(readers))
}

#[derive(Clone, Copy, Default)]
enum Value {
    #[default]
    Undefined,
    Known(Id),
    Join(u32),
}

/// The value of each slot during a walk down the dominator tree.
pub struct Values {
    current: Vec<Value>,
    /// The values that writes hid, to bring back on the way up.
    hidden: Vec<(u32, Value)>,
    /// For each block on the path from the entry, how many values were hidden before it.
    path: Vec<usize>,
    /// The result of each join that is needed.
    results: Vec<Id>,
    needed: Vec<u32>,
    /// A join, and what comes to it from a block.
    arrivals: Vec<(u32, (Value, Id))>,
}

impl Values {
    pub fn new(parts: &Parts, placement: &Placement) -> Self {
        Self {
            current: vec![Value::Undefined; parts.all.len()],
            hidden: Vec::new(),
            path: Vec::new(),
            results: vec![Id::NONE; placement.joins.len()],
            needed: Vec::new(),
            arrivals: Vec::new(),
        }
    }

    pub fn enter(&mut self, placement: &Placement, block: u32) {
        let depth = placement.dominators.depth(block) as usize;
        if let Some(&kept) = self.path.get(depth) {
            self.hidden.drain(kept..).rev().for_each(|(slot, value)| self.current[slot as usize] = value);
        }
        self.path.truncate(depth);
        self.path.push(self.hidden.len());
        for &join in &placement.joins_in[block] {
            self.set(placement.joins[join as usize].slot, Value::Join(join));
        }
    }

    pub fn leave(&mut self, body: &Body, placement: &Placement, block: u32) {
        for &join in body.cfg.successors(block).iter().flat_map(|&next| &placement.joins_in[next]) {
            let value = self.current[placement.joins[join as usize].slot as usize];
            self.arrivals.push((join, (value, body.block(block).label)));
        }
    }

    #[inline]
    pub fn read(&mut self, work: &mut Work<'_>, slot: u32, type_id: Id) -> Id {
        self.id_of(work, self.current[slot as usize], type_id)
    }

    #[inline]
    pub fn write(&mut self, slot: u32, value: Id) {
        self.set(slot, Value::Known(value));
    }

    #[inline]
    fn set(&mut self, slot: u32, value: Value) {
        self.hidden.push((slot, std::mem::replace(&mut self.current[slot as usize], value)));
    }

    #[inline]
    fn id_of(&mut self, work: &mut Work<'_>, value: Value, type_id: Id) -> Id {
        match value {
            Value::Known(id) => id,
            Value::Undefined => work.undefined(type_id),
            Value::Join(join) => {
                if self.results[join as usize] == Id::NONE {
                    self.results[join as usize] = work.fresh_id();
                    self.needed.push(join);
                }
                self.results[join as usize]
            }
        }
    }

    /// Adds the `OpPhi`s that are needed, and gives each with its slot and its block.
    pub fn make_phis(
        &mut self,
        work: &mut Work<'_>,
        body: &Body,
        placement: &Placement,
    ) -> Vec<(Place, u32, u32)> {
        let arrivals = Lists::from_pairs(placement.joins.len(), self.arrivals.iter().copied());
        let (mut phis, mut operands) = (Vec::new(), Vec::new());
        while let Some(join) = self.needed.pop() {
            let Join { slot, block, type_id } = placement.joins[join as usize];
            let unreachable =
                body.cfg.predecessors(block).iter().filter(|&&source| !body.cfg.is_reachable(source));
            let nothing = unreachable.map(|&source| (Value::Undefined, body.block(source).label));
            operands.clear();
            operands.extend([type_id.0, self.results[join as usize].0]);
            for (value, parent) in arrivals[join].iter().copied().chain(nothing) {
                operands.extend([self.id_of(work, value, type_id).0, parent.0]);
            }
            phis.push((work.insert(At::After(body.block(block).start), Op::Phi, &operands), slot, block));
        }
        phis
    }
}
