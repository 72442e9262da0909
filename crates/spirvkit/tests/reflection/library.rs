use spirvkit::reflect::{Access, BindingKind, Length, ReflectError, Reflection, Specialization, Value};
use spirvkit::spec::{BuiltIn, StorageClass};
use spirvkit::{Id, limits};

use crate::{KERNEL, SHADERS, assemble};

fn uses(reflection: &Reflection<'_>, entry_point: &str) -> Vec<String> {
    let uses = reflection.entry_point(entry_point).unwrap().bindings.iter();
    uses.map(|found| format!("{} {}", reflection.bindings[found.index].name, found.access)).collect()
}

#[test]
fn every_binding_is_listed_in_order() {
    let module = assemble(SHADERS);
    let reflection = Reflection::new(&module).unwrap();
    let found = reflection
        .bindings
        .iter()
        .map(|found| (found.set, found.binding, found.kind, found.count, found.access));
    let one = Length::Fixed(1);
    let expected = [
        (0, 0, BindingKind::StorageBuffer, one, Some(Access::READ)),
        (0, 1, BindingKind::StorageBuffer, one, Some(Access::WRITE)),
        (0, 2, BindingKind::StorageBuffer, one, Some(Access::WRITE)),
        (0, 3, BindingKind::StorageImage, one, Some(Access::WRITE)),
        (1, 0, BindingKind::UniformBuffer, one, Some(Access::READ)),
        (1, 1, BindingKind::Sampler, Length::Fixed(24), None),
        (1, 2, BindingKind::CombinedImageSampler, Length::Runtime, Some(Access::READ)),
    ];
    assert_eq!(Vec::from_iter(found), expected);
    assert_eq!(
        [reflection.bindings[0].allowed, reflection.bindings[1].allowed],
        [Access::READ, Access::READ_WRITE]
    );
}

#[test]
fn accesses_follow_calls_returns_and_phis() {
    let module = assemble(SHADERS);
    let reflection = Reflection::new(&module).unwrap();
    assert_eq!(uses(&reflection, "scan"), ["source read", "target write", "spare write", "picture write"]);
    assert_eq!(uses(&reflection, "paint"), ["source none", "Camera read", "textures read"]);
}

#[test]
fn what_cannot_be_followed_may_read_and_write() {
    let unknown_instruction = "OpNop\n!0x0002ea64 %spare\nOpStore %color %texel";
    let atomic =
        "%word = OpAccessChain %word_ptr %spare %zero %zero\n%old = OpAtomicIIncrement %u32 %word %one %zero";
    for code in [unknown_instruction, atomic] {
        let module = assemble(&SHADERS.replace("OpStore %color %texel", code));
        assert_eq!(uses(&Reflection::new(&module).unwrap(), "paint")[1], "spare read_write");
    }
}

#[test]
fn sizes_follow_specialisation() {
    let module = assemble(SHADERS);
    for (values, width) in [(vec![], 8), (vec![Specialization::new(3, 5)], 5)] {
        let reflection = Reflection::specialized(&module, &values).unwrap();
        let scan = reflection.entry_point("scan").unwrap();
        let size = scan.work_group_size.unwrap();
        assert_eq!((size.size, size.spec_ids), ([width, 2 * width, 1], [Some(3), None, None]));
        let width = u64::from(width);
        assert_eq!(scan.local_memory, Some(16 + 2 * width * 16));
        assert_eq!(reflection.bindings[4].size, Some(64 + 32 * width));
        assert_eq!(reflection.bindings[5].count, Length::Fixed(3 * width));
        let constants = reflection.spec_constants.iter().map(|found| (found.id, found.default, found.value));
        let (bias, gain) = (Value::Signed(-5), Value::Float(0.1));
        let expected = [(1, bias, bias), (2, gain, gain), (3, Value::Unsigned(8), Value::Unsigned(width))];
        assert_eq!(Vec::from_iter(constants), expected);
    }
}

#[test]
fn the_built_in_constant_overrides_the_mode() {
    let constant =
        "OpDecorate %size BuiltIn WorkgroupSize\n%size = OpSpecConstantComposite %u32x3 %three %one %width";
    let source =
        SHADERS.replace("%action =", &format!("%u32x3 = OpTypeVector %u32 3\n{constant}\n%action ="));
    let module = assemble(&source);
    let reflection = Reflection::new(&module).unwrap();
    let size = reflection.entry_points[0].work_group_size.unwrap();
    assert_eq!((size.size, size.spec_ids), ([3, 1, 8], [None, None, Some(3)]));
    assert_eq!(reflection.entry_points[1].work_group_size, None);
}

#[test]
fn a_negative_length_is_unknown() {
    let module = assemble(&SHADERS.replace("OpTypeArray %sampler %width", "OpTypeArray %sampler %bias"));
    assert!(matches!(Reflection::new(&module).unwrap().bindings[5].count, Length::Unknown(_)));
    let positive = Reflection::specialized(&module, &[Specialization::new(1, 2)]).unwrap();
    assert_eq!(positive.bindings[5].count, Length::Fixed(6));
}

