//! Cooperative vectors (SPV_NV_cooperative_vector).

use super::cooperative_matrices::{agree, shared_pointer};
use super::memory::{Access, check_access};
use super::prelude::*;

rules! {
    OPERANDS = "cooperative-vector": "Cooperative vector instructions have the types and sizes that they take.";
}

const VECTOR: Want = declared(Op::TypeVectorIdEXT);
const OFFSET: Want = INT.bits(32 | 64);
const KIND: Want = INT32.constant();

#[rustfmt::skip]
pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        signature(&[Op::CooperativeVectorLoadNV], OPERANDS, &[VECTOR, ANY, OFFSET]),
        check(&[Op::CooperativeVectorLoadNV], |at| check_access(at, 5, Access::read(array(at, 3)?), &Type::NONE)),
        signature(&[Op::CooperativeVectorStoreNV], OPERANDS, &[ANY, OFFSET, VECTOR]),
        check(&[Op::CooperativeVectorStoreNV], |at| check_access(at, 4, Access::write(array(at, 1)?), &Type::NONE)),
        signature(&[Op::CooperativeVectorOuterProductAccumulateNV], OPERANDS,
            &[ANY, OFFSET, VECTOR, VECTOR.component_of(2), KIND, KIND, INT32]),
        signature(&[Op::CooperativeVectorReduceSumAccumulateNV], OPERANDS, &[ANY, OFFSET, VECTOR]),
        check(&[Op::CooperativeVectorOuterProductAccumulateNV, Op::CooperativeVectorReduceSumAccumulateNV],
            |at| array(at, 1).map(drop)),
        signature(&[Op::CooperativeVectorMatrixMulNV], OPERANDS,
            &[VECTOR, VECTOR, KIND, ANY, OFFSET, KIND, KIND, KIND, KIND, BOOL.constant(), INT32]),
        check(&[Op::CooperativeVectorMatrixMulNV], |at| product(at, 8)),
        signature(&[Op::CooperativeVectorMatrixMulAddNV], OPERANDS,
            &[VECTOR, VECTOR, KIND, ANY, OFFSET, KIND, ANY, OFFSET, KIND, KIND, KIND, KIND, BOOL.constant(), INT32]),
        check(&[Op::CooperativeVectorMatrixMulAddNV], |at| array(at, 8).and_then(|_| product(at, 11))),
    ],
    module: None,
};

/// The pointer in `word`, to an array of numbers.
fn array<'c>(at: Site<'c>, word: usize) -> Check<&'c Type> {
    let (cx, pointer) = (at.cx, shared_pointer(at, word, OPERANDS)?);
    let pointee = cx.element(pointer);
    let fits = !pointee.exists() || pointee.is_array() && NUMBERS.admits(cx, cx.element(pointee));
    require!(
        at,
        fits,
        OPERANDS,
        "{} must point to an array of numbers, but points to {pointee}",
        at.id(word)
    );
    Ok(pointer)
}

/// `rows` is the word of M, which K follows.
fn product(at: Site<'_>, rows: usize) -> Check {
    array(at, 5)?;
    let size = |vector: &Type| (vector.count > 0).then_some(u64::from(vector.count));
    agree(at, OPERANDS, "the result's size and M", size(at.result_ty()), at.constant_at(rows))?;
    let is_packed = |kind: u64| {
        matches!(
            ComponentType(kind as u32),
            ComponentType::SignedInt8PackedNV | ComponentType::UnsignedInt8PackedNV
        )
    };
    let columns = at.constant_at(4).filter(|&kind| !is_packed(kind)).and(at.constant_at(rows + 1));
    agree(at, OPERANDS, "the input's size and K", size(at.type_at(3)), columns)
}
