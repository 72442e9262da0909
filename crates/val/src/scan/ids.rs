//! Definitions and uses of ids (sections 2.4 and 2.16.1).

use spirvkit_core::limits::MAX_TYPE_DEPTH;

use super::ID_BOUND;
use super::layout::Place;
use crate::context::{Context, IdInfo, Site, Use};
use crate::rule::{Check, Failed};
use crate::rules::logical_pointers;
use crate::spec::{Capability, Class, DebugInfo, Decoration, ExtInstSet, Op, OpenClDebugInfo};
use crate::types::{Type, holds};
use crate::{Id, Instruction};

rules! {
    UNDEFINED = "id-undefined": "Every id that is used is defined.";
    REDEFINED = "id-redefined": "No id is defined twice.";
    ORDER = "id-order": "An id is defined before its use, but where forward references are allowed.";
    SORT = "id-sort": "Types, values and other ids are each used only as what they are.";
    SCOPE = "id-scope": "An id that a function defines is used only in that function.";
    SCOPE_OUTSIDE = "id-scope-outside" extra: "What stands outside functions, or refers ahead, names no id of another function.";
    NON_SEMANTIC = "id-non-semantic": "Only non-semantic instructions use the results of non-semantic ones.";
    TYPE_DEPTH = "type-depth": "Types nest no deeper than spirvkit's limit.";
}

/// Whether the uses of this definition's result are recorded, for [`Context::uses`].
/// [`define_unremarkable`] must leave these opcodes alone.
#[inline(always)]
fn is_watched(cx: &Context<'_>, definition: Instruction<'_>, is_global: bool) -> bool {
    match definition.op() {
        Op::Function | Op::TypeFunction | Op::DecorationGroup | Op::SampledImage => true,
        Op::Variable | Op::UntypedVariableKHR => is_global,
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR if is_global => {
            definition.word(4) == OpenClDebugInfo::DebugSource.0
        }
        Op::FConvert if cx.decorations.has(definition.id(2), Decoration::FPRoundingMode) => true,
        _ => false,
    }
}

impl Context<'_> {
    /// Whether a shader may only load, store and convert `ty`, for lack of the capability to
    /// compute with an 8- or 16-bit type in it.
    #[inline]
    pub fn is_storage_only(&self, ty: &Type) -> bool {
        let small = [
            (holds::INT8, Capability::Int8),
            (holds::INT16, Capability::Int16),
            (holds::FLOAT16, Capability::Float16),
        ];
        self.has(Capability::Shader)
            && small.iter().any(|&(held, needed)| ty.holds(held) && !self.has(needed))
    }
}

#[inline]
pub fn define(cx: &mut Context<'_>, instruction: Instruction<'_>, place: Place) -> Check {
    let (op, shape) = (instruction.op(), instruction.op().shape());
    if !shape.has_result_type() {
        return define_untyped(cx, instruction, place);
    }
    let (id, ty) = (instruction.id(2), cx.ids[instruction.id(1)]);
    let type_slot = if ty.flags & IdInfo::TYPE != 0 { ty.type_slot } else { 0 };
    let mut flags = IdInfo::VALUE;
    if is_watched(cx, instruction, place.block == 0) {
        flags |= IdInfo::WATCHED;
    }
    if place.block == 0 && matches!(op, Op::Variable | Op::UntypedVariableKHR) {
        cx.global_variables.push(instruction.index());
        flags |= IdInfo::LEADS_TO_VARIABLE;
    } else if place.block == 0 && names_variable(cx, instruction) {
        flags |= IdInfo::LEADS_TO_VARIABLE | IdInfo::WATCHED;
    }
    if ty.flags & IdInfo::LOGICAL_POINTER != 0 && type_slot != 0 {
        let _ = logical_pointers::check_result(cx.site(instruction));
        flags |= if op == Op::Function { 0 } else { IdInfo::LOGICAL_POINTER };
    }
    if op.is_ext_inst() && instruction.is_non_semantic() {
        flags |= IdInfo::NON_SEMANTIC;
    }
    check_fresh(cx, instruction, id)?;
    cx.ids[id] =
        IdInfo { type_slot, block: if op == Op::Function { 0 } else { place.block }, op: op.0 as u16, flags };
    Ok(())
}

/// Whether an operand of the instruction that was just scanned leads to a variable.
fn names_variable(cx: &Context<'_>, instruction: Instruction<'_>) -> bool {
    let mut own = cx.watched_uses.iter().rev().take_while(|found| found.user == instruction.index());
    own.any(|found| cx.leads_to_variable(found.id))
}

