//! Image types, and joining images with samplers.

use rustc_hash::FxHashMap;

use super::*;

pub fn image(at: Site<'_>) -> Check {
    let (cx, image) = (at.cx, Image::declared(at));
    let ty = image.sampled_type;

    let is_number = NUMBER.admits(cx, ty);
    require!(
        at,
        is_number || ty.op == Op::TypeVoid,
        TYPE,
        "Sampled Type must be a number or void, but is {ty}"
    );
    if cx.is_vulkan() {
        check_vulkan(at, &image)?;
    } else if cx.env.is_opencl() {
        check_opencl(at, &image)?;
    }
    image.expect(at, TYPE, Field::Depth, &[0, 1, 2])?;
    image.expect(at, TYPE, Field::Arrayed, &[0, 1])?;
    image.expect(at, TYPE, Field::MS, &[0, 1])?;
    image.expect(at, TYPE, Field::Sampled, &[0, 1, 2])?;
    let Image { dim, format, .. } = image;
    if matches!(dim, Dim::SubpassData | Dim::TileImageDataEXT) {
        let rule = if dim == Dim::SubpassData { SUBPASS } else { TYPE };
        image.expect(at, rule, Field::Sampled, &[2])?;
        require!(
            at,
            format == ImageFormat::Unknown,
            TYPE,
            "{dim} needs the format Unknown, but has {format}"
        );
    } else if image.multisampled == 1 && image.sampled == 2 {
        let needed = Capability::StorageImageMultisample;
        require!(
            at,
            cx.has(needed),
            CAPABILITY,
            "a multisampled storage image needs the capability {needed}"
        );
    }
    if dim == Dim::TileImageDataEXT {
        require!(at, is_number, TYPE, "{dim} needs a numeric sampled type, but has {ty}");
        image.expect(at, TYPE, Field::Depth, &[0])?;
        image.expect(at, TYPE, Field::Arrayed, &[0])?;
    }
    Ok(())
}

const SUBPASS: Rule = TYPE.vuid("StandaloneSpirv-OpTypeImage-06214");

fn check_vulkan(at: Site<'_>, image: &Image<'_>) -> Check {
    let ty = image.sampled_type;
    require!(
        at,
        ty.width == 32 || ty.width == 64 && ty.is_int_scalar(),
        TYPE.vuid("StandaloneSpirv-OpTypeImage-04656"),
        "Sampled Type must be a 32-bit number or a 64-bit integer, but is {ty}"
    );
    image.expect(at, TYPE.vuid("StandaloneSpirv-OpTypeImage-04657"), Field::Sampled, &[1, 2])?;
    if image.format != ImageFormat::Unknown {
        let (kind, width) = image.format_component();
        let want = if kind == kind::FLOAT { FLOAT32 } else { INT.bits(width) };
        let fits = want.admits(at.cx, ty);
        require!(at, fits, FORMAT_TYPE, "for {} Sampled Type must be {want}, but is {ty}", image.format);
    }
    if image.dim == Dim::SubpassData {
        image.expect(at, SUBPASS, Field::Arrayed, &[0])?;
    }
    image.refuse_dim(at, TYPE.vuid("StandaloneSpirv-OpTypeImage-09638"), &[Dim::Rect])
}

fn check_opencl(at: Site<'_>, image: &Image<'_>) -> Check {
    let Image { sampled_type: ty, format, .. } = image;
    require!(at, ty.op == Op::TypeVoid, TYPE, "in OpenCL Sampled Type must be void, but is {ty}");
    if image.arrayed == 1 {
        image.expect_dim(at, TYPE, &[Dim::Dim1D, Dim::Dim2D])?;
    }
    image.expect(at, TYPE, Field::MS, &[0])?;
    image.expect(at, TYPE, Field::Sampled, &[0])?;
    require!(at, image.access.is_some(), TYPE, "in OpenCL an image needs an access qualifier, but has none");
    require!(at, *format == ImageFormat::Unknown, OPENCL, "the format must be Unknown, but is {format}");
    image.expect_dim(at, OPENCL, &[Dim::Dim1D, Dim::Dim2D, Dim::Dim3D, Dim::Buffer])?;
    image.expect(at, OPENCL, Field::Depth, if image.dim == Dim::Dim2D { &[0, 1] } else { &[0] })
}

