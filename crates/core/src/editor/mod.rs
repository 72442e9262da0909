//! Changing a module: an arena over its words.

mod attachments;
mod edits;
mod mentions;

use std::fmt;
use std::sync::OnceLock;

pub use mentions::Use;

use crate::limits::{MAX_INSTRUCTION_WORDS, MAX_MODULE_WORDS};
use crate::spec::{Op, Version};
use crate::{Context, Header, Id, IdMap, Instruction, Module, Section};
use mentions::Mentions;

/// Names an instruction in an [`Editor`], wherever it moves and whatever replaces it.
///
/// An instruction that came with the module has its index there as its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place(pub u32);

impl Instruction<'_> {
    /// Its place in the [`Editor`] that it came from, or in one made from its module.
    #[inline]
    pub fn place(self) -> Place {
        Place(self.index())
    }
}

/// Where an instruction is to go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum At {
    /// Just before this instruction.
    Before(Place),
    /// Just after this instruction.
    After(Place),
    /// First in this section.
    Start(Section),
    /// Last in this section.
    End(Section),
}

/// Why an edited module cannot be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EditError {
    /// An instruction with this opcode has more than [`MAX_INSTRUCTION_WORDS`].
    LongInstruction(Op),
    /// The module has grown past [`MAX_MODULE_WORDS`].
    TooLarge,
    /// No 32-bit id is left.
    OutOfIds,
}

impl fmt::Display for EditError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LongInstruction(op) => {
                write!(f, "an {op} is past the limit of {MAX_INSTRUCTION_WORDS} words")
            }
            Self::TooLarge => write!(f, "the module is past the limit of {MAX_MODULE_WORDS} words"),
            Self::OutOfIds => f.write_str("the module's id bound leaves no room for new ids"),
        }
    }
}

impl std::error::Error for EditError {}

/// A module that can be changed. Each edit costs in proportion to the change, and an untouched
/// module comes out word for word.
///
/// Operands are given as words: all that follows the opcode's word, result type and result
/// included. The editor does not check that edits keep the module valid.
///
/// ```
/// use spirvkit_core::spec::{Decoration, Op, Version};
/// use spirvkit_core::Editor;
///
/// let mut editor = Editor::empty(Version::V1_6);
/// let [int, old, new, pair, both] = [(); 5].map(|()| editor.fresh_id());
/// editor.add(Op::TypeInt, &[int.0, 32, 0]);
/// let first = editor.add(Op::SpecConstant, &[int.0, old.0, 1]);
/// editor.add(Op::Constant, &[int.0, new.0, 2]);
/// editor.add(Op::TypeVector, &[pair.0, int.0, 2]);
/// let user = editor.add(Op::SpecConstantComposite, &[pair.0, both.0, old.0, old.0]);
/// editor.set_name(old, "width");
/// editor.decorate(old, Decoration::SpecId, &[7]);
///
/// editor.replace_uses(old, new);
/// editor.remove(first); // Its name and decoration go with it.
/// assert_eq!(editor.get(user).ids_from(3), [new, new]);
/// assert_eq!(editor.finish()?.instruction_count(), 4);
/// # Ok::<(), spirvkit_core::EditError>(())
/// ```
#[derive(Clone)]
pub struct Editor {
    header: Header,
    words: Vec<u32>,
    /// Where each instruction's words start.
    starts: Vec<u32>,
    contexts: Vec<Context>,
    /// Each section is a ring of instructions, closed by an anchor that has no words.
    links: Vec<Link>,
    first_anchor: u32,
    /// One more than the place that defines an id, or zero.
    definitions: IdMap<u32>,
    attachments: OnceLock<Mentions>,
    uses: Option<Mentions>,
    error: Option<EditError>,
}

#[derive(Clone, Copy)]
struct Link {
    previous: u32,
    next: u32,
}

/// In [`Link::previous`], the mark of a removed instruction.
const REMOVED: u32 = u32::MAX;

const SECTIONS: usize = Section::ALL.len();

