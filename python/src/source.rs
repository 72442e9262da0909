//! The forms that modules, environments and specialisation constants take in Python.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::{PyBool, PyBytes, PyMemoryView, PyString};
use spirvkit::llvm::bitcode::is_bitcode;
use spirvkit::opt::Specialization;
use spirvkit::text::{self, AssembleOptions, SourceMap};
use spirvkit::{Environment, Module};

use crate::failure::{Failure, Outcome};

/// A binary, text that is assembly or a hex dump, or a file of any of them.
pub enum Source {
    Binary(PyBackedBytes),
    Text(PyBackedStr),
    File(PyBackedBytes),
}

impl FromPyObject<'_, '_> for Source {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if given.is_instance_of::<PyString>() {
            let text: PyBackedStr = given.extract()?;
            let is_file_name = !text.contains(char::is_whitespace)
                && [".spv", ".spvasm", ".bc"].iter().any(|ending| text.ends_with(ending));
            if is_file_name {
                let advice = format!("a str is assembly text; for a file, give pathlib.Path({:?})", &*text);
                return Err(Failure::usage(advice).into());
            }
            Ok(Self::Text(text))
        } else if given.is_instance_of::<PyBytes>() {
            Ok(Self::Binary(given.extract()?))
        } else if given.hasattr("__fspath__")? {
            let path = given.py().import("pathlib")?.call_method1("Path", (given,))?;
            Ok(Self::File(path.call_method0("read_bytes")?.extract()?))
        } else if given.is_instance_of::<crate::inspect::Module>() {
            Ok(Self::Binary(given.call_method0("__bytes__")?.extract()?))
        } else {
            Ok(Self::Binary(PyMemoryView::from(&given)?.call_method0("tobytes")?.extract()?))
        }
    }
}

impl Source {
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Binary(bytes) | Self::File(bytes) => bytes,
            Self::Text(text) => text.as_bytes(),
        }
    }

    /// The module, and for text its lines and names.
    pub fn read(&self, environment: Option<Environment>) -> Outcome<(Module<'_>, Option<SourceMap>)> {
        if matches!(self, Self::Binary(_)) || Module::is_binary(self.bytes()) || is_bitcode(self.bytes()) {
            return Ok((Module::from_bytes(self.bytes())?, None));
        }
        if let Some(dump) = text::read_hex_dump(self.bytes()) {
            return Ok((Module::from_words(dump.map_err(Failure::Text)?)?, None));
        }
        let options = AssembleOptions { environment, ..AssembleOptions::default() };
        let (module, map) = text::assemble_with_map(self.bytes(), &options).map_err(Failure::Text)?;
        Ok((module, Some(map)))
    }
}

/// An option that is written as on the command line.
pub fn parsed<T: FromStr<Err: Display>>(text: Option<&str>) -> Outcome<Option<T>> {
    text.map(|text| text.parse().map_err(|error| Failure::usage(format!("{text:?}: {error}")))).transpose()
}

/// A Boolean or a number, as the text that the library reads by the type that it is for.
pub struct Number(String);

impl AsRef<str> for Number {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl FromPyObject<'_, '_> for Number {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(Self(if given.is_instance_of::<PyBool>() {
            u8::from(given.is_truthy()?).to_string()
        } else if !given.is_instance_of::<pyo3::types::PyFloat>() && given.hasattr("__index__")? {
            given.extract::<i128>()?.to_string()
        } else {
            format!("{:?}", given.extract::<f64>()?)
        }))
    }
}

pub type Constants = Option<BTreeMap<u32, Number>>;

pub fn specializations(constants: Constants) -> Vec<Specialization> {
    constants.into_iter().flatten().map(|(id, value)| Specialization::new(id, &*value.0)).collect()
}
