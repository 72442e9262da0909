//! Arithmetic and comparisons.

use spirvkit_bitcode::{self as ir, BinaryOp, Flags, Predicate, TypeId};
use spirvkit_core::spec::{Decoration, FPFastMathMode, Op, OpenClStd};
use spirvkit_core::{Id, Instruction};

use super::emit::{Val, mistyped};
use super::{Result, Translator, refused};

#[inline]
pub(super) fn binary_operator(op: Op) -> Option<BinaryOp> {
    Some(match op {
        Op::IAdd => BinaryOp::Add,
        Op::ISub => BinaryOp::Sub,
        Op::IMul => BinaryOp::Mul,
        Op::UDiv => BinaryOp::UDiv,
        Op::SDiv => BinaryOp::SDiv,
        Op::UMod => BinaryOp::URem,
        Op::SRem => BinaryOp::SRem,
        Op::ShiftLeftLogical => BinaryOp::Shl,
        Op::ShiftRightLogical => BinaryOp::LShr,
        Op::ShiftRightArithmetic => BinaryOp::AShr,
        Op::BitwiseAnd | Op::LogicalAnd => BinaryOp::And,
        Op::BitwiseOr | Op::LogicalOr => BinaryOp::Or,
        Op::BitwiseXor => BinaryOp::Xor,
        Op::FAdd => BinaryOp::FAdd,
        Op::FSub => BinaryOp::FSub,
        Op::FMul => BinaryOp::FMul,
        Op::FDiv => BinaryOp::FDiv,
        Op::FRem => BinaryOp::FRem,
        _ => return None,
    })
}

#[inline]
pub(super) fn predicate(op: Op) -> Option<Predicate> {
    Some(match op {
        Op::IEqual | Op::LogicalEqual | Op::PtrEqual => Predicate::Eq,
        Op::INotEqual | Op::LogicalNotEqual | Op::PtrNotEqual => Predicate::Ne,
        Op::UGreaterThan => Predicate::Ugt,
        Op::UGreaterThanEqual => Predicate::Uge,
        Op::ULessThan => Predicate::Ult,
        Op::ULessThanEqual => Predicate::Ule,
        Op::SGreaterThan => Predicate::Sgt,
        Op::SGreaterThanEqual => Predicate::Sge,
        Op::SLessThan => Predicate::Slt,
        Op::SLessThanEqual => Predicate::Sle,
        Op::FOrdEqual => Predicate::FOeq,
        Op::FOrdNotEqual | Op::LessOrGreater => Predicate::FOne,
        Op::FOrdGreaterThan => Predicate::FOgt,
        Op::FOrdGreaterThanEqual => Predicate::FOge,
        Op::FOrdLessThan => Predicate::FOlt,
        Op::FOrdLessThanEqual => Predicate::FOle,
        Op::FUnordEqual => Predicate::FUeq,
        Op::FUnordNotEqual => Predicate::FUne,
        Op::FUnordGreaterThan => Predicate::FUgt,
        Op::FUnordGreaterThanEqual => Predicate::FUge,
        Op::FUnordLessThan => Predicate::FUlt,
        Op::FUnordLessThanEqual => Predicate::FUle,
        Op::Ordered => Predicate::FOrd,
        Op::Unordered => Predicate::FUno,
        _ => return None,
    })
}

const FAST_MATH: [(FPFastMathMode, Flags); 7] = [
    (FPFastMathMode::NotNaN, Flags::NO_NANS),
    (FPFastMathMode::NotInf, Flags::NO_INFINITIES),
    (FPFastMathMode::NSZ, Flags::NO_SIGNED_ZEROS),
    (FPFastMathMode::AllowRecip, Flags::ALLOW_RECIPROCAL),
    (FPFastMathMode::Fast, Flags::FAST),
    (FPFastMathMode::AllowContract, Flags::ALLOW_CONTRACT),
    (FPFastMathMode::AllowReassoc, Flags::ALLOW_REASSOCIATION),
];

