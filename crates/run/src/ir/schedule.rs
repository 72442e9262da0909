//! The order of blocks, which is what makes work-items that took different ways meet again.
//!
//! The machine always runs the first block that any work-item waits at. Here each loop becomes a run of
//! blocks that ends in its only back edge, and all other edges go forward. So the work-items of a batch
//! do each turn of a loop together, and a register can be overwritten for all of them at once. Only a
//! value that outlives its loop needs a register of its own, for the work-items that left early.

use rustc_hash::FxHashMap;
use spirvkit_core::analysis::{Cfg, Dominators, Loops};

use super::{Block, Edge, Function, Inst, Kind, Value, Values, spinning};

/// The blocks `first..=last`.
#[derive(Clone, Copy)]
pub(super) struct Loop {
    pub first: u32,
    pub last: u32,
    parent: Option<u32>,
}

impl Loop {
    pub fn contains(self, block: u32) -> bool {
        (self.first..=self.last).contains(&block)
    }
}

#[derive(Default)]
pub(super) struct Schedule {
    loops: Vec<Loop>,
    innermost: Vec<Option<u32>>,
    /// Whether some cycle has several entries. Then blocks can run in any order, and every value that
    /// leaves its block is kept for each work-item.
    pub is_tangled: bool,
    /// Whether it is taken as tangled because a loop may wait for other work-items.
    pub may_spin: bool,
    /// For an edge that leaves a loop, by block and number: each keeping value and its source.
    pub kept: FxHashMap<(u32, usize), Vec<(Value, Value)>>,
}

impl Schedule {
    pub fn new(function: &mut Function, values: &mut Values) -> Self {
        let cfg = function.cfg();
        let loops = Loops::new(&cfg, &Dominators::new(&cfg));
        let may_spin = spinning::may_spin(function, &loops);
        let mut schedule =
            Self { is_tangled: may_spin || !loops.is_reducible(), may_spin, ..Self::default() };
        if may_spin {
            spinning::split_blocks(function);
        }
        if schedule.is_tangled {
            schedule.innermost = vec![None; function.blocks.len()];
            keep_everything(function, values);
        } else {
            let latches = add_latches(function, values, &cfg, &loops);
            let order = schedule.order(&cfg, &loops, &latches);
            function.reorder(&order);
            mark_blocks(function, values);
            schedule.hoist_invariants(function, values);
            schedule.keep_loop_results(function, values);
        }
        schedule
    }

    /// The loops that have `block`, innermost first.
    pub fn around(&self, block: u32) -> impl Iterator<Item = Loop> {
        let get = |index: Option<u32>| index.map(|index| self.loops[index as usize]);
        std::iter::successors(get(self.innermost[block as usize]), move |inner| get(inner.parent))
    }

    /// The largest loop that has `block` but not `other`.
    pub fn apart(&self, block: u32, other: u32) -> Option<Loop> {
        self.around(block).take_while(|around| !around.contains(other)).last()
    }

    fn order(&mut self, cfg: &Cfg, loops: &Loops, latches: &FxHashMap<u32, u32>) -> Vec<u32> {
        let mut members: FxHashMap<Option<u32>, Vec<u32>> = FxHashMap::default();
        for &block in cfg.reverse_post_order().iter().rev() {
            let around =
                if latches.contains_key(&block) { loops.parent(block) } else { loops.innermost(block) };
            members.entry(around).or_default().push(block);
        }
        let (mut order, mut open) = (Vec::new(), None);
        loop {
            let header = open.map(|index: u32| order[self.loops[index as usize].first as usize]);
            let place = order.len() as u32;
            match (members.get_mut(&header).and_then(Vec::pop), open.zip(header)) {
                (Some(block), _) => {
                    if latches.contains_key(&block) {
                        self.loops.push(Loop { first: place, last: place, parent: open });
                        open = Some(self.loops.len() as u32 - 1);
                    }
                    order.push(block);
                    self.innermost.push(open);
                }
                (None, Some((index, header))) => {
                    order.push(latches[&header]);
                    self.innermost.push(open);
                    self.loops[index as usize].last = place;
                    open = self.loops[index as usize].parent;
                }
                (None, None) => return order,
            }
        }
    }

    fn hoist_invariants(&self, function: &mut Function, values: &mut Values) {
        let dominators = Dominators::new(&function.cfg());
        for index in
            (0..function.blocks.len() as u32).filter(|&block| self.innermost[block as usize].is_some())
        {
            for inst in std::mem::take(&mut function.blocks[index as usize].insts) {
                let ready = inst.operands.iter().map(|&operand| home(operand, values)).max().unwrap_or(0);
                let before = |around: Loop| {
                    dominators
                        .immediate(around.first)
                        .filter(|&block| self.innermost[block as usize] == around.parent)
                };
                let invariant_in = self.around(index).take_while(|around| ready < around.first);
                let place = match inst.kind {
                    Kind::Compute(_) => invariant_in.filter_map(before).last().unwrap_or(index),
                    _ => index,
                };
                inst.results.iter().for_each(|&result| values.set_mark(result, place));
                function.blocks[place as usize].insts.push(inst);
            }
        }
    }

