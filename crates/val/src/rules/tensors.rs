//! `SPV_ARM_tensors`.

use super::prelude::*;

rules! {
    TYPE = "tensor-type": "A tensor type has a scalar element, and a constant, positive rank and shape.";
    CONSTANT = "tensor-constant": "A tensor constant's constituents are its slices along the first dimension.";
    TYPES = "tensor-access": "Tensor instructions have the operand and result types that they take.";
    OPERAND = "tensor-operand": "Each optional tensor operand suits the instruction.";
}

#[rustfmt::skip]
pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        check(&[Op::TypeTensorARM], tensor_type),
        check(&[Op::ConstantComposite, Op::SpecConstantComposite], constant),
        check(&[Op::TensorReadARM], |at| access(at, 3, 1, TensorOperands::MakeElementAvailableARM)),
        check(&[Op::TensorWriteARM],
            |at| access(at, 1, 3, TensorOperands::MakeElementVisibleARM | TensorOperands::OutOfBoundsValueARM)),
        check(&[Op::TensorQuerySizeARM], query_size),
    ],
    module: None,
};

fn rank(cx: &Context<'_>, tensor: &Type) -> Option<u64> {
    cx.def(tensor.id).constant_at(3)
}

/// The ids of a tensor type's extents, if they are listed.
fn shape<'c>(cx: &'c Context<'c>, tensor: &Type) -> &'c [Id] {
    let shape = cx.def(tensor.id).def_at(4);
    if shape.op() == Op::ConstantComposite { shape.instruction.ids_from(3) } else { &[] }
}

fn tensor_type(at: Site<'_>) -> Check {
    let (cx, element) = (at.cx, at.cx.ty(at.id(2)));
    let scalar = of(kind::INT | kind::FLOAT | kind::BOOL);
    require!(at, scalar.admits(cx, element), TYPE, "Element Type must be {scalar}, but is {element}");
    at.expect(3, TYPE, &INT.constant())?;
    let rank = at.constant_at(3);
    require!(at, rank != Some(0), TYPE, "Rank must be positive, but is 0");
    if at.words().len() > 4 {
        at.expect(4, TYPE, &declared(Op::TypeArray).holding(&INT).constant())?;
        check_length(at, 4, TYPE, rank)?;
        let empty = shape(cx, cx.ty(at.id(1))).iter().position(|&extent| cx.int_constant(extent) == Some(0));
        require!(
            at,
            empty.is_none(),
            TYPE,
            "extents must be positive, but extent {} is 0",
            empty.unwrap_or(0)
        );
    }
    Ok(())
}

/// Checks that the array in word `word` has an element for each dimension.
fn check_length(at: Site<'_>, word: usize, rule: Rule, rank: Option<u64>) -> Check {
    let (name, ty) = (at.operand_name(word), at.type_at(word));
    if let Some(rank) = rank.filter(|_| ty.count != 0) {
        require!(
            at,
            u64::from(ty.count) == rank,
            rule,
            "{name} must have {rank} elements, but has type {ty}"
        );
    }
    Ok(())
}

fn constant(at: Site<'_>) -> Check {
    let (cx, tensor) = (at.cx, at.result_ty());
    if tensor.op != Op::TypeTensorARM {
        return Ok(());
    }
    let is_shaped = cx.def(tensor.id).words().len() > 4;
    require!(at, is_shaped, CONSTANT, "a constant tensor needs a shape, but {tensor} has none");
    let (extents, given) = (shape(cx, tensor), at.ids_from(3));
    if let Some(wanted) = extents.first().and_then(|&extent| cx.int_constant(extent)) {
        let count = given.len() as u64;
        require!(
            at,
            count == wanted,
            CONSTANT,
            "{tensor} needs {wanted} constituents, but there are {count}"
        );
    }
    let Some(outer) = rank(cx, tensor) else { return Ok(()) };
    for (id, ty) in
        given.chunk_by(|&a, &b| cx.type_of(a) == cx.type_of(b)).map(|run| (run[0], cx.type_of(run[0])))
    {
        let agree =
            |(&a, &b): (&Id, &Id)| cx.int_constant(a).zip(cx.int_constant(b)).is_none_or(|(a, b)| a == b);
        let is_slice = if outer == 1 {
            ty.id == tensor.element
        } else {
            ty.op == Op::TypeTensorARM
                && ty.element == tensor.element
                && rank(cx, ty).is_none_or(|inner| inner.checked_add(1) == Some(outer))
                && extents.iter().skip(1).zip(shape(cx, ty)).all(agree)
        };
        require!(at, is_slice, CONSTANT, "a constituent must be a slice of {tensor}, but {id} has type {ty}");
    }
    Ok(())
}

/// The type of the tensor in word `word`, which must have a rank.
fn ranked(at: Site<'_>, word: usize) -> Check<&Type> {
    at.expect(word, TYPES, &declared(Op::TypeTensorARM))?;
    let ty = at.type_at(word);
    require!(at, at.cx.def(ty.id).words().len() > 3, TYPES, "Tensor must have a rank, but has type {ty}");
    Ok(ty)
}

/// Checks a read or a write, given the words of its tensor and of its data.
fn access(at: Site<'_>, word: usize, data_word: usize, barred: TensorOperands) -> Check {
    let (cx, tensor, data) = (at.cx, ranked(at, word)?, at.type_at(data_word));
    let element = cx.element(tensor);
    let fits = data == element || data.op == Op::TypeArray && data.element == element.id;
    require!(at, fits, TYPES, "the data must be {element} or an array of it, but is {data}");
    at.expect(word + 1, TYPES, &declared(Op::TypeArray).holding(&INT))?;
    check_length(at, word + 1, TYPES, rank(cx, tensor))?;

    let mask_word = (word + 1).max(data_word) + 1;
    let mask = TensorOperands(at.word(mask_word));
    require!(at, !mask.intersects(barred), OPERAND, "an {} cannot have {}", at.op(), mask & barred);
    let made = mask & (TensorOperands::MakeElementAvailableARM | TensorOperands::MakeElementVisibleARM);
    let needed = TensorOperands::NonPrivateElementARM;
    require!(
        at,
        made.is_empty() || mask.contains(needed),
        OPERAND,
        "{made} needs {needed}, but the mask is {mask}"
    );
    if mask.contains(TensorOperands::OutOfBoundsValueARM) {
        let found = at.type_at(mask_word + 1);
        require!(
            at,
            found.component == element.id,
            OPERAND,
            "OutOfBoundsValueARM must be {element}, but has type {found}"
        );
    }
    Ok(())
}

fn query_size(at: Site<'_>) -> Check {
    at.signature(TYPES, &[INT, ANY, INT.constant()])?;
    if let Some((rank, dimension)) = rank(at.cx, ranked(at, 3)?).zip(at.constant_at(4)) {
        require!(at, dimension < rank, TYPES, "Dimension must be below the rank {rank}, but is {dimension}");
    }
    Ok(())
}
