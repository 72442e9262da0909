//! Variables: their storage classes, types and initialisers.

use StorageClass as S;
use spirvkit_core::Section;

use super::conversions::is_microscaling;
use super::logical_pointers::may_vary;
use super::prelude::*;
use super::stages::{is_ray_tracing, is_task_or_mesh};
use super::type_declarations::VUID_RUNTIME_ARRAY;

rules! {
    TYPE = "variable-type": "A variable's type is a pointer into its storage class.";
    STORAGE = "variable-storage": "Variables are in Function storage exactly when they are in a function.";
    INITIALIZER = "variable-initializer": "An initialiser is a constant of the variable's type, in storage that takes one.";
    CONTENTS = "variable-contents": "A variable holds only types that its storage class can.";
    RESOURCE = "variable-resource": "In Vulkan, a resource variable has the sort of type that its storage class is for.";
    STAGE = "storage-stage": "A storage class is used only in the execution models that have it.";
    LIMIT = "limit-variables": "Module-scope and function variables are within their limits.";
}

pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        check(&[Op::Variable, Op::UntypedVariableKHR], variable),
        check(
            &[
                Op::ImageQuerySizeLod,
                Op::ImageQuerySize,
                Op::ImageQueryLod,
                Op::ImageQueryLevels,
                Op::ImageQuerySamples,
                Op::ImageQueryFormat,
                Op::ImageQueryOrder,
            ],
            tile_query,
        ),
    ],
    module: Some(|cx| drop([check_counts(cx), check_stages(cx)])),
};

fn variable(at: Site<'_>) -> Check {
    let (cx, pointer, storage, data) = (at.cx, at.result_ty(), S(at.word(3)), at.variable_type());
    let is_typed = at.op() == Op::Variable;
    let wanted = if is_typed { Op::TypePointer } else { Op::TypeUntypedPointerKHR };
    require!(at, pointer.op == wanted, TYPE, "the result must be an {wanted}, but is {pointer}");
    let is_local = cx.ids[at.id(2)].block != 0;
    require!(
        at,
        !matches!(storage, S::Generic | S::PhysicalStorageBuffer),
        STORAGE,
        "no variable can be in {storage} storage"
    );
    require!(
        at,
        !is_local || storage == S::Function,
        STORAGE,
        "in a function the storage must be Function, not {storage}"
    );
    require!(at, is_local || storage != S::Function, STORAGE, "a Function variable must be in a function");
    require!(
        at,
        pointer.storage == Some(storage),
        TYPE,
        "the variable is in {storage} storage, but its type is {pointer}"
    );
    if !is_typed {
        untyped(at, storage, data)?;
    }
    if let Some(initial) = at.get(if is_typed { 4 } else { 5 }) {
        initializer(at, storage, data, initial)?;
    }
    if data.holds != 0 {
        contents(at, storage, data)?;
    }
    if cx.is_vulkan() && storage != S::Function {
        vulkan(at, storage, data)?;
    }
    Ok(())
}

fn untyped(at: Site<'_>, storage: S, data: &Type) -> Check {
    let cx = at.cx;
    if let Some(id) = at.get::<Id>(4) {
        require!(at, data.exists(), TYPE, "the data type must be a type, but {id} is an {}", cx.op_of(id));
        return Ok(());
    }
    require!(
        at,
        !matches!(storage, S::Function | S::Private | S::Workgroup),
        TYPE,
        "a {storage} variable needs a data type"
    );
    if cx.is_vulkan() {
        let rule = TYPE.vuid("StandaloneSpirv-OpUntypedVariableKHR-11167");
        require!(at, storage == S::UniformConstant, rule, "a {storage} variable needs a data type");
        require!(
            at,
            super::heaps::is_heap(at),
            TYPE.vuid("StandaloneSpirv-OpUntypedVariableKHR-11347"),
            "only a descriptor heap needs no data type"
        );
    }
    Ok(())
}

