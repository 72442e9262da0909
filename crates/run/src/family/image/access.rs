//! Any image instruction, one lane at a time.

use std::ops::Range;

use super::{Action, CONSTANT_SAMPLER, Request, batch, written};
use crate::finding::Rule;
use crate::image::format::{Texel, from_float, to_float};
use crate::image::{Place, Point, Sampling};
use crate::machine::{Call, Pointer};
use crate::object::{self, BoundImage, Object};
use crate::{Filter, Sampler};

/// The operands of one lane.
struct Lane<'r, 'c, 'a> {
    call: &'r mut Call<'c, 'a>,
    lane: usize,
}

impl Lane<'_, '_, '_> {
    /// The first `N` of some operands, with zeros for those that are missing.
    fn bits<const N: usize>(&self, operands: &Range<usize>) -> [u64; N] {
        let mut operands = operands.clone();
        [(); N].map(|()| operands.next().map_or(0, |operand| self.call.get(operand, self.lane)))
    }

    fn integers<const N: usize>(&self, operands: &Range<usize>) -> [i64; N] {
        self.bits(operands).map(|bits| (bits as i32).into())
    }

    fn floats<const N: usize>(&self, operands: &Range<usize>) -> [f32; N] {
        self.bits(operands).map(to_float)
    }

    fn float(&self, operand: &Range<usize>) -> Option<f32> {
        (!operand.is_empty()).then(|| self.floats::<1>(operand)[0])
    }

    fn pointer(&self, image: &BoundImage, offset: usize) -> Pointer {
        self.call.start_of(image.region).offset(offset as u64)
    }

    fn load(&mut self, image: &BoundImage, offset: usize) -> u128 {
        let mut bytes = [0; 16];
        self.call.read(self.lane, self.pointer(image, offset), &mut bytes[..image.layout.format.bytes()]);
        u128::from_le_bytes(bytes)
    }
}

impl Request {
    pub(super) fn run(&self, call: &mut Call<'_, '_>) {
        let shared = call.uniform(0).map(|handle| self.resolve(call, handle));
        if let Some(Ok(image)) = &shared
            && batch::run(self, image, call).is_some()
        {
            return;
        }
        call.for_each_lane(|call, lane| {
            let own = shared.is_none().then(|| self.resolve(call, call.get(0, lane)));
            let results = match own.as_ref().or(shared.as_ref()) {
                Some(Ok(image)) => self.run_lane(&mut Lane { call, lane }, image),
                why => {
                    call.report(Rule::InvalidObject, lane, || {
                        why.and_then(|why| why.clone().err()).unwrap_or_default()
                    });
                    [0; 4]
                }
            };
            (0..call.result_count()).for_each(|at| call.set(at, lane, results[at]));
        });
    }

    /// The image that a handle stands for, with the sampler that goes with it.
    fn resolve(&self, call: &Call<'_, '_>, handle: u64) -> Result<BoundImage, String> {
        let (objects, high) = (&call.machine.launch.objects, handle >> self.handle_bits);
        let &Object::Image(mut image) = object::find(objects, handle - (high << self.handle_bits)) else {
            return Err("uses an image that is null, or was not bound".into());
        };
        let sampler = match object::find(objects, high) {
            _ if self.is_kernel && high & CONSTANT_SAMPLER != 0 => {
                Sampler::constant([high >> 2 & 7, high >> 1 & 1, high & 1].map(|literal| literal as u32))
            }
            Object::Sampler(sampler) | Object::Image(BoundImage { sampler, .. }) => Some(*sampler),
            _ if matches!(self.action, Action::Fetch | Action::Write | Action::Point) => {
                Some(Sampler::default())
            }
            _ => (high == 0 && !self.is_kernel).then_some(image.sampler),
        };
        image.sampler = sampler.ok_or("uses a sampler that is null, or was not bound")?;
        image.sampler.normalized &=
            !self.has_integer_coordinates && self.image.dim != spirvkit_core::spec::Dim::Rect;
        if self.has_integer_coordinates {
            (image.sampler.magnify, image.sampler.minify) = (Filter::Nearest, Filter::Nearest);
        }
        self.image.check(&image.layout).map_err(|error| error.to_string())?;
        let format = image.layout.format;
        let fits = match self.action {
            Action::QueryLevel => true,
            Action::Point if format.elements().1 != self.channel.width() => false,
            _ => format.is_integer() != self.channel.is_float(),
        };
        let name = || call.machine.launch.kernel.describe(image.region);
        fits.then_some(image).ok_or_else(|| {
            format!("takes the texels of {} as {}s, but its format is {format}", name(), self.channel)
        })
    }

