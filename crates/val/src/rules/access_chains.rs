//! Access chains, array lengths and pointer comparisons (section 3.3.8).

use StorageClass as S;

use super::logical_pointers::{may_vary, origin};
use super::prelude::*;

rules! {
    TYPES = "access-chain": "An access chain yields a pointer, in its base's storage, to the part that it selects.";
    INDEX = "access-chain-index": "Indexes are integers, and those into structures are constants that name a member.";
    ELEMENT = "pointer-arithmetic": "Pointers step over elements only where the addressing model and storage allow it.";
    RAW = "raw-access-chain": "A raw access chain has 32-bit operands, and yields a pointer to a number in a buffer.";
    LENGTH = "array-length": "An array length is that of the runtime array that ends a structure.";
    COMPARISON = "pointer-comparison": "Pointers are compared only with like ones, and only where they can vary.";
    INDEX_LIMIT = "limit-access-chain": "An access chain is within the limit on indexes.";
}

#[rustfmt::skip]
pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        check(&[Op::AccessChain, Op::InBoundsAccessChain], |at| typed(at, 4)),
        check(&[Op::PtrAccessChain, Op::InBoundsPtrAccessChain], |at| typed(at, 5)),
        check(&[Op::UntypedAccessChainKHR, Op::UntypedInBoundsAccessChainKHR], |at| untyped(at, 5)),
        check(&[Op::UntypedPtrAccessChainKHR, Op::UntypedInBoundsPtrAccessChainKHR], |at| untyped(at, 6)),
        signature(&[Op::RawAccessChainNV], RAW, &[
            declared(Op::TypePointer).in_storage(&[S::StorageBuffer, S::PhysicalStorageBuffer, S::Uniform]),
            ANY, INT, INT32, INT32,
        ]),
        check(&[Op::RawAccessChainNV], raw),
        check(&[Op::ArrayLength, Op::UntypedArrayLengthKHR], array_length),
        signature(&[Op::PtrEqual, Op::PtrNotEqual], COMPARISON, &[BOOL, POINTER, POINTER]),
        signature(&[Op::PtrDiff], COMPARISON, &[INT, POINTER, same_as(1)]),
        check(&[Op::PtrEqual, Op::PtrNotEqual, Op::PtrDiff], comparison),
    ],
    module: None,
};

/// The types of the result, which must be an `op`, and of the base in `word`.
#[inline(always)]
fn pointers<'c>(at: Site<'c>, op: Op, word: usize) -> Check<(&'c Type, &'c Type)> {
    let (result, id, base) = (at.result_ty(), at.id(word), at.cx.type_of(at.id(word)));
    require!(at, result.op == op, TYPES, "the result must be an {op}, but is {result}");
    let is_base = base.op == Op::TypePointer || base.op == op;
    require!(at, is_base, TYPES, "the base must be a pointer, but {id} has type {base}");
    require!(
        at,
        result.storage == base.storage,
        TYPES,
        "the result is {result}, but {id} is in other storage: {base}"
    );
    Ok((result, base))
}

/// `first` is the word of the first index, after the element if there is one.
#[inline]
fn typed(at: Site<'_>, first: usize) -> Check {
    let (cx, (result, base)) = (at.cx, pointers(at, Op::TypePointer, 3)?);
    let pointee = cx.element(base);
    if first == 5 {
        element(at, 4, base, pointee)?;
    }
    let part = walk(at, first, pointee)?;
    require!(at, result.element == part.id, TYPES, "the indexes select {part}, but the result is {result}");
    Ok(())
}

