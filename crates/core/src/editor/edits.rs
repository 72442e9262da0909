//! Inserting, removing, moving and replacing instructions.

use super::attachments::is_attachment;
use super::{At, EditError, Editor, Link, Place, REMOVED};
use crate::limits::{MAX_INSTRUCTION_WORDS, MAX_MODULE_WORDS};
use crate::spec::Op;
use crate::{Context, Id, Instruction, Section};

impl Editor {
    /// Adds an instruction that stands outside functions, at the end of the section that it belongs in.
    pub fn add(&mut self, op: Op, operands: &[u32]) -> Place {
        self.insert(At::End(Section::of(op)), op, operands)
    }

    /// Adds an instruction. The selector of an `OpSwitch` and the set of an `OpExtInst` must be
    /// defined by now, since they say how its operands are read.
    pub fn insert(&mut self, at: At, op: Op, operands: &[u32]) -> Place {
        let start = self.store(op, operands);
        let place = self.new_place(at, start, Context::None);
        self.find_context(place);
        self.register(place);
        place
    }

    /// Adds a copy of the instruction at `original`, with each id put through `rename`, the
    /// result too. Names and decorations are not copied.
    #[inline]
    pub fn insert_copy(&mut self, at: At, original: Place, mut rename: impl FnMut(Id) -> Id) -> Place {
        let start = self.store_copy(original);
        let place = self.new_place(at, start, self.contexts[original.0 as usize]);
        let from = self.starts[original.0 as usize] as usize;
        let (old, new) = self.words.split_at_mut(start as usize);
        if let Some(words) = old.get(from..from + new.len()) {
            let instruction = Instruction::new(words, 0, self.contexts[original.0 as usize]);
            instruction.for_each_use(|word, id| new[word] = rename(id).0);
            if let Some(result) = instruction.result() {
                new[instruction.op().shape().first_argument() - 1] = rename(result).0;
            }
        }
        self.register(place);
        place
    }

    /// Puts another instruction at `place`. If it has the same result, that keeps its names and
    /// decorations; otherwise they go.
    pub fn replace(&mut self, place: Place, op: Op, operands: &[u32]) {
        let old = self.get(place);
        let (old_op, old_result, old_context) = (old.op(), old.result(), old.context());
        // Lists of mentions tell a replaced instruction by its having other words.
        if operands.len() < old.words().len() && self.uses.is_none() && !is_attachment(old_op) {
            let start = self.starts[place.0 as usize] as usize;
            self.words[start] = Instruction::first_word(op, operands.len() + 1);
            self.words[start + 1..][..operands.len()].copy_from_slice(operands);
        } else {
            self.starts[place.0 as usize] = self.store(op, operands);
        }
        if old_context != Context::None || op == Op::Switch || op.is_ext_inst() {
            self.find_context(place);
        }
        if let Some(result) = old_result.filter(|&result| self.get(place).result() != Some(result)) {
            self.forget(result, place);
        }
        self.register(place);
    }

    /// Changes the id that word number `at` of an instruction refers to.
    ///
    /// # Panics
    /// If the instruction has no such word after its first.
    #[inline]
    pub fn set_id(&mut self, place: Place, at: usize, id: Id) {
        let instruction = self.get(place);
        assert!((1..instruction.words().len()).contains(&at), "{} has no operand {at}", instruction.op());
        if is_attachment(instruction.op()) {
            let (op, mut words) = (instruction.op(), instruction.words().to_vec());
            words[at] = id.0;
            return self.replace(place, op, &words[1..]);
        }
        let offset = self.starts[place.0 as usize] + at as u32;
        self.words[offset as usize] = id.0;
        if let Some(uses) = &mut self.uses {
            uses.push(id, place, offset);
        }
    }

    /// Puts each id that an instruction refers to, its result type included, through `rename`.
    #[inline]
    pub fn map_uses(&mut self, place: Place, mut rename: impl FnMut(Id) -> Id) {
        // Most instructions change a few words at most, and those need no allocation.
        let (mut few, mut count, mut more) = ([(0, Id::NONE); 4], 0, Vec::new());
        self.get(place).for_each_use(|at, id| {
            let new = rename(id);
            if new != id && count < few.len() {
                few[count] = (at, new);
                count += 1;
            } else if new != id {
                more.push((at, new));
            }
        });
        for &(at, id) in few[..count].iter().chain(&more) {
            self.set_id(place, at, id);
        }
    }

    /// Removes an instruction, and the names and decorations of its result. Uses of the result
    /// stay. Removing it again does nothing.
    #[inline]
    pub fn remove(&mut self, place: Place) {
        if !self.contains(place) {
            return;
        }
        self.unlink(place);
        self.links[place.0 as usize].previous = REMOVED;
        if let Some(result) = self.get(place).result() {
            self.forget(result, place);
        }
    }

