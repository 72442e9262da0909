//! What can keep modules from being linked.

use std::fmt;

use spirvkit_core::printable;
use spirvkit_core::spec::{ExecutionModel, Version};

/// One reason why modules cannot be linked. Symbols are named as in the module; messages demangle them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum LinkProblem {
    /// There is nothing to link.
    NoInput,
    /// An input is malformed, or has something that linking cannot carry over.
    Input { file: String, reason: String },
    /// Two inputs differ in their addressing or memory model. Each is a file and its models.
    Models { first: (String, String), second: (String, String) },
    /// Two inputs have the same entry point.
    RepeatedEntryPoint { name: String, model: ExecutionModel, files: Vec<String> },
    /// These files import a symbol that none exports.
    Unresolved { symbol: String, files: Vec<String> },
    /// These files all export a symbol.
    Duplicate { symbol: String, files: Vec<String> },
    /// A symbol's use in `file` does not fit its definition in `other`.
    Mismatch { symbol: String, file: String, other: String, reason: String },
    /// An input has something that the highest version among the inputs no longer allows.
    CannotRaise { file: String, what: String, version: Version },
}

impl fmt::Display for LinkProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message = match self {
            Self::NoInput => "there is no module to link".to_owned(),
            Self::Input { file, reason } => format!("{file}: {reason}"),
            Self::Models { first, second } => {
                format!("{} has the memory model {}, but {} has {}", first.0, first.1, second.0, second.1)
            }
            Self::RepeatedEntryPoint { name, model, files } => {
                format!("the {model} entry point `{name}` is in both {}", files.join(" and "))
            }
            Self::Unresolved { symbol, files } => {
                format!(
                    "unresolved symbol {}: imported by {}, and no input exports it",
                    shown(symbol),
                    files.join(", ")
                )
            }
            Self::Duplicate { symbol, files } => {
                format!("duplicate symbol {}: exported by {}", shown(symbol), files.join(", "))
            }
            Self::Mismatch { symbol, file, other, reason } => {
                format!(
                    "mismatched symbol {}, used in {file} and defined in {other}: {reason}",
                    shown(symbol)
                )
            }
            Self::CannotRaise { file, what, version } => {
                format!("{file} cannot be raised to SPIR-V {version}, which does not allow its {what}")
            }
        };
        write!(f, "{}", printable(&message))
    }
}

fn shown(symbol: &str) -> String {
    // Plain names such as `f` would otherwise be read as mangled types.
    let parsed = symbol.starts_with("_Z").then(|| cpp_demangle::Symbol::new(symbol).ok()).flatten();
    match parsed.and_then(|parsed| parsed.demangle().ok()) {
        Some(demangled) => format!("`{demangled}` ({symbol})"),
        None => format!("`{symbol}`"),
    }
}
