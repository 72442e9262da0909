//! Execution modes (sections 2.16.2 and 3.2.5).

use rustc_hash::FxHashSet;
use spirvkit_core::Instruction;

use super::annotations::{FAST_MATH, fast_math_flags, takes_ids};
use super::prelude::*;
use super::stages::is_task_or_mesh;
use crate::context::EntryPoint;
use crate::spec::{ExecutionMode as Mode, ExecutionModel as Model};

rules! {
    TARGET = "mode-target": "An execution mode belongs to an entry point.";
    OPERANDS = "mode-operands": "An execution mode has the opcode and the operands that it takes.";
    MODEL = "mode-model": "An execution mode is one of its entry point's execution model.";
    ENVIRONMENT = "mode-environment": "An execution mode is one that the environment has.";
    REPEATED = "mode-repeated": "An entry point has an execution mode once, or once for each width or type.";
    MISSING = "mode-missing": "An entry point has the execution modes that its model needs.";
    CONFLICT = "mode-conflict": "An entry point has no two execution modes that exclude each other.";
    SIZE = "work-group-size": "A work-group is not empty, and divides into its derivative groups.";
    UNASSIGNED = "fast-math-unassigned" extra: "Default fast-math flags have none of the unassigned low bits.";
}

pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[check(&[Op::ExecutionMode, Op::ExecutionModeId], operands)],
    module: Some(module),
};

const TESSELLATION: &[Model] = &[Model::TessellationControl, Model::TessellationEvaluation];
const SIZES: &[Mode] = &[Mode::LocalSize, Mode::LocalSizeId];

/// The execution models that can have a mode. Empty if all can.
#[rustfmt::skip]
fn models_of(mode: Mode, is_vulkan: bool) -> (&'static [Model], Rule) {
    let models: &[Model] = match mode {
        Mode::Invocations | Mode::InputPoints | Mode::InputLines | Mode::InputLinesAdjacency
        | Mode::InputTrianglesAdjacency | Mode::OutputLineStrip | Mode::OutputTriangleStrip => &[Model::Geometry],
        Mode::SpacingEqual | Mode::SpacingFractionalEven | Mode::SpacingFractionalOdd | Mode::VertexOrderCw
        | Mode::VertexOrderCcw | Mode::PointMode | Mode::Quads | Mode::Isolines => TESSELLATION,
        Mode::Triangles => &[Model::Geometry, Model::TessellationControl, Model::TessellationEvaluation],
        Mode::OutputVertices => &[
            Model::Geometry, Model::TessellationControl, Model::TessellationEvaluation, Model::MeshEXT,
            Model::MeshNV,
        ],
        Mode::OutputPoints => &[Model::Geometry, Model::MeshEXT, Model::MeshNV],
        Mode::OutputLinesEXT | Mode::OutputTrianglesEXT | Mode::OutputPrimitivesEXT =>
            &[Model::MeshEXT, Model::MeshNV],
        Mode::PixelCenterInteger | Mode::OriginUpperLeft | Mode::OriginLowerLeft | Mode::EarlyFragmentTests
        | Mode::DepthReplacing | Mode::DepthGreater | Mode::DepthLess | Mode::DepthUnchanged
        | Mode::NonCoherentColorAttachmentReadEXT | Mode::NonCoherentDepthAttachmentReadEXT
        | Mode::NonCoherentStencilAttachmentReadEXT | Mode::PostDepthCoverage
        | Mode::EarlyAndLateFragmentTestsAMD | Mode::StencilRefReplacingEXT
        | Mode::RequireFullQuadsKHR => &[Model::Fragment],
        _ if [STENCIL_FRONT, STENCIL_BACK, INTERLOCKS].iter().any(|modes| modes.contains(&mode)) =>
            &[Model::Fragment],
        Mode::QuadDerivativesKHR => &[Model::Fragment, Model::GLCompute],
        Mode::LocalSize | Mode::LocalSizeId =>
            &[Model::GLCompute, Model::Kernel, Model::TaskEXT, Model::MeshEXT, Model::TaskNV, Model::MeshNV],
        Mode::LocalSizeHint | Mode::LocalSizeHintId | Mode::VecTypeHint | Mode::ContractionOff => &[Model::Kernel],
        Mode::NonCoherentTileAttachmentReadQCOM if is_vulkan =>
            return (&[Model::Fragment], MODEL.vuid("StandaloneSpirv-Execution-10687")),
        Mode::TileShadingRateQCOM if is_vulkan =>
            return (&[Model::GLCompute], MODEL.vuid("StandaloneSpirv-Execution-10688")),
        _ => &[],
    };
    (models, MODEL)
}

