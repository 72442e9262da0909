//! The ways to name a parameter on the command line.

use std::fmt;
use std::str::FromStr;

use crate::printable;
use crate::run::{Kernel, Parameter};

use super::data::Data;
use crate::cli::failure::{Failure, Outcome};

/// `TARGET=VALUE`
#[derive(Clone)]
pub struct Assignment {
    pub target: Target,
    pub value: String,
}

/// An index, `SET.BINDING`, `SET.BINDING.ELEMENT`, `push`, or a name.
#[derive(Clone)]
pub struct Target(pub String);

impl FromStr for Assignment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (target, value) = text
            .split_once('=')
            .filter(|(target, value)| !target.is_empty() && !value.is_empty())
            .ok_or("it needs both sides of a `=`")?;
        Ok(Self { target: Target(target.into()), value: value.into() })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", printable(&self.0))
    }
}

impl Target {
    /// The index of the parameter.
    pub fn find(&self, kernel: &Kernel) -> Outcome<usize> {
        let numbers: Vec<u32> =
            self.0.split('.').map(str::parse).collect::<Result<_, _>>().unwrap_or_default();
        let is_meant = |(index, parameter): (usize, &Parameter)| match (&numbers[..], parameter.binding) {
            ([], _) => {
                parameter.name.as_ref() == Some(&self.0) || (self.0 == "push" && parameter.is_push_constant)
            }
            (&[wanted], _) => index == wanted as usize,
            ([set, binding], Some(at)) => (*set, *binding) == (at.set, at.binding),
            (&[set, binding, element], Some(at)) => {
                (set, binding, Some(element)) == (at.set, at.binding, at.element)
            }
            _ => false,
        };
        let found = kernel.parameters().iter().enumerate().position(is_meant);
        found.ok_or_else(|| Failure::Usage(format!("there is no argument {self}\n{}", kernel.signature())))
    }

    /// The index of the argument that holds what is to be saved.
    pub fn find_saved(&self, kernel: &Kernel, data: &[Data]) -> Outcome<usize> {
        let mut index = self.find(kernel)?;
        while let Data::SameAs(other) = data[index]
            && other < index
        {
            index = other;
        }
        if data[index].contents().is_some() {
            Ok(index)
        } else {
            Err(Failure::Usage(format!("argument {self} holds nothing to save")))
        }
    }
}
