//! Why a module cannot be reflected.

use std::fmt;

use spirvkit_core::Id;
use spirvkit_core::analysis::TooManyDecorations;
use spirvkit_core::limits::{MAX_ENTRY_POINT_ITEMS, MAX_REFLECTED_NESTING};

use crate::SpecializationError;

/// Why a module cannot be reflected.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReflectError {
    /// A value for a specialisation constant does not suit the module.
    Specialization(SpecializationError),
    /// An entry point names this id, which is not a function.
    NotAFunction(Id),
    /// The type of this variable is not a pointer.
    NotAPointer(Id),
    /// This id gives a work-group size, and is not a constant of 0 to 2³² − 1.
    WorkGroupSize(Id),
    /// This variable is an array of more than 2⁶⁴ − 1 descriptors.
    TooManyDescriptors(Id),
    /// This variable has more dimensions than [`MAX_REFLECTED_NESTING`].
    TooManyDimensions(Id),
    /// Decoration groups give too many decorations.
    Decorations(TooManyDecorations),
    /// The entry points are past [`MAX_ENTRY_POINT_ITEMS`].
    TooManyItems,
}

impl From<SpecializationError> for ReflectError {
    fn from(error: SpecializationError) -> Self {
        Self::Specialization(error)
    }
}

impl fmt::Display for ReflectError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Specialization(error) => error.fmt(f),
            Self::Decorations(error) => error.fmt(f),
            Self::TooManyItems => write!(
                f,
                "entry points have more variables, modes and arguments in all than the limit of {MAX_ENTRY_POINT_ITEMS}"
            ),
            Self::NotAFunction(id) => write!(f, "an entry point names {id}, which is not a function"),
            Self::NotAPointer(id) => write!(f, "the type of the variable {id} is not a pointer"),
            Self::WorkGroupSize(id) => {
                write!(f, "{id} gives a work-group size, but is not a constant of 0 to {}", u32::MAX)
            }
            Self::TooManyDescriptors(id) => {
                write!(f, "the number of descriptors in the variable {id} does not fit in 64 bits")
            }
            Self::TooManyDimensions(id) => {
                write!(f, "the variable {id} is past the limit of {MAX_REFLECTED_NESTING} array dimensions")
            }
        }
    }
}

impl std::error::Error for ReflectError {}
