//! What decorations demand of their targets and of each other, once groups are applied.

use std::fmt;

use spirvkit_core::analysis::AppliedDecoration;

use super::annotations::{self, is_memory_object};
use super::prelude::*;
use super::scopes;
use crate::spec::{Decoration as D, StorageClass as Storage};

rules! {
    REPEATED = "decoration-repeated": "An id or a member has a decoration at most once.";
    CONFLICT = "decoration-conflict": "An id or a member has no two decorations that exclude each other.";
    COMPONENT = "component": "Component places a scalar or a vector of an input or output within its location.";
    ACCESS = "access-decoration": "NonWritable and NonReadable are on buffers, storage images and the like.";
    ROUNDING = "rounding-mode": "FPRoundingMode is on a conversion that can round, with a mode that exists there.";
    WRAP = "wrap-decoration": "NoSignedWrap and NoUnsignedWrap are on integer instructions that can wrap.";
    UNIFORM = "uniform-decoration": "Uniform and UniformId are on values.";
    RELAXED = "relaxed-precision": "RelaxedPrecision is not on a type.";
    COHERENT = "memory-model-decoration": "The Vulkan memory model has no Coherent or Volatile decoration.";
    LINKAGE = "linkage": "Exactly the functions without a body are imported, and no initialised variable is.";
    FAST_MATH_DEFAULT = "fast-math-default": "Under FPFastMathDefault there is no NoContraction and no Fast flag.";
    PER_CASE = "decoration-per-case" compat: "An id has one cache control or float mode of Intel's, not one for each case.";
}

pub static GROUP: Group =
    Group { rules: RULES, rows: &[check(&[Op::Function], function_linkage)], module: Some(module) };

const EXCLUSIVE: [[D; 2]; 6] = [
    [D::RowMajor, D::ColMajor],
    [D::Block, D::BufferBlock],
    [D::Restrict, D::Aliased],
    [D::RestrictPointer, D::AliasedPointer],
    [D::Offset, D::OffsetIdEXT],
    [D::ArrayStride, D::ArrayStrideIdEXT],
];

/// An id or one of its members, as messages name it.
#[derive(Clone, Copy)]
pub struct Subject(pub Id, pub Option<u32>);

impl Subject {
    /// The type of the member, of what the pointer points to, or of the value.
    pub fn data_type<'c>(self, cx: &'c Context<'c>) -> &'c Type {
        let (Self(id, member), own) = (self, cx.type_of(self.0));
        match member {
            Some(member) => cx.members(cx.ty(id)).get(member as usize).map_or(&Type::NONE, |&ty| cx.ty(ty)),
            None if cx.op_of(id) == Op::UntypedVariableKHR => cx.def(id).variable_type(),
            None if own.is_pointer() => cx.element(own),
            None => own,
        }
    }

    pub fn has(self, cx: &Context<'_>, kind: D) -> bool {
        match self {
            Self(id, Some(member)) => cx.decorations.member_has(id, member, kind),
            Self(id, None) => cx.decorations.has(id, kind),
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.1.map_or(Ok(()), |member| write!(f, "member {member} of "))?;
        self.0.fmt(f)
    }
}

fn module(cx: &Context<'_>) {
    let mut earlier = Vec::new();
    for id in cx.decorations.targets() {
        let mut member = None;
        earlier.clear();
        for decoration in cx.decorations.with_members(id) {
            if std::mem::replace(&mut member, decoration.member) != decoration.member {
                earlier.clear();
            }
            let (at, subject) = (cx.site(decoration.instruction), Subject(id, member));
            if at.id(1) == id && check_company(at, subject, decoration.kind, &mut earlier).is_err() {
                continue;
            }
            if !matches!(cx.op_of(id), Op::DecorationGroup | Op::Nop) {
                let _ = check_applied(at, subject, decoration);
            }
        }
    }
    if cx.entry_points.iter().any(|entry| entry.has_mode(ExecutionMode::FPFastMathDefault)) {
        let is_outdated = |found: AppliedDecoration<'_>| {
            found.kind == D::NoContraction
                || found.kind == D::FPFastMathMode
                    && FPFastMathMode(found.value()).contains(FPFastMathMode::Fast)
        };
        let outdated = cx.decorations.targets().filter(|&id| cx.decorations.of(id).any(is_outdated));
        let (global, local): (Vec<_>, Vec<_>) = outdated.partition(|&id| cx.ids[id].block == 0);
        local.into_iter().for_each(|id| cx.def(id).limit(&NO_FAST_MATH_DEFAULT));
        cx.limit_users(&global, &NO_FAST_MATH_DEFAULT);
    }
}

