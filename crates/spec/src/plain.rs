//! The operands that can be told apart by position alone.

use crate::generated::instructions::ENTRIES;
use crate::opcodes::OPCODE_LIMIT;
use crate::{Category, Decoration, MemoryAccess, Op, OperandInfo, OperandKind, Quantifier, StorageClass};

/// An instruction's first operands, as far as each is one word that says nothing about later ones.
#[derive(Clone, Copy, Debug)]
#[repr(align(8))]
pub struct PlainOperands {
    /// From word 1 on. The last stands for all later words too.
    kinds: [OperandKind; 7],
    /// How many there are, or -1 for any number.
    count: i8,
}

static OF_OPCODE: [PlainOperands; OPCODE_LIMIT] = {
    let mut table = [PlainOperands::NONE; OPCODE_LIMIT];
    let mut rest = ENTRIES;
    while let [entry, others @ ..] = rest {
        table[entry.value as usize] = PlainOperands::leading(entry.operands);
        rest = others;
    }
    table
};

impl PlainOperands {
    const NONE: Self = Self { kinds: [OperandKind::Unparsed; 7], count: 0 };

    /// Those of the instruction with these words, the opcode's first.
    #[inline(always)]
    pub fn of(words: &[u32]) -> &'static Self {
        use OperandKind as Kind;
        const LOAD: u32 = 6 << 16 | Op::Load.0;
        const STORE: u32 = 5 << 16 | Op::Store.0;
        const VARIABLE: u32 = 4 << 16 | Op::Variable.0;
        const DECORATE: u32 = 4 << 16 | Op::Decorate.0;
        const CONSTANT: u32 = 4 << 16 | Op::Constant.0;
        const ALIGNED: u32 = MemoryAccess::Aligned.0;
        const ALIGNMENT: u32 = Decoration::Alignment.0;
        const LOCAL: u32 = StorageClass::Function.0;
        // These few forms are over half of a kernel's instructions.
        match *words {
            [LOAD, _, _, _, ALIGNED, _] => &const { Self::with_number(Op::Load, Kind::MemoryAccess) },
            [STORE, _, _, ALIGNED, _] => &const { Self::with_number(Op::Store, Kind::MemoryAccess) },
            [DECORATE, _, ALIGNMENT, _] => &const { Self::with_number(Op::Decorate, Kind::Decoration) },
            [VARIABLE, _, _, LOCAL] => &const { Self::with(Op::Variable, Kind::StorageClass) },
            [CONSTANT, _, _, _] => &const { Self::with(Op::Constant, Kind::LiteralContextDependentNumber) },
            [first, ..] => OF_OPCODE.get(first as usize & 0xffff).unwrap_or(&Self::NONE),
            [] => &Self::NONE,
        }
    }

    /// The kind of the operand at word number `at`, if it is one of these.
    #[inline(always)]
    pub fn kind_at(&self, at: usize) -> Option<OperandKind> {
        let index = at.wrapping_sub(1);
        (index < self.count as usize).then(|| self.kinds[index.min(self.kinds.len() - 1)])
    }

    const fn leading(mut operands: &[OperandInfo]) -> Self {
        let mut plain = Self::NONE;
        while let [OperandInfo { kind, quantifier, .. }, others @ ..] = operands
            && (matches!(kind.category(), Category::Id) || matches!(kind, OperandKind::LiteralInteger))
            && (plain.count as usize) < plain.kinds.len()
        {
            plain = plain.then(*kind);
            if matches!(quantifier, Quantifier::Many) {
                while (plain.count as usize) < plain.kinds.len() {
                    plain = plain.then(*kind);
                }
                plain.count = -1;
            }
            operands = others;
        }
        plain
    }

    const fn then(mut self, kind: OperandKind) -> Self {
        self.kinds[self.count as usize] = kind;
        self.count += 1;
        self
    }

    const fn with(op: Op, next: OperandKind) -> Self {
        OF_OPCODE[op.0 as usize].then(next)
    }

    const fn with_number(op: Op, next: OperandKind) -> Self {
        Self::with(op, next).then(OperandKind::LiteralInteger)
    }
}