impl Editor {
    /// Starts editing `module`.
    pub fn new(module: Module<'_>) -> Self {
        let (header, count) = (module.header(), module.instruction_count());
        let section_starts = section_starts(&module);
        let (words, mut starts, mut contexts, definitions) = module.into_parts();
        let mut links = Vec::with_capacity(count as usize + SECTIONS);
        links.extend((0..count).map(|at| Link { previous: at.wrapping_sub(1), next: at + 1 }));
        for (anchor, span) in (count..).zip(section_starts.windows(2)) {
            let mut link = Link { previous: anchor, next: anchor };
            if span[0] < span[1] {
                link = Link { previous: span[1] - 1, next: span[0] };
                links[link.previous as usize].next = anchor;
                links[link.next as usize].previous = anchor;
            }
            links.push(link);
        }
        starts.resize(links.len(), 0);
        contexts.resize(links.len(), Context::None);
        let (attachments, first_anchor) = (OnceLock::new(), count);
        Self {
            header,
            words,
            starts,
            contexts,
            links,
            first_anchor,
            definitions,
            attachments,
            uses: None,
            error: None,
        }
    }

    /// Starts a module with no instructions.
    pub fn empty(version: Version) -> Self {
        let words = Header::new(version, 1).words();
        Self::new(Module::from_words(&words[..]).expect("a header alone is a module"))
    }

    /// The header, whose bound is above every id made so far.
    #[inline]
    pub fn header(&self) -> Header {
        self.header
    }

    /// The header, to change. The bound must stay above every id.
    pub fn header_mut(&mut self) -> &mut Header {
        &mut self.header
    }

    /// An id that the module does not have yet.
    #[inline]
    pub fn fresh_id(&mut self) -> Id {
        loop {
            let id = Id(self.header.bound.max(1));
            let Some(bound) = id.0.checked_add(1) else {
                self.error.get_or_insert(EditError::OutOfIds);
                return id;
            };
            self.header.bound = bound;
            // A bound far above the module's size says nothing about how much memory to take.
            if bound as usize > self.definitions.dense_ids()
                && (bound as usize) < self.words.len() * 4 + 0x1_0000
            {
                self.definitions.grow(bound as usize + bound as usize / 4 + 16);
            }
            if self.definitions[id] == 0 {
                return id;
            }
        }
    }

    /// A table with the value `unset` for every id, sized for the module as it is now.
    pub fn id_map<T: Clone>(&self, unset: T) -> IdMap<T> {
        IdMap::new(self.dense_ids(), unset)
    }

    /// What to give [`IdMap::grow`] so that a table keeps up with new ids.
    #[inline]
    pub fn dense_ids(&self) -> usize {
        self.definitions.dense_ids()
    }

    /// A number above every place so far, to size a table by.
    #[inline]
    pub fn place_bound(&self) -> usize {
        self.links.len()
    }