fn initializer(at: Site<'_>, storage: S, data: &Type, initial: Id) -> Check {
    let (cx, op, found) = (at.cx, at.cx.op_of(initial), at.cx.type_of(initial));
    let is_global = matches!(op, Op::Variable | Op::UntypedVariableKHR) && cx.ids[initial].block == 0;
    require!(
        at,
        op.is_constant() || is_global,
        INITIALIZER,
        "{initial} must be a constant or a module-scope variable, but is an {op}"
    );
    require!(
        at,
        found == data,
        INITIALIZER,
        "the initialiser must be {data}, but {initial} has type {found}"
    );
    if cx.is_vulkan() {
        let rule = INITIALIZER.vuid("StandaloneSpirv-OpVariable-04651");
        let is_allowed = matches!(storage, S::Output | S::Private | S::Function | S::Workgroup);
        require!(at, is_allowed, rule, "a {storage} variable cannot have an initialiser");
        let rule = INITIALIZER.vuid("StandaloneSpirv-OpVariable-04734");
        require!(
            at,
            storage != S::Workgroup || op == Op::ConstantNull,
            rule,
            "{initial} must be an OpConstantNull, but is an {op}"
        );
    }
    let is_from_outside = matches!(storage, S::Input | S::PushConstant | S::TaskPayloadWorkgroupEXT);
    require!(at, !is_from_outside, INITIALIZER, "a {storage} variable cannot have an initialiser");
    Ok(())
}

/// The first type in `ty`, itself included, that is `wanted`. It looks only into types that hold
/// one of `trail`, and are not `skipped`.
fn find_within<'c>(
    cx: &'c Context<'c>,
    ty: &'c Type,
    trail: u32,
    skipped: impl Fn(&Type) -> bool,
    wanted: impl Fn(&Type) -> bool,
) -> Option<&'c Type> {
    let (mut pending, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
    let mut next = Some(ty);
    while let Some(ty) = next {
        if ty.holds(trail) && !skipped(ty) {
            if wanted(ty) {
                return Some(ty);
            }
            let element = (ty.depth > 0).then_some(&ty.element);
            pending.extend(cx.members(ty).iter().chain(element).filter(|&&part| seen.insert(part)));
        }
        next = pending.pop().map(|&part| cx.ty(part));
    }
    None
}

fn contents(at: Site<'_>, storage: S, data: &Type) -> Check {
    let cx = at.cx;
    let is_private = matches!(storage, S::Function | S::Private);
    if data.holds(holds::BOOL) {
        booleans(at, storage, data)?;
    }
    let is_matrix = data.holds(holds::COOPERATIVE_MATRIX);
    let is_vector = data.holds(holds::VECTOR_ID) && !cx.has(Capability::LongVectorEXT);
    require!(
        at,
        is_private || !is_matrix && !is_vector,
        CONTENTS,
        "the cooperative type in {data} cannot be in {storage} storage"
    );
    let is_logical =
        matches!(cx.addressing, AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64)
            && !cx.options.relaxes_logical_pointers();
    if is_logical && data.holds(holds::LOGICAL_POINTER) {
        let fixed = find_within(
            cx,
            data,
            holds::LOGICAL_POINTER,
            |_| false,
            |ty| ty.is_pointer() && !may_vary(cx, ty),
        );
        require!(
            at,
            fixed.is_none(),
            CONTENTS,
            "only a variable pointer can be stored, which {} cannot be",
            fixed.unwrap_or(data)
        );
        require!(at, is_private, CONTENTS, "a logical pointer cannot be kept in {storage} storage");
    }
    if data.holds(holds::ENCODED_FLOAT) && !is_private {
        let is_tiny = |ty: &Type| is_microscaling(ty) && ty.width < 8;
        let tiny = find_within(cx, data, holds::ENCODED_FLOAT, |_| false, is_tiny);
        require!(at, tiny.is_none(), CONTENTS, "{} cannot be in {storage} storage", tiny.unwrap_or(data));
    }
    let mut inner = (storage, data);
    while let (Some(storage), Op::TypePointer, true) =
        (inner.1.storage, inner.1.op, inner.1.holds(holds::LOGICAL_POINTER))
        && cx.module.definition_index(inner.1.element) < cx.module.definition_index(inner.1.id)
    {
        inner = (storage, cx.element(inner.1));
    }
    if cx.is_storage_only(inner.1) { small_types(at, inner.0, inner.1) } else { Ok(()) }
}

