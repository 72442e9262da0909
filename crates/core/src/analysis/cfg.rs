//! The control-flow graph of a function.

use super::{Lists, Merge};
use crate::{Block, Function, Id};

/// Stands for no block in tables of block numbers.
pub(super) const NONE: u32 = u32::MAX;

/// A control-flow graph. Its blocks are numbered from 0, the entry.
///
/// For a [`Function`] the numbers are those of [`Block::index`]. Branches to anything but a block
/// of the same function are left out.
#[derive(Clone, Debug)]
pub struct Cfg {
    successors: Lists<u32>,
    predecessors: Lists<u32>,
    order: Vec<u32>,
    ranks: Vec<u32>,
}

impl Cfg {
    /// The graph of a function's branches.
    pub fn new(function: Function<'_>) -> Self {
        Self::from_successors(function.blocks().len(), |block| {
            branch_targets(function.block_at(block)).filter_map(move |label| block_number(function, label))
        })
    }

    /// The graph that structured control flow is defined on (section 2.11): the branches, and edges
    /// from each header to its continue target and its merge block.
    ///
    /// Its reverse post-order has a construct's body first, then its continue target, then its merge.
    pub fn structural(function: Function<'_>) -> Self {
        Self::with_merges(function.blocks().len(), |block| {
            let block = function.block_at(block);
            (Merge::of(block), branch_targets(block).filter_map(move |label| block_number(function, label)))
        })
    }

    /// The [structural](Self::structural) graph of blocks for which `describe` gives what they declare
    /// and where they branch.
    pub fn with_merges<I: Iterator<Item = u32>>(
        block_count: usize,
        describe: impl Fn(u32) -> (Option<Merge>, I),
    ) -> Self {
        Self::from_successors(block_count, |block| {
            let (merge, branches) = describe(block);
            let declared = merge.map_or([None; 2], Merge::targets);
            branches
                .filter(move |&target| !declared.contains(&Some(target)))
                .chain(declared.into_iter().flatten())
        })
    }

    /// The graph of `block_count` blocks with these edges, each a source and a target.
    /// Repeated edges, and those with an end out of range, are dropped.
    pub fn from_edges(block_count: usize, edges: &[(u32, u32)]) -> Self {
        let inside = edges.iter().copied().filter(|&(source, _)| (source as usize) < block_count);
        let targets = Lists::from_pairs(block_count, inside);
        Self::from_successors(block_count, |block| targets[block].iter().copied())
    }

    /// The graph in which each block goes to the blocks that `targets` gives for it.
    /// Repeated targets, and those out of range, are dropped.
    pub fn from_successors<I: IntoIterator<Item = u32>>(
        block_count: usize,
        mut targets: impl FnMut(u32) -> I,
    ) -> Self {
        let mut edges = Vec::with_capacity(block_count * 3 / 2);
        let mut last_sources = vec![NONE; block_count];
        for source in 0..block_count as u32 {
            for target in targets(source) {
                if let Some(last) = last_sources.get_mut(target as usize).filter(|last| **last != source) {
                    *last = source;
                    edges.push((source, target));
                }
            }
        }
        Self::from_distinct_edges(&edges, last_sources)
    }

    /// `ranks` is a spare table with a place for each block.
    fn from_distinct_edges(edges: &[(u32, u32)], mut ranks: Vec<u32>) -> Self {
        let count = ranks.len();
        let successors = Lists::from_pairs(count, edges.iter().copied());
        let predecessors = Lists::from_pairs(count, edges.iter().map(|&(source, target)| (target, source)));
        let mut order = Vec::with_capacity(count);
        ranks.fill(NONE);
        if count > 0 {
            let enter = |block: u32, _| std::mem::replace(&mut ranks[block as usize], 0) == NONE;
            depth_first(0, |block| &successors[block], enter, |block| order.push(block));
        }
        order.reverse();
        (0..).zip(&order).for_each(|(rank, &block)| ranks[block as usize] = rank);
        Self { successors, predecessors, order, ranks }
    }

    /// How many blocks there are, reachable or not.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.ranks.len()
    }

    /// The blocks that `block` goes to, each once, in the order of its branch's operands.
    #[inline]
    pub fn successors(&self, block: u32) -> &[u32] {
        &self.successors[block]
    }

    /// The blocks that go to `block`, each once, lowest first. They include unreachable ones.
    #[inline]
    pub fn predecessors(&self, block: u32) -> &[u32] {
        &self.predecessors[block]
    }

    /// The reachable blocks, each before those that it goes to except by a loop's back edge.
    /// Where there is a choice, earlier successors come first.
    #[inline]
    pub fn reverse_post_order(&self) -> &[u32] {
        &self.order
    }

    /// The place of a reachable block in [`Self::reverse_post_order`].
    #[inline]
    pub fn rank(&self, block: u32) -> Option<u32> {
        entry(&self.ranks, block)
    }

    /// Whether a path leads from the entry to `block`.
    #[inline]
    pub fn is_reachable(&self, block: u32) -> bool {
        self.rank(block).is_some()
    }
}

/// The value at `index` of a table that uses [`NONE`].
#[inline]
pub(super) fn entry(table: &[u32], index: u32) -> Option<u32> {
    table.get(index as usize).copied().filter(|&value| value != NONE)
}

fn block_number(function: Function<'_>, label: Id) -> Option<u32> {
    function.block(label).map(Block::index)
}

fn branch_targets(block: Block<'_>) -> impl Iterator<Item = Id> {
    block.terminator().into_iter().flat_map(|terminator| terminator.branch_targets())
}

/// Searches from `root`, last neighbours first. `enter` gets a block and the one that it is reached
/// from ([`NONE`] for the root), and says whether the block is new.
pub(super) fn depth_first<'g>(
    root: u32,
    neighbours: impl Fn(u32) -> &'g [u32],
    mut enter: impl FnMut(u32, u32) -> bool,
    mut leave: impl FnMut(u32),
) {
    if !enter(root, NONE) {
        return;
    }
    let mut path = Vec::new();
    let (mut block, mut rest) = (root, neighbours(root));
    loop {
        if let Some(&next) = rest.split_off_last() {
            if enter(next, block) {
                path.push((block, rest));
                (block, rest) = (next, neighbours(next));
            }
        } else {
            leave(block);
            let Some(outer) = path.pop() else { return };
            (block, rest) = outer;
        }
    }
}