#[rustfmt::skip]
fn is_per_case(kind: D) -> bool {
    // Their extensions have one for each cache level or float width, which spirv-val refuses.
    matches!(kind,
        D::CacheControlLoadINTEL | D::CacheControlStoreINTEL | D::FunctionRoundingModeINTEL
        | D::FunctionDenormModeINTEL | D::FunctionFloatingPointModeINTEL)
}

/// Holds a decoration against the `earlier` ones of its subject, and adds it to them.
fn check_company(at: Site<'_>, subject: Subject, kind: D, earlier: &mut Vec<D>) -> Check {
    if matches!(at.op(), Op::DecorateId | Op::DecorateString | Op::MemberDecorateString)
        || matches!(kind, D::FuncParamAttr | D::UserSemantic)
    {
        return Ok(());
    }
    for &other in earlier.iter() {
        if other == kind {
            let rule = if is_per_case(kind) { PER_CASE } else { REPEATED };
            return at.fail(rule, format_args!("{subject} already has a {kind} decoration"));
        }
        let conflicts = EXCLUSIVE.iter().any(|&pair| pair == [kind, other] || pair == [other, kind]);
        require!(at, !conflicts, CONFLICT, "{subject} cannot be both {other} and {kind}");
    }
    earlier.push(kind);
    Ok(())
}

fn check_applied(at: Site<'_>, subject: Subject, decoration: AppliedDecoration<'_>) -> Check {
    let (cx, id, kind) = (at.cx, subject.0, decoration.kind);
    let op = cx.op_of(id);
    match kind {
        D::Component => component(at, subject, decoration.value())?,
        D::NonWritable | D::NonReadable if subject.1.is_none() => access(at, cx.def(id), kind)?,
        D::FPRoundingMode => rounding(at, cx.def(id), FPRoundingMode(decoration.value()))?,
        D::NoSignedWrap | D::NoUnsignedWrap => {
            let wraps = matches!(op, Op::IAdd | Op::ISub | Op::IMul | Op::ShiftLeftLogical | Op::SNegate);
            require!(at, wraps || op.is_ext_inst(), WRAP, "{kind} needs what can wrap, but {id} is an {op}");
        }
        D::Uniform | D::UniformId => {
            let is_value = !matches!(cx.type_of(id).op, Op::Nop | Op::TypeVoid);
            require!(at, is_value, UNIFORM, "{kind} applies to a value, but {id}, an {op}, has none");
            if at.op() == Op::DecorateId {
                scopes::execution_scope(at, 3)?;
            }
        }
        D::RelaxedPrecision => {
            let is_on_type = subject.1.is_none() && op.is_type();
            require!(at, !is_on_type, RELAXED, "{kind} applies to values and members, but {id} is a type");
        }
        D::Coherent | D::Volatile => require!(
            at,
            cx.memory_model != MemoryModel::Vulkan,
            COHERENT,
            "{subject} is {kind}, which the Vulkan memory model states on each access instead"
        ),
        D::Block | D::BufferBlock => {
            let rule = annotations::TARGET;
            require!(
                at,
                op == Op::TypeStruct,
                rule,
                "{kind} applies to a structure type, but {id} is an {op}"
            );
        }
        D::Location => {
            let fits = subject.1.is_some() || matches!(op, Op::Variable | Op::UntypedVariableKHR);
            require!(at, fits, annotations::TARGET, "{kind} applies to a variable, but {id} is an {op}");
        }
        D::LinkageAttributes if op == Op::Variable && is_import(decoration) => {
            let variable = cx.def(id);
            let is_initialised = variable.words().len() > 4 && cx.ids[id].block == 0;
            require!(variable, !is_initialised, LINKAGE, "{id} is imported, so it can have no initialiser");
        }
        _ => {}
    }
    Ok(())
}

