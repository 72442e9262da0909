//! Scopes and memory semantics (sections 3.2.24 and 3.2.26), and the barriers that are little else.

use super::prelude::*;
use super::stages::{is_ray_tracing, is_task_or_mesh};

rules! {
    SCOPE = "scope": "A scope is a 32-bit integer with a known value, and constant in shaders.";
    EXECUTION = "scope-execution": "An execution scope is one that the instruction and the environment take.";
    MEMORY = "scope-memory": "A memory scope is one that the capabilities and the environment allow.";
    STAGE = "scope-stage": "In Vulkan, a scope is used only in the stages that have it.";
    SEMANTICS = "semantics": "Memory semantics are a 32-bit integer, and constant in shaders.";
    ORDER = "semantics-order": "Memory semantics have at most one order, which suits the instruction.";
    BITS = "semantics-bits": "Each bit of the memory semantics has the capability and the order that it needs.";
    UNEQUAL = "semantics-unequal": "A failed exchange has no stronger semantics than a successful one.";
    BARRIER = "barrier-types": "Named barriers have the operand and result types that they take.";
    BARRIER_STAGE = "barrier-stage": "Control barriers are used only in the stages that have them.";
    OPENCL = "opencl-scope" extra: "Scopes are among those of the OpenCL environment.";
    UNEQUAL_OPEN = "semantics-unequal-open" compat: "Unequal is relaxed if Equal is not a plain constant.";
}

type Semantics = MemorySemantics;

const ACQUIRING: Semantics = MemorySemantics(Semantics::Acquire.0 | Semantics::AcquireRelease.0);
const RELEASING: Semantics = MemorySemantics(Semantics::Release.0 | Semantics::AcquireRelease.0);
const ORDERS: Semantics = MemorySemantics(ACQUIRING.0 | RELEASING.0 | Semantics::SequentiallyConsistent.0);
const VULKAN_STORAGE: Semantics = MemorySemantics(
    Semantics::UniformMemory.0
        | Semantics::WorkgroupMemory.0
        | Semantics::ImageMemory.0
        | Semantics::OutputMemory.0,
);
const NAMED_BARRIER: Want = declared(Op::TypeNamedBarrier);

#[rustfmt::skip]
pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        check(&[Op::ControlBarrier, Op::ControlBarrierArriveEXT, Op::ControlBarrierWaitEXT], control_barrier),
        check(&[Op::MemoryBarrier], |at| scope_and_semantics(at, 1)),
        signature(&[Op::NamedBarrierInitialize], BARRIER, &[NAMED_BARRIER, INT32]),
        signature(&[Op::MemoryNamedBarrier], BARRIER, &[NAMED_BARRIER]),
        check(&[Op::MemoryNamedBarrier], |at| scope_and_semantics(at, 2)),
    ],
    module: None,
};

fn has_work_groups(model: ExecutionModel) -> bool {
    matches!(model, ExecutionModel::GLCompute | ExecutionModel::TessellationControl) || is_task_or_mesh(model)
}

static EARLY_BARRIER: EntryLimit = EntryLimit {
    rule: BARRIER_STAGE,
    needs: "a stage with work-groups, or SPIR-V 1.3",
    allows: |_, entry| {
        use ExecutionModel as Model;
        matches!(
            entry.model,
            Model::GLCompute | Model::Kernel | Model::TessellationControl | Model::TaskNV | Model::MeshNV
        )
    },
};
static SPLIT_BARRIER: EntryLimit = EntryLimit {
    rule: BARRIER_STAGE.vuid("StandaloneSpirv-SplitBarrierEXT-13552"),
    needs: "a compute shader or a kernel",
    allows: |_, entry| matches!(entry.model, ExecutionModel::GLCompute | ExecutionModel::Kernel),
};
static WORKGROUP_EXECUTION: EntryLimit = EntryLimit {
    rule: STAGE.vuid("StandaloneSpirv-None-04637"),
    needs: "a compute, task, mesh or tessellation control stage for its Workgroup execution scope",
    allows: |_, entry| has_work_groups(entry.model),
};
static WORKGROUP_BARRIER: EntryLimit =
    EntryLimit { rule: STAGE.vuid("StandaloneSpirv-OpControlBarrier-04682"), ..WORKGROUP_EXECUTION };
