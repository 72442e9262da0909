//! One walk down the dominator tree that folds constants and branches, applies algebra, and
//! replaces what has been computed or loaded before.

mod algebra;
mod composite;
mod fold;
mod memory;
mod redundancy;

pub use fold::operation_of;

use spirvkit_core::analysis::Dominators;
use spirvkit_core::spec::{Decoration, Op};
use spirvkit_core::{Id, Instruction, Place};

use crate::body::{Body, incoming};
use crate::effects::Effect;
use crate::flow;
use crate::work::{Table, Words, Work};
use memory::Memory;
use redundancy::Expressions;

/// How often in a row one instruction is rewritten.
const MOST_REWRITES: usize = 4;

/// What a rule makes of an instruction.
enum Simpler {
    Value(Id),
    /// Another opcode and operands, with the same result type and result.
    Form(Op, Words),
}

impl Simpler {
    fn form<const N: usize>(op: Op, operands: [Id; N]) -> Option<Self> {
        Some(Self::Form(op, operands.iter().map(|id| id.0).collect()))
    }
}

/// Where control can go from a block.
#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Unvisited,
    Dead,
    Any,
    Only(u32),
}

struct Simplifier<'b> {
    body: &'b Body,
    dominators: &'b Dominators,
    exits: Vec<Exit>,
    /// The block of each value that has been visited.
    homes: Table,
    expressions: Expressions,
    memory: Memory,
    /// Counts the runs of instructions within a block that nothing with effects interrupts.
    stretch: u32,
    phis: Vec<(Place, u32)>,
}

/// Applies all aliases as it goes. Returns whether another walk would find more.
pub fn simplify(work: &mut Work<'_>, body: &mut Body) -> bool {
    let dominators = Dominators::new(&body.cfg);
    let mut simplifier = Simplifier {
        body,
        dominators: &dominators,
        exits: vec![Exit::Unvisited; body.blocks.len()],
        homes: work.table(),
        expressions: Expressions::new(body.length),
        memory: Memory::new(work),
        stretch: 0,
        phis: Vec::new(),
    };
    for block in body.dominance_order(&dominators) {
        simplifier.exits[block as usize] =
            if simplifier.is_live(block) { simplifier.visit_block(work, block) } else { Exit::Dead };
    }
    let mut again = false;
    for (phi, block) in std::mem::take(&mut simplifier.phis) {
        work.resolve_uses(phi);
        again |= simplifier.simplify_phi(work, phi, block);
    }
    let has_folded = simplifier.exits.iter().any(|exit| matches!(exit, Exit::Only(_)));
    work.recycle(simplifier.homes);
    simplifier.memory.finish(work);
    if has_folded {
        flow::prune(work, body);
    }
    if again {
        work.resolve_function(body.function);
    }
    again || has_folded
}

