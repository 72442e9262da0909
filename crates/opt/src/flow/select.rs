//! If-conversion: small `if`s without effects become `OpSelect`s.

use spirvkit_core::analysis::Merge;
use spirvkit_core::spec::{Decoration, Op, SelectionControl, Version};
use spirvkit_core::{Id, Instruction, Place};

use super::{Role, roles};
use crate::body::{Block, Body, incoming};
use crate::effects::Effect;
use crate::work::{Words, Work};

/// The most instructions that may come to run when their condition does not hold.
const MOST_SPECULATED: usize = 6;

struct Diamond {
    header: Block,
    /// The blocks that the true and the false way enter the join from: an arm, or the header.
    sides: [Block; 2],
    join: Block,
}

pub fn convert_ifs(work: &mut Work<'_>, body: &mut Body) -> bool {
    let roles = roles(work, body);
    let order = body.cfg.reverse_post_order().iter();
    let diamonds: Vec<_> = order.filter_map(|&header| Diamond::at(work, body, &roles, header)).collect();
    diamonds.iter().for_each(|diamond| diamond.flatten(work));
    if !diamonds.is_empty() {
        body.rescan(work);
    }
    !diamonds.is_empty()
}

impl Diamond {
    fn at(work: &Work<'_>, body: &Body, roles: &[Role], number: u32) -> Option<Self> {
        let (header, &[yes, no]) = (body.block(number), body.cfg.successors(number)) else { return None };
        let past = |arm: u32| match *body.cfg.successors(arm) {
            [next] if body.cfg.predecessors(arm).len() == 1 && roles[arm as usize].is_plain() => next,
            _ => arm,
        };
        let join =
            Some(past(yes)).filter(|&join| join == past(no) && body.cfg.predecessors(join).len() == 2)?;
        let control = SelectionControl(header.merge.map_or(0, |merge| work.get(merge).word(2)));
        let is_whole = match body.merge(work, number) {
            Some(Merge::Selection(merge)) => merge == join,
            merge => merge.is_none() && roles[join as usize].is_plain(),
        };
        if !is_whole || work.op(header.end) != Op::BranchConditional || join == number {
            return None;
        }
        let sides = [yes, no].map(|arm| if arm == join { header } else { body.block(arm) });
        let diamond = Self { header, sides, join: body.block(join) };
        let most = match control {
            _ if control.contains(SelectionControl::DontFlatten) => 0,
            _ if control.contains(SelectionControl::Flatten) => usize::MAX,
            _ => MOST_SPECULATED,
        };
        let cost = diamond.arms().try_fold(0, |cost, arm| Some(cost + speculated(work, arm)?))?;
        let mut phis = work.phis(diamond.join.start);
        (cost <= most && phis.all(|phi| most > 0 && can_select(work, phi.id(1)))).then_some(diamond)
    }

    fn arms(&self) -> impl Iterator<Item = Block> {
        self.sides.into_iter().filter(|side| side.label != self.header.label)
    }

    /// Leaves the header branching to the join, whose `OpPhi`s have one pair each.
    fn flatten(&self, work: &mut Work<'_>) {
        let (condition, tail) = (work.get(self.header.end).id(1), self.header.tail());
        for arm in self.arms() {
            let mut cursor = arm.cursor(work);
            while let Some(place) = cursor.advance(work) {
                // What a variable holds in one arm says nothing once both run.
                if place != arm.end && crate::debug::subject_word(work.get(place)).is_none() {
                    work.move_to(place, tail);
                }
            }
            work.remove_range(arm.start, arm.end);
        }
        for place in work.phi_places(self.join.start) {
            let phi = work.get(place);
            let (type_id, result) = (phi.id(1), phi.id(2));
            let from =
                |side: Block| incoming(phi).find(|pair| pair.1 == side.label).map_or(0, |pair| pair.0.0);
            let [yes, no] = self.sides.map(from);
            let condition = self.widen(work, condition, type_id);
            let value = work.emit(tail, Op::Select, type_id, &[condition.0, yes, no]);
            work.replace(place, Op::Phi, &[type_id.0, result.0, value.0, self.header.label.0]);
        }
        self.header.merge.into_iter().for_each(|merge: Place| work.remove(merge));
        work.branch_to(self.header.end, self.join.label);
    }

    /// Before SPIR-V 1.4 a choice between vectors takes a vector of conditions.
    fn widen(&self, work: &mut Work<'_>, condition: Id, type_id: Id) -> Id {
        match work.shape(type_id) {
            Some((_, count @ 2..)) if work.header().version < Version::V1_4 => {
                let boolean = work.declare(Op::TypeBool, &[]);
                let vector = work.declare(Op::TypeVector, &[boolean.0, count as u32]);
                work.emit(
                    self.header.tail(),
                    Op::CompositeConstruct,
                    vector,
                    &Words::from_elem(condition.0, count),
                )
            }
            _ => condition,
        }
    }
}

fn can_select(work: &Work<'_>, type_id: Id) -> bool {
    match work.shape(type_id) {
        Some((scalar, _)) => work.computes_with(scalar),
        None => work.facts.physical && work.is_pointer_type(type_id),
    }
}

/// How many instructions an arm has, if all may run whatever the condition.
fn speculated(work: &Work<'_>, arm: Block) -> Option<usize> {
    let promises_no_wrap = |found: Instruction<'_>| {
        let has = |decoration| work.decoration(found.id(2), decoration).is_some();
        has(Decoration::NoSignedWrap) || has(Decoration::NoUnsignedWrap)
    };
    // Work on a cooperative matrix is shared with the other invocations that are active.
    let is_private = |found: Instruction<'_>| {
        !matches!(work.op_of(found.id(1)), Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV)
    };
    arm.instructions(work).try_fold(0, |count, found| match work.effect(found) {
        Effect::Marker => Some(count),
        Effect::Total if !promises_no_wrap(found) && is_private(found) => Some(count + 1),
        _ => (found.op() == Op::Branch).then_some(count),
    })
}
