//! The capabilities, extensions, versions and interfaces that modules are found to need.
#![cfg(feature = "text")]

use spirvkit::Module;
use spirvkit::analysis::{CallGraph, Extensions, Interfaces, Requirements, Target};
use spirvkit::spec::Version;

const KERNEL: &str = "Physical64 OpenCL";
const SHADER: &str = "Logical GLSL450";

fn module(model: &str, globals: &str, code: &str) -> Module<'static> {
    let (decorations, globals) = globals.split_once("---").unwrap_or(("", globals));
    let text = format!(
        "OpMemoryModel {model}; OpName %f \"f\"; {decorations}
        %void = OpTypeVoid; %uint = OpTypeInt 32 0; %float = OpTypeFloat 32; %signature = OpTypeFunction %void
        %zero = OpConstant %uint 0; %subgroup = OpConstant %uint 3; {globals}
        %f = OpFunction %void None %signature; %entry = OpLabel; {code}; OpReturn; OpFunctionEnd"
    );
    spirvkit::text::assemble(text.replace(';', "\n"), &Default::default()).unwrap()
}

/// The version, capabilities and extensions, less what every module here needs.
fn needs(module: &Module<'_>, target: &Target) -> String {
    let found = match Requirements::of(module, target) {
        Ok(found) => found,
        Err(unmet) => return unmet.to_string(),
    };
    let capabilities = found.capabilities.iter().filter_map(|capability| capability.name());
    let particular = capabilities.filter(|name| !["Addresses", "Kernel", "Linkage", "Shader"].contains(name));
    particular.chain(found.extensions).fold(found.version.to_string(), |text, name| text + " " + name)
}

#[test]
fn types_and_operands_imply_capabilities() {
    let half =
        "%half = OpTypeFloat 16; %p = OpTypePointer CrossWorkgroup %half; %v = OpVariable %p CrossWorkgroup";
    let long = "%long = OpTypeInt 64 0; %p = OpTypePointer Workgroup %long; %v = OpVariable %p Workgroup";
    let stored = "OpDecorate %block Block --- %short = OpTypeInt 16 0; %block = OpTypeStruct %short
        %pb = OpTypePointer PushConstant %block; %p = OpTypePointer PushConstant %short
        %v = OpVariable %pb PushConstant";
    let load = "%a = OpAccessChain %p %v %zero; %x = OpLoad %short %a; %y = OpUConvert %uint %x";
    let add = format!("{load}; %z = OpConvertUToF %float %x");
    let image = "%image = OpTypeImage %float Cube 0 1 0 2 Unknown; %i = OpUndef %image";
    let buffers = "%p = OpTypePointer StorageBuffer %uint; %a = OpVariable %p StorageBuffer
        %b = OpVariable %p StorageBuffer";
    let per_vertex = "OpMemberDecorate %block 0 BuiltIn CullDistance --- %block = OpTypeStruct %float
        %p = OpTypePointer Output %block; %v = OpVariable %p Output";
    for (model, globals, code, expected) in [
        (KERNEL, half, "", "1.0 Float16Buffer"),
        (KERNEL, half, "%x = OpLoad %half %v", "1.0 Float16"),
        (KERNEL, "%v = OpTypeVector %float 16; %byte = OpTypeInt 8 0", "", "1.0 Vector16 Int8"),
        (KERNEL, long, "%x = OpAtomicIIncrement %long %v %subgroup %zero", "1.0 Int64 Int64Atomics"),
        (
            KERNEL,
            "%i = OpTypeImage %void 1D 0 0 0 0 Unknown ReadWrite",
            "",
            "1.0 ImageBasic ImageReadWrite Sampled1D",
        ),
        (
            KERNEL,
            "",
            "%x = OpGroupNonUniformIAdd %uint %subgroup Reduce %zero",
            "1.3 GroupNonUniformArithmetic",
        ),
        (KERNEL, "", "%x = OpBitReverse %uint %zero", "1.0 BitInstructions SPV_KHR_bit_instructions"),
        (SHADER, "", "%x = OpBitReverse %uint %zero", "1.0"),
        (SHADER, stored, load, "1.0 StoragePushConstant16 SPV_KHR_16bit_storage"),
        (SHADER, stored, &add, "1.0 Int16 StoragePushConstant16 SPV_KHR_16bit_storage"),
        (SHADER, image, "OpImageWrite %i %zero %zero", "1.0 ImageCubeArray StorageImageWriteWithoutFormat"),
        (
            SHADER,
            buffers,
            "%x = OpSelect %p %zero %a %a",
            "1.0 VariablePointersStorageBuffer SPV_KHR_variable_pointers",
        ),
        (
            SHADER,
            buffers,
            "%x = OpSelect %p %zero %a %b",
            "1.0 VariablePointersStorageBuffer VariablePointers SPV_KHR_variable_pointers",
        ),
        (SHADER, per_vertex, "", "1.0"),
        (SHADER, per_vertex, "%a = OpAccessChain %p %v %zero", "1.0 CullDistance"),
        (SHADER, "%s = OpTypeStruct %uint; %u = OpUndef %s", "%x = OpSelect %s %zero %u %u", "1.4"),
    ] {
        assert_eq!(needs(&module(model, globals, code), &Target::default()), expected, "{globals} {code}");
    }
}

