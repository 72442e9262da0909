//! The instructions of `OpenCL.std` and `GLSL.std.450` that work on each component alone.

mod exact;
mod float;
mod glsl;
mod integer;
mod quick;
mod series;

pub(crate) use glsl::{is_undefined as is_glsl_undefined, visit as visit_glsl};
pub(crate) use quick::remainder;
use spirvkit_core::spec::OpenClStd as Cl;

use crate::{Operation, Visitor};

pub(crate) fn visit_opencl<V: Visitor>(operation: &Operation, code: Cl, v: V) -> Option<V::Output> {
    if operation.operands[0].is_float() && code != Cl::bitselect || code == Cl::nan {
        float::visit(operation, full_precision(code), v)
    } else {
        integer::visit(operation, code, v)
    }
}

/// The second result of an instruction that has two.
pub(crate) fn visit_output<V: Visitor>(operation: &Operation, code: Cl, v: V) -> Option<V::Output> {
    match code {
        Cl::fract => float::visit(operation, Cl::floor, v),
        Cl::modf => float::visit(operation, Cl::trunc, v),
        Cl::sincos => float::visit(operation, Cl::cos, v),
        _ => Some(v.general(exact::output(code)?)),
    }
}

/// The instruction whose result is good enough for `code`, which may be a less accurate variant.
fn full_precision(code: Cl) -> Cl {
    match code {
        Cl::half_cos | Cl::native_cos => Cl::cos,
        Cl::half_divide => Cl::native_divide,
        Cl::half_exp | Cl::native_exp => Cl::exp,
        Cl::half_exp2 | Cl::native_exp2 => Cl::exp2,
        Cl::half_exp10 | Cl::native_exp10 => Cl::exp10,
        Cl::half_log | Cl::native_log => Cl::log,
        Cl::half_log2 | Cl::native_log2 => Cl::log2,
        Cl::half_log10 | Cl::native_log10 => Cl::log10,
        Cl::half_powr | Cl::native_powr => Cl::powr,
        Cl::half_recip => Cl::native_recip,
        Cl::half_rsqrt | Cl::native_rsqrt => Cl::rsqrt,
        Cl::half_sin | Cl::native_sin | Cl::sincos => Cl::sin,
        Cl::half_sqrt | Cl::native_sqrt => Cl::sqrt,
        Cl::half_tan | Cl::native_tan => Cl::tan,
        Cl::fmax_common => Cl::fmax,
        Cl::fmin_common => Cl::fmin,
        Cl::mad => Cl::fma,
        Cl::lgamma_r => Cl::lgamma,
        Cl::remquo => Cl::remainder,
        _ => code,
    }
}

pub(crate) fn is_opencl_undefined(operation: &Operation, code: Cl, [a, b, c, _]: [u64; 4]) -> bool {
    let scalar = operation.operands[0];
    let fits_24_bits = |bits| (-1 << 23..1 << 23).contains(&scalar.signed(bits));
    match code {
        Cl::s_clamp => scalar.signed(b) > scalar.signed(c),
        Cl::u_clamp => b > c,
        Cl::fclamp => scalar.float(b) > scalar.float(c),
        Cl::smoothstep => scalar.float(a) >= scalar.float(b),
        Cl::s_mul24 | Cl::s_mad24 => !(fits_24_bits(a) && fits_24_bits(b)),
        Cl::u_mul24 | Cl::u_mad24 => (a | b) >> 24 != 0,
        _ => false,
    }
}
