//! How a command ends, and the exit status for it.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use crate::cli::files::is_standard_stream;

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// The input is invalid: exit 1.
    Invalid(String),
    /// The input is invalid or has findings, and the command has shown them: exit 1.
    Reported,
    /// Wrong usage, or I/O failed: exit 2.
    Usage(String),
    /// The arguments could not be parsed: exit 2.
    Arguments(clap::Error),
    /// Whoever read the output has seen enough: exit 0, quietly.
    ClosedPipe,
}

impl Failure {
    pub fn invalid(path: &Path, error: impl Display) -> Self {
        Self::Invalid(format!("{}: {error}", shown(path)))
    }

    /// `action` is what could not be done: "read" or "write".
    pub fn io(action: &str, path: &Path, error: io::Error) -> Self {
        let name = match (is_standard_stream(path), action) {
            (true, "read") => "standard input".into(),
            (true, "write") => "standard output".into(),
            _ => shown(path),
        };
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Usage(format!("cannot {action} {name}: {error}")),
        }
    }

    /// Help and the version are results, so they are printed here, and that can fail.
    pub fn arguments(error: clap::Error) -> Outcome {
        if error.use_stderr() {
            return Err(Self::Arguments(error));
        }
        error.print().map_err(|error| Self::io("write", "-".as_ref(), error))
    }

    pub fn unless_closed_pipe(self) -> Outcome {
        if let Self::ClosedPipe = self { Ok(()) } else { Err(self) }
    }

    pub fn report(&self) {
        match self {
            Self::Invalid(message) | Self::Usage(message) => tell(format_args!("error: {message}")),
            Self::Arguments(error) => drop(error.print()),
            Self::Reported | Self::ClosedPipe => {}
        }
    }

    pub fn is_invalid_input(&self) -> bool {
        matches!(self, Self::Invalid(_) | Self::Reported)
    }
}

/// Prints a line on standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn tell(message: impl Display) {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

/// A path for a message, with control characters escaped.
pub fn shown(path: &Path) -> String {
    crate::printable(&path.to_string_lossy()).into_owned()
}
