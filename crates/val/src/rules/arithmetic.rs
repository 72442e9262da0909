//! Arithmetic, bit, relational and logical instructions (sections 3.3.13 to 3.3.15).

use super::cooperative_matrices::check_same_shape;
use super::prelude::*;

rules! {
    ARITHMETIC = "arithmetic-types": "Arithmetic instructions have the operand and result types that they take.";
    MATRIX = "matrix-product": "The shapes and component types of a matrix product fit together.";
    BITWISE = "bitwise-types": "Bit instructions have the operand and result types that they take.";
    BIT_WIDTH = "bitwise-width": "In Vulkan, bit fields, reversal and counting work on 32 bits.";
    LOGICAL = "logical-types": "Comparisons and logical instructions have the types that they take.";
    SELECT = "select": "OpSelect chooses between two values of its result type, by a condition of their size.";
}

const LIKE_RESULT: Want = INTS.count_of(0).width_of(0);
const FLOAT_VECTOR: Want = FLOAT.vector().component_of(0);
const FLOAT_MATRIX: Want = FLOAT.forms(form::MATRIX);

#[rustfmt::skip]
pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        check(&[Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FNegate], |at| same_types(at, &FLOATS)),
        signature(&[Op::FRem, Op::FMod, Op::FmaKHR], ARITHMETIC, &[FLOATS, RESULT, RESULT, RESULT]),
        check(&[Op::IAdd, Op::ISub, Op::IMul, Op::SDiv, Op::SNegate], integer_arithmetic),
        signature(&[Op::SMod, Op::SRem], ARITHMETIC, &[INTS, LIKE_RESULT, LIKE_RESULT]),
        check(&[Op::UDiv], |at| same_types(at, &UINTS)),
        signature(&[Op::UMod], ARITHMETIC, &[UINTS, RESULT, RESULT]),
        check(&[Op::IAddCarry, Op::ISubBorrow, Op::UMulExtended, Op::SMulExtended], extended_arithmetic),
        signature(&[Op::Dot], ARITHMETIC, &[FLOAT, FLOAT_VECTOR, FLOAT_VECTOR.count_of(1)]),
        signature(&[Op::VectorTimesScalar], ARITHMETIC, &[FLOAT.vector(), RESULT, ANY.held_by(0)]),
        check(&[Op::MatrixTimesScalar], matrix_times_scalar),
        signature(&[Op::VectorTimesMatrix], MATRIX,
            &[FLOAT.vector(), FLOAT_VECTOR, FLOAT_MATRIX.component_of(0).count_of(0)]),
        signature(&[Op::MatrixTimesVector], MATRIX,
            &[FLOAT.vector(), FLOAT_MATRIX.holding(&RESULT), FLOAT_VECTOR.count_of(1)]),
        signature(&[Op::MatrixTimesMatrix], MATRIX,
            &[FLOAT_MATRIX, FLOAT_MATRIX.element_of(0), FLOAT_MATRIX.component_of(0).count_of(0)]),
        check(&[Op::VectorTimesMatrix, Op::MatrixTimesMatrix], inner_dimensions),
        signature(&[Op::OuterProduct], MATRIX, &[FLOAT_MATRIX, ANY.held_by(0), FLOAT_VECTOR.count_of(0)]),

        signature(&[Op::ShiftRightLogical, Op::ShiftRightArithmetic, Op::ShiftLeftLogical], BITWISE,
            &[INTS, LIKE_RESULT, INTS.count_of(0)]),
        signature(&[Op::BitwiseOr, Op::BitwiseXor, Op::BitwiseAnd, Op::Not], BITWISE,
            &[INTS, LIKE_RESULT, LIKE_RESULT]),
        signature(&[Op::BitFieldInsert], BITWISE, &[INTS, RESULT, RESULT, INT, INT]),
        signature(&[Op::BitFieldSExtract, Op::BitFieldUExtract, Op::BitReverse], BITWISE,
            &[INTS, RESULT, INT, INT]),
        signature(&[Op::BitCount], BITWISE, &[INTS, INTS.count_of(0)]),
        check(&[Op::BitFieldInsert, Op::BitFieldSExtract, Op::BitFieldUExtract, Op::BitReverse, Op::BitCount],
            vulkan_bit_width),

        signature(&[Op::Any, Op::All], LOGICAL, &[BOOL, BOOL.vector()]),
        signature(&[
            Op::IsNan, Op::IsInf, Op::IsFinite, Op::IsNormal, Op::SignBitSet, Op::LessOrGreater, Op::Ordered,
            Op::Unordered, Op::FOrdEqual, Op::FUnordEqual, Op::FOrdNotEqual, Op::FUnordNotEqual,
            Op::FOrdLessThan, Op::FUnordLessThan, Op::FOrdGreaterThan, Op::FUnordGreaterThan,
            Op::FOrdLessThanEqual, Op::FUnordLessThanEqual, Op::FOrdGreaterThanEqual,
            Op::FUnordGreaterThanEqual,
        ], LOGICAL, &[BOOLS, FLOATS.count_of(0), same_as(1)]),
        signature(&[Op::LogicalEqual, Op::LogicalNotEqual, Op::LogicalOr, Op::LogicalAnd, Op::LogicalNot],
            LOGICAL, &[BOOLS, RESULT, RESULT]),
        signature(&[
            Op::IEqual, Op::INotEqual, Op::UGreaterThan, Op::SGreaterThan, Op::UGreaterThanEqual,
            Op::SGreaterThanEqual, Op::ULessThan, Op::SLessThan, Op::ULessThanEqual, Op::SLessThanEqual,
        ], LOGICAL, &[BOOLS, INTS.count_of(0), INTS.count_of(0).width_of(1)]),
        check(&[Op::Select], select),
    ],
    module: None,
};

