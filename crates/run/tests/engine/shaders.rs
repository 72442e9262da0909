//! Compute shaders: bindings, layouts, specialisation and `GLSL.std.450`.

use spirvkit_run::{Argument, Dispatch, Error, Kernel, Options, Specialization};

use super::opencl::{assert_matches, bits, numbers, type_of};

/// A shader with an array of words at each of the bindings 0, `%out`, and 1, `%in`.
fn shader(decorations: &str, declarations: &str, body: &str, options: &Options) -> Kernel {
    let numbers: String = (0..20).map(|number| format!("%c{number} = OpConstant %u32 {number}\n")).collect();
    let vectors = [2, 3, 4]
        .map(|count| {
            format!("%f32x{count} = OpTypeVector %f32 {count}  %u32x{count} = OpTypeVector %u32 {count}\n")
        })
        .concat();
    let push = if declarations.contains("%push") { "%push" } else { "" };
    let text = format!(
        r#"OpCapability Shader
        %glsl = OpExtInstImport "GLSL.std.450"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %out %in {push}
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %out DescriptorSet 0  OpDecorate %out Binding 0  OpDecorate %in DescriptorSet 0  OpDecorate %in Binding 1
        OpDecorate %words ArrayStride 4  OpDecorate %block Block  OpMemberDecorate %block 0 Offset 0
        {decorations}
        %void = OpTypeVoid  %u32 = OpTypeInt 32 0  %f32 = OpTypeFloat 32  {vectors}  {numbers}
        %matrix = OpTypeMatrix %f32x2 2  %words = OpTypeRuntimeArray %u32  %block = OpTypeStruct %words
        %to_block = OpTypePointer StorageBuffer %block  %to_word = OpTypePointer StorageBuffer %u32
        %in = OpVariable %to_block StorageBuffer  %out = OpVariable %to_block StorageBuffer
        {declarations}
        %signature = OpTypeFunction %void
        %main = OpFunction %void None %signature  %entry = OpLabel  {body}  OpReturn  OpFunctionEnd"#
    );
    Kernel::new(&super::module(&text), options).unwrap()
}

/// Stores the components of `%r`, whose type is that of the text `like`.
fn store_result(like: &str) -> String {
    let (count, ty) = (numbers(like).count(), type_of(like));
    let component = |at| {
        if count == 1 {
            format!("OpCopyObject {ty} %r")
        } else {
            format!("OpCompositeExtract {} %r {at}", &ty[..4])
        }
    };
    let store = |at| {
        format!(
            "%r{at} = {}  %w{at} = OpBitcast %u32 %r{at}  %o{at} = OpAccessChain %to_word %out %c0 %c{at}  OpStore %o{at} %w{at}\n",
            component(at)
        )
    };
    (0..count).map(store).collect()
}

/// In the form of the cases of `OpenCL.std`.
const CASES: &str = "
    Round 1.6 = 2. | RoundEven 2.5 = 2. | Trunc -1.7 = -1. | FAbs -2. = 2. | SAbs -2 = 2 | FSign -3. = -1. | SSign -3 = -1
    Floor -1.2 = -2. | Ceil 1.2 = 2. | Fract -1.25 = 0.75 | Radians 180. = 3.1415927 | Degrees 1. = 57.29578 | Sin 1. = 0.84147096
    Cos 1. = 0.5403023 | Tan 1. = 1.5574077 | Asin 0.5 = 0.5235988 | Acos 0.5 = 1.0471976 | Atan 1. = 0.7853982 | Sinh 1. = 1.1752012
    Cosh 1. = 1.5430807 | Tanh 1. = 0.7615942 | Asinh 1. = 0.8813736 | Acosh 2. = 1.316958 | Atanh 0.5 = 0.54930615
    Atan2 1. -1. = 2.3561945 | Pow 4. 1.5 = 8. | Exp 1. = 2.7182817 | Log 2. = 0.6931472 | Exp2 3. = 8. | Log2 8. = 3. | Sqrt 9. = 3.
    InverseSqrt 4. = 0.5 | FMin 1. 2. = 1. | UMin -1 1 = 1 | SMin -1 1 = -1 | FMax 1. 2. = 2. | UMax -1 1 = -1 | SMax -1 1 = 1
    FClamp 5. 1. 3. = 3. | UClamp -5 2 3 = 3 | SClamp -5 -2 3 = -2 | FMix 2. 6. 0.25 = 3. | Step 1. 1. = 1. | SmoothStep 0. 4. 1. = 0.15625
    Fma 2. 3. 4. = 10. | Ldexp 3. -1 = 1.5 | PackSnorm4x8 [1.,-1.,0.,2.] = 2130739583 | PackUnorm4x8 [1.,0.2,0.,0.] = 13311
    PackSnorm2x16 [-1.,0.] = 32769 | PackUnorm2x16 [0.,1.] = -65536 | PackHalf2x16 [1.,2.] = 1073757184
    UnpackSnorm2x16 32768 = [-1.,0.] | UnpackUnorm2x16 -65536 = [0.,1.] | UnpackHalf2x16 1073757184 = [1.,2.]
    UnpackSnorm4x8 33151 = [1.,-1.,0.,0.] | UnpackUnorm4x8 13311 = [1.,0.2,0.,0.] | Length [3.,4.] = 5. | Distance [1.,1.] [4.,5.] = 5.
    Cross [1.,2.,3.] [4.,5.,6.] = [-3.,6.,-3.] | Normalize [3.,4.] = [0.6,0.8] | FaceForward [1.,2.] [1.,0.] [1.,0.] = [-1.,-2.]
    Reflect [1.,-1.] [0.,1.] = [1.,1.] | Refract [0.6,-0.8] [0.,1.] 0.5 = [0.3,-0.9539392] | Refract [0.6,-0.8] [0.,1.] 2. = [0.,0.]
    FindILsb 12 = 2 | FindSMsb -8 = 2 | FindUMsb 0 = -1 | NMin NaN. 2. = 2. | NMax 1. NaN. = 1. | NClamp NaN. 1. 3. = 1.";

