//! Operations within a quad: four neighbours in a row, or with `DerivativeGroupQuadsKHR` a square.

use spirvkit_core::Instruction;
use spirvkit_core::spec::Op;
use spirvkit_eval::Scalar;

use crate::Result;
use crate::ir::{Effect, Parts, Value};
use crate::lower::Lowering;

pub(crate) fn lower(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Option<Parts>> {
    let op = inst.op();
    Ok(Some(match op {
        Op::GroupNonUniformQuadBroadcast | Op::GroupNonUniformQuadSwap => {
            let (parts, operand) = (cx.parts(inst.id(4))?, cx.scalar(inst.id(5))?);
            let source = move |own: u64, operand: u64| match op {
                Op::GroupNonUniformQuadSwap => own ^ operand.wrapping_add(1),
                _ => operand,
            };
            parts.into_iter().map(|part| read(cx, part, operand, source)).collect()
        }
        Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR => {
            let combine = if op == Op::GroupNonUniformQuadAllKHR { Op::LogicalAnd } else { Op::LogicalOr };
            let own = cx.scalar(inst.id(3))?;
            let vote = (1..4).fold(own, |vote, distance| {
                let distance = cx.constant(Scalar::I32, distance);
                let other = read(cx, own, distance, |own, distance| own ^ distance);
                cx.op(combine, Scalar::Bool, &[vote, other])
            });
            Parts::from_elem(vote, 1)
        }
        _ => return Ok(None),
    }))
}

/// The value at the place in the quad that `source` gives for a work-item's own place and its
/// `operand`. If no active work-item is there, it gets its own value.
fn read(
    cx: &mut Lowering<'_>,
    value: Value,
    operand: Value,
    source: impl Fn(u64, u64) -> u64 + Send + Sync + 'static,
) -> Value {
    cx.require_groups();
    let is_square = cx.has_square_quads();
    cx.custom(Effect::Other, &[value, operand], &[cx.size(value)], move |call| {
        let local = call.machine.launch.grid.local;
        let (row, lanes) = (if is_square { local[0] } else { 2 }, local.iter().product());
        call.for_each_lane(|call, lane| {
            let (right, below) = (lane as u64 % 2, lane as u64 / row % 2);
            let place = source(right + 2 * below, call.get(1, lane)) % 4;
            let other = (lane as u64 + place % 2 + place / 2 * row).wrapping_sub(right + below * row);
            let is_there = other < lanes && call.is_active(other as usize);
            call.set(0, lane, call.get(0, if is_there { other as usize } else { lane }));
        });
    })[0]
}
