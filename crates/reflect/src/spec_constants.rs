//! Specialisation constants.

use std::fmt;

use spirvkit_core::spec::{Decoration, Op};
use spirvkit_core::{Id, Instruction, LiteralString};
use spirvkit_eval::Scalar;

use crate::{Facts, TypeKind};

/// A constant that the host can set.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpecConstant<'m> {
    /// Its `SpecId`: the number that the host sets it by.
    pub id: u32,
    /// Its result id.
    pub result: Id,
    /// Its `OpName`.
    pub name: LiteralString<'m>,
    /// Its type.
    pub type_id: Id,
    /// The value in the module.
    pub default: Value,
    /// The value that the module was reflected with.
    pub value: Value,
}

/// The value of a scalar constant.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A Boolean.
    Bool(bool),
    /// An integer whose type has a sign.
    Signed(i64),
    /// An integer whose type has none.
    Unsigned(u64),
    /// A float of 16 or 32 bits.
    Float(f32),
    /// A float of 64 bits.
    Double(f64),
    /// The low 64 bits of any other number.
    Bits(u64),
}

impl<'m> SpecConstant<'m> {
    pub(crate) fn new(facts: &Facts<'m>, constant: Instruction<'m>) -> Option<Self> {
        let (type_id, result) = (constant.id(1), constant.id(2));
        let id = facts.decorations.value(result, Decoration::SpecId)?;
        let kind = facts.type_of(type_id).kind();
        let literal = u64::from(constant.word(4)) << 32 | u64::from(constant.word(3));
        let default = if constant.op() == Op::SpecConstantTrue { 1 } else { literal };
        let value = Value::new(kind, facts.constants().bits(result).unwrap_or(default));
        Some(Self {
            id,
            result,
            name: facts.names.of(result),
            type_id,
            default: Value::new(kind, default),
            value,
        })
    }
}

impl Value {
    pub(crate) fn new(kind: TypeKind<'_>, bits: u64) -> Self {
        match kind {
            TypeKind::Bool => Self::Bool(bits != 0),
            TypeKind::Int { width: width @ 1..=64, signed } => {
                let (raised, spare) = (bits << (64 - width), 64 - width);
                if signed { Self::Signed(raised as i64 >> spare) } else { Self::Unsigned(raised >> spare) }
            }
            TypeKind::Float { width: 16, encoding: None } => Self::Float(Scalar::F16.float(bits) as f32),
            TypeKind::Float { width: 32, encoding: None } => Self::Float(f32::from_bits(bits as u32)),
            TypeKind::Float { width: 64, encoding: None } => Self::Double(f64::from_bits(bits)),
            _ => Self::Bits(bits),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Signed(value) => value.fmt(f),
            Self::Unsigned(value) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Double(value) => write!(f, "{value:?}"),
            Self::Bits(bits) => write!(f, "{bits:#x}"),
        }
    }
}
