//! The integer instructions of `OpenCL.std`.

use spirvkit_core::spec::OpenClStd as Cl;

use crate::{General, Operation, Scalar, Visitor};

macro_rules! high_product {
    ($T:ident, $Wide:ty, $Widest:ty, $a:ident, $b:ident) => {
        match $T::BITS {
            64 => (($a as $Widest * $b as $Widest) >> 64) as $T,
            _ => ($a as $Wide * $b as $Wide).wrapping_shr($T::BITS) as $T,
        }
    };
}

pub(super) fn visit<V: Visitor>(operation: &Operation, code: Cl, v: V) -> Option<V::Output> {
    let scalar = Scalar::integer(operation.result.width())?;
    Some(integers!(scalar, U, S => match code {
        Cl::s_abs => v.unary(S::unsigned_abs),
        Cl::s_min => v.binary(S::min),
        Cl::s_max => v.binary(S::max),
        Cl::u_min => v.binary(U::min),
        Cl::u_max => v.binary(U::max),
        Cl::s_clamp => v.ternary(|x: S, low: S, high: S| x.max(low).min(high)),
        Cl::u_clamp => v.ternary(|x: U, low: U, high: U| x.max(low).min(high)),
        Cl::rotate => v.binary(|a: U, b| a.rotate_left(b as u32)),
        Cl::bitselect => v.ternary(|a: U, b: U, c: U| a & !c | b & c),
        Cl::clz => v.unary(|a: U| a.leading_zeros() as U),
        Cl::popcount => v.unary(|a: U| a.count_ones() as U),
        Cl::ctz => v.unary(|a: U| a.trailing_zeros() as U),
        Cl::s_abs_diff => v.binary(S::abs_diff),
        Cl::u_abs_diff => v.binary(U::abs_diff),
        Cl::s_add_sat => v.binary(S::saturating_add),
        Cl::u_add_sat => v.binary(U::saturating_add),
        Cl::s_sub_sat => v.binary(S::saturating_sub),
        Cl::u_sub_sat => v.binary(U::saturating_sub),
        Cl::s_hadd => v.binary(|a: S, b| (a & b) + ((a ^ b) >> 1)),
        Cl::u_hadd => v.binary(|a: U, b| (a & b) + ((a ^ b) >> 1)),
        Cl::s_rhadd => v.binary(|a: S, b| (a | b) - ((a ^ b) >> 1)),
        Cl::u_rhadd => v.binary(|a: U, b| (a | b) - ((a ^ b) >> 1)),
        Cl::s_mul_hi => v.binary(|a: S, b| high_product!(S, i64, i128, a, b)),
        Cl::u_mul_hi => v.binary(|a: U, b| high_product!(U, u64, u128, a, b)),
        _ => v.general(rare(code)?),
    }))
}

/// A function of the operands as wide signed numbers, and of the width.
macro_rules! signed {
    (|$operands:pat_param, $width:pat_param| $body:expr) => {
        |o, bits| {
            let ($operands, $width) =
                (bits.map(|x| i128::from(o.operands[0].signed(x))), o.operands[0].width());
            $body as u64
        }
    };
}

macro_rules! unsigned {
    (|$operands:pat_param, $width:pat_param| $body:expr) => {
        |o, bits| {
            let ($operands, $width) = (bits.map(u128::from), o.operands[0].width());
            $body as u64
        }
    };
}

fn clamp_signed(value: i128, width: u32) -> i128 {
    value.clamp(-1 << (width - 1), (1 << (width - 1)) - 1)
}

fn rare(code: Cl) -> Option<General> {
    Some(match code {
        Cl::u_abs => |_, [a, ..]| a,
        Cl::s_mad_sat => signed!(|[a, b, c, _], width| clamp_signed(a * b + c, width)),
        Cl::u_mad_sat => |o, [a, b, c, _]| a.saturating_mul(b).saturating_add(c).min(o.result.mask()),
        Cl::s_mad_hi => signed!(|[a, b, c, _], width| ((a * b) >> width) + c),
        Cl::u_mad_hi => unsigned!(|[a, b, c, _], width| ((a * b) >> width) + c),
        Cl::s_upsample | Cl::u_upsample => unsigned!(|[high, low, ..], width| high << width | low),
        Cl::s_mul24 | Cl::u_mul24 => |_, [a, b, ..]| a.wrapping_mul(b),
        Cl::s_mad24 | Cl::u_mad24 => |_, [a, b, c, _]| a.wrapping_mul(b).wrapping_add(c),
        _ => return None,
    })
}
