//! Translates the bitcode in `fixtures`, which `fixtures/compile.sh` makes from the sources beside it.

use std::path::PathBuf;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use spirvkit_core::Module;
use spirvkit_core::spec::{Capability, LoopControl, Op, Version};
use spirvkit_llvm::{FromLlvmError, FromLlvmOptions, from_llvm};

fn folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

fn bitcode(name: &str) -> Vec<u8> {
    std::fs::read(folder().join(format!("{name}.bc"))).unwrap()
}

/// The fixtures that can be translated.
fn names() -> Vec<String> {
    let files =
        std::fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = files.filter_map(|file| Some(file.strip_suffix(".bc")?.to_owned())).collect();
    names.retain(|name| !name.starts_with("refused"));
    names.sort();
    names
}

fn options(extensions: &str) -> FromLlvmOptions {
    let mut options = FromLlvmOptions::default();
    options.extensions = extensions.parse().unwrap();
    options
}

fn translate_with(name: &str, options: &FromLlvmOptions) -> Module<'static> {
    let translation = from_llvm(&bitcode(name), options).unwrap_or_else(|error| panic!("{name}: {error}"));
    let module = Module::from_words(translation.words).unwrap();
    if let Err(report) = spirvkit_val::validate(&module, &Default::default()) {
        panic!("{name}: {report:?}");
    }
    module
}

fn translate(name: &str) -> Module<'static> {
    translate_with(name, &FromLlvmOptions::default())
}

#[track_caller]
fn assert_has(module: &Module<'_>, parts: &[&str]) {
    let text = spirvkit_text::disassemble(module, &Default::default());
    for part in parts {
        assert!(text.contains(part), "no {part:?} in\n{text}");
    }
}

fn operands(module: &Module<'_>, op: Op, word: usize) -> Vec<u32> {
    module.instructions().filter(|found| found.op() == op).map(|found| found.word(word)).collect()
}

fn refusal(bytes: &[u8], options: &FromLlvmOptions) -> String {
    from_llvm(bytes, options).unwrap_err().to_string()
}

#[test]
fn every_fixture_is_valid_spirv_1_0_with_standard_types() {
    assert!(names().len() > 15);
    for name in names() {
        let module = translate(&name);

        assert!(
            operands(&module, Op::TypeInt, 2).iter().all(|bits| [8, 16, 32, 64].contains(bits)),
            "{name}"
        );
        assert!(
            operands(&module, Op::TypeVector, 3).iter().all(|length| [2, 3, 4, 8, 16].contains(length)),
            "{name}"
        );
        let is_plain =
            module.header().version == Version::V1_0 && operands(&module, Op::Extension, 1).is_empty();
        assert_eq!(is_plain, name != "spirv-calls", "{name}");
    }
}

#[test]
fn capabilities_are_the_least() {
    let mut found: Vec<_> =
        operands(&translate("odd-widths.opaque"), Op::Capability, 1).into_iter().map(Capability).collect();
    found.sort();
    assert_eq!(
        found,
        [Capability::Addresses, Capability::Kernel, Capability::Int64, Capability::GenericPointer]
    );
}

#[test]
fn handles_are_the_same_whatever_the_pointers() {
    for variant in ["typed", "opaque", "debug"] {
        let has = |name: &str, parts| assert_has(&translate(&format!("{name}.{variant}")), parts);
        has(
            "images",
            &[
                "2D 0 0 0 0 Unknown ReadOnly",
                "2D 0 0 0 0 Unknown WriteOnly",
                "ClampToEdge 0 Nearest",
                "OpImageRead",
            ],
        );
        has(
            "pipes",
            &[
                "OpTypePipe ReadOnly",
                "OpTypePipe WriteOnly",
                "OpGroupReserveReadPipePackets",
                "OpReservedWritePipe",
            ],
        );
        has("enqueue", &["OpBuildNDRange", "OpEnqueueKernel", "OpGetKernelWorkGroupSize", "OpReleaseEvent"]);
        has(
            "groups",
            &["LocalSize 4 1 1", "OpGroupAsyncCopy", "InclusiveScan", "OpSatConvertSToU", "s_max", "printf"],
        );
    }
}

#[test]
fn pointees_of_kernel_arguments_are_inferred() {
    for name in ["groups.opaque", "groups.debug", "memory"] {
        let module = translate(name);
        let kernel = module.function(operands(&module, Op::EntryPoint, 2)[0].into()).unwrap();
        let parameter = kernel.instructions().find(|found| found.op() == Op::FunctionParameter).unwrap();
        let pointee = module.definition(module.definition(parameter.id(1)).unwrap().id(3)).unwrap();
        assert_eq!((pointee.op(), pointee.word(2)), (Op::TypeInt, 32), "{name}");
    }
}

#[test]
fn debug_information_comes_through() {
    let common = ["OpLine", "DebugCompilationUnit", "DebugFunction", "DebugScope", "DebugLocalVariable"];
    assert_has(
        &translate("enqueue.debug"),
        &[&common[..], &["\"enqueue.cl\"", "\"sizes\"", "DebugDeclare", "DebugTypeArray"]].concat(),
    );
    let optimised = [
        "\"groups.cl\"",
        "DebugValue",
        "DebugInlinedAt",
        "DebugGlobalVariable",
        "DebugTypeMember",
        "\"next\"",
    ];
    assert_has(&translate("groups.debug"), &[&common[..], &optimised].concat());
}

