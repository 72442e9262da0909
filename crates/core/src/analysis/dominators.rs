//! Dominators and post-dominators, by Lengauer and Tarjan's algorithm with path compression.

use std::sync::OnceLock;

use super::cfg::{NONE, depth_first};
use super::forest::Forest;
use super::{Cfg, Lists};

/// The dominator tree of a [`Cfg`], or its post-dominator tree.
#[derive(Clone, Debug)]
pub struct Dominators {
    tree: Forest,
    /// The tree's blocks, each after its dominators.
    order: Vec<u32>,
    children: OnceLock<Lists<u32>>,
    reversed: bool,
}

impl Dominators {
    /// The dominators. Unreachable blocks dominate nothing, and nothing dominates them.
    pub fn new(cfg: &Cfg) -> Self {
        let mut search = Search::new(cfg.block_count());
        if cfg.block_count() > 0 {
            search.visit(0, |block| cfg.successors(block));
        }
        let mut dominators = search.finish(|block| cfg.predecessors(block));
        dominators.order.copy_from_slice(cfg.reverse_post_order());
        dominators
    }

    /// The post-dominators, for which every method reads "post-dominates" for "dominates".
    ///
    /// The exits are the blocks without successors and, of each loop that reaches none of those, the
    /// last block. So every block is in the tree, which has a root for each way out.
    pub fn post(cfg: &Cfg) -> Self {
        let blocks = 0..cfg.block_count() as u32;
        let exits = blocks.clone().filter(|&block| cfg.successors(block).is_empty());
        let mut search = Search::new(cfg.block_count());
        for root in exits.chain(cfg.reverse_post_order().iter().rev().copied()).chain(blocks.rev()) {
            search.visit(root, |block| cfg.predecessors(block));
        }
        Self { reversed: true, ..search.finish(|block| cfg.successors(block)) }
    }

    /// Whether every path to `block` goes through `dominator`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, dominator: u32, block: u32) -> bool {
        self.tree.contains(dominator, block)
    }

    /// Whether `dominator` dominates `block` and is another block.
    #[inline]
    pub fn strictly_dominates(&self, dominator: u32, block: u32) -> bool {
        dominator != block && self.dominates(dominator, block)
    }

    /// The nearest block that strictly dominates `block`: its parent in the tree.
    #[inline]
    pub fn immediate(&self, block: u32) -> Option<u32> {
        self.tree.parent(block)
    }

    /// How many blocks strictly dominate `block`.
    #[inline]
    pub fn depth(&self, block: u32) -> u32 {
        self.tree.depth(block)
    }

    /// The blocks whose immediate dominator is `block`; of dominators, in reverse post-order.
    pub fn children(&self, block: u32) -> &[u32] {
        let links = self.order.iter().filter_map(|&child| Some((self.immediate(child)?, child)));
        &self.children.get_or_init(|| Lists::from_pairs(self.tree.len(), links))[block]
    }

    /// For each block its frontier: the blocks that it does not strictly dominate, although it
    /// dominates one of their predecessors. For post-dominators: the branches that decide whether it runs.
    ///
    /// `cfg` is the graph that the tree was made from. The cost is that of the result, which for
    /// deeply nested loops is up to the blocks times the depth.
    pub fn frontiers(&self, cfg: &Cfg) -> Lists<u32> {
        let mut last_joins = vec![NONE; self.tree.len()];
        let mut pairs = Vec::new();
        for &join in &self.order {
            let sources = if self.reversed { cfg.successors(join) } else { cfg.predecessors(join) };
            for &source in sources.iter().filter(|&&source| self.dominates(source, source)) {
                let path = std::iter::successors(Some(source), |&block| self.immediate(block))
                    .take_while(|&block| Some(block) != self.immediate(join))
                    .take_while(|&block| std::mem::replace(&mut last_joins[block as usize], join) != join);
                pairs.extend(path.map(|block| (block, join)));
            }
        }
        Lists::from_pairs(self.tree.len(), pairs.iter().copied())
    }
}

/// A depth-first spanning tree. Vertices are numbered in pre-order; 0 stands above all roots.
struct Search {
    numbers: Vec<u32>,
    vertices: Vec<Vertex>,
}

