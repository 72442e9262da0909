//! Where each part of a module was written.

use std::ops::Range;

use rustc_hash::FxHashMap;
use spirvkit_core::{Id, Module};

use super::error::Cursor;

/// Links an assembled module to its text.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    text: Vec<u8>,
    places: Vec<Place>,
    names: FxHashMap<Id, Range<usize>>,
}

#[derive(Clone, Debug)]
struct Place {
    word_offset: usize,
    line: usize,
    span: Range<usize>,
}

impl SourceMap {
    /// The text that spans index: UTF-16 is decoded, and a byte-order mark is gone.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// The line, from 1, on which the instruction at `index` starts.
    pub fn line(&self, index: u32) -> Option<usize> {
        Some(self.places.get(index as usize)?.line)
    }

    /// The bytes of [`Self::text`] that the instruction at `index` was made from.
    pub fn span(&self, index: u32) -> Option<Range<usize>> {
        Some(self.places.get(index as usize)?.span.clone())
    }

    /// The name written for `id`, without its `%`.
    pub fn name(&self, id: Id) -> Option<&str> {
        str::from_utf8(&self.text[self.names.get(&id)?.clone()]).ok()
    }

    pub(crate) fn named_ids(&self) -> impl Iterator<Item = (Id, &[u8])> {
        self.names.iter().map(|(&id, span)| (id, &self.text[span.clone()]))
    }

    pub(super) fn add_name(&mut self, id: Id, token: Range<usize>) {
        self.names.entry(id).or_insert(token.start + 1..token.end);
    }

    pub(super) fn add_statement(&mut self, word_offset: usize, span: Range<usize>) {
        self.places.push(Place { word_offset, line: 0, span });
    }

    /// Goes from statements to instructions: raw words can make one statement several, or part of one.
    pub(super) fn finish(self, text: &[u8], module: &Module<'_>) -> Self {
        let (mut cursor, mut statement) = (Cursor::default(), 0);
        let places = (0..module.instruction_count()).map(|index| {
            let word_offset = module.word_offset(index);
            statement += self.places[statement + 1..]
                .iter()
                .take_while(|place| place.word_offset <= word_offset)
                .count();
            let span = self.places[statement].span.clone();
            Place { word_offset, line: cursor.advance(text, span.start), span }
        });
        Self { text: text.to_vec(), places: places.collect(), names: self.names }
    }
}
