//! The last step, which keeps an invalid module from being given out.
//!
//! LLVM lets a module declare a built-in function with any types, and list any decoration. The
//! validator has the rules for all of those, so they are not written here a second time.

use spirvkit_core::analysis::Names;
use spirvkit_core::{Instruction, Module};
use spirvkit_val::Diagnostic;

use super::{FromLlvmError, Result, place};

pub(super) fn check(module: &Module<'_>) -> Result<()> {
    spirvkit_val::validate(module, &Default::default())
        .map_err(|report| refusal(module, &report.diagnostics[0]))
}

fn refusal(module: &Module<'_>, fault: &Diagnostic) -> FromLlvmError {
    let function = fault.index.and_then(|index| module.function_containing(index));
    let subject = fault.index.map_or("the module".to_owned(), |index| name(module.instruction(index)));
    FromLlvmError::Untranslatable {
        place: function.map(|function| place("function", &Names::new(module).of(function.id()).text())),
        reason: format!("{subject} would break SPIR-V's rule `{}`: {}", fault.rule, fault.message),
    }
}

fn name(instruction: Instruction<'_>) -> String {
    match instruction.extended().and_then(|(set, number)| set.instructions().get(number)) {
        Some(entry) => format!("`{}`", entry.name),
        None => instruction.op().to_string(),
    }
}
