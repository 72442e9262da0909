//! Group, subgroup and non-uniform instructions (sections 3.3.21 and 3.3.24).

use super::prelude::*;
use super::scopes::execution_scope;

rules! {
    TYPES = "group-types": "Group instructions have the operand and result types that they take.";
    OPERATION = "group-operation": "A group operation suits its instruction, and has its cluster size or ballot.";
    COPY = "group-copy": "An asynchronous copy moves numbers between work-group and global memory.";
    STRICT = "group-operands" extra: "The operands of work-group and sub-group collectives are as specified.";
}

const VALUES: Want = of(kind::INT | kind::FLOAT | kind::BOOL).or_vector();
const BALLOT: Want = UINT.vector_of(4);
const EVENT: Want = declared(Op::TypeEvent);

#[rustfmt::skip]
pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        signature(&[Op::GroupAll, Op::GroupAny], TYPES, &[BOOL, ANY, BOOL]),
        signature(&[Op::GroupBroadcast], TYPES, &[VALUES, ANY, RESULT]),
        signature(&[Op::GroupBroadcast], STRICT, &[ANY, ANY, ANY, INTS.counts(&[1, 2, 3])]),
        signature(&[Op::GroupFAdd, Op::GroupFMin, Op::GroupFMax], TYPES, &[FLOATS, ANY, ANY, RESULT]),
        signature(&[Op::GroupIAdd, Op::GroupUMin, Op::GroupSMin, Op::GroupUMax, Op::GroupSMax], TYPES,
            &[INTS, ANY, ANY, RESULT]),
        check(&[Op::GroupAsyncCopy], async_copy),
        signature(&[Op::GroupWaitEvents], COPY, &[ANY, INT32, TYPED_POINTER.holding(&EVENT)]),
        check(&[Op::GroupAsyncCopy, Op::GroupWaitEvents], copy_scope),
        check(&[
            Op::GroupAll, Op::GroupAny, Op::GroupBroadcast, Op::GroupIAdd, Op::GroupFAdd, Op::GroupFMin,
            Op::GroupUMin, Op::GroupSMin, Op::GroupFMax, Op::GroupUMax, Op::GroupSMax,
            Op::GroupReserveReadPipePackets, Op::GroupReserveWritePipePackets, Op::GroupCommitReadPipe,
            Op::GroupCommitWritePipe,
        ], |at| collective_scope(at, &[Scope::Workgroup, Scope::Subgroup])),

        check(&[
            Op::GroupNonUniformElect, Op::GroupNonUniformAll, Op::GroupNonUniformAny, Op::GroupNonUniformAllEqual,
            Op::GroupNonUniformBroadcast, Op::GroupNonUniformBroadcastFirst, Op::GroupNonUniformBallot,
            Op::GroupNonUniformInverseBallot, Op::GroupNonUniformBallotBitExtract,
            Op::GroupNonUniformBallotBitCount, Op::GroupNonUniformBallotFindLSB, Op::GroupNonUniformBallotFindMSB,
            Op::GroupNonUniformShuffle, Op::GroupNonUniformShuffleXor, Op::GroupNonUniformShuffleUp,
            Op::GroupNonUniformShuffleDown, Op::GroupNonUniformQuadBroadcast, Op::GroupNonUniformQuadSwap,
            Op::GroupNonUniformRotateKHR,
        ], |at| execution_scope(at, 3)),
        signature(&[Op::GroupNonUniformElect, Op::GroupNonUniformAll, Op::GroupNonUniformAny], TYPES,
            &[BOOL, ANY, BOOL]),
        signature(&[Op::GroupNonUniformAllEqual], TYPES, &[BOOL, ANY, VALUES]),
        signature(&[
            Op::GroupNonUniformBroadcast, Op::GroupNonUniformBroadcastFirst, Op::GroupNonUniformShuffle,
            Op::GroupNonUniformShuffleXor, Op::GroupNonUniformShuffleUp, Op::GroupNonUniformShuffleDown,
            Op::GroupNonUniformQuadBroadcast, Op::GroupNonUniformQuadSwap, Op::GroupNonUniformRotateKHR,
        ], TYPES, &[VALUES, ANY, RESULT, UINT, UINT.constant()]),
        check(&[Op::GroupNonUniformBroadcast, Op::GroupNonUniformQuadBroadcast], broadcast),
        signature(&[Op::GroupNonUniformQuadSwap], TYPES, &[ANY, ANY, ANY, ANY.constant()]),
        check(&[Op::GroupNonUniformRotateKHR], rotate),
        signature(&[Op::GroupNonUniformBallot], TYPES, &[BALLOT, ANY, BOOL]),
        signature(&[Op::GroupNonUniformInverseBallot, Op::GroupNonUniformBallotBitExtract], TYPES,
            &[BOOL, ANY, BALLOT, UINT]),
        signature(&[Op::GroupNonUniformBallotFindLSB, Op::GroupNonUniformBallotFindMSB], TYPES,
            &[UINT, ANY, BALLOT]),
        check(&[Op::GroupNonUniformBallotBitCount], bit_count),
        check(&[
            Op::GroupNonUniformIAdd, Op::GroupNonUniformIMul, Op::GroupNonUniformSMin, Op::GroupNonUniformSMax,
            Op::GroupNonUniformBitwiseAnd, Op::GroupNonUniformBitwiseOr, Op::GroupNonUniformBitwiseXor,
        ], |at| reduction(at, INTS)),
        check(&[Op::GroupNonUniformUMin, Op::GroupNonUniformUMax], |at| reduction(at, UINTS)),
        check(&[Op::GroupNonUniformFAdd, Op::GroupNonUniformFMul, Op::GroupNonUniformFMin, Op::GroupNonUniformFMax],
            |at| reduction(at, FLOATS)),
        check(&[Op::GroupNonUniformLogicalAnd, Op::GroupNonUniformLogicalOr, Op::GroupNonUniformLogicalXor],
            |at| reduction(at, BOOLS)),
    ],
    module: None,
};

