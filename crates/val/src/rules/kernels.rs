//! Pipes and device-side enqueue (sections 3.3.22 and 3.3.23), which only kernels have.

use super::prelude::*;

rules! {
    PIPE = "pipe-types": "Pipe instructions have the operand and result types that they take.";
    ACCESS = "pipe-access": "A pipe is read if it is ReadOnly, and written if it is WriteOnly.";
    STORAGE = "pipe-storage" extra: "A pipe is created from pipe storage.";
    ENQUEUE = "enqueue-types" extra: "Enqueue and event instructions have the types that they take.";
    INVOKE = "enqueue-invoke" extra: "An enqueued function takes its block and local memory, and returns nothing.";
    RANGE = "enqueue-range" extra: "An ND-range is a count of dimensions and three arrays of three sizes.";
    GENERIC = "generic-semantics" extra: "OpGenericPtrMemSemantics takes a generic pointer, and gives 32 bits.";
}

const RESERVATION: Want = declared(Op::TypeReserveId);
const PACKET: Want = TYPED_POINTER.in_storage(&[StorageClass::Generic]);
const A_PIPE: Want = declared(Op::TypePipe);
const QUEUE: Want = declared(Op::TypeQueue);
const EVENT: Want = declared(Op::TypeDeviceEvent);
const EVENTS: Want = POINTER.holding(&EVENT);
const BYTES: Want = POINTER.holding(&INT.bits(8));

#[rustfmt::skip]
pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        signature(&[Op::ReadPipe, Op::WritePipe], PIPE, &[INT32, A_PIPE, PACKET, INT32, INT32]),
        signature(&[Op::ReservedReadPipe, Op::ReservedWritePipe], PIPE,
            &[INT32, A_PIPE, RESERVATION, INT32, PACKET, INT32, INT32]),
        signature(&[Op::ReserveReadPipePackets, Op::ReserveWritePipePackets], PIPE,
            &[RESERVATION, A_PIPE, INT32, INT32, INT32]),
        signature(&[Op::GroupReserveReadPipePackets, Op::GroupReserveWritePipePackets], PIPE,
            &[RESERVATION, ANY, A_PIPE, INT32, INT32, INT32]),
        signature(&[Op::CommitReadPipe, Op::CommitWritePipe], PIPE, &[A_PIPE, RESERVATION, INT32, INT32]),
        signature(&[Op::GroupCommitReadPipe, Op::GroupCommitWritePipe], PIPE,
            &[ANY, A_PIPE, RESERVATION, INT32, INT32]),
        signature(&[Op::IsValidReserveId], PIPE, &[BOOL, RESERVATION]),
        signature(&[Op::GetNumPipePackets, Op::GetMaxPipePackets], PIPE, &[INT32, A_PIPE, INT32, INT32]),
        signature(&[Op::ConstantPipeStorage], PIPE, &[declared(Op::TypePipeStorage)]),
        signature(&[Op::CreatePipeFromPipeStorage], PIPE, &[A_PIPE]),
        signature(&[Op::CreatePipeFromPipeStorage], STORAGE, &[ANY, declared(Op::TypePipeStorage)]),
        check(&[
            Op::ReadPipe, Op::ReservedReadPipe, Op::ReserveReadPipePackets, Op::CommitReadPipe,
            Op::GroupReserveReadPipePackets, Op::GroupCommitReadPipe,
        ], |at| pipe_access(at, &[AccessQualifier::ReadOnly])),
        check(&[
            Op::WritePipe, Op::ReservedWritePipe, Op::ReserveWritePipePackets, Op::CommitWritePipe,
            Op::GroupReserveWritePipePackets, Op::GroupCommitWritePipe,
        ], |at| pipe_access(at, &[AccessQualifier::WriteOnly])),
        check(&[Op::GetNumPipePackets, Op::GetMaxPipePackets],
            |at| pipe_access(at, &[AccessQualifier::ReadOnly, AccessQualifier::WriteOnly])),

        signature(&[Op::EnqueueMarker], ENQUEUE, &[INT32, QUEUE, INT32, EVENTS, EVENTS]),
        signature(&[Op::EnqueueKernel], ENQUEUE, &[INT32, QUEUE, INT, ANY, INT32, EVENTS, EVENTS]),
        check(&[Op::EnqueueKernel], enqueue_kernel),
        signature(&[Op::GetKernelLocalSizeForSubgroupCount], ENQUEUE, &[ANY, INT32]),
        check(&[Op::GetKernelNDrangeSubGroupCount, Op::GetKernelNDrangeMaxSubGroupSize], |at| range(at, 3)),
        check(&[
            Op::GetKernelNDrangeSubGroupCount, Op::GetKernelNDrangeMaxSubGroupSize,
            Op::GetKernelLocalSizeForSubgroupCount,
        ], |at| invocation(at, 4)),
        check(&[Op::GetKernelWorkGroupSize, Op::GetKernelPreferredWorkGroupSizeMultiple, Op::GetKernelMaxNumSubgroups],
            |at| invocation(at, 3)),
        signature(&[Op::RetainEvent, Op::ReleaseEvent, Op::CreateUserEvent, Op::SetUserEventStatus], ENQUEUE,
            &[EVENT, INT32]),
        signature(&[Op::IsValidEvent], ENQUEUE, &[BOOL, EVENT]),
        signature(&[Op::CaptureEventProfilingInfo], ENQUEUE,
            &[EVENT, INT, BYTES.in_storage(&[StorageClass::CrossWorkgroup])]),
        signature(&[Op::GetDefaultQueue], ENQUEUE, &[QUEUE]),
        check(&[Op::BuildNDRange], build_range),
        signature(&[Op::GenericPtrMemSemantics], GENERIC, &[UINT32, POINTER.in_storage(&[StorageClass::Generic])]),
    ],
    module: None,
};

