//! Addressing, filtering and the choice of a level, as OpenCL and Vulkan define them.

use super::cube;
use super::format::{Encoding, Texel, from_float, to_float};
use super::layout::Place;
use super::{Addressing, Border, Filter, ImageLayout, Sampler, TexelFormat};

/// An image, a sampler, and the way to read the bits of the texel at a byte offset.
pub(crate) struct Sampling<'a, Load> {
    pub layout: &'a ImageLayout,
    /// How many coordinates address a layer: two for a cube.
    pub axes: usize,
    pub is_cube: bool,
    pub is_kernel: bool,
    pub sampler: Sampler,
    pub load: Load,
}

/// Where an image is sampled.
#[derive(Clone, Copy, Default)]
pub(crate) struct Point {
    /// The coordinates, or the direction for a cube.
    pub at: [f32; 3],
    pub layer: f32,
    /// Whole texels to add.
    pub offset: [i64; 3],
    /// What to compare depths with.
    pub reference: Option<f32>,
}

impl<Load: FnMut(usize) -> u128> Sampling<'_, Load> {
    /// The level of detail at which coordinates change by these steps from one pixel to the next.
    pub fn detail(&self, point: &Point, steps: &[[f32; 3]]) -> f32 {
        let length = |step: [f32; 3]| {
            let step = if self.is_cube { cube::project_step(point.at, step) } else { step };
            let scale =
                |axis: usize| if self.sampler.normalized { self.layout.size[axis] as f32 } else { 1.0 };
            (0..self.axes).map(|axis| (step[axis] * scale(axis)).powi(2)).sum::<f32>().sqrt()
        };
        libm::log2f(steps.iter().copied().map(length).fold(0.0, f32::max))
    }

    pub fn sample(&mut self, point: &Point, detail: f32) -> Texel {
        let (filter, level) = (self.sampler.filter(detail), self.sampler.level(detail, self.layout.levels));
        if self.layout.format.is_integer() {
            return self.filter(point, level.round() as u32, Filter::Nearest);
        }
        let finer = self.filter(point, level as u32, filter);
        match level.fract() {
            0.0 => finer,
            share => blend([(1.0 - share, finer), (share, self.filter(point, level as u32 + 1, filter))]),
        }
    }

    /// One component of each of the four texels that a linear filter would read.
    pub fn gather(&mut self, point: &Point, component: usize) -> Texel {
        let (first, _) = self.locate(point, 0, Filter::Linear);
        [0b10, 0b11, 0b01, 0b00].map(|corner| self.read(neighbour(first, corner), point)[component])
    }

    fn filter(&mut self, point: &Point, level: u32, filter: Filter) -> Texel {
        let (first, shares) = self.locate(point, level, filter);
        if filter == Filter::Nearest {
            return self.read(first, point);
        }
        let axes = self.axes;
        blend((0..1 << axes).map(|corner| {
            let share = |axis: usize| if corner >> axis & 1 == 1 { shares[axis] } else { 1.0 - shares[axis] };
            ((0..axes).map(share).product(), self.read(neighbour(first, corner), point))
        }))
    }

    /// The first texel that a filter reads, before addressing, and the weights of the next ones.
    fn locate(&self, point: &Point, level: u32, filter: Filter) -> (Place, [f32; 3]) {
        let (face, at) = if self.is_cube { cube::project(point.at) } else { (0, point.at) };
        let faces = if self.is_cube { 6 } else { 1 };
        let layer =
            (point.layer.round_ties_even() as i64).clamp(0, i64::from(self.layout.layers) / faces - 1);
        let mut place = Place { layer: layer * faces + face, level: level.into(), ..Place::default() };
        let mut shares = [0.0; 3];
        for axis in 0..self.axes {
            let extent = self.layout.level_size(level)[axis];
            let scaled = self.sampler.unnormalize(at[axis], axis, extent as f32, self.is_kernel);
            let start = if filter == Filter::Linear { scaled - 0.5 } else { scaled };
            shares[axis] = start - start.floor();
            place.at[axis] = i64::from(start.floor() as i32) + point.offset[axis];
            if self.is_cube && filter == Filter::Nearest {
                place.at[axis] = place.at[axis].clamp(0, i64::from(extent) - 1);
            }
        }
        (place, shares)
    }

    fn read(&mut self, mut place: Place, point: &Point) -> Texel {
        let size = self.layout.level_size(place.level as u32).map(i64::from);
        if !self.is_cube {
            for (axis, extent) in size.into_iter().enumerate().take(self.axes) {
                let at = place.at[axis].clamp(i32::MIN.into(), i32::MAX.into()) as i32;
                place.at[axis] = self.sampler.addressing[axis].apply(at, extent as i32).into();
            }
        } else if let Some(across) = cube::across_edge(place, size[0]) {
            place = across;
        } else {
            return self.cube_corner(place, size[0], point);
        }
        let texel = match self.layout.offset(place) {
            Some(offset) => self.layout.format.decode((self.load)(offset)),
            None => self.sampler.outside(self.layout.format, self.is_kernel),
        };
        point.reference.map_or(texel, |reference| self.compare(reference, to_float(texel[0])))
    }

    /// Three faces meet at a corner, so the fourth texel there is the mean of theirs.
    fn cube_corner(&mut self, place: Place, extent: i64, point: &Point) -> Texel {
        let [x, y, _] = place.at;
        let [inner_x, inner_y] = [x, y].map(|at| at.clamp(0, extent - 1));
        let texels = [[inner_x, inner_y, 0], [x, inner_y, 0], [inner_x, y, 0]]
            .map(|at| self.read(Place { at, ..place }, point));
        if self.layout.format.is_integer() {
            texels[0]
        } else {
            blend(texels.map(|texel| (1.0 / 3.0, texel)))
        }
    }

    fn compare(&self, reference: f32, depth: f32) -> Texel {
        let is_fixed = self.layout.format.encoding() == Encoding::Unorm;
        let reference = if is_fixed { reference.clamp(0.0, 1.0) } else { reference };
        let test = self.sampler.comparison as u8;
        let passes = match reference.partial_cmp(&depth) {
            Some(order) => test >> (order as i8 + 1) & 1 == 1,
            None => test & 0b101 == 0b101,
        };
        [f32::from(u8::from(passes)), 0.0, 0.0, 1.0].map(from_float)
    }
}

