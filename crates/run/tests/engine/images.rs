//! Whole batches read and write images as single lanes do, which is how the check for races does it.

use spirvkit_run::{Argument, Checks, Dispatch, ImageLayout, Kernel, Options, TexelFormat};

const FORMATS: &str = "r8 rg8 rgba8 bgra8 srgba8 a8 luminance16f intensity8snorm rgba16 rg16snorm rgba16f r32f \
    rg32f rgba32f argb32f rgb565 rgb10a2 r11fg11fb10f depth24 r8i rgba8ui rg16i rgba16ui r32ui rgba32i rgb10a2ui";

/// The operands of `OpTypeImage`, then the size, the layers, and the components of a coordinate.
const SHAPES: [(&str, [u32; 3], u32, &str); 5] = [
    ("1D 0 0", [40, 1, 1], 1, "0"),
    ("1D 0 1", [40, 1, 1], 4, "0 1"),
    ("2D 0 0", [40, 4, 1], 1, "0 1"),
    ("2D 0 1", [40, 4, 1], 2, "0 1 2 2"),
    ("3D 0 0", [40, 4, 2], 1, "0 1 2 2"),
];

/// Each work-item writes to its own texel what `read` gives. It has integer coordinates a little off its
/// own in `%near`, others that jump about in `%far`, and floats in `%point`.
fn source(shape: &str, components: &str, is_integer: bool, read: &str) -> String {
    let count = components.split(' ').count();
    let coordinate = |name: &str, from: &str, scalar: &str| match count {
        1 => format!("{name} = OpCompositeExtract %{scalar} {from} 0"),
        _ => format!("{name} = OpVectorShuffle %{scalar}{count} {from} {from} {components}"),
    };
    let coordinates = [
        coordinate("%own", "%id", "int"),
        coordinate("%near", "%moved", "int"),
        coordinate("%far", "%mixed", "int"),
        coordinate("%point", "%scaled", "float"),
    ];
    let (coordinates, texel) = (coordinates.join("\n"), if is_integer { "%int4" } else { "%float4" });
    format!(
        r#"OpCapability Addresses  OpCapability Kernel  OpCapability ImageBasic  OpCapability Sampled1D
        OpMemoryModel Physical32 OpenCL  OpEntryPoint Kernel %k "k" %ids  OpDecorate %ids BuiltIn GlobalInvocationId
        %void = OpTypeVoid  %int = OpTypeInt 32 0  %float = OpTypeFloat 32
        %int2 = OpTypeVector %int 2  %int3 = OpTypeVector %int 3  %int4 = OpTypeVector %int 4
        %float2 = OpTypeVector %float 2  %float3 = OpTypeVector %float 3  %float4 = OpTypeVector %float 4
        %input = OpTypePointer Input %int3  %ids = OpVariable %input Input
        %zero = OpConstant %float 0  %one = OpConstant %float 1  %step = OpConstant %float 0.07
        %c0 = OpConstant %int 0  %c1 = OpConstant %int 1  %c3 = OpConstant %int 3
        %back = OpConstantComposite %int3 %c3 %c1 %c0
        %source = OpTypeImage %void {shape} 0 0 Unknown ReadOnly  %target = OpTypeImage %void {shape} 0 0 Unknown WriteOnly
        %sampler = OpTypeSampler  %sampled = OpTypeSampledImage %source
        %type = OpTypeFunction %void %source %target %sampler
        %k = OpFunction %void None %type
        %from = OpFunctionParameter %source  %to = OpFunctionParameter %target  %how = OpFunctionParameter %sampler
        %entry = OpLabel  %both = OpSampledImage %sampled %from %how
        %id = OpLoad %int3 %ids  %moved = OpISub %int3 %id %back  %turned = OpVectorShuffle %int3 %id %id 1 0 2
        %mixed = OpBitwiseXor %int3 %moved %turned  %wide = OpConvertSToF %float3 %mixed
        %scaled = OpVectorTimesScalar %float3 %wide %step
        {coordinates}
        %value = {}
        OpImageWrite %to %own %value  OpReturn  OpFunctionEnd"#,
        read.replace('$', texel)
    )
}

#[test]
fn batches_agree_with_single_lanes() {
    let reads = [
        ("OpImageRead $ %from %near", "edge"),
        ("OpImageRead $ %from %far", "edge"),
        ("OpImageSampleExplicitLod $ %both %near Lod %zero", "unnormalized,edge"),
        ("OpImageSampleExplicitLod $ %both %near Lod %zero", "unnormalized,repeat"),
        ("OpImageSampleExplicitLod $ %both %point Lod %zero", "linear,border"),
        ("OpImageSampleExplicitLod $ %both %point Lod %one", "linear,mirror"),
        ("OpImageSampleExplicitLod $ %both %point Lod %one", "nearest,repeat"),
    ];
    let cases = SHAPES.into_iter().flat_map(|shape| reads.map(|read| (shape, read)));
    for (number, ((shape, size, layers, components), (read, sampler))) in cases.enumerate() {
        for name in FORMATS.split(' ').skip(number % 5).step_by(5) {
            let format: TexelFormat = name.parse().unwrap();
            let module = super::module(&source(shape, components, name.ends_with('i'), read));
            let mut layout = ImageLayout::new(format, size);
            (layout.layers, layout.levels) = (layers, 2);
            // The sum of two NaNs may be either, so floats have none.
            let mask = if name.ends_with('f') && name.len() < 12 { 0xbf } else { 0xff };
            let noise = (0..layout.bytes().unwrap() as u32)
                .map(|at| (at.wrapping_mul(0x9e37_79b9) >> 24) as u8 & mask);
            let grid = if shape.starts_with("1D") {
                [size[0], layers, 1]
            } else {
                [size[0], size[1], size[2] * layers]
            };
            let [quick, general] = [false, true].map(|races| {
                let options = Options { checks: Checks { races, uninit: false }, ..Options::default() };
                let (mut from, mut to) = (noise.clone().collect::<Vec<_>>(), vec![0u8; noise.len()]);
                let sampler = Argument::Sampler(sampler.parse().unwrap());
                let arguments =
                    &mut [Argument::image(layout, &mut from), Argument::image(layout, &mut to), sampler];
                let report = Kernel::new(&module, &options)
                    .unwrap()
                    .dispatch(&Dispatch::new(grid.map(u64::from)), arguments);
                assert_eq!(report.unwrap().findings, []);
                to
            });
            assert!(
                quick == general && quick.iter().any(|&byte| byte != 0),
                "{name} {shape}: {read}, {sampler}"
            );
        }
    }
}
