//! Numeric literals, to text and back.

mod float;

pub(crate) use float::FloatFormat;
use spirvkit_core::Instruction;
use spirvkit_core::spec::Op;

/// The type of a literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NumberType {
    Integer {
        width: u32,
        signed: bool,
    },
    /// Without a format, its literals have no text but their words.
    Float {
        width: u32,
        format: Option<FloatFormat>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NumberError {
    Syntax,
    Range,
    Negative,
    Inexact,
    Unsupported,
}

impl NumberType {
    pub const U32: Self = Self::Integer { width: 32, signed: false };
    pub const I32: Self = Self::Integer { width: 32, signed: true };
    pub const F32: Self = Self::Float { width: 32, format: Some(FloatFormat::Single) };

    /// The type that `instruction` declares, if it is a scalar number.
    pub fn declared_by(instruction: Instruction<'_>) -> Option<Self> {
        let width = instruction.word(2);
        match instruction.op() {
            Op::TypeInt => Some(Self::Integer { width, signed: instruction.word(3) != 0 }),
            Op::TypeFloat => Some(Self::Float { width, format: FloatFormat::of(width, instruction.get(3)) }),
            _ => None,
        }
    }

    pub fn word_count(self) -> usize {
        let (Self::Integer { width, .. } | Self::Float { width, .. }) = self;
        width.div_ceil(32) as usize
    }

    /// Whether its literals can be written as numbers.
    pub fn has_text(self) -> bool {
        matches!(self, Self::Integer { width: 1..=64, .. } | Self::Float { format: Some(_), .. })
    }

    /// The bits of a literal; those of a signed integer are extended to all 64.
    pub fn parse(self, text: &[u8]) -> Result<u64, NumberError> {
        match self {
            Self::Integer { width: width @ 1..=64, signed } => parse_integer(text, width, signed),
            Self::Float { format: Some(format), .. } => format.parse(text),
            _ => Err(NumberError::Unsupported),
        }
    }

    /// Appends the text of a literal of a type that [has one](Self::has_text).
    pub fn write(self, bits: u64, out: &mut Vec<u8>) {
        match self {
            Self::Float { format: Some(format), .. } => format.write(bits, out),
            Self::Integer { width, signed: true } => {
                let value = if width <= 32 { i64::from(bits as i32) } else { bits as i64 };
                if value < 0 {
                    out.push(b'-');
                }
                write_decimal(value.unsigned_abs(), out);
            }
            _ => write_decimal(bits, out),
        }
    }
}

impl std::fmt::Display for NumberType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Integer { width, signed: true } => write!(f, "signed {width}-bit integer"),
            Self::Integer { width, signed: false } => write!(f, "unsigned {width}-bit integer"),
            Self::Float { width, .. } => write!(f, "{width}-bit float"),
        }
    }
}

/// Whether `text` is negative, and the rest of it.
fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] | rest => (false, rest),
    }
}

/// An integer as C writes it. Unsigned hexadecimal is a bit pattern, even for a signed type.
#[inline]
fn parse_integer(text: &[u8], width: u32, signed: bool) -> Result<u64, NumberError> {
    let (negative, digits) = split_sign(text);
    let (radix, digits) = match digits {
        [b'0', b'x' | b'X', rest @ ..] => (16, rest),
        [b'0', _, ..] => (8, digits),
        _ => (10, digits),
    };
    if digits.is_empty() {
        return Err(NumberError::Syntax);
    }
    let magnitude = digits.iter().try_fold(0u64, |value, &digit| {
        let digit = char::from(digit).to_digit(radix).ok_or(NumberError::Syntax)?;
        value
            .checked_mul(radix.into())
            .and_then(|value| value.checked_add(digit.into()))
            .ok_or(NumberError::Range)
    })?;
    let unused = 64 - width;
    let all_ones = u64::MAX >> unused;
    let (limit, value) = match (signed, negative) {
        (false, true) => return Err(NumberError::Negative),
        (false, false) => (all_ones, magnitude),
        (true, true) => (all_ones / 2 + 1, magnitude.wrapping_neg()),
        (true, false) if radix == 16 => (all_ones, ((magnitude << unused) as i64 >> unused) as u64),
        (true, false) => (all_ones / 2, magnitude),
    };
    if magnitude <= limit { Ok(value) } else { Err(NumberError::Range) }
}

/// The number that `text` spells, if that is exactly how the number is printed.
#[inline]
pub(crate) fn canonical_decimal(text: &[u8]) -> Option<u32> {
    if !matches!(text, [b'0'] | [b'1'..=b'9', ..]) || text.len() > 10 {
        return None;
    }
    let add = |value: u64, &digit: &u8| digit.is_ascii_digit().then(|| value * 10 + u64::from(digit - b'0'));
    text.iter().try_fold(0, add)?.try_into().ok()
}

/// The number in the first `length` bytes of `text`, if it is canonical and has at most eight digits.
///
/// It reads eight bytes at once, so `text` must go on that far.
#[inline(always)]
pub(crate) fn short_decimal(text: &[u8], length: usize) -> Option<u32> {
    let bytes = u64::from_le_bytes(*text.first_chunk()?) ^ ZEROS;
    if !(1..=8).contains(&length) || (bytes as u8 == 0 && length > 1) {
        return None;
    }
    let digits = bytes << (64 - 8 * length);
    if (digits | digits.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080 != 0 {
        return None;
    }
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32)
}

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// The four digits of each number, one a byte with the first lowest.
static FOUR_DIGITS: [u32; 10_000] = {
    let mut table = [0; 10_000];
    let mut value = 0;
    while value < 10_000 {
        table[value as usize] =
            (value / 1000) | (value / 100 % 10) << 8 | (value / 10 % 10) << 16 | (value % 10) << 24;
        value += 1;
    }
    table
};

const NINE_DIGITS: u64 = 100_000_000;

/// Like [`FOUR_DIGITS`], for a number below [`NINE_DIGITS`].
#[inline(always)]
fn eight_digits(value: u32) -> u64 {
    u64::from(FOUR_DIGITS[(value / 10_000) as usize])
        | u64::from(FOUR_DIGITS[(value % 10_000) as usize]) << 32
}

/// The digits of a number that has at most eight, padded, and how many there are.
#[inline(always)]
pub(crate) fn decimal_digits(value: u64) -> Option<([u8; 8], usize)> {
    let digits = (value < NINE_DIGITS).then(|| eight_digits(value as u32))?;
    let zero_bits = (digits | 1 << 56).trailing_zeros() & !7;
    Some((((digits | ZEROS) >> zero_bits).to_le_bytes(), 8 - zero_bits as usize / 8))
}

#[inline]
pub(crate) fn write_decimal(value: u64, out: &mut Vec<u8>) {
    let Some((digits, length)) = decimal_digits(value) else {
        write_decimal(value / NINE_DIGITS, out);
        return out.extend_from_slice(
            &eight_digits((value % NINE_DIGITS) as u32).to_le_bytes().map(|digit| b'0' + digit),
        );
    };
    out.extend_from_slice(&digits);
    out.truncate(out.len() - digits.len() + length);
}
