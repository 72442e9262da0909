//! Types that a module may store and convert but not compute with.

use super::prelude::*;
use crate::scan::availability::need_capability;

rules! {
    STORAGE_ONLY = "storage-only-type": "Without Int8, Int16 or Float16, such values are only loaded, stored and converted.";
    ENCODED = "encoded-float": "Floats with an encoding, such as bfloat16, are not computed with.";
}

pub static GROUP: Group = Group { rules: RULES, rows: &[], module: Some(check_module) };

fn check_module(cx: &Context<'_>) {
    let has_storage_only = cx.types.iter().any(|ty| ty.form == form::SCALAR && cx.is_storage_only(ty));
    let has_encoded = cx.types.iter().any(|ty| ty.encoding.is_some());
    if has_storage_only || has_encoded {
        for at in cx.module.instructions().map(|instruction| cx.site(instruction)) {
            let _ = storage_only(at).and_then(|()| encoded(at));
        }
    }
}

fn storage_only(at: Site<'_>) -> Check {
    let (cx, op) = (at.cx, at.op());
    let result = at.result_type().map_or(&Type::NONE, |ty| cx.ty(ty));
    let is_resize = matches!(op, Op::FConvert | Op::UConvert | Op::SConvert);
    if cx.is_storage_only(result) {
        let is_made = op.is_constant()
            || op == Op::Undef
            || !is_resize
                && matches!(op.class(), Some(Class::Conversion | Class::Composite))
                && op != Op::CopyObject;
        require!(at, !is_made, STORAGE_ONLY, "{result} can only be loaded, stored and resized: {NEED}");
        let is_whole = op == Op::Load && result.form == 0;
        require!(
            at,
            !is_whole,
            STORAGE_ONLY,
            "only scalars, vectors and matrices of {result} can be loaded: {NEED}"
        );
    }
    if op == Op::CopyMemory {
        let copied = cx.element(at.type_at(1));
        require!(
            at,
            !cx.is_storage_only(copied),
            STORAGE_ONLY,
            "{copied} cannot be copied as a whole: {NEED}"
        );
    }
    let mut restricted = None;
    at.for_each_use(|word, id| {
        let is_operand = word > 1 || at.result_type().is_none();
        restricted = restricted.or((is_operand && cx.is_storage_only(cx.type_of(id))).then_some(id));
    });
    let Some(id) = restricted else { return Ok(()) };
    let is_allowed = is_resize
        || matches!(op, Op::Name | Op::Decorate | Op::DecorateId | Op::CopyObject)
        || op == Op::Store && cx.type_of(id).form != 0;
    require!(
        at,
        is_allowed,
        STORAGE_ONLY,
        "{id} has type {}, which can only be stored and resized: {NEED}",
        cx.type_of(id)
    );
    Ok(())
}

const NEED: &str = "computing with it needs Int8, Int16 or Float16";

fn encoded(at: Site<'_>) -> Check {
    let op = at.op();
    #[rustfmt::skip]
    let word = match op {
        Op::Dot if at.result_ty().encoding == Some(FPEncoding::BFloat16KHR) => {
            return need_capability(at, "a bfloat16 dot product", &[Capability::BFloat16DotProductKHR]);
        }
        Op::ExtInst if at.is_non_semantic() => return Ok(()),
        Op::ExtInst | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FMod | Op::FNegate | Op::FmaKHR
        | Op::Dot | Op::VectorTimesScalar | Op::MatrixTimesScalar | Op::VectorTimesMatrix | Op::MatrixTimesVector
        | Op::MatrixTimesMatrix | Op::OuterProduct | Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT
        | Op::AtomicLoad | Op::AtomicExchange | Op::GroupNonUniformRotateKHR => 1,
        Op::AtomicStore | Op::GroupNonUniformAllEqual => 4,
        _ => match op.class() {
            Some(Class::Derivative | Class::NonUniform) => 1,
            Some(Class::RelationalAndLogical) if op != Op::Select => 3,
            _ => return Ok(()),
        },
    };
    let ty = at.type_at(word);
    require!(at, ty.encoding.is_none(), ENCODED, "this instruction cannot compute with {ty}");
    Ok(())
}
