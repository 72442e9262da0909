//! Instructions that only some stages have, and a few that belong to no chapter.

use super::composites::match_logically;
use super::prelude::*;
use super::scopes;
use crate::context::EntryPoint;

rules! {
    FRAGMENT = "fragment-only": "Discards, helper invocations, interlocks and tile reads are for fragment shaders.";
    INTERLOCK = "interlock-mode": "Interlock instructions need an interlock execution mode.";
    DERIVATIVE = "derivative-types": "A derivative has the type of its operand: 32-bit floats.";
    DERIVATIVE_STAGE = "derivative-stage": "Derivatives need a fragment shader or derivative groups.";
    DERIVATIVE_GROUPS = "derivative-groups" extra: "Without their extension, compute shaders have no derivatives.";
    ABORT = "abort-message": "The message of OpAbortKHR is plain data of the shape of its stated type.";
    UNDEF =  "undef-type": "OpUndef has a type that can have values.";
    CLOCK = "clock": "OpReadClockKHR gives 64 bits, for a scope that has a clock.";
    TYPES = "hint-types": "Assumptions, expectations and helper queries have the types that they take.";
}

#[rustfmt::skip]
pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        limit(&[
            Op::Kill, Op::TerminateInvocation, Op::DemoteToHelperInvocation, Op::IsHelperInvocationEXT,
            Op::BeginInvocationInterlockEXT, Op::EndInvocationInterlockEXT,
        ], &FRAGMENT_ONLY),
        limit(&[Op::BeginInvocationInterlockEXT, Op::EndInvocationInterlockEXT], &INTERLOCKED),
        check(&[
            Op::DPdx, Op::DPdy, Op::Fwidth, Op::DPdxFine, Op::DPdyFine, Op::FwidthFine, Op::DPdxCoarse,
            Op::DPdyCoarse, Op::FwidthCoarse,
        ], derivative),
        check(&[Op::Undef], undef),
        check(&[Op::AbortKHR], abort),
        check(&[Op::ReadClockKHR], clock),
        signature(&[Op::IsHelperInvocationEXT, Op::AssumeTrueKHR], TYPES, &[BOOL]),
        signature(&[Op::ExpectKHR], TYPES, &[of(kind::INT | kind::BOOL).or_vector(), RESULT, RESULT]),
    ],
    module: None,
};

pub fn is_task_or_mesh(model: ExecutionModel) -> bool {
    use ExecutionModel as Model;
    matches!(model, Model::TaskNV | Model::MeshNV | Model::TaskEXT | Model::MeshEXT)
}

pub fn is_ray_tracing(model: ExecutionModel) -> bool {
    (ExecutionModel::RayGenerationKHR..=ExecutionModel::CallableKHR).contains(&model)
}

pub static FRAGMENT_ONLY: EntryLimit = EntryLimit {
    rule: FRAGMENT,
    needs: "a fragment shader",
    allows: |_, entry| entry.model == ExecutionModel::Fragment,
};

static INTERLOCKED: EntryLimit = EntryLimit {
    rule: INTERLOCK,
    needs: "a pixel, sample or shading-rate interlock execution mode",
    allows: |_, entry| {
        let modes =
            ExecutionMode::PixelInterlockOrderedEXT.0..=ExecutionMode::ShadingRateInterlockUnorderedEXT.0;
        entry.modes.iter().any(|mode| modes.contains(&mode.word(2)))
    },
};

pub static HAS_DERIVATIVES: EntryLimit = EntryLimit {
    rule: DERIVATIVE_STAGE,
    needs: "a fragment shader, or a compute, task or mesh shader with derivative groups",
    allows: has_derivatives,
};

static COULD_HAVE_DERIVATIVES: EntryLimit = EntryLimit {
    allows: |_, entry| entry.model == ExecutionModel::Fragment || can_group(entry.model),
    ..HAS_DERIVATIVES
};
static UNGROUPED: EntryLimit =
    EntryLimit { rule: DERIVATIVE_GROUPS, allows: |_, entry| !can_group(entry.model), ..HAS_DERIVATIVES };

fn can_group(model: ExecutionModel) -> bool {
    matches!(model, ExecutionModel::GLCompute | ExecutionModel::TaskEXT | ExecutionModel::MeshEXT)
}

fn has_derivatives(_: &Context<'_>, entry: &EntryPoint<'_>) -> bool {
    let groups = [ExecutionMode::DerivativeGroupQuadsKHR, ExecutionMode::DerivativeGroupLinearKHR];
    entry.model == ExecutionModel::Fragment
        || can_group(entry.model) && groups.iter().any(|&mode| entry.has_mode(mode))
}

fn derivative(at: Site<'_>) -> Check {
    let knows_groups = ["SPV_KHR_compute_shader_derivatives", "SPV_NV_compute_shader_derivatives"];
    if knows_groups.iter().any(|name| at.cx.has_extension(name)) {
        at.limit(&HAS_DERIVATIVES);
    } else {
        at.limit(&COULD_HAVE_DERIVATIVES);
        at.limit(&UNGROUPED);
    }
    at.signature(DERIVATIVE, &[at.cx.fragment_floats(), RESULT])
}

impl Context<'_> {
    /// What can be differentiated and interpolated.
    pub fn fragment_floats(&self) -> Want {
        FLOATS.bits(if self.has_extension("SPV_AMD_gpu_shader_half_float") { 16 | 32 } else { 32 })
    }
}

fn undef(at: Site<'_>) -> Check {
    let ty = at.result_ty();
    require!(at, ty.op != Op::TypeVoid, UNDEF, "the result must be a type with values, but is {ty}");

    Ok(())
}

fn abort(at: Site<'_>) -> Check {
    let (cx, stated, found) = (at.cx, at.cx.ty(at.id(1)), at.type_at(2));
    let is_concrete = (stated.form != 0 || stated.depth > 0)
        && !stated.holds(holds::BOOL | holds::OPAQUE)
        && (cx.has(Capability::Addresses) || !stated.holds(holds::LOGICAL_POINTER));
    require!(at, is_concrete, ABORT, "Message Type must be made of numbers and addresses, but is {stated}");
    let matches = match_logically(cx, stated, found, |_, _| true);
    require!(at, matches, ABORT, "Message must have the shape of {stated}, but has type {found}");
    Ok(())
}

fn clock(at: Site<'_>) -> Check {
    let allowed: &[Scope] = match at.cx.env {
        env if env.is_vulkan() => &[Scope::Subgroup, Scope::Device],
        env if env.is_opencl() => &[Scope::Subgroup, Scope::Workgroup, Scope::Device],
        _ => &[],
    };
    if let Some(scope) = scopes::scope(at, 3)?.filter(|_| !allowed.is_empty()) {
        let rule = CLOCK.vuid("StandaloneSpirv-OpReadClockKHR-04652");
        require!(at, allowed.contains(&scope), rule, "Scope must be {}, but is {scope}", one_of(allowed));
    }
    at.expect(1, CLOCK, &if at.result_ty().is_vector() { UINT32.vector_of(2) } else { UINT.bits(64) })
}