static NO_FAST_MATH_DEFAULT: EntryLimit = EntryLimit {
    rule: FAST_MATH_DEFAULT,
    needs: "an entry point without FPFastMathDefault, as it has or uses a NoContraction or Fast result",
    allows: |_, entry| !entry.has_mode(ExecutionMode::FPFastMathDefault),
};

fn is_import(decoration: AppliedDecoration<'_>) -> bool {
    decoration.kind == D::LinkageAttributes && decoration.parameters.last() == Some(&LinkageType::Import.0)
}

fn function_linkage(at: Site<'_>) -> Check {
    let (id, Some(function)) = (at.id(2), at.function()) else { return Ok(()) };
    let is_imported = at.cx.decorations.of(id).any(is_import);
    if function.is_declaration() {
        require!(at, is_imported, LINKAGE, "{id} has no body, so it needs LinkageAttributes with Import");
    } else {
        require!(at, !is_imported, LINKAGE, "{id} has a body, so it cannot be imported");
    }
    Ok(())
}

fn component(at: Site<'_>, subject: Subject, first: u32) -> Check {
    let cx = at.cx;
    if let Subject(id, None) = subject {
        let target = cx.def(id);
        require!(
            at,
            is_memory_object(target),
            COMPONENT,
            "{id} must be a variable, but is an {}",
            target.op()
        );
        if let Some(storage) = target.variable_storage() {
            let is_interface = matches!(storage, Storage::Input | Storage::Output);
            require!(at, is_interface, COMPONENT, "{id} must be an Input or an Output, but is {storage}");
        }
    }
    if !cx.is_vulkan() {
        return Ok(());
    }
    let mut ty = subject.data_type(cx);
    while ty.op == Op::TypeArray {
        ty = cx.element(ty);
    }
    let rule = COMPONENT.vuid("StandaloneSpirv-Component-10583");
    require!(at, NUMBERS.admits(cx, ty), rule, "{subject} must hold {NUMBERS}, but holds {ty}");
    let rule = COMPONENT.vuid("StandaloneSpirv-Component-04920");
    require!(at, first <= 3, rule, "a location has components 0 to 3, but this is {first}");
    let (rule, count) = match ty.width {
        16 | 32 => (COMPONENT.vuid("StandaloneSpirv-Component-04921"), u64::from(ty.count)),
        64 => {
            let rule = COMPONENT.vuid("StandaloneSpirv-Component-07703");
            require!(at, ty.count <= 2, rule, "{subject} must fit one location, but holds {ty}");
            let rule = COMPONENT.vuid("StandaloneSpirv-Component-04923");
            require!(at, first & 1 == 0, rule, "64-bit data starts at component 0 or 2, but this is {first}");
            (COMPONENT.vuid("StandaloneSpirv-Component-04922"), u64::from(ty.count) * 2)
        }
        _ => return Ok(()),
    };
    let left = u64::from(4 - first);
    require!(at, count <= left, rule, "{subject} takes {count} components, but {first} leaves it {left}");
    Ok(())
}

