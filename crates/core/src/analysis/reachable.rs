//! What an entry point reaches through its calls.

use rustc_hash::FxHashSet;

use super::calls::by_function;
use super::{CallGraph, Lists};
use crate::spec::Op;
use crate::{Id, Instruction, Module, Section};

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
        let variables = globals.filter(|&global| is_variable(global));
        Self::uses_of(module, calls, variables.map(|variable| variable.id(2)))
    }

    /// Those of `ids` that functions name in their instructions.
    pub(super) fn uses_of(module: &Module<'_>, calls: &'g CallGraph, ids: impl Iterator<Item = Id>) -> Self {
        let (mut is_wanted, mut uses) = (module.id_map(false), Vec::new());
        ids.for_each(|id| is_wanted[id] = true);
        for user in module.section(Section::Functions) {
            user.for_each_use(|_, id| uses.extend(is_wanted[id].then_some((user.index(), id))));
        }
        Self::from_uses(module, calls, uses.into_iter())
    }

    /// The ids of these uses, each an instruction's index and an id, in module order.
    pub fn from_uses(
        module: &Module<'_>,
        calls: &'g CallGraph,
        uses: impl Iterator<Item = (u32, Id)>,
    ) -> Self {
        Self::new(calls, by_function(module, uses))
    }

    /// The variables among the ids [from](Self::from) `function`, and those that the definitions of these
    /// name in turn, through ids that `leads_to_variable`. Sorted, each once.
    pub fn variables_from(
        &self,
        module: &Module<'_>,
        function: u32,
        leads_to_variable: impl Fn(Id) -> bool,
    ) -> Vec<Id> {
        let (mut found, mut further, mut next) = (self.from(function), FxHashSet::default(), 0);
        let direct = found.len();
        while let Some(&id) = found.get(next) {
            next += 1;
            // A variable without an initialiser names no value.
            let definition =
                module.definition(id).filter(|own| own.op() != Op::Variable || own.words().len() > 4);
            definition.into_iter().for_each(|own| {
                own.for_each_use(|_, id| {
                    if leads_to_variable(id)
                        && found[..direct].binary_search(&id).is_err()
                        && further.insert(id)
                    {
                        found.push(id);
                    }
                });
            });
        }
        found.retain(|&id| module.definition(id).is_some_and(is_variable));
        found.sort_unstable();
        found
    }
}

pub(super) fn is_variable(definition: Instruction<'_>) -> bool {
    matches!(definition.op(), Op::Variable | Op::UntypedVariableKHR)
}
