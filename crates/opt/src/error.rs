//! Why a module could not be linked, specialised or optimised.

use std::fmt;

use spirvkit_core::EditError;
use spirvkit_core::spec::Op;
use spirvkit_eval::SpecializationError;

use crate::LinkProblem;

/// Why a module could not be linked, specialised or optimised.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// An instruction is not in the grammar, so the ids that it uses cannot be known.
    Unknown {
        /// Its index in the module.
        instruction: u32,
        /// Its opcode.
        op: Op,
        /// What about it is unknown.
        reason: String,
    },
    /// An instruction breaks a rule that passes rely on.
    Malformed {
        /// Its index in the module.
        instruction: u32,
        /// Its opcode.
        op: Op,
        /// What is wrong with it.
        reason: String,
    },
    /// A value does not suit a specialisation constant.
    Specialization(SpecializationError),
    /// The result would be past a limit.
    Limit(EditError),
    /// The result needs this id bound, which is above [`Options::max_id_bound`](crate::Options::max_id_bound).
    IdBound(u32),
    /// Everything that keeps the inputs from being linked.
    Link(Vec<LinkProblem>),
    /// A [`Pass`](crate::Pass) of the user's failed.
    Other(Box<dyn std::error::Error + Send + Sync>),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown { instruction, op, reason } => {
                write!(
                    f,
                    "instruction {instruction} ({op}): {reason}, and this step must know every instruction"
                )
            }
            Self::Malformed { instruction, op, reason } => {
                write!(f, "instruction {instruction} ({op}): {reason}")
            }
            Self::Specialization(error) => error.fmt(f),
            Self::Limit(error) => error.fmt(f),
            Self::IdBound(bound) => {
                write!(f, "the result needs an id bound of {bound}, which is above the maximum")
            }
            Self::Link(problems) => {
                f.write_str(&problems.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))
            }
            Self::Other(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl From<EditError> for Error {
    fn from(error: EditError) -> Self {
        Self::Limit(error)
    }
}

impl From<SpecializationError> for Error {
    fn from(error: SpecializationError) -> Self {
        Self::Specialization(error)
    }
}