fn access(at: Site<'_>, target: Site<'_>, kind: D) -> Check {
    let (cx, id, op) = (at.cx, target.result().unwrap_or(Id::NONE), target.op());
    require!(at, is_memory_object(target), ACCESS, "{kind} applies to a memory object, but {id} is an {op}");
    let pointer = target.result_ty();
    let data = Subject(id, None).data_type(cx);
    let data = if data.is_array() { cx.element(data) } else { data };
    let is_allowed = match pointer.storage {
        _ if op == Op::RawAccessChainNV => true,
        Some(Storage::Uniform) if op == Op::BufferPointerEXT => kind == D::NonReadable,
        Some(Storage::StorageBuffer) if op == Op::BufferPointerEXT => true,
        Some(Storage::UniformConstant | Storage::TileAttachmentQCOM) if data.op == Op::TypeImage => {
            cx.def(data.id).word(7) == 2
        }
        Some(Storage::Private | Storage::Function) => {
            kind == D::NonWritable && op != Op::FunctionParameter && cx.version >= Version::V1_4
        }
        Some(Storage::Uniform) => cx.is_block(data),
        Some(Storage::StorageBuffer) => cx.decorations.has(data.id, D::Block),
        Some(Storage::UniformConstant) => data.op == Op::TypeTensorARM,
        _ => false,
    };
    let more =
        if kind == D::NonWritable { ", or from SPIR-V 1.4 a Private or Function variable" } else { "" };
    require!(
        at,
        is_allowed,
        ACCESS,
        "{kind} applies to a block, a storage image or a tensor{more}, but {id} has type {pointer}"
    );
    Ok(())
}

fn rounding(at: Site<'_>, target: Site<'_>, mode: FPRoundingMode) -> Check {
    if at.cx.has(Capability::Shader) {
        shader_rounding(at, target, mode)?;
    }
    if !at.cx.has(Capability::Kernel) {
        return Ok(());
    }
    let (id, op) = (target.result().unwrap_or(Id::NONE), target.op());
    if op == Op::FDiv || target.extended() == Some((ExtInstSet::OpenClStd, OpenClStd::sqrt.0)) {
        let is_enabled = at.cx.has(Capability::RoundedDivideSqrtINTEL);
        require!(at, is_enabled, ROUNDING, "choosing how {id} rounds needs RoundedDivideSqrtINTEL");
        return Ok(());
    }
    let converts = op == Op::FConvert || (Op::ConvertFToU..=Op::ConvertUToF).contains(&op);
    require!(at, converts, ROUNDING, "only a conversion from or to floats rounds, but {id} is an {op}");
    Ok(())
}

fn shader_rounding(at: Site<'_>, target: Site<'_>, mode: FPRoundingMode) -> Check {
    const HALVES: Want = POINTER.holding(&FLOATS.bits(16)).in_storage(&[
        Storage::StorageBuffer,
        Storage::PhysicalStorageBuffer,
        Storage::Uniform,
        Storage::PushConstant,
        Storage::Input,
        Storage::Output,
    ]);
    let (cx, id, op) = (at.cx, target.result().unwrap_or(Id::NONE), target.op());
    if op != Op::FConvert {
        return at.fail(ROUNDING, format_args!("in a shader only an OpFConvert rounds, but {id} is an {op}"));
    }
    let exists = !cx.is_vulkan() || matches!(mode, FPRoundingMode::RTE | FPRoundingMode::RTZ);
    let rule = ROUNDING.vuid("StandaloneSpirv-FPRoundingMode-04675");
    require!(at, exists, rule, "Vulkan rounds by RTE or RTZ, but this is {mode}");
    for (user, word) in cx.uses(id) {
        let only_describes = matches!(user.op().class(), Some(Class::Debug | Class::Annotation));
        if !(only_describes || user.op() == Op::FConvert || user.is_non_semantic()) {
            let is_stored = user.op() == Op::Store && word == 2;
            require!(user, is_stored, ROUNDING, "{id} has a rounding mode, so it may only be stored");
            user.expect(1, ROUNDING, &HALVES)?;
        }
    }
    Ok(())
}