    fn run_lane(&self, lane: &mut Lane<'_, '_, '_>, image: &BoundImage) -> Texel {
        if matches!(self.action, Action::Sample | Action::Gather | Action::QueryLevel) {
            return self.sample(lane, image);
        }
        let (place, format) = (self.place(lane), image.layout.format);
        match (self.action, image.layout.offset(place)) {
            (Action::Fetch, Some(offset)) => return format.decode(lane.load(image, offset)),
            // Only the value is undefined in OpenCL, and Vulkan's robust image access allows the same.
            (Action::Fetch, None) => return format.border(),
            (Action::Write, Some(offset)) => {
                let bytes = format
                    .encode(
                        lane.bits(&self.texel)
                            .map(|bits| written(self.channel, self.is_kernel, format.encoding(), bits)),
                    )
                    .to_le_bytes();
                lane.call.write(lane.lane, lane.pointer(image, offset), &bytes[..format.bytes()]);
            }
            (Action::Write, None) => self.report_outside(lane, image, place),
            (_, offset) => {
                let pointer =
                    lane.pointer(image, offset.unwrap_or(image.layout.level_start(image.layout.levels)));
                return [pointer.address, pointer.region.0.into(), 0, 0];
            }
        }
        [0; 4]
    }

    fn report_outside(&self, lane: &mut Lane<'_, '_, '_>, image: &BoundImage, place: Place) {
        let (coordinates, kernel) = (lane.integers::<4>(&self.coordinates), lane.call.machine.launch.kernel);
        lane.call.report(Rule::OutOfBounds, lane.lane, || {
            let extra =
                [("level", place.level), ("sample", place.sample)].into_iter().filter(|extra| extra.1 != 0);
            let extra: String = extra.map(|(name, number)| format!(", {name} {number},")).collect();
            let (at, name) = (&coordinates[..self.coordinates.len().min(4)], kernel.describe(image.region));
            format!("write to texel {at:?}{extra} of {name}, which is {}", image.layout)
        });
    }

    /// The texel that integer coordinates name. A cube's faces are layers here.
    fn place(&self, lane: &Lane<'_, '_, '_>) -> Place {
        let (coordinates, offset) =
            (lane.integers::<4>(&self.coordinates), lane.integers::<3>(&self.offsets));
        let axes = self.image.axes();
        Place {
            at: std::array::from_fn(|axis| if axis < axes { coordinates[axis] + offset[axis] } else { 0 }),
            layer: if self.image.has_layers() { coordinates[axes] } else { 0 },
            level: lane.integers::<1>(&self.level)[0],
            sample: lane.integers::<1>(&self.sample)[0],
        }
    }

    fn point(&self, lane: &Lane<'_, '_, '_>) -> Point {
        let reference = lane.float(&self.reference);
        if self.has_integer_coordinates {
            let place = self.place(lane);
            return Point { at: [0.5; 3], layer: place.layer as f32, offset: place.at, reference };
        }
        let all @ [x, y, z, _] = lane.floats(&self.coordinates);
        let layer = if self.image.is_arrayed {
            all[self.image.axes() + usize::from(self.image.is_cube())]
        } else {
            0.0
        };
        Point { at: [x, y, z], layer, offset: lane.integers(&self.offsets), reference }
    }

    fn sample(&self, lane: &mut Lane<'_, '_, '_>, image: &BoundImage) -> Texel {
        let (point, steps) = (self.point(lane), lane.floats::<6>(&self.steps));
        let (bias, least) = (lane.float(&self.level), lane.float(&self.least_level));
        let (component, offsets) =
            (lane.bits::<1>(&self.component)[0].min(3) as usize, lane.integers::<8>(&self.offsets));
        let mut sampling = Sampling {
            layout: &image.layout,
            axes: self.image.axes(),
            is_cube: self.image.is_cube(),
            is_kernel: self.is_kernel,
            sampler: image.sampler,
            load: |offset| lane.load(image, offset),
        };
        let derived = if self.steps.is_empty() { 0.0 } else { sampling.detail(&point, steps.as_chunks().0) };
        let detail = (derived + bias.unwrap_or(0.0)).max(least.unwrap_or(f32::NEG_INFINITY));
        match self.action {
            Action::QueryLevel => {
                [image.sampler.level(detail, image.layout.levels), detail, 0.0, 0.0].map(from_float)
            }
            Action::Gather if self.offsets.len() == offsets.len() => std::array::from_fn(|at| {
                sampling
                    .gather(&Point { offset: [offsets[2 * at], offsets[2 * at + 1], 0], ..point }, component)
                    [3]
            }),
            Action::Gather => sampling.gather(&point, component),
            _ => sampling.sample(&point, detail),
        }
    }
}
