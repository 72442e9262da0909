//! What Vulkan ("Built-In Variables") and OpenCL demand of each built-in.

use super::prelude::*;
use crate::spec::{ExecutionModel as Model, StorageClass as Storage};

/// A demand, and the VUID that states it.
pub type Stated<T> = (T, &'static str);

pub struct Demands {
    pub ty: Stated<Want>,
    pub storage: Stated<&'static [Storage]>,
    /// Empty if every stage has it.
    pub models: Stated<&'static [Model]>,
}

const IN: &[Storage] = &[Storage::Input];
const OUT: &[Storage] = &[Storage::Output];
const IN_OUT: &[Storage] = &[Storage::Input, Storage::Output];
const HEAP: &[Storage] = &[Storage::UniformConstant];

const CONTROL: Model = Model::TessellationControl;
const EVALUATION: Model = Model::TessellationEvaluation;
const ALL: &[Model] = &[];
const VERTEX: &[Model] = &[Model::Vertex];
const FRAGMENT: &[Model] = &[Model::Fragment];
const MESH: &[Model] = &[Model::MeshEXT];
const TILED: &[Model] = &[Model::Fragment, Model::GLCompute];
const TESSELLATION: &[Model] = &[CONTROL, EVALUATION];
pub const COMPUTE: &[Model] =
    &[Model::GLCompute, Model::TaskEXT, Model::MeshEXT, Model::TaskNV, Model::MeshNV];
const DRAWN: &[Model] = &[Model::Vertex, Model::TaskEXT, Model::MeshEXT, Model::TaskNV, Model::MeshNV];
const SHADED: &[Model] = &[Model::Vertex, Model::Geometry, Model::MeshEXT, Model::MeshNV];
const VERTICES: &[Model] =
    &[Model::Vertex, CONTROL, EVALUATION, Model::Geometry, Model::MeshEXT, Model::MeshNV];
const CLIPPED: &[Model] =
    &[Model::Vertex, CONTROL, EVALUATION, Model::Geometry, Model::MeshEXT, Model::MeshNV, Model::Fragment];
const LAYERED: &[Model] =
    &[Model::Vertex, EVALUATION, Model::Geometry, Model::MeshEXT, Model::MeshNV, Model::Fragment];
const HIT: &[Model] = &[Model::AnyHitKHR, Model::ClosestHitKHR];
const OBJECT: &[Model] = &[Model::IntersectionKHR, Model::AnyHitKHR, Model::ClosestHitKHR];
const RAY: &[Model] = &[Model::IntersectionKHR, Model::AnyHitKHR, Model::ClosestHitKHR, Model::MissKHR];
#[rustfmt::skip]
const TRACING: &[Model] = &[
    Model::RayGenerationKHR, Model::IntersectionKHR, Model::AnyHitKHR, Model::ClosestHitKHR, Model::MissKHR,
    Model::CallableKHR,
];
#[rustfmt::skip]
const PRIMITIVES: &[Model] = &[
    CONTROL, EVALUATION, Model::Geometry, Model::Fragment, Model::MeshEXT, Model::MeshNV,
    Model::IntersectionKHR, Model::AnyHitKHR, Model::ClosestHitKHR,
];
#[rustfmt::skip]
const VIEWED: &[Model] = &[
    Model::Vertex, CONTROL, EVALUATION, Model::Geometry, Model::Fragment, Model::TaskEXT, Model::MeshEXT,
    Model::TaskNV, Model::MeshNV, Model::RayGenerationKHR, Model::IntersectionKHR, Model::AnyHitKHR,
    Model::ClosestHitKHR, Model::MissKHR, Model::CallableKHR,
];

const VEC2: Want = FLOAT32.vector_of(2);
const VEC3: Want = FLOAT32.vector_of(3);
const VEC4: Want = FLOAT32.vector_of(4);
const IVEC2: Want = INT32.vector_of(2);
const IVEC3: Want = INT32.vector_of(3);
const IVEC4: Want = INT32.vector_of(4);
const TRANSFORM: Want = FLOAT32.forms(form::MATRIX).counts(&[4]).holding(&VEC3);

const fn array(element: &'static Want) -> Want {
    declared(Op::TypeArray).holding(element)
}

macro_rules! vuid {
    ($name:ident, $number:tt) => {
        concat!(stringify!($name), "-", stringify!($name), "-", stringify!($number))
    };
}

/// A line is a built-in with its type, storage classes and stages, each before its VUID's number.
macro_rules! vulkan_built_ins {
    ($($name:ident: $ty:expr, $a:tt; $storage:expr, $b:tt; $models:expr, $c:tt;)*) => {
        pub fn vulkan_demands(built_in: BuiltIn) -> Option<&'static Demands> {
            match built_in {
                $(BuiltIn::$name => Some(&const {
                    Demands {
                        ty: ($ty, vuid!($name, $a)),
                        storage: ($storage, vuid!($name, $b)),
                        models: ($models, vuid!($name, $c)),
                    }
                }),)*
                _ => None,
            }
        }
    };
}

