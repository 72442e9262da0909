//! Reading a module: byte order, framing and the index.

use std::borrow::Cow;
use std::fmt;
use std::hint::select_unpredictable;

use super::{FunctionSpan, Header, Index, Module};
use crate::limits::MAX_MODULE_WORDS;
use crate::spec::{MAGIC, Op};
use crate::{Context, Id, IdMap, Section};

/// Why bytes or words are not a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReadError {
    /// There are this many bytes, which is not a whole number of words.
    PartialWord(usize),
    /// There are this many words, fewer than a header has.
    NoHeader(usize),
    /// The first word is this, and not the magic number.
    WrongMagic(u32),
    /// There are more words than [`MAX_MODULE_WORDS`].
    TooLarge,
    /// An instruction has a word count of zero, or one that goes past the end.
    WordCount {
        /// How many words come before the instruction.
        offset: usize,
        /// Its opcode.
        op: Op,
        /// Its word count.
        count: usize,
        /// How many words are left from it on.
        left: usize,
    },
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::PartialWord(bytes) => write!(f, "{bytes} bytes are not a whole number of 32-bit words"),
            Self::NoHeader(words) => {
                write!(f, "a module starts with 5 header words, but there are only {words}")
            }
            Self::WrongMagic(0xdec0_4342) => {
                f.write_str("this is LLVM bitcode, not SPIR-V: `spirvkit from-llvm` translates it")
            }
            Self::WrongMagic(word) => {
                write!(f, "not SPIR-V: the first word is {word:#010x}, not the magic number {MAGIC:#010x}")
            }
            Self::TooLarge => write!(f, "the module is past the limit of {MAX_MODULE_WORDS} words"),
            Self::WordCount { offset, op, count: 0, .. } => {
                write!(f, "word {offset}: {op} has a word count of 0")
            }
            Self::WordCount { offset, op, count, left } => {
                write!(f, "word {offset}: {op} has a word count of {count}, but the module ends after {left}")
            }
        }
    }
}

impl std::error::Error for ReadError {}

/// The words in `bytes`, borrowed if they are aligned. [`Module::from_words`] sees to byte order.
pub fn words_from_bytes(bytes: &[u8]) -> Result<Cow<'_, [u32]>, ReadError> {
    let (words, rest) = bytes.as_chunks();
    if !rest.is_empty() {
        return Err(ReadError::PartialWord(bytes.len()));
    }
    let copy = |_| words.iter().map(|&word| u32::from_le_bytes(word)).collect();
    Ok(bytemuck::try_cast_slice(bytes).map_or_else(copy, Cow::Borrowed))
}

impl<'a> Module<'a> {
    /// Whether `bytes` start with the magic number, in either byte order.
    pub fn is_binary(bytes: &[u8]) -> bool {
        bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes())
    }

    /// Reads the bytes of a `.spv` file of either byte order.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, ReadError> {
        Self::from_words(words_from_bytes(bytes)?)
    }

    /// Reads words, borrowed or owned. They are copied only if their bytes must be swapped.
    pub fn from_words(words: impl Into<Cow<'a, [u32]>>) -> Result<Self, ReadError> {
        let (module, damage) = Self::salvage(words.into())?;
        damage.map_or(Ok(module), Err)
    }

    /// Reads as far as the word counts hold, and also gives the error that stopped it, if any.
    pub fn salvage(mut words: Cow<'a, [u32]>) -> Result<(Self, Option<ReadError>), ReadError> {
        match words.first() {
            Some(&first) if first == MAGIC.swap_bytes() => {
                words.to_mut().iter_mut().for_each(|word| *word = word.swap_bytes());
            }
            Some(&first) if first != MAGIC => return Err(ReadError::WrongMagic(first)),
            _ => {}
        }
        if words.len() < Header::WORDS {
            return Err(ReadError::NoHeader(words.len()));
        }
        if words.len() > MAX_MODULE_WORDS {
            return Err(ReadError::TooLarge);
        }
        let (index, damage) = Index::build(&words);
        let mut module = Self { words, index };
        module.resolve_contexts();
        Ok((module, damage))
    }

    fn resolve_contexts(&mut self) {
        /// Producers import their sets first, so these nearly always have low ids.
        const LOW_IDS: usize = 64;
        let (mut contexts, mut is_named) = (IdMap::new(LOW_IDS, Context::None), IdMap::new(LOW_IDS, false));
        for &index in &self.index.contextual {
            let instruction = self.instruction(index);
            let id = instruction.context_id();
            // Naming a set takes string comparisons, so it is done once.
            if instruction.op() == Op::Switch || !std::mem::replace(&mut is_named[id], true) {
                match Context::of(instruction, |id| self.definition(id)) {
                    Context::None => {}
                    context => contexts[id] = context,
                }
            }
        }
        self.index.contexts = contexts;
    }
}

