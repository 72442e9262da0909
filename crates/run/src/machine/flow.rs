//! Control flow. Lanes that part wait at blocks, and the first such block runs next.

use super::Machine;
use super::mask::Mask;
use super::register::Shape;
use crate::code::{Block, Edge, Exit, Function, MoveKind, Reg, case_edge};
use crate::finding::{Detail, Rule};

/// How many steps may pass before the machine looks whether it is to stop.
const STEPS_BETWEEN_POLLS: usize = 20_000;

#[derive(Default)]
pub(super) struct State {
    /// Blocks and the lanes that wait at them: for each running function, the last block first.
    waiting: Vec<(u32, Mask)>,
    /// Empty masks, for reuse.
    unused: Vec<Mask>,
    selected: Vec<u8>,
    steps: usize,
    turns: usize,
}

#[derive(Clone, Copy)]
struct Frame {
    /// How much of `waiting` belongs to the callers.
    floor: usize,
    is_entry: bool,
    is_tangled: bool,
}

impl<'a> Machine<'a> {
    /// Runs a function until all active lanes have left it. Then the mask is any.
    pub(super) fn run_function(&mut self, function: &'a Function, is_entry: bool) {
        let frame = Frame { floor: self.flow.waiting.len(), is_entry, is_tangled: function.is_tangled };
        let mut next = Some(0);
        self.flow.turns *= usize::from(!is_entry);
        while let Some(index) = next.filter(|_| !self.is_halted) {
            let block = &function.blocks[index as usize];
            self.run_steps(&block.steps);
            self.flow.steps += block.steps.len() + 1;
            if self.flow.steps > STEPS_BETWEEN_POLLS {
                self.poll(block);
            }
            next = match self.last_edge(block, frame) {
                Some(edge) if frame.is_tangled && edge.target <= index => {
                    self.wait(edge, frame);
                    self.give_turn(function, frame);
                    self.wake(frame)
                }
                Some(edge) if self.is_first(edge, frame) => {
                    self.make_moves(edge, frame.is_tangled);
                    Some(edge.target)
                }
                edge => {
                    edge.into_iter().for_each(|edge| self.wait(edge, frame));
                    self.wake(frame)
                }
            };
        }
        self.flow.waiting.truncate(frame.floor);
    }

    #[cold]
    fn poll(&mut self, block: &Block) {
        self.flow.steps = 0;
        if self.launch.is_out_of_time() {
            self.report_timeout(block.site);
        }
    }