vulkan_built_ins! {
    BaryCoordKHR: VEC3, 04156; IN, 04155; FRAGMENT, 04154;
    BaryCoordNoPerspKHR: VEC3, 04162; IN, 04161; FRAGMENT, 04160;
    BaseInstance: INT32, 04183; IN, 04182; VERTEX, 04181;
    BaseVertex: INT32, 04186; IN, 04185; VERTEX, 04184;
    ClipDistance: array(&FLOAT32), 04191; IN_OUT, 04190; CLIPPED, 04187;
    CoreCountARM: INT32, 07596; IN, 07595; ALL, _;
    CoreIDARM: INT32, 07600; IN, 07599; ALL, _;
    CoreMaxIDARM: INT32, 07598; IN, 07597; ALL, _;
    CullDistance: array(&FLOAT32), 04200; IN_OUT, 04199; CLIPPED, 04196;
    CullMaskKHR: INT32, 06737; IN, 06736; RAY, 06735;
    CullPrimitiveEXT: BOOL, 07036; OUT, 07035; MESH, 07034;
    DeviceIndex: INT32, 04206; IN, 04205; ALL, _;
    DrawIndex: INT32, 04209; IN, 04208; DRAWN, 04207;
    FragCoord: VEC4, 04212; IN, 04211; FRAGMENT, 04210;
    FragDepth: FLOAT32, 04215; OUT, 04214; FRAGMENT, 04213;
    FragInvocationCountEXT: INT32, 04219; IN, 04218; FRAGMENT, 04217;
    FragSizeEXT: IVEC2, 04222; IN, 04221; FRAGMENT, 04220;
    FragStencilRefEXT: INT, 04225; OUT, 04224; FRAGMENT, 04223;
    FrontFacing: BOOL, 04231; IN, 04230; FRAGMENT, 04229;
    FullyCoveredEXT: BOOL, 04234; IN, 04233; FRAGMENT, 04232;
    GlobalInvocationId: IVEC3, 04238; IN, 04237; COMPUTE, 04236;
    HelperInvocation: BOOL, 04241; IN, 04240; FRAGMENT, 04239;
    HitKindKHR: INT32, 04244; IN, 04243; HIT, 04242;
    HitTNV: FLOAT32, 04247; IN, 04246; HIT, 04245;
    HitTriangleVertexPositionsKHR: array(&VEC3).counts(&[3]), 08749; IN, 08748; HIT, 08747;
    IncomingRayFlagsKHR: INT32, 04250; IN, 04249; RAY, 04248;
    InstanceCustomIndexKHR: INT32, 04253; IN, 04252; OBJECT, 04251;
    InstanceId: INT32, 04256; IN, 04255; OBJECT, 04254;
    InstanceIndex: INT32, 04265; IN, 04264; VERTEX, 04263;
    InvocationId: INT32, 04259; IN, 04258; &[CONTROL, Model::Geometry], 04257;
    LaunchIdKHR: IVEC3, 04268; IN, 04267; TRACING, 04266;
    LaunchSizeKHR: IVEC3, 04271; IN, 04270; TRACING, 04269;
    Layer: INT32, 04276; IN_OUT, 04274; LAYERED, 04272;
    LocalInvocationId: IVEC3, 04283; IN, 04282; COMPUTE, 04281;
    LocalInvocationIndex: INT32, 04286; IN, 04285; COMPUTE, 04284;
    NumSubgroups: INT32, 04295; IN, 04294; COMPUTE, 04293;
    NumWorkgroups: IVEC3, 04298; IN, 04297; COMPUTE, 04296;
    ObjectRayDirectionKHR: VEC3, 04301; IN, 04300; OBJECT, 04299;
    ObjectRayOriginKHR: VEC3, 04304; IN, 04303; OBJECT, 04302;
    ObjectToWorldKHR: TRANSFORM, 04307; IN, 04306; OBJECT, 04305;
    PatchVertices: INT32, 04310; IN, 04309; TESSELLATION, 04308;
    PointCoord: VEC2, 04313; IN, 04312; FRAGMENT, 04311;
    PointSize: FLOAT32, 04317; IN_OUT, 04316; VERTICES, 04314;
    Position: VEC4, 04321; IN_OUT, 04320; VERTICES, 04318;
    PrimitiveId: INT32, 04337; IN_OUT, 04335; PRIMITIVES, 04330;
    PrimitiveLineIndicesEXT: array(&IVEC2), 07050; OUT, 07049; MESH, 07047;
    PrimitivePointIndicesEXT: array(&INT32), 07044; OUT, 07043; MESH, 07041;
    PrimitiveShadingRateKHR: INT32, 04486; OUT, 04485; SHADED, 04484;
    PrimitiveTriangleIndicesEXT: array(&IVEC3), 07056; OUT, 07055; MESH, 07053;
    RayGeometryIndexKHR: INT32, 04347; IN, 04346; OBJECT, 04345;
    RayTmaxKHR: FLOAT32, 04350; IN, 04349; RAY, 04348;
    RayTminKHR: FLOAT32, 04353; IN, 04352; RAY, 04351;
    ResourceHeapEXT: ANY, _; HEAP, 11241; ALL, _;
    SampleId: INT32, 04356; IN, 04355; FRAGMENT, 04354;
    SampleMask: array(&INT32), 04359; IN_OUT, 04358; FRAGMENT, 04357;
    SamplePosition: VEC2, 04362; IN, 04361; FRAGMENT, 04360;
    SamplerHeapEXT: ANY, _; HEAP, 11239; ALL, _;
    ShadingRateKHR: INT32, 04492; IN, 04491; FRAGMENT, 04490;
    SMCountNV: INT32, 04364; IN, 04363; ALL, _;
    SMIDNV: INT32, 04366; IN, 04365; ALL, _;
    SubgroupEqMask: IVEC4, 04371; IN, 04370; ALL, _;
    SubgroupGeMask: IVEC4, 04373; IN, 04372; ALL, _;
    SubgroupGtMask: IVEC4, 04375; IN, 04374; ALL, _;
    SubgroupId: INT32, 04369; IN, 04368; COMPUTE, 04367;
    SubgroupLeMask: IVEC4, 04377; IN, 04376; ALL, _;
    SubgroupLocalInvocationId: INT32, 04381; IN, 04380; ALL, _;
    SubgroupLtMask: IVEC4, 04379; IN, 04378; ALL, _;
    SubgroupSize: INT32, 04383; IN, 04382; ALL, _;
    TessCoord: VEC3, 04389; IN, 04388; &[EVALUATION], 04387;
    TessLevelInner: array(&FLOAT32).counts(&[2]), 04397; IN_OUT, 04395; TESSELLATION, 04394;
    TessLevelOuter: array(&FLOAT32).counts(&[4]), 04393; IN_OUT, 04391; TESSELLATION, 04390;
    TileApronSizeQCOM: UINT32.vector_of(2), 10634; IN, 10633; TILED, 10632;
    TileDimensionQCOM: UINT32.vector_of(3), 10631; IN, 10630; TILED, 10629;
    TileOffsetQCOM: UINT32.vector_of(2), 10628; IN, 10627; TILED, 10626;
    VertexIndex: INT32, 04400; IN, 04399; VERTEX, 04398;
    ViewIndex: INT32, 04403; IN, 04402; VIEWED, 04401;
    ViewportIndex: INT32, 04408; IN_OUT, 04406; LAYERED, 04404;
    WarpIDARM: INT32, 07604; IN, 07603; ALL, _;
    WarpIDNV: INT32, 04421; IN, 04420; ALL, _;
    WarpMaxIDARM: INT32, 07602; IN, 07601; ALL, _;
    WarpsPerSMNV: INT32, 04419; IN, 04418; ALL, _;
    WorkgroupId: IVEC3, 04424; IN, 04423; COMPUTE, 04422;
    WorkgroupSize: IVEC3, 04427; IN, 04426; COMPUTE, 04425;
    WorldRayDirectionKHR: VEC3, 04430; IN, 04429; RAY, 04428;
    WorldRayOriginKHR: VEC3, 04433; IN, 04432; RAY, 04431;
    WorldToObjectKHR: TRANSFORM, 04436; IN, 04435; OBJECT, 04434;
}

