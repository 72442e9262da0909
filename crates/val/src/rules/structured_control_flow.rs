//! Structured control flow (section 2.11), which shaders must have.
//!
//! The constructs form a tree, so each rule is a test of one edge against its innermost constructs.

use std::cell::LazyCell;

use rustc_hash::FxHashMap;
use spirvkit_core::analysis::{Cfg, ConstructKind, Constructs, Dominators, Merge};

use super::control_flow::Flow;
use super::prelude::*;

rules! {
    MERGE = "merge-block": "Each header has a merge block of its own, which it dominates.";
    BACK_EDGE = "back-edge": "Only loop headers are branched back to, each from exactly one block.";
    CONTINUE = "continue-construct": "A continue construct leads from its target to its loop's back edge.";
    SELECTION = "selection-merge": "A branch that parts the flow has a merge instruction.";
    EXIT = "construct-exit": "A construct is left only by merging, breaking or continuing.";
    ENTRY = "construct-entry": "A construct is entered only at its first block.";
    CASE = "switch-case": "A case falls through to at most one other, which comes next in the switch.";
    RECONVERGENCE = "maximal-reconvergence": "Under MaximallyReconvergesKHR, paths join only where constructs say so.";
    NESTING_LIMIT = "limit-nesting": "Constructs nest within the limit.";
}

pub static GROUP: Group = Group { rules: RULES, rows: &[], module: None };

/// For each function, whether it runs under `MaximallyReconvergesKHR`. Empty if none does.
pub fn reconverging_functions(cx: &Context<'_>) -> Vec<bool> {
    let entries =
        cx.entry_points.iter().filter(|entry| entry.has_mode(ExecutionMode::MaximallyReconvergesKHR));
    let mut roots = entries.filter_map(|entry| Some(entry.function?.index())).peekable();
    if roots.peek().is_some() { cx.calls.reached_from(roots) } else { Vec::new() }
}

struct Structure<'f> {
    flow: &'f Flow<'f>,
    merges: Vec<Option<Merge>>,
    /// With edges from each header to its merge block and continue target.
    graph: Cfg,
    dominators: Dominators,
}

/// The constructs that a branch from inside one may break out of or continue.
#[derive(Clone, Copy, Default)]
struct Surroundings {
    switch_merge: Option<u32>,
    loop_exits: Option<[u32; 2]>,
    depth: u32,
}

pub fn check(flow: &Flow<'_>, reconverges: bool) -> Check {
    let merges: Vec<_> = flow.function.blocks().map(Merge::of).collect();
    let graph = Cfg::with_merges(merges.len(), |block| {
        (merges[block as usize], flow.cfg.successors(block).iter().copied())
    });
    let structure = Structure { flow, merges, dominators: Dominators::new(&graph), graph };
    structure.check_headers()?;
    structure.check_loops()?;
    structure.check_selections()?;
    structure.check_constructs()?;
    if reconverges { structure.check_reconvergence() } else { Ok(()) }
}

