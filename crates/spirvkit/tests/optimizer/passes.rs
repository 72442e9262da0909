//! What the passes achieve, and what they must leave alone.

use spirvkit::opt::{self, Optimizer, Options, Specialization, Step};
use spirvkit::spec::Op;
use spirvkit::{Environment, Module};

use crate::{apply, assemble, assert_valid, count, execute, listing};

/// A fragment shader around `code`, which starts in the block `%entry` with `%x` and `%y` loaded.
#[derive(Default)]
struct Shader<'a> {
    head: &'a str,
    decorations: &'a str,
    globals: &'a str,
    variables: &'a str,
    code: &'a str,
    functions: &'a str,
    interface: &'a str,
}

impl Shader<'_> {
    fn module(&self) -> Module<'static> {
        let Self { head, decorations, globals, variables, code, functions, interface } = self;
        assemble(&format!(
            "OpCapability Shader\n{head}\nOpMemoryModel Logical GLSL450
            OpEntryPoint Fragment %main \"main\" %in %out %buffer {interface}\nOpExecutionMode %main OriginUpperLeft
            {decorations}\nOpDecorate %in Location 0\nOpDecorate %out Location 0\nOpDecorate %block Block
            OpMemberDecorate %block 0 Offset 0\nOpDecorate %buffer DescriptorSet 0\nOpDecorate %buffer Binding 0
            %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%bool = OpTypeBool\n%u = OpTypeInt 32 0\n%f = OpTypeFloat 32
            %k0 = OpConstant %u 0\n%k1 = OpConstant %u 1\n%k3 = OpConstant %u 3\n%f0 = OpConstant %f 0\n%f1 = OpConstant %f 1
            %block = OpTypeStruct %u\n%p_block = OpTypePointer StorageBuffer %block\n%p_word = OpTypePointer StorageBuffer %u
            %p_in = OpTypePointer Input %f\n%p_out = OpTypePointer Output %f\n%p_f = OpTypePointer Function %f
            %in = OpVariable %p_in Input\n%out = OpVariable %p_out Output\n%buffer = OpVariable %p_block StorageBuffer
            {globals}\n%main = OpFunction %void None %fn\n%entry = OpLabel\n{variables}
            %x = OpLoad %f %in\n%word = OpAccessChain %p_word %buffer %k0\n%y = OpLoad %u %word
            %c = OpFOrdLessThan %bool %x %f1\n{code}\nOpReturn\nOpFunctionEnd\n{functions}"
        ))
    }

    #[track_caller]
    fn after(&self, steps: &[Step]) -> Module<'static> {
        assert_valid(&self.module(), "the input");
        let module = apply(&self.module(), steps);
        assert_valid(&module, "the output");
        module
    }

    #[track_caller]
    fn assert_counts(&self, expected: &[(Op, usize)]) {
        let module = self.after(&[Step::Speed]);
        let found: Vec<_> = expected.iter().map(|&(op, _)| (op, count(&module, op))).collect();
        assert_eq!(found, expected, "\n{}", listing(&module));
    }
}

fn shader(code: &str) -> Shader<'_> {
    Shader { code, ..Shader::default() }
}

fn if_then(arm: &str) -> String {
    format!(
        "OpSelectionMerge %join None\nOpBranchConditional %c %then %join\n%then = OpLabel\n{arm}\nOpBranch %join
        %join = OpLabel\n%joined = OpPhi %f %x %entry %value %then\nOpStore %out %joined"
    )
}

#[test]
fn a_small_if_becomes_a_select_unless_it_depends_on_other_invocations_or_can_fault() {
    shader(&if_then("%value = OpFMul %f %x %x")).assert_counts(&[(Op::Select, 1), (Op::Label, 1)]);
    shader(&if_then("%value = OpDPdx %f %x")).assert_counts(&[(Op::Select, 0), (Op::Phi, 1)]);
    shader(&if_then("%q = OpUDiv %u %k3 %y\n%value = OpConvertUToF %f %q")).assert_counts(&[(Op::Select, 0)]);
}

