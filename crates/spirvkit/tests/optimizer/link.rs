//! Linking.

use spirvkit::opt::{self, Error, LinkInput, LinkOptions};
use spirvkit::spec::{Op, Version};
use spirvkit::{Editor, Module};

use crate::{assemble, assert_valid, count, execute, listing};

fn link(modules: &[Module<'_>], options: LinkOptions) -> Result<Module<'static>, Error> {
    modules.iter().for_each(|module| assert_valid(module, "an input"));
    let inputs: Vec<_> =
        modules.iter().zip(["a", "b", "c"]).map(|(module, name)| LinkInput { name, module }).collect();
    opt::link(&inputs, options).inspect(|linked| assert_valid(linked, "the output"))
}

fn with_version(module: Module<'_>, version: Version) -> Module<'static> {
    let mut editor = Editor::new(module);
    editor.header_mut().version = version;
    editor.finish().unwrap()
}

fn kernels(head: &str, rest: &str) -> Module<'static> {
    let module = assemble(&format!(
        "OpCapability Addresses\nOpCapability Kernel\nOpCapability Linkage\nOpCapability Int8\nOpExtension \"SPV_KHR_linkonce_odr\"
        OpMemoryModel Physical64 OpenCL\n{head}\n%void = OpTypeVoid\n%u = OpTypeInt 32 0\n%f = OpTypeFloat 32\n%byte = OpTypeInt 8 0
        %p_u = OpTypePointer CrossWorkgroup %u\n%p_byte = OpTypePointer CrossWorkgroup %byte\n%k1 = OpConstant %u 1
        %fn_main = OpTypeFunction %void %p_u\n{rest}"
    ));
    with_version(module, Version::V1_2)
}

/// A kernel that stores 1 where the function `symbol` says, and takes that to work on bytes.
fn caller(symbol: &str) -> Module<'static> {
    kernels(
        &format!("OpEntryPoint Kernel %main \"main\"\nOpDecorate %next LinkageAttributes \"{symbol}\" Import"),
        "%fn = OpTypeFunction %p_byte %p_byte\n%next = OpFunction %p_byte None %fn\n%p = OpFunctionParameter %p_byte\nOpFunctionEnd
        %main = OpFunction %void None %fn_main\n%out = OpFunctionParameter %p_u\n%entry = OpLabel\n%bytes = OpBitcast %p_byte %out
        %found = OpFunctionCall %p_byte %next %bytes\n%word = OpBitcast %p_u %found\nOpStore %word %k1\nOpReturn\nOpFunctionEnd",
    )
}

/// A function that steps a pointer to words.
fn stepper(symbol: &str, linkage: &str, step: u32) -> Module<'static> {
    kernels(
        &format!("OpDecorate %next LinkageAttributes \"{symbol}\" {linkage}"),
        &format!(
            "%step = OpConstant %u {step}\n%fn = OpTypeFunction %p_u %p_u\n%next = OpFunction %p_u None %fn\n%p = OpFunctionParameter %p_u
            %entry = OpLabel\n%q = OpPtrAccessChain %p_u %p %step\nOpReturnValue %q\nOpFunctionEnd"
        ),
    )
}

#[test]
fn pointers_that_differ_in_their_pointee_are_cast() {
    let linked = link(&[caller("next"), stepper("next", "Export", 2)], LinkOptions::default()).unwrap();
    assert_eq!(execute(&linked, 1, &[0; 3]), [0, 0, 1]);
    assert_eq!((count(&linked, Op::TypeInt), count(&linked, Op::Decorate)), (2, 0));
}

#[test]
fn an_export_wins_over_link_once_and_else_the_first_does() {
    for (last, expected) in [("LinkOnceODR", [0, 1, 0]), ("Export", [0, 0, 1])] {
        let linked = link(
            &[stepper("next", "LinkOnceODR", 1), stepper("next", last, 2), caller("next")],
            LinkOptions::default(),
        )
        .unwrap();
        assert_eq!((execute(&linked, 1, &[0; 3]), count(&linked, Op::Function)), (expected.to_vec(), 2));
    }
}

