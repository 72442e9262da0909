//! Integers of more than 64 bits, a limb at a time.

use spirvkit_bitcode::BinaryOp::{self, *};
use spirvkit_bitcode::Predicate::{self, *};
use spirvkit_core::spec::{Op, OpenClStd};

use super::arithmetic::is_signed;
use super::{Emitter, Repr, Ty, Val};

impl Emitter {
    /// The limbs of any scalar integer, extended or cut to `count`.
    pub(super) fn limbs(&self, value: Val, count: u32, signed: bool) -> Vec<Val> {
        let mut limbs = match self.repr(value.ty) {
            Repr::Wide => self.members(value),
            _ => vec![self.resize(value, Ty::I64, signed)],
        };
        let mut fill = self.null(Ty::I64);
        if signed && let Some(top) = limbs.last_mut() {
            if self.repr(value.ty) == Repr::Wide {
                let spare = self.bits(value.ty).wrapping_neg() % 64;
                *top = self.shift(AShr, self.shift(Shl, *top, spare), spare);
            }
            fill = self.shift(AShr, *top, 63);
        }
        limbs.resize(count as usize, fill);
        limbs
    }

    /// The integer `ty` of the low bits of `limbs`, which are just enough.
    pub(super) fn join_limbs(&self, ty: Ty, mut limbs: Vec<Val>) -> Val {
        if self.repr(ty) != Repr::Wide {
            return self.resize(limbs[0], ty, false);
        }
        if let (Some(top), used @ 1..) = (limbs.last_mut(), self.bits(ty) % 64) {
            *top = self.and(*top, self.number(Ty::I64, (1 << used) - 1));
        }
        self.construct(ty, &limbs)
    }

    pub(super) fn limb_count(&self, ty: Ty) -> u32 {
        self.bits(ty).div_ceil(64)
    }

    fn own_limbs(&self, value: Val, signed: bool) -> Vec<Val> {
        self.limbs(value, self.limb_count(value.ty), signed)
    }

    pub(super) fn wide_binary(&self, op: BinaryOp, left: Val, right: Val) -> Val {
        let limbs = match op {
            Shl | LShr | AShr => return self.wide_shift_by(op, left, self.extract(right, 0)),
            UDiv | URem => return self.divide(left, right)[usize::from(op == URem)],
            SDiv | SRem => {
                let magnitude = self.divide(self.abs(left), self.abs(right))[usize::from(op == SRem)];
                let negative = self.is_negative(if op == SRem { left } else { self.xor(left, right) });
                return self.select(negative, self.negate(magnitude), magnitude);
            }
            Add | Sub => self.carry_chain(op, &self.own_limbs(left, false), &self.own_limbs(right, false)),
            Mul => self.multiply(&self.own_limbs(left, false), &self.own_limbs(right, false)),
            _ => {
                return self.build(left.ty, |index, _| {
                    self.binary(op, self.extract(left, index), self.extract(right, index))
                });
            }
        };
        self.join_limbs(left.ty, limbs)
    }

    /// Adds or subtracts.
    fn carry_chain(&self, op: BinaryOp, left: &[Val], right: &[Val]) -> Vec<Val> {
        let step = |a, b| {
            let result = self.binary(op, a, b);
            (result, if op == Add { self.compare(Ult, result, a) } else { self.compare(Ult, a, b) })
        };
        let mut carry = None;
        let each = |(&a, &b)| {
            let (mut limb, mut out) = step(a, b);
            if let Some(carry) = carry {
                let (carried, again) = step(limb, self.resize(carry, Ty::I64, false));
                (limb, out) = (carried, self.or(out, again));
            }
            carry = Some(out);
            limb
        };
        left.iter().zip(right).map(each).collect()
    }

    fn multiply(&self, left: &[Val], right: &[Val]) -> Vec<Val> {
        let mut product = vec![self.null(Ty::I64); left.len()];
        for (place, &factor) in left.iter().enumerate() {
            for high in [false, true] {
                let sum = &mut product[place + usize::from(high)..];
                let partial = |&limb| {
                    if high {
                        self.math(OpenClStd::u_mul_hi, &[factor, limb])
                    } else {
                        self.mul(factor, limb)
                    }
                };
                let row: Vec<_> = right[..sum.len()].iter().map(partial).collect();
                sum.copy_from_slice(&if place == 0 && !high {
                    row
                } else {
                    self.carry_chain(Add, sum, &row)
                });
            }
        }
        product
    }

