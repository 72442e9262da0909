//! Ray tracing, ray queries, and hit objects with their reordering.

use ExecutionModel as Model;

use super::prelude::*;

rules! {
    TYPES = "ray-types": "Ray instructions have the operand and result types that they take.";
    OBJECT = "ray-object": "Ray queries, hit objects, payloads and attributes are variables of their kind.";
    STAGE = "ray-stage": "A ray-tracing instruction is used only in the stages that have it.";
    MOTION = "ray-motion" extra: "The NV instructions for moving rays have the operand types that they take.";
    FLAGS =  "ray-flags": "Ray flags have the capabilities that they need.";
}

const SCENE: Want = declared(Op::TypeAccelerationStructureKHR);
const POINT: Want = FLOAT32.vector_of(3);
const TRANSFORM: Want = FLOAT.forms(form::MATRIX).counts(&[4]).holding(&POINT);
const ARRAY: Want = declared(Op::TypeArray);
const TRIANGLE: Want = ARRAY.counts(&[3]).holding(&POINT);
const ENDS: Want = ARRAY.counts(&[2]).holding(&POINT);
const RADII: Want = ARRAY.counts(&[2]).holding(&FLOAT32);
const QUERY: Want = POINTER.holding(&declared(Op::TypeRayQueryKHR));
const HIT_NV: Want = POINTER.holding(&declared(Op::TypeHitObjectNV));
const HIT: Want = POINTER.holding(&declared(Op::TypeHitObjectEXT));
const WHICH: Want = INT32.constant();
const PAYLOAD: Want = POINTER.in_storage(&[StorageClass::RayPayloadKHR, StorageClass::IncomingRayPayloadKHR]);
const CALLABLE_DATA: Want =
    POINTER.in_storage(&[StorageClass::CallableDataKHR, StorageClass::IncomingCallableDataKHR]);
const ATTRIBUTES_NV: Want = POINTER.in_storage(&[StorageClass::HitObjectAttributeNV]);
const ATTRIBUTES: Want = POINTER.in_storage(&[StorageClass::HitObjectAttributeEXT]);