    /// Sends off the lanes that take other edges, and gives the edge of those that are left.
    #[inline(always)]
    fn last_edge(&mut self, block: &'a Block, frame: Frame) -> Option<&'a Edge> {
        match &block.exit {
            Exit::Jump => block.edges.first(),
            &Exit::Branch(condition) => match self.registers[condition as usize].uniform() {
                Some(bits) => block.edges.get(usize::from(bits == 0)),
                None => Some(self.branch(condition, &block.edges, frame)),
            },
            Exit::Switch(selector, cases) => Some(self.switch(*selector, cases, &block.edges, frame)),
            Exit::Unreachable if self.is_halted => None,
            Exit::Unreachable => {
                self.for_each_lane(|machine, lane| {
                    machine.report(Rule::Unreachable, block.site, lane, |_| {
                        Detail::new("reached code that is marked as unreachable")
                    });
                });
                self.is_halted |= !frame.is_entry;
                None
            }
        }
    }

    fn branch(&mut self, condition: Reg, edges: &'a [Edge], frame: Frame) -> &'a Edge {
        let register = &mut self.registers[condition as usize];
        register.fill(&self.tile);
        let count = self.mask.count_where(register.lanes());
        if count == 0 || count == self.mask.count {
            return &edges[usize::from(count == 0)];
        }
        let mut other = self.empty_mask();
        self.mask.split(self.registers[condition as usize].lanes(), count, &mut other);
        let first = usize::from(edges[1].target < edges[0].target);
        if first == 1 {
            std::mem::swap(&mut self.mask, &mut other);
        }
        self.wait(&edges[1 - first], frame);
        self.resume(other);
        &edges[first]
    }

    fn switch(&mut self, selector: Reg, cases: &[(u64, u32)], edges: &'a [Edge], frame: Frame) -> &'a Edge {
        loop {
            let value = self.get(selector, self.mask.lanes.start);
            let edge = case_edge(cases, value);
            let register = &mut self.registers[selector as usize];
            if register.shape == Shape::Uniform {
                return &edges[edge];
            }
            self.flow.selected.resize(self.tile.capacity, 0);
            for lane in self.mask.iter() {
                let other = register.get(lane, &self.tile);
                self.flow.selected[lane] =
                    u8::from(other == value || (edge == 0 && case_edge(cases, other) == 0));
            }
            let count = self.mask.count_where(&self.flow.selected);
            if count == self.mask.count {
                return &edges[edge];
            }
            let mut rest = self.empty_mask();
            self.mask.split(&self.flow.selected, count, &mut rest);
            std::mem::swap(&mut self.mask, &mut rest);
            self.wait(&edges[edge], frame);
            self.resume(rest);
        }
    }

    /// Whether the edge leads to a block before all that lanes wait at.
    #[inline(always)]
    fn is_first(&self, edge: &Edge, frame: Frame) -> bool {
        edge.target < self.flow.waiting[frame.floor..].last().map_or(Edge::RETURN, |&(block, _)| block)
    }

    /// `is_shared` says that other lanes have values in the target's parameters.
    #[inline(always)]
    fn make_moves(&mut self, edge: &Edge, is_shared: bool) {
        for step in &edge.moves {
            match step.kind {
                MoveKind::Keep => self.keep(step.to, step.from),
                _ if is_shared => self.blend(step.to, step.from),
                MoveKind::Pass => self.copy(step.to, step.from),
                MoveKind::Give => self.registers.swap(step.to as usize, step.from as usize),
            }
        }
    }

    /// Makes the active lanes wait at the end of `edge`. Then the mask is any.
    fn wait(&mut self, edge: &Edge, frame: Frame) {
        let place = self.flow.waiting[frame.floor..].binary_search_by(|(block, _)| edge.target.cmp(block));
        self.make_moves(edge, place.is_ok() || frame.is_tangled);
        match place {
            _ if edge.target == Edge::RETURN => self.live -= if frame.is_entry { self.mask.count } else { 0 },
            Ok(at) => self.flow.waiting[frame.floor + at].1.add(&self.mask),
            Err(at) => {
                let empty = self.empty_mask();
                self.flow
                    .waiting
                    .insert(frame.floor + at, (edge.target, std::mem::replace(&mut self.mask, empty)));
            }
        }
    }

    /// Runs one of the later blocks that lanes wait at, if any of them takes turns.
    fn give_turn(&mut self, function: &'a Function, frame: Frame) {
        let later = frame.floor..self.flow.waiting.len() - 1;
        let ready: Vec<_> =
            later.filter(|&at| function.blocks[self.flow.waiting[at].0 as usize].takes_turns).collect();
        self.flow.turns += 1;
        if let Some(turn) = self.flow.turns.checked_rem(ready.len()) {
            let (index, mask) = self.flow.waiting.remove(ready[turn]);
            let block = &function.blocks[index as usize];
            self.resume(mask);
            self.run_steps(&block.steps);
            self.last_edge(block, frame).into_iter().for_each(|edge| self.wait(edge, frame));
        }
    }

    fn wake(&mut self, frame: Frame) -> Option<u32> {
        let (block, mask) = (self.flow.waiting.len() > frame.floor).then(|| self.flow.waiting.pop())??;
        self.resume(mask);
        Some(block)
    }

    fn empty_mask(&mut self) -> Mask {
        self.flow.unused.pop().unwrap_or_else(|| Mask::empty(self.tile.capacity))
    }

    /// A copy of the active lanes, for [`Self::resume`].
    pub(super) fn set_lanes_aside(&mut self) -> Mask {
        let mut copy = self.empty_mask();
        copy.add(&self.mask);
        copy
    }

    pub(super) fn resume(&mut self, mask: Mask) {
        let mut old = std::mem::replace(&mut self.mask, mask);
        old.clear();
        self.flow.unused.push(old);
    }

    pub(super) fn report_timeout(&mut self, site: u32) {
        self.is_halted = true;
        self.report(Rule::Timeout, site, self.mask.lanes.start, |_| {
            Detail::new("was still running when the time was up")
        });
    }
}
