//! What LLVM's integer intrinsics compute, at any width.

use spirvkit_bitcode::BinaryOp::{self, *};
use spirvkit_bitcode::Predicate::{self, *};
use spirvkit_core::spec::OpenClStd as Std;

use super::{Emitter, Repr, Ty, Val};

impl Emitter {
    /// `function` of `OpenCL.std` if the operands' type has it, and else what `formula` gives.
    fn native_or(&self, function: Std, operands: &[Val], formula: impl FnOnce() -> Val) -> Val {
        if self.repr(self.element(operands[0].ty)) == Repr::Native {
            self.math(function, operands)
        } else {
            formula()
        }
    }

    pub fn abs(&self, value: Val) -> Val {
        self.native_or(Std::s_abs, &[value], || {
            self.select(self.is_negative(value), self.negate(value), value)
        })
    }

    /// `left` if `left predicate right` holds, and else `right`.
    pub fn extreme(&self, predicate: Predicate, left: Val, right: Val) -> Val {
        let function = match predicate {
            Sgt => Std::s_max,
            Slt => Std::s_min,
            Ugt => Std::u_max,
            _ => Std::u_min,
        };
        self.native_or(function, &[left, right], || {
            self.select(self.compare(predicate, left, right), left, right)
        })
    }

    pub fn population(&self, value: Val) -> Val {
        let ty = value.ty;
        match self.repr(ty) {
            Repr::Bool => value,
            Repr::Spread => self.per_lane(ty, &[value], &|_, lane| self.population(lane[0])),
            Repr::Wide => {
                let counts = self.members(value).into_iter().map(|limb| self.population(limb));
                self.resize(counts.fold(self.null(Ty::I64), |sum, count| self.add(sum, count)), ty, false)
            }
            _ => self.math(Std::popcount, &[value]),
        }
    }

    pub fn leading_zeros(&self, value: Val) -> Val {
        self.native_or(Std::clz, &[value], || {
            let steps = (0..).map(|log| 1 << log).take_while(|&step| step < self.bits(value.ty));
            self.population(
                self.not(steps.fold(value, |value, step| self.or(value, self.shift(LShr, value, step)))),
            )
        })
    }

    pub fn trailing_zeros(&self, value: Val) -> Val {
        let below_lowest = || self.and(self.not(value), self.sub(value, self.number(value.ty, 1)));
        self.native_or(Std::ctz, &[value], || self.population(below_lowest()))
    }

    /// Reverses the order of the groups of `group` bits: 8 for bytes.
    pub fn reverse(&self, value: Val, group: u32) -> Val {
        let bits = self.bits(value.ty);
        let width = bits.next_power_of_two();
        let ty = self.ints_like(value.ty, width);
        let swap = |value, step: u32| {
            let low = self.pattern(ty, |bit| bit & step == 0);
            self.or(self.shift(Shl, self.and(value, low), step), self.and(self.shift(LShr, value, step), low))
        };
        let steps = (0..).map(|log| group << log).take_while(|&step| step < width);
        self.resize(
            self.shift(LShr, steps.fold(self.resize(value, ty, false), swap), width - bits),
            value.ty,
            false,
        )
    }

    /// `llvm.fshl` if `op` is `Shl`, and `llvm.fshr` if it is `LShr`.
    pub fn funnel(&self, op: BinaryOp, high: Val, low: Val, distance: Val) -> Val {
        let (ty, bits) = (high.ty, self.bits(high.ty));
        let (kept, entering, back) = if op == Shl { (high, low, LShr) } else { (low, high, Shl) };
        match self.known(distance).map(|distance| (distance % u64::from(bits)) as u32) {
            _ if bits == 1 => kept,
            Some(0) => kept,
            _ if high == low && self.repr(ty) == Repr::Native => {
                self.math(Std::rotate, &[high, if op == Shl { distance } else { self.negate(distance) }])
            }
            Some(distance) => {
                self.or(self.shift(op, kept, distance), self.shift(back, entering, bits - distance))
            }
            None => {
                let last = self.number(ty, u64::from(bits) - 1);
                let distance = match bits.is_power_of_two() {
                    true => self.and(distance, last),
                    false => self.binary(URem, distance, self.number(ty, bits.into())),
                };
                // Two steps, since one by the whole width is undefined.
                let entering = self.binary(back, self.shift(back, entering, 1), self.sub(last, distance));
                self.or(self.binary(op, kept, distance), entering)
            }
        }
    }

    /// The wrapped result of `Add`, `Sub`, `Mul` or `Shl`, and whether it differs from the true one.
    pub fn overflowing(&self, op: BinaryOp, signed: bool, left: Val, right: Val) -> (Val, Val) {
        let (ty, result) = (left.ty, self.binary(op, left, right));
        let overflow = match (op, signed) {
            (Add, false) => self.compare(Ult, result, left),
            (Sub, false) => self.compare(Ult, left, right),
            (Add, true) => self.is_negative(self.and(self.xor(result, left), self.xor(result, right))),
            (Sub, true) => self.is_negative(self.and(self.xor(left, right), self.xor(left, result))),
            (Shl, _) => self.compare(Ne, self.binary(if signed { AShr } else { LShr }, result, right), left),
            _ => {
                let bits = self.bits(ty);
                let high = self.native_or(
                    if signed { Std::s_mul_hi } else { Std::u_mul_hi },
                    &[left, right],
                    || {
                        let [left, right] = [left, right]
                            .map(|value| self.resize(value, self.ints_like(ty, 2 * bits), signed));
                        self.resize(self.shift(LShr, self.mul(left, right), bits), ty, false)
                    },
                );
                self.compare(
                    Ne,
                    high,
                    if signed { self.shift(AShr, result, bits - 1) } else { self.null(ty) },
                )
            }
        };
        (result, overflow)
    }

    /// `Add`, `Sub` or `Shl`, clamped to the range of the type.
    pub fn saturating(&self, op: BinaryOp, signed: bool, left: Val, right: Val) -> Val {
        let ty = left.ty;
        let formula = || {
            let (result, overflow) = self.overflowing(op, signed, left, right);
            let bound = match (signed, op) {
                (true, _) => self.select(self.is_negative(left), self.sign_bit(ty), self.signed_max(ty)),
                (false, Sub) => self.null(ty),
                (false, _) => self.ones(ty),
            };
            self.select(overflow, bound, result)
        };
        match op {
            Add => {
                self.native_or(if signed { Std::s_add_sat } else { Std::u_add_sat }, &[left, right], formula)
            }
            Sub => {
                self.native_or(if signed { Std::s_sub_sat } else { Std::u_sub_sat }, &[left, right], formula)
            }
            _ => formula(),
        }
    }

    /// -1, 0 or 1 as `left` is less than, equal to or greater than `right`.
    pub fn three_way(&self, ty: Ty, signed: bool, left: Val, right: Val) -> Val {
        let greater = |a, b| self.resize(self.compare(if signed { Sgt } else { Ugt }, a, b), ty, false);
        self.sub(greater(left, right), greater(right, left))
    }
}
