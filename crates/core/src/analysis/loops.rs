//! Natural loops, which need no merge instructions.

use super::cfg::{NONE, entry};
use super::forest::Forest;
use super::{Cfg, Dominators};

/// The natural loops of a [`Cfg`] and how they nest. A loop is named by its header block.
///
/// A header is the target of a back edge: an edge from a block that it dominates. Its loop is the
/// blocks that reach such an edge without passing the header. A cycle with several ways in is no
/// loop: see [`Self::is_reducible`].
#[derive(Clone, Debug)]
pub struct Loops {
    innermost: Vec<u32>,
    headers: Vec<u32>,
    nesting: Forest,
    reducible: bool,
}

impl Loops {
    /// Finds the loops, given the graph's dominators.
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let count = cfg.block_count();
        let (mut innermost, mut parents) = (vec![NONE; count], vec![NONE; count]);
        // Each finished loop is contracted into its header, so that no block is walked twice.
        let mut owners: Vec<u32> = (0..count as u32).collect();
        let (mut headers, mut pending, mut reducible) = (Vec::new(), Vec::new(), true);
        for &header in cfg.reverse_post_order().iter().rev() {
            for &source in cfg.predecessors(header) {
                if dominators.dominates(header, source) {
                    pending.push(source);
                } else if cfg.rank(source) > cfg.rank(header) {
                    reducible = false;
                }
            }
            if !pending.is_empty() {
                headers.push(header);
                innermost[header as usize] = header;
            }
            while let Some(block) = pending.pop() {
                let block = outermost_owner(&mut owners, block);
                if block != header {
                    owners[block as usize] = header;
                    let table =
                        if innermost[block as usize] == block { &mut parents } else { &mut innermost };
                    table[block as usize] = header;
                    pending
                        .extend(cfg.predecessors(block).iter().filter(|&&source| cfg.is_reachable(source)));
                }
            }
        }
        headers.reverse();
        let nesting = Forest::new(count, headers.iter().map(|&header| (header, parents[header as usize])));
        Self { innermost, headers, nesting, reducible }
    }

    /// The headers in reverse post-order, so outer loops come before those inside them.
    pub fn headers(&self) -> &[u32] {
        &self.headers
    }

    /// The header of the smallest loop that has `block`. A header is in its own loop.
    #[inline]
    pub fn innermost(&self, block: u32) -> Option<u32> {
        entry(&self.innermost, block)
    }

    /// The header of the smallest loop around the loop of `header`.
    #[inline]
    pub fn parent(&self, header: u32) -> Option<u32> {
        self.nesting.parent(header)
    }

    /// How many loops have `block`.
    #[inline]
    pub fn depth(&self, block: u32) -> u32 {
        self.innermost(block).map_or(0, |header| self.nesting.depth(header) + 1)
    }

    /// Whether `block` is in the loop of `header`, or in one inside it.
    #[inline]
    pub fn contains(&self, header: u32, block: u32) -> bool {
        self.innermost(block).is_some_and(|inner| self.nesting.contains(header, inner))
    }

    /// Whether every reachable cycle is a loop.
    pub fn is_reducible(&self) -> bool {
        self.reducible
    }
}

fn outermost_owner(owners: &mut [u32], mut block: u32) -> u32 {
    while owners[block as usize] != block {
        owners[block as usize] = owners[owners[block as usize] as usize];
        block = owners[block as usize];
    }
    block
}
