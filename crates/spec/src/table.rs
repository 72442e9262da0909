//! Constant-time look-up of grammar entries, through hash indexes built at compile time.

use crate::Entry;

/// The entries of one enum, mask or instruction set.
#[derive(Debug)]
pub struct Table {
    pub(crate) entries: &'static [Entry],
    pub(crate) by_value: &'static [u16],
    pub(crate) by_name: &'static [u16],
}

/// Past any table's end, so that a look-up stops there.
const VACANT: u16 = u16::MAX;

impl Table {
    /// Every entry, in the grammar's order.
    pub fn entries(&self) -> &'static [Entry] {
        self.entries
    }

    /// The entry for a value.
    #[inline]
    pub fn get(&self, value: u32) -> Option<&'static Entry> {
        self.probe(self.by_value, mix(value as u64), |entry| entry.value == value)
    }

    /// The entry with this name or alias.
    #[inline]
    pub fn named(&self, name: impl AsRef<[u8]>) -> Option<&'static Entry> {
        let name = name.as_ref();
        self.probe(self.by_name, hash_name(name), |entry| {
            entry.name.as_bytes() == name || entry.aliases.iter().any(|alias| alias.as_bytes() == name)
        })
    }

    #[inline]
    fn probe(&self, slots: &[u16], hash: u64, wanted: impl Fn(&Entry) -> bool) -> Option<&'static Entry> {
        let mut slot = first_slot(hash, slots.len());
        loop {
            let entry = self.entries.get(slots[slot] as usize)?;
            if wanted(entry) {
                return Some(entry);
            }
            slot = (slot + 1) & (slots.len() - 1);
        }
    }
}

/// Builds the [`Table`] of a static slice of entries.
macro_rules! table {
    ($entries:expr) => {{
        const SLOTS: usize = ($entries.len() * 4).next_power_of_two();
        $crate::Table {
            entries: $entries,
            by_value: &$crate::table::index_values::<SLOTS>($entries),
            by_name: &$crate::table::index_names::<SLOTS>($entries),
        }
    }};
}

pub(crate) static EMPTY: Table = Table { entries: &[], by_value: &[VACANT], by_name: &[VACANT] };

#[inline]
const fn mix(value: u64) -> u64 {
    value.wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

#[inline]
const fn first_slot(hash: u64, slots: usize) -> usize {
    (((hash >> 32) * slots as u64) >> 32) as usize
}

/// Hashes only the length and both ends, which tell the grammar's names apart well enough.
#[inline]
const fn hash_name(name: &[u8]) -> u64 {
    let (head, tail) = match (name.first_chunk(), name.last_chunk(), name.first_chunk(), name.last_chunk()) {
        (Some(&head), Some(&tail), ..) => (u64::from_le_bytes(head), u64::from_le_bytes(tail)),
        (.., Some(&head), Some(&tail)) => (u32::from_le_bytes(head) as u64, u32::from_le_bytes(tail) as u64),
        _ => match name {
            [head, .., tail] => (*head as u64, *tail as u64),
            _ => (0, 0),
        },
    };
    mix(mix(head ^ name.len() as u64).rotate_left(29) ^ tail)
}

const fn insert(slots: &mut [u16], hash: u64, index: usize) {
    let mut slot = first_slot(hash, slots.len());
    while slots[slot] != VACANT {
        slot = (slot + 1) % slots.len();
    }
    slots[slot] = index as u16;
}

pub(crate) const fn index_values<const SLOTS: usize>(entries: &[Entry]) -> [u16; SLOTS] {
    let mut slots = [VACANT; SLOTS];
    let mut index = 0;
    while index < entries.len() {
        insert(&mut slots, mix(entries[index].value as u64), index);
        index += 1;
    }
    slots
}

pub(crate) const fn index_names<const SLOTS: usize>(entries: &[Entry]) -> [u16; SLOTS] {
    let mut slots = [VACANT; SLOTS];
    let (mut index, mut names) = (0, 0);
    while index < entries.len() {
        insert(&mut slots, hash_name(entries[index].name.as_bytes()), index);
        let mut aliases = entries[index].aliases;
        names += 1 + aliases.len();
        assert!(names < SLOTS, "a look-up needs a vacant slot to stop at");
        while let [alias, rest @ ..] = aliases {
            insert(&mut slots, hash_name(alias.as_bytes()), index);
            aliases = rest;
        }
        index += 1;
    }
    slots
}
