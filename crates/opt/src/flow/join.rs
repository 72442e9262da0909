//! Joining blocks that follow one another, and branching past empty ones.

use std::cell::LazyCell;

use spirvkit_core::At;
use spirvkit_core::analysis::{ConstructKind, Merge};
use spirvkit_core::spec::Op;

use super::{Role, is_left_early, roles};
use crate::body::{Body, Nest};
use crate::debug::{self, Location};
use crate::work::Work;

/// Joins each block to its only predecessor, where that has no other successor.
pub fn join_blocks(work: &mut Work<'_>, body: &mut Body) -> bool {
    let joins = plan_joins(work, body);
    let (mut had_phis, mut location) = (false, Location::default());
    for &(head, last, next) in &joins {
        let (head, last, next) = (body.block(head), body.block(last), body.block(next));
        for phi in work.phi_places(next.start) {
            let value = work.get(phi).id(3);
            work.replace_value(phi, value);
            had_phis = true;
        }
        if work.facts.has_locations {
            if head.label == last.label {
                location = Location::default();
                head.instructions(work).for_each(|found| location.pass(found));
            }
            // A label ends the lines and scopes before it.
            let before = std::mem::take(&mut location);
            next.instructions(work).for_each(|found| location.pass(found));
            let first = work.next(next.start).unwrap_or(next.end);
            Location::default().restore(work, before, first);
        }
        work.move_range(next.start, next.end, At::After(last.end));
        work.alias(next.label, head.label);
        work.remove(last.end);
        work.remove(next.start);
        if let Some(merge) = head.merge {
            work.move_to(merge, At::Before(next.end));
        }
    }
    if !joins.is_empty() {
        relabel(work, body, had_phis);
    }
    !joins.is_empty()
}

/// Triples of the first block of a run, its last block so far, and the block to join to it.
fn plan_joins(work: &Work<'_>, body: &Body) -> Vec<(u32, u32, u32)> {
    let (roles, nest) = (LazyCell::new(|| roles(work, body)), LazyCell::new(|| Nest::new(work, body)));
    let (mut joins, mut is_joined) = (Vec::new(), vec![false; body.blocks.len()]);
    for &head in body.cfg.reverse_post_order() {
        let (mut last, mut is_continue) = (head, false);
        while let (&[next], false) = (body.cfg.successors(last), is_joined[head as usize]) {
            if work.op(body.block(last).end) != Op::Branch
                || body.cfg.predecessors(next).len() != 1
                || next == 0
            {
                break;
            }
            let is_header = body.block(head).merge.is_some();
            let ends_in_branch = matches!(work.op(body.block(next).end), Op::Branch | Op::BranchConditional);
            let fits = match roles[next as usize] {
                _ if is_header && (body.block(next).merge.is_some() || !ends_in_branch) => false,
                role if role.is_plain() => !is_continue || !is_header,
                Role { is_merge: false, continues: Some(header), .. } if work.facts.structured => {
                    is_continue = true;
                    let construct =
                        nest.constructs.innermost(head).map(|found| nest.constructs.all()[found as usize]);
                    construct.is_some_and(|found| found.kind == ConstructKind::Loop && found.header == header)
                        && if is_header {
                            body.cfg.successors(next).contains(&head)
                        } else {
                            roles[head as usize].is_plain()
                        }
                }
                _ => false,
            };
            if !fits {
                break;
            }
            joins.push((head, last, next));
            (is_joined[next as usize], last) = (true, next);
        }
    }
    joins
}

/// Applies the aliases of labels, and with `everywhere` those of values too.
fn relabel(work: &mut Work<'_>, body: &mut Body, everywhere: bool) {
    body.rescan(work);
    if everywhere {
        return work.resolve_function(body.function);
    }
    for block in &body.blocks {
        work.phi_places(block.start)
            .into_iter()
            .chain(block.merge)
            .for_each(|place| work.resolve_uses(place));
    }
}

/// Makes conditional branches go past blocks that only branch on, and drops the headers of
/// selections that have become a conditional `break` or `continue`.
pub(super) fn skip_empty_blocks(work: &mut Work<'_>, body: &mut Body) -> bool {
    let roles = roles(work, body);
    let (mut changed, mut renames) = (false, work.table());
    let mut reached_from = vec![u32::MAX; body.blocks.len()];
    for &source in body.cfg.reverse_post_order() {
        let (block, targets) = (body.block(source), body.cfg.successors(source));
        if targets.len() < 2 {
            continue;
        }
        targets.iter().for_each(|&target| reached_from[target as usize] = source);
        let (merge, is_switch) = (body.merge(work, source), work.op(block.end) == Op::Switch);
        let own_merge = match merge {
            Some(Merge::Selection(merge) | Merge::Switch(merge)) => Some(merge),
            _ => None,
        };
        renames.clear();
        let mut skipped = Vec::new();
        for &empty in targets {
            let Some(target) = way_through(work, body, &roles, empty) else { continue };
            let is_structured = own_merge == Some(target) || roles[target as usize].is_exit && !is_switch;
            let is_new = reached_from[target as usize] != source;
            if (is_structured || !work.facts.structured)
                && (is_new || is_switch && !work.has_phis(body.block(target).start))
            {
                reached_from[target as usize] = source;
                renames.set(body.block(empty).label, body.block(target).label.0);
                skipped.push(body.block(empty));
            }
        }
        if !skipped.is_empty() {
            work.map_uses(block.end, |id| renames.rename(id));
            changed = true;
        } else if let (Some(Merge::Selection(merge)), Some(declaration)) = (merge, block.merge)
            && targets.iter().any(|&target| target != merge && roles[target as usize].is_exit)
            && !is_left_early(work, body, source, merge)
        {
            work.remove(declaration);
            changed = true;
        }
        for empty in skipped {
            work.alias(empty.label, block.label);
            work.remove_range(empty.start, empty.end);
        }
    }
    work.recycle(renames);
    if changed {
        relabel(work, body, false);
    }
    changed
}

/// Where a block goes, if it does nothing else and has one way in.
fn way_through(work: &Work<'_>, body: &Body, roles: &[Role], number: u32) -> Option<u32> {
    let (block, &[target]) = (body.block(number), body.cfg.successors(number)) else { return None };
    let is_join = body.cfg.predecessors(target).len() > 1 || !roles[target as usize].is_plain();
    (body.cfg.predecessors(number).len() == 1
        && roles[number as usize].is_plain()
        && is_join
        && !body.is_loop_header(work, target)
        && work.op(block.end) == Op::Branch
        && debug::is_empty(work, block))
    .then_some(target)
}
