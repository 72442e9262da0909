//! Capabilities and extensions as an environment allows them, and debug instructions.

use super::prelude::*;
use crate::scan::availability::need_capability;
use spirvkit_core::Environment;

rules! {
    ALLOWED = "capability-not-allowed": "The environment supports each declared capability.";
    EXTENSION = "extension-version": "An extension is declared only in the versions that it was written for.";
    DEBUG = "debug-target": "OpMemberName names a member of a structure, and OpLine a string.";
}

pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        check(&[Op::Capability], capability),
        check(&[Op::Extension], extension),
        check(&[Op::MemberName], member_name),
        check(&[Op::Line], line),
    ],
    module: None,
};

fn capability(at: Site<'_>) -> Check {
    let (cx, capability) = (at.cx, Capability(at.word(1)));
    let Some(entry) = capability.entry() else { return Ok(()) };
    let is_core = match cx.env {
        Environment::Vulkan { .. } => is_in_vulkan(capability, entry, cx.env),
        Environment::OpenCl { major, minor, embedded } => {
            is_in_opencl(cx, capability, (major, minor), embedded)
        }
        _ => true,
    };
    let is_allowed = is_core || entry.extensions.iter().any(|extension| cx.has_extension(extension));
    require!(at, is_allowed, ALLOWED, "{} has no {capability}, and no declared extension adds it", cx.env);
    if capability == Capability::CooperativeMatrixKHR && cx.has(Capability::Shader) {
        need_capability(at, "a shader with cooperative matrices", &[Capability::VulkanMemoryModel])?;
    }
    Ok(())
}

/// Vulkan takes every capability of its version of SPIR-V that is not for kernels or OpenGL.
fn is_in_vulkan(capability: Capability, entry: &Entry, env: Environment) -> bool {
    use Capability as C;
    #[rustfmt::skip]
    let is_foreign = matches!(capability,
        C::Addresses | C::Linkage | C::Kernel | C::Vector16 | C::Float16Buffer | C::ImageBasic
        | C::ImageReadWrite | C::ImageMipmap | C::Pipes | C::Groups | C::DeviceEnqueue | C::LiteralSampler
        | C::AtomicStorage | C::ImageRect | C::SampledRect | C::GenericPointer | C::SubgroupDispatch
        | C::NamedBarrier | C::PipeStorage | C::UniformDecoration);
    !is_foreign && entry.first_version.is_some_and(|first| first <= env.spirv_version())
}

fn is_in_opencl(cx: &Context<'_>, capability: Capability, version: (u8, u8), is_embedded: bool) -> bool {
    use Capability as C;
    match capability {
        C::Addresses | C::Float16Buffer | C::Int16 | C::Int8 | C::Kernel | C::Linkage | C::Vector16 => true,
        C::Float16 | C::Float64 | C::ImageBasic => true,
        C::Int64 => !is_embedded || version >= (3, 0),
        C::LiteralSampler | C::Sampled1D | C::Image1D | C::SampledBuffer | C::ImageBuffer => {
            cx.has(C::ImageBasic)
        }
        C::DeviceEnqueue | C::GenericPointer | C::Groups | C::Pipes | C::ImageReadWrite => version >= (2, 0),
        C::SubgroupDispatch | C::PipeStorage => version >= (2, 2),
        // OpenCL extensions bring these without any SPIR-V extension, and 3.0 makes all optional.
        C::Int64Atomics | C::ImageMipmap | C::NamedBarrier | C::UniformDecoration => version >= (3, 0),
        C::DotProduct | C::DotProductInput4x8Bit | C::DotProductInput4x8BitPacked => version >= (3, 0),
        _ => version >= (3, 0) && (C::GroupNonUniform..=C::GroupNonUniformClustered).contains(&capability),
    }
}

fn extension(at: Site<'_>) -> Check {
    let (name, version) = (at.string(1), at.cx.version);
    let first = match name.0 {
        b"SPV_KHR_vulkan_memory_model" | b"SPV_QCOM_cooperative_matrix_conversion" => Version::V1_3,
        b"SPV_KHR_workgroup_memory_explicit_layout"
        | b"SPV_EXT_mesh_shader"
        | b"SPV_KHR_opacity_micromap"
        | b"SPV_NV_shader_invocation_reorder"
        | b"SPV_EXT_shader_invocation_reorder"
        | b"SPV_NV_cluster_acceleration_structure"
        | b"SPV_NV_linear_swept_spheres"
        | b"SPV_QCOM_image_processing"
        | b"SPV_QCOM_image_processing2" => Version::V1_4,
        _ => return Ok(()),
    };
    require!(at, version >= first, EXTENSION, "{name:?} needs SPIR-V {first}, but this is {version}");
    Ok(())
}

fn member_name(at: Site<'_>) -> Check {
    let (id, member, ty) = (at.id(1), at.word(2), at.cx.ty(at.id(1)));
    require!(at, ty.op == Op::TypeStruct, DEBUG, "{id} must be a structure, but is an {}", at.cx.op_of(id));
    require!(at, member < ty.count, DEBUG, "{id} has {} members, and so no member {member}", ty.count);
    Ok(())
}

fn line(at: Site<'_>) -> Check {
    let (file, op) = (at.id(1), at.cx.op_of(at.id(1)));
    require!(at, op == Op::String, DEBUG, "the file {file} must be an OpString, but is an {op}");
    Ok(())
}
