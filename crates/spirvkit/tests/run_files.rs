//! Images, arrays and pipes on the command line of `spirvkit run`.

use std::fs;
use std::process::Command;

use spirvkit::run::{Argument, Array, Dispatch, Image, ImageLayout, Kernel, Options, Scalar, TexelFormat};
use spirvkit::text::assemble;
use tempfile::TempDir;

/// `resample` reads an image at the given coordinates and writes it out. `relay` moves a packet to a buffer.
const KERNELS: &str = r#"
OpCapability Addresses
OpCapability Kernel
OpCapability ImageBasic
OpCapability Pipes
OpCapability GenericPointer
OpMemoryModel Physical32 OpenCL
OpEntryPoint Kernel %resample "resample" %position
OpEntryPoint Kernel %relay "relay"
OpDecorate %position BuiltIn GlobalInvocationId
%void = OpTypeVoid
%int = OpTypeInt 32 0
%int2 = OpTypeVector %int 2
%int3 = OpTypeVector %int 3
%float = OpTypeFloat 32
%float2 = OpTypeVector %float 2
%float4 = OpTypeVector %float 4
%zero = OpConstant %float 0
%four = OpConstant %int 4
%input = OpTypePointer Input %int3
%points = OpTypePointer CrossWorkgroup %float2
%numbers = OpTypePointer CrossWorkgroup %int
%generic = OpTypePointer Generic %int
%source = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly
%target = OpTypeImage %void 2D 0 0 0 0 Unknown WriteOnly
%sampler = OpTypeSampler
%sampled = OpTypeSampledImage %source
%pipe = OpTypePipe ReadOnly
%resample_type = OpTypeFunction %void %source %target %sampler %points
%relay_type = OpTypeFunction %void %pipe %numbers
%position = OpVariable %input Input
%resample = OpFunction %void None %resample_type
%from = OpFunctionParameter %source
%to = OpFunctionParameter %target
%how = OpFunctionParameter %sampler
%where = OpFunctionParameter %points
%1 = OpLabel
%xyz = OpLoad %int3 %position
%xy = OpVectorShuffle %int2 %xyz %xyz 0 1
%x = OpCompositeExtract %int %xyz 0
%own = OpPtrAccessChain %points %where %x
%at = OpLoad %float2 %own
%both = OpSampledImage %sampled %from %how
%texel = OpImageSampleExplicitLod %float4 %both %at Lod %zero
OpImageWrite %to %xy %texel
OpReturn
OpFunctionEnd
%relay = OpFunction %void None %relay_type
%packets = OpFunctionParameter %pipe
%first = OpFunctionParameter %numbers
%2 = OpLabel
%place = OpPtrCastToGeneric %generic %first
%status = OpReadPipe %int %packets %place %four %four
OpReturn
OpFunctionEnd
"#;

