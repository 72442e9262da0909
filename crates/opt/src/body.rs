//! A function's blocks and graph, as they were when it was last scanned.

use spirvkit_core::analysis::{Cfg, ConstructKind, Constructs, Dominators, Merge};
use spirvkit_core::spec::Op;
use spirvkit_core::{At, Editor, Id, Instruction, Place};

use crate::effects::Effect;
use crate::work::Work;

pub struct Body {
    /// The `OpFunction`.
    pub function: Place,
    pub blocks: Vec<Block>,
    pub cfg: Cfg,
    /// How many instructions the blocks had.
    pub length: usize,
}

#[derive(Clone, Copy)]
pub struct Block {
    pub label: Id,
    /// The `OpLabel`.
    pub start: Place,
    pub merge: Option<Place>,
    /// The terminator.
    pub end: Place,
}

impl Block {
    /// Where an instruction goes to be the last before the merge instruction and the terminator.
    pub fn tail(self) -> At {
        At::Before(self.merge.unwrap_or(self.end))
    }

    /// Walks all that follows the label.
    pub fn cursor(self, editor: &Editor) -> Cursor {
        Cursor { next: editor.next(self.start), last: self.end }
    }

    /// All that follows the label.
    pub fn instructions(self, editor: &Editor) -> impl Iterator<Item = Instruction<'_>> {
        let mut cursor = self.cursor(editor);
        std::iter::from_fn(move || Some(editor.get(cursor.advance(editor)?)))
    }
}

/// A walk that lets the instruction just given be removed, and others be put beside it.
pub struct Cursor {
    next: Option<Place>,
    last: Place,
}

impl Cursor {
    #[inline]
    pub fn advance(&mut self, editor: &Editor) -> Option<Place> {
        let place = self.next?;
        self.next = if place == self.last { None } else { editor.next(place) };
        Some(place)
    }
}

impl Body {
    pub fn scan(work: &mut Work<'_>, function: Place) -> Self {
        let (mut blocks, mut length) = (Vec::<Block>::new(), 0);
        let (mut start, mut merge, mut next) = (function, None, work.next(function));
        while let Some(place) = next {
            match work.op(place) {
                Op::Label => {
                    start = place;
                    blocks.last().into_iter().for_each(|last| adopt_lines(work, last.end, place));
                }
                Op::SelectionMerge | Op::LoopMerge => merge = Some(place),
                Op::FunctionEnd => {
                    blocks.last().into_iter().for_each(|last| adopt_lines(work, last.end, place));
                    break;
                }
                op if op.is_terminator() => {
                    blocks.push(Block {
                        label: work.get(start).id(1),
                        start,
                        merge: merge.take(),
                        end: place,
                    });
                }
                _ => {}
            }
            (next, length) = (work.next(place), length + 1);
        }
        let dense_ids = work.dense_ids();
        work.block_numbers.grow(dense_ids);
        (0..).zip(&blocks).for_each(|(number, block)| work.block_numbers[block.label] = number);
        let work = &*work;
        let cfg = Cfg::from_successors(blocks.len(), |block| {
            work.get(blocks[block as usize].end).branch_targets().map(|label| work.block_numbers[label])
        });
        Self { function, blocks, cfg, length }
    }

    pub fn rescan(&mut self, work: &mut Work<'_>) {
        *self = Self::scan(work, self.function);
    }

    #[inline]
    pub fn block(&self, number: u32) -> Block {
        self.blocks[number as usize]
    }

    /// Each block with its number.
    pub fn numbered(&self) -> impl Iterator<Item = (u32, Block)> + Clone {
        (0..).zip(self.blocks.iter().copied())
    }

    /// What a block declares as a header.
    pub fn merge(&self, work: &Work<'_>, number: u32) -> Option<Merge> {
        let block = self.block(number);
        let declaration = work.get(block.merge.filter(|&place| work.contains(place))?);
        let target = |at| work.block_numbers[declaration.id(at)];
        Some(match (declaration.op(), work.op(block.end)) {
            (Op::LoopMerge, _) => Merge::Loop { merge: target(1), continue_target: target(2) },
            (_, Op::Switch) => Merge::Switch(target(1)),
            _ => Merge::Selection(target(1)),
        })
    }

    pub fn is_loop_header(&self, work: &Work<'_>, number: u32) -> bool {
        self.block(number).merge.is_some_and(|merge| work.op(merge) == Op::LoopMerge)
    }

    /// The graph with edges from each header to the blocks that it names.
    pub fn structural(&self, work: &Work<'_>) -> Cfg {
        Cfg::with_merges(self.blocks.len(), |block| {
            (self.merge(work, block), self.cfg.successors(block).iter().copied())
        })
    }

