//! The integer instructions of `OpenCL.std`.

use spirvkit_core::spec::OpenClStd as Cl;

use crate::{General, Operation, Scalar, Visitor};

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
        Cl::u_mul_hi if scalar == Scalar::I32 => return high_product(v),
        _ => v.general(rare(code)?),
    }))
}

fn high_product<V: Visitor>(v: V) -> Option<V::Output> {
    Some(v.binary(|a: u32, b| ((u64::from(a) * u64::from(b)) >> 32) as u32))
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
        Cl::ctz => |o, [a, ..]| a.trailing_zeros().min(o.result.width()).into(),
        Cl::s_abs_diff => signed!(|[a, b, ..], _| a.abs_diff(b)),
        Cl::u_abs_diff => |_, [a, b, ..]| a.abs_diff(b),
        Cl::s_add_sat => signed!(|[a, b, ..], width| clamp_signed(a + b, width)),
        Cl::s_sub_sat => signed!(|[a, b, ..], width| clamp_signed(a - b, width)),
        Cl::s_mad_sat => signed!(|[a, b, c, _], width| clamp_signed(a * b + c, width)),
        Cl::u_add_sat => |o, [a, b, ..]| a.saturating_add(b).min(o.result.mask()),
        Cl::u_sub_sat => |_, [a, b, ..]| a.saturating_sub(b),
        Cl::u_mad_sat => |o, [a, b, c, _]| a.saturating_mul(b).saturating_add(c).min(o.result.mask()),
        Cl::s_hadd => signed!(|[a, b, ..], _| (a + b) >> 1),
        Cl::u_hadd => unsigned!(|[a, b, ..], _| (a + b) >> 1),
        Cl::s_rhadd => signed!(|[a, b, ..], _| (a + b + 1) >> 1),
        Cl::u_rhadd => unsigned!(|[a, b, ..], _| (a + b + 1) >> 1),
        Cl::s_mul_hi => signed!(|[a, b, ..], width| (a * b) >> width),
        Cl::u_mul_hi => unsigned!(|[a, b, ..], width| (a * b) >> width),
        Cl::s_mad_hi => signed!(|[a, b, c, _], width| ((a * b) >> width) + c),
        Cl::u_mad_hi => unsigned!(|[a, b, c, _], width| ((a * b) >> width) + c),
        Cl::s_upsample | Cl::u_upsample => unsigned!(|[high, low, ..], width| high << width | low),
        Cl::s_mul24 | Cl::u_mul24 => |_, [a, b, ..]| a.wrapping_mul(b),
        Cl::s_mad24 | Cl::u_mad24 => |_, [a, b, c, _]| a.wrapping_mul(b).wrapping_add(c),
        _ => return None,
    })
}
