//! The client APIs that a module can be meant for.

use std::fmt;
use std::str::FromStr;

use crate::spec::Version;

/// A target environment, named as `--target-env` takes it: `spv1.6`, `vulkan1.3`, `opencl2.2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Environment {
    /// Only the rules of this version of the SPIR-V specification.
    Universal(Version),
    /// Vulkan 1.`minor`.
    Vulkan { minor: u8 },
    /// Vulkan 1.1 with `VK_KHR_spirv_1_4`.
    Vulkan1_1Spirv1_4,
    /// OpenCL `major`.`minor`, in the full or the embedded profile.
    OpenCl { major: u8, minor: u8, embedded: bool },
    /// OpenGL 4.`minor`.
    OpenGl { minor: u8 },
}

impl Environment {
    /// Every environment that has a name.
    pub fn all() -> impl Iterator<Item = Self> {
        let universal = (0..=Version::LATEST.minor()).map(|minor| Self::Universal(Version::new(1, minor)));
        let vulkan = (0..=4).map(|minor| Self::Vulkan { minor }).chain([Self::Vulkan1_1Spirv1_4]);
        let opencl = [(1, 2), (2, 0), (2, 1), (2, 2), (3, 0)]
            .into_iter()
            .flat_map(|(major, minor)| [false, true].map(|embedded| Self::OpenCl { major, minor, embedded }));
        universal.chain(vulkan).chain(opencl).chain([0, 1, 2, 3, 5].map(|minor| Self::OpenGl { minor }))
    }

    /// The newest version of SPIR-V that it takes.
    pub fn spirv_version(self) -> Version {
        match self {
            Self::Universal(version) => version,
            Self::Vulkan { minor: 0 } | Self::OpenGl { .. } => Version::V1_0,
            Self::Vulkan { minor: 1 } => Version::V1_3,
            Self::Vulkan1_1Spirv1_4 => Version::V1_4,
            Self::Vulkan { minor: 2 } => Version::V1_5,
            Self::Vulkan { .. } => Version::V1_6,
            // An OpenCL 3.0 device states which versions it takes, and may take any.
            Self::OpenCl { major: 3.., .. } => Version::LATEST,
            Self::OpenCl { major: 2, minor: 2, .. } => Version::V1_2,
            Self::OpenCl { .. } => Version::V1_0,
        }
    }

    /// The `x` of Vulkan 1.`x`, if this is Vulkan.
    pub fn vulkan_minor(self) -> Option<u8> {
        match self {
            Self::Vulkan { minor } => Some(minor),
            Self::Vulkan1_1Spirv1_4 => Some(1),
            _ => None,
        }
    }

    /// Whether this is any version of Vulkan.
    #[inline]
    pub fn is_vulkan(self) -> bool {
        matches!(self, Self::Vulkan { .. } | Self::Vulkan1_1Spirv1_4)
    }

    /// Whether this is any version of OpenCL.
    #[inline]
    pub fn is_opencl(self) -> bool {
        matches!(self, Self::OpenCl { .. })
    }

    /// Whether this is any version of OpenGL.
    #[inline]
    pub fn is_opengl(self) -> bool {
        matches!(self, Self::OpenGl { .. })
    }
}

impl Default for Environment {
    fn default() -> Self {
        Self::Universal(Version::LATEST)
    }
}

impl fmt::Display for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Universal(version) => write!(f, "spv{version}"),
            Self::Vulkan { minor } => write!(f, "vulkan1.{minor}"),
            Self::Vulkan1_1Spirv1_4 => f.write_str("vulkan1.1spv1.4"),
            Self::OpenCl { major, minor, embedded } => {
                write!(f, "opencl{major}.{minor}{}", if embedded { "embedded" } else { "" })
            }
            Self::OpenGl { minor } => write!(f, "opengl4.{minor}"),
        }
    }
}

/// The error of parsing a name that no [`Environment`] has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownEnvironment;

impl fmt::Display for UnknownEnvironment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = Environment::all().map(|environment| environment.to_string()).collect();
        write!(f, "the target environments are {}", names.join(", "))
    }
}

impl std::error::Error for UnknownEnvironment {}

impl FromStr for Environment {
    type Err = UnknownEnvironment;

    fn from_str(name: &str) -> Result<Self, UnknownEnvironment> {
        Self::all().find(|environment| environment.to_string() == name).ok_or(UnknownEnvironment)
    }
}
