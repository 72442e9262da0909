//! Functions, variables, constants, types and imports that no entry point or export needs.

use spirvkit_core::spec::{BuiltIn, Decoration, LinkageType, Op, ShaderDebugInfo100 as Info, StorageClass};
use spirvkit_core::{At, Id, IdMap, Instruction, Place, Section};

use crate::debug;
use crate::interfaces;
use crate::work::Work;

/// What is removed if it is unused.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sweep {
    Everything,
    Functions,
    Variables,
    Constants,
}

impl Sweep {
    fn covers(self, op: Op) -> bool {
        match self {
            Self::Everything => true,
            Self::Functions => op == Op::Function,
            Self::Variables => is_variable(op),
            Self::Constants => op.is_constant(),
        }
    }
}

fn is_variable(op: Op) -> bool {
    matches!(op, Op::Variable | Op::UntypedVariableKHR)
}

pub fn remove_dead_globals(work: &mut Work<'_>, sweep: Sweep) {
    let mut marks = Marks { live: work.id_map(true), pending: Vec::new() };
    let functions = work.functions();
    let declarations = [Section::Imports, Section::Sources, Section::Globals]
        .into_iter()
        .flat_map(|section| work.section(section));
    let declarations: Vec<_> =
        declarations.map(Instruction::place).chain(functions.iter().copied()).collect();
    declarations.iter().filter_map(|&place| work.get(place).result()).for_each(|id| marks.live[id] = false);
    for found in declarations.iter().map(|&place| work.get(place)) {
        match found.result() {
            Some(id) if !sweep.covers(found.op()) || is_root(work, found, id) => marks.need(id),
            None if !goes_with_another(found.op()) => found.for_each_use(|_, id| marks.need(id)),
            _ => {}
        }
    }
    mark_from_header(work, &mut marks, sweep, &functions);
    marks.spread(work);
    let is_dead = |work: &Work<'_>, place| work.get(place).result().is_some_and(|id| !marks.live[id]);
    for &place in &declarations {
        if work.op(place) == Op::TypeForwardPointer && !marks.live[work.get(place).id(1)] {
            work.remove(place);
        } else if is_dead(work, place) {
            remove_declaration(work, place);
        }
    }
    interfaces::retain(work, |id| marks.live[id]);
    forget_in_debug_info(work);
    remove_idle_lines(work);
}

fn goes_with_another(op: Op) -> bool {
    op == Op::TypeForwardPointer || is_continuation(op)
}

pub fn is_continuation(op: Op) -> bool {
    matches!(
        op,
        Op::TypeStructContinuedINTEL
            | Op::ConstantCompositeContinuedINTEL
            | Op::SpecConstantCompositeContinuedINTEL
    )
}

/// Whether a declaration matters although no instruction uses it.
fn is_root(work: &Work<'_>, found: Instruction<'_>, id: Id) -> bool {
    let (op, options, has) =
        (found.op(), work.options, |decoration| work.decoration(id, decoration).is_some());
    if work.is_exported(id) {
        return true;
    }
    if op.is_constant() {
        return has(Decoration::BuiltIn) || options.preserve_spec_constants && has(Decoration::SpecId);
    }
    if !is_variable(op) {
        let goes_if_unused =
            matches!(op, Op::Function | Op::Undef | Op::String | Op::ExtInstImport) || op.is_type();
        return !goes_if_unused || has(Decoration::ReferencedIndirectlyINTEL);
    }
    match StorageClass(found.word(3)) {
        // Declaring these makes a fragment shader run once for each sample.
        StorageClass::Input => {
            let built_in =
                work.decoration(id, Decoration::BuiltIn).and_then(|found| Some(BuiltIn(*found.first()?)));
            has(Decoration::Sample) || matches!(built_in, Some(BuiltIn::SampleId | BuiltIn::SamplePosition))
        }
        StorageClass::Private | StorageClass::Workgroup | StorageClass::PushConstant => false,
        StorageClass::CrossWorkgroup => has(Decoration::HostAccessINTEL),
        StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::StorageBuffer => {
            options.preserve_bindings && (has(Decoration::Binding) || has(Decoration::DescriptorSet))
        }
        // Outputs, ray payloads and their like are matched with other stages.
        _ => true,
    }
}

fn mark_from_header(work: &Work<'_>, marks: &mut Marks, sweep: Sweep, functions: &[Place]) {
    let keeps_interfaces = work.options.preserve_interface || sweep != Sweep::Everything;
    for entry in work.section(Section::EntryPoints) {
        entry.for_each_use(|_, id| {
            if keeps_interfaces || entry.op() != Op::EntryPoint || !is_variable(work.op_of(id)) {
                marks.need(id);
            }
        });
    }
    for section in [Section::Capabilities, Section::Extensions, Section::ExecutionModes] {
        work.section(section).for_each(|found| found.for_each_use(|_, id| marks.need(id)));
    }
    // What decorates an id inside a function is not met on the way through that.
    for found in work.section(Section::Annotations) {
        if found.op() == Op::DecorateId && marks.live[found.id(1)] {
            found.for_each_use(|_, id| marks.need(id));
        } else if found.op() == Op::Decorate && found.word(2) == Decoration::ConditionalINTEL.0 {
            marks.need(found.id(3));
        }
    }
    // Lines and non-semantic instructions can stand between functions.
    let ends =
        functions.iter().map(|&function| work.previous(function)).chain([work.last(Section::Functions)]);
    for end in ends {
        let between = std::iter::successors(end, |&place| work.previous(place)).map(|place| work.get(place));
        for found in between.take_while(|found| found.op() != Op::FunctionEnd) {
            found.for_each_use(|_, id| marks.need(id));
        }
    }
}

