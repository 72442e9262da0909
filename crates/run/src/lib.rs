//! Execute and check kernels and compute shaders on the CPU.
//!
//! A [`Kernel`] is prepared once, and then dispatched on the caller's own slices. Every access is
//! checked against the buffer or variable that its pointer came from, so a faulty kernel gives
//! [`Finding`]s and harms nothing.

mod allocation;
mod argument;
mod binding;
mod check;
mod children;
mod clock;
mod code;
mod family;
mod files;
mod finding;
mod grid;
mod host;
mod image;
mod ir;
mod kernel;
mod launch;
mod lower;
mod machine;
mod object;
mod pipe;
mod prepared;
mod printed;
mod queue;
mod region;

use std::fmt;

pub use argument::{Argument, Binding, Parameter, ParameterKind};
pub use files::{Array, FileError};
pub use finding::{Finding, Location, Related, Rule};
pub use host::HostMemory;
pub use image::{
    Addressing, Border, Comparison, Filter, Image, ImageError, ImageLayout, ImageType, Sampler, TexelFormat,
};
pub use kernel::{Checks, Dispatch, Kernel, Options, Report};
pub use pipe::{Pipe, PipeError};
pub use spirvkit_eval::{Scalar, Specialization};

/// Why a kernel cannot be prepared or dispatched.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The module breaks a rule, or lacks something that the entry point needs.
    Invalid(String),
    /// The entry point needs this, which cannot be run.
    Unsupported(String),
    /// The options, sizes or arguments do not fit the kernel.
    Usage(String),
}

type Result<T, E = Error> = std::result::Result<T, E>;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(message) | Self::Usage(message) => f.write_str(message),
            Self::Unsupported(what) => write!(f, "cannot run {what}"),
        }
    }
}

impl std::error::Error for Error {}
