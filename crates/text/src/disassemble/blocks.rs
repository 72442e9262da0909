//! The order and nesting of a function's blocks, as its structured control flow suggests.

use spirvkit_core::limits::UNIVERSAL_CONTROL_FLOW_DEPTH;
use spirvkit_core::spec::Op;
use spirvkit_core::{Block, Function, Id};

/// Keeps the text from growing with the square of the module.
const DEEPEST_LEVEL: usize = 2 * UNIVERSAL_CONTROL_FLOW_DEPTH as usize;

/// A function's blocks, each with its level of nesting. Blocks that nothing reaches are at level 0;
/// reordered, they come last.
pub(super) fn arrange(function: Function<'_>, reorder: bool) -> Vec<(Block<'_>, usize)> {
    let count = function.blocks().len();
    let (mut levels, mut is_visited) = (vec![None; count], vec![false; count]);
    let (mut order, mut stack) = (Vec::with_capacity(count), vec![(0, false)]);
    levels[0] = Some(0);
    while let Some((index, is_finished)) = stack.pop() {
        if is_finished {
            order.push(index);
        } else if !std::mem::replace(&mut is_visited[index], true) {
            stack.push((index, true));
            let level = levels[index].unwrap_or(0);
            let first = stack.len();
            for (label, deeper) in successors(function.block_at(index as u32)) {
                if let Some(next) = function.block(label).map(|block| block.index() as usize) {
                    levels[next].get_or_insert(DEEPEST_LEVEL.min(level + deeper));
                    stack.push((next, false));
                }
            }
            stack[first..].reverse();
        }
    }
    order.reverse();
    order.extend((0..count).filter(|&index| !is_visited[index]));
    if !reorder {
        order.sort_unstable();
    }
    order.into_iter().map(|index| (function.block_at(index as u32), levels[index].unwrap_or(0))).collect()
}

/// The blocks that follow, the one to be shown last first, each with how much deeper it is nested.
fn successors(block: Block<'_>) -> impl Iterator<Item = (Id, usize)> {
    let (merge, terminator) = (block.merge(), block.terminator());
    let continue_target = merge.filter(|merge| merge.op() == Op::LoopMerge).map(|merge| (merge.id(2), 1));
    let goes_straight_on = merge.is_none() && terminator.is_some_and(|last| last.op() == Op::Branch);
    let targets = terminator.into_iter().flat_map(|last| last.branch_targets().rev());
    let targets = targets.map(move |target| (target, if goes_straight_on { 0 } else { 2 }));
    merge.map(|merge| (merge.id(1), 0)).into_iter().chain(continue_target).chain(targets)
}
