//! Giving a function one return, outside every construct.
//!
//! In structured flow the body goes into a loop that runs once, and returns break out of it. A
//! return inside an inner loop breaks out of that first, with a flag that is tested after it.

use spirvkit_core::spec::{Op, ShaderDebugInfo100 as Info};
use spirvkit_core::{At, Id, Instruction};

use super::exits::close_loops;
use super::roles;
use crate::body::{Body, Nest};
use crate::debug;
use crate::work::Work;

/// A branch that stands for a return: the value, if any, and the block that it leaves.
type Edge = (Id, Id);

/// Returns whether the function has that form now. It must have no needless unreachable blocks.
pub fn merge_returns(work: &mut Work<'_>, body: &mut Body) -> bool {
    let is_return = |&block: &u32| matches!(work.op(body.block(block).end), Op::Return | Op::ReturnValue);
    let returns: Vec<_> = (0..body.blocks.len() as u32).filter(is_return).collect();
    let nest = (work.facts.structured && body.blocks.len() > 1).then(|| Nest::new(work, body));
    let is_nested = |&block: &u32| nest.as_ref().is_some_and(|nest| nest.at(block).depth > 0);
    if returns.len() <= 1 && !returns.iter().any(is_nested) {
        return true;
    }
    let return_type = work.get(body.function).id(1);
    let value_type = Some(return_type).filter(|&found| work.op_of(found) != Op::TypeVoid);
    if value_type.is_some_and(|found| !work.can_join(found)) {
        return false;
    }
    let exit = work.fresh_id();
    let mut rewriter = Rewriter { body, exit, value_type };
    let edges = match &nest {
        Some(nest) => match loops_to_leave(work, body, nest, &returns) {
            Some(loops) => rewriter.leave_loops(work, nest, &returns, &loops),
            None => return false,
        },
        None => returns.iter().map(|&block| rewriter.redirect(work, block, exit)).collect(),
    };
    rewriter.add_exit(work, &edges, nest.is_some());
    body.rescan(work);
    true
}

/// For each construct whether it is a loop around a return, once all those are closed.
fn loops_to_leave(work: &mut Work<'_>, body: &Body, nest: &Nest, returns: &[u32]) -> Option<Vec<bool>> {
    let (mut chosen, roles) = (vec![false; nest.constructs.all().len()], roles(work, body));
    for &block in returns {
        let mut around = Some(nest.at(block)).filter(|found| !found.in_continue)?.innermost_loop;
        while let Some(construct) =
            around.filter(|&found| !std::mem::replace(&mut chosen[found as usize], true))
        {
            let merge = nest.constructs.all()[construct as usize].merge;
            if body.is_loop_header(work, merge) || roles[merge as usize].continues.is_some() {
                return None;
            }
            around = nest.around(construct).innermost_loop;
        }
    }
    (!chosen.contains(&true) || close_loops(work, body, nest, &mut chosen)).then_some(chosen)
}

struct Rewriter<'b> {
    body: &'b Body,
    exit: Id,
    value_type: Option<Id>,
}

