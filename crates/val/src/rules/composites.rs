//! Composite instructions (section 3.3.12).

use rustc_hash::FxHashSet;

use super::prelude::*;

rules! {
    TYPES = "composite-types": "Composite instructions have the operand and result types that they take.";
    CONSTITUENTS = "composite-constituents": "A composite is made of as many values as it has, of the right types.";
    INDEX = "composite-index": "The indexes into a composite select a part that it has.";
    COPY = "copy": "A copy has the type of its operand or, if it is logical, another of the same shape.";
}

const ANY_SCALAR: Want = of(kind::BOOL | kind::INT | kind::FLOAT | kind::POINTER);
const ANY_VECTOR: Want = ANY_SCALAR.vector();
const MOST_INDEXES: usize = spirvkit_core::limits::UNIVERSAL_INDEXES as usize;

#[rustfmt::skip]
pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        signature(&[Op::VectorExtractDynamic], TYPES, &[ANY_SCALAR, ANY_VECTOR.component_of(0), INT]),
        signature(&[Op::VectorInsertDynamic], TYPES, &[ANY_VECTOR, RESULT, ANY.held_by(0), INT]),
        signature(&[Op::VectorShuffle], TYPES, &[ANY_VECTOR, ANY_VECTOR.component_of(0), ANY_VECTOR.component_of(0)]),
        check(&[Op::VectorShuffle], shuffle),
        check(&[Op::CompositeConstruct, Op::CompositeConstructReplicateEXT], check_constituents),
        check(&[Op::CompositeExtract], extract),
        check(&[Op::CompositeInsert], insert),
        check(&[Op::CopyObject], copy_object),
        check(&[Op::CopyLogical], copy_logical),
        signature(&[Op::Transpose], TYPES, &[FLOAT.forms(form::MATRIX), FLOAT.forms(form::MATRIX).component_of(0)]),
        check(&[Op::Transpose], transpose),
    ],
    module: None,
};

fn shuffle(at: Site<'_>) -> Check {
    let (result, picks) = (at.result_ty(), at.words_from(5));
    require!(
        at,
        result.has_count(picks.len() as u32),
        INDEX,
        "it picks {} components for {result}",
        picks.len()
    );
    let (first, second) = (at.type_at(3).count, at.type_at(4).count);
    let total = first.saturating_add(second);
    for &pick in picks {
        let is_inside = pick < total || pick == u32::MAX || first == 0 || second == 0;
        require!(
            at,
            is_inside,
            INDEX,
            "component {pick} is outside the {total} that the vectors have together"
        );
    }
    Ok(())
}

/// For any instruction that makes a composite from the values after its result.
pub fn check_constituents(at: Site<'_>) -> Check {
    let (cx, result, parts) = (at.cx, at.result_ty(), at.ids_from(3));
    let is_replicated =
        !matches!(at.op(), Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite);
    // The rules for tensors check their constants.
    if result.op == Op::TypeTensorARM && at.op().is_constant() {
        return Ok(());
    }
    let is_composite = result.form > form::SCALAR
        || matches!(result.op, Op::TypeArray | Op::TypeStruct)
        || result.op == Op::TypeTensorARM && is_replicated;
    require!(at, is_composite, TYPES, "the result must be a composite, but is {result}");
    let members = cx.members(result);
    let takes_vectors = result.is_vector() && at.op() == Op::CompositeConstruct;
    let mut count = 0u32;
    for (place, &id) in parts.iter().enumerate() {
        let found = cx.type_of(id);
        let is_run = takes_vectors && found.is_vector() && found.component == result.component;
        let wanted = match result.op {
            Op::TypeStruct if is_replicated => members.iter().copied().find(|&member| member != found.id),
            Op::TypeStruct => members.get(place).copied(),
            _ => Some(result.element),
        };
        let wanted = wanted.map_or(found, |wanted| cx.ty(wanted));
        require!(
            at,
            is_run || found == wanted,
            CONSTITUENTS,
            "constituent {place} must be {wanted}, but {id} has type {found}"
        );
        count = count.saturating_add(if is_run { found.count } else { 1 });
    }
    let wanted = if result.is_cooperative_matrix() { 1 } else { result.count };
    let is_unknown = wanted == 0 && result.op != Op::TypeStruct;
    let is_continued = || cx.has(Capability::LongCompositesINTEL);
    let fits = is_replicated || is_unknown || count == wanted || is_continued();
    require!(at, fits, CONSTITUENTS, "{result} has {wanted} parts, but {count} are given");
    let is_lone_vector =
        takes_vectors && result.op == Op::TypeVector && parts.len() < 2 && !cx.has(Capability::LongVectorEXT);
    require!(at, !is_lone_vector, CONSTITUENTS, "a vector must be made of at least 2 constituents");
    Ok(())
}