impl Index {
    /// The index, less its contexts, and what stopped the reading.
    pub(super) fn build(words: &[u32]) -> (Self, Option<ReadError>) {
        let mut starts = Vec::with_capacity(words.len() / 4);
        // Growing writes the zeros, which spares each page a fault for being read before it is written.
        let mut definitions = IdMap::new(0, 0);
        definitions.grow((words[3] as usize).min(words.len()));
        let mut index = Self::default();
        let (mut offset, mut in_function, mut damage) = (Header::WORDS, false, None);
        while let Some(&first) = words.get(offset) {
            let (op, count) = (Op(first & 0xffff), (first >> 16) as usize);
            let Some(instruction @ [_, ..]) = words.get(offset..offset + count) else {
                damage = Some(ReadError::WordCount { offset, op, count, left: words.len() - offset });
                break;
            };
            let at = starts.len() as u32;
            starts.push(offset as u32);
            offset += count;
            let shape = op.shape();
            // Whether there is a result is hard to predict, so without one this makes an idle write to id 0.
            let position = shape.first_argument() - 1;
            if let Some(&word) = instruction.get(position) {
                let (id, entry) = select_unpredictable(position != 0, (word, at + 1), (0, 0));
                match &mut definitions[Id(id)] {
                    unset @ 0 => *unset = entry,
                    _ => index.has_redefinitions |= entry != 0,
                }
            }
            if !in_function || shape.is_landmark() {
                in_function = index.place(op, at, in_function);
            }
        }
        let end = starts.len() as u32;
        index.end_function(in_function, end);
        index.sections[Section::Functions as usize] =
            index.functions.first().map_or(end, |first| first.instructions.start)..end;
        (Self { starts, definitions, ..index }, damage)
    }

    /// Notes where the instruction at index `at` is among sections, functions and blocks.
    /// Tells whether a function is open after it.
    #[inline(never)]
    fn place(&mut self, op: Op, at: u32, mut in_function: bool) -> bool {
        match op {
            Op::Switch | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => self.contextual.push(at),
            Op::Label if in_function => self.labels.push(at),
            Op::Function => {
                self.end_function(std::mem::replace(&mut in_function, true), at);
                let labels = self.labels.len() as u32;
                self.functions.push(FunctionSpan { instructions: at..at, labels: labels..labels });
            }
            Op::FunctionEnd => self.end_function(std::mem::take(&mut in_function), at + 1),
            _ => {}
        }
        if self.functions.is_empty() {
            let section = &mut self.sections[Section::of(op) as usize];
            self.interleaved |= section.end != 0 && section.end != at;
            *section = if section.end == 0 { at } else { section.start }..at + 1;
        }
        in_function
    }

    fn end_function(&mut self, is_open: bool, end: u32) {
        if let Some(function) = self.functions.last_mut().filter(|_| is_open) {
            function.instructions.end = end;
            function.labels.end = self.labels.len() as u32;
        }
    }
}
