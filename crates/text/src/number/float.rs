//! Floating-point literals in every format, handled as bits.

use std::io::Write;

use spirvkit_core::spec::FPEncoding;

use super::{NumberError, split_sign, write_decimal};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FloatFormat {
    Half,
    Single,
    Double,
    BFloat16,
    E4M3,
    E5M2,
    E2M3,
    E3M2,
    E2M1,
    /// A bare exponent: no sign, no fraction and no zero.
    E8M0,
    /// A signed byte that counts 64ths.
    MxInt8,
}

/// `significand` × 2^`exponent`, before it is fitted to a format.
#[derive(Clone, Copy)]
struct Value {
    negative: bool,
    significand: u64,
    exponent: i64,
}

impl FloatFormat {
    pub fn of(width: u32, encoding: Option<FPEncoding>) -> Option<Self> {
        Some(match (width, encoding) {
            (16, None) => Self::Half,
            (32, None) => Self::Single,
            (64, None) => Self::Double,
            (_, encoding) => Self::encoded(encoding?).filter(|format| format.width() == width)?,
        })
    }

    pub fn encoded(encoding: FPEncoding) -> Option<Self> {
        Some(match encoding {
            FPEncoding::BFloat16KHR => Self::BFloat16,
            FPEncoding::Float8E4M3EXT => Self::E4M3,
            FPEncoding::Float8E5M2EXT => Self::E5M2,
            FPEncoding::Float6E2M3EXT => Self::E2M3,
            FPEncoding::Float6E3M2EXT => Self::E3M2,
            FPEncoding::Float4E2M1EXT => Self::E2M1,
            FPEncoding::Float8UnsignedE8M0EXT => Self::E8M0,
            FPEncoding::MXInt8EXT => Self::MxInt8,
            _ => return None,
        })
    }

    /// The friendly name of the type, and how many bits its exponent and fraction have.
    fn facts(self) -> (&'static str, u32, u32) {
        match self {
            Self::Half => ("half", 5, 10),
            Self::Single => ("float", 8, 23),
            Self::Double => ("double", 11, 52),
            Self::BFloat16 => ("bfloat16", 8, 7),
            Self::E4M3 => ("fp8e4m3", 4, 3),
            Self::E5M2 => ("fp8e5m2", 5, 2),
            Self::E2M3 => ("fp6e2m3", 2, 3),
            Self::E3M2 => ("fp6e3m2", 3, 2),
            Self::E2M1 => ("fp4e2m1", 2, 1),
            Self::E8M0 => ("fp8e8m0", 8, 0),
            Self::MxInt8 => ("mxint8", 0, 7),
        }
    }