impl Translator<'_> {
    #[inline]
    pub(super) fn float_flags(&self, id: Id) -> Result<Flags> {
        self.decorations.of(id).try_fold(Flags::default(), |flags, own| match own.kind {
            Decoration::FPFastMathMode => {
                let allowed = FAST_MATH.iter().filter(|(mode, _)| own.value() & mode.0 != 0);
                Ok(allowed.fold(flags, |all, (_, flags)| Flags(all.0 | flags.0)))
            }
            Decoration::FPRoundingMode => Err(refused("a rounding mode is supported only on conversions")),
            _ => Ok(flags),
        })
    }

    #[inline]
    fn wrap_flags(&self, id: Id) -> Flags {
        Flags(self.decorations.of(id).fold(0, |flags, own| match own.kind {
            Decoration::NoSignedWrap => flags | Flags::NO_SIGNED_WRAP.0,
            Decoration::NoUnsignedWrap => flags | Flags::NO_UNSIGNED_WRAP.0,
            _ => flags,
        }))
    }

    #[inline]
    pub(super) fn arithmetic(&mut self, op: BinaryOp, instruction: Instruction<'_>) -> Result {
        use BinaryOp::{AShr, Add, LShr, Mul, Shl, Sub};
        let [left, mut right] = self.operands(instruction)?;
        if right.ty != left.ty && matches!(op, Shl | LShr | AShr) {
            right = self.resize(right, left.ty, false)?;
        }
        let flags = match op {
            Add | Sub | Mul | Shl => self.wrap_flags(instruction.id(2)),
            _ if op.is_float() => self.float_flags(instruction.id(2))?,
            _ => Flags::default(),
        };
        self.emit(ir::Op::Binary { op, left: left.value, right: right.value, flags }, left.ty)
    }

    pub(super) fn comparison(&mut self, predicate: Predicate, instruction: Instruction<'_>) -> Result {
        let [left, right] = self.operands(instruction)?.map(|val: Val| val.value);
        let flags =
            if predicate.is_float() { self.float_flags(instruction.id(2))? } else { Flags::default() };
        self.emit(ir::Op::Compare { predicate, left, right, flags }, self.ty(instruction.id(1))?)
    }

    pub(super) fn unary(&mut self, instruction: Instruction<'_>) -> Result {
        let (id, [val]) = (instruction.id(2), self.operands(instruction)?);
        let op = match instruction.op() {
            Op::FNegate => ir::Op::FNeg { value: val.value, flags: self.float_flags(id)? },
            Op::SNegate => {
                let (left, flags) = (self.null(val.ty).value, self.wrap_flags(id));
                ir::Op::Binary { op: BinaryOp::Sub, left, right: val.value, flags }
            }
            _ if self.width(val.ty) <= 64 => return self.with_number(BinaryOp::Xor, val, u64::MAX),
            _ => {
                let zero = self.null(val.ty);
                let negated = self.binary(BinaryOp::Sub, zero, val)?;
                return self.with_number(BinaryOp::Sub, negated, 1);
            }
        };
        self.emit(op, val.ty)
    }

    /// A remainder that has the sign of the divisor.
    pub(super) fn modulo(&mut self, instruction: Instruction<'_>) -> Result {
        let [dividend, divisor] = self.operands(instruction)?;
        let (remainder, add, negative, nonzero) = match instruction.op() {
            Op::FMod => (BinaryOp::FRem, BinaryOp::FAdd, Predicate::FOlt, Predicate::FOne),
            _ => (BinaryOp::SRem, BinaryOp::Add, Predicate::Slt, Predicate::Ne),
        };
        let remainder = self.binary(remainder, dividend, divisor)?;
        let signs = [self.compare_to(negative, remainder, 0)?, self.compare_to(negative, divisor, 0)?];
        let differ = self.binary(BinaryOp::Xor, signs[0], signs[1])?;
        let nonzero = self.compare_to(nonzero, remainder, 0)?;
        let (is_off, moved) =
            (self.binary(BinaryOp::And, differ, nonzero)?, self.binary(add, remainder, divisor)?);
        self.select(is_off, moved, remainder)
    }

    /// A sum, difference or product, with the part of it that does not fit.
    pub(super) fn two_results(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result {
        let (op, [left, right]) = (instruction.op(), self.operands(instruction)?);
        let operator = match op {
            Op::IAddCarry => BinaryOp::Add,
            Op::ISubBorrow => BinaryOp::Sub,
            _ => BinaryOp::Mul,
        };
        let low = self.binary(operator, left, right)?;
        let high = match op {
            Op::IAddCarry => self.compare(Predicate::Ult, low, left)?,
            Op::ISubBorrow => self.compare(Predicate::Ult, left, right)?,
            Op::UMulExtended => self.call_opencl_std(OpenClStd::u_mul_hi, &[left, right])?,
            _ => self.call_opencl_std(OpenClStd::s_mul_hi, &[left, right])?,
        };
        let high = self.resize(high, low.ty, false)?;
        self.gather(&[low, high], ty)
    }

    pub(super) fn scaled(&mut self, instruction: Instruction<'_>) -> Result {
        let [vector] = self.operands(instruction)?;
        let (right, flags) =
            (self.replicate(instruction.id(4), vector.ty)?.value, self.float_flags(instruction.id(2))?);
        self.emit(ir::Op::Binary { op: BinaryOp::FMul, left: vector.value, right, flags }, vector.ty)
    }

    pub(super) fn bit_count(&mut self, base: Id, ty: TypeId) -> Result {
        let base = self.value(base)?;
        let count = self.call_opencl_std(OpenClStd::popcount, &[base])?;
        self.resize(count, ty, false)
    }

    /// OpenCL C's `dot` takes up to four elements.
    pub(super) fn dot(&mut self, instruction: Instruction<'_>) -> Result {
        let [left, right] = self.operands(instruction)?;
        let length = self.length(left.ty).ok_or_else(mistyped)?;
        if length <= 4 {
            return self.built_in_call(instruction);
        }
        let products = self.binary(BinaryOp::FMul, left, right)?;
        (1..length).try_fold(self.extract(products, &[0])?, |sum, index| {
            let product = self.extract(products, &[index])?;
            self.binary(BinaryOp::FAdd, sum, product)
        })
    }
}