static WORKGROUP_MEMORY: EntryLimit = EntryLimit {
    rule: STAGE.vuid("StandaloneSpirv-None-07321"),
    needs: "a compute, task, mesh or tessellation control stage for its Workgroup memory scope",
    allows: |_, entry| has_work_groups(entry.model),
};
static GLSL_WORKGROUP_MEMORY: EntryLimit = EntryLimit {
    rule: STAGE.vuid("StandaloneSpirv-ExecutionModel-07320"),
    needs: "the Vulkan memory model to have Workgroup memory scope in tessellation control",
    allows: |_, entry| entry.model != ExecutionModel::TessellationControl,
};
static SHADER_CALL_MEMORY: EntryLimit = EntryLimit {
    rule: STAGE.vuid("StandaloneSpirv-None-04640"),
    needs: "a ray-tracing stage for its ShaderCallKHR memory scope",
    allows: |_, entry| is_ray_tracing(entry.model),
};

/// The value of a scope or of semantics, unless it is only known later.
fn known_value(at: Site<'_>, word: usize, rule: Rule) -> Check<Option<u32>> {
    at.expect(word, rule, &INT32)?;
    let (cx, value) = (at.cx, at.constant_at(word));
    if value.is_none() && cx.has(Capability::Shader) {
        let (name, id) = (at.operand_name(word), at.id(word));
        let op = cx.op_of(id);
        let is_allowed = op.is_constant() && cx.has(Capability::CooperativeMatrixNV);
        require!(at, is_allowed, rule, "in a shader {name} must be an OpConstant, but {id} is an {op}");
    }
    Ok(value.map(|value| value as u32))
}

/// Checks that word `word` is some scope, and gives it if it is known.
pub fn scope(at: Site<'_>, word: usize) -> Check<Option<Scope>> {
    let scope = known_value(at, word, SCOPE)?.map(Scope);
    if let Some(scope) = scope.filter(|scope| scope.entry().is_none()) {
        at.fail(SCOPE, format_args!("{} must be a scope, but is {}", at.operand_name(word), scope.0))?;
    }
    Ok(scope)
}

/// Checks the execution scope in word `word`.
pub fn execution_scope(at: Site<'_>, word: usize) -> Check {
    let Some(scope) = scope(at, word)? else { return Ok(()) };
    let (cx, op) = (at.cx, at.op());
    let only = |rule, allowed: &[Scope]| {
        require!(at, allowed.contains(&scope), rule, "Execution must be {}, but is {scope}", one_of(allowed));
        Ok(())
    };
    let groups = [Scope::Workgroup, Scope::Subgroup];
    let is_rotation = op == Op::GroupNonUniformRotateKHR;
    if is_rotation || (Op::GroupNonUniformElect..=Op::GroupNonUniformQuadSwap).contains(&op) {
        let is_lax = is_rotation && cx.env.vulkan_minor().is_none_or(|minor| minor == 0);
        only(EXECUTION.vuid("StandaloneSpirv-None-04642"), &groups[usize::from(!is_lax)..])?;
    }
    if cx.is_vulkan() {
        let vuid = match op {
            Op::ControlBarrierArriveEXT | Op::ControlBarrierWaitEXT => {
                "StandaloneSpirv-OpControlBarrierArriveEXT-13553"
            }
            _ => "StandaloneSpirv-None-04636",
        };
        only(EXECUTION.vuid(vuid), &groups)?;
        if scope == Scope::Workgroup {
            at.limit(if op == Op::ControlBarrier { &WORKGROUP_BARRIER } else { &WORKGROUP_EXECUTION });
        }
    } else if cx.env.is_opencl() && op.class() != Some(Class::Annotation) {
        only(OPENCL, &groups)?;
    }
    Ok(())
}