impl Simplifier<'_> {
    fn can_go(&self, source: u32, target: u32) -> bool {
        match self.exits[source as usize] {
            Exit::Unvisited => self.body.cfg.is_reachable(source),
            Exit::Dead => false,
            Exit::Any => true,
            Exit::Only(only) => only == target,
        }
    }

    fn is_live(&self, block: u32) -> bool {
        let enters = |&source: &u32| self.can_go(source, block) && !self.dominators.dominates(block, source);
        self.dominators.immediate(block).is_none_or(|above| {
            self.exits[above as usize] != Exit::Dead && self.body.cfg.predecessors(block).iter().any(enters)
        })
    }

    fn visit_block(&mut self, work: &mut Work<'_>, number: u32) -> Exit {
        let (block, mut words) = (self.body.block(number), Words::new());
        if self.body.cfg.predecessors(number).len() != 1 {
            self.memory.forget();
        }
        self.stretch += 1;
        let mut cursor = block.cursor(work);
        while let Some(place) =
            cursor.advance(work).filter(|&place| Some(place) != block.merge && place != block.end)
        {
            work.resolve_uses(place);
            self.visit(work, place, number, &mut words);
        }
        work.resolve_uses(block.end);
        algebra::straighten_branch(work, block.end);
        flow::fold_branch(work, self.body, number).map_or(Exit::Any, Exit::Only)
    }

    #[inline]
    fn visit(&mut self, work: &mut Work<'_>, place: Place, block: u32, words: &mut Words) {
        let instruction = work.get(place);
        if let Some(result) = instruction.result() {
            self.homes.set(result, block);
        }
        let (stretch, is_near) = (self.stretch, |earlier| earlier == self.stretch);
        let is_above = |home| self.dominators.dominates(home, block);
        match (instruction.op(), work.effect(instruction)) {
            (Op::Phi, _) => {
                if !self.simplify_phi(work, place, block)
                    && !self.expressions.reuse(work, place, stretch, is_near)
                {
                    self.phis.push((place, block));
                }
            }
            (Op::Load, Effect::Reads) if work.is_read_only(instruction.id(3)) => {
                self.expressions.reuse(work, place, block, is_above);
            }
            (Op::Load, Effect::Reads) => self.memory.load(work, place, block, is_above),
            (Op::Store, _) => self.memory.store(work, place, block),
            (Op::Nop, _) => work.remove(place),
            (_, Effect::Total | Effect::Pure) => {
                if !apply_rules(work, place, words) {
                    self.expressions.reuse(work, place, block, is_above);
                }
            }
            (_, Effect::Local) => _ = self.expressions.reuse(work, place, stretch, is_near),
            (_, Effect::Reads) => self.memory.read_anything(),
            (_, Effect::Marker) => {}
            (_, Effect::Acts) => {
                self.memory.forget();
                self.stretch += 1;
            }
        }
    }

    /// Replaces an `OpPhi` that only one value reaches. Returns whether it did.
    fn simplify_phi(&self, work: &mut Work<'_>, place: Place, block: u32) -> bool {
        let phi = work.get(place);
        let (mut only, mut has_undefined) = (None, false);
        for (value, _) in incoming(phi).filter(|pair| self.can_go(work.block_numbers[pair.1], block)) {
            if work.op_of(value) == Op::Undef {
                has_undefined = true;
            } else if value != phi.id(2) && only.replace(value).is_some_and(|other| other != value) {
                return false;
            }
        }
        let is_available = |value| {
            work.is_constant(value)
                || work.op_of(value) == Op::FunctionParameter
                || self.homes.get(value).is_some_and(|home| self.dominators.strictly_dominates(home, block))
        };
        let (type_id, result) = (phi.id(1), phi.id(2));
        let value = match only {
            Some(value) if has_undefined && !is_available(value) => return false,
            _ if work.decoration(result, Decoration::NonUniform).is_some() => return false,
            Some(value) => value,
            None => work.undefined(type_id),
        };
        work.replace_value(place, value);
        true
    }
}

/// Rewrites an instruction without effects. Returns whether a value has replaced it.
#[inline]
fn apply_rules(work: &mut Work<'_>, place: Place, words: &mut Words) -> bool {
    for _ in 0..MOST_REWRITES {
        // Rules add constants as they go, so they read a copy.
        let context = work.get(place).context();
        words.clear();
        words.extend_from_slice(work.get(place).words());
        let instruction = Instruction::new(words, place.0, context);
        let simpler = match instruction.op() {
            Op::CompositeExtract | Op::CompositeInsert | Op::CompositeConstruct | Op::VectorShuffle => {
                composite::simplify(work, instruction)
            }
            _ => fold::fold(work, instruction)
                .map(Simpler::Value)
                .or_else(|| algebra::simplify(work, instruction)),
        };
        match simpler {
            Some(Simpler::Value(value)) => {
                work.replace_value(place, value);
                return true;
            }
            Some(Simpler::Form(op, mut operands))
                if (op, &operands[..]) != (instruction.op(), &words[3..]) =>
            {
                work.remove_decoration(instruction.id(2), Decoration::NoSignedWrap);
                work.remove_decoration(instruction.id(2), Decoration::NoUnsignedWrap);
                operands.insert_from_slice(0, &words[1..3]);
                work.replace(place, op, &operands);
            }
            _ => break,
        }
    }
    false
}
