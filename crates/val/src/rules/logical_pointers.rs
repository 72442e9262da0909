//! What may be done with a logical pointer, and with a variable pointer (section 2.16.1).

use rustc_hash::FxHashMap;
use spirvkit_core::Section;

use super::prelude::*;

rules! {
    OPERAND = "logical-pointer": "Logical pointers are made and used only by the instructions that are meant for it.";
    VARIABLE = "variable-pointer": "A variable pointer stays within one buffer, and off matrices and arrays of blocks.";
}

pub static GROUP: Group =
    Group { rules: RULES, rows: &[], module: Some(|cx| drop(check_variable_pointers(cx))) };

/// Whether the module's pointers are logical, but for those to `PhysicalStorageBuffer`.
pub fn are_restricted(cx: &Context<'_>) -> bool {
    matches!(cx.addressing, AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64)
        && !cx.options.relaxes_logical_pointers()
}

/// Whether the capabilities let a pointer of this type be chosen at run time.
pub fn may_vary(cx: &Context<'_>, pointer: &Type) -> bool {
    match pointer.storage {
        Some(StorageClass::StorageBuffer) => cx.features.has_variable_pointers(),
        Some(StorageClass::Workgroup) => cx.has(Capability::VariablePointers),
        _ => false,
    }
}

/// The word with the pointer that an access chain or a copy is derived from.
fn base_word(op: Op) -> Option<usize> {
    match op {
        Op::AccessChain
        | Op::InBoundsAccessChain
        | Op::PtrAccessChain
        | Op::InBoundsPtrAccessChain
        | Op::CopyObject => Some(3),
        Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => Some(4),
        Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => Some(4),
        _ => None,
    }
}

/// The definition that `pointer` is derived from by access chains and copies.
pub fn origin<'c>(cx: &'c Context<'c>, pointer: Id) -> Site<'c> {
    cx.def(cx.origins().get(&pointer).copied().unwrap_or(pointer))
}

impl Context<'_> {
    fn origins(&self) -> &FxHashMap<Id, Id> {
        self.origins.get_or_init(|| {
            let mut origins = FxHashMap::default();
            for derived in self.module.section(Section::Functions) {
                if let Some(base) = base_word(derived.op()).map(|word| derived.id(word)) {
                    origins.insert(derived.id(2), origins.get(&base).copied().unwrap_or(base));
                }
            }
            origins
        })
    }
}

#[rustfmt::skip]
fn makes_pointer(op: Op) -> bool {
    matches!(op,
        Op::Variable | Op::UntypedVariableKHR | Op::AccessChain | Op::InBoundsAccessChain | Op::UntypedAccessChainKHR
        | Op::UntypedInBoundsAccessChainKHR | Op::FunctionParameter | Op::ImageTexelPointer | Op::CopyObject
        | Op::UntypedImageTexelPointerEXT | Op::RawAccessChainNV | Op::AllocateNodePayloadsAMDX | Op::BufferPointerEXT)
}

#[rustfmt::skip]
fn makes_variable_pointer(op: Op) -> bool {
    matches!(op,
        Op::Select | Op::Phi | Op::FunctionCall | Op::PtrAccessChain | Op::UntypedPtrAccessChainKHR | Op::Load
        | Op::ConstantNull)
}

/// Demands that memory be accessed through what logical addressing calls a pointer.
#[inline]
pub fn require_logical(at: Site<'_>, pointer: Id) -> Check {
    let op = at.cx.op_of(pointer);
    let is_allowed =
        makes_pointer(op) || makes_variable_pointer(op) && at.cx.features.has_variable_pointers();
    require!(
        at,
        is_allowed || at.cx.options.relaxes_logical_pointers(),
        OPERAND,
        "{pointer} comes from an {op}, which makes no logical pointer"
    );
    Ok(())
}

/// The scan calls this for each instruction whose result is a restricted logical pointer.
#[inline]
pub fn check_result(at: Site<'_>) -> Check {
    let op = at.op();
    if !makes_pointer(op)
        && !matches!(op, Op::Undef | Op::PoisonKHR | Op::SpecConstantOp | Op::ConstantFunctionPointerINTEL)
    {
        require!(
            at,
            makes_variable_pointer(op) || op == Op::Function,
            OPERAND,
            "this instruction cannot make a logical pointer"
        );
        let (pointer, is_untyped_step) = (at.result_ty(), op == Op::UntypedPtrAccessChainKHR);
        require!(
            at,
            may_vary(at.cx, pointer) || is_untyped_step,
            OPERAND,
            "this makes a variable pointer, which {pointer} cannot be"
        );
    }
    Ok(())
}

