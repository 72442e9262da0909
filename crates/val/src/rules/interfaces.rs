//! The variables that an entry point lists and uses.

use rustc_hash::FxHashSet;

use super::builtins::built_ins_of;
use super::locations::Locations;
use super::prelude::*;
use crate::context::EntryPoint;
use crate::spec::{Decoration as D, ExecutionModel as Model, StorageClass as Storage};

rules! {
    LISTED = "interface-variable": "An interface lists global variables, each once; before 1.4 only inputs and outputs.";
    MISSING = "interface-missing": "An interface lists the variables that its entry point uses.";
    SINGLE = "interface-single": "An entry point has at most one push constant, payload and block of built-ins.";
    TYPE = "interface-type": "In Vulkan, inputs and outputs hold no device pointers and no encoded floats.";
    OFFSET = "interface-offset": "Of inputs and outputs, only those for transform feedback have members with an Offset.";
    BUILT_IN = "interface-built-in": "In Vulkan, a built-in has no location, and is an input or an output only once.";
    INTERPOLATION = "interpolation": "In Vulkan, interpolation is stated where it happens, and integers are Flat.";
    WORK_GROUP = "work-group-blocks": "Work-group blocks need their capability, mix with nothing else and are Aliased.";
}

pub static GROUP: Group = Group { rules: RULES, rows: &[], module: Some(module) };

pub fn is_input_or_output(storage: Storage) -> bool {
    matches!(storage, Storage::Input | Storage::Output)
}

fn module(cx: &Context<'_>) {
    let (mut listed, mut built_ins, mut locations) = (Vec::new(), Vec::new(), Locations::default());
    let mut checked = FxHashSet::default();
    for entry in &cx.entry_points {
        let at = cx.site(entry.instruction);
        listed.clear();
        listed.extend(entry.interface.iter().map(|&id| (id, cx.def(id))));
        listed.sort_unstable_by_key(|&(id, _)| id);
        if check_list(at, entry, &listed).is_err() {
            continue;
        }

        let variables =
            listed.iter().map(|&(_, variable)| variable).filter(|it| it.variable_storage().is_some());
        let _ = check_singles(at, entry, variables.clone()).and(check_work_group(at, variables.clone()));
        // Entry points may share a large interface, which is then checked once.
        if cx.entry_points.len() > 1 && !checked.insert((entry.model, entry.interface)) {
            continue;
        }
        built_ins.clear();
        locations.clear();
        let mut last = Id::NONE;
        for variable in variables.filter(|variable| is_input_or_output(Storage(variable.word(3)))) {
            let is_repeat = std::mem::replace(&mut last, variable.id(2)) == variable.id(2);
            if check_members(variable).is_ok()
                && cx.is_vulkan()
                && check_built_ins(variable, &mut built_ins).is_ok()
                && !is_repeat
            {
                let _ = check_interpolation(variable, entry.model)
                    .and_then(|()| locations.assign(variable, entry.model));
            }
        }
    }
    if cx.is_vulkan() {
        for variable in cx.variables().filter(|variable| is_input_or_output(Storage(variable.word(3)))) {
            let _ = check_type(variable);
        }
    }
}

