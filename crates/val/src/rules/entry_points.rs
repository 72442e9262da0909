//! The memory model, and entry points apart from their modes and interfaces (section 3.3.5).

use rustc_hash::FxHashSet;

use super::prelude::*;
use crate::context::EntryPoint;
use crate::spec::ExecutionModel as Model;

rules! {
    MEMORY_MODEL = "memory-model": "The addressing and memory models fit the environment and the capabilities.";
    MISSING = "entry-point-missing": "A module that is not for linking has an entry point.";
    FUNCTION = "entry-point-function": "An entry point is a function that returns nothing; a shader's takes nothing.";
    NAME = "entry-point-name": "No two entry points have the same name and execution model.";
    CALLED = "entry-point-called": "An entry point's function is neither called nor linked.";
    RECURSION = "recursion": "In Vulkan, no entry point reaches a cycle of calls.";
    MODELS = "entry-point-model": "In Vulkan, the stages of a module go together and with its capabilities.";
}

pub static GROUP: Group =
    Group { rules: RULES, rows: &[check(&[Op::MemoryModel], memory_model)], module: Some(module) };

fn memory_model(at: Site<'_>) -> Check {
    let (cx, addressing, model) = (at.cx, at.cx.addressing, at.cx.memory_model);
    let is_consistent = model == MemoryModel::Vulkan || !cx.has(Capability::VulkanMemoryModel);
    require!(at, is_consistent, MEMORY_MODEL, "VulkanMemoryModel is declared, but the model is {model}");
    let is_physical = matches!(addressing, AddressingModel::Physical32 | AddressingModel::Physical64);
    if cx.env.is_opencl() {
        require!(
            at,
            is_physical,
            MEMORY_MODEL,
            "OpenCL takes Physical32 or Physical64, but this is {addressing}"
        );
        require!(
            at,
            model == MemoryModel::OpenCL,
            MEMORY_MODEL,
            "OpenCL takes its own model, but this is {model}"
        );
    }
    require!(
        at,
        !(cx.is_vulkan() && is_physical),
        MEMORY_MODEL.vuid("StandaloneSpirv-None-04635"),
        "Vulkan takes Logical or PhysicalStorageBuffer64, but this is {addressing}"
    );
    Ok(())
}

fn module(cx: &Context<'_>) {
    if cx.entry_points.is_empty() && !cx.has_any(&[Capability::Linkage, Capability::GraphARM]) {
        let _ = cx.whole().fail(MISSING, format_args!("there is no OpEntryPoint, and no Linkage capability"));
    }
    let mut names = FxHashSet::default();
    let has_nv_mesh =
        cx.entry_points.iter().any(|entry| matches!(entry.model, Model::TaskNV | Model::MeshNV));
    let is_conditional = |entry: &EntryPoint<'_>| entry.instruction.op() == Op::ConditionalEntryPointINTEL;
    for entry in &cx.entry_points {
        let (at, model, name) = (cx.site(entry.instruction), entry.model, entry.name);
        if cx.entry_points.len() > 1 && !is_conditional(entry) && !names.insert((model, name.0)) {
            let _ = at.fail(NAME, format_args!("there is already a {model} entry point {name:?}"));
        }
        let _ = check_function(at, entry);
        if cx.is_vulkan() {
            let _ = check_model(at, model, has_nv_mesh);
        }
    }
}

fn check_function(at: Site<'_>, entry: &EntryPoint<'_>) -> Check {
    let (cx, id) = (at.cx, entry.id);
    let Some(function) = entry.function else {
        return at.fail(FUNCTION, format_args!("{id} must be a function, but is an {}", cx.op_of(id)));
    };
    let (rule, result) = (FUNCTION.vuid("StandaloneSpirv-None-04633"), cx.type_of(id));
    require!(at, result.op == Op::TypeVoid, rule, "{id} must return nothing, but returns {result}");
    let parameters = cx.def(function.definition().id(4)).words_from(3).len();
    let may_take = entry.model == Model::Kernel || parameters == 0;
    require!(at, may_take, rule, "{id} must have no parameters, but has {parameters}");
    if let Some(&caller) = cx.calls.callers(function.index()).first() {
        let caller = cx.module.function_at(caller).id();
        at.fail(CALLED, format_args!("{id} is an entry point, but {caller} calls it"))?;
    }
    let is_linked = cx.decorations.has(id, Decoration::LinkageAttributes);
    require!(at, !is_linked, CALLED, "{id} is an entry point, so it can have no LinkageAttributes");
    let recurses = cx.is_vulkan() && cx.calls.reaches_recursion(function.index());
    require!(at, !recurses, RECURSION.vuid("StandaloneSpirv-None-04634"), "{id} reaches a cycle of calls");
    Ok(())
}

fn check_model(at: Site<'_>, model: Model, has_nv_mesh: bool) -> Check {
    let mixes = has_nv_mesh && matches!(model, Model::TaskEXT | Model::MeshEXT);
    let rule = MODELS.vuid("StandaloneSpirv-MeshEXT-07102");
    require!(at, !mixes, rule, "{model} cannot be in one module with TaskNV or MeshNV");
    let fits = !at.cx.has(Capability::TileShadingQCOM) || matches!(model, Model::Fragment | Model::GLCompute);
    let rule = MODELS.vuid("StandaloneSpirv-TileShadingQCOM-10686");
    require!(at, fits, rule, "TileShadingQCOM is for Fragment and GLCompute, but this is {model}");
    Ok(())
}
