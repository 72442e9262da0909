//! The variables that an `OpEntryPoint` must list.

use crate::analysis::reachable::is_variable;
use crate::analysis::{CallGraph, Reachable};
use crate::spec::{StorageClass, Version};
use crate::{Id, IdMap, Module, Section};

/// Finds the interfaces of a module's entry points.
pub struct Interfaces<'m> {
    module: &'m Module<'m>,
    /// Whether an id is a global variable, or a constant or debug information that has one in it.
    leads_to_variable: IdMap<bool>,
    used: Reachable<'m, Id>,
}

impl<'m> Interfaces<'m> {
    /// Notes which variables each function uses.
    pub fn new(module: &'m Module<'m>, calls: &'m CallGraph) -> Self {
        let (mut leads_to_variable, mut leading) = (module.id_map(false), Vec::new());
        for global in module.section(Section::Globals) {
            let mut leads = is_variable(global);
            if global.result_type().is_some() {
                global.for_each_use(|_, id| leads |= leads_to_variable[id]);
            }
            if leads {
                leads_to_variable[global.id(2)] = true;
                leading.push(global.id(2));
            }
        }
        Self { module, leads_to_variable, used: Reachable::uses_of(module, calls, leading.into_iter()) }
    }

    /// The variables that `function` uses, through calls and module-scope values too, sorted.
    /// Before version 1.4 an interface has only inputs and outputs.
    pub fn of(&self, function: Id, version: Version) -> Vec<Id> {
        let Some(function) = self.module.function(function) else { return Vec::new() };
        let mut interface =
            self.used.variables_from(self.module, function.index(), |id| self.leads_to_variable[id]);
        let storage = |id| self.module.definition(id)?.get(3);
        interface.retain(|&id| {
            version >= Version::V1_4
                || matches!(storage(id), Some(StorageClass::Input | StorageClass::Output))
        });
        interface
    }
}