#[rustfmt::skip]
pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        limit(&[Op::TraceRayKHR], &TRACING),
        signature(&[Op::TraceRayKHR], TYPES,
            &[SCENE, INT32, INT32, INT32, INT32, INT32, POINT, FLOAT32, POINT, FLOAT32]),
        check(&[Op::TraceRayKHR], |at| variable(at, 11, &PAYLOAD).and_then(|()| flags(at, 2))),
        limit(&[Op::ReportIntersectionKHR], &INTERSECTION),
        signature(&[Op::ReportIntersectionKHR], TYPES, &[BOOL, FLOAT32, UINT32]),
        limit(&[Op::IgnoreIntersectionKHR, Op::TerminateRayKHR], &ANY_HIT),
        limit(&[Op::ExecuteCallableKHR], &CALLING),
        signature(&[Op::ExecuteCallableKHR], TYPES, &[UINT32]),
        check(&[Op::ExecuteCallableKHR], |at| variable(at, 2, &CALLABLE_DATA)),

        check(&[Op::RayQueryInitializeKHR], initialize),
        check(&[Op::RayQueryTerminateKHR, Op::RayQueryConfirmIntersectionKHR, Op::RayQueryGenerateIntersectionKHR],
            |at| ray_query(at).and_then(|()| at.expect(2, TYPES, &FLOAT32))),
        check(&[
            Op::RayQueryProceedKHR, Op::RayQueryGetIntersectionFrontFaceKHR,
            Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR, Op::RayQueryIsSphereHitNV, Op::RayQueryIsLSSHitNV,
        ], |at| query(at, BOOL)),
        check(&[
            Op::RayQueryGetIntersectionTKHR, Op::RayQueryGetRayTMinKHR, Op::RayQueryGetIntersectionSphereRadiusNV,
            Op::RayQueryGetIntersectionLSSHitValueNV,
        ], |at| query(at, FLOAT32)),
        check(&[
            Op::RayQueryGetIntersectionTypeKHR, Op::RayQueryGetIntersectionInstanceCustomIndexKHR,
            Op::RayQueryGetIntersectionInstanceIdKHR,
            Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR,
            Op::RayQueryGetIntersectionGeometryIndexKHR, Op::RayQueryGetIntersectionPrimitiveIndexKHR,
            Op::RayQueryGetRayFlagsKHR, Op::RayQueryGetIntersectionClusterIdNV,
        ], |at| query(at, INT32)),
        check(&[
            Op::RayQueryGetIntersectionObjectRayDirectionKHR, Op::RayQueryGetIntersectionObjectRayOriginKHR,
            Op::RayQueryGetWorldRayDirectionKHR, Op::RayQueryGetWorldRayOriginKHR,
            Op::RayQueryGetIntersectionSpherePositionNV,
        ], |at| query(at, POINT)),
        check(&[Op::RayQueryGetIntersectionBarycentricsKHR], |at| query(at, FLOAT32.vector_of(2))),
        check(&[Op::RayQueryGetIntersectionObjectToWorldKHR, Op::RayQueryGetIntersectionWorldToObjectKHR],
            |at| query(at, TRANSFORM)),
        check(&[Op::RayQueryGetIntersectionTriangleVertexPositionsKHR], |at| query(at, TRIANGLE)),
        check(&[Op::RayQueryGetIntersectionLSSPositionsNV], |at| query(at, ENDS)),
        check(&[Op::RayQueryGetIntersectionLSSRadiiNV], |at| query(at, RADII)),

        check(&[
            Op::HitObjectIsEmptyNV, Op::HitObjectIsHitNV, Op::HitObjectIsMissNV, Op::HitObjectIsSphereHitNV,
            Op::HitObjectIsLSSHitNV, Op::HitObjectIsEmptyEXT, Op::HitObjectIsHitEXT, Op::HitObjectIsMissEXT,
        ], |at| hit(at, &[BOOL])),
        check(&[
            Op::HitObjectGetHitKindNV, Op::HitObjectGetPrimitiveIndexNV, Op::HitObjectGetGeometryIndexNV,
            Op::HitObjectGetInstanceIdNV, Op::HitObjectGetInstanceCustomIndexNV, Op::HitObjectGetClusterIdNV,
            Op::HitObjectGetShaderBindingTableRecordIndexNV, Op::HitObjectGetHitKindEXT,
            Op::HitObjectGetPrimitiveIndexEXT, Op::HitObjectGetGeometryIndexEXT, Op::HitObjectGetInstanceIdEXT,
            Op::HitObjectGetInstanceCustomIndexEXT, Op::HitObjectGetShaderBindingTableRecordIndexEXT,
            Op::HitObjectGetRayFlagsEXT,
        ], |at| hit(at, &[INT32])),
        check(&[
            Op::HitObjectGetCurrentTimeNV, Op::HitObjectGetRayTMaxNV, Op::HitObjectGetRayTMinNV,
            Op::HitObjectGetSphereRadiusNV, Op::HitObjectGetCurrentTimeEXT, Op::HitObjectGetRayTMaxEXT,
            Op::HitObjectGetRayTMinEXT,
        ], |at| hit(at, &[FLOAT32])),
        check(&[
            Op::HitObjectGetObjectRayOriginNV, Op::HitObjectGetObjectRayDirectionNV, Op::HitObjectGetWorldRayOriginNV,
            Op::HitObjectGetWorldRayDirectionNV, Op::HitObjectGetSpherePositionNV,
            Op::HitObjectGetObjectRayOriginEXT, Op::HitObjectGetObjectRayDirectionEXT,
            Op::HitObjectGetWorldRayOriginEXT, Op::HitObjectGetWorldRayDirectionEXT,
        ], |at| hit(at, &[POINT])),
        check(&[
            Op::HitObjectGetObjectToWorldNV, Op::HitObjectGetWorldToObjectNV, Op::HitObjectGetObjectToWorldEXT,
            Op::HitObjectGetWorldToObjectEXT,
        ], |at| hit(at, &[TRANSFORM])),
        check(&[Op::HitObjectGetShaderRecordBufferHandleNV, Op::HitObjectGetShaderRecordBufferHandleEXT],
            |at| hit(at, &[INT32.vector_of(2)])),
        check(&[Op::HitObjectGetIntersectionTriangleVertexPositionsEXT], |at| hit(at, &[TRIANGLE])),
        check(&[Op::HitObjectGetLSSPositionsNV], |at| hit(at, &[ENDS])),
        check(&[Op::HitObjectGetLSSRadiiNV], |at| hit(at, &[RADII])),
        check(&[Op::HitObjectRecordEmptyNV, Op::HitObjectRecordEmptyEXT, Op::HitObjectSetShaderBindingTableRecordIndexEXT],
            |at| hit(at, &[ANY, INT32])),
        check(&[Op::HitObjectGetAttributesNV], |at| hit_with(at, &[ANY], 2, &ATTRIBUTES_NV)),
        check(&[Op::HitObjectGetAttributesEXT], |at| hit_with(at, &[ANY], 2, &ATTRIBUTES)),
        check(&[Op::HitObjectExecuteShaderNV, Op::HitObjectExecuteShaderEXT, Op::HitObjectReorderExecuteShaderEXT],
            |at| hit_with(at, &[ANY], 2, &PAYLOAD)),
        check(&[Op::HitObjectRecordHitNV], |at| hit_with(at, &[
            ANY, SCENE, INT32, INT32, INT32, UINT32, UINT32, UINT32, POINT, FLOAT32, POINT, FLOAT32,
        ], 13, &ATTRIBUTES_NV)),
        check(&[Op::HitObjectRecordHitWithIndexNV], |at| hit_with(at, &[
            ANY, SCENE, INT32, INT32, INT32, UINT32, UINT32, POINT, FLOAT32, POINT, FLOAT32,
        ], 12, &ATTRIBUTES_NV)),
        check(&[Op::HitObjectRecordMissNV], |at| hit(at, &[ANY, UINT32, POINT, FLOAT32, POINT, FLOAT32])),
        signature(&[Op::HitObjectRecordHitMotionNV], MOTION, &[
            HIT_NV, SCENE, INT32, INT32, INT32, INT32, INT32, INT32, POINT, FLOAT32, POINT, FLOAT32, FLOAT32,
            ATTRIBUTES_NV,
        ]),
        signature(&[Op::HitObjectRecordHitWithIndexMotionNV], MOTION, &[
            HIT_NV, SCENE, INT32, INT32, INT32, INT32, INT32, POINT, FLOAT32, POINT, FLOAT32, FLOAT32, ATTRIBUTES_NV,
        ]),
        signature(&[Op::HitObjectRecordMissMotionNV], MOTION,
            &[HIT_NV, INT32, POINT, FLOAT32, POINT, FLOAT32, FLOAT32]),
        signature(&[Op::TraceRayMotionNV], MOTION,
            &[SCENE, INT32, INT32, INT32, INT32, INT32, POINT, FLOAT32, POINT, FLOAT32, FLOAT32, PAYLOAD]),
        check(&[Op::HitObjectRecordMissEXT, Op::HitObjectRecordMissMotionEXT],
            |at| hit(at, &[ANY, INT32, UINT32, POINT, FLOAT32, POINT, FLOAT32, FLOAT32])),
        check(&[Op::HitObjectRecordFromQueryEXT], |at| hit_with(at, &[ANY, QUERY, INT32, ANY, UINT32], 4, &ATTRIBUTES)),
        check(&[Op::HitObjectTraceRayNV, Op::HitObjectTraceRayEXT, Op::HitObjectTraceReorderExecuteEXT],
            |at| hit_with(at, &TRACE[..11], 12, &PAYLOAD)),
        check(&[Op::HitObjectTraceRayMotionNV, Op::HitObjectTraceRayMotionEXT, Op::HitObjectTraceMotionReorderExecuteEXT],
            |at| hit_with(at, &TRACE, 13, &PAYLOAD)),
        signature(&[Op::HitObjectTraceRayNV, Op::HitObjectTraceRayMotionNV], TYPES, &[ANY, ANY, ANY, UINT]),
        check(&[Op::ReorderThreadWithHitObjectNV, Op::ReorderThreadWithHitObjectEXT],
            |at| hit(at, &[]).and_then(|()| reorder(at, 2))),
        check(&[Op::ReorderThreadWithHintNV, Op::ReorderThreadWithHintEXT], |at| reorder(at, 1)),
        check(&[Op::HitObjectReorderExecuteShaderEXT], |at| reorder(at, 3)),
        check(&[Op::HitObjectTraceReorderExecuteEXT], |at| reorder(at, 13)),
        check(&[Op::HitObjectTraceMotionReorderExecuteEXT], |at| reorder(at, 14)),
    ],
    module: None,
};

