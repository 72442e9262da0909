//! Remembering the text of common instructions, which differ from each other only in their ids.

use spirvkit_core::spec::{Category, Op};
use spirvkit_core::{Instruction, Module};

use super::Printer;

/// Short text that is copied whole, padding and all, because a copy of fixed size is much cheaper.
#[derive(Clone, Copy, Default)]
pub(super) struct Snippet {
    pub bytes: [u8; 32],
    pub len: u8,
}

impl Snippet {
    fn new(text: &[u8]) -> Option<Self> {
        let mut snippet = Self { len: text.len() as u8, ..Self::default() };
        snippet.bytes.get_mut(..text.len())?.copy_from_slice(text);
        Some(snippet)
    }
}

/// A well-formed instruction that is an opcode, then ids, then a few words that need no context.
#[derive(Clone, Copy, Default)]
pub(super) struct Pattern {
    pub opcode: Snippet,
    /// The text after the ids, through the end of the line.
    pub tail: Snippet,
}

/// An instruction's first word and its tail.
type Key = (u32, u64);

const SLOTS: usize = 256;

pub(super) struct Patterns<'m> {
    printer: Printer<'m>,
    slots: Box<[(Key, Option<Pattern>); SLOTS]>,
    scratch: Vec<u8>,
}

impl<'m> Patterns<'m> {
    pub fn new(module: &'m Module<'m>) -> Self {
        Self {
            printer: Printer::with_raw_ids(module),
            slots: Box::new([((0, 0), None); SLOTS]),
            scratch: Vec::new(),
        }
    }

    /// The pattern of `instruction` if it has one, and its ids.
    #[inline(always)]
    pub fn of<'i>(&mut self, instruction: Instruction<'i>) -> Option<(&Pattern, &'i [u32])> {
        let (&first, operands) = instruction.words().split_first()?;
        let (op, shape) = (instruction.op(), instruction.op().shape());
        if matches!(op, Op::Constant | Op::SpecConstant | Op::Switch) || op.is_ext_inst() {
            return None;
        }
        let fixed_ids = shape.first_argument() - 1 + usize::from(shape.leading_ids);
        let (ids, tail) =
            operands.split_at_checked(if shape.has_tail_of_ids() { operands.len() } else { fixed_ids })?;
        let key = match *tail {
            [] => (first, 0),
            [only] => (first, only.into()),
            [low, high] => (first, u64::from(high) << 32 | u64::from(low)),
            _ => return None,
        };
        let hash = (key.1.rotate_left(21) ^ u64::from(first)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let slot = (hash >> 56) as usize % SLOTS;
        if self.slots[slot].0 != key {
            self.slots[slot] = (key, self.learn(instruction, 1 + ids.len()));
        }
        Some((self.slots[slot].1.as_ref()?, ids))
    }

    #[cold]
    fn learn(&mut self, instruction: Instruction<'_>, tail_start: usize) -> Option<Pattern> {
        instruction.check().ok()?;
        self.scratch.clear();
        for operand in instruction.operands().filter(|operand| operand.at >= tail_start) {
            self.scratch.push(b' ');
            (operand.kind.category() != Category::Id).then_some(())?;
            self.printer.write_operand(instruction, operand, &mut self.scratch)?;
        }
        self.scratch.push(b'\n');
        Some(Pattern {
            opcode: Snippet::new(instruction.op().name()?.as_bytes())?,
            tail: Snippet::new(&self.scratch)?,
        })
    }
}
