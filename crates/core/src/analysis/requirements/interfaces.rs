//! The variables that an `OpEntryPoint` must list.

use rustc_hash::FxHashSet;

use crate::analysis::{CallGraph, Reachable};
use crate::spec::{Op, StorageClass, Version};
use crate::{Id, IdMap, Module, Section};

/// Finds the interfaces of a module's entry points.
pub struct Interfaces<'m> {
    module: &'m Module<'m>,
    /// Whether an id is a global variable, or a constant that has one in it.
    leads_to_variable: IdMap<bool>,
    used: Reachable<'m, Id>,
}

impl<'m> Interfaces<'m> {
    /// Notes which variables each function uses.
    pub fn new(module: &'m Module<'m>, calls: &'m CallGraph) -> Self {
        let (mut leads_to_variable, mut leading) = (module.id_map(false), Vec::new());
        for global in module.section(Section::Globals) {
            let mut leads = matches!(global.op(), Op::Variable | Op::UntypedVariableKHR);
            if global.op().is_constant() {
                global.for_each_use(|_, id| leads |= leads_to_variable[id]);
            }
            if leads {
                leads_to_variable[global.id(2)] = true;
                leading.push(global.id(2));
            }
        }
        Self { module, leads_to_variable, used: Reachable::uses_of(module, calls, leading.into_iter()) }
    }

    /// The variables that `function` uses, through calls, constants and initialisers too, sorted.
    /// Before version 1.4 an interface has only inputs and outputs.
    pub fn of(&self, function: Id, version: Version) -> Vec<Id> {
        let mut pending =
            self.module.function(function).map(|found| self.used.from(found.index())).unwrap_or_default();
        let (mut seen, mut interface) = (FxHashSet::default(), Vec::new());
        while let Some(id) = pending.pop() {
            let Some(global) = self.module.definition(id).filter(|_| seen.insert(id)) else { continue };
            global.for_each_use(|_, used| pending.extend(self.leads_to_variable[used].then_some(used)));
            let is_listed = version >= Version::V1_4
                || matches!(StorageClass(global.word(3)), StorageClass::Input | StorageClass::Output);
            if !global.op().is_constant() && is_listed {
                interface.push(id);
            }
        }
        interface.sort_unstable();
        interface
    }
}
