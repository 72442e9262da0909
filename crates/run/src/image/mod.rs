//! Images and samplers as data, apart from the instructions that use them.

mod cube;
pub(crate) mod format;
mod layout;
mod owned;
mod sample;
mod sampler;
pub(crate) mod srgb;

use std::fmt;

pub use format::TexelFormat;
pub use layout::ImageLayout;
pub(crate) use layout::Place;
pub use owned::Image;
pub(crate) use sample::{Point, Sampling};
pub use sampler::{Addressing, Border, Comparison, Filter, Sampler};
use spirvkit_core::Instruction;
use spirvkit_core::spec::{Dim, ImageFormat, Op};
use spirvkit_core::{Id, Module};
use spirvkit_eval::Scalar;

/// Why there is no image or sampler as it was described.
#[derive(Debug)]
pub struct ImageError(String);

impl ImageError {
    pub(crate) fn new(message: String) -> Self {
        Self(message)
    }
}

impl fmt::Display for ImageError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ImageError {}

/// What a module says of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImageType {
    /// Its dimensionality.
    pub dim: Dim,
    /// Whether it is an array.
    pub is_arrayed: bool,
    /// Whether its texels have several samples.
    pub is_multisampled: bool,
    /// The type that its texels are read as. Kernels do not say.
    pub component: Option<Scalar>,
    /// Its format, if that is stated.
    pub format: Option<TexelFormat>,
}

impl ImageType {
    /// The image of an `OpTypeImage` or an `OpTypeSampledImage`.
    pub fn of(module: &Module<'_>, ty: Id) -> Option<Self> {
        let inner = |ty: Instruction<'_>| if ty.op() == Op::TypeSampledImage { ty.id(2) } else { ty.id(1) };
        let image = module.definition(inner(module.definition(ty)?)).filter(|ty| ty.op() == Op::TypeImage)?;
        Some(Self {
            dim: Dim(image.word(3)),
            is_arrayed: image.word(5) != 0,
            is_multisampled: image.word(6) != 0,
            component: module.definition(image.id(2)).and_then(Scalar::of),
            format: TexelFormat::of(ImageFormat(image.word(8))),
        })
    }

    /// How many sizes a layer has.
    pub fn axes(&self) -> usize {
        match self.dim {
            Dim::Dim1D | Dim::Buffer => 1,
            Dim::Dim3D => 3,
            _ => 2,
        }
    }

    /// Whether it has layers: it is an array or a cube.
    pub fn has_layers(&self) -> bool {
        self.is_arrayed || self.is_cube()
    }

    /// How many layers one element of an array has: six for a cube.
    pub fn least_layers(&self) -> u32 {
        if self.is_cube() { 6 } else { 1 }
    }

    pub(crate) fn is_cube(&self) -> bool {
        self.dim == Dim::Cube
    }

    /// Says why an image cannot be of this type, if it cannot.
    pub(crate) fn check(&self, layout: &ImageLayout) -> Result<(), ImageError> {
        let ImageLayout { format, size, layers, samples, .. } = *layout;
        let need = match self.component {
            _ if size[self.axes()..].iter().any(|&extent| extent != 1) => format!("a {} image", self.dim),
            _ if self.is_cube() && (size[0] != size[1] || layers % 6 != 0) => {
                "six square layers for a cube".into()
            }
            _ if !self.is_arrayed && layers != self.least_layers() => "no array".into(),
            _ if !self.is_multisampled && samples != 1 => "one sample in a texel".into(),
            Some(component) if component.is_float() == format.is_integer() => {
                format!("a format of {component}s")
            }
            _ => return Ok(()),
        };
        Err(ImageError(format!("the image is {layout}, but the module needs {need}")))
    }
}