pub fn sampled_image(at: Site<'_>) -> Check {
    let ty = at.cx.ty(at.id(2));
    if ty.op != Op::TypeImage {
        return at.fail(SAMPLED, format_args!("Image Type must be an OpTypeImage, but is {ty}"));
    }
    let image = Image::declared(at.def_at(2));
    image.expect(at, SAMPLED.vuid("StandaloneSpirv-OpTypeSampledImage-06671"), Field::Sampled, &[0, 1])?;
    image.refuse_dim(at, SAMPLED, if at.cx.version >= Version::V1_6 { &[Dim::Buffer] } else { &[] })
}

pub fn combine(at: Site<'_>) -> Check {
    let wants = [declared(Op::TypeSampledImage), declared(Op::TypeImage), declared(Op::TypeSampler)];
    at.signature(SAMPLED, &wants)?;
    let (cx, wanted, found) = (at.cx, at.result_ty().element, at.type_at(3).id);
    if wanted != found {
        let others = |id| [2, 3, 5, 6, 7, 8, 9].map(|word| cx.def(id).get::<u32>(word));
        let is_alike = others(wanted) == others(found);
        require!(at, is_alike, SAMPLED, "Image must be {wanted} but for its depth, but has type {found}");
    }
    let id = at.id(2);
    cx.uses(id).filter(|(user, _)| user.index() > at.index()).try_for_each(|(user, _)| check_use(user, id))
}

fn check_use(user: Site<'_>, id: Id) -> Check {
    let cx = user.cx;
    let takes_it = match user.op() {
        Op::Store => cx.has(Capability::BindlessTextureNV),
        Op::CopyObject => true,
        op => op.class() == Some(Class::Image),
    };
    require!(
        user,
        takes_it,
        SAMPLED_USE,
        "{id} is from an OpSampledImage, which only image instructions take"
    );
    let is_near = match user.result() {
        Some(result) => cx.ids[result].block == cx.ids[id].block,
        None => {
            let block = user.function().and_then(|function| function.block_containing(user.index()));
            block.is_none_or(|block| block.indexes().contains(&cx.def(id).index()))
        }
    };
    require!(user, is_near, SAMPLED_USE, "{id} must be made in this block, but is from another");
    Ok(())
}

pub fn extract(at: Site<'_>) -> Check {
    at.signature(SAMPLED, &[declared(Op::TypeImage), declared(Op::TypeSampledImage).holding(&RESULT)])?;
    processing::check_ordinary_use(at, 3)
}

pub fn tile_locations(cx: &Context<'_>) {
    if !cx.is_vulkan() || !cx.has(Capability::TileImageColorReadAccessEXT) {
        return;
    }
    let rule = TILE.vuid("StandaloneSpirv-TileImageEXT-08723");
    for entry in &cx.entry_points {
        let mut owners = FxHashMap::default();
        for &id in
            entry.interface.iter().filter(|&&id| cx.type_of(id).points_into(&[StorageClass::TileImageEXT]))
        {
            if let Some(location) = cx.decorations.value(id, Decoration::Location)
                && let Some(other) = owners.insert(location, id).filter(|&other| other != id)
            {
                let _ = cx.def(id).fail(
                    rule,
                    format_args!("{id} needs a location of its own, but shares {location} with {other}"),
                );
            }
        }
    }
}

pub fn handle_width(at: Site<'_>) -> Check {
    let width = at.word(1);
    require!(at, matches!(width, 32 | 64), TYPE, "image handles must have 32 or 64 bits, but have {width}");
    Ok(())
}