fn integer_arithmetic(at: Site<'_>) -> Check {
    if at.result_ty().is_cooperative_matrix() {
        return same_types(at, &INTS);
    }
    at.signature(ARITHMETIC, &[INTS, LIKE_RESULT, LIKE_RESULT])
}

fn same_types(at: Site<'_>, result: &Want) -> Check {
    if at.result_ty().is_cooperative_matrix() {
        let matrix = result.forms(form::COOPERATIVE_MATRIX);
        at.signature(ARITHMETIC, &[matrix; 3])?;
        let is_product =
            matches!(at.op(), Op::FMul | Op::IMul) && at.result_ty().op == Op::TypeCooperativeMatrixNV;
        require!(at, !is_product, ARITHMETIC, "only KHR cooperative matrices are multiplied by component");
        return (3..at.words().len()).try_for_each(|word| check_same_shape(at, word));
    }
    at.expect(1, ARITHMETIC, result)?;
    at.signature(ARITHMETIC, &[ANY, RESULT, RESULT])
}

fn extended_arithmetic(at: Site<'_>) -> Check {
    let (cx, result) = (at.cx, at.result_ty());
    let member = if at.op() == Op::SMulExtended { INTS } else { UINTS };
    let half = match *cx.members(result) {
        [low, high] if low == high => cx.ty(low),
        _ => &Type::NONE,
    };
    require!(
        at,
        member.admits(cx, half),
        ARITHMETIC,
        "the result must be a structure of twice {member}, but is {result}"
    );
    for (id, ty) in [3, 4].map(|word| (at.id(word), at.type_at(word))) {
        require!(at, ty == half, ARITHMETIC, "the operands must be {half}, but {id} has type {ty}");
    }
    Ok(())
}

fn matrix_times_scalar(at: Site<'_>) -> Check {
    let is_cooperative = at.result_ty().is_cooperative_matrix();
    let result = if is_cooperative { NUMBER.forms(form::COOPERATIVE_MATRIX) } else { FLOAT_MATRIX };
    at.signature(ARITHMETIC, &[result, RESULT, NUMBER.component_of(0)])
}

fn inner_dimensions(at: Site<'_>) -> Check {
    let (left, right) = (at.id(3), at.id(4));
    let (columns, rows) = (at.type_at(3).count, at.cx.element(at.type_at(4)).count);
    require!(at, columns == rows, MATRIX, "{left} has {columns} columns, but {right} has {rows} rows");
    Ok(())
}

fn vulkan_bit_width(at: Site<'_>) -> Check {
    if !at.cx.is_vulkan() || at.cx.options.allow_vulkan_32_bit_bitwise {
        return Ok(());
    }
    at.expect(3, BIT_WIDTH.vuid("RuntimeSpirv-None-10824"), &INTS.bits(32))
}

fn select(at: Site<'_>) -> Check {
    let (cx, result) = (at.cx, at.result_ty());
    let takes_composites = cx.version >= Version::V1_4;
    match result.op {
        Op::TypePointer | Op::TypeUntypedPointerKHR => {
            let is_allowed = cx.addressing != AddressingModel::Logical || cx.features.has_variable_pointers();
            require!(at, is_allowed, SELECT, "choosing between logical pointers needs variable pointers");
        }
        Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => {
            let is_allowed = cx.has(Capability::BindlessTextureNV);
            require!(at, is_allowed, SELECT, "choosing between values of {result} needs BindlessTextureNV");
        }
        Op::TypeArray | Op::TypeMatrix | Op::TypeStruct => {
            require!(at, takes_composites, SELECT, "choosing between values of {result} needs SPIR-V 1.4");
        }
        _ => {
            let is_plain = result.form & (form::SCALAR | form::VECTOR) != 0;
            require!(at, is_plain, SELECT, "the result must be a scalar or a composite, but is {result}");
        }
    }
    let is_whole = takes_composites && at.type_at(3).op == Op::TypeBool;
    let condition = if result.is_vector() && !is_whole { BOOL.vector().count_of(0) } else { BOOL };
    at.signature(SELECT, &[ANY, condition, RESULT, RESULT])
}