fn define_untyped(cx: &mut Context<'_>, instruction: Instruction<'_>, place: Place) -> Check {
    let (op, id) = (instruction.op(), instruction.id(1));
    let mut info = IdInfo { block: place.block, op: op.0 as u16, ..IdInfo::default() };
    if op == Op::TypeForwardPointer {
        // Until its declaration the pointer is a type without a pointee. Any other sort of id
        // would let types contain themselves.
        let (at, declared) = (cx.site(instruction), cx.def(id).op());
        let is_pointer = matches!(declared, Op::TypePointer | Op::TypeUntypedPointerKHR);
        if !is_pointer {
            at.fail(SORT, format_args!("{id} must be declared as a pointer type, but is an {declared}"))?;
        }
        if !is_pointer || cx.ids[id].op != 0 {
            return Ok(());
        }
    } else {
        check_fresh(cx, instruction, id)?;
    }
    if op.is_type() || op == Op::TypeForwardPointer {
        let mut ty = Type::declared(instruction, |id| cx.ty(id), |id| cx.int_constant(id));
        ty.holds |= ty.traits(&cx.decorations);
        if ty.depth == MAX_TYPE_DEPTH + 1 {
            let _ = cx
                .site(instruction)
                .fail(TYPE_DEPTH, format_args!("types nest past the limit of {MAX_TYPE_DEPTH}"));
            return Err(Failed);
        }
        (info.flags, info.type_slot) = (IdInfo::TYPE, cx.ids[id].type_slot);
        if !matches!(op, Op::TypeFunction | Op::TypeForwardPointer) {
            info.flags |= IdInfo::RESULT_TYPE;
        }
        if logical_pointers::is_logical(&ty) && logical_pointers::are_restricted(cx) {
            info.flags |= IdInfo::LOGICAL_POINTER;
        }
        if info.type_slot == 0 {
            info.type_slot = cx.types.len() as u32;
            cx.types.push(ty);
        } else {
            cx.types[info.type_slot as usize] = ty;
        }
    }
    if is_watched(cx, instruction, place.block == 0) {
        info.flags |= IdInfo::WATCHED;
    }
    cx.ids[id] = info;
    Ok(())
}

#[inline(always)]
fn check_fresh(cx: &Context<'_>, instruction: Instruction<'_>, id: Id) -> Check {
    let (at, bound) = (cx.site(instruction), cx.bound);
    if id.0.wrapping_sub(1) >= bound.saturating_sub(1) {
        let _ = at.fail(
            ID_BOUND,
            format_args!("an id must be above 0 and below the bound {bound}, but is {}", id.0),
        );
    }
    if !matches!(cx.op_of(id), Op::Nop | Op::TypeForwardPointer) {
        let _ = at.fail(REDEFINED, format_args!("{id} is already defined, by an {}", cx.op_of(id)));
        return Err(Failed);
    }
    Ok(())
}

#[inline]
pub fn check_result_type(cx: &Context<'_>, instruction: Instruction<'_>) {
    if cx.ids[instruction.id(1)].flags & IdInfo::RESULT_TYPE == 0 {
        let _ = check_odd_result_type(cx.site(instruction));
    }
}

/// Records a use if that is all there is to do: it is of an earlier value that the user can see, or
/// of a callee.
#[inline(always)]
pub fn take_plain_use(cx: &mut Context<'_>, op: Op, found: Use, place: Place) -> bool {
    let IdInfo { flags, block, .. } = cx.ids[found.id];
    let flags = if logical_pointers::is_access(op) { flags & !IdInfo::LOGICAL_POINTER } else { flags };
    if flags == IdInfo::VALUE && (block == place.block) | (block == place.entry_block) | (block == 0) {
        return true;
    }
    if flags == IdInfo::VALUE && block > place.entry_block && op != Op::Phi && place.block != 0 {
        cx.distant_uses.push(found);
    } else if flags & !IdInfo::LEADS_TO_VARIABLE == IdInfo::VALUE | IdInfo::WATCHED && block == 0
        || flags == 0
            && op == Op::FunctionCall
            && found.at == 3
            && cx.module.definition_index(found.id) > Some(found.user)
    {
        cx.watched_uses.push(found);
    } else {
        return false;
    }
    true
}

/// Takes back what [`take_plain_use`] recorded for the latest instruction.
#[cold]
pub fn forget_uses(cx: &mut Context<'_>, user: u32) {
    for uses in [&mut cx.distant_uses, &mut cx.watched_uses] {
        while uses.pop_if(|found| found.user == user).is_some() {}
    }
}