#[test]
fn results_are_known() {
    for case in CASES.split(['\n', '|']).map(str::trim).filter(|case| !case.is_empty()) {
        let (call, wanted) = case.split_once(" = ").unwrap();
        let (name, operands) = call.split_once(' ').unwrap();
        let (mut body, mut ids, mut input, mut out) = (String::new(), String::new(), Vec::new(), [0u32; 4]);
        for (at, operand) in operands.split(' ').enumerate() {
            let (ty, words) = (type_of(operand), input.len()..input.len() + numbers(operand).count());
            for n in words.clone() {
                body += &format!(
                    "%p{n} = OpAccessChain %to_word %in %c0 %c{n}  %l{n} = OpLoad %u32 %p{n}  %n{n} = OpBitcast {} %l{n}\n",
                    &ty[..4]
                );
            }
            let op = if words.len() == 1 { "OpCopyObject" } else { "OpCompositeConstruct" };
            body += &format!("%a{at} = {op} {ty} {}\n", words.map(|n| format!("%n{n} ")).collect::<String>());
            ids += &format!(" %a{at}");
            input.extend(numbers(operand).map(bits));
        }
        body += &format!("%r = OpExtInst {} %glsl {name}{ids}\n{}", type_of(wanted), store_result(wanted));
        let arguments = &mut [Argument::buffer(&mut out), Argument::input(&input)];
        assert_eq!(
            shader("", "", &body, &Options::default())
                .dispatch(&Dispatch::new([1]), arguments)
                .unwrap()
                .findings,
            []
        );
        assert_matches(case, wanted, &out);
    }
}

#[test]
fn matrices_follow_their_layout() {
    let run = |order: &str, instructions: &str| {
        let decorations = format!(
            "OpDecorate %constants Block  OpMemberDecorate %constants 0 Offset 0
            OpMemberDecorate %constants 0 MatrixStride 16  OpMemberDecorate %constants 0 {order}"
        );
        let declarations =
            "%constants = OpTypeStruct %matrix  %to_constants = OpTypePointer PushConstant %constants
            %to_matrix = OpTypePointer PushConstant %matrix  %to_column = OpTypePointer PushConstant %f32x2
            %push = OpVariable %to_constants PushConstant";
        let body = format!(
            "%pm = OpAccessChain %to_matrix %push %c0  %m = OpLoad %matrix %pm
            %pc = OpAccessChain %to_column %pm %c1  %v = OpLoad %f32x2 %pc  {instructions}  {}",
            store_result("[0.,0.]")
        );
        let (mut out, matrix) = ([0f32; 2], [1f32, 2.0, 0.0, 0.0, 3.0, 4.0]);
        let arguments = &mut [Argument::buffer(&mut out), Argument::Null, Argument::value(matrix)];
        let report = shader(&decorations, declarations, &body, &Options::default())
            .dispatch(&Dispatch::new([1]), arguments);
        assert_eq!(report.unwrap().findings, []);
        out
    };
    assert_eq!(run("ColMajor", "%r = OpMatrixTimesVector %f32x2 %m %v"), [15.0, 22.0]);
    assert_eq!(run("RowMajor", "%r = OpMatrixTimesVector %f32x2 %m %v"), [10.0, 22.0]);
    assert_eq!(run("ColMajor", "%r = OpVectorTimesMatrix %f32x2 %v %m"), [11.0, 25.0]);
    assert_eq!(
        run("ColMajor", "%i = OpExtInst %matrix %glsl MatrixInverse %m  %r = OpCompositeExtract %f32x2 %i 0"),
        [-2.0, 1.0]
    );
    assert_eq!(
        run("ColMajor", "%d = OpExtInst %f32 %glsl Determinant %m  %r = OpVectorTimesScalar %f32x2 %v %d"),
        [-6.0, -8.0]
    );
}

