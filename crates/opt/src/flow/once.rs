//! Loops that never repeat and switches with one target: constructs that are only there to be left.

use spirvkit_core::At;
use spirvkit_core::analysis::{Construct, ConstructKind, Merge};
use spirvkit_core::spec::Op;

use super::is_reached_straight;
use super::prune::{only_target, prune};
use crate::body::{Body, Nest};
use crate::work::Work;

/// Turns such constructs into plain code, an `if`, or at least from a loop into a switch.
pub(super) fn dissolve_constructs(work: &mut Work<'_>, body: &mut Body) -> bool {
    let is_candidate = |(header, _)| match body.merge(work, header) {
        Some(Merge::Switch(_)) => body.cfg.successors(header).len() == 1,
        Some(Merge::Loop { continue_target, .. }) => {
            !body.cfg.is_reachable(continue_target) || never_repeats(work, body, header, continue_target)
        }
        _ => false,
    };
    if !work.facts.structured || !body.numbered().any(is_candidate) {
        return false;
    }
    let (nest, mut changed) = (Nest::new(work, body), false);
    for (number, &construct) in (0..).zip(nest.constructs.all()) {
        let once = Once { body, nest: &nest, number, construct };
        changed |= match construct.continue_target {
            _ if !body.cfg.is_reachable(construct.header) => false,
            None if construct.kind == ConstructKind::Switch => {
                body.cfg.successors(construct.header).len() == 1 && once.dissolve(work)
            }
            Some(target) if construct.kind == ConstructKind::Loop && body.cfg.is_reachable(target) => {
                once.cut_back_edge(work, target)
            }
            Some(_) if construct.kind == ConstructKind::Loop => once.dissolve(work) || once.make_switch(work),
            _ => false,
        };
    }
    if changed {
        prune(work, body);
    }
    changed
}

/// Whether a loop ends as `do { } while (false)` does.
fn never_repeats(work: &Work<'_>, body: &Body, header: u32, continue_target: u32) -> bool {
    let branch = work.get(body.block(continue_target).end);
    body.cfg.successors(continue_target).contains(&header)
        && only_target(work, branch).is_some_and(|target| target != body.block(header).label)
}

struct Once<'b> {
    body: &'b Body,
    nest: &'b Nest,
    number: u32,
    construct: Construct,
}

impl Once<'_> {
    /// The blocks that branch to the merge block.
    fn breaks(&self) -> impl Iterator<Item = u32> + Clone {
        self.body.cfg.predecessors(self.construct.merge).iter().copied()
    }

    /// Whether `inner` is this construct, or its only case.
    fn is_level(&self, inner: Option<u32>) -> bool {
        inner.is_some_and(|inner| {
            let construct = self.nest.constructs.all()[inner as usize];
            inner == self.number
                || construct.kind == ConstructKind::Case && construct.header == self.construct.header
        })
    }

    fn dissolve(&self, work: &mut Work<'_>) -> bool {
        let (header, constructs) = (self.body.block(self.construct.header), &self.nest.constructs);
        let (Some(declaration), merge) = (header.merge, self.body.block(self.construct.merge)) else {
            return false;
        };
        let others = self.breaks().filter(|&source| source != self.construct.header);
        if others.clone().any(|source| work.op(self.body.block(source).end) != Op::Branch) {
            return false;
        }
        let mut nested =
            others.map(|source| constructs.innermost(source)).filter(|&inner| !self.is_level(inner));
        let first_nested = nested.next();
        match (self.body.cfg.successors(self.construct.header), first_nested) {
            (&[target], _) => {
                // Breaks from the arms of one `if` are no breaks once that ends where this construct did.
                if let Some(inner) = first_nested {
                    let Some(selection) = inner.filter(|_| nested.all(|other| other == inner)) else {
                        return false;
                    };
                    let found = constructs.all()[selection as usize];
                    let (Some(inner_declaration), true) = (
                        self.body.block(found.header).merge,
                        found.kind == ConstructKind::Selection
                            && self.is_level(constructs.parent(selection))
                            && self.body.cfg.predecessors(found.merge).len() <= 1,
                    ) else {
                        return false;
                    };
                    work.set_id(inner_declaration, 1, merge.label);
                }
                work.remove(declaration);
                work.branch_to(header.end, self.body.block(target).label);
            }
            (targets, None) if targets.contains(&self.construct.merge) => {
                work.replace(declaration, Op::SelectionMerge, &[merge.label.0, 0]);
            }
            _ => return false,
        }
        true
    }

    fn make_switch(&self, work: &mut Work<'_>) -> bool {
        let header = self.body.block(self.construct.header);
        let is_direct = |source| self.nest.at(source).breakable == Some(self.number);
        let Some(declaration) =
            header.merge.filter(|_| work.op(header.end) == Op::Branch && self.breaks().all(is_direct))
        else {
            return false;
        };
        let (target, selector) = (work.get(header.end).id(1), work.unsigned(0));
        work.replace(declaration, Op::SelectionMerge, &[self.body.block(self.construct.merge).label.0, 0]);
        work.replace(header.end, Op::Switch, &[selector.0, target.0]);
        true
    }

    /// Makes the last block of a loop that never repeats break instead, and adds an unreachable
    /// block to hold the back edge.
    fn cut_back_edge(&self, work: &mut Work<'_>, target: u32) -> bool {
        let (header, last) = (self.body.block(self.construct.header), self.body.block(target));
        let is_straight = is_reached_straight(self.body, self.nest, self.number);
        let Some(declaration) = header
            .merge
            .filter(|_| is_straight && never_repeats(work, self.body, self.construct.header, target))
        else {
            return false;
        };
        let merge = self.body.block(self.construct.merge).label;
        work.branch_to(last.end, merge);
        work.insert(At::After(last.end), Op::Branch, &[header.label.0]);
        let stub = work.emit_label(At::After(last.end));
        work.set_id(declaration, 2, stub);
        true
    }
}
