//! The annotation instructions, and what each decoration may be put on (sections 3.2.19 and 3.3.3).

use spirvkit_core::analysis::AppliedDecoration;

use super::prelude::*;
use crate::Instruction;
use crate::spec::{Decoration as D, StorageClass as Storage};

rules! {
    OPCODE = "decoration-opcode": "Exactly the decorations with id parameters use the id form of OpDecorate.";
    PARAMETER = "decoration-parameter": "A decoration's id parameters are defined before its target.";
    MEMBER = "decoration-member": "A decorated member exists, and the decoration is one for members.";
    TARGET = "decoration-target": "A decoration is on the sort of id that it applies to.";
    STORAGE = "decoration-storage": "A decorated variable is in a storage class that the decoration applies to.";
    GROUPS = "decoration-group": "Decoration groups are only decorated, named, and applied to other ids.";
    GROUP_TARGET = "decoration-group-target" extra: "A group's decorations fit its targets as they would without the group.";
    GLSL_LAYOUT = "decoration-glsl-layout": "Vulkan has no GLSLShared and no GLSLPacked.";
    FAST_MATH = "fast-math-mode": "Fast-math flags agree with each other and with NoContraction.";
}

pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        check(&[Op::Decorate], decorate),
        check(&[Op::DecorateId], decorate_id),
        check(&[Op::MemberDecorate, Op::MemberDecorateIdEXT], decorate_member),
        check(&[Op::DecorationGroup], group),
        check(&[Op::GroupDecorate, Op::GroupMemberDecorate], apply_group),
    ],
    module: None,
};

/// What a decoration can be put on, besides a member.
#[derive(Clone, Copy, PartialEq)]
enum Target {
    Anything,
    OnlyMembers,
    SpecConstant,
    Constant,
    Structure,
    ArrayOrPointer,
    Variable,
    MemoryObject,
    Bytes,
}

#[rustfmt::skip]
fn target_of(kind: D) -> Target {
    match kind {
        D::SpecId => Target::SpecConstant,
        D::RowMajor | D::ColMajor | D::MatrixStride | D::OffsetIdEXT => Target::OnlyMembers,
        D::Block | D::BufferBlock | D::GLSLShared | D::GLSLPacked | D::CPacked => Target::Structure,
        D::ArrayStride => Target::ArrayOrPointer,
        D::UTFEncodedKHR => Target::Bytes,
        D::BuiltIn | D::Invariant | D::Constant | D::Location | D::Index | D::Binding | D::DescriptorSet
        | D::InputAttachmentIndex => Target::Variable,
        D::NoPerspective | D::Flat | D::Patch | D::Centroid | D::Sample | D::Restrict | D::Aliased
        | D::Volatile | D::Coherent | D::NonWritable | D::NonReadable | D::XfbBuffer | D::XfbStride
        | D::Component | D::Stream | D::RestrictPointer | D::AliasedPointer
        | D::PerPrimitiveEXT => Target::MemoryObject,
        _ => Target::Anything,
    }
}

#[rustfmt::skip]
fn is_never_on_members(kind: D) -> bool {
    matches!(kind,
        D::SpecId | D::Block | D::BufferBlock | D::ArrayStride | D::GLSLShared | D::GLSLPacked | D::CPacked
        | D::Aliased | D::Constant | D::Uniform | D::UniformId | D::SaturatedConversion | D::Index
        | D::Binding | D::DescriptorSet | D::FuncParamAttr | D::FPRoundingMode | D::FPFastMathMode
        | D::LinkageAttributes | D::NoContraction | D::InputAttachmentIndex | D::Alignment
        | D::MaxByteOffset | D::AlignmentId | D::MaxByteOffsetId | D::NoSignedWrap | D::NoUnsignedWrap
        | D::NonUniform | D::RestrictPointer | D::AliasedPointer | D::CounterBuffer)
}

/// The storage classes to which Vulkan confines a decoration, and the VUID that says so.
#[rustfmt::skip]
fn vulkan_storage(kind: D) -> Option<(&'static [Storage], Rule)> {
    Some(match kind {
        D::Location | D::Component => (&[
            Storage::Input, Storage::Output, Storage::RayPayloadKHR, Storage::IncomingRayPayloadKHR,
            Storage::HitAttributeKHR, Storage::CallableDataKHR, Storage::IncomingCallableDataKHR,
            Storage::ShaderRecordBufferKHR, Storage::HitObjectAttributeNV, Storage::HitObjectAttributeEXT,
            Storage::TileImageEXT,
        ], STORAGE.vuid("StandaloneSpirv-Location-06672")),
        D::Index => (&[Storage::Output], STORAGE),
        D::Binding | D::DescriptorSet => (
            &[Storage::Uniform, Storage::StorageBuffer, Storage::UniformConstant, Storage::TileAttachmentQCOM],
            STORAGE.vuid("StandaloneSpirv-DescriptorSet-06491")),
        D::InputAttachmentIndex =>
            (&[Storage::UniformConstant], STORAGE.vuid("StandaloneSpirv-InputAttachmentIndex-06678")),
        D::Flat | D::NoPerspective | D::Centroid | D::Sample =>
            (&[Storage::Input, Storage::Output], STORAGE.vuid("StandaloneSpirv-Flat-04670")),
        D::PerVertexKHR => (&[Storage::Input], STORAGE.vuid("StandaloneSpirv-PerVertexKHR-06777")),
        _ => return None,
    })
}

