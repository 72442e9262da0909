//! Choosing capabilities, extensions and a version that meet a module's needs.

use std::collections::BTreeSet;

use super::needs::{Need, Needs};
use super::{Requirements, Target, Unmet};
use crate::spec::{AddressingModel, Capability, Version};
use crate::{LiteralString, Section};

/// The version that an extension's own specification asks for, which the grammar does not state.
fn version_for(extension: &str) -> Version {
    match extension {
        "SPV_KHR_float_controls2" => Version::V1_2,
        "SPV_EXT_long_vector"
        | "SPV_EXT_physical_storage_buffer"
        | "SPV_EXT_shader_subgroup_partitioned"
        | "SPV_KHR_cooperative_matrix"
        | "SPV_KHR_physical_storage_buffer"
        | "SPV_KHR_quad_control"
        | "SPV_KHR_subgroup_rotate"
        | "SPV_KHR_subgroup_uniform_control_flow"
        | "SPV_KHR_vulkan_memory_model"
        | "SPV_NV_cooperative_matrix"
        | "SPV_NV_shader_sm_builtins"
        | "SPV_NV_shader_subgroup_partitioned"
        | "SPV_QCOM_cooperative_matrix_conversion" => Version::V1_3,
        "SPV_AMDX_shader_enqueue"
        | "SPV_EXT_mesh_shader"
        | "SPV_EXT_opacity_micromap"
        | "SPV_EXT_shader_invocation_reorder"
        | "SPV_KHR_opacity_micromap"
        | "SPV_KHR_ray_cull_mask"
        | "SPV_KHR_ray_tracing"
        | "SPV_KHR_ray_tracing_position_fetch"
        | "SPV_KHR_workgroup_memory_explicit_layout"
        | "SPV_NV_cluster_acceleration_structure"
        | "SPV_NV_displacement_micromap"
        | "SPV_NV_linear_swept_spheres"
        | "SPV_NV_ray_tracing_motion_blur"
        | "SPV_NV_shader_invocation_reorder"
        | "SPV_QCOM_image_processing"
        | "SPV_QCOM_image_processing2"
        | "SPV_QCOM_image_processing3" => Version::V1_4,
        "SPV_ARM_cooperative_matrix_layouts"
        | "SPV_NV_cooperative_matrix2"
        | "SPV_NV_cooperative_matrix_decode_vector"
        | "SPV_NV_cooperative_vector"
        | "SPV_NV_tensor_addressing" => Version::V1_6,
        _ => Version::V1_0,
    }
}

/// `capabilities` and all that they implicitly declare.
fn with_implied(capabilities: impl IntoIterator<Item = Capability>) -> BTreeSet<Capability> {
    let (mut all, mut pending) = (BTreeSet::new(), Vec::from_iter(capabilities));
    while let Some(capability) = pending.pop() {
        if all.insert(capability) {
            pending.extend(capability.entry().map_or(&[][..], |entry| entry.capabilities));
        }
    }
    all
}

fn is_vendor_specific(name: &str) -> bool {
    ["NV", "AMD", "INTEL", "ALTERA", "QCOM", "ARM", "GOOGLE"].iter().any(|vendor| name.contains(vendor))
}

struct Solver<'s> {
    needs: &'s Needs<'s>,
    target: &'s Target,
    declared_capabilities: BTreeSet<Capability>,
    declared_extensions: BTreeSet<LiteralString<'s>>,
    capabilities: BTreeSet<Capability>,
}

pub(super) fn solve(needs: &Needs<'_>, target: &Target) -> Result<Requirements, Unmet> {
    let module = needs.module;
    let mut solver = Solver {
        needs,
        target,
        declared_capabilities: with_implied(needs.declared.iter().copied()),
        declared_extensions: module
            .section(Section::Extensions)
            .map(|extension| extension.string(1))
            .collect(),
        capabilities: BTreeSet::new(),
    };
    let features = solver.choose_capabilities();
    let mut version = target.min_version.min(target.max_version);
    for feature in &features {
        version = version.max(solver.lowest_version(feature).ok_or_else(|| solver.unavailable(feature))?);
    }
    let mut extensions = BTreeSet::new();
    for feature in &features {
        if let Some(last) = feature.last_version.filter(|&last| last < version) {
            return Err(
                solver.unmet(feature, format!("is gone after SPIR-V {last}, but {version} is needed"))
            );
        }
        if feature.first_version.is_none_or(|first| first > version) {
            let usable =
                solver.allowed_extensions(feature).filter(|name| solver.version_for(name) <= version);
            extensions.extend(usable.min_by_key(|&name| {
                (
                    !extensions.contains(name),
                    !solver.declared_extensions.contains(&name.into()),
                    is_vendor_specific(name),
                )
            }));
        }
    }
    let capabilities = solver.capabilities.into_iter().collect();
    Ok(Requirements { version, capabilities, extensions: extensions.into_iter().collect() })
}