fn untyped(at: Site<'_>, first: usize) -> Check {
    let (cx, viewed) = (at.cx, at.cx.ty(at.id(3)));
    require!(
        at,
        viewed.exists() && !viewed.is_pointer(),
        TYPES,
        "the base type must be a type but no pointer, and {} is not",
        at.id(3)
    );
    let (_, base) = pointers(at, Op::TypeUntypedPointerKHR, 4)?;
    if first == 6 {
        element(at, 5, base, viewed)?;
    }
    // An array of descriptors cannot be viewed as anything else.
    let source = std::iter::successors(Some(at.def_at(4)), |copy| {
        (copy.op() == Op::CopyObject).then(|| copy.def_at(3)).filter(|source| source.index() < copy.index())
    });
    let source = source.last().filter(|source| source.op() == Op::UntypedVariableKHR);
    let stored = source.map_or(cx.element(base), Site::variable_type);
    let is_block_array = |ty: &Type| ty.is_array() && cx.is_block(cx.element(ty));
    let fits = viewed == stored || !is_block_array(viewed) && !is_block_array(stored);
    require!(
        at,
        fits,
        TYPES,
        "an array of blocks must be viewed as itself, but this views {stored} as {viewed}"
    );
    walk(at, first, viewed).map(drop)
}

#[inline(always)]
fn walk<'c>(at: Site<'c>, first: usize, mut ty: &'c Type) -> Check<&'c Type> {
    let (cx, indexes, limit) = (at.cx, at.ids_from(first), at.cx.options.limits.access_chain_indexes);
    require!(
        at,
        indexes.len() <= limit as usize,
        INDEX_LIMIT,
        "it has {} indexes, past the limit of {limit}",
        indexes.len()
    );
    for &index in indexes {
        let index_type = cx.type_of(index);
        require!(
            at,
            index_type.is_int_scalar(),
            INDEX,
            "an index must be an integer, but {index} has type {index_type}"
        );
        if ty.op == Op::TypeStruct {
            let number = cx.module.constant_bits(index);
            require!(
                at,
                number.is_some(),
                INDEX,
                "an index into {ty} must be an OpConstant, but {index} is an {}",
                cx.op_of(index)
            );
            let member = number.and_then(|number| cx.members(ty).get(usize::try_from(number).ok()?));
            require!(
                at,
                member.is_some(),
                INDEX,
                "{ty} has {} members, and so no member {}",
                ty.count,
                number.unwrap_or(0)
            );
            ty = member.map_or(&Type::NONE, |&member| cx.ty(member));
            continue;
        }
        require!(
            at,
            ty.depth > 0 && ty.op != Op::TypeTensorARM,
            INDEX,
            "{index} indexes into {ty}, which has no parts"
        );
        if index_type.kind == kind::SIGNED && cx.addressing == AddressingModel::Logical {
            let is_negative = cx
                .module
                .constant_bits(index)
                .is_some_and(|bits| bits >> index_type.width.saturating_sub(1).min(63) & 1 != 0);
            require!(
                at,
                !is_negative,
                INDEX,
                "under logical addressing an index cannot be negative, as {index} is"
            );
        }
        ty = cx.element(ty);
    }
    Ok(ty)
}

#[inline(always)]
fn element(at: Site<'_>, word: usize, base: &Type, pointee: &Type) -> Check {
    let (cx, id) = (at.cx, at.id(word));
    require!(
        at,
        cx.type_of(id).is_int_scalar(),
        INDEX,
        "the element must be an integer, but {id} has type {}",
        cx.type_of(id)
    );
    if cx.addressing == AddressingModel::Logical && at.op() == Op::PtrAccessChain {
        require!(
            at,
            cx.features.has_variable_pointers(),
            ELEMENT,
            "stepping a logical pointer needs variable pointers"
        );
    }
    if cx.has(Capability::Shader) { shader_element(at, id, base, pointee) } else { Ok(()) }
}

fn shader_element(at: Site<'_>, element: Id, base: &Type, pointee: &Type) -> Check {
    let cx = at.cx;
    let is_first = cx.int_constant(element).is_none_or(|element| element == 0);
    require!(
        at,
        is_first || !cx.is_block(pointee),
        ELEMENT,
        "the block {pointee} has no neighbours, so {element} must be 0"
    );
    let is_laid_out =
        base.points_into(&[S::Uniform, S::StorageBuffer, S::PhysicalStorageBuffer, S::PushConstant])
            || base.points_into(&[S::Workgroup]) && cx.has(Capability::WorkgroupMemoryExplicitLayoutKHR);
    let has_stride = [Decoration::ArrayStride, Decoration::ArrayStrideIdEXT]
        .iter()
        .any(|&kind| cx.decorations.has(base.id, kind));
    require!(at, has_stride || !is_laid_out, ELEMENT, "the base's type {base} needs an ArrayStride");
    if !cx.is_vulkan() {
        return Ok(());
    }
    let is_untyped = base.op == Op::TypeUntypedPointerKHR;
    let (is_allowed, vuid) = match base.storage {
        Some(S::Workgroup) => (may_vary(cx, base) || is_untyped, "StandaloneSpirv-Base-07651"),
        Some(S::StorageBuffer) => (may_vary(cx, base) || is_untyped, "StandaloneSpirv-Base-07652"),
        storage => (storage == Some(S::PhysicalStorageBuffer) || is_untyped, "StandaloneSpirv-Base-07650"),
    };
    require!(
        at,
        is_allowed,
        ELEMENT.vuid(vuid),
        "only device pointers and variable pointers can step, but the base has type {base}"
    );
    Ok(())
}