/// Whether an enumerant's parameters are ids.
pub fn takes_ids(entry: Option<&Entry>) -> bool {
    entry.and_then(|entry| entry.operands.first()).is_some_and(|first| first.kind.category() == Category::Id)
}

/// `SPV_INTEL_function_variants` states its condition, an id, with `OpDecorate`.
fn needs_id_form(kind: D) -> bool {
    kind != D::ConditionalINTEL && takes_ids(kind.entry())
}

pub fn is_memory_object(definition: Site<'_>) -> bool {
    matches!(
        definition.op(),
        Op::Variable
            | Op::UntypedVariableKHR
            | Op::FunctionParameter
            | Op::RawAccessChainNV
            | Op::BufferPointerEXT
    )
}

impl Target {
    fn admits(self, target: Site<'_>) -> bool {
        let op = target.op();
        match self {
            Self::Anything => true,
            Self::OnlyMembers => false,
            Self::SpecConstant => matches!(
                op,
                Op::SpecConstantTrue | Op::SpecConstantFalse | Op::SpecConstant | Op::SpecConstantDataKHR
            ),
            Self::Constant => op.is_constant(),
            Self::Structure => op == Op::TypeStruct,
            Self::ArrayOrPointer => matches!(
                op,
                Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer | Op::TypeUntypedPointerKHR
            ),
            Self::Bytes => {
                let array = target.cx.ty(target.id(1));
                op.is_type() && array.is_array() && INT.bits(8).admits(target.cx, target.cx.element(array))
            }
            Self::Variable => target.variable_storage().is_some(),
            Self::MemoryObject => is_memory_object(target) && target.result_ty().is_pointer(),
        }
    }

    fn describe(self) -> &'static str {
        match self {
            Self::Anything => "any id",
            Self::OnlyMembers => "a member of a structure",
            Self::SpecConstant => "a scalar specialisation constant",
            Self::Constant => "a constant",
            Self::Structure => "a structure type",
            Self::ArrayOrPointer => "an array or pointer type",
            Self::Variable => "a variable",
            Self::Bytes => "an array type of 8-bit integers",
            Self::MemoryObject => "a variable or a pointer parameter",
        }
    }
}

fn decorate(at: Site<'_>) -> Check {
    let (cx, kind) = (at.cx, D(at.word(2)));
    require!(at, !needs_id_form(kind), OPCODE, "{kind} takes ids, so it needs OpDecorateId");
    match kind {
        D::GLSLShared | D::GLSLPacked if cx.is_vulkan() => {
            let rule = GLSL_LAYOUT.vuid("StandaloneSpirv-GLSLShared-04669");
            at.fail(rule, format_args!("Vulkan lays blocks out by Offset, and has no {kind}"))?;
        }
        D::FPFastMathMode => {
            let (id, is_exact) = (at.id(1), cx.decorations.has(at.id(1), D::NoContraction));
            require!(at, !is_exact, FAST_MATH, "{id} cannot be both FPFastMathMode and NoContraction");
            fast_math_flags(at, FPFastMathMode(at.word(3)))?;
        }
        _ => {}
    }
    check_target(at, kind)
}

pub fn fast_math_flags(at: Site<'_>, flags: FPFastMathMode) -> Check {
    let implied = FPFastMathMode::AllowContract | FPFastMathMode::AllowReassoc;
    let is_whole = !flags.contains(FPFastMathMode::AllowTransform) || flags.contains(implied);
    require!(at, is_whole, FAST_MATH, "AllowTransform needs {implied} beside it, but the flags are {flags}");
    Ok(())
}

