//! Cursors on a module's functions and blocks.

use std::ops::Range;

use super::FunctionSpan;
use crate::spec::Op;
use crate::{Id, Instruction, Instructions, Module};

/// A function: from an `OpFunction` to its `OpFunctionEnd`.
#[derive(Clone, Copy)]
pub struct Function<'m> {
    pub(super) module: &'m Module<'m>,
    pub(super) index: u32,
}

impl<'m> Function<'m> {
    #[inline]
    fn span(self) -> &'m FunctionSpan {
        &self.module.index.functions[self.index as usize]
    }

    /// The module that it is in.
    pub fn module(self) -> &'m Module<'m> {
        self.module
    }

    /// Its place among the module's functions.
    #[inline]
    pub fn index(self) -> u32 {
        self.index
    }

    /// The indexes of its instructions.
    #[inline]
    pub fn indexes(self) -> Range<u32> {
        self.span().instructions.clone()
    }

    /// Its `OpFunction`.
    #[inline]
    pub fn definition(self) -> Instruction<'m> {
        self.module.instruction(self.indexes().start)
    }

    /// The id that calls name it by.
    pub fn id(self) -> Id {
        self.definition().id(2)
    }

    /// All its instructions, `OpFunction` and `OpFunctionEnd` included.
    #[inline]
    pub fn instructions(self) -> Instructions<'m> {
        self.module.range(self.indexes())
    }

    /// Its `OpFunctionParameter`s.
    pub fn parameters(self) -> impl Iterator<Item = Instruction<'m>> + Clone {
        self.instructions()
            .take_while(|instruction| instruction.op() != Op::Label)
            .filter(|instruction| instruction.op() == Op::FunctionParameter)
    }

    /// Whether it has no body, as an imported function has none.
    pub fn is_declaration(self) -> bool {
        self.span().labels.is_empty()
    }

    /// Its blocks in the module's order; the first is the entry.
    #[inline]
    pub fn blocks(self) -> impl ExactSizeIterator<Item = Block<'m>> + DoubleEndedIterator + Clone {
        (0..self.span().labels.len() as u32).map(move |index| self.block_at(index))
    }

    /// The block with this [`Block::index`].
    #[inline]
    pub fn block_at(self, index: u32) -> Block<'m> {
        Block { function: self, index }
    }

    /// Its block with this label.
    pub fn block(self, label: Id) -> Option<Block<'m>> {
        let found = self.labels().binary_search(&self.module.definition_index(label)?).ok()?;
        Some(self.block_at(found as u32))
    }

    /// The block that the instruction at `index` is part of.
    pub fn block_containing(self, index: u32) -> Option<Block<'m>> {
        let found = self.labels().partition_point(|&label| label <= index).checked_sub(1)?;
        Some(self.block_at(found as u32)).filter(|block| block.indexes().contains(&index))
    }

    #[inline]
    fn labels(self) -> &'m [u32] {
        let labels = &self.span().labels;
        &self.module.index.labels[labels.start as usize..labels.end as usize]
    }
}

/// A block: from an `OpLabel` up to the next one, or to the function's end.
#[derive(Clone, Copy)]
pub struct Block<'m> {
    function: Function<'m>,
    index: u32,
}

impl<'m> Block<'m> {
    /// The function that it is in.
    pub fn function(self) -> Function<'m> {
        self.function
    }

    /// Its place among its function's blocks.
    #[inline]
    pub fn index(self) -> u32 {
        self.index
    }

    /// The indexes of its instructions.
    #[inline]
    pub fn indexes(self) -> Range<u32> {
        let labels = self.function.labels();
        let end = labels.get(self.index as usize + 1).copied().unwrap_or_else(|| {
            let end = self.function.indexes().end;
            end - u32::from(self.function.module.instruction(end - 1).op() == Op::FunctionEnd)
        });
        labels[self.index as usize]..end
    }

    /// Its `OpLabel`.
    #[inline]
    pub fn label(self) -> Instruction<'m> {
        self.function.module.instruction(self.function.labels()[self.index as usize])
    }

    /// The id that branches name it by.
    #[inline]
    pub fn id(self) -> Id {
        self.label().id(1)
    }

    /// Its instructions, `OpLabel` included.
    #[inline]
    pub fn instructions(self) -> Instructions<'m> {
        self.function.module.range(self.indexes())
    }

    /// The instruction that ends it, which only a broken module lacks.
    #[inline]
    pub fn terminator(self) -> Option<Instruction<'m>> {
        self.instructions().rfind(|instruction| instruction.op().is_terminator())
    }

    /// The `OpSelectionMerge` or `OpLoopMerge` before its terminator.
    #[inline]
    pub fn merge(self) -> Option<Instruction<'m>> {
        let mut before = self.function.module.range(self.indexes().start..self.terminator()?.index());
        before
            .rfind(|instruction| !matches!(instruction.op(), Op::Line | Op::NoLine))
            .filter(|instruction| matches!(instruction.op(), Op::SelectionMerge | Op::LoopMerge))
    }
}
