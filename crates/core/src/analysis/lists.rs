//! Many short lists in two allocations.

use std::ops::Index;

/// Lists numbered from zero, stored end to end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lists<T> {
    /// List `n` is `items[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<u32>,
    items: Vec<T>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self::with_capacity(0, 0)
    }
}

impl<T> Lists<T> {
    /// No lists yet, with room for so many.
    pub fn with_capacity(lists: usize, items: usize) -> Self {
        let mut bounds = Vec::with_capacity(lists + 1);
        bounds.push(0);
        Self { bounds, items: Vec::with_capacity(items) }
    }

    /// `count` lists, from pairs of a list's number and an item. Items keep their order.
    pub fn from_pairs(count: usize, pairs: impl Iterator<Item = (u32, T)> + Clone) -> Self
    where
        T: Copy + Default,
    {
        let mut bounds = vec![0u32; count + 2];
        pairs.clone().for_each(|(list, _)| bounds[list as usize + 2] += 1);
        (1..bounds.len()).for_each(|at| bounds[at] += bounds[at - 1]);
        let mut items = vec![T::default(); bounds[count + 1] as usize];
        pairs.for_each(|(list, item)| {
            let next = &mut bounds[list as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        });
        bounds.pop();
        Self { bounds, items }
    }

    /// Adds a list.
    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.bounds.push(self.items.len() as u32);
    }

    /// How many lists there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// Whether there are no lists.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every item, with the number of its list.
    pub fn pairs(&self) -> impl Iterator<Item = (u32, &T)> + Clone {
        (0..self.len() as u32).flat_map(move |list| self[list].iter().map(move |item| (list, item)))
    }
}

impl Lists<u32> {
    /// Of a graph's successor lists, its predecessor lists.
    pub fn reversed(&self) -> Self {
        Self::from_pairs(self.len(), self.pairs().map(|(from, &to)| (to, from)))
    }
}

impl<T> Index<u32> for Lists<T> {
    type Output = [T];

    #[inline]
    fn index(&self, list: u32) -> &[T] {
        &self.items[self.bounds[list as usize] as usize..self.bounds[list as usize + 1] as usize]
    }
}