impl Rewriter<'_> {
    fn redirect(&self, work: &mut Work<'_>, block: u32, target: Id) -> Edge {
        let block = self.body.block(block);
        let value = work.get(block.end).id(1);
        work.branch_to(block.end, target);
        (value, block.label)
    }

    /// Makes returns break out of each loop around them, and gives the edges to the exit.
    fn leave_loops(
        &mut self,
        work: &mut Work<'_>,
        nest: &Nest,
        returns: &[u32],
        chosen: &[bool],
    ) -> Vec<Edge> {
        // The last place stands for the function itself.
        let mut targets: Vec<_> =
            chosen.iter().map(|&is| if is { work.fresh_id() } else { Id::NONE }).collect();
        targets.push(self.exit);
        let index = |construct: Option<u32>| construct.map_or(chosen.len(), |number| number as usize);
        let mut edges = vec![Vec::new(); targets.len()];
        for &block in returns {
            let around = index(nest.at(block).innermost_loop);
            edges[around].push(self.redirect(work, block, targets[around]));
        }
        for number in (0..chosen.len()).rev().filter(|&number| chosen[number]) {
            let (construct, outer) =
                (nest.constructs.all()[number], index(nest.around(number as u32).innermost_loop));
            let (test, merge) = (targets[number], self.body.block(construct.merge).label);
            let sources =
                self.body.cfg.predecessors(construct.merge).iter().map(|&source| self.body.block(source).end);
            for place in sources.chain(self.body.block(construct.header).merge) {
                work.map_uses(place, |id| if id == merge { test } else { id });
            }
            let value = self.add_test(work, construct.merge, test, &edges[number], targets[outer]);
            edges[outer].push((value, test));
        }
        edges.pop().unwrap_or_default()
    }

    /// Puts a block `test` before a loop's merge block that sends returning invocations on to
    /// `outer`. Gives the value that they return.
    fn add_test(&self, work: &mut Work<'_>, merge: u32, test: Id, edges: &[Edge], outer: Id) -> Id {
        let (block, sources) = (self.body.block(merge), self.body.cfg.predecessors(merge));
        let at = At::Before(block.start);
        work.insert(at, Op::Label, &[test.0]);
        for phi in work.phi_places(block.start) {
            let mut operands = work.get(phi).words_from(1).to_vec();
            let nothing = work.undefined(Id(operands[0]));
            operands.extend(edges.iter().flat_map(|edge| [nothing.0, edge.1.0]));
            work.replace(phi, Op::Phi, &operands);
            work.move_to(phi, at);
        }
        let join = |work: &mut Work<'_>, usual: Id, returning: Option<Id>| {
            let old = sources.iter().flat_map(|&source| [usual.0, self.body.block(source).label.0]);
            let pairs: Vec<_> =
                old.chain(edges.iter().flat_map(|edge| [returning.unwrap_or(edge.0).0, edge.1.0])).collect();
            let type_id = work.type_of(usual).unwrap_or_default();
            work.emit(at, Op::Phi, type_id, &pairs)
        };
        let (no, yes) = (work.boolean(false), work.boolean(true));
        let has_returned = join(work, no, Some(yes));
        let nothing = self.value_type.map(|type_id| work.undefined(type_id));
        let value = nothing.map_or(Id::NONE, |nothing| join(work, nothing, None));
        work.insert(at, Op::BranchConditional, &[has_returned.0, outer.0, block.label.0]);
        value
    }

    fn add_exit(&self, work: &mut Work<'_>, edges: &[Edge], with_loop: bool) {
        let last = self.body.block(self.body.blocks.len() as u32 - 1);
        let at = At::Before(work.next(last.end).unwrap_or(last.end));
        if with_loop {
            let header = work.fresh_id();
            let stub = work.emit_label(at);
            work.insert(at, Op::Branch, &[header.0]);
            self.add_header(work, header, stub);
        }
        work.insert(at, Op::Label, &[self.exit.0]);
        let pairs: Vec<_> = edges.iter().flat_map(|edge| [edge.0.0, edge.1.0]).collect();
        match self.value_type.map(|type_id| work.emit(at, Op::Phi, type_id, &pairs)) {
            Some(value) => work.insert(at, Op::ReturnValue, &[value.0]),
            None => work.insert(at, Op::Return, &[]),
        };
    }

    /// Puts a new entry block and the header of the loop that runs once before the old entry.
    fn add_header(&self, work: &mut Work<'_>, header: Id, stub: Id) {
        let entry = self.body.block(0);
        let at = At::Before(entry.start);
        work.emit_label(at);
        let opens_function = |found: &Instruction<'_>| {
            matches!(found.op(), Op::Variable | Op::UntypedVariableKHR)
                || debug::kind(*found) == Some(Info::DebugFunctionDefinition)
        };
        let opening: Vec<_> =
            entry.instructions(work).filter(opens_function).map(Instruction::place).collect();
        opening.into_iter().for_each(|place| work.move_to(place, at));
        work.insert(at, Op::Branch, &[header.0]);
        work.insert(at, Op::Label, &[header.0]);
        work.insert(at, Op::LoopMerge, &[self.exit.0, stub.0, 0]);
        work.insert(at, Op::Branch, &[entry.label.0]);
    }
}
