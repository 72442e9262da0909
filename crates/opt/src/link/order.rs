//! Putting the joined module's declarations in an order that the specification allows.

use spirvkit_core::spec::Op;
use spirvkit_core::{At, Id, Instruction, Place, Section};

use super::{LinkProblem, Origins};
use crate::work::Work;

/// Functions without a body come before all that have one.
pub(super) fn declarations_first(work: &mut Work<'_>) {
    for function in work.functions().into_iter().rev() {
        let end = work.starting_at(function).find(|found| matches!(found.op(), Op::Label | Op::FunctionEnd));
        if let Some(end) = end.filter(|found| found.op() == Op::FunctionEnd).map(Instruction::place) {
            work.move_range(function, end, At::Start(Section::Functions));
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Later,
    Moving,
    Placed,
}

/// An initial value that named an imported variable now names one from a later input: moves such
/// definitions up, with all that they use.
pub(super) fn define_before_use(work: &mut Work<'_>, origins: &Origins<'_>) -> Result<(), LinkProblem> {
    let (mut states, mut ahead) = (work.id_map(State::Placed), work.id_map(None));
    for found in work.section(Section::Globals) {
        match found.result() {
            Some(id) => states[id] = State::Later,
            None if found.op() == Op::TypeForwardPointer => ahead[found.id(1)] = Some(found.place()),
            None => {}
        }
    }
    let mut next = work.first(Section::Globals);
    while let Some(user) = next {
        let mut path = vec![(user, operands(work, user))];
        while let Some((place, waiting)) = path.last_mut() {
            let (place, found) = (*place, work.get(*place));
            let result = found.result().unwrap_or_default();
            states[result] = State::Moving;
            if found.op() == Op::TypeForwardPointer {
                (ahead[found.id(1)], states[found.id(1)]) = (None, State::Placed);
            }
            match waiting.pop().map(|id| (id, states[id])) {
                Some((id, State::Later)) => {
                    path.extend(work.place_of(id).map(|later| (later, operands(work, later))))
                }
                Some((id, State::Moving)) if work.op_of(id).is_type() => {
                    path.extend(ahead[id].map(|later| (later, Vec::new())))
                }
                Some((id, State::Moving)) => {
                    let reason =
                        "the initial values of its variables and of another input's refer to each other"
                            .to_owned();
                    return Err(LinkProblem::Input { file: origins.file(id), reason });
                }
                Some(_) => {}
                None => {
                    states[result] = State::Placed;
                    path.pop();
                    if place != user {
                        work.move_to(place, At::Before(user));
                    }
                }
            }
        }
        next = work.next(user);
    }
    Ok(())
}

/// The ids that must be defined before a declaration. Debug information may name later debug types.
fn operands(work: &Work<'_>, place: Place) -> Vec<Id> {
    let (found, mut ids) = (work.get(place), Vec::new());
    found.for_each_use(|_, id| {
        if found.op() != Op::TypeForwardPointer && !work.op_of(id).is_ext_inst() {
            ids.push(id);
        }
    });
    ids
}
