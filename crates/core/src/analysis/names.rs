//! The debug names of ids and of structure members.

use crate::spec::Op;
use crate::{Id, IdMap, LiteralString, Module, Section};

/// What `OpName` and `OpMemberName` say. A missing name is empty; of several, the first holds.
#[derive(Clone)]
pub struct Names<'m> {
    module: &'m Module<'m>,
    /// One more than the index of an id's `OpName`, or zero.
    ids: IdMap<u32>,
    /// Each `OpMemberName`'s structure and member, with its index. Sorted.
    members: Vec<(u64, u32)>,
}

impl<'m> Names<'m> {
    /// Indexes the module's names.
    pub fn new(module: &'m Module<'m>) -> Self {
        let (mut ids, mut members) = (module.id_map(0), Vec::with_capacity(32));
        for name in module.section(Section::Names) {
            if name.op() == Op::MemberName {
                members.push((member_key(name.id(1), name.word(2)), name.index()));
            } else if ids[name.id(1)] == 0 {
                ids[name.id(1)] = name.index() + 1;
            }
        }
        members.sort_unstable();
        Self { module, ids, members }
    }

    /// The name of `id`.
    #[inline]
    pub fn of(&self, id: Id) -> LiteralString<'m> {
        self.ids[id].checked_sub(1).map(|index| self.module.instruction(index).string(2)).unwrap_or_default()
    }

    /// The name of a member of the structure `id`.
    pub fn of_member(&self, id: Id, member: u32) -> LiteralString<'m> {
        let wanted = member_key(id, member);
        let found = self.members.get(self.members.partition_point(|&(key, _)| key < wanted));
        let found = found.filter(|&&(key, _)| key == wanted);
        found.map(|&(_, index)| self.module.instruction(index).string(3)).unwrap_or_default()
    }
}

fn member_key(id: Id, member: u32) -> u64 {
    u64::from(id.0) << 32 | u64::from(member)
}
