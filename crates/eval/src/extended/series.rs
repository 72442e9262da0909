//! Maths without branches, so that loops over it vectorise: the part that floats and doubles share.
//!
//! Each function covers the ordinary arguments within OpenCL's bounds on error, and gives NaN for the
//! others, which leaves them to the exact function. The polynomials are Taylor series.

use std::f64::consts;

/// A constant as a sum of three doubles.
pub(super) type Long = [f64; 3];

pub(super) const LN_2: Long = [consts::LN_2, 2.319_046_813_846_299_6e-17, 0.0];
pub(super) const LOG10_2: Long = [consts::LOG10_2, -2.803_728_127_785_170_4e-18, 0.0];
pub(super) const ONE: Long = [1.0, 0.0, 0.0];
const RIGHT_ANGLE: Long = [consts::FRAC_PI_2, 6.123_233_995_736_766e-17, -1.497_384_904_859_169_8e-33];

/// `N` coefficients, of which number `k` is `scale * ratio^k / (first + k * step)`. With a `stride`
/// the divisor is the product of every such number down to one: 1 gives factorials.
pub(super) const fn coefficients<const N: usize>(
    [scale, ratio]: [f64; 2],
    [first, step]: [usize; 2],
    stride: Option<usize>,
) -> [f64; N] {
    let (mut all, mut numerator, mut k) = ([0.0; N], scale, 0);
    while k < N {
        let mut factor = first + k * step;
        let mut divisor = if factor == 0 { 1.0 } else { factor as f64 };
        while let Some(stride) = stride
            && factor > stride
        {
            factor -= stride;
            divisor *= factor as f64;
        }
        (all[k], numerator, k) = (numerator / divisor, numerator * ratio, k + 1);
    }
    all
}