    /// The instruction at `place`; if it was removed, as it was then.
    ///
    /// # Panics
    /// Like all that takes a place, if `place` is not from this editor.
    #[inline]
    pub fn get(&self, place: Place) -> Instruction<'_> {
        let words = &self.words[self.starts[place.0 as usize] as usize..];
        Instruction::new(&words[..(words[0] >> 16) as usize], place.0, self.contexts[place.0 as usize])
    }

    /// The opcode of the instruction at `place`.
    #[inline]
    pub fn op(&self, place: Place) -> Op {
        Op(self.words[self.starts[place.0 as usize] as usize] & 0xffff)
    }

    /// Whether the instruction at `place` has not been removed.
    #[inline]
    pub fn contains(&self, place: Place) -> bool {
        self.links[place.0 as usize].previous != REMOVED
    }

    /// The place of the instruction that defines `id`.
    #[inline]
    pub fn place_of(&self, id: Id) -> Option<Place> {
        self.definitions[id].checked_sub(1).map(Place)
    }

    /// The instruction that defines `id`.
    #[inline]
    pub fn definition(&self, id: Id) -> Option<Instruction<'_>> {
        self.place_of(id).map(|place| self.get(place))
    }

    /// The type of the value `id`.
    #[inline]
    pub fn type_of(&self, id: Id) -> Option<Id> {
        self.definition(id)?.result_type()
    }

    /// The place after `place` in its section. For an instruction that has just been removed, the
    /// place that was after it: so a walk can remove as it goes.
    #[inline]
    pub fn next(&self, place: Place) -> Option<Place> {
        self.unless_anchor(self.links[place.0 as usize].next)
    }

    /// The place before `place` in its section. A removed instruction has none.
    #[inline]
    pub fn previous(&self, place: Place) -> Option<Place> {
        self.unless_anchor(self.links[place.0 as usize].previous).filter(|found| found.0 != REMOVED)
    }

    /// The first place of a section.
    pub fn first(&self, section: Section) -> Option<Place> {
        self.next(self.anchor(section))
    }

    /// The last place of a section.
    pub fn last(&self, section: Section) -> Option<Place> {
        self.previous(self.anchor(section))
    }

    /// The instructions from `place` to the end of its section.
    #[inline]
    pub fn starting_at(&self, place: Place) -> impl Iterator<Item = Instruction<'_>> + Clone {
        self.walk(Some(place))
    }

    /// The instructions of a section. One that the module had too late is in the section that it
    /// was found in.
    pub fn section(&self, section: Section) -> impl Iterator<Item = Instruction<'_>> + Clone {
        self.walk(self.first(section))
    }

    /// All instructions, in order.
    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> + Clone {
        Section::ALL.into_iter().flat_map(|section| self.section(section))
    }

    /// The first limit that an edit went past, after which the module cannot be written.
    pub fn error(&self) -> Option<EditError> {
        self.error
    }

    /// The module's words as they are now, or the first limit that an edit went past.
    pub fn to_words(&self) -> Result<Vec<u32>, EditError> {
        self.error.map_or(Ok(()), Err)?;
        let mut words = Vec::with_capacity(self.words.len());
        words.extend(self.header.words());
        // Instructions that still lie side by side are copied at once.
        let mut run = 0..0;
        self.instructions().for_each(|instruction| {
            let start = self.starts[instruction.index() as usize] as usize;
            if start != run.end {
                words.extend_from_slice(&self.words[std::mem::replace(&mut run, start..start)]);
            }
            run.end += instruction.words().len();
        });
        words.extend_from_slice(&self.words[run]);
        Ok(words)
    }

    /// The module as it is now, for the analyses that read a [`Module`].
    pub fn to_module(&self) -> Result<Module<'static>, EditError> {
        Module::from_words(self.to_words()?).map_err(|_| EditError::TooLarge)
    }

    /// Ends the editing.
    pub fn finish(self) -> Result<Module<'static>, EditError> {
        let words = self.to_words()?;
        drop(self);
        Module::from_words(words).map_err(|_| EditError::TooLarge)
    }

    #[inline]
    fn walk(&self, first: Option<Place>) -> impl Iterator<Item = Instruction<'_>> + Clone {
        std::iter::successors(first, |&place| self.next(place)).map(|place| self.get(place))
    }

    #[inline]
    fn anchor(&self, section: Section) -> Place {
        Place(self.first_anchor + section as u32)
    }

    #[inline]
    fn unless_anchor(&self, index: u32) -> Option<Place> {
        (index.wrapping_sub(self.first_anchor) >= SECTIONS as u32).then_some(Place(index))
    }
}

/// The index at which each section starts, and the instruction count.
fn section_starts(module: &Module<'_>) -> [u32; SECTIONS + 1] {
    let mut starts = [module.instruction_count(); SECTIONS + 1];
    let functions = module.functions().next().map(|first| {
        // A line just before the first function is that function's.
        let before = module.range(0..first.indexes().start).rev();
        let lines = before.take_while(|instruction| matches!(instruction.op(), Op::Line | Op::NoLine));
        first.indexes().start - lines.count() as u32
    });
    for section in Section::ALL.into_iter().rev() {
        let first = match section {
            Section::Functions => functions,
            _ => module.section(section).next().map(Instruction::index),
        };
        starts[section as usize] = first.unwrap_or(u32::MAX).min(starts[section as usize + 1]);
    }
    starts
}

impl fmt::Debug for Editor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entry(&self.header).entries(self.instructions()).finish()
    }
}
