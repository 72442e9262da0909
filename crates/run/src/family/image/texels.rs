//! Between stored texels and the lanes of their four components.

use bytemuck::Pod;

use super::Request;
use crate::TexelFormat;
use crate::image::format::{Encoding, Field};
use crate::image::srgb::SRGB;
use crate::machine::update;

/// The most lanes that are worked on at a time, so that what is made for them stays in the cache.
pub(super) const PIECE: usize = 256;

/// Four numbers for each lane of a piece.
pub(super) type Planes = [[u32; PIECE]; 4];

/// The bytes of a texel, as 32-bit words.
pub(super) trait Stored: Pod {
    const WORDS: usize = size_of::<Self>().div_ceil(4);

    #[inline(always)]
    fn words(self) -> [u32; 4] {
        let mut words = [0; 4];
        bytemuck::bytes_of_mut(&mut words)[..size_of::<Self>()].copy_from_slice(bytemuck::bytes_of(&self));
        words
    }

    #[inline(always)]
    fn from_words(words: [u32; 4]) -> Self {
        bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&words)[..size_of::<Self>()])
    }
}

impl Stored for u8 {}
impl Stored for u16 {}
impl Stored for u32 {}
impl Stored for [u32; 2] {}
impl Stored for [u32; 4] {}

/// Evaluates `$body` with the field's encoding and width as constants where they are usual, so that
/// loops are made for each.
macro_rules! specialized {
    ($format:expr, $field:expr, |$encoding:ident, $width:ident| $body:expr) => {
        specialized!(@ ($format.encoding(), $field.width), $encoding, $width, $body,
            Unorm 8, Unorm 16, Float 16, Float 32, Unsigned 8, Unsigned 16, Unsigned 32, Signed 32)
    };
    (@ $found:expr, $encoding:ident, $width:ident, $body:expr, $($name:ident $bits:literal),*) => {
        match $found {
            $((Encoding::$name, $bits) => {
                let ($encoding, $width) = (|| Encoding::$name, || $bits);
                $body
            })*
            (encoding, width) => {
                let ($encoding, $width) = (move || encoding, move || width);
                $body
            }
        }
    };
}

/// Whether the stored words are the first components as they are.
fn is_plain(format: TexelFormat) -> bool {
    format.elements().1 == 32 && format.is_in_order()
}

#[inline(always)]
fn unzip<T: Stored>(texels: &[T], [first, second, third, fourth]: [&mut [u32]; 4]) {
    crate::machine::vectorized(
        first,
        #[inline(always)]
        |first| {
            let others = second.iter_mut().zip(third).zip(fourth);
            for ((first, ((second, third), fourth)), texel) in first.iter_mut().zip(others).zip(texels) {
                let words = texel.words();
                *first = words[0];
                if T::WORDS > 1 {
                    *second = words[1];
                }
                if T::WORDS > 2 {
                    (*third, *fourth) = (words[2], words[3]);
                }
            }
        },
    );
}

/// Gives each of `components` its part of the `texels`. `spare` is room to work in.
pub(super) fn decode<T: Stored>(
    format: TexelFormat,
    texels: &[T],
    spare: &mut Planes,
    components: &mut [&mut [u32]; 4],
) {
    let mut is_stored = [false; 4];
    if is_plain(format) {
        unzip(texels, components.each_mut().map(|lanes| &mut **lanes));
        is_stored[..T::WORDS].fill(true);
    } else {
        let is_word = size_of::<T>() == 4;
        if !is_word {
            unzip(texels, spare.each_mut().map(|lanes| &mut lanes[..]));
        }
        for field in format.fields() {
            let words =
                if is_word { bytemuck::cast_slice(texels) } else { &spare[field.first as usize / 32][..] };
            for component in field.components.clone() {
                decode_field(format, &field, words, components[component]);
                is_stored[component] = true;
            }
        }
    }
    for component in (0..4).filter(|&component| !is_stored[component]) {
        let missing = if component == 3 { format.one() as u32 } else { 0 };
        update(components[component], &spare[0], |_, _| missing);
    }
}

fn decode_field(format: TexelFormat, field: &Field, words: &[u32], output: &mut [u32]) {
    let shift = field.first % 32;
    if field.is_srgb {
        let curve = &*SRGB;
        return update(output, words, |_, word| curve.decode((word >> shift) as u8).to_bits());
    }
    specialized!(format, field, |encoding, width| update(
        output,
        words,
        #[inline(always)]
        move |_, word: u32| encoding().decode((word >> shift & u32::MAX >> (32 - width())).into(), width())
            as u32
    ));
}

/// Makes `texels` from the `components`, which must be all that the format stores.
pub(super) fn encode<T: Stored>(
    request: &Request,
    format: TexelFormat,
    components: [&[u32]; 4],
    spare: &mut Planes,
    texels: &mut [T],
) {
    let mut words = components;
    if !is_plain(format) {
        spare[..T::WORDS].iter_mut().for_each(|words| words[..texels.len()].fill(0));
        for field in format.fields() {
            let words = &mut spare[field.first as usize / 32];
            encode_field(request.is_kernel, format, &field, components[field.components.start], words);
        }
        words = spare.each_ref().map(|words| &words[..]);
    }
    let [first, second, third, fourth] = words;
    crate::machine::vectorized(
        texels,
        #[inline(always)]
        |texels| {
            let others = second.iter().zip(third).zip(fourth);
            for ((texel, &first), ((&second, &third), &fourth)) in texels.iter_mut().zip(first).zip(others) {
                *texel = T::from_words([first, second, third, fourth]);
            }
        },
    );
}

fn encode_field(is_kernel: bool, format: TexelFormat, field: &Field, values: &[u32], words: &mut [u32]) {
    let shift = field.first % 32;
    if field.is_srgb {
        let curve = &*SRGB;
        return update(words, values, |word, value| {
            word | u32::from(curve.encode(f32::from_bits(value))) << shift
        });
    }
    specialized!(format, field, |encoding, width| update(
        words,
        values,
        #[inline(always)]
        move |word, value: u32| {
            let value = super::written(spirvkit_eval::Scalar::I32, is_kernel, encoding(), value.into());
            word | (encoding().encode(value, width()) as u32 & u32::MAX >> (32 - width())) << shift
        }
    ));
}