struct Marks {
    /// False for the declarations that nothing has needed yet.
    live: IdMap<bool>,
    pending: Vec<Id>,
}

impl Marks {
    #[inline]
    fn need(&mut self, id: Id) {
        if !self.live[id] {
            self.live[id] = true;
            self.pending.push(id);
        }
    }

    fn spread(&mut self, work: &Work<'_>) {
        while let Some(id) = self.pending.pop() {
            let Some(definition) = work.definition(id) else { continue };
            let place = definition.place();
            if definition.op() == Op::Function {
                work.function(place).for_each(|found| found.for_each_use(|_, id| self.need(id)));
            } else {
                let continuations =
                    work.starting_at(place).skip(1).take_while(|next| is_continuation(next.op()));
                continuations.for_each(|next| next.for_each_use(|_, id| self.need(id)));
                let weak = weak_word(definition);
                definition.for_each_use(|at, id| {
                    if Some(at) != weak || work.op_of(id) != Op::Function && !is_variable(work.op_of(id)) {
                        self.need(id);
                    }
                });
            }
            for found in work
                .attachments(id)
                .filter(|found| matches!(found.op(), Op::DecorateId | Op::MemberDecorateIdEXT))
            {
                found.for_each_use(|_, id| self.need(id));
            }
        }
    }
}

/// The word in which debug information names a function or a variable without needing it.
fn weak_word(instruction: Instruction<'_>) -> Option<usize> {
    match debug::kind(instruction)? {
        Info::DebugGlobalVariable => Some(12),
        Info::DebugFunction if !instruction.is_non_semantic() => Some(14),
        _ => None,
    }
}

fn forget_in_debug_info(work: &mut Work<'_>) {
    let dangling = |found: Instruction<'_>| {
        weak_word(found)
            .filter(|&at| found.get(at).is_some_and(|id| work.place_of(id).is_none()))
            .map(|at| (found.place(), at))
    };
    let dangling: Vec<_> = work.section(Section::Globals).filter_map(dangling).collect();
    let mut nothings: Vec<(u32, Id)> = Vec::new();
    for (place, at) in dangling {
        let (void, set) = (work.get(place).id(1), work.get(place).word(3));
        if !nothings.iter().any(|found| found.0 == set) {
            nothings
                .push((set, work.emit(At::Before(place), Op::ExtInst, void, &[set, Info::DebugInfoNone.0])));
        }
        nothings.iter().filter(|found| found.0 == set).for_each(|found| work.set_id(place, at, found.1));
    }
}

fn remove_declaration(work: &mut Work<'_>, place: Place) {
    if work.op(place) == Op::Function {
        return work.remove_function(place);
    }
    while let Some(next) = work.next(place).filter(|&next| is_continuation(work.op(next))) {
        work.remove(next);
    }
    work.remove(place);
}

/// Removes the lines of declarations that have gone.
fn remove_idle_lines(work: &mut Work<'_>) {
    let is_line = |work: &Work<'_>, place| matches!(work.op(place), Op::Line | Op::NoLine);
    let mut next = work.first(Section::Globals).filter(|_| work.facts.has_locations);
    while let Some(place) = next {
        next = work.next(place);
        if is_line(work, place) && next.is_some_and(|next| is_line(work, next)) {
            work.remove(place);
        }
    }
}

impl Work<'_> {
    /// The name and the kind of an id's linkage.
    pub fn linkage(&self, id: Id) -> Option<(spirvkit_core::LiteralString<'_>, LinkageType)> {
        let (&kind, name) = self.decoration(id, Decoration::LinkageAttributes)?.split_last()?;
        Some((spirvkit_core::LiteralString::read(name), LinkageType(kind)))
    }

    pub fn is_exported(&self, id: Id) -> bool {
        self.linkage(id).is_some_and(|(_, kind)| kind != LinkageType::Import)
    }

    /// Removes a function, with the line just before it.
    pub fn remove_function(&mut self, function: Place) {
        while let Some(line) =
            self.previous(function).filter(|&line| matches!(self.op(line), Op::Line | Op::NoLine))
        {
            self.remove(line);
        }
        let mut next = Some(function);
        while let Some(place) = next {
            next = self.next(place).filter(|_| self.op(place) != Op::FunctionEnd);
            self.remove(place);
        }
    }
}
