//! Image types and instructions (sections 3.3.6 and 3.3.10).

mod access;
mod operands;
mod processing;
mod queries;
mod types;

use super::prelude::*;
use super::stages::{FRAGMENT_ONLY, HAS_DERIVATIVES};

rules! {
    TYPE = "image-type": "An image type's operands are in range, and suit each other and the environment.";
    SAMPLED = "sampled-image": "A sampled image joins a sampler and an image that can be sampled.";
    SAMPLED_USE = "sampled-image-use": "The result of OpSampledImage goes straight to image instructions in its block.";
    IMAGE = "image-kind": "An image instruction gets the kind of image that it works on.";
    TEXEL = "image-texel": "A texel has the size that the instruction takes, and the image's sampled type.";
    COORDINATE = "image-coordinate": "A coordinate has the type and the size that the image needs.";
    ARGUMENT = "image-argument": "An image instruction's other operands and results have the types that it takes.";
    OPERAND = "image-operand": "Each optional image operand suits the instruction and the image.";
    OFFSET = "image-offset": "In Vulkan, only gathers take offsets that are not constant.";
    CAPABILITY = "image-capability": "Access to a storage image has the capabilities for its shape and format.";
    FORMAT = "image-format": "In Vulkan, an image's format suits its sampled type and its use.";
    PROCESSING = "image-processing": "Textures for QCOM image processing are decorated so, and used for nothing else.";
    TILE = "tile-image-location": "In Vulkan, no two tile images of an entry point share a location.";
    OPENCL =  "opencl-image" extra: "Images and their use are as the OpenCL environment lists them.";
    OPENCL_WRITE = "opencl-image-write" compat: "Before OpenCL 3.0, a write takes no image operands.";
}

#[rustfmt::skip]
pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        check(&[Op::TypeImage], types::image),
        check(&[Op::TypeSampledImage], types::sampled_image),
        check(&[Op::SampledImage], types::combine),
        check(&[Op::Image], types::extract),
        check(&[Op::ImageTexelPointer, Op::UntypedImageTexelPointerEXT], access::texel_pointer),
        limit(&[
            Op::ImageSampleImplicitLod, Op::ImageSampleDrefImplicitLod, Op::ImageSampleProjImplicitLod,
            Op::ImageSampleProjDrefImplicitLod, Op::ImageSparseSampleImplicitLod,
            Op::ImageSparseSampleDrefImplicitLod, Op::ImageQueryLod,
        ], &HAS_DERIVATIVES),
        check(&[
            Op::ImageSampleImplicitLod, Op::ImageSampleDrefImplicitLod, Op::ImageSampleProjImplicitLod,
            Op::ImageSampleProjDrefImplicitLod, Op::ImageSparseSampleImplicitLod,
            Op::ImageSparseSampleDrefImplicitLod, Op::ImageSampleExplicitLod, Op::ImageSampleDrefExplicitLod,
            Op::ImageSampleProjExplicitLod, Op::ImageSampleProjDrefExplicitLod,
            Op::ImageSparseSampleExplicitLod, Op::ImageSparseSampleDrefExplicitLod, Op::ImageGather,
            Op::ImageDrefGather, Op::ImageSparseGather, Op::ImageSparseDrefGather, Op::ImageGatherQCOM,
        ], access::sample),
        check(&[Op::ImageFetch, Op::ImageSparseFetch], access::fetch),
        check(&[Op::ImageRead, Op::ImageSparseRead], access::read),
        check(&[Op::ImageWrite], access::write),
        signature(&[Op::ImageSparseTexelsResident], ARGUMENT, &[BOOL, INT]),
        check(&[Op::ImageQuerySize, Op::ImageQuerySizeLod], queries::size),
        check(&[Op::ImageQueryFormat, Op::ImageQueryOrder, Op::ImageQueryLevels, Op::ImageQuerySamples],
            queries::number),
        check(&[Op::ImageQueryLod], queries::level_of_detail),
        limit(&[Op::ColorAttachmentReadEXT, Op::DepthAttachmentReadEXT, Op::StencilAttachmentReadEXT],
            &FRAGMENT_ONLY),
        check(&[Op::ColorAttachmentReadEXT], access::color_attachment),
        signature(&[Op::DepthAttachmentReadEXT], ARGUMENT, &[FLOAT32, INT32]),
        signature(&[Op::StencilAttachmentReadEXT], ARGUMENT, &[INT32, INT32]),
        check(&[Op::ImageSampleWeightedQCOM], processing::weighted),
        check(&[
            Op::ImageBlockMatchSSDQCOM, Op::ImageBlockMatchSADQCOM, Op::ImageBlockMatchWindowSSDQCOM,
            Op::ImageBlockMatchWindowSADQCOM, Op::ImageBlockMatchGatherSSDQCOM, Op::ImageBlockMatchGatherSADQCOM,
        ], processing::block_match),
        check(&[Op::SamplerImageAddressingModeNV], types::handle_width),
    ],
    module: Some(types::tile_locations),
};