fn booleans(at: Site<'_>, storage: S, data: &Type) -> Check {
    let cx = at.cx;
    #[rustfmt::skip]
    let has_no_layout = matches!(storage,
        S::Workgroup | S::CrossWorkgroup | S::Private | S::Function | S::UniformConstant | S::RayPayloadKHR
        | S::IncomingRayPayloadKHR | S::HitAttributeKHR | S::CallableDataKHR | S::IncomingCallableDataKHR
        | S::TaskPayloadWorkgroupEXT | S::HitObjectAttributeNV | S::HitObjectAttributeEXT | S::NodePayloadAMDX);
    if !matches!(storage, S::Input | S::Output) {
        require!(
            at,
            has_no_layout,
            CONTENTS,
            "{data} holds a Boolean, which has no layout in {storage} storage"
        );
        return Ok(());
    }
    let is_built_in = |id| cx.decorations.with_members(id).any(|found| found.kind == Decoration::BuiltIn);
    let is_bare = |ty: &Type| ty.op == Op::TypeBool;
    let is_allowed = is_built_in(at.id(2))
        || find_within(cx, data, holds::BOOL, |ty| is_built_in(ty.id), is_bare).is_none();
    require!(
        at,
        is_allowed,
        CONTENTS.vuid("StandaloneSpirv-Input-07290"),
        "only a built-in {storage} can hold a Boolean, as {data} does"
    );
    Ok(())
}

/// Without the capability to compute with a small type, each storage class needs one of its own.
fn small_types(at: Site<'_>, storage: S, data: &Type) -> Check {
    use Capability as C;
    let cx = at.cx;
    let is_buffer_block = || cx.decorations.has(cx.without_arrays(data).id, Decoration::BufferBlock);
    let [for_8, for_16] = match storage {
        S::StorageBuffer | S::PhysicalStorageBuffer => {
            [Some(C::StorageBuffer8BitAccess), Some(C::StorageBuffer16BitAccess)]
        }
        S::Uniform if is_buffer_block() => {
            [Some(C::StorageBuffer8BitAccess), Some(C::StorageBuffer16BitAccess)]
        }
        S::Uniform => {
            [Some(C::UniformAndStorageBuffer8BitAccess), Some(C::UniformAndStorageBuffer16BitAccess)]
        }
        S::PushConstant => [Some(C::StoragePushConstant8), Some(C::StoragePushConstant16)],
        S::Input | S::Output => [None, Some(C::StorageInputOutput16)],
        S::Workgroup => {
            [C::WorkgroupMemoryExplicitLayout8BitAccessKHR, C::WorkgroupMemoryExplicitLayout16BitAccessKHR]
                .map(Some)
        }
        _ => [None; 2],
    };
    for (held, full, partial) in [
        (holds::INT8, C::Int8, for_8),
        (holds::INT16, C::Int16, for_16),
        (holds::FLOAT16, C::Float16, for_16),
    ] {
        let enabling = partial.into_iter().chain([full]);
        let is_allowed = !data.holds(held) || enabling.clone().any(|capability| cx.has(capability));
        require!(
            at,
            is_allowed,
            CONTENTS,
            "keeping {data} in {storage} storage needs the capability {}",
            one_of(enabling)
        );
    }
    Ok(())
}