/// Whether it is one of the usual instructions that take any logical pointer.
#[inline(always)]
pub fn is_access(op: Op) -> bool {
    matches!(op, Op::Load | Op::Store | Op::AccessChain)
}

/// The scan calls this for each use of a restricted logical pointer.
#[inline]
pub fn check_use(at: Site<'_>, pointer: Id) -> Check {
    let op = at.op();
    match op {
        _ if is_access(op) => {}
        Op::InBoundsAccessChain | Op::FunctionCall | Op::ExtInst => {}
        Op::ImageTexelPointer | Op::CopyMemory | Op::CopyMemorySized | Op::CopyObject | Op::ArrayLength => {}
        Op::SpecConstantOp | Op::LifetimeStart | Op::LifetimeStop => {}
        Op::ReturnValue
        | Op::PtrAccessChain
        | Op::PtrEqual
        | Op::PtrNotEqual
        | Op::PtrDiff
        | Op::Select
        | Op::Phi
        | Op::Variable => {
            let ty = at.cx.type_of(pointer);
            require!(
                at,
                may_vary(at.cx, ty),
                OPERAND,
                "this takes only variable pointers, which {pointer} of type {ty} cannot be"
            );
        }
        // An extension's instruction states its own operands. These have some whose types no rule checks.
        _ => {
            let takes_none = matches!(op, Op::ExecuteCallableNV | Op::TensorReadARM | Op::TensorWriteARM);
            let is_extension = op > Op::PtrDiff && !takes_none;
            let is_allowed =
                op.class() == Some(Class::Atomic) || is_extension || Section::of(op) < Section::Globals;
            require!(at, is_allowed, OPERAND, "this instruction cannot take the logical pointer {pointer}");
        }
    }
    Ok(())
}

/// What is known of where a pointer comes from.
#[derive(Clone, Copy, Default, PartialEq)]
struct Provenance {
    is_variable: bool,
    is_in_matrix: bool,

    buffer: Option<Id>,
    has_several_buffers: bool,
}

impl Provenance {
    fn join(self, other: Self) -> Self {
        let differ = self.buffer.zip(other.buffer).is_some_and(|(ours, theirs)| ours != theirs);
        Self {
            is_variable: self.is_variable || other.is_variable,
            is_in_matrix: self.is_in_matrix || other.is_in_matrix,
            buffer: self.buffer.or(other.buffer),

            has_several_buffers: self.has_several_buffers || other.has_several_buffers || differ,
        }
    }
}

/// A pointer, or the pointers that are stored in a variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Value(Id),
    Stored(Id),
}

pub fn is_logical(ty: &Type) -> bool {
    ty.is_pointer() && ty.holds(holds::LOGICAL_POINTER)
}

/// Whether an access chain selects a column of a matrix, or a part of one.
fn enters_matrix(at: Site<'_>) -> bool {
    let (cx, Some(base)) = (at.cx, base_word(at.op())) else { return false };
    let has_element = !makes_pointer(at.op());
    let mut ty = if base == 3 { cx.element(at.type_at(3)) } else { cx.ty(at.id(3)) };
    at.ids_from(base + 1 + usize::from(has_element)).iter().any(|&index| {
        let member = cx.int_constant(index).and_then(|member| cx.members(ty).get(member as usize));
        let part = cx.ty(*member.unwrap_or(&ty.element));
        std::mem::replace(&mut ty, part).op == Op::TypeMatrix
    })
}

/// The edges along which `at` passes pointers on, each from a source to a receiver.
fn flows(at: Site<'_>, mut flow: impl FnMut(Node, Node)) {
    let (cx, value) = (at.cx, |word| Node::Value(at.id(word)));
    let stored = |word| Node::Stored(origin(cx, at.id(word)).id(2));
    match at.op() {
        Op::Store if is_logical(at.type_at(2)) => flow(value(2), stored(1)),
        Op::ReturnValue => {
            at.function().into_iter().for_each(|function| flow(value(1), Node::Value(function.id())))
        }
        Op::FunctionCall => {
            flow(value(3), value(2));
            for (parameter, word) in
                cx.module.function(at.id(3)).into_iter().flat_map(|callee| callee.parameters()).zip(4..)
            {
                flow(value(word), Node::Value(parameter.id(2)));
                flow(stored(word), Node::Stored(parameter.id(2)));
                flow(Node::Stored(parameter.id(2)), stored(word));
            }
        }
        _ if !at.result().is_some_and(|result| is_logical(cx.type_of(result))) => {}
        Op::Load => flow(stored(3), value(2)),
        Op::Variable => at.get(4).into_iter().for_each(|initial| flow(Node::Value(initial), stored(2))),
        Op::Select => [4, 5].into_iter().for_each(|word| flow(value(word), value(2))),
        Op::Phi => (3..at.words().len()).step_by(2).for_each(|word| flow(value(word), value(2))),
        op => base_word(op).into_iter().for_each(|word| flow(value(word), value(2))),
    }
}