/// Checks the memory scope in word `word`.
pub fn memory_scope(at: Site<'_>, word: usize) -> Check {
    let Some(scope) = scope(at, word)? else { return Ok(()) };
    let cx = at.cx;
    let has_model = cx.has(Capability::VulkanMemoryModel);
    let needed = match scope {
        Scope::QueueFamily => Some(Capability::VulkanMemoryModel),
        Scope::Device if has_model => Some(Capability::VulkanMemoryModelDeviceScope),
        _ => None,
    };
    if let Some(needed) = needed {
        require!(at, cx.has(needed), MEMORY, "the memory scope {scope} needs the capability {needed}");
    }
    match scope {
        Scope::ShaderCallKHR if cx.env.is_opencl() => {
            at.fail(OPENCL, format_args!("OpenCL has no memory scope {scope}"))?
        }
        _ if !cx.is_vulkan() => {}
        Scope::CrossDevice => at.fail(
            MEMORY.vuid("StandaloneSpirv-None-04638"),
            format_args!("the memory scope must be Device or narrower, but is {scope}"),
        )?,
        Scope::Subgroup if cx.env.vulkan_minor() == Some(0) => require!(
            at,
            cx.has_any(&[Capability::SubgroupBallotKHR, Capability::SubgroupVoteKHR]),
            MEMORY.vuid("StandaloneSpirv-SubgroupVoteKHR-07951"),
            "in Vulkan 1.0 the memory scope Subgroup needs SubgroupBallotKHR or SubgroupVoteKHR"
        ),
        Scope::ShaderCallKHR => at.limit(&SHADER_CALL_MEMORY),
        Scope::Workgroup => {
            at.limit(&WORKGROUP_MEMORY);
            if cx.memory_model == MemoryModel::GLSL450 {
                at.limit(&GLSL_WORKGROUP_MEMORY);
            }
        }
        _ => {}
    }
    Ok(())
}

/// Checks the memory scope in word `word` and the semantics after it: two for a comparing exchange.
pub fn scope_and_semantics(at: Site<'_>, word: usize) -> Check {
    memory_scope(at, word)?;
    let first = semantics(at, word + 1, word)?;
    if matches!(at.op(), Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak)
        && let Some(unequal) = semantics(at, word + 2, word)?
    {
        check_unequal(at, first, unequal)?;
    }
    Ok(())
}

/// The Vulkan memory model brings Vulkan's rules on semantics into any environment.
fn follows_vulkan(cx: &Context<'_>) -> bool {
    cx.is_vulkan() || cx.has(Capability::VulkanMemoryModel)
}

fn semantics(at: Site<'_>, word: usize, scope_word: usize) -> Check<Option<Semantics>> {
    let Some(semantics) = known_value(at, word, SEMANTICS)?.map(MemorySemantics) else { return Ok(None) };
    check_order(at, semantics & ORDERS)?;
    check_bits(at, semantics)?;
    if follows_vulkan(at.cx) {
        check_vulkan(at, semantics, at.constant_at(scope_word))?;
    }
    Ok(Some(semantics))
}

fn check_order(at: Site<'_>, order: Semantics) -> Check {
    let rule = ORDER.vuid("StandaloneSpirv-MemorySemantics-10865");
    require!(at, order.0.count_ones() <= 1, rule, "the semantics may have one order, but have {order}");
    let (barred, vuid) = match at.op() {
        Op::AtomicStore | Op::AtomicFlagClear => (ACQUIRING, "StandaloneSpirv-MemorySemantics-10867"),
        Op::AtomicLoad => (RELEASING, "StandaloneSpirv-MemorySemantics-10868"),
        _ if !at.cx.is_vulkan() => return Ok(()),
        Op::ControlBarrierArriveEXT => (ACQUIRING, "StandaloneSpirv-MemorySemantics-13556"),
        Op::ControlBarrierWaitEXT => (RELEASING, "StandaloneSpirv-MemorySemantics-13557"),
        _ => return Ok(()),
    };
    require!(at, !order.intersects(barred), ORDER.vuid(vuid), "an {} cannot have the order {order}", at.op());
    Ok(())
}

