//! Times reflection of every `.spv` file below a folder: `reflect FOLDER`.
//!
//! Each library starts from the bytes and gives the bindings and push constants. spirvkit also walks
//! every member of every structure, because it looks those up only on request. Each peer is compared on
//! the shaders that it can reflect.

use std::error::Error;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, io};

use spirvkit::Module;
use spirvkit::reflect::{Reflection, Type, TypeKind};
use spirvkit_bench::best_time;

type Reflect = fn(&[u8]) -> Option<usize>;

const PEERS: [(&str, Reflect); 3] =
    [("spirq", with_spirq), ("rspirv-reflect", with_rspirv_reflect), ("spirv-reflect", with_spirv_reflect)];
const ROUNDS: u32 = 10;

fn main() -> Result<(), Box<dyn Error>> {
    match Vec::from_iter(env::args().skip(1)).as_slice() {
        [folder] => compare(folder.as_ref()),
        [flag, peer, file] if flag == "--probe" => {
            let (_, reflect) = PEERS.iter().find(|(name, _)| name == peer).ok_or("no such peer")?;
            reflect(&fs::read(file)?).map(drop).ok_or("refused".into())
        }
        _ => Err("usage: reflect FOLDER".into()),
    }
}

fn compare(folder: &Path) -> Result<(), Box<dyn Error>> {
    let mut shaders = Vec::new();
    for path in shader_files(folder)? {
        let bytes = fs::read(&path)?;
        with_spirvkit(&bytes).ok_or_else(|| format!("spirvkit cannot reflect {}", path.display()))?;
        shaders.push((path, bytes));
    }
    println!("{:16}{:>9}{:>10}{:>14}{:>8}", "peer", "shaders", "peer ms", "spirvkit ms", "ratio");
    for (name, reflect) in PEERS {
        let (mut count, mut theirs, mut ours) = (0, Duration::ZERO, Duration::ZERO);
        for (path, bytes) in &shaders {
            if can_reflect(name, path)? {
                count += 1;
                theirs += best_time(ROUNDS, || reflect(bytes));
                ours += best_time(ROUNDS, || with_spirvkit(bytes));
            }
        }
        let [theirs, ours] = [theirs, ours].map(|time| time.as_secs_f64() * 1e3);
        println!("{name:16}{count:>9}{theirs:>10.2}{ours:>14.2}{:>8.1}", theirs / ours);
    }
    Ok(())
}

fn shader_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(shader_files(&path)?);
        } else if path.extension().is_some_and(|ending| ending == "spv") {
            files.push(path);
        }
    }
    Ok(files)
}

/// Tries in another process, as a peer may abort on what it does not know.
fn can_reflect(peer: &str, path: &Path) -> io::Result<bool> {
    let mut probe = Command::new(env::current_exe()?);
    Ok(probe.args(["--probe", peer]).arg(path).stderr(Stdio::null()).status()?.success())
}

fn with_spirvkit(bytes: &[u8]) -> Option<usize> {
    let module = Module::from_bytes(bytes).ok()?;
    let reflection = Reflection::new(&module).ok()?;
    let blocks = reflection.bindings.iter().map(|binding| binding.type_id);
    let blocks = blocks.chain(reflection.push_constants.iter().map(|block| block.type_id));
    blocks.for_each(|block| walk(reflection.type_of(block)));
    Some(black_box(&reflection).bindings.len())
}

fn walk(outer: Type<'_>) {
    match black_box(outer.kind()) {
        TypeKind::Array { element, .. } => walk(element),
        TypeKind::Struct => outer.members().for_each(|member| walk(black_box(member).member_type)),
        _ => {}
    }
}

fn with_spirq(bytes: &[u8]) -> Option<usize> {
    Some(black_box(spirq::ReflectConfig::new().spv(bytes).ref_all_rscs(true).reflect().ok()?).len())
}

fn with_rspirv_reflect(bytes: &[u8]) -> Option<usize> {
    let reflection = rspirv_reflect::Reflection::new_from_spirv(bytes).ok()?;
    black_box((reflection.get_push_constant_range().ok()?, reflection.get_compute_group_size()));
    Some(black_box(reflection.get_descriptor_sets().ok()?).len())
}

fn with_spirv_reflect(bytes: &[u8]) -> Option<usize> {
    let module = spirv_reflect::ShaderModule::load_u8_data(bytes).ok()?;
    black_box(module.enumerate_push_constant_blocks(None).ok()?);
    Some(black_box(module.enumerate_descriptor_bindings(None).ok()?).len())
}
