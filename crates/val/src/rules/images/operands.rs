//! The optional operands of image instructions (section 3.2.13).

use super::*;
use crate::rules::scopes::memory_scope;

type Mask = ImageOperands;

pub fn is_gather(op: Op) -> bool {
    matches!(
        op,
        Op::ImageGather
            | Op::ImageDrefGather
            | Op::ImageSparseGather
            | Op::ImageSparseDrefGather
            | Op::ImageGatherQCOM
    )
}

/// How an instruction gets at texels.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    ImplicitLod,
    ExplicitLod,
    Gather,
    Fetch,
    Read,
    Write,
}

impl Access {
    fn of(op: Op) -> Self {
        match op {
            Op::ImageFetch | Op::ImageSparseFetch => Self::Fetch,
            Op::ImageRead | Op::ImageSparseRead => Self::Read,
            Op::ImageWrite => Self::Write,
            Op::ImageSampleExplicitLod
            | Op::ImageSampleDrefExplicitLod
            | Op::ImageSampleProjExplicitLod
            | Op::ImageSampleProjDrefExplicitLod
            | Op::ImageSparseSampleExplicitLod
            | Op::ImageSparseSampleDrefExplicitLod => Self::ExplicitLod,
            _ if is_gather(op) => Self::Gather,
            _ => Self::ImplicitLod,
        }
    }

    fn takes(self, at: Site<'_>, bit: Mask, mask: Mask) -> bool {
        let cx = at.cx;
        let gathers_levels = || {
            matches!(at.op(), Op::ImageGather | Op::ImageSparseGather | Op::ImageGatherQCOM)
                && cx.has(Capability::ImageGatherBiasLodAMD)
        };
        match (bit, self) {
            (Mask::Bias, _) => self == Self::ImplicitLod || gathers_levels(),
            // OpenCL's environment allows it for `cl_khr_mipmap_image`, which spirv-val does not know.
            (Mask::Lod, Self::Read | Self::Write) => {
                cx.has(Capability::ImageReadWriteLodAMD) || cx.has(Capability::Kernel) && !cx.options.compat
            }
            (Mask::Lod, _) => matches!(self, Self::ExplicitLod | Self::Fetch) || gathers_levels(),
            (Mask::Grad, _) => self == Self::ExplicitLod,
            (Mask::ConstOffsets, _) => self == Self::Gather,
            (Mask::Sample, _) => matches!(self, Self::Fetch | Self::Read | Self::Write),
            (Mask::MinLod, _) => self == Self::ImplicitLod || mask.contains(Mask::Grad),
            (Mask::MakeTexelAvailable, _) => self == Self::Write,
            (Mask::MakeTexelVisible, _) => self == Self::Read,
            _ => true,
        }
    }
}

/// Checks the mask of an instruction that accesses `texel`s of `image`, and the operands after it.
pub fn check(at: Site<'_>, image: &Image<'_>, texel: &Type) -> Check {
    let (op, shape) = (at.op(), at.op().shape());
    let mut word = shape.first_argument() + usize::from(shape.leading_ids);
    let (mask, access) = (ImageOperands(at.word(word)), Access::of(op));
    let has_sample = image.multisampled == 0 || mask.contains(Mask::Sample);
    require!(at, has_sample, OPERAND, "{} is multisampled, but there is no Sample operand", image.id);
    if at.cx.env.is_opencl() {
        // spirv-val has this from an older edition of the environment's specification.
        let is_barred = at.cx.env.spirv_version() <= Version::V1_2;
        let is_allowed = !is_barred || access != Access::Write || word == at.words().len();
        require!(
            at,
            is_allowed,
            super::OPENCL_WRITE,
            "in OpenCL a write takes no image operands, but has {mask}"
        );
        require!(at, !mask.contains(Mask::ConstOffset), OPERAND, "OpenCL has no image operand ConstOffset");
    }
    for rivals in
        [Mask::Offset | Mask::ConstOffset | Mask::ConstOffsets | Mask::Offsets, Mask::Lod | Mask::Grad]
    {
        let given = mask & rivals;
        require!(
            at,
            given.0.count_ones() <= 1,
            OPERAND,
            "there may be one of {rivals}, but there are {given}"
        );
    }
    word += 1;
    for bit in mask {
        require!(
            at,
            access.takes(at, bit, mask),
            OPERAND,
            "an {op} cannot have the image operand {bit} here"
        );
        word += Operand { at, word, bit }.check(image, access, mask)?;
    }
    check_extension(at, image, texel, mask)
}

