//! Loops over lanes.

use bytemuck::Pod;

use super::raw::Simd;

/// Loops over lanes cover whole chunks of this many, so they need no remainder.
pub(crate) const CHUNK: usize = 32;

/// An unsigned integer that holds one lane's scalar.
pub(crate) trait Lane: Pod + Into<u64> + PartialEq {
    fn cut(bits: u64) -> Self;
    /// A sum that wraps around.
    fn plus(self, other: Self) -> Self;
}

macro_rules! lanes {
    ($($type:ty),*) => {$(
        impl Lane for $type {
            #[inline(always)]
            fn cut(bits: u64) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
        }
    )*};
}

lanes!(u8, u16, u32, u64);

/// Evaluates `$body` with `$T` as the [`Lane`] of `$size` bytes.
macro_rules! sized {
    ($size:expr, $T:ident => $body:expr) => {
        sized!(@ $size, $T, $body, 4 => u32, 8 => u64, 1 => u8, _ => u16)
    };
    (@ $size:expr, $T:ident, $body:expr, $($bytes:pat => $type:ty),*) => {
        match $size {
            $($bytes => {
                type $T = $type;
                $body
            })*
        }
    };
}
pub(crate) use sized;

/// Runs a loop over lanes, with vector instructions if the processor has them.
#[inline(always)]
pub(crate) fn vectorized<T: ?Sized, R>(output: &mut T, body: impl FnOnce(&mut T) -> R) -> R {
    match Simd::detect() {
        Some(simd) => simd.run(output, body),
        None => body(output),
    }
}

/// Gives each lane of `output` a function of itself and of the same lane of `input`.
#[inline(always)]
pub(crate) fn update<T: Copy, R: Copy>(output: &mut [R], input: &[T], function: impl Fn(R, T) -> R) {
    vectorized(
        output,
        #[inline(always)]
        move |output| {
            for (lane, &other) in output.iter_mut().zip(input) {
                *lane = function(*lane, other);
            }
        },
    );
}

/// Zero if there are no lanes.
#[inline(always)]
pub(crate) fn largest(lanes: &[u32]) -> u32 {
    vectorized(
        &mut (),
        #[inline(always)]
        |()| lanes.iter().fold(0, |most, &lane| lane.max(most)),
    )
}
