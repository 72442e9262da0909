//! Reading a module from words and bytes.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use spirvkit_core::spec::{MAGIC, Op, OperandKind, Version};
use spirvkit_core::{Header, Id, Module, OperandError, ReadError, Section};

fn words(bound: u32, instructions: &[(Op, &[u32])]) -> Vec<u32> {
    let mut words = Header::new(Version::V1_3, bound).words().to_vec();
    for (op, operands) in instructions {
        words.push((operands.len() as u32 + 1) << 16 | op.0);
        words.extend(*operands);
    }
    words
}

/// Two functions with a line between them, a 64-bit switch and an unknown opcode.
fn sample() -> Vec<u32> {
    words(
        10,
        &[
            (Op::Capability, &[1]),
            (Op::ExecutionModeId, &[4, 38, 2, 2, 2]),
            (Op::Name, &[4, u32::from_le_bytes(*b"main"), 0]),
            (Op::TypeInt, &[1, 64, 0]),
            (Op::Constant, &[1, 2, 5, 1]),
            (Op(60_000), &[7]),
            (Op::Function, &[1, 4, 0, 3]),
            (Op::FunctionParameter, &[1, 5]),
            (Op::Label, &[6]),
            (Op::Switch, &[5, 7, 9, 2, 6]),
            (Op::Label, &[7]),
            (Op::Unreachable, &[]),
            (Op::FunctionEnd, &[]),
            (Op::Line, &[9, 1, 1]),
            (Op::Function, &[1, 8, 0, 3]),
            (Op::FunctionEnd, &[]),
        ],
    )
}

#[test]
fn words_are_borrowed_and_given_back() {
    let words = sample();
    let module = Module::from_words(&words).unwrap();
    assert!(std::ptr::eq(module.words(), words.as_slice()));
    assert_eq!(module.header(), Header::new(Version::V1_3, 10));
}

#[test]
fn bytes_of_either_order_and_any_alignment_are_the_same_module() {
    for to_bytes in [u32::to_le_bytes, u32::to_be_bytes] {
        for padding in 0..4 {
            let bytes: Vec<u8> =
                std::iter::repeat_n(0, padding).chain(sample().into_iter().flat_map(to_bytes)).collect();
            let module = Module::from_bytes(&bytes[padding..]).unwrap();
            assert_eq!(module.words(), sample());
            assert_eq!(module.instruction(2).string(2), "main");
        }
    }
}

#[test]
fn sections_functions_and_definitions_are_indexed() {
    let module = Module::from_words(sample()).unwrap();
    let sizes = Section::ALL.map(|section| module.section(section).count());
    assert_eq!(sizes, [1, 0, 0, 0, 0, 0, 1, 0, 1, 0, 0, 3, 10]);
    let [main, declared] = [4, 8].map(|id| module.function(Id(id)).unwrap());
    assert_eq!(Vec::from_iter(main.blocks().map(|block| block.indexes())), [8..10, 10..12]);
    assert_eq!((main.parameters().count(), declared.is_declaration()), (1, true));
    assert!(module.function_containing(13).is_none());
    assert_eq!((module.type_of(Id(5)), module.constant_bits(Id(2))), (Some(Id(1)), Some(1 << 32 | 5)));
    assert!(module.definition(Id(9)).is_none());
}

#[test]
fn a_section_of_a_disordered_module_has_only_its_own_instructions() {
    let words = words(2, &[(Op::Capability, &[1]), (Op::TypeVoid, &[1]), (Op::Capability, &[4])]);
    let module = Module::from_words(words).unwrap();
    let indexes = |section| module.section(section).map(|found| found.index()).collect::<Vec<_>>();
    assert_eq!((indexes(Section::Capabilities), indexes(Section::Globals)), (vec![0, 2], vec![1]));
}

