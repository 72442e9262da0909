//! Where each texel of an image lies.

use std::fmt;

use spirvkit_core::limits::{MAX_IMAGE_BYTES, MAX_IMAGE_EXTENT};

use super::{ImageError, TexelFormat};

/// The format and extent of an image.
///
/// Texels lie without gaps. From the outermost axis to the innermost: level, layer, z, y, x, sample.
/// Each level has half the width, height and depth of the one before. A cube has six layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImageLayout {
    /// The format of the texels.
    pub format: TexelFormat,
    /// The width, height and depth of the first level.
    pub size: [u32; 3],
    /// How many layers an array has, or faces an array of cubes.
    pub layers: u32,
    /// How many levels of detail there are.
    pub levels: u32,
    /// How many samples a texel has.
    pub samples: u32,
}

/// One sample of one texel. It may lie outside the image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Place {
    pub at: [i64; 3],
    pub layer: i64,
    pub level: i64,
    pub sample: i64,
}

impl ImageLayout {
    /// An image of one layer, level and sample.
    pub fn new(format: TexelFormat, size: [u32; 3]) -> Self {
        Self { format, size, layers: 1, levels: 1, samples: 1 }
    }

    /// How many bytes hold the image, or why there is no such image.
    pub fn bytes(&self) -> Result<usize, ImageError> {
        let extents = || self.size.into_iter().chain([self.layers, self.samples]);
        if !extents().all(|extent| (1..=MAX_IMAGE_EXTENT).contains(&extent)) {
            return Err(ImageError::new(format!("{self}: each size must be from 1 to {MAX_IMAGE_EXTENT}")));
        }
        if !(1..=self.most_levels()).contains(&self.levels) {
            return Err(ImageError::new(format!("{self}: this size has 1 to {} levels", self.most_levels())));
        }
        let first = extents().fold(self.format.bytes() as u64, |bytes, n| bytes.saturating_mul(n.into()));
        if first > MAX_IMAGE_BYTES {
            return Err(ImageError::new(format!(
                "{self}: the limit for an image is {MAX_IMAGE_BYTES} bytes"
            )));
        }
        Ok(self.level_start(self.levels))
    }

    pub(crate) fn check_length(&self, length: usize) -> Result<(), ImageError> {
        match self.bytes()? {
            needed if needed == length => Ok(()),
            needed => Err(ImageError::new(format!("{self} takes {needed} bytes, not {length}"))),
        }
    }

    /// How many levels it takes to get down to one texel.
    pub fn most_levels(&self) -> u32 {
        self.size.into_iter().fold(1, u32::max).ilog2() + 1
    }

    pub(crate) fn level_size(&self, level: u32) -> [u32; 3] {
        self.size.map(|extent| extent.checked_shr(level).unwrap_or(0).max(1))
    }

    /// The byte offset of a level.
    pub(crate) fn level_start(&self, level: u32) -> usize {
        let texels = |level| self.level_size(level).iter().map(|&extent| extent as usize).product::<usize>();
        (0..level).map(texels).sum::<usize>()
            * self.layers as usize
            * self.samples as usize
            * self.format.bytes()
    }

    /// The byte offset of a texel, if the image has it.
    pub(crate) fn offset(&self, place: Place) -> Option<usize> {
        let level = u32::try_from(place.level).ok().filter(|&level| level < self.levels)?;
        let ([x, y, z], [width, height, depth]) = (place.at, self.level_size(level));
        let axes =
            [(place.layer, self.layers), (z, depth), (y, height), (x, width), (place.sample, self.samples)];
        let index = axes.into_iter().try_fold(0, |index, (at, extent)| {
            (0..extent.into()).contains(&at).then(|| index * extent as usize + at as usize)
        })?;
        Some(self.level_start(level) + index * self.format.bytes())
    }
}

impl fmt::Display for ImageLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [width, height, depth] = self.size;
        write!(f, "{}[{width}x{height}", self.format)?;
        if depth != 1 {
            write!(f, "x{depth}")?;
        }
        f.write_str("]")?;
        let counts = [("layers", self.layers), ("levels", self.levels), ("samples", self.samples)];
        counts.iter().filter(|count| count.1 != 1).try_for_each(|(name, count)| write!(f, ",{name}={count}"))
    }
}