const STENCIL_FRONT: &[Mode] =
    &[Mode::StencilRefUnchangedFrontAMD, Mode::StencilRefGreaterFrontAMD, Mode::StencilRefLessFrontAMD];
const STENCIL_BACK: &[Mode] =
    &[Mode::StencilRefUnchangedBackAMD, Mode::StencilRefGreaterBackAMD, Mode::StencilRefLessBackAMD];
#[rustfmt::skip]
const INTERLOCKS: &[Mode] = &[
    Mode::PixelInterlockOrderedEXT, Mode::PixelInterlockUnorderedEXT, Mode::SampleInterlockOrderedEXT,
    Mode::SampleInterlockUnorderedEXT, Mode::ShadingRateInterlockOrderedEXT,
    Mode::ShadingRateInterlockUnorderedEXT,
];

/// Modes that exclude each other.
enum Choice {
    One(&'static [Mode]),
    AtMostOne(&'static [Mode]),
}

#[rustfmt::skip]
fn choices_of(model: Model) -> &'static [Choice] {
    use Choice::{AtMostOne, One};
    match model {
        Model::Fragment => &[
            One(&[Mode::OriginUpperLeft, Mode::OriginLowerLeft]),
            AtMostOne(&[Mode::DepthGreater, Mode::DepthLess, Mode::DepthUnchanged]),
            AtMostOne(INTERLOCKS), AtMostOne(STENCIL_FRONT), AtMostOne(STENCIL_BACK),
        ],
        Model::TessellationControl | Model::TessellationEvaluation => &[
            AtMostOne(&[Mode::SpacingEqual, Mode::SpacingFractionalEven, Mode::SpacingFractionalOdd]),
            AtMostOne(&[Mode::Triangles, Mode::Quads, Mode::Isolines]),
            AtMostOne(&[Mode::VertexOrderCw, Mode::VertexOrderCcw]),
        ],
        Model::Geometry => &[
            One(&[
                Mode::InputPoints, Mode::InputLines, Mode::InputLinesAdjacency, Mode::Triangles,
                Mode::InputTrianglesAdjacency,
            ]),
            One(&[Mode::OutputPoints, Mode::OutputLineStrip, Mode::OutputTriangleStrip]),
        ],
        Model::MeshEXT => &[
            One(&[Mode::OutputPoints, Mode::OutputLinesEXT, Mode::OutputTrianglesEXT]),
            One(&[Mode::OutputVertices]), One(&[Mode::OutputPrimitivesEXT]),
        ],
        _ => &[],
    }
}

fn operands(at: Site<'_>) -> Check {
    let (cx, mode) = (at.cx, Mode(at.word(2)));
    let wanted = if takes_ids(mode.entry()) { Op::ExecutionModeId } else { Op::ExecutionMode };
    require!(at, at.op() == wanted, OPERANDS, "{mode} needs {wanted}");
    match mode {
        Mode::FPFastMathDefault => return fast_math_default(at),
        Mode::OpacityMicromapIdKHR => {
            let (id, ty) = (at.id(3), at.type_at(3));
            require!(at, ty.op == Op::TypeBool, OPERANDS, "{mode} takes a Boolean, but {id} has type {ty}");
        }
        Mode::LocalSizeId | Mode::LocalSizeHintId | Mode::SubgroupsPerWorkgroupId => {}
        _ => return vulkan_mode(at, mode),
    }
    for (id, op) in at.ids_from(3).iter().map(|&id| (id, cx.op_of(id))) {
        require!(at, op.is_constant(), OPERANDS, "{mode} takes constants, but {id} is an {op}");
    }
    vulkan_mode(at, mode)
}

fn vulkan_mode(at: Site<'_>, mode: Mode) -> Check {
    let Some(minor) = at.cx.env.vulkan_minor() else { return Ok(()) };
    let rule = match mode {
        Mode::OriginLowerLeft => ENVIRONMENT.vuid("StandaloneSpirv-OriginLowerLeft-04653"),
        Mode::PixelCenterInteger => ENVIRONMENT.vuid("StandaloneSpirv-PixelCenterInteger-04654"),
        Mode::LocalSizeId if minor < 3 && !at.cx.options.allow_local_size_id => {
            ENVIRONMENT.vuid("RuntimeSpirv-LocalSizeId-06434")
        }
        Mode::TileShadingRateQCOM => {
            let (x, y) = (at.word(3), at.word(4));
            let fits = x.count_ones() <= 1 && y.count_ones() <= 1;
            require!(at, fits, OPERANDS, "a tile's shading rates must be powers of 2, but are {x} and {y}");
            return Ok(());
        }
        _ => return Ok(()),
    };
    at.fail(rule, format_args!("{} has no {mode}", at.cx.env))
}

fn fast_math_default(at: Site<'_>) -> Check {
    let (cx, target, id) = (at.cx, at.id(3), at.id(4));
    let op = cx.op_of(target);
    require!(at, op == Op::TypeFloat, OPERANDS, "Target Type must be a float type, but {target} is an {op}");
    let Some(bits) = at.constant_at(4).filter(|_| at.type_at(4).width == 32) else {
        return at
            .fail(OPERANDS, format_args!("the flags must be a 32-bit integer OpConstant, but {id} is none"));
    };
    let flags = FPFastMathMode(bits as u32);
    let unknown = flags.iter().filter(|flag| flag.entry().is_none()).map(|flag| flag.0).max();
    let rule = if unknown < Some(FPFastMathMode::AllowTransform.0) { UNASSIGNED } else { OPERANDS };
    require!(at, unknown.is_none(), rule, "{id} must hold fast-math flags, but is {bits:#x}");
    require!(at, !flags.contains(FPFastMathMode::Fast), FAST_MATH, "the default flags cannot include Fast");
    fast_math_flags(at, flags)
}

fn module(cx: &Context<'_>) {
    let sized_by = cx.module.section(spirvkit_core::Section::Annotations).find(|stated| {
        stated.op() == Op::Decorate
            && stated.words_from(2) == [Decoration::BuiltIn.0, BuiltIn::WorkgroupSize.0]
    });
    let size_constant = sized_by.map(|stated| cx.def(stated.id(1)));
    for entry in &cx.entry_points {
        let is_fitting = |&declared: &Instruction<'_>| check_model(cx.site(declared), entry).is_ok();
        if entry.function.is_some() && entry.modes.iter().filter(|mode| !is_fitting(mode)).count() == 0 {
            let _ = check_choices(cx, entry, size_constant.is_some());
            let _ = check_sizes(cx, entry, size_constant);
        }
    }
    if let Some(constant) = size_constant.filter(|_| cx.entry_points.is_empty()) {
        let _ = constant_size(constant).map(|size| check_size(constant, size, |_| false));
    }
    check_declarations(cx);
}

/// Checks that each mode has an entry point, and is not stated twice.
fn check_declarations(cx: &Context<'_>) {
    let modes = cx.module.section(spirvkit_core::Section::ExecutionModes);
    if let [entry] = &cx.entry_points[..]
        && modes.clone().nth(1).is_none()
        && modes.clone().all(|mode| mode.id(1) == entry.id)
    {
        return;
    }
    let entries: FxHashSet<_> = cx.entry_points.iter().map(|entry| entry.id).collect();
    let mut seen = FxHashSet::default();
    for at in modes.map(|mode| cx.site(mode)) {
        let (id, mode) = (at.id(1), Mode(at.word(2)));
        let is_per_type = (Mode::DenormPreserve..=Mode::RoundingModeRTZ).contains(&mode)
            || (Mode::RoundingModeRTPINTEL..=Mode::FloatingPointModeIEEEINTEL).contains(&mode)
            || mode == Mode::FPFastMathDefault;
        let _ = if !entries.contains(&id) {
            at.fail(TARGET, format_args!("no OpEntryPoint names {id}"))
        } else if !seen.insert((id, mode, is_per_type.then(|| at.word(3)))) {
            at.fail(REPEATED, format_args!("{id} already has this {mode}"))
        } else {
            Ok(())
        };
    }
}

fn check_model(at: Site<'_>, entry: &EntryPoint<'_>) -> Check {
    let (mode, model, is_vulkan) = (Mode(at.word(2)), entry.model, at.cx.is_vulkan());
    let (models, rule) = models_of(mode, is_vulkan);
    let fits = models.is_empty() || models.contains(&model);
    require!(at, fits, rule, "{mode} is for {}, but {} is {model}", one_of(models), entry.id);
    let rule = match mode {
        Mode::OutputVertices => OPERANDS.vuid("StandaloneSpirv-MeshEXT-07330"),
        Mode::OutputPrimitivesEXT => OPERANDS.vuid("StandaloneSpirv-MeshEXT-07331"),
        _ => return Ok(()),
    };
    require!(at, !is_vulkan || model != Model::MeshEXT || at.word(3) > 0, rule, "{mode} must be above 0");
    Ok(())
}

fn check_choices(cx: &Context<'_>, entry: &EntryPoint<'_>, has_size_constant: bool) -> Check {
    let (at, model) = (cx.site(entry.instruction), entry.model);
    let first_of = |modes: &[Mode]| modes.iter().copied().find(|&mode| entry.has_mode(mode));
    let exclude = |first: Option<Mode>, others: &[Mode], rule| match first.zip(first_of(others)) {
        Some((first, other)) => {
            at.fail(rule, format_args!("{} cannot have both {first} and {other}", entry.id))
        }
        None => Ok(()),
    };
    for choice in choices_of(model) {
        let (Choice::One(modes) | Choice::AtMostOne(modes)) = *choice;
        match modes.iter().position(|&mode| entry.has_mode(mode)) {
            Some(place) => exclude(Some(modes[place]), &modes[place + 1..], CONFLICT)?,
            None if matches!(choice, Choice::One(_)) => {
                at.fail(MISSING, format_args!("a {model} entry point needs the mode {}", one_of(modes)))?;
            }
            None => {}
        }
    }
    exclude(
        first_of(&[Mode::FPFastMathDefault]),
        &[Mode::SignedZeroInfNanPreserve, Mode::ContractionOff],
        CONFLICT,
    )?;
    if cx.is_vulkan() && (model == Model::GLCompute || is_task_or_mesh(model)) {
        let tile_rate = first_of(&[Mode::TileShadingRateQCOM]);
        exclude(tile_rate, SIZES, CONFLICT.vuid("StandaloneSpirv-TileShadingRateQCOM-10692"))?;
        require!(
            at,
            has_size_constant || tile_rate.or(first_of(SIZES)).is_some(),
            MISSING.vuid("StandaloneSpirv-None-10685"),
            "a {model} entry point needs LocalSize, LocalSizeId or a WorkgroupSize constant"
        );
    }
    Ok(())
}

fn size_from(cx: &Context<'_>, ids: &[Id]) -> Option<[u32; 3]> {
    let &[x, y, z] = ids else { return None };
    Some([cx.int_constant(x)?, cx.int_constant(y)?, cx.int_constant(z)?].map(|size| size as u32))
}

fn constant_size(constant: Site<'_>) -> Option<[u32; 3]> {
    size_from(constant.cx, constant.ids_from(3)).filter(|_| constant.op() == Op::ConstantComposite)
}

/// A `WorkgroupSize` constant takes precedence over the modes.
fn check_sizes(cx: &Context<'_>, entry: &EntryPoint<'_>, constant: Option<Site<'_>>) -> Check {
    let check =
        |at, size: Option<_>| size.map_or(Ok(()), |size| check_size(at, size, |mode| entry.has_mode(mode)));
    if let Some(constant) = constant {
        return check(constant, constant_size(constant));
    }
    entry.modes.iter().try_for_each(|&mode| match Mode(mode.word(2)) {
        Mode::LocalSize => check(cx.site(mode), mode.words_from(3).try_into().ok()),
        Mode::LocalSizeId => check(cx.site(mode), size_from(cx, mode.ids_from(3))),
        _ => Ok(()),
    })
}

fn check_size(at: Site<'_>, [x, y, z]: [u32; 3], has_mode: impl Fn(Mode) -> bool) -> Check {
    let total = x.wrapping_mul(y).wrapping_mul(z);
    require!(
        at,
        total != 0,
        SIZE,
        "a work-group must have 1 to 2^32 - 1 invocations, but has {x} by {y} by {z}"
    );
    let fits = (x | y) % 2 == 0 || !has_mode(Mode::DerivativeGroupQuadsKHR);
    let rule = SIZE.vuid("StandaloneSpirv-DerivativeGroupQuadsKHR-10151");
    require!(at, fits, rule, "quads of derivatives need an even width and height, but these are {x} and {y}");
    let fits = total.is_multiple_of(4) || !has_mode(Mode::DerivativeGroupLinearKHR);
    let rule = SIZE.vuid("StandaloneSpirv-DerivativeGroupLinearKHR-10152");
    require!(
        at,
        fits,
        rule,
        "linear derivative groups need a multiple of 4 invocations, but there are {total}"
    );
    Ok(())
}
