//! Validates, reflects, links, optimises and translates whatever parses. What was valid must stay so.
//!
//! The generator word picks the environment, the passes and the options.
#![no_main]

use fastrand::Rng;
use spirvkit::llvm::{BuiltinStyle, ToLlvmOptions, bitcode, to_llvm};
use spirvkit::opt::{self, LinkInput, LinkOptions, Optimizer, Step};
use spirvkit::reflect::{Reflection, control_flow_dot};
use spirvkit::spec::{Decoration, Op, Version};
use spirvkit::{Environment, Module, checked, val};
use spirvkit_fuzz::assert_valid;
use spirvkit_fuzz::findings::check;

spirvkit_fuzz::module_mutators!(8);
libfuzzer_sys::fuzz_target!(|input: &[u8]| -> libfuzzer_sys::Corpus { check(input, target) });

const STEPS: [Step; 25] = [
    Step::Speed,
    Step::Size,
    Step::LegalizeHlsl,
    Step::Inline,
    Step::MergeReturns,
    Step::Promote,
    Step::PrivateToLocal,
    Step::Simplify,
    Step::TidyFlow,
    Step::ConvertIfs,
    Step::Unroll,
    Step::RemoveDead,
    Step::RemoveDeadFunctions,
    Step::RemoveDeadVariables,
    Step::RemoveDeadConstants,
    Step::RemoveDuplicates,
    Step::UnifyConstants,
    Step::FlattenDecorations,
    Step::RemoveUnusedInterface,
    Step::TrimCapabilities,
    Step::StripDebug,
    Step::StripNonSemantic,
    Step::CompactIds,
    Step::FreezeSpecConstants(None),
    Step::FoldSpecConstants,
];

fn target(input: &[u8]) {
    let Ok(module) = Module::from_bytes(input) else { return };
    let mut rng = Rng::with_seed(module.header().generator.into());
    let any = val::Options::new(rng.choice(Environment::all().collect::<Vec<_>>()).unwrap());
    let passes =
        |rules: &val::Options| val::validate(&module, rules).map_err(|report| report.to_string()).is_ok();
    let rules = [any, val::Options::default()].into_iter().find(passes);
    let is_validated = rules.is_some() || passes(&val::Options { compat: true, ..Default::default() });
    if !is_validated {
        validate_leniently(&module, rng.bool());
    }
    optimize(&module, rules.as_ref(), is_validated, &mut rng);
    match rng.u8(..3) {
        0 => reflect(&module),
        1 => link(&module, rules.is_some(), &mut rng),
        _ => translate(&module, &mut rng),
    }
}

/// Drops the first rule that is broken a few times over, so that later rules meet what it kept from them.
fn validate_leniently(module: &Module<'_>, compat: bool) {
    let mut rules = val::Options { compat, ..Default::default() };
    while let Some(report) = val::validate(module, &rules).err().filter(|_| rules.allowed.len() < 3) {
        rules.allowed.extend(val::Rule::named(report.diagnostics[0].rule).or(val::Rule::all().next()));
    }
}

fn reflect(module: &Module<'_>) {
    if let Ok(reflection) = Reflection::new(module) {
        assert!(reflection.to_string().starts_with("SPIR-V"));
        assert!(reflection.to_json().is_object());
    }
    let functions: Vec<_> = module.functions().collect();
    assert!(control_flow_dot(&functions, |id| id.to_string()).to_string().starts_with("digraph"));
}

fn optimize(module: &Module<'_>, rules: Option<&val::Options>, is_validated: bool, rng: &mut Rng) {
    let environment = rules.map(|rules| rules.environment).unwrap_or_default();
    let options = opt::Options {
        environment,
        is_validated,
        preserve_interface: rng.u8(..4) == 0,
        ..Default::default()
    };
    let run = |module: &Module<'_>, step: &Step| {
        let result = Optimizer::new(options.clone()).then(step.clone()).run(module.clone()).ok()?;
        match (rules, step) {
            // Rules apply to the value of a constant only once it is fixed.
            (Some(rules), Step::FreezeSpecConstants(_) | Step::FoldSpecConstants) => {
                val::validate(&result, rules).ok()?
            }
            (Some(rules), _) => assert_valid(&result, rules, &format!("{step:?}")),
            (None, _) => {}
        }
        Some(result)
    };
    run(module, &STEPS[rng.usize(..3)]);
    // Only what is known to be valid may be called so for a second pass.
    let count = if rules.is_some() { 3 } else { 1 };
    (0..count).try_fold(module.clone(), |module, _| run(&module, &STEPS[rng.usize(3..STEPS.len())]));
}

/// A copy with other names for its entry points and symbols, and perhaps of a later version.
fn partner(module: &Module<'_>, rng: &mut Rng) -> Module<'static> {
    let mut words = module.words().to_vec();
    words[1] = words[1].max(Version::new(1, rng.u8(..7)).0);
    for own in module.instructions() {
        let is_symbol = own.op() == Op::Decorate && own.get(2) == Some(Decoration::LinkageAttributes);
        if (is_symbol || own.op() == Op::EntryPoint) && own.word(3) & 0xfe != 0 {
            words[module.word_offset(own.index()) + 3] ^= 1;
        }
    }
    Module::from_words(words).unwrap()
}

fn link(module: &Module<'_>, is_valid: bool, rng: &mut Rng) {
    let (other, rules) = (partner(module, rng), val::Options::default());
    let options = LinkOptions { create_library: rng.bool(), allow_partial_linkage: rng.bool() };
    let inputs = [LinkInput { name: "a", module }, LinkInput { name: "b", module: &other }];
    // Without entry points, only a library is valid.
    let has_use = options.create_library || module.instructions().any(|own| own.op() == Op::EntryPoint);
    if let Ok(linked) = opt::link(&inputs, options)
        && is_valid
        && has_use
        && inputs.iter().all(|input| val::validate(input.module, &rules).is_ok())
    {
        assert_valid(&linked, &rules, "link");
    }
}

fn translate(module: &Module<'_>, rng: &mut Rng) {
    let mut options = ToLlvmOptions::default();
    options.builtins = [BuiltinStyle::OpenCl12, BuiltinStyle::OpenCl20, BuiltinStyle::Spirv][rng.usize(..3)];
    let Ok(translated) = to_llvm(module, &options) else { return };
    _ = bitcode::print(&translated).map(|text| text.to_string());
    if let Ok(bytes) = bitcode::write(&translated)
        && checked::validate_for_llvm(module, || None).is_ok()
    {
        bitcode::read(&bytes).unwrap_or_else(|error| panic!("the bitcode is refused\n{error}"));
    }
}
