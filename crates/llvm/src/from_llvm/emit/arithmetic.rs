//! Binary operators and comparisons.

use spirvkit_bitcode::{BinaryOp, Predicate};
use spirvkit_core::spec::Op;

use super::{Emitter, Repr, Ty, Val};

macro_rules! operators {
    ($($method:ident: $op:ident),*) => {$(
        pub fn $method(&self, left: Val, right: Val) -> Val {
            self.binary(BinaryOp::$op, left, right)
        }
    )*};
}

impl Emitter {
    operators!(add: Add, sub: Sub, mul: Mul, and: And, or: Or, xor: Xor);

    pub fn not(&self, value: Val) -> Val {
        self.xor(value, self.ones(value.ty))
    }

    pub fn negate(&self, value: Val) -> Val {
        self.sub(self.null(value.ty), value)
    }

    /// A shift by a constant that is less than the width.
    pub fn shift(&self, op: BinaryOp, value: Val, distance: u32) -> Val {
        match self.repr(value.ty) {
            _ if distance == 0 => value,
            Repr::Wide => self.wide_shift(op, value, distance),
            _ => self.binary(op, value, self.number(value.ty, distance.into())),
        }
    }

    pub fn is_zero(&self, value: Val) -> Val {
        self.compare(Predicate::Eq, value, self.null(value.ty))
    }

    pub fn is_nonzero(&self, value: Val) -> Val {
        if self.element(value.ty) == Ty::BOOL {
            value
        } else {
            self.compare(Predicate::Ne, value, self.null(value.ty))
        }
    }

    pub fn is_negative(&self, value: Val) -> Val {
        self.compare(Predicate::Slt, value, self.null(value.ty))
    }

    #[inline]
    pub fn binary(&self, op: BinaryOp, left: Val, right: Val) -> Val {
        match self.repr(left.ty) {
            Repr::Native => self.op(native_op(op), left.ty, &[left.id.0, right.id.0]),
            repr => self.lowered_binary(repr, op, left, right),
        }
    }

    fn lowered_binary(&self, repr: Repr, op: BinaryOp, left: Val, right: Val) -> Val {
        use BinaryOp::*;
        let ty = left.ty;
        let logical = |op| self.op(op, ty, &[left.id.0, right.id.0]);
        match (repr, op) {
            (Repr::Spread, _) => {
                self.per_lane(ty, &[left, right], &|_, lane| self.binary(op, lane[0], lane[1]))
            }
            (Repr::Wide, _) => self.wide_binary(op, left, right),
            (Repr::Bool, Xor) if self.known(right) == Some(1) => self.op(Op::LogicalNot, ty, &[left.id.0]),
            (Repr::Bool, Add | Sub | Xor) => logical(Op::LogicalNotEqual),
            (Repr::Bool, Mul | And) => logical(Op::LogicalAnd),
            (Repr::Bool, Or) => logical(Op::LogicalOr),
            (Repr::Narrow, And | Or | Xor | UDiv | URem | LShr) => logical(native_op(op)),
            _ => {
                let container = self.container(ty);
                let left = self.resize(left, container, matches!(op, SDiv | SRem | AShr));
                let right = self.resize(right, container, matches!(op, SDiv | SRem));
                self.resize(self.binary(op, left, right), ty, false)
            }
        }
    }

    pub fn compare(&self, predicate: Predicate, left: Val, right: Val) -> Val {
        let ty = self.shaped(Ty::BOOL, left.ty);
        let Some(op) = comparison(predicate) else {
            return self.number(ty, (predicate == Predicate::True).into());
        };
        let direct = |op| self.op(op, ty, &[left.id.0, right.id.0]);
        let signed = is_signed(predicate);
        match (self.repr(left.ty), predicate) {
            (Repr::Spread, _) => {
                self.per_lane(ty, &[left, right], &|_, lane| self.compare(predicate, lane[0], lane[1]))
            }
            _ if !self.is_int(left.ty) && !self.is_float(left.ty) => {
                self.compare(predicate, self.address_of(left), self.address_of(right))
            }
            (Repr::Wide, _) => self.wide_compare(predicate, left, right),
            (Repr::Bool, Predicate::Eq) => direct(Op::LogicalEqual),
            (Repr::Bool, Predicate::Ne) => direct(Op::LogicalNotEqual),
            (Repr::Native, _) => direct(op),
            _ => {
                let [left, right] =
                    [left, right].map(|value| self.resize(value, self.container(value.ty), signed));
                self.compare(predicate, left, right)
            }
        }
    }
}

pub fn is_signed(predicate: Predicate) -> bool {
    matches!(predicate, Predicate::Sgt | Predicate::Sge | Predicate::Slt | Predicate::Sle)
}

#[inline]
fn native_op(op: BinaryOp) -> Op {
    match op {
        BinaryOp::Add => Op::IAdd,
        BinaryOp::Sub => Op::ISub,
        BinaryOp::Mul => Op::IMul,
        BinaryOp::UDiv => Op::UDiv,
        BinaryOp::SDiv => Op::SDiv,
        BinaryOp::URem => Op::UMod,
        BinaryOp::SRem => Op::SRem,
        BinaryOp::Shl => Op::ShiftLeftLogical,
        BinaryOp::LShr => Op::ShiftRightLogical,
        BinaryOp::AShr => Op::ShiftRightArithmetic,
        BinaryOp::And => Op::BitwiseAnd,
        BinaryOp::Or => Op::BitwiseOr,
        BinaryOp::Xor => Op::BitwiseXor,
        BinaryOp::FAdd => Op::FAdd,
        BinaryOp::FSub => Op::FSub,
        BinaryOp::FMul => Op::FMul,
        BinaryOp::FDiv => Op::FDiv,
        BinaryOp::FRem => Op::FRem,
    }
}

fn comparison(predicate: Predicate) -> Option<Op> {
    Some(match predicate {
        Predicate::False | Predicate::True => return None,
        Predicate::FOeq => Op::FOrdEqual,
        Predicate::FOgt => Op::FOrdGreaterThan,
        Predicate::FOge => Op::FOrdGreaterThanEqual,
        Predicate::FOlt => Op::FOrdLessThan,
        Predicate::FOle => Op::FOrdLessThanEqual,
        Predicate::FOne => Op::FOrdNotEqual,
        Predicate::FOrd => Op::Ordered,
        Predicate::FUno => Op::Unordered,
        Predicate::FUeq => Op::FUnordEqual,
        Predicate::FUgt => Op::FUnordGreaterThan,
        Predicate::FUge => Op::FUnordGreaterThanEqual,
        Predicate::FUlt => Op::FUnordLessThan,
        Predicate::FUle => Op::FUnordLessThanEqual,
        Predicate::FUne => Op::FUnordNotEqual,
        Predicate::Eq => Op::IEqual,
        Predicate::Ne => Op::INotEqual,
        Predicate::Ugt => Op::UGreaterThan,
        Predicate::Uge => Op::UGreaterThanEqual,
        Predicate::Ult => Op::ULessThan,
        Predicate::Ule => Op::ULessThanEqual,
        Predicate::Sgt => Op::SGreaterThan,
        Predicate::Sge => Op::SGreaterThanEqual,
        Predicate::Slt => Op::SLessThan,
        Predicate::Sle => Op::SLessThanEqual,
    })
}
