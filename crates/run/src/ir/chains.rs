//! Joins an operation to the only one that uses its result, where the pair has a loop of its own.

use rustc_hash::FxHashMap;
use spirvkit_eval::Chain;

use super::schedule::Schedule;
use super::{Block, Function, Inst, Kind, Value, Values};
use crate::machine::has_chain;

pub(super) fn join(function: &mut Function, schedule: &Schedule, values: &mut Values) {
    function.blocks.iter().flat_map(Block::definitions).for_each(|value| values.set_mark(value, 0));
    let kept = schedule.kept.values().flatten().map(|&(_, value)| value);
    for value in function.blocks.iter_mut().flat_map(Block::uses).map(|value| *value).chain(kept) {
        values.set_mark(value, values.mark(value).saturating_add(1));
    }
    for block in &mut function.blocks {
        // The instructions of this block whose result has one use, which has not yet come.
        let mut open = FxHashMap::<Value, usize>::default();
        let mut is_joined = vec![false; block.insts.len()];
        for at in 0..block.insts.len() {
            let second = &block.insts[at];
            if !matches!(second.kind, Kind::Compute(_)) || second.operands.len() != 2 {
                continue;
            }
            let joined = |side: usize| {
                let first = *open.get(&second.operands[side])?;
                Some((first, chain(&block.insts[first], second, side)?))
            };
            match joined(0).or_else(|| joined(1)) {
                Some((first, inst)) => (is_joined[first], block.insts[at]) = (true, inst),
                None if values.mark(second.results[0]) == 1 => _ = open.insert(second.results[0], at),
                None => {}
            }
        }
        let mut is_joined = is_joined.into_iter();
        block.insts.retain(|_| is_joined.next() == Some(false));
    }
}

fn chain(first: &Inst, second: &Inst, side: usize) -> Option<Inst> {
    let (Kind::Compute(inner), Kind::Compute(outer)) = (&first.kind, &second.kind) else { return None };
    let chain =
        Chain { scalar: outer.result, first: inner.code, second: outer.code, is_on_the_right: side == 1 };
    let operands = [first.operands[0], first.operands[1], second.operands[1 - side]];
    let inst =
        || Inst::new(Kind::Chain(chain), &operands, &[second.results[0], first.results[0]], second.site);
    (inner.result == outer.result && has_chain(&chain)).then(inst)
}
