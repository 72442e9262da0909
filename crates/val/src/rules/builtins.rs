//! Built-in variables, members and constants.

use super::builtin_table::{self as table, Demands, PerPrimitive};
use super::decorations::Subject;
use super::interfaces::{is_built_in_block, is_input_or_output};
use super::prelude::*;
use crate::context::EntryPoint;
use crate::spec::{Decoration as D, ExecutionModel as Model, StorageClass as Storage};

rules! {
    STRUCTURE = "built-in-structure": "A structure with built-ins is a Block, has nothing else, and is in no other.";
    FORM = "built-in-form": "In Vulkan, a built-in exists, and is a variable, a member or a constant as it must be.";
    TYPE = "built-in-type": "In Vulkan, a built-in has its type.";
    STORAGE = "built-in-storage": "In Vulkan, a built-in is an input or an output as its stage has it.";
    STAGE = "built-in-stage": "In Vulkan, only the stages that have a built-in use it.";
    NEEDS = "built-in-needs": "In Vulkan, a built-in has the mode, capability or decoration that goes with it.";
    LENGTH = "built-in-length": "In Vulkan, a mesh shader's built-in arrays have an element for each primitive.";
    OPENCL_TYPE = "opencl-built-in-type" extra: "In OpenCL, a built-in variable has its type.";
    OPENCL_STORAGE = "opencl-built-in-storage" extra: "In OpenCL, a built-in variable is in Input storage.";
    TYPED_HEAP = "built-in-typed-heap" extra: "A descriptor heap has its storage class even if its variable is typed.";
}

pub static GROUP: Group = Group { rules: RULES, rows: &[], module: Some(module) };

/// The built-in that a variable is, or those of the structure that it holds, perhaps in arrays.
pub fn built_ins_of(variable: Site<'_>) -> impl Iterator<Item = (Subject, BuiltIn)> {
    let (cx, data) = (variable.cx, variable.variable_type());
    let structure = if data.holds(holds::BUILT_IN) { cx.without_arrays(data).id } else { Id::NONE };
    declared_on(cx, variable.id(2)).chain(declared_on(cx, structure))
}

fn declared_on<'c>(cx: &'c Context<'c>, id: Id) -> impl Iterator<Item = (Subject, BuiltIn)> + 'c {
    let decorations = cx.decorations.all(id, D::BuiltIn);
    decorations.map(move |decoration| (Subject(id, decoration.member), BuiltIn(decoration.value())))
}

fn module(cx: &Context<'_>) {
    for ty in cx.types.iter().filter(|ty| is_built_in_block(ty)) {
        let _ = check_structure(cx.def(ty.id), ty);
    }
    if cx.env.is_opencl() {
        cx.variables().for_each(|variable| _ = check_opencl(variable));
    }
    if !cx.is_vulkan() {
        return;
    }
    for id in cx.decorations.targets().filter(|&id| cx.op_of(id) != Op::DecorationGroup) {
        let _ =
            declared_on(cx, id).try_for_each(|(subject, built_in)| check_declaration(cx, subject, built_in));
    }
    if !cx.entry_points.iter().all(|entry| table::COMPUTE.contains(&entry.model)) {
        let is_size = |&id: &Id| {
            cx.op_of(id).is_constant()
                && cx.decorations.value(id, D::BuiltIn) == Some(BuiltIn::WorkgroupSize.0)
        };
        cx.limit_users(&Vec::from_iter(cx.decorations.targets().filter(is_size)), &HAS_WORK_GROUPS);
    }
    for pointer in
        cx.types.iter().filter(|ty| ty.op == Op::TypePointer && cx.element(ty).holds(holds::BUILT_IN))
    {
        let (at, structure) = (cx.def(pointer.id), cx.without_arrays(cx.element(pointer)));
        let _ =
            declared_on(cx, structure.id).try_for_each(|found| check_storage(at, Storage(at.word(2)), found));
    }
    for entry in &cx.entry_points {
        let is_candidate = |&&id: &&Id| cx.type_of(id).storage.is_some_and(is_input_or_output);
        for variable in entry.variables.iter().filter(is_candidate).map(|&id| cx.def(id)) {
            let _ = built_ins_of(variable).try_for_each(|found| check_use(variable, entry, found));
        }
    }
}