fn check_target(at: Site<'_>, kind: D) -> Check {
    let (cx, id, mut wanted) = (at.cx, at.id(1), target_of(kind));
    if wanted == Target::Anything && kind != D::PerVertexKHR || cx.op_of(id) == Op::DecorationGroup {
        return Ok(());
    }
    if kind == D::BuiltIn && at.word(3) == BuiltIn::WorkgroupSize.0 && cx.has(Capability::Shader) {
        wanted = Target::Constant;
    }
    let target = cx.def(id);
    let (sort, op) = (wanted.describe(), target.op());
    require!(at, wanted.admits(target), TARGET, "{kind} applies to {sort}, but {id} is an {op}");
    if let Some((allowed, rule)) = vulkan_storage(kind).filter(|_| cx.is_vulkan()) {
        let pointer = cx.type_of(id);
        require!(
            at,
            pointer.points_into(allowed),
            rule,
            "{kind} applies to {} storage, but {id} has type {pointer}",
            one_of(allowed)
        );
    }
    Ok(())
}

fn decorate_id(at: Site<'_>) -> Check {
    let (id, kind) = (at.id(1), D(at.word(2)));
    require!(
        at,
        at.cx.op_of(id) != Op::DecorationGroup,
        GROUPS,
        "OpDecorateId cannot decorate the group {id}"
    );
    require!(at, needs_id_form(kind), OPCODE, "{kind} needs OpDecorate");
    check_target(at, kind)?;
    parameters_come_first(at)
}

fn parameters_come_first(at: Site<'_>) -> Check {
    let (id, target) = (at.id(1), at.def_at(1).index());
    let parameters = AppliedDecoration::stated_by(*at).map_or(&[][..], |stated| stated.parameters);
    for parameter in parameters.iter().map(|&word| Id(word)) {
        let is_earlier = at.cx.def(parameter).index() < target;
        require!(at, is_earlier, PARAMETER, "{parameter} must be defined before {id}, which it describes");
    }
    Ok(())
}

fn decorate_member(at: Site<'_>) -> Check {
    let kind = D(at.word(3));
    member_exists(at, at.id(1), at.word(2))?;
    if at.op() == Op::MemberDecorateIdEXT {
        require!(at, kind == D::OffsetIdEXT, OPCODE, "this opcode takes only OffsetIdEXT, but has {kind}");
        return parameters_come_first(at);
    }
    require!(at, !is_never_on_members(kind), MEMBER, "{kind} applies to a whole id, not to a member");
    Ok(())
}

fn member_exists(at: Site<'_>, id: Id, member: u32) -> Check {
    let (op, count) = (at.cx.op_of(id), at.cx.ty(id).count);
    require!(at, op == Op::TypeStruct, MEMBER, "only a structure type has members, but {id} is an {op}");
    require!(at, member < count, MEMBER, "{id} has no member {member}: it has {count}, counted from 0");
    Ok(())
}

fn group(at: Site<'_>) -> Check {
    let id = at.id(1);
    for (user, _) in at.cx.uses(id) {
        let may_use = matches!(
            user.op(),
            Op::Name | Op::Decorate | Op::DecorateId | Op::GroupDecorate | Op::GroupMemberDecorate
        );
        require!(
            user,
            may_use || user.is_non_semantic(),
            GROUPS,
            "this cannot use the decoration group {id}"
        );
    }
    Ok(())
}

fn apply_group(at: Site<'_>) -> Check {
    let (cx, group, op) = (at.cx, at.id(1), at.def_at(1).op());
    require!(at, op == Op::DecorationGroup, GROUPS, "{group} must be a decoration group, but is an {op}");
    if at.op() == Op::GroupMemberDecorate {
        let (pairs, _) = at.words_from(2).as_chunks();
        pairs.iter().try_for_each(|&[id, member]| member_exists(at, Id(id), member))?;
        return cx.under(GROUP_TARGET, || as_if_direct(at, Op::MemberDecorate, 2, decorate_member));
    }
    let mut targets = at.ids_from(2).to_vec();
    for &id in &targets {
        require!(at, cx.op_of(id) != Op::DecorationGroup, GROUPS, "the target {id} is itself a group");
    }
    targets.sort_unstable();
    for pair in targets.windows(2) {
        require!(at, pair[0] != pair[1], GROUPS, "{} is a target more than once", pair[0]);
    }
    cx.under(GROUP_TARGET, || as_if_direct(at, Op::Decorate, 1, decorate))
}

/// Checks the instruction that would give each target, of so many `words`, each kind of decoration in the group.
fn as_if_direct(at: Site<'_>, op: Op, words: usize, check: fn(Site<'_>) -> Check) -> Check {
    let mut decorations: Vec<_> = at.cx.decorations.of(at.id(1)).collect();
    decorations.sort_by_key(|found| found.kind);
    decorations.dedup_by_key(|found| found.kind);
    for (target, found) in
        at.words_from(2).chunks(words).flat_map(|target| std::iter::repeat(target).zip(&decorations))
    {
        let direct = [&[op.0], target, &[found.kind.0], found.parameters].concat();
        check(at.cx.site(Instruction::new(&direct, at.index(), at.context())))?;
    }
    Ok(())
}
