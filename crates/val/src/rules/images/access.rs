//! Sampling, gathering, reading and writing texels.

use super::*;
use crate::rules::atomics::HALVES;

const FOUR_NUMBERS: Want = NUMBER.vector_of(4);
const INT_COORDINATE: Want = INTS.bits(32);

/// The texel type in the result, which a sparse instruction pairs with a residency code.
fn result_texel(at: Site<'_>) -> Check<&Type> {
    let (cx, ty) = (at.cx, at.result_ty());
    if !(Op::ImageSparseSampleImplicitLod..=Op::ImageSparseRead).contains(&at.op()) {
        return Ok(ty);
    }
    match *cx.members(ty) {
        [code, texel] if cx.ty(code).is_int_scalar() => Ok(cx.ty(texel)),
        _ => {
            let message =
                format_args!("the result must be a structure of an integer and a texel, but is {ty}");
            at.fail(TEXEL, message).and(Err(Failed))
        }
    }
}

fn check_texel(at: Site<'_>, rule: Rule, image: &Image<'_>, texel: &Type, want: &Want) -> Check {
    require!(at, want.admits(at.cx, texel), rule, "the texel must be {want}, but is {texel}");
    let sampled = image.sampled_type;
    let matches = sampled.op == Op::TypeVoid || sampled.id == texel.component;
    require!(at, matches, TEXEL, "the texel must be made of the sampled type {sampled}, but is {texel}");
    Ok(())
}

pub fn sample(at: Site<'_>) -> Check {
    let op = at.op();
    let is_projective = (Op::ImageSampleProjImplicitLod..=Op::ImageSampleProjDrefExplicitLod).contains(&op);
    let is_gather = operands::is_gather(op);
    let compares = matches!(
        op,
        Op::ImageSampleDrefImplicitLod
            | Op::ImageSampleDrefExplicitLod
            | Op::ImageSampleProjDrefImplicitLod
            | Op::ImageSampleProjDrefExplicitLod
            | Op::ImageSparseSampleDrefImplicitLod
            | Op::ImageSparseSampleDrefExplicitLod
            | Op::ImageDrefGather
            | Op::ImageSparseDrefGather
    );
    let (texel, image) = (result_texel(at)?, Image::operand(at, 3, Op::TypeSampledImage)?);
    check_texel(at, TEXEL, &image, texel, if compares && !is_gather { &NUMBER } else { &FOUR_NUMBERS })?;
    image.expect(at, IMAGE, Field::MS, &[0])?;
    if is_projective {
        image.expect_dim(at, IMAGE, &[Dim::Dim1D, Dim::Dim2D, Dim::Dim3D, Dim::Rect])?;
        image.expect(at, IMAGE, Field::Arrayed, &[0])?;
    } else if is_gather {
        image.expect_dim(at, IMAGE, &[Dim::Dim2D, Dim::Cube, Dim::Rect])?;
    }
    let is_explicit = matches!(op, Op::ImageSampleExplicitLod | Op::ImageSparseSampleExplicitLod);
    let coordinate = if is_explicit { NUMBERS } else { FLOATS };
    let size = image.plane_size() + image.arrayed.min(1) + u32::from(is_projective);
    check_coordinate(at, 4, &coordinate.bits(32), size)?;
    if compares {
        check_reference(at, &image)?;
    } else if is_gather {
        check_component(at)?;
    }
    operands::check(at, &image, texel)?;
    check_opencl(at, &image, 4, texel)
}

fn check_reference(at: Site<'_>, image: &Image<'_>) -> Check {
    at.expect(5, ARGUMENT, &FLOAT32)?;
    let ty = image.sampled_type;
    require!(
        at,
        ty.op != Op::TypeVoid,
        TEXEL,
        "a depth comparison needs a numeric sampled type, but has {ty}"
    );
    let barred: &[Dim] = if at.cx.is_vulkan() { &[Dim::Dim3D] } else { &[] };
    image.refuse_dim(at, IMAGE.vuid("StandaloneSpirv-OpImage-04777"), barred)
}

fn check_component(at: Site<'_>) -> Check {
    at.expect(5, ARGUMENT, &INT32)?;
    if at.cx.is_vulkan() {
        at.expect(5, ARGUMENT.vuid("StandaloneSpirv-OpImageGather-04664"), &ANY.constant())?;
    }
    if at.op() == Op::ImageGatherQCOM { processing::check_gather_mode(at) } else { Ok(()) }
}

