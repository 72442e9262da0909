//! Unrolls short loops whose number of turns is known, so that what depends on their counters folds.

use rustc_hash::{FxHashMap, FxHashSet};
use spirvkit_core::analysis::{Cfg, Dominators, Loops};

use super::{Block, Exit, Function, Kind, Value, Values};

/// The most instructions in the copies of one loop.
const MAX_COPIED: usize = 1500;

/// How many instructions unrolling may copy or look at in a whole program.
pub(super) const BUDGET: usize = 60_000;

/// An edge, as its block and its number there.
type Link = (usize, usize);

/// A loop with one way in, one way back, and one way out that each turn comes by.
struct Simple {
    /// The header first.
    blocks: Vec<usize>,
    entry: Link,
    back: Link,
    exit: Link,
}

/// Unrolls innermost loops of a function whose blocks are in reverse post-order. Says whether it found any.
pub(super) fn run(function: &mut Function, values: &mut Values, budget: &mut usize) -> bool {
    let goes_back = |(index, block): (u32, &Block)| block.edges.iter().any(|edge| edge.target <= index);
    if *budget == 0 || !(0..).zip(&function.blocks).any(goes_back) {
        return false;
    }
    let cfg = function.cfg();
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let outer: FxHashSet<_> = loops.headers().iter().filter_map(|&header| loops.parent(header)).collect();
    let mut members = FxHashMap::<u32, Vec<usize>>::default();
    for block in (0..function.blocks.len()).filter(|_| loops.is_reducible()) {
        let header = loops.innermost(block as u32).filter(|header| !outer.contains(header));
        header.into_iter().for_each(|header| members.entry(header).or_default().push(block));
    }
    let find = |header| Simple::new(function, members.remove(header)?, &cfg, &dominators);
    let found: Vec<_> = loops.headers().iter().filter_map(find).collect();
    // A loop's way out may be the way into another, and unrolling gives that edge another number.
    let mut moved = FxHashSet::default();
    for simple in found {
        if !moved.contains(&simple.entry.0)
            && let Some(repeats) = simple.repeats(function, values, budget)
        {
            simple.unroll(function, values, repeats);
            moved.insert(simple.exit.0);
        }
    }
    !moved.is_empty()
}

impl Simple {
    fn new(function: &Function, blocks: Vec<usize>, cfg: &Cfg, dominators: &Dominators) -> Option<Self> {
        let links = |block: usize| (0..function.blocks[block].edges.len()).map(move |at| (block, at));
        let target = |&(block, at): &Link| function.blocks[block].edges[at].target as usize;
        let is_inside = |block: usize| blocks.binary_search(&block).is_ok();
        let &[first, second] = cfg.predecessors(blocks[0] as u32) else { return None };
        let sources = [first.min(second), first.max(second)].map(|source| source as usize);
        let [entry, back] =
            sources.map(|source| only(links(source).filter(|link| target(link) == blocks[0])));
        let exit =
            only(blocks.iter().flat_map(|&block| links(block)).filter(|link| !is_inside(target(link))))?;
        let is_simple = matches!(function.blocks[exit.0].exit, Exit::Branch)
            && dominators.dominates(exit.0 as u32, back?.0 as u32)
            && is_inside(back?.0)
            && !is_inside(entry?.0);
        // A variable has one declaration.
        let mut insts = blocks.iter().flat_map(|&block| &function.blocks[block].insts);
        (is_simple && !insts.any(|inst| matches!(inst.kind, Kind::Declare(_)))).then_some(())?;
        Some(Self { entry: entry?, back: back?, exit, blocks })
    }

    /// How often the way back is taken, if constants decide that and the copies fit.
    fn repeats(&self, function: &Function, values: &Values, budget: &mut usize) -> Option<usize> {
        let blocks = || self.blocks.iter().map(|&block| &function.blocks[block]);
        let weight = |block: &Block| {
            let passed: usize = block.edges.iter().map(|edge| edge.arguments.len()).sum();
            block.insts.len() + passed / 4 + 1
        };
        let (size, mut known) = (blocks().map(weight).sum::<usize>(), FxHashMap::<Value, u64>::default());
        let get =
            |known: &FxHashMap<Value, u64>, value: &Value| values.bits(*value).or(known.get(value).copied());
        for repeats in 0..=MAX_COPIED / size {
            *budget = budget.checked_sub(size)?;
            let (block, at) = if repeats == 0 { self.entry } else { self.back };
            let pairs = function.blocks[self.blocks[0]]
                .parameters
                .iter()
                .zip(&function.blocks[block].edges[at].arguments);
            known = pairs.filter_map(|(&to, from)| Some((to, get(&known, from)?))).collect();
            for inst in blocks().flat_map(|block| &block.insts) {
                let Kind::Compute(operation) = inst.kind else { continue };
                let operands: Option<smallvec::SmallVec<[u64; 4]>> =
                    inst.operands.iter().map(|operand| get(&known, operand)).collect();
                known.extend(
                    operands.and_then(|operands| Some((inst.results[0], operation.compute(&operands)?))),
                );
            }
            if usize::from(get(&known, &function.blocks[self.exit.0].operands[0])? == 0) == self.exit.1 {
                return Some(repeats);
            }
        }
        None
    }

    /// Puts copies before the loop's own blocks, which become its last turn, since later code uses their values.
    fn unroll(&self, function: &mut Function, values: &mut Values, repeats: usize) {
        let (header, mut way_in) = (self.blocks[0] as u32, self.entry);
        for _ in 0..repeats {
            let first = function.blocks.len();
            let moved = |block: usize| self.blocks.binary_search(&block).map_or(block, |place| first + place);
            let mut copies: Vec<_> =
                self.blocks.iter().map(|&block| function.blocks[block].clone()).collect();
            let mut renamed = FxHashMap::default();
            for block in &mut copies {
                let results = block.insts.iter_mut().flat_map(|inst| &mut inst.results);
                for value in block.parameters.iter_mut().chain(results) {
                    *value = *renamed.entry(*value).or_insert_with(|| values.fresh(values.size(*value)));
                }
            }
            for block in &mut copies {
                block.uses().for_each(|value| *value = renamed.get(value).copied().unwrap_or(*value));
                let forward = block.edges.iter_mut().filter(|edge| edge.target != header);
                forward.for_each(|edge| edge.target = moved(edge.target as usize) as u32);
            }
            function.blocks.append(&mut copies);
            take_edge(function, (moved(self.exit.0), 1 - self.exit.1));
            function.blocks[way_in.0].edges[way_in.1].target = first as u32;
            way_in = (moved(self.back.0), if self.back.0 == self.exit.0 { 0 } else { self.back.1 });
        }
        take_edge(function, self.exit);
    }
}

fn take_edge(function: &mut Function, (block, at): Link) {
    let edge = function.blocks[block].edges.swap_remove(at);
    function.blocks[block].jump(edge);
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
