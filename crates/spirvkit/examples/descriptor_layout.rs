//! Makes the descriptor set layouts and push constant ranges of a Vulkan pipeline from its shaders.
//!
//! ```text
//! cargo run --example descriptor_layout -- mesh.vert.spv mesh.frag.spv
//! ```

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::{env, fs};

use spirvkit::Module;
use spirvkit::reflect::{BindingKind, Length, Reflection};
use spirvkit::spec::ExecutionModel;

/// The host decides how many descriptors a runtime array has.
const RUNTIME_ARRAY_LENGTH: u64 = 1024;

/// What a `VkDescriptorSetLayoutBinding` needs.
struct Slot {
    kind: BindingKind,
    count: u64,
    stages: BTreeSet<ExecutionModel>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let paths = Vec::from_iter(env::args_os().skip(1));
    if paths.is_empty() {
        return Err("usage: descriptor_layout SHADER.spv...".into());
    }
    let mut slots = BTreeMap::new();
    for path in paths {
        let bytes = fs::read(path)?;
        let module = Module::from_bytes(&bytes)?;
        add_stages(&mut slots, &Reflection::new(&module)?)?;
    }
    for ((set, binding), Slot { kind, count, stages }) in slots {
        println!("set {set}, binding {binding}: {count} x {kind} for {stages:?}");
    }
    Ok(())
}

fn add_stages(slots: &mut BTreeMap<(u32, u32), Slot>, shader: &Reflection<'_>) -> Result<(), String> {
    for stage in &shader.entry_points {
        for binding in stage.bindings.iter().map(|used| &shader.bindings[used.index]) {
            let count = match binding.count {
                Length::Fixed(count) => count,
                Length::Runtime => RUNTIME_ARRAY_LENGTH,
                Length::Unknown(id) => return Err(format!("the length of {} depends on {id}", binding.name)),
            };
            let new = Slot { kind: binding.kind, count, stages: BTreeSet::new() };
            let slot = slots.entry((binding.set, binding.binding)).or_insert(new);
            slot.kind = shared_kind(slot.kind, binding.kind).ok_or_else(|| {
                format!("{} is a {} where there is a {}", binding.name, binding.kind, slot.kind)
            })?;
            slot.count = slot.count.max(count);
            slot.stages.insert(stage.model);
        }
        let pushed = shader.push_constants.iter().find(|block| Some(block.variable) == stage.push_constants);
        if let Some(range) = pushed.and_then(|block| block.range()) {
            println!("push constants: bytes {range:?} for {}", stage.model);
        }
    }
    Ok(())
}

/// HLSL declares a combined image sampler as an image and a sampler with the same binding.
fn shared_kind(one: BindingKind, other: BindingKind) -> Option<BindingKind> {
    use BindingKind::{CombinedImageSampler, SampledImage, Sampler};
    match (one, other) {
        _ if one == other => Some(one),
        (Sampler | SampledImage | CombinedImageSampler, Sampler | SampledImage | CombinedImageSampler) => {
            Some(CombinedImageSampler)
        }
        _ => None,
    }
}