pub fn fetch(at: Site<'_>) -> Check {
    let (texel, image) = (result_texel(at)?, Image::operand(at, 3, Op::TypeImage)?);
    check_texel(at, TEXEL, &image, texel, &FOUR_NUMBERS)?;
    image.refuse_dim(at, IMAGE, &[Dim::Cube])?;
    image.expect(at, IMAGE, Field::Sampled, &[1])?;
    check_coordinate(at, 4, &INT_COORDINATE, image.plane_size() + image.arrayed.min(1))?;
    operands::check(at, &image, texel)
}

pub fn read(at: Site<'_>) -> Check {
    let (cx, texel, image) = (at.cx, result_texel(at)?, Image::operand(at, 3, Op::TypeImage)?);
    let want = match cx.env {
        env if env.is_opencl() && image.depth != 0 => &FLOAT,
        env if env.is_opencl() || env.is_vulkan() => &FOUR_NUMBERS,
        _ => &NUMBERS,
    };
    check_texel(at, TEXEL.vuid("StandaloneSpirv-Result-04780"), &image, texel, want)?;
    let barred = [Dim::TileImageDataEXT, Dim::SubpassData];
    image.refuse_dim(at, IMAGE, &barred[..1 + usize::from(at.op() == Op::ImageSparseRead)])?;
    check_storage(at, &image, 4, Capability::StorageImageReadWithoutFormat)?;
    if image.dim == Dim::SubpassData {
        at.limit(&FRAGMENT_ONLY);
        check_subpass_coordinate(at)?;
    }
    operands::check(at, &image, texel)?;
    check_opencl(at, &image, 4, texel)
}

fn check_subpass_coordinate(at: Site<'_>) -> Check {
    let (cx, coordinate) = (at.cx, at.def_at(4));
    let is_origin = match coordinate.op() {
        Op::ConstantComposite => coordinate.ids_from(3).iter().all(|&id| cx.int_constant(id) == Some(0)),
        op => op == Op::ConstantNull,
    };
    require!(
        at,
        is_origin,
        COORDINATE.vuid("StandaloneSpirv-SubpassData-04660"),
        "the coordinate in a subpass input must be the constant (0, 0), but is {}",
        at.id(4)
    );
    Ok(())
}

pub fn write(at: Site<'_>) -> Check {
    let (texel, image) = (at.type_at(3), Image::operand(at, 1, Op::TypeImage)?);
    image.refuse_dim(at, IMAGE, &[Dim::SubpassData, Dim::TileImageDataEXT])?;
    check_storage(at, &image, 2, Capability::StorageImageWriteWithoutFormat)?;
    at.expect(3, TEXEL, &NUMBERS)?;
    check_texel(at, TEXEL, &image, texel, &ANY)?;
    operands::check(at, &image, texel)?;
    check_opencl(at, &image, 2, texel)
}

/// Checks what reads and writes share, given the word of the coordinate.
fn check_storage(at: Site<'_>, image: &Image<'_>, word: usize, without_format: Capability) -> Check {
    let cx = at.cx;
    image.expect(at, IMAGE, Field::Sampled, &[0, 2])?;
    let (is_storage, is_arrayed) = (image.sampled == 2, image.arrayed == 1);
    let lacks_format = image.format == ImageFormat::Unknown && image.dim != Dim::SubpassData;
    for (applies, needed) in [
        (is_storage && image.dim == Dim::Dim1D, Capability::Image1D),
        (is_storage && image.dim == Dim::Rect, Capability::ImageRect),
        (is_storage && image.dim == Dim::Buffer, Capability::ImageBuffer),
        (is_storage && is_arrayed && image.dim == Dim::Cube, Capability::ImageCubeArray),
        (is_storage && is_arrayed && image.multisampled == 1, Capability::ImageMSArray),
        (lacks_format && cx.is_vulkan(), without_format),
    ] {
        require!(
            at,
            !applies || cx.has(needed),
            CAPABILITY,
            "on {} this needs the capability {needed}",
            image.id
        );
    }
    check_coordinate(at, word, &NUMBERS.bits(32), texel_coordinates(image))
}

/// How many integers address a texel. A cube's layer and face share one.
fn texel_coordinates(image: &Image<'_>) -> u32 {
    if image.dim == Dim::Cube { 3 } else { image.plane_size() + image.arrayed.min(1) }
}