/// The VUID by which a stage cannot have a built-in in this direction, although others can.
#[rustfmt::skip]
pub fn forbidden_direction(built_in: BuiltIn, model: Model, storage: Storage) -> Option<&'static str> {
    const INPUT: Storage = Storage::Input;
    const OUTPUT: Storage = Storage::Output;
    let starts_vertices = matches!(model, Model::Vertex | Model::MeshEXT | Model::MeshNV);
    let makes_primitives = matches!(model, Model::Geometry | Model::MeshEXT | Model::MeshNV);
    Some(match (built_in, storage, model) {
        (BuiltIn::Position, INPUT, _) if starts_vertices => vuid!(Position, 04319),
        (BuiltIn::PointSize, INPUT, Model::Vertex) => vuid!(PointSize, 04315),
        (BuiltIn::ClipDistance, INPUT, _) if starts_vertices => vuid!(ClipDistance, 04188),
        (BuiltIn::ClipDistance, OUTPUT, Model::Fragment) => vuid!(ClipDistance, 04189),
        (BuiltIn::CullDistance, INPUT, _) if starts_vertices => vuid!(CullDistance, 04197),
        (BuiltIn::CullDistance, OUTPUT, Model::Fragment) => vuid!(CullDistance, 04198),
        (BuiltIn::PrimitiveId, OUTPUT, _) if !makes_primitives => vuid!(PrimitiveId, 04334),
        (BuiltIn::Layer, INPUT, _) if model != Model::Fragment => vuid!(Layer, 04274),
        (BuiltIn::Layer, OUTPUT, Model::Fragment) => vuid!(Layer, 04275),
        (BuiltIn::ViewportIndex, INPUT, _) if model != Model::Fragment => vuid!(ViewportIndex, 04406),
        (BuiltIn::ViewportIndex, OUTPUT, Model::Fragment) => vuid!(ViewportIndex, 04407),
        (BuiltIn::TessLevelOuter, INPUT, CONTROL) => vuid!(TessLevelOuter, 04391),
        (BuiltIn::TessLevelOuter, OUTPUT, EVALUATION) => vuid!(TessLevelOuter, 04392),
        (BuiltIn::TessLevelInner, INPUT, CONTROL) => vuid!(TessLevelInner, 04395),
        (BuiltIn::TessLevelInner, OUTPUT, EVALUATION) => vuid!(TessLevelInner, 04396),
        _ => return None,
    })
}

