//! Sets of a sub-group's work-items, as four words of bits.

use spirvkit_core::Instruction;
use spirvkit_core::spec::{BuiltIn, GroupOperation, Op};
use spirvkit_eval::Scalar;

use crate::Result;
use crate::ir::{Effect, Parts, Value};
use crate::lower::Lowering;
use crate::machine::{Call, Scope};

/// The ballot that starts at `operand`.
pub(super) fn ballot_of(call: &Call<'_, '_>, operand: usize, lane: usize) -> u128 {
    (0..4).fold(0, |bits, word| bits | u128::from(call.get(operand + word, lane)) << (32 * word))
}

pub(crate) fn lower(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Option<Parts>> {
    // Each takes a ballot that is cut to the sub-group's size, and the number of a work-item.
    let (at, function): (_, fn(u128, u32) -> u64) = match inst.op() {
        Op::GroupNonUniformBallot | Op::SubgroupBallotKHR => {
            let predicate = cx.scalar(inst.id(inst.words().len() - 1))?;
            return Ok(Some(ballot(cx, predicate)));
        }
        Op::GroupNonUniformPartitionEXT => return partition(cx, inst).map(Some),
        Op::GroupNonUniformInverseBallot | Op::GroupNonUniformBallotBitExtract => {
            (4, |bits, own| bits.unbounded_shr(own) as u64 & 1)
        }
        Op::GroupNonUniformBallotFindLSB => {
            (4, |bits, _| if bits == 0 { u64::MAX } else { bits.trailing_zeros().into() })
        }
        Op::GroupNonUniformBallotFindMSB => (4, |bits, _| bits.checked_ilog2().map_or(u64::MAX, u64::from)),
        Op::GroupNonUniformBallotBitCount => match GroupOperation(inst.word(4)) {
            GroupOperation::InclusiveScan => (5, |bits, own| (bits << (127 - own)).count_ones().into()),
            GroupOperation::ExclusiveScan => {
                (5, |bits, own| bits.unbounded_shl(128 - own).count_ones().into())
            }
            _ => (5, |bits, _| bits.count_ones().into()),
        },
        _ => return Ok(None),
    };
    let mut operands = Parts::from(cx.exactly::<4>(inst.id(at))?);
    operands.push(match inst.op() {
        Op::GroupNonUniformBallotBitExtract => cx.scalar(inst.id(5))?,
        _ => cx.built_in(BuiltIn::SubgroupLocalInvocationId, 0, Scalar::I32),
    });
    let members = !u128::MAX.unbounded_shl(cx.out.subgroup_size);
    Ok(Some(cx.custom(
        Effect::None,
        &operands,
        &[cx.types.component(inst.id(1))?.bytes() as u8],
        move |call| {
            call.set_each(0, |call, lane| {
                function(ballot_of(call, 0, lane) & members, call.get(4, lane) as u32)
            });
        },
    )))
}

fn set_ballot(call: &mut Call<'_, '_>, lane: usize, bits: u128) {
    (0..4).for_each(|word| call.set(word, lane, (bits >> (32 * word)) as u64));
}

/// The active lanes of `group` for which `is_in` holds.
fn collect(call: &Call<'_, '_>, group: &std::ops::Range<usize>, is_in: impl Fn(usize) -> bool) -> u128 {
    let members = group.clone().filter(|&lane| call.is_active(lane) && is_in(lane));
    members.fold(0, |bits, lane| bits | 1 << (lane - group.start))
}

fn ballot(cx: &mut Lowering<'_>, predicate: Value) -> Parts {
    cx.require_groups();
    cx.custom(Effect::Other, &[predicate], &[4; 4], |call| {
        for group in call.groups(Scope::Subgroup) {
            let bits = collect(call, &group, |lane| call.get(0, lane) != 0);
            group.for_each(|lane| set_ballot(call, lane, bits));
        }
    })
}

fn partition(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Parts> {
    let (scalar, parts) = (cx.component_of(inst.id(3))?, cx.parts(inst.id(3))?);
    let is_equal = move |a, b| if scalar.is_float() { scalar.float(a) == scalar.float(b) } else { a == b };
    cx.require_groups();
    Ok(cx.custom(Effect::Other, &parts, &[4; 4], move |call| {
        for group in call.groups(Scope::Subgroup) {
            for lane in group.clone() {
                let is_same = |other| {
                    (0..call.operand_count()).all(|at| is_equal(call.get(at, lane), call.get(at, other)))
                };
                let bits = collect(call, &group, |other| other == lane || is_same(other));
                set_ballot(call, lane, bits);
            }
        }
    }))
}
