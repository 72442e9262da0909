//! Maths functions for every float type, computed in double precision and then rounded.

use std::f64::consts::PI;

use spirvkit_core::spec::OpenClStd as Cl;

use crate::{General, Operation, Scalar};

macro_rules! of_one {
    ($function:expr) => {
        |o, [x, ..]| o.result.from_float(($function as fn(f64) -> f64)(o.operands[0].float(x)))
    };
}

macro_rules! of_two {
    ($function:expr) => {
        |o, [x, y, ..]| {
            o.result.from_float(($function as fn(f64, f64) -> f64)(o.result.float(x), o.result.float(y)))
        }
    };
}

macro_rules! with_integer {
    ($function:expr) => {
        |o, [x, n, ..]| {
            let n = o.operands[1].signed(n).clamp(i32::MIN.into(), i32::MAX.into()) as i32;
            o.result.from_float(($function as fn(f64, i32) -> f64)(o.result.float(x), n))
        }
    };
}

pub(super) fn function(code: Cl) -> Option<General> {
    Some(match code {
        Cl::acos => of_one!(libm::acos),
        Cl::acosh => of_one!(|x| if x < 1.0 { f64::NAN } else { libm::acosh(x) }),
        Cl::acospi => of_one!(|x| libm::acos(x) / PI),
        Cl::asin => of_one!(libm::asin),
        Cl::asinh => of_one!(libm::asinh),
        Cl::asinpi => of_one!(|x| libm::asin(x) / PI),
        Cl::atan => of_one!(libm::atan),
        Cl::atan2 => of_two!(libm::atan2),
        Cl::atanh => of_one!(libm::atanh),
        Cl::atanpi => of_one!(|x| libm::atan(x) / PI),
        Cl::atan2pi => of_two!(|y, x| libm::atan2(y, x) / PI),
        Cl::cbrt => of_one!(libm::cbrt),
        Cl::cos => of_one!(libm::cos),
        Cl::cosh => of_one!(libm::cosh),
        Cl::cospi => of_one!(cospi),
        Cl::erf => of_one!(libm::erf),
        Cl::erfc => of_one!(libm::erfc),
        Cl::exp => of_one!(libm::exp),
        Cl::exp2 => of_one!(libm::exp2),
        Cl::exp10 => of_one!(|x| libm::pow(10.0, x)),
        Cl::expm1 => of_one!(libm::expm1),
        Cl::fdim => of_two!(libm::fdim),
        Cl::fmod => of_two!(libm::fmod),
        Cl::fract => fract,
        Cl::frexp => of_one!(|x| libm::frexp(x).0),
        Cl::hypot => of_two!(libm::hypot),
        Cl::ilogb => |o, [x, ..]| ilogb(o.operands[0].float(x)) as u64,
        Cl::ldexp => with_integer!(libm::scalbn),
        Cl::lgamma => of_one!(libm::lgamma),
        Cl::log => of_one!(libm::log),
        Cl::log2 => of_one!(libm::log2),
        Cl::log10 => of_one!(libm::log10),
        Cl::log1p => of_one!(libm::log1p),
        Cl::logb => {
            of_one!(|x| if x == 0.0 || !x.is_finite() { libm::log(x.abs()) } else { ilogb(x).into() })
        }
        Cl::maxmag => of_two!(|x, y| by_size(x, y, x.abs() - y.abs()).unwrap_or(x.max(y))),
        Cl::minmag => of_two!(|x, y| by_size(x, y, y.abs() - x.abs()).unwrap_or(x.min(y))),
        Cl::nan => |o, [code, ..]| o.result.from_float(f64::NAN) | code & o.result.mask() >> 1,
        Cl::nextafter => nextafter,
        Cl::pow => of_two!(libm::pow),
        Cl::pown => with_integer!(|x, n| libm::pow(x, n.into())),
        Cl::powr => of_two!(powr),
        Cl::remainder => of_two!(libm::remainder),
        Cl::rootn => with_integer!(rootn),
        Cl::sin => of_one!(libm::sin),
        Cl::sinh => of_one!(libm::sinh),
        Cl::sinpi => of_one!(sinpi),
        Cl::tan => of_one!(libm::tan),
        Cl::tanh => of_one!(libm::tanh),
        Cl::tanpi => of_one!(|x| sinpi(x) / cospi(x)),
        Cl::tgamma => of_one!(libm::tgamma),
        _ => return None,
    })
}

