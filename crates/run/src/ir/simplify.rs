//! Folding of values and branches, and reuse of results.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use spirvkit_core::analysis::Dominators;
use spirvkit_eval::Operation;

use super::{Block, Exit, Function, Inst, Kind, Parts, Value, Values};
use crate::region::{Region, Space};

/// Simplifies a function whose blocks are in reverse post-order. Says whether that may allow more.
pub(super) fn run(function: &mut Function, values: &mut Values, regions: &[Region]) -> bool {
    let dominators = Dominators::new(&function.cfg());
    let mut incoming = vec![Vec::new(); function.blocks.len()];
    for (source, block) in function.blocks.iter().enumerate() {
        block
            .edges
            .iter()
            .enumerate()
            .for_each(|(at, edge)| incoming[edge.target as usize].push((source, at)));
    }
    let mut pass = Pass { values, regions, dominators, computed: FxHashMap::default() };
    let mut taken = vec![None; function.blocks.len()];
    let mut is_reached = vec![true; function.blocks.len()];
    for (index, incoming) in incoming.iter_mut().enumerate() {
        incoming.retain(|&(source, at)| is_reached[source] && taken[source].is_none_or(|taken| taken == at));
        is_reached[index] = index == 0 || !incoming.is_empty();
        pass.settle_parameters(function, index, incoming);
        let block = &mut function.blocks[index];
        block.insts.retain_mut(|inst| pass.keeps(inst, index as u32));
        taken[index] = pass.taken_edge(block);
    }
    for (block, taken) in function.blocks.iter_mut().zip(&taken) {
        if let Some(at) = taken {
            let edge = block.edges.swap_remove(*at);
            block.jump(edge);
        }
    }
    taken.iter().any(Option::is_some)
}

struct Pass<'p> {
    values: &'p mut Values,
    regions: &'p [Region],
    dominators: Dominators,
    computed: FxHashMap<(Operation, Parts), (Value, u32)>,
}

impl Pass<'_> {
    /// Replaces the parameters that always get the same value.
    fn settle_parameters(&mut self, function: &Function, block: usize, incoming: &[(usize, usize)]) {
        for (at, &parameter) in function.blocks[block].parameters.iter().enumerate() {
            let argument =
                |&(source, edge): &(usize, usize)| function.blocks[source].edges[edge].arguments[at];
            let mut others = incoming
                .iter()
                .map(|edge| self.values.resolve(argument(edge)))
                .filter(|&value| value != parameter);
            if let Some(first) = others.next()
                && others.all(|other| other == first)
            {
                self.values.replace(parameter, first);
            }
        }
    }

    fn keeps(&mut self, inst: &mut Inst, block: u32) -> bool {
        inst.operands.iter_mut().for_each(|operand| *operand = self.values.resolve(*operand));
        let same = match &mut inst.kind {
            Kind::Compute(operation) => self.values.simplify(operation, &mut inst.operands).or_else(|| {
                self.values.define(inst.results[0], operation, &inst.operands);
                self.earlier((*operation, inst.operands.clone()), inst.results[0], block)
            }),
            Kind::Expose => {
                let region = self.values.as_region(inst.operands[1]);
                region
                    .filter(|region| self.regions[region.index()].space != Space::Private)
                    .map(|_| inst.operands[0])
            }
            Kind::Load(_) => return self.read_constant(inst).is_none(),
            _ => None,
        };
        same.map(|same| self.values.replace(inst.results[0], same)).is_none()
    }

    fn earlier(&mut self, key: (Operation, Parts), result: Value, block: u32) -> Option<Value> {
        match self.computed.entry(key) {
            Entry::Occupied(found) if self.dominators.dominates(found.get().1, block) => Some(found.get().0),
            entry => {
                entry.insert_entry((result, block));
                None
            }
        }
    }

    fn read_constant(&mut self, inst: &Inst) -> Option<()> {
        let Kind::Load(access) = inst.kind else { return None };
        let region = &self.regions[self.values.as_region(inst.operands[0])?.index()];
        let offset = region.offset_of(self.values.bits(inst.operands[1])?, access)?;
        let contents = region.contents.as_ref().filter(|_| region.is_read_only && !access.is_pointer)?;
        for (&result, bytes) in
            inst.results.iter().zip(contents[offset as usize..].chunks(access.size.into()))
        {
            let constant = self.values.constant(access.size, crate::region::number(bytes));
            self.values.replace(result, constant);
        }
        Some(())
    }

    fn taken_edge(&self, block: &mut Block) -> Option<usize> {
        block.exit_uses().for_each(|value| *value = self.values.resolve(*value));
        let selector = self.values.bits(*block.operands.first()?)?;
        match &block.exit {
            Exit::Branch => Some(usize::from(selector == 0)),
            Exit::Switch(cases) => Some(crate::code::case_edge(cases, selector)),
            _ => None,
        }
    }
}
