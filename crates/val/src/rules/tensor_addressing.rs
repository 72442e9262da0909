//! Tensor layouts and views, and the cooperative matrix accesses that use them (SPV_NV_tensor_addressing).

use super::cooperative_matrices::{MATRIX, agree, callback, shared_pointer};
use super::memory::{Access, after_access, check_access};
use super::prelude::*;

rules! {
    TYPE = "tensor-layout-type": "A tensor layout or view has 1 to 5 dimensions, and a clamp mode or a permutation of them.";
    OPERANDS = "tensor-layout-operands": "A tensor layout or view is set with a 32-bit integer for each dimension.";
    ACCESS = "tensor-addressing": "A matrix is accessed through a layout, a view and decoders that fit it.";
}

const LAYOUT: Want = declared(Op::TypeTensorLayoutNV);
const VIEW: Want = declared(Op::TypeTensorViewNV);

#[rustfmt::skip]
pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        check(&[Op::TypeTensorLayoutNV, Op::TypeTensorViewNV], declaration),
        signature(&[
            Op::CreateTensorLayoutNV, Op::TensorLayoutSetBlockSizeNV, Op::TensorLayoutSetDimensionNV,
            Op::TensorLayoutSetStrideNV, Op::TensorLayoutSliceNV, Op::TensorLayoutSetClampValueNV,
        ], OPERANDS, &[LAYOUT, RESULT]),
        signature(&[Op::CreateTensorViewNV, Op::TensorViewSetDimensionNV, Op::TensorViewSetStrideNV, Op::TensorViewSetClipNV],
            OPERANDS, &[VIEW, RESULT]),
        check(&[
            Op::TensorLayoutSetBlockSizeNV, Op::TensorLayoutSetDimensionNV, Op::TensorLayoutSetStrideNV,
            Op::TensorViewSetDimensionNV, Op::TensorViewSetStrideNV,
        ], |at| each_dimension(at, 1)),
        check(&[Op::TensorLayoutSliceNV], |at| each_dimension(at, 2)),
        check(&[Op::TensorLayoutSetClampValueNV, Op::TensorViewSetClipNV], |at| integers(at, 4, OPERANDS)),
        signature(&[Op::CooperativeMatrixLoadTensorNV], ACCESS, &[MATRIX, ANY, RESULT, LAYOUT]),
        check(&[Op::CooperativeMatrixLoadTensorNV], |at| transfer(at, 3)),
        signature(&[Op::CooperativeMatrixStoreTensorNV], ACCESS, &[ANY, MATRIX, LAYOUT]),
        check(&[Op::CooperativeMatrixStoreTensorNV], |at| transfer(at, 1)),
    ],
    module: None,
};

fn integers(at: Site<'_>, first: usize, rule: Rule) -> Check {
    (first..at.words().len()).try_for_each(|word| at.expect(word, rule, &INT32))
}

fn dimensions(cx: &Context<'_>, ty: &Type) -> Option<u64> {
    cx.def(ty.id).constant_at(2)
}

fn declaration(at: Site<'_>) -> Check {
    at.expect(2, TYPE, &INT32)?;
    let count = at.constant_at(2);
    require!(
        at,
        count.is_none_or(|count| (1..=5).contains(&count)),
        TYPE,
        "there must be 1 to 5 dimensions, not {}",
        at.id(2)
    );
    if at.op() == Op::TypeTensorLayoutNV {
        at.expect(3, TYPE, &INT32)?;
        let is_known = at.constant_at(3).is_none_or(|mode| TensorClampMode(mode as u32).name().is_some());
        require!(at, is_known, TYPE, "{} is not a TensorClampMode", at.id(3));
        return Ok(());
    }
    at.expect(3, TYPE, &BOOL)?;
    integers(at, 4, TYPE)?;
    let mut order: Vec<_> = (4..at.words().len()).map(|word| at.constant_at(word)).collect();
    agree(at, TYPE, "the dimensions and the length of the permutation", count, Some(order.len() as u64))?;
    order.sort_unstable();
    let is_permutation = order.contains(&None) || (0..).zip(order).all(|(place, value)| value == Some(place));
    require!(at, is_permutation, TYPE, "the permutation must name each dimension once");
    Ok(())
}

fn each_dimension(at: Site<'_>, each: u64) -> Check {
    let wanted = dimensions(at.cx, at.result_ty()).map(|count| count.saturating_mul(each));
    agree(
        at,
        OPERANDS,
        "the values that the dimensions need and those given",
        wanted,
        Some(at.words_from(4).len() as u64),
    )?;
    integers(at, 4, OPERANDS)
}

/// `word` has the pointer; the object, the layout and the memory operand follow.
fn transfer(at: Site<'_>, word: usize) -> Check {
    use TensorAddressingOperands as T;
    let (pointer, is_load) = (shared_pointer(at, word, ACCESS)?, word == 3);
    check_access(
        at,
        word + 3,
        if is_load { Access::read(pointer) } else { Access::write(pointer) },
        &Type::NONE,
    )?;
    let mask_word = after_access(at, word + 3);
    let mask = T(at.word(mask_word));
    require!(at, is_load || (mask & !T::TensorView).is_empty(), ACCESS, "only a load can decode");
    let has_fallback = mask.contains(T::DecodeFunc) || !mask.contains(T::DecodeVectorFunc);
    require!(at, has_fallback, ACCESS, "DecodeVectorFunc needs DecodeFunc too");
    for (bit, operand) in mask.iter().zip(mask_word + 1..) {
        if bit == T::TensorView {
            at.expect(operand, ACCESS, &VIEW)?
        } else {
            decoder(at, operand, bit == T::DecodeVectorFunc)?
        }
    }
    Ok(())
}

fn decoder(at: Site<'_>, word: usize, is_vector: bool) -> Check {
    let (cx, function, component, (returned, parameters)) =
        (at.cx, at.id(word), at.result_ty().component, callback(at, word, ACCESS)?);
    let (wanted, has_form) = if is_vector {
        ("2, 4 or 8", matches!(returned.count, 0 | 2 | 4 | 8) && returned.is_vector())
    } else {
        ("1", returned.form == form::SCALAR)
    };
    require!(
        at,
        has_form && returned.component == component,
        ACCESS,
        "{function} must return {wanted} of {component}, but returns {returned}"
    );
    let &[block, outer, inner] = parameters else {
        return at
            .fail(ACCESS, format_args!("{function} must have 3 parameters, but has {}", parameters.len()));
    };
    let is_device_pointer = cx.ty(block).points_into(&[StorageClass::PhysicalStorageBuffer]);
    require!(
        at,
        is_device_pointer,
        ACCESS,
        "{function} must take a PhysicalStorageBuffer pointer, but takes {}",
        cx.ty(block)
    );
    for coordinate in [outer, inner].map(|id| cx.ty(id)) {
        let is_array = declared(Op::TypeArray).holding(&INT32).admits(cx, coordinate);
        require!(
            at,
            is_array,
            ACCESS,
            "the coordinates of {function} must be arrays of 32-bit integers, not {coordinate}"
        );
        let length = (coordinate.count > 0).then_some(coordinate.count.into());
        agree(
            at,
            ACCESS,
            "the layout's dimensions and the coordinates' length",
            dimensions(cx, at.type_at(5)),
            length,
        )?;
    }
    Ok(())
}
