//! A function for each command of the program. All release the interpreter while they work.
#![allow(clippy::too_many_arguments, reason = "they are keyword arguments in Python")]

use std::ffi::OsString;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyString};
use spirvkit::checked::{self, LlvmFormat};
use spirvkit::llvm::{self, FromLlvmOptions, ToLlvmOptions};
use spirvkit::opt::{self, LinkInput, LinkOptions, PassFlags, Step};
use spirvkit::reflect::Reflection;
use spirvkit::text::{self, AssembleOptions, DisassembleOptions, Disassembler};
use spirvkit::{Environment, val};

use crate::failure::{Failure, Outcome};
use crate::source::{Constants, Source, parsed, specializations};
use crate::string::StringWriter;

type Bytes<'py> = Outcome<Bound<'py, PyBytes>>;

/// Turns assembly text into a binary.
#[pyfunction]
#[pyo3(signature = (text, *, env = None, preserve_numeric_ids = false))]
pub fn assemble<'py>(
    py: Python<'py>,
    text: Source,
    env: Option<&str>,
    preserve_numeric_ids: bool,
) -> Bytes<'py> {
    let options = AssembleOptions { environment: parsed(env)?, preserve_numeric_ids };
    let module = py.detach(|| text::assemble(text.bytes(), &options)).map_err(Failure::Text)?;
    Ok(PyBytes::new(py, module.bytes()))
}

/// Gives a module as assembly text.
#[pyfunction]
#[pyo3(signature = (
    module, *, raw_ids = false, header = true, indent = true, nested_indent = false, reorder_blocks = false,
    offsets = false, comments = false,
))]
pub fn disassemble<'py>(
    py: Python<'py>,
    module: Source,
    raw_ids: bool,
    header: bool,
    indent: bool,
    nested_indent: bool,
    reorder_blocks: bool,
    offsets: bool,
    comments: bool,
) -> Outcome<Bound<'py, PyString>> {
    let plain =
        DisassembleOptions { no_header: !header, no_indent: !indent, ..DisassembleOptions::default() };
    let options = DisassembleOptions { raw_ids, nested_indent, reorder_blocks, offsets, comments, ..plain };
    let text = py.detach(|| {
        let (module, _) = module.read(None)?;
        let (disassembler, mut text) = (Disassembler::new(&module, &options), StringWriter::default());
        disassembler.damage().first().map_or(Ok(()), |damage| Err(Failure::invalid(damage)))?;
        disassembler.write_to(&mut text).map_err(Failure::invalid).map(|()| text)
    })?;
    Ok(text.finish(py)?)
}

/// Reads keyword arguments that are named after the fields of the validator's options and limits.
fn rules(environment: Option<Environment>, given: Option<&Bound<'_, PyDict>>) -> PyResult<val::Options> {
    let mut rules = val::Options::new(environment.unwrap_or_default());
    for (name, value) in given.into_iter().flatten() {
        macro_rules! set {
            ($($switch:ident)*; $($limit:ident)*; $($layout:ident)*) => {
                match name.extract()? {
                    $(stringify!($switch) => rules.$switch = value.extract()?,)*
                    $(concat!("max_", stringify!($limit)) => rules.limits.$limit = value.extract()?,)*
                    $(stringify!($layout) => {
                        let (size, alignment) = value.extract()?;
                        rules.$layout = Some(val::DescriptorLayout { size, alignment });
                    })*
                    other => return Err(PyTypeError::new_err(format!("unexpected keyword argument {other:?}"))),
                }
            };
        }
        set! {
            relax_logical_pointer relax_block_layout uniform_buffer_standard_layout scalar_block_layout
            workgroup_scalar_block_layout skip_block_layout relax_struct_store allow_local_size_id
            allow_offset_texture_operand allow_vulkan_32_bit_bitwise before_hlsl_legalization;
            struct_members struct_depth local_variables global_variables switch_branches function_args
            control_flow_nesting_depth access_chain_indexes id_bound;
            buffer_descriptor_layout image_descriptor_layout sampler_descriptor_layout tensor_descriptor_layout
        }
    }
    Ok(rules)
}

/// Raises `ValidationError`, with every independent error, unless the module is valid.
#[pyfunction]
#[pyo3(signature = (module, *, env = None, compat = false, allow = Vec::new(), **options))]
pub fn validate(
    py: Python<'_>,
    module: Source,
    env: Option<&str>,
    compat: bool,
    allow: Vec<String>,
    options: Option<&Bound<'_, PyDict>>,
) -> Outcome<()> {
    let rule =
        |id: &String| val::Rule::named(id).ok_or_else(|| Failure::usage(format!("there is no rule {id:?}")));
    let (environment, allowed) = (parsed(env)?, allow.iter().map(rule).collect::<Outcome<_>>()?);
    let options = val::Options { compat, allowed, ..rules(environment, options)? };
    py.detach(|| {
        let (module, text) = module.read(environment)?;
        Ok(val::validate_assembled(&module, text.as_ref(), &options).map_err(checked::Error::Rules)?)
    })
}

