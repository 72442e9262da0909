//! The order in which an instruction's operands come, shared by all that reads or writes them.

use crate::{Bits, Category, OperandInfo, OperandKind, Quantifier};

/// Tells which operand comes next, given the enumerants seen so far.
///
/// It yields the halves of a pair one by one, and a repeating operand for ever. The caller stops
/// when its input ends; that is an error if the operand just yielded is [`Quantifier::One`].
#[derive(Clone, Debug)]
pub struct OperandWalk {
    operands: &'static [OperandInfo],
    parameters: &'static [OperandInfo],
    /// The bits of the last mask whose parameters are still to come.
    mask: (OperandKind, Bits),
    ends_with_ids: bool,
}

impl OperandWalk {
    /// Starts on an entry's operands.
    #[inline]
    pub fn new(operands: &'static [OperandInfo]) -> Self {
        Self { operands, parameters: &[], mask: (OperandKind::Unparsed, Bits(0)), ends_with_ids: false }
    }

    /// Queues the parameters of the enum or mask operand just yielded.
    ///
    /// Returns false if the value, or a bit of it, is unknown: what follows cannot be known then.
    #[inline(always)]
    pub fn select(&mut self, kind: OperandKind, value: u32) -> bool {
        let table = kind.enumerants();
        if let Some(entry) = table.get(value) {
            if !entry.operands.is_empty() {
                self.parameters = entry.operands;
            }
            return true;
        }
        if kind.category() == Category::Value {
            return false;
        }
        let mut with_parameters = 0;
        for bit in Bits(value) {
            match table.get(bit) {
                None => return false,
                Some(entry) if entry.operands.is_empty() => {}
                Some(_) => with_parameters |= bit,
            }
        }
        if with_parameters != 0 {
            self.mask = (kind, Bits(with_parameters));
        }
        true
    }

    /// Replaces the remaining operands with those of an extended instruction, or of the operation
    /// in an `OpSpecConstantOp`, less any result type and result.
    #[inline]
    pub fn continue_with(&mut self, operands: &'static [OperandInfo]) {
        let is_result = |operand: &&OperandInfo| {
            matches!(operand.kind, OperandKind::IdResultType | OperandKind::IdResult)
        };
        self.operands = &operands[operands.iter().take_while(is_result).count()..];
    }

    /// Lets any number of ids follow the last operand, as they may in a non-semantic instruction:
    /// later versions of those sets add operands.
    #[inline]
    pub fn allow_more_ids(&mut self) {
        self.ends_with_ids = true;
    }

    #[inline]
    fn split_pair(&mut self, pair: OperandInfo) -> OperandInfo {
        const ID: &[OperandInfo] = &[OperandInfo::one(OperandKind::IdRef, "Id")];
        const LITERAL: &[OperandInfo] = &[OperandInfo::one(OperandKind::LiteralInteger, "Literal")];
        let kind;
        (kind, self.parameters) = match pair.kind {
            // Only `OpSwitch` has this pair, and its literals are as wide as the selector.
            OperandKind::PairLiteralIntegerIdRef => (OperandKind::LiteralContextDependentNumber, ID),
            OperandKind::PairIdRefLiteralInteger => (OperandKind::IdRef, LITERAL),
            _ => (OperandKind::IdRef, ID),
        };
        OperandInfo { kind, ..pair }
    }
}

impl Iterator for OperandWalk {
    type Item = OperandInfo;

    #[inline(always)]
    fn next(&mut self) -> Option<OperandInfo> {
        if self.parameters.is_empty()
            && let Some(bit) = self.mask.1.next()
        {
            self.parameters = self.mask.0.enumerants().get(bit)?.operands;
        }
        let list = if self.parameters.is_empty() { &mut self.operands } else { &mut self.parameters };
        let Some((&operand, rest)) = list.split_first() else {
            return self.ends_with_ids.then_some(OperandInfo::many(OperandKind::IdRef, "Operand"));
        };
        if operand.quantifier != Quantifier::Many {
            *list = rest;
        } else if operand.kind.category() == Category::Pair {
            return Some(self.split_pair(operand));
        }
        Some(operand)
    }
}
