//! The engine: control flow, memory, checks and the extended instruction sets.

mod findings;
mod groups;
mod images;
mod limits;
mod opencl;
mod random;
mod shaders;
mod shapes;

use spirvkit_core::Module;
use spirvkit_run::{Argument, Checks, Dispatch, Kernel, Options, Report};

fn module(text: &str) -> Module<'static> {
    let module = spirvkit_text::assemble(text, &Default::default())
        .unwrap_or_else(|errors| panic!("{errors}\n{text}"));
    spirvkit_val::validate(&module, &Default::default()).unwrap_or_else(|report| panic!("{report}\n{text}"));
    module
}

/// The kernel `k(global uint *out, global uint *in)`, whose body has its ids in `%x`, `%y` and `%l`
/// and pointers to its own elements in `%own_out` and `%own_in`. Lines of `declarations` that are
/// variables of the function or whole functions go where they belong.
fn source(declarations: &str, body: &str) -> String {
    let (declarations, functions) = declarations.split_once("; functions").unwrap_or((declarations, ""));
    let (variables, globals): (Vec<_>, Vec<_>) =
        declarations.lines().partition(|line| line.contains("OpVariable") && line.contains(" Function"));
    let (decorations, globals): (Vec<_>, Vec<_>) =
        globals.into_iter().partition(|line| line.contains("OpDecorate"));
    let interface: Vec<_> = globals
        .iter()
        .filter(|line| line.contains("OpVariable"))
        .filter_map(|line| line.split_whitespace().next())
        .collect();
    let numbers: String = (0..=64).map(|number| format!("%c{number} = OpConstant %u32 {number}\n")).collect();
    let capabilities = "Addresses Kernel Linkage Int8 Int16 Int64 Float16 Float64 Groups GenericPointer GroupNonUniformVote \
        GroupNonUniformArithmetic GroupNonUniformBallot GroupNonUniformShuffle GroupNonUniformShuffleRelative GroupNonUniformClustered";
    let capabilities: String =
        capabilities.split_whitespace().map(|name| format!("OpCapability {name}\n")).collect();
    let [interface, decorations, globals, variables] =
        [interface.join(" "), decorations.join("\n"), globals.join("\n"), variables.join("\n")];
    format!(
        r#"{capabilities}
        %cl = OpExtInstImport "OpenCL.std"
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k" %global_id %local_id {interface}
        OpName %out "out"
        OpDecorate %global_id BuiltIn GlobalInvocationId
        OpDecorate %local_id BuiltIn LocalInvocationId
        {decorations}
        %void = OpTypeVoid  %bool = OpTypeBool
        %u8 = OpTypeInt 8 0  %u16 = OpTypeInt 16 0  %u32 = OpTypeInt 32 0  %u64 = OpTypeInt 64 0
        %f16 = OpTypeFloat 16  %f32 = OpTypeFloat 32  %f64 = OpTypeFloat 64
        %u64x3 = OpTypeVector %u64 3  %u32x4 = OpTypeVector %u32 4  %f32x4 = OpTypeVector %f32 4
        {numbers}
        %local_fence = OpConstant %u32 0x110  %global_fence = OpConstant %u32 0x210
        %global = OpTypePointer CrossWorkgroup %u32  %local = OpTypePointer Workgroup %u32
        %private = OpTypePointer Function %u32  %ids = OpTypePointer Input %u64x3
        %global_id = OpVariable %ids Input  %local_id = OpVariable %ids Input
        %signature = OpTypeFunction %void %global %global
        {globals}
        {functions}
        %k = OpFunction %void None %signature
        %out = OpFunctionParameter %global  %in = OpFunctionParameter %global
        %entry = OpLabel
        {variables}
        %g = OpLoad %u64x3 %global_id  %lg = OpLoad %u64x3 %local_id
        %x64 = OpCompositeExtract %u64 %g 0  %y64 = OpCompositeExtract %u64 %g 1  %l64 = OpCompositeExtract %u64 %lg 0
        %x = OpUConvert %u32 %x64  %y = OpUConvert %u32 %y64  %l = OpUConvert %u32 %l64
        %own_out = OpPtrAccessChain %global %out %x64  %own_in = OpPtrAccessChain %global %in %x64
        {body}
        OpReturn
        OpFunctionEnd"#
    )
}

fn kernel(declarations: &str, body: &str, checks: Checks) -> Kernel {
    let options = Options { checks, subgroup_size: Some(4), ..Options::default() };
    Kernel::new(&module(&source(declarations, body)), &options).unwrap()
}

/// Runs a kernel of [`source`] with all checks, and gives its `length` words of output.
fn run(
    declarations: &str,
    body: &str,
    dispatch: &Dispatch<'_>,
    length: usize,
    input: &[u32],
) -> (Vec<u32>, Report) {
    let mut out = vec![0; length];
    let report = kernel(declarations, body, Checks::ALL)
        .dispatch(dispatch, &mut [Argument::buffer(&mut out), Argument::input(input)]);
    (out, report.unwrap())
}
