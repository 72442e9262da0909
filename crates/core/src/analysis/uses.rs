//! Where each id is used.

use super::Lists;
use crate::{Id, Instruction, Module};

/// One operand that refers to an id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Use {
    /// The index of the instruction.
    pub instruction: u32,
    /// The number of the operand's word in it.
    pub word: u32,
}

/// The uses of every id that a module defines; [`Module::definition`] goes the other way.
///
/// Result types, names and decorations count as uses.
#[derive(Clone)]
pub struct Uses<'m> {
    module: &'m Module<'m>,
    by_definition: Lists<Use>,
    first_unreadable: Option<u32>,
}

impl<'m> Uses<'m> {
    /// Finds the uses in one pass.
    pub fn new(module: &'m Module<'m>) -> Self {
        let mut pairs = Vec::with_capacity(module.words().len() / 2);
        let mut first_unreadable = None;
        for user in module.instructions() {
            let read = user.try_for_each_use(|word, id| {
                let found = Use { instruction: user.index(), word: word as u32 };
                pairs.extend(module.definition_index(id).map(|definition| (definition, found)));
            });
            first_unreadable = first_unreadable.or(read.is_err().then_some(user.index()));
        }
        let by_definition = Lists::from_pairs(module.instruction_count() as usize, pairs.iter().copied());
        Self { module, by_definition, first_unreadable }
    }

    /// The uses of `id`, in the module's order.
    #[inline]
    pub fn of(&self, id: Id) -> &[Use] {
        self.module.definition_index(id).map_or(&[], |definition| &self.by_definition[definition])
    }

    /// The instructions that use `id`, each once.
    pub fn users(&self, id: Id) -> impl Iterator<Item = Instruction<'m>> {
        let runs = self.of(id).chunk_by(|one, next| one.instruction == next.instruction);
        runs.map(|run| self.module.instruction(run[0].instruction))
    }

    /// The first instruction that is unknown or malformed. If there is one, uses may be missing.
    pub fn first_unreadable(&self) -> Option<Instruction<'m>> {
        self.first_unreadable.map(|index| self.module.instruction(index))
    }
}
