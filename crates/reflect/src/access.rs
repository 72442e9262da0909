//! Reading and writing.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign};

use spirvkit_core::analysis::AppliedDecoration;
use spirvkit_core::spec::{AccessQualifier, Decoration, FunctionParameterAttribute};

/// Whether memory is read, and whether it is written. It shows as `none`, `read`, `write` or `read_write`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Access {
    /// It is read.
    pub read: bool,
    /// It is written.
    pub write: bool,
}

impl Access {
    /// Neither.
    pub const NONE: Self = Self { read: false, write: false };
    /// Only reading.
    pub const READ: Self = Self { read: true, write: false };
    /// Only writing.
    pub const WRITE: Self = Self { read: false, write: true };
    /// Both.
    pub const READ_WRITE: Self = Self { read: true, write: true };

    pub(crate) fn of_qualifier(qualifier: AccessQualifier) -> Self {
        Self { read: qualifier != AccessQualifier::WriteOnly, write: qualifier != AccessQualifier::ReadOnly }
    }

    /// What these decorations do not forbid.
    pub(crate) fn allowed_by<'m>(decorations: impl Iterator<Item = AppliedDecoration<'m>>) -> Self {
        let allowed = |decoration: AppliedDecoration<'_>| match (decoration.kind, decoration.value().into()) {
            (Decoration::NonWritable, _)
            | (Decoration::FuncParamAttr, FunctionParameterAttribute::NoWrite) => Self::READ,
            (Decoration::NonReadable, _) => Self::WRITE,
            (Decoration::FuncParamAttr, FunctionParameterAttribute::NoReadWrite) => Self::NONE,
            _ => Self::READ_WRITE,
        };
        decorations.map(allowed).fold(Self::READ_WRITE, Self::bitand)
    }
}

impl BitOr for Access {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { read: self.read | other.read, write: self.write | other.write }
    }
}

impl BitOrAssign for Access {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for Access {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self { read: self.read & other.read, write: self.write & other.write }
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match *self {
            Self::NONE => "none",
            Self::READ => "read",
            Self::WRITE => "write",
            Self::READ_WRITE => "read_write",
        })
    }
}
