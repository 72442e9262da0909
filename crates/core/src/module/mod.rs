//! A module: its words, and an index into them.

mod function;
#[cfg(feature = "build")]
mod head;
mod read;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

pub use function::{Block, Function};
pub use read::{ReadError, words_from_bytes};

use crate::spec::{self, Op, Version};
use crate::{Context, Id, IdMap, Instruction, Section};

/// The five words that start a module, less the magic number (section 2.3).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// The version of SPIR-V.
    pub version: Version,
    /// The tool that made the module: see [`spec::Generator`].
    pub generator: u32,
    /// Above every id, in a valid module.
    pub bound: u32,
    /// Reserved; zero.
    pub schema: u32,
}

impl Header {
    /// How many words come before the first instruction.
    pub const WORDS: usize = 5;

    /// The header that spirvkit writes: its generator word is zero.
    pub fn new(version: Version, bound: u32) -> Self {
        Self { version, generator: 0, bound, schema: 0 }
    }

    /// The first words of a module with this header.
    pub fn words(self) -> [u32; Self::WORDS] {
        [spec::MAGIC, self.version.0, self.generator, self.bound, self.schema]
    }
}

/// A SPIR-V module, borrowing its words where it can.
///
/// Reading checks only that the word counts add up. Unknown values, malformed operands and broken
/// validation rules all pass through, and are written back as they came.
#[derive(Clone)]
pub struct Module<'a> {
    words: Cow<'a, [u32]>,
    index: Index,
}

#[derive(Clone, Default)]
struct Index {
    /// Where each instruction starts.
    starts: Vec<u32>,
    /// The instructions that may have a context.
    contextual: Vec<u32>,
    /// What each extended set, and each selector of a wide switch, means for the instructions on it.
    contexts: IdMap<Context>,
    /// One more than the index of the first instruction that defines an id, or zero.
    definitions: IdMap<u32>,
    has_redefinitions: bool,
    /// From each section's first instruction to its last, which a disordered module interleaves.
    sections: [Range<u32>; Section::ALL.len()],
    /// Whether any section's range has instructions of another in it.
    interleaved: bool,
    functions: Vec<FunctionSpan>,
    /// The index of each `OpLabel` in a function.
    labels: Vec<u32>,
}

#[derive(Clone)]
struct FunctionSpan {
    instructions: Range<u32>,
    labels: Range<u32>,
}