#[test]
fn debug_information_names_a_kernels_arguments() {
    assert_has(&translate("loops.debug"), &["%out = OpFunctionParameter", "%n = OpFunctionParameter"]);
}

#[test]
fn a_choice_of_samplers_names_those_that_it_can_give() {
    let module = translate("choices");
    let stored_in = |function: usize| {
        let code = module.functions().nth(function).unwrap().instructions();
        let stored = code.filter(|found| found.op() == Op::Store).map(|store| store.id(2));
        stored.filter(|&id| module.definition(id).unwrap().op() == Op::ConstantSampler).count()
    };
    assert_eq!([stored_in(0), stored_in(1)], [2, 16]);
}

#[test]
fn unrolling_hints_come_through() {
    let hints =
        |name| operands(&translate(name), Op::LoopMerge, 3).into_iter().map(LoopControl).collect::<Vec<_>>();
    let (wanted, barred) = (LoopControl::Unroll, LoopControl::DontUnroll);
    assert_eq!(hints("loop-shapes"), [wanted, barred]);
    assert_eq!(hints("loops.typed"), [wanted, barred, barred, barred]);
    assert_eq!(hints("groups.typed"), []);
}

#[test]
fn spirv_calls_become_instructions() {
    let parts = [
        "SpecId 7",
        "BuiltIn WorkgroupId",
        "SaturatedConversion",
        "FPRoundingMode RTP",
        "vloadn",
        "OpCooperativeMatrixLoadKHR",
    ];
    assert_has(&translate("spirv-calls"), &parts);
}

#[test]
fn a_vendors_extension_is_used_only_when_asked_for() {
    assert_has(&translate("spirv-calls"), &["\"_Z21__spirv_FSigmoidINTELf\" Import"]);
    let warnings = from_llvm(&bitcode("spirv-calls"), &FromLlvmOptions::default()).unwrap().warnings;
    assert!(matches!(&warnings[..], [only] if only.contains("fpga_memory_attributes")), "{warnings:?}");
    let all = from_llvm(&bitcode("spirv-calls"), &options("+all")).unwrap();
    assert_eq!(all.warnings, [""; 0]);
    assert_has(&Module::from_words(all.words).unwrap(), &["OpDecorate %scratch Register"]);
}

#[test]
fn a_float_atomic_is_a_loop_unless_its_extension_is_asked_for() {
    assert!(operands(&translate("memory"), Op::AtomicFAddEXT, 1).is_empty());
    assert_has(&translate_with("memory", &options("+SPV_EXT_shader_atomic_float_add")), &["OpAtomicFAddEXT"]);
}

#[test]
fn what_cannot_be_translated_is_named() {
    for (name, extensions, parts) in [
        ("refused-assembly", "+all", ["`spin`", "inline assembly"]),
        ("refused-intrinsic", "+all", ["`now`", "llvm.readcyclecounter"]),
        ("refused-sampling", "+all", ["`k`", "OpImageSampleImplicitLod"]),
        ("refused-built-in", "+all", ["`larger`", "`fmax` would break"]),
        ("refused-decoration", "+all", ["%table", "Block"]),
        ("spirv-calls", "-all", ["CooperativeMatrix", "SPV_KHR_cooperative_matrix"]),
    ] {
        let message = refusal(&bitcode(name), &options(extensions));
        assert!(parts.iter().all(|part| message.contains(part)), "{message}");
    }
}

#[test]
fn text_is_told_from_bitcode_however_it_is_saved() {
    let text = std::fs::read_to_string(folder().join("memory.ll")).unwrap();
    let utf16: Vec<_> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), format!("\u{feff}{}", text.replace('\n', "\r\n")).as_bytes(), &utf16] {
        assert_eq!(from_llvm(bytes, &FromLlvmOptions::default()).unwrap_err(), FromLlvmError::Text);
    }
    assert!(refusal(&[3, 2, 35, 7, 0, 0, 1, 0], &FromLlvmOptions::default()).starts_with("not LLVM bitcode"));
}

#[test]
fn a_wrapped_file_gives_the_same_module() {
    let plain = bitcode("memory");
    let header = [0x0B17_C0DE, 0, 20, plain.len() as u32, 0].map(u32::to_le_bytes);
    let wrapped = from_llvm(&[header.as_flattened(), &plain].concat(), &FromLlvmOptions::default()).unwrap();
    assert_eq!(wrapped.words, translate("memory").words());
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let whole = bitcode("memory");
    for length in (4..whole.len() - 4).step_by(7) {
        let message = refusal(&whole[..length], &FromLlvmOptions::default());
        assert!(message.starts_with("damaged bitcode"), "{length}: {message}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn damage_gives_an_error_or_a_valid_module(name in prop::sample::select(names()), flips: [(Index, u8); 2]) {
        let mut bytes = bitcode(&name);
        for (place, bit) in flips {
            let place = place.index(bytes.len());
            bytes[place] ^= 1 << (bit % 8);
        }
        match from_llvm(&bytes, &FromLlvmOptions::default()) {
            Ok(translation) => {
                let module = Module::from_words(translation.words).unwrap();
                prop_assert!(spirvkit_val::validate(&module, &Default::default()).is_ok());
            }
            Err(error) => prop_assert!(!error.to_string().contains('\n')),
        }
    }
}
