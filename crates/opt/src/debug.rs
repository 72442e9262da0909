//! Source lines, scopes and variables: keeping them true as code moves and goes.

use rustc_hash::FxHashMap;
use spirvkit_core::spec::{ExtInstSet, Op, ShaderDebugInfo100 as Info};
use spirvkit_core::{At, Id, Instruction, Place};

use crate::body::Block;
use crate::effects::Effect;
use crate::work::{Words, Work};

/// Which debug-info instruction this is. The sets agree on the numbers that passes look at.
#[inline]
pub fn kind(instruction: Instruction<'_>) -> Option<Info> {
    instruction.extended().filter(|(set, _)| set.is_debug_info()).map(|(_, number)| Info(number))
}

/// The number of the word with the value or variable that a `DebugDeclare` or `DebugValue` is about.
pub fn subject_word(instruction: Instruction<'_>) -> Option<usize> {
    let is_oldest_set = instruction.extended()?.0 == ExtInstSet::DebugInfo;
    match kind(instruction)? {
        Info::DebugValue if is_oldest_set => Some(5),
        Info::DebugDeclare | Info::DebugValue => Some(6),
        _ => None,
    }
}

/// The scope, `OpLine` and `DebugLine` that are in force at some point of a block.
#[derive(Clone, Copy, Default)]
pub struct Location([Option<Place>; 3]);

const SCOPE: usize = 0;
const LINE: usize = 1;
const DEBUG_LINE: usize = 2;

/// Which part of a [`Location`] an instruction sets, and whether to something.
#[inline]
fn located_part(instruction: Instruction<'_>) -> Option<(usize, bool)> {
    match instruction.op() {
        Op::Line => Some((LINE, true)),
        Op::NoLine => Some((LINE, false)),
        _ => match kind(instruction)? {
            Info::DebugScope => Some((SCOPE, true)),
            Info::DebugNoScope => Some((SCOPE, false)),
            Info::DebugLine => Some((DEBUG_LINE, true)),
            Info::DebugNoLine => Some((DEBUG_LINE, false)),
            _ => None,
        },
    }
}

impl Location {
    /// Moves past an instruction.
    #[inline]
    pub fn pass(&mut self, instruction: Instruction<'_>) {
        if instruction.op() == Op::Label {
            *self = Self::default();
        } else if let Some((part, is_set)) = located_part(instruction) {
            self.0[part] = is_set.then(|| instruction.place());
        }
    }

    /// Puts this location in force before `place`, where `current` is.
    pub fn restore(self, work: &mut Work<'_>, current: Self, place: Place) {
        for (part, (wanted, current)) in self.0.into_iter().zip(current.0).enumerate() {
            match (wanted, current) {
                (Some(marker), _) if wanted != current => {
                    let (old, new) = (work.get(marker).result(), (part != LINE).then(|| work.fresh_id()));
                    work.insert_copy(At::Before(place), marker, |id| {
                        new.filter(|_| Some(id) == old).unwrap_or(id)
                    });
                }
                (None, Some(_)) if part == LINE => drop(work.insert(At::Before(place), Op::NoLine, &[])),
                (None, Some(marker)) => {
                    let end = if part == SCOPE { Info::DebugNoScope } else { Info::DebugNoLine };
                    emit_like(work, At::Before(place), marker, end, &[]);
                }
                _ => {}
            }
        }
    }

    fn line(self, work: &Work<'_>) -> u32 {
        let extended = self.0[DEBUG_LINE].and_then(|line| work.bits(work.get(line).id(6)));
        extended.map(|line| line as u32).or(self.0[LINE].map(|line| work.get(line).word(2))).unwrap_or(0)
    }
}

/// Adds an instruction of the set that `model` is from.
fn emit_like(work: &mut Work<'_>, at: At, model: Place, kind: Info, operands: &[u32]) -> Id {
    let model = work.get(model);
    let (void, mut words) = (model.id(1), Words::from_slice(&[model.word(3), kind.0]));
    words.extend_from_slice(operands);
    work.emit(at, Op::ExtInst, void, &words)
}

const GLOBALS_END: At = At::End(spirvkit_core::Section::Globals);

/// Makes the scopes of an inlined body say where it was called from.
pub struct InlinedAt {
    call: Location,
    /// For the callee's own `DebugInlinedAt`s, and for none, the one that ends at this call.
    extended: FxHashMap<Id, Id>,
}

