//! Single-precision maths without branches, so that loops over it vectorise.
//!
//! Each function covers the ordinary arguments within OpenCL's bounds on error, and gives NaN for the
//! others, which leaves them to the exact function. The polynomials are Taylor series.

use std::f32::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, LN_2, LN_10, LOG2_10, LOG2_E, LOG10_2, LOG10_E, PI};
use std::f64::consts as double;

use spirvkit_core::spec::OpenClStd as Cl;

use crate::{General, Visitor};

pub(super) fn visit<V: Visitor>(code: Cl, exact: General, v: V) -> V::Output {
    macro_rules! quick {
        (|$x:pat_param, $y:pat_param| $body:expr) => {
            v.partial(
                #[inline(always)]
                |$x: f32, $y: f32| $body,
                exact,
            )
        };
    }
    match code {
        Cl::exp => quick!(|x, _| exponential(x, LOG2_E, double::LN_2, 1.0)),
        Cl::exp2 => quick!(|x, _| exponential(x, 1.0, 1.0, LN_2)),
        Cl::exp10 => quick!(|x, _| exponential(x, LOG2_10, double::LOG10_2, LN_10)),
        Cl::log => quick!(|x, _| logarithm(x, LN_2, 1.0)),
        Cl::log2 => quick!(|x, _| logarithm(x, 1.0, LOG2_E)),
        Cl::log10 => quick!(|x, _| logarithm(x, LOG10_2, LOG10_E)),
        Cl::pow | Cl::powr => quick!(|x, y| power(x, y.into())),
        Cl::cbrt => quick!(|x, _| power(x.abs(), 1.0 / 3.0).copysign(x)),
        Cl::sin => quick!(|x, _| sine(x, 0)),
        Cl::cos => quick!(|x, _| sine(x, 1)),
        Cl::tan => quick!(|x, _| sine(x, 0) / sine(x, 1)),
        Cl::atan => quick!(|x, _| arctangent(x, 1.0)),
        Cl::atan2 => quick!(|y, x| arctangent(y, x)),
        Cl::tanh => quick!(|x, _| hyperbolic_tangent(x)),
        Cl::hypot => quick!(|x, y| (f64::from(x).powi(2) + f64::from(y).powi(2)).sqrt() as f32),
        _ => v.general(exact),
    }
}

macro_rules! polynomial {
    ($x:expr; $last:expr) => { $last };
    ($x:expr; $first:expr, $($rest:expr),+) => { $x.mul_add(polynomial!($x; $($rest),+), $first) };
}

/// The nearest whole number, as a float and as an integer. `x` is below 2^22.
#[inline(always)]
fn nearest(x: f32) -> (f32, i32) {
    const UNITS_IN_LAST_PLACE: f32 = (3 << 22) as f32;
    let shifted = x + UNITS_IN_LAST_PLACE;
    (shifted - UNITS_IN_LAST_PLACE, shifted.to_bits().wrapping_sub(UNITS_IN_LAST_PLACE.to_bits()) as i32)
}

#[inline(always)]
fn two_to(n: i32) -> f32 {
    f32::from_bits((n.wrapping_add(127) as u32) << 23)
}

/// `e^r - 1`, for `r` within half of ln 2.
#[inline(always)]
fn growth(r: f32) -> f32 {
    let tail = polynomial!(r; 0.5, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0, 1.0 / 5040.0);
    (r * r).mul_add(tail, r)
}

/// `2^n e^r`. Two factors keep the range of both infinity and the subnormals.
#[inline(always)]
fn scaled_growth(n: i32, r: f32) -> f32 {
    (1.0 + growth(r)) * two_to(n >> 1) * two_to(n.wrapping_sub(n >> 1))
}

/// `x - n * unit`, with the unit in two parts.
#[inline(always)]
fn reduce(x: f32, n: f32, unit: f64) -> f32 {
    n.mul_add((f64::from(unit as f32) - unit) as f32, n.mul_add(-unit as f32, x))
}

/// A power of the base whose logarithms are given: of the base to 2, of 2 to the base, and the natural one.
#[inline(always)]
fn exponential(x: f32, log2_base: f32, log_base_2: f64, ln_base: f32) -> f32 {
    let x = x.clamp(-160.0 / log2_base, 130.0 / log2_base);
    let (n, exponent) = nearest(x * log2_base);
    scaled_growth(exponent, reduce(x, n, log_base_2) * ln_base)
}

