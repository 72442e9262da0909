//! Identities. Those on floats are exact, unless a flag or the environment allows more.

use spirvkit_core::spec::{Capability, Decoration, FPFastMathMode, Op};
use spirvkit_core::{Id, Instruction, Place};
use spirvkit_eval::{Operation, Scalar};

use super::Simpler;
use super::redundancy::is_commutative;
use crate::effects::{is_chain, is_stepping_chain};
use crate::pool::Lanes;
use crate::work::{Words, Work};

#[inline]
pub(super) fn simplify(work: &mut Work<'_>, instruction: Instruction<'_>) -> Option<Simpler> {
    let mut rule = Rule { work, instruction, type_id: instruction.id(1) };
    match instruction.op() {
        op if is_chain(op) => rule.chain(),
        Op::CopyObject => Some(Simpler::Value(instruction.id(3))),
        Op::Undef => Some(Simpler::Value(work.undefined(instruction.id(1)))),
        Op::Bitcast | Op::CopyLogical => rule.cast(),
        Op::UConvert | Op::SConvert => rule.resize(),
        Op::Select => rule.select(),
        Op::LogicalNot | Op::Not | Op::SNegate | Op::FNegate | Op::Transpose => rule.negation(),
        Op::VectorExtractDynamic | Op::VectorInsertDynamic => rule.constant_index(),
        Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::VectorTimesScalar => rule.float(),
        Op::ExtInst => None,
        _ if instruction.words().len() == 5 => rule.integer(),
        _ => None,
    }
}

/// Takes a negation out of a branch's condition.
pub(super) fn straighten_branch(work: &mut Work<'_>, place: Place) {
    let branch = work.get(place);
    if branch.op() == Op::BranchConditional
        && let Some(negation) = work.defined_by(branch.id(1), Op::LogicalNot)
    {
        let mut operands = Words::from_slice(branch.words_from(1));
        operands[0] = negation.word(3);
        operands[1..].chunks_exact_mut(2).for_each(<[u32]>::reverse);
        work.replace(place, Op::BranchConditional, &operands);
    }
}

const OPPOSITES: [[Op; 2]; 12] = [
    [Op::IEqual, Op::INotEqual],
    [Op::LogicalEqual, Op::LogicalNotEqual],
    [Op::ULessThan, Op::UGreaterThanEqual],
    [Op::SLessThan, Op::SGreaterThanEqual],
    [Op::UGreaterThan, Op::ULessThanEqual],
    [Op::SGreaterThan, Op::SLessThanEqual],
    [Op::FOrdEqual, Op::FUnordNotEqual],
    [Op::FOrdNotEqual, Op::FUnordEqual],
    [Op::FOrdLessThan, Op::FUnordGreaterThanEqual],
    [Op::FOrdGreaterThan, Op::FUnordLessThanEqual],
    [Op::FOrdLessThanEqual, Op::FUnordGreaterThan],
    [Op::FOrdGreaterThanEqual, Op::FUnordLessThan],
];

struct Rule<'r, 'e> {
    work: &'r mut Work<'e>,
    instruction: Instruction<'r>,
    type_id: Id,
}

impl Rule<'_, '_> {
    /// `value`, as the result's type: integer operands may differ from it in signedness.
    fn same(&self, value: Id) -> Option<Simpler> {
        if self.work.type_of(value)? == self.type_id {
            Some(Simpler::Value(value))
        } else {
            Simpler::form(Op::Bitcast, [value])
        }
    }

    fn splat(&mut self, bits: u64) -> Option<Simpler> {
        let (_, count) = self.work.shape(self.type_id)?;
        self.work.constant(self.type_id, &Lanes::from_elem(bits, count)).map(Simpler::Value)
    }

    /// The two operands, a constant last if their order does not matter.
    fn operands(&self) -> (Id, Id) {
        ordered(self.work, self.instruction)
    }

