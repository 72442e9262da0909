//! Conversion instructions (section 3.3.11).

use super::cooperative_matrices::check_conversion;
use super::prelude::*;

rules! {
    TYPES = "conversion-types": "Conversions have the operand and result types that they take.";
    POINTERS = "conversion-pointer": "Pointers are converted only as the addressing model and their storage allow.";
    BITCAST = "bitcast": "OpBitcast keeps the number of bits, between numbers and pointers.";
}

const SPECIFIC: &[StorageClass] = &[
    StorageClass::Workgroup,
    StorageClass::CrossWorkgroup,
    StorageClass::Function,
    StorageClass::CodeSectionINTEL,
];
const GENERIC: &[StorageClass] = &[StorageClass::Generic];
const POINTERS_OR_VECTOR: Want = POINTER.or_vector();

#[rustfmt::skip]
pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        check(&[Op::ConvertFToU], |at| numeric(at, &UINTS, &FLOATS)),
        check(&[Op::ConvertFToS], |at| numeric(at, &INTS, &FLOATS)),
        check(&[Op::ConvertSToF, Op::ConvertUToF], |at| numeric(at, &FLOATS, &INTS)),
        check(&[Op::UConvert], |at| numeric(at, &UINTS, &INTS)),
        check(&[Op::SConvert], |at| numeric(at, &INTS, &INTS)),
        check(&[Op::FConvert], |at| numeric(at, &FLOATS, &FLOATS)),
        signature(&[Op::QuantizeToF16], TYPES, &[FLOATS.bits(32), RESULT]),
        signature(&[Op::SatConvertSToU, Op::SatConvertUToS], TYPES, &[INTS, INTS.count_of(0)]),
        signature(&[Op::ConvertPtrToU], TYPES, &[UINTS, POINTERS_OR_VECTOR.count_of(0)]),
        check(&[Op::ConvertPtrToU], |at| address(at, 3, 1)),
        signature(&[Op::ConvertUToPtr], TYPES, &[POINTERS_OR_VECTOR, INTS.count_of(0)]),
        check(&[Op::ConvertUToPtr], |at| address(at, 1, 3)),
        signature(&[Op::PtrCastToGeneric], POINTERS,
            &[POINTER.in_storage(GENERIC), POINTER.in_storage(SPECIFIC).element_of(0)]),
        signature(&[Op::GenericCastToPtr, Op::GenericCastToPtrExplicit], POINTERS,
            &[POINTER.in_storage(SPECIFIC), POINTER.in_storage(GENERIC).element_of(0)]),
        check(&[Op::GenericCastToPtrExplicit], explicit_cast),
        check(&[Op::Bitcast], bitcast),
        signature(&[Op::BitcastExtractEXT], TYPES, &[NUMBERS, NUMBERS.count_of(0), INT]),
        check(&[Op::BitcastExtractEXT], bitcast_extract),
        signature(&[Op::ConvertUToAccelerationStructureKHR], TYPES, &[declared(Op::TypeAccelerationStructureKHR)]),
        check(&[Op::ConvertUToAccelerationStructureKHR], |at| {
            at.expect(3, TYPES, &if at.type_at(3).is_vector() { UINT32.vector_of(2) } else { UINT.bits(64) })
        }),
    ],
    module: None,
};

/// Whether it is one of the microscaling floats, which are for storage and matrices only.
pub fn is_microscaling(ty: &Type) -> bool {
    use FPEncoding as E;
    ty.encoding
        .is_some_and(|encoding| !matches!(encoding, E::BFloat16KHR | E::Float8E4M3EXT | E::Float8E5M2EXT))
}