/// `x` as `2^e (1 + f)`, with `1 + f` between the roots of a half and of two. `f` is NaN unless `x`
/// is positive and normal.
#[inline(always)]
fn split(x: f32) -> (f32, f32) {
    let exponent = x.to_bits().wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits()) as i32 >> 23;
    let fraction = f32::from_bits(x.to_bits().wrapping_sub((exponent as u32) << 23)) - 1.0;
    (exponent as f32, if (f32::MIN_POSITIVE..=f32::MAX).contains(&x) { fraction } else { f32::NAN })
}

#[inline(always)]
fn logarithm(x: f32, log_2: f32, log_e: f32) -> f32 {
    let (exponent, f) = split(x);
    // ln(1 + f) is 2 atanh(s), and 2s is f - sf.
    let s = f / (2.0 + f);
    let z = s * s;
    let tail = z.mul_add(polynomial!(z; 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0), -f);
    exponent.mul_add(log_2, f.mul_add(log_e, s * tail * log_e))
}

#[inline(always)]
fn power(x: f32, y: f64) -> f32 {
    let (exponent, f) = split(x);
    let s = f64::from(f) / (2.0 + f64::from(f));
    let z = s * s;
    let series = polynomial!(z; 1.0, 1.0 / 3.0, 1.0 / 5.0, 1.0 / 7.0, 1.0 / 9.0, 1.0 / 11.0);
    let doublings = (y * (s * series).mul_add(2.0 * double::LOG2_E, exponent.into())).clamp(-160.0, 130.0);
    let (n, exponent) = nearest(doublings as f32);
    let result = scaled_growth(exponent, (doublings - f64::from(n)) as f32 * LN_2);
    if (x.to_bits() == 0) & (y > 0.0) { 0.0 } else { result }
}

/// The sine of `x` plus `quarters` right angles.
#[inline(always)]
fn sine(x: f32, quarters: i32) -> f32 {
    /// What the two parts of a right angle in `reduce` leave out.
    const THIRD_PART: f32 = -1.715_124_5e-15;
    let (n, quadrant) = nearest(x * FRAC_2_PI);
    let r = n.mul_add(-THIRD_PART, reduce(x, n, double::FRAC_PI_2));
    let z = r * r;
    let sin = (r * z).mul_add(polynomial!(z; -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0), r);
    let cos = polynomial!(z; 1.0, -0.5, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_320.0, -1.0 / 3_628_800.0);
    let quadrant = quadrant.wrapping_add(quarters) as u32;
    let size = if quadrant & 1 == 0 { sin } else { cos };
    let result = f32::from_bits(size.to_bits() ^ (quadrant & 2) << 30);
    let result = if (quarters == 0) & (x == 0.0) { x } else { result };
    if x.abs() < 100_000.0 { result } else { f32::NAN }
}

#[inline(always)]
fn arctangent(y: f32, x: f32) -> f32 {
    let is_steep = y.abs() > x.abs();
    let (small, large) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    let is_wide = small > large * 0.414_213_57;
    let t = if is_wide { small - large } else { small } / if is_wide { small + large } else { large };
    let z = t * t;
    let tail = polynomial!(z; -1.0 / 3.0, 1.0 / 5.0, -1.0 / 7.0, 1.0 / 9.0, -1.0 / 11.0, 1.0 / 13.0, -1.0 / 15.0, 1.0 / 17.0);
    let angle = (t * z).mul_add(tail, t) + if is_wide { FRAC_PI_4 } else { 0.0 };
    let angle = if is_steep { FRAC_PI_2 - angle } else { angle };
    let angle = if x.is_sign_negative() { PI - angle } else { angle };
    if (large < 1e38) & (large > 1e-30) { angle.copysign(y) } else { f32::NAN }
}

#[inline(always)]
fn hyperbolic_tangent(x: f32) -> f32 {
    let twice = (2.0 * x.abs()).clamp(0.0, 20.0);
    let (n, exponent) = nearest(twice * LOG2_E);
    let grown = growth(reduce(twice, n, double::LN_2)).mul_add(two_to(exponent), two_to(exponent) - 1.0);
    (grown / (grown + 2.0)).copysign(x)
}
