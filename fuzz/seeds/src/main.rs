//! Fills `fuzz/corpus` from the project's own tests and examples.

#[allow(dead_code)]
#[path = "../../../crates/spirvkit/tests/execution/case.rs"]
mod case;
#[path = "../../../crates/spirvkit/tests/optimizer/programs.rs"]
mod programs;

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use programs::Flavor;
use spirvkit::llvm::{bitcode, from_llvm, to_llvm};
use spirvkit::opt::{Optimizer, Step};
use spirvkit::run::{Array, Scalar};
use spirvkit::spec::Op;
use spirvkit::text::{AssembleOptions, DisassembleOptions, assemble, disassemble};
use spirvkit::{Module, checked};
use walkdir::WalkDir;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// Larger modules slow the fuzzers down more than they add.
const MOST_BYTES: usize = 10_000;

const SPECS: &str =
    "i8:-7 u8:0xff f32x3:0.5,1e9,nan f32:1+i64:2 bytes:0a address:0 f16[4] f32x3[]:1,2,3 u32[8]:7,9
    @x.bin @x.npy local:64 null queue same:0 image:x.png,format=r32f,levels=2,linear image:x.npy,layers=2
    image:rgba8[4x4],samples=2 image:r32f[2x2x2] image:x.bin,size=4x3 sampler:unnormalized,border,nearest
    sampler:repeat,mirror,linear pipe:u32[4]:1,2 pipe:12[16]@x.bin pipe:f32x3[64]@x.npy";

fn seed(target: &str, bytes: impl AsRef<[u8]>) {
    let (folder, bytes) = (Path::new(ROOT).join("fuzz/corpus").join(target), bytes.as_ref());
    let name = format!("seed-{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(bytes));
    fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(name), bytes)).unwrap();
}

fn assembled(text: &str) -> Option<Module<'static>> {
    let environment = text.lines().find_map(|line| line.strip_prefix("; env ")?.parse().ok());
    assemble(text, &AssembleOptions { environment, ..AssembleOptions::default() }).ok()
}

/// A module for each row of the table of what LLVM IR has a form for.
fn instruction_rows(prelude: &str, rows: &str) -> Vec<Module<'static>> {
    let module = |(names, rest): (&str, &str)| {
        let operands = rest.split(" => ").next()?;
        let line = |name| match (Op::from_name(name), operands.split_once(' ')) {
            (Some(op), _) if op.shape().has_result() => format!("%_{name} = {name} {operands}\n"),
            (None, Some((ty, operands))) => format!("%_{name} = OpExtInst {ty} %std {name} {operands}\n"),
            _ => format!("{name} {operands}\n"),
        };
        assembled(&format!(
            "{prelude}{}OpReturn\nOpFunctionEnd",
            names.split(' ').map(line).collect::<String>()
        ))
    };
    rows.lines().filter_map(|line| module(line.split_once(" : ")?)).collect()
}

fn modules_in(path: &Path) -> Vec<Module<'static>> {
    let text = || fs::read_to_string(path).unwrap();
    match path.extension().and_then(|ending| ending.to_str()) {
        Some("spvasm") => assembled(&text()).into_iter().collect(),
        Some("cases") => case::parse(&text()).iter_mut().map(case::Case::module).collect(),
        Some("txt") if path.ends_with("to_llvm/instructions.txt") => {
            instruction_rows(&fs::read_to_string(path.with_file_name("prelude.spvasm")).unwrap(), &text())
        }
        Some("bc") => {
            let bytes = fs::read(path).unwrap();
            seed("bitcode", &bytes);
            from_llvm(&bytes, &Default::default())
                .into_iter()
                .flat_map(|own| Module::from_words(own.words))
                .collect()
        }
        _ => Vec::new(),
    }
}

fn seed_module(module: &Module<'_>) {
    ["binary", "tools"].into_iter().for_each(|target| seed(target, module.bytes()));
    if checked::kernel(module, None, &Default::default()).is_ok() {
        seed("run", module.bytes());
    }
    if let Some(bytes) = to_llvm(module, &Default::default()).ok().and_then(|own| bitcode::write(&own).ok()) {
        seed("bitcode", bytes);
    }
    let text = disassemble(module, &DisassembleOptions { no_indent: true, ..DisassembleOptions::default() });
    text.lines().collect::<Vec<_>>().chunks(40).for_each(|lines| seed("assembly", lines.join("\n")));
}

fn seed_hex_dumps(module: &Module<'_>) {
    let words: String = module.words()[..12].iter().map(|word| format!("{word:#x}u, ")).collect();
    let bytes = |prefix: &str| {
        module.bytes()[..32].iter().map(|byte| format!("{prefix}{byte:02x}")).collect::<String>()
    };
    let array = format!("#pragma once\n/* a */ int x[] = {{ // b\r\n{words}}};");
    seed("hex", format!("\u{feff}{array}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    [array, words, bytes(""), bytes(" "), bytes("\\x"), bytes(",0x")]
        .into_iter()
        .for_each(|text| seed("hex", text));
}

fn seed_arrays() {
    for element in [Scalar::Bool, Scalar::I8, Scalar::I16, Scalar::I64, Scalar::F16, Scalar::F32, Scalar::F64]
    {
        for shape in [vec![], vec![0], vec![3], vec![2, 2], vec![6, 1, 1, 4]] {
            let bytes = vec![1; element.bytes() * shape.iter().product::<usize>()];
            let mut file = Array { element, is_signed: true, shape, bytes }.to_npy();
            seed("npy", &file);
            let order = file.windows(5).position(|word| word == b"False").unwrap();
            file[order..][..5].copy_from_slice(b"True ");
            seed("npy", file);
        }
    }
}

fn main() {
    let files =
        ["crates", "examples", "python/tests"].map(|folder| WalkDir::new(Path::new(ROOT).join(folder)));
    let mut modules: Vec<_> =
        files.into_iter().flatten().flat_map(|file| modules_in(file.unwrap().path())).collect();
    for flavor in [Flavor::Kernel, Flavor::Shader] {
        let programs = (0..200).flat_map(|seed| assembled(&programs::program(seed, flavor)));
        modules.extend(programs.filter(|module| module.bytes().len() <= MOST_BYTES / 2).take(20));
    }
    seed_hex_dumps(&modules[0]);
    for module in modules {
        let optimized = Optimizer::new(Default::default()).then(Step::Size).run(module.clone());
        optimized.iter().chain([&module]).filter(|own| own.bytes().len() <= MOST_BYTES).for_each(seed_module);
    }
    seed_arrays();
    for spec in SPECS.split_whitespace() {
        (0..12).for_each(|parameter| seed("arguments", [&[parameter], spec.as_bytes()].concat()));
    }
}
