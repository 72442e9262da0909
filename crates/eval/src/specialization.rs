//! Values for specialisation constants.

use std::fmt;
use std::str::FromStr;

use crate::Scalar;

/// A value for the constants that have one `SpecId`. It parses from `ID=VALUE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Specialization {
    /// The `SpecId`.
    pub id: u32,
    /// The value that replaces the default.
    pub value: SpecValue,
}

/// The value of a [`Specialization`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SpecValue {
    /// Text that is read by the constant's type, as [`Scalar::parse`] does.
    Text(String),
    /// The value's bits. For a Boolean, anything but zero is true.
    Bits(u64),
}

/// Why a [`Specialization`] cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SpecializationError {
    /// This text is not `ID=VALUE`.
    Syntax(String),
    /// No constant has this `SpecId`.
    UnknownId(u32),
    /// The value is not one of the constant's type.
    WrongValue(Specialization, Scalar),
    /// The constant with this `SpecId` has a type that is not a [`Scalar`].
    UnsupportedType(u32),
}

impl Specialization {
    /// Gives the constants with `SpecId` `id` a value such as `7`, `0.5` or `true`.
    pub fn new(id: u32, value: impl fmt::Display) -> Self {
        Self { id, value: SpecValue::Text(value.to_string()) }
    }

    /// The value's bits, for a constant of type `scalar`.
    pub fn bits(&self, scalar: Scalar) -> Result<u64, SpecializationError> {
        let bits = match self.value {
            SpecValue::Text(ref text) => scalar.parse(text),
            SpecValue::Bits(bits) if scalar == Scalar::Bool => Some((bits != 0).into()),
            SpecValue::Bits(bits) => (bits <= scalar.mask()).then_some(bits),
        };
        bits.ok_or_else(|| SpecializationError::WrongValue(self.clone(), scalar))
    }
}

impl FromStr for Specialization {
    type Err = SpecializationError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (id, value) = text.split_once('=').filter(|(_, value)| !value.trim().is_empty())?;
            Some(Self::new(id.trim().parse().ok()?, value.trim()))
        };
        parse().ok_or_else(|| SpecializationError::Syntax(text.to_owned()))
    }
}

impl fmt::Display for SpecializationError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syntax(text) => write!(f, "{text:?} is not of the form ID=VALUE, with a number as the ID"),
            Self::UnknownId(id) => write!(f, "no specialisation constant has SpecId {id}"),
            Self::WrongValue(Specialization { id, value }, scalar) => {
                write!(f, "the constant with SpecId {id} is of type {scalar} and cannot hold ")?;
                match value {
                    SpecValue::Text(text) => write!(f, "{text:?}"),
                    SpecValue::Bits(bits) => write!(f, "the bits {bits:#x}"),
                }
            }
            Self::UnsupportedType(id) => {
                write!(f, "the type of the constant with SpecId {id} is not supported")
            }
        }
    }
}

impl std::error::Error for SpecializationError {}