/// The capabilities of which a stage needs one to use a built-in.
#[rustfmt::skip]
pub fn needed_capabilities(built_in: BuiltIn, model: Model) -> Option<Stated<&'static [Capability]>> {
    use Capability as Can;
    Some(match (built_in, model) {
        (BuiltIn::Layer, Model::Vertex | EVALUATION) =>
            (&[Can::ShaderLayer, Can::ShaderViewportIndexLayerEXT], vuid!(Layer, 04273)),
        (BuiltIn::ViewportIndex, Model::Vertex | EVALUATION) =>
            (&[Can::ShaderViewportIndex, Can::ShaderViewportIndexLayerEXT], vuid!(ViewportIndex, 04405)),
        (BuiltIn::PrimitiveId, Model::Fragment) => (
            &[Can::Geometry, Can::Tessellation, Can::MeshShadingEXT, Can::MeshShadingNV],
            "PrimitiveId-Fragment-04333"),
        _ => return None,
    })
}

/// The execution mode that an entry point needs to use a built-in.
pub fn needed_mode(built_in: BuiltIn) -> Option<Stated<ExecutionMode>> {
    use ExecutionMode as Mode;
    Some(match built_in {
        BuiltIn::FragDepth => (Mode::DepthReplacing, vuid!(FragDepth, 04216)),
        BuiltIn::PrimitivePointIndicesEXT => (Mode::OutputPoints, vuid!(PrimitivePointIndicesEXT, 07042)),
        BuiltIn::PrimitiveLineIndicesEXT => (Mode::OutputLinesEXT, vuid!(PrimitiveLineIndicesEXT, 07048)),
        BuiltIn::PrimitiveTriangleIndicesEXT => {
            (Mode::OutputTrianglesEXT, vuid!(PrimitiveTriangleIndicesEXT, 07054))
        }
        _ => return None,
    })
}

