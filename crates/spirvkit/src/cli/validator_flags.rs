//! The limits and relaxations that every command which validates takes.

use crate::Environment;
use crate::val::{DescriptorLayout, Limits, Options};

/// Declares the flags, each named after its field of [`Options`] or [`Limits`].
macro_rules! validator_flags {
    (
        switches { $($(#[$switch_meta:meta])* $switch:ident,)* }
        layouts { $($(#[$layout_meta:meta])* $layout:ident,)* }
        limits { $($(#[$limit_meta:meta])* $limit:ident: $flag:literal,)* }
    ) => {
        #[derive(clap::Args)]
        #[command(next_help_heading = "Validator options")]
        pub struct ValidatorFlags {
            $(#[arg(long)] $(#[$switch_meta])* $switch: bool,)*
            $($(#[$layout_meta])* #[arg(long, value_name = "SIZE:ALIGN", value_parser = parse_layout)]
            $layout: Option<DescriptorLayout>,)*
            $($(#[$limit_meta])* #[arg(long = $flag, value_name = "N")] $limit: Option<u32>,)*
        }

        impl ValidatorFlags {
            pub fn options(&self, environment: Environment) -> Options {
                let limits = Limits { $($limit: self.$limit.unwrap_or(Limits::default().$limit),)* };
                Options { $($switch: self.$switch,)* $($layout: self.$layout,)* limits, ..Options::new(environment) }
            }
        }
    };
}

validator_flags! {
    switches {
        /// Let pointers be stored and returned under logical addressing
        relax_logical_pointer,
        /// Lay blocks out as VK_KHR_relaxed_block_layout does (the default from Vulkan 1.1)
        relax_block_layout,
        /// Lay uniform buffers out as VK_KHR_uniform_buffer_standard_layout does
        uniform_buffer_standard_layout,
        /// Lay blocks out as VK_EXT_scalar_block_layout does
        scalar_block_layout,
        /// Lay Workgroup blocks out by the scalar rules
        workgroup_scalar_block_layout,
        /// Check no block's layout
        skip_block_layout,
        /// Let a structure be stored through a pointer to another with the same layout
        relax_struct_store,
        /// Allow LocalSizeId where the environment does not
        #[arg(long = "allow-localsizeid")]
        allow_local_size_id,
        /// Allow the Offset image operand where the environment does not
        allow_offset_texture_operand,
        /// Allow bit instructions on other widths than 32 in Vulkan
        allow_vulkan_32_bit_bitwise,
        /// Allow what HLSL compilers write before legalisation
        before_hlsl_legalization,
    }
    layouts {
        /// The layout in a descriptor heap of buffers and acceleration structures
        buffer_descriptor_layout,
        /// The layout in a descriptor heap of images and sampled images
        image_descriptor_layout,
        /// The layout in a descriptor heap of samplers
        sampler_descriptor_layout,
        /// The layout in a descriptor heap of tensors
        tensor_descriptor_layout,
    }
    limits {
        /// The most members in a structure
        struct_members: "max-struct-members",
        /// The deepest nesting of structures
        struct_depth: "max-struct-depth",
        /// The most variables in functions
        local_variables: "max-local-variables",
        /// The most module-scope variables
        global_variables: "max-global-variables",
        /// The most cases in a switch
        switch_branches: "max-switch-branches",
        /// The most parameters of a function
        function_args: "max-function-args",
        /// The deepest nesting of structured control flow
        control_flow_nesting_depth: "max-control-flow-nesting-depth",
        /// The most indexes in an access chain
        access_chain_indexes: "max-access-chain-indexes",
        /// The highest id bound
        id_bound: "max-id-bound",
    }
}

fn parse_layout(text: &str) -> Result<DescriptorLayout, &'static str> {
    text.split_once(':')
        .and_then(|(size, alignment)| {
            Some(DescriptorLayout { size: size.parse().ok()?, alignment: alignment.parse().ok()? })
        })
        .filter(|layout| layout.size > 0 && layout.alignment.is_power_of_two())
        .ok_or("expected a size above 0 and an alignment that is a power of two, such as 32:16")
}
