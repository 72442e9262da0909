//! Descriptor bindings and push constants.

use std::fmt;
use std::ops::Range;

use spirvkit_core::limits::MAX_REFLECTED_NESTING;
use spirvkit_core::spec::{BuiltIn, Decoration, Dim, Op, StorageClass};
use spirvkit_core::{Id, LiteralString};

use crate::{Access, Facts, Length, ReflectError, Type, TypeKind, Variable};

/// A resource that the host binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding<'m> {
    /// Its `DescriptorSet`; zero without one, as in OpenGL.
    pub set: u32,
    /// Its `Binding`. Several variables may share one.
    pub binding: u32,
    /// The variable's name or, for a block without an instance name, the block's.
    pub name: LiteralString<'m>,
    /// The sort of descriptor.
    pub kind: BindingKind,
    /// How many descriptors: 1, or the product of an array's dimensions.
    pub count: Length,
    /// The variable's result id.
    pub variable: Id,
    /// The type of one descriptor: a block, an image, a sampler and so on.
    pub type_id: Id,
    /// The bytes of a buffer's block, up to the end of its last member or the start of its runtime array.
    pub size: Option<u64>,
    /// What its kind and its `NonReadable` and `NonWritable` decorations allow.
    pub allowed: Access,
    /// What all entry points together do with it, or `None` if none uses it.
    pub access: Option<Access>,
    /// Its `InputAttachmentIndex`.
    pub input_attachment_index: Option<u32>,
    /// The variable that holds its counter, for HLSL's append, consume and counted buffers.
    pub counter: Option<Id>,
}

macro_rules! binding_kinds {
    ($($(#[$doc:meta])* $kind:ident = $name:literal, $descriptor_type:expr;)*) => {
        /// The sort of a descriptor. It shows in snake case: `uniform_buffer`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum BindingKind {
            $($(#[$doc])* $kind,)*
        }

        impl BindingKind {
            /// The value of Vulkan's `VkDescriptorType`, where there is one.
            pub fn descriptor_type(self) -> Option<u32> {
                match self {
                    $(Self::$kind => $descriptor_type,)*
                }
            }
        }

        impl fmt::Display for BindingKind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self {
                    $(Self::$kind => $name,)*
                })
            }
        }
    };
}

binding_kinds! {
    /// A sampler by itself.
    Sampler = "sampler", Some(0);
    /// An image with its sampler.
    CombinedImageSampler = "combined_image_sampler", Some(1);
    /// An image for sampling, without a sampler.
    SampledImage = "sampled_image", Some(2);
    /// An image for loads, stores and atomics.
    StorageImage = "storage_image", Some(3);
    /// A read-only buffer of texels.
    UniformTexelBuffer = "uniform_texel_buffer", Some(4);
    /// A writable buffer of texels.
    StorageTexelBuffer = "storage_texel_buffer", Some(5);
    /// A read-only block.
    UniformBuffer = "uniform_buffer", Some(6);
    /// A writable block.
    StorageBuffer = "storage_buffer", Some(7);
    /// A subpass input.
    InputAttachment = "input_attachment", Some(10);
    /// A scene for ray tracing.
    AccelerationStructure = "acceleration_structure", Some(1_000_150_000);
    /// An image decorated `WeightTextureQCOM`.
    WeightImage = "weight_image", Some(1_000_440_000);
    /// An image decorated `BlockMatchTextureQCOM`.
    BlockMatchImage = "block_match_image", Some(1_000_440_001);
    /// An `OpTypeTensorARM`.
    Tensor = "tensor", Some(1_000_460_000);
    /// OpenGL's atomic counter.
    AtomicCounter = "atomic_counter", None;
    /// Anything else: its type says what.
    Other = "other", None;
}

/// One way in which an entry point indexes a descriptor heap (`SPV_EXT_descriptor_heap`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HeapUse {
    /// The built-in: `ResourceHeapEXT` or `SamplerHeapEXT`.
    pub heap: BuiltIn,
    /// The type that the heap is indexed as, or [`Id::NONE`] if its pointer is used in another way.
    pub type_id: Id,
    /// The sort of descriptor, if that type is an array of descriptors.
    pub kind: BindingKind,
}

impl HeapUse {
    pub(crate) fn new(facts: &Facts<'_>, heap: BuiltIn, type_id: Id) -> Self {
        let kind = match facts.type_of(type_id).kind() {
            TypeKind::Array { element, .. } => {
                let buffer =
                    facts.module.definition(element.id()).filter(|found| found.op() == Op::TypeBufferEXT);
                kind_of(element, buffer.map_or(StorageClass::UniformConstant, |buffer| buffer.word(2).into()))
            }
            _ => BindingKind::Other,
        };
        Self { heap, type_id, kind }
    }
}

/// A block of push constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PushConstants<'m> {
    /// The variable's name or, without an instance name, the block's.
    pub name: LiteralString<'m>,
    /// The variable's result id.
    pub variable: Id,
    /// The block.
    pub type_id: Id,
    /// The lowest offset of a member.
    pub offset: u64,
    /// The bytes from offset zero to the end of the last member.
    pub size: Option<u64>,
}

impl<'m> PushConstants<'m> {
    pub(crate) fn new(facts: &Facts<'m>, variable: &Variable<'m>) -> Self {
        let block = facts.type_of(variable.type_id);
        Self {
            name: name_of(facts, variable, block),
            variable: variable.id,
            type_id: block.id(),
            offset: block.members().filter_map(|member| member.offset()).min().unwrap_or(0),
            size: block.size(),
        }
    }