#[test]
fn blocks_push_constants_and_the_interface() {
    let module = assemble(SHADERS);
    let reflection = Reflection::new(&module).unwrap();
    let members = reflection.type_of(reflection.bindings[4].type_id).members();
    let members = members
        .map(|found| (found.member_type.to_string(), found.offset(), found.size(), found.matrix_stride()));
    let expected = [
        ("mat4x4<f32>".to_owned(), Some(0), Some(64), Some(16)),
        ("[mat4x2<f32>; 8]".to_owned(), Some(64), Some(256), Some(16)),
    ];
    assert_eq!(Vec::from_iter(members), expected);

    let (block, paint) = (reflection.push_constants[0], &reflection.entry_points[1]);
    assert_eq!(block.range(), Some(16..24));
    assert_eq!(
        [reflection.entry_points[0].push_constants, paint.push_constants],
        [None, Some(block.variable)]
    );
    let inputs = paint.inputs.iter().map(|input| (input.location, input.built_in));
    assert_eq!(Vec::from_iter(inputs), [(Some(2), None), (None, Some(BuiltIn::FragCoord))]);
    assert_eq!(paint.outputs[0].name, "color");
    assert_eq!(reflection.sizes().total(), module.bytes().len() as u64);
}

#[test]
fn kernel_arguments_and_linkage() {
    let module = assemble(KERNEL);
    let reflection = Reflection::new(&module).unwrap();
    let kernel = reflection.entry_point("blur").unwrap();
    let arguments = kernel.arguments.iter().map(|found| {
        let declaration = format!("{}: {}", found.name, reflection.type_of(found.type_id));
        (declaration, found.address_space, found.access, found.size.unwrap(), found.alignment.unwrap())
    });
    let expected = [
        ("pixels: *f32".to_owned(), Some(StorageClass::CrossWorkgroup), Some(Access::READ), 4, 4),
        ("weights: *i16".to_owned(), Some(StorageClass::UniformConstant), Some(Access::READ), 4, 4),
        ("options: Options".to_owned(), None, None, 5, 1),
        ("tint: f32x3".to_owned(), None, None, 16, 16),
        ("output: Image<2D, void>".to_owned(), None, Some(Access::WRITE), 4, 4),
    ];
    assert_eq!(Vec::from_iter(arguments), expected);
    assert_eq!([0, 1].map(|at| kernel.arguments[at].pointee_alignment), [Some(64), Some(2)]);
    assert_eq!((kernel.local_memory, kernel.work_group_size.unwrap().size), (Some(80), [16, 4, 1]));
    assert!(reflection.bindings.is_empty());
    assert_eq!([reflection.imports[0].name, reflection.exports[0].name], ["helper", "blur_body"]);
}

#[test]
fn what_makes_no_sense_is_refused() {
    let error = |source: &str| Reflection::new(&assemble(source)).err().unwrap();
    assert_eq!(error("OpEntryPoint Kernel %1 \"k\"\n%1 = OpTypeVoid"), ReflectError::NotAFunction(Id(1)));
    assert_eq!(error("%1 = OpTypeVoid\n%2 = OpVariable %1 Private"), ReflectError::NotAPointer(Id(2)));
    let endless = "OpDecorate %3 Binding 0\n%1 = OpTypeRuntimeArray %1\n%2 = OpTypePointer Uniform %1\n%3 = OpVariable %2 Uniform";
    assert_eq!(error(endless), ReflectError::TooManyDimensions(Id(3)));
    assert!(error(endless).to_string().contains(&limits::MAX_REFLECTED_NESTING.to_string()));
    let negative = SHADERS.replace("LocalSizeId %width", "LocalSizeId %bias");
    assert!(matches!(error(&negative), ReflectError::WorkGroupSize(_)));
}

#[test]
fn heaps_are_listed_once_for_each_type() {
    let module = assemble(
        "OpEntryPoint GLCompute %main \"main\" %heap
         OpDecorate %heap BuiltIn ResourceHeapEXT
         %void = OpTypeVoid
         %action = OpTypeFunction %void
         %u32 = OpTypeInt 32 0
         %index = OpConstant %u32 4
         %buffer = OpTypeBufferEXT Uniform
         %image = OpTypeImage %u32 2D 0 0 0 2 R32ui
         %1 = OpTypeRuntimeArray %buffer
         %2 = OpTypeRuntimeArray %image
         %pointer = OpTypeUntypedPointerKHR UniformConstant
         %heap = OpUntypedVariableKHR %pointer UniformConstant
         %main = OpFunction %void None %action
         %entry = OpLabel
         %first = OpUntypedAccessChainKHR %pointer %2 %heap %index
         %second = OpUntypedAccessChainKHR %pointer %1 %heap %index
         %third = OpUntypedAccessChainKHR %pointer %2 %heap %index
         OpReturn
         OpFunctionEnd",
    );
    let reflection = Reflection::new(&module).unwrap();
    let heaps = reflection.entry_points[0].heaps.iter().map(|found| (found.heap, found.type_id, found.kind));
    let heap = BuiltIn::ResourceHeapEXT;
    let expected = [(heap, Id(1), BindingKind::UniformBuffer), (heap, Id(2), BindingKind::StorageImage)];
    assert_eq!(Vec::from_iter(heaps), expected);
}

#[test]
fn entry_points_that_share_too_much_are_refused() {
    let module = assemble(&format!(
        "{}{}%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%f = OpFunction %void None %fn\nOpFunctionEnd",
        "OpEntryPoint Kernel %f \"f\"\n".repeat(1100),
        "OpExecutionMode %f ContractionOff\n".repeat(1100),
    ));
    assert_eq!(Reflection::new(&module).err(), Some(ReflectError::TooManyItems));
}
