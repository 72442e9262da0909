//! A kernel's unit tests, which need no driver: `cargo test --example kernel_test`.
//!
//! The kernel would usually come from a file, as in `Module::from_bytes(include_bytes!("scale.spv"))`.

use std::error::Error;

use spirvkit::run::{Argument, Checks, Dispatch, Kernel, Options};

/// `kernel void scale(global float *data, float factor) { data[get_global_id(0)] *= factor; }`
const SCALE: &str = r#"
              OpCapability Addresses
              OpCapability Kernel
              OpMemoryModel Physical32 OpenCL
              OpEntryPoint Kernel %scale "scale" %global_id
              OpName %data "data"
              OpDecorate %global_id BuiltIn GlobalInvocationId
      %void = OpTypeVoid
     %float = OpTypeFloat 32
      %uint = OpTypeInt 32 0
     %uint3 = OpTypeVector %uint 3
    %to_ids = OpTypePointer Input %uint3
  %to_float = OpTypePointer CrossWorkgroup %float
 %signature = OpTypeFunction %void %to_float %float
 %global_id = OpVariable %to_ids Input
     %scale = OpFunction %void None %signature
      %data = OpFunctionParameter %to_float
    %factor = OpFunctionParameter %float
     %entry = OpLabel
       %ids = OpLoad %uint3 %global_id
         %i = OpCompositeExtract %uint %ids 0
   %element = OpPtrAccessChain %to_float %data %i
       %old = OpLoad %float %element
       %new = OpFMul %float %old %factor
              OpStore %element %new
              OpReturn
              OpFunctionEnd
"#;

fn prepare() -> Result<Kernel, Box<dyn Error>> {
    let module = spirvkit::text::assemble(SCALE, &Default::default())?;
    spirvkit::val::validate(&module, &Default::default())?;
    Ok(Kernel::new(&module, &Options { checks: Checks::ALL, ..Options::default() })?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut data = [1f32, 2.0, 3.0, 4.0];
    let report = prepare()?
        .dispatch(&Dispatch::new([5]), &mut [Argument::buffer(&mut data), Argument::value(10f32)])?;
    println!("{data:?}");
    report.findings.iter().for_each(|finding| println!("{finding}"));
    Ok(())
}

#[test]
fn scales_each_element() -> Result<(), Box<dyn Error>> {
    let (mut kernel, mut data) = (prepare()?, [1f32, 2.0, 3.0, 4.0]);
    for factor in [10f32, 0.5] {
        let report = kernel
            .dispatch(&Dispatch::new([4]), &mut [Argument::buffer(&mut data), Argument::value(factor)])?;
        assert_eq!(report.findings, []);
    }
    assert_eq!(data, [5.0, 10.0, 15.0, 20.0]);
    Ok(())
}

#[test]
fn a_grid_that_is_too_large_is_caught() -> Result<(), Box<dyn Error>> {
    let mut data = [1f32; 4];
    let report = prepare()?
        .dispatch(&Dispatch::new([5]), &mut [Argument::buffer(&mut data), Argument::value(2f32)])?;
    assert_eq!(report.findings[0].rule, spirvkit::run::Rule::OutOfBounds);
    assert_eq!(report.findings[0].work_item, [4, 0, 0]);
    Ok(())
}
