//! Linking, translation and reflection.

use std::ffi::c_char;

use spirvkit::checked::{self, LlvmFormat};
use spirvkit::llvm::{self, FromLlvmOptions, ToLlvmOptions};
use spirvkit::opt::{LinkInput, LinkOptions, SpecValue, Specialization};
use spirvkit::reflect::Reflection;
use spirvkit::spec::Version;

use crate::boundary::{self, Failure, Out, Outcome, Status, optional, required, respond};
use crate::context::{Context, environment_of};
use crate::results::{Binary, Diagnostic, Text, Words};

/// `spirvkit_constant`
#[repr(C)]
pub struct Constant {
    id: u32,
    bits: u64,
}

/// # Safety
/// `start` is null or points to `count` constants.
pub unsafe fn specializations(start: *const Constant, count: usize) -> Outcome<Vec<Specialization>> {
    let constants = unsafe { boundary::array(start, count, "constants") }?.iter();
    Ok(constants.map(|&Constant { id, bits }| Specialization { id, value: SpecValue::Bits(bits) }).collect())
}

/// # Safety
/// `inputs` is null or points to `count` binaries.
#[unsafe(no_mangle)]
unsafe extern "C" fn spirvkit_link(
    context: Option<&Context>,
    inputs: *const Words,
    count: usize,
    bits: u32,
    linked: Out<'_, Binary>,
    diagnostic: Out<'_, Diagnostic>,
) -> Status {
    respond(diagnostic, || {
        let linked = required(linked, "linked")?;
        let read = |(index, input): (usize, &Words)| {
            Ok((format!("input {index}"), unsafe { boundary::module(input.code, input.count) }?))
        };
        let inputs = unsafe { boundary::array(inputs, count, "inputs") }?.iter().enumerate();
        let modules: Vec<_> = inputs.map(read).collect::<Outcome<_>>()?;
        let named: Vec<_> = modules.iter().map(|(name, module)| LinkInput { name, module }).collect();
        let options = LinkOptions { create_library: bits & 1 != 0, allow_partial_linkage: bits & 2 != 0 };
        *linked = Binary::give(checked::link(&named, options, Some(environment_of(context)?))?.into_words());
        Ok(())
    })
}

/// # Safety
/// `bitcode` is null or points to `size` bytes, and `extensions` is null or ends with a zero.
#[unsafe(no_mangle)]
unsafe extern "C" fn spirvkit_from_llvm(
    bitcode: *const u8,
    size: usize,
    max_version: u32,
    extensions: *const c_char,
    binary: Out<'_, Binary>,
    warnings: Out<'_, Text>,
    diagnostic: Out<'_, Diagnostic>,
) -> Status {
    respond(diagnostic, || {
        let (warnings, binary) = (optional(warnings), required(binary, "binary")?);
        let mut options = FromLlvmOptions::default();
        options.extensions = unsafe { boundary::parsed(extensions) }?.unwrap_or_default();
        if max_version != 0 {
            options.max_version = checked::known_version(Some(Version(max_version)))?;
        }
        let translation = llvm::from_llvm(unsafe { boundary::array(bitcode, size, "bitcode") }?, &options)
            .map_err(|error| Failure::new(Status::INVALID_BINARY, error))?;
        warnings.into_iter().for_each(|warnings| *warnings = Text::give(translation.warnings.join("\n")));
        *binary = Binary::give(translation.words);
        Ok(())
    })
}

/// `spirvkit_to_llvm_options`
#[repr(C)]
struct ToLlvmSettings {
    builtins: *const c_char,
    constants: *const Constant,
    constant_count: usize,
    is_text: bool,
}

/// # Safety
/// `words` is null or points to `count` words, and the settings' pointers are null or valid.
#[unsafe(no_mangle)]
unsafe extern "C" fn spirvkit_to_llvm(
    words: *const u32,
    count: usize,
    settings: Option<&ToLlvmSettings>,
    result: Out<'_, Text>,
    diagnostic: Out<'_, Diagnostic>,
) -> Status {
    respond(diagnostic, || {
        let result = required(result, "result")?;
        let (mut options, mut format) = (ToLlvmOptions::default(), LlvmFormat::Bitcode);
        if let Some(settings) = settings {
            options.builtins = unsafe { boundary::parsed(settings.builtins) }?.unwrap_or_default();
            options.specializations =
                unsafe { specializations(settings.constants, settings.constant_count) }?;
            format = if settings.is_text { LlvmFormat::Text } else { format };
        }
        *result = Text::give(checked::to_llvm(
            &unsafe { boundary::module(words, count) }?,
            None,
            &options,
            format,
        )?);
        Ok(())
    })
}

/// # Safety
/// `words` and `constants` are null or point to as many values as their counts say.
#[unsafe(no_mangle)]
unsafe extern "C" fn spirvkit_reflect(
    words: *const u32,
    count: usize,
    constants: *const Constant,
    constant_count: usize,
    json: Out<'_, Text>,
    diagnostic: Out<'_, Diagnostic>,
) -> Status {
    respond(diagnostic, || {
        let json = required(json, "json")?;
        let module = unsafe { boundary::module(words, count) }?;
        let values = unsafe { specializations(constants, constant_count) }?;
        let reflection = Reflection::specialized(&module, &values).map_err(checked::Error::from)?;
        *json = Text::give(reflection.to_json().to_string());
        Ok(())
    })
}
