//! Buffers and images to and from the bytes of `.npy` and PNG files.

mod npy;
mod png;

use std::fmt;

pub use npy::Array;
use spirvkit_eval::Scalar;

use crate::image::format::Encoding;
use crate::{Image, ImageError, ImageLayout, ImageType, TexelFormat};

/// Why the bytes of a file cannot be read or made.
#[derive(Debug)]
pub struct FileError(String);

impl FileError {
    fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl From<ImageError> for FileError {
    fn from(error: ImageError) -> Self {
        Self(error.to_string())
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for FileError {}

impl ImageLayout {
    /// The layout of an array with the axes that [`Image::to_array`] gives. Integers of 8 and 16 bits are normalised.
    pub fn of_array(
        element: Scalar,
        is_signed: bool,
        shape: &[usize],
        ty: &ImageType,
    ) -> Result<Self, FileError> {
        let encoding = match (matches!(element, Scalar::I8 | Scalar::I16), is_signed) {
            _ if element.is_float() => Encoding::Float,
            (true, true) => Encoding::Snorm,
            (true, false) => Encoding::Unorm,
            (false, true) => Encoding::Signed,
            (false, false) => Encoding::Unsigned,
        };
        let mut lengths = shape.iter().map(|&length| u32::try_from(length).unwrap_or(u32::MAX));
        let mut next = |is_there: bool| is_there.then(|| lengths.next()).flatten().unwrap_or(1);
        let (layers, [depth, height, width]) =
            (next(ty.has_layers()), [2, 1, 0].map(|axis| next(axis < ty.axes())));
        let (samples, channels) = (next(ty.is_multisampled), next(true));
        let format = TexelFormat::plain(channels as usize, encoding, 8 * element.bytes() as u32);
        let format = format.filter(|_| lengths.next().is_none()).ok_or_else(|| {
            FileError::new(format!(
                "an array of {element}s of the shape {shape:?} is not a {} image of up to four channels",
                ty.dim
            ))
        })?;
        Ok(Self { layers, samples, ..Self::new(format, [width, height, depth]) })
    }
}

impl Image {
    /// The image in an array with the axes that [`Self::to_array`] gives it.
    ///
    /// Integers of 8 and 16 bits are normalised, and doubles become floats.
    pub fn from_array(array: Array, ty: &ImageType) -> Result<Self, FileError> {
        let Array { mut element, is_signed, shape, mut bytes } = array;
        if element == Scalar::F64 {
            element = Scalar::F32;
            bytes = bytes
                .as_chunks()
                .0
                .iter()
                .flat_map(|&item| (f64::from_le_bytes(item) as f32).to_le_bytes())
                .collect();
        }
        Ok(Self::new(ImageLayout::of_array(element, is_signed, &shape, ty)?, bytes)?)
    }

    /// The first level as it is stored, with those of the axes layer, z, y, x and sample that its type
    /// has, and then the channels if there are several. A packed texel is one unsigned integer.
    pub fn to_array(&self, ty: &ImageType) -> Array {
        let ImageLayout { format, size: [width, height, depth], layers, samples, .. } = *self.layout();
        let ((element, is_signed), count) = (format.element(), format.elements().0 as u32);
        let axes = [
            (layers, ty.has_layers()),
            (depth, ty.axes() > 2),
            (height, ty.axes() > 1),
            (width, true),
            (samples, ty.is_multisampled),
            (count, false),
        ];
        let shape =
            axes.into_iter().filter(|&(length, is_there)| is_there || length > 1).map(|axis| axis.0 as usize);
        Array {
            element,
            is_signed,
            shape: shape.collect(),
            bytes: self.bytes()[..self.layout().level_start(1)].to_vec(),
        }
    }
}