fn neighbour(place: Place, corner: usize) -> Place {
    Place { at: std::array::from_fn(|axis| place.at[axis] + (corner >> axis & 1) as i64), ..place }
}

/// A weighted sum. A texel without weight is left out, so that an infinity there does no harm.
pub(super) fn blend(parts: impl IntoIterator<Item = (f32, Texel)>) -> Texel {
    let add = |sum: [f32; 4], (weight, texel): (f32, Texel)| {
        std::array::from_fn(|at| sum[at] + weight * to_float(texel[at]))
    };
    parts.into_iter().filter(|part| part.0 != 0.0).fold([0.0; 4], add).map(from_float)
}

impl Sampler {
    /// Which of an image's `levels` is read at a level of detail. A fraction means a blend of two.
    pub(crate) fn level(&self, detail: f32, levels: u32) -> f32 {
        let level = detail.max(0.0).min((levels - 1) as f32);
        match self.mipmap {
            Filter::Nearest => (level + 0.5).ceil() - 1.0,
            Filter::Linear => level,
        }
    }

    pub(crate) fn filter(&self, detail: f32) -> Filter {
        if detail > 0.0 { self.minify } else { self.magnify }
    }

    /// OpenCL folds a repeating coordinate before it scales it; Vulkan wraps only the texel's index.
    #[inline(always)]
    pub(crate) fn unnormalize(&self, at: f32, axis: usize, extent: f32, is_kernel: bool) -> f32 {
        match self.addressing[axis] {
            _ if !self.normalized => at,
            Addressing::Repeat if is_kernel => (at - at.floor()) * extent,
            Addressing::Mirror if is_kernel => (at - 2.0 * (0.5 * at).round_ties_even()).abs() * extent,
            _ => at * extent,
        }
    }

    /// What is read outside an image.
    pub(crate) fn outside(&self, format: TexelFormat, is_kernel: bool) -> Texel {
        match self.border {
            _ if is_kernel => format.border(),
            Border::Transparent => format.stored_part([0; 4]),
            Border::Black => format.stored_part([0, 0, 0, format.one()]),
            Border::White => format.stored_part([format.one(); 4]),
        }
    }
}

impl Addressing {
    /// The index that is read for `at`. It stays outside the image where the border is read.
    #[inline(always)]
    pub(crate) fn apply(self, at: i32, extent: i32) -> i32 {
        let mirror = |at: i32| if at < 0 { -1 - at } else { at };
        match self {
            Self::None | Self::ClampToBorder => at,
            Self::ClampToEdge => at.max(0).min(extent - 1),
            Self::Repeat => at.rem_euclid(extent),
            Self::Mirror => extent - 1 - mirror(at.rem_euclid(2 * extent) - extent),
            Self::MirrorOnce => mirror(at).min(extent - 1),
        }
    }
}
