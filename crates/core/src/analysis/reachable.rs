//! What an entry point reaches through its calls.

use rustc_hash::FxHashSet;

use super::{CallGraph, Lists};
use crate::spec::Op;
use crate::{Id, Module, Section};

/// A function that reaches no more items than this keeps them in a list, which spares every entry
/// point that calls it the walk below it. Keeping longer lists would take quadratic memory.
const LONGEST_SUMMARY: usize = 32;

/// Gathers items that functions hold, such as the variables that they use, over the call graph.
pub struct Reachable<'g, T> {
    calls: &'g CallGraph,
    own: Lists<T>,
    summaries: Lists<T>,
    /// For each function, its list in `summaries`.
    summary_of: Vec<Option<u32>>,
}

impl<'g, T: Copy + Ord> Reachable<'g, T> {
    /// List `n` of `own` is the items of function `n` itself.
    pub fn new(calls: &'g CallGraph, own: Lists<T>) -> Self {
        let (mut summaries, mut summary_of) = (Lists::default(), vec![None; calls.function_count()]);
        let mut items = Vec::new();
        for &function in calls.bottom_up() {
            let below = calls.callees(function).iter().map(|&callee| summary_of[callee as usize]);
            if below.clone().all(|summary| summary.is_some()) {
                items.clear();
                items.extend(&own[function]);
                below.flatten().for_each(|summary: u32| items.extend(&summaries[summary]));
                items.sort_unstable();
                items.dedup();
                if items.len() <= LONGEST_SUMMARY {
                    summary_of[function as usize] = Some(summaries.len() as u32);
                    summaries.push(items.iter().copied());
                }
            }
        }
        Self { calls, own, summaries, summary_of }
    }

    /// The items of `function` and of all that it reaches, sorted, each once.
    pub fn from(&self, function: u32) -> Vec<T> {
        if let Some(summary) = self.summary_of[function as usize] {
            return self.summaries[summary].to_vec();
        }
        let (mut items, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![function]);
        while let Some(function) = pending.pop() {
            if let Some(summary) = self.summary_of[function as usize] {
                items.extend(&self.summaries[summary]);
            } else if seen.insert(function) {
                items.extend(&self.own[function]);
                pending.extend(self.calls.callees(function));
            }
        }
        items.sort_unstable();
        items.dedup();
        items
    }
}

impl<'g> Reachable<'g, Id> {
    /// The module-scope variables that functions name in their instructions.
    pub fn global_variables(module: &Module<'_>, calls: &'g CallGraph) -> Self {
        let globals = module.section(Section::Globals);
        let variables = globals.filter(|global| matches!(global.op(), Op::Variable | Op::UntypedVariableKHR));
        Self::uses_of(module, calls, variables.map(|variable| variable.id(2)))
    }

    /// Those of `ids` that functions name in their instructions.
    pub(super) fn uses_of(module: &Module<'_>, calls: &'g CallGraph, ids: impl Iterator<Item = Id>) -> Self {
        const UNWANTED: u32 = 0;
        const UNUSED: u32 = u32::MAX;
        // Otherwise: one more than the index of the function that used it last.
        let mut last_user = module.id_map(UNWANTED);
        ids.for_each(|id| last_user[id] = UNUSED);
        let (mut own, mut used) = (Lists::default(), Vec::new());
        for function in module.functions() {
            let user = function.index() + 1;
            for instruction in function.instructions() {
                instruction.for_each_use(|_, id| {
                    if last_user[id] != UNWANTED && last_user[id] != user {
                        last_user[id] = user;
                        used.push(id);
                    }
                });
            }
            own.push(used.drain(..));
        }
        Self::new(calls, own)
    }
}
