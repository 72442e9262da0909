//! The usual reads and writes of one 2D image in a usual format, a chunk of lanes at a time.
//!
//! The results are those of the general code, bit for bit.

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

/// Rows of texels are copied this many at a time, so that narrow work-groups gain too.
const RUN: usize = 8;

/// A stored channel.
trait Channel: Pod + Into<u32> {
    fn cut(bits: u32) -> Self;
}

macro_rules! channels {
    ($($type:ty),*) => {$(
        impl Channel for $type {
            #[inline(always)]
            fn cut(bits: u32) -> Self {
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
    /// Which of red, green, blue and alpha each stored channel is.
    components: [usize; 4],
    one: u32,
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
        && extras.iter().all(|operands| operands.is_empty())
        && request.level.clone().all(|level| call.uniform(level) == Some(0));
    let components = layout.format.components().filter(|_| is_usual)?;
    let usage = if request.action == Action::Write { Usage::Write } else { Usage::Read };
    let bytes = call.unwatched(image.region, usage).filter(|bytes| bytes.len() < OUTSIDE as usize)?;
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
        components,
        one: layout.format.one() as u32,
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

/// `CHUNK`, hidden from the optimiser: it transposes well in a loop, but not in one that it has unrolled.
#[inline(always)]
fn chunk_end() -> usize {
    std::hint::black_box(CHUNK).min(CHUNK)
}

#[inline(always)]
fn each<T: Copy + Default>(value_of: impl Fn(usize) -> T) -> Chunk<T> {
    let (mut chunk, mut lane) = ([T::default(); CHUNK], 0);
    while lane < CHUNK {
        chunk[lane] = value_of(lane);
        lane += 1;
    }
    chunk
}

/// A chunk with the value of `$body` for each lane. Unlike `array::from_fn`, it is always inlined into the vector code.
macro_rules! lanes {
    ($lane:ident => $body:expr) => {{
        each(
            #[inline(always)]
            |$lane: usize| $body,
        )
    }};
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
        let Request { action, channel, .. } = *self.request;
        if action == Action::Write {
            return vectorized(
                call,
                #[inline(always)]
                |call| self.write::<C, N>(call),
            );
        }
        if action == Action::Sample && self.image.sampler.magnify == Filter::Linear && channel == Scalar::F32
        {
            vectorized(
                call,
                #[inline(always)]
                |call| self.read_linear::<C, N>(call),
            );
        } else {
            vectorized(
                call,
                #[inline(always)]
                |call| self.read_nearest::<C, N>(call),
            );
        }
        Some(())
    }

    #[inline(always)]
    fn coordinate<'c>(&self, call: &'c Call<'_, '_>, axis: usize, start: usize) -> &'c Chunk {
        call.chunk(self.request.coordinates.start + axis, start)
    }

    #[inline(always)]
    fn read_nearest<C: Channel, const N: usize>(&self, call: &mut Call<'_, '_>)
    where
        [C; N]: Pod,
    {
        let (mut texels, mut channels) = ([[C::zeroed(); N]; CHUNK], [[0; CHUNK]; 4]);
        for start in call.chunk_starts() {
            let offsets;
            let outside = if let Some(runs) = self.runs(call, start, size_of::<[C; N]>()) {
                self.fetch_runs(runs, &mut texels);
                None
            } else {
                let x = self.address(self.locate(self.coordinate(call, 0, start), 0, 0.0).0, 0);
                let y = self.address(self.locate(self.coordinate(call, 1, start), 1, 0.0).0, 1);
                offsets = self.offsets(&x, &y, size_of::<[C; N]>());
                self.fetch(&offsets, &mut texels)
            };
            self.decode(&texels, outside, &mut channels);
            self.give(call, start, &channels);
        }
    }

    #[inline(always)]
    fn read_linear<C: Channel, const N: usize>(&self, call: &mut Call<'_, '_>)
    where
        [C; N]: Pod,
    {
        let (mut texels, mut channels) = ([[C::zeroed(); N]; CHUNK], [[0; CHUNK]; 4]);
        for start in call.chunk_starts() {
            let (x, across) = self.locate(self.coordinate(call, 0, start), 0, 0.5);
            let (y, down) = self.locate(self.coordinate(call, 1, start), 1, 0.5);
            let columns = [self.address(x, 0), self.address(lanes!(lane => x[lane].saturating_add(1)), 0)];
            let rows = [self.address(y, 1), self.address(lanes!(lane => y[lane].saturating_add(1)), 1)];
            let column_shares = [lanes!(lane => 1.0 - across[lane]), across];
            let row_shares = [lanes!(lane => 1.0 - down[lane]), down];
            let mut sums = [[0.0; CHUNK]; 4];
            for corner in 0..4 {
                let (right, below) = (corner & 1, corner >> 1);
                let offsets = self.offsets(&columns[right], &rows[below], size_of::<[C; N]>());
                let outside = self.fetch(&offsets, &mut texels);
                let weights = lanes!(lane => column_shares[right][lane] * row_shares[below][lane]);
                self.decode(&texels, outside, &mut channels);
                for (sum, values) in sums.iter_mut().zip(&channels) {
                    for lane in 0..CHUNK {
                        let part = weights[lane] * f32::from_bits(values[lane]);
                        sum[lane] += if weights[lane] == 0.0 { 0.0 } else { part };
                    }
                }
            }
            self.give(call, start, bytemuck::cast_ref(&sums));
        }
    }

    /// The texel that lies `back` before each coordinate, and the weight of the next.
    #[inline(always)]
    fn locate(&self, at: &Chunk, axis: usize, back: f32) -> (Chunk<i32>, Chunk<f32>) {
        if self.request.has_integer_coordinates {
            return (lanes!(lane => at[lane] as i32), [0.0; CHUNK]);
        }
        let (sampler, extent, is_kernel) =
            (self.image.sampler, self.size[axis] as f32, self.request.is_kernel);
        let starts =
            lanes!(lane => sampler.unnormalize(f32::from_bits(at[lane]), axis, extent, is_kernel) - back);
        let floors = lanes!(lane => starts[lane].floor());
        let is_small = largest(&lanes!(lane => floors[lane].abs().to_bits())) < ((1 << 22) as f32).to_bits();
        let first = if is_small {
            lanes!(lane => nearest_small(floors[lane]))
        } else {
            lanes!(lane => floors[lane] as i32)
        };
        (first, lanes!(lane => starts[lane] - floors[lane]))
    }

    #[inline(always)]
    fn address(&self, at: Chunk<i32>, axis: usize) -> Chunk {
        let (extent, plain) = (self.size[axis], lanes!(lane => at[lane] as u32));
        match self.addressing[axis] {
            Addressing::ClampToEdge => lanes!(lane => Addressing::ClampToEdge.apply(at[lane], extent) as u32),
            Addressing::None | Addressing::ClampToBorder => plain,
            _ if largest(&plain) < extent as u32 => plain,
            mode => lanes!(lane => mode.apply(at[lane], extent) as u32),
        }
    }

    #[inline(always)]
    fn offsets(&self, x: &Chunk, y: &Chunk, texel_bytes: usize) -> Chunk {
        let (width, height) = (self.size[0] as u32, self.size[1] as u32);
        lanes!(lane => {
            let offset = y[lane].wrapping_mul(width).wrapping_add(x[lane]).wrapping_mul(texel_bytes as u32);
            if (x[lane] < width) & (y[lane] < height) { offset } else { OUTSIDE }
        })
    }

    /// The offset of each run of a chunk's lanes, if all runs are rows of texels inside the image.
    #[inline(always)]
    fn runs(&self, call: &Call<'_, '_>, start: usize, texel_bytes: usize) -> Option<[usize; CHUNK / RUN]> {
        let x = self.coordinate(call, 0, start).as_chunks::<RUN>().0;
        let y = self.coordinate(call, 1, start).as_chunks::<RUN>().0;
        let (width, height) = (self.size[0] as usize, self.size[1] as usize);
        let (mut offsets, mut fit) = ([0; CHUNK / RUN], self.request.has_integer_coordinates);
        for (at, offset) in offsets.iter_mut().enumerate() {
            let (left, row) = (x[at][0], y[at][0]);
            let mut differences = 0;
            for lane in 0..RUN {
                differences |= x[at][lane].wrapping_sub(lane as u32) ^ left | y[at][lane] ^ row;
            }
            fit &= (differences == 0) & (left as usize + RUN <= width) & ((row as usize) < height);
            *offset = (row as usize * width + left as usize).wrapping_mul(texel_bytes);
        }
        fit.then_some(offsets)
    }

    #[inline(always)]
    fn fetch_runs<T: Pod>(&self, offsets: [usize; CHUNK / RUN], texels: &mut Chunk<T>) {
        for (at, run) in texels.as_chunks_mut::<RUN>().0.iter_mut().enumerate() {
            *run = self.bytes.get(offsets[at]);
        }
    }

    /// Reads the stored texels. If any is outside, gives the offsets back.
    #[inline(always)]
    fn fetch<'o, T: Pod>(&self, offsets: &'o Chunk, texels: &mut Chunk<T>) -> Option<&'o Chunk> {
        let mut lane = 0;
        while lane < CHUNK {
            texels[lane] = self.bytes.get(if offsets[lane] == OUTSIDE { 0 } else { offsets[lane] as usize });
            lane += 1;
        }
        (largest(offsets) == OUTSIDE).then_some(offsets)
    }

    /// Splits texels into their channels, in the order in which those are stored.
    #[inline(always)]
    fn decode<C: Channel, const N: usize>(
        &self,
        texels: &Chunk<[C; N]>,
        outside: Option<&Chunk>,
        channels: &mut [Chunk; 4],
    ) where
        [C; N]: Pod,
    {
        let width = 8 * size_of::<C>() as u32;
        for lane in 0..chunk_end() {
            for channel in 0..4 {
                channels[channel][lane] = match (N, width) {
                    _ if channel >= N => {
                        if channel == 3 {
                            self.one
                        } else {
                            0
                        }
                    }
                    (4, 8) => bytemuck::cast::<_, u32>(texels[lane]) >> (8 * channel) & 0xff,
                    _ => texels[lane][channel].into(),
                };
            }
        }
        for values in &mut channels[..if width < 32 { N } else { 0 }] {
            specialized!(encoding = self.encoding, [Encoding::Unorm, Encoding::Unsigned] => {
                for value in values {
                    *value = encoding.decode((*value).into(), width) as u32;
                }
            });
        }
        let Some(offsets) = outside else { return };
        for (channel, values) in channels.iter_mut().enumerate() {
            let border = self.border[self.components[channel]];
            *values = lanes!(lane => if offsets[lane] == OUTSIDE { border } else { values[lane] });
        }
    }

    #[inline(always)]
    fn give(&self, call: &mut Call<'_, '_>, start: usize, channels: &[Chunk; 4]) {
        for (channel, values) in channels.iter().enumerate() {
            if self.components[channel] < call.result_count() {
                call.set_chunk(self.components[channel], start, values);
            }
        }
    }

    /// Gives up at a lane that is outside. Writing the earlier lanes again does no harm.
    #[inline(always)]
    fn write<C: Channel, const N: usize>(&self, call: &Call<'_, '_>) -> Option<()>
    where
        [C; N]: Pod,
    {
        let (operands, mut texels) = (&self.request.texel, [[C::zeroed(); N]; CHUNK]);
        (operands.len() >= N).then_some(())?;
        for start in call.chunk_starts() {
            let mut channels = [[0; CHUNK]; N];
            for (channel, values) in channels.iter_mut().enumerate() {
                *values = self.encode::<C>(call.chunk(operands.start + self.components[channel], start));
            }
            for lane in 0..chunk_end() {
                for channel in 0..N {
                    texels[lane][channel] = C::cut(channels[channel][lane]);
                }
            }
            let flags = call.chunk_flags(start);
            if let Some(runs) = self.runs(call, start, size_of::<[C; N]>()).filter(|_| *flags == [1; CHUNK]) {
                for (at, run) in texels.as_chunks::<RUN>().0.iter().enumerate() {
                    self.bytes.put(runs[at], *run);
                }
                continue;
            }
            let offsets = self.offsets(
                self.coordinate(call, 0, start),
                self.coordinate(call, 1, start),
                size_of::<[C; N]>(),
            );
            for lane in (0..CHUNK).filter(|&lane| flags[lane] != 0) {
                (offsets[lane] != OUTSIDE).then(|| self.bytes.put(offsets[lane] as usize, texels[lane]))?;
            }
        }
        Some(())
    }

    #[inline(always)]
    fn encode<C: Channel>(&self, values: &Chunk) -> Chunk {
        let width = 8 * size_of::<C>() as u32;
        if width == 32 {
            return *values;
        }
        specialized!(encoding = self.encoding, [Encoding::Unorm, Encoding::Unsigned] => {
            lanes!(lane => encoding.encode(self.request.written(encoding, values[lane].into()), width) as u32)
        })
    }
}

#[inline(always)]
fn largest(values: &Chunk) -> u32 {
    let mut most = 0;
    for &value in values {
        most = value.max(most);
    }
    most
}
