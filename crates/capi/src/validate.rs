//! Validation and its options.

use spirvkit::val::{self, DescriptorLayout, Limits, Options};

use crate::boundary::{self, Failure, Out, Status, respond};
use crate::context::{Context, environment_of};
use crate::parse;
use crate::results::{Diagnostic, Words};

#[unsafe(no_mangle)]
extern "C" fn spvValidatorOptionsCreate() -> Box<Options> {
    Box::default()
}

#[unsafe(no_mangle)]
extern "C" fn spvValidatorOptionsDestroy(_options: Option<Box<Options>>) {}

setters! { options: Options;
    spvValidatorOptionsSetUniversalLimit(which: u32, value: u32) => set_limit(&mut options.limits, which, value);
    spvValidatorOptionsSetRelaxStoreStruct(value: bool) => options.relax_struct_store = value;
    spvValidatorOptionsSetRelaxLogicalPointer(value: bool) => options.relax_logical_pointer = value;
    spvValidatorOptionsSetBeforeHlslLegalization(value: bool) =>
        (options.before_hlsl_legalization, options.relax_logical_pointer) = (value, value);
    spvValidatorOptionsSetRelaxBlockLayout(value: bool) => options.relax_block_layout = value;
    spvValidatorOptionsSetUniformBufferStandardLayout(value: bool) =>
        options.uniform_buffer_standard_layout = value;
    spvValidatorOptionsSetScalarBlockLayout(value: bool) => options.scalar_block_layout = value;
    spvValidatorOptionsSetWorkgroupScalarBlockLayout(value: bool) => options.workgroup_scalar_block_layout = value;
    spvValidatorOptionsSetSkipBlockLayout(value: bool) => options.skip_block_layout = value;
    spvValidatorOptionsSetAllowLocalSizeId(value: bool) => options.allow_local_size_id = value;
    spvValidatorOptionsSetAllowOffsetTextureOperand(value: bool) => options.allow_offset_texture_operand = value;
    spvValidatorOptionsSetAllowVulkan32BitBitwise(value: bool) => options.allow_vulkan_32_bit_bitwise = value;
    spvValidatorOptionsSetBufferDescriptorLayout(size: u32, alignment: u32) =>
        options.buffer_descriptor_layout = layout(size, alignment);
    spvValidatorOptionsSetImageDescriptorLayout(size: u32, alignment: u32) =>
        options.image_descriptor_layout = layout(size, alignment);
    spvValidatorOptionsSetSamplerDescriptorLayout(size: u32, alignment: u32) =>
        options.sampler_descriptor_layout = layout(size, alignment);
    spvValidatorOptionsSetTensorDescriptorLayout(size: u32, alignment: u32) =>
        options.tensor_descriptor_layout = layout(size, alignment);
}

/// Names are worked out only for an error, so there is nothing to save by leaving them out.
#[unsafe(no_mangle)]
extern "C" fn spvValidatorOptionsSetFriendlyNames(_options: Option<&mut Options>, _value: bool) {}

fn layout(size: u32, alignment: u32) -> Option<DescriptorLayout> {
    (size > 0 && alignment > 0).then_some(DescriptorLayout { size, alignment })
}

fn set_limit(limits: &mut Limits, which: u32, value: u32) {
    let in_order = [
        &mut limits.struct_members,
        &mut limits.struct_depth,
        &mut limits.local_variables,
        &mut limits.global_variables,
        &mut limits.switch_branches,
        &mut limits.function_args,
        &mut limits.control_flow_nesting_depth,
        &mut limits.access_chain_indexes,
        &mut limits.id_bound,
    ];
    if let Some(limit) = in_order.into_iter().nth(which as usize) {
        *limit = value;
    }
}

/// # Safety
/// The binary's words are null or as many as it says.
#[unsafe(no_mangle)]
unsafe extern "C" fn spvValidateWithOptions(
    context: Option<&Context>,
    options: Option<&Options>,
    binary: Option<&Words>,
    diagnostic: Out<'_, Diagnostic>,
) -> Status {
    respond(diagnostic, || {
        let environment = environment_of(context)?;
        let binary = binary.ok_or_else(|| Failure::null("binary"))?;
        let module = unsafe { boundary::module(binary.code, binary.count) }?;
        let options = Options { environment, compat: true, ..options.cloned().unwrap_or_default() };
        // What cannot be parsed comes before any rule that the module breaks.
        val::validate(&module, &options)
            .map_err(|report| parse::read(&module, |_| Ok(())).err().unwrap_or_else(|| report.into()))
    })
}

/// # Safety
/// The binary's words are null or as many as it says.
#[unsafe(no_mangle)]
unsafe extern "C" fn spvValidate(
    context: Option<&Context>,
    binary: Option<&Words>,
    diagnostic: Out<'_, Diagnostic>,
) -> Status {
    unsafe { spvValidateWithOptions(context, None, binary, diagnostic) }
}

/// # Safety
/// `code` is null or points to `count` words.
#[unsafe(no_mangle)]
unsafe extern "C" fn spvValidateBinary(
    context: Option<&Context>,
    code: *const u32,
    count: usize,
    diagnostic: Out<'_, Diagnostic>,
) -> Status {
    unsafe { spvValidate(context, Some(&Words { code, count }), diagnostic) }
}
