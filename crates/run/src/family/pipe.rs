//! Pipe instructions.

use spirvkit_core::spec::Op;
use spirvkit_core::{Id, Instruction};
use spirvkit_eval::Scalar;

use crate::finding::Rule;
use crate::ir::{Effect, Parts};
use crate::lower::Lowering;
use crate::machine::{Call, Scope};
use crate::object::{self, Object};
use crate::pipe::{End, Ring};
use crate::{Pipe, Result};

/// The result of a read or write that did not happen, and the id of a reservation that failed.
const FAILED: u64 = u64::MAX;

const NO_RESERVATION: &str = "uses a reservation that failed, is committed, or is of another pipe";

/// An instruction's result, or why it is faulty.
type Outcome = Result<u64, String>;

/// What one lane does with its locked pipe.
type Step = fn(&mut Call<'_, '_>, usize, &mut Ring, End) -> Outcome;

pub(crate) fn lower(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Option<Parts>> {
    let (step, end): (Step, _) = match inst.op() {
        Op::ReadPipe => (transfer_next, End::Read),
        Op::WritePipe => (transfer_next, End::Write),
        Op::ReservedReadPipe => (transfer_reserved, End::Read),
        Op::ReservedWritePipe => (transfer_reserved, End::Write),
        Op::ReserveReadPipePackets | Op::GroupReserveReadPipePackets => (reserve, End::Read),
        Op::ReserveWritePipePackets | Op::GroupReserveWritePipePackets => (reserve, End::Write),
        Op::CommitReadPipe | Op::GroupCommitReadPipe => (commit, End::Read),
        Op::CommitWritePipe | Op::GroupCommitWritePipe => (commit, End::Write),
        Op::GetNumPipePackets => (|_, _, ring, end| Ok(ring.available(end).into()), End::Read),
        Op::GetMaxPipePackets => (|_, _, ring, _| Ok(ring.capacity.into()), End::Read),
        Op::IsValidReserveId => return is_valid(cx, inst.id(3)).map(Some),
        Op::ConstantPipeStorage => return storage(cx, inst).map(Some),
        Op::CreatePipeFromPipeStorage => return cx.parts(inst.id(3)).map(Some),
        _ => return Ok(None),
    };
    let mut ids = inst.ids_from(inst.op().shape().first_argument());
    let is_for_group =
        (Op::GroupReserveReadPipePackets.0..=Op::GroupCommitWritePipe.0).contains(&inst.op().0);
    let scope = is_for_group.then(|| cx.scope(*ids.split_off_first().unwrap_or(&Id::NONE))).transpose()?;
    // The pipe comes first. The packet's size is last, once its alignment is left out.
    let operands = cx.all_parts(&ids[..ids.len().saturating_sub(1)])?;
    let sizes = inst.result_type().map(|ty| cx.types.sizes(ty)).transpose()?.unwrap_or_default();
    let name = inst.op().to_string();
    Ok(Some(cx.custom(Effect::Output, &operands, &sizes, move |call| match scope {
        Some(scope) => run_for_groups(call, step, end, scope, &name),
        None => call.for_each_lane(|call, lane| {
            let result = run(call, lane, step, end);
            (0..call.result_count()).for_each(|at| call.set(at, lane, result));
        }),
    })))
}

/// The pipes of a module follow the arguments among a dispatch's objects.
fn storage(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Parts> {
    let pipe = Pipe::new(inst.word(3), inst.word(5)).map_err(|error| cx.invalid(&error.to_string()))?;
    cx.out.pipes.push((inst.id(2), pipe));
    Ok(Parts::from_elem(cx.constant(cx.out.address, (cx.out.slots.len() + cx.out.pipes.len()) as u64), 1))
}

/// Neither a null id nor `CLK_NULL_RESERVE_ID` is valid.
fn is_valid(cx: &mut Lowering<'_>, id: Id) -> Result<Parts> {
    let id = cx.scalar(id)?;
    let tests = [0, FAILED & cx.out.address.mask()].map(|invalid| cx.test_with(Op::INotEqual, id, invalid));
    Ok(Parts::from_elem(cx.op(Op::LogicalAnd, Scalar::Bool, &tests), 1))
}

fn run_for_groups(call: &mut Call<'_, '_>, step: Step, end: End, scope: Scope, name: &str) {
    call.require_whole_groups(scope, name);
    for group in call.groups(scope) {
        let Some(leader) = call.first_active(group.clone()) else { continue };
        let result = run(call, leader, step, end);
        group.for_each(|lane| (0..call.result_count()).for_each(|at| call.set(at, lane, result)));
    }
}

fn run(call: &mut Call<'_, '_>, lane: usize, step: Step, end: End) -> u64 {
    let size = call.get(call.operand_count() - 1, lane);
    let result = match object::find(&call.machine.launch.objects, call.get(0, lane)) {
        Object::Pipe(pipe) => match &mut *pipe.lock() {
            ring if u64::from(ring.packet_size) == size => step(call, lane, ring, end),
            ring => {
                Err(format!("uses packets of {size} bytes, but those of the pipe have {}", ring.packet_size))
            }
        },
        _ => Err("uses a null pipe".into()),
    };
    result.unwrap_or_else(|why| {
        call.report(Rule::InvalidObject, lane, || why);
        FAILED
    })
}

/// Copies a packet to or from the pointer at `operand`.
fn transfer(call: &mut Call<'_, '_>, lane: usize, operand: usize, packet: &mut [u8], end: End) -> u64 {
    let pointer = call.pointer(operand, lane);
    match end {
        End::Read => call.write(lane, pointer, packet),
        End::Write => call.read(lane, pointer, packet),
    };
    0
}

fn transfer_next(call: &mut Call<'_, '_>, lane: usize, ring: &mut Ring, end: End) -> Outcome {
    Ok(ring.claim(end, 1).map_or(FAILED, |packets| transfer(call, lane, 1, ring.packet(packets.start), end)))
}

fn transfer_reserved(call: &mut Call<'_, '_>, lane: usize, ring: &mut Ring, end: End) -> Outcome {
    let (packets, index) =
        (ring.reserved(end, call.get(1, lane) as u32).ok_or(NO_RESERVATION)?, call.get(2, lane));
    let count = packets.end - packets.start;
    if index >= count {
        call.report(Rule::OutOfBounds, lane, || format!("uses packet {index} of a reservation of {count}"));
        return Ok(FAILED);
    }
    Ok(transfer(call, lane, 3, ring.packet(packets.start + index), end))
}

fn reserve(call: &mut Call<'_, '_>, lane: usize, ring: &mut Ring, end: End) -> Outcome {
    Ok(ring.reserve(end, call.get(1, lane) as u32).map_or(FAILED, u64::from))
}

fn commit(call: &mut Call<'_, '_>, lane: usize, ring: &mut Ring, end: End) -> Outcome {
    ring.commit(end, call.get(1, lane) as u32).map(|()| 0).ok_or_else(|| NO_RESERVATION.into())
}
