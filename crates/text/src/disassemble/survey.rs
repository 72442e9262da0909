//! Finding, before anything is printed, what is damaged and what the grammar does not know.

use std::fmt;

use spirvkit_core::spec::{Op, Version};
use spirvkit_core::{Context, Id, Instruction, Module, OperandError};

use super::literal_type;
use super::names::can_give_name;
use super::patterns::{Pattern, Patterns};

/// A part of a module that no grammar could explain.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Damage {
    /// How many words come before the instruction, or the header's word.
    pub word_offset: usize,
    /// What is wrong.
    pub message: String,
    /// Whether it is an id that is 0, is defined twice or is no import, and not the form of the words.
    pub is_bad_id: bool,
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "word {}: {}", self.word_offset, self.message)
    }
}

impl std::error::Error for Damage {}

enum Finding {
    /// An opcode, enumerant or extended instruction that the grammar does not have.
    UnknownValue,
    /// Other words that can be shown only as they are.
    RawWords,
    Damage(String),
    BadId(String),
}

#[derive(Default)]
pub(super) struct Survey {
    pub damage: Vec<Damage>,
    /// The indexes of the instructions with an unknown value, in order.
    pub unknown: Vec<u32>,
    /// Whether anything else can be shown only as raw words.
    pub has_raw_words: bool,
    /// The index after the last instruction that can give an id its name.
    pub naming_end: u32,
}

impl Survey {
    pub fn of(module: &Module<'_>) -> Self {
        let mut survey = Self::default();
        let version = module.header().version;
        if version < Version::V1_0 || version != Version::new(version.major(), version.minor()) {
            survey.damage.push(Damage {
                word_offset: 1,
                message: format!("{:#010x} is not a version", version.0),
                is_bad_id: false,
            });
        }
        survey.has_raw_words = version > Version::LATEST;
        let mut patterns = Patterns::new(module);
        // Up to `safe_end` no word is 0, so no id is bad unless some are defined twice.
        let (mut index, mut safe_end) = (0, 0);
        while index < module.instruction_count() {
            let (instruction, offset) = (module.instruction(index), module.word_offset(index));
            let end = offset + instruction.words().len();
            if end > safe_end && !module.has_redefinitions() {
                safe_end = end + words_before_zero(&module.words()[end..]);
            }
            if can_give_name(instruction.op()) {
                survey.naming_end = index + 1;
            }
            let is_usual =
                patterns.learn(instruction).is_some_and(|found| has_good_ids(module, index, found));
            index = survey.skip_known(
                &patterns,
                index + 1,
                module.words().get(end..safe_end).unwrap_or_default(),
            );
            if is_usual {
                continue;
            }
            if let Err(finding) = survey.check(module, instruction) {
                survey.note(module, instruction, finding);
            }
        }
        survey
    }

    /// Passes the instructions with known patterns that `words` start with, the first of which is at
    /// `index`, and gives the index after them.
    #[inline(never)]
    fn skip_known(&mut self, patterns: &Patterns<'_>, mut index: u32, mut words: &[u32]) -> u32 {
        while let Some(pattern) = patterns.known(words) {
            (index, words) = (index + 1, pattern.after);
            if pattern.form.can_give_name {
                self.naming_end = index;
            }
        }
        index
    }

    #[cold]
    fn note(&mut self, module: &Module<'_>, instruction: Instruction<'_>, finding: Finding) {
        match finding {
            Finding::UnknownValue => self.unknown.push(instruction.index()),
            Finding::RawWords => self.has_raw_words = true,
            Finding::Damage(ref why) | Finding::BadId(ref why) => self.damage.push(Damage {
                is_bad_id: matches!(finding, Finding::BadId(_)),
                word_offset: module.word_offset(instruction.index()),
                message: format!("{}: {why}", instruction.op()),
            }),
        }
    }