/// `listed` is sorted.
fn check_list(at: Site<'_>, entry: &EntryPoint<'_>, listed: &[(Id, Site<'_>)]) -> Check {
    let (cx, lists_all) = (at.cx, at.cx.version >= Version::V1_4);
    for (place, &(id, variable)) in listed.iter().enumerate() {
        let Some(storage) = variable.variable_storage() else {
            at.fail(LISTED, format_args!("an interface lists variables, but {id} is an {}", variable.op()))?;
            continue;
        };
        if lists_all {
            require!(
                at,
                storage != Storage::Function,
                LISTED,
                "{id} must be global, but is a Function variable"
            );
            require!(at, place == 0 || listed[place - 1].0 != id, LISTED, "{id} is listed more than once");
        } else {
            let fits = is_input_or_output(storage);
            require!(
                at,
                fits,
                LISTED,
                "before SPIR-V 1.4 only inputs and outputs are listed, but {id} is {storage}"
            );
        }
    }
    for &id in &entry.variables {
        let is_listed = listed.binary_search_by_key(&id, |&(id, _)| id).is_ok();
        if !is_listed && (lists_all || is_input_or_output(Storage(cx.def(id).word(3)))) {
            let _ = at.fail(MISSING, format_args!("{:?} uses {id}, but does not list it", entry.name));
        }
    }
    Ok(())
}

pub fn is_built_in_block(ty: &Type) -> bool {
    ty.op == Op::TypeStruct && ty.holds(holds::BUILT_IN)
}

fn report_second(at: Site<'_>, rule: Rule, first: Id, second: Id) -> Check {
    let storage = Storage(at.cx.def(first).word(3));
    let what = if is_input_or_output(storage) { "block of built-ins" } else { "variable" };
    at.fail(
        rule,
        format_args!("an entry point has at most one {storage} {what}, but this has {first} and {second}"),
    )
}

fn check_singles<'c>(at: Site<'c>, entry: &EntryPoint<'_>, listed: impl Iterator<Item = Site<'c>>) -> Check {
    let (cx, mut firsts) = (at.cx, [None; 7]);
    let counts_constants = cx.is_vulkan() && !cx.has(Capability::PushConstantBanksNV);
    let vulkan = |place, vuid| (place, SINGLE.vuid(vuid));
    for variable in listed {
        let (place, rule) = match Storage(variable.word(3)) {
            storage @ (Storage::Input | Storage::Output) if is_built_in_block(variable.variable_type()) => {
                (usize::from(storage == Storage::Output), SINGLE)
            }
            Storage::TaskPayloadWorkgroupEXT => (2, SINGLE),
            _ if !cx.is_vulkan() => continue,
            Storage::PushConstant if counts_constants => vulkan(3, "StandaloneSpirv-OpVariable-06673"),
            Storage::IncomingRayPayloadKHR => vulkan(4, "StandaloneSpirv-IncomingRayPayloadKHR-04700"),
            Storage::HitAttributeKHR => vulkan(5, "StandaloneSpirv-HitAttributeKHR-04702"),
            Storage::IncomingCallableDataKHR => vulkan(6, "StandaloneSpirv-IncomingCallableDataKHR-04706"),
            _ => continue,
        };
        if let Some(first) = firsts[place].replace(variable.id(2)) {
            report_second(at, rule, first, variable.id(2))?;
        }
    }
    let mut used = entry.variables.iter().filter(|&&id| cx.type_of(id).points_into(&[Storage::PushConstant]));
    match (used.next(), used.next()) {
        (Some(&first), Some(&second)) if counts_constants => {
            report_second(at, SINGLE.vuid("StandaloneSpirv-OpEntryPoint-06674"), first, second)
        }
        _ => Ok(()),
    }
}

fn check_work_group<'c>(at: Site<'c>, listed: impl Iterator<Item = Site<'c>> + Clone) -> Check {
    let cx = at.cx;
    let mut shared = listed.filter(|variable| variable.word(3) == Storage::Workgroup.0);
    let is_block = |variable: &Site<'_>| cx.decorations.has(variable.variable_type().id, D::Block);
    if cx.has(Capability::WorkgroupMemoryExplicitLayoutKHR)
        && let Some(plain) = shared.clone().find(|it| it.op() == Op::UntypedVariableKHR && !is_block(it))
    {
        let (id, data) = (plain.id(2), plain.variable_type());
        at.fail(WORK_GROUP, format_args!("untyped Workgroup memory must be a Block, but {id} holds {data}"))?;
    }
    let mut blocks = shared.clone().filter(is_block).map(|block| block.id(2));
    let Some(block) = blocks.clone().next() else { return Ok(()) };
    let is_enabled = cx.has(Capability::WorkgroupMemoryExplicitLayoutKHR);
    require!(
        at,
        is_enabled,
        WORK_GROUP,
        "the Workgroup block {block} needs WorkgroupMemoryExplicitLayoutKHR"
    );
    if cx.has(Capability::UntypedPointersKHR) {
        return Ok(());
    }
    if let Some(plain) = shared.find(|variable| !is_block(variable)).map(|plain| plain.id(2)) {
        at.fail(WORK_GROUP, format_args!("{block} is a Workgroup block, so {plain} must be one too"))?;
    }
    let is_alone = blocks.clone().nth(1).is_none();
    match blocks.find(|&id| !is_alone && !cx.decorations.has(id, D::Aliased)) {
        Some(id) => {
            at.fail(WORK_GROUP, format_args!("Workgroup blocks share their memory, so {id} must be Aliased"))
        }
        None => Ok(()),
    }
}

fn check_members(at: Site<'_>) -> Check {
    let (cx, id, data) = (at.cx, at.id(2), at.variable_type());
    if data.op != Op::TypeStruct {
        return Ok(());
    }
    let rule = super::builtins::STRUCTURE.vuid("StandaloneSpirv-Location-04919");
    require!(
        at,
        !is_built_in_block(data) || cx.is_block(data),
        rule,
        "{} has built-ins, so it must be a Block",
        data.id
    );
    // The memory between NV task and mesh shaders has offsets.
    if !data.holds(holds::LAYOUT)
        || cx.has(Capability::MeshShadingNV)
        || cx.decorations.all(data.id, D::Offset).next().is_none()
    {
        return Ok(());
    }
    let rule = OFFSET.vuid("StandaloneSpirv-Offset-12509");
    require!(
        at,
        at.word(3) == Storage::Output.0,
        rule,
        "{id} is an Input, so the members of {} can have no Offset",
        data.id
    );
    let rule = OFFSET.vuid("StandaloneSpirv-Offset-04716");
    require!(
        at,
        cx.has(Capability::TransformFeedback),
        rule,
        "the offsets in the Output {id} need the capability TransformFeedback"
    );
    Ok(())
}

