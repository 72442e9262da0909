//! The `OpenCL.std` set.

use OpenClStd as Cl;
use StorageClass as In;

use super::*;

const SIZES: &[u32] = &[1, 2, 3, 4, 8, 16];
const REALS: Want = FLOATS.counts(SIZES);
const WHOLES: Want = INTS.counts(SIZES);
const EXPONENTS: Want = INTS.bits(32).count_of(0);
const GEOMETRIC: Want = FLOATS.counts(&[1, 2, 3, 4]);
const SHUFFLED: Want = NUMBER.vector().counts(&[2, 4, 8, 16]);
const SELECTOR: Want = INTS.count_of(0).width_of(0);
const HALF: Want = FLOAT.bits(16);
const NARROWED: Want = FLOAT.bits(32 | 64);
const LOADED: Want = ANY.held_by(0);
const STORED: Want = ANY.held_by(1);

const WRITABLE: Want = POINTER.in_storage(&[In::Generic, In::CrossWorkgroup, In::Workgroup, In::Function]);
const READABLE: Want =
    POINTER.in_storage(&[In::UniformConstant, In::Generic, In::CrossWorkgroup, In::Workgroup, In::Function]);

#[rustfmt::skip]
pub fn check(at: Site<'_>, instruction: Cl) -> Check {
    let wants: &[Want] = match instruction {
        Cl::fract | Cl::modf | Cl::sincos => const { &[REALS, RESULT, WRITABLE.holding(&RESULT)] },
        Cl::frexp | Cl::lgamma_r => const { &[REALS, RESULT, WRITABLE.holding(&EXPONENTS)] },
        Cl::remquo => const { &[REALS, RESULT, RESULT, WRITABLE.holding(&EXPONENTS)] },
        Cl::ilogb => const { &[WHOLES.bits(32), FLOATS.count_of(0)] },
        Cl::ldexp | Cl::pown | Cl::rootn => &[REALS, RESULT, EXPONENTS],
        Cl::nan => &[REALS, SELECTOR],
        Cl::cross => const { &[FLOAT.vector().counts(&[3, 4]), RESULT, RESULT] },
        Cl::distance | Cl::length | Cl::fast_distance | Cl::fast_length => {
            const { &[FLOAT, GEOMETRIC.component_of(0), same_as(1)] }
        }
        Cl::normalize | Cl::fast_normalize => &[GEOMETRIC, RESULT],
        _ if instruction <= Cl::sign => &[REALS, RESULT, RESULT, RESULT],
        Cl::u_upsample | Cl::s_upsample => return upsample(at),
        Cl::s_mad24 | Cl::u_mad24 | Cl::s_mul24 | Cl::u_mul24 => const { &[WHOLES.bits(32), RESULT, RESULT, RESULT] },
        Cl::vloadn => return load(at, NUMBER.vector(), READABLE.holding(&LOADED).typed()),
        Cl::vload_half => return load(at, FLOAT, READABLE.holding(&HALF)),
        Cl::vload_halfn | Cl::vloada_halfn => return load(at, FLOAT.vector(), READABLE.holding(&HALF)),
        Cl::vstoren => return store(at, NUMBER.vector(), WRITABLE.holding(&STORED).typed()),
        Cl::vstore_half | Cl::vstore_half_r => return store(at, NARROWED, WRITABLE.holding(&HALF)),
        Cl::vstore_halfn | Cl::vstore_halfn_r | Cl::vstorea_halfn | Cl::vstorea_halfn_r => {
            return store(at, NARROWED.vector(), WRITABLE.holding(&HALF));
        }
        Cl::shuffle => const { &[SHUFFLED, SHUFFLED.component_of(0), SELECTOR] },
        Cl::shuffle2 => const { &[SHUFFLED, SHUFFLED.component_of(0), same_as(1), SELECTOR] },
        Cl::printf => return printf(at),
        Cl::prefetch => {
            const GLOBAL: Want = TYPED_POINTER.in_storage(&[In::CrossWorkgroup]).holding(&NUMBERS.counts(SIZES));
            &[VOID, GLOBAL, offset(at)?]
        }
        Cl::bitselect => const { &[NUMBERS.counts(SIZES), RESULT, RESULT, RESULT] },
        Cl::select => const { &[NUMBERS.counts(SIZES), RESULT, RESULT, SELECTOR] },
        _ => &[WHOLES, RESULT, RESULT, RESULT],
    };
    at.signature(OPENCL, wants)
}

fn upsample(at: Site<'_>) -> Check {
    at.expect(1, OPENCL, &WHOLES.bits(16 | 32 | 64))?;
    let half = INTS.count_of(0).bits((at.result_ty().width / 2) as u8);
    at.signature(OPENCL, &[ANY, half, same_as(1)])
}

/// The type of an offset from a pointer.
fn offset(at: Site<'_>) -> Check<Want> {
    let model = at.cx.addressing;
    let is_physical = matches!(model, AddressingModel::Physical32 | AddressingModel::Physical64);
    require!(
        at,
        is_physical,
        ADDRESSING,
        "this needs Physical32 or Physical64 addressing, but it is {model}"
    );
    Ok(at.cx.size_type())
}

fn load(at: Site<'_>, result: Want, pointer: Want) -> Check {
    at.signature(OPENCL, &[result.counts(SIZES), offset(at)?, pointer])?;

    let (result, stated) = (at.result_ty(), at.get(FIRST + 2).unwrap_or(1));
    require!(at, result.count == stated, OPENCL, "n must be the size of {result}, but is {stated}");
    Ok(())
}

fn store(at: Site<'_>, data: Want, pointer: Want) -> Check {
    at.signature(OPENCL, &[VOID, data.counts(SIZES), offset(at)?, pointer])
}

fn printf(at: Site<'_>) -> Check {
    let cx = at.cx;
    let is_relaxed = cx.has_extension("SPV_EXT_relaxed_printf_string_address_space");
    at.signature(
        OPENCL,
        &[INT32, if is_relaxed { READABLE } else { POINTER.in_storage(&[In::UniformConstant]) }],
    )?;
    let (pointer, pointee) = (at.type_at(FIRST), cx.element(at.type_at(FIRST)));
    let character = if pointee.op == Op::TypeArray { cx.element(pointee) } else { pointee };
    let is_text = pointer.op == Op::TypeUntypedPointerKHR || INT.bits(8).admits(cx, character);
    require!(at, is_text, OPENCL, "format must point to 8-bit integers, but points to {pointee}");
    Ok(())
}