/// Checks an access against the OpenCL environment's tables, given the word of the coordinate.
fn check_opencl(at: Site<'_>, image: &Image<'_>, word: usize, texel: &Type) -> Check {
    if !at.cx.env.is_opencl() {
        return Ok(());
    }
    let barred =
        if at.op() == Op::ImageWrite { AccessQualifier::ReadOnly } else { AccessQualifier::WriteOnly };
    require!(
        at,
        image.access != Some(barred),
        OPENCL,
        "the image must allow this, but {} is {barred}",
        image.id
    );
    let numbers = if at.op() == Op::ImageWrite { INTS } else { NUMBERS };
    at.expect(word, OPENCL, &numbers.counts(&[texel_coordinates(image).next_power_of_two()]))?;
    let want = match (image.depth, texel.kind) {
        (1, _) => FLOAT.bits(16 | 32),
        (_, kind::FLOAT) => FLOAT.bits(16 | 32).vector_of(4),
        _ => INT32.vector_of(4),
    };
    // The core specification wants four components from sampling, even of depth images.
    let is_exempt = image.depth == 1 && at.op() == Op::ImageSampleExplicitLod;
    require!(at, is_exempt || want.admits(at.cx, texel), OPENCL, "the texel must be {want}, but is {texel}");
    Ok(())
}

pub fn texel_pointer(at: Site<'_>) -> Check {
    let (cx, is_typed) = (at.cx, at.op() == Op::ImageTexelPointer);
    let word = if is_typed { 3 } else { 4 };
    at.expect(1, TEXEL, &POINTER.in_storage(&[StorageClass::Image]))?;
    at.expect(word, IMAGE, &POINTER)?;
    let ty = if is_typed { cx.element(at.type_at(3)) } else { cx.ty(at.id(3)) };
    if ty.op != Op::TypeImage {
        return at.fail(IMAGE, format_args!("Image must point to an OpTypeImage, but points to {ty}"));
    }
    let (image, texel) = (Image::declared(cx.def(ty.id)), cx.element(at.result_ty()));
    let has_halves = cx.has(Capability::AtomicFloat16VectorNV)
        && HALVES.admits(cx, texel)
        && image.sampled_type.kind == kind::FLOAT
        && image.format == if texel.count == 2 { ImageFormat::Rg16f } else { ImageFormat::Rgba16f };
    let (sampled, format) = (image.sampled_type, image.format);
    let matches = has_halves || texel == sampled || at.result_ty().op == Op::TypeUntypedPointerKHR;
    require!(
        at,
        matches,
        TEXEL,
        "the result must point to the sampled type {sampled}, but points to {texel}"
    );
    image.refuse_dim(at, IMAGE, &[Dim::SubpassData, Dim::TileImageDataEXT])?;
    if image.arrayed == 1 {
        image.expect_dim(at, IMAGE, &[Dim::Dim1D, Dim::Dim2D, Dim::Cube])?;
    }
    let size = texel_coordinates(&image);
    check_coordinate(
        at,
        word + 1,
        &if is_typed { INT_COORDINATE.counts(&[size]) } else { INT_COORDINATE },
        size,
    )?;
    at.expect(word + 2, ARGUMENT, &INT)?;
    let is_first = image.multisampled != 0 || at.constant_at(word + 2) == Some(0);
    require!(at, is_first, ARGUMENT, "without multisampling Sample must be 0, but is {}", at.id(word + 2));
    use ImageFormat as Format;
    const ATOMIC: [Format; 5] = [Format::R32f, Format::R32i, Format::R32ui, Format::R64i, Format::R64ui];
    let vuid = match is_typed {
        true => "StandaloneSpirv-OpImageTexelPointer-04658",
        false => "StandaloneSpirv-OpUntypedImageTexelPointerEXT-11416",
    };
    let has_atomics = !cx.is_vulkan() || has_halves || ATOMIC.contains(&format);
    require!(at, has_atomics, FORMAT.vuid(vuid), "the format must be {}, but is {format}", one_of(ATOMIC));
    Ok(())
}

pub fn color_attachment(at: Site<'_>) -> Check {
    let image = Image::operand(at, 3, Op::TypeImage)?;
    check_texel(at, TEXEL, &image, at.result_ty(), &NUMBERS)?;
    image.expect_dim(at, IMAGE, &[Dim::TileImageDataEXT])?;
    at.expect(4, ARGUMENT, &INT32)
}
