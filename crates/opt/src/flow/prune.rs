//! Branches that go one way, and blocks that nothing reaches.

use spirvkit_core::analysis::Merge;
use spirvkit_core::spec::Op;
use spirvkit_core::{At, Id, Instruction};

use super::is_left_early;
use crate::body::{Block, Body, incoming};
use crate::work::{Words, Work};

/// The one target that a conditional branch or a switch can take.
pub(super) fn only_target(work: &Work<'_>, branch: Instruction<'_>) -> Option<Id> {
    let chosen = match (branch.op(), work.bits(branch.id(1))) {
        (Op::BranchConditional, Some(condition)) => branch.id(if condition != 0 { 2 } else { 3 }),
        (Op::Switch, Some(selector)) => {
            let mask = work.shape(work.type_of(branch.id(1))?)?.0.mask();
            branch
                .switch_cases()
                .find(|&(case, _)| case & mask == selector)
                .map_or(branch.id(2), |case| case.1)
        }
        (Op::BranchConditional | Op::Switch, None) => branch.id(2),
        _ => return None,
    };
    (work.is_constant(branch.id(1)) || branch.branch_targets().all(|target| target == chosen))
        .then_some(chosen)
}

/// Makes a block's branch unconditional if it can only go one way, and gives that way. The body
/// is out of date then, until [`prune`].
pub fn fold_branch(work: &mut Work<'_>, body: &Body, number: u32) -> Option<u32> {
    let block = body.block(number);
    let branch = work.get(block.end);
    let label = only_target(work, branch)?;
    let target = work.block_numbers[label];
    // A loop keeps its back edge for as long as it is declared.
    let closes_loop = |&other: &u32| {
        other != target && body.is_loop_header(work, other) && body.cfg.rank(other) <= body.cfg.rank(number)
    };
    if body.cfg.successors(number).iter().any(closes_loop) {
        return None;
    }
    match body.merge(work, number) {
        Some(Merge::Switch(merge)) if work.facts.structured => {
            let (selector, has_cases) = (branch.word(1), branch.words().len() > 3);
            // A conditional fall-through is only structured while its target is a case.
            let is_fallen_into = |&case: &u32| case != merge && is_left_early(work, body, number, case);
            (has_cases && !body.cfg.successors(number).iter().any(is_fallen_into))
                .then(|| work.replace(block.end, Op::Switch, &[selector, label.0]))?;
            return Some(target);
        }
        Some(Merge::Selection(merge)) if is_left_early(work, body, number, merge) => return None,
        Some(Merge::Selection(_) | Merge::Switch(_)) => work.remove(block.merge?),
        _ => {}
    }
    work.branch_to(block.end, label);
    Some(target)
}

/// What becomes of a block.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Kept,
    Removed,
    /// It is unreachable but named as a merge block.
    DeadEnd,
    /// It is unreachable but named as the continue target of this header.
    Continues(Id),
    /// It is unreachable, but its branch holds a loop together.
    Hollow,
}

/// Removes unreachable blocks, if there are any that need not stay.
pub fn prune_unreachable(work: &mut Work<'_>, body: &mut Body) {
    if body.cfg.reverse_post_order().len() < body.blocks.len() {
        prune_scanned(work, body);
    }
}

/// Brings a function back in order after branches have been taken away: removes unreachable
/// blocks, fits `OpPhi`s to the branches that are left, and puts blocks after their dominators.
pub fn prune(work: &mut Work<'_>, body: &mut Body) {
    body.rescan(work);
    prune_scanned(work, body);
}

fn prune_scanned(work: &mut Work<'_>, body: &mut Body) {
    let fates = fates(work, body);
    for (&block, &fate) in body.blocks.iter().zip(&fates) {
        match fate {
            Fate::Kept => {}
            Fate::Removed => work.remove_range(block.start, block.end),
            _ => hollow_out(work, block, fate),
        }
    }
    if fates.iter().any(|&fate| fate != Fate::Kept) {
        body.rescan(work);
    }
    fit_phis(work, body);
    reorder(work, body);
}

