//! The usual reads and writes of one level of one image, for many lanes at a time.
//!
//! The results are those of the general code, bit for bit.

use std::ops::Range;

use super::texels::{self, PIECE, Planes, Stored};
use super::{Action, Request};
use crate::image::format::{nearest_small, to_float};
use crate::machine::{Bytes, Call, Usage, largest, update};
use crate::object::BoundImage;
use crate::{Addressing, Filter, Sampler, TexelFormat};

/// The offset of a texel that the image does not have. A sum with it saturates.
const OUTSIDE: u32 = u32::MAX;

/// Room for the work on one piece of a batch.
pub(crate) struct ImageRoom {
    texels: Planes,
    words: Planes,
    /// The components of one corner of a filter, and those that an instruction has no result for.
    corner: Planes,
    unwanted: Planes,
    /// For each axis, what the first and the next texel add to the offset.
    steps: [Planes; 2],
    /// For each axis, the weight of the next texel.
    shares: Planes,
    offsets: [u32; PIECE],
    weights: [u32; PIECE],
}

impl Default for ImageRoom {
    fn default() -> Self {
        let (lanes, planes) = ([0; PIECE], [[0; PIECE]; 4]);
        let [texels, words, corner, unwanted, shares] = [planes; 5];
        Self { texels, words, corner, unwanted, steps: [planes; 2], shares, offsets: lanes, weights: lanes }
    }
}

/// A coordinate: x, y, z or the layer.
#[derive(Clone, Copy)]
struct Axis {
    extent: u32,
    /// The bytes from one texel to the next.
    stride: u32,
    addressing: Addressing,
}

impl Axis {
    #[inline(always)]
    fn step(self, index: i32) -> u32 {
        if (index as u32) < self.extent { (index as u32).wrapping_mul(self.stride) } else { OUTSIDE }
    }

    /// What a coordinate adds to the offset.
    #[inline(always)]
    fn addressed(self, at: i32) -> u32 {
        self.step(self.addressing.apply(at, self.extent as i32))
    }

    /// Turns coordinates into what they add to the offset.
    fn address(self, lanes: &mut [u32]) {
        let none = &[(); PIECE];
        match self.addressing {
            Addressing::ClampToEdge => {
                let edge = move |at| Self { addressing: Addressing::ClampToEdge, ..self }.addressed(at);
                update(lanes, none, |at, ()| edge(at as i32));
            }
            Addressing::Repeat | Addressing::Mirror | Addressing::MirrorOnce
                if largest(lanes) >= self.extent =>
            {
                update(lanes, none, |at, ()| self.addressed(at as i32));
            }
            _ => update(lanes, none, |at, ()| self.step(at as i32)),
        }
    }
}

struct Level<'r, 'a> {
    request: &'r Request,
    format: TexelFormat,
    sampler: Sampler,
    bytes: Bytes<'a>,
    axes: smallvec::SmallVec<[Axis; 4]>,
    is_linear: bool,
    border: [u32; 4],
}

/// Carries out the request for all lanes, or gives `None` and leaves it to the general code.
pub(super) fn run(request: &Request, image: &BoundImage, call: &mut Call<'_, '_>) -> Option<()> {
    let level = Level::new(request, image, call)?;
    let run = match image.layout.format.bytes() {
        1 => Level::run::<u8>,
        2 => Level::run::<u16>,
        4 => Level::run::<u32>,
        8 => Level::run::<[u32; 2]>,
        16 => Level::run::<[u32; 4]>,
        _ => return None,
    };
    let mut room = call.machine.image_room.take().unwrap_or_default();
    let outcome = run(&level, call, &mut room);
    call.machine.image_room = Some(room);
    outcome
}