    /// The reachable blocks in the dominator tree's pre-order. A block comes after its
    /// predecessors, except those that close a cycle.
    pub fn dominance_order(&self, dominators: &Dominators) -> Vec<u32> {
        if self.blocks.len() <= 2 {
            return self.cfg.reverse_post_order().to_vec();
        }
        let (mut order, mut pending) = (Vec::with_capacity(self.blocks.len()), vec![0]);
        while let Some(block) = pending.pop() {
            order.push(block);
            pending.extend(dominators.children(block).iter().rev());
        }
        order
    }
}

/// Moves the lines between a terminator and the next label into that block, so that blocks can move.
#[inline]
fn adopt_lines(work: &mut Work<'_>, terminator: Place, next: Place) {
    while let Some(line) = work.previous(next).filter(|&line| line != terminator) {
        if work.op(next) == Op::Label { work.move_to(line, At::After(next)) } else { work.remove(line) }
    }
}

/// How a function's structured constructs nest.
pub struct Nest {
    pub constructs: Constructs,
    surroundings: Vec<Surroundings>,
}

/// What a construct is, or is inside.
#[derive(Clone, Copy, Default)]
pub struct Surroundings {
    pub innermost_loop: Option<u32>,
    /// The innermost loop or switch.
    pub breakable: Option<u32>,
    pub in_continue: bool,
    pub depth: u32,
}

impl Nest {
    pub fn new(work: &Work<'_>, body: &Body) -> Self {
        let graph = body.structural(work);
        let constructs =
            Constructs::from_graph(&graph, &Dominators::new(&graph), |block| body.merge(work, block));
        let mut surroundings = Vec::<Surroundings>::with_capacity(constructs.all().len());
        for (number, construct) in (0..).zip(constructs.all()) {
            let mut here =
                constructs.parent(number).map(|outer| surroundings[outer as usize]).unwrap_or_default();
            match construct.kind {
                ConstructKind::Loop => (here.innermost_loop, here.breakable) = (Some(number), Some(number)),
                ConstructKind::Switch => here.breakable = Some(number),
                _ => {}
            }
            here.in_continue |= construct.continue_target == Some(construct.entry);
            here.depth += 1;
            surroundings.push(here);
        }
        Self { constructs, surroundings }
    }

    /// What surrounds a block.
    pub fn at(&self, block: u32) -> Surroundings {
        self.of(self.constructs.innermost(block))
    }

    /// What surrounds a construct.
    pub fn around(&self, construct: u32) -> Surroundings {
        self.of(self.constructs.parent(construct))
    }

    fn of(&self, construct: Option<u32>) -> Surroundings {
        construct.map(|number| self.surroundings[number as usize]).unwrap_or_default()
    }
}

impl Work<'_> {
    /// The `OpPhi`s that follow a label, or another `OpPhi`.
    pub fn phis(&self, start: Place) -> impl Iterator<Item = Instruction<'_>> {
        let rest = self.starting_at(start).skip(1);
        rest.take_while(|&found| found.op() == Op::Phi || self.effect(found) == Effect::Marker)
            .filter(|found| found.op() == Op::Phi)
    }

    pub fn phi_places(&self, start: Place) -> Vec<Place> {
        self.phis(start).map(Instruction::place).collect()
    }

    pub fn has_phis(&self, start: Place) -> bool {
        self.phis(start).next().is_some()
    }

    /// The first position past the `OpPhi`s that follow `start`.
    pub fn after_phis(&self, start: Place) -> At {
        At::After(self.phis(start).last().map_or(start, Instruction::place))
    }

    /// The variables that follow the label of an entry block.
    pub fn variables(&self, start: Place) -> impl Iterator<Item = Instruction<'_>> {
        let is_variable =
            |found: &Instruction<'_>| matches!(found.op(), Op::Variable | Op::UntypedVariableKHR);
        let rest = self.starting_at(start).skip(1);
        rest.take_while(move |found| is_variable(found) || self.effect(*found) == Effect::Marker)
            .filter(is_variable)
    }

    /// The first position past the variables that follow the label of an entry block.
    pub fn after_variables(&self, start: Place) -> At {
        At::After(self.variables(start).last().map_or(start, Instruction::place))
    }

    /// Removes the instructions from `first` to `last`.
    pub fn remove_range(&mut self, first: Place, last: Place) {
        let mut cursor = Cursor { next: Some(first), last };
        while let Some(place) = cursor.advance(self) {
            self.remove(place);
        }
    }

    /// Makes a terminator an `OpBranch`.
    pub fn branch_to(&mut self, terminator: Place, target: Id) {
        self.replace(terminator, Op::Branch, &[target.0]);
    }
}

/// The value and the parent block of each of an `OpPhi`'s pairs.
pub fn incoming(phi: Instruction<'_>) -> impl Iterator<Item = (Id, Id)> + Clone {
    phi.ids_from(3).as_chunks().0.iter().map(|&[value, parent]| (value, parent))
}
