//! One walk over each instruction's operands, which feeds the id and availability rules.

use spirvkit_core::{Operand, OperandError};

use super::layout::Place;
use super::{availability, ids};
use crate::Instruction;
use crate::context::{Context, Site};
use crate::rule::{Check, Failed};
use crate::spec::{Category, Op, OperandKind};
use crate::types::kind;

rules! {
    OPERANDS = "operands": "An instruction's words are exactly its operands.";
    UNKNOWN_VALUE = "unknown-value": "Opcodes, enumerants and extended instructions are in the grammar.";
    LITERAL = "literal": "A number has as many words as its type, and the bits past its width extend it.";
}

const TAIL_SLOTS: usize = 64;

pub struct Scanner {
    /// Opcodes that are known to be available.
    available: [u64; 128],
    /// First words and short tails without ids that have passed. Most tails repeat (`Aligned 4`),
    /// and one that is found here needs no grammar.
    passed_tails: [[u32; 3]; TAIL_SLOTS],
}

impl Default for Scanner {
    fn default() -> Self {
        Self { available: [0; _], passed_tails: [[0; 3]; _] }
    }
}

impl Scanner {
    /// Fails if later rules could not trust the instruction.
    #[inline]
    pub fn visit(&mut self, cx: &mut Context<'_>, instruction: Instruction<'_>, place: Place) -> Check {
        let (op, words) = (instruction.op(), instruction.words());
        let shape = op.shape();
        if let Some(bits) = self.available.get_mut(op.0 as usize / 64)
            && *bits >> (op.0 % 64) & 1 == 0
        {
            *bits |= 1 << (op.0 % 64);
            let _ = availability::check_opcode(cx.site(instruction));
        }
        let mut ids_end = shape.first_argument() + usize::from(shape.leading_ids);
        if shape.has_tail_of_ids() {
            ids_end = ids_end.max(words.len());
        }
        let tail = match words.get(ids_end..) {
            Some(&[only]) => Some([words[0], only, 0]),
            Some(&[first, second]) => Some([words[0], first, second]),
            _ => None,
        };
        let slot =
            |tail: [u32; 3]| (tail[0] % 64 + tail[1] % 64 * 5 + tail[2] % 64 * 11) as usize % TAIL_SLOTS;
        let is_plain = match tail {
            Some(tail) => self.passed_tails[slot(tail)] == tail,
            None => words.len() == ids_end && (1..=ids_end).contains(&shape.min_words.into()),
        };
        let mut outcome = Ok(());
        if is_plain {
            if shape.has_result_type() {
                outcome = ids::check_result_type(cx, instruction);
            }
            for at in shape.first_argument()..ids_end {
                outcome = outcome.and(ids::check_use(cx, instruction, at, place));
            }
        } else {
            let is_repeatable;
            (outcome, is_repeatable) = walk(cx, instruction, ids_end, place);
            if let Some(tail) = tail.filter(|_| is_repeatable) {
                self.passed_tails[slot(tail)] = tail;
            }
        }
        if shape.has_result() || op == Op::TypeForwardPointer {
            outcome = outcome.and(ids::define(cx, instruction, place));
        }
        outcome
    }
}

/// Checks every operand, and also says whether the same tail would pass in any instruction.
#[inline(never)]
fn walk(cx: &mut Context<'_>, instruction: Instruction<'_>, tail: usize, place: Place) -> (Check, bool) {
    let (mut outcome, mut is_repeatable) = (Ok(()), true);
    let mut operands = instruction.operands();
    loop {
        let operand = match operands.try_next() {
            Ok(Some(operand)) => operand,
            Ok(None) => return (outcome, is_repeatable),
            Err(error) => return (malformed(cx.site(instruction), error), false),
        };
        match (operand.kind, operand.kind.category()) {
            (OperandKind::IdResult, _) => {}
            (OperandKind::IdResultType, _) => outcome = outcome.and(ids::check_result_type(cx, instruction)),
            (_, Category::Id) => {
                is_repeatable &= operand.at < tail;
                outcome = outcome.and(ids::check_use(cx, instruction, operand.at, place));
            }
            (_, Category::Value | Category::Mask) => {
                _ = availability::check_operand(cx.site(instruction), operand)
            }
            (OperandKind::LiteralContextDependentNumber, _) => {
                is_repeatable = false;
                outcome = outcome.and(check_number(cx.site(instruction), operand));
            }
            (OperandKind::LiteralExtInstInteger, _) => is_repeatable = false,
            _ => {}
        }
    }
}

#[cold]
fn malformed(at: Site<'_>, error: OperandError) -> Check {
    at.fail(if error.is_unknown() { UNKNOWN_VALUE } else { OPERANDS }, format_args!("{error}"))?;
    // With the rule dropped, the other rules can still step over what is only unknown.
    if error.is_unknown() { Ok(()) } else { Err(Failed) }
}

fn check_number(at: Site<'_>, number: Operand<'_>) -> Check {
    let ty = at.type_at(1);
    if at.op() == Op::Switch {
        require!(
            at,
            ty.is_int_scalar(),
            LITERAL,
            "the selector must be an integer, but {} has type {ty}",
            at.id(1)
        );
    } else {
        let is_number = matches!(ty.op, Op::TypeInt | Op::TypeFloat);
        require!(
            at,
            is_number,
            LITERAL,
            "the result type must be an integer or a float, but {} is {ty}",
            at.id(1)
        );
    }
    let (words, needed) = (number.words.len(), ty.width.div_ceil(32) as usize);
    require!(
        at,
        words == needed,
        LITERAL,
        "a number of type {ty} takes {needed} words, but this has {words}"
    );
    let (spare, last) = (ty.width.wrapping_neg() % 32, number.words[words - 1]);
    let extended = if ty.kind == kind::SIGNED {
        ((last << spare) as i32 >> spare) as u32
    } else {
        last << spare >> spare
    };
    if last != extended {
        let _ = at.fail(
            LITERAL,
            format_args!("a number of type {ty} must end in {extended:#x}, but has {last:#x}"),
        );
    }
    Ok(())
}
