//! Capabilities: what they imply, and which a module can do without.

use rustc_hash::FxHashSet;
use spirvkit_core::analysis::{Requirements, Target};
use spirvkit_core::spec::{Capability, Op};
use spirvkit_core::{Editor, Section};

use crate::Error;

pub fn declared(editor: &Editor) -> impl Iterator<Item = Capability> {
    editor
        .section(Section::Capabilities)
        .filter(|found| found.op() == Op::Capability)
        .map(|found| Capability(found.word(1)))
}

/// These capabilities, and all that they imply.
pub fn implied(capabilities: impl IntoIterator<Item = Capability>) -> FxHashSet<Capability> {
    let (mut all, mut pending) = (FxHashSet::default(), Vec::from_iter(capabilities));
    while let Some(capability) = pending.pop() {
        if all.insert(capability) {
            pending.extend(capability.entry().map_or(&[][..], |entry| entry.capabilities));
        }
    }
    all
}

pub fn trim(editor: &mut Editor) -> Result<(), Error> {
    let version = editor.header().version;
    let target = Target { min_version: version, ..Target::default() };
    let needs = Requirements::of(&editor.to_module()?, &target).map_err(|unmet| Error::Malformed {
        instruction: unmet.instruction,
        op: unmet.op,
        reason: unmet.reason,
    })?;
    let is_needed = |capability: &Capability| {
        !Requirements::finds_all_uses_of(*capability) || needs.capabilities.contains(capability)
    };
    let before = implied(declared(editor));
    // Then something that is declared stands in for what is missing, and it is not known what.
    if needs.version > version || !needs.capabilities.iter().all(|capability| before.contains(capability)) {
        return Ok(());
    }
    let mut needed: Vec<_> = before.iter().copied().filter(is_needed).collect();
    needed.sort_unstable();
    editor.retain(Section::Capabilities, |found| is_needed(&Capability(found.word(1))));
    // What a dropped capability implied may still be needed.
    for capability in needed {
        if !implied(declared(editor)).contains(&capability) {
            editor.add(Op::Capability, &[capability.0]);
        }
    }
    let extensions_of = |capabilities: &FxHashSet<Capability>| -> Vec<_> {
        capabilities
            .iter()
            .filter_map(|capability| capability.entry())
            .flat_map(|entry| entry.extensions)
            .copied()
            .collect()
    };
    let (old, kept) = (extensions_of(&before), extensions_of(&implied(declared(editor))));
    editor.retain(Section::Extensions, |found| {
        let is_in = |names: &[&str]| names.iter().any(|name| found.string(1) == *name);
        !is_in(&old) || is_in(&kept) || is_in(&needs.extensions)
    });
    Ok(())
}
