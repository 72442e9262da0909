//! Rewriting what an input meant on its own, so that it means the same in the joined module.

use rustc_hash::FxHashSet;
use spirvkit_core::spec::{
    BuiltIn, Category, Decoration, Dim, ExecutionMode, ExecutionModel, Op, StorageClass, Version,
};
use spirvkit_core::{Id, Instruction, Place, Section};

use super::{LinkProblem, Origins};
use crate::storage;
use crate::work::Work;

/// Makes older inputs valid for the joined module's version. Returns whether there are any.
pub(super) fn raise(work: &mut Work<'_>, origins: &Origins<'_>, problems: &mut Vec<LinkProblem>) -> bool {
    let version = work.header().version;
    if origins.inputs.iter().all(|input| input.module.header().version == version) {
        return false;
    }
    let has_moved_buffers = version >= Version::V1_4 && rewrite_buffer_blocks(work);
    let (mut owner, mut refused) = (Id::NONE, FxHashSet::default());
    for place in work.instructions().map(Instruction::place).collect::<Vec<_>>() {
        let found = work.get(place);
        found.for_each_use(|_, id| owner = id);
        owner = found.result().unwrap_or(owner);
        if origins.inputs[origins.index(owner)].module.header().version == version {
            continue;
        }
        modernize(work, place, version);
        let found = work.get(place);
        let what = removed(work, found, version)
            .or_else(|| has_moved_buffers.then(|| misfit(work, found)).flatten());
        if let Some(what) = what.filter(|what| refused.insert((origins.index(owner), what.clone()))) {
            problems.push(LinkProblem::CannotRaise { file: origins.file(owner), what, version });
        }
    }
    true
}

/// Replaces an instruction that `version` no longer has with one that does the same.
fn modernize(work: &mut Work<'_>, place: Place, version: Version) {
    let found = work.get(place);
    let is_selection = || work.previous(place).is_some_and(|before| work.op(before) == Op::SelectionMerge);
    let (op, operands) = match found.op() {
        Op::AtomicCompareExchangeWeak if version >= Version::V1_4 => {
            (Op::AtomicCompareExchange, found.words_from(1).to_vec())
        }
        Op::LessOrGreater if version >= Version::V1_6 => (Op::FOrdNotEqual, found.words_from(1).to_vec()),
        Op::BranchConditional
            if version >= Version::V1_6 && found.id(2) == found.id(3) && !is_selection() =>
        {
            (Op::Branch, vec![found.word(2)])
        }
        _ => return,
    };
    work.replace(place, op, &operands);
}

/// What an instruction has that `version` does not allow.
fn removed(work: &Work<'_>, found: Instruction<'_>, version: Version) -> Option<String> {
    let enumerants = found.operands().filter(|operand| operand.kind.category() == Category::Value);
    let mut entries = found
        .op()
        .entry()
        .into_iter()
        .chain(enumerants.filter_map(|operand| operand.kind.enumerants().get(operand.word())));
    let is_buffer = |image| work.definition(image).is_some_and(|image| image.word(3) == Dim::Buffer.0);
    Some(match found.op() {
        Op::TypeSampledImage if version >= Version::V1_6 && is_buffer(found.id(2)) => {
            "OpTypeSampledImage of a Buffer image".to_owned()
        }
        Op::BranchConditional if version >= Version::V1_6 && found.id(2) == found.id(3) => {
            "selection with the same block as both targets".to_owned()
        }
        _ => entries.find(|entry| entry.last_version.is_some_and(|last| last < version))?.name.to_owned(),
    })
}

/// A pointer into a former `BufferBlock` that goes where its old type is still expected.
fn misfit(work: &Work<'_>, found: Instruction<'_>) -> Option<String> {
    let class = |type_id| work.defined_by(type_id, Op::TypePointer).map(|pointer| pointer.word(2));
    let differs = |(&value, &wanted): (&Id, &Id)| {
        work.type_of(value).and_then(class).is_some_and(|given| Some(given) != class(wanted))
    };
    let is_misfit = match found.op() {
        Op::FunctionCall => found
            .ids_from(4)
            .iter()
            .zip(work.definition(work.definition(found.id(3))?.id(4))?.ids_from(3))
            .any(differs),
        Op::Phi | Op::Select => found.ids_from(3).iter().any(|value| differs((value, &found.id(1)))),
        _ => false,
    };
    is_misfit.then(|| format!("BufferBlock pointer as an operand of {}", found.op()))
}

