//! The constructs of structured control flow (section 2.11.1).

use super::cfg::{NONE, entry};
use super::forest::Forest;
use super::{Cfg, Dominators};
use crate::spec::Op;
use crate::{Block, Function};

/// What the merge instruction and the branch of a header block declare, as block numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    /// An `OpSelectionMerge` before an `OpBranchConditional`, with its merge block.
    Selection(u32),
    /// An `OpSelectionMerge` before an `OpSwitch`, with its merge block.
    Switch(u32),
    /// An `OpLoopMerge`.
    Loop {
        /// The block after the loop.
        merge: u32,
        /// The first block of the continue construct.
        continue_target: u32,
    },
}

impl Merge {
    /// The continue target, if there is one, and the merge block.
    #[inline]
    pub fn targets(self) -> [Option<u32>; 2] {
        match self {
            Self::Selection(merge) | Self::Switch(merge) => [None, Some(merge)],
            Self::Loop { merge, continue_target } => [Some(continue_target), Some(merge)],
        }
    }

    /// What `block` declares, if it is a header that names blocks of its function.
    pub fn of(block: Block<'_>) -> Option<Self> {
        let instruction = block.merge()?;
        let target = |at| block.function().block(instruction.id(at)).map(Block::index);
        Some(match (instruction.op(), block.terminator()?.op()) {
            (Op::LoopMerge, _) => Self::Loop { merge: target(1)?, continue_target: target(2)? },
            (_, Op::Switch) => Self::Switch(target(1)?),
            _ => Self::Selection(target(1)?),
        })
    }
}

/// The sort of a [`Construct`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ConstructKind {
    /// An `if`.
    Selection,
    /// A whole `switch`.
    Switch,
    /// One target of a switch, and the blocks that it dominates.
    Case,
    /// A loop.
    Loop,
    /// The part of a loop from its continue target to its back edge.
    Continue,
}

/// One construct. Its fields are block numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Construct {
    /// Its sort.
    pub kind: ConstructKind,
    /// Its first block.
    pub entry: u32,
    /// The block with the merge instruction: for a case the switch's, for a continue construct the loop's.
    pub header: u32,
    /// The merge block that the header names.
    pub merge: u32,
    /// The continue target that the header names, if that is a loop's.
    pub continue_target: Option<u32>,
}

/// The structured constructs of a function and how they nest. A construct is named by its place in
/// [`Self::all`].
///
/// A case is inside its switch, and a continue construct is inside its loop. A loop that is its own
/// continue target has no continue construct beside it. Blocks that the structural graph does not
/// reach are in no construct.
#[derive(Clone, Debug)]
pub struct Constructs {
    all: Vec<Construct>,
    innermost: Vec<u32>,
    nesting: Forest,
}

impl Constructs {
    /// The constructs of a function.
    pub fn new(function: Function<'_>) -> Self {
        let cfg = Cfg::structural(function);
        Self::from_graph(&cfg, &Dominators::new(&cfg), |block| Merge::of(function.block_at(block)))
    }

    /// The constructs of a graph like [`Cfg::structural`], given its dominators and its headers.
    pub fn from_graph(cfg: &Cfg, dominators: &Dominators, merge_of: impl Fn(u32) -> Option<Merge>) -> Self {
        let (mut all, mut parents) = (Vec::<Construct>::new(), Vec::new());
        let mut innermost = vec![NONE; cfg.block_count()];
        for &block in cfg.reverse_post_order() {
            let dominator = dominators.immediate(block).unwrap_or(NONE);
            let mut inside = entry(&innermost, dominator).unwrap_or(NONE);
            let mut part = None;
            // The edges from a header make it the immediate dominator of the blocks that it names.
            if let Some(&outer) = all.get(inside as usize).filter(|outer| outer.header == dominator) {
                if block == outer.merge {
                    inside = parents[inside as usize];
                } else if Some(block) == outer.continue_target {
                    part = Some(Construct { kind: ConstructKind::Continue, entry: block, ..outer });
                } else if outer.kind == ConstructKind::Switch && cfg.predecessors(block).contains(&dominator)
                {
                    part = Some(Construct { kind: ConstructKind::Case, entry: block, ..outer });
                }
            }
            for construct in part.into_iter().chain(merge_of(block).map(|merge| headed_by(block, merge))) {
                parents.push(std::mem::replace(&mut inside, all.len() as u32));
                all.push(construct);
            }
            innermost[block as usize] = inside;
        }
        let nesting = Forest::new(all.len(), (0..all.len() as u32).zip(parents.iter().copied()));
        Self { all, innermost, nesting }
    }

    /// Every construct, each before those inside it.
    pub fn all(&self) -> &[Construct] {
        &self.all
    }

    /// The smallest construct that has `block`. A header is in the construct that it heads; a merge
    /// block is not.
    #[inline]
    pub fn innermost(&self, block: u32) -> Option<u32> {
        entry(&self.innermost, block)
    }

    /// The smallest construct around `construct`.
    #[inline]
    pub fn parent(&self, construct: u32) -> Option<u32> {
        self.nesting.parent(construct)
    }

    /// How many constructs are around `construct`.
    #[inline]
    pub fn depth(&self, construct: u32) -> u32 {
        self.nesting.depth(construct)
    }

    /// Whether `block` is in `construct`, or in one inside it.
    #[inline]
    pub fn contains(&self, construct: u32, block: u32) -> bool {
        self.innermost(block).is_some_and(|inner| self.nesting.contains(construct, inner))
    }
}

fn headed_by(header: u32, declared: Merge) -> Construct {
    let (kind, merge, continue_target) = match declared {
        Merge::Selection(merge) => (ConstructKind::Selection, merge, None),
        Merge::Switch(merge) => (ConstructKind::Switch, merge, None),
        Merge::Loop { merge, continue_target } => (ConstructKind::Loop, merge, Some(continue_target)),
    };
    Construct { kind, entry: header, header, merge, continue_target }
}