fn check_structure(at: Site<'_>, ty: &Type) -> Check {
    let (cx, id) = (at.cx, ty.id);
    let is_own = |member| cx.decorations.member_has(id, member, D::BuiltIn);
    if let Some(plain) = (0..ty.count).find(|&member| !is_own(member)).filter(|_| (0..ty.count).any(is_own)) {
        at.fail(STRUCTURE, format_args!("{id} has built-ins, so its member {plain} must be one too"))?;
    }
    let is_nested =
        |&&member: &&Id| cx.op_of(member) == Op::TypeStruct && declared_on(cx, member).next().is_some();
    match cx.members(ty).iter().find(is_nested) {
        Some(inner) => {
            at.fail(STRUCTURE, format_args!("{inner} has built-ins, so it cannot be a member of {id}"))
        }
        None => Ok(()),
    }
}

fn check_opencl(at: Site<'_>) -> Check {
    let (cx, id, storage, data) = (at.cx, at.id(2), Storage(at.word(3)), at.variable_type());
    let Some(built_in) = cx.decorations.value(id, D::BuiltIn).map(BuiltIn) else { return Ok(()) };
    require!(
        at,
        storage == Storage::Input,
        OPENCL_STORAGE,
        "{built_in} must be an Input, but {id} is {storage}"
    );
    let bits = match cx.addressing {
        AddressingModel::Physical32 => 32,
        AddressingModel::Physical64 => 64,
        _ => 32 | 64,
    };
    if let Some(want) = table::opencl_type(built_in, bits) {
        let (fits, addressing) = (want.admits(cx, data), cx.addressing);
        require!(
            at,
            fits,
            OPENCL_TYPE,
            "under {addressing}, {built_in} must be {want}, but {id} holds {data}"
        );
    }
    Ok(())
}

/// Whether the stage decides if the built-in is an array, with an element for each vertex or primitive.
fn is_arrayed(built_in: BuiltIn) -> bool {
    built_in <= BuiltIn::CullDistance || table::per_primitive(built_in).is_some()
}

fn check_declaration(cx: &Context<'_>, subject: Subject, built_in: BuiltIn) -> Check {
    let at = cx.def(subject.0);
    match built_in {
        BuiltIn::VertexId => at.fail(FORM, format_args!("Vulkan has no {built_in}: it has VertexIndex"))?,
        BuiltIn::WorkgroupSize => {
            let rule = FORM.vuid("WorkgroupSize-WorkgroupSize-04426");
            require!(at, at.op().is_constant(), rule, "{built_in} must be a constant, but {subject} is none");
        }
        BuiltIn::TessLevelInner | BuiltIn::TessLevelOuter => {
            let rule = NEEDS.vuid("StandaloneSpirv-TessLevelInner-10880");
            require!(at, subject.has(cx, D::Patch), rule, "{subject} is {built_in}, so it must be Patch");
        }
        _ if is_only_a_variable(built_in) => {
            require!(at, subject.1.is_none(), FORM, "{built_in} must be a variable, but is {subject}");
            if built_in >= BuiltIn::SamplerHeapEXT && at.op() == Op::Variable {
                return cx.under(TYPED_HEAP, || check_storage(at, Storage(at.word(3)), (subject, built_in)));
            }
        }
        _ => {}
    }
    if let Some(demands) = table::vulkan_demands(built_in).filter(|_| !is_arrayed(built_in)) {
        check_type(at, subject, built_in, demands, subject.data_type(cx))?;
    }
    at.variable_storage().map_or(Ok(()), |storage| check_storage(at, storage, (subject, built_in)))
}

fn is_only_a_variable(built_in: BuiltIn) -> bool {
    (BuiltIn::SubgroupEqMask..=BuiltIn::SubgroupLtMask).contains(&built_in)
        || (BuiltIn::SubgroupSize..=BuiltIn::SubgroupLocalInvocationId).contains(&built_in)
        || matches!(built_in, BuiltIn::SamplerHeapEXT | BuiltIn::ResourceHeapEXT)
}

static HAS_WORK_GROUPS: EntryLimit = EntryLimit {
    rule: STAGE.vuid("WorkgroupSize-WorkgroupSize-04425"),
    needs: "a compute, task or mesh shader, as it uses WorkgroupSize",
    allows: |_, entry| table::COMPUTE.contains(&entry.model),
};

fn check_type(at: Site<'_>, subject: Subject, built_in: BuiltIn, demands: &Demands, ty: &Type) -> Check {
    let (want, vuid) = &demands.ty;
    require!(
        at,
        want.admits(at.cx, ty),
        TYPE.vuid(vuid),
        "{built_in} must be {want}, but {subject} holds {ty}"
    );
    Ok(())
}