impl Solver<'_> {
    /// Returns what must then come from a version or an extension, the narrowest choices first.
    fn choose_capabilities(&mut self) -> Vec<Need> {
        let mut needs = self.needs.list.clone();
        needs.sort_by_key(|need| need.capabilities.len());
        let mut features = Vec::new();
        for need in needs {
            let chosen = with_implied(self.capabilities.iter().copied());
            let best = need.capabilities.iter().copied().min_by_key(|&capability| {
                let is_chosen = chosen.contains(&capability);
                (!is_chosen, !self.declared_capabilities.contains(&capability), self.drawbacks(capability))
            });
            self.capabilities.extend(best);
            let provider = best.and_then(Capability::entry).map(|entry| Need::of(entry, need.instruction));
            // The grammar often names the extension only on the capability.
            let comes_with = |provider: Need| {
                need.extensions.is_empty()
                    && !provider.extensions.is_empty()
                    && provider.first_version.is_none_or(|first| Some(first) == need.first_version)
            };
            let first_version = if provider.is_some_and(comes_with) { None } else { need.first_version };
            features.extend(provider);
            features.push(Need { first_version, ..need });
        }
        features.sort_by_key(|feature| feature.extensions.len());
        features
    }

    /// Reasons to choose another capability, the weightiest first.
    fn drawbacks(&self, capability: Capability) -> [bool; 3] {
        let implied = with_implied([capability]);
        let other_sort = if self.needs.is_kernel { Capability::Shader } else { Capability::Kernel };
        let is_physical =
            matches!(self.needs.addressing, AddressingModel::Physical32 | AddressingModel::Physical64);
        let is_foreign =
            implied.contains(&other_sort) || implied.contains(&Capability::Addresses) && !is_physical;
        let entry = capability.entry();
        let is_available = entry.is_some_and(|entry| self.lowest_version(&Need::of(entry, 0)).is_some());
        [is_foreign, !is_available, entry.is_some_and(|entry| is_vendor_specific(entry.name))]
    }

    /// Producers use some extensions with older versions than they should, and consumers take that.
    fn version_for(&self, extension: &'static str) -> Version {
        let is_declared = self.declared_extensions.contains(&extension.into());
        version_for(extension).min(if is_declared { self.target.max_version } else { Version::LATEST })
    }

    fn allowed_extensions(&self, feature: &Need) -> impl Iterator<Item = &'static str> {
        feature.extensions.iter().copied().filter(|name| self.target.extensions.contains(name))
    }

    fn lowest_version(&self, feature: &Need) -> Option<Version> {
        // With neither a version nor an extension, it comes with whatever takes it as an operand.
        let is_free = feature.first_version.is_none() && feature.extensions.is_empty();
        let ways =
            self.allowed_extensions(feature).map(|name| self.version_for(name)).chain(feature.first_version);
        ways.chain(is_free.then_some(Version::V1_0)).min().filter(|&lowest| lowest <= self.target.max_version)
    }

    fn unavailable(&self, feature: &Need) -> Unmet {
        let extensions = feature.extensions.iter().map(|name| match version_for(name) {
            version if version > self.target.max_version => {
                format!("the extension {name} on SPIR-V {version}")
            }
            _ => format!("the extension {name}"),
        });
        let ways: Vec<_> = feature
            .first_version
            .map(|first| format!("SPIR-V {first}"))
            .into_iter()
            .chain(extensions)
            .collect();
        let limit = self.target.max_version;
        let also = if feature.extensions.is_empty() { "" } else { " with the extensions allowed" };
        self.unmet(feature, format!("needs {}, but the target is SPIR-V {limit}{also}", ways.join(" or ")))
    }

    fn unmet(&self, feature: &Need, reason: String) -> Unmet {
        let reason = if feature.subject.is_empty() {
            reason
        } else {
            format!("uses {}, which {reason}", feature.subject)
        };
        Unmet::new(self.needs.module, feature.instruction, reason)
    }
}
