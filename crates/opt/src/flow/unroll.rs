//! Unrolling the loops that ask for it and run a known number of times.

use rustc_hash::FxHashMap;
use spirvkit_core::analysis::{ConstructKind, Dominators, Lists};
use spirvkit_core::limits::MAX_UNROLLED_ITERATIONS;
use spirvkit_core::spec::{LoopControl, Op};
use spirvkit_core::{At, Id, Instruction, Place};

use super::exits::close_loops;
use super::is_reached_straight;
use super::prune::prune;
use crate::body::{Body, Nest, incoming};
use crate::simplify::operation_of;
use crate::work::Work;

/// How many operations deep a loop's condition and steps are followed.
const DEEPEST_EXPRESSION: u32 = 6;

/// Unrolls the innermost of such loops, and takes the words that it adds out of `budget`.
pub fn unroll_loops(work: &mut Work<'_>, body: &mut Body, budget: &mut usize) -> bool {
    let asks = |work: &Work<'_>, header| {
        let control = |merge| LoopControl(work.get(merge).word(3));
        body.is_loop_header(work, header)
            && body.block(header).merge.is_some_and(|merge| control(merge).contains(LoopControl::Unroll))
    };
    if !body.numbered().any(|(header, _)| asks(work, header)) {
        return false;
    }
    let (nest, dominators) = (Nest::new(work, body), Dominators::new(&body.cfg));
    let constructs = nest.constructs.all();
    let (mut chosen, mut has_chosen) = (vec![false; constructs.len()], vec![false; constructs.len()]);
    let mut loops = Vec::new();
    for (number, construct) in constructs.iter().enumerate().rev() {
        if !has_chosen[number] && construct.kind == ConstructKind::Loop && asks(work, construct.header) {
            let found = Loop::new(work, body, &nest, &dominators, number as u32);
            chosen[number] = found.is_some();
            loops.extend(found);
        }
        if let Some(outer) = nest.constructs.parent(number as u32) {
            has_chosen[outer as usize] |= has_chosen[number] || chosen[number];
        }
    }
    let members = members(body, &nest, &chosen);
    for found in &loops {
        let cost = found.cost(work, body, &nest, &members[found.construct]);
        let left = cost.and_then(|cost| budget.checked_sub(cost));
        (chosen[found.construct as usize], *budget) = (left.is_some(), left.unwrap_or(*budget));
    }
    while chosen.contains(&true) && !close_loops(work, body, &nest, &mut chosen) {}
    loops.retain(|found| chosen[found.construct as usize]);
    loops.iter().for_each(|found| found.unroll(work, body, &members[found.construct]));
    if !loops.is_empty() {
        prune(work, body);
    }
    !loops.is_empty()
}

/// The blocks of each chosen construct, in the function's order. No chosen one is inside another.
fn members(body: &Body, nest: &Nest, chosen: &[bool]) -> Lists<u32> {
    let mut owners: Vec<Option<u32>> = Vec::with_capacity(chosen.len());
    for (number, &is_chosen) in (0..).zip(chosen) {
        let outer = nest.constructs.parent(number).and_then(|outer| owners[outer as usize]);
        owners.push(outer.or(is_chosen.then_some(number)));
    }
    let owned = |(block, _)| Some((owners[nest.constructs.innermost(block)? as usize]?, block));
    Lists::from_pairs(chosen.len(), body.numbered().filter_map(owned))
}

struct Loop {
    construct: u32,
    header: u32,
    merge: u32,
    /// The block with the back edge.
    latch: u32,
    /// The block whose branch ends the loop.
    test: u32,
    /// How often the header runs.
    copies: usize,
}

impl Loop {
    fn new(work: &Work<'_>, body: &Body, nest: &Nest, dominators: &Dominators, number: u32) -> Option<Self> {
        let construct = nest.constructs.all()[number as usize];
        let (header, merge) = (construct.header, construct.merge);
        let latch = match *body.cfg.predecessors(header) {
            [entry, latch] if dominators.dominates(header, latch) && !dominators.dominates(header, entry) => {
                latch
            }
            _ => return None,
        };
        let continues_early = !is_reached_straight(body, nest, number);
        let header_splits =
            body.cfg.successors(header).len() > 1 && !body.cfg.successors(header).contains(&merge);
        if work.facts.structured && (continues_early || header_splits) || body.is_loop_header(work, merge) {
            return None;
        }
        let tests = body.cfg.predecessors(merge).iter().copied().filter(|&test| {
            work.op(body.block(test).end) == Op::BranchConditional
                && dominators.dominates(test, latch)
                && nest.at(test).innermost_loop == Some(number)
        });
        let counted = |test| Some((count_runs(work, body, [header, latch, test, merge])?, test));
        let (copies, test) = tests.take(4).filter_map(counted).min()?;
        Some(Self { construct: number, header, merge, latch, test, copies })
    }

    /// The words that unrolling adds; `None` if the loop has other ways in or out than it declares.
    fn cost(&self, work: &Work<'_>, body: &Body, nest: &Nest, blocks: &[u32]) -> Option<usize> {
        let is_inside = |&block: &u32| nest.constructs.contains(self.construct, block);
        let stays = |&block: &u32| {
            body.cfg.successors(block).iter().all(|next| *next == self.merge || is_inside(next))
        };
        let words = blocks
            .iter()
            .flat_map(|&block| body.block(block).instructions(work))
            .map(|found| found.words().len());
        let entered = blocks.iter().chain([&self.merge]).filter(|&&block| block != self.header);
        (blocks.iter().all(stays) && entered.flat_map(|&block| body.cfg.predecessors(block)).all(is_inside))
            .then(|| words.sum::<usize>() * self.copies)
    }

