//! Making every value that leaves a loop pass through an `OpPhi` in its merge block, so that new
//! ways out of the loop need only add pairs to those.

use rustc_hash::FxHashMap;
use spirvkit_core::spec::Op;
use spirvkit_core::{At, Id, Place};

use crate::body::{Body, Nest};
use crate::debug;
use crate::work::Work;

/// An operand whose value comes from inside a chosen loop that the operand is outside of.
struct Crossing {
    place: Place,
    at: usize,
    block: u32,
    innermost: u32,
}

/// Closes the loops whose constructs are `chosen`. A loop that a value leaves which no `OpPhi` can
/// carry is taken out of `chosen` instead, and then nothing changes and the result is false.
pub(super) fn close_loops(work: &mut Work<'_>, body: &Body, nest: &Nest, chosen: &mut [bool]) -> bool {
    let mut nearest: Vec<Option<u32>> = Vec::with_capacity(chosen.len());
    for (number, &is_chosen) in (0..).zip(chosen.iter()) {
        let outer = nest.constructs.parent(number).and_then(|outer| nearest[outer as usize]);
        nearest.push(if is_chosen { Some(number) } else { outer });
    }
    let nearest_to = |construct: Option<u32>| nearest[construct? as usize];
    let mut crossings = find_crossings(work, body, nest, nearest_to);
    let (markers, mut can_close): (Vec<_>, _) =
        (crossings.extract_if(.., |found| debug::kind(work.get(found.place)).is_some()).collect(), true);
    for found in &crossings {
        if !work.type_of(work.get(found.place).id(found.at)).is_some_and(|type_id| work.can_join(type_id)) {
            (chosen[found.innermost as usize], can_close) = (false, false);
        }
    }
    if !can_close {
        return false;
    }
    markers.iter().for_each(|found| work.remove(found.place));
    let mut phis = FxHashMap::default();
    for Crossing { place, at, block, innermost } in crossings {
        let (mut value, mut left) = (work.get(place).id(at), Some(innermost));
        while let Some(construct) = left.filter(|&construct| !nest.constructs.contains(construct, block)) {
            let merge = nest.constructs.all()[construct as usize].merge;
            value = *phis.entry((value, merge)).or_insert_with(|| pass_through(work, body, merge, value));
            left = nearest_to(nest.constructs.parent(construct));
        }
        work.set_id(place, at, value);
    }
    true
}

fn find_crossings(
    work: &mut Work<'_>,
    body: &Body,
    nest: &Nest,
    nearest_to: impl Fn(Option<u32>) -> Option<u32>,
) -> Vec<Crossing> {
    let (mut defined_in, mut crossings) = (work.table(), Vec::new());
    for (number, block) in body.numbered() {
        if let Some(construct) = nearest_to(nest.constructs.innermost(number)) {
            let results = block.instructions(work).filter_map(|found| found.result());
            results.for_each(|id| defined_in.set(id, construct));
        }
    }
    for (number, block) in body.numbered() {
        for found in block.instructions(work) {
            found.for_each_use(|at, id| {
                let Some(innermost) = defined_in.get(id) else { return };
                let block = if found.op() == Op::Phi { work.block_numbers[found.id(at + 1)] } else { number };
                if !nest.constructs.contains(innermost, block) {
                    crossings.push(Crossing { place: found.place(), at, block, innermost });
                }
            });
        }
    }
    work.recycle(defined_in);
    crossings
}

fn pass_through(work: &mut Work<'_>, body: &Body, merge: u32, value: Id) -> Id {
    let sources = body.cfg.predecessors(merge).iter();
    let pairs: Vec<_> = sources.flat_map(|&source| [value.0, body.block(source).label.0]).collect();
    let type_id = work.type_of(value).unwrap_or_default();
    work.emit(At::After(body.block(merge).start), Op::Phi, type_id, &pairs)
}
