//! The usual reads and writes of one 2D image in a usual format, a chunk of lanes at a time.
//!
//! The results are those of the general code, bit for bit.

use std::array::from_fn;

use bytemuck::Pod;
use spirvkit_eval::Scalar;

use super::{Action, Request};
use crate::image::format::{Encoding, nearest_small};
use crate::machine::{Bytes, CHUNK, Call, Usage, vectorized};
use crate::object::BoundImage;
use crate::{Addressing, Filter};

type Chunk<T = u32> = [T; CHUNK];

/// The offset of a texel that the image does not have.
const OUTSIDE: u32 = u32::MAX;

/// A stored channel.
trait Channel: Pod + Into<u32> {
    fn cut(bits: u64) -> Self;
}

macro_rules! channels {
    ($($type:ty),*) => {$(
        impl Channel for $type {
            #[inline(always)]
            fn cut(bits: u64) -> Self {
                bits as Self
            }
        }
    )*};
}

channels!(u8, u16, u32);

struct Plane<'r, 'a> {
    request: &'r Request,
    image: &'r BoundImage,
    bytes: Bytes<'a>,
    encoding: Encoding,
    size: [i32; 2],
    addressing: [Addressing; 2],
    border: [u32; 4],
}

/// Carries out the request for all lanes, or gives `None` and leaves it to the general code.
pub(super) fn run(request: &Request, image: &BoundImage, call: &mut Call<'_, '_>) -> Option<()> {
    let (layout, sampler) = (&image.layout, &image.sampler);
    let extras =
        [&request.steps, &request.least_level, &request.offsets, &request.sample, &request.reference];
    let is_usual = matches!(request.action, Action::Fetch | Action::Sample | Action::Write)
        && (request.image.axes(), request.coordinates.len()) == (2, 2)
        && (layout.layers, layout.samples, request.channel.width()) == (1, 1, 32)
        && layout.format.is_in_order()
        && extras.iter().all(|operands| operands.is_empty())
        && request.level.clone().all(|level| call.uniform(level) == Some(0));
    let usage = if request.action == Action::Write { Usage::Write } else { Usage::Read };
    let bytes =
        call.unwatched(image.region, usage).filter(|bytes| is_usual && bytes.len() < OUTSIDE as usize)?;
    let is_sampled = request.action == Action::Sample;
    let border =
        if is_sampled { sampler.outside(layout.format, request.is_kernel) } else { layout.format.border() };
    let plane = Plane {
        request,
        image,
        bytes,
        encoding: layout.format.encoding(),
        size: [0, 1].map(|axis| layout.size[axis] as i32),
        addressing: [0, 1].map(|axis| if is_sampled { sampler.addressing[axis] } else { Addressing::None }),
        border: border.map(|channel| channel as u32),
    };
    call.fill_operands(request.coordinates.clone().chain(request.texel.clone()));
    match layout.format.elements() {
        (4, 32) => plane.run::<u32, 4>(call),
        (2, 32) => plane.run::<u32, 2>(call),
        (1, 32) => plane.run::<u32, 1>(call),
        (4, 16) => plane.run::<u16, 4>(call),
        (1, 16) => plane.run::<u16, 1>(call),
        (4, 8) => plane.run::<u8, 4>(call),
        (1, 8) => plane.run::<u8, 1>(call),
        _ => None,
    }
}

/// Applies `function` to each lane. Unlike `array::map`, this is always inlined.
#[inline(always)]
fn each<T: Copy + Default>(mut function: impl FnMut(usize) -> T) -> Chunk<T> {
    let mut chunk = [T::default(); CHUNK];
    chunk.iter_mut().enumerate().for_each(|(lane, value)| *value = function(lane));
    chunk
}

/// Evaluates `$body` with `$name` as the constant that `$value` equals, so that loops are made for each.
macro_rules! specialized {
    ($name:ident = $value:expr, [$($constant:expr),*] => $body:expr) => {
        match $value {
            $(found if found == $constant => {
                let $name = $constant;
                $body
            })*
            $name => $body,
        }
    };
}

