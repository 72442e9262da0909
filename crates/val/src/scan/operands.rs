//! One walk over each instruction's operands, which feeds the id and availability rules.

use std::ops::Range;

use spirvkit_core::{Operand, OperandError};

use super::layout::Place;
use super::{availability, ids};
use crate::context::{Context, Site, Use};
use crate::rule::{Check, Failed};
use crate::spec::{Category, Op, OperandKind, Quantifier, Shape};
use crate::types::kind;
use crate::{Id, Instruction};

rules! {
    OPERANDS = "operands": "An instruction's words are exactly its operands.";
    UNKNOWN_VALUE = "unknown-value": "Opcodes, enumerants and extended instructions are in the grammar.";
    LITERAL = "literal": "A number has as many words as its type, and the bits past its width extend it.";
}

const FORM_SLOTS: usize = 256;

/// An instruction's first word, and the at most two others that decide whether its operands are
/// well formed and available. Forms repeat (`OpLoad ... Aligned 4`), and one that has passed needs no
/// grammar the next time.
#[derive(Clone, Copy, PartialEq, Default)]
struct Form([u32; 3]);

impl Form {
    /// The form, and the words with the ids that it leaves open, but for the result and its type.
    #[inline(always)]
    fn of(instruction: Instruction<'_>, shape: Shape) -> Option<(Self, Range<usize>)> {
        let (count, word) = (instruction.words().len(), |at| instruction.word(at));
        let (start, form) = (shape.first_argument(), |second, third| Self([word(0), second, third]));
        let end = start + usize::from(shape.leading_ids);
        let decoration = |at| form(word(at), if takes_any_number(word(at)) { 0 } else { word(at + 1) });
        Some(match instruction.op() {
            _ if count == end || shape.has_tail_of_ids() && count > end => (form(0, 0), start..count),
            Op::CompositeExtract | Op::CompositeInsert | Op::VectorShuffle => (form(0, 0), start..end),
            Op::Decorate if count <= 4 => (decoration(2), start..end),
            Op::MemberDecorate if count <= 5 => (decoration(3), start..end),
            Op::Constant => (form(word(1), 0), 0..0),
            Op::TypePointer => (form(word(2), 0), 3..count),
            Op::ExtInst => (form(word(3), word(4)), 5..count),
            _ if count.wrapping_sub(end) <= 2 => (form(word(end), word(end + 1)), start..end),
            _ => return None,
        })
    }

    #[inline(always)]
    fn slot(self) -> usize {
        let [first, second, third] = self.0;
        (first.wrapping_add(second << 21).wrapping_add(third << 10).wrapping_mul(0x9e37_79b1)
            >> (32 - FORM_SLOTS.ilog2())) as usize
    }
}

/// Whether it is one of the usual decorations whose parameter is a plain number.
#[inline(always)]
fn takes_any_number(decoration: u32) -> bool {
    use crate::spec::Decoration as D;
    matches!(
        D(decoration),
        D::Location | D::Binding | D::DescriptorSet | D::Offset | D::ArrayStride | D::Alignment
    )
}

pub struct Scanner {
    passed: [Form; FORM_SLOTS],
    /// A bit for each opcode that has been checked for its capability and version.
    seen: [u64; 128],
}

impl Default for Scanner {
    fn default() -> Self {
        Self { passed: [Form::default(); _], seen: [0; _] }
    }
}

impl Scanner {
    /// If the instruction's form has passed, the words that are still to check.
    #[inline(always)]
    fn open_ids(&self, instruction: Instruction<'_>, shape: Shape) -> Option<Range<usize>> {
        Form::of(instruction, shape)
            .filter(|&(form, _)| self.passed[form.slot()] == form)
            .map(|(_, open)| open)
    }

    /// Takes in an instruction if there is nothing to say about it, as there is not about most of
    /// those in a block. Otherwise it changes nothing, and [`Self::visit`] must see the instruction.
    #[inline(always)]
    pub fn skim(&self, cx: &mut Context<'_>, instruction: Instruction<'_>, place: Place) -> bool {
        let (op, words, shape) = (instruction.op(), instruction.words(), instruction.op().shape());
        let Some(mut open) = self.open_ids(instruction, shape) else { return false };
        let user = instruction.index();
        let is_plain = open
            .all(|at| ids::take_plain_use(cx, op, Use { id: Id(words[at]), user, at: at as u32 }, place))
            && (!shape.has_result() || ids::define_unremarkable(cx, op, Id(words[1]), Id(words[2]), place));
        if !is_plain {
            ids::forget_uses(cx, user);
        }
        is_plain
    }