/// The parameter in word `word` of one bit of the mask.
struct Operand<'c> {
    at: Site<'c>,
    word: usize,
    bit: Mask,
}

impl Operand<'_> {
    /// Gives the number of its words.
    fn check(&self, image: &Image<'_>, access: Access, mask: Mask) -> Check<usize> {
        let (at, bit) = (self.at, self.bit);
        let plane = |want: Want| want.bits(32).counts(&[image.plane_size()]);
        match bit {
            Mask::Bias | Mask::Lod | Mask::MinLod => {
                let is_whole = matches!(access, Access::Fetch | Access::Read | Access::Write);
                self.expect(if is_whole { &INT32 } else { &FLOAT32 })?;
                image.expect_dim(at, OPERAND, MIPMAPPED)?;
                image.expect(at, OPERAND, Field::MS, &[0])?;
            }
            Mask::Grad => {
                self.expect(&plane(FLOATS))?;
                Self { word: self.word + 1, ..*self }.expect(&plane(FLOATS))?;
                return Ok(2);
            }
            Mask::ConstOffset | Mask::Offset | Mask::ConstOffsets => {
                const FOUR: Want = declared(Op::TypeArray).counts(&[4]).holding(&INT32.vector_of(2));
                image.refuse_dim(at, OPERAND, &[Dim::Cube])?;
                self.expect(&if bit == Mask::ConstOffsets { FOUR } else { plane(INTS) })?;
                self.check_constancy(access)?;
            }
            Mask::Sample => {
                image.expect(at, OPERAND, Field::MS, &[1])?;
                self.expect(&INT32)?;
            }
            Mask::MakeTexelAvailable | Mask::MakeTexelVisible => {
                let needed = Mask::NonPrivateTexel;
                require!(at, mask.contains(needed), OPERAND, "{bit} needs {needed}, but the mask is {mask}");
                memory_scope(at, self.word)?;
            }
            Mask::Offsets => {}
            _ => return Ok(0),
        }
        Ok(1)
    }

    fn expect(&self, want: &Want) -> Check {
        let (at, bit) = (self.at, self.bit);
        let (id, ty) = (at.id(self.word), at.type_at(self.word));
        require!(at, want.admits(at.cx, ty), OPERAND, "{bit} must be {want}, but {id} has type {ty}");
        Ok(())
    }

    fn check_constancy(&self, access: Access) -> Check {
        let (at, bit, cx) = (self.at, self.bit, self.at.cx);
        if bit == Mask::Offset {
            let is_waived = cx.options.before_hlsl_legalization || cx.options.allow_offset_texture_operand;
            let is_allowed = access == Access::Gather || !cx.is_vulkan() || is_waived;
            let rule = OFFSET.vuid("RuntimeSpirv-Offset-10213");
            require!(at, is_allowed, rule, "only a gather can have an Offset, but this is an {}", at.op());
        } else {
            let (id, op) = (at.id(self.word), cx.op_of(at.id(self.word)));
            require!(at, op.is_constant(), OPERAND, "{bit} must be a constant, but {id} is an {op}");
        }
        Ok(())
    }
}

/// Checks that the signedness that the mask asks for suits the result and the image's format.
fn check_extension(at: Site<'_>, image: &Image<'_>, texel: &Type, mask: Mask) -> Check {
    for (bit, kinds) in [(Mask::SignExtend, kind::INT), (Mask::ZeroExtend, kind::UNSIGNED)] {
        let fits = !mask.contains(bit) || texel != at.result_ty() || texel.kind & kinds != 0;
        require!(at, fits, OPERAND, "{bit} needs {}, but the texel is {texel}", of(kinds).or_vector());
    }
    let Image { sampled_type: ty, format, .. } = *image;
    let (wanted, width) = image.format_component();
    // The declaration has been checked for all but the sign.
    if !at.cx.is_vulkan() || wanted == kind::FLOAT || !ty.is_int_scalar() {
        return Ok(());
    }
    let found = match mask {
        _ if mask.contains(Mask::SignExtend) => kind::SIGNED,
        _ if mask.contains(Mask::ZeroExtend) => kind::UNSIGNED,
        _ => ty.kind,
    };
    let [wanted_texel, found_texel] = [wanted, found].map(|kind| of(kind).bits(width));
    require!(
        at,
        found == wanted,
        FORMAT_TYPE,
        "{format} holds {wanted_texel}, but is accessed as {found_texel}"
    );
    Ok(())
}
