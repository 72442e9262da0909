//! Images to and from PNG files.

use std::io::Cursor;

use png::{BitDepth, ColorType, Transformations};
use spirvkit_core::limits::MAX_IMAGE_BYTES;

use super::FileError;
use crate::image::format::Encoding;
use crate::{Image, ImageLayout, TexelFormat};

impl Image {
    /// Reads a PNG file of any colour type as `rgba8`, or as `rgba16` if it has 16 bits a channel.
    pub fn from_png(file: &[u8]) -> Result<Self, FileError> {
        let unreadable = |error| FileError::new(format!("the PNG file cannot be read: {error}"));
        let limits = png::Limits { bytes: MAX_IMAGE_BYTES as usize };
        let mut decoder = png::Decoder::new_with_limits(Cursor::new(file), limits);
        decoder.set_transformations(Transformations::EXPAND | Transformations::ALPHA);
        let mut reader = decoder.read_info().map_err(unreadable)?;
        let ((colour, depth), (width, height)) = (reader.output_color_type(), reader.info().size());
        let layout = ImageLayout::new(png_format(4, depth), [width, height, 1]);
        let mut bytes = Self::zeroed(layout)?.into_bytes();
        reader.next_frame(&mut bytes).map_err(unreadable)?;
        swap_bytes(&mut bytes, depth);
        if colour == ColorType::GrayscaleAlpha {
            let size = depth as usize / 8;
            // From the end, so that no grey texel is overwritten before it is read.
            for texel in (0..bytes.len() / (4 * size)).rev() {
                bytes.copy_within(2 * texel * size..(2 * texel + 2) * size, (4 * texel + 2) * size);
                (0..2).for_each(|to| {
                    bytes.copy_within((4 * texel + 2) * size..(4 * texel + 3) * size, (4 * texel + to) * size)
                });
            }
        }
        Ok(Self::new(layout, bytes)?)
    }

    /// The first level as a PNG file, with its slices and layers one below the other.
    ///
    /// Floats are clamped to the range from 0 to 1. One channel is saved as grey. Formats with
    /// 16-bit integer channels keep 16 bits; all others get 8.
    pub fn to_png(&self) -> Result<Vec<u8>, FileError> {
        let layout = self.layout();
        if layout.samples > 1 {
            return Err(FileError::new("a multisampled image cannot be saved as PNG; use .npy"));
        }
        let (from, (count, bits)) = (layout.format.linear(), layout.format.elements());
        let is_deep = bits == 16 && !from.is_packed() && from.encoding() != Encoding::Float;
        let depth = if is_deep { BitDepth::Sixteen } else { BitDepth::Eight };
        let is_grey = count == 1 && from.is_in_order();
        let colour = if is_grey { ColorType::Grayscale } else { ColorType::Rgba };
        let first_level = ImageLayout { format: png_format(colour.samples(), depth), levels: 1, ..*layout };
        let mut bytes = self.converted(first_level)?.into_bytes();
        swap_bytes(&mut bytes, depth);

        let [width, height, slices] = layout.size;
        let unwritable = |error| FileError::new(format!("the PNG file cannot be written: {error}"));
        let mut file = Vec::new();
        let mut encoder =
            png::Encoder::new(&mut file, width, height.saturating_mul(slices).saturating_mul(layout.layers));
        encoder.set_color(colour);
        encoder.set_depth(depth);
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header().map_err(unwritable)?;
        writer.write_image_data(&bytes).and_then(|()| writer.finish()).map_err(unwritable)?;
        Ok(file)
    }
}

fn png_format(channels: usize, depth: BitDepth) -> TexelFormat {
    TexelFormat::plain(channels, Encoding::Unorm, depth as u32).unwrap_or(TexelFormat::RGBA8)
}

/// PNG is big-endian.
fn swap_bytes(bytes: &mut [u8], depth: BitDepth) {
    if depth == BitDepth::Sixteen {
        bytes.chunks_mut(2).for_each(<[u8]>::reverse);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(colour: ColorType, depth: BitDepth, row: &[u8], transparent: &[u8]) -> Vec<u8> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, 2, 1);
        encoder.set_color(colour);
        encoder.set_depth(depth);
        if colour == ColorType::Indexed {
            encoder.set_palette([1, 2, 3, 4, 5, 6].as_slice());
        }
        if !transparent.is_empty() {
            encoder.set_trns(transparent);
        }
        encoder.write_header().unwrap().write_image_data(row).unwrap();
        let image = Image::from_png(&file).unwrap();
        assert_eq!(Image::from_png(&image.to_png().unwrap()).unwrap(), image);
        assert!(Image::from_png(&file[..file.len() / 2]).is_err());
        image.bytes().to_vec()
    }

    #[test]
    fn every_colour_type_becomes_rgba() {
        use {BitDepth::*, ColorType::*};
        assert_eq!(read(Grayscale, One, &[0x80], &[]), [255, 255, 255, 255, 0, 0, 0, 255]);
        assert_eq!(read(Grayscale, Four, &[0x12], &[0, 2]), [17, 17, 17, 255, 34, 34, 34, 0]);
        assert_eq!(read(GrayscaleAlpha, Eight, &[1, 2, 3, 4], &[]), [1, 1, 1, 2, 3, 3, 3, 4]);
        assert_eq!(read(Indexed, Two, &[0x40], &[9]), [4, 5, 6, 255, 1, 2, 3, 9]);
        assert_eq!(read(Rgb, Eight, &[1, 2, 3, 4, 5, 6], &[]), [1, 2, 3, 255, 4, 5, 6, 255]);
        assert_eq!(read(Grayscale, Sixteen, &[1, 2, 3, 4], &[])[..8], [2, 1, 2, 1, 2, 1, 255, 255]);
        assert_eq!(
            read(Rgb, Sixteen, &[1, 2, 3, 4, 5, 6, 0, 0, 0, 0, 0, 0], &[])[..8],
            [2, 1, 4, 3, 6, 5, 255, 255]
        );
    }
}