#[test]
fn a_group_operation_is_not_reused_under_a_condition() {
    let sum = "OpGroupNonUniformFAdd %f %k3 Reduce %x";
    let code = format!("%all = {sum}\n{}", if_then(&format!("%some = {sum}\n%value = OpFSub %f %all %some")));
    Shader { head: "OpCapability GroupNonUniformArithmetic", ..shader(&code) }
        .assert_counts(&[(Op::GroupNonUniformFAdd, 2)]);
}

#[test]
fn loads_are_reused_only_when_nothing_can_have_come_between() {
    let twice = |between: &str, flags: &str| {
        format!("{between}\n%again = OpLoad %u %word {flags}\n%sum = OpIAdd %u %y %again\nOpStore %word %sum")
    };
    shader(&twice("", "")).assert_counts(&[(Op::Load, 1)]);
    shader(&twice("", "Volatile")).assert_counts(&[(Op::Load, 2)]);
    shader(&twice("%old = OpAtomicIAdd %u %word %k1 %k0 %k1", ""))
        .assert_counts(&[(Op::Load, 2), (Op::AtomicIAdd, 1)]);
    let decorated = Shader {
        decorations: "OpMemberDecorate %block 0 Volatile",
        ..shader("OpStore %word %k0\nOpStore %word %k1")
    };
    decorated.assert_counts(&[(Op::Store, 2)]);
    shader(decorated.code).assert_counts(&[(Op::Store, 1)]);
}

#[test]
fn inexact_float_identities_need_the_environment_or_a_flag() {
    let code = "%a = OpFMul %f %x %f1\n%b = OpFAdd %f %a %f0\nOpStore %out %b";
    shader(code).assert_counts(&[(Op::FMul, 0), (Op::FAdd, 1)]);
    let vulkan =
        Optimizer::new(Options { environment: Environment::Vulkan { minor: 3 }, ..Options::default() })
            .then(Step::Speed);
    assert_eq!(count(&vulkan.run(shader(code).module()).unwrap(), Op::FAdd), 0);
    let precise = Shader { decorations: "OpDecorate %b NoContraction", ..shader(code) };
    assert_eq!(count(&vulkan.run(precise.module()).unwrap(), Op::FAdd), 1);
    let decorations = "OpExecutionMode %main RoundingModeRTZ 32";
    let rounded = Shader {
        head: "OpCapability RoundingModeRTZ",
        decorations,
        ..shader("%a = OpFAdd %f %f1 %f1\nOpStore %out %a")
    };
    rounded.assert_counts(&[(Op::FAdd, 1)]);
}

#[test]
fn non_uniform_survives_promotion() {
    let code = "OpStore %local %x\n%copy = OpLoad %f %local\nOpStore %out %copy";
    let (head, decorations) = ("OpCapability ShaderNonUniform", "OpDecorate %copy NonUniform");
    let module = Shader { head, decorations, variables: "%local = OpVariable %p_f Function", ..shader(code) }
        .after(&[Step::Speed]);
    assert_eq!((count(&module, Op::CopyObject), listing(&module).matches(" NonUniform").count()), (1, 1));
}

const EARLY_RETURN: &str = "%clamp = OpFunction %f None %fn_f\n%a = OpFunctionParameter %f\n%first = OpLabel
    %low = OpFOrdLessThan %bool %a %f0\nOpSelectionMerge %rest None\nOpBranchConditional %low %early %rest
    %early = OpLabel\nOpReturnValue %f0\n%rest = OpLabel\nOpReturnValue %a\nOpFunctionEnd";

#[test]
fn an_early_return_is_inlined_as_a_select_unless_the_function_forbids_it() {
    let calling = Shader {
        globals: "%fn_f = OpTypeFunction %f %f",
        ..shader("%r = OpFunctionCall %f %clamp %x\nOpStore %out %r")
    };
    Shader { functions: EARLY_RETURN, ..calling }.assert_counts(&[
        (Op::Function, 1),
        (Op::Label, 1),
        (Op::Select, 1),
    ]);
    Shader { functions: &EARLY_RETURN.replace("%f None", "%f DontInline"), ..calling }
        .assert_counts(&[(Op::FunctionCall, 1)]);
}

