//! Changing what a module declares.

use std::ops::Range;

use super::{Index, Module};
use crate::{Context, Instruction, Section};

impl Module<'_> {
    /// Puts `head`, which is a header and the sections before the execution modes, in place of the first
    /// `count` instructions. Moving the index is much quicker than making it again.
    pub(crate) fn replace_head(&mut self, count: u32, head: Vec<u32>) {
        let (new, _) = Index::build(&head);
        let Self { words, index } = self;
        let end = index.starts.get(count as usize).map_or(words.len(), |&start| start as usize);
        let more_words = (head.len() as u32).wrapping_sub(end as u32);
        let more = (new.starts.len() as u32).wrapping_sub(count);
        let shift = |at: &mut u32| *at = at.wrapping_add(more);
        let shift_range =
            |range: &mut Range<u32>| [&mut range.start, &mut range.end].into_iter().for_each(shift);
        index.starts[count as usize..].iter_mut().for_each(|start| *start = start.wrapping_add(more_words));
        index
            .definitions
            .values_mut()
            .for_each(|entry| *entry = if *entry > count { entry.wrapping_add(more) } else { 0 });
        for (at, &start) in (0..).zip(&new.starts) {
            if let Some(id) = Instruction::new(&head[start as usize..], at, Context::None).result() {
                index.definitions[id] = at + 1;
            }
        }
        index.contextual.iter_mut().chain(&mut index.labels).for_each(shift);
        index.functions.iter_mut().for_each(|function| shift_range(&mut function.instructions));
        let (replaced, kept) = index.sections.split_at_mut(Section::ExecutionModes as usize);
        replaced.clone_from_slice(&new.sections[..replaced.len()]);
        kept.iter_mut().filter(|section| section.end > 0).for_each(shift_range);
        index.starts.splice(..count as usize, new.starts);
        words.to_mut().splice(..end, head);
    }
}

#[cfg(test)]
mod tests {
    use crate::build::{Builder, Target};
    use crate::spec::{AddressingModel, ExtInstSet, FunctionControl, MemoryModel, OpenClStd};
    use crate::{Id, Module, Section};

    #[test]
    fn the_moved_index_is_that_of_the_words() {
        let mut b = Builder::new();
        b.memory_model(AddressingModel::Physical64, MemoryModel::OpenCL);
        let double = b.type_float(64, None);
        let (function, [x]) = b.begin_function(double, FunctionControl::None, [double]);
        let root = b.emit_extended(ExtInstSet::OpenClStd, OpenClStd::sqrt.0, double, &[x.0]);
        b.ret_value(root);
        b.name(function, "root");
        let moved = b.finish_for(&Target::default()).unwrap();
        let facts = |module: &Module<'_>| {
            let sections = Section::ALL.map(|section| {
                module
                    .section(section)
                    .map(|found| (found.index(), found.words().to_vec(), found.extended()))
                    .collect::<Vec<_>>()
            });
            let definitions: Vec<_> =
                (0..module.header().bound).map(|id| module.definition_index(Id(id))).collect();
            let blocks: Vec<_> = module
                .functions()
                .map(|function| (function.indexes(), function.block_at(0).indexes()))
                .collect();
            (sections, definitions, blocks)
        };
        assert!(moved.section(Section::Capabilities).count() > 2);
        assert_eq!(facts(&moved), facts(&Module::from_words(moved.words()).unwrap()));
    }
}
