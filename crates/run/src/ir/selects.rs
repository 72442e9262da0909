//! Turns branches around a little arithmetic into selects, which cost less than parting and joining lanes.

use spirvkit_core::spec::{Op, OpenClStd as Cl};
use spirvkit_eval::{Code, Operation, Scalar};

use super::{Edge, Exit, Function, Inst, Kind, Values};

/// The most instructions that all work-items then run, where only some did.
const MAX_ADDED: usize = 6;

/// Says whether it found any.
pub(super) fn run(function: &mut Function, values: &mut Values) -> bool {
    let mut entries = vec![0u32; function.blocks.len()];
    function.blocks.iter().flat_map(|block| &block.edges).for_each(|edge| entries[edge.target as usize] += 1);
    let mut has_found = false;
    for index in (0..function.blocks.len()).rev() {
        let (Exit::Branch, [yes, no]) = (&function.blocks[index].exit, &function.blocks[index].edges[..])
        else {
            continue;
        };
        let [(yes_insts, yes), (no_insts, no)] = [yes, no].map(|edge| arm(function, edge, &entries));
        let differing = yes.arguments.iter().zip(&no.arguments).filter(|(yes, no)| yes != no).count();
        if yes.target != no.target || yes_insts.len() + no_insts.len() + differing > MAX_ADDED {
            continue;
        }
        let (mut insts, block) = ([yes_insts, no_insts].concat(), &function.blocks[index]);
        let select = |(&yes, &no)| {
            let operation = Operation::new(Op::Select, values.scalar(yes), &[Scalar::Bool]);
            values.compute(&mut insts, operation, &[block.operands[0], yes, no], block.site)
        };
        let edge = Edge {
            target: yes.target,
            arguments: yes.arguments.iter().zip(&no.arguments).map(select).collect(),
        };
        function.blocks[index].insts.append(&mut insts);
        function.blocks[index].jump(edge);
        has_found = true;
    }
    has_found
}

/// What is computed on the way along `edge`, and where that ends.
fn arm<'f>(function: &'f Function, edge: &'f Edge, entries: &[u32]) -> (&'f [Inst], &'f Edge) {
    let block = &function.blocks[edge.target as usize];
    let is_cheap = |inst: &Inst| match inst.kind {
        Kind::Compute(Operation { code: Code::Core(op), .. }) => !(Op::UDiv.0..=Op::FMod.0).contains(&op.0),
        Kind::Compute(Operation { code, .. }) => [Cl::fma, Cl::mad, Cl::fabs].map(Code::from).contains(&code),
        _ => false,
    };
    match (&block.exit, &block.edges[..]) {
        (Exit::Jump, [onward])
            if entries[edge.target as usize] == 1
                && block.parameters.is_empty()
                && block.insts.iter().all(is_cheap) =>
        {
            (&block.insts, onward)
        }
        _ => (&[], edge),
    }
}