impl Plane<'_, '_> {
    fn run<C: Channel, const N: usize>(&self, call: &mut Call<'_, '_>) -> Option<()>
    where
        [C; N]: Pod,
    {
        vectorized(
            call,
            #[inline(always)]
            |call| {
                if self.request.action == Action::Write {
                    return self.write::<C, N>(call);
                }
                for start in call.chunk_starts() {
                    let texels = self.read::<C, N>(self.coordinates(call, start));
                    texels
                        .iter()
                        .take(call.result_count())
                        .enumerate()
                        .for_each(|(at, lanes)| call.set_chunk(at, start, lanes));
                }
                Some(())
            },
        )
    }

    #[inline(always)]
    fn coordinates<'c>(&self, call: &'c Call<'_, '_>, start: usize) -> [&'c Chunk; 2] {
        [
            call.chunk(self.request.coordinates.start, start),
            call.chunk(self.request.coordinates.start + 1, start),
        ]
    }

    #[inline(always)]
    fn read<C: Channel, const N: usize>(&self, coordinates: [&Chunk; 2]) -> [Chunk; 4]
    where
        [C; N]: Pod,
    {
        let is_linear = self.request.action == Action::Sample
            && self.image.sampler.magnify == Filter::Linear
            && self.request.channel == Scalar::F32;
        let ((x, across), (y, down)) =
            (self.locate(coordinates, 0, is_linear), self.locate(coordinates, 1, is_linear));
        let mut sums = [[0; CHUNK]; 4];
        for corner in 0..4 {
            let (right, below) = (corner & 1, corner >> 1);
            let offsets =
                self.offsets(&self.address(&x, 0, right), &self.address(&y, 1, below), size_of::<[C; N]>());
            let texels = self.fetch::<C, N>(&offsets);
            if !is_linear {
                return texels;
            }
            let share = |share: f32, is_next| if is_next == 1 { share } else { 1.0 - share };
            let weights = each(|lane| share(across[lane], right) * share(down[lane], below));
            for (sum, values) in sums.iter_mut().zip(&texels) {
                let part = |lane: usize| {
                    if weights[lane] == 0.0 { 0.0 } else { weights[lane] * f32::from_bits(values[lane]) }
                };
                *sum = each(|lane| (f32::from_bits(sum[lane]) + part(lane)).to_bits());
            }
        }
        sums
    }

    /// The first texel on an axis, and the weight of the next.
    #[inline(always)]
    fn locate(&self, coordinates: [&Chunk; 2], axis: usize, is_linear: bool) -> (Chunk<i32>, Chunk<f32>) {
        let at = coordinates[axis];
        if self.request.has_integer_coordinates {
            return (bytemuck::cast(*at), [0.0; CHUNK]);
        }
        let (sampler, extent, is_kernel) =
            (self.image.sampler, self.size[axis] as f32, self.request.is_kernel);
        let back = if is_linear { 0.5 } else { 0.0 };
        let starts =
            each(|lane| sampler.unnormalize(f32::from_bits(at[lane]), axis, extent, is_kernel) - back);
        let floors = each(|lane| starts[lane].floor());
        let is_small = floors.iter().fold(true, |all, floor| all & (floor.abs() < (1 << 22) as f32));
        let first = if is_small {
            each(|lane| nearest_small(floors[lane]))
        } else {
            each(|lane| floors[lane] as i32)
        };
        (first, each(|lane| starts[lane] - floors[lane]))
    }

    #[inline(always)]
    fn address(&self, at: &Chunk<i32>, axis: usize, step: i32) -> Chunk<i32> {
        let (extent, at) = (self.size[axis], each(|lane| at[lane].saturating_add(step)));
        match self.addressing[axis] {
            Addressing::ClampToEdge => each(|lane| Addressing::ClampToEdge.apply(at[lane], extent)),
            Addressing::None | Addressing::ClampToBorder => at,
            _ if at.iter().fold(0, |most, &at| most.max(at as u32)) < extent as u32 => at,
            mode => each(|lane| mode.apply(at[lane], extent)),
        }
    }

    #[inline(always)]
    fn offsets(&self, x: &Chunk<i32>, y: &Chunk<i32>, texel_bytes: usize) -> Chunk {
        let [width, height] = self.size.map(i32::cast_unsigned);
        each(|lane| {
            let (x, y) = (x[lane] as u32, y[lane] as u32);
            let offset = y.wrapping_mul(width).wrapping_add(x).wrapping_mul(texel_bytes as u32);
            if (x < width) & (y < height) { offset } else { OUTSIDE }
        })
    }

    #[inline(always)]
    fn fetch<C: Channel, const N: usize>(&self, offsets: &Chunk) -> [Chunk; 4]
    where
        [C; N]: Pod,
    {
        let mut stored = [[C::zeroed(); N]; CHUNK];
        let is_inside = offsets.iter().fold(0, |most, &offset| most.max(offset)) != OUTSIDE;
        if is_inside && is_row(offsets, size_of::<[C; N]>()) {
            self.bytes.read(offsets[0] as usize, bytemuck::cast_slice_mut(&mut stored));
        } else {
            let safe = each(|lane| if offsets[lane] == OUTSIDE { 0 } else { offsets[lane] });
            stored.iter_mut().zip(safe).for_each(|(texel, offset)| *texel = self.bytes.get(offset as usize));
        }
        let mut texels = [[0; CHUNK], [0; CHUNK], [0; CHUNK], [self.image.layout.format.one() as u32; CHUNK]];
        for lane in 0..CHUNK {
            (0..N).for_each(|channel| texels[channel][lane] = stored[lane][channel].into());
        }
        let width = 8 * size_of::<C>() as u32;
        for values in texels[..N].iter_mut().filter(|_| width < 32) {
            specialized!(encoding = self.encoding, [Encoding::Unorm, Encoding::Unsigned] => {
                *values = each(|lane| encoding.decode(values[lane].into(), width) as u32);
            });
        }
        for (values, border) in texels.iter_mut().zip(self.border).filter(|_| !is_inside) {
            *values = each(|lane| if offsets[lane] == OUTSIDE { border } else { values[lane] });
        }
        texels
    }

    /// Gives up at a lane that is outside. Writing the earlier lanes again does no harm.
    #[inline(always)]
    fn write<C: Channel, const N: usize>(&self, call: &Call<'_, '_>) -> Option<()>
    where
        [C; N]: Pod,
    {
        let texel = &self.request.texel;
        (texel.len() >= N).then_some(())?;
        for start in call.chunk_starts() {
            let ([x, y], flags) = (self.coordinates(call, start), call.chunk_flags(start));
            let offsets = self.offsets(bytemuck::cast_ref(x), bytemuck::cast_ref(y), size_of::<[C; N]>());
            let stored = self.encode::<C, N>(from_fn(|channel| call.chunk(texel.start + channel, start)));
            let most = (0..CHUNK).fold(0, |most, lane| most.max(offsets[lane] * u32::from(flags[lane] & 1)));
            if most == OUTSIDE {
                return None;
            } else if *flags == [1; CHUNK] && is_row(&offsets, size_of::<[C; N]>()) {
                self.bytes.write(offsets[0] as usize, bytemuck::cast_slice(&stored));
            } else {
                (0..CHUNK)
                    .filter(|&lane| flags[lane] != 0)
                    .for_each(|lane| self.bytes.put(offsets[lane] as usize, stored[lane]));
            }
        }
        Some(())
    }

    #[inline(always)]
    fn encode<C: Channel, const N: usize>(&self, channels: [&Chunk; N]) -> Chunk<[C; N]> {
        let (width, mut values) = (8 * size_of::<C>() as u32, channels.map(|lanes| *lanes));
        for values in values.iter_mut().filter(|_| width < 32) {
            specialized!(encoding = self.encoding, [Encoding::Unorm, Encoding::Unsigned] => {

                *values = each(|lane| encoding.encode(self.request.written(encoding, values[lane].into()), width) as u32);
            });
        }
        let mut stored = [[C::zeroed(); N]; CHUNK];
        for lane in 0..CHUNK {
            (0..N).for_each(|channel| stored[lane][channel] = C::cut(values[channel][lane].into()));
        }
        stored
    }
}

/// Whether each texel follows the one before.
#[inline(always)]
fn is_row(offsets: &Chunk, texel_bytes: usize) -> bool {
    let expected = |lane: usize| offsets[0].wrapping_add((lane * texel_bytes) as u32);
    (0..CHUNK).fold(0, |differences, lane| differences | offsets[lane] ^ expected(lane)) == 0
}
