//! Conversions, with their rounding modes and saturation.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use spirvkit_core::spec::{FPRoundingMode, Op};

use crate::number::Float;
use crate::{Code, Operation, Scalar, Visitor, halves};

pub(crate) fn is_conversion(op: Op) -> bool {
    (Op::ConvertFToU.0..=Op::FConvert.0).contains(&op.0)
        || matches!(op, Op::SatConvertSToU | Op::SatConvertUToS | Op::Bitcast)
}

pub(crate) fn visit<V: Visitor>(operation: &Operation, op: Op, v: V) -> Option<V::Output> {
    let (from, to) = (operation.operands[0], operation.result);
    let to_nearest = operation.rounding.is_none_or(|mode| mode == FPRoundingMode::RTE);
    let to_zero = operation.rounding.is_none_or(|mode| mode == FPRoundingMode::RTZ);
    Some(match op {
        Op::Bitcast if from.width() == to.width() => v.general(|_, [a, ..]| a),
        Op::UConvert if !operation.saturated => {
            integers!(from, A, Unused => integers!(to, U, S => v.unary(|a: A| a as U)))
        }
        Op::SConvert if !operation.saturated => {
            integers!(from, Unused, A => integers!(to, U, S => v.unary(|a: A| a as S)))
        }
        Op::SatConvertSToU if from == Scalar::I32 && to < from => {
            integers!(to, U, S => v.unary(|a: i32| a.max(0).min(U::MAX as i32) as U))
        }
        Op::SConvert if from == Scalar::I32 && to < from => {
            integers!(to, U, S => v.unary(|a: i32| a.max(S::MIN as i32).min(S::MAX as i32) as S))
        }
        Op::UConvert if from == Scalar::I32 && to < from => {
            integers!(to, U, S => v.unary(|a: u32| a.min(U::MAX as u32) as U))
        }
        Op::UConvert | Op::SConvert | Op::SatConvertSToU | Op::SatConvertUToS => {
            v.general(|o, [a, ..]| saturate(o, integer(o, a)))
        }
        Op::ConvertUToF if to_nearest && to == Scalar::F32 => {
            integers!(from, U, S => v.unary(|a: U| a as f32))
        }
        Op::ConvertSToF if to_nearest && to == Scalar::F32 => {
            integers!(from, U, S => v.unary(|a: S| a as f32))
        }
        Op::ConvertUToF if to_nearest && to == Scalar::F64 => {
            integers!(from, U, S => v.unary(|a: U| a as f64))
        }
        Op::ConvertSToF if to_nearest && to == Scalar::F64 => {
            integers!(from, U, S => v.unary(|a: S| a as f64))
        }
        // Whatever a half can hold, a float has exactly.
        Op::ConvertUToF if to_nearest && from == Scalar::I32 => v.unary(|a: u32| halves::narrow(a as f32)),
        Op::ConvertSToF if to_nearest && from == Scalar::I32 => v.unary(|a: i32| halves::narrow(a as f32)),
        Op::ConvertUToF | Op::ConvertSToF => v.general(integer_to_float),
        Op::ConvertFToU if to_zero && from == Scalar::F32 && to != Scalar::I64 => {
            integers!(to, U, S => v.unary(|a: f32| truncate(a.into(), 0.0, U::MAX as f64) as U))
        }
        Op::ConvertFToS if to_zero && from == Scalar::F32 && to != Scalar::I64 => {
            integers!(to, U, S => v.unary(|a: f32| truncate(a.into(), S::MIN as f64, S::MAX as f64) as S))
        }
        Op::ConvertFToU if to_zero && (from, to) == (Scalar::F64, Scalar::I32) => {
            v.unary(|a: f64| truncate(a, 0.0, u32::MAX.into()))
        }
        Op::ConvertFToS if to_zero && (from, to) == (Scalar::F64, Scalar::I32) => {
            v.unary(|a: f64| truncate(a, i32::MIN.into(), i32::MAX.into()))
        }
        Op::ConvertFToU if to_zero && to == Scalar::I64 => {
            floats!(from, F => v.unary(|a: F| a.wide() as u64))
        }
        Op::ConvertFToS if to_zero && to == Scalar::I64 => {
            floats!(from, F => v.unary(|a: F| a.wide() as i64))
        }
        Op::ConvertFToU | Op::ConvertFToS => v.general(|o, [a, ..]| saturate(o, whole(o, a) as i128)),
        Op::FConvert if to_nearest => match to {
            Scalar::F32 => floats!(from, F => v.unary(|a: F| a.wide() as f32)),
            Scalar::F64 => floats!(from, F => v.unary(|a: F| a.wide() as f64)),
            _ if from == Scalar::F32 => v.unary(halves::narrow),
            _ => floats!(from, F => v.unary(|a: F| halves::narrow_double(a.wide() as f64))),
        },
        Op::FConvert => {
            v.general(|o, [a, ..]| o.result.round(o.operands[0].float(a), o.rounding.unwrap_or_default()))
        }
        _ => return None,
    })
}