    fn keep_loop_results(&mut self, function: &mut Function, values: &mut Values) {
        let (mut keepers, mut outliving) = (FxHashMap::default(), FxHashMap::<u32, Vec<_>>::default());
        for (index, block) in (0..).zip(&mut function.blocks) {
            for value in block.uses() {
                if let Some(around) =
                    self.around(home(*value, values)).next().filter(|around| !around.contains(index))
                {
                    *value = *keepers.entry(*value).or_insert_with(|| {
                        let keeper = values.fresh(values.size(*value));
                        outliving.entry(around.first).or_default().push((keeper, *value));
                        keeper
                    });
                }
            }
        }
        for (index, block) in (0..).zip(&function.blocks) {
            for (at, edge) in block.edges.iter().enumerate() {
                let left = self.around(index).take_while(|around| !around.contains(edge.target));
                let pairs = left.filter_map(|around| outliving.get(&around.first)).flatten();
                let pairs: Vec<_> =
                    pairs.copied().filter(|&(_, value)| home(value, values) <= index).collect();
                if !pairs.is_empty() {
                    self.kept.insert((index, at), pairs);
                }
            }
        }
    }
}

fn mark_blocks(function: &Function, values: &mut Values) {
    for (index, block) in (0..).zip(&function.blocks) {
        block.definitions().for_each(|value| values.set_mark(value, index));
    }
}

/// The block that defines `value`, after [`mark_blocks`].
fn home(value: Value, values: &Values) -> u32 {
    if values.bits(value).is_some() { 0 } else { values.mark(value) }
}

/// Sends the back edges of each loop through a new block, and gives those by header.
fn add_latches(
    function: &mut Function,
    values: &mut Values,
    cfg: &Cfg,
    loops: &Loops,
) -> FxHashMap<u32, u32> {
    let mut latches = FxHashMap::default();
    for &header in loops.headers() {
        let Block { parameters, site, .. } = &function.blocks[header as usize];
        let (parameters, site) = (parameters.clone(), *site);
        let latch = function.add_block(Vec::new(), site);
        let mut back_edges = Vec::new();
        for &source in cfg.predecessors(header).iter().filter(|&&source| loops.contains(header, source)) {
            let edges = function.blocks[source as usize].edges.iter_mut().enumerate();
            for (at, edge) in edges.filter(|(_, edge)| edge.target == header) {
                edge.target = latch;
                back_edges.push((source as usize, at));
            }
        }
        let mut arguments = if let [(source, at)] = back_edges[..] {
            std::mem::take(&mut function.blocks[source].edges[at].arguments)
        } else {
            let joined: Vec<_> =
                parameters.iter().map(|&parameter| values.fresh(values.size(parameter))).collect();
            function.blocks[latch as usize].parameters.clone_from(&joined);
            joined
        };
        // The copies on an edge happen one by one, so none may read what another writes.
        let block = &mut function.blocks[latch as usize];
        let written: rustc_hash::FxHashSet<_> = parameters.iter().collect();
        for argument in arguments.iter_mut().filter(|argument| written.contains(&**argument)) {
            let copy = values.fresh(values.size(*argument));
            block.insts.push(Inst::new(Kind::Copy, &[std::mem::replace(argument, copy)], &[copy], site));
        }
        block.jump(Edge { target: header, arguments });
        latches.insert(header, latch);
    }
    latches
}

fn keep_everything(function: &mut Function, values: &mut Values) {
    mark_blocks(function, values);
    let mut keepers = FxHashMap::default();
    for (index, block) in (0..).zip(&mut function.blocks) {
        let inner_uses = block.insts.iter().map(|inst| inst.operands.len()).sum();
        for (at, value) in block.uses().enumerate() {
            if values.bits(*value).is_none() && (at >= inner_uses || values.mark(*value) != index) {
                *value = *keepers.entry(*value).or_insert_with(|| values.fresh(values.size(*value)));
            }
        }
    }
    for block in &mut function.blocks {
        let keep = |value| Some(Inst::new(Kind::Keep, &[value], &[*keepers.get(&value)?], block.site));
        let keeps: Vec<_> = block.definitions().filter_map(keep).collect();
        block.insts.extend(keeps);
    }
}