#[test]
fn the_target_decides_between_a_version_and_an_extension() {
    let module = module(KERNEL, "", "%x = OpSDot %uint %zero %zero PackedVectorFormat4x8Bit");
    let with = |min_version, max_version, extensions| {
        needs(&module, &Target { min_version, max_version, extensions })
    };
    let capabilities = "DotProductInput4x8BitPacked DotProduct";
    let (oldest, newest) = (Version::V1_0, Version::V1_6);
    assert_eq!(
        with(oldest, newest, Extensions::ALL),
        format!("1.0 {capabilities} SPV_KHR_integer_dot_product")
    );
    assert_eq!(with(oldest, newest, Extensions::NONE), format!("1.6 {capabilities}"));
    assert_eq!(with(newest, newest, Extensions::ALL), format!("1.6 {capabilities}"));
    let refusal = with(oldest, Version::V1_2, Extensions::NONE);
    assert!(refusal.starts_with("OpSDot in function \"f\""), "{refusal}");
    assert!(refusal.contains("needs SPIR-V 1.6 or the extension SPV_KHR_integer_dot_product"), "{refusal}");
}

#[test]
fn what_a_needed_version_removed_is_refused() {
    let module = module(KERNEL, "", "%x = OpLessOrGreater %uint %zero %zero");
    let refusal = needs(&module, &Target { min_version: Version::V1_6, ..Target::default() });
    assert_eq!(refusal, "OpLessOrGreater in function \"f\" is gone after SPIR-V 1.5, but 1.6 is needed");
}

#[test]
fn interfaces_follow_initialisers_and_grow_in_1_4() {
    let globals = "%in = OpTypePointer Input %uint; %p = OpTypePointer CrossWorkgroup %uint
        %pp = OpTypePointer CrossWorkgroup %p; %input = OpVariable %in Input; %unused = OpVariable %in Input
        %inner = OpVariable %p CrossWorkgroup; %outer = OpVariable %pp CrossWorkgroup %inner";
    let module = module(KERNEL, globals, "%x = OpLoad %uint %input; %y = OpLoad %p %outer");
    let variables = module.instructions().filter(|found| found.op() == spirvkit::spec::Op::Variable);
    let variables: Vec<_> = variables.map(|variable| variable.id(2)).collect();
    let calls = CallGraph::new(&module);
    let (interfaces, function) = (Interfaces::new(&module, &calls), module.function_at(0).id());
    assert_eq!(interfaces.of(function, Version::V1_3), [variables[0]]);
    assert_eq!(interfaces.of(function, Version::V1_4), [variables[0], variables[2], variables[3]]);
}
