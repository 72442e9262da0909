//! Trees that tell in constant time whether one node is below another.

use super::cfg::NONE;

#[derive(Clone, Debug, Default)]
pub(super) struct Forest {
    nodes: Vec<Node>,
}

/// A node's subtree has the pre-order numbers `first..first + size`. An absent node has no size.
#[derive(Clone, Copy, Debug)]
struct Node {
    parent: u32,
    depth: u32,
    first: u32,
    size: u32,
}

impl Forest {
    /// `links` has each node that is present with its parent or [`NONE`], parents before children.
    pub fn new(count: usize, links: impl DoubleEndedIterator<Item = (u32, u32)> + Clone) -> Self {
        let mut nodes = vec![Node { parent: NONE, depth: 0, first: NONE, size: 0 }; count];
        // Going up, `first` is a node's offset in its parent's range. Going down makes it absolute.
        let mut taken_by_roots = 0;
        for (node, parent) in links.clone().rev() {
            let size = nodes[node as usize].size + 1;
            let taken = nodes.get_mut(parent as usize).map_or(&mut taken_by_roots, |parent| &mut parent.size);
            let first = std::mem::replace(taken, *taken + size);
            nodes[node as usize] = Node { parent, depth: 0, first, size };
        }
        for (node, parent) in links {
            if let Some(&parent) = nodes.get(parent as usize) {
                nodes[node as usize].first += parent.first + 1;
                nodes[node as usize].depth = parent.depth + 1;
            }
        }
        Self { nodes }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    #[inline]
    pub fn parent(&self, node: u32) -> Option<u32> {
        Some(self.nodes.get(node as usize)?.parent).filter(|&parent| parent != NONE)
    }

    /// How many ancestors the node has.
    #[inline]
    pub fn depth(&self, node: u32) -> u32 {
        self.nodes.get(node as usize).map_or(0, |node| node.depth)
    }

    /// Whether both are present, and `inner` is `outer` or below it.
    #[inline]
    pub fn contains(&self, outer: u32, inner: u32) -> bool {
        match (self.nodes.get(outer as usize), self.nodes.get(inner as usize)) {
            (Some(outer), Some(inner)) => inner.first.wrapping_sub(outer.first) < outer.size,
            _ => false,
        }
    }
}
