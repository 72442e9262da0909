//! The decorations of each id and structure member, with decoration groups applied.

use std::fmt;

use crate::limits::MAX_GROUPED_DECORATIONS;
use crate::spec::{Decoration, Op};
use crate::{Id, IdMap, Instruction, Module, Section};

/// One decoration of an id or of a member.
#[derive(Clone, Copy, Debug)]
pub struct AppliedDecoration<'m> {
    /// Which decoration it is.
    pub kind: Decoration,
    /// The member, if it decorates one.
    pub member: Option<u32>,
    /// The words after the decoration's own.
    pub parameters: &'m [u32],
    /// The instruction that states it, whose target may be a group.
    pub instruction: Instruction<'m>,
}

impl<'m> AppliedDecoration<'m> {
    /// What `instruction` says about its target, if it is one of the `OpDecorate` or
    /// `OpMemberDecorate` instructions.
    #[inline(always)]
    pub fn stated_by(instruction: Instruction<'m>) -> Option<Self> {
        let (member, at) = match instruction.op() {
            Op::Decorate | Op::DecorateId | Op::DecorateString => (None, 2),
            Op::MemberDecorate | Op::MemberDecorateIdEXT | Op::MemberDecorateString => {
                (instruction.get(2), 3)
            }
            _ => return None,
        };
        Some(Self {
            kind: instruction.get(at)?,
            member,
            parameters: instruction.words_from(at + 1),
            instruction,
        })
    }

    /// The first parameter, or zero.
    #[inline]
    pub fn value(self) -> u32 {
        self.parameters.first().copied().unwrap_or(0)
    }
}

/// A module is past [`MAX_GROUPED_DECORATIONS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooManyDecorations;

impl fmt::Display for TooManyDecorations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "decoration groups give their targets more than the limit of {MAX_GROUPED_DECORATIONS} decorations"
        )
    }
}

impl std::error::Error for TooManyDecorations {}

/// The decorations of a module, by target.
#[derive(Clone)]
pub struct Decorations<'m> {
    module: &'m Module<'m>,
    /// Sorted, so that each target's and each member's are together.
    entries: Vec<Entry>,
    /// Where each target's entries start and end.
    spans: IdMap<[u32; 2]>,
}

#[derive(Clone, Copy)]
struct Entry {
    target: Id,
    member: Option<u32>,
    instruction: u32,
    /// Kept here so that a search reads no instructions.
    kind: Decoration,
}

/// The kind of an entry that applies a group.
const GROUP: Decoration = Decoration(u32::MAX);

impl<'m> Decorations<'m> {
    /// Indexes the module's annotations.
    pub fn new(module: &'m Module<'m>) -> Self {
        let mut entries = Vec::with_capacity(64);
        for instruction in module.section(Section::Annotations) {
            let mut add = |target, member, kind| {
                entries.push(Entry { target, member, kind, instruction: instruction.index() })
            };
            match (instruction.op(), AppliedDecoration::stated_by(instruction)) {
                (_, Some(decoration)) => add(instruction.id(1), decoration.member, decoration.kind),
                (Op::GroupDecorate, _) => {
                    instruction.ids_from(2).iter().for_each(|&target| add(target, None, GROUP))
                }
                (Op::GroupMemberDecorate, _) => {
                    let (pairs, _) = instruction.words_from(2).as_chunks();
                    pairs.iter().for_each(|&[target, member]| add(Id(target), Some(member), GROUP));
                }
                _ => {}
            }
        }
        entries.sort_by_key(|entry| (entry.target, entry.member));
        let (mut spans, mut start) = (module.id_map([0; 2]), 0);
        for run in entries.chunk_by(|a, b| a.target == b.target) {
            spans[run[0].target] = [start, start + run.len() as u32];
            start += run.len() as u32;
        }
        Self { module, entries, spans }
    }

    /// Refuses a module whose groups give too many decorations: each query that meets a group goes through it.
    pub fn check_groups(&self) -> Result<(), TooManyDecorations> {
        let applications = self.entries.iter().filter(|entry| entry.kind == GROUP);
        let sizes = applications
            .map(|entry| self.entries_of(self.module.instruction(entry.instruction).id(1)).len() as u64);
        if sizes.sum::<u64>() > MAX_GROUPED_DECORATIONS { Err(TooManyDecorations) } else { Ok(()) }
    }

    /// Every id that has a decoration or a decorated member, in order, groups too.
    pub fn targets(&self) -> impl Iterator<Item = Id> {
        self.entries.chunk_by(|a, b| a.target == b.target).map(|run| run[0].target)
    }