impl<'r, 'a> Level<'r, 'a> {
    fn new(request: &'r Request, image: &BoundImage, call: &mut Call<'_, 'a>) -> Option<Self> {
        let (BoundImage { layout, sampler, .. }, is_sampled) = (*image, request.action == Action::Sample);
        let (format, spatial) = (layout.format, request.image.axes());
        let extras =
            [&request.steps, &request.least_level, &request.offsets, &request.sample, &request.reference];
        let is_usual = matches!(request.action, Action::Fetch | Action::Sample | Action::Write)
            && !(is_sampled && request.image.is_cube())
            && request.coordinates.len() == spatial + usize::from(request.image.has_layers())
            && (layout.samples, request.channel.width()) == (1, 32)
            && format.elements().1 <= 32
            && extras.iter().all(|operands| operands.is_empty());
        let stated =
            request.level.clone().next().map_or(Some(0), |level| call.uniform(level)).filter(|_| is_usual)?;
        let number = match sampler.level(to_float(stated), layout.levels) {
            _ if !is_sampled => stated as u32,
            level => (level.fract() == 0.0).then_some(level as u32)?,
        };
        let usage = if request.action == Action::Write { Usage::Write } else { Usage::Read };
        let bytes = call.unwatched(image.region, usage).filter(|_| number < layout.levels)?;
        let bytes =
            Some(bytes.from(layout.level_start(number))).filter(|bytes| bytes.len() < OUTSIDE as usize)?;
        let extents = layout.level_size(number).into_iter().take(spatial).chain([layout.layers]);
        let mut next_stride = format.bytes() as u32;
        let axis = |(at, extent): (usize, u32)| {
            let addressing = match () {
                () if !is_sampled => Addressing::None,
                () if at == spatial => Addressing::ClampToEdge,
                () => sampler.addressing[at],
            };
            next_stride *= extent;
            Axis { extent, stride: next_stride / extent, addressing }
        };
        let border = if is_sampled { sampler.outside(format, request.is_kernel) } else { format.border() };
        Some(Self {
            request,
            format,
            sampler,
            bytes,
            axes: extents.take(request.coordinates.len()).enumerate().map(axis).collect(),
            is_linear: is_sampled
                && !format.is_integer()
                && sampler.filter(to_float(stated)) == Filter::Linear,
            border: border.map(|channel| channel as u32),
        })
    }

    fn run<T: Stored>(&self, call: &mut Call<'_, '_>, room: &mut ImageRoom) -> Option<()> {
        let (lanes, coordinates) = (call.lanes(), &self.request.coordinates);
        let is_in_rows = self.request.has_integer_coordinates
            && coordinates
                .clone()
                .all(|operand| call.step_in_row(operand) == Some((operand == coordinates.start).into()))
            && call.row_length() >= 8;
        let mut pieces = lanes.clone().step_by(PIECE).map(|start| start..lanes.end.min(start + PIECE));
        if self.request.action == Action::Write {
            let needed = self.format.fields().map(|field| field.components.start).max();
            (needed < Some(self.request.texel.len())).then_some(())?;
            return pieces.try_for_each(|piece| self.write::<T>(call, piece, is_in_rows, room));
        }
        call.fill_operands(coordinates.clone().filter(|_| !is_in_rows));
        call.with_results(|call, results| {
            for piece in pieces {
                let mut results = results.iter_mut().map(|lanes| &mut lanes[piece.clone()]);
                let ImageRoom { texels, words, corner, unwanted, steps, shares, offsets, weights } = room;
                let mut output =
                    unwanted.each_mut().map(|lanes| results.next().unwrap_or(&mut lanes[..piece.len()]));
                let (texels, offsets) = (as_texels::<T>(texels, piece.len()), &mut offsets[..piece.len()]);
                if is_in_rows {
                    self.read_rows(call, piece, texels, words, &mut output);
                    continue;
                }
                self.locate(call, piece, steps, shares);
                if !self.is_linear {
                    self.sum_steps(0, steps, offsets);
                    self.gather(offsets, texels, words, &mut output);
                    continue;
                }
                for number in 0..1 << self.request.image.axes() {
                    self.sum_steps(number, steps, offsets);
                    let mut values = corner.each_mut().map(|lanes| &mut lanes[..offsets.len()]);
                    self.gather(offsets, texels, words, &mut values);
                    self.weigh(number, shares, &mut weights[..offsets.len()]);
                    output
                        .iter_mut()
                        .zip(values)
                        .for_each(|(sums, values)| add_weighted(sums, values, weights, number));
                }
            }
        });
        Some(())
    }

