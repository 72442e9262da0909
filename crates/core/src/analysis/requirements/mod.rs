//! The capabilities, extensions and version that a module's instructions need.

mod interfaces;
mod needs;
mod resources;
mod solve;
mod target;
mod types;

use std::fmt;

pub use interfaces::Interfaces;
pub use target::{Extensions, Target};

use crate::spec::{Capability, Op, Version};
use crate::{Id, Module, Section};
use needs::Needs;

/// What a module must declare.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Requirements {
    /// The lowest version that will do, with the help of every extension that the target allows.
    pub version: Version,
    /// The capabilities, in the order of their values. One may imply another.
    pub capabilities: Vec<Capability>,
    /// The extensions, sorted.
    pub extensions: Vec<&'static str>,
}

impl Requirements {
    /// What the instructions need, whatever the module's header and declarations say. Where
    /// several capabilities or extensions would do, one that the module declares is chosen.
    ///
    /// # Errors
    /// If something needs more than `target` offers, or is not in the grammar.
    pub fn of(module: &Module<'_>, target: &Target) -> Result<Self, Unmet> {
        solve::solve(&Needs::of(module)?, target)
    }

    /// Like [`Self::of`], but every capability that the module declares counts as needed, and every
    /// extension that it declares must be one that `target` allows.
    pub fn with_declared(module: &Module<'_>, target: &Target) -> Result<Self, Unmet> {
        let mut needs = Needs::of(module)?;
        needs.add_declared();
        solve::solve(&needs, target)
    }

    /// Whether every use of `capability` is found, so that a module that declares it but does not
    /// need it can drop it. Others allow what no single instruction shows.
    pub fn finds_all_uses_of(capability: Capability) -> bool {
        use Capability as C;
        matches!(
            capability,
            C::Matrix
                | C::Vector16
                | C::Float16
                | C::Float16Buffer
                | C::Float64
                | C::Int8
                | C::Int16
                | C::Int64
                | C::Int64Atomics
                | C::ImageBasic
                | C::ImageReadWrite
                | C::Pipes
                | C::PipeStorage
                | C::Groups
                | C::DeviceEnqueue
                | C::SubgroupDispatch
                | C::NamedBarrier
                | C::LiteralSampler
                | C::GenericPointer
                | C::ImageGatherExtended
                | C::StorageImageMultisample
                | C::ImageMSArray
                | C::ImageCubeArray
                | C::SampledCubeArray
                | C::Sampled1D
                | C::Image1D
                | C::SampledBuffer
                | C::ImageBuffer
                | C::SampledRect
                | C::ImageRect
                | C::InputAttachment
                | C::SparseResidency
                | C::MinLod
                | C::StorageImageExtendedFormats
                | C::StorageImageReadWithoutFormat
                | C::StorageImageWriteWithoutFormat
                | C::ImageQuery
                | C::DerivativeControl
                | C::InterpolationFunction
                | C::SampleRateShading
                | C::DrawParameters
                | C::GroupNonUniform
                | C::GroupNonUniformVote
                | C::GroupNonUniformArithmetic
                | C::GroupNonUniformBallot
                | C::GroupNonUniformShuffle
                | C::GroupNonUniformShuffleRelative
                | C::GroupNonUniformClustered
                | C::GroupNonUniformQuad
                | C::GroupNonUniformPartitionedEXT
                | C::StorageBuffer16BitAccess
                | C::UniformAndStorageBuffer16BitAccess
                | C::StoragePushConstant16
                | C::StorageInputOutput16
                | C::StorageBuffer8BitAccess
                | C::UniformAndStorageBuffer8BitAccess
                | C::StoragePushConstant8
                | C::VulkanMemoryModelDeviceScope
                | C::PhysicalStorageBufferAddresses
                | C::ShaderClockKHR
                | C::DemoteToHelperInvocation
                | C::FragmentShaderSampleInterlockEXT
                | C::FragmentShaderPixelInterlockEXT
                | C::FragmentShaderShadingRateInterlockEXT
                | C::ComputeDerivativeGroupQuadsKHR
                | C::ComputeDerivativeGroupLinearKHR
                | C::RayQueryKHR
                | C::RayTracingKHR
        )
    }
}

/// An instruction whose needs cannot be met, or cannot be known.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unmet {
    /// The instruction's index.
    pub instruction: u32,
    /// Its opcode.
    pub op: Op,
    /// The function that it is in: its name, or else its id.
    pub function: Option<String>,
    /// What it needs, as the rest of a sentence.
    pub reason: String,
}

impl Unmet {
    fn new(module: &Module<'_>, instruction: u32, reason: String) -> Self {
        let name = |id: Id| {
            let names = module.section(Section::Names).filter(|name| name.op() == Op::Name);
            let mut names = names.filter(|name| name.id(1) == id).map(|name| name.string(2));
            names.next().map_or_else(|| id.to_string(), |name| format!("{name:?}"))
        };
        let function = module.function_containing(instruction).map(|function| name(function.id()));
        let op = module.range(instruction..instruction + 1).next().map_or(Op::Nop, |found| found.op());
        Self { instruction, op, function, reason }
    }
}

impl fmt::Display for Unmet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.function {
            Some(function) => write!(f, "{} in function {function} {}", self.op, self.reason),
            None => write!(f, "{} {}", self.op, self.reason),
        }
    }
}

impl std::error::Error for Unmet {}
