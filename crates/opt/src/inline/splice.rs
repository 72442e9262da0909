//! Putting a copy of a function's body in the place of a call.

use rustc_hash::FxHashMap;
use spirvkit_core::spec::{
    Decoration, FunctionParameterAttribute, Op, ShaderDebugInfo100 as Info, StorageClass,
};
use spirvkit_core::{At, Id, Instruction, Place};

use crate::body::Body;
use crate::debug::{self, InlinedAt, Location};
use crate::work::Work;

/// Whether a body means the same inside another function.
pub fn can_copy(work: &Work<'_>, definition: Place) -> bool {
    work.function(definition).all(|found| match found.op() {
        Op::VariableLengthArrayINTEL | Op::UntypedVariableLengthArrayINTEL => false,
        Op::UntypedVariableKHR => found.words().len() <= 5,
        Op::FunctionParameter if is_by_value(work, found.id(2)) => {
            work.pointee(found.id(2)).is_some_and(|(class, _)| class == StorageClass::Function)
        }
        _ => true,
    })
}

/// Whether a pointer parameter points to the callee's own copy.
fn is_by_value(work: &Work<'_>, parameter: Id) -> bool {
    let by_value = [Decoration::FuncParamAttr.0, FunctionParameterAttribute::ByVal.0];
    work.has_attachments(parameter)
        && work.decorations(parameter).any(|found| found.words_from(2) == by_value)
}

/// A function with at most one return.
#[derive(Clone, Copy)]
pub struct Callee {
    pub definition: Place,
    pub is_one_block: bool,
    /// Whether this is its only call, so that its body can be taken instead of copied.
    pub is_moved: bool,
}

/// A walk through the function that calls are inlined into.
pub struct Caller {
    entry: Place,
    /// The label of the block that the walk is in.
    block: Place,
    location: Location,
    /// For each block that has been split its last piece, and for each last piece the block.
    last_pieces: FxHashMap<Id, Id>,
    origins: FxHashMap<Id, Id>,
    has_changed: bool,
}

impl Caller {
    pub fn new(body: &Body) -> Self {
        let entry = body.block(0).start;
        let (last_pieces, origins) = Default::default();
        Self { entry, block: entry, location: Location::default(), last_pieces, origins, has_changed: false }
    }

    #[inline]
    pub fn pass(&mut self, work: &Work<'_>, instruction: Instruction<'_>) {
        if instruction.op() == Op::Label {
            self.block = instruction.place();
        }
        if work.facts.has_locations {
            self.location.pass(instruction);
        }
    }

