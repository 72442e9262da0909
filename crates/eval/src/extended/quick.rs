//! The maths functions that have a quick form, which gives NaN where it leaves the result to the exact one.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LOG2_E, PI};

use spirvkit_core::spec::OpenClStd as Cl;

use super::series::{self, coefficients, double, single};
use crate::{General, Scalar, Visitor};

pub(super) fn visit<V: Visitor>(code: Cl, scalar: Scalar, exact: General, v: V) -> V::Output {
    macro_rules! quick {
        ($F:ident, |$x:pat_param, $y:pat_param| $body:expr) => {
            v.partial(
                #[inline(always)]
                |$x: $F, $y: $F| $body,
                exact,
            )
        };
    }
    /// A function of floats that has digits to lose, and so is computed in doubles.
    macro_rules! widened {
        (|$x:ident| $body:expr) => {
            quick!(f32, |x, _| {
                let $x = f64::from(x);
                $body as f32
            })
        };
    }
    macro_rules! shared {
        ($F:ident, $series:ident, $others:expr) => {{
            use std::$F::consts::{LN_2, LN_10, LOG2_10, LOG2_E, LOG10_2, LOG10_E};

            use $series::{arctangent, exponential, logarithm, sine};
            match code {
                Cl::exp => quick!($F, |x, _| $series::exp(x)),
                Cl::exp2 => quick!($F, |x, _| exponential(x, 1.0, series::ONE, LN_2)),
                Cl::exp10 => quick!($F, |x, _| exponential(x, LOG2_10, series::LOG10_2, LN_10)),
                Cl::expm1 => quick!($F, |x, _| $series::expm1(x)),
                Cl::sinh => quick!($F, |x, _| $series::sinh(x)),
                Cl::cosh => quick!($F, |x, _| $series::cosh(x)),
                Cl::tanh => quick!($F, |x, _| $series::tanh(x)),
                Cl::log => quick!($F, |x, _| logarithm(x, LN_2, 1.0)),
                Cl::log2 => quick!($F, |x, _| logarithm(x, 1.0, LOG2_E)),
                Cl::log10 => quick!($F, |x, _| logarithm(x, LOG10_2, LOG10_E)),
                Cl::sin => quick!($F, |x, _| sine(x, 0)),
                Cl::cos => quick!($F, |x, _| sine(x, 1)),
                Cl::tan => quick!($F, |x, _| sine(x, 0) / sine(x, 1)),
                Cl::atan => quick!($F, |x, _| arctangent(x, 1.0)),
                Cl::atan2 => quick!($F, |y, x| arctangent(y, x)),
                _ => $others,
            }
        }};
    }
    match scalar {
        Scalar::F64 => shared!(f64, double, v.general(exact)),
        Scalar::F32 => shared!(
            f32,
            single,
            match code {
                Cl::pow | Cl::powr => quick!(f32, |x, y| power(x, y.into())),
                Cl::cbrt => quick!(f32, |x, _| power(x.abs(), 1.0 / 3.0).copysign(x)),
                Cl::hypot => quick!(f32, |x, y| (f64::from(x).powi(2) + f64::from(y).powi(2)).sqrt() as f32),
                Cl::fmod => quick!(f32, |x, y| remainder(x, y)),
                Cl::fract => quick!(f32, |x, _| fraction(x)),
                Cl::asin => widened!(|x| double::arctangent(x, other_side(x))),
                Cl::acos => widened!(|x| double::arctangent(other_side(x), x)),
                Cl::log1p => widened!(|x| log1p(x)),
                Cl::asinh => widened!(|x| log1p(x.abs() + x * x / (1.0 + (1.0 + x * x).sqrt())).copysign(x)),
                Cl::atanh => widened!(|x| (0.5 * log1p(2.0 * x.abs() / (1.0 - x.abs()))).copysign(x)),
                Cl::sinpi => widened!(|x| sinpi(x)),
                Cl::cospi => widened!(|x| sinpi(x + 0.5)),
                Cl::erf => widened!(|x| erf(x)),
                _ => v.general(exact),
            }
        ),
        _ => v.general(exact),
    }
}

#[inline(always)]
fn power(x: f32, y: f64) -> f32 {
    let (exponent, f) = single::split(x);
    let s = f64::from(f) / (2.0 + f64::from(f));
    let series = double::polynomial(s * s, &const { coefficients::<6>([1.0, 1.0], [1, 2], None) });
    let [least, most] = single::DOUBLINGS;
    let doublings =
        (y * (s * series).mul_add(2.0 * LOG2_E, exponent.into())).clamp(least.into(), most.into());
    let (n, exponent) = single::nearest(doublings as f32);
    let result = single::scaled_growth(exponent, (doublings - f64::from(n)) as f32 * LN_2 as f32);
    if (x.to_bits() == 0) & (y > 0.0) { 0.0 } else { result }
}

/// With the sign of `x`. While the quotient is small, doubles have it and the rest exactly.
#[inline(always)]
pub(crate) fn remainder(x: f32, y: f32) -> f32 {
    let quotient = (f64::from(x) / f64::from(y)).trunc();
    let rest = (quotient.mul_add(-f64::from(y), x.into()) as f32).copysign(x);
    if quotient.abs() < f64::from(1 << 24) { rest } else { f32::NAN }
}

#[inline(always)]
fn fraction(x: f32) -> f32 {
    let rest = x - x.floor();
    if (rest < 1.0) & (x != 0.0) { rest } else { f32::NAN }
}

/// Of a right triangle whose longest side is 1.
#[inline(always)]
fn other_side(x: f64) -> f64 {
    ((1.0 - x) * (1.0 + x)).sqrt()
}

#[inline(always)]
fn log1p(x: f64) -> f64 {
    let sum = 1.0 + x;
    (double::logarithm(sum, LN_2, 1.0) + (x - (sum - 1.0)) / sum).copysign(x)
}

#[inline(always)]
fn sinpi(x: f64) -> f64 {
    let (whole, turns) = double::nearest(x);
    let sine = double::sine((x - whole) * PI, 0);
    let signed = f64::from_bits(sine.to_bits() ^ (turns as u64) << 63);
    if (x.abs() < f64::from(1 << 22)) & (sine != 0.0) { signed } else { f64::NAN }
}

/// Enough for a float, which is 1 from 4 on. The terms of this series are all positive.
#[inline(always)]
fn erf(x: f64) -> f64 {
    const TERMS: [f64; 48] = coefficients([FRAC_2_SQRT_PI, 2.0], [1, 2], Some(2));
    let x = x.clamp(-4.0, 4.0);
    let (z, thirds) = (x * x, TERMS.as_chunks::<16>().0);
    let shift = ((z * z) * (z * z)).powi(4);
    let high = double::polynomial(z, &thirds[2]).mul_add(shift, double::polynomial(z, &thirds[1]));
    x * double::exp(-z) * high.mul_add(shift, double::polynomial(z, &thirds[0]))
}