/// The low 32 bits of `value` cut to a whole number in the range. Unlike `as`, this vectorises.
#[inline(always)]
fn truncate(value: f64, least: f64, most: f64) -> u32 {
    let whole = if value.is_nan() { 0.0 } else { value.trunc() };
    let whole = if whole > least { whole } else { least };
    low_word(if whole < most { whole } else { most })
}

/// The low 32 bits of a whole number below 2^51.
#[inline(always)]
pub(crate) fn low_word(whole: f64) -> u32 {
    const UNITS_IN_LAST_PLACE: f64 = (3u64 << 51) as f64;
    (whole + UNITS_IN_LAST_PLACE).to_bits() as u32
}

fn integer(operation: &Operation, bits: u64) -> i128 {
    match operation.code {
        Code::Core(Op::SConvert | Op::SatConvertSToU | Op::ConvertSToF) => {
            operation.operands[0].signed(bits).into()
        }
        _ => bits.into(),
    }
}

fn range(operation: &Operation) -> RangeInclusive<i128> {
    let most = i128::from(operation.result.mask());
    match operation.code {
        Code::Core(Op::SConvert | Op::SatConvertUToS | Op::ConvertFToS) => !(most >> 1)..=most >> 1,
        _ => 0..=most,
    }
}

fn saturate(operation: &Operation, value: i128) -> u64 {
    let range = range(operation);
    value.clamp(*range.start(), *range.end()) as u64
}

fn whole(operation: &Operation, bits: u64) -> f64 {
    let value = operation.operands[0].float(bits);
    match operation.rounding {
        Some(FPRoundingMode::RTE) => value.round_ties_even(),
        Some(FPRoundingMode::RTP) => value.ceil(),
        Some(FPRoundingMode::RTN) => value.floor(),
        _ => value.trunc(),
    }
}

/// Whether the float `bits` converts to the result type without saturating.
pub(crate) fn fits(operation: &Operation, bits: u64) -> bool {
    let value = whole(operation, bits);
    value.is_finite() && range(operation).contains(&(value as i128))
}

fn integer_to_float(operation: &Operation, [bits, ..]: [u64; 4]) -> u64 {
    let (value, to) = (integer(operation, bits), operation.result);
    let nearest = to.from_float(if to == Scalar::F32 { (value as f32).into() } else { value as f64 });
    let error = (to.float(nearest) as i128).cmp(&value);
    redirect(to, nearest, Some(error), operation.rounding.unwrap_or_default())
}

/// Rounds in `mode`, given the nearest float and how that compares with the exact value.
pub(crate) fn redirect(scalar: Scalar, nearest: u64, error: Option<Ordering>, mode: FPRoundingMode) -> u64 {
    let Some(error @ (Ordering::Less | Ordering::Greater)) = error else { return nearest };
    let is_negative = scalar.signed(nearest) < 0;
    let is_too_large = (error == Ordering::Greater) != is_negative;
    let away_from_zero = match mode {
        FPRoundingMode::RTZ => false,
        FPRoundingMode::RTP => !is_negative,
        FPRoundingMode::RTN => is_negative,
        _ => return nearest,
    };
    match (is_too_large, away_from_zero) {
        (true, false) => nearest - 1,
        (false, true) => nearest + 1,
        _ => nearest,
    }
}