    /// Inlines a call, and gives the place to walk on from.
    /// `on_call` gets the old and the new result of each call in the body.
    pub fn splice(
        &mut self,
        work: &mut Work<'_>,
        call: Place,
        Callee { definition, is_one_block, is_moved }: Callee,
        mut on_call: impl FnMut(Id, Id),
    ) -> Option<Place> {
        let (before, at) = (work.previous(call)?, At::Before(call));
        let rest = (!is_one_block).then(|| work.fresh_id());
        let (originals, mut names) = (self.body_of(work, definition), work.table());
        if !is_moved {
            work.name_copies(&originals, &mut names);
        }
        for (parameter, bound) in self.bind_parameters(work, call, definition) {
            if is_moved { work.alias(parameter, bound) } else { names.set(parameter, bound.0) }
        }
        let take = |work: &mut Work<'_>, at, original| {
            if is_moved {
                work.move_to(original, at);
                original
            } else {
                work.copy(at, original, |id| names.rename(id))
            }
        };
        if let Some(rest) = rest {
            self.open_blocks(work, call, names.rename(work.get(originals[0]).id(1)), rest);
        }
        let (mut inlined_at, mut location, mut value) = (InlinedAt::new(self.location), self.location, None);
        for &original in &originals[usize::from(is_one_block)..] {
            let found = work.get(original);
            match found.op() {
                Op::Variable | Op::UntypedVariableKHR => {
                    let variable = take(work, At::After(self.entry), original);
                    store_initial_value(work, variable, at);
                }
                Op::Return | Op::ReturnValue => {
                    value = found.get(1).map(|id| names.rename(id));
                    rest.into_iter().for_each(|rest| _ = work.insert(at, Op::Branch, &[rest.0]));
                }
                op => {
                    let (old, kind) = (found.id(2), debug::kind(found));
                    let copy = take(work, at, original);
                    location.pass(work.get(copy));
                    if op == Op::FunctionCall {
                        on_call(old, names.rename(old));
                    } else if kind == Some(Info::DebugScope) {
                        inlined_at.apply(work, copy);
                    }
                }
            }
        }
        work.recycle(names);
        if is_moved {
            empty(work, definition);
        }
        if let Some(rest) = rest {
            work.insert(at, Op::Label, &[rest.0]);
            location = Location::default();
        }
        self.location.restore(work, location, call);
        replace_call(work, call, value);
        self.has_changed = true;
        work.next(before)
    }

    /// What is copied: the blocks, without what ties debug information to the function itself.
    fn body_of(&self, work: &Work<'_>, definition: Place) -> Vec<Place> {
        let blocks = work.function(definition).skip_while(|found| found.op() != Op::Label);
        blocks
            .filter(|&found| debug::kind(found) != Some(Info::DebugFunctionDefinition))
            .map(Instruction::place)
            .collect()
    }

    /// Each parameter, and what stands for it.
    fn bind_parameters(&self, work: &mut Work<'_>, call: Place, definition: Place) -> Vec<(Id, Id)> {
        let parameters = work.function(definition).take_while(|found| found.op() != Op::Label);
        let parameters = parameters
            .filter(|found| found.op() == Op::FunctionParameter)
            .map(|found| (found.id(1), found.id(2)));
        let pairs: Vec<_> = parameters.zip(work.get(call).ids_from(4).iter().copied()).collect();
        let bind = |((type_id, parameter), argument): ((Id, Id), Id)| {
            let mut bound = argument;
            if let Some((class, pointee)) = work.pointee(parameter).filter(|_| is_by_value(work, parameter)) {
                bound = work.emit(At::After(self.entry), Op::Variable, type_id, &[class.0]);
                if let Some(&[alignment]) = work.decoration(parameter, Decoration::Alignment) {
                    work.decorate(bound, Decoration::Alignment, &[alignment]);
                }
                let value = work.emit(At::Before(call), Op::Load, pointee, &[argument.0]);
                work.insert(At::Before(call), Op::Store, &[bound.0, value.0]);
            } else if work.decoration(parameter, Decoration::NonUniform).is_some() {
                bound = work.emit(At::Before(call), Op::CopyObject, type_id, &[argument.0]);
                work.decorate(bound, Decoration::NonUniform, &[]);
            }
            (parameter, bound)
        };
        pairs.into_iter().map(bind).collect()
    }

    /// Ends the current block before the call with a branch to `first`. What follows the call will
    /// be the block `rest`.
    fn open_blocks(&mut self, work: &mut Work<'_>, call: Place, first: Id, rest: Id) {
        let label = work.get(self.block).id(1);
        let origin = self.origins.remove(&label);
        if origin.is_none() {
            keep_loop_header(work, call, label, first);
        }
        work.insert(At::Before(call), Op::Branch, &[first.0]);
        self.last_pieces.insert(origin.unwrap_or(label), rest);
        self.origins.insert(rest, origin.unwrap_or(label));
    }

    /// Applies aliases and mends what splitting blocks has broken. Returns whether anything was inlined.
    pub fn finish(self, work: &mut Work<'_>, function: Place) -> bool {
        if !self.has_changed {
            return false;
        }
        let (mut next, mut homes, mut block) = (Some(function), FxHashMap::default(), 0);
        while let Some(place) = next.filter(|&place| work.op(place) != Op::FunctionEnd) {
            work.resolve_uses(place);
            next = work.next(place);
            match work.op(place) {
                Op::Label => block = place.0,
                Op::Phi => work.map_uses(place, |id| self.last_pieces.get(&id).copied().unwrap_or(id)),
                Op::SampledImage => _ = homes.insert(work.get(place).id(2), block),
                Op::ExtInst if debug::kind(work.get(place)) == Some(Info::DebugDeclare) => {
                    debug::mend_declare(work, place)
                }
                _ => {}
            }
            if work.contains(place) && !homes.is_empty() {
                repeat_sampled_images(work, place, |id| homes.get(&id).is_some_and(|&home| home != block));
            }
        }
        true
    }
}

