//! The core's arithmetic, bit, relational and logical instructions.

use std::cmp::Ordering;

use spirvkit_core::spec::Op;

use crate::number::Float;
use crate::{General, Operation, Scalar, Visitor, convert, extended, halves};

pub(crate) fn visit<V: Visitor>(operation: &Operation, op: Op, v: V) -> Option<V::Output> {
    let scalar = operation.operands[0];
    match op {
        Op::Select => select(operation.result, v),
        _ if convert::is_conversion(op) => convert::visit(operation, op, v),
        _ if scalar == Scalar::Bool => logical(op, v),
        _ if scalar.is_float() && operation.result == Scalar::Bool => float_test(op, scalar, v),
        _ if scalar.is_float() => float_arithmetic(op, scalar, v),
        _ if operation.result == Scalar::Bool => integer_test(op, scalar, v),
        _ => integer_arithmetic(operation, op, v),
    }
}

fn select<V: Visitor>(scalar: Scalar, v: V) -> Option<V::Output> {
    let bits = Scalar::integer(scalar.width().max(8))?;
    Some(integers!(bits, U, S => v.ternary(|condition: bool, a: U, b: U| if condition { a } else { b })))
}

fn logical<V: Visitor>(op: Op, v: V) -> Option<V::Output> {
    // Booleans are 0 or 1, so working on their bytes spares the tests for zero.
    Some(match op {
        Op::LogicalAnd => v.binary(|a: u8, b| a & b),
        Op::LogicalOr => v.binary(|a: u8, b| a | b),
        Op::LogicalNotEqual => v.binary(|a: u8, b| a ^ b),
        Op::LogicalEqual => v.binary(|a: u8, b| a ^ b ^ 1),
        Op::LogicalNot => v.unary(|a: u8| a ^ 1),
        _ => return None,
    })
}

/// A quotient of up to 32 bits, or zero for a divisor of zero. In double precision it is exact, and
/// unlike the integer instruction that vectorises.
#[inline(always)]
fn short_quotient(a: f64, b: f64) -> u32 {
    convert::low_word(if b == 0.0 { 0.0 } else { (a / b).trunc() })
}

fn integer_arithmetic<V: Visitor>(operation: &Operation, op: Op, v: V) -> Option<V::Output> {
    /// A function of two operands and their quotient.
    macro_rules! dividing {
        ($T:ident, |$a:ident, $b:ident, $quotient:ident| $body:expr) => {
            v.binary(
                #[inline(always)]
                |$a: $T, $b: $T| {
                    let $quotient = match $T::BITS {
                        64 if $b == 0 => 0,
                        64 => $a.wrapping_div($b),
                        _ => short_quotient($a as f64, $b as f64) as $T,
                    };
                    $body
                },
            )
        };
    }
    Some(integers!(operation.operands[0], U, S => match op {
        Op::IAdd => v.binary(U::wrapping_add),
        Op::ISub => v.binary(U::wrapping_sub),
        Op::IMul => v.binary(U::wrapping_mul),
        Op::UDiv => dividing!(U, |a, b, quotient| quotient),
        Op::SDiv => dividing!(S, |a, b, quotient| quotient),
        Op::UMod => dividing!(U, |a, b, quotient| a.wrapping_sub(b.wrapping_mul(quotient))),
        Op::SRem => dividing!(S, |a, b, quotient| a.wrapping_sub(b.wrapping_mul(quotient))),
        Op::SMod => dividing!(S, |a, b, quotient| {
            let rest = a.wrapping_sub(b.wrapping_mul(quotient));
            rest.wrapping_add(if (rest != 0) & ((rest ^ b) < 0) { b } else { 0 })
        }),
        Op::BitCount if operation.result == operation.operands[0] => v.unary(|a: U| a.count_ones() as U),
        Op::BitReverse => v.unary(U::reverse_bits),
        Op::SNegate => v.unary(U::wrapping_neg),
        Op::Not => v.unary(|a: U| !a),
        Op::BitwiseAnd => v.binary(|a: U, b| a & b),
        Op::BitwiseOr => v.binary(|a: U, b| a | b),
        Op::BitwiseXor => v.binary(|a: U, b| a ^ b),
        Op::ShiftLeftLogical => v.binary(|a: U, b| a.wrapping_shl(b as u32)),
        Op::ShiftRightLogical => v.binary(|a: U, b| a.wrapping_shr(b as u32)),
        Op::ShiftRightArithmetic => v.binary(|a: S, b| a.wrapping_shr(b as u32)),
        _ => return bit_fields(op, v),
    }))
}

fn bit_fields<V: Visitor>(op: Op, v: V) -> Option<V::Output> {
    fn ones(count: u64) -> u64 {
        !u64::MAX.unbounded_shl(count.min(64) as u32)
    }
    Some(v.general(match op {
        Op::BitCount => |_, [a, ..]| a.count_ones().into(),
        Op::BitFieldInsert => |_, [base, insert, offset, count]| {
            let field = ones(count).wrapping_shl(offset as u32);
            base & !field | insert.wrapping_shl(offset as u32) & field
        },
        Op::BitFieldUExtract => |_, [base, offset, count, _]| base.wrapping_shr(offset as u32) & ones(count),
        Op::BitFieldSExtract => |_, [base, offset, count, _]| {
            let field = base.wrapping_shr(offset as u32) & ones(count);
            if field > ones(count) >> 1 { field | !ones(count) } else { field }
        },
        _ => return None,
    }))
}