    /// Like [`Self::skim`], for a name or a decoration that is in its section.
    #[inline(never)]
    pub fn skim_note(&self, cx: &Context<'_>, instruction: Instruction<'_>) -> bool {
        let words = instruction.words();
        let is_well_formed = match instruction.op() {
            op @ (Op::Name | Op::MemberName) => {
                let start = if op == Op::Name { 2 } else { 3 };
                start + instruction.string(start).word_count() == words.len()
            }
            op => self.open_ids(instruction, op.shape()).is_some(),
        };
        is_well_formed
            && cx
                .module
                .definition(instruction.id(1))
                .is_some_and(|target| target.op() != Op::DecorationGroup)
    }

    /// Fails if later rules could not trust the instruction.
    pub fn visit(&mut self, cx: &mut Context<'_>, instruction: Instruction<'_>, place: Place) -> Check {
        let (op, shape) = (instruction.op(), instruction.op().shape());

        let mut outcome = Ok(());
        if let Some(open) = self.open_ids(instruction, shape) {
            if shape.has_result_type() {
                ids::check_result_type(cx, instruction);
            }
            for at in open {
                outcome = outcome.and(ids::check_use(cx, instruction, at, place));
            }
        } else if is_extended_with_ids(instruction) {
            ids::check_result_type(cx, instruction);
            for at in std::iter::once(3).chain(5..instruction.words().len()) {
                outcome = outcome.and(ids::check_use(cx, instruction, at, place));
            }
        } else {
            if let Some(bits) = self.seen.get_mut(op.0 as usize / 64)
                && *bits >> (op.0 % 64) & 1 == 0
            {
                *bits |= 1 << (op.0 % 64);
                let _ = availability::check_opcode(cx.site(instruction));
            }
            let (form, open) = Form::of(instruction, shape).unzip();
            let is_repeatable;
            (outcome, is_repeatable) = walk(cx, instruction, open.unwrap_or_default(), place);
            if let Some(form) = form.filter(|_| is_repeatable) {
                self.passed[form.slot()] = form;
            }
        }
        if shape.has_result() || op == Op::TypeForwardPointer {
            outcome = outcome.and(ids::define(cx, instruction, place));
        }
        outcome
    }
}

/// Whether it is a known `OpExtInst` with the right number of operands, all ids. Debug info is
/// half of a module that has it, and needs no walk through the grammar.
#[inline]
fn is_extended_with_ids(instruction: Instruction<'_>) -> bool {
    let entry = instruction.extended().and_then(|(set, number)| set.instructions().get(number));
    let count = instruction.words().len().checked_sub(5).filter(|_| instruction.op() == Op::ExtInst);
    let Some((given, omitted)) =
        entry.zip(count).and_then(|(entry, count)| entry.operands.split_at_checked(count))
    else {
        return false;
    };
    given.iter().all(|operand| operand.kind == OperandKind::IdRef)
        && omitted.first().is_none_or(|next| next.quantifier != Quantifier::One)
}

/// Checks every operand, and also says whether any instruction of the same form would pass.
#[inline(never)]
fn walk(
    cx: &mut Context<'_>,
    instruction: Instruction<'_>,
    open: Range<usize>,
    place: Place,
) -> (Check, bool) {
    let (mut outcome, mut is_repeatable) = (Ok(()), true);
    let mut operands = instruction.operands();
    loop {
        let operand = match operands.try_next() {
            Ok(Some(operand)) => operand,
            Ok(None) => return (outcome, is_repeatable),
            Err(error) => return (malformed(cx.site(instruction), error), false),
        };
        let is_open = open.contains(&operand.at);
        match (operand.kind, operand.kind.category()) {
            (OperandKind::IdResult, _) => {}
            (OperandKind::IdResultType, _) => ids::check_result_type(cx, instruction),
            (_, Category::Id) => {
                is_repeatable &=
                    is_open || cx.op_of(operand.id()) == Op::ExtInstImport && instruction.op() == Op::ExtInst;
                outcome = outcome.and(ids::check_use(cx, instruction, operand.at, place));
            }
            _ if is_open => {
                is_repeatable = false;
                let _ = availability::check_operand(cx.site(instruction), operand);
            }
            (_, Category::Value | Category::Mask) => {
                _ = availability::check_operand(cx.site(instruction), operand)
            }
            (OperandKind::LiteralContextDependentNumber, _) => {
                let at = cx.site(instruction);
                outcome = outcome.and(check_number(at, operand));
                is_repeatable &=
                    at.op() == Op::Constant && outcome.is_ok() && at.result_ty().width.is_multiple_of(32);
            }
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