    /// Puts the copies inside the loop, which then runs once and has an unreachable back edge.
    fn unroll(&self, work: &mut Work<'_>, body: &Body, blocks: &[u32]) {
        let [header, latch, test, merge] =
            [self.header, self.latch, self.test, self.merge].map(|block| body.block(block));
        let (Some(declaration), Some(next)) = (header.merge, work.next(header.end)) else { return };
        let mut labels: Vec<_> = (0..=self.copies).map(|_| work.fresh_id()).collect();
        let stub = labels.pop().unwrap_or_default();
        let steps: Vec<_> = work.phis(header.start).map(|phi| (phi.id(2), from(phi, latch.label))).collect();
        let exits = work.phi_places(merge.start);
        let mut exit_operands: Vec<_> =
            exits.iter().map(|&phi| work.get(phi).words()[1..3].to_vec()).collect();
        let originals = self.originals(work, body, blocks);
        let back_edge = work.insert(At::Before(next), Op::Branch, &[header.label.0]);
        let (mut names, mut values) = (work.table(), steps.iter().map(|step| step.0).collect::<Vec<_>>());
        for (copy, &label) in labels.iter().enumerate() {
            names.clear();
            work.name_copies(&originals, &mut names);
            steps.iter().zip(&values).for_each(|(step, value)| names.set(step.0, value.0));
            names.set(header.label, label.0);
            work.insert(At::Before(back_edge), Op::Label, &[label.0]);
            let (following, is_last) =
                (labels.get(copy + 1).copied().unwrap_or(stub), copy + 1 == labels.len());
            for &place in originals.iter().filter(|&&place| !is_last || Some(place) != test.merge) {
                let rename =
                    |id| if place == latch.end && id == header.label { following } else { names.rename(id) };
                let copy = work.copy(At::Before(back_edge), place, rename);
                if is_last && place == test.end {
                    work.branch_to(copy, merge.label);
                }
            }
            values = steps.iter().map(|step| names.rename(step.1)).collect();
            for (&phi, operands) in exits.iter().zip(&mut exit_operands) {
                operands.extend(work.get(phi).ids_from(3).iter().map(|&id| names.rename(id).0));
            }
        }
        work.recycle(names);
        exits.iter().zip(&exit_operands).for_each(|(&phi, operands)| work.replace(phi, Op::Phi, operands));
        work.insert(At::Before(back_edge), Op::Label, &[stub.0]);
        originals.into_iter().filter(|&place| place != header.end).for_each(|place| work.remove(place));
        work.branch_to(header.end, labels[0]);
        if work.facts.structured {
            work.replace(declaration, Op::LoopMerge, &[merge.label.0, stub.0, 0]);
        } else {
            work.remove(declaration);
        }
    }

    /// What each copy has: all but the header's label, `OpPhi`s and `OpLoopMerge`.
    fn originals(&self, work: &Work<'_>, body: &Body, blocks: &[u32]) -> Vec<Place> {
        let is_copied = |found: &Instruction<'_>| !matches!(found.op(), Op::Phi | Op::LoopMerge);
        let mut places: Vec<_> =
            body.block(self.header).instructions(work).filter(is_copied).map(Instruction::place).collect();
        for block in blocks.iter().filter(|&&block| block != self.header).map(|&block| body.block(block)) {
            places.push(block.start);
            places.extend(block.instructions(work).map(Instruction::place));
        }
        places
    }
}

fn from(phi: Instruction<'_>, parent: Id) -> Id {
    incoming(phi).find(|pair| pair.1 == parent).map_or(Id::NONE, |pair| pair.0)
}

/// Runs the loop's counters until the branch of `test` leaves it.
fn count_runs(work: &Work<'_>, body: &Body, blocks: [u32; 4]) -> Option<usize> {
    let [header, latch, test, merge] = blocks.map(|block| body.block(block));
    let first = |phi| work.bits(incoming(phi).find(|pair| pair.1 != latch.label)?.0);
    let mut values: FxHashMap<_, _> =
        work.phis(header.start).filter_map(|phi| Some((phi.id(2), first(phi)?))).collect();
    let branch = work.get(test.end);
    for runs in 1..=MAX_UNROLLED_ITERATIONS {
        let condition = evaluate(work, &values, branch.id(1), DEEPEST_EXPRESSION)?;
        if branch.id(if condition != 0 { 2 } else { 3 }) == merge.label {
            return Some(runs);
        }
        let step = |&phi: &Id| {
            Some((
                phi,
                evaluate(work, &values, from(work.definition(phi)?, latch.label), DEEPEST_EXPRESSION)?,
            ))
        };
        values = values.keys().filter_map(step).collect();
    }
    None
}

fn evaluate(work: &Work<'_>, values: &FxHashMap<Id, u64>, id: Id, depth: u32) -> Option<u64> {
    if let Some(bits) = values.get(&id).copied().or_else(|| work.bits(id)) {
        return Some(bits);
    }
    let definition =
        work.definition(id).filter(|found| depth > 0 && work.op_of(found.id(1)) != Op::TypeVector)?;
    let (operation, operands) = operation_of(work, definition)?;
    let bits: Option<Vec<_>> =
        operands.iter().map(|&operand| evaluate(work, values, operand, depth - 1)).collect();
    operation.fold(&bits?)
}
