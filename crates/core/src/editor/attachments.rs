//! Names and decorations, found and dropped by their target.

use super::mentions::Mentions;
use super::{Editor, Place, Use};
use crate::spec::{Decoration, Op, OperandKind};
use crate::{Id, Instruction, LiteralString, Section};

#[inline]
pub(super) fn is_attachment(op: Op) -> bool {
    is_target(op, 1) || is_target(op, 2)
}

/// Whether word `at` of an instruction is what it names or decorates.
#[inline]
pub(super) fn is_target(op: Op, at: usize) -> bool {
    match op {
        Op::Name | Op::MemberName => at == 1,
        Op::GroupDecorate => at >= 2,
        Op::GroupMemberDecorate => at >= 2 && at.is_multiple_of(2),
        _ => at == 1 && decoration_word(op).is_some(),
    }
}

/// The number of the word that holds the decoration.
#[inline]
fn decoration_word(op: Op) -> Option<usize> {
    match op {
        Op::Decorate | Op::DecorateId | Op::DecorateString => Some(2),
        Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => Some(3),
        _ => None,
    }
}

impl Editor {
    /// The instructions that name or decorate `id` or its members, or apply a group to it, in no
    /// stated order.
    #[inline]
    pub fn attachments(&self, id: Id) -> impl Iterator<Item = Instruction<'_>> + Clone {
        self.attachment_lists().of(self, id).map(|found| self.get(found.place))
    }

    /// Whether `id` has any [`attachments`](Self::attachments).
    #[inline]
    pub fn has_attachments(&self, id: Id) -> bool {
        !self.attachment_lists().is_unmentioned(id) && self.attachments(id).next().is_some()
    }

    /// The instructions that decorate `id` itself, directly or through a group, in no stated
    /// order. In each, word 2 is the decoration and its parameters follow.
    pub fn decorations(&self, id: Id) -> impl Iterator<Item = Instruction<'_>> + Clone {
        let groups = self.attachments(id).filter(|found| found.op() == Op::GroupDecorate);
        self.attachments(id)
            .chain(groups.flat_map(|applied| self.attachments(applied.id(1))))
            .filter(|found| decoration_word(found.op()) == Some(2))
    }

    /// The parameters of a decoration of `id`, if it has that decoration.
    #[inline]
    pub fn decoration(&self, id: Id, decoration: Decoration) -> Option<&[u32]> {
        if self.attachment_lists().is_unmentioned(id) {
            return None;
        }
        self.decorations(id).find(|found| found.word(2) == decoration.0).map(|found| found.words_from(3))
    }

    /// The name of `id`.
    pub fn name(&self, id: Id) -> Option<LiteralString<'_>> {
        self.attachments(id).find(|found| found.op() == Op::Name).map(|name| name.string(2))
    }

    /// Gives `id` this name and no other.
    pub fn set_name<'n>(&mut self, id: Id, name: impl Into<LiteralString<'n>>) -> Place {
        self.remove_name(id);
        let mut operands = vec![id.0];
        name.into().write(&mut operands);
        self.add(Op::Name, &operands)
    }

    /// Drops the name of `id`.
    pub fn remove_name(&mut self, id: Id) {
        self.retain_attachments(id, |found| found.op() != Op::Name);
    }

    /// Adds a decoration to `id`, with the instruction that its parameters call for.
    pub fn decorate(&mut self, id: Id, decoration: Decoration, parameters: &[u32]) -> Place {
        let op = decorating_op(decoration, [Op::Decorate, Op::DecorateId, Op::DecorateString]);
        self.add(op, &[&[id.0, decoration.0], parameters].concat())
    }

    /// Adds a decoration to a member of the structure type `id`.
    pub fn decorate_member(
        &mut self,
        id: Id,
        member: u32,
        decoration: Decoration,
        parameters: &[u32],
    ) -> Place {
        let op = decorating_op(
            decoration,
            [Op::MemberDecorate, Op::MemberDecorateIdEXT, Op::MemberDecorateString],
        );
        self.add(op, &[&[id.0, member, decoration.0], parameters].concat())
    }

    /// Gives `id` this decoration, in place of any of the same kind.
    pub fn set_decoration(&mut self, id: Id, decoration: Decoration, parameters: &[u32]) -> Place {
        self.remove_decoration(id, decoration);
        self.decorate(id, decoration, parameters)
    }

    /// Drops a decoration of `id`. If a group gave it, `id` leaves the group and keeps the group's
    /// other decorations as its own.
    pub fn remove_decoration(&mut self, id: Id, decoration: Decoration) {
        if self.decoration(id, decoration).is_none() {
            return;
        }
        let is_it =
            |found: Instruction<'_>| decoration_word(found.op()) == Some(2) && found.word(2) == decoration.0;
        let groups: Vec<_> = self
            .attachments(id)
            .filter(|found| found.op() == Op::GroupDecorate && self.attachments(found.id(1)).any(is_it))
            .map(|applied| applied.id(1))
            .collect();
        groups.iter().for_each(|&group| self.copy_decorations(group, id));
        self.retain_attachments(id, |found| {
            !(is_it(found) || found.op() == Op::GroupDecorate && groups.contains(&found.id(1)))
        });
    }

    /// Gives `to` every decoration that `from` and its members have.
    pub fn copy_decorations(&mut self, from: Id, to: Id) {
        if self.attachment_lists().is_unmentioned(from) {
            return;
        }
        let mut targets: Vec<_> = self.attachment_lists().of(self, from).collect();
        targets.sort_unstable();
        for Use { place, at } in targets {
            let found = self.get(place);
            let operands = match found.op() {
                Op::Name | Op::MemberName => continue,
                Op::GroupDecorate => vec![found.word(1), to.0],
                Op::GroupMemberDecorate => vec![found.word(1), to.0, found.word(at + 1)],
                _ => [&[to.0], found.words_from(2)].concat(),
            };
            self.add(found.op(), &operands);
        }
    }

    /// Drops every name and decoration of `id` and its members.
    #[inline]
    pub fn remove_attachments(&mut self, id: Id) {
        if !self.attachment_lists().is_unmentioned(id) {
            self.retain_attachments(id, |_| false);
        }
    }

    /// Drops the [`attachments`](Self::attachments) of `id` that `keep` returns false for. A group
    /// stays applied to its other targets.
    pub fn retain_attachments(&mut self, id: Id, mut keep: impl FnMut(Instruction<'_>) -> bool) {
        let mut targets: Vec<_> = self.attachment_lists().of(self, id).collect();
        targets.sort_unstable();
        targets.dedup();
        let (kept, dropped): (Vec<_>, Vec<_>) = targets.iter().partition(|found| keep(self.get(found.place)));
        if let Some(lists) = self.attachments.get_mut() {
            lists.rewrite(&self.starts, id, &kept);
        }
        for found in dropped.into_iter().rev() {
            match self.op(found.place) {
                Op::GroupDecorate => self.leave_group(found, 1),
                Op::GroupMemberDecorate => self.leave_group(found, 2),
                _ => self.remove(found.place),
            }
        }
    }

    /// Takes a target of `width` words out of a group's list, by moving the last into its place.
    fn leave_group(&mut self, Use { place, at }: Use, width: usize) {
        let (op, count) = (self.op(place), self.get(place).words().len() - width);
        if count <= 2 {
            return self.remove(place);
        }
        let start = self.starts[place.0 as usize] as usize;
        self.words[start] = Instruction::first_word(op, count);
        if at < count
            && let Some(lists) = self.attachments.get_mut()
        {
            self.words.copy_within(start + count..start + count + width, start + at);
            lists.push(Id(self.words[start + at]), place, (start + at) as u32);
        }
    }

    #[inline]
    fn attachment_lists(&self) -> &Mentions {
        self.attachments.get_or_init(|| {
            let mut lists = Mentions::new(self);
            let sections = Section::ALL.into_iter().filter(|&section| section != Section::Functions);
            for found in sections.flat_map(|section| self.section(section)) {
                if is_attachment(found.op()) {
                    self.list_targets(&mut lists, found);
                }
            }
            lists
        })
    }

    pub(super) fn list_targets(&self, lists: &mut Mentions, instruction: Instruction<'_>) {
        let (op, start) = (instruction.op(), self.starts[instruction.index() as usize]);
        let end = if is_target(op, 1) { 2 } else { usize::MAX }.min(instruction.words().len());
        for at in (1..end).filter(|&at| is_target(op, at)) {
            lists.push(instruction.id(at), instruction.place(), start + at as u32);
        }
    }
}

fn decorating_op(decoration: Decoration, [plain, with_ids, with_strings]: [Op; 3]) -> Op {
    let kinds = decoration.entry().map_or(&[][..], |entry| entry.operands).iter().map(|operand| operand.kind);
    match kinds.clone().next() {
        Some(_) if kinds.clone().all(OperandKind::is_id_use) => with_ids,
        Some(_) if kinds.clone().all(|kind| kind == OperandKind::LiteralString) => with_strings,
        _ => plain,
    }
}