    #[inline(never)]
    fn check(&self, module: &Module<'_>, instruction: Instruction<'_>) -> Result<(), Finding> {
        let mut uses_zero = false;
        let operands = if instruction.op() == Op::Constant && instruction.words().len() > 3 {
            uses_zero = instruction.id(1) == Id::NONE;
            Ok(())
        } else {
            instruction.try_for_each_use(|_, id| uses_zero |= id == Id::NONE)
        };
        if uses_zero || instruction.result() == Some(Id::NONE) {
            return Err(Finding::BadId("an id is 0".into()));
        }
        if let Some(id) =
            instruction.result().filter(|&id| module.definition_index(id) != Some(instruction.index()))
        {
            return Err(Finding::BadId(format!("{id} is defined a second time")));
        }
        match (instruction.op(), instruction.words().len()) {
            (Op::Constant | Op::SpecConstant | Op::Switch, 4..) => {
                self.check_literals(module, instruction)?
            }
            (Op::ExtInstImport, _)
                if operands.is_ok() && Context::of_import(instruction.string(2)) == Context::None =>
            {
                return Err(Finding::RawWords);
            }
            (Op::SpecConstantOp, 4..) if !Op(instruction.word(3)).is_spec_constant_operation() => {
                return Err(Finding::UnknownValue);
            }
            _ => {}
        }
        operands.map_err(|error| self.explain(module, error))
    }

    /// Whether an instruction from a newer grammar may have defined an id that seems to be missing.
    fn may_be_hidden(&self, module: &Module<'_>, id: Id) -> bool {
        !self.unknown.is_empty() && module.definition(id).is_none()
    }

    fn check_literals(&self, module: &Module<'_>, instruction: Instruction<'_>) -> Result<(), Finding> {
        let (first, is_switch) = (instruction.id(1), instruction.op() == Op::Switch);
        let words = instruction.words().len() - 3;
        let is_hidden = |id| self.may_be_hidden(module, id);
        Err(match literal_type(module, instruction) {
            Some(found) if is_switch && !found.has_text() => Finding::RawWords,
            Some(found) if is_switch || found.word_count() == words => return Ok(()),
            Some(found) => {
                Finding::Damage(format!("its {found} needs {} words, but has {words}", found.word_count()))
            }
            None if is_hidden(first) || module.type_of(first).is_some_and(is_hidden) => Finding::RawWords,
            None if is_switch => {
                Finding::Damage(format!("the selector {first} is no scalar integer defined before it"))
            }
            None => Finding::Damage(format!("{first} is no integer or float type declared before it")),
        })
    }

    #[cold]
    fn explain(&self, module: &Module<'_>, error: OperandError) -> Finding {
        match error {
            OperandError::UnknownSet(set) => match module.definition(set).map(Instruction::op) {
                Some(Op::ExtInstImport) => Finding::RawWords,
                _ if self.may_be_hidden(module, set) => Finding::RawWords,
                _ => Finding::BadId(format!("{set} is not an OpExtInstImport")),
            },
            _ if error.is_unknown() => Finding::UnknownValue,
            _ => Finding::Damage(error.to_string()),
        }
    }
}

/// How many words come before the first that is 0.
fn words_before_zero(words: &[u32]) -> usize {
    const STEP: usize = 16;
    let has_no_zero =
        |chunk: &&[u32; STEP]| chunk.iter().fold(true, |has_none, &word| has_none & (word != 0));
    let whole = STEP * words.as_chunks().0.iter().take_while(has_no_zero).count();
    whole + words[whole..].iter().take_while(|&&word| word != 0).count()
}

/// Whether no id is 0, and no earlier instruction has defined the result.
#[inline(always)]
fn has_good_ids(module: &Module<'_>, index: u32, Pattern { form, ids, rest, .. }: Pattern<'_, '_>) -> bool {
    let has_no_zero = |ids: &[u32]| ids.iter().all(|&id| id != 0);
    let result = ids.get(usize::from(form.result_words).wrapping_sub(1));
    has_no_zero(ids)
        && (!form.ending.has_ids() || has_no_zero(rest))
        && result.is_none_or(|&id| module.definition_index(Id(id)) == Some(index))
}