    /// The bytes that a `VkPushConstantRange` must cover, widened to multiples of four as Vulkan asks.
    pub fn range(&self) -> Option<Range<u64>> {
        Some(self.offset / 4 * 4..self.size?.checked_next_multiple_of(4)?)
    }
}

pub(crate) fn bindings<'m>(
    facts: &Facts<'m>,
    variables: &[Variable<'m>],
) -> Result<Vec<Binding<'m>>, ReflectError> {
    let mut bindings = Vec::new();
    for variable in variables {
        if let Some(binding) = variable.binding {
            bindings.push(Binding::new(facts, variable, binding)?);
        }
    }
    bindings.sort_by_key(|binding| (binding.set, binding.binding));
    Ok(bindings)
}

impl<'m> Binding<'m> {
    fn new(facts: &Facts<'m>, variable: &Variable<'m>, binding: u32) -> Result<Self, ReflectError> {
        let (descriptor, count) = descriptors(facts, variable)?;
        let kind = kind_of(descriptor, variable.storage_class);
        let is_buffer = matches!(kind, BindingKind::UniformBuffer | BindingKind::StorageBuffer);
        let decorations = facts.decorations.of(variable.id);
        let mut found = Self {
            set: 0,
            binding,
            name: name_of(facts, variable, descriptor),
            kind,
            count,
            variable: variable.id,
            type_id: descriptor.id(),
            size: if is_buffer { descriptor.size() } else { None },
            allowed: allowed_by_type(kind, descriptor) & Access::allowed_by(decorations.clone()),
            access: None,
            input_attachment_index: None,
            counter: None,
        };
        for decoration in decorations {
            match decoration.kind {
                Decoration::DescriptorSet => found.set = decoration.value(),
                Decoration::InputAttachmentIndex => found.input_attachment_index = Some(decoration.value()),
                Decoration::CounterBuffer => found.counter = Some(Id(decoration.value())),
                Decoration::WeightTextureQCOM => found.kind = BindingKind::WeightImage,
                Decoration::BlockMatchTextureQCOM => found.kind = BindingKind::BlockMatchImage,
                _ => {}
            }
        }
        Ok(found)
    }
}

fn name_of<'m>(facts: &Facts<'m>, variable: &Variable<'m>, block: Type<'_>) -> LiteralString<'m> {
    let is_anonymous_block = variable.name.0.is_empty() && matches!(block.kind(), TypeKind::Struct);
    if is_anonymous_block { facts.names.of(block.id()) } else { variable.name }
}

/// The type of one descriptor of the variable, and how many there are.
fn descriptors<'r>(
    facts: &'r Facts<'r>,
    variable: &Variable<'_>,
) -> Result<(Type<'r>, Length), ReflectError> {
    let (mut descriptor, mut count) = (facts.type_of(variable.type_id), Length::Fixed(1));
    for _ in 0..=MAX_REFLECTED_NESTING {
        let TypeKind::Array { element, length } = descriptor.kind() else { return Ok((descriptor, count)) };
        descriptor = element;
        count = match (count, length) {
            (Length::Fixed(outer), Length::Fixed(inner)) => {
                Length::Fixed(outer.checked_mul(inner).ok_or(ReflectError::TooManyDescriptors(variable.id))?)
            }
            (Length::Fixed(_), open) | (open, _) => open,
        };
    }
    Err(ReflectError::TooManyDimensions(variable.id))
}

/// The table "Shader Resource and Descriptor Type Correspondence" of the Vulkan specification.
fn kind_of(descriptor: Type<'_>, class: StorageClass) -> BindingKind {
    let is_buffer_block = || descriptor.decorations().any(|found| found.kind == Decoration::BufferBlock);
    match (class, descriptor.kind()) {
        (StorageClass::StorageBuffer, _) => BindingKind::StorageBuffer,
        (StorageClass::Uniform, _) if is_buffer_block() => BindingKind::StorageBuffer,
        (StorageClass::Uniform, _) => BindingKind::UniformBuffer,
        (StorageClass::AtomicCounter, _) => BindingKind::AtomicCounter,
        (_, TypeKind::SampledImage(image)) if image.dim == Dim::Buffer => BindingKind::UniformTexelBuffer,
        (_, TypeKind::SampledImage(_)) => BindingKind::CombinedImageSampler,
        (_, TypeKind::Image(image)) => match (image.dim, image.sampled) {
            (Dim::SubpassData, _) => BindingKind::InputAttachment,
            (_, None) => BindingKind::Other,
            (Dim::Buffer, Some(true)) => BindingKind::UniformTexelBuffer,
            (Dim::Buffer, Some(false)) => BindingKind::StorageTexelBuffer,
            (_, Some(true)) => BindingKind::SampledImage,
            (_, Some(false)) => BindingKind::StorageImage,
        },
        (_, TypeKind::Other(Op::TypeSampler)) => BindingKind::Sampler,
        (_, TypeKind::Other(Op::TypeAccelerationStructureKHR)) => BindingKind::AccelerationStructure,
        (_, TypeKind::Other(Op::TypeTensorARM)) => BindingKind::Tensor,
        _ => BindingKind::Other,
    }
}

fn allowed_by_type(kind: BindingKind, descriptor: Type<'_>) -> Access {
    match kind {
        BindingKind::StorageBuffer => (descriptor.members())
            .map(|member| Access::allowed_by(member.decorations()))
            .reduce(|one, other| one | other)
            .unwrap_or(Access::READ_WRITE),
        BindingKind::StorageImage
        | BindingKind::StorageTexelBuffer
        | BindingKind::Tensor
        | BindingKind::AtomicCounter
        | BindingKind::Other => Access::READ_WRITE,
        _ => Access::READ,
    }
}
