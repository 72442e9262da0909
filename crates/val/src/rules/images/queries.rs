//! Questions about an image.

use super::*;

const NEEDS_SAMPLED: Rule = IMAGE.vuid("StandaloneSpirv-OpImageQuerySizeLod-04659");

/// Checks that the image can have levels of detail.
fn check_levels(at: Site<'_>, image: &Image<'_>) -> Check {
    image.expect_dim(at, IMAGE, MIPMAPPED)?;
    if at.cx.is_vulkan() { image.expect(at, NEEDS_SAMPLED, Field::Sampled, &[1]) } else { Ok(()) }
}

pub fn size(at: Site<'_>) -> Check {
    let image = Image::operand(at, 3, Op::TypeImage)?;
    if at.op() == Op::ImageQuerySizeLod {
        check_levels(at, &image)?;
        image.expect(at, IMAGE, Field::MS, &[0])?;
        at.expect(4, ARGUMENT, &INT32)?;
    } else {
        image.refuse_dim(at, IMAGE, &[Dim::SubpassData, Dim::TileImageDataEXT])?;
        if MIPMAPPED.contains(&image.dim) && image.multisampled != 1 {
            image.expect(at, IMAGE, Field::Sampled, &[0, 2])?;
        }
    }
    at.expect(1, ARGUMENT, &INTS.counts(&[image.extent_size()]))
}

pub fn number(at: Site<'_>) -> Check {
    at.expect(1, ARGUMENT, &INT)?;
    let image = Image::operand(at, 3, Op::TypeImage)?;
    match at.op() {
        Op::ImageQueryLevels => check_levels(at, &image),
        Op::ImageQuerySamples => {
            image.expect_dim(at, IMAGE, &[Dim::Dim2D])?;
            image.expect(at, IMAGE, Field::MS, &[1])
        }
        _ => image.refuse_dim(at, IMAGE, &[Dim::TileImageDataEXT]),
    }
}

pub fn level_of_detail(at: Site<'_>) -> Check {
    at.expect(1, ARGUMENT, &FLOAT.vector_of(2))?;
    let image = Image::operand(at, 3, Op::TypeSampledImage)?;
    check_levels(at, &image)?;
    check_coordinate(at, 4, &FLOATS.bits(32), image.plane_size())
}