const FORMAT_TYPE: Rule = FORMAT.vuid("StandaloneSpirv-Image-04965");

/// The dimensionalities that have levels of detail.
const MIPMAPPED: &[Dim] = &[Dim::Dim1D, Dim::Dim2D, Dim::Dim3D, Dim::Cube];

/// The operands of an `OpTypeImage`.
#[derive(Clone, Copy)]
struct Image<'c> {
    id: Id,
    sampled_type: &'c Type,
    dim: Dim,
    depth: u32,
    arrayed: u32,
    multisampled: u32,
    sampled: u32,
    format: ImageFormat,
    access: Option<AccessQualifier>,
}

impl<'c> Image<'c> {
    fn declared(declaration: Site<'c>) -> Self {
        Self {
            id: declaration.id(1),
            sampled_type: declaration.cx.ty(declaration.id(2)),
            dim: Dim(declaration.word(3)),
            depth: declaration.word(4),
            arrayed: declaration.word(5),
            multisampled: declaration.word(6),
            sampled: declaration.word(7),
            format: ImageFormat(declaration.word(8)),
            access: declaration.get(9),
        }
    }

    /// The image of the operand in word `word`, whose type must be an `op`.
    fn operand(at: Site<'c>, word: usize, op: Op) -> Check<Self> {
        let (cx, ty) = (at.cx, at.type_at(word));
        at.expect(word, IMAGE, &declared(op))?;
        let image = if op == Op::TypeSampledImage { cx.element(ty) } else { ty };
        if image.op != Op::TypeImage {
            // Either the rule is off, or the sampled image's type has been reported.
            return Err(Failed);
        }
        processing::check_ordinary_use(at, word)?;
        Ok(Self::declared(cx.def(image.id)))
    }

    /// How many coordinates address a texel within a layer.
    fn plane_size(&self) -> u32 {
        match self.dim {
            Dim::Dim1D | Dim::Buffer => 1,
            Dim::Dim3D | Dim::Cube => 3,
            _ => 2,
        }
    }

    /// How many numbers give its size: a cube's faces are squares.
    fn extent_size(&self) -> u32 {
        self.plane_size() - u32::from(self.dim == Dim::Cube) + self.arrayed.min(1)
    }

    /// The kind and width of the numbers that its format, if it has one, gives to a shader.
    fn format_component(&self) -> (u8, u8) {
        match self.format {
            ImageFormat::R64i => (kind::SIGNED, 64),
            ImageFormat::R64ui => (kind::UNSIGNED, 64),
            format if format >= ImageFormat::Rgba32ui => (kind::UNSIGNED, 32),
            format if format >= ImageFormat::Rgba32i => (kind::SIGNED, 32),
            _ => (kind::FLOAT, 32),
        }
    }

    fn expect_dim(&self, at: Site<'_>, rule: Rule, allowed: &[Dim]) -> Check {
        let Self { id, dim, .. } = self;
        require!(at, allowed.contains(dim), rule, "Dim must be {}, but in {id} it is {dim}", one_of(allowed));
        Ok(())
    }

    fn refuse_dim(&self, at: Site<'_>, rule: Rule, barred: &[Dim]) -> Check {
        let Self { id, dim, .. } = self;
        require!(
            at,
            !barred.contains(dim),
            rule,
            "Dim must not be {}, but in {id} it is {dim}",
            one_of(barred)
        );
        Ok(())
    }

    /// Checks one of the type's numeric operands.
    fn expect(&self, at: Site<'_>, rule: Rule, field: Field, allowed: &[u32]) -> Check {
        let found = match field {
            Field::Depth => self.depth,
            Field::Arrayed => self.arrayed,
            Field::MS => self.multisampled,
            Field::Sampled => self.sampled,
        };
        let (id, holds) = (self.id, allowed.contains(&found));
        require!(at, holds, rule, "{field:?} must be {}, but in {id} it is {found}", one_of(allowed));
        Ok(())
    }
}

/// The numeric operands of an image type, by their names in the specification.
#[derive(Clone, Copy, Debug)]
enum Field {
    Depth,
    Arrayed,
    MS,
    Sampled,
}

/// Checks that the coordinate in word `word` is a `want` with at least `size` components.
fn check_coordinate(at: Site<'_>, word: usize, want: &Want, size: u32) -> Check {
    at.expect(word, COORDINATE, want)?;
    let (id, ty) = (at.id(word), at.type_at(word));
    let is_enough = ty.count >= size || ty.has_count(size);
    require!(at, is_enough, COORDINATE, "Coordinate needs {size} components, but {id} has type {ty}");
    Ok(())
}
