//! Giving numbers to the ids' names.

use spirvkit_core::{Id, IdMap};

use super::lexer::Lexer;
use super::memo::Memo;
use crate::interner::Interner;
use crate::number::{NumberType, canonical_decimal, short_decimal};

pub(super) struct Ids {
    /// The id of each name that is a number, or zero.
    numbered: IdMap<u32>,
    /// The most ids that tables keep in an array, for a text of this size.
    pub most_dense: usize,
    named: Interner,
    recent: Memo<Id>,
    /// When numeric ids are kept: those of them that fresh ids have not yet passed, highest first.
    reserved: Option<Vec<u32>>,
    last_fresh: u32,
    pub bound: u32,
}

pub(crate) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The id that a name stands for when numeric ids are kept.
#[inline]
fn kept_number(name: &[u8]) -> Option<u32> {
    canonical_decimal(name).or_else(|| {
        name.first().filter(|&&first| first == b'0')?;
        NumberType::U32.parse(name).ok().map(|number| number as u32)
    })
}

impl Ids {
    pub fn new(text_bytes: usize) -> Self {
        Self {
            numbered: IdMap::new(0, 0),
            most_dense: text_bytes / 8,
            recent: Memo::new(),
            named: Interner::default(),
            reserved: None,
            last_fresh: 0,
            bound: 1,
        }
    }

    /// Makes names that are numbers stand for those numbers, and other names avoid them.
    pub fn keep_numbers(&mut self, text: &[u8], least_bound: u32) {
        let (mut lexer, mut reserved) = (Lexer::new(text, 0), Vec::new());
        while !lexer.is_at_end() {
            reserved.extend(lexer.token.strip_prefix(b"%").and_then(kept_number));
            lexer.advance();
        }
        reserved.sort_unstable_by_key(|&number| std::cmp::Reverse(number));
        self.reserved = Some(reserved);
        // Raw words may hold any id below the stated bound.
        self.last_fresh = least_bound.saturating_sub(1);
        self.bound = least_bound.max(1);
    }

    /// The id of the name, without its `%`, in the first `length` bytes of `text`.
    #[inline(always)]
    pub fn resolve(&mut self, text: &[u8], length: usize) -> Result<Id, &'static str> {
        if let Some(number) = short_decimal(text, length) {
            return self.of_number(number);
        }
        match self.recent.get(text, length, 0) {
            Some(id) => Ok(id),
            None => self.resolve_slowly(text, length),
        }
    }

    /// Like [`Self::resolve`], where that is quick and takes no fresh id.
    #[inline(always)]
    pub fn known(&mut self, text: &[u8], length: usize) -> Option<Id> {
        match short_decimal(text, length) {
            Some(number) if self.reserved.is_some() => self.of_number(number).ok(),
            Some(number) => Some(Id(self.numbered[Id(number)])).filter(|&id| id != Id::NONE),
            None => self.recent.get(text, length, 0),
        }
    }

    #[inline(always)]
    fn of_number(&mut self, number: u32) -> Result<Id, &'static str> {
        if self.reserved.is_some() {
            self.bound = self.bound.max(number.checked_add(1).ok_or(TOO_LARGE)?);
            return Ok(Id(number));
        }
        let id = self.numbered.get_mut_growing(Id(number), self.most_dense);
        if *id == 0 {
            *id = self.bound;
            self.last_fresh = self.bound;
            self.bound = self.bound.checked_add(1).ok_or(TOO_LARGE)?;
        }
        Ok(Id(*id))
    }

    #[inline(never)]
    fn resolve_slowly(&mut self, text: &[u8], length: usize) -> Result<Id, &'static str> {
        let name = &text[..length];
        if let Some(number) =
            if self.reserved.is_some() { kept_number(name) } else { canonical_decimal(name) }
        {
            return self.of_number(number);
        }
        let id = match self.named.number_mut(name) {
            Some(&mut id) => Id(id),
            None => self.add(name)?,
        };
        self.recent.set(text, length, 0, id);
        Ok(id)
    }

    fn add(&mut self, name: &[u8]) -> Result<Id, &'static str> {
        if name.is_empty() || !name.iter().copied().all(is_name_byte) {
            return Err("an id is `%` and then letters, digits and underscores");
        }
        let id = self.fresh()?;
        self.named.insert(name, id).ok_or("the names of ids are past the limit of 4 GiB")?;
        Ok(Id(id))
    }

    #[inline]
    fn fresh(&mut self) -> Result<u32, &'static str> {
        let mut id = self.last_fresh + 1;
        while let Some(taken) =
            self.reserved.as_mut().and_then(|reserved| reserved.pop_if(|taken| *taken <= id))
        {
            id = id.saturating_add(u32::from(taken == id));
        }
        self.bound = self.bound.max(id.checked_add(1).ok_or(TOO_LARGE)?);
        self.last_fresh = id;
        Ok(id)
    }
}

const TOO_LARGE: &str = "an id must be below 4294967295, so that the bound fits in a word";