/// Defines the result of an ordinary instruction of a block, if there is nothing to check or record.
#[inline(always)]
pub fn define_unremarkable(cx: &mut Context<'_>, op: Op, ty: Id, id: Id, place: Place) -> bool {
    let (ty, bound) = (cx.ids[ty], cx.bound);
    let pointer = ty.flags & IdInfo::LOGICAL_POINTER;
    let is_plain = ty.flags & IdInfo::RESULT_TYPE != 0
        && (pointer == 0 || op == Op::AccessChain)
        && !matches!(op, Op::SampledImage | Op::FConvert)
        && (1..bound).contains(&id.0)
        && cx.ids[id].op == 0;
    if is_plain {
        let flags = IdInfo::VALUE | pointer;
        cx.ids[id] = IdInfo { type_slot: ty.type_slot, block: place.block, op: op.0 as u16, flags };
    }
    is_plain
}

#[cold]
fn check_odd_result_type(at: Site<'_>) -> Check {
    let (id, definition) = (at.id(1), at.def_at(1));
    require!(at, definition.op() != Op::Nop, UNDEFINED, "{id} is not defined");
    require!(at, definition.index() < at.index(), ORDER, "the type {id} is used before its declaration");
    require!(
        at,
        definition.op().is_type(),
        SORT,
        "the result type {id} is an {}, not a type",
        definition.op()
    );
    let is_function = definition.op() == Op::TypeFunction;
    require!(at, !is_function, SORT, "the function type {id} cannot be a result type");
    Ok(())
}

/// Checks and records the use in word `at`. Fails only if a type refers to what is not yet there.
#[inline(always)]
pub fn check_use(cx: &mut Context<'_>, instruction: Instruction<'_>, at: usize, place: Place) -> Check {
    let found = Use { id: instruction.id(at), user: instruction.index(), at: at as u32 };
    let is_type_of_type = || cx.ids[found.id].flags & IdInfo::RESULT_TYPE != 0 && instruction.op().is_type();
    if is_type_of_type() || take_plain_use(cx, instruction.op(), found, place) {
        return Ok(());
    }
    check_other_use(cx, instruction, found, place)
}

#[inline(never)]
fn check_other_use(cx: &mut Context<'_>, instruction: Instruction<'_>, found: Use, place: Place) -> Check {
    let (id, op, info) = (found.id, instruction.op(), cx.ids[found.id]);
    if info.op == 0 {
        let later = cx.module.definition(id);
        let outcome = check_forward_use(cx.site(instruction), found, later.is_some());
        if let Some(later) = later.filter(|_| must_be_in_scope(op, found.at, place)) {
            let _ = check_owner(cx.site(instruction), later);
        }
        if later.is_some_and(|later| is_watched(cx, later, later.index() < cx.first_function)) {
            cx.watched_uses.push(found);
        }
        return if op.is_type() { outcome } else { Ok(()) };
    }
    if info.flags & IdInfo::WATCHED != 0 {
        cx.watched_uses.push(found);
    }
    let is_local_value = info.block != 0 && info.flags & IdInfo::VALUE != 0;
    if info.block != 0 && place.block == 0 {
        let _ = check_owner(cx.site(instruction), cx.def(id).instruction);
    } else if is_local_value && info.block > place.entry_block && info.block != place.block && op != Op::Phi {
        cx.distant_uses.push(found);
    }
    let _ = check_sort(cx.site(instruction), id, info, place);
    if info.flags & IdInfo::LOGICAL_POINTER != 0 && info.flags & IdInfo::VALUE != 0 {
        let _ = logical_pointers::check_use(cx.site(instruction), id);
    }
    Ok(())
}

/// Whether a forward reference is one that no other rule keeps out of other functions. Anything may be
/// named or decorated.
fn must_be_in_scope(op: Op, at: u32, place: Place) -> bool {
    let is_target = at == 1 && describes_ids(op) || matches!(op, Op::GroupDecorate | Op::GroupMemberDecorate);
    op == Op::ExtInstWithForwardRefsKHR
        || place.block == 0 && !is_target && op != Op::EntryPoint && op != Op::GraphEntryPointARM
}

#[cold]
fn check_owner(at: Site<'_>, definition: Instruction<'_>) -> Check {
    let owner = at.cx.site(definition).function().filter(|_| definition.op() != Op::Function);
    let is_own = owner.is_none_or(|owner| owner.indexes().contains(&at.index()));
    require!(
        at,
        is_own,
        SCOPE_OUTSIDE,
        "{} belongs to a function that this is not in",
        definition.result().unwrap_or_default()
    );
    Ok(())
}

