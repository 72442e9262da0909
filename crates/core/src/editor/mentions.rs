//! Lists of the words that mention an id, built when they are first asked for.

use super::attachments::is_target;
use super::{Editor, Place};
use crate::{Id, IdMap, Instruction};

/// An operand that refers to an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Use {
    /// The instruction.
    pub place: Place,
    /// The number of the operand's word.
    pub at: usize,
}

/// For each id a list, newest first. Edits only add to it: an entry whose word is gone or changed
/// is passed over when the list is read.
#[derive(Clone)]
pub(super) struct Mentions {
    /// One more than the index of the newest entry, or zero.
    heads: IdMap<u32>,
    entries: Vec<Mention>,
}

#[derive(Clone, Copy)]
struct Mention {
    place: Place,
    /// Where the word is in the arena.
    offset: u32,
    older: u32,
}

impl Mentions {
    pub fn new(editor: &Editor) -> Self {
        Self { heads: editor.id_map(0), entries: Vec::new() }
    }

    #[inline]
    pub fn push(&mut self, id: Id, place: Place, offset: u32) {
        let older = std::mem::replace(&mut self.heads[id], self.entries.len() as u32 + 1);
        self.entries.push(Mention { place, offset, older });
    }

    #[inline]
    pub fn is_unmentioned(&self, id: Id) -> bool {
        self.heads[id] == 0
    }

    /// The entries that still hold.
    #[inline]
    pub fn of<'e>(&'e self, editor: &'e Editor, id: Id) -> impl Iterator<Item = Use> + Clone + 'e {
        let entry = |number: u32| number.checked_sub(1).map(|index| self.entries[index as usize]);
        std::iter::successors(entry(self.heads[id]), move |newer| entry(newer.older)).filter_map(
            move |found| {
                let at = found.offset.checked_sub(editor.starts[found.place.0 as usize])? as usize;
                (editor.contains(found.place) && editor.get(found.place).get(at) == Some(id))
                    .then_some(Use { place: found.place, at })
            },
        )
    }

    /// Makes `kept` the whole list of `id`, so that no entry is passed over twice.
    pub fn rewrite(&mut self, starts: &[u32], id: Id, kept: &[Use]) {
        let (mut number, mut newer) = (self.heads[id], None);
        for found in kept.iter().rev() {
            let entry = &mut self.entries[number as usize - 1];
            (entry.place, entry.offset) = (found.place, starts[found.place.0 as usize] + found.at as u32);
            (newer, number) = (Some(number), entry.older);
        }
        match newer {
            Some(number) => self.entries[number as usize - 1].older = 0,
            None => self.heads[id] = 0,
        }
    }
}

impl Editor {
    /// The operands that refer to `id`, in the order of their places. Being the target of a name
    /// or a decoration is no use.
    ///
    /// The first call reads the whole module; from then on edits keep the lists up to date.
    pub fn uses(&mut self, id: Id) -> Vec<Use> {
        let mut uses = self.uses.take().unwrap_or_else(|| {
            let mut uses = Mentions::new(self);
            self.instructions().for_each(|instruction| self.list_uses(&mut uses, instruction));
            uses
        });
        uses.heads.grow(self.dense_ids());
        let mut found: Vec<_> = uses.of(self, id).collect();
        found.sort_unstable();
        found.dedup();
        uses.rewrite(&self.starts, id, &found);
        self.uses = Some(uses);
        found
    }

    /// Makes each of the [`uses`](Self::uses) of `old` refer to `new`. The definition, names and
    /// decorations of `old` stay.
    pub fn replace_uses(&mut self, old: Id, new: Id) {
        if old != new {
            self.uses(old).into_iter().for_each(|found| self.set_id(found.place, found.at, new));
        }
    }

    pub(super) fn list_uses(&self, uses: &mut Mentions, instruction: Instruction<'_>) {
        let start = self.starts[instruction.index() as usize];
        instruction.for_each_use(|at, id| {
            if !is_target(instruction.op(), at) {
                uses.push(id, instruction.place(), start + at as u32);
            }
        });
    }
}