    fn chain(&self) -> Option<Simpler> {
        let (op, base) = (self.instruction.op(), self.instruction.id(3));
        let is_stepping = is_stepping_chain(op);
        if is_stepping && self.work.bits(self.instruction.id(4))? != 0 {
            return None;
        }
        match self.instruction.words_from(if is_stepping { 5 } else { 4 }) {
            [] => (self.work.type_of(base)? == self.type_id).then_some(Simpler::Value(base)),
            indexes if is_stepping => {
                let op = if op == Op::PtrAccessChain { Op::AccessChain } else { Op::InBoundsAccessChain };
                Some(Simpler::Form(op, [base.0].iter().chain(indexes).copied().collect()))
            }
            _ => None,
        }
    }

    fn cast(&self) -> Option<Simpler> {
        let (op, value) = (self.instruction.op(), self.instruction.id(3));
        if self.work.type_of(value)? == self.type_id {
            return Some(Simpler::Value(value));
        }
        let source = self.work.defined_by(value, op)?.id(3);
        let types = [self.work.type_of(source)?, self.work.type_of(value)?, self.type_id];
        let pointers = types.iter().filter(|&&found| self.work.is_pointer_type(found)).count();
        let has_scalar_end =
            || types.iter().any(|&end| self.work.shape(end).is_some_and(|shape| shape.1 == 1));
        let keeps_count = || {
            self.work.shape(types[0]).map(|shape| shape.1) == self.work.shape(types[2]).map(|shape| shape.1)
        };
        (pointers == 3 || pointers == 0 && (keeps_count() || has_scalar_end()))
            .then(|| Simpler::form(op, [source]))?
    }

    /// A change of width after a widening.
    fn resize(&self) -> Option<Simpler> {
        let inner = self
            .work
            .definition(self.instruction.id(3))
            .filter(|inner| matches!(inner.op(), Op::UConvert | Op::SConvert))?;
        let width = |type_id| {
            Some(self.work.shape(type_id).filter(|shape| self.work.computes_with(shape.0))?.0.width())
        };
        let (first, middle, last) =
            (width(self.work.type_of(inner.id(3))?)?, width(inner.id(1))?, width(self.type_id)?);
        let saturates = |id| self.work.decoration(id, Decoration::SaturatedConversion).is_some();
        if first > middle || saturates(inner.id(2)) || saturates(self.instruction.id(2)) {
            return None;
        }
        if first == last {
            return self.same(inner.id(3));
        }
        (inner.op() == self.instruction.op()).then(|| Simpler::form(inner.op(), [inner.id(3)]))?
    }

    fn select(&self) -> Option<Simpler> {
        let [condition, yes, no] = [3, 4, 5].map(|at| self.instruction.id(at));
        if let Some(bits) = self.work.splat(condition) {
            return Some(Simpler::Value(if bits != 0 { yes } else { no }));
        }
        if yes == no || self.work.op_of(no) == Op::Undef {
            return Some(Simpler::Value(yes));
        }
        if self.work.op_of(yes) == Op::Undef {
            return Some(Simpler::Value(no));
        }
        if let Some(negation) = self.work.defined_by(condition, Op::LogicalNot) {
            return Simpler::form(Op::Select, [negation.id(3), no, yes]);
        }
        match (self.work.splat(yes), self.work.splat(no)) {
            _ if self.work.type_of(condition)? != self.type_id => None,
            (Some(1), Some(0)) => Some(Simpler::Value(condition)),
            (Some(0), Some(1)) => Simpler::form(Op::LogicalNot, [condition]),
            (Some(1), _) => Simpler::form(Op::LogicalOr, [condition, no]),
            (_, Some(0)) => Simpler::form(Op::LogicalAnd, [condition, yes]),
            _ if yes == condition => Simpler::form(Op::LogicalOr, [condition, no]),
            _ if no == condition => Simpler::form(Op::LogicalAnd, [condition, yes]),
            _ => None,
        }
    }