impl Context<'_> {
    /// OpenCL's `size_t`: an integer as wide as an address.
    pub fn size_type(&self) -> Want {
        INT.bits(if self.addressing == AddressingModel::Physical32 { 32 } else { 64 })
    }
}

/// Checks the execution scope that comes first among the operands.
fn collective_scope(at: Site<'_>, allowed: &[Scope]) -> Check {
    let word = at.op().shape().first_argument();
    at.expect(word, STRICT, &INT32)?;
    if let Some(scope) = at.constant_at(word).map(|scope| Scope(scope as u32)) {
        require!(at, scope.entry().is_some(), STRICT, "Execution must be a scope, but is {}", scope.0);
        let is_allowed = !at.cx.env.is_opencl() || allowed.contains(&scope);
        require!(at, is_allowed, STRICT, "in OpenCL Execution must be {}, but is {scope}", one_of(allowed));
    }
    Ok(())
}

fn copy_scope(at: Site<'_>) -> Check {
    collective_scope(at, &[Scope::Workgroup])
}

fn async_copy(at: Site<'_>) -> Check {
    const ENDS: &[StorageClass] = &[StorageClass::Workgroup, StorageClass::CrossWorkgroup];
    let other_end = if at.type_at(4).points_into(&ENDS[..1]) { &ENDS[1..] } else { &ENDS[..1] };
    let (destination, source) =
        (TYPED_POINTER.in_storage(ENDS).holding(&NUMBERS), TYPED_POINTER.in_storage(other_end));
    let size = at.cx.size_type();
    at.signature(COPY, &[EVENT, ANY, destination, source.element_of(2), size, size, EVENT])
}

fn broadcast(at: Site<'_>) -> Check {
    if at.cx.version < Version::V1_5 { at.expect(5, TYPES, &ANY.constant()) } else { Ok(()) }
}

fn rotate(at: Site<'_>) -> Check {
    let size = at.constant_at(6).unwrap_or(1);
    require!(at, size.is_power_of_two(), OPERATION, "ClusterSize must be a power of two, but is {size}");
    Ok(())
}

fn bit_count(at: Site<'_>) -> Check {
    at.signature(TYPES, &[UINT, ANY, ANY, INT.vector_of(4)])?;
    let operation = GroupOperation(at.word(4));
    require!(
        at,
        !at.cx.is_vulkan() || operation <= GroupOperation::ExclusiveScan,
        OPERATION.vuid("StandaloneSpirv-OpGroupNonUniformBallotBitCount-04685"),
        "Operation must be Reduce, InclusiveScan or ExclusiveScan, but is {operation}"
    );
    Ok(())
}

fn reduction(at: Site<'_>, values: Want) -> Check {
    execution_scope(at, 3)?;
    let operation = GroupOperation(at.word(4));
    let is_partitioned = operation >= GroupOperation::PartitionedReduceEXT;
    let last = if is_partitioned { INT.vector_of(4) } else { UINT.constant() };
    at.signature(TYPES, &[values, ANY, ANY, RESULT, last])?;
    let is_complete = at.words().len() > 6 || operation < GroupOperation::ClusteredReduce;
    let needed = if is_partitioned { "a ballot" } else { "a cluster size" };
    require!(at, is_complete, OPERATION, "{operation} needs {needed} after the value, but has none");
    Ok(())
}