    /// The quotient and the remainder, by long division.
    fn divide(&self, dividend: Val, divisor: Val) -> [Val; 2] {
        let (ty, bits) = (dividend.ty, self.bits(dividend.ty));
        let initial = [dividend, self.null(ty), self.number(Ty::I32, bits.into())];
        let [quotient, remainder, _] = self.repeat(initial, |[quotient, remainder, steps]| {
            let overflows = self.is_negative(remainder);
            let remainder = self.or(self.shift(Shl, remainder, 1), self.shift(LShr, quotient, bits - 1));
            let fits = self.or(overflows, self.compare(Uge, remainder, divisor));
            let quotient = self.or(self.shift(Shl, quotient, 1), self.resize(fits, ty, false));
            let steps = self.sub(steps, self.number(Ty::I32, 1));
            (
                [quotient, self.select(fits, self.sub(remainder, divisor), remainder), steps],
                self.is_nonzero(steps),
            )
        });
        [quotient, remainder]
    }

    fn wide_shift_by(&self, op: BinaryOp, value: Val, distance: Val) -> Val {
        let bits = self.bits(value.ty);
        if let Some(distance) = self.known(distance) {
            return self.shift(op, value, distance.min(u64::from(bits) - 1) as u32);
        }
        (0..=(bits - 1).ilog2()).map(|log| 1 << log).fold(value, |value, step: u32| {
            let wanted = self.is_nonzero(self.and(distance, self.number(Ty::I64, step.into())));
            self.select(wanted, self.shift(op, value, step), value)
        })
    }

    pub(super) fn wide_shift(&self, op: BinaryOp, value: Val, distance: u32) -> Val {
        let count = self.limb_count(value.ty);
        let mut limbs = self.limbs(value, 2 * count + 1, op == AShr);
        // A shift to the left is one to the right of a value that is first moved up by whole limbs.
        let mut distance = distance;
        if op == Shl {
            limbs.splice(..0, vec![self.null(Ty::I64); count as usize]);
            distance = 64 * count - distance;
        }
        let (whole, part) = (distance as usize / 64, distance % 64);
        let funnel = |pair: &[Val]| match part {
            0 => pair[0],
            _ => self.or(self.shift(LShr, pair[0], part), self.shift(Shl, pair[1], 64 - part)),
        };
        self.join_limbs(value.ty, limbs[whole..].windows(2).take(count as usize).map(funnel).collect())
    }

    pub(super) fn wide_compare(&self, predicate: Predicate, left: Val, right: Val) -> Val {
        let [left, right] = [left, right].map(|value| self.own_limbs(value, is_signed(predicate)));
        let unsigned = match predicate {
            Sgt => Ugt,
            Sge => Uge,
            Slt => Ult,
            Sle => Ule,
            _ => predicate,
        };
        (1..left.len()).fold(self.compare(unsigned, left[0], right[0]), |lower, index| {
            let own = self.compare(
                if index + 1 == left.len() { predicate } else { unsigned },
                left[index],
                right[index],
            );
            self.select(self.compare(Eq, left[index], right[index]), lower, own)
        })
    }

    /// The top 64 bits, with the lowest set if any below is, round as the whole number does.
    pub(super) fn wide_to_float(&self, value: Val, ty: Ty, signed: bool) -> Val {
        if signed {
            let magnitude = self.wide_to_float(self.abs(value), ty, false);
            return self.select(
                self.is_negative(value),
                self.op(Op::FNegate, ty, &[magnitude.id.0]),
                magnitude,
            );
        }
        let below = self.bits(value.ty) - 64;
        let zeros = self.math(
            OpenClStd::u_min,
            &[self.extract(self.leading_zeros(value), 0), self.number(Ty::I64, below.into())],
        );
        let normal = self.wide_shift_by(Shl, value, zeros);
        let sticky = self.resize(self.is_nonzero(self.shift(Shl, normal, 64)), Ty::I64, false);
        let top = self.or(self.extract(self.shift(LShr, normal, below), 0), sticky);
        let exponent = self.sub(self.number(Ty::I32, below.into()), self.resize(zeros, Ty::I32, false));
        self.math(OpenClStd::ldexp, &[self.op(Op::ConvertUToF, ty, &[top.id.0]), exponent])
    }

    pub(super) fn float_to_wide(&self, value: Val, ty: Ty) -> Val {
        let mut rest = self.math(OpenClStd::fabs, &[value]);
        let scaled = |value, exponent: i32| {
            self.math(OpenClStd::ldexp, &[value, self.number(Ty::I32, exponent as u64)])
        };
        let mut limbs = Vec::new();
        for exponent in (0..self.limb_count(ty) as i32).rev().map(|index| 64 * index) {
            let digit = self.math(OpenClStd::trunc, &[scaled(rest, -exponent)]);
            limbs.insert(0, self.op(Op::ConvertFToU, Ty::I64, &[digit.id.0]));
            rest = self.binary(FSub, rest, scaled(digit, exponent));
        }
        let magnitude = self.join_limbs(ty, limbs);
        self.select(self.compare(FOlt, value, self.null(value.ty)), self.negate(magnitude), magnitude)
    }
}
