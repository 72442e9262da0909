//! What those of LLVM's floating-point intrinsics compute that `OpenCL.std` has no instruction for.

use spirvkit_bitcode::CastOp;
use spirvkit_bitcode::Predicate::*;
use spirvkit_core::spec::{Decoration, Op, OpenClStd};

use super::{Emitter, Repr, Ty, Val};

impl Emitter {
    fn float_bits(&self, value: Val) -> Val {
        self.reinterpret(value, self.ints_like(value.ty, self.bits(value.ty)))
    }

    /// The greater or the lesser, with -0 below +0. A NaN wins if `propagates`, and else loses.
    pub fn ordered_extreme(&self, greater: bool, propagates: bool, left: Val, right: Val) -> Val {
        let plain = self.math(if greater { OpenClStd::fmax } else { OpenClStd::fmin }, &[left, right]);
        let [a, b] = [left, right].map(|value| self.float_bits(value));
        let of_equals = self.reinterpret(if greater { self.and(a, b) } else { self.or(a, b) }, left.ty);
        let ordered = self.select(self.compare(FOeq, left, right), of_equals, plain);
        if !propagates {
            return ordered;
        }
        self.select(
            self.compare(FUno, left, right),
            self.elementwise(Op::FAdd, left.ty, &[left, right]),
            ordered,
        )
    }

    /// `llvm.is.fpclass`. Each class is a range of the bits of the magnitude.
    pub fn is_in_classes(&self, value: Val, classes: u64) -> Val {
        let (bits, width) = (self.float_bits(value), self.bits(value.ty));
        let fraction = match width {
            16 => 10,
            32 => 23,
            _ => 52,
        };
        let (normal, sign) = (1u64 << fraction, 1u64 << (width - 1));
        let (infinity, quiet) = (sign - normal, sign - normal / 2);
        let magnitude = self.and(bits, self.signed_max(bits.ty));
        let within = |value, start: u64, end: u64| {
            self.compare(Ult, self.sub(value, self.number(bits.ty, start)), self.number(bits.ty, end - start))
        };
        let test = |class: usize| {
            let bounds = [0, 1, normal, infinity, infinity + 1];
            match class {
                0 => within(magnitude, infinity + 1, quiet),
                1 => within(magnitude, quiet, sign),
                2..=5 => within(bits, sign + bounds[5 - class], sign + bounds[6 - class]),
                _ => within(bits, bounds[class - 6], bounds[class - 5]),
            }
        };
        let tests = (0..10).filter(|class| classes >> class & 1 == 1).map(test);
        tests
            .reduce(|any, test| self.or(any, test))
            .unwrap_or_else(|| self.null(self.shaped(Ty::BOOL, value.ty)))
    }

    /// `llvm.fptosi.sat` and `llvm.fptoui.sat`.
    pub fn saturating_to_int(&self, value: Val, ty: Ty, signed: bool) -> Val {
        let convert = || self.cast(if signed { CastOp::FpToSi } else { CastOp::FpToUi }, value, ty);
        match self.repr(ty) {
            _ if self.any_spread(ty, &[value]) => {
                self.per_lane(ty, &[value], &|ty, lane| self.saturating_to_int(lane[0], ty, signed))
            }
            Repr::Native => {
                let converted = convert();
                self.decorate(converted.id, Decoration::SaturatedConversion, &[]);
                converted
            }
            _ => {
                let one = self.cast(CastOp::UiToFp, self.number(self.ints_like(ty, 32), 1), value.ty);
                let exponent =
                    self.number(self.ints_like(ty, 32), (self.bits(ty) - u32::from(signed)).into());
                let bound = self.math(OpenClStd::ldexp, &[one, exponent]);
                let (least, greatest) = if signed {
                    (self.sign_bit(ty), self.signed_max(ty))
                } else {
                    (self.null(ty), self.ones(ty))
                };
                let floor = if signed {
                    self.elementwise(Op::FNegate, value.ty, &[bound])
                } else {
                    self.null(value.ty)
                };
                let clamped = self.select(self.compare(FOge, value, bound), greatest, convert());
                let clamped = self.select(self.compare(FOle, value, floor), least, clamped);
                self.select(self.compare(FUno, value, value), self.null(ty), clamped)
            }
        }
    }
}