impl Structure<'_> {
    fn headers(&self) -> impl Iterator<Item = (u32, Merge, Site<'_>)> {
        let site = |block| self.flow.function.block_at(block).merge().map(|merge| self.flow.cx.site(merge));
        (0..).zip(&self.merges).filter_map(move |(block, &merge)| Some((block, merge?, site(block)?)))
    }

    fn check_headers(&self) -> Check {
        let mut is_merge = vec![false; self.merges.len()];
        for (header, merge, at) in self.headers() {
            let ([continue_target, Some(merge)], label) = (merge.targets(), at.id(1)) else { continue };
            let is_taken = std::mem::replace(&mut is_merge[merge as usize], true);
            require!(at, !is_taken, MERGE, "{label} is already the merge block of another header");
            require!(
                at,
                continue_target != Some(merge),
                MERGE,
                "{label} cannot be both merge block and continue target"
            );
            require!(
                at,
                continue_target.is_none() || merge != header,
                MERGE,
                "a loop cannot merge at its own header"
            );
            let dominates =
                !self.graph.is_reachable(header) || self.dominators.strictly_dominates(header, merge);
            require!(
                at,
                dominates,
                MERGE,
                "the merge block {label} can be reached without passing this header first"
            );
        }
        Ok(())
    }

    /// Each block's place in an order in which only back edges go backward, unreachable code too.
    fn ranks(&self) -> Vec<u32> {
        let count = self.merges.len() as u32;
        if self.graph.reverse_post_order().len() == count as usize {
            return (0..count).filter_map(|block| self.graph.rank(block)).collect();
        }
        // A new entry goes to every block; the search takes its last successors first.
        let is_source = |&block: &u32| self.graph.predecessors(block).is_empty();
        let roots: Vec<_> = (0..count)
            .rev()
            .filter(|block| !is_source(block))
            .chain((0..count).rev().filter(is_source))
            .collect();
        let whole = Cfg::from_successors(count as usize + 1, |block| {
            let targets = block.checked_sub(1).map_or(&roots[..], |block| self.graph.successors(block));
            targets.iter().map(|target| target + 1)
        });
        (1..=count).filter_map(|block| whole.rank(block)).collect()
    }

    fn check_loops(&self) -> Check {
        let (flow, ranks) = (self.flow, self.ranks());
        let post_dominators = LazyCell::new(|| Dominators::post(&self.graph));
        for (target, &merge) in (0..).zip(&self.merges) {
            let is_back = |&&source: &&u32| ranks[source as usize] >= ranks[target as usize];
            let mut sources = flow.cfg.predecessors(target).iter().filter(is_back).copied();
            let Some(Merge::Loop { continue_target, .. }) = merge else {
                if let Some(source) = sources.next() {
                    let message =
                        format_args!("this goes back to {}, which is not a loop header", flow.label(target));
                    flow.terminator(source).fail(BACK_EDGE, message)?;
                }
                continue;
            };
            if !self.graph.is_reachable(target) {
                continue;
            }
            let at = flow.cx.site_at(flow.terminator(target).index() - 1);
            let (Some(latch), 0) = (sources.clone().next(), sources.clone().skip(1).count()) else {
                return at.fail(
                    BACK_EDGE,
                    format_args!("a loop needs exactly 1 back edge, but this has {}", sources.count()),
                );
            };
            let (start, end) = (at.id(2), flow.label(latch));
            let is_inside = self.dominators.dominates(target, continue_target);
            require!(
                at,
                is_inside,
                CONTINUE,
                "the continue target {start} can be reached from outside the loop"
            );
            let dominates = self.dominators.dominates(continue_target, latch);
            require!(
                at,
                dominates,
                CONTINUE,
                "the back edge in {end} can be reached without passing {start}"
            );
            let leads_back = latch == continue_target || post_dominators.dominates(latch, continue_target);
            require!(at, leads_back, CONTINUE, "not every path from {start} leads to the back edge in {end}");
        }
        Ok(())
    }

    /// A branch needs no merge of its own if all targets but one were already declared or branched to.
    fn check_selections(&self) -> Check {
        let mut is_known = vec![false; self.merges.len()];
        for &block in self.graph.reverse_post_order() {
            let (merge, at) = (self.merges[block as usize], self.flow.terminator(block));
            merge
                .into_iter()
                .flat_map(Merge::targets)
                .flatten()
                .for_each(|named| is_known[named as usize] = true);
            if !matches!(at.op(), Op::BranchConditional | Op::Switch) {
                continue;
            }
            let targets = self.flow.cfg.successors(block).iter();
            let new =
                targets.filter(|&&target| !std::mem::replace(&mut is_known[target as usize], true)).count();
            let is_header = matches!(merge, Some(Merge::Selection(_) | Merge::Switch(_)));
            let needs_merge = at.op() == Op::Switch || new > 1;
            require!(
                at,
                is_header || !needs_merge,
                SELECTION,
                "an OpSelectionMerge must come before this branch"
            );
        }
        Ok(())
    }

    fn check_constructs(&self) -> Check {
        let flow = self.flow;
        let constructs =
            Constructs::from_graph(&self.graph, &self.dominators, |block| self.merges[block as usize]);
        let surroundings = self.surroundings(&constructs)?;
        let mut falls = FxHashMap::default();
        for &source in self.graph.reverse_post_order() {
            for &target in flow.cfg.successors(source) {
                if constructs.innermost(source) != constructs.innermost(target) {
                    self.check_exit(&constructs, &surroundings, [source, target], &mut falls)?;
                    self.check_entry(&constructs, [source, target])?;
                }
            }
        }
        let mut switches =
            constructs.all().iter().filter(|construct| construct.kind == ConstructKind::Switch);
        switches.try_for_each(|switch| self.check_cases(switch.header, switch.merge, &falls))
    }

    fn surroundings(&self, constructs: &Constructs) -> Check<Vec<Surroundings>> {
        let limit = self.flow.cx.options.limits.control_flow_nesting_depth;
        let mut all: Vec<Surroundings> = Vec::with_capacity(constructs.all().len());
        for (number, construct) in (0..).zip(constructs.all()) {
            let outer =
                constructs.parent(number).map_or_else(Surroundings::default, |parent| all[parent as usize]);
            let depth = outer.depth + 1;
            all.push(match (construct.kind, construct.continue_target) {
                (ConstructKind::Selection, _) => Surroundings { depth, ..outer },
                (ConstructKind::Switch, _) => {
                    Surroundings { switch_merge: Some(construct.merge), depth, ..outer }
                }
                (ConstructKind::Loop, Some(target)) => {
                    Surroundings { switch_merge: None, loop_exits: Some([construct.merge, target]), depth }
                }
                _ => outer,
            });
            let is_within = all[number as usize].depth <= limit;
            require!(
                self.flow.terminator(construct.header),
                is_within,
                NESTING_LIMIT,
                "constructs nest past the limit of {limit}"
            );
        }
        Ok(all)
    }

    /// `falls` gathers, for the first block of each case, the case that it falls through to.
    fn check_exit(
        &self,
        constructs: &Constructs,
        surroundings: &[Surroundings],
        [source, target]: [u32; 2],
        falls: &mut FxHashMap<u32, u32>,
    ) -> Check {
        let Some(number) = constructs.innermost(source).filter(|&inner| !constructs.contains(inner, target))
        else {
            return Ok(());
        };
        let (construct, around) = (constructs.all()[number as usize], surroundings[number as usize]);
        let (at, label) = (self.flow.terminator(source), self.flow.label(target));
        let is_exit = match construct.kind {
            _ if target == construct.merge => true,
            ConstructKind::Loop => false,
            ConstructKind::Continue => target == construct.header,
            _ => {
                around.switch_merge == Some(target)
                    || around.loop_exits.is_some_and(|exits| exits.contains(&target))
            }
        };
        if !is_exit && construct.kind == ConstructKind::Case && self.is_case(construct.header, target) {
            let other = *falls.entry(construct.entry).or_insert(target);
            require!(
                at,
                other == target,
                CASE,
                "this case falls through to both {} and {label}",
                self.flow.label(other)
            );
            return Ok(());
        }
        let (kind, first) = (construct.kind, self.flow.label(construct.entry));
        require!(
            at,
            is_exit,
            EXIT,
            "the branch to {label} leaves the {kind:?} construct at {first}, but is no merge, break or continue"
        );
        Ok(())
    }

    fn is_case(&self, header: u32, block: u32) -> bool {
        self.flow.cfg.predecessors(block).binary_search(&header).is_ok()
    }

    fn check_entry(&self, constructs: &Constructs, [source, target]: [u32; 2]) -> Check {
        let first = |number: u32| constructs.all()[number as usize].entry;
        let mut around =
            std::iter::successors(constructs.innermost(target), |&inner| constructs.parent(inner));
        let Some(entered) = around.find(|&number| first(number) != target) else { return Ok(()) };
        let (label, first) = (self.flow.label(target), self.flow.label(first(entered)));
        let is_inside = constructs.contains(entered, source);
        require!(
            self.flow.terminator(source),
            is_inside,
            ENTRY,
            "the branch to {label} enters the construct at {first} in its middle"
        );
        Ok(())
    }

    fn check_cases(&self, header: u32, merge: u32, falls: &FxHashMap<u32, u32>) -> Check {
        let (flow, at) = (self.flow, self.flow.terminator(header));
        let mut fallen_into = Vec::new();
        for &case in flow.cfg.successors(header).iter().filter(|&&case| case != merge) {
            let is_own = self.dominators.strictly_dominates(header, case);
            require!(
                at,
                is_own,
                CASE,
                "the case {} can be reached from outside the switch",
                flow.label(case)
            );
            fallen_into.extend(falls.get(&case));
        }
        if fallen_into.is_empty() {
            return Ok(());
        }
        fallen_into.sort_unstable();
        if let Some(&[shared, _]) = fallen_into.array_windows().find(|[a, b]| a == b) {
            at.fail(CASE, format_args!("two cases fall through to {}", flow.label(shared)))?;
        }
        let default = flow.block_of(at.id(2));
        let mut cases: Vec<_> = at.switch_cases().map(|(_, label)| flow.block_of(label)).collect();
        cases.dedup();
        let is_default_listed = cases.contains(&default);
        for (place, case) in cases.iter().enumerate() {
            // A default without a literal has no place in the order, so falling passes through it.
            let next = falls.get(case).and_then(|next| {
                if *next == default && !is_default_listed { falls.get(next) } else { Some(next) }
            });
            if let Some(&next) = next.filter(|&next| cases.get(place + 1) != Some(next)) {
                let (case, next) = (flow.label(*case), flow.label(next));
                at.fail(
                    CASE,
                    format_args!("{case} falls through to {next}, which must then come right after it here"),
                )?;
            }
        }
        Ok(())
    }

    fn check_reconvergence(&self) -> Check {
        let flow = self.flow;
        let mut may_join = vec![false; self.merges.len()];
        for (block, &merge) in (0..).zip(&self.merges) {
            let at = flow.terminator(block);
            let is_parting = at.op() != Op::BranchConditional || at.id(2) != at.id(3);
            require!(at, is_parting, RECONVERGENCE, "the two targets must differ, but both are {}", at.id(2));
            let cases = if at.op() == Op::Switch { flow.cfg.successors(block) } else { &[] };
            let header = matches!(merge, Some(Merge::Loop { .. })).then_some(block);
            let joins = merge
                .into_iter()
                .flat_map(Merge::targets)
                .chain([header])
                .flatten()
                .chain(cases.iter().copied());
            joins.for_each(|join| may_join[join as usize] = true);
        }
        for block in flow.function.blocks() {
            let is_allowed =
                may_join[block.index() as usize] || flow.cfg.predecessors(block.index()).len() < 2;
            require!(
                flow.cx.site(block.label()),
                is_allowed,
                RECONVERGENCE,
                "paths join at this block, which no construct names"
            );
        }
        Ok(())
    }
}
