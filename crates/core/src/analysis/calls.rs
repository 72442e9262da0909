//! Which functions call which.

use rustc_hash::FxHashMap;

use super::Lists;
use crate::spec::Op;
use crate::{Id, Instruction, Module, Section};

/// The static call graph. Functions are numbered by [`Function::index`](crate::Function::index).
#[derive(Clone, Debug, Default)]
pub struct CallGraph {
    callees: Lists<u32>,
    callers: Lists<u32>,
    bottom_up: Vec<u32>,
    recursive: Vec<bool>,
}

/// For each function, the distinct items at its instructions, sorted. `items` have their instruction's
/// index, and come in module order.
pub(super) fn by_function<T: Copy + Ord>(
    module: &Module<'_>,
    items: impl Iterator<Item = (u32, T)>,
) -> Lists<T> {
    let count = module.functions().len();
    let (mut items, mut lists, mut own) = (items.peekable(), Lists::with_capacity(count, count), Vec::new());
    for indexes in module.functions().map(|function| function.indexes()) {
        while let Some((index, item)) = items.next_if(|&(index, _)| index < indexes.end) {
            if index >= indexes.start && own.last() != Some(&item) {
                own.push(item);
            }
        }
        own.sort_unstable();
        own.dedup();
        lists.push(own.drain(..));
    }
    lists
}

impl CallGraph {
    /// The graph of a module's `OpFunctionCall`s.
    pub fn new(module: &Module<'_>) -> Self {
        Self::of_references(module, |instruction| {
            (instruction.op() == Op::FunctionCall).then(|| instruction.id(3))
        })
    }

    /// The graph with an edge to each function that `target` finds in an instruction.
    pub fn of_references(module: &Module<'_>, target: impl Fn(Instruction<'_>) -> Option<Id>) -> Self {
        let code = module.section(Section::Functions);
        Self::from_calls(module, code.filter_map(|call| Some((call.index(), target(call)?))))
    }

    /// The graph of these calls, each an instruction's index and its callee, in module order.
    pub fn from_calls(module: &Module<'_>, calls: impl Iterator<Item = (u32, Id)>) -> Self {
        let mut calls = calls.peekable();
        let numbered =
            || module.functions().map(|function| (function.id(), function.index())).rev().collect();
        let numbers: FxHashMap<_, _> = if calls.peek().is_some() { numbered() } else { FxHashMap::default() };
        Self::from_callees(by_function(
            module,
            calls.filter_map(|(call, id)| Some((call, *numbers.get(&id)?))),
        ))
    }

    /// The graph in which function `n` calls those in list `n`, each named once.
    pub fn from_callees(callees: Lists<u32>) -> Self {
        let callers = callees.reversed();
        let count = callees.len() as u32;
        let mut waiting: Vec<_> = (0..count).map(|function| callees[function].len()).collect();
        let mut bottom_up: Vec<_> = (0..count).filter(|&function| waiting[function as usize] == 0).collect();
        let mut done = 0;
        while let Some(&function) = bottom_up.get(done) {
            for &caller in &callers[function] {
                waiting[caller as usize] -= 1;
                if waiting[caller as usize] == 0 {
                    bottom_up.push(caller);
                }
            }
            done += 1;
        }
        Self { callees, callers, bottom_up, recursive: waiting.iter().map(|&left| left > 0).collect() }
    }

    /// How many functions there are.
    pub fn function_count(&self) -> usize {
        self.callees.len()
    }

    /// The functions that `function` calls.
    pub fn callees(&self, function: u32) -> &[u32] {
        &self.callees[function]
    }

    /// The functions that call `function`.
    pub fn callers(&self, function: u32) -> &[u32] {
        &self.callers[function]
    }

    /// The functions that reach no recursion, each after all that it calls.
    pub fn bottom_up(&self) -> &[u32] {
        &self.bottom_up
    }

    /// Whether `function` is part of a cycle of calls, or calls into one.
    pub fn reaches_recursion(&self, function: u32) -> bool {
        self.recursive[function as usize]
    }

    /// For each function, whether it is one of `roots` or is reached from one.
    pub fn reached_from(&self, roots: impl IntoIterator<Item = u32>) -> Vec<bool> {
        let mut reached = vec![false; self.function_count()];
        let mut pending = Vec::from_iter(roots);
        while let Some(function) = pending.pop() {
            if !std::mem::replace(&mut reached[function as usize], true) {
                pending.extend(self.callees(function));
            }
        }
        reached
    }
}