fn counted_loop(control: &str, continuing: &str) -> String {
    format!(
        "OpBranch %head\n%head = OpLabel\n%i = OpPhi %u %k0 %entry %next %step\n%v = OpPhi %f %x %entry %w %step
        %more = OpULessThan %bool %i %k3\nOpLoopMerge %end %step {control}\nOpBranchConditional %more %step %end
        %step = OpLabel\n{continuing}\n%w = OpFMul %f %v %v\n%next = OpIAdd %u %i %k1\nOpBranch %head\n%end = OpLabel\nOpStore %out %v"
    )
}

#[test]
fn only_loops_that_ask_are_unrolled() {
    shader(&counted_loop("Unroll", "")).assert_counts(&[(Op::FMul, 3), (Op::Label, 1)]);
    shader(&counted_loop("None", "")).assert_counts(&[(Op::FMul, 1), (Op::LoopMerge, 1)]);
}

#[test]
fn a_function_that_kills_stays_out_of_a_continue_construct() {
    let functions = "%stop = OpFunction %void None %fn\n%only = OpLabel\nOpKill\nOpFunctionEnd";
    let code = counted_loop("None", "%none = OpFunctionCall %void %stop");
    Shader { functions, ..shader(&code) }.assert_counts(&[(Op::FunctionCall, 1), (Op::Kill, 1)]);
}

#[test]
fn what_is_unused_goes_unless_it_is_preserved() {
    let unused = Shader {
        decorations: "OpDecorate %size SpecId 0",
        globals: "%size = OpSpecConstant %u 1",
        ..shader("")
    };
    let counts = |options| {
        let module = Optimizer::new(options).then(Step::Size).run(unused.module()).unwrap();
        assert_valid(&module, "the output");
        (count(&module, Op::Variable), count(&module, Op::SpecConstant))
    };
    assert_eq!(counts(Options::default()), (1, 0));
    assert_eq!(counts(Options { preserve_bindings: true, ..Options::default() }), (2, 0));
    assert_eq!(
        counts(Options { preserve_interface: true, preserve_spec_constants: true, ..Options::default() }),
        (3, 1)
    );
}

#[test]
fn capabilities_and_interfaces_are_trimmed_to_what_is_used() {
    let head = "OpCapability Float64\nOpCapability DerivativeControl\nOpCapability ShaderClockKHR\nOpExtension \"SPV_KHR_shader_clock\"";
    let module = Shader { head, ..shader("%d = OpDPdxFine %f %x") }
        .after(&[Step::TrimCapabilities, Step::RemoveUnusedInterface]);
    assert_eq!((count(&module, Op::Capability), count(&module, Op::Extension)), (2, 0));
    let entry = module.instructions().find(|found| found.op() == Op::EntryPoint).unwrap();
    assert_eq!(entry.ids_from(5).len(), 2);
}

#[test]
fn legalising_takes_a_texture_out_of_a_local_structure() {
    let globals = "%image = OpTypeImage %f 2D 0 0 0 1 Unknown\n%p_image = OpTypePointer UniformConstant %image
        %texture = OpVariable %p_image UniformConstant\n%pair = OpTypeStruct %image %f\n%p_pair = OpTypePointer Function %pair
        %p_held = OpTypePointer Function %image";
    let code = "%loaded = OpLoad %image %texture\n%both = OpCompositeConstruct %pair %loaded %x\nOpStore %holder %both
        %held = OpAccessChain %p_held %holder %k0\n%back = OpLoad %image %held\n%n = OpImageQueryLevels %u %back\nOpStore %word %n";
    let (head, variables) = ("OpCapability ImageQuery", "%holder = OpVariable %p_pair Function");
    let module = apply(
        &Shader { head, globals, variables, interface: "%texture", ..shader(code) }.module(),
        &[Step::LegalizeHlsl],
    );
    assert_valid(&module, "the output");
    assert_eq!((count(&module, Op::TypeStruct), count(&module, Op::Load)), (1, 1));
}

