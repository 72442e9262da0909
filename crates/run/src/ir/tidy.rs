//! Removal of needless blocks and dead code.

use super::{Block, Exit, Function, Value, Values};

/// Bounds the walk through a cycle of empty blocks.
const MAX_SKIPPED_BLOCKS: usize = 8;

/// Skips empty blocks, joins straight runs, and leaves the reachable blocks in reverse post-order.
pub(super) fn blocks(function: &mut Function, values: &mut Values) {
    join_runs(function, values);
    skip_empty(function);
    function.reorder(function.cfg().reverse_post_order());
    function.blocks.iter_mut().flat_map(Block::uses).for_each(|value| *value = values.resolve(*value));
}

fn skip_empty(function: &mut Function) {
    // Skipping a loop's header could make one loop of two, and work-items would meet in other places.
    let cfg = function.cfg();
    let is_header = |block| cfg.predecessors(block).iter().any(|&source| cfg.rank(source) >= cfg.rank(block));
    let is_empty = |(index, block): (u32, &Block)| {
        matches!(block.exit, Exit::Jump)
            && block.insts.is_empty()
            && block.parameters.is_empty()
            && !is_header(index)
    };
    let is_empty: Vec<_> = (0..).zip(&function.blocks).map(is_empty).collect();
    for source in 0..function.blocks.len() {
        for at in 0..function.blocks[source].edges.len() {
            for _ in 0..MAX_SKIPPED_BLOCKS {
                let target = function.blocks[source].edges[at].target as usize;
                if !is_empty[target] {
                    break;
                }
                function.blocks[source].edges[at] = function.blocks[target].edges[0].clone();
            }
        }
    }
}

fn join_runs(function: &mut Function, values: &mut Values) {
    let cfg = function.cfg();
    let mut entries = vec![0u32; function.blocks.len()];
    for &block in cfg.reverse_post_order() {
        function.blocks[block as usize].edges.iter().for_each(|edge| entries[edge.target as usize] += 1);
    }
    for &index in cfg.reverse_post_order() {
        let mut block = std::mem::take(&mut function.blocks[index as usize]);
        while let (Exit::Jump, [edge]) = (&block.exit, &block.edges[..])
            && entries[edge.target as usize] == 1
        {
            let mut next = std::mem::take(&mut function.blocks[edge.target as usize]);
            next.parameters.iter().zip(&edge.arguments).for_each(|(&old, &new)| values.replace(old, new));
            block.insts.append(&mut next.insts);
            block = Block { parameters: block.parameters, insts: block.insts, ..next };
        }
        function.blocks[index as usize] = block;
    }
}

/// Drops the instructions and block parameters that nothing with an effect depends on.
pub(super) fn dead_code(function: &mut Function, values: &mut Values) {
    let live = find_live(function, values);
    let is_live = |value: &Value| live[values.mark(*value) as usize];
    let kept: Vec<Vec<bool>> =
        function.blocks.iter().map(|block| block.parameters.iter().map(is_live).collect()).collect();
    for (index, block) in function.blocks.iter_mut().enumerate() {
        block.insts.retain(|inst| inst.has_effect() || inst.results.iter().any(is_live));
        block.parameters.retain(|parameter| index == 0 || is_live(parameter));
        for edge in &mut block.edges {
            let mut kept = kept[edge.target as usize].iter();
            edge.arguments.retain(|_| kept.next() == Some(&true));
        }
    }
}

enum Source {
    Parameter { block: usize, at: usize },
    Inst { block: usize, at: usize },
}

/// Whether each definition is needed, by the mark that its values are given.
fn find_live(function: &Function, values: &mut Values) -> Vec<bool> {
    let (mut sources, mut needed) = (Vec::new(), Vec::new());
    let mut incoming = vec![Vec::new(); function.blocks.len()];
    for (index, block) in function.blocks.iter().enumerate() {
        for (at, &parameter) in block.parameters.iter().enumerate() {
            values.set_mark(parameter, sources.len() as u32);
            sources.push(Source::Parameter { block: index, at });
        }
        for (at, inst) in block.insts.iter().enumerate() {
            inst.results.iter().for_each(|&result| values.set_mark(result, sources.len() as u32));
            sources.push(Source::Inst { block: index, at });
            if inst.has_effect() {
                needed.extend_from_slice(&inst.operands);
            }
        }
        needed.extend_from_slice(&block.operands);
        block.edges.iter().for_each(|edge| incoming[edge.target as usize].push(edge));
    }
    let mut live = vec![false; sources.len()];
    while let Some(value) = needed.pop() {
        let mark = values.mark(value) as usize;
        if values.bits(value).is_some() || live.get(mark) != Some(&false) {
            continue;
        }
        live[mark] = true;
        match sources[mark] {
            Source::Parameter { block, at } => {
                needed.extend(incoming[block].iter().map(|edge| edge.arguments[at]))
            }
            Source::Inst { block, at } => {
                needed.extend_from_slice(&function.blocks[block].insts[at].operands)
            }
        }
    }
    live
}
