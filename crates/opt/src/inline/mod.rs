//! Inlining: which calls, and in what order functions are worked on.
//!
//! A function with one call and no other reason to exist is moved into its caller as it is, and
//! optimised there. Any other is optimised first and judged by the size that it has then. So no
//! code is optimised more than once for each copy of it, however deep the calls go.

mod splice;

use rustc_hash::FxHashMap;
use spirvkit_core::analysis::{CallGraph, Lists};
use spirvkit_core::limits::{GROWTH_BUDGET_PER_WORD, MIN_GROWTH_BUDGET_WORDS, UNIVERSAL_CONTROL_FLOW_DEPTH};
use spirvkit_core::spec::{Decoration, FunctionControl, LinkageType, Op};
use spirvkit_core::{Id, IdMap, Instruction, Place, Section};

use crate::body::{Body, Nest};
use crate::effects::can_name_function;
use crate::work::Work;
use crate::{debug, flow};
use splice::{Callee, Caller};

/// Which calls are inlined, as far as the budget goes. `DontInline` is always respected.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Policy {
    Never,
    /// Those that leave the module no larger.
    Size,
    /// Also those of small functions, and of functions marked `Inline`.
    Speed,
    Always,
}

/// For speed, a function is inlined if that adds no more words than this in all. Drivers flatten a
/// shader's calls in any case; a kernel's compiler has chosen its calls with more to go on.
const SHADER_WORDS_FOR_SPEED: usize = 16384;
const KERNEL_WORDS_FOR_SPEED: usize = 64;

#[derive(Clone, Default)]
struct Function {
    definition: Option<Place>,
    calls: usize,
    /// Whether it is needed even when nothing calls it.
    is_root: bool,
    is_inlinable: bool,
    /// Whether it calls a function that may be inlined.
    has_candidates: bool,
    /// Whether it has been given to the optimiser, or is queued for that.
    is_scheduled: bool,
    size: Option<Size>,
    /// Set once it has been given one return; `Some(None)` if that cannot be done.
    template: Option<Option<Template>>,
}

#[derive(Clone, Copy)]
struct Size {
    /// What a copy takes.
    words: usize,
    /// What a call takes.
    call: usize,
    /// What goes besides when the function does.
    overhead: usize,
}

/// A function's body, ready for copying.
#[derive(Clone, Copy)]
struct Template {
    is_one_block: bool,
    /// Whether every path through it returns, as a continue construct requires.
    always_returns: bool,
    depth: u32,
}

/// Where a call stands in structured control flow.
#[derive(Clone, Copy, Default)]
struct Site {
    in_continue: bool,
    depth: u32,
}

pub struct Inliner {
    policy: Policy,
    functions: Vec<Function>,
    /// For the result of each function, one more than its number.
    numbers: IdMap<u32>,
    /// For the result of each call inside a construct, its site.
    sites: FxHashMap<Id, Site>,
    /// The functions to optimise, the next last.
    queue: Vec<u32>,
    /// The words that inlining and unrolling may still add.
    pub budget: usize,
}

impl Inliner {
    pub fn new(work: &Work<'_>, policy: Policy) -> Self {
        let (places, mut numbers) = (work.functions(), work.id_map(0));
        (0u32..).zip(&places).for_each(|(number, &place)| numbers[work.get(place).id(2)] = number + 1);
        let mut functions: Vec<_> = places.iter().map(|&place| Function::new(work, place)).collect();
        let header =
            [Section::EntryPoints, Section::Globals].into_iter().flat_map(|section| work.section(section));
        for found in header.filter(|&found| found.op() != Op::Constant && debug::kind(found).is_none()) {
            found.for_each_use(|_, id| mark_root(&mut functions, numbers[id]));
        }
        let (mut calls, mut words) = (Lists::default(), 0);
        for &place in &places {
            calls.push(work.function(place).filter_map(|found| {
                words += found.words().len();
                if can_name_function(found.op()) {
                    found.for_each_use(|_, id| mark_root(&mut functions, numbers[id]));
                }
                (found.op() == Op::FunctionCall).then(|| numbers[found.id(3)] - 1)
            }));
        }
        let budget = MIN_GROWTH_BUDGET_WORDS.max(words * GROWTH_BUDGET_PER_WORD);
        let mut inliner =
            Self { policy, functions, numbers, sites: FxHashMap::default(), queue: Vec::new(), budget };
        inliner.schedule(&calls);
        inliner
    }