/// A variable that has moved to the caller's entry must get its initial value at each call.
fn store_initial_value(work: &mut Work<'_>, variable: Place, at: At) {
    if let (Op::Variable, &[type_id, result, class, initial]) =
        (work.op(variable), work.get(variable).words_from(1))
    {
        work.replace(variable, Op::Variable, &[type_id, result, class]);
        work.insert(at, Op::Store, &[result, initial]);
    }
}

/// Leaves a function whose body has been taken with one that is never reached.
fn empty(work: &mut Work<'_>, definition: Place) {
    let mut next = work.next(definition);
    while let Some(place) = next {
        if work.op(place) == Op::FunctionEnd {
            work.emit_label(At::Before(place));
            work.insert(At::Before(place), Op::Unreachable, &[]);
            return;
        }
        next = work.next(place);
        if work.op(place) != Op::FunctionParameter {
            work.remove(place);
        }
    }
}

fn replace_call(work: &mut Work<'_>, call: Place, value: Option<Id>) {
    let type_id = work.get(call).id(1);
    if work.op_of(type_id) == Op::TypeVoid {
        return work.remove(call);
    }
    let value = value.unwrap_or_else(|| work.undefined(type_id));
    work.replace_value(call, value);
}

/// If the call is in a loop's header, moves the `OpLoopMerge` up so that it stays in the block
/// that the back edge goes to.
fn keep_loop_header(work: &mut Work<'_>, call: Place, label: Id, first: Id) {
    let last = work.starting_at(call).find(|found| found.op() == Op::LoopMerge || found.op().is_terminator());
    let Some(declaration) = last.filter(|found| found.op() == Op::LoopMerge) else { return };
    let (place, exits) = (declaration.place(), [declaration.id(1), declaration.id(2), label]);
    let Some(branch) = work.starting_at(place).find(|found| found.op().is_terminator()) else { return };
    let end = branch.place();
    // A header may split two ways inside its loop; any other block needs a selection for that.
    if work.facts.structured
        && branch.op() == Op::BranchConditional
        && !branch.branch_targets().any(|id| exits.contains(&id))
    {
        work.insert(At::After(end), Op::Unreachable, &[]);
        let merge = work.emit_label(At::After(end));
        work.insert(At::Before(end), Op::SelectionMerge, &[merge.0, 0]);
    }
    work.move_to(place, At::Before(call));
    if exits[1] == label {
        work.set_id(place, 2, first);
    }
}

/// An `OpSampledImage` must be in the block that uses it: repeats those that `is_elsewhere`.
fn repeat_sampled_images(work: &mut Work<'_>, user: Place, is_elsewhere: impl Fn(Id) -> bool) {
    let mut strays = Vec::new();
    work.get(user).for_each_use(|at, id| {
        strays.extend(work.place_of(id).filter(|_| is_elsewhere(id)).map(|place| (at, id, place)))
    });
    for (at, old, original) in strays {
        let new = work.fresh_id();
        work.copy(At::Before(user), original, |id| if id == old { new } else { id });
        work.set_id(user, at, new);
    }
}