fn check_type(at: Site<'_>) -> Check {
    let (id, data) = (at.id(2), at.variable_type());
    let rule = TYPE.vuid("StandaloneSpirv-Input-09557");
    require!(
        at,
        !data.holds(holds::DEVICE_POINTER),
        rule,
        "{id} passes between stages, but holds a device pointer"
    );
    let is_bfloat = data.holds(holds::FLOAT16);
    let rule = TYPE.vuid(if is_bfloat {
        "StandaloneSpirv-OpTypeFloat-10370"
    } else {
        "StandaloneSpirv-OpTypeFloat-10823"
    });
    require!(
        at,
        !data.holds(holds::ENCODED_FLOAT),
        rule,
        "{id} passes between stages, but holds a float with an encoding"
    );
    Ok(())
}

/// `earlier` has the built-ins of the entry point's other variables.
fn check_built_ins(at: Site<'_>, earlier: &mut Vec<(Storage, BuiltIn)>) -> Check {
    let (cx, id, storage) = (at.cx, at.id(2), Storage(at.word(3)));
    for (subject, built_in) in built_ins_of(at) {
        if subject.1.is_none() || !at.variable_type().is_array() {
            let placed = cx.decorations.of(id).find(|found| matches!(found.kind, D::Location | D::Component));
            if let Some(kind) = placed.map(|placed| placed.kind) {
                let rule = BUILT_IN.vuid("StandaloneSpirv-Location-04915");
                at.fail(rule, format_args!("{id} holds the built-in {built_in}, so it can have no {kind}"))?;
            }
        } else if built_in != BuiltIn::CullPrimitiveEXT {
            continue;
        }
        if earlier.contains(&(storage, built_in)) {
            let rule = BUILT_IN.vuid(match (built_in, storage) {
                (BuiltIn::CullPrimitiveEXT, _) => "CullPrimitiveEXT-CullPrimitiveEXT-10591",
                (_, Storage::Input) => "StandaloneSpirv-OpEntryPoint-09658",
                _ => "StandaloneSpirv-OpEntryPoint-09659",
            });
            at.fail(
                rule,
                format_args!("{subject} is {built_in}, which is already an {storage} of the entry point"),
            )?;
        } else {
            earlier.push((storage, built_in));
        }
    }
    Ok(())
}

fn check_interpolation(at: Site<'_>, model: Model) -> Check {
    let (cx, id, storage, data) = (at.cx, at.id(2), Storage(at.word(3)), at.variable_type());
    let mut is_flat = false;
    for kind in cx.decorations.of(id).map(|decoration| decoration.kind) {
        let rule = match (kind, model, storage) {
            (D::Flat | D::NoPerspective | D::Sample | D::Centroid, Model::Fragment, Storage::Output) => {
                INTERPOLATION.vuid("StandaloneSpirv-Flat-06201")
            }
            (D::Flat | D::NoPerspective | D::Sample | D::Centroid, Model::Vertex, Storage::Input) => {
                INTERPOLATION.vuid("StandaloneSpirv-Flat-06202")
            }
            (D::PerVertexKHR, Model::Fragment, _) => {
                let rule = INTERPOLATION.vuid("StandaloneSpirv-Input-06778");
                require!(at, data.is_array(), rule, "{id} is {kind}, so it must be an array, but is {data}");
                continue;
            }
            (D::PerVertexKHR, ..) if model < Model::Fragment => {
                INTERPOLATION.vuid("StandaloneSpirv-PerVertexKHR-06777")
            }
            _ => {
                is_flat |= kind == D::Flat;
                continue;
            }
        };
        at.fail(rule, format_args!("{id} is an {storage} of a {model} shader, so it cannot be {kind}"))?;
    }
    let is_discrete = data.kind & kind::INT != 0 || data.op == Op::TypeFloat && data.width == 64;
    let is_allowed = is_flat || !is_discrete || (model, storage) != (Model::Fragment, Storage::Input);
    let rule = INTERPOLATION.vuid("StandaloneSpirv-Flat-04744");
    require!(at, is_allowed, rule, "{id} must be Flat, as nothing interpolates {data}");
    Ok(())
}