    pub fn name(self) -> &'static str {
        self.facts().0
    }

    pub fn width(self) -> u32 {
        let (_, exponent_bits, fraction_bits) = self.facts();
        u32::from(self != Self::E8M0) + exponent_bits + fraction_bits
    }

    fn bias(self) -> i64 {
        (1 << self.facts().1) / 2 - 1
    }

    /// The bits of the infinity, in the formats that have one.
    fn infinity(self) -> Option<u64> {
        let (_, exponent_bits, fraction_bits) = self.facts();
        (exponent_bits >= 5 && self != Self::E8M0).then_some(((1 << exponent_bits) - 1) << fraction_bits)
    }

    /// Infinities and NaNs come out as numbers whose exponent is one past the largest.
    fn decode(self, bits: u64) -> Value {
        let (_, exponent_bits, fraction_bits) = self.facts();
        let negative = bits >> (exponent_bits + fraction_bits) & 1 != 0;
        let field = (bits >> fraction_bits & ((1 << exponent_bits) - 1)) as i64;
        match self {
            Self::E8M0 => Value { negative: false, significand: 1, exponent: field - self.bias() },
            Self::MxInt8 => Value { negative, significand: (bits as i8).unsigned_abs().into(), exponent: -6 },
            _ => Value {
                negative,
                significand: bits & ((1 << fraction_bits) - 1) | u64::from(field != 0) << fraction_bits,
                exponent: field.max(1) - self.bias() - i64::from(fraction_bits),
            },
        }
    }

    /// The magnitude's bits, rounded toward zero, or `None` if the exponent field is too small.
    fn encode_magnitude(self, value: Value) -> Option<u64> {
        let (_, exponent_bits, fraction_bits) = self.facts();
        let Some(top) = value.top_exponent() else { return Some(0) };
        let field = (top + self.bias()).max(1);
        let units = value.in_units_of(field - self.bias() - i64::from(fraction_bits));
        (field < 1 << exponent_bits).then(|| ((field as u64 - 1) << fraction_bits) + units)
    }

    fn encode(self, value: Value, is_hex: bool) -> Result<u64, NumberError> {
        let sign_bit = 1 << (self.width() - 1);
        let magnitude = self.encode_magnitude(value);
        let magnitude = if is_hex {
            magnitude.or(self.infinity())
        } else {
            let end = self.infinity().unwrap_or(sign_bit - u64::from(self == Self::E4M3));
            let fits = |&bits: &u64| {
                let is_largest = bits + 1 == end && self.infinity().is_none();
                bits < end && !(is_largest && value.has_bits_below(self.decode(bits).exponent))
            };
            magnitude.filter(fits)
        };
        Ok(magnitude.ok_or(NumberError::Range)? | if value.negative { sign_bit } else { 0 })
    }

    /// The two scale formats take only the values that they hold exactly.
    fn encode_exactly(self, value: Value) -> Result<u64, NumberError> {
        let top = value.top_exponent();
        let (bits, unit) = match (self, top) {
            (Self::E8M0, Some(top @ -127..=128)) if !value.negative => (top + self.bias(), top),
            (Self::MxInt8, None | Some(..=1)) => match value.in_units_of(-6) as i64 {
                units @ ..=128 if value.negative => (-units & 0xff, -6),
                units @ ..=127 => (units, -6),
                _ => return Err(NumberError::Range),
            },
            _ => return Err(NumberError::Range),
        };
        if value.has_bits_below(unit) { Err(NumberError::Inexact) } else { Ok(bits as u64) }
    }

    pub fn parse(self, text: &[u8]) -> Result<u64, NumberError> {
        let (negative, unsigned) = split_sign(text);
        let (value, is_hex) = match unsigned {
            [b'0', b'x' | b'X', digits @ ..] => {
                (Value::from_hex(negative, digits).ok_or(NumberError::Syntax)?, true)
            }
            [b'0'..=b'9' | b'.', ..] => (self.parse_decimal(text)?, false),
            _ => return Err(NumberError::Syntax),
        };
        match self {
            Self::E8M0 | Self::MxInt8 => self.encode_exactly(value),
            _ => self.encode(value, is_hex),
        }
    }

    /// Rounds to the nearest `f64` for that type, and to the nearest `f32` for all others.
    fn parse_decimal(self, text: &[u8]) -> Result<Value, NumberError> {
        let text = str::from_utf8(text).map_err(|_| NumberError::Syntax)?;
        let wide = if self == Self::Double { text.parse() } else { text.parse::<f32>().map(f64::from) };
        let wide = wide.map_err(|_| NumberError::Syntax)?;
        wide.is_finite().then(|| Self::Double.decode(wide.to_bits())).ok_or(NumberError::Range)
    }

    /// Normal `f32` and `f64` values and their zeros are decimal; all else is hexadecimal.
    pub fn write(self, bits: u64, out: &mut Vec<u8>) {
        let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
        match self {
            Self::Single if single.is_normal() || single == 0.0 => write_general(single.into(), 9, out),
            Self::Double if double.is_normal() || double == 0.0 => write_general(double, 17, out),
            _ => self.decode(bits).write_hex(out),
        }
    }
}

impl Value {
    /// The exponent of the highest set bit. Zero has none.
    fn top_exponent(self) -> Option<i64> {
        Some(self.exponent + i64::from(self.significand.checked_ilog2()?))
    }

    /// How many whole times 2^`unit` fits, which the caller knows to be below 2^64.
    fn in_units_of(self, unit: i64) -> u64 {
        let distance = (self.exponent - unit).unsigned_abs().min(64) as u32;
        let shift = if self.exponent >= unit { u64::unbounded_shl } else { u64::unbounded_shr };
        shift(self.significand, distance)
    }

    fn has_bits_below(self, unit: i64) -> bool {
        self.significand != 0 && self.exponent + i64::from(self.significand.trailing_zeros()) < unit
    }