#[test]
fn a_partial_library_can_be_linked_again() {
    let partial = LinkOptions { create_library: true, allow_partial_linkage: true };
    let library = link(&[stepper("other", "Export", 1), caller("next")], partial).unwrap();
    assert_eq!(count(&library, Op::Decorate), 2);
    let linked = link(&[library, stepper("next", "Export", 1)], LinkOptions::default()).unwrap();
    assert_eq!(execute(&linked, 1, &[0; 2]), [0, 1]);
}

#[test]
fn every_problem_is_reported_demangled_with_its_files() {
    let wrong = kernels(
        "OpDecorate %g LinkageAttributes \"f\" Import\nOpDecorate %h LinkageAttributes \"_Z5scalef\" Import",
        "%fn = OpTypeFunction %p_u %f\n%g = OpFunction %p_u None %fn\n%x = OpFunctionParameter %f\nOpFunctionEnd
        %h = OpFunction %p_u None %fn\n%y = OpFunctionParameter %f\nOpFunctionEnd",
    );
    let error = link(&[wrong, stepper("f", "Export", 1), stepper("f", "Export", 1)], LinkOptions::default())
        .unwrap_err();
    let expected = [
        "duplicate symbol `f`: exported by b, c",
        "mismatched symbol `f`, used in a and defined in b: parameter 1 is f32, but is defined as CrossWorkgroup pointer to u32",
        "unresolved symbol `scale(float)` (_Z5scalef): imported by a, and no input exports it",
    ];
    assert_eq!(error.to_string().lines().collect::<Vec<_>>(), expected);
}

const LIST: &str = "OpTypeForwardPointer %p_node CrossWorkgroup\n%node = OpTypeStruct %u %p_node
    %p_node = OpTypePointer CrossWorkgroup %node\n%null = OpConstantNull %p_node";

#[test]
fn recursive_types_merge_and_a_later_variable_moves_before_its_use() {
    let first = kernels(
        "OpDecorate %tail LinkageAttributes \"tail\" Import",
        &format!("{LIST}\n%tail = OpVariable %p_node CrossWorkgroup\n%address = OpSpecConstantOp %p_node Bitcast %tail
            %value = OpSpecConstantComposite %node %k1 %address
            %head = OpVariable %p_node CrossWorkgroup %value"),
    );
    let second = kernels(
        "OpDecorate %tail LinkageAttributes \"tail\" Export",
        &format!(
            "{LIST}\n%k9 = OpConstant %u 9\n%value = OpConstantComposite %node %k9 %null\n%tail = OpVariable %p_node CrossWorkgroup %value"
        ),
    );
    let linked = link(&[first, second], LinkOptions::default()).unwrap();
    assert_eq!(
        [Op::TypeStruct, Op::TypeForwardPointer, Op::Variable].map(|op| count(&linked, op)),
        [1, 1, 2]
    );
}

fn compute(name: &str, version: Version, size: u32, globals: &str) -> Module<'static> {
    let (block, class, interface) = if version < Version::V1_4 {
        ("BufferBlock", "Uniform", "")
    } else {
        ("Block", "StorageBuffer", "%buffer")
    };
    let module = assemble(&format!(
        "OpCapability Shader\nOpCapability SampledBuffer\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"{name}\" {interface}
        OpExecutionMode %main LocalSize 1 1 1\nOpDecorate %size BuiltIn WorkgroupSize\nOpDecorate %block {block}
        OpMemberDecorate %block 0 Offset 0\nOpDecorate %buffer DescriptorSet 0\nOpDecorate %buffer Binding 0
        %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%u = OpTypeInt 32 0\n%v = OpTypeVector %u 3\n%k0 = OpConstant %u 0
        %k1 = OpConstant %u 1\n%width = OpConstant %u {size}\n%size = OpConstantComposite %v %width %k1 %k1\n%block = OpTypeStruct %u
        %p_block = OpTypePointer {class} %block\n%p_u = OpTypePointer {class} %u\n%buffer = OpVariable %p_block {class}\n{globals}
        %main = OpFunction %void None %fn\n%entry = OpLabel\n%word = OpAccessChain %p_u %buffer %k0\nOpStore %word %width\nOpReturn\nOpFunctionEnd"
    ));
    with_version(module, version)
}