#[test]
fn inlined_code_keeps_its_lines_scopes_and_variables() {
    let module = assemble(include_str!("debug-info.spvasm"));
    assert_valid(&module, "the input");
    let optimized = apply(&module, &[Step::Speed]);
    assert_valid(&optimized, "the output");
    let text = listing(&optimized);
    let code = &text[text.find("= OpFunction ").unwrap()..];
    let kinds = code.split_whitespace().filter(|word| {
        word.starts_with("Debug") || ["OpFMul", "OpStore", "%uint_2", "%uint_7"].contains(word)
    });
    let expected = "DebugScope DebugFunctionDefinition DebugScope DebugLine %uint_2 %uint_2 OpFMul DebugValue DebugScope DebugLine %uint_7 %uint_7 OpStore";
    assert_eq!(kinds.collect::<Vec<_>>().join(" "), expected, "{text}");
    assert!(text.contains("DebugInlinedAt %uint_7"), "{text}");
    for step in [Step::StripDebug, Step::StripNonSemantic] {
        let stripped = apply(&optimized, &[step]);
        assert_valid(&stripped, "the stripped module");
        assert_eq!([Op::ExtInst, Op::String, Op::Extension].map(|op| count(&stripped, op)), [0; 3]);
    }
}

#[test]
fn operations_on_frozen_constants_fold_to_what_running_them_gives() {
    let binary = "IAdd ISub IMul UDiv SDiv UMod SRem SMod ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical BitwiseOr BitwiseXor BitwiseAnd";
    let mut operations: Vec<_> = binary.split(' ').map(|op| format!("%u {op} %a %b")).collect();
    operations.extend(
        [
            "%u SNegate %a",
            "%u Not %a",
            "%u Select %less %a %b",
            "%u CompositeExtract %changed 1",
            "%u ConvertFToU %sum",
            "%u UConvert %short",
        ]
        .map(String::from),
    );
    let declared: String = operations
        .iter()
        .enumerate()
        .map(|(at, text)| format!("%r{at} = OpSpecConstantOp {text}\n%at{at} = OpConstant %u {at}\n"))
        .collect();
    let stores: String = (0..operations.len())
        .map(|at| format!("%p{at} = OpPtrAccessChain %p %out %at{at}\nOpStore %p{at} %r{at}\n"))
        .collect();
    let module = assemble(&format!(
        "OpCapability Addresses\nOpCapability Kernel\nOpCapability Int16\nOpMemoryModel Physical32 OpenCL\nOpEntryPoint Kernel %main \"main\"
        OpDecorate %a SpecId 0\nOpDecorate %b SpecId 1\n%void = OpTypeVoid\n%bool = OpTypeBool\n%u = OpTypeInt 32 0\n%u16 = OpTypeInt 16 0
        %f = OpTypeFloat 32\n%v = OpTypeVector %u 2\n%p = OpTypePointer CrossWorkgroup %u\n%fn = OpTypeFunction %void %p
        %a = OpSpecConstant %u 4294967279\n%b = OpSpecConstant %u 5\n%less = OpSpecConstantOp %bool SLessThan %a %b
        %pair = OpSpecConstantComposite %v %a %b\n%swapped = OpSpecConstantOp %v VectorShuffle %pair %pair 1 2
        %changed = OpSpecConstantOp %v CompositeInsert %a %swapped 0\n%real = OpSpecConstantOp %f ConvertUToF %b
        %sum = OpSpecConstantOp %f FAdd %real %real\n%short = OpSpecConstantOp %u16 UConvert %a\n{declared}
        %main = OpFunction %void None %fn\n%out = OpFunctionParameter %p\n%entry = OpLabel\n{stores}OpReturn\nOpFunctionEnd"
    ));
    let folded =
        opt::specialize(module.clone(), &[Specialization::new(0, -17), Specialization::new(1, 5)]).unwrap();
    assert_valid(&folded, "the output");
    assert!(!folded.instructions().any(|found| found.op().is_spec_constant()), "{}", listing(&folded));
    let results = execute(&folded, 1, &[0; 20]);
    assert_eq!((results[0].cast_signed(), results[7], results[18], results[19]), (-12, 3, 10, 0xffef));
    assert_eq!(results, execute(&module, 1, &[0; 20]));
}

