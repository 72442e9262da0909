//! Loops that wait for another work-item, as a lock does.
//!
//! In step, the work-item that holds a lock would wait after the loop for those that spin in it. So a
//! function with such a loop lets its waiting blocks take turns, all but those that need a whole group.

use spirvkit_core::analysis::Loops;

use super::{Block, Edge, Effect, Function, Inst, Kind};

fn is_atomic(inst: &Inst) -> bool {
    matches!(&inst.kind, Kind::Custom(custom) if matches!(custom.effect, Effect::Atomic { .. }))
}

/// Whether it must not run before all work-items that can get there have done so.
pub(super) fn needs_group(inst: &Inst) -> bool {
    matches!(&inst.kind, Kind::Call(_))
        || matches!(&inst.kind, Kind::Custom(custom) if custom.effect == Effect::Other)
}

fn branches_on_atomic(block: &Block) -> bool {
    let mut derived = rustc_hash::FxHashSet::default();
    for inst in block.insts.iter().skip_while(|inst| !is_atomic(inst)) {
        if is_atomic(inst) || inst.operands.iter().any(|operand| derived.contains(operand)) {
            derived.extend(inst.results.iter().copied());
        }
    }
    block.operands.iter().any(|operand| derived.contains(operand))
}

/// Whether a loop goes by what an atomic reads, and an atomic outside the loop might change that.
pub(super) fn may_spin(function: &Function, loops: &Loops) -> bool {
    let with_atomics: Vec<_> =
        (0..).zip(&function.blocks).filter(|(_, block)| block.insts.iter().any(is_atomic)).collect();
    let mut waiting = with_atomics
        .iter()
        .filter(|(_, block)| branches_on_atomic(block))
        .filter_map(|&(index, _)| loops.innermost(index));
    waiting.any(|header| with_atomics.iter().any(|&(other, _)| !loops.contains(header, other)))
}

/// Makes what needs a whole group start a block, so that what comes before it can run out of turn.
pub(super) fn split_blocks(function: &mut Function) {
    let mut order = Vec::new();
    for original in 0..function.blocks.len() as u32 {
        order.push(original);
        if let Some(at) = function.blocks[original as usize].insts.iter().position(needs_group) {
            let index = function.add_block(Vec::new(), 0);
            let head = &mut function.blocks[original as usize];
            let tail = Block { parameters: Vec::new(), insts: head.insts.split_off(at), ..head.clone() };
            head.jump(Edge { target: index, arguments: Vec::new() });
            function.blocks[index as usize] = tail;
            order.push(index);
        }
    }
    function.reorder(&order);
}
