//! Conversions of half-precision floats, without branches so that loops over them vectorise.

use half::f16;

/// What the exponents of the two formats differ by, in the place where a float has its own.
const REBIAS: u32 = (127 - 15) << 23;
/// How many more digits a float has.
const EXTRA_DIGITS: u32 = 13;
const INFINITY: u32 = 0x7c00;
const QUIET: u32 = 0x200;
const LEAST_NORMAL: u32 = 0x400;

#[inline(always)]
pub(crate) fn widen(value: f16) -> f32 {
    let (sign, size) = (u32::from(value.to_bits() & 0x8000), u32::from(value.to_bits() & 0x7fff));
    let subnormal = (size as i32 as f32 / (1 << 24) as f32).to_bits();
    let quiet = if size > INFINITY { size | QUIET } else { size };
    let normal = (quiet << EXTRA_DIGITS) + if size >= INFINITY { 2 * REBIAS } else { REBIAS };
    f32::from_bits(sign << 16 | if size < LEAST_NORMAL { subnormal } else { normal })
}

/// The nearest half, ties to even.
#[inline(always)]
pub(crate) fn narrow(value: f32) -> f16 {
    let size = value.abs().to_bits();
    // Floats near one half are as far apart as the subnormal halves.
    let subnormal = (value.abs() + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
    let rounding = (1 << (EXTRA_DIGITS - 1)) - 1 + (size >> EXTRA_DIGITS & 1);
    let normal = (size.wrapping_sub(REBIAS).wrapping_add(rounding) >> EXTRA_DIGITS).min(INFINITY);
    let number = if size < (LEAST_NORMAL << EXTRA_DIGITS) + REBIAS { subnormal } else { normal };
    let nan = INFINITY | QUIET | size >> EXTRA_DIGITS & 0x3ff;
    f16::from_bits((value.to_bits() >> 16 & 0x8000 | if value.is_nan() { nan } else { number }) as u16)
}

/// The nearest half. Going through the nearest float would round twice, so that is rounded to odd.
#[inline(always)]
pub(crate) fn narrow_double(value: f64) -> f16 {
    let single = value as f32;
    let toward_zero = single.to_bits() - u32::from(f64::from(single).abs() > value.abs());
    narrow(f32::from_bits(toward_zero | u32::from(f64::from(single) != value)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_and_its_neighbourhood_converts_as_in_the_library() {
        for half in (0..=u16::MAX).map(f16::from_bits) {
            let bits = half.to_f32().to_bits();
            assert_eq!(widen(half).to_bits(), bits);
            let midway = (half.to_f32() + f16::from_bits(half.to_bits() ^ 1).to_f32()) / 2.0;
            for base in [bits, midway.to_bits(), bits ^ 0x1000, u32::from(half.to_bits()) << 16] {
                for single in [-1, 0, 1].map(|step| f32::from_bits(base.wrapping_add_signed(step))) {
                    assert_eq!(narrow(single).to_bits(), f16::from_f32(single).to_bits(), "{single:e}");
                }
            }
        }
    }

    #[test]
    fn a_double_is_rounded_once() {
        let tie = 1.0 + 2f64.powi(-11);
        assert_eq!([tie, tie + 1e-12].map(|value| narrow_double(value).to_bits()), [0x3c00, 0x3c01]);
        assert_eq!([1e300, -1e-300].map(|value| narrow_double(value).to_bits()), [0x7c00, 0x8000]);
        assert!(narrow_double(f64::NAN).is_nan());
    }
}