fn vulkan(at: Site<'_>, storage: S, data: &Type) -> Check {
    let (cx, id) = (at.cx, at.id(2));
    let single = if data.is_array() { cx.element(data) } else { data };
    let (is_right, vuid, wanted) = match storage {
        _ if !data.exists() => return Ok(()),
        S::PushConstant => (data.op == Op::TypeStruct, "StandaloneSpirv-PushConstant-06808", "a structure"),
        S::Uniform | S::StorageBuffer => {
            (single.op == Op::TypeStruct, "StandaloneSpirv-Uniform-06807", "a structure, or an array of them")
        }
        S::UniformConstant => {
            (is_handle(single), "StandaloneSpirv-UniformConstant-04655", "a handle, or an array of them")
        }
        S::TileImageEXT => {
            let is_tile = single.op == Op::TypeImage && cx.def(single.id).word(3) == Dim::TileImageDataEXT.0;
            (is_tile, "StandaloneSpirv-None-08724", "a tile image")
        }
        _ => (true, "", ""),
    };
    require!(at, is_right, RESOURCE.vuid(vuid), "a {storage} variable must hold {wanted}, but holds {data}");
    if storage == S::TileAttachmentQCOM {
        tile_attachment(at, single)?;
    }
    if !matches!(storage, S::Input | S::Output) {
        let is_marked = |id| cx.decorations.all(id, Decoration::Invariant).next().is_some();
        let is_invariant = is_marked(id) || data.holds(holds::INVARIANT) && is_marked(data.id);
        require!(
            at,
            !is_invariant,
            RESOURCE.vuid("StandaloneSpirv-Invariant-04677"),
            "only inputs and outputs can be Invariant"
        );
    }
    #[rustfmt::skip]
    let takes_long_vectors = matches!(storage,
        S::Private | S::Uniform | S::Workgroup | S::StorageBuffer | S::PushConstant | S::ShaderRecordBufferKHR);
    let rule = CONTENTS.vuid("StandaloneSpirv-Type-12297");
    require!(
        at,
        takes_long_vectors || !data.holds(holds::LONG_VECTOR),
        rule,
        "{storage} storage cannot hold the long vector in {data}"
    );
    if data.holds(holds::RUNTIME_ARRAY) { runtime_array(at, storage, data) } else { Ok(()) }
}

/// Whether a descriptor stands for values of the type.
pub fn is_handle(ty: &Type) -> bool {
    matches!(
        ty.op,
        Op::TypeImage
            | Op::TypeSampler
            | Op::TypeSampledImage
            | Op::TypeAccelerationStructureKHR
            | Op::TypeTensorARM
    )
}

fn tile_attachment(at: Site<'_>, data: &Type) -> Check {
    let (cx, id) = (at.cx, at.id(2));
    let image = if data.op == Op::TypeSampledImage { cx.element(data) } else { data };
    let is_flat = image.op != Op::TypeImage || cx.def(image.id).word(3) == Dim::Dim2D.0;
    require!(
        at,
        is_flat,
        RESOURCE.vuid("StandaloneSpirv-OpTypeImage-10693"),
        "a tile attachment must be 2D, but {image} is not"
    );
    let is_bound =
        [Decoration::DescriptorSet, Decoration::Binding].iter().all(|&kind| cx.decorations.has(id, kind));
    let rule = RESOURCE.vuid("StandaloneSpirv-TileAttachmentQCOM-10695");
    require!(at, is_bound, rule, "a tile attachment needs a DescriptorSet and a Binding");
    Ok(())
}

fn tile_query(at: Site<'_>) -> Check {
    let image = at.def_at(3);
    let is_tile = image.op() == Op::Load && image.type_at(3).points_into(&[S::TileAttachmentQCOM]);
    let rule = RESOURCE.vuid("StandaloneSpirv-TileAttachmentQCOM-10697");
    require!(
        at,
        !is_tile || !at.cx.is_vulkan(),
        rule,
        "{} is a tile attachment, which cannot be queried",
        at.id(3)
    );
    Ok(())
}

