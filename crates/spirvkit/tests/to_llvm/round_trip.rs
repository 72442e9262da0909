//! Every instruction of `must-cover.txt` and of OpenCL.std, to LLVM and back.

use std::collections::BTreeSet;

use spirvkit::llvm::from_llvm;
use spirvkit::spec::{Op, OpenClStd, OperandKind};
use spirvkit::{Id, Instruction, Module};

use crate::{STYLES, assemble, translate, written};

pub struct Case {
    name: &'static str,
    pub module: Module<'static>,
    /// The instruction, and what else it may come back as.
    expected: Vec<String>,
}

/// A module whose last function ends in the instruction, with its description.
fn module_with(name: &str, operands: &str) -> (Module<'static>, String) {
    const FIRST_FUNCTION: &str = "%block = OpFunction";
    let prelude = include_str!("prelude.spvasm");
    let line = match (Op::from_name(name), operands.split_once(' ')) {
        (Some(op), _) if op.shape().has_result() => format!("%result = {name} {operands}"),
        (None, Some((ty, operands))) => format!("%result = OpExtInst {ty} %std {name} {operands}"),
        _ => format!("{name} {operands}"),
    };
    // These two need a use, which a plain instruction does not.
    let code = match Op::from_name(name) {
        Some(Op::SpecConstantOp) => {
            prelude.replace(FIRST_FUNCTION, &format!("{line}\n{FIRST_FUNCTION}")) + "OpStore %longs %result"
        }
        Some(Op::SampledImage) => {
            format!("{prelude}{line}\n%texel = OpImageSampleExplicitLod %float4 %result %xy Lod %level")
        }
        _ => format!("{prelude}{line}"),
    };
    let module = assemble(&format!("{code}\nOpReturn\nOpFunctionEnd"));
    let op = Op::from_name(name).unwrap_or(Op::ExtInst);
    let description = describe(&module, module.instructions().rfind(|own| own.op() == op).unwrap());
    (module, description)
}

pub fn cases() -> Vec<Case> {
    let rows = include_str!("instructions.txt").lines().filter(|line| !line.starts_with('#'));
    let case = |name, rest: &str| {
        let (operands, other) = rest.split_once(" => ").unwrap_or((rest, ""));
        let (module, description) = module_with(name, operands);
        let other = other.split_once(' ').map(|(name, operands)| module_with(name, operands).1);
        Case { name, module, expected: [description].into_iter().chain(other).collect() }
    };
    let rows = rows.filter_map(|line| line.split_once(" : "));
    rows.flat_map(|(names, rest)| names.split(' ').map(move |name| case(name, rest))).collect()
}

/// An instruction, with each operand as the parameter or the constant that it is made from.
fn describe(module: &Module<'_>, instruction: Instruction<'_>) -> String {
    let operands = instruction.operands().map(|operand| match operand.kind {
        OperandKind::IdResult => String::new(),
        OperandKind::IdResultType => type_name(module, operand.id()),
        kind if kind.is_id_use() => origin(module, operand.id()),
        _ => operand.word().to_string(),
    });
    format!("{} {:?}", instruction.op(), operands.collect::<Vec<_>>())
}

fn type_name(module: &Module<'_>, id: Id) -> String {
    let ty = module.definition(id).unwrap();
    match ty.op() {
        Op::TypeVector => format!("{} x {}", ty.word(3), type_name(module, ty.id(2))),
        Op::TypeInt | Op::TypeFloat | Op::TypePointer | Op::TypePipe => format!("{} {}", ty.op(), ty.word(2)),
        op => op.to_string(),
    }
}

fn origin(module: &Module<'_>, id: Id) -> String {
    let definition = module.definition(id).unwrap();
    let function = module.function_containing(definition.index());
    let stored = |pointer| {
        let mut stores = function?.instructions().filter(|own| own.op() == Op::Store);
        stores.find(|store| origin(module, store.id(1)) == origin(module, pointer)).map(|store| store.id(2))
    };
    match definition.op() {
        Op::FunctionParameter => {
            format!("parameter {}", definition.index() - function.unwrap().indexes().start)
        }
        Op::Constant | Op::ConstantNull => format!("constant {:?}", module.constant_bits(id)),
        Op::Load => origin(module, stored(definition.id(3)).unwrap()),
        Op::SampledImage => describe(module, definition),
        // What calls put around their arguments: casts, and Booleans as integers and back.
        Op::Bitcast | Op::PtrCastToGeneric | Op::Select | Op::INotEqual | Op::SLessThan => {
            origin(module, definition.id(3))
        }
        op => op.to_string(),
    }
}

#[test]
fn every_instruction_has_a_case() {
    let listed = include_str!("../must-cover.txt").lines().filter(|line| !line.starts_with('#'));
    let wanted = listed.flat_map(str::split_whitespace).chain(OpenClStd::all().filter_map(OpenClStd::name));
    assert_eq!(cases().iter().map(|case| case.name).collect::<BTreeSet<_>>(), wanted.collect());
}

#[test]
fn every_instruction_comes_back_with_its_operands() {
    let mut failures = Vec::new();
    for Case { name, module, expected } in cases() {
        for style in STYLES {
            let there = translate(&module, style).unwrap_or_else(|error| panic!("{name}, {style}: {error}"));
            let back = from_llvm(&written(&there), &Default::default());
            let back = back.unwrap_or_else(|error| panic!("{name}, {style}: {error}"));
            let back = Module::from_words(back.words).unwrap();
            let candidates = back
                .instructions()
                .filter(|own| expected.iter().any(|one| one.starts_with(&format!("{} ", own.op()))));
            let found: Vec<_> = candidates.map(|own| describe(&back, own)).collect();
            if !found.iter().any(|own| expected.contains(own)) {
                failures.push(format!("{name}, {style}: expected one of {expected:?}, found {found:?}"));
            }
            if let Err(report) = spirvkit::val::validate(&back, &Default::default()) {
                failures.push(format!("{name}, {style}: {report}"));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
