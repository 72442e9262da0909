//! Joining modules into one.

mod order;
mod problem;
mod raise;
mod symbols;

pub use problem::LinkProblem;

use rustc_hash::FxHashMap;
use spirvkit_core::limits::UNIVERSAL_ID_BOUND;
use spirvkit_core::spec::{AddressingModel, ExecutionModel, MemoryModel, Op, Version};
use spirvkit_core::{EditError, Editor, Header, Id, Instruction, Module, Section};

use crate::duplicates::{self, Structures};
use crate::renumber::{self, Renumbering};
use crate::work::Work;
use crate::{Error, Options, check, interfaces, strip};

/// A module to link.
#[derive(Clone, Copy, Debug)]
pub struct LinkInput<'a> {
    /// What problems call it: its file's name, say.
    pub name: &'a str,
    /// The module.
    pub module: &'a Module<'a>,
}

/// What kind of module linking makes.
#[derive(Clone, Copy, Debug, Default)]
pub struct LinkOptions {
    /// Keep exports, so that the result can be linked again.
    pub create_library: bool,
    /// Leave imports that no input exports, instead of failing.
    pub allow_partial_linkage: bool,
}

/// Joins modules into one of the highest version among them: merges equal types, constants and
/// debug information, and puts exports in the place of imports.
///
/// # Errors
/// [`Error::Link`] has every problem that was found, not only the first.
pub fn link(inputs: &[LinkInput<'_>], options: LinkOptions) -> Result<Module<'static>, Error> {
    let malformed = |input: &LinkInput<'_>| {
        Some(LinkProblem::Input {
            file: input.name.to_owned(),
            reason: check::check(input.module).err()?.to_string(),
        })
    };
    let mut problems: Vec<_> = inputs.iter().filter_map(malformed).collect();
    let Some(version) = inputs.iter().map(|input| input.module.header().version).max() else {
        return Err(Error::Link(vec![LinkProblem::NoInput]));
    };
    if !problems.is_empty() {
        return Err(Error::Link(problems));
    }
    problems.extend(conflicting_models(inputs).into_iter().chain(repeated_entry_points(inputs)));
    let (mut editor, origins) = concatenate(inputs, version)?;
    duplicates::flatten_groups(&mut editor);
    let settings = Options::default();
    let mut work = Work::new(&mut editor, &settings);
    let is_raised = raise::raise(&mut work, &origins, &mut problems);
    raise::confine_work_group_sizes(&mut work, &origins, &mut problems);
    duplicates::merge_declarations(&mut work, Structures::Merge);
    let resolution = symbols::resolve(&mut work, &origins, options, &mut problems);
    if !problems.is_empty() {
        return Err(Error::Link(problems));
    }
    duplicates::resolve_module(&mut work);
    resolution.cast_arguments(&mut work);
    order::declarations_first(&mut work);
    order::define_before_use(&mut work, &origins).map_err(|problem| Error::Link(vec![problem]))?;
    duplicates::remove_repeats(&mut editor);
    strip::remove_orphaned_notes(&mut editor);
    if is_raised || resolution.any {
        interfaces::complete(&mut editor)?;
    }
    let linked = renumber::compacted(&editor)?;
    let highest = inputs.iter().map(|input| input.module.header().bound).fold(UNIVERSAL_ID_BOUND, u32::max);
    if linked.header().bound > highest { Err(Error::IdBound(linked.header().bound)) } else { Ok(linked) }
}

/// Which input each id of the joined module comes from.
struct Origins<'a> {
    inputs: &'a [LinkInput<'a>],
    /// For each input, the bound of its ids and those before it.
    bounds: Vec<u32>,
}

impl Origins<'_> {
    fn index(&self, id: Id) -> usize {
        self.bounds.partition_point(|&bound| bound <= id.0).min(self.inputs.len() - 1)
    }

    fn file(&self, id: Id) -> String {
        self.inputs[self.index(id)].name.to_owned()
    }
}

/// The inputs' sections one after another, with ids made distinct.
fn concatenate<'a>(
    inputs: &'a [LinkInput<'a>],
    version: Version,
) -> Result<(Editor, Origins<'a>), EditError> {
    let total: usize = inputs.iter().map(|input| input.module.words().len()).sum();
    let (mut words, mut renumberings, mut bounds) =
        (Vec::with_capacity(total + total / 8), Vec::new(), Vec::new());
    let mut bound = 1u32;
    for input in inputs {
        renumberings.push(Renumbering::new(input.module.id_map(0), bound));
        // Each id has an instruction of its own.
        bound = bound
            .checked_add(input.module.header().bound.min(input.module.instruction_count()))
            .ok_or(EditError::OutOfIds)?;
        bounds.push(bound);
    }
    words.extend(Header::new(version, bound).words());
    for section in Section::ALL {
        let is_single = matches!(section, Section::MemoryModel | Section::SamplerImageAddressing);
        let start = words.len();
        for (input, renumbering) in inputs.iter().zip(&mut renumberings) {
            if !is_single || words.len() == start {
                copy_section(input.module, section, renumbering, &mut words);
            }
        }
    }
    let module = Module::from_words(words).map_err(|_| EditError::TooLarge)?;
    Ok((Editor::new(module), Origins { inputs, bounds }))
}

/// Copies a section. The line of a module's first function stays with that, and no line of its
/// declarations reaches into the next module's.
fn copy_section(module: &Module<'_>, section: Section, renumbering: &mut Renumbering, words: &mut Vec<u32>) {
    let is_line = |found: &Instruction<'_>| matches!(found.op(), Op::Line | Op::NoLine);
    let globals = module.section(Section::Globals);
    if section == Section::Functions {
        globals
            .clone()
            .next_back()
            .filter(is_line)
            .into_iter()
            .for_each(|line| renumbering.copy(line, words));
    }
    module.section(section).for_each(|found| renumbering.copy(found, words));
    if section == Section::Globals && globals.rev().find(is_line).is_some_and(|line| line.op() == Op::Line) {
        words.push(Instruction::first_word(Op::NoLine, 1));
    }
}

fn conflicting_models(inputs: &[LinkInput<'_>]) -> Vec<LinkProblem> {
    let model = |input: &LinkInput<'_>| {
        let found = input.module.section(Section::MemoryModel).next();
        let width = input
            .module
            .section(Section::SamplerImageAddressing)
            .next()
            .map(|mode| format!(" with {}-bit handles", mode.word(1)));
        let names =
            found.map(|found| format!("{} {}", AddressingModel(found.word(1)), MemoryModel(found.word(2))));
        (input.name.to_owned(), names.unwrap_or_else(|| "none".to_owned()) + &width.unwrap_or_default())
    };
    let models: Vec<_> = inputs.iter().map(model).collect();
    let others = models.iter().filter(|other| other.1 != models[0].1);
    others.map(|other| LinkProblem::Models { first: models[0].clone(), second: other.clone() }).collect()
}

fn repeated_entry_points(inputs: &[LinkInput<'_>]) -> Vec<LinkProblem> {
    let (mut seen, mut problems) = (FxHashMap::default(), Vec::new());
    for input in inputs {
        for entry in input.module.section(Section::EntryPoints).filter(|entry| entry.op() == Op::EntryPoint) {
            if let Some(first) = seen.insert((entry.word(1), entry.string(3)), input.name) {
                problems.push(LinkProblem::RepeatedEntryPoint {
                    name: entry.string(3).to_string(),
                    model: ExecutionModel(entry.word(1)),
                    files: vec![first.to_owned(), input.name.to_owned()],
                });
            }
        }
    }
    problems
}
