//! The `NonSemantic.ClspvReflection` set. The names of operands tell what they are.

use ClspvReflection as Clspv;

use super::*;

/// The first instruction that each version from 2 on adds.
const ADDED: [Clspv; 6] = [
    Clspv::SpecConstantSubgroupMaxSize,
    Clspv::ArgumentPointerPushConstant,
    Clspv::ArgumentStorageTexelBuffer,
    Clspv::ConstantDataPointerPushConstant,
    Clspv::NormalizedSamplerMaskPushConstant,
    Clspv::WorkgroupVariableSize,
];
pub const NEWEST: u32 = ADDED.len() as u32 + 1;

pub fn check(at: Site<'_>, instruction: Clspv) -> Check {
    let (cx, Some(entry), Some(version)) = (at.cx, instruction.entry(), version(at.def_at(3))) else {
        return Ok(());
    };
    at.expect(1, CLSPV, &VOID)?;
    let is_kernel = instruction == Clspv::Kernel;
    let needed = match ADDED.partition_point(|&first| first <= instruction) {
        _ if is_kernel && at.words().len() > FIRST + 2 => 5,
        older => older as u32 + 1,
    };
    let (rule, version_rule) = if needed < 6 { (CLSPV, IMPORT) } else { (CLSPV_RECENT, CLSPV_RECENT) };
    require!(
        at,
        version >= needed,
        version_rule,
        "this needs version {needed} of its set, but has {version}"
    );
    for word in FIRST + usize::from(is_kernel)..at.words().len() {
        let repeated = entry.operands.last().filter(|last| last.quantifier == Quantifier::Many);
        let Some(operand) = entry.operands.get(word - FIRST).or(repeated) else { break };
        let (id, name) = (at.id(word), operand.name);
        let is = |wanted: Clspv| {
            cx.op_of(id) == Op::ExtInst && cx.def(id).words()[3..FIRST] == [at.word(3), wanted.0]
        };
        let (holds, wanted) = match name {
            "Decl" | "Kernel" => (is(Clspv::Kernel), "a Kernel of the same import"),
            "ArgInfo" => (is(Clspv::ArgumentInfo), "an ArgumentInfo of the same import"),
            "Name" | "Type Name" | "Attributes" | "Data" | "FormatString" => {
                (cx.op_of(id) == Op::String, "an OpString")
            }
            "Variable" => continue,
            _ => (is_number_constant(cx, id), NUMBER_CONSTANT),
        };
        if !holds {
            wrong_sort(at, word, rule_for_operand(at, word, rule), wanted)?;
        }
    }
    if is_kernel { kernel(at) } else { Ok(()) }
}

fn kernel(at: Site<'_>) -> Check {
    let (id, name) = (at.id(FIRST), at.def_at(FIRST + 1).instruction.string(2));
    if at.cx.op_of(id) != Op::Function {
        return wrong_sort(at, FIRST, CLSPV, "a function");
    }
    let mut entries = at.cx.uses(id).map(|(user, _)| user).take_while(|user| user.op() == Op::EntryPoint);
    for model in entries.clone().map(|entry| ExecutionModel(entry.word(1))) {
        let is_compute = model == ExecutionModel::GLCompute;
        require!(at, is_compute, CLSPV, "Kernel must be a GLCompute entry point, but {id} is {model}");
    }
    let is_named = entries.any(|entry| entry.string(3).0 == name.0);
    require!(at, is_named, CLSPV, "Kernel must be an entry point named {name:?}, but {id} is not");
    Ok(())
}
