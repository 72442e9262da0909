//! Instructions whose results are never used, and variables that are never read.

use spirvkit_core::spec::{Op, ShaderDebugInfo100 as Info, StorageClass};
use spirvkit_core::{Id, Instruction, Place};

use crate::body::Body;
use crate::debug;
use crate::effects::{Effect, is_plain_access};
use crate::work::{Table, Work};

/// The state of a value that is needed. Other states are one more than an index in `waiting`.
const LIVE: u32 = u32::MAX;

struct Liveness {
    states: Table,
    /// Instructions that are needed only if some id is, each with the next for the same id.
    waiting: Vec<(Place, u32)>,
    revived: Vec<Place>,
}

/// Walks backwards, so that most values are known to be needed before their definition comes up.
pub fn remove_dead_code(work: &mut Work<'_>, body: &Body) {
    let Some(last) = body.blocks.last() else { return };
    let mut liveness = Liveness { states: work.table(), waiting: Vec::new(), revived: Vec::new() };
    let (mut doubtful, mut markers, mut next) = (Vec::new(), Vec::new(), Some(last.end));
    while let Some(place) = next.filter(|&place| place != body.block(0).start) {
        let instruction = work.get(place);
        match owner(work, instruction) {
            Owner::Marker => markers.push(place),
            Owner::Id(id) if !liveness.is_live(id) => {
                liveness.wait(id, place);
                doubtful.push((place, id));
            }
            _ => liveness.keep(work, instruction),
        }
        next = work.previous(place);
    }
    doubtful.retain(|&(_, id)| !liveness.is_live(id));
    doubtful.iter().for_each(|&(place, _)| work.remove(place));
    markers.iter().for_each(|&marker| forget_subject(work, marker));
    if !markers.is_empty() {
        body.blocks.iter().for_each(|&block| debug::drop_idle_locations(work, block));
    }
    work.recycle(liveness.states);
}

/// What an instruction is there for.
enum Owner {
    Itself,
    /// Its result, or the variable that it writes.
    Id(Id),
    Marker,
}

#[inline]
fn owner(work: &Work<'_>, instruction: Instruction<'_>) -> Owner {
    let is_local = |base| {
        work.defined_by(base, Op::Variable).is_some_and(|found| found.word(3) == StorageClass::Function.0)
    };
    let written = || {
        Some(work.base_of(instruction.id(1))).filter(|&base| is_local(base)).map_or(Owner::Itself, Owner::Id)
    };
    match instruction.op() {
        Op::Store if is_plain_access(instruction) && !work.facts.has_volatile => written(),
        Op::LifetimeStart | Op::LifetimeStop => written(),
        _ => match work.effect(instruction) {
            Effect::Acts => Owner::Itself,
            Effect::Marker => Owner::Marker,
            _ => Owner::Id(instruction.id(2)),
        },
    }
}

impl Liveness {
    #[inline]
    fn is_live(&self, id: Id) -> bool {
        self.states.get(id) == Some(LIVE)
    }

    fn wait(&mut self, id: Id, place: Place) {
        self.waiting.push((place, self.states.get(id).unwrap_or(0)));
        self.states.set(id, self.waiting.len() as u32);
    }

    #[inline]
    fn keep(&mut self, work: &Work<'_>, instruction: Instruction<'_>) {
        instruction.for_each_use(|_, id| self.need(id));
        while let Some(place) = self.revived.pop() {
            work.get(place).for_each_use(|_, id| self.need(id));
        }
    }

    #[inline]
    fn need(&mut self, id: Id) {
        let mut state = self.states.get(id).unwrap_or(0);
        self.states.set(id, LIVE);
        while let Some(&(place, next)) = self.waiting.get((state as usize).wrapping_sub(1)) {
            self.revived.push(place);
            state = next;
        }
    }
}

/// Makes a `DebugValue` say that its value is gone, and removes the `DebugDeclare` of a variable that is.
fn forget_subject(work: &mut Work<'_>, marker: Place) {
    let instruction = work.get(marker);
    let Some(at) = debug::subject_word(instruction).filter(|&at| work.place_of(instruction.id(at)).is_none())
    else {
        return;
    };
    if debug::kind(instruction) == Some(Info::DebugValue) {
        let any_type = work.declare(Op::TypeInt, &[32, 0]);
        let nothing = work.undefined(any_type);
        work.set_id(marker, at, nothing);
    } else {
        work.remove(marker);
    }
}