/// Joins modules into one.
#[pyfunction]
#[pyo3(signature = (modules, *, env = None, create_library = false, allow_partial_linkage = false))]
pub fn link<'py>(
    py: Python<'py>,
    modules: Vec<Source>,
    env: Option<&str>,
    create_library: bool,
    allow_partial_linkage: bool,
) -> Bytes<'py> {
    let environment = parsed(env)?;
    let linked = py.detach(|| {
        let read = modules
            .iter()
            .enumerate()
            .map(|(at, own)| Ok((format!("module {at}"), own.read(environment)?.0)));
        let modules: Vec<_> = read.collect::<Outcome<_>>()?;
        let named: Vec<_> = modules.iter().map(|(name, module)| LinkInput { name, module }).collect();
        Outcome::Ok(checked::link(
            &named,
            LinkOptions { create_library, allow_partial_linkage },
            environment,
        )?)
    })?;
    Ok(PyBytes::new(py, linked.bytes()))
}

/// Validates a module, fixes the constants in `spec`, and runs the passes that flags of `spirvkit opt` name.
#[pyfunction]
#[pyo3(signature = (
    module, passes = vec!["-O".to_owned()], *, env = None, spec = None, preserve_bindings = false,
    preserve_interface = false, preserve_spec_constants = false, **options,
))]
pub fn optimize<'py>(
    py: Python<'py>,
    module: Source,
    passes: Vec<String>,
    env: Option<&str>,
    spec: Constants,
    preserve_bindings: bool,
    preserve_interface: bool,
    preserve_spec_constants: bool,
    options: Option<&Bound<'py, PyDict>>,
) -> Bytes<'py> {
    let (environment, mut flags) = (parsed(env)?, PassFlags::default());
    flags.steps.extend(spec.is_some().then(|| Step::Specialize(specializations(spec))));
    flags.extend(passes).map_err(Failure::usage)?;
    let rules = rules(environment, options)?;
    let options = opt::Options {
        environment: rules.environment,
        preserve_bindings,
        preserve_interface,
        preserve_spec_constants,
        max_id_bound: rules.limits.id_bound,
        ..opt::Options::default()
    };
    let optimized = py.detach(|| {
        let (module, text) = module.read(environment)?;
        Outcome::Ok(checked::optimize(module, text.as_ref(), &flags, options, Some(rules))?)
    })?;
    Ok(PyBytes::new(py, optimized.bytes()))
}

/// Gives what `spirvkit info --format json` prints, as dictionaries and lists.
#[pyfunction]
#[pyo3(signature = (module, *, spec = None))]
pub fn reflect(py: Python<'_>, module: Source, spec: Constants) -> Outcome<Bound<'_, PyAny>> {
    let json = py.detach(|| {
        let (module, _) = module.read(None)?;
        let reflection =
            Reflection::specialized(&module, &specializations(spec)).map_err(checked::Error::from)?;
        Outcome::Ok(reflection.to_json().to_string())
    })?;
    Ok(py.import("json")?.call_method1("loads", (json,))?)
}

/// Translates LLVM bitcode to SPIR-V, with a warning for each thing that is left out.
#[pyfunction]
#[pyo3(signature = (bitcode, *, max_version = None, extensions = None))]
pub fn from_llvm<'py>(
    py: Python<'py>,
    bitcode: Source,
    max_version: Option<&str>,
    extensions: Option<&str>,
) -> Bytes<'py> {
    let mut options = FromLlvmOptions::default();
    options.extensions = parsed(extensions)?.unwrap_or_default();
    if let Some(version) = max_version {
        options.max_version = checked::known_version(version.parse().ok())?;
    }
    let translation = py.detach(|| llvm::from_llvm(bitcode.bytes(), &options).map_err(Failure::invalid))?;
    for warning in &translation.warnings {
        py.import("warnings")?.call_method1("warn", (warning,))?;
    }
    Ok(PyBytes::new(py, translation.bytes()))
}

/// Validates a Kernel module, and translates it to LLVM bitcode or text.
#[pyfunction]
#[pyo3(signature = (module, *, text = false, builtins = None, spec = None))]
pub fn to_llvm<'py>(
    py: Python<'py>,
    module: Source,
    text: bool,
    builtins: Option<&str>,
    spec: Constants,
) -> Outcome<Bound<'py, PyAny>> {
    let mut options = ToLlvmOptions::default();
    (options.builtins, options.specializations) =
        (parsed(builtins)?.unwrap_or_default(), specializations(spec));
    let format = if text { LlvmFormat::Text } else { LlvmFormat::Bitcode };
    let bytes = py.detach(|| {
        let (module, map) = module.read(None)?;
        Outcome::Ok(checked::to_llvm(&module, map.as_ref(), &options, format)?)
    })?;
    Ok(if text { PyString::from_bytes(py, &bytes)?.into_any() } else { PyBytes::new(py, &bytes).into_any() })
}

/// Runs the command-line program, and gives its exit status.
#[pyfunction]
pub fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| spirvkit::cli::main(arguments))
}