/// What an instruction with two results writes through its pointer.
pub(super) fn output(code: Cl) -> Option<General> {
    Some(match code {
        Cl::frexp => |o, [x, ..]| libm::frexp(o.operands[0].float(x)).1 as u64,
        Cl::lgamma_r => |o, [x, ..]| {
            let x = o.operands[0].float(x);
            if x <= 0.0 && x == x.trunc() { 0 } else { libm::lgamma_r(x).1 as u64 }
        },
        Cl::remquo => {
            |o, [x, y, ..]| (libm::remquo(o.operands[0].float(x), o.operands[0].float(y)).1 % 128) as u64
        }
        _ => return None,
    })
}

fn by_size(x: f64, y: f64, lead: f64) -> Option<f64> {
    (lead > 0.0).then_some(x).or((lead < 0.0).then_some(y))
}

fn ilogb(x: f64) -> i32 {
    if x.is_nan() { i32::MAX } else { libm::ilogb(x) }
}

fn fract(operation: &Operation, [bits, ..]: [u64; 4]) -> u64 {
    let scalar = operation.result;
    let x = scalar.float(bits);
    match x {
        _ if x.is_nan() || x == 0.0 => bits,
        _ if x.is_infinite() => scalar.from_float(0f64.copysign(x)),
        _ => scalar.from_float(x - x.floor()).min(scalar.from_float(1.0) - 1),
    }
}

fn nextafter(operation: &Operation, [bits, target, ..]: [u64; 4]) -> u64 {
    let scalar: Scalar = operation.result;
    let (x, y) = (scalar.float(bits), scalar.float(target));
    match x.partial_cmp(&y) {
        None => scalar.from_float(f64::NAN),
        Some(order) if order.is_eq() => target,
        Some(_) if x == 0.0 => scalar.from_float(0f64.copysign(y)) + 1,
        Some(order) if order.is_lt() == (x > 0.0) => bits + 1,
        Some(_) => bits - 1,
    }
}

/// The sine of `quarters` right angles plus `x` half turns. Both reductions are exact.
fn turned_sine(x: f64, quarters: i64) -> f64 {
    let x = x % 2.0;
    let nearest = (2.0 * x).round();
    let angle = (x - nearest / 2.0) * PI;
    let quadrant = nearest as i64 + quarters;
    let size = if quadrant & 1 == 0 { libm::sin(angle) } else { libm::cos(angle) };
    if quadrant & 2 == 0 { size } else { -size }
}

fn sinpi(x: f64) -> f64 {
    let sine = turned_sine(x, 0);
    if sine == 0.0 { sine.copysign(x) } else { sine }
}

fn cospi(x: f64) -> f64 {
    turned_sine(x, 1) + 0.0
}

fn powr(x: f64, y: f64) -> f64 {
    let has_no_limit = (y == 0.0 && (x == 0.0 || x.is_infinite())) || (x == 1.0 && y.is_infinite());
    if x < 0.0 || x.is_nan() || y.is_nan() || has_no_limit { f64::NAN } else { libm::pow(x.abs(), y) }
}

fn rootn(x: f64, n: i32) -> f64 {
    if n == 0 || (x < 0.0 && n % 2 == 0) {
        return f64::NAN;
    }
    let degree = f64::from(n);
    let mut root = libm::pow(x.abs(), degree.recip());
    // The rounding of 1/n shows in the root of a large number: one Newton step takes it out.
    let half_power = libm::pow(root, degree / 2.0);
    let correction = (x.abs() / half_power / half_power - 1.0) / degree;
    if correction.is_finite() && root.is_normal() {
        root = root.mul_add(correction, root);
    }
    if n % 2 == 0 { root } else { root.copysign(x) }
}
