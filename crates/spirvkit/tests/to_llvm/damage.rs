//! Modules that are broken, or that are past a limit, get an error or sound IR.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use spirvkit::llvm::BuiltinStyle;
use spirvkit::{Header, Module};

use crate::{STYLES, assemble, round_trip, translate, written};

const SAMPLES: [&str; 6] = [
    include_str!("../cli/to-llvm/objects.spvasm"),
    include_str!("../cli/to-llvm/control-flow.spvasm"),
    include_str!("../cli/to-llvm/kernels.spvasm"),
    include_str!("../cli/to-llvm/lines.spvasm"),
    include_str!("../cli/to-llvm/styles.spvasm"),
    include_str!("../cli/to-llvm/values.spvasm"),
];

const HEAD: &str = "OpCapability Addresses\nOpCapability Kernel\nOpCapability Linkage
    OpMemoryModel Physical64 OpenCL
    %t0 = OpTypeInt 32 0\n%two = OpConstant %t0 2\n%c0 = OpConstant %t0 7\n";

#[test]
fn changed_words_never_panic() {
    let samples = SAMPLES.map(assemble);
    let cases = round_trip::cases();
    let pick = (any::<prop::sample::Index>(), any::<bool>(), prop::sample::select(&STYLES[..]));
    let edits =
        prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![0..140_u32, any::<u32>()]), 1..3);
    let config =
        Config { cases: 1500, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&(pick, edits), |((index, is_sample, style), edits)| {
        let mut words =
            if is_sample { index.get(&samples) } else { &index.get(&cases).module }.words().to_vec();
        // A case differs from the others only in its last words.
        let first = if is_sample { Header::WORDS } else { words.len() - 16 };
        for (at, word) in edits {
            *at.get_mut(&mut words[first..]) = word;
        }
        if let Ok(Ok(translated)) = Module::from_words(words).map(|module| translate(&module, style)) {
            written(&translated);
        }
        Ok(())
    });
    outcome.unwrap();
}

/// Arrays of two of the array before, and a variable that holds the last one.
fn nested(depth: usize) -> String {
    let level = |n: usize| {
        format!("%t{n} = OpTypeArray %t{0} %two\n%c{n} = OpConstantComposite %t{n} %c{0} %c{0}\n", n - 1)
    };
    let variable =
        format!("%p = OpTypePointer UniformConstant %t{depth}\n%v = OpVariable %p UniformConstant %c{depth}");
    let module = assemble(&format!("{HEAD}{}{variable}", (1..=depth).map(level).collect::<String>()));
    translate(&module, BuiltinStyle::Spirv).map_or_else(|error| error.reason, |_| String::new())
}

#[test]
fn limits_are_named() {
    assert_eq!(nested(10), "");
    assert_eq!(nested(100), "a value has more than 16777216 members");
    assert_eq!(nested(10_000), "types nest deeper than 255 levels");
}

#[test]
fn groups_that_multiply_are_refused() {
    let decorations =
        "OpDecorate %group Restrict\n".repeat(2100) + &"OpGroupDecorate %group %c0\n".repeat(2100);
    let module =
        assemble(&HEAD.replace("%t0 = ", &format!("%group = OpDecorationGroup\n{decorations}%t0 = ")));
    assert!(translate(&module, BuiltinStyle::Spirv).err().unwrap().reason.contains("limit of 4194304"));
}