    /// Removes the instructions of a section that `keep` returns false for.
    pub fn retain(&mut self, section: Section, mut keep: impl FnMut(Instruction<'_>) -> bool) {
        let unwanted: Vec<_> =
            self.section(section).filter(|&found| !keep(found)).map(Instruction::place).collect();
        unwanted.into_iter().for_each(|place| self.remove(place));
    }

    /// Moves an instruction.
    #[inline]
    pub fn move_to(&mut self, place: Place, at: At) {
        self.move_range(place, place, at);
    }

    /// Moves the instructions from `first` to `last` in one step. They must follow one another in
    /// one section, and `at` must not lie between two of them.
    pub fn move_range(&mut self, first: Place, last: Place, at: At) {
        let after = self.place_before(at);
        let (previous, next) = (self.links[first.0 as usize].previous, self.links[last.0 as usize].next);
        assert!(previous != REMOVED && self.contains(last), "a removed instruction cannot be moved");
        if after != last.0 && after != previous {
            self.join(previous, next);
            self.join(last.0, self.links[after as usize].next);
            self.join(after, first.0);
        }
    }

    #[inline]
    fn join(&mut self, previous: u32, next: u32) {
        self.links[previous as usize].next = next;
        self.links[next as usize].previous = previous;
    }

    #[inline]
    fn unlink(&mut self, place: Place) {
        let Link { previous, next } = self.links[place.0 as usize];
        self.join(previous, next);
    }

    #[inline]
    fn place_before(&self, at: At) -> u32 {
        let place = match at {
            At::Before(place) | At::After(place) => place,
            At::Start(section) | At::End(section) => self.anchor(section),
        };
        assert!(self.contains(place), "nothing can go beside a removed instruction");
        match at {
            At::After(_) | At::Start(_) => place.0,
            At::Before(_) | At::End(_) => self.links[place.0 as usize].previous,
        }
    }

    #[inline]
    fn new_place(&mut self, at: At, start: u32, context: Context) -> Place {
        let (previous, place) = (self.place_before(at), self.links.len() as u32);
        let next = self.links[previous as usize].next;
        self.links.push(Link { previous, next });
        self.links[previous as usize].next = place;
        self.links[next as usize].previous = place;
        self.starts.push(start);
        self.contexts.push(context);
        Place(place)
    }

    #[inline]
    fn store(&mut self, op: Op, mut operands: &[u32]) -> u32 {
        if operands.len() >= MAX_INSTRUCTION_WORDS {
            self.error.get_or_insert(EditError::LongInstruction(op));
            operands = &operands[..MAX_INSTRUCTION_WORDS - 1];
        }
        let start = self.next_start();
        self.words.push(Instruction::first_word(op, operands.len() + 1));
        self.words.extend_from_slice(operands);
        start
    }

    #[inline]
    fn store_copy(&mut self, original: Place) -> u32 {
        let (start, from) = (self.next_start(), self.starts[original.0 as usize] as usize);
        self.words.extend_from_within(from..from + self.get(original).words().len());
        start
    }

    #[inline]
    fn next_start(&mut self) -> u32 {
        if self.words.len() > MAX_MODULE_WORDS {
            self.error.get_or_insert(EditError::TooLarge);
        }
        u32::try_from(self.words.len()).expect("an editor holds fewer than 2^32 words")
    }

    #[inline]
    fn find_context(&mut self, place: Place) {
        self.contexts[place.0 as usize] = Context::of(self.get(place), |id| self.definition(id));
    }

    /// Enters a new instruction in the tables.
    #[inline]
    fn register(&mut self, place: Place) {
        if let Some(result) = self.get(place).result() {
            self.definitions[result] = place.0 + 1;
            self.header.bound = self.header.bound.max(result.0.saturating_add(1));
        }
        if let Some(mut uses) = self.uses.take() {
            self.list_uses(&mut uses, self.get(place));
            self.uses = Some(uses);
        }
        if is_attachment(self.op(place))
            && let Some(mut attachments) = self.attachments.take()
        {
            self.list_targets(&mut attachments, self.get(place));
            self.attachments = attachments.into();
        }
    }

    /// Drops all that is known of `id`, unless another instruction has taken over defining it.
    #[inline]
    fn forget(&mut self, id: Id, defined_at: Place) {
        if self.definitions[id] == defined_at.0 + 1 {
            self.definitions[id] = 0;
            self.remove_attachments(id);
        }
    }
}