    /// Reads what follows `0x`. Digits past 60 bits only mark the value as inexact.
    fn from_hex(negative: bool, text: &[u8]) -> Option<Self> {
        let (digits, power) = text.split_at(text.iter().position(|&byte| byte == b'p')?);
        let mut value = Self { negative, significand: 0, exponent: 0 };
        let mut in_fraction = false;
        for &byte in digits {
            if byte == b'.' && !in_fraction {
                in_fraction = true;
                continue;
            }
            let digit = u64::from(char::from(byte).to_digit(16)?);
            if value.significand >> 60 == 0 {
                value.significand = value.significand << 4 | digit;
            } else {
                value.significand |= u64::from(digit != 0);
                value.exponent += 4;
            }
            value.exponent -= 4 * i64::from(in_fraction);
        }
        let (is_tiny, power) = split_sign(&power[1..]);
        let add = |sum: i64, &digit: &u8| {
            Some((sum * 10 + i64::from(char::from(digit).to_digit(10)?)).min(1 << 40))
        };
        let power = power.iter().try_fold(0, add).filter(|_| !power.is_empty())?;
        value.exponent += if is_tiny { -power } else { power };
        Some(value)
    }

    fn write_hex(self, out: &mut Vec<u8>) {
        let sign = if self.negative { "-" } else { "" };
        let fraction =
            format!("{:016x}", self.significand.unbounded_shl(self.significand.leading_zeros() + 1));
        let fraction = fraction.trim_end_matches('0');
        let point = if fraction.is_empty() { "" } else { "." };
        let (lead, exponent) = self.top_exponent().map_or((0, 0), |top| (1, top));
        let _ = write!(out, "{sign}0x{lead}{point}{fraction}p{exponent:+}");
    }
}

/// C's `%.*g`.
fn write_general(value: f64, precision: i32, out: &mut Vec<u8>) {
    out.extend(value.is_sign_negative().then_some(b'-'));
    if value == 0.0 {
        return out.push(b'0');
    }
    let (digits, exponent) =
        round_exactly(value.abs(), precision).unwrap_or_else(|| round_slowly(value.abs(), precision));
    let is_scientific = !(-4..precision).contains(&exponent);
    let whole_digits = if is_scientific { 1 } else { exponent + 1 };
    let start = out.len();
    out.resize(start + (1 - whole_digits).max(0) as usize, b'0');
    write_decimal(digits, out);
    out.insert(start + whole_digits.max(1) as usize, b'.');
    while out.pop_if(|last| *last == b'0').is_some() {}
    out.pop_if(|last| *last == b'.');
    if is_scientific {
        let _ = write!(out, "e{exponent:+03}");
    }
}

/// The first `precision` digits of a positive number, and the power of ten of the first, if 128 bits
/// are enough to work them out.
fn round_exactly(value: f64, precision: i32) -> Option<(u64, i32)> {
    let Value { significand, exponent, .. } = FloatFormat::Double.decode(value.to_bits());
    let (significand, exponent) =
        (significand >> significand.trailing_zeros(), exponent + i64::from(significand.trailing_zeros()));
    // The power of two, times the logarithm of 2, gives the power of ten or one less.
    let least_power = (((exponent + i64::from(significand.ilog2())) * 78_913) >> 18) as i32;
    (least_power..=least_power + 1)
        .find_map(|power| Some((digits_from(significand, exponent, power, precision)?, power)))
}

/// The first `precision` digits of `significand` times two to the `exponent`, if the first stands for
/// ten to the `power`.
fn digits_from(significand: u64, exponent: i64, power: i32, precision: i32) -> Option<u64> {
    let scale = u32::try_from(precision - 1 - power).ok()?;
    let scaled = 5u128.checked_pow(scale)?.checked_mul(significand.into())?;
    let (whole, rounds_up) = match exponent + i64::from(scale) {
        shift @ 0..64 => (scaled.checked_mul(1 << shift)?, false),
        shift @ -127..0 => {
            let (whole, half) = (scaled >> -shift, 1 << (-shift - 1));
            (whole, (scaled & (2 * half - 1)) + (whole & 1) > half)
        }
        _ => return None,
    };

    let (least, digits) = (10u128.pow(precision as u32 - 1), whole + u128::from(rounds_up));
    (least <= whole && digits < 10 * least).then_some(digits as u64)
}

fn round_slowly(value: f64, precision: i32) -> (u64, i32) {
    let text = format!("{value:.*e}", precision as usize - 1).replace('.', "");
    let (digits, power) = text.split_once('e').unwrap_or_default();
    (digits.parse().unwrap_or_default(), power.parse().unwrap_or_default())
}