fn check_bits(at: Site<'_>, semantics: Semantics) -> Check {
    let of_model =
        Semantics::OutputMemory | Semantics::MakeAvailable | Semantics::MakeVisible | Semantics::Volatile;
    for (bits, needed) in
        [(Semantics::UniformMemory, Capability::Shader), (of_model, Capability::VulkanMemoryModel)]
    {
        let used = semantics & bits;
        require!(at, used.is_empty() || at.cx.has(needed), BITS, "{used} needs the capability {needed}");
    }
    for (bit, orders, vuid) in [
        (Semantics::MakeAvailable, RELEASING, "StandaloneSpirv-MemorySemantics-10872"),
        (Semantics::MakeVisible, ACQUIRING, "StandaloneSpirv-MemorySemantics-10873"),
    ] {
        let holds = !semantics.contains(bit) || semantics.intersects(orders);
        require!(
            at,
            holds,
            BITS.vuid(vuid),
            "{bit} needs {}, but the semantics are {semantics}",
            one_of(orders)
        );
    }
    require!(
        at,
        !semantics.contains(Semantics::Volatile) || at.op().class() == Some(Class::Atomic),
        BITS.vuid("StandaloneSpirv-MemorySemantics-13551"),
        "only atomic instructions can have Volatile semantics"
    );
    Ok(())
}

fn check_vulkan(at: Site<'_>, semantics: Semantics, scope: Option<u64>) -> Check {
    let (order, storage) = (semantics & ORDERS, semantics & VULKAN_STORAGE);
    if order.is_empty() {
        let rule = ORDER.vuid("StandaloneSpirv-MemorySemantics-10869");
        require!(at, at.op() != Op::MemoryBarrier, rule, "a memory barrier needs an order, but is relaxed");
        let rule = BITS.vuid("StandaloneSpirv-MemorySemantics-10871");
        require!(at, storage.is_empty(), rule, "{storage} needs an order, but the semantics are relaxed");
        return Ok(());
    }
    let rule = ORDER.vuid("StandaloneSpirv-MemorySemantics-10866");
    require!(at, order != Semantics::SequentiallyConsistent, rule, "Vulkan has no order {order}");
    let rule = BITS.vuid("StandaloneSpirv-MemorySemantics-10870");
    require!(at, !storage.is_empty(), rule, "{order} needs {}, but has none", one_of(VULKAN_STORAGE));
    require!(
        at,
        scope != Some(Scope::Invocation.0.into()),
        ORDER.vuid("StandaloneSpirv-None-04641"),
        "with the memory scope Invocation the order must be relaxed, but is {order}"
    );
    Ok(())
}

fn check_unequal(at: Site<'_>, equal: Option<Semantics>, unequal: Semantics) -> Check {
    let rule = UNEQUAL.vuid("StandaloneSpirv-UnequalMemorySemantics-10875");
    require!(at, !unequal.intersects(RELEASING), rule, "Unequal cannot release, but is {unequal}");
    let Some(equal) = equal else {
        return at.cx.under(UNEQUAL_OPEN, || check_unequal(at, Some(Semantics::Relaxed), unequal));
    };
    let added = unequal & !equal;
    let is_stronger = added.contains(Semantics::SequentiallyConsistent)
        || unequal.contains(Semantics::Acquire) && !equal.intersects(ORDERS);
    let is_vulkan = follows_vulkan(at.cx);
    for (is_broken, vuid) in [
        (is_stronger, "StandaloneSpirv-UnequalMemorySemantics-10876"),
        (is_vulkan && added.intersects(VULKAN_STORAGE), "StandaloneSpirv-UnequalMemorySemantics-10877"),
        (is_vulkan && added.contains(Semantics::MakeVisible), "StandaloneSpirv-UnequalMemorySemantics-10878"),
    ] {
        require!(
            at,
            !is_broken,
            UNEQUAL.vuid(vuid),
            "Unequal must be within Equal ({equal}), but is {unequal}"
        );
    }
    require!(
        at,
        !(is_vulkan && (equal ^ unequal).contains(Semantics::Volatile)),
        UNEQUAL.vuid("StandaloneSpirv-UnequalMemorySemantics-10879"),
        "Equal and Unequal must agree on Volatile, but are {equal} and {unequal}"
    );
    Ok(())
}

fn control_barrier(at: Site<'_>) -> Check {
    if at.op() != Op::ControlBarrier {
        at.limit(&SPLIT_BARRIER);
    } else if at.cx.version < Version::V1_3 {
        at.limit(&EARLY_BARRIER);
    }
    execution_scope(at, 1)?;
    scope_and_semantics(at, 2)
}