fn fates(work: &Work<'_>, body: &Body) -> Vec<Fate> {
    let is_live = |block| body.cfg.is_reachable(block);
    let mut fates: Vec<_> =
        body.numbered().map(|(block, _)| if is_live(block) { Fate::Kept } else { Fate::Removed }).collect();
    let mut has_broken_loop = false;
    for &header in body.cfg.reverse_post_order() {
        let merge = match body.merge(work, header) {
            None => continue,
            Some(Merge::Selection(merge) | Merge::Switch(merge)) => merge,
            Some(Merge::Loop { merge, continue_target }) => {
                let closes = |&source: &u32| body.cfg.rank(source) >= body.cfg.rank(header);
                if is_live(continue_target) {
                    has_broken_loop |= !body.cfg.predecessors(header).iter().any(closes);
                } else {
                    fates[continue_target as usize] = Fate::Continues(body.block(header).label);
                }
                merge
            }
        };
        if fates[merge as usize] == Fate::Removed {
            fates[merge as usize] = Fate::DeadEnd;
        }
    }
    // An endless loop inside a continue construct cuts the way to the back edge.
    if has_broken_loop && work.facts.structured {
        for &block in body.structural(work).reverse_post_order().iter().filter(|&&block| !is_live(block)) {
            fates[block as usize] = Fate::Hollow;
        }
    }
    fates
}

fn hollow_out(work: &mut Work<'_>, block: Block, fate: Fate) {
    let mut cursor = block.cursor(work);
    while let Some(place) = cursor.advance(work) {
        if place != block.end && !(fate == Fate::Hollow && Some(place) == block.merge) {
            work.remove(place);
        }
    }
    let branch = work.get(block.end);
    match (fate, branch.op()) {
        (Fate::Continues(header), _) => work.branch_to(block.end, header),
        (Fate::Hollow, Op::Branch) => {}
        (Fate::Hollow, Op::BranchConditional) => {
            let condition = work.boolean(true);
            work.set_id(block.end, 1, condition);
        }
        (Fate::Hollow, Op::Switch) => {
            let mut operands = Words::from_slice(&[0, branch.word(2)]);
            operands
                .extend((0..).zip(branch.switch_cases()).flat_map(|(case, (_, target))| [case, target.0]));
            operands[0] = work.unsigned(0).0;
            work.replace(block.end, Op::Switch, &operands);
        }
        _ => work.replace(block.end, Op::Unreachable, &[]),
    }
}

/// Gives each `OpPhi` one pair for each predecessor; from an unreachable one nothing comes.
fn fit_phis(work: &mut Work<'_>, body: &Body) {
    let mut leads_to = vec![u32::MAX; body.blocks.len()];
    for (number, block) in body.numbered() {
        let sources = body.cfg.predecessors(number);
        let (live, dead) =
            (|&&source: &&u32| body.cfg.is_reachable(source), |&&s: &&u32| !body.cfg.is_reachable(s));
        sources.iter().filter(live).for_each(|&source| leads_to[source as usize] = number);
        for place in work.phi_places(block.start) {
            let phi = work.get(place);
            let mut operands = phi.words()[1..3].to_vec();
            let leads_here = |parent| {
                work.place_of(parent).is_some()
                    && leads_to.get(work.block_numbers[parent] as usize) == Some(&number)
            };
            operands.extend(
                incoming(phi).filter(|pair| leads_here(pair.1)).flat_map(|pair| [pair.0.0, pair.1.0]),
            );
            for &source in sources.iter().filter(dead) {
                operands.extend([work.undefined(Id(operands[0])).0, body.block(source).label.0]);
            }
            work.replace(place, Op::Phi, &operands);
        }
    }
}

fn reorder(work: &mut Work<'_>, body: &mut Body) {
    let structural = work.facts.structured.then(|| body.structural(work));
    let graph = structural.as_ref().unwrap_or(&body.cfg);
    let order = graph.reverse_post_order();
    if !order.is_sorted() {
        for pair in order.windows(2) {
            let (before, block) = (body.block(pair[0]), body.block(pair[1]));
            work.move_range(block.start, block.end, At::After(before.end));
        }
        body.rescan(work);
    }
}
