//! Ids, and tables keyed by them.

use std::fmt;
use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;

/// The name of an instruction's result. It shows as `%7`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Id(pub u32);

// SAFETY: a transparent wrapper of `u32`, for which every bit pattern is valid.
#[allow(unsafe_code)]
unsafe impl bytemuck::Zeroable for Id {}
#[allow(unsafe_code)]
unsafe impl bytemuck::Pod for Id {}

impl Id {
    /// Zero, which no valid module uses. It stands for an id that is absent.
    pub const NONE: Self = Self(0);
}

impl From<u32> for Id {
    #[inline]
    fn from(word: u32) -> Self {
        Self(word)
    }
}

impl From<Id> for u32 {
    #[inline]
    fn from(id: Id) -> u32 {
        id.0
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A value for every id, found by indexing. Ids that were never set have a common value.
///
/// Low ids index an array and the others a hash map, so a huge id costs no more than a small one.
/// [`Module::id_map`](crate::Module::id_map) makes one of the right size.
#[derive(Clone, Debug, Default)]
pub struct IdMap<T> {
    dense: Vec<T>,
    sparse: FxHashMap<Id, T>,
    unset: T,
}

impl<T: Clone> IdMap<T> {
    /// Maps every id to `unset`, with the array covering ids below `dense_ids`.
    pub fn new(dense_ids: usize, unset: T) -> Self {
        Self { dense: vec![unset.clone(); dense_ids], sparse: FxHashMap::default(), unset }
    }

    /// Makes the array cover at least the ids below `dense_ids`.
    #[inline]
    pub fn grow(&mut self, dense_ids: usize) {
        if dense_ids > self.dense.len() {
            self.extend_to(dense_ids);
        }
    }

    fn extend_to(&mut self, dense_ids: usize) {
        if self.sparse.is_empty() {
            return self.dense.resize(dense_ids, self.unset.clone());
        }
        let (sparse, unset) = (&mut self.sparse, &self.unset);
        let added = self.dense.len()..dense_ids;
        self.dense.extend(added.map(|id| sparse.remove(&Id(id as u32)).unwrap_or_else(|| unset.clone())));
    }

    /// The value of `id`, with the array first grown to cover it if it is below `most_dense_ids`.
    ///
    /// Where values are read before they are set, this beats starting with a large array of zeros,
    /// whose pages the system would map once to read and once more to write.
    #[inline(always)]
    pub fn get_mut_growing(&mut self, id: Id, most_dense_ids: usize) -> &mut T {
        const STEP: usize = 4096;
        if (self.dense.len()..most_dense_ids).contains(&(id.0 as usize)) {
            self.extend_to((id.0 as usize + STEP).min(most_dense_ids));
        }
        &mut self[id]
    }

    /// How many ids the array covers.
    pub fn dense_ids(&self) -> usize {
        self.dense.len()
    }

    #[cfg(feature = "build")]
    pub(crate) fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.dense.iter_mut().chain(self.sparse.values_mut())
    }

    #[cold]
    fn sparse(&self, id: Id) -> &T {
        self.sparse.get(&id).unwrap_or(&self.unset)
    }

    #[cold]
    fn sparse_mut(&mut self, id: Id) -> &mut T {
        self.sparse.entry(id).or_insert_with(|| self.unset.clone())
    }
}

impl<T: Clone> Index<Id> for IdMap<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: Id) -> &T {
        self.dense.get(id.0 as usize).unwrap_or_else(|| self.sparse(id))
    }
}

impl<T: Clone> IndexMut<Id> for IdMap<T> {
    #[inline]
    fn index_mut(&mut self, id: Id) -> &mut T {
        if (id.0 as usize) < self.dense.len() { &mut self.dense[id.0 as usize] } else { self.sparse_mut(id) }
    }
}
