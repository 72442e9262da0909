//! An image that owns its texels.

use super::format::{Encoding, from_float, to_float};
use super::layout::Place;
use super::sample::blend;
use super::{ImageError, ImageLayout, TexelFormat};

/// Texels and their layout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    layout: ImageLayout,
    bytes: Vec<u8>,
}

impl Image {
    /// The image with these texels, if they are as many as the layout has.
    pub fn new(layout: ImageLayout, bytes: Vec<u8>) -> Result<Self, ImageError> {
        layout.check_length(bytes.len())?;
        Ok(Self { layout, bytes })
    }

    /// An image whose bits are all zero.
    pub fn zeroed(layout: ImageLayout) -> Result<Self, ImageError> {
        let bytes = crate::allocation::zeroed(layout.bytes()?);
        Ok(Self {
            layout,
            bytes: bytes
                .ok_or_else(|| ImageError::new(format!("there is not enough memory for {layout}")))?,
        })
    }

    /// Its format and extent.
    pub fn layout(&self) -> &ImageLayout {
        &self.layout
    }

    /// Its texels.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Its texels.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// The same picture in another format.
    ///
    /// Stored numbers are kept between normalised and integer formats, and between sRGB and others:
    /// 128 in `rgba8` is 128 in `rgba8ui` and in `srgba8`.
    pub fn convert(self, format: TexelFormat) -> Result<Self, ImageError> {
        let layout = ImageLayout { format, ..self.layout };
        if self.layout.format.linear() == format.linear() {
            Ok(Self { layout, ..self })
        } else {
            self.converted(layout)
        }
    }

    /// Its first texels, as many as `layout` has, in the format of that.
    pub(crate) fn converted(&self, layout: ImageLayout) -> Result<Self, ImageError> {
        let mut image = Self::zeroed(layout)?;
        convert(&self.bytes, self.layout.format.linear(), layout.format.linear(), &mut image.bytes);
        Ok(image)
    }

    /// The first level, followed by smaller ones that each average the one before.
    pub fn with_levels(self, levels: u32) -> Result<Self, ImageError> {
        if (self.layout.levels, levels) == (1, 1) {
            return Ok(self);
        }
        let Self { layout, mut bytes } = self.converted(ImageLayout { levels, ..self.layout })?;
        for level in 1..levels {
            let (finer, coarser) = bytes.split_at_mut(layout.level_start(level));
            let texels = coarser.chunks_mut(layout.format.bytes());
            for (place, texel) in places(&layout, level).zip(texels) {
                texel.copy_from_slice(&average(&layout, finer, place).to_le_bytes()[..texel.len()]);
            }
        }
        Ok(Self { layout, bytes })
    }
}

/// Every texel of a level, in the order of memory.
fn places(layout: &ImageLayout, level: u32) -> impl Iterator<Item = Place> {
    let [width, height, depth] = layout.level_size(level).map(i64::from);
    let samples = i64::from(layout.samples);
    (0..i64::from(layout.layers) * depth * height * width * samples).map(move |index| {
        let texel = index / samples;
        Place {
            at: [texel % width, texel / width % height, texel / (width * height) % depth],
            layer: texel / (width * height * depth),
            level: level.into(),
            sample: index % samples,
        }
    })
}

/// The mean of the texels that one covers in the level before; for integers, the first of them.
fn average(layout: &ImageLayout, bytes: &[u8], place: Place) -> u128 {
    let format = layout.format;
    let covered = (0..8).filter_map(|corner| {
        let at = std::array::from_fn(|axis| 2 * place.at[axis] + (corner >> axis & 1));
        let offset = layout.offset(Place { at, level: place.level - 1, ..place })?;
        Some(format.decode(bits_of(&bytes[offset..][..format.bytes()])))
    });
    let weight = 1.0 / covered.clone().count() as f32;
    let first = covered.clone().next().filter(|_| format.is_integer());
    format.encode(first.unwrap_or_else(|| blend(covered.map(|texel| (weight, texel)))))
}

fn bits_of(texel: &[u8]) -> u128 {
    texel.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte))
}

/// Texels in another format. Between integers and normalised channels the stored number is kept.
fn convert(bytes: &[u8], from: TexelFormat, to: TexelFormat, converted: &mut [u8]) {
    if from == to {
        let common = bytes.len().min(converted.len());
        return converted[..common].copy_from_slice(&bytes[..common]);
    }
    let steps = |format: TexelFormat| match (format.encoding(), format.elements().1) {
        (Encoding::Unorm, bits) if !format.is_packed() => ((1 << bits) - 1) as f32,
        (Encoding::Snorm, bits) => ((1 << (bits - 1)) - 1) as f32,
        _ => 1.0,
    };
    let channel = |value: u64| match (from.is_integer(), to.encoding()) {
        (false, Encoding::Unsigned) => (to_float(value) * steps(from)).round() as u64,
        (false, Encoding::Signed) => (to_float(value) * steps(from)).round() as i64 as u64,
        (true, Encoding::Unsigned) if from.encoding() == Encoding::Signed => (value as i64).max(0) as u64,
        (false, _) | (true, Encoding::Unsigned | Encoding::Signed) => value,
        (true, _) => from_float(value as i64 as f32 / steps(to)),
    };
    for (texel, converted) in bytes.chunks(from.bytes()).zip(converted.chunks_mut(to.bytes())) {
        let mut colour = from.decode(bits_of(texel)).map(channel);
        if from.border()[3] != 0 {
            colour[3] = to.one();
        }
        converted.copy_from_slice(&to.encode(colour).to_le_bytes()[..to.bytes()]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_average_and_conversions_keep_numbers() {
        let layout = ImageLayout::new("r8".parse().unwrap(), [4, 2, 1]);
        let image =
            Image::new(layout, vec![0, 4, 100, 100, 8, 12, 200, 200]).unwrap().with_levels(3).unwrap();
        assert_eq!(image.bytes()[8..], [6, 150, 78]);
        assert!(image.clone().with_levels(4).unwrap_err().to_string().contains("1 to 3 levels"));
        let wide = image.clone().convert("r16ui".parse().unwrap()).unwrap();
        assert_eq!(wide.bytes()[..4], [0, 0, 4, 0]);
        assert_eq!(wide.convert(layout.format).unwrap(), image);
    }
}
