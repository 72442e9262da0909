//! How a command ends, and the exit status for it.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// The input is invalid: exit 1.
    Invalid(String),
    /// The input is invalid or has findings, and the command has shown them: exit 1.
    Reported,
    /// Wrong usage, or I/O failed: exit 2.
    Usage(String),
    /// Whoever read the output has seen enough: exit 0, quietly.
    ClosedPipe,
}

impl Failure {
    pub fn invalid(path: &Path, error: impl Display) -> Self {
        Self::Invalid(format!("{}: {error}", shown(path)))
    }

    /// `action` is what could not be done: "read" or "write".
    pub fn io(action: &str, path: &Path, error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Usage(format!("cannot {action} {}: {error}", shown(path))),
        }
    }

    pub fn report(&self) -> ExitCode {
        if let Self::Invalid(message) | Self::Usage(message) = self {
            tell(format_args!("error: {message}"));
        }
        ExitCode::from(match self {
            Self::ClosedPipe => 0,
            Self::Invalid(_) | Self::Reported => 1,
            Self::Usage(_) => 2,
        })
    }
}

/// Prints a line on standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn tell(message: impl Display) {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

/// A path for a message, with control characters escaped.
pub fn shown(path: &Path) -> String {
    spirvkit::printable(&path.to_string_lossy()).into_owned()
}
