//! Integer dot products (section 3.3.13), and those of `SPV_VALVE_mixed_float_dot_product`.

use super::prelude::*;

rules! {
    TYPES = "dot-product-types": "A dot product takes two like vectors, and has a result that is wide enough.";
    SIZE = "dot-product-size" extra: "Both vectors of a mixed float dot product have its size.";
    CAPABILITY =  "dot-product-capability": "A dot product has the capability for the type of its vectors.";
}

#[rustfmt::skip]
pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        check(&[Op::SDot, Op::UDot, Op::SUDot, Op::SDotAccSat, Op::UDotAccSat, Op::SUDotAccSat], integer),
        signature(&[Op::FDot2MixAcc32VALVE], TYPES, &[FLOAT32, HALVES, HALVES.component_of(1), RESULT]),
        signature(&[Op::FDot2MixAcc16VALVE], TYPES, &[FLOAT.bits(16), HALVES.component_of(0), HALVES.component_of(0), RESULT]),
        check(&[Op::FDot2MixAcc32VALVE, Op::FDot2MixAcc16VALVE], halves),
        signature(&[Op::FDot4MixAcc32VALVE], TYPES, &[FLOAT32, QUARTERS, QUARTERS, RESULT]),
        check(&[Op::FDot2MixAcc32VALVE, Op::FDot2MixAcc16VALVE, Op::FDot4MixAcc32VALVE], float_sizes),
    ],
    module: None,
};

const HALVES: Want = FLOAT.bits(16).vector();
const QUARTERS: Want = FLOAT.bits(8).vector();

fn integer(at: Site<'_>) -> Check {
    let (op, result, input) = (at.op(), at.result_ty(), at.type_at(3));
    let accumulates = matches!(op, Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat);
    let left = if matches!(op, Op::UDot | Op::UDotAccSat) { UINT } else { INT };
    let right = if matches!(op, Op::SDot | Op::SDotAccSat) { INT } else { UINT };
    let sum = if accumulates { RESULT } else { ANY };
    let needed: &[Capability] = if input.is_vector() {
        at.signature(TYPES, &[left, left.vector(), right.vector().count_of(1).width_of(1), sum])?;
        let is_wide = result.width >= input.width;
        require!(
            at,
            is_wide,
            TYPES,
            "the result must be as wide as the components of {input}, but is {result}"
        );
        let any = &[Capability::DotProductInputAll, Capability::DotProductInput4x8Bit];
        &any[..1 + usize::from(input.width == 8 && input.count == 4)]
    } else {
        at.signature(TYPES, &[left, INT32, INT32, sum])?;
        let has_format = at.words().len() > 5 + usize::from(accumulates);
        require!(at, has_format, TYPES, "scalar operands need a Packed Vector Format, but there is none");
        &[Capability::DotProductInput4x8BitPacked]
    };
    require!(
        at,
        at.cx.has_any(needed),
        CAPABILITY,
        "on {input} this needs the capability {}",
        one_of(needed)
    );
    Ok(())
}

fn float_sizes(at: Site<'_>) -> Check {
    let want = ANY.counts(&[if at.op() == Op::FDot4MixAcc32VALVE { 4 } else { 2 }]);
    // spirv-val is content if one of the two fits.
    let is_either = [3, 4].iter().any(|&word| want.admits(at.cx, at.type_at(word)));
    at.signature(if is_either { SIZE } else { TYPES }, &[ANY, want, want])
}

fn halves(at: Site<'_>) -> Check {
    let input = at.type_at(3);
    let needed = match input.encoding {
        Some(_) => Capability::DotProductBFloat16AccVALVE,
        None if at.op() == Op::FDot2MixAcc32VALVE => Capability::DotProductFloat16AccFloat32VALVE,
        None => Capability::DotProductFloat16AccFloat16VALVE,
    };
    require!(at, at.cx.has(needed), CAPABILITY, "on {input} this needs the capability {needed}");
    Ok(())
}