fn integer_test<V: Visitor>(op: Op, scalar: Scalar, v: V) -> Option<V::Output> {
    Some(integers!(scalar, U, S => match op {
        Op::IEqual => v.binary(|a: U, b| a == b),
        Op::INotEqual => v.binary(|a: U, b| a != b),
        Op::ULessThan => v.binary(|a: U, b| a < b),
        Op::ULessThanEqual => v.binary(|a: U, b| a <= b),
        Op::UGreaterThan => v.binary(|a: U, b| a > b),
        Op::UGreaterThanEqual => v.binary(|a: U, b| a >= b),
        Op::SLessThan => v.binary(|a: S, b| a < b),
        Op::SLessThanEqual => v.binary(|a: S, b| a <= b),
        Op::SGreaterThan => v.binary(|a: S, b| a > b),
        Op::SGreaterThanEqual => v.binary(|a: S, b| a >= b),
        _ => return None,
    }))
}

fn float_arithmetic<V: Visitor>(op: Op, scalar: Scalar, v: V) -> Option<V::Output> {
    let remainder: General = |o, [a, b, ..]| o.result.from_float(o.result.float(a) % o.result.float(b));
    let modulus: General = |o, [a, b, ..]| {
        let (a, b) = (o.result.float(a), o.result.float(b));
        let rest = a % b;
        o.result.from_float(if rest != 0.0 && (rest < 0.0) != (b < 0.0) {
            rest + b
        } else {
            rest.copysign(b)
        })
    };
    Some(floats!(scalar, F => match op {
        Op::FAdd => v.binary(|a: F, b| F::narrow(a.wide() + b.wide())),
        Op::FSub => v.binary(|a: F, b| F::narrow(a.wide() - b.wide())),
        Op::FMul => v.binary(|a: F, b| F::narrow(a.wide() * b.wide())),
        Op::FDiv => v.binary(|a: F, b| F::narrow(a.wide() / b.wide())),
        Op::FNegate => v.unary(|a: F| -a),
        Op::FmaKHR => v.ternary(F::fused),
        Op::FRem if scalar == Scalar::F32 => v.partial(extended::remainder, remainder),
        Op::FMod if scalar == Scalar::F32 => v.partial(#[inline(always)] |a: f32, b| {
            let rest = extended::remainder(a, b);
            if (rest != 0.0) & ((rest < 0.0) != (b < 0.0)) { rest + b } else { rest.copysign(b) }
        }, modulus),
        Op::FRem => v.general(remainder),
        Op::FMod => v.general(modulus),
        Op::QuantizeToF16 => v.general(|o, [a, ..]| {
            let half = halves::narrow_double(o.result.float(a));
            let is_tiny = half.to_f64().abs() < half::f16::MIN_POSITIVE.to_f64();
            o.result.from_float(if is_tiny { 0f64.copysign(half.to_f64()) } else { half.to_f64() })
        }),
        _ => return None,
    }))
}

#[allow(clippy::neg_cmp_op_on_partial_ord)]
fn float_test<V: Visitor>(op: Op, scalar: Scalar, v: V) -> Option<V::Output> {
    Some(floats!(scalar, F => match op {
        Op::FOrdEqual => v.binary(|a: F, b| a == b),
        Op::FUnordNotEqual => v.binary(|a: F, b| a != b),
        Op::FOrdNotEqual | Op::LessOrGreater => v.binary(|a: F, b| (a < b) | (a > b)),
        Op::FUnordEqual => v.binary(|a: F, b| a.partial_cmp(&b).is_none_or(Ordering::is_eq)),
        Op::FOrdLessThan => v.binary(|a: F, b| a < b),
        Op::FOrdLessThanEqual => v.binary(|a: F, b| a <= b),
        Op::FOrdGreaterThan => v.binary(|a: F, b| a > b),
        Op::FOrdGreaterThanEqual => v.binary(|a: F, b| a >= b),
        Op::FUnordLessThan => v.binary(|a: F, b| !(a >= b)),
        Op::FUnordLessThanEqual => v.binary(|a: F, b| !(a > b)),
        Op::FUnordGreaterThan => v.binary(|a: F, b| !(a <= b)),
        Op::FUnordGreaterThanEqual => v.binary(|a: F, b| !(a < b)),
        Op::Ordered => v.binary(|a: F, b| !a.is_nan() & !b.is_nan()),
        Op::Unordered => v.binary(|a: F, b| a.is_nan() | b.is_nan()),
        Op::IsNan => v.unary(F::is_nan),
        Op::IsInf => v.unary(F::is_infinite),
        Op::IsFinite => v.unary(F::is_finite),
        Op::IsNormal => v.unary(F::is_normal),
        Op::SignBitSet => v.unary(F::is_sign_negative),
        _ => return None,
    }))
}

pub(crate) fn is_undefined(operation: &Operation, op: Op, [a, b, c, d]: [u64; 4]) -> bool {
    let scalar = operation.operands[0];
    let width = u64::from(scalar.width());
    match op {
        Op::UDiv | Op::UMod => b == 0,
        Op::SDiv | Op::SRem | Op::SMod => b == 0 || (b == scalar.mask() && a == 1 << (width - 1)),
        Op::FRem | Op::FMod => scalar.float(b) == 0.0,
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => b >= width,
        Op::BitFieldInsert => c.saturating_add(d) > width,
        Op::BitFieldSExtract | Op::BitFieldUExtract => b.saturating_add(c) > width,
        Op::ConvertFToS | Op::ConvertFToU => !operation.saturated && !convert::fits(operation, a),
        _ => false,
    }
}