    /// The x of a lane, and the offset of its row.
    fn row(&self, call: &Call<'_, '_>, lane: usize) -> (i32, u32) {
        let at = |axis: usize| call.get(self.request.coordinates.start + axis, lane) as i32;
        (
            at(0),
            (1..self.axes.len()).fold(0, |sum, axis| self.axes[axis].addressed(at(axis)).saturating_add(sum)),
        )
    }

    /// Reads for lanes whose x counts up along each row of the batch.
    fn read_rows<T: Stored>(
        &self,
        call: &Call<'_, '_>,
        piece: Range<usize>,
        texels: &mut [T],
        spare: &mut Planes,
        output: &mut [&mut [u32]; 4],
    ) {
        let mut outside = smallvec::SmallVec::<[usize; 32]>::new();
        for run in call.rows(piece.clone()) {
            let ((x, row), first) = (self.row(call, run.start), run.start - piece.start);
            let lane_of = |column: i64| (column - i64::from(x)).clamp(0, run.len() as i64) as usize;
            let inner = if row == OUTSIDE { 0..0 } else { lane_of(0)..lane_of(self.axes[0].extent.into()) };
            let offset =
                |lane: usize| self.axes[0].addressed(x.wrapping_add(lane as i32)).saturating_add(row);
            if !inner.is_empty() {
                self.bytes.read_row(offset(inner.start) as usize, &mut texels[first..][inner.clone()]);
            }
            for lane in (0..inner.start).chain(inner.end..run.len()) {
                match offset(lane) {
                    OUTSIDE => outside.push(first + lane),
                    offset => texels[first + lane] = self.bytes.get(offset as usize),
                }
            }
        }
        texels::decode(self.format, texels, spare, output);
        for (lanes, border) in output.iter_mut().zip(self.border) {
            outside.iter().for_each(|&lane| lanes[lane] = border);
        }
    }

    /// Finds the steps of the texels that are read, and with a linear filter, those and the shares of the next.
    fn locate(
        &self,
        call: &Call<'_, '_>,
        piece: Range<usize>,
        [first, next]: &mut [Planes; 2],
        shares: &mut Planes,
    ) {
        for (number, axis) in self.axes.iter().enumerate() {
            let at = &call.operand(self.request.coordinates.start + number)[piece.clone()];
            let (first, next) = (&mut first[number][..at.len()], &mut next[number][..at.len()]);
            let is_layer = number == self.request.image.axes();
            if self.request.has_integer_coordinates {
                update(first, at, |_, at| at);
            } else if is_layer {
                update(first, at, |_, at| f32::from_bits(at).round_ties_even() as i32 as u32);
            } else {
                self.split(number, at, first, &mut shares[number][..at.len()]);
            }
            if self.is_linear && !is_layer {
                update(next, first, |_, at| (at as i32).saturating_add(1) as u32);
                axis.address(next);
            }
            axis.address(first);
        }
    }

    /// Splits coordinates into whole texels and the rest.
    fn split(&self, axis: usize, at: &[u32], wholes: &mut [u32], rests: &mut [u32]) {
        let (sampler, extent, is_kernel) =
            (self.sampler, self.axes[axis].extent as f32, self.request.is_kernel);
        let (back, float) = (if self.is_linear { 0.5 } else { 0.0 }, f32::from_bits);
        update(rests, at, |_, at| (sampler.unnormalize(float(at), axis, extent, is_kernel) - back).to_bits());
        update(wholes, rests, |_, start| float(start).abs().to_bits());
        if largest(wholes) < ((1 << 21) as f32).to_bits() {
            update(wholes, rests, |_, start| nearest_small(float(start).floor()) as u32);
        } else {
            update(wholes, rests, |_, start| float(start).floor() as i32 as u32);
        }
        if self.is_linear {
            update(rests, at, |start, _| (float(start) - float(start).floor()).to_bits());
        }
    }