/// The exit status, and all that was printed.
fn run(folder: &TempDir, arguments: &str) -> (i32, String) {
    fs::write(folder.path().join("kernels.spvasm"), KERNELS).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_spirvkit"));
    command.current_dir(folder).args(["run", "kernels.spvasm", "--entry"]).args(arguments.split(' '));
    let output = command.output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn a_png_file_is_sampled_and_saved() {
    let folder = TempDir::new().unwrap();
    let picture =
        Image::new(ImageLayout::new(TexelFormat::RGBA8, [2, 1, 1]), vec![0, 10, 20, 255, 100, 30, 0, 255]);
    fs::write(folder.path().join("a,b.PNG"), picture.unwrap().to_png().unwrap()).unwrap();
    let common = "resample --global 2 --bind 2=sampler:linear --bind 3=f32[]:0.5,0,1,0 --arg image:a,b.PNG";
    assert_eq!(
        run(&folder, &format!("{common} --arg image:rgba8[2x1] --save 1=out.png")),
        (0, String::new())
    );
    let saved = Image::from_png(&fs::read(folder.path().join("out.png")).unwrap()).unwrap();
    assert_eq!(saved.bytes(), [50, 20, 10, 255, 100, 30, 0, 255]);

    assert_eq!(run(&folder, &format!("{common},format=r8 --arg image:rg16[2] --save 1=out.npy")).0, 0);
    let saved = Array::from_npy(&fs::read(folder.path().join("out.npy")).unwrap()).unwrap();
    assert_eq!((saved.shape, saved.bytes), (vec![1, 2, 2], vec![50, 50, 0, 0, 100, 100, 0, 0]));

    for (rest, message) in [
        (" --arg image:rgba8[2x2x2]", "the module needs a 2D image"),
        (" --arg image:rgb9[2]", "\"rgb9\" is not a texel format"),
        (" --arg image:out.png,size=3x3", "takes 36 bytes, not 8"),
        (" --arg image:[300000000]", "each size must be from 1 to"),
        (" --arg f32[8]", "must be an image, not a buffer"),
    ] {
        let (status, text) = run(&folder, &format!("{common}{rest}"));
        assert!(status == 2 && text.contains(message), "{text}");
    }
}

#[test]
fn arrays_keep_their_shape_and_pipes_show_what_is_left() {
    let folder = TempDir::new().unwrap();
    let mut array = Array { element: Scalar::I32, is_signed: true, shape: vec![2, 1], bytes: vec![1; 8] };
    fs::write(folder.path().join("in.npy"), array.to_npy()).unwrap();
    let common = "relay --global 1 --arg pipe:i32[4]:7,-8,9 --arg @in.npy";
    assert_eq!(run(&folder, common).1, "argument 0: i32[2] = -8, 9\nargument 1: i32[2] = 7, 16843009\n");
    assert_eq!(run(&folder, &format!("{common} --save 1=in.npy")).0, 0);
    array.bytes[..4].copy_from_slice(&[7, 0, 0, 0]);
    assert_eq!(fs::read(folder.path().join("in.npy")).unwrap(), array.to_npy());

    fs::write(folder.path().join("in.npy"), Array { element: Scalar::I64, shape: vec![1], ..array }.to_npy())
        .unwrap();
    let (status, text) = run(&folder, common);
    assert!(status == 2 && text.contains("it holds i64, but the kernel takes 32-bit integers"), "{text}");
}

/// The check for races leaves writable images to the code that works on one lane at a time.
#[test]
fn the_fast_path_gives_the_results_of_the_general_one() {
    let module = assemble(KERNELS, &Default::default()).unwrap();
    let mut kernels = [false, true].map(|races| {
        let mut options = Options { entry: Some("resample".into()), ..Options::default() };
        options.checks.races = races;
        Kernel::new(&module, &options).unwrap()
    });
    let row = (0..32).map(|x| [x as f32 + 0.5, 1.5]);
    let points: Vec<_> =
        row.chain((0..43).map(|at| [at as f32 * 0.11 - 2.0, 3.0 - at as f32 * 0.125])).collect();
    for format in ["rgba32f", "rg32f", "r32f", "rgba16f", "r16", "rgba8", "argb8", "bgra16f", "r8snorm"] {
        let [from, to] = [[40, 3, 1], [75, 2, 1]].map(|size| ImageLayout::new(format.parse().unwrap(), size));
        let mut texels: Vec<_> = (0..from.bytes().unwrap()).map(|at| (at * at % 251) as u8 & 0xbb).collect();
        for mode in ["unnormalized,edge", "unnormalized,border", "border", "repeat", "mirror", "mirror-once"]
        {
            for filter in ["nearest", "linear"] {
                let [fast, general] = kernels.each_mut().map(|kernel| {
                    let (mut result, sampler) =
                        (vec![0u8; to.bytes().unwrap()], format!("{mode},{filter}").parse().unwrap());
                    let images = [Argument::image(from, &mut texels), Argument::image(to, &mut result)];
                    let mut arguments: Vec<_> = images
                        .into_iter()
                        .chain([Argument::Sampler(sampler), Argument::input(&points)])
                        .collect();
                    assert_eq!(
                        kernel.dispatch(&Dispatch::new([75, 2]), &mut arguments).unwrap().findings,
                        []
                    );
                    result
                });
                assert!(fast == general && fast.iter().any(|&byte| byte != 0), "{format} {mode} {filter}");
            }
        }
    }
}
