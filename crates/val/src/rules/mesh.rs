//! Geometry primitives (section 3.3.19) and mesh shading.

use spirvkit_core::analysis::{Lists, Reachable};

use super::prelude::*;
use crate::context::EntryPoint;
use crate::spec::{ExecutionMode as Mode, ExecutionModel as Model, StorageClass as Storage};

rules! {
    STAGE = "primitive-stage": "Vertices, primitives and mesh tasks are emitted by the stage that has them.";
    TYPES = "primitive-types": "Streams, mesh counts and task payloads have the types that they take.";
    COUNT = "mesh-count": "A mesh shader sets no more vertices and primitives than its modes allow.";
    OUTPUT = "mesh-output": "The outputs of a mesh shader are arrays.";
    PER_PRIMITIVE = "per-primitive": "PerPrimitiveEXT is on mesh outputs and on fragment inputs.";
}

#[rustfmt::skip]
pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        limit(&[Op::EmitVertex, Op::EndPrimitive, Op::EmitStreamVertex, Op::EndStreamPrimitive], &GEOMETRY),
        signature(&[Op::EmitStreamVertex, Op::EndStreamPrimitive], TYPES, &[INT.constant()]),
        limit(&[Op::EmitMeshTasksEXT], &TASK),
        limit(&[Op::SetMeshOutputsEXT], &MESH),
        signature(&[Op::EmitMeshTasksEXT, Op::SetMeshOutputsEXT], TYPES, &[UINT32; 3]),
        check(&[Op::EmitMeshTasksEXT], payload),
    ],
    module: Some(module),
};

static GEOMETRY: EntryLimit =
    EntryLimit { rule: STAGE, needs: "a geometry shader", allows: |_, entry| entry.model == Model::Geometry };
static TASK: EntryLimit =
    EntryLimit { rule: STAGE, needs: "a TaskEXT shader", allows: |_, entry| entry.model == Model::TaskEXT };
static MESH: EntryLimit =
    EntryLimit { rule: STAGE, needs: "a MeshEXT shader", allows: |_, entry| entry.model == Model::MeshEXT };

fn payload(at: Site<'_>) -> Check {
    let Some(id) = at.get::<Id>(4) else { return Ok(()) };
    let fits = at.def_at(4).variable_storage() == Some(Storage::TaskPayloadWorkgroupEXT);
    require!(at, fits, TYPES, "Payload must be a TaskPayloadWorkgroupEXT variable, but {id} is none");
    Ok(())
}

fn module(cx: &Context<'_>) {
    if !cx.has(Capability::MeshShadingEXT) {
        return;
    }
    for entry in &cx.entry_points {
        for &id in entry.interface {
            let _ = check_variable(cx.def(id), entry.model);
        }
    }
    let mut counts = Lists::default();
    for function in cx.module.functions() {
        counts
            .push(function.instructions().filter(|it| it.op() == Op::SetMeshOutputsEXT).map(|it| it.index()));
    }
    let counts = Reachable::new(&cx.calls, counts);
    for entry in cx.entry_points.iter().filter(|entry| entry.model == Model::MeshEXT) {
        for index in entry.function.iter().flat_map(|function| counts.from(function.index())) {
            let _ = check_counts(cx.site_at(index), entry);
        }
    }
}

fn check_variable(at: Site<'_>, model: Model) -> Check {
    let (id, Some(storage)) = (at.id(2), at.variable_storage()) else { return Ok(()) };
    let wanted = match model {
        Model::Fragment => Storage::Input,
        Model::MeshEXT => Storage::Output,
        _ => return Ok(()),
    };
    let fits = storage == wanted || !at.cx.decorations.has(id, Decoration::PerPrimitiveEXT);
    require!(
        at,
        fits,
        PER_PRIMITIVE,
        "in a {model} shader PerPrimitiveEXT is for an {wanted}, but {id} is {storage}"
    );
    let data = at.variable_type();

    let fits = (model, storage) != (Model::MeshEXT, Storage::Output)
        || data.is_array()
        || at.cx.decorations.has(id, Decoration::BuiltIn);
    require!(
        at,
        fits,
        OUTPUT,
        "a mesh output must be an array of vertices or primitives, but {id} holds {data}"
    );
    Ok(())
}

fn check_counts(at: Site<'_>, entry: &EntryPoint<'_>) -> Check {
    for (word, mode) in [(1, Mode::OutputVertices), (2, Mode::OutputPrimitivesEXT)] {
        if let (Some(count), Some(most)) = (at.constant_at(word), entry.mode(mode).map(|mode| mode.word(3))) {
            require!(
                at,
                count <= most.into(),
                COUNT,
                "{} is {count}, but {mode} is {most}",
                at.operand_name(word)
            );
        }
    }
    Ok(())
}