fn check_storage(at: Site<'_>, storage: Storage, (subject, built_in): (Subject, BuiltIn)) -> Check {
    let Some(&Demands { storage: (allowed, vuid), .. }) = table::vulkan_demands(built_in) else {
        return Ok(());
    };
    let fits = allowed.contains(&storage);
    require!(
        at,
        fits,
        STORAGE.vuid(vuid),
        "{built_in} must be in {} storage, but {subject} is in {storage}",
        one_of(allowed)
    );
    Ok(())
}

/// Checks a built-in of the variable `at`, which `entry` uses.
fn check_use(at: Site<'_>, entry: &EntryPoint<'_>, (subject, built_in): (Subject, BuiltIn)) -> Check {
    let Some(demands) = table::vulkan_demands(built_in) else { return Ok(()) };
    let (cx, model, name, storage) = (at.cx, entry.model, entry.name, Storage(at.word(3)));
    let (models, vuid) = demands.models;
    require!(
        at,
        models.is_empty() || models.contains(&model),
        STAGE.vuid(vuid),
        "{built_in} is for {}, but the {model} entry point {name:?} uses it",
        one_of(models)
    );
    if let Some(vuid) = table::forbidden_direction(built_in, model, storage) {
        at.fail(
            STORAGE.vuid(vuid),
            format_args!("{built_in} cannot be an {storage} of the {model} entry point {name:?}"),
        )?;
    }
    if let Some((needed, vuid)) = table::needed_capabilities(built_in, model) {
        let (rule, is_enabled) = (NEEDS.vuid(vuid), cx.has_any(needed));
        require!(
            at,
            is_enabled,
            rule,
            "{built_in} in a {model} shader needs the capability {}",
            one_of(needed)
        );
    }
    if let Some((mode, vuid)) = table::needed_mode(built_in) {
        require!(
            at,
            entry.has_mode(mode),
            NEEDS.vuid(vuid),
            "{name:?} uses {built_in}, so it needs the mode {mode}"
        );
    }
    if let Some(vuid) = table::index_count(built_in) {
        return check_length(at, entry, built_in, vuid);
    }
    if let Some(vuids) = table::per_primitive(built_in).filter(|_| model == Model::MeshEXT) {
        check_per_primitive(at, subject, built_in, &vuids)?;
        let vuid = if subject.1.is_some() { vuids.block_length } else { vuids.variable_length };
        return check_length(at, entry, built_in, vuid);
    }
    if !is_arrayed(built_in) {
        return Ok(());
    }
    let ty = subject.data_type(cx);
    let may_be_array = match built_in {
        BuiltIn::PrimitiveShadingRateKHR => false,
        BuiltIn::PrimitiveId | BuiltIn::Layer | BuiltIn::ViewportIndex => true,
        _ => !matches!(model, Model::Vertex | Model::Fragment),
    };
    let is_array = may_be_array && subject.1.is_none() && ty.op == Op::TypeArray;
    if is_array && demands.ty.0.admits(cx, cx.element(ty)) {
        return Ok(());
    }
    check_type(at, subject, built_in, demands, ty)
}

fn check_per_primitive(at: Site<'_>, subject: Subject, built_in: BuiltIn, vuids: &PerPrimitive) -> Check {
    let (cx, ty, rule) = (at.cx, subject.data_type(at.cx), TYPE.vuid(vuids.ty));
    let want = if built_in == BuiltIn::CullPrimitiveEXT { BOOL } else { INT };
    let single = if ty.op == Op::TypeArray { cx.element(ty) } else { ty };
    require!(
        at,
        want.admits(cx, single),
        rule,
        "{built_in} must be {want} for each primitive, but {subject} holds {ty}"
    );
    let is_placed = ty.op == Op::TypeArray || cx.decorations.has(subject.0, D::Block);
    require!(at, is_placed, rule, "{built_in} must be an array or in a Block, but {subject} is neither");
    let is_marked = cx.decorations.all(subject.0, D::PerPrimitiveEXT).next().is_some();
    require!(
        at,
        is_marked,
        NEEDS.vuid(vuids.decoration),
        "{subject} is {built_in}, so it must be PerPrimitiveEXT"
    );
    Ok(())
}

fn check_length(at: Site<'_>, entry: &EntryPoint<'_>, built_in: BuiltIn, vuid: &'static str) -> Check {
    let (array, Some(mode)) = (at.variable_type(), entry.mode(ExecutionMode::OutputPrimitivesEXT)) else {
        return Ok(());
    };
    let (length, wanted) = (array.count, mode.word(3));
    let fits = array.op != Op::TypeArray || length == 0 || length == wanted;
    require!(
        at,
        fits,
        LENGTH.vuid(vuid),
        "OutputPrimitivesEXT is {wanted}, but {built_in} has {length} elements"
    );
    Ok(())
}
