//! Which functions are inlined. Variables can only become values where all their uses are in sight.

use spirvkit_core::analysis::CallGraph;
use spirvkit_core::limits::MAX_RUN_NESTING;
use spirvkit_core::spec::Op;
use spirvkit_core::{Function, Id, Module};

use crate::{Error, Result};

/// How many instructions inlining may add.
const GROWTH: u64 = 300_000;

/// Inlining nests no deeper, since lowering recurses for it.
const MAX_DEPTH: u32 = 24;

pub(super) struct Plan {
    pub calls: CallGraph,
    is_inlined: Vec<bool>,
    /// The module's functions that have code of their own, in the order in which they were asked for.
    pub separate: Vec<u32>,
    numbers: Vec<Option<u32>>,
}

struct Facts {
    size: u64,
    /// One for each call.
    callees: Vec<u32>,
    call_sites: u32,
}

impl Plan {
    pub fn new(module: &Module<'_>, entry: Id) -> Result<Self> {
        let calls = CallGraph::new(module);
        let root = module
            .function(entry)
            .ok_or_else(|| Error::Invalid(format!("the entry point {entry} is not a function")))?
            .index();
        let roots = crate::family::enqueue::launched_functions(module, &calls, root);
        if roots.iter().any(|&root| calls.reaches_recursion(root)) {
            return Err(Error::Unsupported("recursion".into()));
        }
        let reached = calls.reached_from(roots.iter().copied());
        let order: Vec<_> =
            calls.bottom_up().iter().copied().filter(|&function| reached[function as usize]).collect();
        let facts = gather(module, &reached);
        let mut depths = vec![0; facts.len()];
        for &function in &order {
            depths[function as usize] =
                calls.callees(function).iter().map(|&callee| depths[callee as usize] + 1).max().unwrap_or(0);
        }
        if depths.iter().any(|&depth| depth > MAX_RUN_NESTING) {
            return Err(Error::Unsupported(format!("calls that nest more than {MAX_RUN_NESTING} deep")));
        }
        let budget = facts.iter().map(|function| function.size).sum::<u64>() + GROWTH;
        let choices = (0..=GROWTH.ilog2()).rev().map(|power| choose(&facts, &order, 1 << power));
        let is_inlined = choices
            .into_iter()
            .find(|(_, total)| *total <= budget)
            .map_or_else(|| vec![false; facts.len()], |choice| choice.0);
        Ok(Self { calls, is_inlined, separate: vec![root], numbers: vec![None; facts.len()] })
    }

    pub fn inlines(&self, function: Function<'_>) -> bool {
        self.is_inlined[function.index() as usize]
    }

    /// The number of the code that `function` will have.
    pub fn number(&mut self, function: Function<'_>) -> u32 {
        *self.numbers[function.index() as usize].get_or_insert_with(|| {
            self.separate.push(function.index());
            self.separate.len() as u32 - 1
        })
    }
}

fn gather(module: &Module<'_>, reached: &[bool]) -> Vec<Facts> {
    let mut facts: Vec<_> =
        reached.iter().map(|_| Facts { size: 0, callees: Vec::new(), call_sites: 0 }).collect();
    for function in module.functions().filter(|function| reached[function.index() as usize]) {
        let calls = function.instructions().filter(|inst| inst.op() == Op::FunctionCall);
        let callees: Vec<_> = calls.filter_map(|call| Some(module.function(call.id(3))?.index())).collect();
        callees.iter().for_each(|&callee| facts[callee as usize].call_sites += 1);
        let own = &mut facts[function.index() as usize];
        (own.size, own.callees) = (function.indexes().len() as u64, callees);
    }
    facts
}

/// Inlines what is called once, or comes to at most `most` instructions. Also gives the size of it all.
fn choose(facts: &[Facts], bottom_up: &[u32], most: u64) -> (Vec<bool>, u64) {
    let (mut is_inlined, mut total) = (vec![false; facts.len()], 0u64);
    let mut grown = vec![(0u64, 0); facts.len()];
    for &function in bottom_up {
        let own = &facts[function as usize];
        let inlined = own
            .callees
            .iter()
            .filter(|&&callee| is_inlined[callee as usize])
            .map(|&callee| grown[callee as usize]);
        let (size, depth) = inlined
            .fold((own.size, 0), |all, (size, depth)| (all.0.saturating_add(size), all.1.max(depth + 1)));
        grown[function as usize] = (size, depth);
        is_inlined[function as usize] =
            own.call_sites > 0 && depth < MAX_DEPTH && (own.call_sites == 1 || size <= most);
        total = total.saturating_add(if is_inlined[function as usize] { 0 } else { size });
    }
    (is_inlined, total)
}