    fn schedule(&mut self, calls: &Lists<u32>) {
        let all = 0..self.functions.len() as u32;
        let mut callees = Lists::default();
        for caller in all.clone() {
            let mut distinct = calls[caller].to_vec();
            distinct.sort_unstable();
            distinct.dedup();
            callees.push(distinct);
        }
        let graph = CallGraph::from_callees(callees);
        let is_live =
            graph.reached_from(all.clone().filter(|&number| self.functions[number as usize].is_root));
        for (_, &callee) in calls.pairs().filter(|&(caller, _)| is_live[caller as usize]) {
            self.functions[callee as usize].calls += 1;
        }
        let recursive = all.filter(|&number| graph.reaches_recursion(number));
        for number in recursive.chain(graph.bottom_up().iter().rev().copied()) {
            let function = &mut self.functions[number as usize];
            function.is_inlinable &= self.policy != Policy::Never && !graph.reaches_recursion(number);
            function.is_scheduled = !function.is_inlinable || function.is_root || function.calls != 1;
            if function.is_scheduled && (is_live[number as usize] || self.policy == Policy::Never) {
                self.queue.push(number);
            }
        }
        for (caller, &callee) in calls.pairs() {
            self.functions[caller as usize].has_candidates |= self.functions[callee as usize].is_inlinable;
        }
    }

    /// The next function to optimise, with its calls inlined.
    pub fn next(&mut self, work: &mut Work<'_>) -> Option<Body> {
        let (number, definition) = loop {
            let number = self.queue.pop()?;
            if let Some(definition) = self.functions[number as usize].definition {
                break (number, definition);
            }
        };
        let mut body = Body::scan(work, definition);
        flow::prune_unreachable(work, &mut body);
        if self.functions[number as usize].has_candidates && self.inline_calls(work, &body) {
            body.rescan(work);
            flow::prune_unreachable(work, &mut body);
        }
        Some(body)
    }

    fn inline_calls(&mut self, work: &mut Work<'_>, body: &Body) -> bool {
        self.note_sites(work, body);
        let (mut caller, mut next) = (Caller::new(body), Some(body.block(0).start));
        while let Some(place) = next.filter(|&place| work.op(place) != Op::FunctionEnd) {
            let found = work.get(place);
            caller.pass(work, found);
            next = work.next(place);
            if found.op() != Op::FunctionCall {
                continue;
            }
            let (callee, site) = (self.numbers[found.id(3)] - 1, self.site(found.id(2)));
            match self.accept(work, callee, site) {
                Some(callee) => {
                    next = caller.splice(work, place, callee, |old, new| {
                        let inner = self.site(old);
                        let (in_continue, depth) =
                            (site.in_continue || inner.in_continue, site.depth + inner.depth);
                        if depth > 0 {
                            self.sites.insert(new, Site { in_continue, depth });
                        }
                    });
                }
                None if !std::mem::replace(&mut self.functions[callee as usize].is_scheduled, true) => {
                    self.queue.push(callee)
                }
                None => {}
            }
        }
        caller.finish(work, body.function)
    }

    fn site(&self, call: Id) -> Site {
        self.sites.get(&call).copied().unwrap_or_default()
    }

    /// Notes where each call stands, and gives the deepest nesting.
    fn note_sites(&mut self, work: &Work<'_>, body: &Body) -> u32 {
        if !work.facts.structured || body.blocks.len() == 1 {
            return 0;
        }
        let nest = Nest::new(work, body);
        for (number, block) in body.numbered() {
            let site = Site { in_continue: nest.at(number).in_continue, depth: nest.at(number).depth };
            for call in block.instructions(work).filter(|found| found.op() == Op::FunctionCall) {
                self.sites.insert(call.id(2), site);
            }
        }
        body.numbered().map(|(number, _)| nest.at(number).depth).max().unwrap_or(0)
    }

