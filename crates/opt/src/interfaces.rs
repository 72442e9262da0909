//! The lists of variables in `OpEntryPoint`s.

use rustc_hash::FxHashSet;
use spirvkit_core::analysis::{CallGraph, Interfaces};
use spirvkit_core::spec::Op;
use spirvkit_core::{EditError, Editor, Id, Instruction, Section};

/// Lets `change` edit each entry point's interface, given its function.
fn edit(editor: &mut Editor, mut change: impl FnMut(Id, &mut Vec<Id>)) {
    let entries = editor.section(Section::EntryPoints).filter(|entry| entry.op() == Op::EntryPoint);
    for place in entries.map(Instruction::place).collect::<Vec<_>>() {
        let entry = editor.get(place);
        let first = (3 + entry.string(3).word_count()).min(entry.words().len());
        let mut interface = entry.ids_from(first).to_vec();
        change(entry.id(2), &mut interface);
        if interface != entry.ids_from(first) {
            let operands: Vec<_> =
                entry.words()[1..first].iter().copied().chain(interface.iter().map(|id| id.0)).collect();
            editor.replace(place, Op::EntryPoint, &operands);
        }
    }
}

/// Like [`edit`], and also gives the variables that the entry point must list, sorted.
fn edit_with_needs(
    editor: &mut Editor,
    mut change: impl FnMut(&mut Vec<Id>, Vec<Id>),
) -> Result<(), EditError> {
    let module = editor.to_module()?;
    let calls = CallGraph::new(&module);
    let interfaces = Interfaces::new(&module, &calls);
    edit(editor, |function, listed| change(listed, interfaces.of(function, module.header().version)));
    Ok(())
}

pub fn retain(editor: &mut Editor, keep: impl Fn(Id) -> bool) {
    edit(editor, |_, listed| listed.retain(|&id| keep(id)));
}

pub fn remove_unused(editor: &mut Editor) -> Result<(), EditError> {
    edit_with_needs(editor, |listed, needed| listed.retain(|id| needed.binary_search(id).is_ok()))
}

/// Adds what is missing, and lists nothing twice.
pub fn complete(editor: &mut Editor) -> Result<(), EditError> {
    edit_with_needs(editor, |listed, needed| {
        let mut seen = FxHashSet::default();
        listed.extend(needed);
        listed.retain(|&id| seen.insert(id));
    })
}