#[test]
fn inlining_stops_at_its_budget() {
    let level = |n: usize| {
        format!("%g{n} = OpFunction %f None %fn_f\n%a{n} = OpFunctionParameter %f\n%l{n} = OpLabel\n%r{n} = OpFunctionCall %f %g{0} %a{n}
            %s{n} = OpFunctionCall %f %g{0} %r{n}\nOpReturnValue %s{n}\nOpFunctionEnd\n", n + 1)
    };
    let leaf = "%g60 = OpFunction %f None %fn_f\n%a = OpFunctionParameter %f\n%l = OpLabel\n%r = OpFMul %f %a %a\nOpReturnValue %r\nOpFunctionEnd";
    let functions = (0..60).map(level).collect::<String>() + leaf;
    let code = "%result = OpFunctionCall %f %g0 %x\nOpStore %out %result";
    let module = Shader { globals: "%fn_f = OpTypeFunction %f %f", functions: &functions, ..shader(code) }
        .after(&[Step::Inline]);
    assert!(
        module.words().len() < 2 * spirvkit::limits::MIN_GROWTH_BUDGET_WORDS
            && count(&module, Op::FunctionCall) > 0
    );
}

#[test]
fn a_matrix_put_together_across_its_rows_is_a_transpose() {
    let column = |at| {
        format!(
            "%x{at} = OpCompositeExtract %f %top {at}\n%y{at} = OpCompositeExtract %f %bottom {at}\n%c{at} = OpCompositeConstruct %v %x{at} %y{at}\n"
        )
    };
    let module = assemble(&format!(
        "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\" %buffer\nOpExecutionMode %main LocalSize 1 1 1
        OpDecorate %block Block\nOpMemberDecorate %block 0 Offset 0\nOpMemberDecorate %block 1 Offset 8
        OpDecorate %buffer DescriptorSet 0\nOpDecorate %buffer Binding 0\n%void = OpTypeVoid\n%fn = OpTypeFunction %void
        %u = OpTypeInt 32 0\n%k0 = OpConstant %u 0\n%k1 = OpConstant %u 1\n%f = OpTypeFloat 32\n%v = OpTypeVector %f 2\n%m = OpTypeMatrix %v 2
        %block = OpTypeStruct %v %v\n%p_block = OpTypePointer StorageBuffer %block\n%p_v = OpTypePointer StorageBuffer %v
        %buffer = OpVariable %p_block StorageBuffer\n%main = OpFunction %void None %fn\n%entry = OpLabel
        %p0 = OpAccessChain %p_v %buffer %k0\n%p1 = OpAccessChain %p_v %buffer %k1\n%top = OpLoad %v %p0\n%bottom = OpLoad %v %p1\n{}{}
        %matrix = OpCompositeConstruct %m %c0 %c1\n%product = OpMatrixTimesVector %v %matrix %top\nOpStore %p0 %product\nOpReturn\nOpFunctionEnd",
        column(0), column(1)
    ));
    let optimized = apply(&module, &[Step::Speed]);
    assert_eq!((count(&optimized, Op::Transpose), count(&optimized, Op::CompositeExtract)), (1, 0));
    assert_eq!(
        execute(&optimized, 1, &[1.0, 2.0, 3.0, 4.0].map(f32::to_bits))[..2],
        [5.0, 11.0].map(f32::to_bits)
    );
}

#[test]
fn a_note_goes_with_what_it_names() {
    let shader = Shader {
        head: "%notes = OpExtInstImport \"NonSemantic.Notes\"",
        decorations: "%group = OpDecorationGroup",
        code: "%nothing = OpFunctionCall %void %idle\nOpBranch %next\n%next = OpLabel
            %n1 = OpExtInst %void %notes 1 %group\n%n2 = OpExtInst %void %notes 1 %nothing
            %n3 = OpExtInst %void %notes 1 %n2\n%n4 = OpExtInst %void %notes 1 %x",
        functions: "%idle = OpFunction %void None %fn\n%start = OpLabel\nOpReturn\nOpFunctionEnd",
        ..Shader::default()
    };
    assert_eq!(count(&shader.after(&[Step::FlattenDecorations, Step::Speed]), Op::ExtInst), 1);
}
