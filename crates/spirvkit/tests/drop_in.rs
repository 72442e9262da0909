//! The program under the names of those that it replaces.
#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

const PROGRAM: &str = env!("CARGO_BIN_EXE_spirvkit");
const KERNEL: &str = include_str!("cli/val/opencl-built-in.spvasm");

fn call(folder: &Path, line: &str) -> Output {
    let mut words = line.split(' ');
    let program = words
        .next()
        .map(|name| if name == "spirvkit" { PROGRAM.into() } else { folder.join("bin").join(name) });
    Command::new(program.unwrap()).args(words).current_dir(folder).output().unwrap()
}

fn expect(folder: &Path, status: i32, line: &str) -> String {
    let output = call(folder, line);
    assert_eq!(output.status.code(), Some(status), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn with_shims() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.spvasm"), KERNEL).unwrap();
    expect(folder.path(), 0, "spirvkit shims bin");
    folder
}

#[test]
fn each_name_has_its_tool_s_flags_and_default_output() {
    let folder = with_shims();
    let path = folder.path();
    expect(path, 0, "spirv-as --target-env opencl2.2 k.spvasm");
    assert!(expect(path, 0, "spirv-dis --raw-id out.spv").contains("OpEntryPoint Kernel %1 \"k\""));
    expect(path, 1, "spirvkit val --target-env opencl2.2 out.spv");
    expect(path, 0, "spirv-val --target-env opencl2.2 out.spv");
    expect(path, 0, "spirv-opt -O out.spv -o small.spv");
    expect(path, 0, "spirv-link small.spv -o k.spv");
    assert!(expect(path, 0, "spirv-cfg k.spv").starts_with("digraph"));
    expect(path, 0, "llvm-spirv-19 -r -spirv-target-env=CL2.0 --spirv-ext=+all k.spv");
    expect(path, 0, "llvm-spirv -spirv-max-version=1.2 k.bc --o=back.spv");
    expect(path, 0, "spirv-val --target-env spv1.2 back.spv");
}

#[test]
fn each_name_has_its_tool_s_exit_statuses() {
    let folder = with_shims();
    let path = folder.path();
    fs::write(path.join("bad.spvasm"), "OpNothing").unwrap();
    expect(path, 251, "spirv-as bad.spvasm");
    for name in ["spirv-as", "spirv-dis", "spirv-val", "spirv-link", "spirv-opt", "spirv-cfg", "llvm-spirv"] {
        expect(path, 1, &format!("{name} --no-such-flag k.spvasm"));
        expect(path, 1, &format!("{name} missing"));
        assert!(expect(path, 0, &format!("{name} --version")).starts_with("spirvkit "));
    }
}

#[test]
fn the_translator_lists_and_sets_constants_as_drivers_ask() {
    let folder = with_shims();
    let path = folder.path();
    let text =
        "OpCapability Addresses OpCapability Kernel OpCapability Linkage OpMemoryModel Physical32 OpenCL
        OpDecorate %v LinkageAttributes \"v\" Export OpDecorate %gain SpecId 7 OpDecorate %on SpecId 2
        %float = OpTypeFloat 32 %bool = OpTypeBool %pointer = OpTypePointer CrossWorkgroup %float
        %gain = OpSpecConstant %float 1 %on = OpSpecConstantTrue %bool
        %v = OpVariable %pointer CrossWorkgroup %gain";
    fs::write(path.join("s.spv"), text).unwrap();
    assert_eq!(
        expect(path, 0, "llvm-spirv -spec-const-info s.spv"),
        "Number of scalar specialization constants in the module = 2\n\
         Spec const id = 7, size in bytes = 4, type = f32\nSpec const id = 2, size in bytes = 1, type = i1\n"
    );
    for list in ["7:f32:3", "7:f32:0x40400000", "7:f32:9\t2:i8:0\t7:i32:1077936128\t"] {
        let translated = expect(path, 0, &format!("llvm-spirv -r -S s.spv -o - --spec-const={list}"));
        assert!(translated.contains("float 3.0") || translated.contains("float 0x4008000"), "{translated}");
    }
    for list in ["7:i64:1", "8:i32:1", "7:f32", "2:i1:2"] {
        expect(path, 1, &format!("llvm-spirv -r s.spv --spec-const={list}"));
    }
}

#[test]
fn shims_replace_only_their_own_links() {
    let folder = with_shims();
    let (path, other) = (folder.path(), folder.path().join("bin/spirv-opt"));
    expect(path, 0, "spirvkit shims bin");
    fs::remove_file(&other).unwrap();
    fs::write(&other, "theirs").unwrap();
    expect(path, 2, "spirvkit shims bin");
    assert_eq!(fs::read_to_string(other).unwrap(), "theirs");
}

#[test]
fn completions_and_man_pages_cover_the_commands() {
    let folder = tempfile::tempdir().unwrap();
    assert!(expect(folder.path(), 0, "spirvkit completions bash").contains("--preserve-numeric-ids"));
    expect(folder.path(), 0, "spirvkit man man1");
    assert!(fs::read_to_string(folder.path().join("man1/spirvkit-val.1")).unwrap().contains("compat"));
}
