//! Removing what only tools read.

use spirvkit_core::spec::{Decoration, Op};
use spirvkit_core::{Context, Editor, Id, Instruction, Section};

pub fn strip_debug(editor: &mut Editor) {
    let is_debug_set = |context| matches!(context, Context::Set(set) if set.is_debug_info());
    editor.retain(Section::Sources, |found| found.op() == Op::String);
    editor.retain(Section::Names, |_| false);
    editor.retain(Section::Processes, |_| false);
    let candidates = editor.section(Section::Sources).filter_map(Instruction::result).collect();
    strip(editor, candidates, is_debug_set, |op| matches!(op, Op::Line | Op::NoLine));
}

pub fn strip_non_semantic(editor: &mut Editor) {
    let is_non_semantic = |context| Instruction::new(&[], 0, context).is_non_semantic();
    strip(editor, Vec::new(), is_non_semantic, |_| false);
    editor.retain(Section::Annotations, |found| {
        let decoration = match found.op() {
            Op::Decorate | Op::DecorateId | Op::DecorateString => found.word(2),
            Op::MemberDecorate | Op::MemberDecorateString => found.word(3),
            _ => return true,
        };
        !matches!(
            Decoration(decoration),
            Decoration::UserSemantic | Decoration::CounterBuffer | Decoration::UserTypeGOOGLE
        )
    });
    remove_extensions(editor, &["SPV_GOOGLE_hlsl_functionality1", "SPV_GOOGLE_user_type"]);
    if !editor
        .section(Section::Annotations)
        .any(|found| matches!(found.op(), Op::DecorateString | Op::MemberDecorateString))
    {
        remove_extensions(editor, &["SPV_GOOGLE_decorate_string"]);
    }
}

/// Removes whole extended sets and some opcodes; then the `candidates`, and the strings and
/// constants that the sets used, unless something else uses them.
fn strip(
    editor: &mut Editor,
    mut candidates: Vec<Id>,
    is_set: impl Fn(Context) -> bool,
    is_op: impl Fn(Op) -> bool,
) {
    let imports = editor.section(Section::Imports).map(|import| Context::of_import(import.string(2)));
    let has_set = imports.into_iter().any(&is_set);
    for section in [Section::Globals, Section::Functions] {
        editor.retain(section, |found| {
            if is_set(found.context()) {
                found.for_each_use(|_, id| candidates.push(id));
            }
            !is_set(found.context()) && !is_op(found.op())
        });
    }
    if has_set {
        editor.retain(Section::Imports, |import| !is_set(Context::of_import(import.string(2))));
        remove_orphans(editor);
    }
    if !editor.section(Section::Imports).any(|import| import.string(2).0.starts_with(b"NonSemantic.")) {
        remove_extensions(editor, &["SPV_KHR_non_semantic_info", "SPV_KHR_relaxed_extended_instruction"]);
    }
    remove_unused(editor, &candidates);
}

/// An unknown non-semantic set can name any id, such as a label or a decoration group, so any pass can orphan one.
pub fn remove_orphaned_notes(editor: &mut Editor) {
    if editor
        .section(Section::Imports)
        .any(|import| Context::of_import(import.string(2)) == Context::NonSemanticSet)
    {
        remove_orphans(editor);
    }
}

/// Removes non-semantic instructions that are about something that has gone.
fn remove_orphans(editor: &mut Editor) {
    let all = editor.instructions().filter(|found| found.is_non_semantic());
    for place in all.map(Instruction::place).collect::<Vec<_>>() {
        if editor.get(place).ids_from(5).iter().any(|&id| editor.place_of(id).is_none()) {
            editor.remove(place);
        }
    }
}

fn remove_unused(editor: &mut Editor, candidates: &[Id]) {
    if candidates.is_empty() {
        return;
    }
    let mut is_used = editor.id_map(false);
    for found in editor.instructions().filter(|found| found.op() != Op::Name) {
        // Any word of an unknown instruction may be an id.
        if found.try_for_each_use(|_, id| is_used[id] = true).is_err() {
            found.ids_from(1).iter().for_each(|&id| is_used[id] = true);
        }
    }
    for &id in candidates.iter().filter(|&&id| !is_used[id]) {
        let definition =
            editor.definition(id).filter(|found| matches!(found.op(), Op::String | Op::Constant));
        definition.map(Instruction::place).into_iter().for_each(|place| editor.remove(place));
    }
}

fn remove_extensions(editor: &mut Editor, names: &[&str]) {
    editor.retain(Section::Extensions, |found| !names.iter().any(|name| found.string(1) == *name));
}