#[test]
fn an_id_that_is_defined_twice_is_noticed() {
    assert!(!Module::from_words(sample()).unwrap().has_redefinitions());
    let module = Module::from_words(words(2, &[(Op::TypeVoid, &[1]), (Op::TypeBool, &[1])])).unwrap();
    assert!(module.has_redefinitions());
    assert_eq!(module.definition_index(Id(1)), Some(0));
}

#[test]
fn a_switch_has_literals_as_wide_as_its_selector() {
    let module = Module::from_words(sample()).unwrap();
    let switch = module.instruction(9);
    assert_eq!(Vec::from_iter(switch.switch_cases()), [(2 << 32 | 9, Id(6))]);
    assert_eq!(Vec::from_iter(switch.operands().map(|operand| operand.words.len())), [1, 1, 2, 1]);
}

#[test]
fn malformed_operands_are_named() {
    let unknown = OperandError::UnknownValue { kind: OperandKind::Capability, value: 60_001 };
    for (op, operands, error) in [
        (Op::IAdd, &[1, 2, 3][..], OperandError::Missing("Operand 2")),
        (Op::Return, &[1, 2], OperandError::ExtraWords(2)),
        (Op::Name, &[1, u32::MAX], OperandError::UnterminatedString),
        (Op::Capability, &[60_001], unknown),
        (Op::ExtInst, &[1, 2, 3, 4], OperandError::UnknownSet(Id(3))),
        (Op(60_000), &[], OperandError::UnknownOpcode(Op(60_000))),
    ] {
        assert_eq!(
            Module::from_words(words(9, &[(op, operands)])).unwrap().instruction(0).check(),
            Err(error)
        );
    }
}

#[test]
fn bad_framing_is_refused() {
    let error = |words: &[u32]| Module::from_words(words).unwrap_err();
    assert_eq!(Module::from_bytes(&[3, 2, 0x23, 7, 0]).unwrap_err(), ReadError::PartialWord(5));
    assert_eq!(error(&[]), ReadError::NoHeader(0));
    assert_eq!(error(&[MAGIC, 0, 0, 0]), ReadError::NoHeader(4));
    assert_eq!(error(&[1, 0, 0, 0, 0]), ReadError::WrongMagic(1));
    for count in [0, 2] {
        let expected = ReadError::WordCount { offset: 5, op: Op::Nop, count, left: 1 };
        assert_eq!(error(&[MAGIC, 0, 0, 0, 0, (count as u32) << 16]), expected);
    }
}

#[test]
fn the_bound_is_not_trusted() {
    for bound in [0, u32::MAX] {
        let module = Module::from_words(words(bound, &[(Op::TypeVoid, &[u32::MAX - 1])])).unwrap();
        assert_eq!(module.definition_index(Id(u32::MAX - 1)), Some(0));
        assert!(module.id_map(0).dense_ids() <= module.words().len());
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn operands_cover_every_word_of_any_instruction(
        instructions in prop::collection::vec((0..400u32, prop::collection::vec(0..70u32, 0..9)), 0..40),
    ) {
        let instructions: Vec<_> = instructions.iter().map(|(op, operands)| (Op(*op), &operands[..])).collect();
        let module = Module::from_words(words(40, &instructions)).unwrap();
        for instruction in module.instructions() {
            let covered: Vec<u32> = instruction.operands().flat_map(|operand| operand.words).copied().collect();
            prop_assert_eq!(covered, instruction.words_from(1));
            let (mut uses, mut operands) = (Vec::new(), instruction.operands());
            let verdict = instruction.try_for_each_use(|at, _| uses.push(at));
            let ids = instruction.operands().filter(|operand| operand.kind.is_id_use());
            prop_assert_eq!(uses, Vec::from_iter(ids.map(|operand| operand.at)));
            let end = std::iter::repeat_with(|| operands.try_next()).find(|step| !matches!(step, Ok(Some(_))));
            prop_assert_eq!(verdict.err(), end.unwrap().err());
        }
    }
}
