//! What to validate against.

use spirvkit_core::{Environment, limits};

use crate::Rule;

/// The environment, limits and relaxations of a validation.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whose rules apply besides the specification's.
    pub environment: Environment,
    /// Apply exactly spirv-val's rules: none that are [`Rule::extra`], and those that are [`Rule::compat_only`].
    pub compat: bool,
    /// Rules to drop.
    pub allowed: Vec<Rule>,
    /// The universal limits, which a client API may raise.
    pub limits: Limits,
    /// Let pointers be stored and returned under logical addressing.
    pub relax_logical_pointer: bool,
    /// Lay blocks out as `VK_KHR_relaxed_block_layout` does. Vulkan 1.1 and later always do.
    pub relax_block_layout: bool,
    /// Lay uniform buffers out as `VK_KHR_uniform_buffer_standard_layout` does.
    pub uniform_buffer_standard_layout: bool,
    /// Lay blocks out as `VK_EXT_scalar_block_layout` does.
    pub scalar_block_layout: bool,
    /// Lay `Workgroup` blocks out by the scalar rules.
    pub workgroup_scalar_block_layout: bool,
    /// Check no block's layout.
    pub skip_block_layout: bool,
    /// Let a structure be stored through a pointer to another with the same layout.
    pub relax_struct_store: bool,
    /// Allow `LocalSizeId` where the environment does not.
    pub allow_local_size_id: bool,
    /// Allow the `Offset` image operand where the environment does not.
    pub allow_offset_texture_operand: bool,
    /// Allow bit instructions on other widths than 32 in Vulkan.
    pub allow_vulkan_32_bit_bitwise: bool,
    /// Allow what HLSL compilers write before legalisation. Implies `relax_logical_pointer`.
    pub before_hlsl_legalization: bool,
    /// The layout in a descriptor heap of buffers and acceleration structures.
    pub buffer_descriptor_layout: Option<DescriptorLayout>,
    /// The layout in a descriptor heap of images and sampled images.
    pub image_descriptor_layout: Option<DescriptorLayout>,
    /// The layout in a descriptor heap of samplers.
    pub sampler_descriptor_layout: Option<DescriptorLayout>,
    /// The layout in a descriptor heap of tensors.
    pub tensor_descriptor_layout: Option<DescriptorLayout>,
}

impl Options {
    /// The default options for an environment.
    pub fn new(environment: Environment) -> Self {
        Self { environment, ..Self::default() }
    }

    pub(crate) fn applies(&self, rule: Rule) -> bool {
        let is_of_other_mode = if self.compat { rule.extra } else { rule.compat_only };
        !(is_of_other_mode || self.allowed.iter().any(|allowed| allowed.id == rule.id))
    }

    pub(crate) fn relaxes_logical_pointers(&self) -> bool {
        self.relax_logical_pointer || self.before_hlsl_legalization
    }
}

/// The size and alignment of a descriptor, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct DescriptorLayout {
    pub size: u32,
    pub alignment: u32,
}

/// The most that a module may have of each thing. The defaults are those of section 2.17.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Limits {
    pub struct_members: u32,
    pub struct_depth: u32,
    pub local_variables: u32,
    pub global_variables: u32,
    pub switch_branches: u32,
    pub function_args: u32,
    pub control_flow_nesting_depth: u32,
    pub access_chain_indexes: u32,
    pub id_bound: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            struct_members: limits::UNIVERSAL_STRUCT_MEMBERS,
            struct_depth: limits::UNIVERSAL_STRUCT_DEPTH,
            local_variables: limits::UNIVERSAL_LOCAL_VARIABLES,
            global_variables: limits::UNIVERSAL_GLOBAL_VARIABLES,
            switch_branches: limits::UNIVERSAL_SWITCH_CASES,
            function_args: limits::UNIVERSAL_PARAMETERS,
            control_flow_nesting_depth: limits::UNIVERSAL_CONTROL_FLOW_DEPTH,
            access_chain_indexes: limits::UNIVERSAL_INDEXES,
            id_bound: limits::UNIVERSAL_ID_BOUND,
        }
    }
}
