//! The `GLSL.std.450` set.

use GlslStd450 as Glsl;

use super::*;
use crate::rules::stages::FRAGMENT_ONLY;

const LIKE_RESULT: Want = INTS.count_of(0).width_of(0);
const MATRIX: Want = FLOAT.forms(form::MATRIX);
const PAIR: Want = FLOAT32.vector_of(2);
const QUAD: Want = FLOAT32.vector_of(4);

#[rustfmt::skip]
pub fn check(at: Site<'_>, instruction: Glsl) -> Check {
    let wants: &[Want] = match instruction {
        Glsl::SAbs | Glsl::SSign | Glsl::UMin | Glsl::SMin | Glsl::UMax | Glsl::SMax | Glsl::UClamp
        | Glsl::SClamp | Glsl::FindILsb => &[INTS, LIKE_RESULT, LIKE_RESULT, LIKE_RESULT],
        Glsl::FindSMsb | Glsl::FindUMsb => const { &[INTS.bits(32), LIKE_RESULT] },
        _ if (Glsl::Radians..=Glsl::Log2).contains(&instruction) => const { &[FLOATS.bits(16 | 32), RESULT, RESULT] },
        Glsl::Determinant => return at.signature(GLSL, &[FLOAT, MATRIX.component_of(0)]).and_then(|()| square(at)),
        Glsl::MatrixInverse => return at.signature(GLSL, &[MATRIX, RESULT]).and_then(|()| square(at)),
        Glsl::Modf => const { &[FLOATS, RESULT, POINTER.holding(&RESULT)] },
        Glsl::Frexp => return at.signature(GLSL, &[FLOATS, RESULT, POINTER]).and_then(|()| exponent_pointer(at)),
        Glsl::ModfStruct | Glsl::FrexpStruct => return parts(at, instruction),
        Glsl::Ldexp => const { &[FLOATS, RESULT, INTS.count_of(0)] },
        Glsl::PackSnorm4x8 | Glsl::PackUnorm4x8 => &[INT32, QUAD],
        Glsl::PackSnorm2x16 | Glsl::PackUnorm2x16 | Glsl::PackHalf2x16 => &[INT32, PAIR],
        Glsl::PackDouble2x32 => const { &[FLOAT.bits(64), INT32.vector_of(2)] },
        Glsl::UnpackSnorm4x8 | Glsl::UnpackUnorm4x8 => &[QUAD, INT32],
        Glsl::UnpackSnorm2x16 | Glsl::UnpackUnorm2x16 | Glsl::UnpackHalf2x16 => &[PAIR, INT32],
        Glsl::UnpackDouble2x32 => const { &[INT32.vector_of(2), FLOAT.bits(64)] },
        Glsl::Length | Glsl::Distance => const { &[FLOAT, FLOATS.component_of(0), FLOATS.component_of(0).count_of(1)] },
        Glsl::Cross => const { &[FLOAT.vector_of(3), RESULT, RESULT] },
        Glsl::Refract => &[FLOATS, RESULT, RESULT, FLOAT],
        Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => return interpolate(at),
        Glsl::IMix => return at.fail(GLSL, format_args!("IMix is a reserved number, not an instruction")),
        _ => &[FLOATS, RESULT, RESULT, RESULT],
    };
    at.signature(GLSL, wants)
}

fn square(at: Site<'_>) -> Check {
    let (id, ty) = (at.id(FIRST), at.type_at(FIRST));
    let rows = at.cx.element(ty).count;
    require!(at, ty.count == rows, GLSL, "the matrix must be square, but {id} has {rows} rows and type {ty}");
    Ok(())
}

fn exponents(cx: &Context<'_>, significand: &Type) -> Want {
    let widths = if cx.has_extension("SPV_AMD_gpu_shader_int16") { 16 | 32 } else { 32 };
    INTS.bits(widths).counts(&[significand.count.min(31)])
}

fn exponent_pointer(at: Site<'_>) -> Check {
    let (want, pointer) = (exponents(at.cx, at.result_ty()), at.type_at(FIRST + 1));
    let fits = pointer.op == Op::TypeUntypedPointerKHR || want.admits(at.cx, at.cx.element(pointer));
    require!(at, fits, GLSL, "exp must point to {want}, but has type {pointer}");
    Ok(())
}

fn parts(at: Site<'_>, instruction: Glsl) -> Check {
    at.expect(FIRST, GLSL, &FLOATS)?;
    let (cx, result, whole) = (at.cx, at.result_ty(), at.type_at(FIRST));
    let second = match *cx.members(result) {
        [first, second] if first == whole.id => cx.ty(second),
        _ => &Type::NONE,
    };
    if instruction == Glsl::ModfStruct {
        require!(
            at,
            second == whole,
            GLSL,
            "the result must be a structure of twice {whole}, but is {result}"
        );
    } else {
        let want = exponents(cx, whole);
        let fits = want.admits(cx, second);
        require!(at, fits, GLSL, "the result must be a structure of {whole} and {want}, but is {result}");
    }
    Ok(())
}

fn interpolate(at: Site<'_>) -> Check {
    let (cx, needed) = (at.cx, Capability::InterpolationFunction);
    require!(at, cx.has(needed), INTERPOLATION, "interpolation needs the capability {needed}");
    let floats = cx.fragment_floats();
    at.expect(1, GLSL, &floats)?;
    const INPUT: Want = POINTER.in_storage(&[StorageClass::Input]).holding(&RESULT);
    let interpolant = at.def_at(FIRST);
    if cx.options.before_hlsl_legalization && interpolant.op() == Op::Load {
        // HLSL compilers pass the loaded value, and mend that when they legalise.
        at.expect(FIRST, INTERPOLATION, &RESULT)?;
        interpolant.expect(3, INTERPOLATION, &INPUT)?;
    } else {
        at.expect(FIRST, INTERPOLATION, &INPUT)?;
    }
    at.limit(&FRAGMENT_ONLY);
    at.expect(
        FIRST + 1,
        GLSL,
        &if at.word(4) == Glsl::InterpolateAtSample.0 { INT32 } else { floats.vector_of(2) },
    )
}
