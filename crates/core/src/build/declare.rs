//! Declaring what a finished module needs.

use super::finish::check_operands;
use super::{BuildError, Builder, Target};
use crate::analysis::{CallGraph, Interfaces, Requirements};
use crate::limits::MAX_INSTRUCTION_WORDS;
use crate::spec::Op;
use crate::{Header, Id, Instruction, LiteralString, Module, Section};

impl Builder {
    /// Like [`Self::finish`], but adds the capabilities, extensions and entry-point interfaces that
    /// the module needs, and gives it the lowest version that will do: see [`Requirements`].
    ///
    /// What was declared by a call stays, and [`Self::set_version`] sets the version to start from.
    ///
    /// # Errors
    /// Also if the module needs more than `target` offers.
    pub fn finish_for(self, target: &Target) -> Result<Module<'static>, BuildError> {
        let module = self.finish_unchecked_for(target)?;
        check_operands(&module)?;
        Ok(module)
    }

    /// The words of what [`Self::finish_unchecked_for`] gives.
    ///
    /// # Errors
    /// As [`Self::finish_for`].
    pub fn finish_words_for(self, target: &Target) -> Result<Vec<u32>, BuildError> {
        self.finish_unchecked_for(target).map(Module::into_words)
    }

    /// Like [`Self::finish_for`], for a caller that validates the module or trusts its own calls. It is
    /// quicker, since it does not check that every id that is used is defined.
    ///
    /// # Errors
    /// As [`Self::finish_for`].
    pub fn finish_unchecked_for(mut self, target: &Target) -> Result<Module<'static>, BuildError> {
        let target = Target { min_version: target.min_version.max(self.version), ..target.clone() };
        let words = self.words()?;
        drop(self);
        let mut module = Module::from_words(words).map_err(BuildError::Read)?;
        let required = Requirements::with_declared(&module, &target).map_err(BuildError::Unmet)?;
        let mut head = Header { version: required.version, ..module.header() }.words().to_vec();
        let mut copy_with = |section, op, added: &mut dyn Iterator<Item = Vec<u32>>| {
            let declared = module.section(section);
            for operand in added.filter(|operand| declared.clone().all(|old| old.words_from(1) != operand)) {
                head.push(Instruction::first_word(op, 1 + operand.len()));
                head.extend(operand);
            }
            declared.for_each(|declaration| head.extend(declaration.words()));
        };
        let mut capabilities = required.capabilities.iter().map(|capability| vec![capability.0]);
        copy_with(Section::Capabilities, Op::Capability, &mut capabilities);
        copy_with(
            Section::Extensions,
            Op::Extension,
            &mut required.extensions.iter().map(|name| string(name)),
        );
        let before =
            |section| module.instructions().take_while(move |found| Section::of(found.op()) < section);
        let start = before(Section::Imports).count();
        let replaced = before(Section::ExecutionModes).count() as u32;
        let calls = module.section(Section::EntryPoints).next().map(|_| CallGraph::new(&module));
        let interfaces = calls.as_ref().map(|calls| Interfaces::new(&module, calls));
        for instruction in before(Section::ExecutionModes).skip(start) {
            match interfaces.as_ref().filter(|_| instruction.op() == Op::EntryPoint) {
                Some(found) => {
                    write_entry_point(instruction, found.of(instruction.id(2), required.version), &mut head)?
                }
                None => head.extend(instruction.words()),
            }
        }
        module.replace_head(replaced, head);
        Ok(module)
    }
}

fn string(text: &str) -> Vec<u32> {
    let mut words = Vec::new();
    LiteralString::from(text).write(&mut words);
    words
}

/// Writes `entry_point` with `interface` added to the variables that it lists.
fn write_entry_point(
    entry_point: Instruction<'_>,
    mut interface: Vec<Id>,
    words: &mut Vec<u32>,
) -> Result<(), BuildError> {
    let fixed = 3 + entry_point.string(3).word_count();
    interface.extend(entry_point.ids_from(fixed));
    interface.sort_unstable();
    interface.dedup();
    let count = fixed + interface.len();
    if count > MAX_INSTRUCTION_WORDS {
        return Err(BuildError::TooLong { op: Op::EntryPoint, words: count });
    }
    words.push(Instruction::first_word(Op::EntryPoint, count));
    words.extend(&entry_point.words()[1..fixed]);
    words.extend(interface.iter().map(|id| id.0));
    Ok(())
}
