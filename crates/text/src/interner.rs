//! A set of names in one arena, each with a number.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

/// Where a name is in an [`Interner`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Name {
    pub start: u32,
    pub len: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Interner {
    arena: Vec<u8>,
    table: HashTable<(Name, u32)>,
}

#[inline]
fn hash(text: &[u8]) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write(text);
    hasher.finish()
}

#[inline]
fn slice(arena: &[u8], name: Name) -> &[u8] {
    &arena[name.start as usize..][..name.len as usize]
}

impl Interner {
    #[inline]
    pub fn text(&self, name: Name) -> &[u8] {
        slice(&self.arena, name)
    }

    /// The name, and whatever follows it in the arena.
    #[inline]
    pub fn text_onward(&self, name: Name) -> &[u8] {
        &self.arena[name.start as usize..]
    }

    #[inline]
    pub fn number_mut(&mut self, text: &[u8]) -> Option<&mut u32> {
        let found = self.table.find_mut(hash(text), |&(name, _)| slice(&self.arena, name) == text);
        found.map(|(_, number)| number)
    }

    /// Adds a name that the set does not have, unless the arena is full.
    pub fn insert(&mut self, text: &[u8], number: u32) -> Option<Name> {
        u32::try_from(self.arena.len() + text.len()).ok()?;
        let name = Name { start: self.arena.len() as u32, len: text.len() as u32 };
        self.arena.extend_from_slice(text);
        self.table.insert_unique(hash(text), (name, number), |&(name, _)| hash(slice(&self.arena, name)));
        Some(name)
    }
}
