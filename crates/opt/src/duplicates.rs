//! Merging declarations that say the same.

use rustc_hash::{FxHashMap, FxHashSet};
use spirvkit_core::limits::MAX_TYPE_COMPARISON_ROUNDS;
use spirvkit_core::spec::{Decoration, Op, ShaderDebugInfo100 as Info};
use spirvkit_core::{Editor, Id, IdMap, Instruction, Place, Section};

use crate::debug;
use crate::work::{Words, Work};

/// Equal structures can have different names, which reflection shows.
#[derive(Clone, Copy, PartialEq)]
pub enum Structures {
    Keep,
    Merge,
}

pub fn remove_duplicates(work: &mut Work<'_>) {
    unify(work, Structures::Merge);
    remove_repeats(work);
}

/// Removes instructions that only repeat an earlier one.
pub fn remove_repeats(editor: &mut Editor) {
    let sections =
        [Section::Capabilities, Section::Extensions, Section::Sources, Section::Names, Section::Annotations];
    let mut seen = FxHashSet::default();
    let repeats = sections.into_iter().flat_map(|section| editor.section(section)).filter(|found| {
        found.op() != Op::SourceContinued && !is_continued(editor, *found) && !seen.insert(found.words())
    });
    repeats.map(Instruction::place).collect::<Vec<_>>().into_iter().for_each(|place| editor.remove(place));
}

pub fn flatten_groups(editor: &mut Editor) {
    let is_group = |found: &Instruction<'_>| {
        matches!(found.op(), Op::DecorationGroup | Op::GroupDecorate | Op::GroupMemberDecorate)
    };
    let places: Vec<_> =
        editor.section(Section::Annotations).filter(is_group).map(Instruction::place).collect();
    for &place in &places {
        let (op, group, targets) =
            (editor.op(place), editor.get(place).id(1), editor.get(place).words_from(2).to_vec());
        let mut decorations: Vec<_> =
            editor.decorations(group).map(|found| (found.place(), found.words_from(2).to_vec())).collect();
        decorations.sort_unstable();
        for (decoration, parameters) in decorations.iter().filter_map(|(_, words)| words.split_first()) {
            for target in targets.chunks_exact(if op == Op::GroupMemberDecorate { 2 } else { 1 }) {
                match target.get(1) {
                    Some(&member) => {
                        editor.decorate_member(Id(target[0]), member, Decoration(*decoration), parameters)
                    }
                    None => editor.decorate(Id(target[0]), Decoration(*decoration), parameters),
                };
            }
        }
    }
    places.into_iter().rev().for_each(|place| editor.remove(place));
}

/// Merges equal declarations throughout the module.
pub fn unify(work: &mut Work<'_>, structures: Structures) {
    if merge_declarations(work, structures) {
        resolve_module(work);
    }
}

/// Applies aliases everywhere.
pub fn resolve_module(work: &mut Work<'_>) {
    for section in Section::ALL {
        let mut next = work.first(section);
        while let Some(place) = next {
            if !matches!(work.op(place), Op::Name | Op::MemberName) {
                work.resolve_uses(place);
            }
            let found = work.get(place);
            // A logical copy must change the type.
            if found.op() == Op::CopyLogical && work.type_of(found.id(3)) == found.result_type() {
                let operands = Words::from_slice(found.words_from(1));
                work.replace(place, Op::CopyObject, &operands);
            }
            next = work.next(place);
        }
    }
}

/// Makes each declaration an alias of the first that equals it. Returns whether there was any.
pub fn merge_declarations(work: &mut Work<'_>, structures: Structures) -> bool {
    let sections = [Section::Imports, Section::Sources, Section::Globals];
    let all: Vec<_> =
        sections.into_iter().flat_map(|section| work.section(section)).map(Instruction::place).collect();
    // Shaders have rules that ask for an `OpConstantNull` by name.
    if !work.facts.structured {
        all.iter().for_each(|&place| spell_out_zero(work, place));
    }
    let firsts = find_firsts(work, &all, structures);
    let (mut changed, mut declared) = (false, work.id_map(false));
    for &place in &all {
        let found = work.get(place);
        let Some(id) = found.result().or((found.op() == Op::TypeForwardPointer).then(|| found.id(1))) else {
            continue;
        };
        let first = if firsts[id] == Id::NONE { id } else { firsts[id] };
        let is_repeat = std::mem::replace(&mut declared[first], true);
        if found.result().map_or(is_repeat, |_| first != id) {
            work.alias(id, first);
            work.remove(place);
            changed = true;
        }
    }
    if changed {
        work.pool = crate::pool::Pool::default();
    }
    changed
}

