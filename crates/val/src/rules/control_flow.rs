//! Branches, phis and dominance (sections 2.16.1 and 3.3.17).

use spirvkit_core::analysis::{Cfg, Dominators};
use spirvkit_core::{Block, Function};

use super::prelude::*;
use super::structured_control_flow;
use crate::context::Use;

rules! {
    TARGET = "branch-target": "Branches and merges name blocks of their function, but never its first.";
    BRANCH = "branch": "A branch has a condition or selector of the right type, and its weights in pairs.";
    PHI = "phi": "A phi has one value of its type for each block that branches to its own.";
    DOMINANCE = "dominance": "A value's definition dominates its uses.";
    ORDER = "block-order": "A block comes after the blocks that dominate it.";
    LOOP_CONTROL = "loop-control": "The hints on a loop do not contradict each other.";
    LIFETIME = "lifetime": "A lifetime is that of a Function pointer.";
    SWITCH_LIMIT = "limit-switch": "A switch is within the limit on cases.";
}

pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        check(&[Op::BranchConditional], conditional),
        check(&[Op::Switch], switch),
        check(&[Op::LoopMerge], loop_control),
        check(&[Op::Phi], phi_types),
        check(&[Op::LifetimeStart, Op::LifetimeStop], lifetime),
    ],
    module: Some(check_functions),
};

fn conditional(at: Site<'_>) -> Check {
    at.expect(1, BRANCH, &BOOL)?;
    let weights = at.words_from(4).len();
    require!(at, matches!(weights, 0 | 2), BRANCH, "there must be 2 weights or none, not {weights}");
    let is_allowed = at.id(2) != at.id(3) || at.cx.version < Version::V1_6;
    require!(
        at,
        is_allowed,
        BRANCH,
        "from SPIR-V 1.6 the two targets must differ, but both are {}",
        at.id(2)
    );
    Ok(())
}

fn switch(at: Site<'_>) -> Check {
    at.expect(1, BRANCH, &INT)?;
    let (cases, limit) = (at.switch_cases().len(), at.cx.options.limits.switch_branches);
    require!(at, cases <= limit as usize, SWITCH_LIMIT, "it has {cases} cases, past the limit of {limit}");
    Ok(())
}

fn loop_control(at: Site<'_>) -> Check {
    use LoopControl as L;
    let control = LoopControl(at.word(3));
    let unrolling = control & (L::Unroll | L::PeelCount | L::PartialCount);
    let is_consistent = !control.contains(L::DontUnroll) || unrolling.is_empty();
    require!(at, is_consistent, LOOP_CONTROL, "DontUnroll cannot go with {unrolling}");
    if control.contains(L::IterationMultiple) {
        let earlier = (control & (L::DependencyLength | L::MinIterations | L::MaxIterations)).iter().count();
        require!(
            at,
            at.word(4 + earlier) != 0,
            LOOP_CONTROL,
            "IterationMultiple must be at least 1, but is 0"
        );
    }
    Ok(())
}

fn lifetime(at: Site<'_>) -> Check {
    at.expect(1, LIFETIME, &POINTER.in_storage(&[StorageClass::Function]))?;
    let is_allowed = at.word(2) == 0 || at.cx.has(Capability::Addresses);
    require!(at, is_allowed, LIFETIME, "without Addresses the size must be 0, but is {}", at.word(2));
    Ok(())
}

fn phi_types(at: Site<'_>) -> Check {
    let (cx, result) = (at.cx, at.result_ty());
    let is_allowed = match result.op {
        Op::TypeVoid => false,
        Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => {
            cx.options.before_hlsl_legalization || cx.has(Capability::BindlessTextureNV)
        }
        _ => {
            !result.is_pointer()
                || cx.addressing != AddressingModel::Logical
                || cx.features.has_variable_pointers()
        }
    };
    require!(at, is_allowed, PHI, "with these capabilities a phi cannot have the type {result}");
    for &id in at.ids_from(3).iter().step_by(2) {
        require!(
            at,
            cx.type_of(id) == result,
            PHI,
            "each value must be {result}, but {id} has type {}",
            cx.type_of(id)
        );
    }
    Ok(())
}

fn check_functions(cx: &Context<'_>) {
    let mut rest = &cx.distant_uses[..];
    let reconverging = structured_control_flow::reconverging_functions(cx);
    for function in cx.module.functions() {
        let uses;
        (uses, rest) =
            rest.split_at(rest.iter().take_while(|found| found.user < function.indexes().end).count());
        let _ =
            check_function(cx, function, uses, reconverging.get(function.index() as usize) == Some(&true));
    }
}

/// A function whose branches all go to its own blocks, with its graph.
pub struct Flow<'c> {
    pub cx: &'c Context<'c>,
    pub function: Function<'c>,
    pub cfg: Cfg,
    entry: u32,
}

impl<'c> Flow<'c> {
    /// The block that defines `id`, or a number past all blocks if that is not in this function.
    pub fn block_of(&self, id: Id) -> u32 {
        self.cx.ids[id].block.wrapping_sub(self.entry)
    }

    pub fn label(&self, block: u32) -> Id {
        self.function.block_at(block).id()
    }