/// What a hit object traces, with the time of a moving ray last.
static TRACE: [Want; 12] =
    [ANY, SCENE, INT32, INT32, UINT32, UINT32, UINT32, POINT, FLOAT32, POINT, FLOAT32, FLOAT32];

fn traces(model: Model) -> bool {
    matches!(model, Model::RayGenerationKHR | Model::ClosestHitKHR | Model::MissKHR)
}

static TRACING: EntryLimit = EntryLimit {
    rule: STAGE,
    needs: "a ray generation, closest-hit or miss shader",
    allows: |_, entry| traces(entry.model),
};
static CALLING: EntryLimit = EntryLimit {
    rule: STAGE,
    needs: "a ray generation, closest-hit, miss or callable shader",
    allows: |_, entry| traces(entry.model) || entry.model == Model::CallableKHR,
};
static GENERATION: EntryLimit = EntryLimit {
    rule: STAGE,
    needs: "a ray generation shader",
    allows: |_, entry| entry.model == Model::RayGenerationKHR,
};
static INTERSECTION: EntryLimit = EntryLimit {
    rule: STAGE,
    needs: "an intersection shader",
    allows: |_, entry| entry.model == Model::IntersectionKHR,
};
static ANY_HIT: EntryLimit = EntryLimit {
    rule: STAGE,
    needs: "an any-hit shader",
    allows: |_, entry| entry.model == Model::AnyHitKHR,
};

