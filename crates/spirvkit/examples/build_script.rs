//! A `build.rs` that assembles, validates and optimises each `shaders/NAME.spvasm`. The crate then
//! has it as `include_bytes!(concat!(env!("OUT_DIR"), "/NAME.spv"))`.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use spirvkit::opt::{self, Optimizer, Step};
use spirvkit::text::{self, AssembleOptions};
use spirvkit::{Environment, Module, val};

const ENVIRONMENT: Environment = Environment::Vulkan { minor: 3 };

fn compile(source: &[u8]) -> Result<Module<'static>, Box<dyn Error>> {
    let assembly = AssembleOptions { environment: Some(ENVIRONMENT), ..AssembleOptions::default() };
    let (module, lines) = text::assemble_with_map(source, &assembly)?;
    val::validate_assembled(&module, Some(&lines), &val::Options::new(ENVIRONMENT))?;
    let options = opt::Options { environment: ENVIRONMENT, ..opt::Options::default() };
    Ok(Optimizer::new(options).then(Step::Speed).run(module)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=shaders");
    let output = env::var("OUT_DIR")?;
    for entry in fs::read_dir("shaders")? {
        let entry = entry?;
        match compile(&fs::read(entry.path())?) {
            Ok(module) => {
                fs::write(Path::new(&output).join(entry.file_name()).with_extension("spv"), module.bytes())?
            }
            Err(error) => {
                let path = entry.path();
                error
                    .to_string()
                    .lines()
                    .for_each(|line| println!("cargo::error={}: {line}", path.display()));
            }
        }
    }
    Ok(())
}

#[test]
fn a_shader_is_optimised_and_a_mistake_has_its_line() {
    let shader = "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint Vertex %main \"main\"
        %void = OpTypeVoid\n%unused = OpTypeBool\n%fn = OpTypeFunction %void
        %main = OpFunction %void None %fn\n%entry = OpLabel\nOpReturn\nOpFunctionEnd";
    assert_eq!(compile(shader.as_bytes()).unwrap().instruction_count(), 9);
    let error = compile(shader.replace("OpTypeBool", "OpTypeVoid").as_bytes()).unwrap_err();
    assert!(error.to_string().starts_with("line 5: error[type-duplicate]"), "{error}");
}