fn raw(at: Site<'_>) -> Check {
    use RawAccessChainOperands as R;
    let (result, stride, robustness) = (at.result_ty(), at.id(4), R(at.word(7)));
    let is_aggregate = matches!(at.cx.element(result).op, Op::TypeArray | Op::TypeMatrix | Op::TypeStruct);
    require!(at, !is_aggregate, RAW, "the result must point to a scalar or a vector, but is {result}");
    require!(
        at,
        at.cx.op_of(stride) == Op::Constant,
        RAW,
        "the stride must be an OpConstant, but {stride} is an {}",
        at.cx.op_of(stride)
    );
    let is_per_element = robustness.contains(R::RobustnessPerElementNV);
    require!(
        at,
        !is_per_element || at.constant_at(4) != Some(0),
        RAW,
        "robustness per element needs a stride above 0"
    );
    require!(at, robustness.iter().count() < 2, RAW, "robustness is per component or per element, not both");
    require!(
        at,
        robustness.is_empty() || !result.points_into(&[S::PhysicalStorageBuffer]),
        RAW,
        "a device pointer has no bounds to be robust in"
    );
    Ok(())
}

fn array_length(at: Site<'_>) -> Check {
    at.expect(1, LENGTH, &UINT.bits(32 | 64))?;
    let (cx, is_typed) = (at.cx, at.op() == Op::ArrayLength);
    let word = if is_typed { 3 } else { 4 };
    at.expect(word, LENGTH, &declared(if is_typed { Op::TypePointer } else { Op::TypeUntypedPointerKHR }))?;
    let (pointer, member) = (at.type_at(word), at.word(word + 1));
    let block = if is_typed { cx.element(pointer) } else { cx.ty(at.id(3)) };
    let last = cx.members(block).last().map_or(Op::Nop, |&last| cx.op_of(last));
    require!(
        at,
        last == Op::TypeRuntimeArray,
        LENGTH,
        "{block} must be a structure that ends in a runtime array"
    );
    let last = block.count.saturating_sub(1);
    require!(at, member == last, LENGTH, "the member must be {last}, the last, but is {member}");
    let is_uniform = cx.is_vulkan()
        && pointer.points_into(&[S::Uniform])
        && cx.decorations.has(block.id, Decoration::Block);
    let rule = LENGTH.vuid("StandaloneSpirv-OpArrayLength-11805");
    require!(
        at,
        !is_uniform,
        rule,
        "the uniform block {} has no length to ask for",
        origin(cx, at.id(word)).id(2)
    );
    Ok(())
}

fn comparison(at: Site<'_>) -> Check {
    let (cx, left, right) = (at.cx, at.type_at(3), at.type_at(4));
    let is_typed = left.op == Op::TypePointer && right.op == Op::TypePointer;
    let are_alike = if is_typed { left == right } else { left.storage == right.storage };
    require!(at, are_alike, COMPARISON, "the pointers must be alike, but are {left} and {right}");
    if cx.addressing == AddressingModel::Logical {
        require!(
            at,
            may_vary(cx, left),
            COMPARISON,
            "only variable pointers can be compared, which {left} cannot be"
        );
    }
    require!(
        at,
        !left.points_into(&[S::PhysicalStorageBuffer]),
        COMPARISON,
        "device pointers are compared as integers, but this has {left}"
    );
    Ok(())
}