    /// The offsets of one corner of a filter. Each bit of its number chooses the next texel on an axis.
    fn sum_steps(&self, corner: usize, steps: &[Planes; 2], offsets: &mut [u32]) {
        update(offsets, &steps[corner & 1][0], |_, step| step);
        (1..self.axes.len())
            .for_each(|axis| update(offsets, &steps[corner >> axis & 1][axis], u32::saturating_add));
    }

    fn weigh(&self, corner: usize, shares: &Planes, weights: &mut [u32]) {
        for (axis, shares) in shares.iter().enumerate().take(self.request.image.axes()) {
            update(weights, shares, |weight, share| {
                let share =
                    if corner >> axis & 1 == 1 { f32::from_bits(share) } else { 1.0 - f32::from_bits(share) };
                if axis == 0 { share } else { f32::from_bits(weight) * share }.to_bits()
            });
        }
    }

    fn gather<T: Stored>(
        &self,
        offsets: &[u32],
        texels: &mut [T],
        spare: &mut Planes,
        output: &mut [&mut [u32]; 4],
    ) {
        let has_border = largest(offsets) == OUTSIDE;
        let inside = &mut spare[0][..offsets.len()];
        if has_border {
            update(inside, offsets, |_, offset| if offset == OUTSIDE { 0 } else { offset });
        }
        self.bytes.gather(if has_border { inside } else { offsets }, texels);
        texels::decode(self.format, texels, spare, output);
        for (lanes, border) in output.iter_mut().zip(self.border).filter(|_| has_border) {
            update(lanes, offsets, |value, offset| if offset == OUTSIDE { border } else { value });
        }
    }

    /// Gives up at a lane that is outside. Writing the earlier lanes again does no harm.
    fn write<T: Stored>(
        &self,
        call: &mut Call<'_, '_>,
        piece: Range<usize>,
        is_in_rows: bool,
        room: &mut ImageRoom,
    ) -> Option<()> {
        let (operands, texels) = (&self.request.texel, as_texels::<T>(&mut room.texels, piece.len()));
        call.fill_operands(operands.clone());
        let component = |at: usize| &call.operand((operands.start + at).min(operands.end - 1))[piece.clone()];
        texels::encode(self.request, self.format, [0, 1, 2, 3].map(component), &mut room.words, texels);
        if is_in_rows && call.is_dense() {
            for run in call.rows(piece.clone()) {
                let (x, row) = self.row(call, run.start);
                let offset = self.axes[0].step(x).saturating_add(row);
                (offset != OUTSIDE && x as usize + run.len() <= self.axes[0].extent as usize).then_some(())?;
                self.bytes.write_row(offset as usize, &texels[run.start - piece.start..][..run.len()]);
            }
            return Some(());
        }
        call.fill_operands(self.request.coordinates.clone());
        let (offsets, flags) = (&mut room.offsets[..piece.len()], &call.flags()[piece.clone()]);
        self.locate(call, piece, &mut room.steps, &mut room.shares);
        self.sum_steps(0, &room.steps, offsets);
        update(offsets, flags, |offset, flag| if flag == 0 { 0 } else { offset });
        (largest(offsets) != OUTSIDE).then(|| self.bytes.scatter(offsets, flags, texels))
    }
}

fn as_texels<T: Stored>(room: &mut Planes, count: usize) -> &mut [T] {
    &mut bytemuck::cast_slice_mut(room.as_flattened_mut())[..count]
}

/// A texel without weight is left out, so that an infinity there does no harm.
fn add_weighted(sums: &mut [u32], values: &[u32], weights: &[u32], corner: usize) {
    let (float, kept) = (f32::from_bits, if corner == 0 { 0 } else { u32::MAX });
    crate::machine::vectorized(
        sums,
        #[inline(always)]
        |sums| {
            for ((sum, &value), &weight) in sums.iter_mut().zip(values).zip(weights) {
                let part = if float(weight) == 0.0 { 0.0 } else { float(weight) * float(value) };
                *sum = (float(*sum & kept) + part).to_bits();
            }
        },
    );
}