#[inline]
fn numeric(at: Site<'_>, result_want: &Want, input_want: &Want) -> Check {
    let (result, input) = (at.result_ty(), at.type_at(3));
    if result.is_cooperative_matrix() || input.is_cooperative_matrix() {
        at.signature(TYPES, &[result_want, input_want].map(|want| want.forms(form::COOPERATIVE_MATRIX)))?;
        check_conversion(at)?;
    } else {
        at.expect(1, TYPES, result_want)?;
        at.expect(3, TYPES, &input_want.count_of(0))?;
    }
    let is_resize = matches!(at.op(), Op::UConvert | Op::SConvert | Op::FConvert);
    let is_change = (result.width, result.encoding) != (input.width, input.encoding);
    require!(
        at,
        !is_resize || is_change,
        TYPES,
        "the width must change, but {input} and {result} have the same"
    );
    if at.cx.is_vulkan() && is_resize {
        let rule = TYPES.vuid("StandaloneSpirv-OpFConvert-12466");
        require!(at, !is_microscaling(result), rule, "Vulkan cannot convert to {result}");
    } else if at.cx.is_vulkan() {
        let rule = TYPES.vuid("StandaloneSpirv-OpConvertFToU-12465");
        require!(
            at,
            !is_microscaling(result) && !is_microscaling(input),
            rule,
            "Vulkan cannot convert {input} to {result}"
        );
    }
    Ok(())
}

/// A conversion between the pointer in one word and the integer in another.
fn address(at: Site<'_>, pointer: usize, integer: usize) -> Check {
    let cx = at.cx;
    require!(at, cx.addressing != AddressingModel::Logical, POINTERS, "a logical pointer has no address");
    if cx.addressing == AddressingModel::PhysicalStorageBuffer64 {
        at.expect(pointer, POINTERS, &ANY.in_storage(&[StorageClass::PhysicalStorageBuffer]))?;
        if cx.is_vulkan() {
            at.expect(
                integer,
                POINTERS.vuid("StandaloneSpirv-PhysicalStorageBuffer64-04710"),
                &INTS.bits(64),
            )?;
        }
    }
    Ok(())
}

fn explicit_cast(at: Site<'_>) -> Check {
    let (result, storage) = (at.result_ty(), StorageClass(at.word(4)));
    require!(
        at,
        result.storage == Some(storage),
        POINTERS,
        "the result must point into {storage} storage, but is {result}"
    );
    Ok(())
}

fn bitcast(at: Site<'_>) -> Check {
    let (cx, result, input) = (at.cx, at.result_ty(), at.type_at(3));
    if result.is_pointer() && input.is_pointer() {
        return Ok(());
    }
    if result.is_cooperative_matrix() || input.is_cooperative_matrix() {
        at.signature(
            BITCAST,
            &[NUMBER.forms(form::COOPERATIVE_MATRIX), NUMBER.forms(form::COOPERATIVE_MATRIX).width_of(0)],
        )?;
        return check_conversion(at);
    }
    if result.is_pointer() || input.is_pointer() {
        let takes_vectors =
            cx.version >= Version::V1_5 || cx.has_extension("SPV_KHR_physical_storage_buffer");
        let word = if result.is_pointer() { 3 } else { 1 };
        let want = if takes_vectors && at.type_at(word).is_vector() { INT32.vector() } else { INT };
        return at.expect(word, BITCAST, &want);
    }
    at.signature(BITCAST, &[NUMBERS, NUMBERS])?;
    let [to, from] = [result, input].map(|ty| u64::from(ty.width) * u64::from(ty.count));
    require!(
        at,
        to == from || to == 0 || from == 0,
        BITCAST,
        "{} has {from} bits, but {result} has {to}",
        at.id(3)
    );
    Ok(())
}

fn bitcast_extract(at: Site<'_>) -> Check {
    let (result, base) = (at.result_ty(), at.type_at(3));
    require!(
        at,
        base.width > result.width,
        TYPES,
        "{} must be wider than {result}, but has type {base}",
        at.id(3)
    );
    if at.cx.is_vulkan() {
        let is_tiny = result.kind == kind::FLOAT && matches!(result.width, 4 | 6);
        require!(
            at,
            is_tiny,
            TYPES.vuid("StandaloneSpirv-Result-12468"),
            "the result must be 4- or 6-bit floats, but is {result}"
        );
        at.expect(3, TYPES.vuid("StandaloneSpirv-Base-12469"), &INTS)?;
    }
    Ok(())
}
