//! Extended instruction sets.

mod clspv;
mod debug_info;
mod glsl;
mod opencl;
mod source_text;

use super::graphs;
use super::prelude::*;

rules! {
    IMPORT = "ext-import": "An imported set and its version exist, and it has the extension that it needs.";
    FORWARD = "ext-forward-reference": "Only non-semantic instructions have forward references.";
    GLSL = "glsl-types": "GLSL.std.450 instructions have the operand and result types that they take.";
    INTERPOLATION = "glsl-interpolation": "Interpolation reads an input, with the capability for it.";
    OPENCL = "opencl-std-types": "OpenCL.std instructions have the operand and result types that they take.";
    ADDRESSING = "opencl-std-addressing": "OpenCL.std's loads, stores and prefetches need physical addressing.";
    DEBUG = "debug-operand": "Each operand of debug info is the sort of thing that it describes.";
    DEFINITION = "debug-definition": "DebugFunctionDefinition is in the first block of the function that it names.";
    POSITION = "debug-position": "Lines and columns in debug info are in order, and within the source text.";
    CLSPV = "clspv-reflection": "clspv's reflection names kernels, and has constants and strings where it takes them.";
    CLSPV_RECENT = "clspv-recent" extra: "So do the instructions that clspv's reflection has had since version 6.";
    LAST_OPTIONAL = "ext-last-optional" extra: "The last optional operand is right even if unknown ones follow it.";
}

#[rustfmt::skip]
pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        check(&[Op::ExtInstImport], import),
        check(&[Op::ExtInstWithForwardRefsKHR], forward),
        check(&[Op::ExtInst, Op::ExtInstWithForwardRefsKHR], instruction),
    ],
    module: None,
};

/// The word of an extended instruction's first operand.
const FIRST: usize = 5;
pub const VOID: Want = declared(Op::TypeVoid);

fn instruction(at: Site<'_>) -> Check {
    match at.extended() {
        Some((ExtInstSet::GlslStd450, number)) => glsl::check(at, GlslStd450(number)),
        Some((ExtInstSet::OpenClStd, number)) => opencl::check(at, OpenClStd(number)),
        Some((
            set
            @ (ExtInstSet::OpenClDebugInfo | ExtInstSet::ShaderDebugInfo100 | ExtInstSet::ShaderDebugInfo),
            _,
        )) => debug_info::check(at, set),
        Some((ExtInstSet::ClspvReflection, number)) => clspv::check(at, ClspvReflection(number)),
        Some((ExtInstSet::DebugPrintf, number)) if number == DebugPrintf::DebugPrintf.0 => printf(at),
        Some((ExtInstSet::GraphDebugInfo, number)) => graphs::debug_info(at, GraphDebugInfo(number)),
        _ => Ok(()),
    }
}

fn printf(at: Site<'_>) -> Check {
    at.expect(1, DEBUG, &VOID)?;
    if at.def_at(FIRST).op() == Op::String { Ok(()) } else { wrong_sort(at, FIRST, DEBUG, "an OpString") }
}

fn forward(at: Site<'_>) -> Check {
    require!(at, at.is_non_semantic(), FORWARD, "the set must be non-semantic, but {} is not", at.id(3));
    let refers_forward = at.ids_from(5).iter().any(|&id| at.cx.def(id).index() >= at.index());
    require!(at, refers_forward, FORWARD, "no operand is defined later, so this must be a plain OpExtInst");
    Ok(())
}

/// The number that ends the name of an import.
fn version(import: Site<'_>) -> Option<u32> {
    let name = import.string(2).text();
    let (stem, _) = ExtInstSet::from_import_name(&name)?.import_name().rsplit_once('.')?;
    name.get(stem.len() + 1..)?.parse().ok()
}

fn import(at: Site<'_>) -> Check {
    let (cx, name) = (at.cx, at.string(2));
    let extension = "SPV_KHR_non_semantic_info";
    let is_enabled =
        !name.0.starts_with(b"NonSemantic.") || cx.version >= Version::V1_6 || cx.has_extension(extension);
    require!(at, is_enabled, IMPORT, "before SPIR-V 1.6 a non-semantic set needs the extension {extension}");
    let versions = match ExtInstSet::from_import_name(&name.text()) {
        Some(ExtInstSet::ShaderDebugInfo) => 100..=u32::MAX,
        Some(ExtInstSet::GraphDebugInfo | ExtInstSet::ArmMlOperations) => 1..=1,
        Some(ExtInstSet::ClspvReflection) => 1..=clspv::NEWEST,
        None if !name.0.starts_with(b"NonSemantic.") => {
            return at.fail(IMPORT, format_args!("the set must be known or non-semantic, but is {name:?}"));
        }
        _ => return Ok(()),
    };
    let is_known = version(at).is_some_and(|version| versions.contains(&version));
    let (first, last) = versions.into_inner();
    let limit = if last == u32::MAX { format_args!("on") } else { format_args!("to {last}") };
    require!(at, is_known, IMPORT, "the name must end in a version from {first} {limit}, but is {name:?}");
    Ok(())
}

/// Reports that the operand in word `word` is not what is `wanted`.
#[cold]
pub fn wrong_sort(at: Site<'_>, word: usize, rule: Rule, wanted: impl std::fmt::Display) -> Check {
    let (name, id, found) = (at.operand_name(word), at.id(word), at.def_at(word));
    let entry = found.extended().and_then(|(set, number)| set.instructions().get(number));
    match (entry, found.result_type()) {
        (Some(entry), _) => {
            at.fail(rule, format_args!("{name} must be {wanted}, but {id} is a {}", entry.name))
        }
        (_, Some(ty)) => {
            let (op, ty) = (found.op(), at.cx.ty(ty));
            at.fail(rule, format_args!("{name} must be {wanted}, but {id} is an {op} of type {ty}"))
        }
        _ => at.fail(rule, format_args!("{name} must be {wanted}, but {id} is an {}", found.op())),
    }
}

/// `rule`, unless word `word` is an optional operand that spirv-val overlooks, because unknown ones follow.
fn rule_for_operand(at: Site<'_>, word: usize, rule: Rule) -> Rule {
    let entry = at.extended().and_then(|(set, number)| set.instructions().get(number));
    let known = entry.map_or(&[][..], |entry| entry.operands);
    let is_overlooked = word + 1 == FIRST + known.len()
        && word + 1 < at.words().len()
        && known.last().is_some_and(|last| last.quantifier == Quantifier::Optional);
    if is_overlooked { LAST_OPTIONAL } else { rule }
}

/// How non-semantic sets state a number.
pub const NUMBER_CONSTANT: &str = "an OpConstant of a 32-bit unsigned integer";

#[inline]
pub fn is_number_constant(cx: &Context<'_>, id: Id) -> bool {
    let ty = cx.type_of(id);
    cx.op_of(id) == Op::Constant && ty.kind == kind::UNSIGNED && ty.width == 32
}