    pub fn terminator(&self, block: u32) -> Site<'c> {
        let block = self.function.block_at(block);
        self.cx.site(block.terminator().unwrap_or(block.label()))
    }
}

fn check_function(cx: &Context<'_>, function: Function<'_>, uses: &[Use], reconverges: bool) -> Check {
    let Some(first) = function.blocks().next() else { return Ok(()) };
    let (entry, count) = (cx.ids[first.id()].block, function.blocks().len());
    if count == 1 && first.terminator().is_none_or(|terminator| !terminator.op().is_branch()) {
        return Ok(());
    }
    let number = |label: Id| cx.ids[label].block.wrapping_sub(entry);
    let mut is_sound = true;
    for block in function.blocks() {
        is_sound &= check_targets(cx, block, |label| number(label) as usize).is_ok();
    }
    if !is_sound {
        return Err(Failed);
    }
    let cfg = Cfg::from_successors(count, |block| {
        function.block_at(block).terminator().into_iter().flat_map(|last| last.branch_targets()).map(number)
    });
    let (dominators, flow) = (Dominators::new(&cfg), Flow { cx, function, cfg, entry });
    check_dominance(&flow, &dominators, uses)?;
    if cx.has(Capability::Shader) { structured_control_flow::check(&flow, reconverges) } else { Ok(()) }
}

fn check_targets(cx: &Context<'_>, block: Block<'_>, number: impl Fn(Id) -> usize) -> Check {
    let check = |at: Site<'_>, label: Id| {
        require!(
            at,
            cx.op_of(label) == Op::Label,
            TARGET,
            "{label} must be a label, but is an {}",
            cx.op_of(label)
        );
        require!(
            at,
            number(label) < block.function().blocks().len(),
            TARGET,
            "{label} is in another function"
        );
        require!(at, number(label) != 0, TARGET, "{label} is the first block, which nothing may branch to");
        // With the rule dropped there is still no graph to check.
        if number(label) < block.function().blocks().len() { Ok(()) } else { Err(Failed) }
    };
    if let Some(merge) = block.merge() {
        let labels = if merge.op() == Op::LoopMerge { 2 } else { 1 };
        merge.ids_from(1)[..labels].iter().try_for_each(|&label| check(cx.site(merge), label))?;
    }
    block
        .terminator()
        .map_or(Ok(()), |last| last.branch_targets().try_for_each(|label| check(cx.site(last), label)))
}

fn check_dominance(flow: &Flow<'_>, dominators: &Dominators, mut uses: &[Use]) -> Check {
    let cx = flow.cx;
    let mut outcome = Ok(());
    // For each block, the last phi that named it.
    let mut named_by = Vec::new();
    for block in flow.function.blocks() {
        let number = block.index();
        if let Some(dominator) = dominators.immediate(number).filter(|&dominator| dominator > number) {
            let message =
                format_args!("this block must come after {}, which dominates it", flow.label(dominator));
            outcome = outcome.and(cx.site(block.label()).fail(ORDER, message));
        }
        let start = block
            .instructions()
            .skip(1)
            .take_while(|found| matches!(found.op(), Op::Phi | Op::Line | Op::NoLine | Op::ExtInst));
        for phi in start.filter(|found| found.op() == Op::Phi) {
            named_by.resize(flow.cfg.block_count(), 0);
            outcome = outcome.and(check_phi(flow, dominators, cx.site(phi), number, &mut named_by));
        }
        while let [found, rest @ ..] = uses
            && found.user < block.indexes().end
        {
            let definer = flow.block_of(found.id);
            if flow.cfg.is_reachable(number) && !dominators.dominates(definer, number) {
                let (id, definer, user) = (found.id, flow.label(definer), block.id());
                let message =
                    format_args!("{id} is defined in {definer}, which does not dominate its use in {user}");
                outcome = outcome.and(cx.site_at(found.user).fail(DOMINANCE, message));
            }
            uses = rest;
        }
    }
    outcome
}

fn check_phi(
    flow: &Flow<'_>,
    dominators: &Dominators,
    at: Site<'_>,
    block: u32,
    named_by: &mut [u32],
) -> Check {
    let (predecessors, (pairs, _)) = (flow.cfg.predecessors(block), at.instruction.ids_from(3).as_chunks());
    require!(
        at,
        pairs.len() == predecessors.len(),
        PHI,
        "it has {} values, but {} blocks branch here",
        pairs.len(),
        predecessors.len()
    );
    for &[value, label] in pairs {
        let parent = flow.block_of(label);
        if at.cx.op_of(label) != Op::Label || predecessors.binary_search(&parent).is_err() {
            return at.fail(PHI, format_args!("{label} is not a block that branches here"));
        }
        let is_new = std::mem::replace(&mut named_by[parent as usize], at.index()) != at.index();
        require!(at, is_new, PHI, "it has two values for {label}");
        let definer = flow.block_of(value);
        let is_available = at.cx.ids[value].block == 0
            || !flow.cfg.is_reachable(parent)
            || (definer as usize) < flow.cfg.block_count() && dominators.dominates(definer, parent);
        require!(
            at,
            is_available,
            DOMINANCE,
            "the definition of {value} does not dominate {label}, which it comes from"
        );
    }
    Ok(())
}