/// Makes a null number an `OpConstant`, so that it equals other zeros.
fn spell_out_zero(work: &mut Work<'_>, place: Place) {
    let null = work.get(place);
    if null.op() == Op::ConstantNull
        && let Some((op, literal)) = work.literal(null.id(1), 0)
    {
        let operands = [null.words_from(1), &literal[..]].concat();
        work.replace(place, op, &operands);
        work.pool = crate::pool::Pool::default();
    }
}

/// For each declaration that can be merged, the first that equals it.
///
/// A pointer that is declared ahead is used before it can be compared. All such are assumed equal
/// at first, and the comparison is repeated with what it found until that holds.
fn find_firsts(work: &Work<'_>, all: &[Place], structures: Structures) -> IdMap<Id> {
    let instructions = all.iter().map(|&place| work.get(place));
    let ahead: Vec<_> = instructions
        .clone()
        .filter(|found| found.op() == Op::TypeForwardPointer)
        .map(|found| found.id(1))
        .collect();
    let mut assumed = vec![ahead.first().copied().unwrap_or_default(); ahead.len()];
    let compare = |assumed: &[Id]| {
        let (mut firsts, mut known) = (work.id_map(Id::NONE), FxHashMap::default());
        ahead.iter().zip(assumed).for_each(|(&pointer, &first)| firsts[pointer] = first);
        for found in instructions.clone() {
            let Some(id) = found.result() else { continue };
            let key = can_merge(work, found, structures).then(|| key_of(work, found, &firsts));
            firsts[id] = key.map_or(id, |key| *known.entry(key).or_insert(id));
        }
        firsts
    };
    for _ in 0..MAX_TYPE_COMPARISON_ROUNDS {
        let firsts = compare(&assumed);
        let found: Vec<_> = ahead.iter().map(|&pointer| firsts[pointer]).collect();
        if std::mem::replace(&mut assumed, found) == assumed {
            return firsts;
        }
    }
    compare(&ahead)
}

pub fn is_continued(editor: &Editor, found: Instruction<'_>) -> bool {
    editor.next(found.place()).map(|next| editor.get(next)).is_some_and(|next| match found.op() {
        Op::Source => next.op() == Op::SourceContinued,
        Op::TypeStruct | Op::ConstantComposite | Op::SpecConstantComposite => {
            crate::dead::is_continuation(next.op())
        }
        _ => {
            debug::kind(found) == Some(Info::DebugSource)
                && debug::kind(next) == Some(Info::DebugSourceContinued)
        }
    })
}

fn can_merge(work: &Work<'_>, found: Instruction<'_>, structures: Structures) -> bool {
    let is_value = match found.op() {
        Op::TypeStruct => structures == Structures::Merge,
        Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => {
            work.decoration(found.id(2), Decoration::SpecId).is_some()
        }
        Op::ExtInstImport | Op::String | Op::Undef => true,
        Op::ConstantPipeStorage => false,
        op if op.is_type() || op.is_constant() => true,
        _ => debug::kind(found).is_some_and(|kind| {
            kind <= Info::DebugTypeTemplateParameterPack
                || matches!(kind, Info::DebugSource | Info::DebugOperation | Info::DebugExpression)
        }),
    };
    is_value && !is_continued(work, found)
}

/// A declaration's words and decorations, with ids replaced by the first of their kind.
fn key_of(work: &Work<'_>, found: Instruction<'_>, firsts: &IdMap<Id>) -> Words {
    let words_of = |instruction: Instruction<'_>| {
        let mut words = Words::from_slice(instruction.words());
        instruction
            .for_each_use(|at, id| words[at] = if firsts[id] == Id::NONE { id.0 } else { firsts[id].0 });
        words
    };
    let (mut key, id) = (words_of(found), found.result().unwrap_or_default());
    key[found.op().shape().first_argument() - 1] = 0;
    if work.has_attachments(id) {
        let decoration = |applied: Instruction<'_>| match applied.op() {
            Op::Name | Op::MemberName => None,
            Op::GroupDecorate => Some(Words::from_slice(&[Op::GroupDecorate.0, applied.word(1)])),
            // Which member it is applied to is not looked into, so it equals no other.
            Op::GroupMemberDecorate => Some(Words::from_slice(&[Op::GroupMemberDecorate.0, id.0])),
            _ => Some(
                words_of(applied)
                    .into_iter()
                    .enumerate()
                    .filter(|word| word.0 != 1)
                    .map(|word| word.1)
                    .collect(),
            ),
        };
        let mut decorations: Vec<Words> = work.attachments(id).filter_map(decoration).collect();
        decorations.sort_unstable();
        decorations.dedup();
        key.extend(decorations.into_iter().flatten());
    }
    key
}