    fn negation(&self) -> Option<Simpler> {
        let (op, inner) = (self.instruction.op(), self.work.definition(self.instruction.id(3))?);
        if inner.op() == op {
            return self.same(inner.id(3)).filter(|_| op != Op::FNegate || !self.work.facts.unusual_floats);
        }
        let pair = OPPOSITES.iter().find(|pair| op == Op::LogicalNot && pair.contains(&inner.op()))?;
        let is_plain = self.work.decorations(inner.id(2)).next().is_none();
        is_plain
            .then(|| Simpler::form(pair[usize::from(pair[0] == inner.op())], [inner.id(3), inner.id(4)]))?
    }

    fn constant_index(&self) -> Option<Simpler> {
        let (vector, index) = (self.instruction.id(3), *self.instruction.ids_from(4).last()?);
        let count = self.work.part_count(self.work.type_of(vector)?)?;
        let index = self.work.bits(index).filter(|&index| index < count.into())? as u32;
        Some(match self.instruction.op() {
            Op::VectorExtractDynamic => {
                Simpler::Form(Op::CompositeExtract, Words::from_slice(&[vector.0, index]))
            }
            _ => Simpler::Form(
                Op::CompositeInsert,
                Words::from_slice(&[self.instruction.word(4), vector.0, index]),
            ),
        })
    }

    /// What the instruction's flags, or else the environment, let it assume.
    fn fast_math(&self) -> FPFastMathMode {
        let (result, facts) = (self.instruction.id(2), &self.work.facts);
        let all = FPFastMathMode::NotNaN | FPFastMathMode::NotInf | FPFastMathMode::NSZ;
        match self.work.decoration(result, Decoration::FPFastMathMode) {
            Some(&[flags]) if FPFastMathMode(flags).contains(FPFastMathMode::Fast) => all,
            Some(&[flags]) => FPFastMathMode(flags),
            _ if self.work.options.environment.is_vulkan()
                && !facts.has(Capability::SignedZeroInfNanPreserve)
                && !facts.has(Capability::FloatControls2)
                && self.work.decoration(result, Decoration::NoContraction).is_none() =>
            {
                all
            }
            _ => FPFastMathMode::default(),
        }
    }

    fn float(&mut self) -> Option<Simpler> {
        let (op, (left, right)) = (self.instruction.op(), self.operands());
        let (scalar, _) = self.work.shape(self.type_id).filter(|_| !self.work.facts.unusual_floats)?;
        let Some(value) = self.work.splat(right).map(|bits| scalar.float(bits)) else {
            return self.float_shape(left, right);
        };
        let ignores_sign = || self.fast_math().contains(FPFastMathMode::NSZ);
        match op {
            Op::FAdd | Op::FSub => (value == 0.0
                && (value.is_sign_negative() == (op == Op::FAdd) || ignores_sign()))
            .then_some(Simpler::Value(left)),
            _ if value == 1.0 => Some(Simpler::Value(left)),
            _ if value == -1.0 && self.work.decorations(self.instruction.id(2)).next().is_none() => {
                Simpler::form(Op::FNegate, [left])
            }
            Op::FMul | Op::VectorTimesScalar if value == 0.0 => {
                let assumed = FPFastMathMode::NotNaN | FPFastMathMode::NotInf | FPFastMathMode::NSZ;
                self.fast_math().contains(assumed).then(|| self.splat(0))?
            }
            _ => None,
        }
    }

    /// Takes a negation or a repeated scalar out of an operand.
    fn float_shape(&self, left: Id, right: Id) -> Option<Simpler> {
        let negated = |id| Some(self.work.defined_by(id, Op::FNegate)?.id(3));
        let repeated = |id| {
            let parts = self.work.defined_by(id, Op::CompositeConstruct)?.ids_from(3);
            let is_scalar = self.work.part_count(self.type_id)? as usize == parts.len();
            parts.first().copied().filter(|first| is_scalar && parts.iter().all(|part| part == first))
        };
        match self.instruction.op() {
            Op::FAdd if let Some(right) = negated(right) => Simpler::form(Op::FSub, [left, right]),
            Op::FAdd => Simpler::form(Op::FSub, [right, negated(left)?]),
            Op::FSub => Simpler::form(Op::FAdd, [left, negated(right)?]),
            Op::FMul if let Some(factor) = repeated(right) => {
                Simpler::form(Op::VectorTimesScalar, [left, factor])
            }
            Op::FMul => Simpler::form(Op::VectorTimesScalar, [right, repeated(left)?]),
            _ => None,
        }
    }

