//! The scalar types that operations work on.

use std::fmt;

use half::f16;
use spirvkit_core::Instruction;
use spirvkit_core::spec::{FPRoundingMode, Op};

use crate::{convert, halves};

/// A scalar type. Whether an integer has a sign is up to the operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
}

impl Scalar {
    /// What a type instruction declares, if that is a Boolean, an integer of 8, 16, 32 or 64 bits,
    /// or an IEEE 754 float.
    pub fn of(declaration: Instruction<'_>) -> Option<Self> {
        match (declaration.op(), declaration.words_from(2)) {
            (Op::TypeBool, _) => Some(Self::Bool),
            (Op::TypeInt, &[width, _]) => Self::integer(width),
            (Op::TypeFloat, [16]) => Some(Self::F16),
            (Op::TypeFloat, [32]) => Some(Self::F32),
            (Op::TypeFloat, [64]) => Some(Self::F64),
            _ => None,
        }
    }

    /// The integer type of `width` bits.
    pub fn integer(width: u32) -> Option<Self> {
        [Self::I8, Self::I16, Self::I32, Self::I64].into_iter().find(|scalar| scalar.width() == width)
    }

    /// How many bits a value has: 1 for a Boolean.
    #[inline]
    pub const fn width(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 => 64,
        }
    }

    /// How many bytes hold a value.
    #[inline]
    pub const fn bytes(self) -> usize {
        self.width().div_ceil(8) as usize
    }

    /// Whether it is a floating-point type.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// A value with every bit set.
    #[inline]
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width())
    }

    /// The bits as a signed integer.
    #[inline]
    pub const fn signed(self, bits: u64) -> i64 {
        let spare = 64 - self.width();
        (bits << spare) as i64 >> spare
    }

    /// The bits as a float of this width, widened exactly.
    #[inline]
    pub fn float(self, bits: u64) -> f64 {
        match self.width() {
            16 => halves::widen(f16::from_bits(bits as u16)).into(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The bits of the nearest float of this width.
    #[inline]
    pub fn from_float(self, value: f64) -> u64 {
        match self.width() {
            16 => halves::narrow_double(value).to_bits().into(),
            32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    /// The bits of the float of this width that `value` rounds to.
    pub fn round(self, value: f64, mode: FPRoundingMode) -> u64 {
        let nearest = self.from_float(value);
        convert::redirect(self, nearest, self.float(nearest).partial_cmp(&value), mode)
    }

    /// The bits of a value written as text: `true`, `-7`, `0x1f`, `2.5e3`, `inf`.
    ///
    /// An integer must fit the width as a signed or as an unsigned number.
    pub fn parse(self, text: &str) -> Option<u64> {
        match self {
            Self::Bool => match text {
                "true" | "1" => Some(1),
                "false" | "0" => Some(0),
                _ => None,
            },
            Self::F16 | Self::F32 | Self::F64 => {
                let value =
                    if self == Self::F32 { text.parse::<f32>().ok()?.into() } else { text.parse().ok()? };
                let bits = self.from_float(value);
                let overflows = self.float(bits).is_infinite() && text.contains(|c: char| c.is_ascii_digit());
                (!overflows).then_some(bits)
            }
            _ => {
                let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
                let hex = digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X"));
                let size = hex.map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16)).ok()?;
                let value = sign * i128::from(size);
                (-(1 << (self.width() - 1))..=self.mask().into())
                    .contains(&value)
                    .then_some(value as u64 & self.mask())
            }
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("Boolean"),
            _ => write!(f, "{}-bit {}", self.width(), if self.is_float() { "float" } else { "integer" }),
        }
    }
}