/// Turns each `Uniform` variable of a `BufferBlock` into a `StorageBuffer` one of a `Block`.
fn rewrite_buffer_blocks(work: &mut Work<'_>) -> bool {
    let is_buffer_block =
        |found: &Instruction<'_>| found.op() == Op::Decorate && found.word(2) == Decoration::BufferBlock.0;
    let mut blocks = FxHashSet::default();
    for id in work
        .section(Section::Annotations)
        .filter(is_buffer_block)
        .map(|found| found.id(1))
        .collect::<Vec<_>>()
    {
        work.remove_decoration(id, Decoration::BufferBlock);
        work.decorate(id, Decoration::Block, &[]);
        blocks.insert(id);
    }
    let mut variables = Vec::new();
    for found in work.section(Section::Globals) {
        match found.op() {
            Op::TypeArray | Op::TypeRuntimeArray if blocks.contains(&found.id(2)) => {
                _ = blocks.insert(found.id(1))
            }
            Op::Variable if let Some((StorageClass::Uniform, pointee)) = work.pointee(found.id(2)) => {
                variables.extend(blocks.contains(&pointee).then(|| found.place()));
            }
            _ => {}
        }
    }
    variables.iter().for_each(|&variable| storage::change_class(work, variable, StorageClass::StorageBuffer));
    if !variables.is_empty() {
        storage::fix_pointer_classes(work);
    }
    !variables.is_empty()
}

/// A constant that is the `WorkgroupSize` built-in sets the size of every entry point in its
/// module. If other inputs have entry points with work-groups, it becomes an execution mode of its
/// own input's.
pub(super) fn confine_work_group_sizes(
    work: &mut Work<'_>,
    origins: &Origins<'_>,
    problems: &mut Vec<LinkProblem>,
) {
    use ExecutionModel as Model;
    let has_groups = |entry: &Instruction<'_>| {
        matches!(
            Model(entry.word(1)),
            Model::GLCompute | Model::TaskNV | Model::MeshNV | Model::TaskEXT | Model::MeshEXT
        )
    };
    let mut entries: Vec<_> =
        work.section(Section::EntryPoints).filter(has_groups).map(|entry| entry.id(2)).collect();
    entries.sort_unstable();
    entries.dedup();
    let is_size = |id: &Id| work.decoration(*id, Decoration::BuiltIn) == Some(&[BuiltIn::WorkgroupSize.0]);
    let constants =
        work.section(Section::Globals).filter(|found| found.op().is_constant()).map(|found| found.id(2));
    for size in constants.filter(is_size).collect::<Vec<_>>() {
        let own: Vec<_> =
            entries.iter().copied().filter(|&entry| origins.index(entry) == origins.index(size)).collect();
        if own.len() == entries.len() {
            continue;
        }
        let (op, mode, parameters) = match (
            work.lanes(size),
            work.defined_by(size, Op::SpecConstantComposite),
        ) {
            (Some(lanes), _) => {
                (Op::ExecutionMode, ExecutionMode::LocalSize, lanes.iter().map(|&bits| bits as u32).collect())
            }
            (_, Some(parts)) if work.header().version >= Version::V1_2 => {
                (Op::ExecutionModeId, ExecutionMode::LocalSizeId, parts.words_from(3).to_vec())
            }
            _ => {
                let reason = "its WorkgroupSize specialisation constant would also set the size of other inputs' entry points";
                problems.push(LinkProblem::Input { file: origins.file(size), reason: reason.to_owned() });
                continue;
            }
        };
        work.remove_decoration(size, Decoration::BuiltIn);
        work.retain(Section::ExecutionModes, |found| {
            own.binary_search(&found.id(1)).is_err()
                || !matches!(
                    ExecutionMode(found.word(2)),
                    ExecutionMode::LocalSize | ExecutionMode::LocalSizeId
                )
        });
        own.iter().for_each(|entry| _ = work.add(op, &[&[entry.0, mode.0], &parameters[..]].concat()));
    }
}