/// The VUID by which an array of indices has an element for each primitive.
pub fn index_count(built_in: BuiltIn) -> Option<&'static str> {
    Some(match built_in {
        BuiltIn::PrimitivePointIndicesEXT => vuid!(PrimitivePointIndicesEXT, 07046),
        BuiltIn::PrimitiveLineIndicesEXT => vuid!(PrimitiveLineIndicesEXT, 07052),
        BuiltIn::PrimitiveTriangleIndicesEXT => vuid!(PrimitiveTriangleIndicesEXT, 07058),
        _ => return None,
    })
}

/// The VUIDs of a built-in that a `MeshEXT` shader has for each primitive.
pub struct PerPrimitive {
    pub decoration: &'static str,
    pub ty: &'static str,
    pub variable_length: &'static str,
    pub block_length: &'static str,
}

pub fn per_primitive(built_in: BuiltIn) -> Option<PerPrimitive> {
    macro_rules! vuids {
        ($name:ident, $($number:tt)*) => { [$(vuid!($name, $number)),*] };
    }
    let [decoration, ty, variable_length, block_length] = match built_in {
        BuiltIn::CullPrimitiveEXT => vuids!(CullPrimitiveEXT, 07038 07036 10589 10590),
        BuiltIn::Layer => vuids!(Layer, 07039 10592 10593 10594),
        BuiltIn::PrimitiveId => vuids!(PrimitiveId, 07040 10595 10596 10597),
        BuiltIn::PrimitiveShadingRateKHR => vuids!(PrimitiveShadingRateKHR, 07059 10598 10599 10600),
        BuiltIn::ViewportIndex => vuids!(ViewportIndex, 07060 10601 10602 10603),
        _ => return None,
    };
    Some(PerPrimitive { decoration, ty, variable_length, block_length })
}

/// The type of a built-in in OpenCL, where `size_t` has `bits` bits.
#[rustfmt::skip]
pub fn opencl_type(built_in: BuiltIn, bits: u8) -> Option<Want> {
    Some(match built_in {
        BuiltIn::GlobalSize | BuiltIn::GlobalInvocationId | BuiltIn::WorkgroupSize | BuiltIn::NumWorkgroups
        | BuiltIn::EnqueuedWorkgroupSize | BuiltIn::LocalInvocationId | BuiltIn::WorkgroupId
        | BuiltIn::GlobalOffset => INT.bits(bits).vector_of(3),
        BuiltIn::GlobalLinearId | BuiltIn::LocalInvocationIndex => INT.bits(bits),
        BuiltIn::WorkDim | BuiltIn::SubgroupSize | BuiltIn::SubgroupMaxSize | BuiltIn::NumSubgroups
        | BuiltIn::NumEnqueuedSubgroups | BuiltIn::SubgroupId | BuiltIn::SubgroupLocalInvocationId => INT32,
        BuiltIn::SubgroupEqMask | BuiltIn::SubgroupGeMask | BuiltIn::SubgroupGtMask | BuiltIn::SubgroupLeMask
        | BuiltIn::SubgroupLtMask => IVEC4,
        _ => return None,
    })
}