fn pipe_access(at: Site<'_>, allowed: &[AccessQualifier]) -> Check {
    let is_collective = (Op::GroupReserveReadPipePackets..=Op::GroupCommitWritePipe).contains(&at.op());
    let word = at.op().shape().first_argument() + usize::from(is_collective);
    let (id, found) = (at.id(word), AccessQualifier(at.cx.def(at.type_at(word).id).word(2)));
    require!(at, allowed.contains(&found), ACCESS, "Pipe must be {}, but {id} is {found}", one_of(allowed));
    Ok(())
}

fn enqueue_kernel(at: Site<'_>) -> Check {
    // Compilers pass local sizes by their address.
    const SIZE: Want = of(kind::INT | kind::POINTER);
    range(at, 5)?;
    invocation(at, 9)?;
    (13..at.words().len()).try_for_each(|word| at.expect(word, ENQUEUE, &SIZE))?;
    let (wanted, given) = (parameters(at, 9).len().saturating_sub(1), at.words_from(13).len());
    require!(at, given == wanted, INVOKE, "{} takes {wanted} local sizes, but there are {given}", at.id(9));
    Ok(())
}

/// The parameter types of the function in word `word`.
fn parameters(at: Site<'_>, word: usize) -> &[Id] {
    at.def_at(word).def_at(4).instruction.ids_from(3)
}

/// Checks the result, the function in word `word`, and its block's pointer, size and alignment.
fn invocation(at: Site<'_>, word: usize) -> Check {
    at.expect(1, ENQUEUE, &INT32)?;
    let (cx, id, function) = (at.cx, at.id(word), at.def_at(word));
    require!(
        at,
        function.op() == Op::Function,
        INVOKE,
        "Invoke must be a function, but {id} is an {}",
        function.op()
    );
    let result = function.result_ty();
    require!(at, result.op == Op::TypeVoid, INVOKE, "Invoke must return nothing, but {id} returns {result}");
    let parameters = parameters(at, word);
    require!(at, !parameters.is_empty(), INVOKE, "Invoke must take {BYTES}, but {id} takes nothing");
    for (place, ty) in parameters.iter().map(|&ty| cx.ty(ty)).enumerate() {
        let want = if place == 0 { BYTES } else { POINTER.in_storage(&[StorageClass::Workgroup]) };
        require!(at, want.admits(cx, ty), INVOKE, "parameter {place} of {id} must be {want}, but is {ty}");
    }
    (word + 1..).zip(&[BYTES, INT32, INT32]).try_for_each(|(word, want)| at.expect(word, ENQUEUE, want))
}

fn is_sizes(cx: &Context<'_>, ty: &Type, counts: &[u32]) -> bool {
    declared(Op::TypeArray).counts(counts).admits(cx, ty) && cx.size_type().admits(cx, cx.element(ty))
}

fn range(at: Site<'_>, word: usize) -> Check {
    let (cx, mut ty) = (at.cx, at.type_at(word));
    // Compilers pass the range by its address, and drivers expect that.
    if ty.is_pointer() && at.op() != Op::BuildNDRange {
        ty = cx.element(ty);
    }
    let is_range = match cx.members(ty) {
        [dimensions, sizes @ ..] if sizes.len() == 3 => {
            INT32.admits(cx, cx.ty(*dimensions)) && sizes.iter().all(|&id| is_sizes(cx, cx.ty(id), &[3]))
        }
        _ => false,
    };
    require!(
        at,
        is_range,
        RANGE,
        "an ND-range must be a structure of {INT32} and three arrays of 3 elements, each {}, but is {ty}",
        cx.size_type()
    );
    Ok(())
}

fn build_range(at: Site<'_>) -> Check {
    range(at, 1)?;
    let (cx, id, ty, size) = (at.cx, at.id(3), at.type_at(3), at.cx.size_type());
    let fits = size.admits(cx, ty) || is_sizes(cx, ty, &[2, 3]);
    require!(at, fits, RANGE, "GlobalWorkSize must be {size} or an array of 2 or 3, but {id} has type {ty}");
    at.signature(RANGE, &[ANY, ANY, same_as(1), same_as(1)])
}
