//! What the consumer of a module takes.

use crate::Environment;
use crate::spec::Version;

/// The versions and extensions that a module may use. The default allows all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// The version to start from. What it has needs no extension.
    pub min_version: Version,
    /// The newest version that will do.
    pub max_version: Version,
    /// The extensions that may be used.
    pub extensions: Extensions,
}

/// A set of extensions, by name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Extensions {
    /// Every extension but these.
    AllBut(Vec<String>),
    /// These and no others.
    Only(Vec<String>),
}

impl Extensions {
    /// Every extension.
    pub const ALL: Self = Self::AllBut(Vec::new());
    /// No extension.
    pub const NONE: Self = Self::Only(Vec::new());

    /// Whether the set has this extension.
    pub fn contains(&self, extension: &str) -> bool {
        match self {
            Self::AllBut(names) => !names.iter().any(|name| name == extension),
            Self::Only(names) => names.iter().any(|name| name == extension),
        }
    }
}

impl Default for Target {
    fn default() -> Self {
        Self { min_version: Version::V1_0, max_version: Version::LATEST, extensions: Extensions::ALL }
    }
}

impl From<Environment> for Target {
    /// The versions that the environment takes, and every extension.
    fn from(environment: Environment) -> Self {
        Self { max_version: environment.spirv_version(), ..Self::default() }
    }
}