impl Module<'_> {
    /// The header.
    #[inline]
    pub fn header(&self) -> Header {
        let words = &self.words;
        Header { version: Version(words[1]), generator: words[2], bound: words[3], schema: words[4] }
    }

    /// All words, the header included.
    #[inline]
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The words as little-endian bytes: what a `.spv` file holds.
    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.words)
    }

    /// Gives up the words.
    pub fn into_words(self) -> Vec<u32> {
        self.words.into_owned()
    }

    /// The words, and from the index the starts, contexts and definitions.
    pub(crate) fn into_parts(self) -> (Vec<u32>, Vec<u32>, Vec<Context>, IdMap<u32>) {
        let mut contexts = vec![Context::None; self.index.starts.len()];
        for &index in &self.index.contextual {
            contexts[index as usize] = self.instruction(index).context();
        }
        // Room for a few edits spares them a copy of everything.
        let with_room = |words: &[u32]| {
            let mut copy = Vec::with_capacity(words.len() + words.len() / 8 + 64);
            copy.extend_from_slice(words);
            copy
        };
        let words = match self.words {
            Cow::Borrowed(words) => with_room(words),
            Cow::Owned(words) => words,
        };
        (words, self.index.starts, contexts, self.index.definitions)
    }

    /// The same module, owning its words.
    pub fn into_owned(self) -> Module<'static> {
        Module { words: Cow::Owned(self.words.into_owned()), index: self.index }
    }

    /// How many instructions there are.
    #[inline]
    pub fn instruction_count(&self) -> u32 {
        self.index.starts.len() as u32
    }

    /// The instruction at `index`.
    ///
    /// # Panics
    /// If `index` is not below [`Self::instruction_count`].
    #[inline(always)]
    pub fn instruction(&self, index: u32) -> Instruction<'_> {
        let words = &self.words[self.word_offset(index)..];
        self.view(&words[..(words[0] >> 16) as usize], index)
    }

    #[inline(always)]
    fn view<'m>(&self, words: &'m [u32], index: u32) -> Instruction<'m> {
        let context = match Instruction::new(words, index, Context::None).op() {
            Op::Switch | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => self.context(words),
            _ => Context::None,
        };
        Instruction::new(words, index, context)
    }

    #[inline]
    fn context(&self, words: &[u32]) -> Context {
        let instruction = Instruction::new(words, 0, Context::None);
        let context = self.index.contexts[instruction.context_id()];
        let is_for_switch = matches!(context, Context::WideLiterals(_));
        if is_for_switch == (instruction.op() == Op::Switch) { context } else { Context::None }
    }

    /// How many words come before the instruction at `index`. Panics like [`Self::instruction`].
    #[inline]
    pub fn word_offset(&self, index: u32) -> usize {
        self.index.starts[index as usize] as usize
    }

    /// All instructions.
    #[inline]
    pub fn instructions(&self) -> Instructions<'_> {
        self.range(0..self.instruction_count())
    }

    /// The instructions at these indexes, as far as there are any.
    #[inline]
    pub fn range(&self, indexes: Range<u32>) -> Instructions<'_> {
        let rest = self
            .index
            .starts
            .get(indexes.start as usize)
            .map_or(&[][..], |&start| &self.words[start as usize..]);
        Instructions { module: self, indexes: indexes.start..indexes.end.min(self.instruction_count()), rest }
    }

    /// The instructions of a section.
    #[inline]
    pub fn section(&self, section: Section) -> impl DoubleEndedIterator<Item = Instruction<'_>> + Clone {
        let is_unmixed = section == Section::Functions || !self.index.interleaved;
        self.range(self.index.sections[section as usize].clone())
            .filter(move |instruction| is_unmixed || Section::of(instruction.op()) == section)
    }

    /// The instruction that defines `id`; the first, if several do.
    #[inline(always)]
    pub fn definition(&self, id: Id) -> Option<Instruction<'_>> {
        self.definition_index(id).map(|index| self.instruction(index))
    }

    /// The index of [`Self::definition`].
    #[inline]
    pub fn definition_index(&self, id: Id) -> Option<u32> {
        self.index.definitions[id].checked_sub(1)
    }

    /// Whether some id is the result of more than one instruction.
    #[inline]
    pub fn has_redefinitions(&self) -> bool {
        self.index.has_redefinitions
    }

    /// The type of the value `id`.
    #[inline]
    pub fn type_of(&self, id: Id) -> Option<Id> {
        self.definition(id)?.result_type()
    }

    /// The low 64 bits of an `OpConstant`, or zero for an `OpConstantNull`.
    pub fn constant_bits(&self, id: Id) -> Option<u64> {
        let constant = self.definition(id)?;
        matches!(constant.op(), Op::Constant | Op::ConstantNull)
            .then(|| crate::operand::bits(constant.words_from(3)))
    }

    /// The member types of one of this module's `OpTypeStruct`s, and of any
    /// `OpTypeStructContinuedINTEL` after it.
    pub fn member_types<'m>(&'m self, structure: Instruction<'m>) -> impl Iterator<Item = Id> + Clone {
        let following = self.range(structure.index() + 1..u32::MAX);
        let continued = following.take_while(|next| next.op() == Op::TypeStructContinuedINTEL);
        structure.ids_from(2).iter().chain(continued.flat_map(|next| next.ids_from(1))).copied()
    }

    /// A table with the value `unset` for every id, sized for this module.
    pub fn id_map<T: Clone>(&self, unset: T) -> IdMap<T> {
        IdMap::new(self.index.definitions.dense_ids(), unset)
    }

    /// The functions, declarations included.
    pub fn functions(&self) -> impl ExactSizeIterator<Item = Function<'_>> + DoubleEndedIterator + Clone {
        (0..self.index.functions.len() as u32).map(|index| self.function_at(index))
    }

    /// The function with this [`Function::index`].
    #[inline]
    pub fn function_at(&self, index: u32) -> Function<'_> {
        Function { module: self, index }
    }

    /// The function whose result is `id`.
    pub fn function(&self, id: Id) -> Option<Function<'_>> {
        let index = self.definition_index(id)?;
        self.function_containing(index).filter(|function| function.indexes().start == index)
    }

    /// The function that the instruction at `index` is part of.
    pub fn function_containing(&self, index: u32) -> Option<Function<'_>> {
        let functions = &self.index.functions;
        let found = functions.partition_point(|span| span.instructions.end <= index);
        functions.get(found)?.instructions.contains(&index).then(|| self.function_at(found as u32))
    }
}

impl fmt::Debug for Module<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entry(&self.header()).entries(self.instructions()).finish()
    }
}

/// A run of a module's instructions.
#[derive(Clone)]
pub struct Instructions<'m> {
    module: &'m Module<'m>,
    indexes: Range<u32>,
    /// The module's words from the next instruction on.
    rest: &'m [u32],
}

impl<'m> Iterator for Instructions<'m> {
    type Item = Instruction<'m>;

    #[inline(always)]
    fn next(&mut self) -> Option<Instruction<'m>> {
        let index = self.indexes.next()?;
        let words = self.rest.split_off(..(*self.rest.first()? >> 16) as usize)?;
        Some(self.module.view(words, index))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indexes.size_hint()
    }
}

impl DoubleEndedIterator for Instructions<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        self.indexes.next_back().map(|index| self.module.instruction(index))
    }
}

impl ExactSizeIterator for Instructions<'_> {}
