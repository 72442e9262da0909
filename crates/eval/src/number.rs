//! Rust's numbers as the values of scalar types.

use half::f16;

use crate::halves;

/// A Rust type that an operation takes or gives.
pub trait Number: Copy + PartialOrd + Send + Sync + 'static {
    /// The unsigned integer of the same size. A Boolean is a byte that holds 0 or 1.
    type Raw: bytemuck::Pod + Send + Sync + Into<u64>;
    /// The number with these bits.
    fn from_raw(raw: Self::Raw) -> Self;
    /// The number's bits.
    fn to_raw(self) -> Self::Raw;
    /// The number with the low bits of `bits`.
    fn from_low_bits(bits: u64) -> Self;

    /// Whether it is a NaN.
    #[inline(always)]
    #[allow(clippy::eq_op)]
    fn is_unordered(self) -> bool {
        self != self
    }
}

macro_rules! number {
    ($($type:ty, $raw:ty, $from:expr, $to:expr;)*) => {$(
        impl Number for $type {
            type Raw = $raw;

            #[inline(always)]
            fn from_raw(raw: $raw) -> Self {
                $from(raw)
            }

            #[inline(always)]
            fn to_raw(self) -> $raw {
                $to(self)
            }

            #[inline(always)]
            fn from_low_bits(bits: u64) -> Self {
                Self::from_raw(bits as $raw)
            }
        }
    )*};
}

number! {
    bool, u8, |raw| raw != 0, u8::from;
    u8, u8, u8::from, u8::from;
    u16, u16, u16::from, u16::from;
    u32, u32, u32::from, u32::from;
    u64, u64, u64::from, u64::from;
    i8, u8, u8::cast_signed, i8::cast_unsigned;
    i16, u16, u16::cast_signed, i16::cast_unsigned;
    i32, u32, u32::cast_signed, i32::cast_unsigned;
    i64, u64, u64::cast_signed, i64::cast_unsigned;
    f16, u16, f16::from_bits, f16::to_bits;
    f32, u32, f32::from_bits, f32::to_bits;
    f64, u64, f64::from_bits, f64::to_bits;
}

/// Evaluates `$body` with `$U` and `$S` as the unsigned and signed types of an integer scalar.
/// For any other scalar the calling function returns `None`.
macro_rules! integers {
    ($scalar:expr, $U:ident, $S:ident => $body:expr) => {
        integers!(@ $scalar, $U, $S, $body, I8 u8 i8, I16 u16 i16, I32 u32 i32, I64 u64 i64)
    };
    (@ $scalar:expr, $U:ident, $S:ident, $body:expr, $($name:ident $unsigned:ident $signed:ident),*) => {
        match $scalar {
            $(#[allow(dead_code, clippy::unnecessary_cast)]
            $crate::Scalar::$name => {
                type $U = $unsigned;
                type $S = $signed;
                $body
            })*
            _ => return None,
        }
    };
}

/// Like `integers!`, with `$F` as the type of a float scalar.
macro_rules! floats {
    ($scalar:expr, $F:ident => $body:expr) => {
        floats!(@ $scalar, $F, $body, F16 half::f16, F32 f32, F64 f64)
    };
    (@ $scalar:expr, $F:ident, $body:expr, $($name:ident $float:ty),*) => {
        match $scalar {
            $(#[allow(clippy::unnecessary_cast)]
            $crate::Scalar::$name => {
                type $F = $float;
                $body
            })*
            _ => return None,
        }
    };
}

/// A float, and the type that its arithmetic is done in.
pub(crate) trait Float: Number {
    /// The type itself; or for half, one wide enough that rounding twice is harmless.
    type Wide;
    fn wide(self) -> Self::Wide;
    fn narrow(wide: Self::Wide) -> Self;
    /// `self * factor + addend`, rounded once.
    fn fused(self, factor: Self, addend: Self) -> Self;
}

macro_rules! float {
    ($($type:ty, $wide:ty, $widen:expr, $narrow:expr, $fused:expr;)*) => {$(
        impl Float for $type {
            type Wide = $wide;

            #[inline(always)]
            fn wide(self) -> $wide {
                $widen(self)
            }

            #[inline(always)]
            fn narrow(wide: $wide) -> Self {
                $narrow(wide)
            }

            #[inline(always)]
            fn fused(self, factor: Self, addend: Self) -> Self {
                $fused(self.wide(), factor.wide(), addend.wide())
            }
        }
    )*};
}

float! {
    f16, f32, halves::widen, halves::narrow, |a, b, c| halves::narrow_double(f64::from(a * b) + f64::from(c));
    f32, f32, f32::from, f32::from, f32::mul_add;
    f64, f64, f64::from, f64::from, f64::mul_add;
}