fn provenances(cx: &Context<'_>) -> FxHashMap<Node, Provenance> {
    let (mut known, mut receivers) = (FxHashMap::default(), FxHashMap::<Node, Vec<Node>>::default());
    for at in cx.module.instructions().map(|instruction| cx.site(instruction)) {
        flows(at, |source, receiver| receivers.entry(source).or_default().push(receiver));
        if let Some(id) = at.result().filter(|&id| is_logical(cx.type_of(id))) {
            let buffer = matches!(at.op(), Op::Variable | Op::UntypedVariableKHR).then_some(id);
            let (is_variable, is_in_matrix) = (makes_variable_pointer(at.op()), enters_matrix(at));
            known.insert(
                Node::Value(id),
                Provenance { is_variable, is_in_matrix, buffer, has_several_buffers: false },
            );
        }
    }
    let mut pending: Vec<_> = known.keys().copied().collect();
    while let Some(source) = pending.pop() {
        for &receiver in receivers.get(&source).into_iter().flatten() {
            let before = known.get(&receiver).copied().unwrap_or_default();
            let after = before.join(known[&source]);
            if after != before {
                known.insert(receiver, after);
                pending.push(receiver);
            }
        }
    }
    known
}

fn check_variable_pointers(cx: &Context<'_>) -> Check {
    if !cx.features.has_variable_pointers() || !are_restricted(cx) {
        return Ok(());
    }
    let known = provenances(cx);
    let variable = |id| known.get(&Node::Value(id)).filter(|found| found.is_variable);
    for at in cx.module.instructions().map(|instruction| cx.site(instruction)) {
        let (word, viewed) = match at.op() {
            Op::ArrayLength | Op::UntypedArrayLengthKHR => {
                let id = at.id(at.words().len() - 2);
                require!(
                    at,
                    variable(id).is_none(),
                    VARIABLE,
                    "the variable pointer {id} has no array length"
                );
                continue;
            }
            Op::Load => (3, at.result_ty()),
            Op::Store => (1, at.type_at(2)),
            op if base_word(op) == Some(4) => (4, cx.ty(at.id(3))),
            _ => (0, &Type::NONE),
        };
        if word != 0 && variable(at.id(word)).is_some() {
            check_pointee(at, at.id(word), viewed)?;
        }
        if let Some((id, found)) =
            at.result().and_then(|id| Some((id, variable(id)?))).filter(|_| at.op() != Op::Function)
        {
            check_pointee(at, id, cx.element(cx.type_of(id)))?;
            // An untyped pointer that is chosen as it is still points to its variable's data.
            let chosen = at.ids_from(3).iter().map(|&operand| cx.def(operand));
            for variable in
                chosen.filter(|chosen| chosen.op() == Op::UntypedVariableKHR && base_word(at.op()).is_none())
            {
                check_not_blocks(at, id, variable.variable_type())?;
            }
            require!(
                at,
                !found.is_in_matrix,
                VARIABLE,
                "the variable pointer {id} cannot point into a matrix"
            );
            let is_choice = matches!(at.op(), Op::Select | Op::Phi);
            let is_allowed = !is_choice || !found.has_several_buffers || cx.has(Capability::VariablePointers);
            require!(at, is_allowed, VARIABLE, "choosing between different buffers needs VariablePointers");
        }
    }
    Ok(())
}

fn check_not_blocks(at: Site<'_>, id: Id, pointee: &Type) -> Check {
    let is_block_array = pointee.is_array() && at.cx.is_block(at.cx.element(pointee));
    require!(
        at,
        !is_block_array,
        VARIABLE,
        "the variable pointer {id} cannot point to the array of blocks {pointee}"
    );
    Ok(())
}

fn check_pointee(at: Site<'_>, id: Id, pointee: &Type) -> Check {
    check_not_blocks(at, id, pointee)?;
    require!(
        at,
        !pointee.holds(holds::MATRIX),
        VARIABLE,
        "the variable pointer {id} cannot point to the matrix in {pointee}"
    );
    Ok(())
}