#[derive(Clone, Copy)]
struct Vertex {
    block: u32,
    parent: u32,
    semidominator: u32,
    dominator: u32,
    /// A shortcut up the tree, and the vertex of least semidominator on the way there.
    ancestor: u32,
    least: u32,
    /// The list of vertices whose semidominator this is, and the link within such a list.
    first_waiting: u32,
    next_waiting: u32,
}

impl Vertex {
    fn new(block: u32, number: u32, parent: u32) -> Self {
        Self {
            block,
            parent,
            semidominator: number,
            dominator: 0,
            ancestor: parent,
            least: number,
            first_waiting: NONE,
            next_waiting: NONE,
        }
    }
}

impl Search {
    fn new(block_count: usize) -> Self {
        let mut vertices = Vec::with_capacity(block_count + 1);
        vertices.push(Vertex::new(NONE, 0, 0));
        Self { numbers: vec![NONE; block_count], vertices }
    }

    fn visit<'g>(&mut self, root: u32, targets: impl Fn(u32) -> &'g [u32]) {
        let enter = |block: u32, from: u32| {
            let is_new = self.numbers[block as usize] == NONE;
            if is_new {
                let number = self.vertices.len() as u32;
                let parent = self.numbers.get(from as usize).copied().unwrap_or(0);
                self.numbers[block as usize] = number;
                self.vertices.push(Vertex::new(block, number, parent));
            }
            is_new
        };
        depth_first(root, targets, enter, |_| {});
    }

    fn finish<'g>(mut self, sources: impl Fn(u32) -> &'g [u32]) -> Dominators {
        let mut path = Vec::new();
        for number in (1..self.vertices.len() as u32).rev() {
            let Vertex { block, parent, .. } = *self.vertex(number);
            let mut semidominator = parent;
            for &source in sources(block) {
                let source = self.numbers[source as usize];
                if source != NONE {
                    let least = self.least_above(source, number + 1, &mut path);
                    semidominator = semidominator.min(self.vertex(least).semidominator);
                }
            }
            let next_waiting = std::mem::replace(&mut self.vertex(semidominator).first_waiting, number);
            *self.vertex(number) = Vertex { semidominator, next_waiting, ..*self.vertex(number) };
            self.settle_waiting(parent, number, &mut path);
        }
        for number in 1..self.vertices.len() as u32 {
            let Vertex { dominator, semidominator, .. } = *self.vertex(number);
            if dominator != semidominator {
                self.vertex(number).dominator = self.vertex(dominator).dominator;
            }
        }
        let vertices = &self.vertices;
        let links =
            vertices[1..].iter().map(|vertex| (vertex.block, vertices[vertex.dominator as usize].block));
        Dominators {
            order: links.clone().map(|(block, _)| block).collect(),
            tree: Forest::new(self.numbers.len(), links),
            children: OnceLock::new(),
            reversed: false,
        }
    }

    /// Gives each vertex whose semidominator is `parent` its dominator, or a vertex with the same one.
    fn settle_waiting(&mut self, parent: u32, first_done: u32, path: &mut Vec<u32>) {
        let mut waiting = std::mem::replace(&mut self.vertex(parent).first_waiting, NONE);
        while waiting != NONE {
            let least = self.least_above(waiting, first_done, path);
            let is_bypassed = self.vertex(least).semidominator < parent;
            self.vertex(waiting).dominator = if is_bypassed { least } else { parent };
            waiting = self.vertex(waiting).next_waiting;
        }
    }

    /// Of `start` and its ancestors numbered `first_done` or higher, the one of least semidominator.
    fn least_above(&mut self, start: u32, first_done: u32, path: &mut Vec<u32>) -> u32 {
        let mut top = start;
        while self.vertex(top).ancestor >= first_done {
            path.push(top);
            top = self.vertex(top).ancestor;
        }
        while let Some(below) = path.pop() {
            let (Vertex { ancestor, least, .. }, own) = (*self.vertex(top), self.vertex(below).least);
            if self.vertex(least).semidominator < self.vertex(own).semidominator {
                self.vertex(below).least = least;
            }
            self.vertex(below).ancestor = ancestor;
            top = below;
        }
        self.vertex(start).least
    }

    #[inline]
    fn vertex(&mut self, number: u32) -> &mut Vertex {
        &mut self.vertices[number as usize]
    }
}