/// The functions for one type, with as many terms in each series as its precision needs.
macro_rules! functions {
    ($F:ident, $Bits:ident, $Signed:ident, growth: $growth:literal, log: $log:literal, sine: $sine:literal, atan: $atan:literal) => {
        use std::$F::consts::{FRAC_1_SQRT_2, FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, LOG2_E, PI, SQRT_2};

        use super::{LN_2, Long, RIGHT_ANGLE, coefficients};

        const FRACTION_BITS: u32 = $F::MANTISSA_DIGITS - 1;
        /// Powers of two past which every result is zero or infinite.
        pub const DOUBLINGS: [$F; 2] =
            [($F::MIN_EXP - FRACTION_BITS as i32 - 12) as $F, ($F::MAX_EXP + 2) as $F];

        #[inline(always)]
        #[allow(clippy::unnecessary_cast)]
        pub fn polynomial<const N: usize>(x: $F, coefficients: &[f64; N]) -> $F {
            let (mut sum, mut at) = (coefficients[N - 1] as $F, N - 1);
            while at > 0 {
                at -= 1;
                sum = x.mul_add(sum, coefficients[at] as $F);
            }
            sum
        }

        /// The nearest whole number, as a float and as an integer. `x` is far from losing its fraction.
        #[inline(always)]
        pub fn nearest(x: $F) -> ($F, $Signed) {
            const SHIFT: $F = (3u64 << (FRACTION_BITS - 1)) as $F;
            let shifted = x + SHIFT;
            (shifted - SHIFT, shifted.to_bits().wrapping_sub(SHIFT.to_bits()) as $Signed)
        }

        #[inline(always)]
        fn two_to(n: $Signed) -> $F {
            $F::from_bits((n.wrapping_add($F::MAX_EXP as $Signed - 1) as $Bits) << FRACTION_BITS)
        }

        /// `e^r - 1`, for `r` within half of ln 2.
        #[inline(always)]
        fn growth(r: $F) -> $F {
            (r * r).mul_add(polynomial(r, &const { coefficients::<$growth>([1.0, 1.0], [2, 1], Some(1)) }), r)
        }

        /// `2^n e^r`. Two factors keep the range of both infinity and the subnormals.
        #[inline(always)]
        pub fn scaled_growth(n: $Signed, r: $F) -> $F {
            (1.0 + growth(r)) * two_to(n >> 1) * two_to(n.wrapping_sub(n >> 1))
        }

        #[inline(always)]
        #[allow(clippy::unnecessary_cast)]
        fn parts([high, middle, low]: Long) -> [$F; 3] {
            let rest = high - high as $F as f64;
            let second = (rest + middle) as $F;
            [high as $F, second, (rest - second as f64 + middle + low) as $F]
        }

        /// `x - n * unit`, with the first two parts of the unit.
        #[inline(always)]
        fn reduce(x: $F, n: $F, unit: Long) -> $F {
            n.mul_add(-parts(unit)[1], n.mul_add(-parts(unit)[0], x))
        }

        /// A power of the base whose logarithms are given: of the base to 2, of 2 to the base, and the natural one.
        #[inline(always)]
        pub fn exponential(x: $F, log2_base: $F, log_base_2: Long, ln_base: $F) -> $F {
            let x = x.clamp(DOUBLINGS[0] / log2_base, DOUBLINGS[1] / log2_base);
            let (n, exponent) = nearest(x * log2_base);
            scaled_growth(exponent, reduce(x, n, log_base_2) * ln_base)
        }

        #[inline(always)]
        pub fn exp(x: $F) -> $F {
            exponential(x, LOG2_E, LN_2, 1.0)
        }

        #[inline(always)]
        pub fn expm1(x: $F) -> $F {
            let x = if x > 80.0 { $F::NAN } else { x.clamp(-80.0, 80.0) };
            let (n, exponent) = nearest(x * LOG2_E);
            growth(reduce(x, n, LN_2)).mul_add(two_to(exponent), two_to(exponent) - 1.0).copysign(x)
        }

        #[inline(always)]
        pub fn sinh(x: $F) -> $F {
            let grown = expm1(x.abs());
            (0.5 * (grown + grown / (grown + 1.0))).copysign(x)
        }

        #[inline(always)]
        pub fn cosh(x: $F) -> $F {
            let power = exp(if x.abs() > 80.0 { $F::NAN } else { x.abs() });
            0.5 * power + 0.5 / power
        }

        #[inline(always)]
        pub fn tanh(x: $F) -> $F {
            let grown = expm1((2.0 * x.abs()).clamp(0.0, 40.0));
            (grown / (grown + 2.0)).copysign(x)
        }

        /// `x` as `2^e (1 + f)`, with `1 + f` between the roots of a half and of two. `f` is NaN unless `x`
        /// is positive and normal.
        #[inline(always)]
        #[allow(clippy::unnecessary_cast)]
        pub fn split(x: $F) -> ($F, $F) {
            let exponent = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as $Signed >> FRACTION_BITS;
            let fraction =
                $F::from_bits(x.to_bits().wrapping_sub((exponent as $Bits) << FRACTION_BITS)) - 1.0;
            (
                exponent as i32 as $F,
                if ($F::MIN_POSITIVE..=$F::MAX).contains(&x) { fraction } else { $F::NAN },
            )
        }

        /// The logarithm to the base in which those of 2 and of e are as given.
        #[inline(always)]
        pub fn logarithm(x: $F, log_2: $F, log_e: $F) -> $F {
            let (exponent, f) = split(x);
            // ln(1 + f) is 2 atanh(s), and 2s is f - sf.
            let s = f / (2.0 + f);
            let z = s * s;
            let tail =
                z.mul_add(polynomial(z, &const { coefficients::<$log>([2.0, 1.0], [3, 2], None) }), -f);
            exponent.mul_add(log_2, f.mul_add(log_e, s * tail * log_e))
        }

        /// The sine of `x` plus `quarters` right angles.
        #[inline(always)]
        pub fn sine(x: $F, quarters: $Signed) -> $F {
            let (n, quadrant) = nearest(x * FRAC_2_PI);
            let r = n.mul_add(-parts(RIGHT_ANGLE)[2], reduce(x, n, RIGHT_ANGLE));
            let z = r * r;
            let sin = polynomial(z, &const { coefficients::<$sine>([-1.0, -1.0], [3, 2], Some(1)) });
            let cos = polynomial(z, &const { coefficients::<{ $sine + 2 }>([1.0, -1.0], [0, 2], Some(1)) });
            let quadrant = quadrant.wrapping_add(quarters) as $Bits;
            let size = if quadrant & 1 == 0 { (r * z).mul_add(sin, r) } else { cos };
            let result = $F::from_bits(size.to_bits() ^ (quadrant & 2) << ($Bits::BITS - 2));
            let result = if (quarters == 0) & (x == 0.0) { x } else { result };
            if x.abs() < 100_000.0 { result } else { $F::NAN }
        }

        #[inline(always)]
        pub fn arctangent(y: $F, x: $F) -> $F {
            let is_steep = y.abs() > x.abs();
            let (small, large) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
            let is_wide = small > large * (SQRT_2 - 1.0);
            let t = if is_wide { small - large } else { small } / if is_wide { small + large } else { large };
            let z = t * t;
            let tail = polynomial(z, &const { coefficients::<$atan>([-1.0, -1.0], [3, 2], None) });
            let angle = (t * z).mul_add(tail, t) + if is_wide { FRAC_PI_4 } else { 0.0 };
            let angle = if is_steep { FRAC_PI_2 - angle } else { angle };
            let angle = if x.is_sign_negative() { PI - angle } else { angle };
            if (large < 1e38) & (large > 1e-30) { angle.copysign(y) } else { $F::NAN }
        }
    };
}

pub(super) mod single {
    functions!(f32, u32, i32, growth: 6, log: 4, sine: 4, atan: 8);
}

pub(super) mod double {
    functions!(f64, u64, i64, growth: 12, log: 10, sine: 8, atan: 19);
}