    /// The decorations of `id` itself.
    #[inline]
    pub fn of(&self, id: Id) -> impl Iterator<Item = AppliedDecoration<'m>> + Clone {
        self.expand(self.entries_at(id, None))
    }

    /// The decorations of one member of the structure `id`.
    #[inline]
    pub fn of_member(&self, id: Id, member: u32) -> impl Iterator<Item = AppliedDecoration<'m>> + Clone {
        self.expand(self.entries_at(id, Some(member)))
    }

    /// The decorations of `id`, and then of its members in order.
    #[inline]
    pub fn with_members(&self, id: Id) -> impl Iterator<Item = AppliedDecoration<'m>> + Clone {
        self.expand(self.entries_of(id))
    }

    /// Each such decoration of `id`, and then of its members in order.
    #[inline]
    pub fn all(&self, id: Id, kind: Decoration) -> impl Iterator<Item = AppliedDecoration<'m>> + Clone {
        self.expand_only(self.entries_of(id), kind)
    }

    /// The first such decoration of `id`.
    #[inline]
    pub fn find(&self, id: Id, kind: Decoration) -> Option<AppliedDecoration<'m>> {
        let mut own = self.entries_of(id).iter().take_while(|entry| entry.member.is_none());
        if !own.any(|entry| entry.kind == kind || entry.kind == GROUP) {
            return None;
        }
        self.expand_only(self.entries_at(id, None), kind).next()
    }

    /// Whether `id` has the decoration.
    #[inline]
    pub fn has(&self, id: Id, kind: Decoration) -> bool {
        self.find(id, kind).is_some()
    }

    /// The first parameter of a decoration of `id`.
    pub fn value(&self, id: Id, kind: Decoration) -> Option<u32> {
        self.find(id, kind).map(AppliedDecoration::value)
    }

    /// The first such decoration of a member.
    pub fn find_on_member(&self, id: Id, member: u32, kind: Decoration) -> Option<AppliedDecoration<'m>> {
        self.expand_only(self.entries_at(id, Some(member)), kind).next()
    }

    /// Whether a member has the decoration.
    pub fn member_has(&self, id: Id, member: u32, kind: Decoration) -> bool {
        self.find_on_member(id, member, kind).is_some()
    }

    /// The first parameter of a decoration of a member.
    pub fn member_value(&self, id: Id, member: u32, kind: Decoration) -> Option<u32> {
        self.find_on_member(id, member, kind).map(AppliedDecoration::value)
    }

    #[inline]
    fn entries_of(&self, id: Id) -> &[Entry] {
        let [start, end] = self.spans[id];
        &self.entries[start as usize..end as usize]
    }

    #[inline]
    fn entries_at(&self, id: Id, member: Option<u32>) -> &[Entry] {
        let entries = self.entries_of(id);
        let entries = &entries[entries.partition_point(|entry| entry.member < member)..];
        &entries[..entries.partition_point(|entry| entry.member == member)]
    }

    #[inline]
    fn expand<'s>(&'s self, entries: &'s [Entry]) -> Expanded<'s, 'm> {
        Expanded { decorations: self, entries: entries.iter(), group: [].iter(), member: None, only: None }
    }

    #[inline]
    fn expand_only<'s>(&'s self, entries: &'s [Entry], kind: Decoration) -> Expanded<'s, 'm> {
        Expanded { only: Some(kind), ..self.expand(entries) }
    }
}

/// Entries as decorations, with the decorations of a group in place of its use.
#[derive(Clone)]
struct Expanded<'s, 'm> {
    decorations: &'s Decorations<'m>,
    entries: std::slice::Iter<'s, Entry>,
    group: std::slice::Iter<'s, Entry>,
    member: Option<u32>,
    only: Option<Decoration>,
}

impl<'m> Iterator for Expanded<'_, 'm> {
    type Item = AppliedDecoration<'m>;

    #[inline(always)]
    fn next(&mut self) -> Option<AppliedDecoration<'m>> {
        while self.group.len() == 0 && self.entries.as_slice().first()?.kind != GROUP {
            let entry = self.entries.next()?;
            if self.only.is_none_or(|only| only == entry.kind) {
                return AppliedDecoration::stated_by(self.decorations.module.instruction(entry.instruction));
            }
        }
        self.next_of_group()
    }
}

impl<'m> Expanded<'_, 'm> {
    #[cold]
    fn next_of_group(&mut self) -> Option<AppliedDecoration<'m>> {
        loop {
            let in_group = self.group.next();
            let entry = in_group.or_else(|| self.entries.next())?;
            let instruction = self.decorations.module.instruction(entry.instruction);
            match AppliedDecoration::stated_by(instruction) {
                Some(found) if self.only.is_none_or(|only| only == found.kind) => {
                    return Some(AppliedDecoration {
                        member: in_group.map_or(found.member, |_| self.member),
                        ..found
                    });
                }
                None if in_group.is_none() => {
                    self.group = self.decorations.entries_at(instruction.id(1), None).iter();
                    self.member = entry.member;
                }
                _ => {}
            }
        }
    }
}
