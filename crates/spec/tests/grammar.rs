//! The generated tables, and the newtypes over them.

use std::fmt::{Debug, Display};
use std::str::FromStr;

use spirvkit_spec::*;

fn tables() -> impl Iterator<Item = &'static Table> {
    let kinds = OperandKind::ALL.iter().map(|kind| kind.enumerants());
    kinds.chain(ExtInstSet::ALL.iter().map(|set| set.instructions())).chain([Op::table()])
}

#[test]
fn the_whole_grammar_is_there() {
    assert_eq!(Op::all().len(), 876);
    assert_eq!(ExtInstSet::ALL.len(), 18);
    assert_eq!(OpenClStd::all().len(), 162);
    assert_eq!(Version::LATEST, Version::V1_6);
}

#[test]
fn every_entry_is_found_by_value_name_and_alias() {
    for table in tables() {
        for entry in table.entries() {
            assert_eq!(table.get(entry.value), Some(entry));
            for name in entry.aliases.iter().chain([&entry.name]) {
                assert_eq!(table.named(name), Some(entry));
                assert_eq!(table.named(format!("{name} ")), None);
            }
        }
        assert_eq!((table.get(0x7654_3210), table.named("")), (None, None));
    }
}

#[test]
fn aliases_are_the_same_value() {
    assert_eq!(GroupOperation::PartitionedReduceNV, GroupOperation(6));
    assert_eq!("PartitionedReduceNV".parse(), Ok(GroupOperation(6)));
    assert_eq!(Op::from_name("OpDecorateStringGOOGLE").and_then(Op::name), Some("OpDecorateString"));
    assert!(matches!(CooperativeMatrixUse(0), CooperativeMatrixUse::MatrixAKHR));
    assert_eq!(bytemuck::cast::<_, u32>(KernelProfilingInfo::CmdExecTime), 1);
}

#[test]
fn display_and_from_str_are_inverses() {
    fn check<T: From<u32> + Display + Debug + PartialEq + FromStr<Err = UnknownName>>() {
        let scattered = (0..2000u32).map(|seed| seed.wrapping_mul(0x9e37_79b9));
        for word in (0..7000).chain(Bits(u32::MAX)).chain(scattered).chain([u32::MAX]) {
            assert_eq!(T::from(word).to_string().parse(), Ok(T::from(word)));
        }
    }
    check::<Op>();
    check::<Capability>();
    check::<Dim>();
    check::<OpenClStd>();
    check::<FunctionControl>();
    check::<ImageOperands>();
    check::<CooperativeMatrixReduce>();
    assert_eq!(GroupOperation(99).to_string(), "GroupOperation(99)");
    assert_eq!("Dim(99)".parse::<Scope>(), Err(UnknownName { kind: "Scope" }));
    assert_eq!("1.4".parse(), Ok(Version::V1_4));
}

#[test]
fn masks_keep_unknown_bits() {
    let unknown = FunctionControl(1 << 30);
    let mask = FunctionControl::Inline | FunctionControl::Pure | unknown;
    assert_eq!(mask.to_string(), "Inline|Pure|FunctionControl(1073741824)");
    assert_eq!(Vec::from_iter(mask), [FunctionControl::Inline, FunctionControl::Pure, unknown]);
    assert_eq!(mask & !FunctionControl::Pure ^ FunctionControl::Inline, unknown);
    assert!(
        mask.contains(unknown | FunctionControl::Pure) && !mask.contains(unknown | FunctionControl::Const)
    );
    assert_eq!(FunctionControl::default().to_string(), "None");
}

#[test]
fn entries_tell_what_they_need() {
    let clustered = GroupOperation::ClusteredReduce.entry().unwrap();
    assert_eq!(clustered.capabilities, [Capability::GroupNonUniformClustered]);
    assert_eq!(clustered.first_version, Some(Version::V1_3));
    assert_eq!(Decoration::BufferBlock.entry().unwrap().last_version, Some(Version::V1_3));
    let ballot = Op::SubgroupBallotKHR.entry().unwrap();
    assert_eq!((ballot.first_version, ballot.extensions), (None, &["SPV_KHR_shader_ballot"][..]));
    assert_eq!(Op::IAdd.class(), Some(Class::Arithmetic));
    assert_eq!(Op::all().filter(|op| op.is_spec_constant_operation()).count(), 65);
}

#[test]
fn sets_are_found_by_import_name() {
    for &set in ExtInstSet::ALL {
        assert_eq!(ExtInstSet::from_import_name(set.import_name()), Some(set));
    }
    assert_eq!(
        ExtInstSet::from_import_name("NonSemantic.ClspvReflection.2"),
        Some(ExtInstSet::ClspvReflection)
    );
    assert_eq!(ExtInstSet::from_import_name("GLSL.std.451"), None);
}

#[test]
fn the_parameters_of_a_mask_come_lowest_bit_first() {
    use OperandKind as Kind;
    let mut walk = OperandWalk::new(Op::CopyMemory.entry().unwrap().operands);
    assert_eq!(walk.nth(2).unwrap().kind, Kind::MemoryAccess);
    let mask = MemoryAccess::MakePointerAvailable | MemoryAccess::Volatile | MemoryAccess::Aligned;
    assert!(walk.select(Kind::MemoryAccess, mask.0));
    let kinds: Vec<_> = walk.by_ref().map(|operand| operand.kind).collect();
    assert_eq!(kinds, [Kind::LiteralInteger, Kind::IdScope, Kind::MemoryAccess]);
    assert!(!walk.select(Kind::MemoryAccess, 1 << 31));
}