impl InlinedAt {
    pub fn new(call: Location) -> Self {
        Self { call, extended: FxHashMap::default() }
    }

    /// Updates a copied `DebugScope`.
    pub fn apply(&mut self, work: &mut Work<'_>, scope: Place) {
        let Some(outer) = self.call.0[SCOPE] else { return };
        let (mut chain, mut link) = (Vec::new(), work.get(scope).id(6));
        while let Some(step) = work.definition(link).filter(|_| !self.extended.contains_key(&link)) {
            self.extended.insert(link, link);
            chain.push(step.place());
            link = step.id(7);
        }
        let mut inlined_at =
            self.extended.get(&link).copied().unwrap_or_else(|| self.describe_call(work, outer));
        for step in chain.into_iter().rev() {
            let (old, operands) =
                (work.get(step).id(2), [work.get(step).word(5), work.get(step).word(6), inlined_at.0]);
            inlined_at = emit_like(work, GLOBALS_END, step, Info::DebugInlinedAt, &operands);
            self.extended.insert(old, inlined_at);
        }
        let operands: Words = (1..6).map(|at| work.get(scope).word(at)).chain([inlined_at.0]).collect();
        work.replace(scope, Op::ExtInst, &operands);
    }

    fn describe_call(&mut self, work: &mut Work<'_>, scope: Place) -> Id {
        let line = self.call.line(work);
        let line = if work.get(scope).is_non_semantic() { work.unsigned(line).0 } else { line };
        let operands = [&[line], work.get(scope).words_from(5)].concat();
        let id = emit_like(work, GLOBALS_END, scope, Info::DebugInlinedAt, &operands);
        self.extended.insert(Id::NONE, id);
        id
    }
}

/// Says that the variable of a `DebugDeclare`, or its part at `path`, has `value` from `at` on.
pub fn describe_value(work: &mut Work<'_>, at: At, declare: Place, path: &[u32], value: Id) {
    let declaration = work.get(declare);
    if declaration.extended().is_some_and(|(set, _)| set != ExtInstSet::DebugInfo) {
        let mut operands = Words::from_slice(&[declaration.word(5), value.0]);
        operands.extend_from_slice(declaration.words_from(7));
        operands.extend(path.iter().map(|&index| work.unsigned(index).0));
        emit_like(work, at, declare, Info::DebugValue, &operands);
    }
}

/// Mends a `DebugDeclare` whose parameter has been replaced by an argument that is no variable.
pub fn mend_declare(work: &mut Work<'_>, declare: Place) {
    let subject = work.get(declare).id(6);
    let is_declarable =
        matches!(work.op_of(subject), Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter);
    if let Some(type_id) =
        work.type_of(subject).filter(|&found| !is_declarable && work.op_of(found) != Op::TypeVoid)
    {
        if !work.is_pointer_type(type_id) {
            describe_value(work, At::Before(declare), declare, &[], subject);
        }
        work.remove(declare);
    }
}

/// Removes the lines and scopes of a block that cover no instruction or repeat what is in force.
pub fn drop_idle_locations(work: &mut Work<'_>, block: Block) {
    let (mut in_force, mut pending) = (Location::default(), [None::<Place>; 3]);
    let mut cursor = block.cursor(work);
    while let Some(place) = cursor.advance(work) {
        if let Some((part, _)) = located_part(work.get(place)) {
            if let Some(idle) = pending[part].replace(place) {
                work.remove(idle);
            }
            continue;
        }
        let is_scope_changing = pending[SCOPE].is_some();
        for part in [SCOPE, LINE, DEBUG_LINE] {
            let Some(marker) = pending[part].take() else { continue };
            let (old, new) = (in_force.0[part].map(|old| work.get(old)), work.get(marker));
            let skipped = if part == LINE { 1 } else { 3 };
            let is_set = located_part(new) == Some((part, true));
            let repeats = old.map_or(!is_set, |old| old.words_from(skipped) == new.words_from(skipped));
            if repeats && (part == SCOPE || !is_scope_changing) {
                work.remove(marker);
            } else {
                in_force.pass(work.get(marker));
            }
        }
    }
}

/// Whether a block has nothing but markers between its label and its terminator.
pub fn is_empty(work: &Work<'_>, block: Block) -> bool {
    block.instructions(work).all(|found| found.place() == block.end || work.effect(found) == Effect::Marker)
}