    /// Decides on a call, and pays for it out of the budget.
    fn accept(&mut self, work: &mut Work<'_>, callee: u32, site: Site) -> Option<Callee> {
        let function = &mut self.functions[callee as usize];
        let definition = function.definition.filter(|_| function.is_inlinable)?;
        let size = *function.size.get_or_insert_with(|| Size::of(work, definition));
        let is_moved = !function.is_scheduled;
        let saved =
            function.calls * size.call + if function.is_root { 0 } else { size.words + size.overhead };
        let growth = (function.calls * size.words).saturating_sub(saved);
        let allowed = if work.facts.structured { SHADER_WORDS_FOR_SPEED } else { KERNEL_WORDS_FOR_SPEED };
        let is_wanted = match self.policy {
            Policy::Speed => {
                growth <= allowed || control(work.get(definition)).contains(FunctionControl::Inline)
            }
            Policy::Size => growth == 0,
            policy => policy == Policy::Always,
        };
        let budget = self.budget.checked_sub(if is_moved { 0 } else { size.words.saturating_sub(size.call) });
        let budget = budget.filter(|_| is_wanted)?;
        if function.template.is_none() {
            self.functions[callee as usize].template = Some(self.prepare(work, definition));
        }
        let template = self.functions[callee as usize].template??;
        if site.in_continue && !template.always_returns
            || site.depth + template.depth >= UNIVERSAL_CONTROL_FLOW_DEPTH
        {
            return None;
        }
        self.budget = budget;
        Some(Callee { definition, is_one_block: template.is_one_block, is_moved })
    }

    fn prepare(&mut self, work: &mut Work<'_>, definition: Place) -> Option<Template> {
        if !splice::can_copy(work, definition) {
            return None;
        }
        let mut body = Body::scan(work, definition);
        flow::prune_unreachable(work, &mut body);
        let returns = |work: &Work<'_>, end| matches!(work.op(end), Op::Return | Op::ReturnValue);
        flow::merge_returns(work, &mut body).then(|| Template {
            is_one_block: body.blocks.len() == 1 && returns(work, body.block(0).end),
            always_returns: body
                .blocks
                .iter()
                .all(|block| work.op(block.end).is_branch() || returns(work, block.end)),
            depth: self.note_sites(work, &body),
        })
    }
}

fn mark_root(functions: &mut [Function], number: u32) {
    if let Some(function) = functions.get_mut((number as usize).wrapping_sub(1)) {
        function.is_root = true;
    }
}

fn control(definition: Instruction<'_>) -> FunctionControl {
    FunctionControl(definition.word(3))
}

impl Function {
    fn new(work: &Work<'_>, place: Place) -> Self {
        let (id, has_body): (Id, _) =
            (work.get(place).id(2), work.function(place).any(|found| found.op() == Op::Label));
        // Linking may put another definition in the place of a weak one.
        let is_final = work
            .linkage(id)
            .is_none_or(|(_, kind)| matches!(kind, LinkageType::Export | LinkageType::LinkOnceODR));
        let is_refused =
            control(work.get(place)).intersects(FunctionControl::DontInline | FunctionControl::OptNoneEXT);
        Self {
            definition: has_body.then_some(place),
            is_root: work.is_exported(id)
                || work.decoration(id, Decoration::ReferencedIndirectlyINTEL).is_some(),
            is_inlinable: has_body && is_final && !is_refused,
            ..Self::default()
        }
    }
}

impl Size {
    fn of(work: &Work<'_>, definition: Place) -> Self {
        let parameters =
            work.function(definition).filter(|found| found.op() == Op::FunctionParameter).count();
        let is_code = |found: &Instruction<'_>| work.effect(*found) != crate::effects::Effect::Marker;
        let all: usize = work.function(definition).filter(is_code).map(|found| found.words().len()).sum();
        // `OpFunction`, the parameters, the first label and a return; then the end and the type.
        let frame = 5 + 3 * parameters + 4;
        Self { words: all.saturating_sub(frame), call: 4 + parameters, overhead: frame + 4 + parameters }
    }
}
