//! Register allocation. Blocks run in order, so a value lives for one stretch of that order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::schedule::Schedule;
use super::{Function, Kind, Value, Values};
use crate::code::{Code, Reg};

#[derive(Clone, Copy)]
struct Life {
    start: u32,
    end: u32,
    /// The block that has the value when it is first complete.
    home: u32,
    size: u8,
    register: Reg,
}

/// The registers of one function's values.
pub(super) struct Allocation {
    lives: Vec<(Value, Life)>,
    /// The place of each block's start, and one for the end.
    starts: Vec<u32>,
}

impl Allocation {
    /// Gives the values new registers of `code`.
    pub fn new(function: &Function, schedule: &Schedule, values: &mut Values, code: &mut Code) -> Self {
        let mut starts = vec![0];
        for block in &function.blocks {
            starts.push(starts[starts.len() - 1] + block.insts.len() as u32 + 2);
        }
        let mut allocation = Self { lives: Vec::new(), starts };
        allocation.define_all(function, schedule, values);
        allocation.use_all(function, schedule, values);
        allocation.assign(code);
        allocation
    }

    pub fn register(&self, value: Value, values: &Values) -> Option<Reg> {
        Some(self.lives[self.find(value, values)?].1.register)
    }

    /// Whether `value` is made within the blocks from `first` on, and not needed after the exit of `block`.
    pub fn ends_with(&self, value: Value, first: u32, block: u32, values: &Values) -> bool {
        let life = self.find(value, values).map(|index| self.lives[index].1);
        life.is_some_and(|life| life.home >= first && life.end == self.exit_of(block))
    }

    fn find(&self, value: Value, values: &Values) -> Option<usize> {
        let index = values.mark(value) as usize;
        (self.lives.get(index)?.0 == value).then_some(index)
    }

    fn exit_of(&self, block: u32) -> u32 {
        self.starts[block as usize + 1] - 1
    }

    fn define(&mut self, value: Value, home: u32, (start, end): (u32, u32), values: &mut Values) {
        if let Some(index) = self.find(value, values) {
            let life = &mut self.lives[index].1;
            (life.start, life.end) = (life.start.min(start), life.end.max(end));
        } else {
            values.set_mark(value, self.lives.len() as u32);
            self.lives.push((value, Life { start, end, home, size: values.size(value), register: 0 }));
        }
    }

    /// The stretch that a value must last which is written on leaving `source` and read in `reader`.
    fn written(&self, schedule: &Schedule, source: u32, reader: u32) -> (u32, u32) {
        let repeated = schedule.apart(source, reader);
        let exit = self.exit_of(source);
        repeated
            .map_or((exit, exit), |around| (self.starts[around.first as usize], self.exit_of(around.last)))
    }

    fn define_all(&mut self, function: &Function, schedule: &Schedule, values: &mut Values) {
        let always = (0, u32::MAX);
        for (index, block) in (0..).zip(&function.blocks) {
            let start = self.starts[index as usize];
            let life = if schedule.is_tangled { always } else { (start, start) };
            block.parameters.iter().for_each(|&parameter| self.define(parameter, index, life, values));
            for (place, inst) in (start + 1..).zip(&block.insts) {
                let life = if let Kind::Keep = inst.kind { always } else { (place, place) };
                inst.results.iter().for_each(|&result| self.define(result, index, life, values));
            }
            for (at, edge) in block.edges.iter().enumerate() {
                let life = self.written(schedule, index, edge.target);
                for &parameter in &function.blocks[edge.target as usize].parameters {
                    self.define(parameter, edge.target, life, values);
                }
                // Work-items may leave in any turn of any loop around, and read it after them all.
                let life = self.written(schedule, index, u32::MAX);
                for &(keeper, _) in schedule.kept.get(&(index, at)).into_iter().flatten() {
                    self.define(keeper, 0, life, values);
                }
            }
        }
    }

    fn use_all(&mut self, function: &Function, schedule: &Schedule, values: &Values) {
        for (index, block) in (0..).zip(&function.blocks) {
            let inner = (self.starts[index as usize] + 1..).zip(&block.insts);
            let inner =
                inner.flat_map(|(place, inst)| inst.operands.iter().map(move |&value| (place, value)));
            let kept = (0..block.edges.len()).filter_map(|at| schedule.kept.get(&(index, at))).flatten();
            let passed = block.operands.iter().chain(block.edges.iter().flat_map(|edge| &edge.arguments));
            let exit = self.exit_of(index);
            for (place, value) in
                inner.chain(passed.chain(kept.map(|(_, value)| value)).map(|&value| (exit, value)))
            {
                if let Some(found) = self.find(value, values) {
                    let repeated = schedule.apart(index, self.lives[found].1.home);
                    let end = repeated.map_or(place, |around| self.exit_of(around.last));
                    self.lives[found].1.end = self.lives[found].1.end.max(end);
                }
            }
        }
    }

    /// Takes the register that was freed last, since that one is still in the cache.
    fn assign(&mut self, code: &mut Code) {
        let mut order: Vec<_> = (0..self.lives.len()).collect();
        order.sort_by_key(|&index| self.lives[index].1.start);
        let (mut taken, mut free) = (BinaryHeap::new(), [const { Vec::new() }; 4]);
        for index in order {
            let life = &mut self.lives[index].1;
            while let Some(&Reverse((end, class, register))) = taken.peek()
                && end < life.start
            {
                taken.pop();
                Vec::push(&mut free[class as usize], register);
            }
            let class = life.size.ilog2();
            life.register = free[class as usize].pop().unwrap_or_else(|| code.add_register(life.size, 0));
            taken.push(Reverse((life.end, class, life.register)));
        }
    }
}