fn check_sort(at: Site<'_>, id: Id, info: IdInfo, place: Place) -> Check {
    let (op, defined_by) = (at.op(), at.cx.op_of(id));
    let is_foreign = info.block != 0 && info.block < place.entry_block;
    require!(at, !is_foreign, SCOPE, "{id} belongs to another function");
    if info.flags & IdInfo::VALUE != 0 {
        let may_use = || at.is_non_semantic() || describes_ids(op);
        let is_allowed = info.flags & IdInfo::NON_SEMANTIC == 0 || may_use();
        require!(at, is_allowed, NON_SEMANTIC, "{id} is non-semantic, but this instruction is not");
    } else if defined_by == Op::TypeForwardPointer {
        let is_allowed = op.is_type() || op == Op::TypeForwardPointer || describes_ids(op);
        require!(at, is_allowed, ORDER, "the pointer type {id} is used before its declaration");
    } else if info.flags & IdInfo::TYPE != 0 {
        require!(at, takes_types(at), SORT, "an operand must be a value, but {id} is a type");
    } else {
        let is_allowed = takes_types(at)
            || op.is_branch()
            || matches!(op, Op::Phi | Op::SelectionMerge | Op::LoopMerge)
            || op.is_ext_inst()
            || matches!(op, Op::EntryPoint)
            || matches!(
                defined_by,
                Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL
            );
        require!(at, is_allowed, SORT, "an operand must be a value, but {id} is an {defined_by}");
    }
    Ok(())
}

/// Whether it is a debug instruction or an annotation, which can name any id.
fn describes_ids(op: Op) -> bool {
    matches!(op.class(), Some(Class::Debug | Class::Annotation))
}

fn takes_types(at: Site<'_>) -> bool {
    let op = if at.op() == Op::SpecConstantOp { Op(at.word(3)) } else { at.op() };
    match op {
        Op::Function
        | Op::TypeForwardPointer
        | Op::CooperativeMatrixLengthNV
        | Op::CooperativeMatrixLengthKHR
        | Op::UntypedArrayLengthKHR
        | Op::UntypedVariableKHR
        | Op::UntypedAccessChainKHR
        | Op::UntypedInBoundsAccessChainKHR
        | Op::UntypedPtrAccessChainKHR
        | Op::UntypedInBoundsPtrAccessChainKHR
        | Op::UntypedImageTexelPointerEXT
        | Op::ConstantSizeOfEXT
        | Op::SizeOf
        | Op::AbortKHR
        | Op::AsmINTEL
        | Op::IsNodePayloadValidAMDX => true,
        _ if op.is_ext_inst() => {
            at.is_non_semantic() || at.extended().is_some_and(|(set, _)| set.is_debug_info())
        }
        _ => op.is_type() || describes_ids(op),
    }
}

fn check_forward_use(at: Site<'_>, found: Use, is_defined: bool) -> Check {
    let id = found.id;
    require!(at, is_defined, UNDEFINED, "{id} is not defined");
    require!(at, may_refer_forward(at, found.at), ORDER, "{id} is used before its definition");
    Ok(())
}

fn may_refer_forward(at: Site<'_>, word: u32) -> bool {
    match at.op() {
        Op::Name | Op::MemberName | Op::EntryPoint | Op::ConditionalEntryPointINTEL => true,
        Op::ExecutionMode | Op::ExecutionModeId | Op::TypeForwardPointer | Op::Phi => true,
        Op::Branch | Op::SelectionMerge | Op::LoopMerge | Op::GraphEntryPointARM => true,
        Op::ConditionalCapabilityINTEL | Op::ConditionalExtensionINTEL => true,
        Op::BranchConditional | Op::Switch | Op::GroupDecorate | Op::GroupMemberDecorate => word > 1,
        Op::FunctionCall | Op::ConstantFunctionPointerINTEL => word == 3,
        Op::GetKernelWorkGroupSize | Op::GetKernelPreferredWorkGroupSizeMultiple => word == 3,
        Op::GetKernelMaxNumSubgroups => word == 3,
        Op::GetKernelNDrangeSubGroupCount | Op::GetKernelNDrangeMaxSubGroupSize => word == 4,
        Op::GetKernelLocalSizeForSubgroupCount | Op::CooperativeMatrixPerElementOpEXT => word == 4,
        Op::CooperativeMatrixReduceEXT => word == 5,
        Op::CooperativeMatrixLoadTensorNV => word > 6,
        Op::EnqueueKernel => word == 9,
        Op::ExtInstWithForwardRefsKHR => word > 4,
        Op::ExtInst => match at.extended() {
            Some((ExtInstSet::OpenClDebugInfo, number)) => match OpenClDebugInfo(number) {
                OpenClDebugInfo::DebugFunction => word == 14,
                OpenClDebugInfo::DebugTypeComposite => word >= 14,
                _ => false,
            },
            Some((ExtInstSet::DebugInfo, number)) => match DebugInfo(number) {
                DebugInfo::DebugFunction => word == 14,
                DebugInfo::DebugTypeComposite => word >= 13,
                _ => false,
            },
            _ => false,
        },
        op => op.class() == Some(Class::Annotation),
    }
}
