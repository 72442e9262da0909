//! Constants and specialisation constants (section 3.3.7).

use spirvkit_core::Instruction;

use super::prelude::*;
use crate::dispatch::check_instruction;
use crate::scan::availability::need_capability;

rules! {
    TYPE = "constant-type": "A constant has a type that its instruction can make.";
    COMPOSITE = "constant-composite": "A constant composite is made of constants.";
    OPERATION = "constant-operation": "OpSpecConstantOp has an operation that the specification lists for it.";
    CHAIN = "constant-access-chain" extra: "An access chain in OpSpecConstantOp keeps the rules of any other.";
}

#[rustfmt::skip]
pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        signature(&[Op::ConstantTrue, Op::ConstantFalse, Op::SpecConstantTrue, Op::SpecConstantFalse], TYPE, &[BOOL]),
        signature(&[Op::ConstantSampler], TYPE, &[declared(Op::TypeSampler)]),
        check(&[Op::ConstantNull], null),
        check(&[
            Op::ConstantComposite, Op::SpecConstantComposite, Op::ConstantCompositeReplicateEXT,
            Op::SpecConstantCompositeReplicateEXT,
        ], composite),
        check(&[Op::SpecConstantOp], operation),
        signature(&[Op::ConstantDataKHR, Op::SpecConstantDataKHR], TYPE, &[declared(Op::TypeArray).holding(&INT)]),
        check(&[Op::ConstantDataKHR, Op::SpecConstantDataKHR], data),
    ],
    module: None,
};

fn null(at: Site<'_>) -> Check {
    let ty = at.result_ty();
    require!(at, !ty.holds(holds::NOT_NULLABLE), TYPE, "{ty} has no null value");
    Ok(())
}

fn composite(at: Site<'_>) -> Check {
    let is_specialisable =
        matches!(at.op(), Op::SpecConstantComposite | Op::SpecConstantCompositeReplicateEXT);
    for &id in at.ids_from(3) {
        let op = at.cx.op_of(id);
        let is_constant = op.is_constant() || matches!(op, Op::Undef | Op::PoisonKHR);
        require!(at, is_constant, COMPOSITE, "a constituent must be a constant, but {id} is an {op}");
        let is_fixed = is_specialisable || op == Op::Constant || !op.is_spec_constant();
        require!(
            at,
            is_fixed,
            COMPOSITE,
            "{id} can be specialised, so only a specialisation constant can hold it"
        );
    }
    super::composites::check_constituents(at)
}

fn data(at: Site<'_>) -> Check {
    let (ty, words) = (at.result_ty(), at.words_from(3).len() as u64);
    require!(at, words > 0, TYPE, "there must be at least 1 word of data");
    let needed = (u64::from(ty.count) * u64::from(at.cx.element(ty).width)).div_ceil(32);
    require!(
        at,
        words == needed || ty.count == 0,
        TYPE,
        "{ty} takes {needed} words of data, but this has {words}"
    );
    Ok(())
}

fn operation(at: Site<'_>) -> Check {
    let (cx, op) = (at.cx, Op(at.word(3)));
    require!(
        at,
        op.is_spec_constant_operation(),
        OPERATION,
        "{op} cannot be a specialisation constant's operation"
    );
    let needed: &[Capability] = match op {
        Op::UConvert if cx.version >= Version::V1_4 || cx.has_extension("SPV_AMD_gpu_shader_int16") => &[],
        Op::SConvert | Op::FConvert | Op::CooperativeMatrixLengthNV | Op::CooperativeMatrixLengthKHR => &[],
        Op::QuantizeToF16 => &[Capability::Shader],
        Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FMod => {
            &[Capability::Kernel]
        }
        _ if matches!(op.class(), Some(Class::Conversion | Class::Memory)) => &[Capability::Kernel],
        _ => &[],
    };
    need_capability(at, format_args!("{op} in a constant"), needed)?;

    let first = Instruction::first_word(op, at.words().len() - 1);
    let words = [&[first, at.word(1), at.word(2)], at.words_from(4)].concat();
    let check = || check_instruction(cx.site(Instruction::new(&words, at.index(), at.context())));
    if op.class() == Some(Class::Memory) && at.result_ty().is_pointer() {
        cx.under(CHAIN, check)
    } else {
        check()
    }
}
