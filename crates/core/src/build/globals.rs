//! Putting types, constants and variables after what they use, when calls came in another order.

use rustc_hash::FxHashMap;

use super::{BuildError, Builder, Definition, split};
use crate::spec::Op;
use crate::{Context, Id, Instruction, Section};

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Waiting,
    Begun,
    Done,
}

impl Builder {
    /// Appends the globals, each moved ahead only as far as its first user needs.
    pub(super) fn write_sorted_globals(&self, words: &mut Vec<u32>) -> Result<(), BuildError> {
        let section = &self.sections[Section::Globals as usize];
        let (mut starts, mut forward_pointers, mut offset) = (Vec::new(), FxHashMap::default(), 0);
        for instruction in split(section) {
            match instruction.op() {
                // These stay with the instruction that they continue.
                Op::TypeStructContinuedINTEL
                | Op::ConstantCompositeContinuedINTEL
                | Op::SpecConstantCompositeContinuedINTEL
                    if offset > 0 => {}
                Op::TypeForwardPointer => {
                    forward_pointers.insert(instruction.id(1), starts.len());
                    starts.push(offset);
                }
                _ => starts.push(offset),
            }
            offset += instruction.words().len();
        }
        let unit = |index: usize| &section[starts[index]..starts.get(index + 1).copied().unwrap_or(offset)];
        let unit_of = |user: Instruction<'_>, id: Id| match self.ids.get(id.0 as usize)? {
            Definition::Global(_) if user.op().is_type() && forward_pointers.contains_key(&id) => {
                forward_pointers.get(&id).copied()
            }
            &Definition::Global(at) if !self.may_refer_ahead(user, id) => {
                starts.binary_search(&(at as usize)).ok()
            }
            _ => None,
        };
        let mut visits = vec![Visit::Waiting; starts.len()];
        let mut pending: Vec<_> = (0..starts.len()).rev().map(|index| (index, false)).collect();
        while let Some((index, is_ready)) = pending.pop() {
            match visits[index] {
                Visit::Done => {}
                Visit::Begun if is_ready => {
                    visits[index] = Visit::Done;
                    words.extend_from_slice(unit(index));
                }
                Visit::Begun => {
                    return Err(BuildError::Cycle(
                        split(unit(index)).find_map(Instruction::result).unwrap_or_default(),
                    ));
                }
                Visit::Waiting => {
                    visits[index] = Visit::Begun;
                    pending.push((index, true));
                    for user in split(unit(index)).map(|user| self.with_context(user)) {
                        user.for_each_use(|_, id| {
                            pending.extend(unit_of(user, id).map(|used| (used, false)))
                        });
                    }
                }
            }
        }
        Ok(())
    }

    fn with_context<'a>(&self, instruction: Instruction<'a>) -> Instruction<'a> {
        let set = instruction.op().is_ext_inst().then(|| self.context_of_set(instruction.id(3)));
        Instruction::new(instruction.words(), 0, set.unwrap_or(Context::None))
    }

    fn may_refer_ahead(&self, user: Instruction<'_>, id: Id) -> bool {
        let is_extended = || self.global(id).is_some_and(|used| used.op().is_ext_inst());
        match user.op() {
            Op::TypeForwardPointer => true,
            Op::ExtInstWithForwardRefsKHR => is_extended(),
            Op::ExtInst => !user.is_non_semantic() && is_extended(),
            _ => false,
        }
    }
}
