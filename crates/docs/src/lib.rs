//! The modules and files that the examples in the README and `docs/` take for granted.

use std::path::Path;
use std::{env, fs};

use spirvkit::run::{Image, ImageLayout};
use spirvkit::{Module, llvm, text};

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/doctests.rs"));

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");
const SHADER: &str = include_str!("../inputs/shader.spvasm");
const BLUR: &str = include_str!("../inputs/blur.spvasm");

fn assemble(source: &str) -> Module<'static> {
    let options = text::AssembleOptions { environment: "spv1.0".parse().ok(), ..Default::default() };
    text::assemble(source, &options).unwrap()
}

/// The kernel of `examples/scale.spvasm`.
pub fn kernel() -> Module<'static> {
    assemble(&fs::read_to_string(format!("{EXAMPLES}/scale.spvasm")).unwrap())
}

/// A compute shader with a storage buffer, and the specialisation constants 0 and 3.
pub fn shader() -> Module<'static> {
    text::assemble(SHADER, &Default::default()).unwrap()
}

/// A kernel that reads one image and writes another.
pub fn blur() -> Module<'static> {
    assemble(BLUR)
}

/// A module with one variable, whose linkage type is `Import` or `Export`.
pub fn linked(linkage: &str) -> Module<'static> {
    assemble(&format!(
        "OpCapability Addresses OpCapability Kernel OpCapability Linkage OpMemoryModel Physical64 OpenCL
        OpDecorate %gain LinkageAttributes \"gain\" {linkage} %float = OpTypeFloat 32
        %pointer = OpTypePointer CrossWorkgroup %float %gain = OpVariable %pointer CrossWorkgroup"
    ))
}

/// Makes a new folder with every file that an example names, and makes it the working one.
pub fn enter_folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    env::set_current_dir(&folder).unwrap();
    let write = |names: &str, bytes: &[u8]| names.split(' ').for_each(|name| fs::write(name, bytes).unwrap());
    ["examples", "shaders"].map(fs::create_dir).into_iter().for_each(Result::unwrap);
    for example in fs::read_dir(EXAMPLES).unwrap().map(Result::unwrap) {
        fs::copy(example.path(), Path::new("examples").join(example.file_name())).unwrap();
    }
    write("kernel.spv", kernel().bytes());
    write("shader.spv shaders/one.spv", shader().bytes());
    write("extra.spvasm", SHADER.as_bytes());
    write("blur.spv", blur().bytes());
    write("main.spv a.spv", linked("Import").bytes());
    write("library.spv b.spv libclc-spirv64.spv", linked("Export").bytes());
    let translated = llvm::to_llvm(&kernel(), &Default::default()).unwrap();
    write("kernel.bc scale.bc", &llvm::bitcode::write(&translated).unwrap());
    let layout = ImageLayout::new("rgba8".parse().unwrap(), [2, 2, 1]);
    write("in.png", &Image::new(layout, vec![255; 16]).unwrap().to_png().unwrap());
    folder
}