#[test]
fn invocations_that_break_in_different_turns_are_not_active_together() {
    let text = r#"OpCapability Shader  OpCapability GroupNonUniformBallot  OpCapability GroupNonUniformArithmetic
        OpMemoryModel Logical GLSL450  OpEntryPoint GLCompute %main "main" %out %index  OpExecutionMode %main LocalSize 5 1 1
        OpDecorate %index BuiltIn LocalInvocationIndex  OpDecorate %out DescriptorSet 0  OpDecorate %out Binding 0
        OpDecorate %words ArrayStride 4  OpDecorate %block Block  OpMemberDecorate %block 0 Offset 0
        %void = OpTypeVoid  %bool = OpTypeBool  %u32 = OpTypeInt 32 0  %signature = OpTypeFunction %void
        %c0 = OpConstant %u32 0  %c1 = OpConstant %u32 1  %c3 = OpConstant %u32 3
        %words = OpTypeRuntimeArray %u32  %block = OpTypeStruct %words  %to_input = OpTypePointer Input %u32
        %to_block = OpTypePointer StorageBuffer %block  %to_word = OpTypePointer StorageBuffer %u32
        %out = OpVariable %to_block StorageBuffer  %index = OpVariable %to_input Input
        %main = OpFunction %void None %signature  %entry = OpLabel
        %i = OpLoad %u32 %index  %key = OpBitwiseAnd %u32 %i %c1  OpBranch %header
        %header = OpLabel  OpLoopMerge %end %again None  OpBranch %body
        %body = OpLabel  %first = OpGroupNonUniformBroadcastFirst %u32 %c3 %key  %is_served = OpIEqual %bool %key %first
        OpSelectionMerge %rest None  OpBranchConditional %is_served %served %rest
        %served = OpLabel  %count = OpGroupNonUniformIAdd %u32 %c3 Reduce %c1
        %own = OpAccessChain %to_word %out %c0 %i  OpStore %own %count  OpBranch %end
        %rest = OpLabel  OpBranch %again  %again = OpLabel  OpBranch %header  %end = OpLabel  OpReturn  OpFunctionEnd"#;
    let (mut kernel, mut out) = (Kernel::new(&super::module(text), &Options::default()).unwrap(), [0u32; 5]);
    assert_eq!(kernel.dispatch(&Dispatch::new([5]), &mut [Argument::buffer(&mut out)]).unwrap().findings, []);
    assert_eq!(out, [3, 2, 3, 2, 3]);
}

#[test]
fn specialisation_reaches_operations_and_lengths() {
    let declarations = "%size = OpSpecConstant %u32 2  %pair = OpSpecConstantComposite %u32x2 %size %c3
        %other = OpSpecConstantOp %u32x2 CompositeInsert %c7 %pair 1  %turned = OpSpecConstantOp %u32x2 VectorShuffle %pair %other 3 0
        %product = OpSpecConstantOp %u32x2 IMul %turned %pair";
    let body = format!(
        "%length = OpArrayLength %u32 %out 0  %r = OpCompositeConstruct %u32x3 %product %length  {}",
        store_result("[0,0,0]")
    );
    let options = Options { specializations: vec![Specialization::new(4, 5)], ..Options::default() };
    let (mut kernel, mut out) =
        (shader("OpDecorate %size SpecId 4", declarations, &body, &options), [0u32; 4]);
    assert_eq!(kernel.dispatch(&Dispatch::new([1]), &mut [Argument::buffer(&mut out)]).unwrap().findings, []);
    assert_eq!(out, [35, 15, 4, 0]);
    let Err(Error::Usage(message)) = kernel.dispatch(&Dispatch::new([1]), &mut [Argument::Local(4)]) else {
        panic!()
    };
    assert!(message.contains("binding 0.0 must be a buffer"), "{message}");
}