/// The type of the part of the value in word `composite` that the words after it select.
fn indexed<'c>(at: Site<'c>, composite: usize) -> Check<&'c Type> {
    let (cx, indexes, mut ty) = (at.cx, at.words_from(composite + 1), at.type_at(composite));
    let count = indexes.len();
    require!(
        at,
        (1..=MOST_INDEXES).contains(&count),
        INDEX,
        "there must be 1 to {MOST_INDEXES} indexes, not {count}"
    );
    for &index in indexes {
        let is_composite = ty.form > form::SCALAR
            || ty.is_array()
            || matches!(ty.op, Op::TypeStruct | Op::TypeNodePayloadArrayAMDX);
        require!(at, is_composite, INDEX, "index {index} goes into {ty}, which has no parts");
        let is_unknown = ty.count == 0 && ty.op != Op::TypeStruct;
        require!(
            at,
            index < ty.count || is_unknown,
            INDEX,
            "index {index} is outside {ty}, which has {} parts",
            ty.count
        );
        ty = cx.ty(cx.members(ty).get(index as usize).copied().unwrap_or(ty.element));
    }
    Ok(ty)
}

fn extract(at: Site<'_>) -> Check {
    let (result, part) = (at.result_ty(), indexed(at, 3)?);
    require!(
        at,
        result == part,
        TYPES,
        "the result must be {part}, as that part of {} is, but is {result}",
        at.id(3)
    );
    Ok(())
}

fn insert(at: Site<'_>) -> Check {
    at.expect(4, TYPES, &RESULT)?;
    let (object, part) = (at.type_at(3), indexed(at, 4)?);
    require!(at, object == part, TYPES, "the object must be {part}, but {} has type {object}", at.id(3));
    Ok(())
}

fn copy_object(at: Site<'_>) -> Check {
    at.expect(3, COPY, &RESULT)?;
    require!(at, at.result_ty().op != Op::TypeVoid, COPY, "there is no void value to copy");
    Ok(())
}

fn copy_logical(at: Site<'_>) -> Check {
    let (result, source) = (at.result_ty(), at.type_at(3));
    require!(
        at,
        result != source,
        COPY,
        "the result must be another type than {source}: OpCopyObject does this"
    );
    require!(
        at,
        match_logically(at.cx, result, source, |_, _| true),
        COPY,
        "{result} and {source} do not have the same shape"
    );
    Ok(())
}

/// Whether the types are the same but for which declarations of arrays and structures they use.
/// Each pair of those must `also` hold.
pub fn match_logically(cx: &Context<'_>, left: &Type, right: &Type, also: impl Fn(Id, Id) -> bool) -> bool {
    let (mut pending, mut seen) = (vec![(left.id, right.id)], FxHashSet::default());
    while let Some(pair) = pending.pop() {
        let (left, right) = (cx.ty(pair.0), cx.ty(pair.1));
        if left == right || !seen.insert(pair) {
            continue;
        }
        match (left.op, right.op) {
            _ if !also(pair.0, pair.1) => return false,
            (Op::TypeArray, Op::TypeArray) if cx.def(left.id).id(3) == cx.def(right.id).id(3) => {
                pending.push((left.element, right.element));
            }
            (Op::TypeStruct, Op::TypeStruct) if left.count == right.count => {
                pending.extend(cx.members(left).iter().copied().zip(cx.members(right).iter().copied()));
            }
            _ => return false,
        }
    }
    true
}

fn transpose(at: Site<'_>) -> Check {
    let size = |matrix: &Type| (matrix.count, at.cx.element(matrix).count);
    let ((columns, rows), found) = (size(at.type_at(3)), size(at.result_ty()));
    require!(
        at,
        found == (rows, columns),
        TYPES,
        "the result must have {rows} columns of {columns}, but is {}",
        at.result_ty()
    );
    Ok(())
}