#[test]
fn an_old_shader_is_raised_and_each_keeps_its_work_group_size() {
    let linked = link(
        &[compute("old", Version::V1_0, 8, ""), compute("new", Version::V1_5, 4, "")],
        LinkOptions::default(),
    )
    .unwrap();
    let text = listing(&linked);
    assert_eq!(linked.header().version, Version::V1_5);
    assert!(["BufferBlock", " Uniform\n", "WorkgroupSize"].iter().all(|word| !text.contains(word)), "{text}");
    assert!(text.contains("LocalSize 8 1 1") && text.contains("LocalSize 4 1 1"), "{text}");
}

#[test]
fn what_cannot_be_raised_is_named() {
    let old = compute(
        "old",
        Version::V1_0,
        2,
        "%texels = OpTypeImage %u Buffer 0 0 0 1 Unknown\n%sampled = OpTypeSampledImage %texels",
    );
    let error = link(&[old, compute("new", Version::V1_6, 2, "")], LinkOptions::default()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "a cannot be raised to SPIR-V 1.6, which does not allow its OpTypeSampledImage of a Buffer image"
    );
}

#[test]
fn only_what_can_be_continued_is_kept_apart() {
    let module = assemble(
        "OpCapability Shader\nOpCapability Linkage\n%info = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"
        OpMemoryModel Logical GLSL450\n%text = OpString \"a\"\n%void = OpTypeVoid\n%fn = OpTypeFunction %void
        %more = OpExtInst %void %info DebugSourceContinued %text",
    );
    let linked = link(&[module.clone(), module], LinkOptions::default()).unwrap();
    assert_eq!(count(&linked, Op::TypeFunction), 1);
}

#[test]
fn alias_scopes_and_pipe_storage_may_stand_where_compilers_put_them() {
    let module = assemble(
        "OpCapability Addresses\nOpCapability Kernel\nOpCapability Linkage\nOpCapability PipeStorage
        OpCapability MemoryAccessAliasingINTEL\nOpExtension \"SPV_INTEL_memory_access_aliasing\"
        OpMemoryModel Physical64 OpenCL\n%domain = OpAliasDomainDeclINTEL\n%scope = OpAliasScopeDeclINTEL %domain
        %list = OpAliasScopeListDeclINTEL %scope\nOpDecorateId %f NoAliasINTEL %list\n%void = OpTypeVoid
        %fn = OpTypeFunction %void\n%Storage = OpTypePipeStorage\n%f = OpFunction %void None %fn\n%entry = OpLabel
        %storage = OpConstantPipeStorage %Storage 4 4 16\nOpReturn\nOpFunctionEnd",
    );
    let linked = link(&[module.clone(), module], LinkOptions::default()).unwrap();
    assert_eq!([Op::DecorateId, Op::ConstantPipeStorage].map(|op| count(&linked, op)), [2, 2]);
}

#[test]
fn the_linkage_capability_stays_while_a_decoration_needs_it() {
    let head = "OpEntryPoint Kernel %main \"main\"\nOpDecorate %k1 LinkageAttributes \"one\" Import";
    let main = "%main = OpFunction %void None %fn_main\n%out = OpFunctionParameter %p_u\n%entry = OpLabel\nOpReturn\nOpFunctionEnd";
    let linked = link(&[kernels(head, main)], LinkOptions::default()).unwrap();
    assert!(listing(&linked).contains("OpCapability Linkage"));
}
