//! Gives a SPEC to `spirvkit run --arg`. The first byte picks the parameter and the form of the results.
#![no_main]

use std::alloc::System;
use std::sync::LazyLock;
use std::{env, fs};

use spirvkit::run::{Array, Image, ImageLayout, Scalar};
use spirvkit::text::assemble;
use spirvkit_fuzz::findings::check;
use tempfile::TempDir;

/// A SPEC may ask for any amount of memory, and must be refused if there is not that much.
#[global_allocator]
static ALLOCATOR: cap::Cap<System> = cap::Cap::new(System, 1 << 28);

const TYPES: [&str; 12] = [
    "OpTypeInt 8 0",
    "OpTypeVector %float 3",
    "OpTypeStruct %float %long",
    "OpTypePointer CrossWorkgroup %float",
    "OpTypePointer Workgroup %float",
    "OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly",
    "OpTypeImage %void 1D 0 1 0 0 Unknown WriteOnly",
    "OpTypeImage %void 3D 0 0 0 0 Unknown WriteOnly",
    "OpTypeImage %void 2D 0 1 1 0 Unknown ReadOnly",
    "OpTypeSampler",
    "OpTypePipe ReadOnly",
    "OpTypeQueue",
];

/// The working directory: a kernel for each of the types, and a file of each kind.
static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
    let folder = TempDir::new().unwrap();
    for (number, ty) in TYPES.iter().enumerate() {
        let capabilities = "Addresses Kernel Int8 Int64 ImageBasic Sampled1D Pipes DeviceEnqueue".split(' ');
        let text = capabilities.map(|name| format!("OpCapability {name}\n")).collect::<String>()
            + &format!(
                "OpMemoryModel Physical64 OpenCL\nOpEntryPoint Kernel %main \"main\"
                %void = OpTypeVoid\n%float = OpTypeFloat 32\n%long = OpTypeInt 64 0\n%type = {ty}
                %signature = OpTypeFunction %void %type\n%main = OpFunction %void None %signature
                %parameter = OpFunctionParameter %type\n%entry = OpLabel\nOpReturn\nOpFunctionEnd"
            );
        fs::write(
            folder.path().join(format!("{number}.spv")),
            assemble(text, &Default::default()).unwrap().bytes(),
        )
        .unwrap();
    }
    let array = Array { element: Scalar::F32, is_signed: false, shape: vec![6, 2, 4], bytes: vec![1; 192] };
    let image = Image::zeroed(ImageLayout::new("rgba8".parse().unwrap(), [2, 6, 1])).unwrap();
    for (name, bytes) in
        [("x.npy", array.to_npy()), ("x.png", image.to_png().unwrap()), ("x.bin", array.bytes)]
    {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    folder
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| -> libfuzzer_sys::Corpus { check(input, target) });

fn target(input: &[u8]) {
    let Some((&choice, Ok(spec))) = input.split_first().map(|(first, rest)| (first, str::from_utf8(rest)))
    else {
        return;
    };
    // Files outside the folder, and standard input, are not the fuzzer's to read.
    if spec.contains('/') || spec.contains("@-") || spec.starts_with("image:-") {
        return;
    }
    let home = env::current_dir().unwrap();
    env::set_current_dir(FOLDER.path()).unwrap();
    let kernel = format!("{}.spv", usize::from(choice & 15) % TYPES.len());
    let results =
        ["--format=text", "--format=json", "--save=0=out.npy", "--save=0=out.png"][usize::from(choice >> 6)];
    let argument = format!("--arg={spec}");
    let status = std::panic::catch_unwind(|| {
        spirvkit::cli::main(["spirvkit", "run", &kernel, "--global=1", "--threads=1", results, &argument])
    });
    env::set_current_dir(home).unwrap();
    assert_ne!(status.unwrap_or_else(|panic| std::panic::resume_unwind(panic)), 1, "the kernel is blamed");
}