fn variable(at: Site<'_>, word: usize, want: &Want) -> Check {
    let (id, op) = (at.id(word), at.cx.op_of(at.id(word)));
    require!(
        at,
        op == Op::Variable,
        OBJECT,
        "{} must be a variable, but {id} is an {op}",
        at.operand_name(word)
    );
    at.expect(word, OBJECT, want)
}

/// Checks the ray query or hit object that comes first among the operands.
fn object(at: Site<'_>, want: &Want) -> Check {
    at.expect(at.op().shape().first_argument(), OBJECT, want)
}

fn ray_query(at: Site<'_>) -> Check {
    let id = at.id(at.op().shape().first_argument());
    let op = at.cx.op_of(id);
    let is_declared =
        matches!(op, Op::Variable | Op::FunctionParameter | Op::AccessChain | Op::InBoundsAccessChain);
    require!(
        at,
        is_declared,
        OBJECT,
        "RayQuery must be a variable, a parameter or an element, but {id} is an {op}"
    );
    object(at, &QUERY)
}

fn flags(at: Site<'_>, word: usize) -> Check {
    let (flags, forced) =
        (RayFlags(at.constant_at(word).unwrap_or(0) as u32), RayFlags::ForceOpacityMicromap2StateKHR);
    let needed = Capability::RayTracingOpacityMicromapKHR;
    require!(
        at,
        !flags.contains(forced) || at.cx.has(needed),
        FLAGS,
        "{forced} needs the capability {needed}"
    );
    Ok(())
}

fn initialize(at: Site<'_>) -> Check {
    ray_query(at)?;
    at.signature(TYPES, &[ANY, SCENE, INT32, INT32, POINT, FLOAT32, POINT, FLOAT32])?;
    flags(at, 3)
}

fn query(at: Site<'_>, result: Want) -> Check {
    ray_query(at)?;
    at.signature(TYPES, &[result, ANY, WHICH])
}

fn is_nv(op: Op) -> bool {
    op.name().is_some_and(|name| name.ends_with("NV"))
}

fn hit(at: Site<'_>, wants: &[Want]) -> Check {
    at.limit(&TRACING);
    object(at, if is_nv(at.op()) { &HIT_NV } else { &HIT })?;
    at.signature(TYPES, wants)
}

/// Like [`hit`], with a variable of payload or attributes in word `word`.
fn hit_with(at: Site<'_>, wants: &[Want], word: usize, data: &Want) -> Check {
    hit(at, wants)?;
    variable(at, word, data)
}

/// Checks the optional hint in word `word`, and its number of bits.
fn reorder(at: Site<'_>, word: usize) -> Check {
    at.limit(&GENERATION);
    require!(at, at.words_from(word).len() != 1, TYPES, "Hint needs Bits after it, but has none");
    at.expect(word, TYPES, &INT32)?;
    at.expect(word + 1, TYPES, &INT32)
}