fn runtime_array(at: Site<'_>, storage: S, data: &Type) -> Check {
    let (cx, rule) = (at.cx, VUID_RUNTIME_ARRAY);
    if data.op == Op::TypeRuntimeArray {
        require!(
            at,
            cx.has(Capability::RuntimeDescriptorArray),
            rule,
            "a variable of {data} needs RuntimeDescriptorArray"
        );
        let is_descriptor = matches!(storage, S::StorageBuffer | S::Uniform | S::UniformConstant);
        require!(
            at,
            is_descriptor,
            rule,
            "a {storage} variable is no descriptor array, and cannot be {data}"
        );
    } else if cx.members(data).iter().any(|&member| cx.op_of(member) == Op::TypeRuntimeArray) {
        require!(
            at,
            matches!(storage, S::StorageBuffer | S::Uniform),
            rule,
            "{storage} storage cannot hold the runtime array in {data}"
        );
        let is_block = storage == S::Uniform || cx.decorations.has(data.id, Decoration::Block);
        require!(at, is_block, rule, "{data} ends in a runtime array, and so must be a Block");
    }
    Ok(())
}

fn check_counts(cx: &Context<'_>) -> Check {
    let limits = cx.options.limits;
    if let Some(&excess) = cx.global_variables.get(limits.global_variables as usize) {
        let message =
            format_args!("this is past the limit of {} module-scope variables", limits.global_variables);
        cx.site_at(excess).fail(LIMIT, message)?;
    }
    if cx.module.instruction_count() > limits.local_variables {
        let mut locals = cx.module.section(Section::Functions).filter(|found| found.op() == Op::Variable);
        if let Some(excess) = locals.nth(limits.local_variables as usize) {
            cx.site(excess).fail(
                LIMIT,
                format_args!("this is past the limit of {} function variables", limits.local_variables),
            )?;
        }
    }
    Ok(())
}

/// Whether `model` has the storage class, and the VUID that says so.
fn stage_has(cx: &Context<'_>, model: ExecutionModel, storage: S) -> (bool, &'static str) {
    use ExecutionModel as M;
    let is = |models: &[M]| models.contains(&model);
    let is_ray = is_ray_tracing(model);
    let is_caller = is(&[M::RayGenerationKHR, M::ClosestHitKHR, M::MissKHR]);
    match storage {
        S::Output if cx.is_vulkan() => (!is_ray && model != M::GLCompute, "StandaloneSpirv-None-04644"),
        S::Workgroup if cx.is_vulkan() => {
            (model == M::GLCompute || is_task_or_mesh(model), "StandaloneSpirv-None-04645")
        }
        S::TileImageEXT if cx.is_vulkan() => (model == M::Fragment, "StandaloneSpirv-None-08720"),
        S::RayPayloadKHR => (is_caller, "StandaloneSpirv-RayPayloadKHR-04698"),
        S::IncomingRayPayloadKHR => {
            (is(&[M::AnyHitKHR, M::ClosestHitKHR, M::MissKHR]), "StandaloneSpirv-IncomingRayPayloadKHR-04699")
        }
        S::HitAttributeKHR => (
            is(&[M::IntersectionKHR, M::AnyHitKHR, M::ClosestHitKHR]),
            "StandaloneSpirv-HitAttributeKHR-04701",
        ),
        S::CallableDataKHR => (is_caller || model == M::CallableKHR, "StandaloneSpirv-CallableDataKHR-04704"),
        S::IncomingCallableDataKHR => {
            (model == M::CallableKHR, "StandaloneSpirv-IncomingCallableDataKHR-04705")
        }
        S::ShaderRecordBufferKHR => (is_ray, "StandaloneSpirv-ShaderRecordBufferKHR-07119"),
        S::TaskPayloadWorkgroupEXT => (is(&[M::TaskEXT, M::MeshEXT]), ""),
        S::HitObjectAttributeNV | S::HitObjectAttributeEXT => (is_caller, ""),
        _ => (true, ""),
    }
}

fn check_stages(cx: &Context<'_>) -> Check {
    for entry in &cx.entry_points {
        for &variable in &entry.variables {
            let Some(storage) = cx.type_of(variable).storage else { continue };
            let (is_allowed, vuid) = stage_has(cx, entry.model, storage);
            let rule = if vuid.is_empty() { STAGE } else { STAGE.vuid(vuid) };
            let (model, name) = (entry.model, entry.name);
            require!(
                cx.def(variable),
                is_allowed,
                rule,
                "{model} has no {storage} storage, but its entry point {name:?} uses this"
            );
        }
    }
    Ok(())
}
