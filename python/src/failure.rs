//! The library's errors as the exceptions of `spirvkit.errors`.

use std::fmt::Display;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use spirvkit::{ReadError, checked, run, text, val};

/// An error that can be made while the interpreter is released.
pub enum Failure {
    Tool(checked::Error),
    Text(text::Errors),
    Findings(run::Report),
    Python(PyErr),
}

pub type Outcome<T> = Result<T, Failure>;

impl Failure {
    pub fn usage(message: impl Display) -> Self {
        Self::Tool(checked::Error::Usage(message.to_string()))
    }

    pub fn invalid(message: impl Display) -> Self {
        Self::Tool(checked::Error::Invalid(message.to_string()))
    }

    fn exception(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        let errors = py.import("spirvkit.errors")?;
        macro_rules! diagnostic {
            ($($field:ident: $value:expr),*) => {{
                let fields = PyDict::new(py);
                $(fields.set_item(stringify!($field), $value)?;)*
                errors.call_method("Diagnostic", (), Some(&fields))
            }};
        }
        let of_text = |error: &text::Error| diagnostic!(rule: "assembly", message: &error.message, line: error.line, column: error.column);
        let of_rule = |found: &val::Diagnostic| {
            diagnostic!(
                rule: found.rule, message: &found.message, line: found.line, index: found.index,
                instruction: &found.instruction, vuid: &found.vuid,
                source: found.source.as_ref().map(|source| (&source.file, source.line))
            )
        };
        let of_finding = |found: &run::Finding| {
            diagnostic!(
                rule: found.rule.name(), message: &found.message, index: found.location.instruction,
                source: found.location.file.as_ref().zip(found.location.line),
                work_item: <(u64, u64, u64)>::from(found.work_item)
            )
        };
        match self {
            Self::Python(error) => Err(error),
            Self::Tool(checked::Error::Usage(message)) => errors.call_method1("UsageError", (message,)),
            Self::Tool(checked::Error::Invalid(message)) => errors.call_method1("Error", (message,)),
            Self::Tool(checked::Error::Rules(report)) => {
                let diagnostics: PyResult<Vec<_>> = report.diagnostics.iter().map(of_rule).collect();
                errors.call_method1("ValidationError", (report.to_string(), diagnostics?))
            }
            Self::Text(found) => {
                let diagnostics: PyResult<Vec<_>> = found.0.iter().map(of_text).collect();
                errors.call_method1("AssemblyError", (found.to_string(), diagnostics?))
            }
            Self::Findings(report) => {
                let diagnostics: PyResult<Vec<_>> = report.findings.iter().map(of_finding).collect();
                let lines: Vec<_> = report.findings.iter().map(ToString::to_string).collect();
                let output = String::from_utf8_lossy(&report.output);
                errors.call_method1("KernelError", (lines.join("\n"), diagnostics?, output))
            }
        }
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        Python::attach(|py| failure.exception(py).map_or_else(|error| error, Self::from_value))
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<checked::Error> for Failure {
    fn from(error: checked::Error) -> Self {
        Self::Tool(error)
    }
}

impl From<ReadError> for Failure {
    fn from(error: ReadError) -> Self {
        Self::invalid(error)
    }
}