    /// Binary operations on integers and Booleans.
    #[inline]
    fn integer(&mut self) -> Option<Simpler> {
        let (op, (left, right)) = (self.instruction.op(), self.operands());
        if left == right {
            return self.with_itself(op, left);
        }
        let bits = self.work.splat(right)?;
        let scalar = self.work.shape(self.work.type_of(right)?)?.0;
        let is_full = bits == scalar.mask();
        match op {
            Op::IAdd | Op::ISub | Op::BitwiseOr | Op::BitwiseXor | Op::LogicalOr | Op::LogicalNotEqual
                if bits == 0 =>
            {
                self.same(left)
            }
            Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic if bits == 0 => {
                self.same(left)
            }
            Op::IMul | Op::UDiv | Op::SDiv if bits == 1 => self.same(left),
            Op::BitwiseAnd | Op::LogicalAnd | Op::LogicalEqual if is_full => self.same(left),
            Op::IMul | Op::BitwiseAnd | Op::LogicalAnd if bits == 0 => self.splat(0),
            Op::UMod | Op::SMod | Op::SRem if bits == 1 => self.splat(0),
            Op::BitwiseOr | Op::LogicalOr if is_full => self.splat(bits),
            Op::LogicalEqual | Op::LogicalNotEqual => Simpler::form(Op::LogicalNot, [left]),
            Op::IEqual | Op::INotEqual => self.test_of_choice(left, bits),
            Op::IAdd | Op::IMul | Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor => {
                self.regroup(left, scalar, bits)
            }
            _ => None,
        }
    }

    fn with_itself(&mut self, op: Op, value: Id) -> Option<Simpler> {
        match op {
            Op::BitwiseAnd | Op::BitwiseOr | Op::LogicalAnd | Op::LogicalOr => self.same(value),
            Op::ISub | Op::BitwiseXor | Op::INotEqual | Op::LogicalNotEqual => self.splat(0),
            Op::ULessThan | Op::SLessThan | Op::UGreaterThan | Op::SGreaterThan => self.splat(0),
            Op::IEqual | Op::LogicalEqual | Op::ULessThanEqual | Op::SLessThanEqual => self.splat(1),
            Op::UGreaterThanEqual | Op::SGreaterThanEqual => self.splat(1),
            _ => None,
        }
    }

    /// `(c ? 1 : 0) != 0` and its like.
    fn test_of_choice(&mut self, choice: Id, bits: u64) -> Option<Simpler> {
        let choice = self.work.defined_by(choice, Op::Select)?;
        let condition = Some(choice.id(3)).filter(|&found| self.work.type_of(found) == Some(self.type_id))?;
        let holds =
            |at| Some((self.work.splat(choice.id(at))? == bits) == (self.instruction.op() == Op::IEqual));
        match (holds(4)?, holds(5)?) {
            (true, false) => Some(Simpler::Value(condition)),
            (false, true) => Simpler::form(Op::LogicalNot, [condition]),
            (always, _) => self.splat(always.into()),
        }
    }

    /// `(x + 1) + 2` as `x + 3`.
    fn regroup(&mut self, inner: Id, scalar: Scalar, bits: u64) -> Option<Simpler> {
        let op = self.instruction.op();
        let (value, constant) = ordered(self.work, self.work.defined_by(inner, op)?);
        let both = Operation::new(op, scalar, &[scalar; 2]).fold(&[self.work.splat(constant)?, bits])?;
        let Simpler::Value(both) = self.splat(both)? else { return None };
        Simpler::form(op, [value, both])
    }
}

#[inline]
fn ordered(work: &Work<'_>, instruction: Instruction<'_>) -> (Id, Id) {
    let (left, right) = (instruction.id(3), instruction.id(4));
    if is_commutative(instruction.op()) && work.is_constant(left) { (right, left) } else { (left, right) }
}
