//! Putting the sections and blocks in order, and checking the result.

use super::blocks::{BlockState, FunctionState, LaterSwitch};
use super::{BuildError, Builder, Definition, split};
use crate::limits::MAX_INSTRUCTION_WORDS;
use crate::spec::Op;
use crate::{Context, Header, Id, Instruction, Module, Section};

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Unseen,
    /// A block that leads to it has its place.
    Reached,
    /// Its turn came before it was reached.
    HeldBack,
    Placed,
}

impl Builder {
    /// The module, with the version, capabilities, extensions and interfaces that it was given.
    ///
    /// # Errors
    /// The first misuse of the builder. Whether the module is valid is the validator's to say.
    pub fn finish(mut self) -> Result<Module<'static>, BuildError> {
        let module = Module::from_words(self.words()?).map_err(BuildError::Read)?;
        check_operands(&module)?;
        Ok(module)
    }

    pub(super) fn words(&mut self) -> Result<Vec<u32>, BuildError> {
        self.add_later_switches();
        self.bodies.settle(self.code.len());
        if let Some(error) = self.error.take() {
            return Err(error);
        }
        let models = split(&self.sections[Section::MemoryModel as usize]).count();
        if models != 1 {
            return Err(BuildError::MemoryModels(models));
        }
        let [sections @ .., globals, after_functions] = &self.sections;
        let functions = &self.bodies.functions;
        let size = self.sections.iter().map(Vec::len).sum::<usize>()
            + functions
                .iter()
                .map(|function| function.head.len() + 1 + 2 * function.blocks.len())
                .sum::<usize>()
            + self.bodies.later_incoming.values().map(|pairs| 2 * pairs.len()).sum::<usize>();
        let mut words = Vec::with_capacity(Header::WORDS + size + self.code.len());
        words.extend(Header::new(self.version, self.ids.len() as u32).words());
        sections.iter().for_each(|section| words.extend_from_slice(section));
        if self.has_late_globals {
            self.write_sorted_globals(&mut words)?;
        } else {
            words.extend_from_slice(globals);
        }
        let (declarations, definitions): (Vec<_>, Vec<_>) =
            functions.iter().partition(|function| function.blocks.is_empty());
        let mut progress = vec![Progress::Unseen; self.bodies.blocks.len()];
        let mut later_incoming = self.bodies.later_incoming.clone();
        for function in declarations.into_iter().chain(definitions) {
            words.extend_from_slice(&function.head);
            for block in self.layout(function, &mut progress)? {
                self.write_block(block, &mut later_incoming, &mut words)?;
            }
            words.push(Instruction::first_word(Op::FunctionEnd, 1));
        }
        words.extend_from_slice(after_functions);
        match later_incoming.into_keys().min() {
            Some(id) => Err(BuildError::Expected { id, sort: "a phi" }),
            None => Ok(words),
        }
    }

    fn add_later_switches(&mut self) {
        for LaterSwitch { block, selector, default, cases } in std::mem::take(&mut self.bodies.later_switches)
        {
            if self.ids[selector.0 as usize] == Definition::Reserved {
                return self.fail(BuildError::Undefined { id: selector, user: Op::Switch });
            }
            self.bodies.blocks[block as usize].terminator = None;
            self.enter(block);
            self.switch(selector, default, &cases);
        }
    }

    /// A function's blocks, each after one that leads to it, and so after its dominators.
    fn layout(
        &self,
        function: &FunctionState,
        progress: &mut [Progress],
    ) -> Result<Vec<&BlockState>, BuildError> {
        let mut order = Vec::with_capacity(function.blocks.len());
        let mut ready = Vec::new();
        // What is still held back after the first round is unreachable.
        for (turn, &index) in function.blocks.iter().chain(&function.blocks).enumerate() {
            match progress[index as usize] {
                Progress::Placed => {}
                Progress::Unseen if turn > 0 => progress[index as usize] = Progress::HeldBack,
                _ => ready.push(index),
            }
            while let Some(index) = ready.pop() {
                let block = &self.bodies.blocks[index as usize];
                progress[index as usize] = Progress::Placed;
                order.push(block);
                for target in self.targets(block, function.id)? {
                    let target = self.block_of(target, block)?;
                    let state = &mut progress[target as usize];
                    if *state == Progress::HeldBack {
                        ready.push(target);
                    }
                    if *state != Progress::Placed {
                        *state = Progress::Reached;
                    }
                }
            }
        }
        Ok(order)
    }

    /// The blocks that a block's merge instruction and branch name.
    fn targets(&self, block: &BlockState, function: Id) -> Result<impl Iterator<Item = Id>, BuildError> {
        let words =
            block.terminator.clone().ok_or(BuildError::Unterminated { block: block.label, function })?;
        let words = &self.code[words.start as usize..words.end as usize];
        let branch = Instruction::new(words, 0, Context::None);
        let context = match branch.op() {
            Op::Switch => Context::of_switch(self.type_of(branch.id(1)).and_then(|ty| self.global(ty))),
            _ => Context::None,
        };
        let merges = self.bodies.runs_of(block.parts[2]).flat_map(|run| {
            let merge = Instruction::new(&self.code[run], 0, Context::None);
            let count = [Op::SelectionMerge, Op::LoopMerge].iter().position(|&op| op == merge.op());
            merge.ids_from(1).iter().copied().take(count.map_or(0, |last| last + 1))
        });
        Ok(merges.chain(Instruction::new(words, 0, context).branch_targets()))
    }

    fn block_of(&self, target: Id, from: &BlockState) -> Result<u32, BuildError> {
        let foreign = BuildError::ForeignBlock { target, block: from.label };
        let Some(&Definition::Block(index)) = self.ids.get(target.0 as usize) else { return Err(foreign) };
        match &self.bodies.blocks[index as usize] {
            block if block.function != from.function => Err(foreign),
            block if block.is_begun => Ok(index),
            block => Err(BuildError::Unterminated {
                block: target,
                function: self.bodies.functions[block.function as usize].id,
            }),
        }
    }

    fn write_block(
        &self,
        block: &BlockState,
        later_incoming: &mut rustc_hash::FxHashMap<Id, Vec<(Id, Id)>>,
        words: &mut Vec<u32>,
    ) -> Result<(), BuildError> {
        words.extend([Instruction::first_word(Op::Label, 2), block.label.0]);
        let [head, body, merge] =
            block.parts.map(|part| self.bodies.runs_of(part).map(|run| &self.code[run]));
        for instruction in head {
            let start = words.len();
            words.extend_from_slice(instruction);
            if Op(instruction[0] & 0xffff) == Op::Phi
                && let Some(pairs) = later_incoming.remove(&Id(instruction[2]))
            {
                words.extend(pairs.iter().flat_map(|(value, parent)| [value.0, parent.0]));
                let count = words.len() - start;
                if count > MAX_INSTRUCTION_WORDS {
                    return Err(BuildError::TooLong { op: Op::Phi, words: count });
                }
                words[start] = Instruction::first_word(Op::Phi, count);
            }
        }
        let terminator = block.terminator.iter().map(|run| &self.code[run.start as usize..run.end as usize]);
        body.chain(merge).chain(terminator).for_each(|run| words.extend_from_slice(run));
        Ok(())
    }
}

/// Values that the grammar does not know pass; ids after one of them go unchecked.
pub(super) fn check_operands(module: &Module<'_>) -> Result<(), BuildError> {
    for instruction in module.instructions() {
        let (op, mut undefined) = (instruction.op(), None);
        let walked = instruction.try_for_each_use(|_, id| {
            if module.definition_index(id).is_none() {
                undefined.get_or_insert(id);
            }
        });
        match (undefined, walked) {
            (Some(id), _) => return Err(BuildError::Undefined { id, user: op }),
            (_, Err(error)) if !error.is_unknown() => return Err(BuildError::Malformed { op, error }),
            _ => {}
        }
    }
    Ok(())
}
